"""Random orders and subsets of indices. Each row is one serial job, on a stream of its own."""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._core.domains import I64
from numbadist._engine.backend import Array, Backend
from numbadist._engine.operation import NO_DRAW, Operation, Slot
from numbadist._math.jit import scalar
from numbadist._math.primitives import int64
from numbadist._rng.keys import Key
from numbadist._rng.xoroshiro import U64, Stream, next_word
from numbadist._samplers.integers import offset_attempt

_EMPTY = -1
_GOLDEN = U64(0x9E3779B97F4A7C15)
_SPARSE_FROM = 16  # with this many candidates for each pick, a set is cheaper than listing them


@scalar
def _below(stream: Stream, count: int) -> int:
    offset, accepted = offset_attempt(next_word(stream), U64(count))
    while not accepted:
        offset, accepted = offset_attempt(next_word(stream), U64(count))
    return int64(offset)


@scalar
def _defer(noise: Any, inputs: Any) -> tuple[int]:
    return (int64(NO_DRAW),)


@scalar
def _fisher_yates(stream: Stream, noise: Any, inputs: Any) -> tuple[int]:
    items, steps = inputs
    for i in range(steps):
        here, there = U64(i), U64(i + _below(stream, items.size - i))
        items[here], items[there] = items[there], items[here]
    return (steps,)


@scalar
def _redraw_repeats(stream: Stream, noise: Any, inputs: Any) -> tuple[int]:
    """`seen` is a hash set with open addressing. Its size is a power of 2, and it never fills."""
    picks, seen, population = inputs
    mask, found = U64(seen.size - 1), 0
    while found < picks.size:
        pick = _below(stream, population)
        slot = (U64(pick) * _GOLDEN >> U64(24)) & mask
        while seen[slot] != _EMPTY and seen[slot] != pick:
            slot = (slot + U64(1)) & mask
        if seen[slot] == _EMPTY:
            seen[slot] = picks[found] = pick
            found += 1
    return (found,)


_ROW = Slot(I64, True)
_SHUFFLE = Operation("fisher_yates", ((_ROW, Slot(I64)),), (I64,), _defer, _fisher_yates)
_PICK = Operation("redraw_repeats", ((_ROW, _ROW, Slot(I64)),), (I64,), _defer, _redraw_repeats)


def shuffle_rows(rows: Array, key: Key, backend: Backend, steps: int | None = None) -> None:
    """Shuffle the contiguous last axis of an int64 array, or settle only its first `steps`."""
    done = backend.empty(rows.shape[:-1], I64)
    steps = rows.shape[-1] if steps is None else steps
    backend.map(_SHUFFLE, (rows, steps, done), done.shape, key.claim())


def orders(shape: tuple[int, ...], key: Key, backend: Backend, steps: int | None = None) -> Array:
    """A permutation of the positions along each last axis."""
    rows = backend.empty(shape, I64)
    with backend.selected():
        rows[...] = backend.put(np.arange(shape[-1]))
    shuffle_rows(rows, key, backend, steps)
    return rows


def distinct(population: int, count: int, key: Key, backend: Backend) -> Array:
    """`count` different integers below `population`, in random order."""
    if population < _SPARSE_FROM * count:
        with backend.selected():
            return orders((population,), key, backend, count)[:count].copy()
    picks, seen = backend.empty((count,), I64), backend.empty((2 << count.bit_length(),), I64)
    with backend.selected():
        seen[...] = _EMPTY
    backend.map(_PICK, (picks, seen, population, backend.empty((), I64)), (), key.claim())
    return picks
