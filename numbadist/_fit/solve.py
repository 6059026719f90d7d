"""Choose how to reach a maximum: a closed form, a search from several starts, or a corner."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from numbadist._fit.ascent import evaluated, search
from numbadist._fit.corners import (
    NOT_SMOOTH,
    along_kinks,
    among_corners,
    at_a_corner,
    beside_the_data,
    informative,
    no_worse,
)
from numbadist._fit.diagnosis import IMPOSSIBLE, NO_MAXIMUM, STALLED, listed, ran_off
from numbadist._fit.estimate import Estimate
from numbadist._fit.integers import whole_numbers
from numbadist._fit.layout import Layout
from numbadist._fit.method import Start
from numbadist._fit.model import FamilyModel
from numbadist._fit.problem import NoneFitted, Problem
from numbadist._fit.sample import BETWEEN, LEFT, OBSERVED, RIGHT, Params
from numbadist._fit.shapes import Simplex
from numbadist._fit.starting import (
    Starter,
    constant_fault,
    from_rows,
    start_of,
    starters,
    with_regressions,
)

_SMALL = 25
"""A sample of at most so many rows may have several maxima of about one height."""


def faults(problem: Problem) -> Any:
    """For each series, why its likelihood plainly has no maximum, or else an empty string."""
    sample, found = problem.sample, np.full(problem.batch, "", object)
    if not problem.free:
        return found[()]
    if sample.censoring is not None and all(problem.domain(k).kind is int for k in problem.known):
        has_left, has_right = sample.has(LEFT), sample.has(RIGHT)
        one_sided = ~(sample.has(OBSERVED) | sample.has(BETWEEN)) & (has_left != has_right)
        for side, has in (("left", has_left), ("right", has_right)):
            found[one_sided & has] = (
                f"every row is {side}-censored, so the law is bounded on one side only"
            )
    if len(problem.free) > 1 and not problem.model.exact_values and np.any(sample.is_constant):
        found[sample.is_constant] = constant_fault(sample)
    return found[()]


def solved(problem: Problem) -> Estimate:
    """The estimate for a problem that has no `faults`."""
    model, method = problem.model, problem.method
    if not problem.free:
        return evaluated(problem, problem.known, "every parameter is fixed")
    in_first_form = isinstance(model, FamilyModel) and set(problem.free) <= set(
        model.family._FORMS[0].names
    )
    solve = method.solve if method.solve and problem.is_direct and in_first_form else maximize
    estimate = solve(problem)
    if problem.batch:
        stuck = problem.sample.is_constant & ~np.asarray(estimate.converged)
        estimate = estimate.saying(constant_fault(problem.sample), stuck)
    for key, regression in problem.regressions.items():
        if names := regression.design.collinear:
            verb = "is constant, or 0" if len(names) == 1 else "are collinear"
            estimate = estimate.failing(
                f"{NO_MAXIMUM}: among the covariates of {key}, {listed(names)} {verb}, so the "
                "coefficients are not identified: drop a column that is collinear"
            )
    return method.finish(problem, estimate) if method.finish else estimate


def maximize(problem: Problem) -> Estimate:
    """The usual way to fit a law."""
    if any(problem.domain(key).kind is int for key in problem.free):
        return whole_numbers(problem)
    inner = problem.holding(ends := _extremes(problem))
    if not inner.free:
        estimate = evaluated(inner, inner.known)
    elif problem.method.closed and problem.is_plain:
        estimate = search(inner, start_of(inner, problem.sample), closed=True)
    else:
        estimate = _from_each_start(inner)
    for key in ends:
        remark = f"{key} bounds the support, so it has no standard error"
        estimate = estimate.noting(remark, estimate.converged)
    return estimate


def _extremes(problem: Problem) -> Params:
    """The ends of the support close in on the observed values, unless censored rows hold them."""
    sample, method, ends = problem.sample, problem.method, {}
    for key, outward, extreme in ((method.lower, LEFT, "least"), (method.upper, RIGHT, "most")):
        if key not in problem.free or key in problem.regressions:
            continue
        if np.all(sample.has(OBSERVED) & ~sample.has(outward) & ~sample.has(BETWEEN)):
            value = getattr(sample.on(OBSERVED), extreme)
            ends[key] = value if problem.batch else float(value)
    return ends


def _from_each_start(problem: Problem) -> Estimate:
    first, *others = starters(problem)
    estimate = _from_a_start(first, True, problem)
    for starter in others:
        attempt = functools.partial(_from_another_start, starter)
        estimate = retried(problem, estimate, ~np.asarray(estimate.converged), attempt)
    for start in problem.method.restarts:
        doubtful = ~np.asarray(estimate.converged)
        if not problem.start:
            doubtful = doubtful | (problem.sample.count <= _SMALL)
        estimate = retried(problem, estimate, doubtful, functools.partial(_restarted, start))
    if not problem.batch and not np.isfinite(estimate.log_likelihood):
        problem.likelihood.require_possible(estimate.params)
        raise ValueError(f"{problem.sample.owner}: {IMPOSSIBLE}; check x, or give another start")
    return estimate


def _from_another_start(starter: Starter, problem: Problem, _: Params) -> Estimate:
    return _from_a_start(starter, False, problem)


def _restarted(start: Start, problem: Problem, _: Params) -> Estimate:
    params = from_rows(problem.pooled, start)
    return _if_converged(search(problem, with_regressions(problem, params, {})))


def _if_converged(found: Estimate) -> Estimate:
    value = np.where(found.converged, found.log_likelihood, -np.inf)[()]
    return found._replace(log_likelihood=value)


def _from_a_start(starter: Starter, is_first: bool, problem: Problem) -> Estimate:
    method, start = problem.method, starter(problem.pooled)
    origin = start
    if method.refine and not problem.coefficients:
        start = method.refine(problem.pooled, start)
    if problem.regressions:
        origin = start = with_regressions(problem, start, problem.coefficients if is_first else {})
    corners = [key for key in (method.lower, method.upper, *method.kinks) if key in problem.free]
    has_corners = corners and not problem.regressions
    if has_corners and (problem.batch or problem.likelihood.value(start) > -np.inf):
        return among_corners(problem, start, corners)
    estimate = search(problem, start)
    if np.all(estimate.converged):
        return estimate
    failed = ~np.asarray(estimate.converged) & np.isfinite(estimate.log_likelihood)
    estimate = retried(problem, estimate, failed & _near_an_end(problem, estimate), _at_an_end)
    drifts = ran_off(problem, origin, estimate.params)
    estimate = estimate.saying(drifts, (drifts != "") & (estimate.message == STALLED))
    failed &= ~np.asarray(estimate.converged) & (drifts == "")
    stalled = beside_the_data(problem, estimate.params).any(-1).reshape(problem.batch)
    estimate = retried(problem, estimate, failed & stalled, at_a_corner)
    if not (problem.regressions and failed.any()):
        return estimate
    stalled = informative(problem, estimate.params) & ~np.asarray(estimate.converged)
    return retried(problem, estimate, failed & stalled, along_kinks)


def retried(
    problem: Problem,
    estimate: Estimate,
    wanted: Any,
    attempt: Callable[[Problem, Params], Estimate],
) -> Estimate:
    """Make another attempt at the series that want it, from where they are, and keep the better."""
    if not np.any(wanted):
        return estimate
    index = np.flatnonzero(np.broadcast_to(wanted, problem.batch))
    part, params = problem, estimate.params
    old, was_converged = estimate.log_likelihood, np.broadcast_to(estimate.converged, problem.batch)
    if problem.batch:
        part, old, was_converged = problem.series(index), old[index], was_converged[index]
        params = problem.of_series(params, index)
    try:
        other = attempt(part, params)
    except NoneFitted:
        return estimate
    new = other.log_likelihood
    # The first message says more than NOT_SMOOTH does, such as which way the parameters ran.
    told = np.broadcast_to(np.asarray(estimate.message, object), problem.batch)
    other = other.saying(told[index] if problem.batch else told, other.message == NOT_SMOOTH)
    # A maximum gives way only to a higher one, and a failure to anything that is as high.
    better = np.where(
        was_converged, other.converged & ~no_worse(old, new, part), no_worse(new, old, part)
    )
    better = better & np.isfinite(new)
    if not problem.batch:
        return other if better else estimate
    parts = [
        (np.arange(problem.batch[0]), estimate),
        (index[better], other.series(better, problem.free)),
    ]
    return problem.gathered(parts)


def _snapped(problem: Problem, params: Params) -> tuple[Layout, np.ndarray, np.ndarray]:
    """The entries, each put on an end that is near and that it may take; and which those are."""
    layout = Layout(problem, params)
    entries, axes = layout.entries(params), layout.axes
    ends = np.where(entries - axes.low < axes.high - entries, axes.low, axes.high)
    domains = [problem.domain(key) for key in layout.keys]
    allowed = (ends == [d.low for d in domains]) | (ends == [d.high for d in domains])
    allowed |= [isinstance(layout.freedoms[key], Simplex) for key in layout.keys]
    gaps = abs(entries - ends)
    near = allowed & axes.bounded & (gaps > 0) & (gaps < 1e-5)
    return layout, np.where(near, ends, entries), near


def _near_an_end(problem: Problem, estimate: Estimate) -> np.ndarray:
    return np.reshape(_snapped(problem, estimate.params)[2].any(-1), problem.batch)


def _at_an_end(problem: Problem, params: Params) -> Estimate:
    """A search can only approach a value such as a noncentrality of 0, so try that value itself."""
    layout, entries, _ = _snapped(problem, params)
    return _if_converged(search(problem, params | layout.params(entries)))
