"""The regularised incomplete beta function and its inverse.

With x left of the middle, the continued fraction of DiDonato and Morris (1992) serves everywhere
but near the mean of a narrow law, where a uniform expansion like Temme's takes over. A power series
gives the complement where a small a puts nearly all the mass below x. None takes more than about
100 terms, whatever a and b are.
"""

from typing import Any

from numbadist._compiler.jit import routine, scalar, unrolled
from numbadist._math import beta_table as tables
from numbadist._math.beta import (
    Shares,
    binomial_kernel,
    binomial_norm,
    far_binomial_kernel,
    imbalance,
    log_beta,
    log_gamma_gap,
    shares_of,
)
from numbadist._math.beta_table import NARROW_FROM, NARROW_WITHIN
from numbadist._math.elementary import EPSILON, exp, expm1, log, log1p, maximum, minimum
from numbadist._math.gamma import log_gamma_1p
from numbadist._math.log_newton import Root, log_newton, moved
from numbadist._math.normal import normal_quantile, scaled_normal_tail
from numbadist._math.primitives import INF, copysign, double_polynomial, sqrt, where
from numbadist._math.tail import Tail

_order_0, _order_1, _order_2, _order_3, _order_4 = map(double_polynomial, tables.NARROW_BETA)
_MOST_TERMS = 400


@scalar
def _partials(n: float, before: float, known: tuple[float, ...]) -> tuple[float, float, float]:
    """The fraction's nth numerator and denominator, and the next `before` = 1/(a + 2n - 1)."""
    a, b, x, y, lead = known
    after, spare = 1.0 / (a + (2.0 * n + 1.0)), n * ((b - n) * x)
    numerator = spare * ((a + b + (n - 1.0)) * x * before)
    return numerator, n + spare * before + (a + n) * after * (lead + n * (1.0 + y)), after


@scalar
def _next_step(state: tuple[Any, ...]) -> tuple[Any, ...]:
    known, n, before, d, step, total = state
    numerator, denominator, after = _partials(n, before, known)
    carry = numerator * ((known[0] + (n - 1.0)) * before) * d
    d = 1.0 / (denominator + carry)
    step *= -carry * d
    return known, n + 1.0, after, d, step, total + step


_2_steps = unrolled(_next_step, 1)


@scalar
def _fraction(a: float, b: float, x: float, y: float, lead: float) -> float:
    """F, where Iₓ = xᵃyᵇ(a + 1)/(a·B(a, b)·F) and lead = 1 + a·y - b·x, by Steed's method."""
    known = a, b, x, y, lead
    numerator, denominator, before = _partials(1.0, 1.0 / (a + 1.0), known)
    n, d = 2.0, 1.0 / denominator
    step, total = numerator * d, lead + numerator * d
    while n < _MOST_TERMS and abs(step) > 0.125 * EPSILON * total:
        _, n, before, d, step, total = _2_steps((known, n, before, d, step, total))
    return total


@scalar
def _small_shape_upper(a: float, b: float, x: float, log_leading: float) -> float:
    """1 - Iₓ for a < 1, from the log of the series' first term xᵃ/(a·B(a, b))."""
    power, total = 1.0, 0.0
    for n in range(1, _MOST_TERMS):
        power *= (n - b) * x / n
        total += power / (a + n)
        if abs(power) <= 0.125 * EPSILON * abs(total):
            break
    leading = expm1(log_leading)
    return -leading - (1.0 + leading) * a * total


@scalar
def _log_scaled_beta(a: float, b: float) -> float:
    """log(a·B(a, b)), with an error in proportion to a small a."""
    return log_gamma_1p(a) - log_gamma_gap(b, a) if a < 1.0 else log(a) + log_beta(a, b)


@scalar
def _narrow_correction(skew: float, u: float, deviation: float) -> float:
    """R in Iₓ = Φ(u) - R·xᵃyᵇ/(B(a, b)·deviation²), where the kernel is -u²/2."""
    eta, z = u / deviation, 1.0 / (deviation * deviation)
    far = _order_2(skew, eta) + z * (_order_3(skew, eta) + z * _order_4(skew, eta))
    return _order_0(skew, eta) + z * (_order_1(skew, eta) + z * far)


@routine
def _left_tail(a: float, b: float, shares: Shares, kernel: float) -> tuple[Tail, float]:
    x, y, log_x, _ = shares
    norm, excess, share = binomial_norm(a, b), imbalance(a, b, x, y), b / (a + b)
    # The density of the log odds is exp(kernel + norm)·spread.
    spread = minimum(a, b) * (maximum(a, b) / (a + b))
    if spread >= NARROW_FROM and abs(excess) <= NARROW_WITHIN * spread:
        u = copysign(sqrt(-2.0 * kernel), excess)
        correction = _narrow_correction((b - a) / (a + b), u, sqrt(spread)) * exp(norm)
        factor = scaled_normal_tail(abs(u)) + where(excess > 0.0, correction, -correction)
        return (factor, kernel, excess > 0.0), log(factor / spread) - norm
    if a < 1.0:
        log_leading = a * log_x - _log_scaled_beta(a, b)
        if log_leading > -0.5:
            upper = _small_shape_upper(a, b, x, log_leading)
            return (upper, 0.0, True), log(upper / spread) - (kernel + norm)
    ratio = (a + 1.0) / _fraction(a, b, x, y, 1.0 - excess)
    if share < 1e-100:  # the share times the ratio could underflow
        return (ratio / a, kernel + norm + log(spread), False), log(ratio / a)
    return (share * ratio, kernel + norm, False), log(ratio / a)


@routine
def beta_tail(
    a: float, b: float, x: float, y: float, log_x: float, log_y: float
) -> tuple[Tail, float]:
    """The smaller of Iₓ(a, b) and 1 - Iₓ, roughly, and the log of its ratio to xᵃyᵇ/B(a, b).

    y is 1 - x. The ratio is returned apart because, far out, both logs are too large to subtract.
    """
    if log_x == -INF or log_y == -INF:
        return (1.0, -INF, log_y == -INF), -log(where(log_y == -INF, b, a))
    kernel = binomial_kernel(a, b, x, y)
    if kernel != kernel:
        kernel = far_binomial_kernel(a, b, (x, y, log_x, log_y))
    mirrored = imbalance(a, b, x, y) > y - x  # x > (a + 1)/(a + b + 2)
    a, b, shares = (b, a, (y, x, log_y, log_x)) if mirrored else (a, b, (x, y, log_x, log_y))
    (factor, exponent, upper), log_ratio = _left_tail(a, b, shares, kernel)
    return (factor, exponent, upper != mirrored), log_ratio


@scalar
def _probe(odds: Root, shapes: tuple[float, float]) -> tuple[Tail, float, float]:
    (a, b), (x, y, log_x, log_y) = shapes, shares_of(*odds)
    tail, log_ratio = beta_tail(a, b, x, y, log_x, log_y)
    return tail, log_ratio, -imbalance(a, b, x, y)


_search = log_newton("beta", _probe)


@scalar
def _cornish_fisher(a: float, b: float, z: float) -> Root:
    """From the first three cumulants of the log odds, for a, b ≥ 1."""
    u, v = 1.0 / (a - 0.5), 1.0 / (b - 0.5)
    z = minimum(maximum(z, -2.0 * sqrt(b)), 2.0 * sqrt(a))  # further out, the parabola turns back
    return moved((v / u, log(v / u)), z * sqrt(u + v) + (v - u) * (z * z - 1.0) / 6.0)


@routine
def beta_odds_quantile(a: float, b: float, p: float, upper: bool, hint: float) -> Root:
    """The odds x/(1 - x) at which Iₓ is p, or 1 - Iₓ is if `upper`, for 0 < p < 1.

    The search starts at `hint`, unless that is NaN or plainly wrong.
    """
    if p > 0.5:
        p, upper = 1.0 - p, not upper
    log_lower, log_upper = (log1p(-p), log(p)) if upper else (log(p), log1p(-p))
    # Iₓ ≤ oddsᵃ/(a·B) bounds the root below, and is exact far enough out. Likewise above.
    low = (log_lower + _log_scaled_beta(a, b)) / a
    high = -(log_upper + _log_scaled_beta(b, a)) / b
    far = 40.0 + log1p(a + b)
    if low < -far or high > far:
        end = low if low < -far else high
        return exp(end), end
    root = (exp(low), low) if a < b else (exp(high), high)
    if low < log(hint) < high:
        root = hint, log(hint)
    elif minimum(a, b) >= 1.0:
        guess = _cornish_fisher(a, b, -normal_quantile(p) if upper else normal_quantile(p))
        root = guess if low < guess[1] < high else (exp(high), high) if upper else (exp(low), low)
    # Rounding may have moved the bounds a little.
    return _search(p, upper, root, low - 0.5, high + 0.5, (a, b))
