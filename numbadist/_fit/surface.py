"""A problem's likelihood as the loss that the search lowers."""

from __future__ import annotations

import copy
from typing import Self

import numpy as np

from numbadist._fit.estimate import Estimate
from numbadist._fit.layout import Layout
from numbadist._fit.likelihood import Likelihood
from numbadist._fit.problem import Problem
from numbadist._fit.sample import FEW, Params
from numbadist._fit.search import Point, Scales, Surface, inverse, usable_loss
from numbadist._fit.shapes import cholesky


class LikelihoodSurface(Surface):
    """Minus the mean log-likelihood, over the entries that are `moving`."""

    one_sided = False
    """Whether a regression's Hessian is by one-sided differences, which take half the passes."""

    def __init__(
        self, problem: Problem, layout: Layout, origin: np.ndarray, moving: np.ndarray
    ) -> None:
        self.problem, self.layout, self.origin, self.moving = problem, layout, origin, moving
        self.likelihood = problem.likelihood
        self._all_move = len(moving) == layout.size
        self.axes = layout.axes if self._all_move else layout.axes[moving]
        self.ceilings = _ceilings(problem, layout, origin)[:, moving]

    def series(self, index: np.ndarray) -> Self:
        part = copy.copy(self)
        part.problem, part.origin = self.problem.series(index), self.origin[index]
        part.likelihood, part.ceilings = part.problem.likelihood, self.ceilings[index]
        return part

    def under(self, likelihood: Likelihood) -> Self:
        """With another likelihood of the same one series."""
        other = copy.copy(self)
        other.likelihood = likelihood
        return other

    def whole(self, entries: np.ndarray) -> np.ndarray:
        if self._all_move:
            return entries
        whole = self.origin.copy()
        whole[:, self.moving] = entries
        return whole

    def params(self, entries: np.ndarray) -> Params:
        return self.problem.known | self.layout.params(self.whole(entries))

    def _in_coordinates(self, entries: np.ndarray, gradient: Params) -> np.ndarray:
        pulled = self.layout.pulled(self.whole(entries), gradient)
        return (pulled if self._all_move else pulled[..., self.moving]) * self.axes.slopes(entries)

    def at(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        value, slopes = self.likelihood.value_and_gradient(self.params(entries), self.problem.free)
        factor = -1 / self.likelihood.sample.total
        loss, gradient = value * factor, self._in_coordinates(entries, slopes) * factor[..., None]
        return usable_loss(loss, gradient), gradient

    def score_products(self, entries: np.ndarray, rows: int = FEW) -> tuple[np.ndarray, np.ndarray]:
        """The size of each coordinate's score, and the scores' mean products in those units."""
        likelihood = self.problem.thinned(max(rows, 8 * len(self.moving)))
        blocks = [np.zeros((1, *entries.shape))]
        for shares, scores in likelihood.scores(self.params(entries), self.problem.free):
            roots = np.sqrt(shares).reshape(len(shares), -1, 1)
            blocks.append(roots * self._in_coordinates(entries, scores))
        table = np.concatenate(blocks)
        table[~np.isfinite(table)] = 0.0
        sizes = abs(table).max(0)  # so that no square overflows
        table /= np.where(sizes > 0, sizes, 1.0)
        by_series = np.ascontiguousarray(table.transpose(1, 2, 0))
        return sizes, by_series @ by_series.mT

    def point(self, entries: np.ndarray) -> Point:
        """The scores' second moments estimate the information, with no step size to choose."""
        sizes, products = self.score_products(entries)
        lengths = np.sqrt(np.diagonal(products, 0, -2, -1))
        widths = np.minimum(1 / (sizes * lengths), 10 * self.ceilings)
        units = np.where(self.axes.bounded, 1.0, np.minimum(widths, self.ceilings))
        scaled = sizes * widths
        # The ridge keeps each vector within ten units, where the scores are nearly dependent.
        ridge = (0.01 * np.square(widths / units) + 1e-13)[..., None] * np.eye(len(self.moving))
        root = cholesky(products * scaled[..., None] * scaled[:, None] + ridge)
        return Point(entries.copy(), *self.at(entries), widths[..., None] * inverse(root).mT)

    def hessian(self, point: Point, scales: Scales) -> tuple[np.ndarray, np.ndarray]:
        """In a regression it takes one or two passes for each linear predictor, of any width."""
        regressions, layout = self.problem.regressions, self.layout
        if not regressions:
            return super().hessian(point, scales)
        count, size = point.entries.shape
        central = not self.one_sided
        steps = scales.reach[:, None] * np.minimum(scales.widths, 20 * scales.units)
        steps /= 1 if central else 5
        places = {
            key: np.searchsorted(self.moving, np.arange(layout.size)[layout.spans[key]]).reshape(
                layout.freedoms[key].shape
            )
            for key in regressions
        }
        for columns in places.values():
            steps[:, columns] = steps[:, columns].min(1, keepdims=True)
        # Each change is kept in units of its two steps, so that nothing overflows.
        changes, params = np.zeros((count, size, size)), self.params(point.entries)
        factor = (-1 / self.likelihood.sample.total).reshape(-1, 1, 1, 1)
        for key, columns in places.items():
            for entry, own in enumerate(columns.T):
                shift = steps[:, own[:1]] * (np.arange(columns.shape[1]) == entry)
                found = self.likelihood.curvatures(
                    params, key, shift if layout.is_batch else shift[0], central
                )
                for other, change in found.items():
                    changes[:, places[other][..., None], own] = factor * change
        changes *= steps[..., None]
        for entry in np.setdiff1d(np.arange(size), np.concatenate(list(places.values()), None)):
            ahead = steps * (np.arange(size) == entry)
            if central:
                move, change, _ = self.difference(point, ahead, scales.resolution)
            else:
                loss, gradient = self.at(moved := self.axes.moved(point.entries, ahead))
                move, change = self.axes.steps(point.entries, moved), gradient - point.gradient
                change[loss == np.inf] = np.nan
            column = change * steps * (steps[:, [entry]] / move[:, [entry]])
            changes[:, entry] = changes[:, :, entry] = column
        lengths = np.sqrt(abs(np.diagonal(changes, 0, -2, -1)))
        correlation = np.nan_to_num(changes / lengths[..., None] / lengths[:, None], False, 0, 0, 0)
        # A smaller eigenvalue may be only the error of the differences.
        distinct = abs(np.linalg.eigvalsh(correlation)).min(-1) > 1e-8
        basis = point.basis / steps[..., None]
        return basis.mT @ changes @ basis, distinct

    def with_errors(self, estimate: Estimate, point: Point, peak: np.ndarray) -> Estimate:
        """Where there is a peak, the basis is a root of the covariance for one row."""
        layout, whole, batch = self.layout, self.whole(point.entries), self.problem.batch
        moves = np.zeros((*whole.shape, len(self.moving)))
        moves[:, self.moving] = self.axes.slopes(point.entries)[..., None] * point.basis
        changes = layout.pushed(whole, moves)
        root = np.concatenate(list(changes.values()), 1)
        sizes = abs(root).max(-1, keepdims=True)
        root /= np.where(sizes > 0, sizes, 1.0)
        lengths = np.sqrt(np.vecdot(root, root))[..., None]
        root /= np.where(sizes > 0, lengths, 1.0)
        errors = (sizes * lengths)[..., 0] / np.sqrt(self.problem.sample.total)[..., None]
        errors[~peak], stderr = np.nan, {}
        held = np.ones(layout.size, bool)
        held[self.moving] = False
        for key, change in changes.items():
            own, errors = np.split(errors, [change.shape[1]], 1)
            freedom = layout.freedoms[key]
            own[:, freedom.places[held[layout.spans[key]]]] = np.nan
            stderr[key] = own.reshape(batch + freedom.shape)
        correlation = root @ root.mT
        return estimate.with_errors(stderr, correlation if batch else correlation[0])


def _ceilings(problem: Problem, layout: Layout, origin: np.ndarray) -> np.ndarray:
    """The most that each coordinate's unit may be, which is 1 for a log or a logit.

    For a location it is the largest magnitude among the data and the parameters.
    """
    sample, count = problem.sample.few, len(origin)
    sizes = [np.ones((count, 1)), origin, np.reshape([sample.least, sample.most], (2, count, -1))]
    sizes[-1] = abs(sizes[-1]).max(0)
    sizes += [
        np.full((count, 1), value) for value in problem.known.values() if type(value) is float
    ]
    numbers = abs(np.concatenate(sizes, 1))
    largest = np.where(numbers < 1e306, numbers, 0.0).max(1, keepdims=True)
    is_location = ~layout.axes.bounded
    for key, regression in problem.regressions.items():
        is_location[layout.spans[key]] = regression.link.name not in _SATURATING
    return np.where(is_location, largest, 1.0)


_SATURATING = "log", "logit", "probit", "cloglog"
