"""A density times a weight, and totals of it that are kept in logarithms."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from numbadist._compiler.jit import routine, scalar
from numbadist._math.elementary import HUGE, exp, log, log1p, maximum, next_above
from numbadist._math.primitives import INF, floor, where

Numbers = tuple[float, ...]

# The weights. A `Weight` has the indices i and j, and the centres a and b.
MASS = 0.0
"""1."""
MOMENT = 1.0
"""(x - a)ⁱ."""
LOG_DENSITY = 2.0
"""log f - a."""
SCORE_PRODUCT = 3.0
"""(scoreᵢ - a)(scoreⱼ - b), where the score of the index -1 is 0."""
MASS_SLOPE = 4.0
"""That which gives the derivative of the mass in parameter i."""
LOG_DENSITY_SLOPE = 5.0
"""That which gives the derivative of the integral with `LOG_DENSITY`."""


class Weight(NamedTuple):
    kind: float
    i: float
    j: float
    a: float
    b: float
    negligible: float
    """The log of a total that is too small to matter, so that no less need be accurate."""


class Density(NamedTuple):
    log_and_slope: Callable[[float, Numbers], tuple[float, float]]
    """(x, params) → the log density, perhaps short of a constant, and its derivative in x."""
    score: Callable[[float, float, float, Numbers], float]
    """(x, velocity, i, params) → its derivative in parameter i, while x moves at that velocity."""
    params: Numbers
    """The parameters, and then constants that follow from them."""
    largest: float
    """The greatest magnitude of a parameter, or 1."""
    anchors: Numbers
    """The ends of the support, then where the density may peak or break. NaN stands for none.

    A discrete law's lie halfway between integers.
    """
    discrete: bool
    smooth: bool
    """Its formula may be read between the integers."""


class Integrand(NamedTuple):
    density: Density
    weight: Weight
    velocities: Numbers
    """Of the anchors, in the parameter of a derivative."""
    sign: float
    """Positions are y = sign·x, so that a walk down from the upper end is a walk up in y.

    Only a mass is walked in that way.
    """


class Piece(NamedTuple):
    """The positions on one side of an anchor that are nearer to it than to any other."""

    anchor: float
    velocity: float
    side: float
    """1 above the anchor, and -1 below it."""
    end: float
    first: float
    last: float
    """Outside these two, a position is too near the anchor or too far from it for quadrature."""


DIVERGED = 1e300
"""The scale of an integral that diverges."""
STEEP = 1e13
"""Where a log density is below minus this, it is the log of its tail too, to rounding."""


class Sum(NamedTuple):
    """The other three are in units of exp(scale)."""

    scale: float
    total: float
    size: float
    """The total of the terms' magnitudes."""
    error: float


@scalar
def nothing() -> Sum:
    return Sum(-INF, 0.0, 0.0, 0.0)


@scalar
def ratio_of(a: float, b: float) -> float:
    """exp(-|a - b|), or 0 if that is negligible: a CPU is very slow to underflow."""
    gap = where(a == b, 0.0, abs(a - b))
    return 0.0 if gap > 400.0 else exp(-gap)


@routine
def merged(a: Sum, b: Sum) -> Sum:
    scale = maximum(a.scale, b.scale)
    factor = ratio_of(a.scale, b.scale)
    if factor == 0.0:  # even if the smaller has overflowed
        return b if a.scale < scale else a
    p, q = where(a.scale < scale, factor, 1.0), where(a.scale < scale, 1.0, factor)
    return Sum(scale, p * a.total + q * b.total, p * a.size + q * b.size, p * a.error + q * b.error)


@scalar
def term(log_value: float, weight: float) -> Sum:
    return Sum(log_value, weight, abs(weight), 0.0)


@routine
def _score(f: Integrand, piece: Piece, i: float, y: float, lost: float) -> float:
    """At y + lost, from the floats on either side if they are coarse."""
    score, offset = f.density.score(y, piece.velocity, i, f.density.params), y - piece.anchor
    if not abs(lost) > 1e-13 * abs(offset):
        return score
    other = next_above(y) if lost > 0.0 else -next_above(-y)
    change = f.density.score(other, piece.velocity, i, f.density.params) - score
    return score + change * log1p(lost / offset) / log1p((other - y) / offset)


@routine
def sample(f: Integrand, piece: Piece, y: float, lost: float) -> tuple[float, float, float]:
    """The integrand at y + lost, a place that no float may hold, as exp(log value)·weight.

    It returns the log value, its derivative in the log of the distance from the anchor, and the
    weight. The step to that place follows a power of the distance, and so is right beside a pole.
    """
    density, (kind, i, j, a, b, _) = f.density, f.weight
    x, offset = f.sign * y, y - piece.anchor
    if density.discrete & (not density.smooth):
        x, lost = floor(x + 0.5), 0.0
    value, slope = density.log_and_slope(x, density.params)
    if not abs(value) <= HUGE:
        return -INF, 0.0, 0.0
    elasticity, weight = f.sign * slope * offset, 1.0
    if (lost != 0.0) & (abs(elasticity) <= HUGE):
        ratio = lost / offset
        value += elasticity * (ratio if abs(ratio) < 1e-9 else log1p(ratio))
    if kind == MOMENT:  # its size goes into the logarithm, where it cannot overflow
        reach = abs(offset) + abs(a - piece.anchor)
        weight = ((x - a) + lost) / reach
        weight = where(i == 1.0, weight, weight * weight)
        value, elasticity = value + i * log(reach), elasticity + i * abs(offset) / reach
    elif (kind != MASS) & (value < -STEEP):  # a weight may overflow, where it cannot matter
        weight = 0.0
    elif kind == LOG_DENSITY:
        weight = value - a
    elif kind != MASS:
        weight = _score(f, piece, i, x, lost)
        if kind == SCORE_PRODUCT:
            weight = (weight - a) * (_score(f, piece, j, x, lost) - b)
        elif kind == LOG_DENSITY_SLOPE:
            weight *= value - a + 1.0
        if (value < -600.0) & (not abs(weight) <= HUGE):  # the formula is about to underflow
            return -INF, 0.0, 0.0
    return value, elasticity, weight
