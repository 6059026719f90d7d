"""The truncated normal's tails, their gradients, and the motion of a quantile."""

from __future__ import annotations

from numbadist._compiler.jit import scalar
from numbadist._families.continuous.truncated_normal.density import prob
from numbadist._families.continuous.truncated_normal.frame import (
    LAW,
    in_units,
    masses,
    mode,
    moments,
    over_variance,
    sides,
)
from numbadist._math.elementary import exp, log, maximum, minimum, times_or_zero
from numbadist._math.normal_slice import fall, slice_moments
from numbadist._math.primitives import NAN, muladd, where
from numbadist._math.tail import Tail, TailGradient, tail_probability


@scalar
def any_tail(
    x: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    zoom: float,
    slope: float,
    steepness: float,
    left: float,
    right: float,
) -> Tail:
    factor, exponent, upper = tail(x, loc, scale, low, high, zoom, slope, steepness, left, right)
    if factor == factor:
        return factor, exponent, upper
    # An area too small for the unit is that of a flat sliver, or of a cliff.
    u = in_units(abs(x - mode(loc, scale, low, high)), zoom)
    log_length = log(where(upper, high - x, x - low)) + 3.0 * log(zoom)
    log_area = minimum(log_length, -log(muladd(u * steepness, steepness, slope)))
    return 1.0 / (left + right), exponent + log_area, upper


@scalar
def _area_to_sum(
    x: float,
    offset: float,
    low: float,
    high: float,
    shape: tuple[float, float, float],
    left: float,
    right: float,
) -> tuple[bool, float, float, float]:
    """The slice that a small tail needs: (whether it lies inward of x, width, slope, x's fall).

    An inward slice runs from the mode to x, and the tail also holds all that is behind the mode.
    """
    zoom, slope, steepness = shape
    upper, u = offset > 0.0, in_units(abs(offset), zoom)
    drop = fall(u, slope, steepness)
    # Past a fall of ¼ the outer part is never near 1. Short of it, a lesser area may lie inward.
    inward = (drop < 0.25) & (where(upper, left, right) + u < 0.5 * (left + right))
    width = where(inward, u, in_units(where(upper, high - x, x - low), zoom))
    return inward, width, where(inward, slope, muladd(u * steepness, steepness, slope)), drop


@LAW.formula_with(prepare=masses, fallback=any_tail)
def tail(
    x: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    zoom: float,
    slope: float,
    steepness: float,
    left: float,
    right: float,
) -> Tail:
    offset = x - mode(loc, scale, low, high)
    inward, width, edge_slope, drop = _area_to_sum(
        x, offset, low, high, (zoom, slope, steepness), left, right
    )
    upper, mass = offset > 0.0, left + right
    area = slice_moments(width, edge_slope, steepness)[0] + where(
        inward, where(upper, left, right), 0.0
    )
    return where(area > 1e-300, area / mass, NAN), where(inward, 0.0, -drop), upper != inward


@scalar
def _tail_statistics(
    x: float, loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float]:
    """What the derivatives of `tail` are made of, in units.

    They are its area over the height at x, how far its means of the offset and of the fall exceed
    the law's, and the log of the height at its own bound over that at x.
    """
    zoom, slope, steepness, left, right = masses(loc, scale, low, high)
    offset = x - mode(loc, scale, low, high)
    inward, width, edge_slope, drop = _area_to_sum(
        x, offset, low, high, (zoom, slope, steepness), left, right
    )
    below, above = sides(loc, scale, low, high, zoom)
    back, behind = where(
        offset > 0.0,
        (below, slice_moments(below, slope, steepness)),
        (above, slice_moments(above, slope, steepness)),
    )
    outer = slice_moments(width, edge_slope, steepness)
    inner = outer[0] + behind[0], outer[1] - behind[1], outer[2] + behind[2]
    area, first, second = where(inward, inner, outer)
    # A law with anything behind its mode has no slope there, so the signs in `first` do no harm.
    own_fall = muladd(0.5 * second * steepness, steepness, edge_slope * first)
    distance, mean_fall = where(area > 0.0, (first / area, own_fall / area), (0.0, 0.0))
    distance += where(inward, 0.0, in_units(abs(offset), zoom))
    law_offset, _, law_fall = moments(loc, scale, low, high)
    return (
        area * where(inward, exp(drop), 1.0),
        where(offset > 0.0, distance, -distance) - law_offset,
        where(inward, 0.0, drop) + (mean_fall - law_fall),
        where(inward, drop - fall(back, slope, steepness), -fall(width, edge_slope, steepness)),
    )


@LAW.formula_with(prepare=masses)
def grad_tail(
    x: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    zoom: float,
    slope: float,
    steepness: float,
    left: float,
    right: float,
) -> TailGradient:
    smaller = any_tail(x, loc, scale, low, high, zoom, slope, steepness, left, right)
    extent, extra_offset, extra_fall, log_height = _tail_statistics(x, loc, scale, low, high)
    upper, root = smaller[2], exp(0.5 * log_height)
    sliver, cliff = 1.0 / where(upper, high - x, x - low), abs(x - loc) / scale / scale
    hazard = where(extent > 1e-300, in_units(1.0 / extent, zoom), maximum(sliver, cliff))
    # Its own bound adds to both the tail and the whole, and the other bound to the whole alone.
    own = times_or_zero(hazard, root) * root * tail_probability(smaller, not upper)
    other = prob(
        where(upper, low, high), loc, scale, low, high, zoom, slope, steepness, left, right
    )
    by_rest = where(upper, (other, own, -hazard), (-own, -other, hazard))
    return smaller, (over_variance(extra_offset, scale, zoom), 2.0 * extra_fall / scale) + by_rest


@scalar
def velocity(
    x: float, loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float]:
    """The gradient of x at a fixed cdf: `grad_tail` over the hazard, which may be infinite."""
    zoom, slope, steepness, left, right = masses(loc, scale, low, high)
    smaller = any_tail(x, loc, scale, low, high, zoom, slope, steepness, left, right)
    extent, extra_offset, extra_fall, log_height = _tail_statistics(x, loc, scale, low, high)
    upper, (below, above) = smaller[2], sides(loc, scale, low, high, zoom)
    own = exp(log_height) * tail_probability(smaller, not upper)
    other = extent / (left + right) * exp(-fall(where(upper, below, above), slope, steepness))
    pull = where(upper, extent, -extent) * steepness
    by_bounds = where(upper, (other, own), (own, other))
    return (pull * steepness * extra_offset, 2.0 * pull * extra_fall) + by_bounds
