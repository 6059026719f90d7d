"""The maximum over parameters that are integers."""

from __future__ import annotations

import itertools

from numbadist._fit.ascent import evaluated
from numbadist._fit.corners import best_of, no_worse
from numbadist._fit.diagnosis import NO_MAXIMUM
from numbadist._fit.estimate import FOUND, Estimate
from numbadist._fit.problem import Problem, each_series
from numbadist._fit.starting import starters


@each_series
def whole_numbers(problem: Problem) -> Estimate:
    """The maximum over integer parameters, by steps that double after a gain and halve if not."""
    names, likelihood = problem.free, problem.likelihood
    starts = [starter(problem) for starter in starters(problem)[: 1 + bool(problem.start)]]
    best = evaluated(problem, max(starts, key=likelihood.value), FOUND)
    moves = [move for move in itertools.product((-1, 0, 1), repeat=len(names)) if any(move)]

    def around(centre: Estimate, stride: int) -> Estimate:
        places = [
            centre.params
            | {n: centre.params[n] + stride * m for n, m in zip(names, move, strict=True)}
            for move in moves
        ]
        return best_of(*(Estimate(place, likelihood.value(place), FOUND) for place in places))

    stride = 1
    while stride:
        if (ahead := around(best, stride)).log_likelihood > best.log_likelihood:
            best, stride = ahead, 2 * stride
        else:
            stride //= 2
    # Rounding ends a climb that has no end. A true maximum is higher than points far from it.
    size = max(abs(best.params[name]) for name in names)
    far = size > 2**20 and not problem.model.exact_values
    if far and (
        size > 2**52
        or no_worse(around(best, size // 2).log_likelihood, best.log_likelihood, problem)
    ):
        message = f"{NO_MAXIMUM}: the likelihood rises as {names[0]} tends to inf"
        return best._replace(message=message, converged=False)
    return best.noting("an integer parameter has no standard error")
