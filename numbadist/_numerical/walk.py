"""Adaptive integration that walks along the support, as a solver of differential equations does.

It keeps no list of segments, so it runs for each element of a batch, and in a GPU's thread. Each
result is NaN unless its estimated error is within the tolerance.
"""

from __future__ import annotations

from numbadist._compiler.jit import routine, scalar
from numbadist._math.elementary import (
    EPSILON,
    HUGE,
    SMALLEST,
    exp,
    expm1,
    log,
    maximum,
    minimum,
    next_above,
    times_exp,
)
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._numerical.integrand import (
    DIVERGED,
    LOG_DENSITY_SLOPE,
    MASS,
    MASS_SLOPE,
    SCORE_PRODUCT,
    STEEP,
    Density,
    Integrand,
    Numbers,
    Piece,
    Sum,
    Weight,
    merged,
    nothing,
    sample,
    term,
)
from numbadist._numerical.pieces import boundary, piece_at
from numbadist._numerical.rules import LONGEST_RUN, log_width, segment

TOLERANCE = 1e-10
"""Of a mass, relative to itself."""
_WEIGHTED_TOLERANCE = 1e-9
"""Of any other integral, relative to that of the integrand's magnitude."""
_SEGMENT_SHARE = 0.02
_MOST_STEPS, _WIDEST = 20_000, 256.0


@scalar
def _proposal(
    f: Integrand, piece: Piece, y: float, stop: float, width: float
) -> tuple[float, bool]:
    """Where the next segment ends, and whether it is as short as it can be."""
    end = minimum(piece.end, stop)
    if (y < piece.first) | (y >= piece.last):
        return where(y < piece.first, minimum(piece.first, end), end), True
    offset, shortest = y - piece.anchor, next_above(y)
    if f.density.discrete:
        shortest = maximum(shortest, y + LONGEST_RUN)
    far = piece.anchor + offset * exp(piece.side * width)
    ahead = boundary(f, y + offset * expm1(piece.side * width) if width < 1.0 else far)
    ahead = minimum(maximum(ahead, shortest), minimum(piece.last, end))
    return ahead, ahead <= shortest


@scalar
def _leeway(log_share: float) -> float:
    """Below about 1e-100, a mass need only have an accurate logarithm."""
    return maximum(1.0, -log_share / 250.0)


@routine
def _flux(f: Integrand, piece: Piece, y: float, sign: float) -> Sum:
    """A piece is differentiated as it moves with its anchor, so mass flows past its fixed ends."""
    if (piece.velocity == 0.0) | (abs(y) == INF):
        return nothing()
    value = sample(f, piece, y, 0.0)[0]
    height = value - f.weight.a if (f.weight.kind == LOG_DENSITY_SLOPE) & (value > -INF) else 1.0
    return term(value, sign * piece.velocity * height)


@routine
def _walk(
    f: Integrand, start: float, stop: float, unit: float, size: float, level: float
) -> tuple[Sum, Piece, float, float]:
    """The total up to `stop`, or up to the segment in which its log would reach `level`.

    That segment's piece and ends come with it. `unit` is the log of all the mass. Errors are
    measured against exp(`size`), or if that is NaN against what has been seen so far.
    """
    found, seen, y, width = nothing(), f.weight.negligible, start, _WIDEST
    piece, ends = piece_at(f, y, stop), f.density.anchors
    tolerance = _SEGMENT_SHARE * where(f.weight.kind == MASS, TOLERANCE, _WEIGHTED_TOLERANCE)
    if y > ends[0]:
        found = _flux(f, piece, y, 1.0)
    for _ in range(_MOST_STEPS):
        ahead, final = _proposal(f, piece, y, stop, width)
        part, height = segment(f, piece, y, ahead)
        grown, seen = merged(found, part), maximum(seen, height)
        reference = size if size == size else maximum(seen, grown.scale + log(grown.size))
        allowed = tolerance * _leeway(reference - unit) + 4.0 * EPSILON * abs(reference)
        excess = part.scale + log(part.error / allowed) - reference
        if not (final | (part.error == 0.0) | (excess <= 0.0)):
            width = log_width(piece, y, ahead) * where(excess < 14.0, 0.5, 0.25)
            continue
        if (level < INF) & (grown.scale + log(grown.total) >= level):
            return found, piece, y, ahead
        if grown.total != grown.total:
            break
        # On a steep climb a long stride sees higher ground, beside which the rest is negligible.
        hurries = (excess < -30.0) | (part.scale > found.scale + 8.0)
        found, y = grown, ahead
        width = minimum(width * where(hurries, 4.0, where(excess < -5.0, 2.0, 1.2)), _WIDEST)
        if (y >= piece.end) | (y >= stop):
            if (y != piece.anchor) | ((y >= stop) & (y < ends[1])):
                found = merged(found, _flux(f, piece, y, -1.0))
            if y >= stop:
                return found, piece, NAN, NAN
            piece, width = piece_at(f, y, stop), _WIDEST
            if y != piece.anchor:
                found = merged(found, _flux(f, piece, y, 1.0))
    return Sum(0.0, NAN, NAN, NAN), piece, NAN, NAN


@scalar
def _is_accurate(found: Sum, log_share: float) -> bool:
    allowed = TOLERANCE * _leeway(log_share)
    return (found.error <= minimum(allowed, 1.0) * found.total) | (log_share < -STEEP)


@scalar
def _has_no_value(density: Density, x: float) -> bool:
    value = density.log_and_slope(x, density.params)[0]
    return (x > density.anchors[0]) & (x < density.anchors[1]) & (not value < INF)


@scalar
def _result(found: Sum, weight: Weight, unit: float) -> float:
    """What `integral` gives, or NaN if the error is too large."""
    tolerance = where(weight.kind == MASS, TOLERANCE, _WEIGHTED_TOLERANCE)
    negligible = found.scale + log(found.error / tolerance) < weight.negligible + 5.0
    if weight.kind == MASS:
        log_mass = where(found.scale == DIVERGED, INF, found.scale + log(found.total))
        good = _is_accurate(found, log_mass - unit) if log_mass > -INF else found.error == 0.0
        return where(good | negligible, log_mass, NAN)
    good = negligible | (found.error <= tolerance * found.size)
    if weight.kind >= MASS_SLOPE:  # two large logarithms have no accurate difference
        good &= (found.size <= HUGE) & (abs(unit) < 1e7)
    return where(good, times_exp(found.total, found.scale - unit), NAN)


@routine
def integral(
    density: Density, velocities: Numbers, weight: Weight, low: float, high: float, unit: float
) -> float:
    """The integral from `low` to `high`, in units of exp(`unit`).

    A mass is given as its logarithm instead, and `unit` is then the log of the whole, if known.
    """
    start, stop = maximum(low, density.anchors[0]), minimum(high, density.anchors[1])
    if not start < stop:
        return where(start >= stop, where(weight.kind == MASS, -INF, 0.0), NAN)
    if weight.kind >= SCORE_PRODUCT:  # a score may be 0 wherever there is mass
        floor = unit - 250.0 - 2.0 * log(density.largest)
        weight = Weight(weight.kind, weight.i, weight.j, weight.a, weight.b, floor)
    f, whole = Integrand(density, weight, velocities, 1.0), where(unit == unit, unit, 0.0)
    size = result = NAN
    for _ in range(2):  # the first walk may have hoped for a larger total than there is
        found = _walk(f, start, stop, whole, size, INF)[0]
        result = _result(found, weight, unit)
        size = maximum(found.scale + log(found.size), weight.negligible)
        if (result == result) | (not abs(size) <= HUGE):
            break
        whole = where(unit == unit, unit, size)
    if (result == -INF) & (weight.kind == MASS) & (weight.negligible == -INF):
        unknown = _has_no_value(density, start) | _has_no_value(density, stop)
        return where(unknown & (not density.discrete), NAN, result)
    return result


@scalar
def _between(f: Integrand, piece: Piece, low: float, high: float) -> float:
    """Halfway in the log of the distance from the anchor, or else in y."""
    a, b = abs(low - piece.anchor), abs(high - piece.anchor)
    root = sqrt(minimum(maximum(a, SMALLEST), HUGE)) * sqrt(minimum(maximum(b, SMALLEST), HUGE))
    y = boundary(f, piece.anchor + piece.side * root)
    return y if (y > low) & (y < high) else boundary(f, 0.5 * low + 0.5 * high)


@routine
def quantile(density: Density, at_rest: Numbers, level: float, upper: bool, whole: float) -> float:
    """Where the log of the mass, from the lower end or from the upper, reaches `level`.

    `at_rest` has a 0 for each anchor, and `whole` is the log of all the mass.
    """
    sign, anchors = where(upper, -1.0, 1.0), density.anchors
    if not abs(level) <= HUGE:
        return NAN
    f = Integrand(density, Weight(MASS, 0.0, 0.0, 0.0, 0.0, -INF), at_rest, sign)
    low, high = where(upper, -anchors[1], anchors[0]), where(upper, -anchors[0], anchors[1])
    before, piece, start, high = _walk(f, low, high, whole, level, level)
    low, found, y = start, before, _between(f, piece, start, high)
    # Newton's method, on the log of the mass against that of the distance, within a bracket.
    for _ in range(200):
        if not (y > low) & (y < high):
            y = where((low == -INF) | (low == 0.0), low, where(density.discrete, low + 0.5, high))
            break
        found = merged(before, segment(f, piece, start, y)[0])
        reached = found.scale + log(found.total)
        low, high = where(reached < level, y, low), where(reached < level, high, y)
        offset, gap = y - piece.anchor, level - reached
        step = gap * exp(reached - sample(f, piece, y, 0.0)[0] - log(abs(offset)))
        y += offset * expm1(piece.side * step)
        if (not density.discrete) & (y >= low) & (y <= high):
            if (abs(gap) < 1e-9) & (abs(step) < 1e-8):
                break
            if (y > low) & (y < high):
                continue
        y = _between(f, piece, low, high)
    at_level = Sum(level, 1.0, 1.0, times_exp(found.error, found.scale - level))
    return where(_is_accurate(at_level, level - whole), sign * y, NAN)
