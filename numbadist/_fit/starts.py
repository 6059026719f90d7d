"""Statistics and rough estimates from which the fits of several families start."""

from __future__ import annotations

import math

import numpy as np

from numbadist._fit.likelihood import Params
from numbadist._fit.method import Method
from numbadist._fit.sample import Sample


def moments(sample: Sample, y: np.ndarray, centre: float | None = None) -> tuple[float, float]:
    """The mean of y unless a centre is given, and the root mean square about that."""
    centre = sample.mean(y) if centre is None else centre
    return centre, sample.root_mean_square(y - centre)


def half_range(sample: Sample, deviations: np.ndarray) -> float:
    """The median size, or the mean one if most are 0."""
    sizes = np.abs(deviations)
    return sample.median(sizes) or sample.mean(sizes)


def log_ratios(sample: Sample, unit: float) -> np.ndarray:
    """log(x/unit), with all its digits if x stays near the unit."""
    if unit / 2 <= sample.x.min() and sample.x.max() <= 2 * unit:
        return np.log1p((sample.x - unit) / unit)
    return np.log(sample.x) - np.log(unit)


def by_moments(sample: Sample, known: Params) -> Params:
    loc, scale = moments(sample, sample.x, known.get("loc"))
    return {"loc": loc, "scale": scale}


def by_quartiles(quartile: float, **shapes: float) -> Method:
    """For a symmetric law whose standard upper quartile is given."""

    def start(sample: Sample, known: Params) -> Params:
        loc = known["loc"] if "loc" in known else sample.median(sample.x)
        return {"loc": loc, "scale": half_range(sample, sample.x - loc) / quartile, **shapes}

    return Method(start=start)


def ends_with_room(sample: Sample, known: Params) -> Params:
    """Ends that leave room on both sides of the data, and of a known peak."""
    points = [float(p) for p in (sample.x.min(), sample.x.max(), known.get("peak", sample.x[0]))]
    least, most = min(points), max(points)
    given = [known[name] for name in ("low", "high") if math.isfinite(known.get(name, math.inf))]
    margin = 0.1 * (most - least or np.ptp([least, *given]))
    return {"low": known.get("low", least - margin), "high": known.get("high", most + margin)}


def width_of(params: Params) -> float:
    return params["high"] - params["low"]
