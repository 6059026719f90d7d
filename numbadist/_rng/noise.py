"""Bits to standard variates, with no rejection: the noise that engines hand to samplers.

A source makes two variates at a time, from two words or, where 32 bits each will do, from one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from numbadist._compiler.jit import ByPrecision, scalar, scalar_named
from numbadist._math.elementary import minus_log
from numbadist._math.primitives import bits_of_float, float_from_bits, like, muladd, sqrt, where
from numbadist._math.trigonometry import sin_cos_pi
from numbadist._rng.xoroshiro import U64, Word

F32: Any = np.float32
_IS_SINGLE = ByPrecision(double=0.0, single=1.0)


class Source(NamedTuple):
    name: str
    dtype: np.dtype
    words: int
    """How many words a pair of variates takes: 1 or 2."""
    pair: Callable[[Word, Word], tuple[float, float]]
    """The variates of two words. A source that takes one word ignores the second."""
    coupled: bool = False
    """Whether the first variate needs both words."""
    cheap: bool = False
    """Whether `pair` is only a few instructions."""
    halves: tuple[Callable[[Word], Word], Callable[[Word, Word], tuple[float, float]]] | None = None
    """Functions (f, g) such that a long `pair(first, second)` is g(f(first), second)."""


class Noise(NamedTuple):
    double: Source
    single: Source


@scalar
def _words(first: Word, second: Word) -> tuple[Word, Word]:
    return first, second


@scalar
def _bit(word: Word, position: int) -> bool:
    return word & (U64(1) << U64(position)) != U64(0)


@scalar
def _mantissa(word: Word, exponent_bits: int) -> float:
    """The top 52 bits of a word under a given exponent: AVX2 cannot convert 64-bit integers."""
    return float_from_bits((word >> U64(12)) | (U64(exponent_bits) << U64(52)))


@scalar
def _field(word: Word, lowest: int, width: int) -> float:
    """Up to 24 bits of a word, as a single-precision whole number."""
    return F32(np.int32((word >> U64(lowest)) & ((U64(1) << U64(width)) - U64(1))))


@scalar
def uniform(word: Word) -> float:
    """A multiple of 2⁻⁵³ in [0, 1): the top bit picks a half, and the low 52 a place in it."""
    return _mantissa(word << U64(12), 0x3FE) - where(_bit(word, 63), 0.0, 0.5)


@scalar
def uniforms_single(word: Word, _: Word) -> tuple[float, float]:
    """Two multiples of 2⁻²⁴ in [0, 1)."""
    return _field(word, 40, 24) * F32(2.0**-24), _field(word, 8, 24) * F32(2.0**-24)


@scalar
def exponential(word: Word) -> float:
    """-log u, for an odd multiple u of 2⁻⁵³: never 0, and at most 36.7."""
    return minus_log(_mantissa(word, 0x3FF) - (1.0 - 2.0**-53))


@scalar
def _exponential_of_parts(head: float, tail: float) -> float:
    """-log(head·2⁻²⁴ + tail). The rounding of that sum is put back, so small draws keep digits."""
    u = muladd(head, 2.0**-24, tail)
    return minus_log(u) - (muladd(head, 2.0**-24, -u) + tail)


@scalar
def exponential_single(word: Word) -> float:
    """From 47 bits: never 0, and at most 33.3."""
    tail = muladd(_field(word, 17, 23), F32(2.0**-47), F32(2.0**-48))
    return _exponential_of_parts(_field(word, 40, 24), tail)


@scalar
def uniform_like(word: Word, model: float) -> float:
    """A word's uniform variate, in the precision of `model`."""
    return like(uniforms_single(word, word)[0] if _IS_SINGLE else uniform(word), model)


@scalar
def exponential_like(word: Word, model: float) -> float:
    """A word's exponential variate, in the precision of `model`."""
    return like(exponential_single(word) if _IS_SINGLE else exponential(word), model)


@scalar
def exponential_floor(word: Word, model: float) -> float:
    """A lower bound on `exponential_like` that needs no logarithm: -log u ≥ 1 - u."""
    return like(uniform_like(~word, model) if _IS_SINGLE else _mantissa(~word, 0x3FF) - 1.0, model)


@scalar
def _signed(magnitude: float, word: Word) -> float:
    return where(_bit(word, 0), -magnitude, magnitude)


@scalar
def _signed_double(magnitude: float, word: Word) -> float:
    """`_signed` in half the instructions."""
    return float_from_bits(bits_of_float(magnitude) ^ (word << U64(63)))


@scalar
def laplace(word: Word) -> float:
    return _signed_double(exponential(word), word)


@scalar
def laplace_single(word: Word) -> float:
    return _signed(exponential_single(word), word)


@scalar
def _quarter_turn(word: Word) -> float:
    """An odd multiple of 2⁻⁵⁴ in (-¼, ¼)."""
    return _mantissa(word, 0x3FE) - 0.75 + 2.0**-54


@scalar
def cauchy(word: Word) -> float:
    """The tangent of a uniform angle. Swapping sides, rather than nearing π/2, keeps the tails."""
    sine, cosine = sin_cos_pi(_quarter_turn(word))
    return where(_bit(word, 0), cosine, sine) / where(_bit(word, 0), sine, cosine)


@scalar
def _box_muller(radius: float, t: float, word: Word) -> tuple[float, float]:
    """Box and Muller (1958). The angle πt spans a quarter turn; a sign and a swap give the rest."""
    sine, cosine = sin_cos_pi(t)
    x, y = radius * cosine, radius * sine
    swap = _bit(word, 1)
    return where(swap, y, x), where(swap, x, y)


@scalar
def _exponential_bits(word: Word) -> Word:
    return bits_of_float(exponential(word))


@scalar
def _normals_of_exponential(bits: Word, word: Word) -> tuple[float, float]:
    radius = sqrt(2.0 * float_from_bits(bits))
    return _box_muller(_signed_double(radius, word), _quarter_turn(word), word)


@scalar
def normals(first: Word, second: Word) -> tuple[float, float]:
    """Two standard normals, at most 8.57 from the origin."""
    return _normals_of_exponential(_exponential_bits(first), second)


@scalar
def _radius_single(head: float, tail: float) -> float:
    return sqrt(2.0 * _exponential_of_parts(head, tail))


@scalar
def normals_single(word: Word, _: Word) -> tuple[float, float]:
    """Two standard normals from 40 bits of radius and 24 of angle, at most 7.54 from the origin."""
    tail = muladd(_field(word, 24, 16), F32(2.0**-40), F32(2.0**-41))
    t = muladd(_field(word, 2, 22), F32(2.0**-23), F32(2.0**-24 - 0.25))
    return _box_muller(_signed(_radius_single(_field(word, 40, 24), tail), word), t, word)


def _word_each(name: str, dtype: type, convert: Callable[[Word], float]) -> Source:
    @scalar_named(name)
    def pair(first: Word, second: Word) -> tuple[float, float]:
        return convert(first), convert(second)

    return Source(name, np.dtype(dtype), 2, pair)


_WORDS = Source("word", np.dtype(U64), 2, _words, cheap=True)
WORD = Noise(_WORDS, _WORDS)
UNIFORM = Noise(
    _word_each("uniform", np.float64, uniform)._replace(cheap=True),
    Source("uniform32", np.dtype(F32), 1, uniforms_single, cheap=True),
)
EXPONENTIAL = Noise(
    _word_each("exponential", np.float64, exponential),
    _word_each("exponential32", F32, exponential_single),
)
LAPLACE = Noise(
    _word_each("laplace", np.float64, laplace), _word_each("laplace32", F32, laplace_single)
)
_CAUCHY = _word_each("cauchy", np.float64, cauchy)
CAUCHY = Noise(_CAUCHY, _CAUCHY)
NORMAL = Noise(
    Source(
        "normal",
        np.dtype(np.float64),
        2,
        normals,
        coupled=True,
        halves=(_exponential_bits, _normals_of_exponential),
    ),
    Source("normal32", np.dtype(F32), 1, normals_single),
)
