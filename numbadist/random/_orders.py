"""Random orders and subsets of indices. Each row is one serial job, on a stream of its own."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.domains import I64
from numbadist._engine.backend import Array, Backend, Operand, Shape
from numbadist._engine.operation import Noise, Operation, Slot, defer
from numbadist._math.primitives import int64
from numbadist._rng.keys import Key
from numbadist._rng.xoroshiro import U64, Stream
from numbadist._samplers.integers import offset_below, shuffle_steps

_EMPTY = -1
_STINT = 2**19
"""A long job is cut into stints of so many steps, between which Ctrl-C can act."""
_GOLDEN = U64(0x9E3779B97F4A7C15)
_SPARSE_FROM = 16  # with this many candidates for each pick, a set is cheaper than listing them


@scalar
def _resume(stream: Stream, saved: Array, start: int) -> None:
    if start:
        stream.s0, stream.s1 = U64(saved[0]), U64(saved[1])


@scalar
def _suspend(stream: Stream, saved: Array) -> None:
    if saved.size == 2:
        saved[0], saved[1] = int64(stream.s0), int64(stream.s1)


@scalar
def _fisher_yates(
    stream: Stream, noise: Noise, inputs: tuple[Array, Array, int, int]
) -> tuple[int]:
    items, saved, start, stop = inputs
    _resume(stream, saved, start)
    shuffle_steps(stream, items, start, stop)
    _suspend(stream, saved)
    return (stop,)


@scalar
def _redraw_repeats(
    stream: Stream, noise: Noise, inputs: tuple[Array, Array, int, Array, int, int]
) -> tuple[int]:
    """`seen` is a hash set with open addressing. Its size is a power of 2, and it never fills."""
    picks, seen, population, saved, start, stop = inputs
    _resume(stream, saved, start)
    mask, found = U64(seen.size - 1), start
    while found < stop:
        pick = int64(offset_below(stream, U64(population))[0])
        slot = (U64(pick) * _GOLDEN >> U64(24)) & mask
        while seen[slot] != _EMPTY and seen[slot] != pick:
            slot = (slot + U64(1)) & mask
        if seen[slot] == _EMPTY:
            seen[slot] = picks[found] = pick
            found += 1
    _suspend(stream, saved)
    return (found,)


_ROW = Slot(I64, True)
_STINT_SLOTS = _ROW, Slot(I64), Slot(I64)
_SHUFFLE = Operation("fisher_yates", ((_ROW, *_STINT_SLOTS),), (I64,), defer, _fisher_yates)
_PICK = Operation(
    "redraw_repeats", ((_ROW, _ROW, Slot(I64), *_STINT_SLOTS),), (I64,), defer, _redraw_repeats
)


def stints(length: int, width: int = 1) -> Iterator[slice]:
    """Cut an axis, with `width` items at each place, into parts short enough for Ctrl-C."""
    step = max(_STINT // max(width, 1), 1)
    return (slice(i, min(i + step, length)) for i in range(0, length, step))


def _run(
    job: Operation,
    inputs: tuple[Operand, ...],
    shape: Shape,
    steps: int,
    key: Key,
    backend: Backend,
) -> None:
    """Each row's stream is saved from one stint to the next, so the cuts change no draw."""
    saved = backend.empty((*shape, 2) if steps > _STINT else (1,), I64)
    done, call = backend.empty(shape, I64), key.claim()
    for stint in stints(steps):
        backend.map(job, (*inputs, saved, stint.start, stint.stop, done), shape, call)


def shuffle_rows(rows: Array, key: Key, backend: Backend, steps: int | None = None) -> None:
    """Shuffle the contiguous last axis of an int64 array, or settle only its first `steps`."""
    steps = rows.shape[-1] if steps is None else steps
    _run(_SHUFFLE, (rows,), rows.shape[:-1], steps, key, backend)


def orders(shape: Shape, key: Key, backend: Backend, steps: int | None = None) -> Array:
    """A permutation of the positions along each last axis."""
    rows = backend.empty(shape, I64)
    with backend.selected():
        for stint in stints(shape[-1] if rows.size else 0, math.prod(shape[:-1])):
            rows[..., stint] = backend.put(np.arange(stint.start, stint.stop))
    shuffle_rows(rows, key, backend, steps)
    return rows


def distinct(population: int, count: int, key: Key, backend: Backend) -> Array:
    """`count` different integers below `population`, in random order."""
    if population < _SPARSE_FROM * count:
        with backend.selected():
            return orders((population,), key, backend, count)[:count].copy()
    picks, seen = backend.empty((count,), I64), backend.empty((2 << count.bit_length(),), I64)
    with backend.selected():
        for stint in stints(seen.size):
            seen[stint] = _EMPTY
    _run(_PICK, (picks, seen, population), (), count, key, backend)
    return picks
