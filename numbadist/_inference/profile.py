"""Intervals by the profile likelihood, of a parameter or of any function of the law.

To hold a function at a value would take a constrained search. A quadratic penalty, which pulls it
toward a target as a spring would, needs only the usual one. Wherever that ends is exactly on the
profile, since nothing else with the same value of the function is likelier. The spring's stretch
gives the profile's slope, so Newton's method can move the target until the likelihood has fallen
far enough.
"""

from __future__ import annotations

import copy
from typing import Self

import numpy as np

from numbadist._fit import Params, Problem
from numbadist._fit.kinks import descend
from numbadist._fit.layout import Layout
from numbadist._fit.report import raw_coefficients
from numbadist._fit.search import Point, Surface, ascend, climb, usable_loss
from numbadist._fit.surface import LikelihoodSurface
from numbadist._inference.study import Quantity, progress

_STIFFNESS, _MOST_STEPS = 25.0, 60
_ENDLESS = 30.0
"""Distances are the asinh of a number of standard errors. This one is taken for infinity."""


class _Pulled(Surface):
    """The loss, with a spring on one entry of the quantity."""

    def __init__(
        self, free: LikelihoodSurface, quantity: Quantity, places: np.ndarray, start: Point
    ) -> None:
        self.free, self.quantity, self.places = free, quantity, places
        self.axes, self.ceilings = free.axes, free.ceilings
        messages = np.ravel(quantity.study.fit.message).tolist()
        self.has_kinks = any("kink" in text or "corner" in text for text in set(messages))
        scales = free.scales(start)
        self.steps = scales.reach[:, None] * np.minimum(scales.widths, scales.units)
        self.entry, self.unit, self.target = 0, np.ones(len(places)), np.zeros(len(places))
        """`unit` is about a standard error, with the sign of the side that is sought."""

    def series(self, index: np.ndarray) -> Self:
        part = copy.copy(self)
        part.free = self.free.series(index)
        for name in "places", "ceilings", "steps", "unit", "target":
            setattr(part, name, getattr(self, name)[index])
        return part

    def values(self, entries: np.ndarray) -> np.ndarray:
        """The caller's function is given the whole batch, which it may know the shape of."""
        raw = raw_coefficients(self.free.problem, self.free.params(entries))
        estimates = {key: value.copy() for key, value in self.quantity.study.estimates.items()}
        for key, value in estimates.items():
            value[self.places] = raw[key]
        try:
            return self.quantity(estimates)[self.places]
        except (ArithmeticError, ValueError):
            return np.full(self.quantity.estimate[self.places].shape, np.nan)

    def slopes(self, entries: np.ndarray) -> np.ndarray:
        """Of shape (series, the quantity's entries, coordinates)."""
        found = []
        for i, pick in enumerate(np.eye(entries.shape[1])):
            ahead, behind = (self.axes.moved(entries, side * pick * self.steps) for side in (1, -1))
            run = self.axes.steps(behind, ahead)[:, [i]]
            found.append((self.values(ahead) - self.values(behind)) / np.where(run == 0, 1.0, run))
        return np.stack(found, -1)

    def distance(self, entries: np.ndarray) -> np.ndarray:
        change = self.values(entries) - self.quantity.estimate[self.places]
        return np.arcsinh(change[:, self.entry] / self.unit)

    def at(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (loss, gradient), distance = self.free.at(entries), self.distance(entries)
        stretch, stiffness = distance - self.target, _STIFFNESS / self.free.problem.sample.total
        pull = stiffness * stretch / np.cosh(distance)
        gradient = gradient + pull[:, None] * (
            self.slopes(entries)[:, self.entry] / self.unit[:, None]
        )
        loss = loss + 0.5 * stiffness * stretch**2
        return usable_loss(loss, gradient), gradient


def profile_ends(quantity: Quantity, z: float) -> np.ndarray:
    """Of shape (2, series, entries)."""
    study = quantity.study
    ends = np.full((2, *quantity.estimate.shape), np.nan)
    if not study.estimates:
        return np.array([quantity.estimate] * 2)
    problem, params, places = study.problem(in_memory=False)
    if any(problem.domain(key).kind is not float for key in problem.free):
        raise ValueError(f"{study.owner}: a profile is over real parameters, so use the bootstrap")
    layout = Layout(problem, params)
    origin = layout.entries(params)
    errors = study.errors[places]
    # With no errors at all the likelihood is not regular, and its ratio has no χ² law.
    regular = np.isfinite(errors).any(1) | layout.axes.at_an_end(origin).any(1)
    held = (
        _at_a_cliff(problem, layout, params)
        if np.isnan(errors).any()
        else np.zeros(layout.size, bool)
    )
    if held.all() or not regular.any():
        return ends
    free = LikelihoodSurface(problem, layout, origin, moving := np.flatnonzero(~held))
    start = free.point(free.axes.inside(origin[:, moving]))
    surface = _Pulled(free, quantity, places, start)
    slopes = (
        surface.slopes(start.entries) @ start.basis / np.sqrt(problem.sample.total)[..., None, None]
    )
    units = np.hypot.reduce(abs(slopes), axis=-1)
    peak = np.ravel(study.fit.log_likelihood)[places]
    with progress(2 * units.shape[1], "profile") as bar:
        for surface.entry, unit in enumerate(units.T):
            centre = quantity.estimate[places, surface.entry]
            if not held.any():  # it rests on the fixed parameters alone
                ends[:, places[unit == 0], surface.entry] = centre[unit == 0]
            index = np.flatnonzero(regular & (unit > 0) & (unit < np.inf) & np.isfinite(centre))
            for end, side in zip(ends, (-1, 1), strict=True) if len(index) else ():
                surface.unit = side * unit
                own = copy.copy(surface.among(index))
                point = start.series(index)
                point.basis[...] = _stiffened(
                    point.basis, slopes[index, surface.entry] / unit[index, None]
                )
                distance, at_a_limit = _distance_of_end(own, point, peak[index], z)
                found = centre[index] + own.unit * np.sinh(distance)
                end[places[index], surface.entry] = _snapped(
                    quantity, found, at_a_limit, unit[index]
                )
                bar.update()
    return ends


def _stiffened(basis: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """A basis that suits the spring, which acts along this unit vector in z."""
    shrinkage = 1 - 1 / np.sqrt(1 + _STIFFNESS)
    return basis - shrinkage * (basis @ direction[..., None]) * direction[:, None]


def _distance_of_end(
    surface: _Pulled, point: Point, peak: np.ndarray, z: float
) -> tuple[np.ndarray, np.ndarray]:
    """Where the root of the deviance is z; and whether the quantity met its own limit before."""
    count = len(peak)
    found, at_a_limit, left = np.full(count, np.nan), np.zeros(count, bool), np.arange(count)
    short, long = np.zeros(count), np.full(count, np.inf)  # targets that bracket the right one
    target = np.full(count, np.arcsinh(z) * 1.1)
    for step in range(_MOST_STEPS):
        surface.target = target
        point = _relaxed(surface, Point(point.entries, *surface.at(point.entries), point.basis))
        distance, total = surface.distance(point.entries), surface.free.problem.sample.total
        stretch = target - distance
        fall = peak[left] + point.loss * total - 0.5 * _STIFFNESS * stretch**2
        root = np.sqrt(2 * np.maximum(fall, 0.0))
        slope = _STIFFNESS * stretch / root
        ahead, is_short = distance + np.clip((z - root) / abs(slope), -3.0, 3.0), root < z
        short, long = np.where(is_short, target, short), np.where(is_short, long, target)
        arrived = (abs(z - root) < 1e-5) | (long - short < 1e-9)
        endless = is_short & (distance > _ENDLESS - 15 * (stretch > 1))
        limited = is_short & (stretch > 100) & ~endless
        found[left] = np.select([arrived, endless, limited], [ahead, np.inf, distance], np.nan)
        at_a_limit[left] = limited
        target = np.nan_to_num(ahead + z * np.minimum(abs(slope), 1e3) / _STIFFNESS, nan=target + 3)
        target = np.where(root == 0, short + 3, target)
        if step > 4:  # Newton's method would only creep up on a limit
            target = np.where(long == np.inf, np.maximum(target, short + stretch), target)
        halfway = np.where(long == np.inf, short + 1, (short + long) / 2)
        target = np.where((short < target) & (target < long), target, halfway)
        if not len(index := np.flatnonzero(np.isnan(found[left]) & (point.loss < np.inf))):
            break
        surface, point = copy.copy(surface.among(index)), point.series(index)
        left, target, short, long = left[index], target[index], short[index], long[index]
    return found, at_a_limit


def _relaxed(surface: _Pulled, point: Point) -> Point:
    """At the least loss. An error in the other parameters enters the profile only as its square."""
    tolerance = 1e-5 / np.sqrt(surface.free.problem.sample.total).max()
    point = point.copy()
    climb(surface, point, 30 + 3 * point.entries.shape[1], tolerance)
    remaining = abs(point.gradient[:, None] @ point.basis).max((1, 2))
    if len(stalled := np.flatnonzero(remaining > 10 * tolerance)):
        part = point.series(stalled)
        smooth = ascend(surface.among(stalled), part)
        for i in np.flatnonzero(~smooth & surface.has_kinks)[:, None]:
            own = surface.among(stalled[i])
            basis = own.free.point(part.entries[i]).basis
            descend(own, one := part.series(i)._replace(basis=basis))
            part.put(i, one)
        point.put(stalled, part)
    return point


def _snapped(
    quantity: Quantity, ends: np.ndarray, at_a_limit: np.ndarray, unit: np.ndarray
) -> np.ndarray:
    """A search can only approach the end of a parameter's range."""
    study = quantity.study
    if quantity.key is None or quantity.key in study.arguments.linear:
        return ends
    for limit in (*study.model.leaves[quantity.key].interval, 0.0, 1.0):
        ends = np.where(at_a_limit & (abs(ends - limit) < 1e-4 * unit), limit, ends)
    return ends


def _at_a_cliff(problem: Problem, layout: Layout, params: Params) -> np.ndarray:
    """The entries that bound the support. They are known far better than the rest, and are held."""
    entries, axes = layout.entries(params), layout.axes
    cliffs = (np.isinf(entries) & ~axes.bounded).any(0)
    for entry, pick in enumerate(np.eye(layout.size, dtype=bool)):
        for toward in -np.inf, np.inf:
            beside = np.where(
                pick, entries + 4 * (np.nextafter(entries, toward) - entries), entries
            )
            lost = problem.likelihood.value(params | layout.params(beside)) == -np.inf
            cliffs[entry] |= (lost & ~axes.at_an_end(entries)[:, entry]).any()
    return cliffs
