"""The divergence between two truncated normals, worked in the frame of p.

There u is the offset from p's mode, and the log of q's density over p's is a constant plus the tilt
`linear·u + quadratic·u²`. The closed form is a difference of entropies, which cancels for close
laws, and any two laws are close on a narrow interval. For those, and for the covariances in the
gradient, a fixed rule integrates the tilt under p.
"""

from __future__ import annotations

from numbadist._compiler.jit import routine, scalar
from numbadist._families.continuous.truncated_normal.density import centres
from numbadist._families.continuous.truncated_normal.frame import (
    in_units,
    masses,
    mode,
    moments,
    over_variance,
    shape_of,
    sides,
)
from numbadist._families.continuous.truncated_normal.summaries import reach_of
from numbadist._kl.fused import Divergence
from numbadist._math.elementary import LOG_2, exp, log, log1p, maximum, minimum, times_or_zero
from numbadist._math.normal_slice import fall
from numbadist._math.primitives import INF, split_exponent, where
from numbadist._math.quadrature import NODES, WEIGHTS
from numbadist._math.removable import exprel_secant

Params = tuple[float, float, float, float]
Pair = tuple[float, float]
_POINTS = NODES.size
_MILD_TILT = 4.0
"""Up to this tilt, q has no mass to speak of beyond p's reach."""
_CLOSE = 0.05
"""Above this divergence the closed form loses no more than two digits."""


@routine
def _masses(d: Params) -> tuple[float, float, float, float]:
    """The frame's shape, and the whole area under its curve."""
    zoom, slope, steepness, left, right = masses(*d)
    return zoom, slope, steepness, left + right


@routine
def _moments(d: Params) -> tuple[float, float, float]:
    return moments(*d)


@routine
def _centres(d: Params) -> tuple[float, float, float, float, float, float, float]:
    return centres(*d)


@routine
def _log_area_ratio(a: Params, b: Params) -> float:
    """Of the curves that peak at 1. Their units are powers of two, which divide exactly."""
    first, second = _masses(a), _masses(b)
    doublings = split_exponent(second[0])[0] - split_exponent(first[0])[0]
    return log(first[3] / second[3]) + 3.0 * LOG_2 * doublings


@routine
def _beyond(
    q: Params, low: float, high: float, inner: Params, origin: Pair
) -> tuple[float, float, float]:
    """q's integrals of 1, u and u² from `low` to `high`, over its mass on the interval of `inner`.

    `origin` is p's mode and zoom, which define u.
    """
    if not low < high:
        return 0.0, 0.0, 0.0
    peak, outer = mode(*q), (q[0], q[1], low, high)
    zoom, slope, steepness = shape_of(*q)
    here = fall(in_units(abs(mode(*inner) - peak), zoom), slope, steepness)
    there = fall(in_units(abs(mode(*outer) - peak), zoom), slope, steepness)
    odds, (first, second, _) = exp(_log_area_ratio(outer, inner) + (here - there)), _moments(outer)
    start = in_units(mode(*outer) - origin[0], origin[1])
    unit = in_units(1.0, origin[1] / shape_of(*outer)[0])
    square = start * (start + 2.0 * first * unit) + second * unit * unit
    return odds, times_or_zero(odds, start + first * unit), times_or_zero(odds, square)


@scalar
def _tilt(p: Params, q: Params, peak: float, zoom: float) -> Pair:
    own, other = 1.0 / in_units(p[1], zoom), 1.0 / in_units(q[1], zoom)
    slope = over_variance(peak - p[0], p[1], zoom)
    if not 0.5 * q[1] < p[1] < 2.0 * q[1]:
        return slope - over_variance(peak - q[0], q[1], zoom), 0.5 * (own - other) * (own + other)
    change = (q[1] - p[1]) / q[1] * (1.0 + p[1] / q[1])  # 1 - (p's scale over q's)²
    return slope * change + over_variance(q[0] - p[0], q[1], zoom), 0.5 * own * own * change


@scalar
def _tilt_at(u: float, tilt: Pair) -> float:
    return u * (tilt[0] + tilt[1] * u)


@routine
def _integrals(
    reaches: Pair, shape: Pair, tilt: Pair, means: tuple[float, float, float]
) -> tuple[float, float, float, float, float]:
    """With t for the tilt less its mean, five means under p.

    They are that of exp(t) - 1, and the covariances of t, and then of exp(t), with u and with u².
    """
    area = excess = t_u = t_square = exp_u = exp_square = 0.0
    for side in range(2):
        for i in range(_POINTS):
            distance = reaches[side] * NODES[i]
            weight = reaches[side] * WEIGHTS[i] * exp(-fall(distance, shape[0], shape[1]))
            u = where(side == 0, -distance, distance)
            t, off, square_off = _tilt_at(u, tilt) - means[2], u - means[0], u * u - means[1]
            bend = t * t * exprel_secant(t)  # exp(t) - 1 - t, which is never negative
            area += weight
            excess += weight * bend
            t_u += weight * t * off
            t_square += weight * t * square_off
            exp_u += weight * (t + bend) * off
            exp_square += weight * (t + bend) * square_off
    return excess / area, t_u / area, t_square / area, exp_u / area, exp_square / area


@scalar
def _scores(d: Params, peak: float, zoom: float, by_u: float, by_square: float) -> Pair:
    """From a linear function's values at u and at u², those at the scores of `loc` and `scale`."""
    unit = 1.0 / in_units(d[1], zoom)
    by_fall = over_variance(peak - d[0], d[1], zoom) * by_u + 0.5 * by_square * unit * unit
    return over_variance(by_u, d[1], zoom), 2.0 * by_fall / d[1]


@scalar
def divergence(p: Params, q: Params) -> Divergence:
    if p[2] < q[2] or p[3] > q[3]:
        return INF, (0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 0.0)
    zoom, slope, steepness, offset, mean_fall, at_low, at_high = _centres(p)
    q_zoom, q_slope, q_steepness, q_offset, q_fall, q_at_low, q_at_high = _centres(q)
    peak, (first, second, _) = mode(*p), _moments(p)

    # The closed form. Both terms of q's mean fall under p are positive.
    gap = (peak - mode(*q)) + offset
    unit = 1.0 / in_units(q[1], zoom)  # p's, over q's scale
    crossed = fall(in_units(abs(gap), q_zoom), q_slope, q_steepness)
    crossed += 0.5 * (second - first * first) * unit * unit
    value = _log_area_ratio(q, p) + (crossed - mean_fall)
    by_q_loc, by_q_scale = (q_offset - gap) / q[1] / q[1], 2.0 * (q_fall - crossed) / q[1]

    tilt, (left, right) = _tilt(p, q, peak, zoom), sides(p[0], p[1], p[2], p[3], zoom)
    mean_tilt, reach = tilt[0] * first + tilt[1] * second, reach_of(slope, steepness)
    reaches = minimum(left, reach), minimum(right, reach)
    excess, t_u, t_square, exp_u, exp_square = _integrals(
        reaches, (slope, steepness), tilt, (first, second, mean_tilt)
    )
    furthest = maximum(reaches[0], reaches[1])
    if value < _CLOSE and furthest * (abs(tilt[0]) + abs(tilt[1]) * furthest) < _MILD_TILT:
        # The divergence from q on p's interval, and then the mass that q has outside that.
        inner = (q[0], q[1], p[2], p[3])
        below = _beyond(q, q[2], p[2], inner, (peak, zoom))
        above = _beyond(q, p[3], q[3], inner, (peak, zoom))
        odds = below[0] + above[0]
        value = log1p(excess) + log1p(odds)
        # How much greater the means of u and u² are under q. On p's interval it is p times exp(t).
        shift = exp_u / (1.0 + excess) + (below[1] + above[1] - odds * first)
        spread = exp_square / (1.0 + excess) + (below[2] + above[2] - odds * second)
        by_q_loc, by_q_scale = _scores(q, peak, zoom, shift / (1.0 + odds), spread / (1.0 + odds))

    by_p = _scores(p, peak, zoom, 0.0 - t_u, 0.0 - t_square) + (
        times_or_zero(at_low, 1.0 + _tilt_at(-left, tilt) - mean_tilt),
        0.0 - times_or_zero(at_high, 1.0 + _tilt_at(right, tilt) - mean_tilt),
    )
    return value, by_p, (by_q_loc, by_q_scale, 0.0 - q_at_low, q_at_high)
