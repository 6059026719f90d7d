"""Derivatives of the incomplete beta function in its two shapes.

The fraction and the series of `incomplete_beta` are differentiated term by term. Near the mean of a
narrow law, the derivative of a log tail is the mean score over that tail, by quadrature.

A derivative is taken at a fixed x or, if `centred`, at a fixed ratio of the odds x/y to a/b, as
Student's t needs. That one is far smaller for a large shape, so it cannot come from the first.
"""

from numbadist._math.beta import Shares, digamma_gap, digamma_gap_excess, imbalance, log1pmx
from numbadist._math.beta_table import NARROW_FROM
from numbadist._math.elementary import EPSILON, HUGE, exp, maximum, minimum
from numbadist._math.gamma import digamma
from numbadist._math.incomplete_beta import beta_tail
from numbadist._math.jit import routine, scalar
from numbadist._math.primitives import INF, sqrt, where
from numbadist._math.quadrature import NODES, WEIGHTS
from numbadist._math.tail import Tail
from numbadist._math.tail_slopes import log_tail_slope
from numbadist._math.unit import log_standard

Pair = tuple[float, float]
Direction = tuple[float, float, float, float]
"""The rates of change of a, x, b·x and the fraction's first term."""

_MOST_TERMS = 400
_NARROW_WITHIN = 3.0  # deviations, beyond which the fraction is quick at any shapes


@scalar
def shape_score(a: float, b: float, excess: float, log_x: float) -> float:
    """log1pmx(excess/a), where 1 + excess/a = x·(a + b)/a.

    With `digamma_gap_excess(a, b)`, it is the log density's centred derivative in a.
    """
    f = excess / a
    far = log_x - log_standard(a, a + b, True) - f
    return where((f > -0.75) & (f <= HUGE), log1pmx(f), far)


@routine
def _score(a: float, b: float, excess: float, log_x: float, centred: bool) -> float:
    """The derivative in a of log(xᵃyᵇ/B(a, b))."""
    if centred:
        return digamma_gap_excess(a, b) + shape_score(a, b, excess, log_x)
    return log_x + digamma_gap(a, b)


@scalar
def _directions(a: float, b: float, x: float, y: float, centred: bool) -> tuple[Direction, ...]:
    if centred:
        excess, along_a, along_b = imbalance(a, b, x, y), x * y / a, -x * y / b
        return (1.0, along_a, b * along_a, -y * excess / a), (0.0, along_b, x * x, -x * excess / b)
    return (1.0, 0.0, 0.0, y), (0.0, 0.0, x, -x)


@scalar
def _advanced(
    slopes: tuple[float, float, float], direction: Direction, n: int, level: tuple[float, ...]
) -> tuple[float, float, float]:
    """The slopes of the fraction's d, step and total, one level on."""
    (d_slope, step_slope, total_slope), (da, dx, dbx, dlead) = slopes, direction
    before, after, u, v, s, r, w, rest, old_d, d, old_step = level
    du = dbx - n * dx
    dv = (du - da * v) * before
    dr = where(n == 1, 0.0, da * n * before * before)
    numerator_slope = n * (r * (du * s + u * (dx + dv)) + u * s * dr)
    denominator_slope = n * dv + da * (n + 1) * after * after * rest + w * (dlead - n * dx)
    numerator = n * u * s * r
    if n == 1:
        d_slope = -d * d * denominator_slope
        step_slope = numerator_slope * d + numerator * d_slope
    else:
        carry, carry_slope = numerator * old_d, numerator_slope * old_d + numerator * d_slope
        d_slope = -d * (d * (denominator_slope + carry_slope))
        step_slope = -step_slope * (carry * d) - old_step * (carry_slope * d + carry * d_slope)
    return d_slope, step_slope, total_slope + step_slope


@scalar
def _has_settled(step: float, total: float) -> bool:
    return abs(step) <= EPSILON * abs(total)


@scalar
def _fraction_slopes(a: float, b: float, x: float, y: float, centred: bool) -> Pair:
    """The derivatives of log F, for the F of `incomplete_beta`, whose levels are spelt out here."""
    along_a, along_b = _directions(a, b, x, y, centred)
    by_a, by_b = (0.0, 0.0, along_a[3]), (0.0, 0.0, along_b[3])
    total = lead = 1.0 - imbalance(a, b, x, y)
    before, d, step = 1.0 / (a + 1.0), 0.0, 0.0
    for n in range(1, _MOST_TERMS):
        after, u, rest = 1.0 / (a + 2 * n + 1), (b - n) * x, lead + n * (1.0 + y)
        v, s, w = u * before, (a + b + (n - 1)) * x * before, (a + n) * after
        r = where(n == 1, 1.0, (a + (n - 1)) * before)
        numerator, old_d, old_step = n * u * s * r, d, step
        d = 1.0 / (n + n * v + w * rest + numerator * old_d)
        step = where(n == 1, numerator, -numerator * old_d * old_step) * d
        level = before, after, u, v, s, r, w, rest, old_d, d, old_step
        by_a, by_b = _advanced(by_a, along_a, n, level), _advanced(by_b, along_b, n, level)
        total, before = total + step, after
        if _has_settled(step, total) & _has_settled(*by_a[1:]) & _has_settled(*by_b[1:]):
            break
    return by_a[2] / total, by_b[2] / total


@scalar
def _series_slopes(a: float, b: float, shares: Shares, centred: bool) -> Pair:
    """The derivatives of log Iₓ for a < 1, from Iₓ = xᵃ(1 + a·S)/(a·B(a, b))."""
    x, y, log_x, _ = shares
    _, dx, dbx, _ = _directions(a, b, x, y, centred)[1]
    power, power_by_b, total, by_a, by_b = 1.0, 0.0, 0.0, 0.0, 0.0
    for n in range(1, _MOST_TERMS):
        ratio, inverse = (n - b) * x / n, 1.0 / (a + n)
        power, power_by_b = power * ratio, power_by_b * ratio + power * (dx - dbx / n)
        total, by_b = total + power * inverse, by_b + power_by_b * inverse
        by_a += n * power * inverse * (inverse + where(centred, y, 0.0))
        if _has_settled(power, total) & _has_settled(power_by_b, by_b):
            break
    leading_by_a = log_x + digamma(a + b) - digamma(a + 1.0) + where(centred, y, 0.0)
    leading_by_b = _score(b, a, a, 0.0, centred) + where(centred, a * x / b, 0.0)
    return leading_by_a + by_a / (1.0 + a * total), leading_by_b + a * by_b / (1.0 + a * total)


@scalar
def _narrow_slopes(a: float, b: float, excess: float, spread: float, centred: bool) -> Pair:
    """The mean scores from `excess` outwards, over which the density falls by about exp(-50)."""
    u = abs(excess) / sqrt(spread)
    width = sqrt(spread) * (sqrt(u * u + 100.0) - u) * where(excess > 0.0, 1.0, -1.0)
    total = by_a = by_b = moment = 0.0
    for i in range(NODES.size):
        e = excess + width * NODES[i]
        left, right = log1pmx(e / a), log1pmx(-e / b)
        weight = WEIGHTS[i] * exp(a * left + b * right) / ((1.0 + e / a) * (1.0 - e / b))
        total, moment = total + weight, moment + weight * e
        by_a, by_b = by_a + weight * left, by_b + weight * right
    mean = where(centred, 0.0, moment / total)
    by_a = _score(a, b, 0.0, 0.0, True) + by_a / total + mean / a
    return by_a, _score(b, a, 0.0, 0.0, True) + by_b / total - mean / b


@routine
def beta_tail_gradient(
    a: float, b: float, shares: Shares, centred: bool
) -> tuple[Tail, float, float, float]:
    """`beta_tail`'s tail, and the derivatives of its log in a, in b and in the log odds."""
    x, y, log_x, log_y = shares
    tail, log_ratio = beta_tail(a, b, x, y, log_x, log_y)
    by_log_odds = log_tail_slope(tail, log_ratio)
    if log_x == -INF or log_y == -INF:
        return tail, 0.0, 0.0, by_log_odds
    mirrored = imbalance(a, b, x, y) > y - x
    if mirrored:
        a, b, x, y, log_x, log_y = b, a, y, x, log_y, log_x
    excess, spread = imbalance(a, b, x, y), minimum(a, b) * (maximum(a, b) / (a + b))
    if spread >= NARROW_FROM and abs(excess) <= _NARROW_WITHIN * sqrt(spread):
        by_a, by_b = _narrow_slopes(a, b, excess, spread, centred)
    elif tail[2] != mirrored:
        by_a, by_b = _series_slopes(a, b, (x, y, log_x, log_y), centred)
        odds = (1.0 - tail[0]) / tail[0]
        by_a, by_b = -by_a * odds, -by_b * odds
    else:
        by_a, by_b = _fraction_slopes(a, b, x, y, centred)
        by_a = _score(a, b, excess, log_x, centred) - 1.0 / (a * (a + 1.0)) - by_a
        by_b = _score(b, a, -excess, log_y, centred) - by_b
    return (tail, by_b, by_a, by_log_odds) if mirrored else (tail, by_a, by_b, by_log_odds)
