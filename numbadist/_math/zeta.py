"""Sums of j⁻ˢ for s > 1: a few terms, and then the Euler-Maclaurin formula (DLMF 25.2.9)."""

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._math import count_tables
from numbadist._math.elementary import EPSILON, exp, log, log1p, minimum
from numbadist._math.removable import exprel, exprel_secant

EULER_MACLAURIN = np.array(count_tables.EULER_MACLAURIN)
_FAR_FROM = 10.0
_TERMS = EULER_MACLAURIN.size
_VANISHED = 2000.0  # a power at which 2⁻ˢ has underflowed


@scalar
def _corrections(s: float, x: float) -> tuple[float, float, float]:
    """C, ∂C/∂s and ∂²C/∂s², where Σ (x + j)⁻ˢ = x⁻ˢ·(x/(s - 1) + C) over j ≥ 0."""
    inverse = 1.0 / x
    total, slope, rising, rising_slope = 0.5, 0.0, s * inverse, inverse
    bend = rising_bend = 0.0
    for i in range(_TERMS):
        total += EULER_MACLAURIN[i] * rising
        slope += EULER_MACLAURIN[i] * rising_slope
        bend += EULER_MACLAURIN[i] * rising_bend
        first, second = (s + (2 * i + 1)) * inverse, (s + (2 * i + 2)) * inverse
        rising_bend *= first * second
        rising_bend += 2.0 * inverse * (rising_slope * (first + second) + rising * inverse)
        rising_slope = rising_slope * (first * second) + rising * (first + second) * inverse
        rising *= first * second
    return total, slope, bend


@scalar
def zeta_excess(s: float) -> tuple[float, float]:
    """ζ(s) - 1 and -ζ'(s), with no branch. Only the primes need an exponential."""
    s = minimum(s, _VANISHED)
    logs = log(2.0), log(3.0), log(5.0), log(7.0)
    two, three, five, seven = (
        exp(-s * logs[0]),
        exp(-s * logs[1]),
        exp(-s * logs[2]),
        exp(-s * logs[3]),
    )
    four, six, eight, nine, ten = two * two, two * three, two * two * two, three * three, two * five
    correction, slope, _ = _corrections(s, _FAR_FROM)
    area = _FAR_FROM / (s - 1.0)
    far = ten * (area + correction)
    excess = (((far + nine) + (eight + seven)) + ((six + five) + (four + three))) + two
    by_two, by_three = two + 2.0 * four + six + 3.0 * eight + far, three + six + 2.0 * nine
    near = logs[0] * by_two + logs[1] * by_three + logs[2] * (five + far) + logs[3] * seven
    return excess, near + ten * (area / (s - 1.0) - slope)


@routine
def hurwitz_moments(s: float, x: float) -> tuple[float, float, float]:
    """xˢ⁻¹·Σ (x + j)⁻ˢ·uʳ over j ≥ 0 for r = 0, 1 and 2, where u = log(1 + j/x).

    Terms taken one by one at least halve, once s is large.
    """
    total = first = second = u = j = 0.0
    term = 1.0
    while x + j < 1.4 * s + 12.0:
        total, first, second = total + term, first + term * u, second + term * u * u
        j += 1.0
        u = log1p(j / x)
        term = exp(-s * u)
        if term < 0.125 * EPSILON:
            return total / x, first / x, second / x
    area, (correction, slope, bend) = (1.0 + j / x) / (s - 1.0), _corrections(s, x + j)
    rest, fall = area + correction / x, area / (s - 1.0) - slope / x
    curve = 2.0 * area / (s - 1.0) / (s - 1.0) + bend / x
    return (
        total / x + term * rest,
        first / x + term * (u * rest + fall),
        second / x + term * (u * (u * rest + 2.0 * fall) + curve),
    )


@routine
def harmonic_sums(s: float, k: float) -> tuple[float, float]:
    """Σ j⁻ˢ and Σ j⁻ˢ·log j from 1 to k, for an s below 2. They do not cancel as s nears 1."""
    total = moment = 0.0
    for j in range(1, int(minimum(k + 1.0, _FAR_FROM))):
        term = exp(-s * log(1.0 * j))
        total, moment = total + term, moment + term * log(1.0 * j)
    if k < _FAR_FROM:
        return total, moment
    span = log((k + 1.0) / _FAR_FROM)
    t, decay, unit = (1.0 - s) * span, exp(-s * span), exp(-s * log(_FAR_FROM))
    near, far = _corrections(s, _FAR_FROM), _corrections(s, k + 1.0)
    rest = _FAR_FROM * span * exprel(t) + (near[0] - decay * far[0])
    fall = _FAR_FROM * span * span * (exprel(t) - exprel_secant(t))
    fall += decay * (far[1] - span * far[0]) - near[1]
    return total + unit * rest, moment + unit * (log(_FAR_FROM) * rest + fall)
