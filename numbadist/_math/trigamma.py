"""The trigamma function ψ', and differences of it that would cancel if taken plainly."""

from numbadist._compiler.jit import scalar
from numbadist._math import tables
from numbadist._math.primitives import divided_difference, muladd, polynomial, where
from numbadist._math.tables import STIRLING_FROM

_remainder, _remainder_slope = polynomial(tables.TRIGAMMA), divided_difference(tables.TRIGAMMA)


@scalar
def trigamma_bend(a: float) -> float:
    """a²·ψ'(a) - a - ½, which falls from ½ at a = 0 like 1/(6a)."""
    small = a < STIRLING_FROM
    u = 1.0 / where(small, a + 8.0, a)
    bend = u * _remainder(u * u)
    # Each step down adds 1/(2t²(t + 1)²) to ψ'(t) - 1/t - 1/(2t²).
    steps = 0.0
    for i in range(1, 8):
        pair = (a + i) * (a + i + 1.0)
        steps += 1.0 / (pair * pair)
    shifted = 0.5 / ((a + 1.0) * (a + 1.0)) + a * a * muladd(bend * u, u, 0.5 * steps)
    return where(small, shifted, bend)


@scalar
def trigamma_excess(a: float) -> float:
    """a·ψ'(a) - 1."""
    return (0.5 + trigamma_bend(a)) / a


@scalar
def trigamma(a: float) -> float:
    return (1.0 + trigamma_excess(a)) / a


@scalar
def trigamma_bend_gap(a: float, d: float) -> float:
    """R(a) - R(a + d) with full relative accuracy, where R(t) = ψ'(t) - 1/t - 1/(2t²)."""
    small = a < STIRLING_FROM
    steps = 0.0
    for i in range(8):
        t, far = a + i, 1.0 / (a + i + d)
        pair, far_pair = 1.0 / (t * (t + 1.0)), far / (t + d + 1.0)
        steps += pair * (d * far) * (1.0 + t / (t + d + 1.0)) * (pair + far_pair)
    z = where(small, a + 8.0, a)
    u, v = 1.0 / z, 1.0 / (z + d)
    cubic = (u * u + u * v + v * v) * _remainder(u * u)
    cubic += v * v * v * (u + v) * _remainder_slope(u * u, v * v)
    return (d * v) * u * cubic + where(small, 0.5 * steps, 0.0)


@scalar
def trigamma_gap(a: float, d: float) -> float:
    """ψ'(a) - ψ'(a + d) for a > 0 and d ≥ 0, with full relative accuracy."""
    return d / (a + d) / a * (1.0 + 0.5 / a + 0.5 / (a + d)) + trigamma_bend_gap(a, d)


@scalar
def trigamma_excess_gap(a: float, d: float) -> float:
    """`trigamma_excess` at a less that at a + d, for a ≥ 1."""
    share = d / (a + d)
    return 0.5 * share / a + a * trigamma_bend_gap(a, d) - share * trigamma_bend(a + d) / (a + d)
