"""The moments of weights that are spread over bins, or that lie on points.

Bin k runs from edge k to edge k + `span`, so a span of 0 makes the edges points.
"""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.events.kernel import Row
from numbadist._math.compensated import plus, settled
from numbadist._math.elementary import maximum
from numbadist._math.primitives import sqrt, where

Bins = tuple[Row, Row, int]
"""The weights, the edges and the span."""


@scalar
def middle(k: int, origin: float, bins: Bins) -> float:
    """The distance from an origin to the middle of bin k."""
    _, edges, span = bins
    return 0.5 * ((edges[k] - origin) + (edges[k + span] - origin))


@scalar
def _centre(bins: Bins, peak: float, total: float) -> tuple[float, float]:
    """The mean, as the middle of the heaviest bin and a distance from there."""
    weights, origin, distance = bins[0], 0.0, (0.0, 0.0)
    for k in range(weights.size):
        origin = where(weights[k] == peak, middle(k, 0.0, bins), origin)
    for k in range(weights.size):
        distance = plus(distance, weights[k] / total * middle(k, origin, bins))
    return origin, settled(distance)


@scalar
def mean_of(bins: Bins, total: float) -> float:
    weights, moment = bins[0], (0.0, 0.0)
    for k in range(weights.size):
        moment = plus(moment, weights[k] / total * middle(k, 0.0, bins))
    return settled(moment)


@scalar
def _part(
    k: int, centre: tuple[float, float], bins: Bins, total: float
) -> tuple[float, float, float]:
    """The root of a bin's share, its distance from the mean, and half its width."""
    weights, edges, span = bins
    root, half = (
        sqrt(np.float64(weights[k])) / sqrt(total),
        0.5 * (np.float64(edges[k + span]) - edges[k]),
    )
    return where(root > 0.0, (root, middle(k, centre[0], bins) - centre[1], half), (0.0, 0.0, 0.0))


@scalar
def shape_of(bins: Bins, peak: float, total: float) -> tuple[float, float, float]:
    """The standard deviation, the skewness and the kurtosis."""
    centre, unit = _centre(bins, peak, total), 0.0
    for k in range(bins[0].size):
        root, gap, half = _part(k, centre, bins, total)
        unit = maximum(unit, root * (abs(gap) + half))
    squares, third, fourth = (0.0, 0.0), 0.0, 0.0
    for k in range(bins[0].size):
        root, gap, half = _part(k, centre, bins, total)
        # The root goes into two factors of each term, which then neither overflows nor underflows.
        a, b, gap, half = root * gap / unit, root * half / unit, gap / unit, half / unit
        squares, third = plus(squares, a * a + b * b / 3.0), third + gap * (a * a + b * b)
        far, wide, both = a * gap, b * half, a * half
        fourth += far * far + 2.0 * both * both + 0.2 * wide * wide
    second = settled(squares)
    deviation = where(unit > 0.0, unit * sqrt(second), 0.0)
    return deviation, third / (second * sqrt(second)), fourth / (second * second) - 3.0
