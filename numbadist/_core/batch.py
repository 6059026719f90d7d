"""A law with an array of parameters: the one place that plans calls to the engines."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from numbadist._cached import cached_property
from numbadist._core import parameters
from numbadist._core.arrays import (
    PRECISIONS,
    as_array,
    broadcast,
    checked_out,
    compact,
    overlaps,
    require_room,
    wider,
)
from numbadist._core.constants import WORTH_A_LAUNCH, needed, repays
from numbadist._core.deferral import is_lazy, lazily
from numbadist._core.domains import F32, F64, I64, dtype_of
from numbadist._core.elements import element, origin, shares_constants
from numbadist._core.elements.chosen import CHOICES
from numbadist._core.law import Form
from numbadist._core.operations import operation, preparation
from numbadist._engine.backend import NO_CALL, Array, Backend, Shape
from numbadist._engine.casts import cast
from numbadist._engine.cpu.backend import CPU, REPEATED, Program, program_for
from numbadist._engine.devices import backend_of
from numbadist._engine.operation import Operation
from numbadist._math.jit import calls_a_routine
from numbadist._rng.layout import Call

SMALL = 1024
_DOUBLES = float, np.float64
_USUAL = {F32, F64, I64}
T = TypeVar("T")


class _Route(NamedTuple):
    """How a quantity reaches a kernel."""

    quantity: str
    choices: tuple[int, ...]
    """What selects it, if it shares a kernel."""
    single: bool
    """It has a float32 kernel."""
    prepares: bool
    shares_constants: bool
    hoists: bool
    """Parameters that are numbers repay a kernel of their own. Otherwise they go as arrays."""


@functools.cache
def _route(form: Form, quantity: str) -> _Route:
    source, formula = origin(form, quantity)
    slow = calls_a_routine(formula.function) and not formula.noise
    shared = slow and source in ("tail", "quantile") and not (formula.otherwise or formula.single)
    shared |= source == "tail" and quantity in ("icdf", "isf")  # a search
    shared = (shared and not form.law.exact_values) or source == "grad_tail"
    quantity, choices = CHOICES[quantity] if shared else (quantity, ())
    inner = element(form, quantity, F64)
    is_summary = not inner.values and not inner.noise
    hoists = not is_summary and (inner.constants > 0 or not (slow or shared))
    prepares, shares = inner.constants > 0, shares_constants(form, quantity)
    return _Route(quantity, choices, formula.single, prepares, shares, hoists)


@functools.cache
def plain_program(form: Form, quantity: str, *values: Any) -> tuple[Program, tuple[int, ...]]:
    """The CPU program for valid Python numbers and values of these dtypes, and its `choices`."""
    route = _route(form, quantity)
    step = operation(form, route.quantity, F64, False, None, False)
    params = (None if route.hoists else REPEATED,) * len(form.names)
    dtypes = values + (None,) * len(route.choices) + params + step.outputs
    return program_for(step, dtypes), route.choices


class Batch:
    _form: Form
    _params: tuple[Any, ...]
    _batch_shape: Shape = ()
    _precision: np.dtype | None = None
    _backend: Backend = CPU
    _validated = True
    _lazy = False
    """Some parameter is a Dask array."""
    _plain = False
    """The parameters are valid Python numbers, on the CPU. Small calls then skip the planning."""

    @cached_property
    def _kept(self) -> dict[Hashable, tuple[Hashable, Any]]:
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
    def _fits_single(self) -> bool:
        if self._precision is F32 and not self._validated:
            return True
        with self._backend.selected():
            return parameters.fit_single(self._form, self._params)

    def _plan(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
    ) -> tuple[Operation, tuple[Any, ...]]:
        """The operation for a quantity, and its inputs."""
        form, params, route = self._form, self._params, _route(self._form, quantity)
        if precision is F32 and not (route.single and self._fits_single):
            precision = F64
            if (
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
        route: _Route,
        params: tuple[Any, ...],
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

    def _read(
        self, method: str, out: Any = None, **given: Any
    ) -> tuple[tuple[Array, ...], Shape, np.dtype, Backend]:
        """A method's arguments as arrays, and the result's shape, precision and device."""
        self._require_aligned(given["x"], given.get("weights"))  # type: ignore[attr-defined]
        arrays, shape, precision, backend = [], self._batch_shape, self._precision, self._backend
        for name, value in given.items():
            what = f"{self._form.owner}.{method}: {name}"
            array, own = as_array(value, what, float if name == "weights" else self._form.law.kind)
            shape, precision = broadcast(shape, array.shape, what), wider(precision, own)
            backend = backend_of(array) if backend is CPU else backend
            arrays.append(array)
        if out is not None and backend is CPU:
            backend = backend_of(out)
        return tuple(map(backend.put, arrays)), shape, precision or F64, backend

    def _needs_no_upload(self, backend: Backend) -> bool:
        numbers = self._backend is CPU and not (self._batch_shape or self._form.has_rows)
        return numbers or backend is self._backend

    def _evaluate_on_gpu(self, quantity: str, x: Array, backend: Backend) -> Array:
        """The short way for a CuPy array that a kernel can take as it is."""

        def plan() -> tuple[Operation, tuple[Any, ...], Shape, np.dtype]:
            shape = broadcast(self._batch_shape, x.shape, f"{self._form.owner}.{quantity}: x")
            precision = wider(self._precision, PRECISIONS[x.dtype]) or F64
            step, inputs = self._plan(quantity, (x,), shape, precision, backend)
            return step, inputs[1:], shape, precision

        step, others, shape, precision = self._keep(quantity, (x.dtype, x.shape), backend, plan)
        result = backend.empty(shape, precision)
        backend.map(step, (x, *others, result), shape)
        return result

    def _evaluate(self, quantity: str, x: Any, out: Any = None) -> Any:
        """A quantity with one value in and one float out."""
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
        if is_lazy(x):
            return lazily().evaluate(self, quantity, x, out)
        if out is None:
            is_usual = type(x).__module__ == "cupy" and x.dtype in _USUAL
            if is_usual and self._needs_no_upload(backend := backend_of(x)):
                return self._evaluate_on_gpu(quantity, x, backend)
            values, shape, precision, backend = self._read(quantity, x=x)
            step, inputs = self._plan(quantity, values, shape, precision, backend)
            result = backend.empty(shape, precision)
            backend.map(step, inputs + (result,), shape)
            return result if shape else result[()]
        what = f"{self._form.owner}.{quantity}"
        target = checked_out(out, what)
        values, shape, precision, backend = self._read(quantity, target, x=x)
        require_room(target, shape, what)
        step, inputs = self._plan(quantity, values, target.shape, precision, backend)
        write(backend, step, inputs, target)
        return out

    def _evaluate_all(self, quantity: str, *context: Any) -> list[Any]:
        return [r if r.ndim else r[()] for r in self._as_arrays(quantity, *context)]

    def _as_arrays(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
    ) -> list[Any]:
        step, inputs = self._plan(quantity, values, shape, precision, backend)
        results = [backend.empty(shape, _rounded(dtype, precision)) for dtype in step.outputs]
        backend.map(step, inputs + tuple(results), shape)
        return results

    def _summaries(self, quantity: str) -> list[Any]:
        precision = self._precision or F64
        return self._evaluate_all(quantity, (), self._batch_shape, precision, self._backend)

    def _summary(self, quantity: str) -> Any:
        return self._summaries(quantity)[0]

    def _total(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
        targets: list[Shape],
        call: Call = NO_CALL,
    ) -> list[Any]:
        """Each output of a quantity, summed to its target shape."""
        step, inputs = self._plan(quantity, values, shape, precision, backend)
        totals = backend.sum(step, inputs, shape, targets, call)
        if precision is F32:
            with np.errstate(over="ignore"), backend.selected():
                totals = [cast(t, _rounded(t.dtype, F32)) for t in totals]
        return [total if total.ndim else total[()] for total in totals]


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


def require_on(backend: Backend, out: Array) -> None:
    if backend_of(out) is not backend:
        raise ValueError(f"out is on {backend_of(out).name}, but the work is on {backend.name}")


def write(
    backend: Backend, step: Operation, inputs: tuple[Any, ...], out: Array, claim: Any = None
) -> None:
    """Apply an operation into the caller's array. `claim` gives the call, once nothing can fail."""
    require_on(backend, out)
    # The second pass rereads its inputs, so they must outlive the first pass's results.
    target = backend.empty(out.shape, out.dtype) if overlaps(out, inputs) else out
    backend.map(step, inputs + (target,), out.shape, claim(out.size) if claim else NO_CALL)
    if target is not out:
        with backend.selected():
            out[...] = target
