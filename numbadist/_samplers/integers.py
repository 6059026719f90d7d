"""Uniform integers with no modulo bias, by Lemire's multiplication (2019)."""

from numbadist._compiler.jit import scalar
from numbadist._math.primitives import where
from numbadist._rng.xoroshiro import U64, Word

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
    return where(count == U64(0), word, _high_product(word, count)), word * count >= count


@scalar
def offset_attempt(word: Word, count: Word) -> tuple[Word, bool]:
    offset, sure = offset_squeeze(word, count)
    return offset, sure or word * count >= (U64(0) - count) % count
