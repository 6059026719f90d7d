"""What Truncated and Censored share."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import aligned, clipped, weighted
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution, parameter
from numbadist._core.domains import F64
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast
from numbadist._engine.devices import Device
from numbadist._rng.keys import RngLike
from numbadist._wrappers.base import Wrapper, integers
from numbadist._wrappers.gradients import Break
from numbadist._wrappers.inner import both_quantiles, bounds_of, jumps_of
from numbadist._wrappers.over_values import listed_points
from numbadist._wrappers.univariate import UnivariateWrapper

_HALF_TURN = float(np.float32(np.pi))  # a little over π, so that π passes in either precision


def is_circular(d: Distribution) -> bool:
    if isinstance(d, Wrapper) and not isinstance(d, Bounded):
        return any(map(is_circular, d._members))
    return d._PERIODIC


class Bounded(UnivariateWrapper):
    """One law, and inclusive bounds on it."""

    _LAWS, _NUMBERS = ("d",), ("low", "high")
    _PREPARES_ONLY_SHAPES = True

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
        if not self._inner._PERIODIC and is_circular(self._inner):
            raise ValueError(
                f"{self._owner}: bound a VonMises before wrapping it, got {self._inner}"
            )

    def _given_bounds(self) -> tuple[Array, Array]:
        return self._number("low", -np.inf), self._number("high", np.inf)

    @cached_property
    def _window(self) -> tuple[Array, Array]:
        """An angle's density is periodic, so its window lies where its tails are defined."""
        low, high = self._given_bounds()
        if not self._inner._PERIODIC:
            return low, high
        start, stop = self._inner.icdf(self._zeros), self._inner.isf(self._zeros)
        return np.maximum(low, start), np.minimum(high, stop)

    _low = property(lambda self: self._window[0])
    _high = property(lambda self: self._window[1])

    def _check(self) -> None:
        low, high = self._given_bounds()
        self._require("low must be a number below inf", low < np.inf, low=low)
        self._require("high must be a number above -inf", high > -np.inf, high=high)
        self._require("low must be at most high", low <= high, low=low, high=high)
        if self._kind is int:
            for name, bound in ("low", low), ("high", high):
                given = self._arguments[name]  # as a float, 2⁵³ + 1 would have rounded into range
                exact = bound if given is None else given
                fits = ((exact >= -(2**53)) & (exact <= 2**53)) | np.isinf(bound)
                self._require(f"{name} must be at most 2**53 in magnitude", fits, **{name: bound})
        for name, bound in (("low", low), ("high", high)) if self._inner._PERIODIC else ():
            turned = abs(bound - self._array(self._inner.params["loc"]))
            within = np.isinf(bound) | (turned <= _HALF_TURN)
            self._require(f"{name} must be within π of loc", within, **{name: bound})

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
        low, high = both_quantiles(self._inner, self._zeros)
        return self._clipped(low), self._clipped(high)

    def _breaks(self, least: float) -> list[Break]:
        own = [Break.at(bound, least, roundings=1) for bound in (self._low, self._high)]
        return own + super()._breaks(least)

    def _cuts(self, zeros: Array) -> Array:
        bounds = np.stack([self._low + zeros, self._high + zeros])
        return np.concatenate([bounds, self._clipped(super()._cuts(zeros))])

    def _jumps_of_density(self, zeros: Array) -> list[Array]:
        return list(map(self._clipped, jumps_of(self._inner, zeros)))

    def _listed_points(self, zeros: Array) -> Array:
        return self._clipped(listed_points(self._inner, zeros))

    def _bound_names(self) -> list[str]:
        """The bounds that have a gradient."""
        given = [name for name in self._NUMBERS if self._arguments[name] is not None]
        return [] if self._inner.support.is_discrete else given

    def _weighted_slopes(self, slopes: Gradient, counts: Array) -> Gradient:
        """Derivatives of each batch element, times weights that may have more leading axes."""
        lead = counts.ndim - len(self._batch_shape)
        return {name: weighted(aligned(counts, lead + g.ndim), g) for name, g in slopes.items()}

    def _mode(self) -> Array:
        """A family's density has one peak, or else falls from both ends, so there are 3 to try."""
        inner = self._inner
        one_peak = isinstance(inner, Univariate) and not inner._form.has_rows
        if self._kind is int and not one_peak:
            return super()._mode()
        if self._atoms or (self._kind is not int and inner.support.is_discrete):
            self._lacks("mode")
        for edges in jumps_of(self, self._zeros):  # a histogram is level between them
            return self._best_of(edges[:-1] / 2 + edges[1:] / 2)[0]
        try:
            peak = self._array(inner.params["loc"] if inner._PERIODIC else inner.mode)
        except NotImplementedError:
            return super()._mode()
        mode = self._likeliest(self._clipped(peak), *self._bounds)
        return integers(mode) if self._kind is int else mode
