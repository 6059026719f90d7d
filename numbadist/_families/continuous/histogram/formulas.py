"""A histogram's density, tails, draws and summaries, with no memory but its parameters."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.events.kernel import Row
from numbadist._core.law import Law
from numbadist._families.bin_moments import mean_of, middle, shape_of
from numbadist._families.discrete.row_weights import last_with_weight, log_share
from numbadist._families.running_totals import count_at_most, share_as_tail, total_of, walk_to
from numbadist._families.weighted_rows import checked_norm
from numbadist._math.elementary import HUGE, TINY, exp, log, maximum, minimum, xlogy
from numbadist._math.primitives import NAN, int64, muladd, where
from numbadist._math.tail import Tail
from numbadist._rng.noise import UNIFORM

NARROWEST = 1e-300


@scalar
def norm_of(weights: Row, edges: Row) -> tuple[float, float, float]:
    valid = edges.size == weights.size + 1
    for i in range(edges.size - 1):
        valid &= width_of(edges, i) >= NARROWEST
    return checked_norm(weights, edges, valid)


LAW: Law = Law("Histogram", prepare=norm_of)


# Bins


@scalar
def width_of(edges: Row, k: int) -> float:
    return np.float64(edges[k + 1]) - np.float64(edges[k])


@scalar
def bin_of(x: float, weights: Row, edges: Row) -> int:
    """For an x in the support. Bins of one width, as most are, need no bisection."""
    bins, low = weights.size, np.float64(edges[0])
    k = min(int64((x - low) / (edges[bins] - low) * bins), bins - 1)
    if not (edges[np.uint64(k)] <= x) & (x < edges[np.uint64(k + 1)]):
        k = count_at_most(x, edges, bins) - 1
    return where((k > 0) & (weights[k] == 0.0) & (edges[k] == x), k - 1, k)


@LAW.formula
def support(weights: Row, edges: Row) -> tuple[float, float]:
    if edges.size == 0:  # compiled code may build such a law
        return NAN, NAN
    return np.float64(edges[0]), np.float64(edges[edges.size - 1])


@LAW.formula
def closed_ends() -> tuple[bool, bool]:
    return True, True


@LAW.formula
def quantile_ends(weights: Row, edges: Row) -> tuple[float, float]:
    if edges.size != weights.size + 1:
        return NAN, NAN
    return np.float64(edges[0]), np.float64(edges[last_with_weight(weights, False) + 1])


@LAW.formula
def position(
    x: float, weights: Row, edges: Row, peak: float, total: float, log_total: float
) -> tuple[float, float]:
    """The bin of x, or -1 where it has no density, and how far along that bin it lies."""
    if not edges[0] <= x <= edges[weights.size]:
        return where(x == x, -1.0, NAN), 0.0
    k = bin_of(x, weights, edges)
    return where(weights[k] > 0.0, np.float64(k), -1.0), (x - edges[k]) / width_of(edges, k)


@scalar
def log_height(k: int, weights: Row, edges: Row, peak: float, log_total: float) -> float:
    return log_share(weights, k, False, peak) - log_total - log(width_of(edges, k))


@LAW.formula
def log_prob(
    x: float, weights: Row, edges: Row, peak: float, total: float, log_total: float
) -> float:
    return log_height(bin_of(x, weights, edges), weights, edges, peak, log_total)


@LAW.formula
def prob(x: float, weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    k = bin_of(x, weights, edges)
    if weights[k] / total >= TINY:
        return weights[k] / total / width_of(edges, k)
    return exp(log_height(k, weights, edges, peak, log_total))


# Tails, quantiles and draws, from the weight on each side of a bin. Compiled code sums that for
# each value. Python looks it up in a table of the same sums.


@scalar
def lesser_side(
    x: float, k: int, sides: tuple[float, float], weights: Row, edges: Row
) -> tuple[float, bool]:
    """The weight on the lighter side of x, and whether that is the upper."""
    weight, width = np.float64(weights[k]), width_of(edges, k)
    below = muladd(weight, (x - edges[k]) / width, sides[0])
    above = muladd(weight, (edges[k + 1] - x) / width, sides[1])
    return minimum(below, above), above < below


@scalar
def tail_in(
    x: float, k: int, sides: tuple[float, float], weights: Row, edges: Row, total: float
) -> Tail:
    mass, upper = lesser_side(x, k, sides, weights, edges)
    if where(upper, sides[1], sides[0]) == 0.0 and mass < TINY * maximum(total, 1.0):
        log_fraction = log(where(upper, edges[k + 1] - x, x - edges[k])) - log(width_of(edges, k))
        return 1.0, log(np.float64(weights[k])) - log(total) + log_fraction, upper
    return share_as_tail(mass, total, upper)


@scalar
def point_in(k: int, fraction: float, upper: bool, edges: Row) -> float:
    """The point that leaves this fraction of bin k above it if `upper`, and otherwise below."""
    left, right = np.float64(edges[k]), np.float64(edges[k + 1])
    x = where(upper, muladd(-fraction, right - left, right), muladd(fraction, right - left, left))
    return minimum(maximum(x, left), right)


@scalar
def quantile_in(
    p: float, upper: bool, k: int, passed: float, weights: Row, edges: Row, total: float
) -> float:
    return point_in(k, (p - passed / total) / (weights[k] / total), upper, edges)


@LAW.formula
def tail(x: float, weights: Row, edges: Row, peak: float, total: float, log_total: float) -> Tail:
    k = bin_of(x, weights, edges)
    sides = total_of(weights, 0, k, 1), total_of(weights, weights.size - 1, k, -1)
    return tail_in(x, k, sides, weights, edges, total)


@LAW.formula
def quantile(
    p: float, upper: bool, weights: Row, edges: Row, peak: float, total: float, log_total: float
) -> float:
    level, side = minimum(p, 1.0 - p), upper != (p > 0.5)
    k, passed = walk_to(level, side, weights, total)
    return quantile_in(level, side, k, passed, weights, edges, total)


@LAW.formula_with(noise=(UNIFORM, UNIFORM))
def variate(
    u: float, v: float, weights: Row, edges: Row, peak: float, total: float, log_total: float
) -> tuple[float, bool]:
    if peak != peak:
        return NAN, False
    return point_in(walk_to(1.0 - u, False, weights, total)[0], v, False, edges), True


@LAW.formula
def draw(x: float, weights: Row, edges: Row) -> float:
    return x


# Summaries


@LAW.formula
def mean(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    return mean_of((weights, edges, 1), total)


@LAW.formula
def stddev(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    return shape_of((weights, edges, 1), peak, total)[0]


@LAW.formula
def skewness(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    return shape_of((weights, edges, 1), peak, total)[1]


@LAW.formula
def kurtosis(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    return shape_of((weights, edges, 1), peak, total)[2]


@LAW.formula
def mode(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    """The middle of the first of the highest bins."""
    best, highest = 0.0, -1.0
    for k in range(weights.size):
        height = minimum(weights[k] / peak / width_of(edges, k), HUGE)
        best = where(height > highest, middle(k, 0.0, (weights, edges, 1)), best)
        highest = maximum(highest, height)
    return best


@LAW.formula
def entropy(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    nats = 0.0
    for k in range(weights.size):
        nats -= xlogy(weights[k] / total, log_height(k, weights, edges, peak, log_total))
    return nats
