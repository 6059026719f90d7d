"""The modified Bessel function of the second kind, times exp(x), for x ≥ 0."""

from numbadist._compiler.jit import routine, scalar
from numbadist._math import special_tables, tables
from numbadist._math.elementary import HUGE, LOG_2, exp, hypotenuse, log, log1p
from numbadist._math.primitives import INF, NAN, polynomial, sqrt, where
from numbadist._math.removable import exprel_secant

_i0, _i1 = polynomial(tables.BESSEL_I0), polynomial(tables.BESSEL_I1)
_regular_k0 = polynomial(special_tables.REGULAR_K0)
_regular_k1 = polynomial(special_tables.REGULAR_K1)
_large_k0, _large_k1 = polynomial(special_tables.LARGE_K0), polynomial(special_tables.LARGE_K1)
_NEGLIGIBLE, _MOST_STEPS = -42.0, 8000


@scalar
def scaled_k0(x: float) -> float:
    small = (_regular_k0(x * x) - log(x) * _i0(x * x)) * exp(x)
    return where(x <= 2.0, small, _large_k0(1.0 / x) / sqrt(x))


@scalar
def scaled_k1(x: float) -> float:
    small = (_regular_k1(x * x) / x + log(x) * x * _i1(x * x)) * exp(x)
    return where(x == 0.0, INF, where(x <= 2.0, small, _large_k1(1.0 / x) / sqrt(x)))


@scalar
def _convex(factor: float, log_factor: float, u: float) -> float:
    """factor·(exp u - 1 - u), where the factor may have underflowed."""
    return where(
        u < 30.0, factor * u * u * exprel_secant(u), exp(log_factor + u) - factor * (1.0 + u)
    )


@routine
def log_scaled_k(order: float, x: float) -> tuple[float, float, float]:
    """The log, and its derivatives in the order ν and in x.

    It is the trapezoidal rule for ½∫exp(νt - x·(cosh t - 1)) dt, outward from the peak.
    """
    nu = abs(order)
    if not ((x > 0.0) & (x <= HUGE) & (nu <= HUGE)):
        return where(x == 0.0, INF, where((x > HUGE) & (nu <= HUGE), -INF, NAN)), NAN, NAN
    curvature = hypotenuse(nu, x)
    excess = nu * (nu / (curvature + x))
    peak = where(nu < 1e100 * x, log1p((nu + excess) / x), log(2.0 * nu) - log(x))
    log_rising, log_falling = log(x) - LOG_2 + peak, log(x) - LOG_2 - peak
    rising = 0.5 * (curvature + nu)
    falling, step = 0.25 * x * (x / rising), 1.0 / sqrt(25.0 + 3.0 * curvature)
    total, moved, fallen, side, count = 1.0, 0.0, 0.0, 1.0, 0.0
    for _ in range(_MOST_STEPS):
        count += 1.0
        u = side * count * step
        fall = _convex(rising, log_rising, u) + _convex(falling, log_falling, -u)
        term = exp(-fall)
        total, moved, fallen = total + term, moved + u * term, fallen + fall * term
        if not -fall > _NEGLIGIBLE:
            if side < 0.0:
                break
            side, count = -1.0, 0.0
    moved, fallen = moved / total, fallen / total
    by_order = where(order < 0.0, -1.0, 1.0) * where(nu == 0.0, 0.0, peak + moved)
    return (
        nu * peak - excess + log(0.5 * step * total),
        by_order,
        -(excess + nu * moved + fallen) / x,
    )
