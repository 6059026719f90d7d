"""Tests of fit, by how far the rows' probability integral transforms are from uniform.

A row that is censored, or is a count, has an interval of transforms, over which its weight is
spread evenly (Czado, Gneiting and Held, 2009). Without such rows the statistics are classical.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from numbadist._core.distribution import Distribution
from numbadist._fit import Params, Problem
from numbadist._fit.reading import ends_of_rows
from numbadist._fit.result import FitResult
from numbadist._inference.resampling import refits, require_count
from numbadist._inference.study import Study
from numbadist._rng.keys import RngLike
from numbadist._wrappers.between import log_mass_between

_NARROW = 1e-9
"""An interval of transforms that is narrower is taken for a point."""
_LEAST_LOG = -745.0
"""A value at a fitted end of the support is so in every resample, and must not swamp the rest."""


class GoodnessOfFit(NamedTuple):
    """The result of `FitResult.goodness_of_fit`: the test statistic and its p-value."""

    statistic: Any
    pvalue: Any


def goodness_of_fit(fit: FitResult, statistic: str, resamples: int, rng: RngLike) -> GoodnessOfFit:
    study = Study(fit, "goodness_of_fit")
    if statistic not in ("ad", "ks", "cvm"):
        raise ValueError(f"{study.owner}: statistic must be 'ad', 'ks' or 'cvm', got {statistic!r}")
    if study.model.event_axes or study.model.kind is complex:
        raise NotImplementedError(f"{study.owner} is for real, univariate laws")
    resamples = require_count(study, resamples)
    seen, as_far, drawn = np.full(len(study.converged), np.nan), *np.ones((2, len(study.converged)))
    if study.converged.any():
        problem, params, places = study.problem(in_memory=True)
        seen[places] = _distances(statistic, problem, params)
        for refit in refits(study, resamples, rng):
            found = _distances(statistic, refit.problem, refit.estimate.params)
            as_far[refit.series] += (found >= seen[refit.series] * (1 - 1e-9)).sum()
            drawn[refit.series] += (~np.isnan(found)).sum()
    pvalue = np.where(np.isnan(seen) | (drawn == 1), np.nan, as_far / drawn)
    return GoodnessOfFit(study.as_given(seen), study.as_given(pvalue))


def _log_tails(problem: Problem, law: Distribution, x: np.ndarray) -> np.ndarray:
    """Within each row's truncation."""
    if "low" not in (columns := problem.sample.columns):
        return np.array([law.log_cdf(x), law.log_sf(x)])
    low, high = columns["low"], columns["high"]
    tails = np.array(
        [
            log_mass_between(law, low, np.minimum(x, high)),
            log_mass_between(law, np.maximum(x, low), high),
        ]
    )
    return tails - np.logaddexp(*tails)


def _distances(statistic: str, problem: Problem, params: Params) -> np.ndarray:
    """For each series. The transforms' cdf less the uniform's is linear between knots."""
    sample, law = problem.sample, problem.likelihood.law_of_rows(params)
    low, high = (end.astype(float) for end in ends_of_rows(sample))
    if law._PERIODIC and sample.censoring is None:
        low = high = low - 2 * np.pi * np.round((low - law.params["loc"]) / (2 * np.pi))
    if problem.model.has_masses:
        low = np.where(low == high, np.nextafter(low, -np.inf), low)
    last = _log_tails(problem, law, high)
    first = last if np.array_equal(low, high) else _log_tails(problem, law, low)
    widths = np.exp(last[0]) - np.exp(first[0])
    is_point = widths < _NARROW
    inner = np.where(first[1] < first[0], first, last)  # the end that is nearer the middle
    first, last = (np.maximum(np.where(is_point, inner, end), _LEAST_LOG) for end in (first, last))
    rises = np.where(is_point, 0.0, sample.shares / widths)
    jumps, zero = np.where(is_point, sample.shares, 0.0), np.zeros((1, *sample.batch))
    if not is_point.all():
        first = np.concatenate([first, last], 1)
        rises, jumps = np.concatenate([rises, -rises]), np.concatenate([jumps, 0 * jumps])
    order = np.argsort(first[0] - first[1], axis=0)
    below, above, rises, jumps = (
        np.concatenate([zero + start, np.take_along_axis(column, order, 0), zero + end])
        for start, column, end in (
            (-np.inf, first[0], 0),
            (0, first[1], -np.inf),
            (0, rises, 0),
            (0, jumps, 0),
        )
    )
    u = np.exp(below)
    lengths, slopes = np.diff(u, axis=0), rises.cumsum(0)[:-1] - 1
    ends = np.cumsum(jumps[:-1] + slopes * lengths, 0)
    starts = ends - slopes * lengths
    if statistic == "ks":
        return np.maximum(abs(starts), abs(ends)).max(0)
    squares = lengths * (starts**2 + starts * ends + ends**2) / 3
    if statistic == "cvm":
        return sample.total * squares.sum(0)
    # The weight 1/(u(1 - u)) is 1/u + 1/(1 - u), and the excess is 0 at either end of the range.
    at_0, at_1 = starts - slopes * u[:-1], ends + slopes * np.exp(above[1:])
    rise, fall = np.diff(below, axis=0), -np.diff(above, axis=0)
    rise[0] = fall[-1] = 0.0
    exact = at_0**2 * rise + at_1**2 * fall - slopes**2 * lengths
    middle = u[:-1] + lengths / 2
    # That form cancels on a short, steep piece, over which the weight hardly changes.
    steep = (abs(slopes) > 1e3) & (lengths < 1e-4 * middle * (1 - middle))
    return sample.total * np.where(steep, squares / (middle * (1 - middle)), exact).sum(0)
