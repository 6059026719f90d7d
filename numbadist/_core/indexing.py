"""`d[index]`: a law rebuilt from its arguments, with each of their arrays indexed alike."""

from __future__ import annotations

from collections.abc import Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arraymath import home, working_on
from numbadist._core.deferral import is_lazy
from numbadist._core.overrides import cannot_honour
from numbadist._core.pickling import extra_attributes
from numbadist._engine.backend import Array
from numbadist._engine.devices import backend_of, to_host
from numbadist._registry import is_ours

if TYPE_CHECKING:
    from numbadist._core.distribution import Distribution
    from numbadist.transforms import Transform

Item: TypeAlias = SupportsIndex | slice | EllipsisType | ArrayLike | None
Index: TypeAlias = Item | tuple[Item, ...]
Law = TypeVar("Law", bound="Distribution")


def indexed(d: Law, index: Index) -> Law:
    """The law of the batch elements that an index picks."""
    selection = _Selection(d, index)
    result = selection.of_law(d, 0)
    if result.batch_shape == selection.shape:
        return result
    ends = zip(reversed(result.batch_shape), reversed(selection.shape), strict=False)
    if len(result.batch_shape) > len(selection.shape) or any(n not in (1, m) for n, m in ends):
        selection.refuse("its batch does not come from its parameters")
    return result.expand(selection.shape)


class _Selection:
    """One index, applied to the arguments within a law.

    Throughout, `own` counts an argument's last axes that belong to one element of the batch.
    """

    def __init__(self, d: Distribution, index: Index) -> None:
        self._owner, self._batch = d._owner, d.batch_shape
        items = tuple(map(self._on_host, index if isinstance(index, tuple) else (index,)))
        self.shape = np.shape(np.broadcast_to(False, self._batch)[items])  # NumPy's own errors
        self._items = [part for item in items for part in _positions(item)]
        if not any(item is ... for item in items):
            self._items.append(...)

    def refuse(self, reason: str) -> NoReturn:
        raise NotImplementedError(f"{self._owner} cannot be indexed: {reason}")

    def _on_host(self, item: Any) -> Any:
        if is_lazy(item):
            self.refuse("the index is a Dask array, so compute it first")
        on_gpu = hasattr(item, "__cuda_array_interface__")
        return to_host(backend_of(item).put(item)) if on_gpu else item

    def _of(self, value: Any, own: int) -> Any:
        """An argument that does not vary over the batch is returned as it is."""
        if isinstance(value, list):
            return self._of_list(value, own)
        if hasattr(value, "batch_shape"):
            return self.of_law(value, own) if len(value.batch_shape) > own else value
        if hasattr(value, "codomain"):
            return self._of_transform(value, own)
        return self._of_array(value, own) if getattr(value, "ndim", 0) > own else value

    def of_law(self, d: Law, own: int) -> Law:
        if d._overridden or not d._HAS_FORMULAS:
            raise NotImplementedError(cannot_honour(type(d), "indexing", d._overridden))
        extra = {} if is_ours(type(d)) else extra_attributes(d)
        for name, value in extra.items():
            if getattr(value, "ndim", 0) or getattr(value, "batch_shape", ()):
                self.refuse(f"{name} is no parameter, and yet may vary over the batch")
        given = d._given()
        picked = {name: self._of(value, own + d._inner_axes(name)) for name, value in given.items()}
        result = d._copy(picked, [name for name in given if picked[name] is not given[name]])
        vars(result).update(extra)
        return result

    def _of_list(self, items: list[Any], own: int, in_turn: bool = True) -> list[Any]:
        """Transforms that act in turn may each change the number of an event's axes."""
        picked = []
        for item in items:
            picked.append(self._of(item, own))
            if in_turn and hasattr(item, "codomain"):
                own += item.codomain.event_dim - item.domain.event_dim
        return items if _unchanged(items, picked) else picked

    def _of_transform(self, transform: Transform, own: int) -> Transform:
        given = transform._given()
        if not is_ours(type(transform)):
            if not _treats_elements_alike(transform, own):
                self.refuse(f"{transform._name} may hold arrays that vary over the batch")
            return transform
        if "dim" in given:
            if not -own <= transform.dim < 0:  # type: ignore[attr-defined]
                self.refuse(f"the dim of {transform._name} must be negative, and within an event")
            # The pieces of a concatenation keep that axis, and the slices of a stack lose it.
            inner = own if "lengths" in given else own - 1
            picked = given | {"tseq": self._of_list(given["tseq"], inner, in_turn=False)}  # type: ignore[arg-type]
        else:
            picked = {name: self._of(value, own) for name, value in given.items()}
        same = _unchanged(list(given.values()), list(picked.values()))
        return transform if same else transform._copy(picked)

    def _of_array(self, array: Array, own: int) -> Array:
        ending = array.shape[array.ndim - own :]
        items, whole = (*self._items, *[slice(None)] * own), self._batch + ending
        if is_lazy(array):
            self._require_plain()
            return np.broadcast_to(array, whole)[items]
        backend = home(array)
        with working_on(backend):
            if all(length == 1 for length in array.shape[: array.ndim - own]):
                return array.reshape(ending)
            items = tuple(
                backend.put(i) if isinstance(i, np.ndarray) and i.ndim else i for i in items
            )
            picked = np.broadcast_to(array, whole)[items]
            # An axis that was only broadcast goes back to length 1, so that it is never copied.
            strides = picked.strides[: len(self.shape)]
            return picked[(*(slice(None if stride else 1) for stride in strides), ...)]

    def _require_plain(self) -> None:
        """Dask orders the axes of any other index otherwise than NumPy, or refuses it."""
        rest = [item for item in self._items if not (item is ... or isinstance(item, slice))]
        arrays = [item for item in rest if isinstance(item, np.ndarray)]
        if arrays and (len(rest) > 1 or arrays[0].ndim != 1):
            self.refuse("with Dask, an array in an index has one axis, and only slices beside it")


def _positions(item: Any) -> tuple[Any, ...]:
    """An item in terms that every library reads alike: a mask becomes the positions it picks."""
    if item is None or item is ... or isinstance(item, slice):
        return (item,)
    array = np.asarray(item)
    if array.dtype == bool:
        return array.nonzero() if array.ndim else (array,)
    return (array.astype(np.intp) if array.ndim else int(item),)


def _unchanged(before: Sequence[object], after: Sequence[object]) -> bool:
    return all(old is new for old, new in zip(before, after, strict=True))


def _treats_elements_alike(transform: Transform, own: int) -> bool:
    """A user's transform may keep arrays anywhere, but they show in what it makes of one number."""
    if transform.domain.event_dim or transform.codomain.event_dim:
        return False
    with np.errstate(all="ignore"):
        return np.ndim(transform.with_cache(0)(np.float64(0.5))) <= own
