"""Streams for users' own kernels."""

from __future__ import annotations

import operator
from typing import NamedTuple

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.domains import I64
from numbadist._engine.backend import Array, Backend, wrap_to_int64
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.operation import NO_DRAW, Noise, Operation, Slot
from numbadist._math.primitives import int64
from numbadist._rng.keys import Key
from numbadist._rng.layout import side_state
from numbadist._rng.xoroshiro import STATE, Stream, Word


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


class StreamKey(NamedTuple):
    """One call of a generator, from which `stream` makes any of that call's streams."""

    k0: np.uint64
    k1: np.uint64
    call: np.uint64


@scalar
def state_at(key: tuple[Word, Word, Word], i: int) -> tuple[Word, Word]:
    return side_state((key[0], key[1], key[2], 0), i)


@scalar
def _one_state(noise: Noise, key: tuple[int, int, int], index: tuple[int]) -> tuple[int, int]:
    s0, s1 = state_at(key, index[0])
    return int64(s0), int64(s1)


_ONE_STATE = Operation("one_state", ((Slot(I64),) * 3, (Slot(I64),)), (I64, I64), _one_state)


def stream(key: StreamKey, i: int) -> np.void:
    """Make one of the random streams of a key, inside `@njit` or `@cuda.jit` code.

    It is `states[i]` of the array that `Generator.states` would have given in place of that key,
    and it has the same methods.

    Parameters
    ----------
    key : tuple
        The result of `Generator.stream_key`.
    i : int
        The number of the stream. Only its low 56 bits count.

    Notes
    -----
    Each call starts the stream afresh. So keep the result in a variable to draw from it again, and
    take a new key for each launch of a kernel.

    The stream lasts until the function that made it returns. It can be passed to other functions,
    any number of variables may hold different streams, and `states[j] = state` keeps a copy. A
    function that makes a stream and also returns one, or is a generator, gets a `TypingError`.
    Compiling it with `inline="always"` lifts the first limit.
    """
    if not isinstance(key, StreamKey):
        raise TypeError(f"stream: key must come from Generator.stream_key(), got {key!r}")
    inputs = [wrap_to_int64(operator.index(number)) for number in (*key, i)]
    words = np.empty(2, I64)
    CPU.map(_ONE_STATE, (*inputs, words[:1], words[1:]), (1,))
    return words.view(STATE)[0]
