"""The Weibull law, whose scale has a closed form at any concentration."""

from __future__ import annotations

import math

import numpy as np

from numbadist._core.deferral import is_lazy
from numbadist._fit.continuous import gumbel, log_ratios
from numbadist._fit.likelihood import Params
from numbadist._fit.method import FOUND, Estimate, Method, Problem
from numbadist._fit.sample import LEFT, OBSERVED, POSITIVE, Sample
from numbadist._fit.solve import evaluated, maximize, require_variety, start_of


def _start(sample: Sample, known: Params) -> Params:
    """-log x has a Gumbel law."""
    unit = known.get("scale", sample.x.max())
    given = {"loc": 0.0} if "scale" in known else {}
    given |= {"scale": 1 / known["concentration"]} if "concentration" in known else {}
    found = given | gumbel(sample, given, -log_ratios(sample, unit))
    return {"scale": unit * np.exp(-found["loc"]), "concentration": np.divide(1, found["scale"])}


def _solve(problem: Problem) -> Estimate:
    """Cohen's (1965) equation for the concentration k, which allows right censoring.

    With y = log x, the mean of y under the weights exp(k·y) is 1/k above its observed mean.
    """
    from scipy import optimize

    sample = problem.sample
    if problem.known or sample.has(LEFT) or is_lazy(sample.x):
        return maximize(problem)
    require_variety(problem)
    unit, events = sample.x.max(), sample.on(OBSERVED)
    y, tilt = log_ratios(sample, unit), np.empty(len(sample.x))
    observed_mean = events.mean(y if events is sample else y[sample.censoring == OBSERVED])

    def tilted(k: float) -> tuple[float, float, float]:
        """The sum of the weights, and the mean and variance of y under them."""
        np.exp(np.multiply(k, y, out=tilt), out=tilt)
        mass = (tilt if sample.weights is None else np.multiply(tilt, sample.weights, tilt)).sum()
        mean = np.multiply(tilt, y, out=tilt).sum() / mass
        return mass, mean, tilt @ y / mass - mean**2

    def equation(log_k: float) -> tuple[float, float]:
        """In logs it is nearly a line, so Newton's method has no need of a bracket."""
        _, mean, variance = tilted(k := np.exp(log_k))
        return np.log(k * (mean - observed_mean)), 1 + k * variance / (mean - observed_mean)

    guess = math.log(start_of(problem, problem.rough.sample)["concentration"])
    root = optimize.root_scalar(equation, x0=guess, fprime=True, method="newton", xtol=1e-8)
    mass, mean, variance = tilted(k := float(np.exp(root.root)))
    shift = np.log(mass / events.total) / k
    params = {"scale": float(unit * np.exp(shift)), "concentration": k}
    if not (root.converged and all(1e-300 <= value <= 1e300 for value in params.values())):
        return maximize(problem)
    # The errors of log k, and of log scale: its own at a known k, and what it takes from k.
    of_k = 1 / math.sqrt(events.total * (1 + k * k * variance))
    shared = (mean - shift) * of_k
    of_scale = math.hypot(1 / (k * math.sqrt(events.total)), shared)
    errors = {"scale": params["scale"] * of_scale, "concentration": k * of_k}
    correlation = shared / of_scale
    return evaluated(problem, params, FOUND).with_errors(
        errors, [[1, correlation], [correlation, 1]]
    )


METHODS = {"Weibull": Method(POSITIVE, _start, solve=_solve)}
