"""Marsaglia and Tsang's gamma sampler (2000)."""

from numbadist._compiler.jit import ByPrecision, scalar
from numbadist._math.elementary import minimum, minus_log
from numbadist._math.primitives import muladd, sqrt, where
from numbadist._rng.noise import exponential_floor, exponential_like
from numbadist._rng.xoroshiro import Stream, Word, next_word

GammaVariate = tuple[float, float]
"""(g, s) stands for g·exp(s), which a small concentration would underflow."""

_SERIES_BELOW = ByPrecision(double=2.0**-8, single=2.0**-4)


@scalar
def gamma_constants(concentration: float) -> tuple[float, float, float]:
    """A concentration a below 1 is drawn as a + 1 and multiplied by U^(1/a)."""
    small = concentration < 1.0
    d = concentration + where(small, 2.0 / 3.0, -1.0 / 3.0)
    return d, (1.0 / 3.0) / sqrt(d), where(small, 1.0 / concentration, 0.0)


@scalar
def _cube(w: float, d: float) -> float:
    """d·(1 + w)³, without rounding a small w away."""
    v = 1.0 + w
    return where(w > -0.25, muladd(d * w, muladd(w, w + 3.0, 3.0), d), d * v * (v * v))


@scalar
def gamma_squeeze(
    normal: float, word: Word, d: float, c: float, power: float
) -> tuple[GammaVariate, bool]:
    """Accept when the word's exponential passes ¾·d·w⁴/min(1 + w, 1), a bound on the threshold."""
    w = c * normal
    bound, least = 0.75 * d * (w * w) * (w * w), minimum(1.0 + w, 1.0)
    # What the exponential has left past the bound is a fresh exponential, which serves as -log U.
    slack = exponential_like(word, w) - bound / least
    boosted, plainly_sure = power > 0.0, exponential_floor(word, w) * least > bound
    sure = where(boosted, (slack > 0.0) & (least > 0.0), plainly_sure)
    return (_cube(w, d), where(boosted, -slack * power, 0.0)), sure


@scalar
def gamma_attempt(
    stream: Stream, normal: float, word: Word, d: float, c: float, power: float
) -> tuple[GammaVariate, bool]:
    variate, sure = gamma_squeeze(normal, word, d, c, power)
    w = c * normal
    if sure or w <= -1.0:
        return variate, sure
    # The threshold is -3d·(log(1 + w) - w + w²/2 - w³/3), which cancels for small w.
    if abs(w) < _SERIES_BELOW:
        excess = (w * w) * (w * w) * muladd(w, muladd(w, muladd(w, -1 / 7, 1 / 6), -1 / 5), 1 / 4)
    else:
        excess = muladd(w, muladd(w, muladd(w, 1 / 3, -1 / 2), 1.0), minus_log(1.0 + w))
    boost = -power * exponential_like(next_word(stream), w) if power > 0.0 else 0.0
    return (variate[0], boost), exponential_like(word, w) > 3.0 * d * excess
