"""The parametric bootstrap: samples from a fitted law, observed as its data was, and refitted."""

from __future__ import annotations

import dataclasses
import operator
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numbadist._core.distribution import Distribution
from numbadist._fit import Estimate, Params, Problem, Sample
from numbadist._fit.fitting import solved_batch
from numbadist._fit.problem import NoneFitted
from numbadist._fit.reading import ends_of_rows, with_intervals
from numbadist._fit.sample import BETWEEN, LEFT, OBSERVED, RIGHT
from numbadist._inference.study import Study, progress
from numbadist._rng.keys import DEFAULT_KEY, RngLike
from numbadist._wrappers.truncated import Truncated
from numbadist.random import Generator, default_rng

_AT_ONCE = 2**17
"""Resamples are refitted together until they hold so many values."""


class Refit(NamedTuple):
    """Some resamples of one series."""

    series: int
    rows: np.ndarray
    """Which of its resamples these are."""
    problem: Problem
    estimate: Estimate
    truth: Params
    """The parameters from which they were drawn, for each of them."""


def require_count(study: Study, resamples: int) -> int:
    if operator.index(resamples) < 1:
        raise ValueError(f"{study.owner}: resamples must be at least 1, got {resamples}")
    return operator.index(resamples)


def refits(study: Study, resamples: int, rng: RngLike) -> Iterator[Refit]:
    """A refit that has no maximum gives its best point. One that cannot start is left out."""
    whole, estimates, places = study.problem(in_memory=True)
    if (weights := whole.sample.weights) is not None:
        rule = "must be whole numbers for a bootstrap, which draws each row that many times"
        whole.sample.require(weights == np.floor(weights), rule, "weights")
    generator, lost = default_rng(Generator._with_key(DEFAULT_KEY) if rng is None else rng), 0
    with progress(len(places) * resamples, "bootstrap") as bar:
        for i, series in enumerate(places):
            problem = whole.alone(i) if whole.batch else whole
            params = whole.of_series(estimates, i) if whole.batch else estimates
            problem = problem.changed(sample=_one_by_one(problem.sample))
            law = problem.likelihood.law_of_rows(params)
            parts = min(-(-resamples * problem.sample.x.size // _AT_ONCE), resamples)
            for rows in np.array_split(np.arange(resamples), parts):
                drawn = _resampled(problem, law, len(rows), generator)
                refit = _refitted(problem, params, drawn, int(series), rows)
                lost += len(rows) - (len(refit.rows) if refit else 0)
                if refit:
                    yield refit
                bar.update(len(rows))
    if lost > 0.05 * len(places) * resamples:
        message = (
            f"{lost} of {len(places) * resamples} resamples could not be fitted, and are left out"
        )
        warnings.warn(f"{study.owner}: {message}", RuntimeWarning, stacklevel=6)


def _one_by_one(sample: Sample) -> Sample:
    """With each row repeated as often as its weight says."""
    if sample.weights is None:
        return sample
    rows = np.repeat(np.arange(len(sample.x)), sample.weights.astype(np.intp))
    return dataclasses.replace(sample.take(rows), weights=None)


def _refitted(
    original: Problem, params: Params, sample: Sample, series: int, rows: np.ndarray
) -> Refit | None:
    assert sample.slices is not None
    estimates = {key: params[key] for key in original.free}
    coefficients = {key: estimates.pop(key) for key in original.regressions}
    problem = original.changed(
        sample=sample, start=original.start | estimates, coefficients=coefficients
    )
    try:
        estimate = solved_batch(problem)
    except NoneFitted:
        return None
    kept = np.flatnonzero(np.isfinite(estimate.log_likelihood))
    truth = {k: np.broadcast_to(params[k], kept.shape + np.shape(params[k])) for k in problem.free}
    found = estimate.series(kept, problem.free)
    found = found._replace(params=problem.known | found.params)
    return Refit(series, rows[sample.slices[kept, 0]], problem.series(kept), found, params | truth)


def _resampled(problem: Problem, law: Distribution, count: int, rng: Generator) -> Sample:
    """A batch of so many samples. Each row keeps its covariates and its truncation."""
    sample, rows = problem.sample, len(problem.sample.x)
    window = (
        sample.columns.get("low", np.array(-np.inf)),
        sample.columns.get("high", np.array(np.inf)),
    )
    x = _drawn(law, window if "low" in sample.columns else None, rows, count, rng)

    def repeated(column: np.ndarray) -> np.ndarray:
        return np.broadcast_to(column[:, None], (rows, count, *column.shape[1:]))

    x = np.ascontiguousarray(x, sample.x.dtype)
    batch = sample.mapped(
        repeated, x=x, censoring=None, batch=(count,), slices=np.arange(count)[:, None]
    )
    if sample.censoring is None:
        return batch
    if sample.has(OBSERVED) and not sample.has(BETWEEN):
        low, high = _by_limits(sample, x, rng)
    else:
        low, high = _by_neighbours(sample, law, x, rng)
    is_exact, (first, last) = low == high, (np.reshape(end, (-1, 1)) for end in window)
    return with_intervals(
        batch,
        np.where(is_exact, x, np.maximum(low, first)),
        np.where(is_exact, x, np.minimum(high, last)),
    )


def _drawn(
    law: Distribution,
    window: tuple[np.ndarray, np.ndarray] | None,
    rows: int,
    count: int,
    rng: Generator,
) -> np.ndarray:
    """Of shape (rows, count). A window lacks its lower end, unless that is its only point."""
    if window is not None:
        low, high = window
        law = Truncated(
            law, np.minimum(np.where(low > -np.inf, np.nextafter(low, np.inf), low), high), high
        )
    if law.batch_shape:
        return np.moveaxis(law.sample(count, rng=rng), 0, 1)
    return law.sample((rows, count), rng=rng)


def _by_limits(sample: Sample, x: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Censor each draw as in the conditional bootstrap (Davison and Hinkley, 1997).

    A censored row keeps its limit. Any other gets one from Kaplan and Meier's estimate of the law
    of the limits, given that its own lay beyond its value.
    """
    codes, seen = sample.censoring, sample.x
    low, high = sample.columns.get("low"), sample.columns.get("high")
    assert codes is not None
    observed = codes == OBSERVED
    # A limit is passed by a greater value on the right, and by an equal one too on the left.
    right = _limits(
        np.where(codes == RIGHT, seen, np.nextafter(seen, -np.inf)),
        codes == RIGHT,
        observed,
        low,
        x.shape,
        rng,
    )
    left = -_limits(-seen, codes == LEFT, observed, None if high is None else -high, x.shape, rng)
    above, below = x > right, x <= left
    return np.select([above, below], [right, -np.inf], x), np.select(
        [above, below], [np.inf, left], x
    )


def _limits(
    passed: np.ndarray,
    censored: np.ndarray,
    observed: np.ndarray,
    entries: np.ndarray | None,
    shape: tuple[int, ...],
    rng: Generator,
) -> np.ndarray:
    """Upper limits. A row that is not `censored` is known to have one above what it `passed`."""
    limits, counts = np.unique(passed[censored], return_counts=True)
    watched = censored | observed
    entered = (
        watched.sum()
        if entries is None
        else np.sort(entries[watched]).searchsorted(limits, "right")
    )
    at_risk = entered - np.sort(passed[watched]).searchsorted(limits)
    hazards = np.r_[
        0.0, np.cumsum(np.minimum(-np.log1p(-counts / np.maximum(at_risk, counts)), 1e3))
    ]
    reached = hazards[limits.searchsorted(passed, "right"), None] + rng.standard_exponential(shape)
    drawn = np.r_[limits, np.inf][hazards[1:].searchsorted(reached)]
    return np.where(censored[:, None], passed[:, None], drawn)


def _by_neighbours(
    sample: Sample, law: Distribution, x: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Record each draw as the row with the nearest value was recorded, where that could hold it.

    A row's value within its interval is drawn from the law. So bins stay the same bins, and random
    times of inspection keep their law. A draw between two rows' intervals gets the gap.
    """
    lows, highs = ends_of_rows(sample)
    is_exact = lows == highs
    anywhere = np.where(is_exact, -np.inf, lows), np.where(is_exact, np.inf, highs)
    values = np.where(
        is_exact[:, None], sample.x[:, None], _drawn(law, anywhere, len(x), x.shape[1], rng)
    )
    jitter = 0.5 * rng.random((2, *x.shape)) * (law._kind is int)  # to break ties at random
    low, high = np.empty((2, *x.shape))
    # Beyond the rows stand two that hold nothing, and so leave an open gap.
    lows, highs, is_exact = np.r_[lows, np.inf], np.r_[highs, -np.inf], np.r_[is_exact, False]
    for r, (draws, theirs) in enumerate(zip(x.T, (values + jitter[0]).T, strict=True)):
        order = np.argsort(theirs)
        line, rows = np.r_[-np.inf, theirs[order], np.inf], np.r_[-1, order, -1]
        mine = draws + jitter[1, :, r]
        after = np.clip(line.searchsorted(mine), 1, len(line) - 1)
        below, above = rows[after - 1], rows[after]
        holds = [is_exact[j] | ((lows[j] < draws) & (draws <= highs[j])) for j in (below, above)]
        nearer = mine - line[after - 1] < line[after] - mine
        donor = np.where(holds[0] & (nearer | ~holds[1]), below, above)
        cases = [~(holds[0] | holds[1]), is_exact[donor]]
        low[:, r] = np.select(cases, [highs[below], draws], lows[donor])
        high[:, r] = np.select(cases, [lows[above], draws], highs[donor])
    return low, high
