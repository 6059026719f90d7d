"""Cut an array of events into pieces that stay in cache, and share them among threads."""

from __future__ import annotations

import itertools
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


def _split(shape: Shape, axis: int, step: int) -> list[Piece]:
    outer = [[slice(i, i + 1) for i in range(length)] for length in shape[:axis]]
    middle = [slice(i, min(i + step, shape[axis])) for i in range(0, shape[axis], step)]
    inner = tuple(slice(0, length) for length in shape[axis + 1 :])
    return [piece + inner for piece in itertools.product(*outer, middle)]


def pieces_of(shape: Shape, event: Shape, backend: Backend) -> list[Piece]:
    if 0 in shape:
        return []
    events = _events_each(event, backend)
    axis = next(i for i in range(len(shape)) if math.prod(shape[i + 1 :]) <= events)
    return _split(shape, axis, events // math.prod(shape[axis + 1 :]))


def pieces_to_draw(shape: Shape, event: Shape, backend: Backend) -> list[Piece]:
    """Each starts on a block of the random streams, so that no draw depends on the cuts."""
    if 0 in shape:
        return []
    axis = next((i for i, length in enumerate(shape) if length > 1), 0)
    inner = math.prod(shape[axis + 1 :])
    unit = BLOCK // math.gcd(BLOCK, inner)
    return _split(shape, axis, max(_events_each(event, backend) // (inner * unit), 1) * unit)


def shape_of(piece: Piece) -> Shape:
    return tuple([part.stop - part.start for part in piece])


def cut(array: Array, axes: int, piece: Piece) -> Array:
    """The piece of an array whose first `axes` axes broadcast to the array of events."""
    parts = zip(piece[len(piece) - axes :], array.shape, strict=False)
    return array[(*[slice(None) if length == 1 else part for part, length in parts], ...)]


def work_through(
    pieces: list[Piece], backend: Backend, work: Callable[[Piece, int], None], runs: int = 64
) -> None:
    """Call `work(piece, run)` for each piece. One thread takes a whole run of them, in order."""

    def take(run: int, start: int, stop: int) -> None:
        with backend.selected(), np.errstate(all="ignore"):
            for piece in pieces[start:stop]:
                work(piece, run)

    count = len(pieces)
    if count > 1 and backend is CPU:
        threads.share(take, [*range(0, count, -(-count // runs)), count], grain=1)
    else:
        take(0, 0, count)
