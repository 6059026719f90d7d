"""Conversions that keep float32's subnormal numbers on a GPU.

CuPy compiles its own kernels to flush those to zero, in casts and comparisons too. A draw that is
clamped to the least positive float would then leave its support. Our kernels do not flush.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import DTypeLike

from numbadist._engine.backend import Array, StandIn
from numbadist._engine.devices import backend_of
from numbadist._engine.operation import identity


def _on_gpu(array: object) -> bool:
    return not isinstance(array, np.ndarray | np.generic | int | float | complex | StandIn)


def _cupy_would_flush(source: np.dtype, target: np.dtype) -> bool:
    return {source.char, target.char} in ({"f", "d"}, {"F", "D"}, {"f", "D"}, {"d", "F"})


def assign(out: Array, value: Array) -> None:
    """`out[...] = value`."""
    if _on_gpu(out) and _on_gpu(value) and _cupy_would_flush(value.dtype, out.dtype):
        wide = np.promote_types(out.dtype, np.float64)
        backend_of(out).map(identity(wide), (value, out), out.shape)
    else:
        out[...] = value


def cast(array: Array, dtype: DTypeLike, copy: bool = False) -> Array:
    """`array.astype(dtype)`. A `copy` is in C order."""
    if _on_gpu(array) and _cupy_would_flush(array.dtype, np.dtype(dtype)):
        assign(result := backend_of(array).empty(array.shape, np.dtype(dtype)), array)
        return result
    return array.astype(dtype, order="C") if copy else array.astype(dtype, copy=False)


def widened(array: Array) -> Array:
    """An operand for array arithmetic: itself, or in float64 if CuPy would flush it."""
    return cast(array, np.float64) if _on_gpu(array) and array.dtype.char == "f" else array


def next_float(x: Array, toward: float) -> Array:
    """`np.nextafter` in the precision of x, toward inf or -inf."""
    stepped = np.nextafter(x, x.dtype.type(toward))
    if (wide := widened(x)) is x:
        return stepped
    evenly_spaced = abs(wide) < 2.0**-125
    return np.where(evenly_spaced, cast(wide + math.copysign(2.0**-149, toward), x.dtype), stepped)
