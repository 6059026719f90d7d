"""The continuous families whose support moves with their parameters."""

from __future__ import annotations

import math

import numpy as np

from numbadist._fit.continuous import half_range, log_ratios, normal
from numbadist._fit.coordinates import Axis
from numbadist._fit.likelihood import Params
from numbadist._fit.method import Estimate, Method, Problem
from numbadist._fit.sample import POSITIVE, Sample
from numbadist._fit.search import search
from numbadist._fit.solve import (
    among_corners,
    best_of,
    evaluated,
    maximize,
    require_variety,
    start_of,
)


def _ends(sample: Sample, known: Params) -> Params:
    """Ends that leave room on both sides of the data, and of a known peak."""
    points = [float(p) for p in (sample.x.min(), sample.x.max(), known.get("peak", sample.x[0]))]
    least, most = min(points), max(points)
    given = [known[name] for name in ("low", "high") if math.isfinite(known.get(name, math.inf))]
    margin = 0.1 * (most - least or np.ptp([least, *given]))
    return {"low": known.get("low", least - margin), "high": known.get("high", most + margin)}


def _width(params: Params) -> float:
    return params["high"] - params["low"]


def _truncated_normal(sample: Sample, known: Params) -> Params:
    return normal(sample, known) | _ends(sample, known)


def _pareto(sample: Sample, known: Params) -> Params:
    scale = known.get("scale", sample.x.min() / 2)
    return {"scale": scale, "alpha": 1 / sample.mean(np.maximum(log_ratios(sample, scale), 0))}


# Extreme values


def _generalized_pareto(sample: Sample, known: Params) -> Params:
    x, shape = sample.x, known.get("concentration", 0.1)
    loc = known["loc"] if "loc" in known else x.min() - 0.1 * half_range(sample, x - x.min())
    scale = max(half_range(sample, x - loc) / math.log(2), -2 * shape * (x.max() - loc))
    if "scale" in known and shape < 0:
        loc = (x.min() + x.max() + known["scale"] / shape) / 2
    return {"loc": loc, "scale": scale, "concentration": shape}


def _generalized_extreme_value(sample: Sample, known: Params) -> Params:
    """Gumbel's law by its quartiles, bent and widened until no row is far out or outside."""
    x, middle = sample.x, sample.median(sample.x)
    scale = known.get("scale", half_range(sample, x - known.get("loc", middle)) / 0.77)
    loc = known.get("loc", middle - 0.37 * scale)
    below, above = loc - x.min(), x.max() - loc
    if "concentration" in known:
        shape = known["concentration"]
    elif above > 2 * below:
        shape = min(0.3, scale / (2 * below)) if below > 0 else 0.3
    else:
        shape = -min(0.1, scale / (2 * above)) if above > 0 else -0.1
    least_scale = max(2 * shape * below, -2 * shape * above, below / 20)
    if "scale" not in known:
        scale = max(scale, least_scale)
    elif scale < least_scale:
        loc = x.min() if shape >= 0 else x.max()
    return {"loc": loc, "scale": scale, "concentration": shape}


def _solve_extreme(problem: Problem) -> Estimate:
    """Below a concentration of -1 the likelihood is unbounded, and below -1/2 it is irregular."""
    estimate = maximize(problem.holding({}, concentration=Axis(low=-1.0)))
    if estimate.converged and estimate.params["concentration"] <= -0.5:
        return estimate.without_errors(
            "standard errors do not hold at a concentration of -1/2 or less"
        )
    return estimate


# Triangles

_SHORTLIST = 12


def _triangular(sample: Sample, known: Params) -> Params:
    ends = _ends(sample, known)
    peak = 3 * sample.mean(sample.x) - ends["low"] - ends["high"]
    margin = 0.05 * _width(ends)
    return ends | {"peak": np.clip(peak, ends["low"] + margin, ends["high"] - margin)}


def _with_peak(problem: Problem, start: Params, peak: float) -> Estimate:
    """The best ends for a peak. A side that holds no data is upright."""
    least, most = float(problem.sample.x.min()), float(problem.sample.x.max())
    upright = {"low": peak <= least, "high": peak >= most}
    pins = {"peak": peak} | {name: peak for name in problem.free if upright.get(name)}
    return search(problem.holding(pins, low=Axis(high=least), high=Axis(low=most)), start | pins)


def _likely_peaks(values: np.ndarray, weights: np.ndarray, params: Params) -> list[float]:
    """The values of x that make the best peaks between these ends."""
    rising, falling = np.log(values - params["low"]), np.log(params["high"] - values)
    gains = np.zeros(len(values))
    for logs, order in ((rising, slice(None)), (falling, slice(None, None, -1))):
        logs, shares = logs[order], weights[order]
        gains[order][1:] += np.cumsum(shares * logs)[:-1] - np.cumsum(shares)[:-1] * logs[1:]
    return values[np.argsort(-gains)[:_SHORTLIST]].tolist()


def _solve_triangular(problem: Problem) -> Estimate:
    """The best peak is a value of x or an end (Oliver, 1972), and many are local maxima."""
    sample, known = problem.sample, problem.known
    require_variety(problem)
    start = start_of(problem, sample)
    if sample.censoring is not None:
        best = among_corners(problem, start, problem.free)
    elif "peak" in known:
        best = _with_peak(problem, start, known["peak"])
    else:
        values, weights = sample.tallied()
        tried: dict[float, Estimate] = {}
        peaks = [known.get("low", float(values[0])), known.get("high", float(values[-1]))]
        peaks += _likely_peaks(values, weights, start)
        peaks += values[:: max(len(values) // _SHORTLIST, 1)].tolist()
        while peaks:
            tried |= {peak: _with_peak(problem, start, peak) for peak in dict.fromkeys(peaks)}
            best = best_of(tried.values())
            peaks = [p for p in _likely_peaks(values, weights, best.params) if p not in tried]
    if best.log_likelihood == -math.inf:
        evaluated(problem, start)
    return best.without_errors("the likelihood has kinks, so there are no standard errors")


METHODS = {
    "GeneralizedExtremeValue": Method(
        start=_generalized_extreme_value, solve=_solve_extreme, by_row=False
    ),
    "GeneralizedPareto": Method(
        start=_generalized_pareto, lower="loc", solve=_solve_extreme, by_row=False
    ),
    "Pareto": Method(POSITIVE, _pareto, closed=True, lower="scale", by_row=False),
    "Triangular": Method(start=_triangular, unit=_width, solve=_solve_triangular, by_row=False),
    "TruncatedNormal": Method(start=_truncated_normal, lower="low", upper="high"),
    "Uniform": Method(
        start=_ends, closed=True, lower="low", upper="high", unit=_width, by_row=False
    ),
}
