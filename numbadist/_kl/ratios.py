"""Ratios of two parameters, accurate both near 1 and beyond the range of floats.

A divergence within a family is of second order in the change of its parameters. So each is written
as a sum of terms like r - 1 - log r, which are never negative, and are computed from r - 1.
"""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import LOG_2, TINY, log1pmx_near_zero, maximum, minimum
from numbadist._math.primitives import INF, floor, fma, muladd, power_of_two, split_exponent, where

Ratio = tuple[float, float, float]
"""r - 1, log r, and the first less the second: the change, the log and the bend."""
Wide = tuple[float, float, float]
"""(e, head, tail) stands for 2ᵉ·(head + tail): twice the digits of a float, and no overflow."""


@scalar
def _scaled_ratio(exponent: float, factor: float, change: float) -> Ratio:
    own, mantissa = split_exponent(factor)
    near = exponent + own == 0.0
    f = where(near, change, mantissa - 1.0)
    curve = log1pmx_near_zero(f)
    logarithm = muladd(exponent + own, LOG_2, f + curve)
    return change, logarithm, where(near, 0.0 - curve, change - logarithm)


@scalar
def known_ratio(r: float, change: float) -> Ratio:
    """From both r and r - 1, as either may have lost digits."""
    return _scaled_ratio(0.0, r, change)


@scalar
def bend(change: float) -> float:
    """change - log(1 + change)."""
    return known_ratio(1.0 + change, change)[2]


@scalar
def ratio_with_change(a: float, b: float, change: float) -> Ratio:
    (a_exponent, a_mantissa), (b_exponent, b_mantissa) = split_exponent(a), split_exponent(b)
    return _scaled_ratio(a_exponent - b_exponent, a_mantissa / b_mantissa, change)


@scalar
def ratio(a: float, b: float) -> Ratio:
    """a/b, for positive normal floats."""
    return ratio_with_change(a, b, (a - b) / b)


@scalar
def any_ratio(a: float, b: float) -> Ratio:
    """a/b, where either may be subnormal or 0. The ratio of two zeros is 1."""
    (a_exponent, a_mantissa, _), (b_exponent, b_mantissa, _) = wide(a), wide(b)
    usual = _scaled_ratio(a_exponent - b_exponent, a_mantissa / b_mantissa, (a - b) / b)
    change = where(a == b, 0.0, usual[0])
    logarithm = where(a == b, 0.0, where(a == 0.0, -INF, where(b == 0.0, INF, usual[1])))
    return change, logarithm, where(a == b, 0.0, where(minimum(a, b) == 0.0, INF, usual[2]))


@scalar
def weighted_bend(b: float, excess: float, r: Ratio) -> float:
    """b times the bend of r = (b + excess)/b. That is the divergence between two Poisson laws."""
    return where(b == 0.0, excess, where(r[1] < 1.0, b * r[2], excess - b * r[1]))


@scalar
def wide(x: float) -> Wide:
    subnormal = x < TINY
    exponent, mantissa = split_exponent(x * where(subnormal, 2.0**54, 1.0))
    return exponent - where(subnormal, 54.0, 0.0), mantissa, 0.0


@scalar
def wide_sum(head: float, tail: float) -> Wide:
    """A normal float, and what rounding it lost."""
    exponent, mantissa = split_exponent(head)
    return exponent, mantissa, tail * power_of_two(-exponent)


@scalar
def product(a: Wide, b: Wide) -> Wide:
    head = a[1] * b[1]
    return a[0] + b[0], head, fma(a[1], b[1], -head) + (a[1] * b[2] + a[2] * b[1])


@scalar
def quotient(a: Wide, b: Wide) -> Wide:
    head = a[1] / b[1]
    return a[0] - b[0], head, (fma(-head, b[1], a[1]) + (a[2] - head * b[2])) / b[1]


@scalar
def _times_power_of_two(x: float, exponent: float) -> float:
    exponent = minimum(maximum(exponent, -2000.0), 2000.0)
    half = floor(0.5 * exponent)
    return x * power_of_two(half) * power_of_two(exponent - half)


@scalar
def narrow(x: Wide) -> float:
    return _times_power_of_two(x[1], x[0])


@scalar
def wide_ratio(r: Wide) -> Ratio:
    tail = _times_power_of_two(r[2], minimum(r[0], 64.0))
    return _scaled_ratio(r[0], r[1], (narrow(r) - 1.0) + tail)


@scalar
def normal_scales(p: float, q: float) -> tuple[float, float]:
    """The divergence between centred normal laws, and its derivative in log(p/q)."""
    change, _, bend = ratio(p, q)
    return 0.5 * change * change + bend, change * (2.0 + change)
