"""Statistics and rough estimates from which the fits of several families start."""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._fit.ascent import evaluated
from numbadist._fit.covariances import StructuredCovariance
from numbadist._fit.estimate import Estimate
from numbadist._fit.method import Start
from numbadist._fit.problem import Problem
from numbadist._fit.sample import Params, Sample, nonzero, now


def moments(sample: Sample, y: np.ndarray, centre: Any = None) -> tuple[Any, Any]:
    """The mean of y unless a centre is given, and the root mean square about that."""
    centre = sample.mean(y) if centre is None else centre
    return centre, sample.root_mean_square(y - centre)


def half_range(sample: Sample, deviations: np.ndarray) -> Any:
    """The median absolute deviation, or the mean one if most deviations are 0."""
    sizes = np.abs(deviations)
    middle = sample.median(sizes)
    return middle if np.all(middle) else nonzero(middle, sample.mean(sizes))


def log_ratios(sample: Sample, unit: Any) -> np.ndarray:
    """log(x/unit), with all its digits if x stays near the unit."""
    near = (unit / 2 <= sample.least) & (sample.most <= 2 * unit)
    if np.all(near):
        return np.log1p((sample.x - unit) / unit)
    far = np.log(sample.x) - np.log(unit)
    return np.where(near, np.log1p((sample.x - unit) / unit), far) if np.any(near) else far


def by_moments(sample: Sample, known: Params) -> Params:
    loc, scale = moments(sample, sample.x, known.get("loc"))
    return {"loc": loc, "scale": scale}


def by_quartiles(quartile: float, **shapes: float) -> Start:
    """For a symmetric law whose standard upper quartile is given."""

    def start(sample: Sample, known: Params) -> Params:
        loc = known["loc"] if "loc" in known else sample.median(sample.x)
        return {"loc": loc, "scale": half_range(sample, sample.x - loc) / quartile, **shapes}

    return start


def ends_with_room(sample: Sample, known: Params) -> Params:
    """Ends that leave room on both sides of the data, and of a known peak."""
    peak = known.get("peak", sample.least)
    least, most = np.minimum(sample.least, peak), np.maximum(sample.most, peak)
    gaps = [abs(known[name] - least) for name in ("low", "high") if name in known]
    gap = sum(np.where(np.isfinite(gap), gap, 0.0) for gap in gaps)
    margin = 0.1 * nonzero(most - least, gap)
    return {"low": known.get("low", least - margin), "high": known.get("high", most + margin)}


def estimate_of_shares(
    problem: Problem, probs: np.ndarray, trials: Any, key: str = "probs"
) -> Estimate:
    """For the observed shares of so many multinomial trials."""
    inside, each = np.where((probs > 0) & (probs < 1), probs, np.nan), 1 / np.asarray(trials)
    estimate = evaluated(problem, problem.known | {key: probs})._replace(
        stderr={key: np.sqrt(inside * (1 - inside) * each[..., None])},
        covariance=StructuredCovariance(
            "diagonal plus outer", (inside * each[..., None], -each, inside)
        ),
    )
    remark = "a probability on the boundary, 0 or 1, has no standard error"
    return estimate.noting(remark, np.isnan(inside).any(-1))


def mean_outer_product(sample: Sample, vectors: np.ndarray) -> np.ndarray:
    roots = np.moveaxis(vectors * np.sqrt(sample.shares)[..., None], 0, -1)
    return now(roots @ roots.swapaxes(-2, -1))
