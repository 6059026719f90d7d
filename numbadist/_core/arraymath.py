"""Arithmetic on whole arrays of any device, for code that is composed of other calls."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.deferral import is_lazy
from numbadist._core.domains import F32, F64
from numbadist._engine.backend import Array, Backend, Shape, StandIn
from numbadist._engine.casts import cast, widened
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import backend_of
from numbadist._engine.operation import Noise, Numbers, Operation, Slot
from numbadist._float_mode import is_default_mode


def home(value: Any) -> Backend:
    """`backend_of`, for numbers too."""
    return CPU if type(value) is np.ndarray or np.isscalar(value) else backend_of(value)


def working_on(backend: Backend) -> contextlib.AbstractContextManager[object]:
    """Infinities and NaN are ordinary values here, so NumPy does not warn of them."""
    return np.errstate(all="ignore") if backend is CPU and is_default_mode() else _on(backend)


def working_with(value: Any) -> contextlib.AbstractContextManager[object]:
    """`working_on` the device of a number or an array. A Dask array counts as on the CPU."""
    return working_on(CPU if is_lazy(value) else home(value))


@contextlib.contextmanager
def _on(backend: Backend) -> Iterator[None]:
    with backend.selected(), np.errstate(all="ignore"):
        yield


def beside(model: Array, value: Any, dtype: DTypeLike | None = None) -> Array:
    """A number or an array, on the device of `model` and by default in its dtype."""
    elsewhere = hasattr(value, "__cuda_array_interface__") or isinstance(value, StandIn)
    return cast(home(model).put(value if elsewhere else np.asarray(value)), dtype or model.dtype)


def elementwise(function: Callable[..., Numbers]) -> Callable[..., Any]:
    """Compile a scalar function, which returns a tuple of floats, into a function of arrays.

    The first array sets the device and the precision. A single result is returned bare.
    """
    name = f"{function.__module__}.{function.__name__}"
    inputs = len(inspect.signature(function).parameters)
    outputs = function.__annotations__["return"].count("float")
    compiled = scalar(function)

    @functools.cache
    def operation(precision: np.dtype) -> Operation:
        @scalar_named(f"{name}.{precision}")
        def first(noise: Noise, values: Numbers) -> Numbers:
            return compiled(*values)

        slots = (Slot(precision),) * inputs
        return Operation(f"{name}.{precision}", (slots,), (precision,) * outputs, first)

    @functools.wraps(function)
    def apply(*arrays: Array) -> Any:
        backend, precision = home(arrays[0]), F32 if arrays[0].dtype == F32 else F64
        operands = tuple(beside(arrays[0], array, precision) for array in arrays)
        shape = np.broadcast_shapes(*(array.shape for array in operands))
        results = tuple(backend.empty(shape, precision) for _ in range(outputs))
        backend.map(operation(precision), operands + results, shape)
        return results if outputs > 1 else results[0]

    return apply


def outside(x: Array, low: Array, high: Array) -> Array:
    x = widened(x)
    return (x < widened(low)) | (x > widened(high))


def clipped(x: Array, low: Array, high: Array) -> Array:
    """`np.clip`, where a NaN bound gives NaN. CuPy's ignores it."""
    result = np.minimum(np.maximum(widened(x), widened(low)), widened(high))
    return cast(result, np.result_type(x.dtype, low.dtype, high.dtype))


def sum_rightmost(array: Array, axes: int) -> Array:
    return array.sum(tuple(range(-axes, 0))) if axes else array


def sum_to(array: Array, shape: Shape) -> Array:
    """Undo a broadcast from `shape`, summing in double precision."""
    extra = array.ndim - len(shape)
    axes = (*range(extra), *(extra + i for i, length in enumerate(shape) if length == 1))
    return widened(array).sum(axes, dtype=np.promote_types(array.dtype, F64)).reshape(shape)


def aligned(array: Array, ndim: int) -> Array:
    """Add or drop last axes of length 1, to reach `ndim` axes."""
    return array.reshape(array.shape[:ndim] + (1,) * (ndim - array.ndim))


def spread_to(array: Array, shape: Shape) -> Array:
    """The array itself if it has this shape, and otherwise a view that repeats it."""
    return array if array.shape == shape else np.broadcast_to(array, shape)


def weighted(weights: Array, terms: Array) -> Array:
    """The product, in which a weight of 0 drops even an infinite term."""
    return np.where(weights == 0, 0, weights * terms)


def through_cholesky(factor: Array, by_factor: Array, back: Array) -> Array:
    """backᵀ·Φ·back, where Φ is a gradient in L·Lᵀ seen from coordinates in which L is the identity.

    So with L⁻¹ for `back`, it is the symmetric gradient in L·Lᵀ.
    """
    product = factor.swapaxes(-2, -1) @ np.tril(by_factor)
    half = back.swapaxes(-2, -1) @ (np.tril(product) + np.tril(product, -1)) @ back
    return 0.25 * half + 0.25 * half.swapaxes(-2, -1)
