"""Confidence intervals: the choice of a method, and Wald's and the bootstrap's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from numbadist._fit.report import raw_coefficients
from numbadist._fit.result import FitResult
from numbadist._inference.profile import profile_ends
from numbadist._inference.resampling import refits, require_count
from numbadist._inference.study import Quantity, Study
from numbadist._rng.keys import RngLike


def confidence_interval(
    fit: FitResult,
    what: str | Callable[[Any], Any],
    confidence: float,
    method: str,
    resamples: int,
    rng: RngLike,
) -> tuple[Any, Any]:
    study = Study(fit, "confidence_interval")
    if method not in ("profile", "wald", "bootstrap"):
        raise ValueError(
            f"{study.owner}: method must be 'profile', 'wald' or 'bootstrap', got {method!r}"
        )
    if np.ndim(confidence) or not 0 < confidence < 1:
        raise ValueError(f"{study.owner}: confidence must be between 0 and 1, got {confidence!r}")
    quantity, z = Quantity(study, what), -special.ndtri((1 - confidence) / 2)
    ends = np.full((2, *quantity.estimate.shape), np.nan)
    if study.converged.any():
        if method == "wald":
            ends = quantity.estimate + np.multiply.outer([-z, z], _standard_errors(quantity))
        elif method == "profile":
            ends = profile_ends(quantity, z)
        else:
            ends = _bootstrap_ends(quantity, z, require_count(study, resamples), rng)
    ends[:, ~study.converged] = np.nan
    return quantity.as_given(ends[0]), quantity.as_given(ends[1])


def _standard_errors(quantity: Quantity) -> np.ndarray:
    """By the delta method, with central differences along each principal axis of the covariance.

    An estimate that has no error is held, as it is for the others' errors.
    """
    study, count = quantity.study, len(quantity.study.converged)
    if quantity.key is not None:
        return study.stderr[quantity.key].reshape(count, -1)
    if not study.stderr:
        return np.zeros_like(quantity.estimate)
    errors = study.errors
    known, size = errors > 0, errors.shape[1]
    correlation = (
        study.fit.covariance.reshape(count, size, size) / errors[..., None] / errors[:, None]
    )
    correlation = np.where(known[..., None] & known[:, None], correlation, 0.0)
    overflowed = ~(abs(np.trace(correlation, 0, 1, 2) - known.sum(1)) < 1e-6)
    strengths, directions = np.linalg.eigh(np.where(overflowed[:, None, None], 0.0, correlation))
    axes = (
        np.where(known, errors, 0.0)[..., None]
        * directions
        * np.sqrt(np.maximum(strengths, 0))[:, None]
    )
    bounds = np.cumsum([error[0].size for error in study.stderr.values()])[:-1]
    # A step of 1e-4 errors, unless an estimate is so many errors from 0 that it would be rounded.
    values = np.concatenate([abs(v).reshape(count, -1) for v in study.estimates.values()], 1)
    reach = np.clip(np.cbrt(1e-16 * np.where(known, values / errors, 0).max(1)), 1e-4, 1.0)[:, None]

    def at(steps: np.ndarray) -> np.ndarray:
        parts = zip(study.estimates.items(), np.split(steps, bounds, 1), strict=True)
        return quantity({k: v + s.reshape(v.shape) if s.any() else v for (k, v), s in parts})

    slopes = [
        (at(reach * axis) - at(-reach * axis)) / (2 * reach) for axis in np.moveaxis(axes, -1, 0)
    ]
    found = np.hypot.reduce(np.array(slopes), axis=0, initial=0.0)
    is_held = (found == 0) & np.isnan(errors).any(1, keepdims=True)
    return np.where(is_held | overflowed[:, None], np.nan, found)


def _bootstrap_ends(quantity: Quantity, z: float, resamples: int, rng: RngLike) -> np.ndarray:
    """Efron's (1987) interval, with a correction for bias and for acceleration."""
    study = quantity.study
    found = {k: np.full((resamples, *v.shape), np.nan) for k, v in study.estimates.items()}
    scores: dict[int, list[np.ndarray]] = {}
    for series, rows, problem, estimate, truth in refits(study, resamples, rng):
        raw = raw_coefficients(problem, estimate.params)
        for key, table in found.items():
            table[rows, series] = raw[key]
        real = [key for key in problem.free if problem.domain(key).kind is float]
        gradient = problem.likelihood.value_and_gradient(truth, real)[1]
        columns = [np.reshape(gradient[key], (len(rows), -1)) for key in real]
        scores.setdefault(series, []).append(np.hstack([rows[:, None], *columns]))
    values = np.array([quantity({k: v[r] for k, v in found.items()}) for r in range(resamples)])
    ends = np.full((2, *quantity.estimate.shape), np.nan)
    for series, parts in scores.items():
        rows, score = np.split(np.concatenate(parts), [1], 1)
        for entry, own in enumerate(values[rows[:, 0].astype(int), series].T):
            if (kept := ~np.isnan(own)).any():
                ends[:, series, entry] = _bca(
                    own[kept], quantity.estimate[series, entry], score[kept], z
                )
    return ends


def _bca(values: np.ndarray, estimate: float, scores: np.ndarray, z: float) -> np.ndarray:
    """The acceleration is a sixth of the skewness of the score, in the direction that matters.

    That direction is the one along which the scores best predict the order of the values.
    """
    bias = special.ndtri(np.mean(values < estimate) + np.mean(values == estimate) / 2)
    if not np.isfinite(bias):  # every resample is to one side, as at the end of a support
        return np.full(2, np.nan)
    scores = np.nan_to_num((scores - scores.mean(0)) / scores.std(0), posinf=0.0, neginf=0.0)
    order = special.ndtri((stats.rankdata(values) - 0.5) / len(values))
    score = scores @ np.linalg.lstsq(scores, order, rcond=1e-8)[0]
    skewness = np.nan_to_num(np.mean(score**3) / np.mean(score**2) ** 1.5)
    shifts = bias + np.array([-z, z])
    levels = special.ndtr(bias + shifts / np.maximum(1 - skewness / 6 * shifts, 0.0))
    return np.quantile(values, levels, method="weibull")
