"""The divergence between gamma laws, from which those of all their relatives are made.

It is a Bregman divergence of log Γ, whose plain formula cancels twice: at nearly equal shapes, and
at large ones. Here it is split into a part for the means and a part for the shapes.
"""

from numbadist._compiler.jit import scalar
from numbadist._kl.ratios import (
    Wide,
    bend,
    known_ratio,
    narrow,
    product,
    quotient,
    ratio_with_change,
    weighted_bend,
    wide,
    wide_ratio,
)
from numbadist._math import tables
from numbadist._math.beta import digamma_gap_excess
from numbadist._math.elementary import minimum
from numbadist._math.primitives import copysign, muladd, where
from numbadist._math.trigamma import trigamma_excess

_STIRLING_TERMS = tables.STIRLING.double[::-1]


@scalar
def _stirling_bregman(z: float, w: float, d: float) -> float:
    """How far `stirling_error` at w = z + d is above its tangent at z."""
    u, v = 1.0 / z, 1.0 / w
    # The error is a polynomial in u. Horner's rule also gives its divided differences.
    value = first = second = 0.0
    for term in _STIRLING_TERMS:
        second, first = muladd(second, u, first), muladd(first, v, value)
        value = muladd(value, u, term)
        second, first = muladd(second, u, first), muladd(first, v, value)
        value *= u
    return (d * u) * ((d * u) * v) * muladd(u, second, first)


@scalar
def shape_divergence(a: float, c: float, d: float) -> float:
    """KL between gamma laws that have one mean, and the shapes a and c = a + d."""
    z, w = a + 8.0, c + 8.0
    change = d / z
    shifted = 0.5 * ratio_with_change(w, z, change)[2] + _stirling_bregman(z, w, d)
    # The recurrence adds terms in e(i) = ((c + i)/(a + i))/(w/z) - 1 for i < 8. Seven of them share
    # a logarithm: `growth` is Π(1 + e) - 1, and `cross` is its part beyond the first order.
    total, growth, cross, step = 0.0, 0.0, 0.0, d / w
    for i in range(1, 8):
        e = step * (8.0 - i) / (a + i)
        cross = muladd(growth, e, cross)
        total += e
        growth = total + cross
    # For i = 0, the ratio and its inverse are both needed. One has the log of the other, negated.
    e, inverse = 8.0 * step / a, -8.0 * change / c
    rise, fall = where(d > 0.0, e, inverse), where(d > 0.0, inverse, e)
    _, logarithm, rising = known_ratio(1.0 + rise, rise)
    falling = where(rise < 1.0, -rise * fall - rising, fall + logarithm)
    first = where(d > 0.0, rising - c * falling, falling - c * rising)
    return shifted + change * (total + e) + (bend(growth) - cross) + first


@scalar
def shape_slopes(a: float, c: float, d: float) -> tuple[float, float]:
    """The derivatives of `shape_divergence` in log a and in c."""
    return -d * trigamma_excess(a), copysign(digamma_gap_excess(minimum(a, c), abs(d)), d)


@scalar
def mean_divergence(c: float, matched: Wide) -> tuple[float, float, float]:
    """KL between gamma laws of shape c with means in the ratio r = matched/c; c·(r - 1); log r."""
    means = wide_ratio(quotient(matched, wide(c)))
    excess = where(means[1] < 1.0, c * means[0], narrow(matched) - c)
    return weighted_bend(c, excess, means), excess, means[1]


@scalar
def gamma_divergence(a: float, c: float, rates: Wide) -> tuple[float, float, float, float]:
    """KL(Gamma(a, 1) ‖ Gamma(c, rates)), and its derivatives in log a, in c and in log(rates)."""
    value, excess, log_means = mean_divergence(c, product(wide(a), rates))
    by_log_a, by_c = shape_slopes(a, c, c - a)
    return value + shape_divergence(a, c, c - a), by_log_a + excess, by_c - log_means, excess
