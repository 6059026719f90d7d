"""Noise taken from one stream, a draw at a time."""

from __future__ import annotations

import functools
from collections.abc import Callable

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._rng.noise import Source
from numbadist._rng.xoroshiro import Stream, next_word

MOST_ATTEMPTS = 1000
"""No sampler rejects this often by chance. A stuck stream, such as an all-zero state, does."""


@scalar
def _no_noise(stream: Stream) -> tuple[()]:
    return ()


@functools.cache
def noise_reader(sources: tuple[Source, ...]) -> Callable[[Stream], tuple[float, ...]]:
    """The function from a stream to a tuple with one variate of each source."""
    if not sources:
        return _no_noise
    earlier, pair, coupled = noise_reader(sources[:-1]), sources[-1].pair, sources[-1].coupled

    @scalar_named(".".join(source.name for source in sources))
    def read(stream: Stream) -> tuple[float, ...]:
        before, word = earlier(stream), next_word(stream)
        return before + (pair(word, next_word(stream) if coupled else word)[0],)

    return read
