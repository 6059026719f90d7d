"""The law of log(X/(1 - X)), or of log X if `is_log`, where X has a beta law.

X and 1 - X travel with their logs, since either underflows at a small concentration.
"""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.law import Law
from numbadist._families.continuous.gamma_based import GammaBased
from numbadist._families.continuous.images import image_of
from numbadist._math.beta import (
    Shares,
    binomial_norm,
    digamma_gap,
    far_binomial_kernel,
    imbalance,
    log_odds_entropy,
    shares_of,
)
from numbadist._math.beta_slopes import beta_tail_gradient, beta_velocities
from numbadist._math.elementary import (
    HUGE,
    SMALLEST,
    exp,
    expm1,
    finite,
    hypotenuse,
    log,
    log1mexp,
    log1p,
    maximum,
    minimum,
    times_or_zero,
)
from numbadist._math.incomplete_beta import beta_odds_quantile, beta_tail
from numbadist._math.odds import log_logistic
from numbadist._math.primitives import INF, NAN, like, sqrt, where
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.trigamma import trigamma, trigamma_excess, trigamma_excess_gap, trigamma_gap
from numbadist._math.unit import log_standard

LAW: Law = Law("logit of a beta variate")
Gammas = tuple[float, float, float, float]
"""Two GammaVariates, whose ratio is the odds."""


@scalar
def _for_logit(a: float, b: float) -> tuple[float, float, bool]:
    return a, b, False


@scalar
def _for_log(a: float, b: float) -> tuple[float, float, bool]:
    return a, b, True


def beta_images(source: type[GammaBased]) -> dict[str, type[GammaBased]]:
    return {
        "logit": image_of(source, "_LogitOfBeta", constraints.real, LAW, _for_logit),
        "log": image_of(source, "_LogOfBeta", constraints.less_than(0.0), LAW, _for_log),
    }


@scalar
def _shares(y: float, is_log: bool) -> Shares:
    return where(is_log, (exp(y), 0.0 - expm1(y), y, log1mexp(y)), shares_of(exp(y), y))


@scalar
def _log_odds(gammas: Gammas) -> float:
    g, s, h, t = gammas
    return log(g / h) + (maximum(s, -HUGE) - maximum(t, -HUGE))


@LAW.formula
def draw(gammas: Gammas, a: float, b: float, is_log: bool) -> float:
    """A log that would round to 0, where the density may be infinite, is moved just below."""
    log_odds = finite(_log_odds(gammas))
    return where(is_log, minimum(log_logistic(log_odds), -SMALLEST), log_odds)


@LAW.formula
def pullback(
    upstream: float, gammas: Gammas, a: float, b: float, is_log: bool
) -> tuple[float, float]:
    g, s, h, t = gammas
    shares = _shares(_log_odds((np.float64(g), np.float64(s), np.float64(h), np.float64(t))), False)
    by_a, by_b = beta_velocities(np.float64(a), np.float64(b), shares, False)
    weight = upstream * shares[1] if is_log else np.float64(upstream)
    return like(times_or_zero(weight, by_a), a), like(times_or_zero(weight, by_b), a)


@scalar
def _log_norm(a: float, b: float, is_log: bool) -> tuple[float]:
    least, most = minimum(a, b), maximum(a, b)
    return (binomial_norm(a, b) + log(least * (most / (a + b))),)


@LAW.formula_with(prepare=_log_norm)
def log_prob(y: float, a: float, b: float, is_log: bool, log_norm: float) -> float:
    shares = _shares(y, is_log)
    of_logit = far_binomial_kernel(a, b, shares) + log_norm
    at_zero = where(b == 1.0, log(a), where(b < 1.0, INF, -INF))
    return where(is_log, where(y < 0.0, of_logit - shares[3], at_zero), of_logit)


@scalar
def _gaps(a: float, b: float, is_log: bool) -> tuple[float, float]:
    return digamma_gap(a, b), digamma_gap(b, a)


@LAW.formula_with(prepare=_gaps)
def grad_log_prob(
    y: float, a: float, b: float, is_log: bool, gap_a: float, gap_b: float
) -> tuple[float, float]:
    _, _, log_x, log_rest = _shares(y, is_log)
    return log_x + gap_a, log_rest + gap_b


@LAW.formula
def grad_x(y: float, a: float, b: float, is_log: bool) -> float:
    x, rest, _, _ = _shares(y, is_log)
    return where(is_log, a - times_or_zero(b - 1.0, x / rest), -imbalance(a, b, x, rest))


@LAW.formula
def tail(y: float, a: float, b: float, is_log: bool) -> Tail:
    return beta_tail(*((a, b) + _shares(y, is_log)))[0]


@LAW.formula
def grad_tail(y: float, a: float, b: float, is_log: bool) -> TailGradient:
    shares = _shares(y, is_log)
    smaller, by_a, by_b, by_log_odds = beta_tail_gradient(a, b, shares, False)
    return smaller, (by_a, by_b, where(is_log, by_log_odds / shares[1], by_log_odds))


@LAW.formula
def quantile(p: float, upper: bool, a: float, b: float, is_log: bool) -> float:
    odds, log_odds = beta_odds_quantile(a, b, p, upper, NAN)
    return where(is_log, shares_of(odds, log_odds)[2], log_odds)


@LAW.formula
def mean(a: float, b: float, is_log: bool) -> float:
    gap = digamma_gap(minimum(a, b), abs(a - b))
    return where(is_log, -digamma_gap(a, b), where(a < b, -gap, gap))


@LAW.formula
def mode(a: float, b: float, is_log: bool) -> float:
    ratio = maximum(b - 1.0, 0.0) / a
    of_log = where(ratio <= HUGE, 0.0 - log1p(ratio), log(a) - log(b - 1.0))
    return where(is_log, of_log, log_standard(a, b, True))


@LAW.formula
def variance(a: float, b: float, is_log: bool) -> float:
    return where(is_log, trigamma_gap(a, b), trigamma(a) + trigamma(b))


@LAW.formula
def stddev(a: float, b: float, is_log: bool) -> float:
    """Where the variance overflows, ψ'(t) is 1/t² at the smallest t."""
    square, n = variance(a, b, is_log), a + b
    wide = where(is_log, sqrt(b / n) * sqrt(1.0 + a / n) / a, hypotenuse(1.0 / a, 1.0 / b))
    return where(square <= HUGE, sqrt(square), wide)


@LAW.formula
def entropy(a: float, b: float, is_log: bool) -> float:
    return log_odds_entropy(a, b) - where(is_log, digamma_gap(b, a), 0.0)


@scalar
def _entropy_slope(a: float, b: float) -> float:
    """n·ψ'(n) - a·ψ'(a), where n = a + b. Below 1, the poles are taken out before they cancel."""
    n = a + b
    pooled = b / (n + 1.0) * (1.0 + trigamma_excess(n + 1.0))
    small = b / n / a + a * trigamma_gap(a + 1.0, b) - pooled
    return -where(a < 1.0, small, trigamma_excess_gap(a, b))


@LAW.formula
def grad_entropy(a: float, b: float, is_log: bool) -> tuple[float, float]:
    by_a, by_b = _entropy_slope(a, b), _entropy_slope(b, a)
    return where(is_log, (by_a - trigamma(a + b), by_b + trigamma_gap(b, a)), (by_a, by_b))
