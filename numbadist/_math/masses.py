"""Masses of counts in the saddle-point form of Loader (2000), with no branch.

A ratio of factorials becomes a sum of deviances, which are never negative and so cannot cancel, and
what is left of Stirling's formula. Each deviance takes the distance from its count to its mean as
an argument of its own, computed with one rounding: that keeps the digits at huge counts.

A mass is evaluated at k + t, for a whole k and an offset t that one float could not add to it.
"""

from numbadist._compiler.jit import routine, scalar
from numbadist._math import count_tables
from numbadist._math.beta import imbalance
from numbadist._math.double_double import (
    Wide,
    exact_sum,
    wide_log,
    wide_product,
    wide_quotient,
    wide_sum,
)
from numbadist._math.elementary import (
    HUGE,
    LOG_2,
    PI,
    TINY,
    log,
    log1pmx_near_zero,
    log_of_normal,
    maximum,
    minimum,
    xlogy,
)
from numbadist._math.gamma import log_gamma_1p
from numbadist._math.primitives import fma, muladd, polynomial, split_exponent, where

Mass = tuple[float, float]
"""(exponent, spread) stands for exp(exponent)/√spread."""
Cells = tuple[float, float, float, float]
"""A 2 by 2 table, row by row."""

TWO_PI = 2 * PI
FAR, VANISHED = -60.0, -800.0
"""Between these two, a log mass needs more digits than a float has, or the mass loses some."""
_LOG_TINY = -1022 * LOG_2
_stirling = polynomial(count_tables.STIRLING_FROM_ONE)


@scalar
def log_of_mass(mass: Mass) -> float:
    return muladd(-0.5, log_of_normal(mass[1]), mass[0])


@scalar
def deviance(count: float, ratio: float, excess: float) -> float:
    """excess - count·log(ratio), where the mean is both count·ratio and count + excess.

    A ratio past the normal floats is clamped. Above them, its log is lost beside the excess.
    """
    exponent, mantissa = split_exponent(minimum(maximum(ratio, TINY), HUGE))
    near, change = exponent == 0.0, excess / count
    # The next binades cancel by up to 6, so they too take the ratio from the excess.
    beside = where(exponent > 0.0, muladd(0.5, change, -0.5), muladd(2.0, change, 1.0))
    f = where(near, change, where(abs(exponent) == 1.0, beside, mantissa - 1.0))
    curve = log1pmx_near_zero(f)
    result = where(near, -count * curve, muladd(-count, muladd(exponent, LOG_2, f + curve), excess))
    return where(count == 0.0, excess, result)


@scalar
def factorial_error(k: float) -> float:
    """log k! - (k log k - k + ½ log `factorial_spread(k)`), for k = 0 or any k ≥ 1."""
    t = 1.0 / (k + 0.5)
    return where(k == 0.0, 0.0, t * _stirling(t))


@scalar
def factorial_spread(k: float) -> float:
    return maximum(TWO_PI * k, 1.0)


@scalar
def shape_parts(a: float) -> tuple[float, float]:
    """`factorial_error` and `factorial_spread` for any a ≥ 0. Below 1, the spread is 1."""
    small = log_gamma_1p(a) - xlogy(a, log(a)) + a
    return where(a < 1.0, small, factorial_error(a)), where(a < 1.0, 1.0, TWO_PI * a)


@scalar
def table_deviance(cells: Cells, excess: float) -> float:
    """The deviance from independence, where the first cell's mean exceeds it by `excess`."""
    a, b, c, d = cells
    left, right = a + c, b + d
    top, bottom = (a + b) / (left + right), (c + d) / (left + right)
    diagonal = deviance(a, top * (left / a), excess) + deviance(d, bottom * (right / d), excess)
    across = deviance(b, top * (right / b), -excess) + deviance(c, bottom * (left / c), -excess)
    return diagonal + across


@scalar
def shortfall(log_p: float) -> float:
    """What each success adds to a log mass that was computed with p raised to a normal float."""
    return minimum(log_p - _LOG_TINY, 0.0)


@scalar
def binomial_excess(k: float, n: float, p: float, q: float) -> float:
    """np - k, from whichever of p and q has all its digits."""
    return where(p <= q, fma(n, p, -k), fma(-n, q, n - k))


@scalar
def binomial_mass(k: float, n: float, p: float, q: float) -> Mass:
    """A subnormal probability is raised to the least normal float; `shortfall` undoes that."""
    return mass_with_excess(k, 0.0, n, p, q, binomial_excess(k, n, p, q))


@scalar
def mass_with_excess(k: float, t: float, n: float, p: float, q: float, excess: float) -> Mass:
    """`binomial_mass` at k + t, for a caller who knows np - k better than p and q do."""
    excess, hits, misses = excess - t, k + t, (n - k) - t
    errors = (factorial_error(n) - factorial_error(misses)) - factorial_error(hits)
    hit_ratio, miss_ratio = maximum(p, TINY) * (n / hits), maximum(q, TINY) * (n / misses)
    deviances = deviance(hits, hit_ratio, excess) + deviance(misses, miss_ratio, -excess)
    spread = factorial_spread(hits) * factorial_spread(misses) / factorial_spread(n)
    return errors - deviances, spread


@scalar
def urn_cells(k: float, t: float, good: float, bad: float, count: float) -> Cells:
    """The good and the bad that are taken, then the good and the bad that are left."""
    return k + t, (count - k) - t, (good - k) - t, (bad - count + k) + t


@scalar
def _factorials(counts: Cells) -> tuple[float, float]:
    """The sum of the errors and the product of the spreads."""
    a, b, c, d = counts
    errors = (factorial_error(a) + factorial_error(b)) + (factorial_error(c) + factorial_error(d))
    spread = factorial_spread(a) * factorial_spread(b) * (factorial_spread(c) * factorial_spread(d))
    return errors, spread


@scalar
def _urn_factorials(cells: Cells, good: float, bad: float, count: float) -> Mass:
    """A hypergeometric mass without its deviance."""
    total = good + bad
    above, below = _factorials((good, bad, count, total - count)), _factorials(cells)
    errors = (above[0] - factorial_error(total)) - below[0]
    return errors, factorial_spread(total) / above[1] * below[1]


@scalar
def hypergeometric_mass(k: float, t: float, good: float, bad: float, count: float) -> Mass:
    """To an absolute error near 1e-16, which is not a small relative one in the log of nearly 1."""
    total, cells = good + bad, urn_cells(k, t, good, bad, count)
    errors, spread = _urn_factorials(cells, good, bad, count)
    excess = imbalance(k, good, count, total) / maximum(total, 1.0) - t
    return errors - table_deviance(cells, excess), spread


@routine
def less_deviance(total: Wide, count: Wide, mean: Wide) -> Wide:
    """total + count·log(mean/count). A deviance also has count - mean, but those add up to 0."""
    if count[0] == 0.0:
        return total
    return wide_sum(total, wide_product(count, wide_log(wide_quotient(mean, count))))


@scalar
def _cell_mean(row: float, column: float, whole: float) -> Wide:
    return wide_quotient(wide_product((row, 0.0), (column, 0.0)), (whole, 0.0))


@scalar
def wide_hypergeometric_log_mass(k: float, t: float, good: float, bad: float, count: float) -> Wide:
    """To an absolute error near 1e-14, even at -700."""
    total, left = good + bad, good + bad - count
    a, b, c, d = urn_cells(k, 0.0, good, bad, count)
    result = log_of_mass(_urn_factorials(urn_cells(k, t, good, bad, count), good, bad, count)), 0.0
    result = less_deviance(result, exact_sum(a, t), _cell_mean(count, good, total))
    result = less_deviance(result, exact_sum(b, -t), _cell_mean(count, bad, total))
    result = less_deviance(result, exact_sum(c, -t), _cell_mean(left, good, total))
    return less_deviance(result, exact_sum(d, t), _cell_mean(left, bad, total))
