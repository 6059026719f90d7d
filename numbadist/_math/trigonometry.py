"""Trigonometric functions on the short ranges that our laws need, with no branch."""

from numbadist._math import tables
from numbadist._math.elementary import PI, TINY, log, minimum
from numbadist._math.jit import scalar
from numbadist._math.primitives import polynomial, where

_sine, _cosine = polynomial(tables.SINE), polynomial(tables.COSINE)
_arctangent = polynomial(tables.ARCTANGENT)


@scalar
def sin_cos_pi(t: float) -> tuple[float, float]:
    """sin πt and cos πt, for |t| ≤ ¼."""
    return t * _sine(t * t), _cosine(t * t)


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
