"""Counts of trials whose logit is near 0.

Such a logit has more digits than its two chances have, and a huge count shows them. It also hardly
moves a probability, so one as small as 2⁻¹⁰⁰⁰ is well conditioned, and deserves all its digits.
"""

from numbadist._compiler.jit import routine, scalar
from numbadist._math.beta import imbalance
from numbadist._math.double_double import Wide, exact_sum, wide_product
from numbadist._math.elementary import EPSILON, exp, log, log1p, minimum, times_exp, times_or_zero
from numbadist._math.masses import FAR, VANISHED, less_deviance, shape_parts
from numbadist._math.odds import half_tanh
from numbadist._math.primitives import fma, where
from numbadist._math.tail import Tail
from numbadist._math.tail_slopes import log_tail_slope


@scalar
def is_nearly_even(odds: float, is_logit: bool) -> bool:
    return is_logit & (abs(odds) < 0.5)


@scalar
def even_excess(hits: float, misses: float, logit: float) -> float:
    """How far the hits fall short of their mean."""
    return fma(0.5 * hits + 0.5 * misses, half_tanh(logit), 0.5 * (misses - hits))


@scalar
def logit_lost(logit: float, p: float, q: float) -> float:
    """What rounding its chances has lost of a logit, if that is nearly even."""
    return where(is_nearly_even(logit, True), logit - log1p((p - q) / q), 0.0)


@routine
def even_log_mass(hits: float, misses: float, logit: float) -> Wide:
    """Of the binomial law, at counts that need not be whole."""
    whole, first, second = shape_parts(hits + misses), shape_parts(hits), shape_parts(misses)
    factorials = whole[0] - first[0] - second[0] + 0.5 * log(whole[1] / first[1] / second[1])
    trials, lean = exact_sum(hits, misses), 0.5 * half_tanh(logit)
    result = less_deviance(
        (factorials, 0.0), (hits, 0.0), wide_product(trials, exact_sum(0.5, lean))
    )
    return less_deviance(result, (misses, 0.0), wide_product(trials, exact_sum(0.5, -lean)))


@scalar
def even_mass(hits: float, misses: float, logit: float) -> float:
    log_mass, lost = even_log_mass(hits, misses, logit)
    return times_exp(exp(lost), log_mass)


@scalar
def even_tail(
    found: tuple[Tail, float], a: float, b: float, logit: float, p: float, q: float
) -> Tail:
    """What `beta_tail(a, b, p, q, …)` has found, with the digits that p and q lack."""
    (factor, exponent, upper), log_ratio = found
    shift, slope = logit_lost(logit, p, q), log_tail_slope(*found)
    if is_nearly_even(logit, True) and VANISHED < exponent < FAR and minimum(a, b) >= EPSILON:
        log_mass, lost = even_log_mass(a, b, logit)
        log_ratio += shift * (slope + imbalance(a, b, p, q))  # the tail's slope less the mass's
        return exp(log_ratio + lost) * a * (b / (a + b)), log_mass, upper
    return factor, exponent + times_or_zero(shift, slope), upper
