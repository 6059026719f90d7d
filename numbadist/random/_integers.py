"""Check the bounds of `Generator.integers`, for any integer type."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arraymath import home
from numbadist._core.discrete import extreme, whole_numbers
from numbadist._core.domains import I64
from numbadist._core.labels import labels_of, require_aligned
from numbadist._core.parameters import as_integers
from numbadist._engine.backend import Array, wrap_to_int64
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import to_host

_OWNER = "Generator.integers"


def integer_range(
    low: ArrayLike, high: ArrayLike, dtype: np.dtype, endpoint: bool, draws: bool
) -> tuple[Array | int, Array | int]:
    """Return the half-open range as int64 values, modulo 2⁶⁴. Without `draws` it may be empty."""
    if dtype.kind not in "biu":
        raise TypeError(f"{_OWNER}: dtype must be an integer type or bool, got {dtype}")
    require_aligned(_OWNER, labels_of(low, "low") + labels_of(high, "high"))
    low, high = as_integers(low, f"{_OWNER}: low"), as_integers(high, f"{_OWNER}: high")
    backend = home(high) if home(low) is CPU else home(low)
    with backend.selected():
        if draws and np.size(low) and np.size(high):
            _check(low, high, dtype, endpoint)
        return _wrapped(low, 0), _wrapped(high, int(endpoint))


def _check(low: Array | int, high: Array | int, dtype: np.dtype, endpoint: bool) -> None:
    least, most = whole_numbers(dtype)
    first, last = extreme(low, "min"), extreme(high, "max") - (not endpoint)
    if first < least or last > most:
        raise ValueError(f"{_OWNER}: {dtype} is too small for draws from {first} to {last}")
    if extreme(low, "max") < extreme(high, "min") + endpoint:
        return
    low, high = to_host(low), to_host(high)  # CuPy compares int64 with uint64 as floats
    if not np.all(low <= high if endpoint else low < high):
        rule = "must not exceed" if endpoint else "must be less than"
        raise ValueError(f"{_OWNER}: low {rule} high, got low={low}, high={high}")


def _wrapped(bound: Array | int, shift: int) -> Array | int:
    if isinstance(bound, int):
        return wrap_to_int64(bound + shift)
    if bound.dtype.kind == "O":
        return wrap_to_int64(bound + shift).astype(I64)
    return bound.astype(I64) + shift
