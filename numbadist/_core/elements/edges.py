"""Answers at and beyond the ends of a support, which are the same for every family.

Each function takes a value, the support, whether the law is discrete, and two answers to choose
from. It returns whether the answer is settled without the family's formula, and that answer.
"""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import HUGE, maximum, minimum
from numbadist._math.primitives import NAN, floor, where

Pair = tuple[float, float]


@scalar
def density_edge(x: float, support: Pair, discrete: bool, answers: Pair) -> tuple[bool, float]:
    low, high = support
    inside = (x >= maximum(low, -HUGE)) & (x <= minimum(high, HUGE))
    inside &= (not discrete) | (x == floor(x))
    return not inside, where(x == x, answers[0], NAN)


@scalar
def no_edge(x: complex, support: Pair, discrete: bool, answers: Pair) -> tuple[bool, float]:
    return x != x, NAN


@scalar
def tail_edge(x: float, support: Pair, discrete: bool, answers: Pair) -> tuple[bool, float]:
    low, high = support
    inside = where(discrete, (x >= low) & (x <= minimum(high, HUGE)), (x > low) & (x < high))
    return not inside, where(x == x, where(x <= low, answers[0], answers[1]), NAN)


@scalar
def quantile_edge(p: float, support: Pair, discrete: bool, answers: Pair) -> tuple[bool, float]:
    """The answers are the probabilities whose quantiles are the two ends."""
    low, high = support
    end = where(p == answers[0], low, where(p == answers[1], high, NAN))
    return not ((p > 0.0) & (p < 1.0)), end
