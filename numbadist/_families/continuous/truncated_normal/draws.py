"""The truncated normal's draws and quantiles."""

from __future__ import annotations

from numbadist._compiler.jit import scalar
from numbadist._families.continuous.truncated_normal.density import log_prob
from numbadist._families.continuous.truncated_normal.frame import (
    LAW,
    from_units,
    masses,
    mode,
    shape_of,
    sides,
)
from numbadist._families.continuous.truncated_normal.tails import any_tail, velocity
from numbadist._math.elementary import TINY, exp, expm1, log, log1p, maximum, minimum, standardize
from numbadist._math.normal import central_normal_quantile, normal_cdf, normal_quantile
from numbadist._math.normal_slice import REACH, fall
from numbadist._math.primitives import NAN, muladd, where
from numbadist._math.roots import continuous_quantile
from numbadist._math.tilted import tilted_quantile
from numbadist._rng.noise import UNIFORM
from numbadist._rng.xoroshiro import Stream

# Draws invert the normal cdf on an interval this near to `loc` and this wide, in scales.
_NEAR, _WIDE = 2.0, 0.6


Place = tuple[float, float]
"""A draw, and its offset from the mode, whose digits the draw loses if the law is narrow."""


@scalar
def _normal_shares(loc: float, scale: float, low: float, high: float) -> tuple[float, float, float]:
    """The untruncated law's probabilities below, inside and above the interval."""
    a, b = standardize(low, loc, scale), standardize(high, loc, scale)
    below, above = normal_cdf(a), normal_cdf(-b)
    return below, where(a > 0.0, normal_cdf(-a) - above, normal_cdf(b) - below), above


@scalar
def _normal_tail(
    p: float, q: float, below: float, inside: float, above: float
) -> tuple[float, float]:
    """The untruncated law's lesser tail at the point with cdf p and sf q, and 1 or -1 for which."""
    lower, upper = muladd(p, inside, below), muladd(q, inside, above)
    return minimum(lower, upper), where(lower < upper, 1.0, -1.0)


@scalar
def _hat(
    loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float, float, float]:
    """The exponential that touches the density from above, and starts at the end nearer to loc.

    It gives that end, the signed unit, the width, the rate, the point of contact and the steepness.
    """
    zoom, slope, steepness = shape_of(loc, scale, low, high)
    left, right = sides(loc, scale, low, high, zoom)
    width = minimum(left + right, REACH)
    contact = minimum(0.5 * width, 1.0 / muladd(0.8, steepness, slope))
    rate = muladd((contact - minimum(left, right)) * steepness, steepness, slope)
    start, sign = where(left > right, (high, -1.0), (low, 1.0))
    return start, from_units(sign, zoom), width, maximum(rate, 1e-100), contact, steepness


@scalar
def _plan(
    loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float, float, float, float, float, float]:
    """The constants of both samplers. `inside` is 0 where draws are by rejection."""
    below, inside, above = _normal_shares(loc, scale, low, high)
    start, unit, width, rate, contact, steepness = _hat(loc, scale, low, high)
    inverts = (abs(mode(loc, scale, low, high) - loc) < _NEAR * scale) & (
        high - low > _WIDE * scale
    )
    shares = below, where(inverts, inside, 0.0), above
    return shares + (start, unit, expm1(-rate * width), -1.0 / rate, contact, steepness)


@scalar
def _placed(start: float, step: float, count: float, peak: float) -> Place:
    return muladd(step, count, start), muladd(step, count, start - peak)


@scalar
def _proposal(
    u: float, loss: float, span: float, contact: float, steepness: float
) -> tuple[float, float]:
    """A draw from the hat in units, and how far the log density lies below the hat's there."""
    distance = log1p(u * loss) * span
    return distance, fall(distance - contact, 0.0, steepness)


@scalar
def _careful_variate(
    stream: Stream,
    u: float,
    v: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    below: float,
    inside: float,
    above: float,
    start: float,
    unit: float,
    loss: float,
    span: float,
    contact: float,
    steepness: float,
) -> tuple[Place, bool]:
    peak = mode(loc, scale, low, high)
    if inside > 0.0:
        level, sign = _normal_tail(u, 1.0 - u, below, inside, above)
        return _placed(loc, sign * scale, normal_quantile(level), peak), level > 0.0
    distance, shortfall = _proposal(u, loss, span, contact, steepness)
    return _placed(start, unit, distance, peak), v < exp(-shortfall)


@LAW.formula_with(noise=(UNIFORM, UNIFORM), prepare=_plan, fallback=_careful_variate)
def variate(
    u: float,
    v: float,
    loc: float,
    scale: float,
    low: float,
    high: float,
    below: float,
    inside: float,
    above: float,
    start: float,
    unit: float,
    loss: float,
    span: float,
    contact: float,
    steepness: float,
) -> tuple[Place, bool]:
    peak = mode(loc, scale, low, high)
    if inside > 0.0:
        level, sign = _normal_tail(u, 1.0 - u, below, inside, above)
        z = central_normal_quantile(level)
        return _placed(loc, sign * scale, z, peak), z == z
    distance, shortfall = _proposal(u, loss, span, contact, steepness)
    return _placed(start, unit, distance, peak), v < 1.0 - shortfall


@LAW.formula
def draw(place: Place, loc: float, scale: float, low: float, high: float) -> float:
    return minimum(maximum(place[0], low), high)


@LAW.formula
def pullback(
    upstream: float, place: Place, loc: float, scale: float, low: float, high: float
) -> tuple[float, float, float, float]:
    peak = mode(loc, scale, low, high)
    offset = minimum(maximum(place[1], low - peak), high - peak)
    by_loc, by_scale, by_low, by_high = velocity(offset, loc - peak, scale, low - peak, high - peak)
    return upstream * by_loc, upstream * by_scale, upstream * by_low, upstream * by_high


@scalar
def _log_density(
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
) -> float:
    return log_prob(
        x, loc, scale, low, high, zoom, slope, steepness, log(left + right) - 3.0 * log(zoom)
    )


_solve = continuous_quantile(LAW.name, any_tail, _log_density)


@scalar
def _solved_quantile(
    p: float,
    upper: bool,
    loc: float,
    scale: float,
    low: float,
    high: float,
    below: float,
    inside: float,
    above: float,
) -> float:
    cdf, sf = where(upper, (1.0 - p, p), (p, 1.0 - p))
    level, sign = _normal_tail(cdf, sf, below, inside, above)
    if level > TINY and inside > 1e-6 * level:
        guess = muladd(sign * scale, normal_quantile(level), loc)
    else:
        start, unit, width, rate, _, _ = _hat(loc, scale, low, high)
        near, far = where(start == low, (cdf, sf), (sf, cdf))
        guess = muladd(width * tilted_quantile(near, far, -rate * width), unit, start)
    known = (loc, scale, low, high) + masses(loc, scale, low, high)
    return _solve(p, upper, minimum(maximum(guess, low), high), (low, high), known)


@LAW.formula_with(prepare=_normal_shares, fallback=_solved_quantile)
def quantile(
    p: float,
    upper: bool,
    loc: float,
    scale: float,
    low: float,
    high: float,
    below: float,
    inside: float,
    above: float,
) -> float:
    cdf, sf = where(upper, (1.0 - p, p), (p, 1.0 - p))
    level, sign = _normal_tail(cdf, sf, below, inside, above)
    z = central_normal_quantile(level)
    x = muladd(sign * scale, z, loc)
    # The error is a few roundings of scale·(1 + |z|), which a small x cannot afford.
    return where(abs(x) > 0.03 * scale * (1.0 - z), minimum(maximum(x, low), high), NAN)
