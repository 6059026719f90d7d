"""Tails and quantiles for wrappers whose values are single numbers."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import beside, elementwise
from numbadist._core.arrays import broadcast
from numbadist._core.calls import Gradient
from numbadist._core.discrete import _Points, whole_numbers
from numbadist._core.domains import F64
from numbadist._engine.backend import Array, Shape, StandIn
from numbadist._engine.casts import cast, next_float, widened
from numbadist._math.elementary import LOG_2, exp, log1p, minimum
from numbadist._math.primitives import where
from numbadist._wrappers.formulas import Results
from numbadist._wrappers.inner import Side, bounds_of, has_masses, peak_of, points_near, tail
from numbadist._wrappers.interval_mass import on_side
from numbadist._wrappers.inversion import inverted
from numbadist._wrappers.summaries import Summarised


class Tails(NamedTuple):
    """`log_cdf` and `log_sf`, and the gradient of the second where it is less, else the first."""

    below: Array
    above: Array
    gradient: Gradient


@elementwise
def _from_smaller(own: float, other: float) -> tuple[float, float]:
    """From the logs of both, a tail and its log. One near 1 has its digits in the other tail."""
    is_larger = other < -LOG_2
    log_smaller = where(is_larger, other, minimum(own, 0.0))
    smaller = exp(log_smaller)
    return where(is_larger, 1.0 - smaller, smaller), where(is_larger, log1p(-smaller), log_smaller)


class UnivariateWrapper(Summarised):
    """A subclass writes `_log_tails`, and `_estimate` or `_quantile`. It may write `_tail` too."""

    _TAKES_BOTH_SIDES = True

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

    def _points_near(self, x: Array) -> list[Array]:
        return [point for d in self._members for point in points_near(d, x)]

    # Tails

    def _log_tails(self, x: Array) -> tuple[Array, Array]:
        """`log_cdf` and `log_sf`, of which only the smaller need keep its digits."""
        raise NotImplementedError

    def _both_tails(self, x: Array) -> Results:
        below, above = self._log_tails(x)
        return {"below": _from_smaller(below, above)[1], "above": _from_smaller(above, below)[1]}

    def _tail(self, x: Array, upper: Side, logged: bool) -> Array:
        """One kernel serves all four, so when this is traced `logged` is a symbol too."""
        below, above = self._log_tails(x)
        own, other = np.where(upper, above, below), np.where(upper, below, above)
        plain, logarithm = _from_smaller(widened(own), widened(other))
        return logarithm if logged is True else np.where(logged, logarithm, plain)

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
