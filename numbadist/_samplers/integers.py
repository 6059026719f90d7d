"""Uniform integers with no modulo bias, by Lemire's multiplication (2019)."""

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._math.primitives import where
from numbadist._rng.sequential import MOST_ATTEMPTS
from numbadist._rng.xoroshiro import U64, Stream, Word, next_word

_HALF, _LOW_HALF = U64(32), U64(2**32 - 1)


@scalar
def _high_product(a: Word, b: Word) -> Word:
    """The top 64 bits of a·b, from 32-bit halves, which SIMD units and GPUs can multiply."""
    a_high, a_low, b_high, b_low = a >> _HALF, a & _LOW_HALF, b >> _HALF, b & _LOW_HALF
    first = a_high * b_low + (a_low * b_low >> _HALF)
    second = a_low * b_high + (first & _LOW_HALF)
    return a_high * b_high + (first >> _HALF) + (second >> _HALF)


@scalar
def offset_squeeze(word: Word, count: Word) -> tuple[Word, bool]:
    """An integer below `count`, where 0 stands for 2⁶⁴, and whether it is surely accepted."""
    if count - U64(1) < _LOW_HALF:  # the usual count needs two products of halves, and not seven
        count &= _LOW_HALF
        top = (word >> _HALF) * count + ((word & _LOW_HALF) * count >> _HALF)
        return top >> _HALF, top & _LOW_HALF != U64(0)
    return where(count == U64(0), word, _high_product(word, count)), word * count >= count


@scalar
def offset_attempt(word: Word, count: Word) -> tuple[Word, bool]:
    offset, sure = offset_squeeze(word, count)
    return offset, sure or word * count >= (U64(0) - count) % count


@scalar
def offset_below(stream: Stream, count: Word) -> tuple[Word, bool]:
    """An integer below `count`, and whether it was accepted. Only a stuck stream says no."""
    offset, accepted = offset_attempt(next_word(stream), count)
    attempts = 1
    while not accepted and attempts < MOST_ATTEMPTS:
        offset, accepted = offset_attempt(next_word(stream), count)
        attempts += 1
    return offset, accepted


@scalar
def shuffle_steps(stream: Stream, items: np.ndarray, start: int, stop: int) -> None:
    """Settle the items from `start` to `stop`, as Fisher and Yates do (Durstenfeld, 1964)."""
    for i in range(start, stop):
        here = U64(i)
        there = here + offset_below(stream, U64(items.size - i))[0]
        items[here], items[there] = items[there], items[here]
