"""Choose how to reach a univariate maximum: a closed form, a search, or a corner."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable

import numpy as np

from numbadist._fit.likelihood import Params, build
from numbadist._fit.method import CLOSED_FORM, FOUND, Estimate, Problem
from numbadist._fit.sample import LEFT, OBSERVED, RIGHT, Sample
from numbadist._fit.search import search, with_errors


def maximize(problem: Problem) -> Estimate:
    """The usual way to fit a family."""
    sample, method = problem.sample, problem.method
    require_variety(problem)
    if any(problem.domain(name).kind is int for name in problem.free):
        return whole_numbers(problem)
    ends = _extremes(problem)
    inner = problem.holding(ends)
    closed = method.closed and sample.censoring is None and not sample.per_row
    # A few rows of counts might all lie on the boundary, though the rest do not.
    whole = closed or problem.form.law.kind is int
    start = start_of(inner, sample if whole else problem.rough.sample)
    corners = [name for name in (method.lower, method.upper) if name in inner.free]
    estimate = among_corners(inner, start, corners) if corners else _smooth(inner, start, closed)
    for name in ends:
        estimate = estimate.noting(f"{name} bounds the support, so it has no standard error")
    return estimate


def require_variety(problem: Problem) -> None:
    """Refuse the samples whose likelihood plainly has no maximum."""
    sample = problem.sample
    if len(problem.free) > 1 and sample.is_constant and not problem.form.law.exact_values:
        sample.refuse_constant()
    if sample.has(OBSERVED) or (sample.has(LEFT) and sample.has(RIGHT)):
        return
    if all(problem.domain(name).kind is int for name in problem.known):
        side = "left" if sample.has(LEFT) else "right"
        raise ValueError(
            f"{sample.owner}: every row is {side}-censored, so the law is bounded on one side only"
        )


def _extremes(problem: Problem) -> Params:
    """The ends of the support close in on the observed values, unless censored rows hold them."""
    sample, method, ends = problem.sample, problem.method, {}
    for name, outward, extreme in ((method.lower, LEFT, np.min), (method.upper, RIGHT, np.max)):
        if name in problem.free and sample.has(OBSERVED) and not sample.has(outward):
            ends[str(name)] = float(extreme(sample.on(OBSERVED).x))
    return ends


def start_of(problem: Problem, sample: Sample) -> Params:
    """Every parameter, with the family's first estimates of the free ones."""
    if sample.censoring is not None and problem.form.law.kind is int:
        sample = dataclasses.replace(sample, x=sample.x + (sample.censoring == RIGHT))
    guess = problem.method.start(sample, problem.known) if problem.free else {}
    start = problem.known | {name: problem.domain(name).kind(guess[name]) for name in problem.free}
    try:
        build(problem.family, start | problem.sample.per_row)
    except ValueError as error:
        if problem.sample.is_constant:
            problem.sample.refuse_constant()
        raise ValueError(
            f"{sample.owner}: x is outside the support or the range of every valid law ({error})"
        ) from None
    return start


def evaluated(problem: Problem, params: Params, message: str = CLOSED_FORM) -> Estimate:
    """The estimate at parameters that must give every row some probability."""
    value = problem.likelihood.value(params)
    if value == -math.inf:
        problem.likelihood.require_possible(params)
    return Estimate(params, value, message)


def best_of(estimates: Iterable[Estimate]) -> Estimate:
    return max(estimates, key=lambda estimate: estimate.log_likelihood)


def _no_worse(estimate: Estimate, other: Estimate, problem: Problem) -> bool:
    slack = 1e-12 * (problem.sample.total + abs(other.log_likelihood))
    return estimate.log_likelihood >= other.log_likelihood - slack


def _on_boundary(estimate: Estimate, pins: Params) -> Estimate:
    for name, end in pins.items():
        estimate = estimate.noting(f"{name} is on the boundary, {end:g}, with no standard error")
    return estimate


def _smooth(problem: Problem, start: Params, closed: bool) -> Estimate:
    # A start is on the boundary only if all the data is, and then so is the maximum.
    pins = {
        name: start[name] for name in problem.free if start[name] in problem.axis(name, start)[:2]
    }
    inner = problem.holding(pins)
    if closed or not inner.free:
        return _on_boundary(with_errors(inner, evaluated(inner, start)), pins)
    estimate = search(inner, start)
    if estimate.log_likelihood == -math.inf:
        problem.likelihood.require_possible(start)
    return _on_boundary(estimate if estimate.converged else _at_an_end(inner, estimate), pins)


def _at_an_end(problem: Problem, failed: Estimate) -> Estimate:
    """A search can only approach a value such as a noncentrality of 0, so try each such value."""
    for name in problem.free:
        domain = problem.domain(name)
        for end in problem.axis(name, failed.params)[:2]:
            if domain.low <= end <= domain.high:
                pin = {name: end}
                estimate = search(problem.holding(pin), failed.params | pin)
                if estimate.converged and _no_worse(estimate, failed, problem):
                    return _on_boundary(estimate, pin)
    return failed


def among_corners(problem: Problem, start: Params, corners: list[str]) -> Estimate:
    """The maximum where the likelihood has a kink or a cliff as a `corner` passes a value of x.

    A simplex search comes close. Each corner then either sits on such a value or is smooth.
    """
    near = _simplex(problem, evaluated(problem, start))
    x, choices = problem.sample.x, []
    for name in corners:
        value, domain = near.params[name], problem.domain(name)
        seats = [float(x[int(np.abs(x - value).argmin())])]
        seats += [end for end in (domain.low, domain.high) if math.isinf(end)]
        choices.append([{name: seat} for seat in seats] + [{}])
    for chosen in itertools.product(*choices):
        pins = {name: seat for pin in chosen for name, seat in pin.items()}
        estimate = search(problem.holding(pins), near.params | pins)
        settled = estimate.converged and _no_worse(estimate, near, problem)
        if settled and _is_a_ridge(problem, estimate, pins):
            for name in pins:
                estimate = estimate.noting(f"{name} is at a corner, with no standard error")
            return estimate
    return best_of([near, estimate])


def _is_a_ridge(problem: Problem, estimate: Estimate, pins: Params) -> bool:
    """Whether the likelihood falls to both sides of each pinned parameter."""
    params = estimate.params
    for name, step in itertools.product(pins, (-1e-7, 1e-7)):
        if math.isfinite(params[name]):
            nudged = params | {name: float(problem.axis(name, params).moved(params[name], step))}
            beside = estimate._replace(log_likelihood=problem.likelihood.value(nudged))
            if not _no_worse(estimate, beside, problem):
                return False
    return True


def _simplex(problem: Problem, start: Estimate) -> Estimate:
    from scipy import optimize

    params, size, total = start.params, len(problem.free), problem.sample.total
    for reach in (0.3, 0.03, -0.003):  # a simplex may collapse against a cliff, so it starts anew
        move = _mover(problem, params)
        simplex = reach * np.eye(size + 1, size, -1)
        found = optimize.minimize(
            lambda steps, move=move: -problem.likelihood.value(move(steps)) / total,
            simplex[0],
            method="Nelder-Mead",
            options={"initial_simplex": simplex, "xatol": 1e-9, "fatol": 1e-13},
        )
        params = move(found.x)
    message = "no maximum was found: the likelihood is not smooth where the search ended"
    return Estimate(params, problem.likelihood.value(params), message, False)


def _mover(problem: Problem, origin: Params) -> Callable[[np.ndarray], Params]:
    axes = [problem.axis(name, origin) for name in problem.free]

    def move(steps: np.ndarray) -> Params:
        triples = zip(problem.free, axes, steps, strict=True)
        return origin | {name: float(axis.moved(origin[name], u)) for name, axis, u in triples}

    return move


def whole_numbers(problem: Problem) -> Estimate:
    """The maximum over integer parameters, by steps that double after a gain and halve if not."""
    names, likelihood = problem.free, problem.likelihood
    best = evaluated(problem, start_of(problem, problem.sample), FOUND)
    moves = [move for move in itertools.product((-1, 0, 1), repeat=len(names)) if any(move)]

    def around(centre: Estimate, stride: int) -> Estimate:
        places = [
            centre.params
            | {n: centre.params[n] + stride * m for n, m in zip(names, move, strict=True)}
            for move in moves
        ]
        return best_of(Estimate(place, likelihood.value(place), FOUND) for place in places)

    stride = 1
    while stride:
        if (ahead := around(best, stride)).log_likelihood > best.log_likelihood:
            best, stride = ahead, 2 * stride
        else:
            stride //= 2
    # Rounding ends a climb that has no end. A true maximum is higher than points far from it.
    size = max(abs(best.params[name]) for name in names)
    far = size > 2**20 and not problem.form.law.exact_values
    if far and (size > 2**52 or _no_worse(around(best, size // 2), best, problem)):
        message = f"no maximum was found: the likelihood rises as {names[0]} tends to inf"
        return best._replace(message=message, converged=False)
    return best.noting("an integer parameter has no standard error")
