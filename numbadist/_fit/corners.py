"""Maxima at which the likelihood is not smooth, because a parameter sits on a value of x.

There it has a kink, as for Laplace's `loc`, or a cliff, as for the end of a support.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from numbadist._core.deferral import is_lazy
from numbadist._fit.ascent import evaluated, search
from numbadist._fit.diagnosis import NO_MAXIMUM, dependent
from numbadist._fit.estimate import FOUND, Estimate
from numbadist._fit.kinks import descend
from numbadist._fit.layout import Layout
from numbadist._fit.problem import Problem, each_series
from numbadist._fit.sample import Params, now
from numbadist._fit.search import inverse
from numbadist._fit.shapes import cholesky
from numbadist._fit.starts import half_range
from numbadist._fit.surface import LikelihoodSurface

_MOST_CORNERS, _NEIGHBOURS = 3, 3
NOT_SMOOTH = f"{NO_MAXIMUM}: the likelihood is not smooth where the search ended"


def no_worse(value: np.ndarray, other: np.ndarray, problem: Problem) -> np.ndarray:
    """Whether one log-likelihood is at least the other, allowing for rounding."""
    slack = 1e-12 * (problem.sample.total + abs(other))
    return np.greater_equal(value, other - slack) | np.equal(other, -np.inf)


def best_of(*estimates: Estimate) -> Estimate:
    return max(estimates, key=lambda estimate: estimate.log_likelihood)


@each_series
def among_corners(problem: Problem, start: Params, keys: Sequence[str]) -> Estimate:
    """A simplex search comes close. Each of `keys` is then held at a value of x, or left free."""
    layout = Layout(problem, start)
    corners = [entry for entry, key in enumerate(layout.keys) if key in keys]
    return _seated(problem, _simplex(problem, evaluated(problem, start)), corners)


def beside_the_data(problem: Problem, params: Params) -> np.ndarray:
    """For each series, the entries that a failed search has left next to a value of x."""
    layout, x = Layout(problem, params), problem.sample.x
    entries = layout.entries(params)
    if problem.model.kind is not float or problem.model.event_axes:
        return np.zeros(entries.shape, bool)
    gaps = np.transpose([np.atleast_1d(now(abs(x - column).min(0))) for column in entries.T])
    few = problem.sample.few  # the range of a heavy tail says nothing of where the rows lie
    spread = np.atleast_1d(10 * half_range(few, few.x - few.median(few.x)))[:, None]
    is_free = [key not in problem.regressions for key in layout.keys]
    near = 1e-8 * np.minimum(spread, np.maximum(abs(entries), 1e-4 * spread))
    # A scale that tends to 0 has nothing to do with a 0 among the data.
    room = np.minimum(entries - layout.axes.low, layout.axes.high - entries)
    return (gaps < near) & (room > near) & is_free


@each_series
def at_a_corner(problem: Problem, params: Params) -> Estimate:
    """Go on from where a search has stalled, if a parameter is then on a value of x."""
    corners = np.flatnonzero(beside_the_data(problem, params)[0])[:_MOST_CORNERS].tolist()
    near = Estimate(params, problem.likelihood.value(params), NOT_SMOOTH, False)
    layout = Layout(problem, params)
    entries = layout.entries(params)
    entries[0, corners] = [_seats(problem, layout, entries, corner)[0] for corner in corners]
    if not math.isfinite(value := problem.likelihood.value(params | layout.params(entries))):
        names = " and ".join(map(layout.name, corners))
        trend = "is unbounded" if value > 0 else "rises to a cliff"
        return near.saying(f"{NO_MAXIMUM}: the likelihood {trend} as {names} tends to a value of x")
    estimate = _seated(problem, near, corners)
    return (
        estimate if estimate.converged else _seated(problem, _simplex(problem, estimate), corners)
    )


def informative(problem: Problem, params: Params) -> np.ndarray:
    """For each series, whether its scores identify every parameter. On a plateau they do not."""
    layout = Layout(problem, params)
    entries = layout.entries(params)
    surface = LikelihoodSurface(problem, layout, entries, np.arange(layout.size))
    sizes, products = surface.score_products(entries)
    spreads = sizes * np.sqrt(np.diagonal(products, 0, -2, -1)) * surface.ceilings
    return ((spreads > 1e-2) & ~dependent(surface, entries, 1e-5)).all(-1).reshape(problem.batch)


@each_series
def along_kinks(problem: Problem, params: Params) -> Estimate:
    """For a regression, whose kinks are wherever the predictor of a row passes its value."""
    surface = _surface(problem, params)[0]
    point = surface.point(surface.origin[:, surface.moving])
    if not (descend(surface, point) and informative(problem, surface.params(point.entries))):
        return Estimate(params, -np.inf, NOT_SMOOTH, False)
    estimate = Estimate(surface.params(point.entries), -point.loss[0] * problem.sample.total, FOUND)
    sizes, products = surface.score_products(point.entries, len(problem.sample.x))
    point.basis[...] = inverse(cholesky(products)).mT / sizes[..., None]
    remark = "the likelihood has kinks, so the errors are from the products of the scores"
    return surface.with_errors(estimate, point, np.ones(1, bool)).noting(remark)


def _seats(problem: Problem, layout: Layout, entries: np.ndarray, corner: int) -> list[float]:
    """The nearest value in the data, and any infinite end that the parameter may take."""
    sample, domain = problem.sample, problem.domain(layout.keys[corner])
    columns = [
        sample.x,
        *(sample.columns[n] for n in ("upper", "low", "high") if n in sample.columns),
    ]
    nearest = [float(x[int(abs(x - entries[0, corner]).argmin())]) for x in columns]
    seat = min(nearest, key=lambda x: abs(x - entries[0, corner]))
    return [seat, *(end for end in (domain.low, domain.high) if math.isinf(end))]


def _seated(problem: Problem, near: Estimate, corners: list[int]) -> Estimate:
    """Search with each corner held at one of its `_seats`, or free, until that gives a maximum."""
    layout = Layout(problem, near.params)
    origin, best = layout.entries(near.params), near
    choices = [[*_seats(problem, layout, origin, corner), None] for corner in corners]
    for seats in itertools.product(*choices):
        entries, held = origin.copy(), np.zeros(layout.size, bool)
        for corner, seat in zip(corners, seats, strict=True):
            if seat is not None:
                entries[0, corner], held[corner] = seat, True
        estimate = search(problem, near.params | layout.params(entries), held)
        settled = estimate.converged and no_worse(
            estimate.log_likelihood, near.log_likelihood, problem
        )
        if settled and _is_a_ridge(problem, estimate, held):
            estimate = _best_neighbour(problem, estimate, held)
            for corner in np.flatnonzero(held).tolist():
                remark = f"{layout.name(corner)} is at a corner, with no standard error"
                estimate = estimate.noting(remark)
            return estimate
        best = best_of(best, estimate.failing(NOT_SMOOTH, estimate.converged))
    return best


def _best_neighbour(problem: Problem, estimate: Estimate, held: np.ndarray) -> Estimate:
    """Where one value of x is a local maximum, as for a triangle's peak, so may the next be."""
    if is_lazy(problem.sample.x) or not held.any():
        return estimate
    layout, values = Layout(problem, estimate.params), np.unique(problem.sample.x)
    origin, rivals = layout.entries(estimate.params), []
    for corner in np.flatnonzero(held):
        place = values.searchsorted(origin[0, corner])
        for value in values[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]:
            entries = np.where(np.arange(layout.size) == corner, value, origin)
            rivals.append(search(problem, estimate.params | layout.params(entries), held))
    best = best_of(estimate, *(rival for rival in rivals if rival.converged))
    if no_worse(estimate.log_likelihood, best.log_likelihood, problem):
        return estimate
    return _best_neighbour(problem, best, held) if _is_a_ridge(problem, best, held) else estimate


def _surface(problem: Problem, params: Params) -> tuple[LikelihoodSurface, np.ndarray]:
    """The surface over the entries that are not at an end, and what is a large change in each."""
    layout = Layout(problem, params)
    origin = layout.entries(params)
    moving = np.flatnonzero(~layout.axes.at_an_end(origin[0]))
    surface = LikelihoodSurface(problem, layout, origin, moving)
    units = surface.scales(surface.point(origin[:, moving])).units
    spread = problem.sample.most - problem.sample.least
    return surface, np.where(surface.axes.bounded, 1.0, np.minimum(units, spread or np.inf))


def _is_a_ridge(problem: Problem, estimate: Estimate, held: np.ndarray) -> bool:
    """Whether the likelihood falls to both sides of each entry that is held."""
    surface, units = _surface(problem, estimate.params)
    entries = surface.origin[:, surface.moving]
    for steps in 1e-7 * units * np.eye(len(surface.moving))[held[surface.moving]]:
        for side in (-1, 1):
            beside = problem.likelihood.value(
                surface.params(surface.axes.moved(entries, side * steps))
            )
            if not no_worse(estimate.log_likelihood, beside, problem):
                return False
    return True


def _simplex(problem: Problem, start: Estimate) -> Estimate:
    from scipy import optimize

    surface, units = _surface(problem, start.params)
    entries, size = surface.origin[:, surface.moving], len(surface.moving)

    def loss(steps: np.ndarray) -> float:
        params = surface.params(surface.axes.moved(entries, units * steps))
        value = problem.likelihood.value(params)
        return -value / problem.sample.total if math.isfinite(value) else math.inf

    for reach in (0.3, 0.03, -0.003):  # a simplex may collapse against a cliff, so it starts anew
        simplex = reach * np.eye(size + 1, size, -1)
        options = {"initial_simplex": simplex, "xatol": 1e-9, "fatol": 1e-13}
        found = optimize.minimize(loss, simplex[0], method="Nelder-Mead", options=options)
        entries = surface.axes.moved(entries, units * found.x)
    params = surface.params(entries)
    return Estimate(params, problem.likelihood.value(params), NOT_SMOOTH, False)
