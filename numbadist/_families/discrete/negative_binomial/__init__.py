"""The negative binomial distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.declaration import Alternative, Parameter
from numbadist._core.domains import NONNEGATIVE, Domain
from numbadist._core.family import family
from numbadist._core.scipy_names import number, scipy_names
from numbadist._families.discrete.counts import BELOW_ONE, UnboundedCounts, bernstein_range
from numbadist._families.discrete.negative_binomial.formulas import (
    BY_LOGITS,
    BY_PROBS,
    LAW,
    mean_rule,
    moments_of,
)
from numbadist._fit.likelihood import Params
from numbadist._fit.method import Method, register_fit
from numbadist._fit.sample import Sample
from numbadist._fit.starts import moments
from numbadist._math.primitives import INF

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
    """The successes before r = `total_count` failures: Γ(k + r)/(k!·Γ(r))·pᵏ(1 - p)ʳ at k.

    As in torch, `probs` is the chance of the outcome that is counted; NumPy's p is 1 - `probs`.
    r is any real from 0, and the mean is at most 2⁵³. A draw is Poisson at a rate drawn from a
    gamma law, and many at one point come from an alias table. A draw past int64, which needs odds
    above 1e17, is 2⁶³ - 1, with a RuntimeWarning.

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


def mean_and_count(sample: Sample) -> tuple[float, float]:
    """The mean μ, and the r that gives the variance as μ + μ²/r, if it is well above μ."""
    mean, deviation = moments(sample, sample.x)
    return mean, mean / max(deviation**2 / mean - 1, 0.05) if mean else 1.0


def _fit_start(sample: Sample, known: Params) -> Params:
    mean, count = mean_and_count(sample)
    if "logits" in known:
        return {"total_count": mean * np.exp(-known["logits"])}
    if "probs" in known:
        return {"total_count": mean * (1 - known["probs"]) / known["probs"]}
    count = known.get("total_count", count)
    return {"total_count": count, "probs": mean / (mean + count)}


register_fit(NegativeBinomial, Method(start=_fit_start))


# SciPy

scipy_names(
    # 1 - p would lose the digits of a small p.
    nbinom=lambda n, p: NegativeBinomial(n, logits=number(np.log1p(-p) - np.log(p)))
)
