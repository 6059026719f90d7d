"""The mass that a univariate law gives a window, however far out or narrow that is.

It is a difference of two tails, taken in logs and on the side where they are smaller. Where that
would cancel, the density is integrated or summed instead.
"""

from __future__ import annotations

import contextlib
from typing import NamedTuple

import numpy as np

from numbadist._core.arraymath import aligned, beside, elementwise, weighted
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution
from numbadist._core.domains import I64
from numbadist._engine.backend import Array
from numbadist._math.elementary import ULP, expm1, log, maximum, minimum
from numbadist._math.primitives import INF, where
from numbadist._wrappers.control import Arrays, redone, sums_of_exponentials
from numbadist._wrappers.inner import Side, log_tails, peak_of, scaled, tail_scores
from numbadist._wrappers.quadrature import clenshaw_curtis

_RULE = clenshaw_curtis(16)
_NODES, _MOST_TERMS = len(_RULE[0]), 64
# An inner tail may be this many roundings off, so a quadrature may disagree with it by as much.
_LENIENCE = 2.0**12


class Edge(NamedTuple):
    x: Array
    log_cdf: Array
    log_sf: Array


def edge(d: Distribution, x: Array) -> Edge:
    return Edge(x, *log_tails(d, x))


def slopes_at(d: Distribution, at: Edge) -> Gradient:
    """The gradient of the log of the smaller tail, in the parameters."""
    found = tail_scores(d, at.x, at.log_sf < at.log_cdf)
    return {name: g for name, g in found.items() if name != "value"}


def on_side(upper: Side, below: Array, above: Array, of_smaller: Gradient) -> Gradient:
    """The tails sum to 1, so the gradient of the larger one's log follows from the smaller's."""
    log_odds = -abs(below - above)
    factor = np.where((above < below) == upper, log_odds > -np.inf, -np.exp(log_odds))
    return scaled(of_smaller, np.where(np.isnan(log_odds), np.nan, factor))


@elementwise
def _difference(
    below_start: float, above_start: float, below_stop: float, above_stop: float
) -> tuple[float, float]:
    """From log tails: the log mass; and the larger term if the two have cancelled, or else -inf."""
    lower = below_stop <= above_start
    whole, rest = where(lower, below_stop, above_start), where(lower, below_start, above_stop)
    share = -expm1(minimum(rest - whole, 0.0))
    cancels = share < minimum(maximum(-whole, 1.0) / 64.0, 0.5)
    return where(whole == -INF, whole, whole + log(share)), where(cancels, whole, -INF)


def _node(j: Array, start: Array, stop: Array) -> tuple[Array, Array, Array]:
    """Of the rule, repeated: a point from start to stop, and its fine and coarse weights."""
    place = (j % _NODES).astype(I64)
    node, fine, coarse = (beside(start, column).take(place) for column in _RULE)
    return np.minimum(start + (stop - start) * node, stop), fine, coarse


def _point_of_integral(j: Array, start: Array, cut: Array, stop: Array) -> Arrays:
    """The rule is applied from `cut` to `stop`, and then from `start` to `cut`."""
    low, high = np.where(j < _NODES, cut, start), np.where(j < _NODES, stop, cut)
    (x, fine, coarse), part = _node(j, low, high), (high - low) / (stop - start)
    return x, fine * part, coarse * part


def _point_of_sum(j: Array, start: Array, stop: Array) -> Arrays:
    """A long sum is the integral of the line through its terms, plus half of the first and last."""
    count, (x, *weights) = stop - start, _node(j, start + 1, stop)
    left, is_end, few = np.floor(x), j >= 2 * _NODES, stop - start <= _MOST_TERMS
    share = np.where(j < _NODES, 1 - (x - left), x - left) * (count - 1)
    k = np.where(is_end, np.where(j == 2 * _NODES, start + 1, stop), left + (j >= _NODES))
    weights = [np.where(few, 1.0, np.where(is_end, 0.5, w * share)) / count for w in weights]
    return np.where(few, start + 1 + j, k), *weights


def _direct(
    d: Distribution,
    wanted: Array,
    start: Array,
    stop: Array,
    rough: Array,
    log_term: Array,
    names: list[str],
) -> tuple[Array, Array, Arrays]:
    """Where it beats the `rough` log mass, its own, and the mean scores of these names."""
    width, whole = stop - start, d._kind is int
    peak = None if whole else peak_of(d)
    cut = start if peak is None else beside(start, peak)
    cut = np.where((start < cut) & (cut < stop), cut, start)
    if whole:
        count = np.where(width <= _MOST_TERMS, width, 2.0 * _NODES + 2)
    else:
        count = np.where(cut > start, 2.0 * _NODES, 1.0 * _NODES)
    count = np.where(wanted, count, 1.0)

    def terms(j: Array) -> tuple[Array, Arrays]:
        x, fine, coarse = (
            _point_of_sum(j, start, stop) if whole else _point_of_integral(j, start, cut, stop)
        )
        scores = scaled(d.grad_log_prob(x), fine) if names else {}
        height = np.where((j < count) & (fine > 0), d.log_prob(x), -np.inf)
        return height, [fine, coarse, *(scores[name] for name in names)]

    height, (total, coarse, *scores) = sums_of_exponentials(count, terms)
    found = height + np.log(total) + np.log(width)
    # The log of a tail is rounded in proportion to its size, and the difference keeps that error.
    error = 2 * ULP * np.maximum(-log_term, 1.0) * np.exp(log_term - found)
    agrees = abs(np.expm1(rough - found)) <= _LENIENCE * error
    better = wanted & agrees & (abs(coarse / total - 1) <= error)
    return better, found, [score / aligned(total, score.ndim) for score in scores]


def _cancels(d: Distribution, start: Edge, stop: Edge, log_term: Array) -> Array:
    can_sum = d._kind is int or not d.support.is_discrete
    return (log_term > -np.inf) & (start.x < stop.x) & can_sum


def log_mass(d: Distribution, start: Edge, stop: Edge) -> Array:
    """log P(start < X ≤ stop). For a law of integers, both are whole."""
    rough, log_term = _difference(*start[1:], *stop[1:])

    def summed(narrow: Array, a: Array, b: Array, log_term: Array, rough: Array) -> Arrays:
        better, found, _ = _direct(d, narrow, a, b, rough, log_term, [])
        return [np.where(better, found, rough)]

    narrow = _cancels(d, start, stop, log_term)
    return redone(d.batch_shape, narrow, summed, [rough], start.x, stop.x, log_term)[0]


def grad_log_mass(
    d: Distribution, start: Edge, stop: Edge, total: Array, of_start: Gradient, of_stop: Gradient
) -> Gradient:
    """The derivatives of `total`, which is `log_mass`, from `slopes_at` either edge.

    Both edges have the shape of `total`.
    """
    upper = start.log_sf < stop.log_cdf
    of_start, of_stop = on_side(upper, *start[1:], of_start), on_side(upper, *stop[1:], of_stop)
    odds = np.exp(np.where(upper, stop.log_sf, start.log_cdf) - total)  # of the rest to the window
    gradient = {}
    for name, a in of_start.items():
        side, b = aligned(upper, a.ndim), of_stop[name]
        whole, rest = np.where(side, a, b), np.where(side, b, a)
        gradient[name] = whole + weighted(aligned(odds, a.ndim), whole - rest)
    rough, log_term = _difference(*start[1:], *stop[1:])

    def averaged(
        narrow: Array, a: Array, b: Array, rough: Array, log_term: Array, *old: Array
    ) -> Arrays:
        """The derivative is the mean score over the window."""
        better, _, means = _direct(d, narrow, a, b, rough, log_term, list(gradient))
        return [np.where(aligned(better, g.ndim), m, g) for m, g in zip(means, old, strict=True)]

    narrow = _cancels(d, start, stop, log_term) & bool(gradient)
    # A user's transform gives tails a gradient, but not the density.
    with contextlib.suppress(NotImplementedError):
        columns = start.x, stop.x, rough, log_term
        found = redone(d.batch_shape, narrow, averaged, list(gradient.values()), *columns)
        return dict(zip(gradient, found, strict=True))
    return gradient
