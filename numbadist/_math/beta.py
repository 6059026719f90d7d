"""The beta function, and differences of log Γ and ψ that would cancel if taken plainly.

All are branch-free and in double precision. Functions of x also take y = 1 - x, as either may have
lost digits.
"""

from numbadist._compiler.jit import routine, scalar
from numbadist._math import tables
from numbadist._math.elementary import (
    LOG_SQRT_2PI,
    TINY,
    log,
    log1p,
    log1pmx_near_zero,
    log_of_normal,
    maximum,
    minimum,
)
from numbadist._math.gamma import (
    digamma,
    digamma_parts,
    far_kernel_with_excess,
    kernel_with_excess,
    log_gamma,
    peak_of,
    poisson_norm,
    stirling_error,
)
from numbadist._math.primitives import NAN, divided_difference, fma, polynomial, where
from numbadist._math.removable import logrel
from numbadist._math.tables import STIRLING_FROM
from numbadist._math.unit import log_standard

Shares = tuple[float, float, float, float]
"""(x, y, log x, log y). The logs stay right where x or y underflows."""

_stirling, _stirling_slope = polynomial(tables.STIRLING), divided_difference(tables.STIRLING)
_digamma, _digamma_slope = polynomial(tables.DIGAMMA), divided_difference(tables.DIGAMMA)


@scalar
def log1pmx(f: float) -> float:
    """log(1 + f) - f."""
    return where((f > -0.29) & (f < 0.41), log1pmx_near_zero(f), log1p(f) - f)


@scalar
def shares_of(odds: float, log_odds: float) -> Shares:
    """The x and y whose ratio is `odds`, which may have underflowed or overflowed."""
    ratio = where(odds > 1.0, 1.0 / odds, odds)
    major, log_major = 1.0 / (1.0 + ratio), -log1p(ratio)
    minor, log_minor = ratio * major, log_major - abs(log_odds)
    return where(
        odds > 1.0, (major, minor, log_major, log_minor), (minor, major, log_minor, log_major)
    )


@scalar
def imbalance(k: float, m: float, x: float, y: float) -> float:
    """m·x - k·y, which is 0 where xᵏyᵐ peaks. Neither product is rounded."""
    product = k * y
    return fma(m, x, -product) - fma(k, y, -product)


@scalar
def _pool(k: float, m: float) -> float:
    return maximum(peak_of(k) + peak_of(m), 1.0)


@scalar
def binomial_kernel(k: float, m: float, x: float, y: float) -> float:
    """k log x + m log y for k, m ≥ -1, measured from its peak as `poisson_kernel` is.

    It is NaN where x or y is not a normal float; `far_binomial_kernel` serves there.
    """
    pool, excess = _pool(k, m), imbalance(peak_of(k), peak_of(m), x, y)
    kernel = kernel_with_excess(k, pool * x, excess) + kernel_with_excess(m, pool * y, -excess)
    return where((x >= TINY) & (y >= TINY), kernel, NAN)


@scalar
def _far_term(k: float, pooled: float, log_pooled: float, excess: float, exact: bool) -> float:
    term = kernel_with_excess(k, pooled, excess)
    return where(exact & (term == term), term, far_kernel_with_excess(k, log_pooled, excess))


@scalar
def far_binomial_kernel(k: float, m: float, shares: Shares) -> float:
    """`binomial_kernel` for any x and y."""
    x, y, log_x, log_y = shares
    pool, excess = _pool(k, m), imbalance(peak_of(k), peak_of(m), x, y)
    log_pool = log_of_normal(pool)
    first = _far_term(k, pool * x, log_pool + log_x, excess, x >= TINY)
    return first + _far_term(m, pool * y, log_pool + log_y, -excess, y >= TINY)


@scalar
def _pooled_log_gamma(k: float, m: float, shift: float, total: float) -> float:
    """log Γ(total), where total = k + m + shift, less what the kernel's peak accounts for."""
    pool, rest = _pool(k, m), (k - peak_of(k)) + (m - peak_of(m)) + shift
    spread = (total - 0.5) * log1p(rest / pool) - rest + (shift - 0.5) * log_of_normal(pool)
    return where(pool > 1.0, spread + LOG_SQRT_2PI + stirling_error(total), log_gamma(total))


@scalar
def binomial_norm(k: float, m: float) -> float:
    """The part of log(xᵏyᵐ·(k + m)!/(k!·m!)) that `binomial_kernel(k, m, …)` leaves out."""
    parts = poisson_norm(k, k + 1.0) + poisson_norm(m, m + 1.0)
    return parts + _pooled_log_gamma(k, m, 1.0, k + m + 1.0)


@routine
def beta_log_step(a: float, b: float, shares: Shares) -> float:
    """log(xᵃyᵇ/(a·B(a, b))): the density of the log odds of a beta variate, over a."""
    return far_binomial_kernel(a, b, shares) + binomial_norm(a, b) + log_standard(b, a + b, True)


@scalar
def beta_norm(a: float, b: float) -> float:
    """The part of the beta law's log density that `binomial_kernel(a - 1, b - 1, …)` leaves out."""
    parts = poisson_norm(a - 1.0, a) + poisson_norm(b - 1.0, b)
    return parts + _pooled_log_gamma(a - 1.0, b - 1.0, 2.0, a + b)


@scalar
def _peak_height(k: float, m: float) -> float:
    """What `binomial_kernel` adds to k log x."""
    return k * log1p(where(k >= STIRLING_FROM, peak_of(m) / k, _pool(k, m) - 1.0))


@scalar
def log_beta(a: float, b: float) -> float:
    """log B(a, b) for a, b > 0."""
    return 0.0 - beta_norm(a, b) - _peak_height(a - 1.0, b - 1.0) - _peak_height(b - 1.0, a - 1.0)


@scalar
def stirling_fall(z: float, d: float) -> float:
    """`stirling_error` at z less that at z + d."""
    u, v = 1.0 / z, 1.0 / (z + d)
    return d * u * v * (_stirling(u * u) + v * (u + v) * _stirling_slope(u * u, v * v))


@scalar
def log_gamma_gap(a: float, d: float) -> float:
    """log Γ(a + d) - log Γ(a) for a > 0 and d from 0 to 8, with an error in proportion to d."""
    small = a < STIRLING_FROM
    z = where(small, a + 8.0, a)
    growth = d / a  # Π (1 + d/(a + i)) - 1
    for i in range(1, 8):
        growth += (1.0 + growth) * (d / (a + i))
    leading = (z - 0.5) / z * logrel(d / z) * d + d * (log_of_normal(z + d) - 1.0)
    return leading - stirling_fall(z, d) - where(small, log1p(growth), 0.0)


@scalar
def _digamma_gap_parts(a: float, d: float) -> tuple[float, float]:
    """Return (z, r) with ψ(a + d) - ψ(a) = log(1 + d/z) + r, as `digamma_parts` does."""
    small = a < STIRLING_FROM
    z = where(small, a + 8.0, a)
    steps = 0.0
    for i in range(1, 8):
        steps += 1.0 / ((a + i) * (a + d + i))
    u, v = 1.0 / z, 1.0 / (z + d)
    curve = (u + v) * (_digamma(u * u) + v * v * _digamma_slope(u * u, v * v))
    return z, d * v * u * (0.5 + curve) + where(small, d / (a + d) / a + d * steps, 0.0)


@scalar
def digamma_gap(a: float, d: float) -> float:
    """ψ(a + d) - ψ(a) for a > 0 and d ≥ 0, with full relative accuracy."""
    z, remainder = _digamma_gap_parts(a, d)
    return log1p(d / z) + remainder


@scalar
def digamma_gap_excess(a: float, d: float) -> float:
    """`digamma_gap` less log(1 + d/a), with full relative accuracy."""
    z, remainder = _digamma_gap_parts(a, d)
    return remainder - where(z > a, log1p(8.0 * (d / (z + d)) / a), 0.0)


@scalar
def log_gamma_entropy(a: float) -> float:
    """log Γ(a) + a - a·ψ(a), the entropy of the log of a gamma variate."""
    large = LOG_SQRT_2PI - 0.5 * log(a) + stirling_error(a) - a * digamma_parts(a)[1]
    return where(a < STIRLING_FROM, log_gamma(a) + a - a * digamma(a), large)


@scalar
def log_odds_entropy(a: float, b: float) -> float:
    """The entropy of log(x/y), for x from the beta law."""
    return log_gamma_entropy(minimum(a, b)) + (
        log_gamma_entropy(maximum(a, b)) - log_gamma_entropy(a + b)
    )


@scalar
def beta_entropy(a: float, b: float) -> float:
    direct = log_beta(a, b) + (a - 1.0) * digamma_gap(a, b) + (b - 1.0) * digamma_gap(b, a)
    by_log_odds = log_odds_entropy(a, b) - digamma_gap(a, b) - digamma_gap(b, a)
    return where(a + b < STIRLING_FROM, direct, by_log_odds)
