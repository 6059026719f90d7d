"""The methods of `Generator` that pick from or reorder the caller's items, and `bytes`."""

from __future__ import annotations

import builtins
import math
import operator
from collections.abc import MutableSequence, Sized
from typing import Any, TypeGuard

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike

from numbadist._core.arrays import as_array, as_shape, require_exact, writable
from numbadist._core.discrete import whole_numbers
from numbadist._core.distribution import Draws
from numbadist._core.domains import F32, F64, I64, NONNEGATIVE
from numbadist._core.law import Parameterization
from numbadist._core.operands import require_on
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array, Backend, CudaArray, Shape
from numbadist._engine.casts import cast
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import Device, Out, backend_named, backend_of
from numbadist._families.discrete import categorical
from numbadist._masked import refuse_masks
from numbadist._math.rounding import rounding_of_shares
from numbadist.random import _forms, _orders
from numbadist.random._source import DType, Size, Source, as_count

_CHOICE = "Generator.choice"
_WEIGHTS = Parameterization(
    categorical.LAW, {"p": NONNEGATIVE._replace(row=True)}, flags=(False,), owner=_CHOICE
)


class SequenceMethods(Source):
    __slots__ = ()

    def bytes(self, length: int) -> builtins.bytes:
        """Return random bytes: the generator's raw words, with the least significant byte first.

        Parameters
        ----------
        length : int
            The number of bytes.
        """
        length = as_count(length, "length")
        law = Univariate._transient(_forms.INTEGERS, (0, 0), None)
        words = law._draw((-(-length // 8),), self._key, None, None)
        return words.astype("<i8", copy=False).view(np.uint8)[:length].tobytes()

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """Draw a random sample from an array.

        Parameters
        ----------
        a : array_like or int
            The items, of any dtype, or an integer that stands for `np.arange(a)`. An integer item
            is never rounded to a float.
        replace : bool, default True
            Whether an item may be picked again. If not, each pick is in proportion to `p` among the
            items that are left.
        p : array_like, optional
            The probability of each item. They must sum to 1, and are equal by default.
        axis : int, default 0
            The axis of `a` along which the items lie.
        shuffle : bool, default True
            Ignored. The sample is always in random order, as that costs nothing here.
        size : int or tuple of int, optional
            The shape of the sample. The default is a single item.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        _require_flag(replace, "replace")
        _require_flag(shuffle, "shuffle")
        backend = _backend_for(device, a, p, out)
        items, population = _population(a, axis, backend)
        axis = 0 if items is None else normalize_axis_index(axis, items.ndim)
        around = ((), ()) if items is None else (items.shape[:axis], items.shape[axis + 1 :])
        target = None if out is None else _writable(out, _CHOICE, backend)
        if size is None and target is not None:
            size = target.shape[axis : target.ndim - len(around[1])]
        shape = () if size is None else as_shape(size, "size")
        whole = around[0] + shape + around[1]
        own = I64 if items is None else items.dtype
        dtype = np.dtype((own if target is None else target.dtype) if dtype is None else dtype)
        _check_dtype(dtype, None if items is None else own, population)
        if items is not None:
            _require_whole(items, dtype, _CHOICE, backend)
        if target is not None:
            require_exact(target, whole, dtype, _CHOICE)
            _require_room_for_mask(items, target, _CHOICE)

        backend.empty(whole, dtype)  # refuses an impossible size at once
        index = self._indices(population, shape, replace, p, backend)
        with backend.selected():
            picks = index if items is None else _take(items, index.reshape(-1), axis)
            picks = picks.astype(dtype, copy=False).reshape(whole)
            if target is None:
                return picks[()] if size is None and backend is CPU else picks
            target[...] = picks
        return out  # type: ignore[return-value]

    def _indices(
        self, population: int, shape: Shape, replace: bool, p: ArrayLike | None, backend: Backend
    ) -> Array:
        count, index = math.prod(shape), backend.empty(shape, I64)
        if count and population < 0:
            raise ValueError(f"{_CHOICE}: a must be from 0 to 2**63 - 1, got {population}")
        population = max(population, 0)  # as for `arange`
        if count and not population:
            raise ValueError(f"{_CHOICE}: a is empty, so size must be too")
        if count > population and not replace:
            raise ValueError(f"{_CHOICE}: cannot pick {count} of {population} without replacement")
        if p is not None and (population or np.size(p)):
            law = _weighted(p, population, backend)
        elif replace:
            law = Univariate._transient(_forms.INTEGERS, (0, population), backend.name)
        else:
            return _orders.distinct(population, count, self._key, backend)
        if replace:
            return self._draw(law, shape, None, index, None)
        return self._race(law._params[0], count, backend)

    def _race(self, weights: Array, count: int, backend: Backend) -> Array:
        """The first to finish of exponential clocks (Efraimidis and Spirakis, 2006), in logs."""
        with backend.selected(), np.errstate(divide="ignore"):
            if (possible := int(np.count_nonzero(weights))) < count:
                raise ValueError(f"{_CHOICE}: cannot pick {count} when only {possible} have p > 0")
            clocks = Univariate._transient(_forms.GUMBEL, (0.0, 1.0), backend.name)
            times = -self._draw(clocks, weights.shape, None, None, None) - np.log(
                cast(weights, F64)
            )
            first = np.argpartition(times, max(count - 1, 0))[:count]
            return first[np.argsort(times[first])]

    def permutation(self, x: ArrayLike, axis: int = 0, *, device: Device = None) -> Draws:
        """Return a shuffled copy of an array.

        Parameters
        ----------
        x : array_like or int
            The items, of any dtype, or an integer that stands for `np.arange(x)`.
        axis : int, default 0
            The axis to shuffle. The slices along it move as wholes.
        device : str, optional
            Where to make the result. See `Generator`.
        """
        backend = _backend_for(device, x)
        if isinstance(x, int | np.integer):
            return _orders.orders((max(int(x), 0),), self._key, backend)
        items = _items(x, backend)
        axis = normalize_axis_index(axis, items.ndim)
        result = backend.empty(items.shape, items.dtype)  # refuses an impossible size at once
        with backend.selected():
            if items.ndim > 1 or type(items) is not type(result) or not _is_words(result):
                return _take(items, _orders.orders((items.shape[axis],), self._key, backend), axis)
            for stint in _orders.stints(items.size):
                result[stint] = items[stint]
        _orders.shuffle_rows(result.view(I64), self._key, backend)
        return result

    def shuffle(self, x: np.ndarray | CudaArray | MutableSequence, axis: int = 0) -> None:
        """Shuffle an array or a list in place.

        Parameters
        ----------
        x : array or mutable sequence
            The items, of any dtype.
        axis : int, default 0
            The axis of an array to shuffle. The slices along it move as wholes.
        """
        if isinstance(x, MutableSequence):
            if axis != 0:
                raise NotImplementedError("Generator.shuffle: only an array may have an axis")
            items = list(x)
            for i, j in enumerate(_orders.orders((len(items),), self._key, CPU).tolist()):
                x[i] = items[j]
            return
        backend = _backend_for(None, x)
        array = _writable(x, "Generator.shuffle", backend, "x")
        axis = normalize_axis_index(axis, array.ndim)
        if _is_words(array) and array.ndim == 1:
            _orders.shuffle_rows(array.view(I64), self._key, backend)
            return
        with backend.selected():
            array[...] = self.permutation(array, axis)

    def permuted(
        self, x: ArrayLike, *, axis: int | None = None, out: Out = None, device: Device = None
    ) -> Draws:
        """Return a copy of an array in which each slice along an axis is shuffled independently.

        Parameters
        ----------
        x : array_like
            The items, of any dtype.
        axis : int, optional
            The axis to shuffle along. By default all the items are shuffled together.
        out, device : optional
            An array to hold the result, and where to make it. See `Generator`.

        Notes
        -----
        Each slice is shuffled by a single thread, so long ones are slow on a GPU. The same is true
        of `shuffle` and `permutation`.
        """
        backend, owner = _backend_for(device, x, out), "Generator.permuted"
        items = _items(x, backend)
        if out is not None:
            target = _writable(out, owner, backend)
            safe = np.can_cast(items.dtype, target.dtype)
            require_exact(target, items.shape, target.dtype if safe else items.dtype, owner)
            _require_room_for_mask(items, target, owner)
            _require_whole(items, target.dtype, owner, backend)
        with backend.selected():
            if axis is None:
                result = self.permutation(items.reshape(-1)).reshape(items.shape)
            else:
                result = np.moveaxis(
                    self._each_row(np.moveaxis(items, axis, -1), backend), -1, axis
                )
            if out is None:
                return result
            target[...] = result
        return out  # type: ignore[return-value]

    def _each_row(self, rows: Array, backend: Backend) -> Array:
        if not _is_words(copy := rows.copy()):
            return np.take_along_axis(rows, _orders.orders(rows.shape, self._key, backend), -1)
        _orders.shuffle_rows(copy.view(I64), self._key, backend)
        return copy


def _require_flag(flag: object, name: str) -> None:
    """A list of weights in a flag's place would read as true."""
    if isinstance(flag, Sized) and getattr(flag, "shape", None) != ():
        raise TypeError(f"{_CHOICE}: {name} must be True or False, got {type(flag).__name__}")


def _on_device(value: object) -> TypeGuard[CudaArray]:
    return hasattr(value, "__cuda_array_interface__")


def _backend_for(device: Device, *values: object) -> Backend:
    if device is not None:
        return backend_named(device)
    return next((backend_of(value) for value in values if _on_device(value)), CPU)


def _items(x: ArrayLike, backend: Backend) -> Array:
    """Items may be of any dtype, and a masked array keeps its mask."""
    if not isinstance(x, np.ndarray):
        refuse_masks(x, "a sequence of items")
    array = backend_of(x).put(x) if _on_device(x) else _exact_array(x)
    if backend is not CPU and (np.ma.isMaskedArray(array) or array.dtype.kind not in "biufc"):
        raise TypeError(f"only plain numbers can go to {backend.name}, got {type(x).__name__}")
    return backend.put(array)


def _exact_array(x: ArrayLike) -> np.ndarray:
    """`np.asanyarray`, but with objects for a list whose integers would be rounded to floats."""
    array = np.asanyarray(x)
    if array.dtype.kind not in "fc" or hasattr(x, "dtype") or not (abs(array) >= 2**53).any():
        return array
    given = np.array(x, object)
    pairs = zip(given.flat, array.ravel().tolist(), strict=True)
    exact = all(int(item) == kept for item, kept in pairs if isinstance(item, int | np.integer))
    return array if exact else given


def _require_whole(items: Array, dtype: np.dtype, owner: str, backend: Backend) -> None:
    """NumPy counts a cast from int64 to float64 as safe, though it rounds."""
    if items.dtype.kind in "iu" and dtype.kind in "fc" and items.size:
        low, high = whole_numbers(np.finfo(dtype).dtype)
        with backend.selected():
            if ((items < low) | (items > high)).any():
                raise ValueError(f"{owner}: {dtype} is too small for integers past ±{high}")


def _take(items: Array, index: Array, axis: int) -> Array:
    """`np.take`. A plain array's items are moved a stint at a time, for Ctrl-C."""
    if type(items) is not np.ndarray or not items.size:
        return np.take(items, index, axis)
    result = np.empty((*items.shape[:axis], index.size, *items.shape[axis + 1 :]), items.dtype)
    before: Any = (slice(None),) * axis
    for stint in _orders.stints(index.size, items.size // items.shape[axis]):
        if items.flags.c_contiguous and items.flags.aligned:
            items.take(index[stint], axis, result[(*before, stint)], "clip")
        else:  # `take` would copy all the items first
            result[(*before, stint)] = items[(*before, index[stint])]
    return result


def _require_room_for_mask(items: Array | None, out: Array, owner: str) -> None:
    if np.ma.isMaskedArray(items) and not np.ma.isMaskedArray(out):
        raise TypeError(f"{owner}: the items are masked, so out must be a masked array too")


def _is_words(array: Array) -> bool:
    """Whether its items can be swapped where they lie, as int64."""
    plain = (
        array.dtype.itemsize == 8 and not array.dtype.hasobject and not np.ma.isMaskedArray(array)
    )
    return plain and array.strides[-1] == 8 and (_on_device(array) or array.flags.aligned)


def _writable(out: Out, owner: str, backend: Backend, name: str = "out") -> Array:
    out = writable(out, f"{owner}: {name}")
    if getattr(out, "hardmask", False):
        raise ValueError(f"{owner}: {name} has a hard mask, so its items cannot be moved")
    require_on(backend, out)
    return out


def _check_dtype(dtype: np.dtype, of_items: np.dtype | None, population: int) -> None:
    if of_items is not None:
        if not np.can_cast(of_items, dtype, "same_kind" if dtype.kind in "fc" else "safe"):
            raise TypeError(f"{_CHOICE}: items of {of_items} cannot be given as {dtype}")
    elif dtype.kind not in "biuf":
        raise TypeError(f"{_CHOICE}: dtype must be a real type, got {dtype}")
    elif population - 1 > whole_numbers(dtype)[1]:
        raise ValueError(f"{_CHOICE}: {dtype} is too small for draws up to {population - 1}")


def _population(a: ArrayLike, axis: int, backend: Backend) -> tuple[Array | None, int]:
    """The items, or None for a range, and how many there are."""
    items = _items(a, backend if isinstance(a, list | tuple) or np.ndim(a) else CPU)
    if items.ndim:
        return items, items.shape[normalize_axis_index(axis, items.ndim)]
    refuse_masks(items, f"{_CHOICE}: a")
    try:
        population = operator.index(items.item())
    except TypeError:
        raise ValueError(f"{_CHOICE}: a must be a sequence or an int, got {a!r}") from None
    if population >= 2**63:
        raise ValueError(f"{_CHOICE}: a must be from 0 to 2**63 - 1, got {population}")
    return None, population


def _weighted(p: ArrayLike, population: int, backend: Backend) -> Univariate:
    weights, precision = as_array(p, f"{_CHOICE}: p")
    if weights.shape != (population,):
        raise ValueError(f"{_CHOICE}: p must have shape ({population},), got {weights.shape}")
    law = categorical.Categorical._transient(_WEIGHTS, (weights,), backend.name)
    with backend.selected():
        total = float(law._params[0].sum(dtype=F64))
        allowed = math.sqrt(np.finfo(F32 if precision is F32 else F64).eps)  # as in NumPy
        if (error := abs(total - 1.0)) > allowed and error > rounding_of_shares(law._params[0]):
            raise ValueError(f"{_CHOICE}: p must sum to 1, got {total}")
    return law
