"""The negative binomial distribution."""

from __future__ import annotations

from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.arraymath import working_on
from numbadist._core.declaration import Alternative, Parameter
from numbadist._core.domains import NONNEGATIVE, Domain
from numbadist._core.family import family
from numbadist._core.nested import fault
from numbadist._core.scipy_names import number, scipy_names
from numbadist._engine.devices import to_host
from numbadist._families.discrete.counts import BELOW_ONE, UnboundedCounts, bernstein_range
from numbadist._families.discrete.negative_binomial.formulas import (
    BY_LOGITS,
    BY_PROBS,
    LAW,
    mean_rule,
    moments_of,
)
from numbadist._fit import Method, Params, Sample, moments, register_fit
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.odds import compare_trials
from numbadist._kl.pairs import layout_of
from numbadist._kl.registry import RULES, register_kl
from numbadist._math.elementary import times_or_zero
from numbadist._math.odds import chances
from numbadist._math.primitives import INF, where

_LOGITS = Domain("at most 700", -INF, 700.0)


class GammaPoisson(UnboundedCounts):
    """What every form of the law shares."""

    support = constraints.nonnegative_integer

    def _draw_range(self) -> tuple[int, int]:
        first, second = self._wide_params()
        with np.errstate(over="ignore"):
            mean, dispersion = moments_of(first, second, self._form.flags[0])
            dispersion = np.minimum(dispersion, 2.0**64)
        return bernstein_range(mean, mean * dispersion, dispersion, 2.0**63)


@family(LAW)
class NegativeBinomial(GammaPoisson):
    r"""The negative binomial distribution, of the successes before a given number of failures.

    It is the usual model of counts that vary more than Poisson counts do. `NegativeBinomial2` takes
    the mean as a parameter instead.

    $$ P(X = k) = \frac{\Gamma(k + r)}{k!\, \Gamma(r)}\, p^k (1 - p)^r, \quad k = 0, 1, \ldots $$

    Parameters
    ----------
    total_count : array_like
        The number of failures $r \ge 0$ at which the trials stop. It need not be an integer.
    probs : array_like, optional
        The probability $p$ of a success, with $0 \le p < 1$. The mean is $r p/(1 - p)$.
    logits : array_like, optional
        The log odds $\log(p/(1 - p))$. Give this or `probs`.

    Notes
    -----
    The mean may be at most $2^{53}$. A draw too large for int64, which needs odds above 1e17,
    becomes $2^{63} - 1$ with a `RuntimeWarning`.

    A draw is Poisson, with a rate that is a gamma draw. A large sample from one distribution comes
    from an alias table.

    As in torch, `probs` is the probability of the outcome that is counted. SciPy and NumPy use the
    other: `nbinom(n, p)` is `NegativeBinomial(n, 1 - p)`.

    Examples
    --------
    >>> float(NegativeBinomial(5.0, 0.75).mean)
    15.0
    """

    total_count: Parameter = Parameter(NONNEGATIVE, typical=3.5)
    probs: Alternative = Alternative(
        BELOW_ONE,
        default=None,
        typical=0.7,
        flag=BY_PROBS,
        relation=mean_rule(BY_PROBS, "total_count"),
    )
    logits: Alternative = Alternative(
        _LOGITS, default=None, flag=BY_LOGITS, relation=mean_rule(BY_LOGITS, "total_count")
    )


# Fitting


def mean_and_count(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The mean μ, and the r that gives the variance as μ + μ²/r, if it is well above μ."""
    mean, deviation = moments(sample, sample.x)
    return mean, np.where(mean > 0, mean / np.maximum(deviation**2 / mean - 1, 0.05), 1.0)


def _fit_start(sample: Sample, known: Params) -> Params:
    mean, count = mean_and_count(sample)
    if "logits" in known:
        return {"total_count": mean * np.exp(-known["logits"])}
    if "probs" in known:
        return {"total_count": mean * (1 - known["probs"]) / known["probs"]}
    count = known.get("total_count", count)
    return {"total_count": count, "probs": mean / (mean + count)}


register_fit(NegativeBinomial, Method(start=_fit_start))


# Divergences


@fused((NegativeBinomial, NegativeBinomial))
def _of_one_count(p: Arguments, q: Arguments) -> Divergence:
    """For two laws with the same `total_count`.

    By Wald's identity it is the divergence of one trial times the mean number of trials. As a score
    has mean 0, the derivative in each count has a closed form too.
    """
    count, is_logit = p[0], p[2] == BY_LOGITS
    trial, (p1, p0) = (
        compare_trials(p[1], is_logit, q[1], q[2] == BY_LOGITS),
        chances(p[1], is_logit),
    )
    trials = count / p0
    by_p = times_or_zero(trials * where(is_logit, p1, 1.0 / p0), -trial.log_success)
    by_count = times_or_zero(p1 / p0, -trial.log_success)
    return (
        times_or_zero(trials, trial.divergence),
        (by_count, by_p),
        (-trial.log_failure, times_or_zero(trials, trial.by_q)),
    )


def _with_one_count(function: Any) -> Any:
    def checked(p: NegativeBinomial, q: NegativeBinomial) -> Any:
        with working_on(layout_of(p, q).backend):
            first, second = to_host(p._params[0]), to_host(q._params[0])
            unequal = (first != second) & (first >= 0) & (second >= 0)
        rule = "KL(NegativeBinomial || NegativeBinomial) has a closed form for one total_count only"
        if message := fault(rule, np.logical_not(unequal), p=first, q=second):
            raise NotImplementedError(message)
        return function(p, q)

    return checked


_divergence, _gradient = map(_with_one_count, RULES[NegativeBinomial, NegativeBinomial])
register_kl(NegativeBinomial, NegativeBinomial, grad=_gradient)(_divergence)


scipy_names(
    # 1 - p would lose the digits of a small p.
    nbinom=lambda n, p: NegativeBinomial(n, logits=number(np.log1p(-p) - np.log(p)))
)
