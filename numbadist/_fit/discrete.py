"""Closed forms and starts for the families of integers."""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._fit.continuous import moments
from numbadist._fit.likelihood import Params
from numbadist._fit.method import Estimate, Method, Problem
from numbadist._fit.sample import COUNTS, Sample, Values
from numbadist._fit.solve import evaluated, maximize, start_of

_FROM_ONE = Values("a positive integer", 1.0)


def _poisson(sample: Sample, known: Params) -> Params:
    return {"rate": sample.mean(sample.x)}


def _geometric(sample: Sample, known: Params) -> Params:
    return {"probs": 1 / (1 + sample.mean(sample.x))}


def _chance(sample: Sample, known: Params) -> float:
    """The share of the trials that succeeded."""
    typical: Any = known.get("total_count", 1)
    return sample.mean(np.minimum(sample.x, sample.per_row.get("total_count", typical))) / typical


def _binomial(sample: Sample, known: Params) -> Params:
    return {"total_count": sample.x.max(), "probs": _chance(sample, known)}


def _beta_binomial(sample: Sample, known: Params) -> Params:
    """The variance is the binomial's times 1 + (n - 1)/(a + b + 1)."""
    if "total_count" not in known:
        return {"total_count": sample.x.max()}
    n, p = known["total_count"], np.clip(_chance(sample, known), 1e-12, 1 - 1e-12)
    if "concentration1" in known:
        return {"concentration0": known["concentration1"] * (1 - p) / p}
    if "concentration0" in known:
        return {"concentration1": known["concentration0"] * p / (1 - p)}
    inflation = moments(sample, sample.x)[1] ** 2 / (n * p * (1 - p))
    total = max((n - 1) / max(inflation - 1, 0.05) - 1, 0.1)
    return {"concentration1": p * total, "concentration0": (1 - p) * total}


def _hypergeometric(sample: Sample, known: Params) -> Params:
    """The least urn, or the fewest draws, that could give the data."""
    draws = sample.per_row.get("total_count", known.get("total_count", 0))
    most = sample.x.max()
    return {"good": most, "bad": max((draws - sample.x).max(), 0), "total_count": most}


def _dispersion(sample: Sample) -> tuple[float, float]:
    """The mean μ, and the r that gives the variance as μ + μ²/r, if it is well above μ."""
    mean, deviation = moments(sample, sample.x)
    return mean, mean / max(deviation**2 / mean - 1, 0.05) if mean else 1.0


def _negative_binomial(sample: Sample, known: Params) -> Params:
    mean, count = _dispersion(sample)
    if "logits" in known:
        return {"total_count": mean * np.exp(-known["logits"])}
    if "probs" in known:
        return {"total_count": mean * (1 - known["probs"]) / known["probs"]}
    count = known.get("total_count", count)
    return {"total_count": count, "probs": mean / (mean + count)}


def _negative_binomial2(sample: Sample, known: Params) -> Params:
    return dict(zip(("loc", "concentration"), _dispersion(sample), strict=True))


def _log_series(sample: Sample, known: Params) -> Params:
    """With t = -log(1 - p), the mean is (eᵗ - 1)/t."""
    mean = sample.mean(sample.x)
    t = 2 * np.log(mean)
    for _ in range(5):
        t = np.log1p(mean * t)
    return {"probs": -np.expm1(-min(t, 36.0))}


def _zipf(sample: Sample, known: Params) -> Params:
    """After Clauset, Shalizi and Newman (2009). If x is all 1 there is no maximum."""
    mean_log = sample.mean(np.log(sample.x))
    return {"power": 1 + 1 / (mean_log + np.log(2)) if mean_log else np.inf}


def _discrete_uniform(sample: Sample, known: Params) -> Params:
    return {"low": int(sample.x.min()), "high": int(sample.x.max()) + 1}


def _solve_discrete_uniform(problem: Problem) -> Estimate:
    if problem.sample.censoring is not None:
        return maximize(problem)
    estimate = evaluated(problem, start_of(problem, problem.sample))
    return estimate.noting("the ends bound the support, so they have no standard errors")


METHODS = {
    "Bernoulli": Method(Values("0 or 1", 0.0, 1.0), _binomial, closed=True),
    "BetaBinomial": Method(COUNTS, _beta_binomial),
    "Binomial": Method(COUNTS, _binomial, closed=True),
    "DiscreteUniform": Method(
        Values("an integer"), _discrete_uniform, solve=_solve_discrete_uniform, by_row=False
    ),
    "Geometric": Method(COUNTS, _geometric, closed=True),
    "Hypergeometric": Method(COUNTS, _hypergeometric),
    "LogSeries": Method(_FROM_ONE, _log_series),
    "NegativeBinomial": Method(COUNTS, _negative_binomial),
    "NegativeBinomial2": Method(COUNTS, _negative_binomial2),
    "Poisson": Method(COUNTS, _poisson, closed=True),
    "Zipf": Method(_FROM_ONE, _zipf),
}
