"""The gamma function's relatives, branch-free and in double precision."""

from numbadist._compiler.jit import scalar
from numbadist._math import tables
from numbadist._math.elementary import (
    HUGE,
    LOG_2,
    LOG_SQRT_2PI,
    TINY,
    log,
    log1pmx_near_zero,
    log_of_normal,
    maximum,
)
from numbadist._math.primitives import NAN, floor, muladd, polynomial, split_exponent, where
from numbadist._math.tables import STIRLING_FROM

_log_gamma = polynomial(tables.LOG_GAMMA)
_stirling = polynomial(tables.STIRLING)
_digamma = polynomial(tables.DIGAMMA)


@scalar
def log_gamma_1p(t: float) -> float:
    """log Γ(1 + t) for t in [0, 1], with full relative accuracy at both zeros."""
    return t * (t - 1.0) * _log_gamma(t)


@scalar
def stirling_error(a: float) -> float:
    """log Γ(a) - ((a - ½) log a - a + log √2π), for a ≥ STIRLING_FROM."""
    inverse = 1.0 / a
    return inverse * _stirling(inverse * inverse)


@scalar
def _stirling_norm(k: float, log_k: float) -> float:
    return 0.5 * log_k + LOG_SQRT_2PI + stirling_error(k)


@scalar
def falling_product(k: float) -> float:
    """k(k - 1)(k - 2)… down to the last factor of at least 1, for k below STIRLING_FROM."""
    first = (
        maximum(k, 1.0) * maximum(k - 1.0, 1.0) * (maximum(k - 2.0, 1.0) * maximum(k - 3.0, 1.0))
    )
    return first * (maximum(k - 4.0, 1.0) * maximum(k - 5.0, 1.0) * maximum(k - 6.0, 1.0))


@scalar
def poisson_norm(k: float, a: float) -> float:
    """The part of log(yᵏe⁻ʸ/Γ(a)) that `poisson_kernel` leaves out, where a = k + 1.

    It is -log Γ(a) below STIRLING_FROM. Both k and a are given, as either may have lost digits.
    """
    large = k >= STIRLING_FROM
    logarithm = log(where(large, k, where(k < 0.0, a, falling_product(k))))
    reduced = log_gamma_1p(where(k < 0.0, a, k - floor(k)))
    small = reduced + where(k < 0.0, -logarithm, logarithm)
    return -where(large, _stirling_norm(k, logarithm), small)


@scalar
def poisson_kernel(k: float, y: float) -> float:
    """k log y - y, measured from its peak at y = k once k reaches STIRLING_FROM.

    Measuring from the peak avoids the cancellation that large k brings (Loader, 2000). The result
    is NaN where y or y/k is outside the normal floats; `far_poisson_kernel` serves there.
    """
    return kernel_with_excess(k, y, y - peak_of(k))


@scalar
def peak_of(k: float) -> float:
    """The y from which `poisson_kernel` is measured."""
    return where(k >= STIRLING_FROM, k, 0.0)


@scalar
def kernel_with_excess(k: float, y: float, excess: float) -> float:
    """`poisson_kernel`, for a caller who knows y - `peak_of(k)` better than y does."""
    large = k >= STIRLING_FROM
    inverse = where(large, 1.0 / k, 1.0)
    ratio = y * inverse
    exponent, mantissa = split_exponent(ratio)
    near = large & (exponent == 0.0)
    f = where(near, excess * inverse, mantissa - 1.0)
    curve = log1pmx_near_zero(f)
    result = where(near, k * curve, muladd(k, muladd(exponent, LOG_2, f + curve), -excess))
    return where((ratio >= TINY) & (ratio <= HUGE), result, NAN)


@scalar
def far_poisson_kernel(k: float, y: float, log_y: float) -> float:
    """`poisson_kernel` far from its peak, where y may have underflowed but log y has not."""
    return far_kernel_with_excess(k, log_y, y - peak_of(k))


@scalar
def any_poisson_kernel(k: float, y: float, log_y: float) -> float:
    """Whichever of the two serves, for scalar code that may branch."""
    kernel = poisson_kernel(k, y)
    return kernel if kernel == kernel else far_poisson_kernel(k, y, log_y)


@scalar
def gamma_log_step(a: float, y: float, log_y: float) -> float:
    """log(yᵃe⁻ʸ/Γ(a + 1)): the density of the log of a gamma variate, over a."""
    return any_poisson_kernel(a, y, log_y) + poisson_norm(a, a + 1.0)


@scalar
def far_kernel_with_excess(k: float, log_y: float, excess: float) -> float:
    return where(k == 0.0, 0.0, k * (log_y - log_of_normal(maximum(peak_of(k), 1.0)))) - excess


@scalar
def count_norm(k: float) -> float:
    """`poisson_norm` for a whole k, which needs no polynomial."""
    large = k >= STIRLING_FROM
    logarithm = log_of_normal(where(large, k, falling_product(k)))
    return -where(large, _stirling_norm(k, logarithm), logarithm)


@scalar
def log_gamma(a: float) -> float:
    """log Γ(a) for a > 0."""
    k = a - 1.0
    return where(k >= STIRLING_FROM, k * (log_of_normal(k) - 1.0), 0.0) - poisson_norm(k, a)


@scalar
def log_factorial(t: float) -> float:
    """log Γ(1 + t) for t ≥ 0."""
    return where(t < 1.0, log_gamma_1p(t), log_gamma(t + 1.0))


@scalar
def digamma_parts(a: float) -> tuple[float, float]:
    """Return (z, r) with ψ(a) = log z + r, where z = a once a reaches STIRLING_FROM.

    Callers subtract log z from another logarithm before rounding can enter.
    """
    small = a < STIRLING_FROM
    z = where(small, a + 8.0, a)
    inverse = 1.0 / z
    remainder = -inverse * muladd(inverse, _digamma(inverse * inverse), 0.5)
    # Σ 1/(a + i) for i < 8, paired from the outside in: each pair is (2a + 7)/(u + i(7 - i)).
    u = a * (a + 7.0)
    outer, inner = u * (u + 12.0), (u + 6.0) * (u + 10.0)
    reciprocals = (2.0 * a + 7.0) * ((2.0 * u + 12.0) / outer + (2.0 * u + 16.0) / inner)
    return z, remainder - where(small, reciprocals, 0.0)


@scalar
def digamma(a: float) -> float:
    z, remainder = digamma_parts(a)
    return log_of_normal(z) + remainder


@scalar
def gamma_entropy(a: float) -> float:
    """The entropy of the standard gamma law."""
    direct = a + log_gamma(a) + (1.0 - a) * digamma(a)
    # For large a, the terms in a·log a are cancelled by hand.
    large = 0.5 * log(a) + LOG_SQRT_2PI + stirling_error(a) + (1.0 - a) * digamma_parts(a)[1]
    return where(a < STIRLING_FROM, direct, large)
