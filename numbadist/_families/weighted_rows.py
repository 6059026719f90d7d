"""What Histogram and Empirical share: each gives weights to places on the real line."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.arraymath import spread_to
from numbadist._core.domains import MODERATE
from numbadist._core.events.kernel import Row
from numbadist._engine.backend import Array, Shape
from numbadist._families.discrete.row_weights import norm
from numbadist._families.running_totals import LEAST_PEAK, total_of
from numbadist._fit import Estimate, Method, Params, Problem
from numbadist._fit.method import Start
from numbadist._fit.sample import REALS
from numbadist._fit.starts import estimate_of_shares
from numbadist._math.primitives import NAN, where

PLACES = MODERATE._replace(row=True)
_FARTHEST = PLACES.high


@scalar
def checked_norm(weights: Row, places: Row, valid: bool) -> tuple[float, float, float]:
    """The weights' `norm`, which starts with NaN unless both rows and all else are `valid`."""
    peak, _, log_total = norm(weights, False)
    for i in range(places.size):
        valid &= abs(np.float64(places[i])) <= _FARTHEST  # type: ignore[assignment]
    total = total_of(weights, 0, weights.size, 1)
    return where(valid & (peak >= LEAST_PEAK), peak, NAN), total, log_total


def along_first_axis(row: Array, shape: Shape) -> Array:
    """A row's entries along a new first axis, each spread to this shape."""
    return np.moveaxis(spread_to(row, shape + row.shape[-1:]), -1, 0)


def fit_by_shares(
    start: Start, places: str, implied: Callable[[np.ndarray], Params] | None = None
) -> Method:
    """The places are held. The weights of `start`, each place's share of the rows, are the best."""

    def solve(problem: Problem) -> Estimate:
        shares = start(problem.sample, problem.known)["weights"]
        return estimate_of_shares(problem, shares, problem.sample.total, "weights")

    return Method(
        REALS, start, solve=solve, implied=implied, bounds=(places,), censors=False, by_row=False
    )
