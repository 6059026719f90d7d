"""Trigonometric functions and angles, as our laws need them, with no branch."""

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._math import tables
from numbadist._math.elementary import PI, TINY, exact_difference, log, maximum, minimum
from numbadist._math.primitives import (
    copysign,
    floor,
    fma,
    muladd,
    polynomial,
    power_of_two,
    split_exponent,
    where,
)

_sine, _cosine = polynomial(tables.SINE), polynomial(tables.COSINE)
_arctangent = polynomial(tables.ARCTANGENT)
MODEST_ANGLE = 2.0**50
_HEADS, _MIDDLES, _TAILS = (np.array(tables.TURNS[k::3]) for k in range(3))
_PI_REST = 1.2246467991473532e-16


@scalar
def sin_cos_pi(t: float) -> tuple[float, float]:
    """sin πt and cos πt, for |t| ≤ ¼."""
    return t * _sine(t * t), _cosine(t * t)


@scalar
def half_sine(angle: float) -> float:
    """sin(angle/2), for |angle| ≤ π."""
    t = angle * (0.25 / PI)
    return angle * (0.5 / PI) * _sine(t * t) * _cosine(t * t)


@scalar
def to_half_turn(angle: float) -> float:
    """π - angle, from more digits of π than a float holds."""
    return (PI - angle) + _PI_REST


@scalar
def folded(angle: float) -> float:
    """Move an angle within 3π of 0 into [-π, π]."""
    return angle - where(abs(angle) <= PI, 0.0, copysign(2.0 * PI, angle))


@scalar
def angle_between(a: float, b: float) -> float:
    """a - b, moved by whole turns into [-π, π], for angles up to MODEST_ANGLE."""
    angle, lost = exact_difference(a, b)
    turns = where(abs(angle) <= PI, 0.0, floor(angle * (0.5 / PI) + 0.5))
    return folded(fma(turns, -2.0 * PI, angle) + muladd(turns, -2.0 * _PI_REST, lost))


@scalar
def _fraction_of_product(a: float, b: float) -> float:
    product = a * b
    lost = fma(a, b, -product)
    return (product - floor(product)) + (lost - floor(lost))


@scalar
def modest(angle: float) -> float:
    """The same place on the circle, within MODEST_ANGLE of 0 (Payne and Hanek, 1983)."""
    row = minimum(maximum(floor((split_exponent(abs(angle))[0] - 53.0) / 32.0), 0.0), 30.0)
    count, i = angle * power_of_two(-32.0 * row), np.uint32(np.int32(row))
    turns = _fraction_of_product(count, _HEADS[i]) + _fraction_of_product(count, _MIDDLES[i])
    turns = muladd(count, _TAILS[i], turns - floor(turns))
    return where(abs(angle) <= MODEST_ANGLE, angle, 2.0 * PI * turns)


@scalar
def arctangent(x: float) -> float:
    steep = abs(x) > 1.0
    ratio = where(steep, 1.0 / x, x)
    angle = ratio * _arctangent(ratio * ratio)
    return where(steep, copysign(0.5 * PI, x) - angle, angle)


@scalar
def arctangent_elasticity(ratio: float) -> float:
    """d log atan(ratio)/d log ratio, for a ratio in [0, 1]."""
    return 1.0 / (muladd(ratio, ratio, 1.0) * _arctangent(ratio * ratio))


@scalar
def times_tan_pi(factor: float, t: float, rest: float) -> float:
    """factor·tan πt for t in [0, ½], given rest = ½ - t too, as either may have lost digits."""
    sine, cosine = sin_cos_pi(minimum(t, rest))
    return where(t < rest, factor * sine / cosine, factor * cosine / sine)


@scalar
def half_turns(opposite: float, adjacent: float) -> tuple[float, float]:
    """atan(opposite/adjacent)/π for a ratio in [0, 1], as a factor and a log, like a Tail."""
    ratio = opposite / adjacent
    if ratio < 4.0 * TINY:
        return 1.0 / PI, log(opposite) - log(adjacent)
    return ratio * _arctangent(ratio * ratio) / PI, 0.0
