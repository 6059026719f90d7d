"""Dask graphs that have one task for each block of an array."""

from __future__ import annotations

import functools
import itertools
import uuid
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import DTypeLike

Chunks = tuple[tuple[int, ...], ...]
Index = tuple[int, ...]
"""The place of a block among the blocks of an array."""

Block = TypeVar("Block")
Result = TypeVar("Result")

_FAN_IN = 8


def array_of(
    label: str,
    chunks: Chunks,
    dtype: DTypeLike,
    task: Callable[[Index], tuple],
    needs: Sequence[Any],
) -> da.Array:
    """`task(index)` is a function and then keys of the arrays in `needs`, whose blocks it gets.

    With a dtype of `object`, a block is any one Python object.
    """
    name = f"{label}-{uuid.uuid4().hex}"
    layer: dict[Any, tuple] = {
        (name, *index): task(index) for index in np.ndindex(*map(len, chunks))
    }
    graph = HighLevelGraph.from_collections(name, layer, needs)
    return da.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), dtype))


def singles(chunks: Chunks) -> Chunks:
    """The same grid, with one element in each block."""
    return tuple((1,) * len(axis) for axis in chunks)


def starts_of(chunks: Chunks) -> list[list[int]]:
    return [[0, *itertools.accumulate(axis[:-1])] for axis in chunks]


def at(table: Sequence[Sequence[int]], index: Index) -> tuple[int, ...]:
    """A block's shape from the chunks, or its first element from their starts."""
    return tuple(axis[i] for axis, i in zip(table, index, strict=True))


def keys_of(array: da.Array) -> list[tuple]:
    return [(array.name, *index) for index in np.ndindex(*array.numblocks)]


def each_block(label: str, function: Callable[[Block], Result], array: da.Array) -> da.Array:
    """An array with one object for each block, which is the function of it."""
    chunks = singles(array.chunks)
    return array_of(label, chunks, object, lambda index: (function, (array.name, *index)), [array])


def merged(
    array: da.Array, merge: Callable[[list[Block]], Result], fan_in: int = _FAN_IN
) -> da.Array:
    """An array whose one block merges all of these, as a tree and in order."""
    keys = keys_of(array)
    groups = [keys[i : i + fan_in] for i in range(0, len(keys), fan_in)]
    step = functools.partial(_merge_all, merge)
    level = array_of(
        "merge", ((1,) * len(groups),), object, lambda i: (step, *groups[i[0]]), [array]
    )
    return level if len(groups) == 1 else merged(level, merge, fan_in)


def _merge_all(merge: Callable[[list[Block]], Result], *parts: Block) -> Result:
    return merge(list(parts))


def reduce_now(
    label: str,
    array: da.Array,
    function: Callable[[Block], Result],
    merge: Callable[[list[Result]], Result],
) -> Result:
    """Compute a function of each block, and merge the results."""
    return merged(each_block(label, function, array), merge).to_delayed()[0].compute()
