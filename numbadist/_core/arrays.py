"""Turn what callers pass into operands, and refuse what cannot be one."""

from __future__ import annotations

import contextlib
import functools
import numbers
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from numbadist._autodiff import refuse_autodiff
from numbadist._core.domains import F32, F64, dtype_of
from numbadist._engine.backend import Array, Shape, StandIn
from numbadist._engine.devices import backend_of
from numbadist._masked import refuse_masks

ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

# The dtypes that kernels read and write, and the precision that each asks for.
PRECISIONS: dict[np.dtype, np.dtype | None] = {
    **dict.fromkeys(map(np.dtype, "?bBhHiIlLqQ")),
    **dict.fromkeys(map(np.dtype, "fF"), F32),
    **dict.fromkeys(map(np.dtype, "dD"), F64),
}
_READABLE = PRECISIONS.keys() - {np.dtype(bool)}
_WEAK = float, int, bool, complex


def as_array(value: Any, what: str, kind: type = float) -> tuple[Array, np.dtype | None]:
    """An array that kernels can read, and its precision: None for Python numbers and integers."""
    if type(value) is np.ndarray:
        array = value
    elif type(value) in _WEAK:
        array = np.asarray(value)
    else:
        try:
            on_device = hasattr(value, "__cuda_array_interface__") or isinstance(value, StandIn)
            array = backend_of(value).put(value) if on_device else _unmasked(value, what)
        except (RuntimeError, TypeError):
            refuse_autodiff(value, what)
            raise
    if array.dtype not in _READABLE:
        with backend_of(array).selected():
            array = _normalized(array, what)
    if array.dtype.kind == "c" and kind is not complex:
        raise TypeError(f"{what} must be real, got {array.dtype}")
    return array, None if type(value) in _WEAK else PRECISIONS[array.dtype]


def _unmasked(value: object, what: str) -> Array:
    refuse_masks(value, what)
    try:
        array = np.asanyarray(value)
    except ValueError as error:
        raise ValueError(f"{what} is not an array: {error}") from None
    refuse_masks(array, what)  # an object's `__array__` may give one
    # NumPy makes floats of a list that mixes signed with unsigned integers, which may round them.
    mixed = isinstance(value, list | tuple) and array.size and type(value[0]) is not float
    if mixed and array.dtype == F64 and abs(array).max() >= 2**53:
        return np.array(value, object)
    return np.asarray(array)


def _normalized(array: Array, what: str) -> Array:
    dtype = array.dtype
    if dtype.kind == "b":
        return _zeros_and_ones(array)
    if dtype.kind in "iu":
        return array.astype(dtype.newbyteorder("="))
    if dtype.kind in "fc":
        kind, single = (float, 4) if dtype.kind == "f" else (complex, 8)
        return array.astype(dtype_of(kind, F32 if dtype.itemsize <= single else F64))
    if dtype.kind == "O" and all(isinstance(item, numbers.Real) for item in array.flat):
        return _unboxed(array, what)
    found = repr(array.item()) if array.ndim == 0 else f"an array of {dtype}"
    raise TypeError(f"{what} must be numeric, got {found}")


def _zeros_and_ones(flags: Array) -> Array:
    """Any byte but 0 is true, as in Pillow's 1-bit images, and a kernel would read its value."""
    raw = compact(flags).view(np.uint8)
    if isinstance(raw, np.ndarray) and raw.max(initial=0) <= 1:  # a GPU would have to be waited for
        return flags
    return np.broadcast_to(raw != 0, flags.shape)


def _unboxed(array: np.ndarray, what: str) -> np.ndarray:
    """An array of Python numbers, as integers if it can be, since a float would round them."""
    if all(isinstance(item, numbers.Integral) for item in array.flat):
        whole = list(map(int, array.flat))
        for dtype in (np.int64, np.uint64):
            with contextlib.suppress(OverflowError):
                return np.array(whole, dtype).reshape(array.shape)
    try:
        return array.astype(F64)
    except OverflowError:
        raise ValueError(f"{what} is too large for a float") from None


def wider(a: np.dtype | None, b: np.dtype | None) -> np.dtype | None:
    return b if a is None or b is F64 else a


def as_shape(shape: Any, what: str = "shape") -> Shape:
    if type(shape) is tuple and all([type(n) is int and n >= 0 for n in shape]):  # noqa: C419
        return shape
    refuse_masks(shape, what)
    try:
        lengths = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        raise TypeError(f"{what} must be an int or a sequence of ints, got {shape!r}") from None
    if any(length < 0 for length in lengths):
        raise ValueError(f"{what} must not be negative, got {shape!r}")
    return lengths


def broadcast(a: Shape, b: Shape, what: str) -> Shape:
    if a == b or not b:
        return a
    if not a:
        return b
    if (shape := _broadcast(a, b)) is None:
        raise ValueError(f"{what} has shape {b}, which does not broadcast with {a}")
    return shape


@functools.lru_cache(1024)
def _broadcast(a: Shape, b: Shape) -> Shape | None:
    ndim = max(len(a), len(b))
    pairs = list(zip((1,) * (ndim - len(a)) + a, (1,) * (ndim - len(b)) + b, strict=True))
    if any(m != n and 1 not in (m, n) for m, n in pairs):
        return None
    return tuple([n if m == 1 else m for m, n in pairs])


def compact(array: Array, event_axes: int = 0) -> Array:
    """The array with each axis that only repeats cut to length 1, but for the last `event_axes`."""
    if 0 not in array.strides:
        return array
    strides = array.strides[: array.ndim - event_axes]
    return array[tuple(slice(None) if stride else slice(1) for stride in strides)]


def writable(array: Any, what: str) -> Array:
    """The caller's array, of any dtype, if it can be written."""
    if isinstance(array, np.ndarray):
        read_only = not array.flags.writeable
    elif hasattr(array, "__cuda_array_interface__"):
        read_only, array = array.__cuda_array_interface__["data"][1], backend_of(array).put(array)
    else:
        raise TypeError(f"{what} must be an array, got {type(array).__name__}")
    if read_only:
        raise ValueError(f"{what} is read-only")
    if 0 in array.strides and array.itemsize and compact(array).size < array.size:
        raise ValueError(f"{what} is a broadcast view, whose elements share their memory")
    return array


def checked_out(out: object, what: str) -> Array:
    """The caller's `out`, as an array that kernels can write."""
    if isinstance(out, np.ma.MaskedArray):
        raise TypeError(f"{what}: out must be an array, got {type(out).__name__}")
    out = writable(out, f"{what}: out")
    if out.dtype not in PRECISIONS:
        raise TypeError(f"{what}: cannot write to an out of dtype {out.dtype}")
    return np.asarray(out) if isinstance(out, np.ndarray) else out


def require_exact(out: Array, shape: Shape, dtype: np.dtype, owner: str) -> None:
    """The rule for the `out` of a draw."""
    if out.shape != shape:
        raise ValueError(f"{owner}: out has shape {out.shape}, but the draw has {shape}")
    if out.dtype != dtype:
        raise TypeError(f"{owner}: out has dtype {out.dtype}, but the draw has {dtype}")


def require_room(out: Array, shape: Shape, what: str) -> None:
    """The rule for the `out` of a density or a tail, to which the result may broadcast."""
    if out.dtype.kind != "f":
        raise TypeError(f"{what}: out must be float32 or float64, got {out.dtype}")
    if broadcast(shape, out.shape, f"{what}: out") != out.shape:
        raise ValueError(f"{what}: out has shape {out.shape}, but the result has {shape}")


def overlaps(out: Array, inputs: Sequence[object]) -> bool:
    """Whether the span of `out` in memory meets that of an input."""
    if isinstance(out, np.ndarray):
        return any(isinstance(x, np.ndarray) and np.may_share_memory(out, x) for x in inputs)
    # CuPy's own test compares allocations, and each view of a torch tensor is a new one to it.
    start, stop = _span(out)
    spans = (_span(x) for x in inputs if hasattr(x, "__cuda_array_interface__"))
    return any(max(start, first) < min(stop, last) for first, last in spans)


def _span(array: Any) -> tuple[int, int]:
    """The addresses of a device array's first byte, and of the one after its last."""
    address = array.__cuda_array_interface__["data"][0]
    if not array.size:
        return address, address
    reaches = [(n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True)]
    back, ahead = sum(min(r, 0) for r in reaches), sum(max(r, 0) for r in reaches)
    return address + back, address + ahead + array.itemsize
