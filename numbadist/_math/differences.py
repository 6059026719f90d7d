"""Second differences of log Γ and ψ, which cancel twice if they are taken plainly."""

from numbadist._math import tables
from numbadist._math.beta import digamma_gap
from numbadist._math.elementary import HUGE, log1p, maximum, minimum
from numbadist._math.jit import routine, scalar
from numbadist._math.masses import table_deviance
from numbadist._math.primitives import divided_difference, polynomial, where
from numbadist._math.tables import STIRLING_FROM

_stirling, _stirling_slope = polynomial(tables.STIRLING), divided_difference(tables.STIRLING)
_digamma, _digamma_slope = polynomial(tables.DIGAMMA), divided_difference(tables.DIGAMMA)


@scalar
def _stirling_fall(z: float, d: float) -> float:
    """`stirling_error` at z less that at z + d."""
    u, v = 1.0 / z, 1.0 / (z + d)
    return d * u * v * (_stirling(u * u) + v * (u + v) * _stirling_slope(u * u, v * v))


@routine
def log_gamma_cross(z: float, a: float, b: float) -> float:
    """log Γ(z + a + b) - log Γ(z + a) - log Γ(z + b) + log Γ(z), where that is below 1.

    One of a and b must be whole.
    """
    small, large, growth = minimum(a, b), maximum(a, b), 0.0
    while z < STIRLING_FROM:
        growth += (1.0 + growth) * (small / z) * (large / (z + small + large))
        z += 1.0
    excess = small * (large / (z + small + large))
    errors = _stirling_fall(z, small) - _stirling_fall(z + large, small)
    logarithms = 0.5 * log1p(excess / z) + log1p(growth)
    return table_deviance((0.0, large, small, z), excess) + logarithms + errors


@scalar
def digamma_bend(a: float, d: float) -> float:
    """ψ(a + d) - ψ(a) - log(1 + d/a), for a > 0 and d ≥ 0."""
    u, v = 1.0 / a, 1.0 / (a + d)
    curve = (u + v) * (_digamma(u * u) + v * v * _digamma_slope(u * u, v * v))
    small = digamma_gap(a, d) - log1p(minimum(d * u, HUGE))
    return where(a < STIRLING_FROM, small, d * v * u * (0.5 + curve))
