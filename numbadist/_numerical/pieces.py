"""Cut the support into pieces, each of which lies on one side of one anchor."""

from __future__ import annotations

from numbadist._compiler.jit import routine, scalar
from numbadist._math.elementary import HUGE, LOG_2, exp, maximum, minimum
from numbadist._math.primitives import INF, NAN, floor, where
from numbadist._numerical.integrand import Integrand, Numbers, Piece, sample
from numbadist._numerical.rules import LONGEST_RUN

_FARTHEST = 690.0  # the log of a distance
_SAME = 2.0**-44


@routine
def new_anchor(place: float, earlier: Numbers) -> float:
    """NaN if it is outside the support, or if only rounding tells it from an earlier anchor."""
    good = (place > earlier[0]) & (place < earlier[1])
    for k in range(len(earlier)):
        good &= not abs(place - earlier[k]) <= _SAME * abs(place)
    return where(good, place, NAN)


@scalar
def boundary(f: Integrand, y: float) -> float:
    """A nearby place at which a segment may end."""
    return where(f.density.discrete, floor(y) + 0.5, y)


@routine
def _edge(f: Integrand, piece: Piece, direction: float) -> float:
    """The nearest place to the anchor, or with a direction of 1 the farthest, that the formula
    reaches before it overflows."""
    power, spacing, first = _FARTHEST, 2.0**-50 * abs(piece.anchor), NAN
    for _ in range(12):
        least = where(direction > 0.0, minimum(1e28 * spacing, 1e300), spacing)
        y = piece.anchor + piece.side * maximum(exp(direction * power), least)
        value, elasticity, weight = sample(f, piece, y, 0.0)
        if (value > -INF) & (abs(elasticity) <= HUGE) & (abs(weight) < 1e290):
            # The slope is another formula, which may have underflowed on its own.
            farther = sample(f, piece, piece.anchor + 2.0 * (y - piece.anchor), 0.0)[0]
            misfit = abs((farther - value) / LOG_2 - elasticity)
            if (misfit < 0.05 * (1.0 + abs(elasticity))) | (value < -1e3):
                return y
        power, spacing = 0.75 * power, where(direction > 0.0, 1.0, 4.0) * spacing
        first = where(first == first, first, y)
    return first


@routine
def piece_at(f: Integrand, y: float, stop: float) -> Piece:
    """The piece that holds the positions just above y, for a walk that goes as far as `stop`."""
    behind, ahead, behind_velocity, ahead_velocity = -INF, INF, 0.0, 0.0
    for k in range(len(f.density.anchors)):
        anchor = f.sign * f.density.anchors[k]
        if (anchor <= y) & (anchor > behind):
            behind, behind_velocity = anchor, f.velocities[k]
        elif (anchor > y) & (anchor < ahead):
            ahead, ahead_velocity = anchor, f.velocities[k]
    middle = boundary(f, 0.5 * behind + 0.5 * ahead)
    if y < middle:
        piece, other = Piece(behind, behind_velocity, 1.0, middle, NAN, NAN), ahead
    else:
        piece, other = Piece(ahead, ahead_velocity, -1.0, ahead, NAN, NAN), behind
    anchor, velocity, side, end = piece[0], piece[1], piece[2], piece[3]
    a, b = abs(y - anchor), abs(minimum(stop, end) - anchor)
    near, far = anchor + side * where(f.density.discrete, LONGEST_RUN, 0.0), side * INF
    # An edge is looked for only if the walk may come to it.
    if (not f.density.discrete) & (minimum(a, b) < 1e-8 * maximum(abs(anchor), 1e-4)):
        near = _edge(f, piece, -1.0)
    if (abs(other) == INF) & (maximum(a, b) > 1e12):
        far = _edge(f, piece, 1.0)
    return Piece(anchor, velocity, side, end, minimum(near, far), maximum(near, far))
