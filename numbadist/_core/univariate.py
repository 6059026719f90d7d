"""A family of single numbers: each of its methods is a plan, and then a kernel."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from numbadist._cached import cached_property
from numbadist._core import parameters
from numbadist._core.arrays import PRECISIONS, broadcast, compact, wider
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.constants import WORTH_A_LAUNCH, needed, repays
from numbadist._core.domains import F32, F64, I64, dtype_of
from numbadist._core.law import Parameterization
from numbadist._core.operands import Operands
from numbadist._core.operations import operation, preparation
from numbadist._core.parametric import Parametric
from numbadist._core.prototypes import Outline
from numbadist._core.remembered import LAUNCHES, Launch, Planned, remember
from numbadist._core.routes import Route, plain_program, route_of
from numbadist._engine.backend import NO_CALL, Array, Backend, Operand, Shape
from numbadist._engine.casts import cast
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.cpu.program import REPEATED, Program
from numbadist._engine.devices import Device, backend_of
from numbadist._engine.operation import Operation
from numbadist._rng.keys import AnyKey, Key, KeyTransaction
from numbadist._rng.layout import Call

SMALL = 1024
_NUMBERS = float, np.float64, int
_READ_AS_IT_IS = {F32, F64, *map(np.dtype, "bBhHiIlq")}
_USUAL = {F32, F64, I64}
T = TypeVar("T")
Plan = tuple[Operation, tuple[Operand, ...]]
"""An operation, and its inputs."""


class Univariate(Parametric):
    _plain_sampler: Program | None = None

    @classmethod
    def _of_numbers(cls, form: Parameterization, given: tuple[Any, ...]) -> Self | None:
        """`_transient` in fewer steps, or None unless the parameters are valid Python numbers."""
        if (numbers := parameters.plain_numbers(form, given)) is None:
            return None
        self = cls.__new__(cls)
        self._form, self._params, self._plain, self._signature = form, numbers, True, ()
        return self

    @cached_property
    def _kept(self) -> dict[Hashable, tuple[object, Any]]:
        return {}

    def _keep(self, name: Hashable, key: Hashable, backend: Backend, compute: Callable[[], T]) -> T:
        """What `compute` gives, which a validated law keeps under a name until the key changes.

        Unvalidated parameters are the caller's, who may change them. And a result that was queued
        on one stream may not be ready on another.
        """
        if not self._validated:
            return compute()
        with backend.selected() as stream:
            stamp, kept = (key, backend, stream), self._kept.get(name)
            if kept is None or kept[0] != stamp:
                kept = self._kept[name] = stamp, compute()
            return kept[1]

    @cached_property
    def _fits_float32(self) -> bool:
        if self._precision is F32 and not self._validated:
            return True
        with self._backend.selected():
            return parameters.fit_float32(self._form, self._params)

    def _plan(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
    ) -> Plan:
        """A family may have a better plan for a large call, such as a table."""
        return self._planned(quantity, values, shape, precision, backend)[1:3]

    def _planned(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
    ) -> Planned:
        form, params, route = self._form, self._params, route_of(self._form, quantity)
        if precision is F32 and not (route.float32_safe and self._fits_float32):
            precision = F64
            if route.single and values[0].dtype == F32:
                route = route_of(form, route.single)
            elif (
                quantity.startswith("draw")
                and form.law.kind is float
                and "support" in form.law.formulas
            ):
                route = route._replace(quantity=f"narrowed_{quantity}")
        if backend is not self._backend:
            params = tuple(p if np.isscalar(p) else backend.put(p) for p in params)
        if backend is CPU and not route.hoists:
            params = tuple(map(np.asarray, params))
        rows = (self._precision or F64) if form.has_rows else None
        if rows is not None:
            params = tuple(_as_rows(backend, rows, p) for p in params)
        prepared = None
        if form.has_rows or (self._batch_shape and route.prepares):
            prepared = self._constants(route, params, shape, precision, rows, backend)
        exact = form.law.exact_values and quantity not in ("icdf", "isf") and _holds_int64(values)
        if prepared and self._validated and rows is None:  # testing them may cost the most
            form = form.checked
        step = operation(form, route.quantity, precision, prepared is not None, rows, exact)
        source, constants = prepared or (None, ())
        return Planned(route, step, values + route.choices + params + constants, source)

    def _constants(
        self,
        route: Route,
        params: tuple[Operand, ...],
        shape: Shape,
        precision: np.dtype,
        rows: np.dtype | None,
        backend: Backend,
    ) -> tuple[Operation, tuple[Array, ...]] | None:
        """What makes a quantity's constants, and those. None if its kernel had better do so."""
        batch, on_gpu = self._batch_shape, backend is not CPU
        if rows is None:
            if on_gpu and not self._validated and math.prod(shape) < WORTH_A_LAUNCH:
                return None
            if on_gpu and not repays(batch, shape):
                params, batch = needed(self._form, route.quantity, params)
            if not repays(batch, shape):
                return None
        source = "log_prob" if route.shares_constants else route.quantity
        step = preparation(self._form, source, precision, rows)

        def compute() -> tuple[Array, ...]:
            constants = tuple(backend.empty(batch, dtype) for dtype in step.outputs)
            backend.map(step, params + constants, batch)
            return constants

        keep = route.shares_constants or on_gpu
        return step, self._keep(step, batch, backend, compute) if keep else compute()

    def _needs_no_upload(self, backend: Backend) -> bool:
        numbers = self._backend is CPU and not (self._batch_shape or self._form.has_rows)
        return numbers or backend is self._backend

    def _evaluate_on_gpu(self, quantity: str, x: Array, backend: Backend) -> Array:
        """The fast path for a CuPy array that a kernel can take as it is."""

        def plan() -> tuple[Operation, tuple[Operand, ...], Shape, np.dtype]:
            shape = broadcast(self._batch_shape, x.shape, f"{self._form.owner}.{quantity}: x")
            precision = wider(self._precision, PRECISIONS[x.dtype]) or F64
            step, inputs = self._plan(quantity, (x,), shape, precision, backend)
            return step, inputs[1:], shape, precision

        step, others, shape, precision = self._keep(quantity, (x.dtype, x.shape), backend, plan)
        result = backend.empty(shape, precision)
        backend.map(step, (x, *others, result), shape)
        return result

    # Remembered plans

    @property
    def _outline(self) -> Outline:
        """The key to a wrapper's prototype. Unlike a plan's, it exists for a law of rows too."""
        if self._plain:
            return None if self._overridden else (type(self), self._form, self._validated)
        if self._overridden or self._lazy or self._axis_labels or self._backend is not CPU:
            return None
        signature = self._signature or parameters.signature_of(self._params)
        return type(self), self._form, self._validated, signature, self._precision, self._dtype

    def _most_remembered(self, quantity: str) -> float:
        """Up to this many elements, a call's plan follows from dtypes and shapes alone."""
        return math.inf

    def _launch(self, quantity: str, x: np.ndarray, method: str) -> Launch | None:
        """The remembered plan for a NumPy array. With no batch and no sum, it serves any shape."""
        is_sum = quantity != method
        own = x.shape if is_sum or self._batch_shape else None
        key = self._form, self._signature, self._precision, self._validated, method, x.dtype, own
        if (launch := LAUNCHES.get(key)) is not None:
            return launch if launch.serves_all or launch.serves(self, x.size) else None
        if x.dtype not in _READ_AS_IT_IS or self._form.law.kind is complex:
            return None
        shape = broadcast(self._batch_shape, x.shape, f"{self._owner}.{method}: x")
        precision = wider(self._precision, PRECISIONS[x.dtype]) or F64
        by_name = self._gradient_shapes() if quantity == "likelihood" else {}
        targets = [(), *by_name.values()]
        return self._remember(key, quantity, (x,), shape, precision, targets if is_sum else None)

    def _remember(
        self,
        key: Hashable,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        targets: list[Shape] | None = None,
        results: list[np.dtype] | None = None,
    ) -> Launch | None:
        if not 0 < math.prod(shape) <= (most := self._most_remembered(quantity)):
            return None
        plan = self._planned(quantity, values, shape, precision, CPU)
        results = results or [_rounded(dtype, precision) for dtype in plan.step.outputs]
        launch = Launch(plan, self._params, shape, results, targets)
        launch.most = math.inf if self._batch_shape else most
        if precision is F32 and route_of(self._form, quantity).float32_safe:
            launch.fits_float32 = self._fits_float32
        launch.serves_all = launch.most == math.inf and launch.fits_float32 is None
        return remember(key, launch)

    def _evaluate(self, quantity: str, x: Any, out: object = None) -> Any:
        """Numbers, NumPy's arrays and CuPy's have fast paths to their kernels."""
        if out is None and self._signature is not None:
            if type(x) is np.ndarray:
                if launch := self._launch(quantity, x, quantity):
                    shape = launch.shape if self._batch_shape else x.shape
                    return launch.one((x,), self._params, shape, None)
            elif self._plain and type(x) in _NUMBERS:
                program, choices = plain_program(self._form, quantity, REPEATED)
                if (result := program.on_numbers((x,) + choices + self._params)) is not None:
                    return result
        is_usual = out is None and type(x).__module__ == "cupy" and x.dtype in _USUAL
        if is_usual and not self._lazy and self._needs_no_upload(backend := backend_of(x)):
            return self._evaluate_on_gpu(quantity, x, backend)
        return super()._evaluate(quantity, x, out)

    def _compute_values(self, quantity: str, operands: Operands, out: Array | None) -> Array:
        values, shape, precision, backend = operands
        step, inputs = self._plan(quantity, values, shape, precision, backend)
        result = backend.empty(shape, precision) if out is None else out
        backend.map(step, (*inputs, result), shape)
        return result

    def _differentiate(self, quantity: str, x: Any) -> Gradient:
        if self._signature is not None and type(x) is np.ndarray:
            names = self._form.real_names + ("value",) * (self._kind is not int)
            if names and (launch := self._launch(quantity, x, quantity)):
                shape = launch.shape if self._batch_shape else x.shape
                return dict(zip(names, launch.several((x,), self._params, shape), strict=True))
        return super()._differentiate(quantity, x)

    def _compute_partials(self, quantity: str, operands: Operands) -> Gradient:
        names = list(self._gradient_shapes()) + ["value"] * (self._kind is not int)
        partials = self._evaluate_all(quantity, *operands) if names else []
        return dict(zip(names, partials, strict=True))

    def _evaluate_all(self, quantity: str, *context: Any) -> list[Array]:
        return [r if r.ndim else r[()] for r in self._as_arrays(quantity, *context)]

    def _as_arrays(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
    ) -> list[Array]:
        step, inputs = self._plan(quantity, values, shape, precision, backend)
        results = [backend.empty(shape, _rounded(dtype, precision)) for dtype in step.outputs]
        backend.map(step, inputs + tuple(results), shape)
        return results

    def _over_points(
        self,
        quantity: str,
        points: range,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
    ) -> Array:
        """A quantity whose first value is each of `points` in turn, along a new last axis."""
        result = backend.empty((*shape, len(points)), precision)
        leading = np.moveaxis(result, -1, 0)
        column = np.arange(points.start, points.stop, dtype=F64).reshape(-1, *[1] * len(shape))
        step, inputs = Univariate._plan(
            self, quantity, (backend.put(column), *values), leading.shape, F64, backend
        )
        backend.map(step, (*inputs, leading), leading.shape)
        return result

    def _summaries(self, quantity: str) -> list[Array]:
        precision, batch = self._precision or F64, self._batch_shape
        if self._signature is not None:
            key = self._form, self._signature, precision, quantity
            launch = LAUNCHES.get(key) or self._remember(key, quantity, (), batch, precision)
            if launch and launch.serves(self, 1):
                return launch.several((), self._params, batch)
        return self._evaluate_all(quantity, (), batch, precision, self._backend)

    def _compute_summary(self, quantity: str) -> Array:
        if quantity != "fisher_information":
            return self._summaries(quantity)[0]
        triangle, size = self._summaries(quantity), len(self._gradient_shapes())
        matrix = self._backend.empty((*self._batch_shape, size, size), triangle[0].dtype)
        places = itertools.combinations_with_replacement(range(size), 2)
        with self._backend.selected():
            for (i, j), entry in zip(places, triangle, strict=True):
                matrix[..., i, j] = matrix[..., j, i] = entry
        return matrix

    def _entropy_partials(self) -> Gradient:
        names = list(self._gradient_shapes())
        return dict(zip(names, self._summaries("grad_entropy") if names else [], strict=True))

    def _likelihood(self, method: str, x: Any, weights: object) -> tuple[Array, Gradient]:
        if weights is None and self._signature is not None and type(x) is np.ndarray:
            names = () if method == "log_likelihood" else self._form.real_names
            if launch := self._launch("likelihood" if names else "log_prob", x, method):
                total, *gradient = launch.totals((x,), self._params)
                return total, dict(zip(names, gradient))  # noqa: B905 (it is quicker)
        return super()._likelihood(method, x, weights)

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        targets = self._gradient_shapes() if with_gradient else {}
        quantity = "likelihood" if targets else "log_prob"
        quantity = quantity if operands.weights is None else f"weighted_{quantity}"
        total, *gradient = self._total(quantity, *operands, [(), *targets.values()])
        return total, dict(zip(targets, gradient, strict=True))

    def _total(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
        targets: list[Shape],
        call: Call = NO_CALL,
    ) -> list[Array]:
        """Each output of a quantity, summed to its target shape."""
        step, inputs = self._plan(quantity, values, shape, precision, backend)
        totals = backend.sum(step, inputs, shape, targets, call)
        if precision is F32:
            with np.errstate(over="ignore"), backend.selected():
                totals = [cast(t, _rounded(t.dtype, F32)) for t in totals]
        return [total if total.ndim else total[()] for total in totals]

    # Draws

    def _draw_quantity(self) -> str:
        """A family may pick a leaner kernel by name: "draw_by_x" takes its variate from `x`.

        Of a batch it may read only each parameter's extremes, which is all that a lazy draw keeps.
        """
        return "draw"

    def _sampler(self, shape: Shape, dtype: np.dtype, backend: Backend) -> Plan:
        return self._plan(self._draw_quantity(), (), shape, PRECISIONS[dtype] or F64, backend)

    def _draw(
        self,
        shape: Shape,
        key: AnyKey,
        dtype: DTypeLike | None,
        device: Device,
        out: Array | None = None,
    ) -> Array:
        if (
            self._signature is None
            or out is not None
            or not (device is None or str(device) == "cpu")
        ):
            return super()._draw(shape, key, dtype, device, out)
        size = math.prod(shape)
        if self._plain and dtype is None and size <= SMALL:
            if (program := self._plain_sampler) is None:
                program = self._plain_sampler = plain_program(self._form, self._draw_quantity())[0]
            is_one = not shape and type(key) is Key
            if is_one and (drawn := program.on_numbers(self._params, key)) is not None:  # type: ignore[arg-type]
                return drawn
            result = np.empty(shape, program.dtype)
            program.run_whole(shape, self._params + (result,), key.claim(size), size)
            return result if shape else result[()]
        if launch := self._sampler_launch(shape, size, dtype):
            return launch.one((), self._params, shape, key)
        return super()._draw(shape, key, dtype, device, out)

    def _sampler_launch(self, shape: Shape, size: int, dtype: DTypeLike | None) -> Launch | None:
        """None for integers of a narrow dtype, as whether they fit depends on the parameters."""
        if dtype is not None or self._dtype is not None:
            dtype = self._checked_dtype(dtype)
        if (is_whole := self._form.law.kind is int) and not self._validated:
            self._validate()  # an integer has no NaN to give
        quantity, own = self._draw_quantity(), shape if self._batch_shape else None
        key = self._form, self._signature, self._precision, self._validated, quantity, dtype, own
        if (launch := LAUNCHES.get(key)) is not None:
            return launch if launch.serves_all or launch.serves(self, size) else None
        if (dtype := self._checked_dtype(dtype)) != I64 and is_whole:
            return None
        precision = PRECISIONS[dtype] or self._precision or F64
        return self._remember(key, quantity, (), shape, precision, None, [dtype])

    def _new_draws(
        self, shape: Shape, key: AnyKey, dtype: np.dtype, backend: Backend, out: Array | None
    ) -> Array:
        result = backend.empty(shape, dtype) if out is None else out
        step, inputs = self._sampler(shape, dtype, backend)
        backend.map(step, (*inputs, result), shape, key.claim(result.size))
        return result

    def _require_pullback(self) -> None:
        super()._require_pullback()
        if not {"pullback", "grad_tail"} & set(self._form.law.formulas):
            self._lacks("rsample_vjp")

    def _differentiable_draws(
        self, shape: Shape, key: AnyKey, dtype: np.dtype, backend: Backend, out: Array | None
    ) -> tuple[Array, Pullback]:
        """The pullback replays the draw from its stream, so it keeps no array."""
        z = self._new_draws(shape, transaction := KeyTransaction(key), dtype, backend, out)

        def pullback(upstream: Array) -> Gradient:
            targets, precision = self._gradient_shapes(), PRECISIONS[dtype] or F64
            operands = Operands((upstream,), shape, precision, backend)
            totals = self._total(
                "pullback", *operands, list(targets.values()), transaction.calls[-1]
            )
            return dict(zip(targets, totals, strict=True))

        return z, pullback


def _rounded(dtype: np.dtype, precision: np.dtype) -> np.dtype:
    return dtype_of(complex if dtype.kind == "c" else float, precision)


def _holds_int64(values: tuple[Array, ...]) -> bool:
    if not values or values[0].dtype.kind not in "biu":
        return False
    if values[0].dtype != np.uint64 or not values[0].size:
        return True
    with backend_of(values[0]).selected():
        return int(compact(values[0]).max()) < 2**63


def _as_rows(backend: Backend, precision: np.dtype, array: Array) -> Array:
    if array.dtype == precision and array.strides[-1] == precision.itemsize:
        return array
    with backend.selected():
        return cast(compact(array, event_axes=1), precision, copy=True)
