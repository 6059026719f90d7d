"""A family of single numbers: each of its methods is a plan, and then a kernel."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from numbadist._cached import cached_property
from numbadist._core import parameters
from numbadist._core.arrays import PRECISIONS, broadcast, compact, wider
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.constants import WORTH_A_LAUNCH, needed, repays
from numbadist._core.domains import F32, F64, I64, dtype_of
from numbadist._core.operands import Operands
from numbadist._core.operations import operation, preparation
from numbadist._core.parametric import Parametric
from numbadist._core.routes import Route, plain_program, route_of
from numbadist._engine.backend import NO_CALL, Array, Backend, Operand, Shape
from numbadist._engine.casts import cast
from numbadist._engine.cpu.backend import CPU, REPEATED, Program
from numbadist._engine.devices import Device, backend_of
from numbadist._engine.operation import Operation
from numbadist._rng.keys import AnyKey, KeyTransaction
from numbadist._rng.layout import Call

SMALL = 1024
_DOUBLES = float, np.float64
_USUAL = {F32, F64, I64}
T = TypeVar("T")
Plan = tuple[Operation, tuple[Operand, ...]]
"""An operation, and its inputs."""


class Univariate(Parametric):
    _plain_sampler: Program | None = None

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
        constants = None
        if form.has_rows or (self._batch_shape and route.prepares):
            constants = self._constants(route, params, shape, precision, rows, backend)
        exact = form.law.exact_values and quantity not in ("icdf", "isf") and _holds_int64(values)
        step = operation(form, route.quantity, precision, constants is not None, rows, exact)
        return step, values + route.choices + params + (constants or ())

    def _constants(
        self,
        route: Route,
        params: tuple[Operand, ...],
        shape: Shape,
        precision: np.dtype,
        rows: np.dtype | None,
        backend: Backend,
    ) -> tuple[Array, ...] | None:
        """A quantity's constants, or None if its kernel had better compute them itself."""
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
        return self._keep(step, batch, backend, compute) if keep else compute()

    def _needs_no_upload(self, backend: Backend) -> bool:
        numbers = self._backend is CPU and not (self._batch_shape or self._form.has_rows)
        return numbers or backend is self._backend

    def _evaluate_on_gpu(self, quantity: str, x: Array, backend: Backend) -> Array:
        """The short way for a CuPy array that a kernel can take as it is."""

        def plan() -> tuple[Operation, tuple[Operand, ...], Shape, np.dtype]:
            shape = broadcast(self._batch_shape, x.shape, f"{self._form.owner}.{quantity}: x")
            precision = wider(self._precision, PRECISIONS[x.dtype]) or F64
            step, inputs = self._plan(quantity, (x,), shape, precision, backend)
            return step, inputs[1:], shape, precision

        step, others, shape, precision = self._keep(quantity, (x.dtype, x.shape), backend, plan)
        result = backend.empty(shape, precision)
        backend.map(step, (x, *others, result), shape)
        return result

    def _evaluate(self, quantity: str, x: Any, out: object = None) -> Any:
        """Small calls, and those on a GPU, have short ways to their kernels."""
        if self._plain and out is None:
            if (kind := type(x)) in _DOUBLES or (kind is int and -(2**53) <= x <= 2**53):
                program, choices = plain_program(self._form, quantity, REPEATED)
                numbers = (x,) + choices + self._params
                return np.float64(program.on_numbers(id(numbers)))
            if kind is np.ndarray and x.dtype is F64 and x.size <= SMALL:
                program, choices = plain_program(self._form, quantity, F64)
                result = np.empty(x.shape)
                program.run_whole(x.shape, (x, *choices, *self._params, result), NO_CALL, x.size)
                return result if x.shape else result[()]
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

    def _summaries(self, quantity: str) -> list[Array]:
        precision = self._precision or F64
        return self._evaluate_all(quantity, (), self._batch_shape, precision, self._backend)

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
        usual = self._plain and dtype is None and device is None and out is None
        if not (usual and (size := math.prod(shape)) <= SMALL):
            return super()._draw(shape, key, dtype, device, out)
        if (program := self._plain_sampler) is None:
            program = self._plain_sampler = plain_program(self._form, self._draw_quantity())[0]
        result = np.empty(shape, program.dtype)
        program.run_whole(shape, self._params + (result,), key.claim(size), size)
        return result if shape else result[()]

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
        return cast(compact(array, keep_last=True), precision, copy=True)
