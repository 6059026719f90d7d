"""Poisson draws: inversion for small rates, and Hörmann's transformed rejection (1993) above."""

import numpy as np

from numbadist._math.elementary import exp, log
from numbadist._math.gamma import poisson_log_mass
from numbadist._math.jit import scalar
from numbadist._math.primitives import floor, muladd, sqrt, where

REJECTION_FROM = 10.0
# With the published constants the hat dips 0.6% below the mass near a rate of 14, and the squeeze
# rises 0.6% above it near 26. These margins make both true bounds, so the sampler is exact.
_HAT_MARGIN, _SQUEEZE_MARGIN = 1.01, 0.98


@scalar
def poisson_constants(rate: float) -> tuple[float, float]:
    """The hat's width b, and the height below which its middle is accepted with no test."""
    b = muladd(2.53, sqrt(rate), 0.931)
    return b, _SQUEEZE_MARGIN * (0.9277 - 3.6224 / (b - 2.0))


@scalar
def _proposal(u: float, rate: float, b: float) -> tuple[float, float, float]:
    """Return the proposal less floor(rate), its distance from the ends of u, and the hat's a."""
    a, edge = muladd(0.02483, b, -0.059), 0.5 - abs(u - 0.5)
    return floor(muladd(2.0 * a / edge + b, u - 0.5, rate - floor(rate) + 0.43)), edge, a


@scalar
def _count(rate: float, offset: float) -> int:
    """Adding as integers keeps the low bits of a count near 2⁵³."""
    return np.int64(rate) + np.int64(offset)


@scalar
def poisson_squeeze(u: float, v: float, rate: float, b: float, sure: float) -> tuple[int, bool]:
    offset, edge, _ = _proposal(u, rate, b)
    accepted = (rate >= REJECTION_FROM) & (edge >= 0.07) & (v <= sure)
    return _count(where(accepted, rate, 0.0), where(accepted, offset, 0.0)), accepted


@scalar
def _invert(u: float, rate: float) -> tuple[int, bool]:
    mass = exp(-rate)
    for k in range(100):
        if u < mass:
            return k, True
        u -= mass
        mass *= rate / (k + 1)
    return 0, False  # rounding left the masses just short of 1


@scalar
def poisson_attempt(u: float, v: float, rate: float, b: float, sure: float) -> tuple[int, bool]:
    if rate < REJECTION_FROM:
        return _invert(u, rate)
    offset, edge, a = _proposal(u, rate, b)
    if edge >= 0.07 and v <= sure:
        return _count(rate, offset), True
    k = floor(rate) + offset
    if not 0.0 <= k < 2.0**62:
        return 0, False
    hat = _HAT_MARGIN * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)
    return _count(rate, offset), log(v * hat) <= poisson_log_mass(k, rate)
