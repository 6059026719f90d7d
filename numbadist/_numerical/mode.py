"""The highest of the peaks that are climbed from the anchors and from some quantiles."""

from __future__ import annotations

from numbadist._compiler.jit import routine, scalar
from numbadist._math.elementary import EPSILON, HUGE, TINY, log, maximum, minimum
from numbadist._math.primitives import INF, NAN, floor, where
from numbadist._numerical.integrand import Density, Numbers
from numbadist._numerical.walk import quantile

_STARTS = 32


@scalar
def _height(density: Density, x: float) -> float:
    return density.log_and_slope(x, density.params)[0]


@routine
def _rises(density: Density, x: float, direction: float) -> bool:
    value, slope = density.log_and_slope(x, density.params)
    if density.discrete:  # of two equal masses, the lower is the mode
        gain = _height(density, x + direction) - value
        return (gain > 0.0) | ((gain == 0.0) & (direction < 0.0))
    return (direction * slope > 0.0) & (value > -INF)


@routine
def _climb(density: Density, start: float, direction: float) -> float:
    """Strides double until the density falls, and then the bracket halves."""
    inset, anchors = where(density.discrete, 0.5, 0.0), density.anchors
    low, high = maximum(anchors[0] + inset, -HUGE), minimum(anchors[1] - inset, HUGE)
    stride = maximum(8.0 * EPSILON * abs(start), where(density.discrete, 1.0, TINY))
    x = start + direction * where(density.discrete, inset * (start != floor(start)), stride)
    if not (x >= low) & (x <= high):
        return NAN
    behind, ahead, end = start, NAN, where(direction > 0.0, high, low)
    for _ in range(4400):
        if (x != end) & _rises(density, x, direction):
            behind = x
        else:
            ahead = x
        if ahead == ahead:
            x = 0.5 * behind + 0.5 * ahead
            x = where(density.discrete, floor(x), x)
            if not (x > minimum(behind, ahead)) & (x < maximum(behind, ahead)):
                break
        else:
            x, stride = minimum(maximum(x + direction * stride, low), high), 2.0 * stride
    # A jump may lie between the two.
    higher = _height(density, ahead) > _height(density, behind)
    return where(density.discrete | higher | (ahead == end), ahead, behind)


@routine
def mode(density: Density, at_rest: Numbers, whole: float) -> float:
    """`at_rest` has a 0 for each anchor, and `whole` is the log of all the mass."""
    best, highest, count = NAN, -INF, len(density.anchors)
    for k in range(count + _STARTS):
        if k < count:
            start = density.anchors[k]
        else:
            level = log((k - count + 0.5) / _STARTS) + whole
            start = quantile(density, at_rest, level, False, whole)
            if start != start:
                return NAN
        for direction in (-1.0, 1.0):
            x = _climb(density, start, direction)
            height = _height(density, x)
            if (height != height) & (x == x):  # as a formula may be at an end
                height = _height(density, x - direction * maximum(8.0 * EPSILON * abs(x), TINY))
            if (x == x) & (height > highest):
                best, highest = x, height
    return best
