"""One tail probability in a form that gives all four of cdf, sf and their logarithms."""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import LOG_2, TINY, exp, expm1, log, log1p
from numbadist._math.primitives import where
from numbadist._math.removable import exprel

Tail = tuple[float, float, bool]
"""(factor, exponent, upper): the upper or lower tail is factor·exp(exponent), and not near 1."""
TailGradient = tuple[Tail, tuple[float, ...]]
"""A tail, and the derivatives of its log: in each real parameter and then, if continuous, in x."""


@scalar
def tail_probability(tail: Tail, upper: bool) -> float:
    factor, exponent, is_upper = tail
    probability = factor * exp(exponent)
    return probability if upper == is_upper else 1.0 - probability


@scalar
def log_tail_probability(tail: Tail, upper: bool) -> float:
    factor, exponent, is_upper = tail
    return log(factor) + exponent if upper == is_upper else log1p(-factor * exp(exponent))


@scalar
def log_cdf_and_log_sf(tail: Tail) -> tuple[float, float]:
    """Asking by `is_upper` settles both branches at compile time, so a vector takes two logs."""
    is_upper = tail[2]
    own, other = log_tail_probability(tail, is_upper), log_tail_probability(tail, not is_upper)
    return where(is_upper, other, own), where(is_upper, own, other)


@scalar
def chosen_tail(tail: Tail, log_ratio: float, upper: bool) -> tuple[float, float]:
    """The log of the tail asked for, and `log_ratio` carried over from `tail` to that one."""
    log_tail = log_tail_probability(tail, upper)
    if tail[2] != upper:
        log_ratio += log_tail - log_tail_probability(tail, tail[2])
    return log_tail, log_ratio


@scalar
def hazard_tail(hazard: float, log_hazard: float) -> Tail:
    """The tail of a law whose sf is exp(-hazard). The log serves where the hazard underflows."""
    if hazard > LOG_2:
        return 1.0, -hazard, True
    return (-expm1(-hazard), 0.0, False) if hazard >= TINY else (1.0, log_hazard, False)


@scalar
def hazard_elasticity(hazard: float) -> float:
    """The derivative of the log of `hazard_tail` in the log of the hazard."""
    return where(hazard > LOG_2, -hazard, 1.0 / exprel(hazard))


@scalar
def hazard_at(p: float, upper: bool) -> float:
    """The hazard at which the cdf, or the sf if `upper`, is p."""
    return -log(p) if upper else -log1p(-p)
