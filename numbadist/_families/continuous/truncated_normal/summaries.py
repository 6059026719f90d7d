"""The truncated normal's moments and entropy."""

from __future__ import annotations

from numbadist._compiler.jit import routine, scalar
from numbadist._families.continuous.truncated_normal.density import centres, log_normaliser
from numbadist._families.continuous.truncated_normal.frame import (
    LAW,
    from_units,
    masses,
    mode,
    moments,
    over_variance,
    shape_of,
    sides,
)
from numbadist._math.elementary import exp, minimum, times_or_zero
from numbadist._math.normal_slice import fall
from numbadist._math.primitives import muladd, sqrt, where
from numbadist._math.quadrature import gauss_legendre

# An integral stops where the log density has fallen this far.
_DEPTH = 44.0


@LAW.formula
def mean(loc: float, scale: float, low: float, high: float) -> float:
    offset = from_units(moments(loc, scale, low, high)[0], shape_of(loc, scale, low, high)[0])
    return mode(loc, scale, low, high) + offset


@LAW.formula
def stddev(loc: float, scale: float, low: float, high: float) -> float:
    first, second, _ = moments(loc, scale, low, high)
    return from_units(sqrt(second - first * first), shape_of(loc, scale, low, high)[0])


@LAW.formula
def entropy(loc: float, scale: float, low: float, high: float) -> float:
    return log_normaliser(loc, scale, low, high)[3] + moments(loc, scale, low, high)[2]


@scalar
def _fall_product(
    u: float, slope: float, steepness: float, mean_fall: float, centre: float, squared: bool
) -> float:
    """The curve, times the fall's deviation, times that again or else u's."""
    drop = fall(u, slope, steepness)
    deviation = (drop - mean_fall) / muladd(steepness, steepness, slope)  # so as not to underflow
    return exp(-drop) * deviation * where(squared, deviation, u - centre)


_integral = gauss_legendre(_fall_product)


@scalar
def reach_of(slope: float, steepness: float) -> float:
    """How far from the mode an integral need go."""
    return 2.0 * _DEPTH / (slope + sqrt(slope * slope + 2.0 * _DEPTH * steepness * steepness))


@routine
def _side_integral(
    width: float, slope: float, steepness: float, mean_fall: float, centre: float, squared: bool
) -> float:
    reach = reach_of(slope, steepness)
    return _integral(0.0, minimum(width, reach), (slope, steepness, mean_fall, centre, squared))


@LAW.formula
def grad_entropy(
    loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float]:
    zoom, slope, steepness, _, mean_fall, at_low, at_high = centres(loc, scale, low, high)
    left, right = sides(loc, scale, low, high, zoom)
    by_low = -times_or_zero(at_low, 1.0 + fall(left, slope, steepness) - mean_fall)
    by_high = times_or_zero(at_high, 1.0 + fall(right, slope, steepness) - mean_fall)

    # The other two are the covariances of the fall with their scores. Closed forms would cancel.
    centre = moments(loc, scale, low, high)[0]
    size, mass = muladd(steepness, steepness, slope), masses(loc, scale, low, high)
    share = size / (mass[3] + mass[4])
    with_offset = _side_integral(
        right, slope, steepness, mean_fall, centre, False
    ) - _side_integral(left, slope, steepness, mean_fall, -centre, False)
    with_fall = _side_integral(right, slope, steepness, mean_fall, 0.0, True) + _side_integral(
        left, slope, steepness, mean_fall, 0.0, True
    )
    by_loc, by_scale = (
        over_variance(with_offset * share, scale, zoom),
        2.0 * with_fall * share / scale * size,
    )

    # A shift of all three changes nothing, which gives whichever of them has cancelled.
    if loc <= low:
        by_low = -(by_loc + by_high)
    elif loc >= high:
        by_high = -(by_loc + by_low)
    elif high - low > scale:
        by_loc = -(by_low + by_high)
    return by_loc, by_scale, by_low, by_high
