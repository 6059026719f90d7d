"""The modified Bessel functions I₀ and I₁, as the von Mises law needs them. All take x ≥ 0."""

from numbadist._compiler.jit import scalar
from numbadist._math import tables
from numbadist._math.elementary import exp
from numbadist._math.primitives import divided_difference, polynomial, sqrt, where
from numbadist._math.tables import BESSEL_LARGE_FROM

_i0, _i1 = polynomial(tables.BESSEL_I0), polynomial(tables.BESSEL_I1)
_large_i0, _large_gap = polynomial(tables.LARGE_BESSEL_I0), polynomial(tables.LARGE_BESSEL_GAP)
_large_gap_slope = divided_difference(tables.LARGE_BESSEL_GAP)


@scalar
def scaled_i0(x: float) -> float:
    """exp(-x)·I₀(x)."""
    return where(x < BESSEL_LARGE_FROM, exp(-x) * _i0(x * x), _large_i0(1.0 / x) / sqrt(x))


@scalar
def _small_ratio(x: float) -> float:
    """I₁(x)/(x·I₀(x))."""
    return _i1(x * x) / _i0(x * x)


@scalar
def bessel_ratio(x: float) -> float:
    """I₁(x)/I₀(x)."""
    return where(x < BESSEL_LARGE_FROM, x * _small_ratio(x), 1.0 - ratio_shortfall(x))


@scalar
def ratio_slope(x: float, factor: float) -> float:
    """The derivative of I₁(x)/I₀(x), times a factor that may save it from underflow."""
    inverse, ratio = 1.0 / x, _small_ratio(x)
    small = 1.0 - ratio * (1.0 + x * x * ratio)
    large = _large_gap(inverse) + inverse * _large_gap_slope(inverse, inverse)
    return where(x < BESSEL_LARGE_FROM, factor * small, factor * inverse * large * inverse)


@scalar
def ratio_shortfall(x: float) -> float:
    """1 - I₁(x)/I₀(x)."""
    inverse = 1.0 / x
    small = 1.0 - x * _i1(x * x) / _i0(x * x)
    return where(x < BESSEL_LARGE_FROM, small, inverse * _large_gap(inverse))
