"""The logit of a relaxed Bernoulli variate."""

from __future__ import annotations

import numbadist.constraints as constraints
from numbadist._core.declaration import Alternative, Parameter
from numbadist._core.domains import MODERATE, POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.univariate import Univariate
from numbadist._families.continuous import relaxed_bernoulli
from numbadist._families.continuous.relaxed_bernoulli import (
    centre_of,
    density_constants,
    start_from_logits,
)
from numbadist._families.discrete.trials import UNCERTAIN
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._math.elementary import PI, exp, finite, log, log1p, times_exp, times_or_zero
from numbadist._math.odds import by_odds, half_tanh, log_odds, logistic, logit
from numbadist._math.primitives import muladd, sqrt, where
from numbadist._math.tail import Tail, TailGradient

LAW: Law = Law("LogitRelaxedBernoulli")
# The noise is the same, and a bijection changes neither parameters nor information.
LAW.formulas |= {
    name: relaxed_bernoulli.LAW.formulas[name]
    for name in ("probs", "logits", "variate", "fisher_information")
}


@family(LAW)
class LogitRelaxedBernoulli(Univariate):
    r"""The distribution of the logit of a `RelaxedBernoulli` (Maddison, Mnih and Teh, 2017).

    It keeps the precision that a relaxed draw loses near 0 and 1. With $\ell = \log(p/(1 - p))$,

    $$ f(x) = \frac{\tau\, e^{\ell - \tau x}}{(1 + e^{\ell - \tau x})^2} $$

    Parameters
    ----------
    temperature : array_like
        The temperature $\tau > 0$. The lower it is, the farther from 0 are the draws.
    probs : array_like, optional
        The probability $p$ that a draw is positive, with $0 < p < 1$.
    logits : array_like, optional
        The log odds $\ell$, which must be finite. Give this or `probs`.

    Notes
    -----
    It is `Logistic(logits / temperature, 1 / temperature)`.

    Examples
    --------
    >>> float(LogitRelaxedBernoulli(0.5, probs=0.25).sf(0.0).round(12))
    0.25
    """

    temperature: Parameter = Parameter(POSITIVE, typical=0.7)
    probs: Alternative = Alternative(UNCERTAIN, default=None, constraint=constraints.unit_interval)
    logits: Alternative = Alternative(MODERATE, default=None, typical=1.0)
    support = constraints.real


@LAW.formula
def draw(y: float, temperature: float, odds: float, is_logit: bool) -> float:
    return finite(y)


@LAW.formula
def pullback(
    upstream: float, y: float, temperature: float, odds: float, is_logit: bool
) -> tuple[float, float]:
    by_centre = upstream / temperature
    return -times_or_zero(by_centre, y), by_odds(by_centre, odds, is_logit)


@LAW.formula_with(prepare=density_constants)
def log_prob(
    x: float, temperature: float, odds: float, is_logit: bool, centre: float, log_temperature: float
) -> float:
    distance = abs(muladd(temperature, x, -centre))
    return log_temperature - distance - 2.0 * log1p(exp(-distance))


@LAW.formula
def far_prob(x: float, temperature: float, odds: float, is_logit: bool) -> float:
    log_standard = log_prob(x, temperature, odds, is_logit, log_odds(odds, is_logit), 0.0)
    return times_exp(temperature, log_standard)


@LAW.formula_with(prepare=centre_of)
def grad_log_prob(
    x: float, temperature: float, odds: float, is_logit: bool, centre: float
) -> tuple[float, float]:
    pull = half_tanh(muladd(temperature, x, -centre))
    return 1.0 / temperature - pull * x, by_odds(pull, odds, is_logit)


@LAW.formula
def grad_x(x: float, temperature: float, odds: float, is_logit: bool) -> float:
    return -temperature * half_tanh(muladd(temperature, x, -log_odds(odds, is_logit)))


@LAW.formula_with(prepare=centre_of)
def tail(x: float, temperature: float, odds: float, is_logit: bool, centre: float) -> Tail:
    noise = muladd(temperature, x, -centre)
    return logistic(abs(noise)), -abs(noise), noise > 0.0


@LAW.formula_with(prepare=centre_of)
def grad_tail(
    x: float, temperature: float, odds: float, is_logit: bool, centre: float
) -> TailGradient:
    smaller = tail(x, temperature, odds, is_logit, centre)
    by_noise = where(smaller[2], -smaller[0], smaller[0])  # the factor is the larger tail
    return smaller, (by_noise * x, by_odds(-by_noise, odds, is_logit), by_noise * temperature)


@LAW.formula_with(prepare=centre_of)
def quantile(
    p: float, upper: bool, temperature: float, odds: float, is_logit: bool, centre: float
) -> float:
    return (centre + where(upper, -logit(p), logit(p))) / temperature


@LAW.formula
def mean(temperature: float, odds: float, is_logit: bool) -> float:
    return log_odds(odds, is_logit) / temperature


@LAW.formula
def mode(temperature: float, odds: float, is_logit: bool) -> float:
    return mean(temperature, odds, is_logit)


@LAW.formula
def stddev(temperature: float, odds: float, is_logit: bool) -> float:
    return (PI / sqrt(3.0)) / temperature


@LAW.formula
def skewness(temperature: float, odds: float, is_logit: bool) -> float:
    return 0.0


@LAW.formula
def kurtosis(temperature: float, odds: float, is_logit: bool) -> float:
    return 1.2


@LAW.formula
def entropy(temperature: float, odds: float, is_logit: bool) -> float:
    return 2.0 - log(temperature)


@LAW.formula
def grad_entropy(temperature: float, odds: float, is_logit: bool) -> tuple[float, float]:
    return -1.0 / temperature, 0.0


def _fit_start(sample: Sample, known: Params) -> Params:
    return start_from_logits(sample, sample.x, known)


register_fit(LogitRelaxedBernoulli, Method(start=_fit_start))
