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
from numbadist._core.domains import F64
from numbadist._engine.backend import Array
from numbadist._math.elementary import EPSILON, expm1, log, maximum, minimum
from numbadist._math.primitives import INF, where
from numbadist._wrappers.expectation import clenshaw_curtis
from numbadist._wrappers.gradients import tail_scores

_RULE = clenshaw_curtis(16)
_MOST_TERMS = 64
# An inner tail may be this many roundings off, so a quadrature may disagree with it by as much.
_LENIENCE = 2.0**12


class Edge(NamedTuple):
    x: Array
    log_cdf: Array
    log_sf: Array


def edge(d: Distribution, x: Array) -> Edge:
    return Edge(x, d.log_cdf(x), d.log_sf(x))


@elementwise
def _difference(
    below_start: float, above_start: float, below_stop: float, above_stop: float
) -> tuple[float, float]:
    """From log tails: the log mass, and the log of its error if it has cancelled, or else -inf."""
    lower = below_stop <= above_start
    whole, rest = where(lower, below_stop, above_start), where(lower, below_start, above_stop)
    share, roundings = -expm1(minimum(rest - whole, 0.0)), maximum(-whole, 1.0)
    cancels = share < minimum(roundings / 64.0, 0.5)
    error = where(cancels, whole + log(4.0 * EPSILON * roundings), -INF)
    return where(whole == -INF, whole, whole + log(share)), error


class _Sum(NamedTuple):
    log_mass: Array
    error: Array
    """Relative, and the difference from a coarser rule."""
    points: Array
    shares: Array


def _rule(start: Array, stop: Array) -> list[Array]:
    """Points from start to stop along a new first axis, and two sets of weights that sum to 1."""
    nodes, fine, coarse = (aligned(beside(start, part), start.ndim + 1) for part in _RULE)
    return [np.minimum(start + (stop - start) * nodes, stop), fine, coarse]


def _integer_rules(start: Array, stop: Array) -> list[list[Array]]:
    count, rules = stop - start, []
    few = count <= _MOST_TERMS
    if few.any():
        steps = beside(start, np.arange(1, max(int(np.where(few, count, 0).max()), 1) + 1))
        steps = aligned(steps, start.ndim + 1)
        weights = (few & (steps <= count)) / count
        rules.append([start + steps, weights, weights])
    if not few.all():
        # A sum is the integral of the line through its terms, plus half of the first and the last.
        points, fine, coarse = _rule(start + 1, stop)
        left, scale = np.floor(points), ~few * (count - 1) / count
        for whole, share in (left, 1 - (points - left)), (left + 1, points - left):
            rules.append([whole, fine * share * scale, coarse * share * scale])
        half = (~few / (2 * count))[None]
        rules.append([np.stack([start + 1, stop]), half, half])
    return rules


def _summed(d: Distribution, rules: list[list[Array]], width: Array) -> _Sum:
    columns = zip(*(np.broadcast_arrays(*rule) for rule in rules), strict=True)
    points, fine, coarse = map(np.concatenate, columns)
    logs = np.where(fine > 0, d.log_prob(points), -np.inf)
    peak = logs.max(0)
    heights = np.exp(logs - peak)
    total = (fine * heights).sum(0)
    error = abs((coarse * heights).sum(0) / total - 1)
    return _Sum(peak + np.log(total) + np.log(width), error, points, fine * heights / total)


def _direct(d: Distribution, start: Array, stop: Array, wanted: Array) -> _Sum:
    width = stop - start
    if d._kind is int:
        return _summed(d, _integer_rules(start, np.where(wanted, stop, start + 1)), width)
    found = _summed(d, [_rule(start, stop)], width)
    if (wanted & (found.error > 1e-12)).any():
        with contextlib.suppress(NotImplementedError):  # a density's kink is mostly at its mode
            mode = beside(start, d.mode)
            cut = np.where((start < mode) & (mode < stop), mode, start)
            halves = [_rule(start, cut), _rule(cut, stop)]
            for half, length in zip(halves, (cut - start, stop - cut), strict=True):
                half[1:] = [weights * (length / width) for weights in half[1:]]
            found = _summed(d, halves, width)
    return found


def _is_better(found: _Sum, log_mass: Array, log_error: Array) -> Array:
    error = np.exp(log_error - found.log_mass)
    agrees = abs(np.expm1(log_mass - found.log_mass)) <= _LENIENCE * error
    return agrees & (found.error <= error)


def _cancels(d: Distribution, start: Edge, stop: Edge, log_error: Array) -> Array:
    can_sum = d._kind is int or not d.support.is_discrete
    return (log_error > -np.inf) & (start.x < stop.x) & can_sum


def _rows_with(d: Distribution, wanted: Array, *columns: Array) -> tuple[Array, list[Array]]:
    """A batch cannot be indexed through the public interface, so whole rows are redone."""
    rows = wanted[None].any(tuple(range(-len(d.batch_shape), 0)))
    return rows, [np.broadcast_to(column, wanted.shape)[None][rows] for column in columns]  # type: ignore[return-value]


def log_mass(d: Distribution, start: Edge, stop: Edge) -> Array:
    """log P(start < X ≤ stop). For a law of integers, both are whole."""
    result, log_error = _difference(*start[1:], *stop[1:])
    if not (narrow := _cancels(d, start, stop, log_error)).any():
        return result
    rows, (a, b, narrow, old, log_error) = _rows_with(
        d, narrow, start.x, stop.x, narrow, result, log_error
    )
    found = _direct(d, a, b, narrow)
    result[None][rows] = np.where(narrow & _is_better(found, old, log_error), found.log_mass, old)
    return result


def grad_log_mass(d: Distribution, start: Edge, stop: Edge, total: Array) -> Gradient:
    """The derivatives of `total`, which is `log_mass`, in the parameters of `d`.

    Both edges have the shape of `total`.
    """
    upper = start.log_sf < stop.log_cdf
    of_whole = tail_scores(d, np.where(upper, start.x, stop.x), upper)
    of_rest = tail_scores(d, np.where(upper, stop.x, start.x), upper)
    odds = np.exp(np.where(upper, stop.log_sf, start.log_cdf) - total)  # of the rest to the window
    gradient = {
        name: g + weighted(aligned(odds, g.ndim), g - of_rest[name])
        for name, g in of_whole.items()
        if name != "value"
    }
    rough, log_error = _difference(*start[1:], *stop[1:])
    if not (narrow := _cancels(d, start, stop, log_error)).any():
        return gradient
    # The derivative is then the mean score over the window.
    rows, (a, b, narrow, rough, log_error) = _rows_with(
        d, narrow, start.x, stop.x, narrow, rough, log_error
    )
    found = _direct(d, a, b, narrow)
    narrow = narrow & _is_better(found, rough, log_error)
    try:
        partials = d.grad_log_prob(found.points)
    except NotImplementedError:  # a user's transform gives tails a gradient, but not the density
        return gradient
    for name, g in gradient.items():
        mean = weighted(aligned(found.shares, partials[name].ndim), partials[name]).sum(
            0, dtype=F64
        )
        g = g[None].copy()
        g[rows] = np.where(aligned(narrow, mean.ndim), mean, g[rows])
        gradient[name] = g[0]
    return gradient
