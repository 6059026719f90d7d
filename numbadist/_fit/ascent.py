"""From a start to an estimate, by the search."""

from __future__ import annotations

import numpy as np

from numbadist._fit.diagnosis import IMPOSSIBLE, reasons
from numbadist._fit.estimate import CLOSED_FORM, FOUND, Estimate
from numbadist._fit.layout import Layout
from numbadist._fit.problem import Problem
from numbadist._fit.sample import Params
from numbadist._fit.search import Point, ascend, at_a_peak, climb, inflation, inverse
from numbadist._fit.shapes import cholesky
from numbadist._fit.surface import LikelihoodSurface

_ROWS_FOR_EACH_ENTRY, _MOST_ROWS = 300, 50_000
"""A search on so many rows comes near enough to save most of the steps on them all."""


def evaluated(problem: Problem, params: Params, message: str = CLOSED_FORM) -> Estimate:
    """The estimate at parameters that must give every row some probability."""
    value = problem.likelihood.value(params)
    if not problem.batch and value == -np.inf:
        problem.likelihood.require_possible(params)
    return Estimate(params, value, message).failing(IMPOSSIBLE, value == -np.inf)


def search(
    problem: Problem, start: Params, held: np.ndarray | None = None, closed: bool = False
) -> Estimate:
    """The maximum over the free parameters, or the best point on the way to none.

    An entry stays where it starts if that is on the boundary, or if it is `held`. If the start is
    a `closed` form, only its standard errors are sought.
    """
    if not problem.free:
        return _unsearched(problem, start, closed)
    layout = Layout(problem, start)
    origin = layout.entries(start)
    at_an_end = layout.axes.at_an_end(origin)
    if (at_an_end != at_an_end[0]).any():  # series climb together only if the same entries move
        kinds = np.unique(at_an_end, axis=0, return_inverse=True)[1].ravel()
        groups = [np.flatnonzero(kinds == kind) for kind in range(kinds.max() + 1)]
        return problem.gathered(
            [
                (g, search(problem.series(g), problem.of_series(start, g), held, closed))
                for g in groups
            ]
        )
    moving = np.flatnonzero(~at_an_end[0] if held is None else ~(at_an_end[0] | held))
    if not len(moving):
        estimate = _unsearched(problem, start, closed)
    else:
        surface = LikelihoodSurface(problem, layout, origin, moving)
        estimate = _at_a_closed_form(surface, start) if closed else _climbed(surface)
    for entry in np.flatnonzero(at_an_end[0] if held is None else at_an_end[0] & ~held).tolist():
        remark = f"{layout.name(entry)} is on the boundary, {origin[0, entry]:g}"
        estimate = estimate.noting(f"{remark}, with no standard error", estimate.converged)
    return estimate


def _unsearched(problem: Problem, params: Params, closed: bool) -> Estimate:
    if closed:
        return evaluated(problem, params)
    value = problem.likelihood.value(params)
    return Estimate(params, value, FOUND).failing(IMPOSSIBLE, ~np.isfinite(value))


def _at_a_closed_form(surface: LikelihoodSurface, params: Params) -> Estimate:
    estimate = evaluated(surface.problem, params)
    entries = surface.origin[:, surface.moving]
    if (point := _by_fisher_information(surface, params, entries)) is not None:
        return surface.with_errors(estimate, point, np.ones(len(entries), bool))
    peak = at_a_peak(surface, point := surface.point(entries))
    singular = ~peak.reshape(estimate.batch) & estimate.converged
    estimate = estimate.noting(
        "the information is singular, so there are no standard errors", singular
    )
    return surface.with_errors(estimate, point, peak)


def _by_fisher_information(
    surface: LikelihoodSurface, params: Params, entries: np.ndarray
) -> Point | None:
    """At a closed form it equals the observed information. None where there is none to use."""
    model = surface.problem.model
    if model.event_axes or model.kind is complex or model.method.lower or model.method.upper:
        return None
    real = [key for key, leaf in model.leaves.items() if leaf.domain.kind is float]
    own = np.array([real.index(surface.layout.keys[entry]) for entry in surface.moving])
    information = model.law(params).fisher_information()[..., own[:, None], own]
    sizes = np.diagonal(information, 0, -2, -1)
    if not ((sizes > 1e-290) & (sizes < 1e290)).all():
        return None
    slopes = surface.axes.slopes(entries)
    basis = inverse(cholesky(information * slopes[..., None] * slopes[:, None])).mT
    return Point(entries, np.zeros(len(entries)), np.zeros_like(entries), basis)


def _climbed(surface: LikelihoodSurface) -> Estimate:
    problem, entries = surface.problem, surface.origin[:, surface.moving]
    start, end, peak = _by_way_of_fewer_terms(surface, entries)
    value = (-end.loss * problem.sample.total).reshape(problem.batch)[()]
    estimate = Estimate(surface.params(end.entries), value, FOUND)
    if peak.any():
        estimate = surface.with_errors(estimate, end, peak)
    if len(failed := np.flatnonzero(~peak)):
        messages = np.full(len(peak), FOUND, object)
        messages[failed] = reasons(surface.among(failed), start.series(failed), end.series(failed))
        estimate = estimate.failing(messages.reshape(problem.batch), ~peak.reshape(problem.batch))
    return estimate


def _by_way_of_fewer_terms(
    surface: LikelihoodSurface, entries: np.ndarray
) -> tuple[Point, Point, np.ndarray]:
    """Where a search starts and ends, and whether that is a maximum.

    With many rows, it first climbs the likelihood of a quadrature rule, or else of a subsample.
    """
    problem, exact = surface.problem, surface.likelihood
    if exact.sketch is not exact:
        return _by_a_sketch(surface, surface.under(exact.sketch).point(entries))
    size = max(_ROWS_FOR_EACH_ENTRY * len(surface.moving), len(problem.sample.x) // 12)
    if not exact.is_tallied and (few := problem.thinned(min(size, _MOST_ROWS))) is not exact:
        start = (rough := surface.under(few)).point(entries)
        if (end := _by_a_few_rows(surface, rough, start.copy())) is not None:
            return start, end, ascend(surface, end)
    start = surface.point(entries)
    return start, (end := start.copy()), ascend(surface, end)


def _by_a_sketch(surface: LikelihoodSurface, start: Point) -> tuple[Point, Point, np.ndarray]:
    """The sketch's maximum stands if the data's own likelihood agrees there, to rounding."""
    exact, end = surface.likelihood, start.copy()
    peak = ascend(surface.under(exact.sketch), end)

    def loss_at(point: Point) -> np.ndarray:
        return np.array([-exact.value(surface.params(point.entries)) / exact.sample.total])

    loss = loss_at(end)
    if peak and abs(loss - end.loss) < 1e-13 * (1 + abs(loss)):
        return start, end._replace(loss=loss), peak
    if not loss < loss_at(start):
        end = surface.point(start.entries)
    else:
        end = (
            Point(end.entries, *surface.at(end.entries), end.basis)
            if peak
            else surface.point(end.entries)
        )
    return start, end, ascend(surface, end)


def _by_a_few_rows(
    surface: LikelihoodSurface, rough: LikelihoodSurface, end: Point
) -> Point | None:
    """None if those have no maximum, or if a row that they leave out is impossible there."""
    sample = surface.problem.sample
    # A truncation's terms cancel, and so keep too few digits for a one-sided difference.
    rough.one_sided = "low" not in sample.columns
    climb(rough, end, 60 + 5 * len(surface.moving), 0.05)
    if not (np.isfinite(end.loss) and at_a_peak(rough, end)):
        return None
    scales, step = rough.scales(end), end.basis @ (end.gradient[:, None] @ end.basis).mT
    if abs(step[..., 0] / scales.units).max() > 0.3:
        return None
    entries = surface.axes.moved(end.entries, -step[..., 0])
    if surface.problem.regressions and inflation(end, scales) < 1e3:
        # Each pass over so many rows counts. The last step is a small part of a standard error.
        surface.one_sided, surface.arrival = rough.one_sided, min(1e-9 * len(sample.x), 1e-4)
    end = Point(entries, *surface.at(entries), end.basis)
    return end if np.isfinite(end.loss) else None
