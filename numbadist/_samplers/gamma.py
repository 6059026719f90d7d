"""Marsaglia and Tsang's gamma sampler (2000)."""

from numbadist._math.elementary import log_of_normal
from numbadist._math.jit import ByPrecision, scalar
from numbadist._math.primitives import muladd, sqrt, where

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
def gamma_attempt(
    normal: float, exponential: float, d: float, c: float, power: float
) -> tuple[GammaVariate, bool]:
    w = c * normal
    v = 1.0 + w
    # The log of the acceptance ratio is 3d·(log v - w + w²/2 - w³/3), which cancels for small w.
    near = abs(w) < _SERIES_BELOW
    series = (w * w) * (w * w) * muladd(w, muladd(w, muladd(w, -1 / 7, 1 / 6), -1 / 5), 1 / 4)
    direct = muladd(w, muladd(w, muladd(w, 1 / 3, -1 / 2), 1.0), -log_of_normal(v))
    slack = muladd(-3.0 * d, where(near, series, direct), exponential)
    g = where(near, muladd(d * w, muladd(w, w + 3.0, 3.0), d), d * v * (v * v))
    # Given acceptance, the slack is a fresh exponential, so it serves as -log U.
    return (g, -slack * power), (v > 0.0) & (slack > 0.0)
