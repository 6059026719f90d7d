"""Moments of a slice of the normal curve that falls from its left edge, with no branch.

The curve is exp(-fall(u)) for u ≥ 0, where fall(u) = slope·u + (steepness·u)²/2. Measuring from the
edge, and not from the normal's centre, keeps distant and narrow slices from cancelling.
"""

from numbadist._compiler.jit import scalar
from numbadist._math import tables
from numbadist._math.elementary import exp, minimum
from numbadist._math.primitives import muladd, polynomial, where
from numbadist._math.tables import NORMAL_TAIL_PIVOT

Moments = tuple[float, float, float]
"""The integrals of 1, u and u² against the curve."""

REACH = 1e6
"""A slice is cut off here. A wider one must have a slope or a steepness of about 1 or more."""

_excess = polynomial(tables.NORMAL_EXCESS)
# 1/n for n from 2k + 1 to 2k + 5. Twelve pairs of terms reach rounding error for a fall up to 1.
_RECIPROCALS = tuple(tuple(1 / n for n in range(2 * k + 1, 2 * k + 6)) for k in range(12))


@scalar
def fall(u: float, slope: float, steepness: float) -> float:
    return u * muladd(0.5 * u * steepness, steepness, slope)


@scalar
def _remainders(slope: float, steepness: float) -> tuple[float, float]:
    """Laplace's continued fraction, run down from its second remainder, which is stable."""
    inverse = steepness / muladd(steepness, NORMAL_TAIL_PIVOT, slope)
    second = inverse * _excess(1.0 - 2.0 * NORMAL_TAIL_PIVOT * inverse)
    return 1.0 / muladd(steepness, second, slope), second


@scalar
def normal_mean_excess(z: float) -> float:
    """E[Z - z | Z > z] for z ≥ 0."""
    return _remainders(z, 1.0)[0]


@scalar
def _unbounded(slope: float, steepness: float) -> Moments:
    first, second = _remainders(slope, steepness)
    mass = 1.0 / muladd(steepness, steepness * first, slope)
    return mass, mass * first, mass * first * (second / steepness)


@scalar
def _about_middle(p: float, q: float) -> Moments:
    """The means of 1, y and y² times exp(-py - qy²/2) on [-1, 1], by its Taylor series."""
    even, odd = 1.0, 0.0
    zeroth, first, second = 0.0, 0.0, 0.0
    for k in range(len(_RECIPROCALS)):
        inverses = _RECIPROCALS[k]
        odd = muladd(p, even, q * odd) * -inverses[0]
        even = muladd(p, odd, q * even) * -inverses[1]
        zeroth = muladd(even, inverses[2], zeroth)
        first = muladd(odd, inverses[2], first)
        second = muladd(even, inverses[4], second)
    return 1.0 + zeroth, first, 1.0 / 3.0 + second


@scalar
def slice_moments(width: float, slope: float, steepness: float) -> Moments:
    width = minimum(width, REACH)
    drop, half = fall(width, slope, steepness), 0.5 * width
    gentle, bend = drop < 1.0, (half * steepness) * (half * steepness)
    height = exp(-where(gentle, fall(half, slope, steepness), drop))

    zeroth, first, second = _about_middle(muladd(half, slope, bend), bend)
    area = height * width
    summed = (
        area * zeroth,
        area * half * (zeroth + first),
        area * half * half * (zeroth + 2.0 * first + second),
    )

    whole = _unbounded(slope, steepness)
    cut = _unbounded(muladd(width * steepness, steepness, slope), steepness)
    subtracted = (
        whole[0] - height * cut[0],
        whole[1] - height * (cut[1] + width * cut[0]),
        whole[2] - height * (cut[2] + width * (2.0 * cut[1] + width * cut[0])),
    )
    return where(gentle, summed, subtracted)
