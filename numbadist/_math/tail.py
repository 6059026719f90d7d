"""One tail probability in a form that gives all four of cdf, sf and their logarithms."""

from numbadist._math.elementary import exp, log, log1p
from numbadist._math.jit import scalar

Tail = tuple[float, float, bool]
"""(factor, exponent, upper): the upper or lower tail is factor·exp(exponent), and not near 1."""


@scalar
def tail_probability(tail: Tail, upper: bool) -> float:
    factor, exponent, is_upper = tail
    probability = factor * exp(exponent)
    return probability if upper == is_upper else 1.0 - probability


@scalar
def log_tail_probability(tail: Tail, upper: bool) -> float:
    factor, exponent, is_upper = tail
    return log(factor) + exponent if upper == is_upper else log1p(-factor * exp(exponent))
