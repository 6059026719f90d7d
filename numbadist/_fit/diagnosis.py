"""Why a search found no maximum."""

from __future__ import annotations

import numpy as np

from numbadist._fit.layout import Layout
from numbadist._fit.problem import Problem
from numbadist._fit.sample import Params
from numbadist._fit.search import Point
from numbadist._fit.shapes import PositiveDefinite, Triangle
from numbadist._fit.surface import LikelihoodSurface

_FAR = 4.0
"""A coordinate that has moved by so many units has run off."""
NO_MAXIMUM = "no maximum was found"
IMPOSSIBLE = f"{NO_MAXIMUM}: the likelihood is 0 or infinite at the start"
STALLED = f"{NO_MAXIMUM}: the likelihood is level or not smooth where the search ended"


def reasons(surface: LikelihoodSurface, start: Point, end: Point) -> list[str]:
    """A message for each series."""
    steps = surface.axes.steps(start.entries, end.entries) / surface.scales(start).units
    steps[~np.isfinite(end.loss)] = 0.0
    tied_before, tied = (dependent(surface, point.entries) for point in (start, end))
    weak = abs(end.basis).max(-1) / surface.scales(end).units > 100
    separated = _separations(surface, start, end, weak | tied)
    messages = []
    for i, moved in enumerate(steps):
        drifts = _rising(surface, moved, ~(abs(moved) < _FAR))
        if not np.isfinite(end.loss[i]):
            messages.append(IMPOSSIBLE)
        elif separated[i]:
            messages.append(f"{NO_MAXIMUM}: {separated[i]}")
        elif tied[i].any() and (tied_before[i].any() or not drifts):
            names = dict.fromkeys(_name(surface, j) for j in np.flatnonzero(tied[i]).tolist())
            verb = "is" if len(names) == 1 else "are"
            remedy = "the likelihood is level along a ridge, so fix a parameter"
            messages.append(f"{NO_MAXIMUM}: {listed(list(names))} {verb} not identified: {remedy}")
        else:
            messages.append(drifts or STALLED)
    return messages


def ran_off(problem: Problem, start: Params, end: Params) -> np.ndarray:
    """For each series, a message if a log or a logit has gone further than any corner could lie."""
    layout = Layout(problem, end)
    axes, entries = layout.axes, layout.entries(end)
    steps = axes.coordinates(entries) - axes.coordinates(layout.entries(start))
    surface = LikelihoodSurface(problem, layout, entries, np.arange(layout.size))
    far = axes.bounded & (abs(steps) > 3 * _FAR) & ~axes.at_an_end(entries)
    messages = [_rising(surface, moved, ran) for moved, ran in zip(steps, far, strict=True)]
    return np.array(messages, object).reshape(problem.batch)


def _rising(surface: LikelihoodSurface, steps: np.ndarray, ran: np.ndarray) -> str:
    drifts = dict.fromkeys(_drift(surface, j, steps[j]) for j in np.flatnonzero(ran).tolist())
    trend = f"the likelihood rises or is level as {' and '.join(drifts)}"
    return f"{NO_MAXIMUM}: {trend}" if drifts else ""


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _name(surface: LikelihoodSurface, entry: int) -> str:
    key = surface.layout.keys[place := int(surface.moving[entry])]
    is_matrix = isinstance(surface.layout.freedoms[key], Triangle)
    return key if is_matrix or key in surface.problem.regressions else surface.layout.name(place)


def _drift(surface: LikelihoodSurface, entry: int, step: float) -> str:
    name, key = _name(surface, entry), surface.layout.keys[surface.moving[entry]]
    end = (surface.axes.high if step > 0 else surface.axes.low)[entry]
    if key in surface.problem.regressions:
        return f"the coefficients of {name} grow"
    if isinstance(surface.layout.freedoms[key], PositiveDefinite) and end == 0:
        return f"{name} tends to a singular matrix"
    return f"{name} tends to {end:g}"


def dependent(surface: LikelihoodSurface, entries: np.ndarray, within: float = 1e-11) -> np.ndarray:
    """The coordinates whose scores are 0, or are a combination of the others', in every row."""
    sizes, products = surface.score_products(entries)
    lengths = np.sqrt(np.diagonal(products, 0, -2, -1))
    lengths = np.where(sizes > 0, lengths, 1.0)
    strengths, directions = np.linalg.eigh(products / lengths[..., None] / lengths[:, None])
    return (abs(directions) * (strengths < within)[:, None]).max(-1) > 1e-3


def _separations(
    surface: LikelihoodSurface, start: Point, end: Point, weak: np.ndarray
) -> list[str]:
    """For each series, a message if the predictors of some rows, but not all, run off one way."""
    found, layout = [""] * len(weak), surface.layout
    rows = surface.problem.thinned(20_000).sample
    for key, regression in surface.problem.regressions.items():
        own = np.isin(surface.moving, np.arange(layout.size)[layout.spans[key]])
        shape, design = (-1, *layout.freedoms[key].shape), regression.design
        columns = design.columns(rows.covariates[key])
        moves = (end.entries - start.entries)[:, own].reshape(shape)
        for i in np.flatnonzero(weak[:, own].any(1) & (surface.ceilings[:, own] == 1).all(1)):
            if np.ptp(columns.T @ moves[i], axis=0).max() > _FAR:
                vectors = end.basis[i, own].reshape(shape[1], -1)
                spread = np.r_[[0.0] * design.linear._intercept, rows.covariates[key].std(0)]
                doubt = abs(design.to_raw @ vectors).max(1) * spread
                names = np.array(design.linear._terms)[doubt >= 1e-2 * doubt.max()].tolist()
                found[i] = (
                    f"there is separation: {listed(names)} can take {key} to an end of its range "
                    "in some rows, so the coefficients tend to infinity"
                )
    return found
