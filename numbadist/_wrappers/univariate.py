"""Tails, quantiles and summaries for wrappers whose values are single numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import clipped, elementwise, spread_to
from numbadist._core.arrays import broadcast
from numbadist._core.calls import Gradient
from numbadist._core.discrete import whole_numbers
from numbadist._core.distribution import Distribution, parameter
from numbadist._core.domains import F64, I64
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast, next_float, widened
from numbadist._engine.devices import Device
from numbadist._math.elementary import LOG_2, exp, log1p, minimum
from numbadist._math.primitives import where
from numbadist._rng.keys import RngLike
from numbadist._wrappers.base import Wrapper, bounds_of, has_masses, integers
from numbadist._wrappers.expectation import Function, NoConvergence, expectation, likely_points
from numbadist._wrappers.gradients import Break, Differentiable, scaled
from numbadist._wrappers.inversion import inverted
from numbadist._wrappers.mean_gradient import grad_entropy

EPSILON = np.finfo(F64).eps
_HALF_TURN = float(np.float32(np.pi))  # a little over π, so that π passes in either precision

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


class UnivariateWrapper(Differentiable):
    """A subclass writes `_log_tails` and `_estimate`, or the six tail functions themselves."""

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
            own = np.shape(self._arguments[name])
            self._batch_shape = broadcast(self._batch_shape, own, f"{self._owner}: {name}")

    def _interval(self, low: Array, high: Array) -> constraints.interval:
        """A support. Bounds that began as Python numbers are such again, to stay weak."""
        with self._backend.selected():
            precision = F64 if self._kind is int else self._precision or F64
            ends = [cast(end, precision) if end.ndim else float(end) for end in (low, high)]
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

    def _log_cdf(self, x: Array) -> Array:
        below, above = self._log_tails(x)
        return _from_smaller(below, above)

    def _log_sf(self, x: Array) -> Array:
        below, above = self._log_tails(x)
        return _from_smaller(above, below)

    def _cdf(self, x: Array) -> Array:
        return np.exp(widened(self._log_cdf(x)))

    def _sf(self, x: Array) -> Array:
        return np.exp(widened(self._log_sf(x)))

    def _grad_smaller_tail(self, x: Array) -> Tails:
        raise NotImplementedError

    def _grad_log_tail(self, x: Array, upper: bool) -> Gradient:
        """The tails sum to 1, so the larger one's follows from the smaller's."""
        below, above, gradient = self._grad_smaller_tail(x)
        log_odds = -abs(below - above)
        factor = np.where((above < below) == upper, log_odds > -np.inf, -np.exp(log_odds))
        return scaled(gradient, np.where(np.isnan(log_odds), np.nan, factor))

    def _estimate(self, below: Array, above: Array) -> tuple[Array, Array | bool]:
        """The quantile with these tails, and where a continuous law's still needs refining."""
        raise NotImplementedError

    def _ends(self) -> tuple[Array, Array]:
        """The quantiles at 0 and 1."""
        return self._bounds

    def _bracket(self, below: Array, above: Array) -> tuple[Array, Array]:
        return self._bounds

    def _quantile(self, level: Array, upper: bool) -> Array:
        below, above = (1 - level, level) if upper else (level, 1 - level)
        x, rough = self._estimate(below, above)
        inside = (level > 0) & (level < 1) & ~np.isnan(x)
        if self.support.is_discrete:
            x = inverted(self, level, self._array(upper, np.dtype(bool)), x, self._bounds, inside)
        elif (rough := inside & rough).any():
            for atom in self._atoms:  # Newton's method would only creep up on a jump
                tail, sign = (self._sf, -1) if upper else (self._cdf, 1)
                short, enough = sign * tail(np.nextafter(atom, -np.inf)), sign * tail(atom)
                on_it = inside & (short < sign * level) & (sign * level <= enough)
                x, rough = np.where(on_it, atom, x), rough & ~on_it
            x = self._refined(below, above, x, rough)
        if inside.all():
            return x
        low, high = self._ends()
        ends = np.where(level == upper, low, np.where(level == (not upper), high, np.nan))
        return np.where(inside, x, ends)

    def _refined(self, below: Array, above: Array, x: Array, rough: Array) -> Array:
        bracket = self._bracket(below, above)
        return inverted(self, np.minimum(below, above), above < below, x, bracket, rough)

    def _icdf(self, level: Array) -> Array:
        return self._quantile(level, False)

    def _isf(self, level: Array) -> Array:
        return self._quantile(level, True)

    # Draws of integers

    @cached_property
    def _reach(self) -> tuple[Array, Array]:
        """Bounds that a draw passes with probability below 2⁻⁶⁴."""
        return self._icdf(self._zeros + 2.0**-64), self._isf(self._zeros + 2.0**-64)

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
        return self._quantile(self._zeros + level, upper)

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


def is_circular(d: Distribution) -> bool:
    while isinstance(d, Wrapper) and not isinstance(d, Bounded):
        d = d._inner
    return d._PERIODIC


class Bounded(UnivariateWrapper):
    """What Truncated and Censored share: one law, and inclusive bounds on it."""

    _LAWS, _NUMBERS = ("d",), ("low", "high")
    _low: Array
    _high: Array

    def __init__(
        self,
        d: Distribution,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: Device = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        self._wrap({"d": d, "low": low, "high": high}, dtype, device, rng, validate_args)

    d, low, high = parameter("d"), parameter("low"), parameter("high")

    def _prepare(self) -> None:
        self._set_shape()
        low, high = self._low, self._high = (
            self._number("low", -np.inf),
            self._number("high", np.inf),
        )
        self._require("low must be a number below inf", low < np.inf, low=low)
        self._require("high must be a number above -inf", high > -np.inf, high=high)
        self._require("low must be at most high", low <= high, low=low, high=high)
        if self._kind is int:
            for name, bound in ("low", low), ("high", high):
                given = self._arguments[name]  # as a float, 2⁵³ + 1 would have rounded into range
                exact = bound if given is None else given
                fits = ((exact >= -(2**53)) & (exact <= 2**53)) | np.isinf(bound)
                self._require(f"{name} must be at most 2**53 in magnitude", fits, **{name: bound})
        if is_circular(self._inner):
            self._keep_to_one_turn()

    def _keep_to_one_turn(self) -> None:
        """An angle's density is periodic, so the window must lie where its tails are defined."""
        if not self._inner._PERIODIC:
            raise ValueError(
                f"{self._owner}: bound a VonMises before wrapping it, got {self._inner}"
            )
        start, stop = self._inner.icdf(self._zeros), self._inner.isf(self._zeros)
        for name, bound in ("low", self._low), ("high", self._high):
            within = np.isinf(bound) | (
                abs(bound - self._array(self._inner.params["loc"])) <= _HALF_TURN
            )
            self._require(f"{name} must be within π of loc", within, **{name: bound})
        self._low, self._high = np.maximum(self._low, start), np.minimum(self._high, stop)

    def _support_set(self) -> constraints.Constraint:
        return self._interval(*self._bounds)

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        with self._backend.selected():
            least, most = map(self._array, bounds_of(self._inner.support))
            return self._clipped(least), self._clipped(most)

    def _clipped(self, x: Array) -> Array:
        return clipped(x, self._low, self._high)

    def _rounded_bounds(self, x: Array) -> tuple[Array, Array]:
        """The bounds as a draw of x's dtype would meet them."""
        dtype = F64 if self._kind is int else x.dtype
        return cast(self._low, dtype), cast(self._high, dtype)

    def _ends(self) -> tuple[Array, Array]:
        return self._clipped(self._inner.icdf(self._zeros)), self._clipped(
            self._inner.isf(self._zeros)
        )

    def _breaks(self, least: float) -> list[Break]:
        own = [Break.at(bound, least, roundings=1) for bound in (self._low, self._high)]
        return own + super()._breaks(least)

    def _bound_names(self) -> list[str]:
        """The bounds that have a gradient."""
        given = [name for name in self._NUMBERS if self._arguments[name] is not None]
        return [] if self._inner.support.is_discrete else given

    def _mode(self) -> Array:
        """A family's density has one peak, or else falls from both ends, so there are 3 to try."""
        inner = self._inner
        one_peak = isinstance(inner, Univariate) and not inner._form.has_rows
        if self._kind is int and not one_peak:
            return super()._mode()
        if self._atoms or (self._kind is not int and inner.support.is_discrete):
            self._lacks("mode")
        try:
            peak = self._array(inner.params["loc"] if inner._PERIODIC else inner.mode)
        except NotImplementedError:
            return super()._mode()
        mode = self._likeliest(self._clipped(peak), *self._bounds)
        return integers(mode) if self._kind is int else mode
