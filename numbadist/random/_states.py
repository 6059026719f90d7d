"""Streams for users' own kernels."""

from __future__ import annotations

from numbadist._compiler.jit import scalar
from numbadist._core.domains import I64
from numbadist._engine.backend import Array, Backend
from numbadist._engine.operation import NO_DRAW, Noise, Operation
from numbadist._math.primitives import int64
from numbadist._rng.keys import Key
from numbadist._rng.xoroshiro import STATE, Stream


@scalar
def _defer(noise: Noise) -> tuple[int, int]:
    return int64(NO_DRAW), int64(NO_DRAW)


@scalar
def _state(stream: Stream, noise: Noise) -> tuple[int, int]:
    return int64(stream.s0), int64(stream.s1)


# Stream i is element i's side stream, in a call that no draw shares.
_STATES = Operation("states", (), (I64, I64), _defer, _state)


def make_states(n: int, key: Key, backend: Backend) -> Array:
    words = backend.empty((2 * n,), I64)
    backend.map(_STATES, (words[::2], words[1::2]), (n,), key.claim())
    return backend.records(words, STATE)
