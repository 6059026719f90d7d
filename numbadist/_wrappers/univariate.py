"""Tails, quantiles and summaries for wrappers whose values are single numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import beside, elementwise, spread_to
from numbadist._core.arrays import broadcast
from numbadist._core.calls import Gradient
from numbadist._core.discrete import whole_numbers
from numbadist._core.domains import F64, I64
from numbadist._engine.backend import Array, Shape, StandIn
from numbadist._engine.casts import cast, next_float, widened
from numbadist._math.elementary import LOG_2, exp, log1p, minimum
from numbadist._math.primitives import where
from numbadist._wrappers.expectation import Function, NoConvergence, expectation, likely_points
from numbadist._wrappers.formulas import Results
from numbadist._wrappers.fused import Fused
from numbadist._wrappers.inner import Side, bounds_of, has_masses, peak_of, quantile, tail
from numbadist._wrappers.interval_mass import on_side
from numbadist._wrappers.inversion import inverted
from numbadist._wrappers.mean_gradient import grad_entropy

EPSILON = np.finfo(F64).eps

_Result = TypeVar("_Result")


class Tails(NamedTuple):
    """`log_cdf` and `log_sf`, and the gradient of the second where it is less, else the first."""

    below: Array
    above: Array
    gradient: Gradient


@elementwise
def _from_smaller(own: float, other: float) -> tuple[float]:
    """The log of a tail. That of one near 1 has its digits in the other tail."""
    return (where(other < -LOG_2, log1p(-exp(other)), minimum(own, 0.0)),)


class _Points(constraints.interval):
    """Holds a discrete law whose points need not be integers."""

    is_discrete = True


class UnivariateWrapper(Fused):
    """A subclass writes `_log_tails`, and `_estimate` or `_quantile`. It may write `_tail` too."""

    _TAKES_BOTH_SIDES = True

    @cached_property
    def _zeros(self) -> Array:
        return self._array(np.zeros(self._batch_shape))

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        low, high = bounds_of(self.support)
        return self._array(low), self._array(high)

    def _set_shape(self) -> None:
        """For a wrapper of one univariate law, with which its own numbers broadcast."""
        d = self._inner
        if d.event_shape or self._kind is complex:
            raise ValueError(f"{self._owner}: d must be univariate and real, got {d}")
        self._batch_shape = d.batch_shape
        for name in self._NUMBERS:
            if own := getattr(self._arguments[name], "shape", ()):
                self._batch_shape = broadcast(self._batch_shape, own, f"{self._owner}: {name}")

    @property
    def _peak(self) -> Array | None:
        return peak_of(self._inner)

    def _interval(self, low: Array, high: Array) -> constraints.interval:
        """A support. Bounds that began as Python numbers are such again, to stay weak."""
        with self._backend.selected():
            precision = F64 if self._kind is int else self._precision or F64
            stay = isinstance(low, StandIn)
            ends = [cast(end, precision) if stay or end.ndim else float(end) for end in (low, high)]
        if self._kind is int:
            whole = (int(e) if type(e) is float and math.isfinite(e) else e for e in ends)
            return constraints.integer_interval(*whole)
        return (_Points if self._inner.support.is_discrete else constraints.interval)(*ends)

    def _before(self, x: Array) -> Array:
        """Where the inner cdf is P(X < x)."""
        return next_float(x, -np.inf) if has_masses(self._inner) else x

    # Tails

    def _log_tails(self, x: Array) -> tuple[Array, Array]:
        """`log_cdf` and `log_sf`, of which only the smaller need keep its digits."""
        raise NotImplementedError

    def _both_tails(self, x: Array) -> Results:
        below, above = self._log_tails(x)
        return {"below": _from_smaller(below, above), "above": _from_smaller(above, below)}

    def _tail(self, x: Array, upper: Side, logged: bool) -> Array:
        """One kernel serves all four, so when this is traced `logged` is a symbol too."""
        below, above = self._log_tails(x)
        result = _from_smaller(np.where(upper, above, below), np.where(upper, below, above))
        return result if logged is True else np.where(logged, result, np.exp(widened(result)))

    def _grad_smaller_tail(self, x: Array) -> Tails:
        raise NotImplementedError

    def _grad_log_tail(self, x: Array, upper: Side) -> Gradient:
        return on_side(upper, *self._grad_smaller_tail(x))

    def _estimate(self, below: Array, above: Array) -> tuple[Array, Array | bool]:
        """The quantile with these tails, and where a continuous law's still needs refining."""
        raise NotImplementedError

    def _ends(self) -> tuple[Array, Array]:
        """The quantiles at 0 and 1."""
        return self._bounds

    def _bracket(self, below: Array, above: Array) -> tuple[Array, Array]:
        return self._bounds

    @property
    def _is_searched(self) -> bool:
        """Whether its tails have too many jumps for Newton's method."""
        return self.support.is_discrete

    def _quantile(self, level: Array, upper: Side) -> Array:
        upper = beside(level, upper, bool)
        below, above = np.where(upper, 1 - level, level), np.where(upper, level, 1 - level)
        x, rough = self._estimate(below, above)
        inside = (level > 0) & (level < 1) & ~np.isnan(x)
        if self._is_searched:
            x = inverted(self, level, upper, x, self._bounds, inside, jumps=True)
        elif (rough := inside & rough).any():
            for atom in self._atoms:  # Newton's method would only creep up on a jump
                sign, places = np.where(upper, -1, 1), (np.nextafter(atom, -np.inf), atom)
                short, enough = (sign * self._fixed_tail(place, upper) for place in places)
                on_it = inside & (short < sign * level) & (sign * level <= enough)
                x, rough = np.where(on_it, atom, x), rough & ~on_it
            x = self._refined(below, above, x, rough)
        if inside.all():
            return x
        low, high = self._ends()
        ends = np.where(level == upper, low, np.where(level == ~upper, high, np.nan))
        return np.where(inside, x, ends)

    def _fixed_tail(self, x: Array, upper: Array) -> Array:
        """The tail at one point for each batch element, on the side that each value wants."""
        return np.where(upper, tail(self, x, True, False), tail(self, x, False, False))

    def _refined(self, below: Array, above: Array, x: Array, rough: Array) -> Array:
        bracket = self._bracket(below, above)
        return inverted(self, np.minimum(below, above), above < below, x, bracket, rough)

    # Draws of integers

    @cached_property
    def _reach(self) -> tuple[Array, Array]:
        """Bounds that a draw passes with probability below 2⁻⁶⁴."""
        return self._landmark(2.0**-64), self._landmark(2.0**-64, True)

    def _require_room(self, shape: Shape, dtype: np.dtype) -> None:
        if self._kind is not int or not math.prod(shape + self._batch_shape):
            return
        low, high = float(self._reach[0].min()), float(self._reach[1].max())
        if math.isnan(low + high):
            raise ValueError(f"{self._owner}: cannot draw integers from {self._inner}")
        least, most = whole_numbers(F64 if dtype.itemsize == 8 and dtype.kind != "u" else dtype)
        if low < least or high > min(most, 2**53):
            limit = "2**53, the limit for counts," if dtype.itemsize == 8 else dtype
            span = f"{low:.0f} to {high:.0f}"
            raise ValueError(f"{self._owner}: {limit} is too small for draws from {span}")

    # Summaries

    def _expect(self, function: Function, noise: Function) -> Array:
        return expectation(self, function, self._zeros, noise)

    def _average(self, quantity: str, function: Function, noise: Function) -> Array:
        return self._guarded(quantity, lambda: self._expect(function, noise))

    def _guarded(self, quantity: str, compute: Callable[[], _Result]) -> _Result:
        if self._event_shape:
            self._lacks(quantity, "it has no closed form for a multivariate law")
        try:
            return compute()
        except NoConvergence as reason:
            self._lacks(f"{quantity} that can be computed", str(reason))

    def _mean(self) -> Array:
        """As a distance from the median, which keeps the digits of a law that is far from 0."""
        median = self._landmark(0.5)
        offset = self._average("mean", lambda x: x - median, lambda x: 4 * EPSILON * abs(x))
        return median + offset

    def _landmark(self, level: float, upper: bool = False) -> Array:
        """A quantile, which sets the origin or the unit of a moment."""
        return quantile(self, self._zeros + level, upper)

    def _spread(self) -> tuple[Array, Array]:
        """A unit in which squares neither overflow nor underflow, and the variance in that unit."""
        mean = self._mean()
        centre = np.where(np.isfinite(mean), mean, np.nan)
        span = abs(self._landmark(1e-20, True) - self._landmark(1e-20))
        unit = np.where((abs(np.log10(span)) > 100) & (span > 0) & (span < np.inf), span, 1.0)
        # A quantile is rounded to the floats about the mean, which may be coarse beside the spread.
        variance = self._average(
            "variance",
            lambda x: ((x - centre) / unit) ** 2,
            lambda x: 16 * EPSILON * abs(x / unit * ((x - centre) / unit)),
        )
        return unit, np.where(np.isfinite(mean), variance, abs(mean))

    def _variance(self) -> Array:
        unit, variance = self._spread()
        return unit * (unit * variance)

    def _stddev(self) -> Array:
        unit, variance = self._spread()
        return unit * np.sqrt(variance)

    def _entropy(self) -> Array:
        noise = self._log_prob_rounding()
        return self._average("entropy", lambda x: -self._log_prob(x), lambda _: noise)

    def _grad_entropy(self) -> Gradient:
        rounding = self._log_prob_rounding()
        return self._guarded("grad_entropy", lambda: grad_entropy(self, self._zeros, rounding))

    def _log_prob_rounding(self) -> Any:
        return 1e-13

    def _likeliest(self, *candidates: Array) -> Array:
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
        mode, peak = self._zeros, self._zeros - np.inf
        try:
            for points in likely_points(self, self._zeros):
                best, height = self._best_of(points)
                mode, peak = np.where(height > peak, best, mode), np.maximum(height, peak)
        except NoConvergence:
            self._lacks("mode that can be computed", "its support is too long to search")
        return mode.astype(I64)
