"""A call's arrays, cut at the same places, and the tasks that rebuild its arguments from them."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import dask.array as da
import numpy as np

from numbadist._core.arrays import compact
from numbadist._core.deferral import is_lazy
from numbadist._core.parameters import _index_text
from numbadist._engine.backend import Shape
from numbadist._lazy.flattening import Flattener, Leaf, Plan, build
from numbadist._lazy.graphs import Chunks, Index, array_of, at, singles, starts_of


def common_chunks(flattener: Flattener, shape: Shape) -> Chunks:
    """Each axis is cut wherever some Dask array is."""
    found = []
    for back in range(len(shape), 0, -1):
        length = shape[-back]
        cuts = [
            leaf.array.chunks[len(leaf.batch) - back]
            for leaf in flattener.leaves
            if is_lazy(leaf.array) and len(leaf.batch) >= back and leaf.batch[-back] != 1
        ]
        if back <= flattener.whole or not cuts or length == 0:
            found.append((length,))
        elif np.isnan(length):
            found.append(cuts[0])
        else:
            ends = sorted({0}.union(*map(itertools.accumulate, cuts)))
            found.append(tuple(np.diff(ends).tolist()))
    return tuple(found)


class Grid:
    def __init__(self, leaves: list[Leaf], chunks: Chunks) -> None:
        self.leaves, self.chunks, self.starts = leaves, chunks, starts_of(chunks)
        self._chunks_of = [self.chunks_of(leaf) for leaf in leaves]
        self.arrays = list(map(_cut, leaves, self._chunks_of))

    def chunks_of(self, leaf: Leaf) -> Chunks:
        shared = self.chunks[len(self.chunks) - len(leaf.batch) :]
        batch = [(1,) if n == 1 else axis for n, axis in zip(leaf.batch, shared, strict=True)]
        return (*batch, *((length,) for length in leaf.ending))

    def task(self, function: Callable[..., object], index: Index, *keys: Hashable) -> tuple:
        """Call `function(blocks, *more)`, where the blocks are the leaves' and `keys` name more."""
        own_keys, shapes = [], []
        for leaf, array, chunks in zip(self.leaves, self.arrays, self._chunks_of, strict=True):
            place = index[len(index) - len(leaf.batch) :] + (0,) * len(leaf.ending)
            own_keys.append((array.name, *_clamped(place, array.chunks)))
            shapes.append(None if is_lazy(leaf.array) else at(chunks, _clamped(place, chunks)))
        return functools.partial(_with_blocks, function, shapes), *own_keys, *keys

    def rebuilder(self, plan: Plan, index: Index) -> Callable[[Sequence[np.ndarray]], Any]:
        return functools.partial(_rebuilt, plan, at(self.starts, index))

    def objects(self, label: str, function: Callable[[Index], Callable[..., object]]) -> da.Array:
        """An array with one object for each block: what `function(index)` makes of its leaves."""
        return array_of(
            label, singles(self.chunks), object, lambda i: self.task(function(i), i), self.arrays
        )


def _clamped(index: Index, chunks: Chunks) -> Index:
    return tuple(min(i, len(axis) - 1) for i, axis in zip(index, chunks, strict=True))


def _cut(leaf: Leaf, chunks: Chunks) -> da.Array:
    if is_lazy(leaf.array):
        pairs = enumerate(zip(chunks, leaf.array.chunks, strict=True))
        changes = {axis: new for axis, (new, old) in pairs if new != old}
        return leaf.array.rechunk(changes) if changes else leaf.array
    # A view that repeats is sent without its repeats, and is a view again in the task.
    array = compact(leaf.array) if leaf.array.size else leaf.array
    triples = zip(chunks, array.shape, leaf.array.shape, strict=True)
    return da.from_array(
        array, tuple(cuts if n == full else (1,) for cuts, n, full in triples), name=False
    )


def _with_blocks(
    function: Callable[..., object], shapes: list[Shape | None], *given: Any
) -> object:
    blocks = [
        np.require(block, requirements="C") if shape is None else np.broadcast_to(block, shape)
        for block, shape in zip(given, shapes, strict=False)
    ]
    return function(blocks, *given[len(shapes) :])


def _rebuilt(plan: Plan, start: Index, blocks: Sequence[np.ndarray]) -> Any:
    try:
        return build(plan, blocks)
    except ValueError as error:
        raise in_chunk(error, start) from None


def in_chunk(error: ValueError, start: Index) -> ValueError:
    """A check knows only a value's index within its chunk."""
    if not (any(start) and "at index" in str(error)):
        return error
    return ValueError(f"{error} of the chunk that starts at {_index_text(start)}")
