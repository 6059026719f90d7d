"""An empirical law's formulas, with no memory but its parameters."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.by_entry import has_empty_tail, no_slope
from numbadist._core.events.kernel import Row
from numbadist._core.law import Law
from numbadist._families.bin_moments import mean_of, shape_of
from numbadist._families.running_totals import share_as_tail, walk_to
from numbadist._families.weighted_rows import checked_norm
from numbadist._math.compensated import plus, settled
from numbadist._math.elementary import exp, expm1, log1p, maximum, minimum, xlogy
from numbadist._math.primitives import INF, NAN, where
from numbadist._math.tail import Tail, log_tail_probability, tail_probability
from numbadist._rng.noise import UNIFORM


@scalar
def _norm(values: Row, weights: Row) -> tuple[float, float]:
    return checked_norm(weights, values, values.size == weights.size)[:2]


LAW: Law = Law("Empirical", prepare=_norm)


# What follows from the weight below x, on it and above it


@scalar
def log_of_mass(mass: float, rest: float, total: float) -> float:
    if rest < mass:
        return log1p(-rest / total)
    return log_tail_probability(share_as_tail(mass, total, False), False)


@scalar
def smaller_tail(below: float, above: float, total: float) -> Tail:
    return share_as_tail(minimum(below, above), total, above < below)


@scalar
def is_reached(level: float, upper: bool, smaller: Tail) -> bool:
    probability = tail_probability(smaller, upper)
    return where(upper, probability <= level, probability >= level)


@scalar
def _ends(values: Row, weights: Row) -> tuple[float, float]:
    """The least value, and the greatest that has weight."""
    low, high = INF, -INF
    for i in range(min(values.size, weights.size)):
        value = np.float64(values[i])
        low, high = minimum(low, value), where(weights[i] > 0.0, maximum(high, value), high)
    return low, high


# Compiled code has no room for a table, so it passes over the values.


@scalar
def _weights_about(x: float, on_only: bool, values: Row, weights: Row) -> tuple[float, float]:
    """That of the values at most x, or if `on_only` of those equal to it; and that of the rest."""
    inside, outside = (0.0, 0.0), (0.0, 0.0)
    for i in range(values.size):
        weight, counts = np.float64(weights[i]), where(on_only, values[i] == x, values[i] <= x)
        inside = plus(inside, where(counts, weight, 0.0))
        outside = plus(outside, where(counts, 0.0, weight))
    return settled(inside), settled(outside)


@LAW.formula
def support(values: Row, weights: Row) -> tuple[float, float]:
    """The ends have mass, so the tails there are not those of a density's ends."""
    return -INF, INF


@LAW.formula
def quantile_ends(values: Row, weights: Row) -> tuple[float, float]:
    return _ends(values, weights)


@LAW.formula
def log_prob(x: float, values: Row, weights: Row, peak: float, total: float) -> float:
    return log_of_mass(*(_weights_about(x, True, values, weights) + (total,)))


@LAW.formula
def prob(x: float, values: Row, weights: Row, peak: float, total: float) -> float:
    return _weights_about(x, True, values, weights)[0] / total


@LAW.formula
def tail(x: float, values: Row, weights: Row, peak: float, total: float) -> Tail:
    return smaller_tail(*(_weights_about(x, False, values, weights) + (total,)))


@LAW.formula
def quantile(p: float, upper: bool, values: Row, weights: Row, peak: float, total: float) -> float:
    """A bisection whose ends are values."""
    low, high = _ends(values, weights)
    while low < high:
        x = 0.5 * low + 0.5 * high
        x, before, after = where((low <= x) & (x < high), x, low), low, high
        for i in range(values.size):
            value = np.float64(values[i])
            before = where(value <= x, maximum(before, value), before)
            after = where(value > x, minimum(after, value), after)
        reached = is_reached(p, upper, tail(x, values, weights, peak, total))
        low, high = where(reached, (low, before), (after, high))
    return low


@LAW.formula_with(noise=(UNIFORM,))
def variate(u: float, values: Row, weights: Row, peak: float, total: float) -> tuple[float, bool]:
    if peak != peak:
        return NAN, False
    return np.float64(values[walk_to(1.0 - u, False, weights, total)[0]]), True


@LAW.formula
def draw(x: float, values: Row, weights: Row) -> float:
    return x


@LAW.formula
def mode(values: Row, weights: Row, peak: float, total: float) -> float:
    best, most = INF, 0.0
    for i in range(values.size):
        x = np.float64(values[i])
        mass = _weights_about(x, True, values, weights)[0]
        best, most = where((mass > most) | ((mass == most) & (x < best)), (x, mass), (best, most))
    return best


@LAW.formula
def entropy(values: Row, weights: Row, peak: float, total: float) -> float:
    nats = 0.0, 0.0
    for i in range(values.size):
        x = np.float64(values[i])
        mass, rest = _weights_about(x, True, values, weights)
        is_first = True
        for j in range(i):
            is_first &= values[j] != x
        nats = plus(
            nats, -xlogy(where(is_first, mass / total, 0.0), log_of_mass(mass, rest, total))
        )
    return settled(nats)


@LAW.formula
def mean(values: Row, weights: Row, peak: float, total: float) -> float:
    return mean_of((weights, values, 0), total)


@LAW.formula
def stddev(values: Row, weights: Row, peak: float, total: float) -> float:
    return shape_of((weights, values, 0), peak, total)[0]


@LAW.formula
def skewness(values: Row, weights: Row, peak: float, total: float) -> float:
    return shape_of((weights, values, 0), peak, total)[1]


@LAW.formula
def kurtosis(values: Row, weights: Row, peak: float, total: float) -> float:
    return shape_of((weights, values, 0), peak, total)[2]


@LAW.formula
def density_score_weights(
    k: float,
    x: float,
    log_mass: float,
    count: float,
    values: Row,
    weights: Row,
    peak: float,
    total: float,
) -> float:
    if not log_mass > -INF:
        return xlogy(count, no_slope(x))
    return xlogy(count, where(values[int(k)] == x, expm1(-log_mass), -1.0) / total)


@LAW.formula
def tail_score_weights(
    k: float,
    x: float,
    upper: float,
    log_tail: float,
    log_rest: float,
    values: Row,
    weights: Row,
    peak: float,
    total: float,
) -> float:
    if has_empty_tail(log_tail, log_rest):
        return no_slope(x)
    return where((values[int(k)] > x) == (upper == 1.0), exp(log_rest - log_tail), -1.0) / total
