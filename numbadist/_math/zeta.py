"""Sums of j⁻ˢ for s > 1: a few terms, and then the Euler-Maclaurin formula (DLMF 25.2.9)."""

from numbadist._math.count_tables import EULER_MACLAURIN
from numbadist._math.elementary import EPSILON, exp, expm1, log, log1p, minimum
from numbadist._math.jit import routine, scalar

_FAR_FROM = 10.0
_VANISHED = 2000.0  # a power at which 2⁻ˢ has underflowed


@scalar
def _corrections(s: float, x: float) -> tuple[float, float]:
    """C and ∂C/∂s, where Σ (x + j)⁻ˢ = x⁻ˢ·(x/(s - 1) + C) over j ≥ 0."""
    inverse = 1.0 / x
    total, slope, rising, rising_slope = 0.5, 0.0, s * inverse, inverse
    for i in range(len(EULER_MACLAURIN)):
        total += EULER_MACLAURIN[i] * rising
        slope += EULER_MACLAURIN[i] * rising_slope
        first, second = (s + (2 * i + 1)) * inverse, (s + (2 * i + 2)) * inverse
        rising_slope = rising_slope * (first * second) + rising * (first + second) * inverse
        rising *= first * second
    return total, slope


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
    correction, slope = _corrections(s, _FAR_FROM)
    area = _FAR_FROM / (s - 1.0)
    far = ten * (area + correction)
    excess = (((far + nine) + (eight + seven)) + ((six + five) + (four + three))) + two
    by_two, by_three = two + 2.0 * four + six + 3.0 * eight + far, three + six + 2.0 * nine
    near = logs[0] * by_two + logs[1] * by_three + logs[2] * (five + far) + logs[3] * seven
    return excess, near + ten * (area / (s - 1.0) - slope)


@routine
def scaled_hurwitz_zeta(s: float, x: float) -> float:
    """xˢ⁻¹·Σ (x + j)⁻ˢ over j ≥ 0. Terms taken one by one at least halve, once s is large."""
    total, term, j = 0.0, 1.0, 0.0
    while x + j < 1.4 * s + 12.0:
        total += term
        j += 1.0
        term = exp(-s * log1p(j / x))
        if term < 0.125 * EPSILON:
            return total / x
    return total / x + term * ((1.0 + j / x) / (s - 1.0) + _corrections(s, x + j)[0] / x)


@routine
def harmonic_sum(s: float, k: float) -> float:
    """Σ j⁻ˢ from 1 to k, for an s below 2. It does not cancel as s nears 1."""
    total = 0.0
    for j in range(1, int(minimum(k + 1.0, _FAR_FROM))):
        total += exp(-s * log(1.0 * j))
    if k < _FAR_FROM:
        return total
    span = log((k + 1.0) / _FAR_FROM)
    area = -_FAR_FROM * expm1((1.0 - s) * span) / (s - 1.0)
    ends = _corrections(s, _FAR_FROM)[0] - exp(-s * span) * _corrections(s, k + 1.0)[0]
    return total + exp(-s * log(_FAR_FROM)) * (area + ends)
