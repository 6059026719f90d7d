"""Cut an array of events into pieces that stay in cache, and share them among threads."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.cpu import threads
from numbadist._engine.cpu.backend import CPU
from numbadist._rng.layout import BLOCK

Piece = tuple[slice, ...]
"""A slice of each axis of the array of events."""

_CPU_NUMBERS, _GPU_NUMBERS = 2**16, 2**24


def _events_each(event: Shape, backend: Backend) -> int:
    return max((_CPU_NUMBERS if backend is CPU else _GPU_NUMBERS) // math.prod(event), 1)


class Pieces:
    """Cuts along one axis, for each place on the earlier axes. Each is made when it is wanted."""

    def __init__(self, shape: Shape, axis: int = 0, step: int = 1) -> None:
        self._shape, self._axis, self._step = shape, axis, step
        self._cuts = 0 if 0 in shape else -(-shape[axis] // step)
        self._inner = [slice(0, length) for length in shape[axis + 1 :]]
        self._count = math.prod(shape[:axis]) * self._cuts

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Piece:
        if index >= self._count:
            raise IndexError(index)
        index, place = divmod(index, self._cuts)
        start = place * self._step
        piece = (slice(start, min(start + self._step, self._shape[self._axis])), *self._inner)
        for length in reversed(self._shape[: self._axis]):
            index, place = divmod(index, length)
            piece = (slice(place, place + 1), *piece)
        return piece


def pieces_of(shape: Shape, event: Shape, backend: Backend) -> Pieces:
    if 0 in shape:
        return Pieces(shape)
    if math.prod(shape) <= (events := _events_each(event, backend)):
        return Pieces(shape, 0, shape[0])
    axis = next(i for i in range(len(shape)) if math.prod(shape[i + 1 :]) <= events)
    return Pieces(shape, axis, events // math.prod(shape[axis + 1 :]))


def pieces_to_draw(shape: Shape, event: Shape, backend: Backend) -> Pieces:
    """Each starts on a block of the random streams, so that no draw depends on the cuts."""
    if 0 in shape:
        return Pieces(shape)
    if math.prod(shape) <= min(_events_each(event, backend), BLOCK):
        return Pieces(shape, 0, shape[0])
    axis = next((i for i, length in enumerate(shape) if length > 1), 0)
    inner = math.prod(shape[axis + 1 :])
    unit = BLOCK // math.gcd(BLOCK, inner)
    return Pieces(shape, axis, max(_events_each(event, backend) // (inner * unit), 1) * unit)


def shape_of(piece: Piece) -> Shape:
    return tuple([part.stop - part.start for part in piece])


def cut(array: Array, axes: int, piece: Piece) -> Array:
    """The piece of an array whose first `axes` axes broadcast to the array of events."""
    parts = zip(piece[len(piece) - axes :], array.shape, strict=False)
    return array[(*[slice(None) if length == 1 else part for part, length in parts], ...)]  # type: ignore[arg-type]


def work_through(
    pieces: Pieces, backend: Backend, work: Callable[[Piece, int], None], runs: int = 64
) -> None:
    """Call `work(piece, run)` for each piece. One thread takes a whole run of them, in order."""

    def take(run: int, start: int, stop: int) -> None:
        with backend.selected(), np.errstate(all="ignore"):
            for index in range(start, stop):
                work(pieces[index], run)

    count = len(pieces)
    if count > 1 and backend is CPU:
        threads.share(take, [*range(0, count, -(-count // runs)), count], grain=1)
    else:
        take(0, 0, count)
