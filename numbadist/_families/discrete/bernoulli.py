"""The Bernoulli distribution."""

from __future__ import annotations

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Alternative
from numbadist._core.discrete import Discrete
from numbadist._core.domains import EXTENDED_REAL, PROBABILITY
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.parametric import ENUMERABLE
from numbadist._core.scipy_names import scipy_names
from numbadist._families.discrete.trials import declare_odds, trials_start
from numbadist._fit import Method, register_fit
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.odds import compare_trials
from numbadist._math.elementary import exp, minimum, times_or_zero, xlogy
from numbadist._math.odds import chances, half_tanh, log_chances, log_odds
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.tail import TailGradient
from numbadist._rng.noise import UNIFORM
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.bernoulli import falls_below, is_decided

LAW: Law = Law("Bernoulli", int, float32_safe=True)
declare_odds(LAW)


@family(LAW)
class Bernoulli(Discrete):
    r"""The Bernoulli distribution, of one trial that gives 1 for a success and 0 for a failure.

    $$ P(X = 1) = p, \quad P(X = 0) = 1 - p $$

    Parameters
    ----------
    probs : array_like, optional
        The probability $p$ of a success, from 0 to 1.
    logits : array_like, optional
        The log odds $\log(p/(1 - p))$. Give this or `probs`.

    Notes
    -----
    Probabilities are never clamped. Draws are exact however rare either outcome is: a uniform draw
    is compared with the smaller probability, and more random bits break a tie. As in torch, the
    `mode` of a fair coin is NaN.

    SciPy's `bernoulli(p)` is `Bernoulli(p)`.

    Examples
    --------
    >>> float(Bernoulli(logits=-1000.0).log_prob(1))
    -1000.0
    """

    probs: Alternative = Alternative(PROBABILITY, default=None, typical=0.3)
    logits: Alternative = Alternative(EXTENDED_REAL, default=None)
    support = constraints.boolean
    has_enumerate_support = ENUMERABLE

    def _draw_range(self) -> tuple[int, int]:
        return 0, 1


@LAW.formula
def quantile_ends(odds: float, is_logit: bool) -> tuple[float, float]:
    return 0.0, where(odds > where(is_logit, -INF, 0.0), 1.0, 0.0)


@scalar
def _careful_variate(
    stream: Stream, u: float, odds: float, is_logit: bool, p: float, q: float
) -> tuple[bool, bool]:
    return falls_below(stream, u, minimum(p, q)) == (p < q), True


@LAW.formula_with(noise=(UNIFORM,), prepare=chances, fallback=_careful_variate)
def variate(u: float, odds: float, is_logit: bool, p: float, q: float) -> tuple[bool, bool]:
    rare = minimum(p, q)  # the one of the two that has all its digits
    return (u < rare) == (p < q), is_decided(u, rare)


@LAW.formula
def draw(success: bool, odds: float, is_logit: bool) -> int:
    return where(success, 1, 0)


@LAW.formula_with(prepare=log_chances)
def log_prob(x: float, odds: float, is_logit: bool, log_p: float, log_q: float) -> float:
    return where(x == 1.0, log_p, log_q)


@LAW.formula_with(prepare=chances)
def prob(x: float, odds: float, is_logit: bool, p: float, q: float) -> float:
    return where(x == 1.0, p, q)


@LAW.formula_with(prepare=chances)
def grad_log_prob(x: float, odds: float, is_logit: bool, p: float, q: float) -> tuple[float]:
    return (where(is_logit, where(x == 1.0, q, -p), where(x == 1.0, 1.0 / p, -1.0 / q)),)


@LAW.formula_with(prepare=chances)
def cdf(x: float, odds: float, is_logit: bool, p: float, q: float) -> float:
    return where(x < 1.0, q, 1.0)


@LAW.formula_with(prepare=chances)
def sf(x: float, odds: float, is_logit: bool, p: float, q: float) -> float:
    return where(x < 1.0, p, 0.0)


@LAW.formula_with(prepare=log_chances)
def log_cdf(x: float, odds: float, is_logit: bool, log_p: float, log_q: float) -> float:
    return where(x < 1.0, log_q, 0.0)


@LAW.formula_with(prepare=log_chances)
def log_sf(x: float, odds: float, is_logit: bool, log_p: float, log_q: float) -> float:
    return where(x < 1.0, log_p, -INF)


@LAW.formula_with(prepare=chances)
def grad_tail(x: float, odds: float, is_logit: bool, p: float, q: float) -> TailGradient:
    """Of the rarer outcome, unless that is impossible: the other's gradient could not follow."""
    log_p, log_q = log_chances(odds, is_logit)
    upper = (log_p < log_q) == (minimum(log_p, log_q) > -INF)
    gradient = grad_log_prob(where(upper, 1.0, 0.0), odds, is_logit, p, q)
    return (1.0, where(upper, log_p, log_q), upper), gradient


@LAW.formula_with(prepare=chances)
def quantile(level: float, upper: bool, odds: float, is_logit: bool, p: float, q: float) -> float:
    return where(where(upper, p <= level, q >= level), 0.0, 1.0)


@LAW.formula
def mean(odds: float, is_logit: bool) -> float:
    return chances(odds, is_logit)[0]


@LAW.formula
def mode(odds: float, is_logit: bool) -> float:
    even = where(is_logit, 0.0, 0.5)
    return where(odds > even, 1.0, where(odds < even, 0.0, NAN))


@LAW.formula
def variance(odds: float, is_logit: bool) -> float:
    p, q = chances(odds, is_logit)
    return p * q


@LAW.formula
def stddev(odds: float, is_logit: bool) -> float:
    root = exp(-0.5 * abs(odds))  # the variance underflows long before this does
    return where(is_logit, root / (1.0 + root * root), sqrt(odds * (1.0 - odds)))


@scalar
def _is_sure(odds: float, is_logit: bool) -> bool:
    return where(is_logit, abs(odds) == INF, (odds == 0.0) | (odds == 1.0))


@scalar
def q_minus_p(odds: float, is_logit: bool) -> float:
    """It keeps its digits near even odds."""
    return where(is_logit, -half_tanh(odds), 1.0 - 2.0 * odds)


@LAW.formula
def skewness(odds: float, is_logit: bool) -> float:
    return where(_is_sure(odds, is_logit), NAN, q_minus_p(odds, is_logit) / stddev(odds, is_logit))


@LAW.formula
def kurtosis(odds: float, is_logit: bool) -> float:
    skew = skewness(odds, is_logit)
    return skew * skew - 2.0


@LAW.formula
def entropy(odds: float, is_logit: bool) -> float:
    (p, q), (log_p, log_q) = chances(odds, is_logit), log_chances(odds, is_logit)
    return 0.0 - xlogy(p, log_p) - xlogy(q, log_q)


@LAW.formula
def grad_entropy(odds: float, is_logit: bool) -> tuple[float]:
    by_probs = 0.0 - log_odds(odds, is_logit)
    return (times_or_zero(by_probs, where(is_logit, variance(odds, is_logit), 1.0)),)


@LAW.formula
def fisher_information(odds: float, is_logit: bool) -> tuple[float]:
    return (where(is_logit, variance(odds, is_logit), 1.0 / variance(odds, is_logit)),)


register_fit(Bernoulli, Method(start=trials_start, closed=True))


# Divergences


@fused((Bernoulli, Bernoulli))
def _divergence(p: Arguments, q: Arguments) -> Divergence:
    trial = compare_trials(p[0], p[1], q[0], q[1])
    return trial.divergence, (trial.by_p,), (trial.by_q,)


scipy_names(bernoulli=lambda p: Bernoulli(p))
