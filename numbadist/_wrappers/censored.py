"""A univariate law whose values are clipped to two bounds."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from numbadist._cached import cached_property
from numbadist._core import nested
from numbadist._core.arraymath import aligned, clipped, outside, sum_to, weighted
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.domains import I64
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast, widened
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike
from numbadist._wrappers.base import atoms_of, integers
from numbadist._wrappers.gradients import added, scores
from numbadist._wrappers.partial_draw import inner_draw
from numbadist._wrappers.univariate import Bounded


@built_in
class Censored(Bounded):
    """The law of `clip(X, low, high)`, for a univariate X from `d`. Either bound may be left out.

    Between the bounds, `log_prob` is that of `d`. At `low` it is log P(X ≤ low) and at `high` it is
    log P(X ≥ high), as in a Tobit or survival likelihood, and beyond them it is -inf. A value at a
    bound moves with it, so its derivative goes to "low" or "high" and not to "value". Moments and
    entropy are by quadrature or summation.

    >>> from numbadist import Normal
    >>> float(Censored(Normal(), low=0).prob(0))
    0.5
    """

    def _prepare(self) -> None:
        super()._prepare()
        if self._kind is int:
            for name, bound in ("low", self._low), ("high", self._high):
                rule = f"{name} must be an integer, as the values of d are"
                self._require(rule, bound == np.floor(bound), **{name: bound})

    @cached_property
    def _log_masses(self) -> tuple[Array, Array]:
        """Of the two bounds."""
        at_low, at_high = (
            self._inner.log_cdf(self._low),
            self._inner.log_sf(self._before(self._high)),
        )
        return np.where(self._low == self._high, 0.0, at_low), at_high + self._zeros

    @cached_property
    def _piles(self) -> list[tuple[str, Array, Array]]:
        """Each given bound's name, its place (NaN where no mass reaches it) and its log mass."""
        triples = zip(self._NUMBERS, (self._low, self._high), self._log_masses, strict=True)
        return [
            (name, np.where(log_mass == -np.inf, np.nan, bound), log_mass)
            for name, bound, log_mass in triples
            if self._arguments[name] is not None
        ]

    @cached_property
    def _atoms(self) -> list[Array]:
        if self._inner.support.is_discrete:
            return []
        return [*map(self._clipped, atoms_of(self._inner)), *(place for _, place, _ in self._piles)]

    def _at(self, x: Array, place: Array) -> Array:
        return widened(x) == (place if self._kind is int else widened(cast(place, x.dtype)))

    def _log_prob(self, x: Array) -> Array:
        result = np.where(outside(x, *self._rounded_bounds(x)), -np.inf, self._inner.log_prob(x))
        for _, place, log_mass in reversed(self._piles):
            result = np.where(self._at(x, place), cast(log_mass, result.dtype), result)
        return result

    def _tail(self, method: str, x: Array, below: float, above: float) -> Array:
        inner = getattr(self._inner, method)(x)
        x, low, high = self._comparable(x)
        return np.where(x < low, below, np.where(x >= high, above, inner))

    def _comparable(self, x: Array) -> Iterator[Array]:
        return map(widened, (x, *self._rounded_bounds(x)))

    def _cdf(self, x: Array) -> Array:
        return self._tail("cdf", x, 0.0, 1.0)

    def _sf(self, x: Array) -> Array:
        return self._tail("sf", x, 1.0, 0.0)

    def _log_cdf(self, x: Array) -> Array:
        return self._tail("log_cdf", x, -np.inf, 0.0)

    def _log_sf(self, x: Array) -> Array:
        return self._tail("log_sf", x, 0.0, -np.inf)

    def _quantile(self, level: Array, upper: bool) -> Array:
        return self._clipped(self._inner.isf(level) if upper else self._inner.icdf(level))

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        low, high = self._low, self._high
        if self._kind is int:
            if dtype != I64:
                self._require_room(shape, dtype)
            low, high, dtype = integers(low), integers(high), I64
        x = self._unwound(inner_draw(self._source, shape, rng, dtype), dtype)
        return clipped(x, cast(low, dtype), cast(high, dtype))

    def _unwound(self, x: Array, dtype: np.dtype) -> Array:
        if self._inner._PERIODIC:  # from [-π, π] to the turn about loc
            x = x - 2 * np.pi * np.rint((x - self._array(self._inner.params["loc"])) / (2 * np.pi))
        return cast(x, dtype)

    # Gradients

    def _sample_vjp(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> tuple[Array, Pullback]:
        x, inner = self._source.rsample_vjp(shape, rng=rng, dtype=dtype)
        x = self._unwound(x, dtype)

        def pullback(upstream: Array) -> Gradient:
            passed, by_bounds = self._shared_out(x, upstream)
            return nested.prefixed("d", inner(passed)) | by_bounds

        return clipped(x, *self._rounded_bounds(x)), pullback

    def _shared_out(self, x: Array, upstream: Array) -> tuple[Array, Gradient]:
        """The upstream of the draws of `d` that stay as they are, and of those at each bound."""
        (x, low, high), known, by_bounds = self._comparable(x), ~np.isnan(upstream), {}
        for name in self._bound_names():
            hits = x <= low if name == "low" else x >= high
            by_bounds[name] = np.where(known & ~hits, 0, upstream)
            upstream = np.where(known & hits, 0, upstream)
        return upstream, by_bounds

    def _pull_atoms(self, x: Array, upstream: Array) -> Gradient:
        passed, by_bounds = self._shared_out(x, upstream)
        return super()._pull_atoms(x, passed) | by_bounds

    def _grad_log_tail(self, x: Array, upper: bool) -> Gradient:
        """Between the bounds a tail is that of `d`, so they have no effect on it."""
        point, low, high = self._comparable(x)
        x = np.where((point < low) | (point >= high), np.inf, x)
        inner = self._inner.grad_log_sf(x) if upper else self._inner.grad_log_cdf(x)
        by_bounds = {name: np.where(np.isnan(x), x, 0.0) for name in self._bound_names()}
        return nested.prefixed("d", inner) | by_bounds

    def _gradient(self, x: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        log_prob = self._log_prob(x)
        counts = self._counted(log_prob, weights)
        tails: list[tuple[Array, Gradient]] = []
        for name, place, _ in self._piles:
            hits = self._at(x, place)
            piled = np.where(hits & (self._low < self._high), counts, counts * 0)
            counts = np.where(hits, 0, counts)
            tails.append(
                (sum_to(piled, self._batch_shape) if summed else piled, self._slopes(name))
            )
        gradient = nested.prefixed("d", scores(self._inner, x, counts, summed))
        for piled, slopes in tails:
            for name, slope in slopes.items():
                extra = slope.ndim - len(self._batch_shape)
                term = weighted(aligned(piled, piled.ndim + extra), slope)
                gradient[name] = added(gradient.get(name), term, summed)
        return log_prob, gradient

    def _slopes(self, name: str) -> Gradient:
        """The derivatives of the log mass at a bound."""
        if name == "low":
            inner = self._inner.grad_log_cdf(self._low + self._zeros)
        else:
            inner = self._inner.grad_log_sf(self._before(self._high) + self._zeros)
        slopes = nested.prefixed("d", inner)
        by_bound: Any = slopes.pop("value", None)
        return slopes | ({name: by_bound} if name in self._bound_names() else {})
