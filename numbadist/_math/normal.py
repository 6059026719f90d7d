"""The standard normal distribution function and its inverse."""

from numbadist._compiler.jit import routine, scalar
from numbadist._math import tables
from numbadist._math.elementary import LOG_SQRT_2PI, SQRT_2PI, exp, log, log1p, minimum
from numbadist._math.primitives import (
    NAN,
    copysign,
    divided_difference,
    fma,
    polynomial,
    sqrt,
    where,
)
from numbadist._math.tables import NORMAL_QUANTILE_LIMIT, NORMAL_TAIL_PIVOT

_tail, _tail_slope = polynomial(tables.NORMAL_TAIL), divided_difference(tables.NORMAL_TAIL)
_middle = polynomial(tables.NORMAL_MIDDLE)
_quantile = polynomial(tables.NORMAL_QUANTILE)


@scalar
def scaled_normal_tail(z: float) -> float:
    """Φ(-z)·exp(z²/2) for z ≥ 0, which never underflows."""
    inverse = 1.0 / (z + NORMAL_TAIL_PIVOT)
    return inverse * _tail(1.0 - 2.0 * NORMAL_TAIL_PIVOT * inverse)


@scalar
def scaled_normal_tail_fall(a: float, b: float) -> tuple[float, float]:
    """Two factors of (f(a) - f(b))/(b - a), for f = `scaled_normal_tail`. Nothing cancels."""
    near, far = 1.0 / (a + NORMAL_TAIL_PIVOT), 1.0 / (b + NORMAL_TAIL_PIVOT)
    s, t = 1.0 - 2.0 * NORMAL_TAIL_PIVOT * near, 1.0 - 2.0 * NORMAL_TAIL_PIVOT * far
    return near * (_tail(s) - 2.0 * NORMAL_TAIL_PIVOT * far * _tail_slope(s, t)), far


@scalar
def _upper_tail(z: float) -> float:
    z = minimum(z, 64.0)
    square = z * z
    # exp magnifies the rounding of z² by z²/2, so that rounding is put back.
    return scaled_normal_tail(z) * (1.0 - 0.5 * fma(z, z, -square)) * exp(-0.5 * square)


@scalar
def normal_cdf(z: float) -> float:
    tail = _upper_tail(abs(z))
    return where(z < 0.0, tail, where(z == 0.0, 0.5, 1.0 - tail))


@scalar
def normal_log_cdf(z: float) -> float:
    if z < 0.0:
        return log(scaled_normal_tail(-z)) - 0.5 * z * z
    return log1p(-_upper_tail(z))


@scalar
def normal_middle(z: float) -> float:
    """P(|Z| < z)/z for z in [0, 1]."""
    return _middle(z * z)


@scalar
def normal_half_width(inside: float, outside: float) -> float:
    """The z with P(|Z| < z) = inside = 1 - outside, or NaN if outside is below about 0.0012.

    The variable w is that of Giles (2010).
    """
    w = -log(outside * (1.0 + inside))
    return where(w <= NORMAL_QUANTILE_LIMIT, inside * _quantile(w), NAN)


@scalar
def central_normal_quantile(p: float) -> float:
    """Φ⁻¹(p), or NaN within about 0.0006 of 0 and 1."""
    centred = 2.0 * p - 1.0
    return copysign(normal_half_width(abs(centred), 2.0 * minimum(p, 1.0 - p)), centred)


@routine
def outer_normal_quantile(p: float) -> float:
    """Φ⁻¹(p) where `central_normal_quantile` declines, by Halley's method on log Φ."""
    log_tail = log(minimum(p, 1.0 - p))
    leading = -2.0 * (log_tail + LOG_SQRT_2PI)
    z = sqrt(leading - log(leading))
    for _ in range(2):  # the start is within 0.01, and each step cubes the error
        scaled = scaled_normal_tail(z)
        hazard = 1.0 / (SQRT_2PI * scaled)
        step = (log(scaled) - 0.5 * z * z - log_tail) / hazard
        z += step / (1.0 + 0.5 * step * (hazard - z))
    return copysign(z, p - 0.5)


@scalar
def normal_quantile(p: float) -> float:
    z = central_normal_quantile(p)
    return z if z == z else outer_normal_quantile(p)
