"""The families whose parameters are vectors and matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._engine.devices import to_host
from numbadist._fit.covariances import StructuredCovariance
from numbadist._fit.likelihood import build
from numbadist._fit.method import FOUND, Estimate, Method, Problem
from numbadist._fit.sample import COUNTS, POSITIVE, now
from numbadist._fit.solve import evaluated

_MOST_CATEGORIES = 2**28


def _categorical(problem: Problem) -> Estimate:
    sample = problem.sample
    sample.require(sample.x < _MOST_CATEGORIES, "must be a category's index, below 2**28")
    probs = now(np.bincount(sample.x.astype(np.intp), sample.weights)) / sample.total
    inside = np.where((probs > 0) & (probs < 1), probs, np.nan)
    estimate = evaluated(problem, {"probs": probs})._replace(
        stderr={"probs": np.sqrt(inside * (1 - inside) / sample.total)},
        covariance=StructuredCovariance(
            "diagonal plus outer", (inside / sample.total, -1 / sample.total, inside)
        ),
    )
    if np.isnan(inside).any():
        return estimate.noting("a probability on the boundary, 0 or 1, has no standard error")
    return estimate


def _dirichlet(problem: Problem) -> Estimate:
    """Newton's method on the sufficient statistics, in time linear in K (Minka, 2000)."""
    from scipy.special import digamma, polygamma

    sample, x = problem.sample, problem.sample.x
    sums = x.sum(axis=1, keepdims=True)
    summing = np.broadcast_to(abs(sums - 1) <= 1e-6, x.shape)
    sample.require(summing, "is outside the support: each row must sum to 1")
    if sample.is_constant or x.shape[1] == 1:
        sample.refuse_constant()
    mean, mean_log = sample.mean(x), sample.mean(np.log(x))
    a = mean * (x.shape[1] - 1) / (2 * abs(mean @ (np.log(mean) - mean_log)))
    last_change = np.inf
    for _ in range(1000):
        # The information is diag(1/spread) - trigamma(Σ a), which Sherman and Morrison invert.
        spread = 1 / polygamma(1, a)
        coupling = 1 / (1 / polygamma(1, a.sum()) - spread.sum())
        pull = spread * (digamma(a.sum()) - digamma(a) + mean_log)
        step = pull + coupling * spread * pull.sum()
        change = np.abs(step / a).max()
        if not change > 1e-14 or last_change <= change < 1e-6:
            break
        a, last_change = np.maximum(a + step, a / 4), change
    if not ((a >= 1e-300) & (a <= 1e300)).all():
        raise ValueError(f"{sample.owner}: x is too nearly constant for the concentration")
    estimate = evaluated(problem, {"concentration": a}, FOUND)
    if not (change < 1e-6 and coupling > 0):
        message = "no maximum was found: x varies too little for the concentration to be resolved"
        return estimate._replace(message=message, converged=False)
    total = sample.total
    return estimate._replace(
        stderr={"concentration": np.sqrt((spread + coupling * spread**2) / total)},
        covariance=StructuredCovariance(
            "diagonal plus outer", (spread / total, coupling / total, spread)
        ),
    )


def _scatter(problem: Problem, loc: np.ndarray) -> np.ndarray:
    """The mean outer product about `loc`, which must have full rank."""
    sample = problem.sample
    residuals = (sample.x - loc) * np.sqrt(sample.shares)[:, None]
    if not (varies := now(residuals.any(axis=0))).all():
        raise ValueError(
            f"{sample.owner}: column {varies.argmin()} of x is constant, so the covariance is "
            "singular"
        )
    scatter = now(residuals.T @ residuals)
    deviations = np.sqrt(np.diag(scatter))
    if not ((deviations > 1e-150) & (deviations < 1e150)).all():
        raise ValueError(f"{sample.owner}: the variances of x are beyond the range of a float")
    if np.linalg.matrix_rank(scatter / np.outer(deviations, deviations), hermitian=True) < len(loc):
        raise ValueError(
            f"{sample.owner}: the covariance is singular: x has too few distinct rows, or columns "
            "that depend linearly on one another"
        )
    return scatter


def _multivariate_normal(problem: Problem) -> Estimate:
    sample, params = problem.sample, dict(problem.known)
    total, stderr = sample.total, {}
    if "loc" in problem.free:
        params["loc"] = sample.mean(sample.x)
    if fits_spread := "covariance_matrix" in problem.free:
        params["covariance_matrix"] = _scatter(problem, params["loc"])
    law: Any = build(problem.family, params)
    spread = to_host(law.covariance_matrix)
    deviations = np.sqrt(np.diag(spread))
    if "loc" in problem.free:
        stderr["loc"] = deviations / np.sqrt(total)
    if fits_spread:
        products = np.outer(deviations, deviations)
        stderr["covariance_matrix"] = np.hypot(products, spread) / np.sqrt(total)
    covariance: np.ndarray | StructuredCovariance = (
        StructuredCovariance("normal", (spread, total, "loc" in stderr))
        if fits_spread
        else spread / total
    )
    return evaluated(problem, params)._replace(stderr=stderr, covariance=covariance)


METHODS = {
    "Categorical": Method(COUNTS, solve=_categorical, censors=False),
    "Dirichlet": Method(POSITIVE, solve=_dirichlet, censors=False),
    "MultivariateNormal": Method(solve=_multivariate_normal, censors=False),
}
