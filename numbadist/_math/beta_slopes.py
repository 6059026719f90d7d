"""Derivatives of the incomplete beta function in its two shapes.

The fraction and the series of `incomplete_beta` are differentiated term by term. Near the mean of a
narrow law, the derivative of a log tail is the mean score over that tail, by quadrature.

A derivative is taken at a fixed x or, if `centred`, at a fixed ratio of the odds x/y to a/b, as
Student's t needs. That one is far smaller for a large shape, so it cannot come from the first.
"""

from numbadist._compiler.jit import routine, scalar
from numbadist._math.beta import Shares, digamma_gap, digamma_gap_excess, imbalance, log1pmx
from numbadist._math.beta_table import NARROW_FROM
from numbadist._math.elementary import EPSILON, HUGE, exp, maximum, minimum
from numbadist._math.gamma import digamma
from numbadist._math.incomplete_beta import beta_tail
from numbadist._math.primitives import INF, sqrt, where
from numbadist._math.quadrature import NODES, WEIGHTS
from numbadist._math.tail import Tail
from numbadist._math.tail_slopes import carried_to
from numbadist._math.unit import log_standard

Slopes = tuple[float, float, float]
"""The derivatives of a log tail in a, in b and in the log odds."""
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
def _fraction_slopes(a: float, b: float, shares: Shares, centred: bool) -> Slopes:
    """Those of Iₓ, from the fraction F of `incomplete_beta`, whose levels are spelt out here."""
    (x, y, log_x, log_y), excess = shares, imbalance(a, b, shares[0], shares[1])
    along_a, along_b = _directions(a, b, x, y, centred)
    by_a, by_b = (0.0, 0.0, along_a[3]), (0.0, 0.0, along_b[3])
    total = lead = 1.0 - excess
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
    return (
        _less(_score(a, b, excess, log_x, centred), 1.0 / (a * (a + 1.0)) + by_a[2] / total),
        _less(_score(b, a, -excess, log_y, centred), by_b[2] / total),
        total * (a / (a + 1.0)),
    )


@scalar
def _series_slopes(a: float, b: float, shares: Shares, centred: bool) -> Slopes:
    """Those of Iₓ for a < 1, from Iₓ = xᵃ(1 + a·S)/(a·B(a, b))."""
    x, y, log_x, _ = shares
    _, dx, dbx, _ = _directions(a, b, x, y, centred)[1]
    power, power_by_b, total, by_a, by_b, by_log_x = 1.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for n in range(1, _MOST_TERMS):
        ratio, inverse = (n - b) * x / n, 1.0 / (a + n)
        power, power_by_b = power * ratio, power_by_b * ratio + power * (dx - dbx / n)
        total, by_b = total + power * inverse, by_b + power_by_b * inverse
        by_a, by_log_x = by_a + n * power * inverse * inverse, by_log_x + n * power * inverse
        if _has_settled(power, total) & _has_settled(power_by_b, by_b):
            break
    whole = 1.0 + a * total
    pull = y * (1.0 + by_log_x / whole)  # the derivative in the log odds, over a
    by_a = log_x + digamma(a + b) - digamma(a + 1.0) + by_a / whole + where(centred, pull, 0.0)
    leading_by_b = _score(b, a, a, 0.0, centred) + where(centred, a * x / b, 0.0)
    return by_a, leading_by_b + a * by_b / whole, a * pull


@scalar
def _narrow_slopes(a: float, b: float, excess: float, spread: float, centred: bool) -> Slopes:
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
    by_b = _score(b, a, 0.0, 0.0, True) + by_b / total - mean / b
    height = exp(a * log1pmx(excess / a) + b * log1pmx(-excess / b))
    return by_a, by_b, -spread / width * height / total


@scalar
def _less(score: float, correction: float) -> float:
    """A score that overflows dwarfs its correction, which may have overflowed too."""
    return where(abs(score) <= HUGE, score - correction, score)


@routine
def _slopes(a: float, b: float, shares: Shares, centred: bool) -> tuple[Slopes, bool]:
    """Those of whichever tail is the easier, and whether that is the upper one."""
    x, y, log_x, log_y = shares
    mirrored = imbalance(a, b, x, y) > y - x
    a, b, shares = (b, a, (y, x, log_y, log_x)) if mirrored else (a, b, shares)
    excess, spread = (
        imbalance(a, b, shares[0], shares[1]),
        minimum(a, b) * (maximum(a, b) / (a + b)),
    )
    upper = mirrored
    if shares[2] == -INF:
        by_a, by_b, by_log_odds = 0.0, 0.0, a
    elif spread >= NARROW_FROM and abs(excess) <= _NARROW_WITHIN * sqrt(spread):
        by_a, by_b, by_log_odds = _narrow_slopes(a, b, excess, spread, centred)
        upper = mirrored != (excess > 0.0)
    elif a < 1.0:
        by_a, by_b, by_log_odds = _series_slopes(a, b, shares, centred)
    else:
        by_a, by_b, by_log_odds = _fraction_slopes(a, b, shares, centred)
    return where(mirrored, (by_b, by_a, -by_log_odds), (by_a, by_b, by_log_odds)), upper


@scalar
def beta_tail_gradient(
    a: float, b: float, shares: Shares, centred: bool
) -> tuple[Tail, float, float, float]:
    """`beta_tail`'s tail, and its `Slopes`."""
    tail = beta_tail(*((a, b) + shares))[0]
    (by_a, by_b, by_log_odds), upper = _slopes(a, b, shares, centred)
    carry = where(upper == tail[2], 1.0, 1.0 / carried_to(tail, upper))
    return tail, by_a * carry, by_b * carry, by_log_odds * carry


@scalar
def beta_velocities(a: float, b: float, shares: Shares, centred: bool) -> tuple[float, float]:
    """The derivatives of the log odds in a and in b, at a fixed Iₓ."""
    by_a, by_b, by_log_odds = _slopes(a, b, shares, centred)[0]
    return -by_a / by_log_odds, -by_b / by_log_odds
