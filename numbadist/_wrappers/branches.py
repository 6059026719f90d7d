"""A whole power or the magnitude of a law that takes negative values, branch by branch."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import aligned, weighted
from numbadist._core.calls import Gradient
from numbadist._core.nested import prefixed
from numbadist._engine.backend import Array
from numbadist._math.elementary import ULP
from numbadist._wrappers.gradients import Break
from numbadist._wrappers.inner import bounds_of, peak_of, quantile_at, scaled
from numbadist._wrappers.interval_mass import (
    Edge,
    edge,
    grad_log_mass,
    log_mass,
    on_side,
    slopes_at,
)
from numbadist._wrappers.univariate import Tails, UnivariateWrapper


class _Window(NamedTuple):
    """One tail of the power is the inner law's mass between two points, and the other the rest."""

    start: Edge
    stop: Edge
    is_lower_tail: Array
    log_within: Array
    log_beyond: Array

    @property
    def log_tails(self) -> tuple[Array, Array]:
        lower, within, beyond = self.is_lower_tail, self.log_within, self.log_beyond
        return np.where(lower, within, beyond), np.where(lower, beyond, within)


class Power(UnivariateWrapper):
    """The law of X to the power `exponent`, or with None of |X|, for a continuous `d`."""

    _LAWS, _NUMBERS = ("d",), ("exponent",)

    def _prepare(self) -> None:
        self._set_shape()
        self._k = self._number("exponent", 1.0) + self._zeros
        self._even = (self._k % 2 != 1) | (self._arguments["exponent"] is None)
        self._low, self._high = map(self._array, bounds_of(self._inner.support))

    @property
    def has_pole(self) -> bool:
        return bool((self._k < 0).any())

    @property
    def is_one_to_one(self) -> bool:
        return not (self._even & (self._low < 0) & (self._high > 0)).any()

    def _forward(self, x: Array) -> Array:
        return np.where(self._even, 1.0, np.copysign(1.0, x)) * abs(x) ** self._k

    @property
    def _peak(self) -> Array | None:
        peak = peak_of(self._inner)
        return None if peak is None else self._forward(self._array(peak))

    def _root(self, y: Array) -> Array:
        """The x that gives y. For an even power it is the positive one, and -x is the other."""
        y = np.where(self._even, abs(np.maximum(y, 0)), y)
        size = abs(y) ** (1 / self._k)
        for end in abs(self._low), abs(self._high):  # rounding must not take an end's image outside
            size = np.where(abs(size - end) < 2 * ULP * end, end, size)
        return np.copysign(size, y)

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        low, high = np.where(self._low == 0, 0.0, self._low), self._high
        a, b = self._forward(low), self._forward(np.where(high == 0, -0.0, high))
        zero = np.where((low < 0) & (high > 0), self._zeros, np.nan)
        images = np.stack([a, b, self._forward(-zero), self._forward(zero)])
        missing = np.isnan(images)
        return np.where(missing, np.inf, images).min(0), np.where(missing, -np.inf, images).max(0)

    def _support_set(self) -> constraints.Constraint:
        return self._interval(*self._bounds)

    def _breaks(self, least: float) -> list[Break]:
        places = [self._forward(points.place) for points in super()._breaks(least)]
        return [Break.at(place, least, roundings=64) for place in places]

    def _cuts(self, zeros: Array) -> Array:
        return self._forward(super()._cuts(zeros))

    # The density

    def _branches(self, y: Array) -> tuple[Array, Array, Array]:
        """The root, and the inner log density there and at its mirror image if that counts."""
        x, reached = self._root(y), ~(self._even & (y < 0))
        mirrored = self._even & reached & ((x > 0) | ((self._low < 0) & (self._high > 0)))
        own = np.where(reached, self._inner.log_prob(x), -np.inf)
        return x, own, np.where(mirrored, self._inner.log_prob(-x), -np.inf)

    def _stretched(self, y: Array, both: Array) -> Array:
        """The log density of y, from the log of the two branches' sum and the Jacobian."""
        log_slope = weighted(1 / self._k - 1, np.log(abs(y))) - np.log(abs(self._k))
        return np.where(both == -np.inf, both, both + log_slope)

    def _log_prob(self, y: Array) -> Array:
        y = self._array(y)
        return self._stretched(y, np.logaddexp(*self._branches(y)[1:]))

    def _gradient(self, y: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        y = self._array(y)
        x, own, mirror = self._branches(y)
        both = np.logaddexp(own, mirror)
        counts = self._counted(log_prob := self._stretched(y, both), weights)
        first, second = (
            scaled(self._inner.grad_log_prob(point), weighted(counts, np.exp(height - both)))
            for point, height in ((x, own), (-x, mirror))
        )
        by_log_root = weighted(first.pop("value") - second.pop("value"), x) + counts
        gradient = prefixed("d", {name: g + second[name] for name, g in first.items()})
        return log_prob, gradient | self._through_root(y, by_log_root, counts)

    def _through_root(self, y: Array, by_log_root: Array, counts: Array) -> Gradient:
        """The gradient of a function of log |x| = log |y| / k, less `counts` times log |k·y|."""
        k = self._k
        by_y = np.where((by_log_root == 0) & (counts == 0), 0, (by_log_root / k - counts) / y)
        by_k = -weighted(by_log_root, np.log(abs(y))) / k**2 - counts / k
        return ({} if self._arguments["exponent"] is None else {"exponent": by_k}) | {"value": by_y}

    # Tails

    def _window(self, y: Array) -> _Window:
        x, rises = self._root(y), self._k > 0
        other = np.where(self._even, -x, np.where(rises, -np.inf, 0.0))
        start, stop = (edge(self._inner, end(x, other)) for end in (np.minimum, np.maximum))
        within = log_mass(self._inner, start, stop)
        lower = rises | (~self._even & np.signbit(y))
        return _Window(start, stop, lower, within, np.logaddexp(start.log_cdf, stop.log_sf))

    def _log_tails(self, y: Array) -> tuple[Array, Array]:
        return self._window(self._array(y)).log_tails

    def _estimate(self, below: Array, above: Array) -> tuple[Array, Array | bool]:
        return self._forward(quantile_at(self._inner, below, above)), self._even | (self._k < 0)

    def _grad_smaller_tail(self, y: Array) -> Tails:
        d, y = self._inner, self._array(y)
        start, stop, _, within, beyond = window = self._window(y)
        inner, smaller = within <= beyond, np.minimum(within, beyond)
        of_start, of_stop = slopes_at(d, start), slopes_at(d, stop)
        left = scaled(on_side(False, *start[1:], of_start), np.exp(start.log_cdf - beyond))
        right = scaled(on_side(True, *stop[1:], of_stop), np.exp(stop.log_sf - beyond))
        gradient = {
            name: np.where(aligned(inner, g.ndim), g, left[name] + right[name])
            for name, g in grad_log_mass(d, start, stop, within, of_start, of_stop).items()
        }
        # Each end of the window is fixed, or else moves in proportion to the root.
        lost, gained = (weighted(np.exp(d.log_prob(e.x) - smaller), e.x) for e in (start, stop))
        by_log_root = np.where(inner, gained - lost, lost - gained)
        own = self._through_root(y, by_log_root, self._zeros)
        own["value"] = np.where(y == 0, np.nan, own["value"])
        return Tails(*window.log_tails, prefixed("d", gradient) | own)
