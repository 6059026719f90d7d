"""The truncated normal's parameters, and the frame in which its formulas work.

Everything is measured from the mode, in a unit near the law's own spread: the least of the scale,
the width and scale²/|mode - loc|. On both sides the density is then a `normal_slice` of moderate
shape, however distant or narrow the interval is.
"""

from __future__ import annotations

from typing import Any

from numbadist._compiler.jit import scalar
from numbadist._core.domains import Relation
from numbadist._core.law import Law
from numbadist._math.elementary import exp, maximum, minimum
from numbadist._math.normal_slice import REACH, fall, slice_moments
from numbadist._math.primitives import floor, muladd, power_of_two, split_exponent, where
from numbadist._math.removable import exprel


def _ordered(loc: Any, scale: Any, low: Any, high: Any) -> Any:
    return low < high


LAW: Law = Law("TruncatedNormal")
ORDER = Relation("low must be less than high", _ordered, scalar(_ordered))


@LAW.formula
def closed_ends() -> tuple[bool, bool]:
    return True, True


@LAW.formula
def mode(loc: float, scale: float, low: float, high: float) -> float:
    return minimum(maximum(loc, low), high)


@scalar
def shape_of(loc: float, scale: float, low: float, high: float) -> tuple[float, float, float]:
    """(zoom, slope, steepness). The unit, which need not be a float, is the power of two zoom⁻³."""
    distance = abs(mode(loc, scale, low, high) - loc)
    log_scale, log_distance = split_exponent(scale)[0], split_exponent(distance)[0]
    log_unit = minimum(log_scale, 2.0 * log_scale - log_distance)
    zoom = power_of_two(floor(minimum(log_unit, split_exponent(high - low)[0]) / -3.0))
    # The floors change no result, and keep 0 from meeting ∞.
    slope = maximum(over_variance(distance, scale, zoom), 1e-300)
    return zoom, slope, maximum(1.0 / (scale * zoom * zoom * zoom), 1e-200)


@scalar
def in_units(length: float, zoom: float) -> float:
    return length * zoom * zoom * zoom


@scalar
def from_units(length: float, zoom: float) -> float:
    return length / zoom / zoom / zoom


@scalar
def over_variance(length: float, scale: float, zoom: float) -> float:
    """length·unit/scale²."""
    return length / (scale * zoom) / zoom / (scale * zoom)


@scalar
def sides(loc: float, scale: float, low: float, high: float, zoom: float) -> tuple[float, float]:
    peak = mode(loc, scale, low, high)
    return in_units(peak - low, zoom), in_units(high - peak, zoom)


@scalar
def masses(
    loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float, float]:
    """The shape, then the areas on each side of the mode under a curve that peaks at 1."""
    zoom, slope, steepness = shape_of(loc, scale, low, high)
    left, right = sides(loc, scale, low, high, zoom)
    below, above = slice_moments(left, slope, steepness), slice_moments(right, slope, steepness)
    return zoom, slope, steepness, below[0], above[0]


@scalar
def moments(loc: float, scale: float, low: float, high: float) -> tuple[float, float, float]:
    """The means of the offset from the mode in units, of its square, and of the fall."""
    zoom, slope, steepness = shape_of(loc, scale, low, high)
    left, right = sides(loc, scale, low, high, zoom)
    below, above = slice_moments(left, slope, steepness), slice_moments(right, slope, steepness)
    # About an inner mode the two sides cancel, and what remains is the gap between the end heights.
    left, right = minimum(left, REACH), minimum(right, REACH)
    spread = 0.5 * (right - left) * (right + left)
    inner = spread * exprel(-abs(spread) * steepness * steepness)
    inner *= exp(-fall(minimum(left, right), 0.0, steepness))
    first = where((low < loc) & (loc < high), inner, above[1] - below[1])
    mass, second = below[0] + above[0], below[2] + above[2]
    drop = muladd(0.5 * second * steepness, steepness, slope * (below[1] + above[1]))
    return first / mass, second / mass, drop / mass
