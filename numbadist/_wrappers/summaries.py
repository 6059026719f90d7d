"""The numerical summaries of a wrapper whose values are single numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Self

import numpy as np

from numbadist._cached import cached_property
from numbadist._core.arraymath import spread_to
from numbadist._core.calls import Gradient
from numbadist._core.domains import I64
from numbadist._engine.backend import Array
from numbadist._math.elementary import ULP
from numbadist._tracing.arrays import TRACER
from numbadist._wrappers.expectation import expectation, likely_points
from numbadist._wrappers.inner import quantile
from numbadist._wrappers.mean_gradient import grad_entropy
from numbadist._wrappers.over_values import cuts_of
from numbadist._wrappers.quadrature import Function, NoConvergence
from numbadist._wrappers.repeated import Repeated
from numbadist._wrappers.rows import Named, by_rows, components_of

_LOG_CROWDED = math.log(1e-4)
"""The most mass that may lie between one float and the next."""


class Summarised(Repeated):
    """A subclass overrides the summaries for which it has closed forms."""

    @cached_property
    def _zeros(self) -> Array:
        return self._array(np.zeros(self._batch_shape))

    @cached_property
    def _component_count(self) -> int:
        return components_of(self._inner)

    def _cuts(self, zeros: Array) -> Array:
        """`cuts_of` the mixtures within, as values of this law."""
        return cuts_of(self._inner, zeros)

    def _landmark(self, level: float, upper: bool = False) -> Array:
        """A quantile, which sets the origin or the unit of a moment."""
        return quantile(self, self._zeros + level, upper)

    def _expect(self, function: Function, noise: Function) -> Array:
        return expectation(self, function, self._zeros, noise)

    def _require_numerical(self, quantity: str) -> None:
        if self._event_shape:
            self._lacks(quantity, "it has no closed form for a multivariate law")
        if self._backend is TRACER:
            self._lacks(quantity, "it has no closed form")

    def _by_rows(self, quantity: str, compute: Callable[[Self], Named]) -> Named:
        """`compute` is given this law, or some rows of it."""
        try:
            return by_rows(lambda _, d: compute(d), [self], self._batch_shape, self._backend)
        except NoConvergence as reason:
            self._lacks(f"{quantity} that can be computed", str(reason))

    def _numerical(self, quantity: str, compute: Callable[[Self], Array]) -> Array:
        self._require_numerical(quantity)
        return self._by_rows(quantity, lambda d: {"": compute(d)})[""]

    def _mean(self) -> Array:
        return self._numerical("mean", Summarised._mean_of_rows)

    def _mean_of_rows(self) -> Array:
        """As a distance from the median, which keeps the digits of a law that is far from 0."""
        median = self._landmark(0.5)
        return median + self._expect(lambda x: x - median, lambda x: 4 * ULP * abs(x))

    def _spread(self) -> tuple[Array, Array]:
        """A unit in which squares neither overflow nor underflow, and the variance in that unit."""
        self._require_numerical("variance")
        found = self._by_rows("variance", Summarised._spread_of_rows)
        return found["unit"], found["variance"]

    def _spread_of_rows(self) -> Named:
        mean = self._mean()
        centre = np.where(np.isfinite(mean), mean, np.nan)
        span = abs(self._landmark(1e-20, True) - self._landmark(1e-20))
        unit = np.where((abs(np.log10(span)) > 100) & (span > 0) & (span < np.inf), span, 1.0)
        # A quantile is rounded to the floats about the mean, which may be coarse beside the spread.
        variance = self._expect(
            lambda x: ((x - centre) / unit) ** 2,
            lambda x: 16 * ULP * abs(x / unit * ((x - centre) / unit)),
        )
        return {"unit": unit, "variance": np.where(np.isfinite(mean), variance, abs(mean))}

    def _variance(self) -> Array:
        unit, variance = self._spread()
        return unit * (unit * variance)

    def _stddev(self) -> Array:
        unit, variance = self._spread()
        return unit * np.sqrt(variance)

    def _entropy(self) -> Array:
        return self._numerical("entropy", lambda d: d._entropy_of_rows())

    def _entropy_of_rows(self) -> Array:
        noise = self._zeros + self._log_prob_rounding()
        if self.support.is_discrete:
            return self._expect(lambda x: -self._log_prob(x), lambda _: noise)
        atoms = self._atoms

        def surprise(x: Array) -> Array:
            """Where a density is narrower than the floats, each x would be at its peak."""
            log_prob = self._log_prob(x)
            crowded = (log_prob + np.log(ULP * abs(x)) > _LOG_CROWDED) & (log_prob < np.inf)
            for place in atoms:
                crowded = crowded & (x != place)
            if crowded.any():
                raise NoConvergence("its density is too narrow for the floats")
            return -log_prob

        return self._expect(surprise, lambda _: noise)

    def _grad_entropy(self) -> Gradient:
        self._require_numerical("grad_entropy")
        return self._by_rows(
            "grad_entropy", lambda d: grad_entropy(d, d._zeros, d._log_prob_rounding())
        )

    def _log_prob_rounding(self) -> Array | float:
        return 1e-13

    def _likeliest(self, *candidates: Array) -> Array:
        self._require_numerical("mode")
        points = np.stack([spread_to(self._array(x), self._batch_shape) for x in candidates])
        return self._best_of(points)[0]

    def _best_of(self, points: Array) -> tuple[Array, Array]:
        logs = self._log_prob(points)
        best = np.where(np.isnan(logs), -np.inf, logs).argmax(0)[None]
        return np.take_along_axis(points, best, 0)[0], np.take_along_axis(logs, best, 0)[0]

    def _mode(self) -> Array:
        """A law of integers is searched. Nothing is known of where another has its peaks."""
        if self._kind is not int or self._event_shape:
            self._lacks("mode")
        return self._numerical("mode", Summarised._mode_of_rows).astype(I64)

    def _mode_of_rows(self) -> Array:
        mode, peak = self._zeros, self._zeros - np.inf
        try:
            for points in likely_points(self, self._zeros):
                best, height = self._best_of(points)
                mode, peak = np.where(height > peak, best, mode), np.maximum(height, peak)
        except NoConvergence:
            raise NoConvergence("its support is too long to search") from None
        return mode
