"""The gradients of a histogram's density, tails and entropy, an entry at a time."""

from __future__ import annotations

from numbadist._compiler.jit import scalar
from numbadist._core.by_entry import has_empty_tail, no_slope
from numbadist._core.events.kernel import Row
from numbadist._families.continuous.histogram.formulas import (
    LAW,
    bin_of,
    entropy,
    log_height,
    log_prob,
    norm_of,
    width_of,
)
from numbadist._families.discrete.row_weights import log_share
from numbadist._families.running_totals import total_of
from numbadist._math.elementary import exp, expm1, maximum, minimum, times_or_zero, xlogy
from numbadist._math.primitives import INF, NAN, where


@LAW.formula
def density_score_weights(
    k: float,
    x: float,
    log_density: float,
    count: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    if not log_density > -INF:
        return xlogy(count, no_slope(x))
    rest = -expm1(log_share(weights, int(k), False, peak) - log_total)
    return xlogy(count, where(k == bin_of(x, weights, edges), rest / weights[int(k)], -1.0 / total))


@LAW.formula
def density_score_edges(
    k: float,
    x: float,
    log_density: float,
    count: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    if not log_density > -INF:
        return xlogy(count, no_slope(x))
    own = bin_of(x, weights, edges)
    return count * where(k == own, 1.0, where(k == own + 1, -1.0, 0.0)) / width_of(edges, own)


@LAW.formula
def density_score_value(
    x: float,
    log_density: float,
    count: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    return xlogy(count, no_slope(x))


@LAW.formula
def tail_score_weights(
    k: float,
    x: float,
    upper: float,
    log_tail: float,
    log_rest: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    """A bin's share of its own weight in the tail raises that, and the share beyond lowers it."""
    if has_empty_tail(log_tail, log_rest):
        return no_slope(x)
    i, width = int(k), width_of(edges, int(k))
    left = minimum(maximum((x - edges[i]) / width, 0.0), 1.0)
    right = minimum(maximum((edges[i + 1] - x) / width, 0.0), 1.0)
    within, beyond = where(upper == 1.0, (right, left), (left, right))
    if within == 0.0 or beyond == 0.0:
        return where(beyond == 0.0, exp(log_rest - log_tail), -1.0) / total
    # In the bin of x, its own weight would cancel between the two.
    sides = total_of(weights, 0, i, 1), total_of(weights, weights.size - 1, i, -1)
    near, far = where(upper == 1.0, (sides[1], sides[0]), sides)
    return times_or_zero(within * (far / total) - beyond * (near / total), exp(-log_tail)) / total


@LAW.formula
def tail_score_value(
    x: float,
    upper: float,
    log_tail: float,
    log_rest: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    if has_empty_tail(log_tail, log_rest):
        return no_slope(x)
    hazard = exp(log_prob(x, weights, edges, peak, total, log_total) - log_tail)
    return where(upper == 1.0, -hazard, hazard)


@LAW.formula
def tail_score_edges(
    k: float,
    x: float,
    upper: float,
    log_tail: float,
    log_rest: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    """To move an edge is to move x the other way, the more so the nearer x is to it."""
    slope = tail_score_value(x, upper, log_tail, log_rest, weights, edges, peak, total, log_total)
    if not abs(slope) > 0.0:
        return slope
    own = bin_of(x, weights, edges)
    nearness = where(k == own, edges[own + 1] - x, where(k == own + 1, x - edges[own], 0.0))
    return -times_or_zero(slope, nearness / width_of(edges, own))


@scalar
def _with_entropy(weights: Row, edges: Row) -> tuple[float, float, float, float]:
    peak, total, log_total = norm_of(weights, edges)
    nats = entropy(weights, edges, peak, total, log_total) if peak == peak else NAN
    return peak, total, log_total, nats


@LAW.formula_with(prepare=_with_entropy)
def entropy_score_weights(
    k: float, weights: Row, edges: Row, peak: float, total: float, log_total: float, nats: float
) -> float:
    return (-log_height(int(k), weights, edges, peak, log_total) - nats) / total


@LAW.formula
def entropy_score_edges(
    k: float, weights: Row, edges: Row, peak: float, total: float, log_total: float
) -> float:
    """The density before the edge, less that after it."""
    i = int(k)
    before = weights[i - 1] / total / width_of(edges, i - 1) if i > 0 else 0.0
    return before - (weights[i] / total / width_of(edges, i) if i < weights.size else 0.0)
