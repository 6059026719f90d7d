"""Owen's (1956) T function, and the wedge that it leaves of the normal tail.

The wedge is R(h, a) = 2·P(X > h, Y > aX) = Φ(-h) - 2·T(h, a), for independent standard normal X and
Y. It is the thin tail of the skew-normal law. Here k = ah.
"""

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._math import special_tables
from numbadist._math.elementary import HUGE, PI, exp, minimum
from numbadist._math.normal import normal_cdf, scaled_normal_tail
from numbadist._math.primitives import copysign, sqrt
from numbadist._math.whole_line import erf

_LEGENDRE, _LAGUERRE = np.array(special_tables.LEGENDRE), np.array(special_tables.LAGUERRE)
_POINTS = _LEGENDRE.size // 2
_FAR = 2.5
"""From this k up, T would cancel against the normal tail."""
_ROOT_HALF = 0.5**0.5


@scalar
def _scaled_t(k: float, a: float) -> float:
    """2·T(h, a)·exp(h²/2), for a ≤ 1 and k below `_FAR`."""
    total = 0.0
    for i in range(_POINTS):
        square = _LEGENDRE[i] * _LEGENDRE[i]
        total += _LEGENDRE[_POINTS + i] * exp(-0.5 * k * k * square) / (1.0 + a * a * square)
    return a * total / PI


@routine
def scaled_wedge(h: float, a: float) -> float:
    """R(h, a)·exp((h² + k²)/2), for h, a ≥ 0."""
    k = a * h
    if k >= _FAR:
        total = 0.0
        for i in range(_POINTS):
            square = k * k + 2.0 * _LAGUERRE[i]
            total += _LAGUERRE[_POINTS + i] / (sqrt(square) * (h * h + square))
        return h * total / PI
    # A steep wedge is a quadrant less a shallow one.
    steep = a > 1.0
    t = _scaled_t(h if steep else k, 1.0 / a if steep else a)
    if steep:
        return (t - scaled_normal_tail(k) * erf(h * _ROOT_HALF)) * exp(0.5 * h * h)
    return (scaled_normal_tail(h) - t) * exp(0.5 * k * k)


@routine
def owens_t(h: float, a: float) -> float:
    h, slope = minimum(abs(h), 64.0), minimum(abs(a), HUGE / 64.0)
    k = slope * h
    if (slope <= 1.0) & (k < _FAR):
        return copysign(0.5 * _scaled_t(k, slope) * exp(-0.5 * h * h), a)
    wedge = scaled_wedge(h, slope) * exp(-0.5 * (h * h + k * k))
    return copysign(0.5 * (normal_cdf(-h) - wedge), a)
