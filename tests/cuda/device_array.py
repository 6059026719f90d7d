"""Arrays in host memory that have the limits and the quirks of CuPy's."""

import contextlib
import sys
import threading

import cupy
import numpy as np


class _Selections(threading.local):
    def __init__(self):
        self.stack = []


selections = _Selections()
"""The devices that this thread has selected, innermost last."""

# These keep a number's bits, if it keeps its dtype. Any other call is arithmetic.
_MOVES = """__getitem__ astype broadcast_arrays broadcast_to concatenate copy diagonal
    expand_dims item moveaxis ravel reshape split squeeze stack swapaxes take take_along_axis
    transpose tril triu view where""".split()  # noqa: SIM905


def _in_cupy(function):
    return hasattr(cupy.linalg if "linalg" in function.__module__ else cupy, function.__name__)


def _cholesky(stack):
    """CuPy's does not raise: where a matrix is not positive definite, it leaves it half done."""
    factors = np.tril(stack)
    for index in np.ndindex(stack.shape[:-2]):
        with contextlib.suppress(np.linalg.LinAlgError):
            factors[index] = np.linalg.cholesky(stack[index])
    return factors


def _clip(x, low, high):
    """CuPy's ignores a NaN bound."""
    return np.where(x < low, low, np.where(x > high, high, x))


def _may_share_memory(a, b):
    """CuPy's compares allocations, and takes each view of a torch tensor for one of its own."""
    return a is b


_QUIRKS = {np.linalg.cholesky: _cholesky, np.clip: _clip, np.may_share_memory: _may_share_memory}


def _arrays_in(value):
    if isinstance(value, tuple | list):
        return [array for item in value for array in _arrays_in(item)]
    return [value] if isinstance(value, np.ndarray | np.generic) else []


def _flushed(value):
    """As CuPy's kernels read and write float32, since it compiles them with -ftz=true."""
    if isinstance(value, tuple | list):
        return (list if isinstance(value, list) else tuple)(map(_flushed, value))
    if not (isinstance(value, np.ndarray | np.generic) and value.dtype == np.float32):
        return value
    tiny = (abs(value) < np.finfo(np.float32).tiny) & (value != 0)
    return np.where(tiny, 0 * value, value) if tiny.any() else value


def _called_by_numbadist():
    frame = sys._getframe()
    while not (name := frame.f_globals["__name__"]).startswith(("numbadist", "tests")) or (
        name == __name__
    ):
        frame = frame.f_back
    return name.startswith("numbadist")


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    """It never becomes, or mixes with, a NumPy array unasked.

    It has only the attributes, ufuncs and functions that the installed CuPy has. numbadist may
    compute with it only while its device is selected, as CuPy would otherwise use the wrong stream.
    """

    def __init__(self, memory, index):
        self._memory, self.index = memory, index

    def _wrap(self, result):
        if isinstance(result, tuple | list):
            return (list if isinstance(result, list) else tuple)(map(self._wrap, result))
        is_array = isinstance(result, np.ndarray | np.generic)
        return DeviceArray(np.asarray(result), self.index) if is_array else result

    def _unwrap(self, argument):
        if isinstance(argument, tuple | list):
            return type(argument)(map(self._unwrap, argument))
        if isinstance(argument, np.ndarray):
            raise TypeError("a host array met a device array")
        if isinstance(argument, DeviceArray):
            assert argument.index == self.index
            return argument._memory
        return argument

    def _apply(self, name, function, *args, **kwargs):
        args, keywords = self._unwrap(args), {k: self._unwrap(v) for k, v in kwargs.items()}
        operands = _arrays_in([args, list(keywords.values())])
        with np.errstate(all="ignore"):
            if name not in _MOVES:
                result = _flushed(function(*_flushed(args), **keywords))
            else:
                result = function(*args, **keywords)
                floats = {a.dtype for a in operands + _arrays_in(result) if a.dtype.kind == "f"}
                if len(floats) > 1 and name != "view":
                    result = _flushed(function(*_flushed(args), **keywords))
        made = [a for a in _arrays_in(result) if a.size]
        is_view = all(any(np.may_share_memory(a, b) for b in operands) for a in made)
        if not is_view or "out" in keywords:
            self._require_selected(name)
        return self._wrap(result)

    def _require_selected(self, name):
        if selections.stack[-1:] != [self.index] and _called_by_numbadist():
            raise AssertionError(f"{name} ran while cuda:{self.index} was not selected")

    def __getattr__(self, name):
        if name[0] == "_" or not hasattr(cupy.ndarray, name):
            raise AttributeError(name)
        if name == "fill":
            return lambda value: self.__setitem__(..., value)
        if callable(method := _clip if name == "clip" else getattr(np.ndarray, name)):
            return lambda *args, **kwargs: self._apply(name, method, self, *args, **kwargs)
        return self._wrap(getattr(self._memory, name))

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        if not hasattr(cupy, ufunc.__name__) or "where" in kwargs:
            return NotImplemented
        return self._apply(ufunc.__name__, getattr(ufunc, method), *args, **kwargs)

    def __array_function__(self, function, types, args, kwargs):
        if not _in_cupy(function):
            return NotImplemented
        return self._apply(function.__name__, _QUIRKS.get(function, function), *args, **kwargs)

    def __getitem__(self, key):
        key = key if isinstance(key, tuple) else (key,)
        key = key if any(k is ... for k in key) else (*key, ...)
        return self._apply("__getitem__", np.ndarray.__getitem__, self, key)

    def __setitem__(self, key, value):
        self._require_selected("__setitem__")
        if isinstance(value, DeviceArray):
            value = value.astype(self.dtype, copy=False)
        self._memory[self._unwrap(key)] = self._unwrap(value)

    def __len__(self):
        return len(self._memory)

    def __float__(self):
        return float(self._memory)

    def __bool__(self):
        return bool(self._memory)

    def __int__(self):
        return int(self._memory)

    def __array__(self, *args, **kwargs):
        raise TypeError("implicit copy from the device")

    def get(self):
        return self._memory.copy()

    @property
    def __cuda_array_interface__(self):
        return self._memory.__array_interface__


class Tensor:
    """Another library's view of a device array, which offers nothing but the CUDA interface."""

    def __init__(self, array):
        self._array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__

    def __array__(self, *args, **kwargs):
        raise TypeError("implicit copy from the device")
