"""The integral or sum over one segment of a piece, with an estimate of its error.

Distances from the anchor are taken in logarithms. A pole and a power tail are then exponentials,
and a peak at the anchor is about 1 wide, however narrow it is in x.
"""

from __future__ import annotations

import math

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._math.elementary import (
    EPSILON,
    HUGE,
    LOG_2,
    exp,
    expm1,
    log,
    log1p,
    maximum,
    minimum,
    times_or_zero,
)
from numbadist._math.primitives import INF, copysign, floor, where
from numbadist._numerical.integrand import (
    DIVERGED,
    MASS,
    STEEP,
    Integrand,
    Numbers,
    Piece,
    Sum,
    merged,
    nothing,
    ratio_of,
    sample,
    term,
)

LONGEST_RUN = 32.0
"""So many terms of a discrete law are summed one by one."""
_ORDER, _LEAST_DECAY = 24, 1e-9


def _clenshaw_curtis(n: int) -> tuple[np.ndarray, ...]:
    """On [0, 1]: the nodes, the weights, and those of the last two Chebyshev coefficients."""
    rows = [
        [math.cos(math.pi * j * k / n) * (1 if 0 < j < n else 0.5) * 2 / n for j in range(n + 1)]
        for k in range(n + 1)
    ]
    integrals = {k: (1 if 0 < k < n else 0.5) / (1 - k * k) for k in range(0, n + 1, 2)}
    weights = [math.fsum(rows[k][j] * area for k, area in integrals.items()) for j in range(n + 1)]
    nodes = [math.sin(0.5 * math.pi * j / n) ** 2 for j in range(n + 1)]
    return tuple(map(np.array, (nodes, weights, rows[n], rows[n - 1])))


_NODES, _WEIGHTS, _LAST, _NEXT_TO_LAST = _clenshaw_curtis(_ORDER)
# A sum is the integral between half-integers, less these central differences at the upper limit,
# plus those at the lower (Euler and Maclaurin, in Gauss's form). The last one estimates the error.
_FIFTH = 367 / 967680 * np.array([-1, 5, -10, 10, -5, 1])
_DIFFERENCES = (
    np.array([0, 0, -1, 1, 0, 0]) / 24 - 17 / 5760 * np.array([0, -1, 3, -3, 1, 0]) + _FIFTH
)


@scalar
def log_width(piece: Piece, start: float, stop: float) -> float:
    """The width of a segment in the log of the distance."""
    near = where(piece.side > 0.0, start, stop)
    ratio = (stop - start) / abs(near - piece.anchor)
    return log1p(ratio)


@routine
def _count_with_mass(f: Integrand, y: float, start: float, stop: float) -> float:
    """A count near y within a segment, as a formula may give mass only to every tenth, say."""
    y = minimum(maximum(floor(y + 0.5), start + 0.5), stop - 0.5)
    inward = where(y - start < stop - y, 1.0, -1.0)
    for i in range(int(LONGEST_RUN)):
        count = y + inward * i
        if f.density.log_and_slope(f.sign * count, f.density.params)[0] > -INF:
            return count if start < count < stop else y
    return y


@routine
def _quadrature(f: Integrand, piece: Piece, start: float, stop: float) -> tuple[Sum, float]:
    """Also the log of an amount that the whole integral is likely to exceed."""
    near, width = where(piece.side > 0.0, start, stop), log_width(piece, start, stop)
    offset = near - piece.anchor
    top = hidden = before = -INF
    total = size = last = next_to_last = summit = rise = 0.0
    missing, jagged = False, f.density.discrete & (not f.density.smooth)
    for k in range(_ORDER + 1):
        t = width * _NODES[k]
        step = offset * expm1(t)
        y = _count_with_mass(f, near + step, start, stop) if jagged else near + step
        value, elasticity, weight = sample(f, piece, y, step - (y - near))
        value, fall = value + t, -1.0 - elasticity
        if value == -INF:
            missing, rise = True, 0.0
            continue
        if (rise > 0.0) & (fall > 0.0):  # a peak lies between two nodes, under one of the tangents
            gap = t - width * _NODES[k - 1]
            bound = maximum(before + rise * gap, value + fall * gap)
            if bound > maximum(before, value) + 1.0:
                hidden = maximum(hidden, bound)
        before, rise, factor = value, -fall, ratio_of(value, top)
        if value > top:
            steepness = abs(y - piece.anchor) if jagged else abs(fall)
            top, summit = value, abs(weight) / maximum(_ORDER / width, steepness)
            total, size = times_or_zero(factor, total), times_or_zero(factor, size)
            last, next_to_last = times_or_zero(factor, last), times_or_zero(factor, next_to_last)
        else:
            weight = times_or_zero(factor, weight)
        total, size = total + _WEIGHTS[k] * weight, size + _WEIGHTS[k] * abs(weight)
        last, next_to_last = last + _LAST[k] * weight, next_to_last + _NEXT_TO_LAST[k] * weight
    error, unit = 0.5 * width * (abs(last) + abs(next_to_last)), log(abs(offset))
    # A formula that stops may have overflowed, and one of integers is unknown between the nodes.
    if missing | jagged:
        error += 2.0 * _ORDER * _ORDER * size * (1.0 + width)
    found = Sum(top + unit, width * total, width * size, error)
    if hidden > -INF:
        found = merged(found, Sum(hidden + unit, 0.0, 0.0, width))
    return found, top + unit + log(minimum(summit, HUGE))


@routine
def _run(f: Integrand, piece: Piece, start: float, stop: float) -> Sum:
    found, y = nothing(), start + 0.5
    for _ in range(int(minimum(stop - start, LONGEST_RUN))):
        value, _, weight = sample(f, piece, y, 0.0)
        found, y = merged(found, term(value, weight)), y + 1.0
    return found


@routine
def _end_correction(f: Integrand, piece: Piece, limit: float, sign: float) -> Sum:
    found = nothing()
    for k in range(6):
        value, _, weight = sample(f, piece, limit + (k - 2.5), 0.0)
        found = merged(found, Sum(value, sign * _DIFFERENCES[k] * weight, 0.0, _FIFTH[k] * weight))
    return Sum(found.scale, found.total, 0.0, abs(found.error))


@routine
def _at_distance(f: Integrand, piece: Piece, distance: float) -> tuple[float, float, float]:
    """`sample`, for an integrand over the log of the distance."""
    y = piece.anchor + piece.side * distance
    value, elasticity, weight = sample(f, piece, y, piece.side * distance - (y - piece.anchor))
    return value + log(distance), elasticity + 1.0, weight


@scalar
def _mean_weight(weights: Numbers, decay: float, t: float) -> tuple[float, float]:
    """The mean of a weight over an exponential of that decay from t on, and a bound on its error.

    It is known at t = 0 and at three steps of log 2 back from there. It is taken to be a constant
    plus a power of the distance, or else a quadratic in the log of that. The mean may diverge.
    """
    w0, w1, w2, w3 = weights
    first, second, third = w0 - w1, (w0 - w1) - (w1 - w2), (w0 - w3) - 3.0 * (w1 - w2)
    growth = log(first / (w1 - w2)) / LOG_2
    if (abs(first) > 1e-9 * abs(w0)) & (abs(growth) > 0.2) & (abs(growth) <= HUGE):
        if not decay - growth > _LEAST_DECAY:
            return copysign(INF, first), 0.0
        power = exp(growth * t) * first / -expm1(-LOG_2 * growth)
        trend = power * growth / (decay - growth)
        return w0 + power * -expm1(-growth * t) + trend, abs(trend)
    steps, spread = (t + 1.0 / decay) / LOG_2, 1.0 / (decay * LOG_2)
    curve = 0.5 * (steps * (steps + 1.0) + spread * spread)
    reach = steps + spread + 1.0
    rounding = 16.0 * EPSILON * abs(w0)
    doubt = maximum(abs(third) - rounding, 0.0) * reach * reach * reach + rounding * curve
    return w0 + first * steps + second * curve, doubt


@routine
def _power_law(f: Integrand, piece: Piece, edge: float, nearer: float, farther: float) -> Sum:
    """Beyond the `edge` of quadrature, the density is taken to be the power that it is there.

    `nearer` is the end of the segment that is nearer to that edge.
    """
    outward, distance = (farther > nearer) == (piece.side > 0.0), abs(edge - piece.anchor)
    back = where(outward, 0.5, 2.0)
    value, elasticity, w0 = _at_distance(f, piece, distance)
    if value < -STEEP:
        value, _, w0 = sample(f, piece, nearer, 0.0)
        return term(value, w0)
    inner_value, _, w1 = _at_distance(f, piece, back * distance)
    decay = where(outward, -elasticity, elasticity)
    rounding = 32.0 * EPSILON * (abs(value) + abs(log(distance)) * (1.0 + abs(decay)))
    misfit = maximum(abs((inner_value - value) / LOG_2 - decay) - rounding, 0.0)
    t, weight, doubt = abs(log(abs(nearer - piece.anchor)) - log(distance)), 1.0, 0.0
    if f.weight.kind != MASS:
        w2 = _at_distance(f, piece, back * back * distance)[2]
        w3 = _at_distance(f, piece, back * back * back * distance)[2]
        weight, doubt = _mean_weight((w0, w1, w2, w3), decay, t)
    if not (decay > _LEAST_DECAY) & (abs(weight) != INF):
        if not (misfit < 1e-6) & (value > -1e6):
            return Sum(value + 700.0, 0.0, 0.0, 1.0)
        return nothing() if w0 == 0.0 else term(DIVERGED, copysign(1.0, w0))
    width = log_width(piece, minimum(nearer, farther), maximum(nearer, farther))
    share = -expm1(-decay * where(width == width, width, INF)) / decay
    reach = 1.0 + t + 1.0 / decay
    error = share * (abs(weight) * misfit * reach * reach + doubt)
    return Sum(value - decay * t, share * weight, share * abs(weight), error)


@routine
def segment(f: Integrand, piece: Piece, start: float, stop: float) -> tuple[Sum, float]:
    """The total from `start` to `stop`, which may not straddle `piece.first` or `piece.last`.

    Also the log of an amount that the whole is likely to exceed.
    """
    if f.density.discrete & (stop - start <= LONGEST_RUN):
        return _run(f, piece, start, stop), -INF
    if stop <= piece.first:
        return _power_law(f, piece, piece.first, stop, start), -INF
    if start >= piece.last:
        return _power_law(f, piece, piece.last, start, stop), -INF
    found, seen = _quadrature(f, piece, start, stop)
    if f.density.discrete & f.density.smooth:
        found = merged(found, _end_correction(f, piece, start, 1.0))
        found = merged(found, _end_correction(f, piece, stop, -1.0))
    return found, seen
