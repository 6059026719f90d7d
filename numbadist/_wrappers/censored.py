"""A univariate law whose values are clipped to two bounds."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from numbadist._cached import cached_property
from numbadist._core import nested
from numbadist._core.arraymath import clipped, outside, sum_to
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.domains import F64, I64
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast, widened
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike
from numbadist._wrappers.base import integers
from numbadist._wrappers.bounded import Bounded
from numbadist._wrappers.gradients import added
from numbadist._wrappers.inner import Side, atoms_of, log_tails, quantile, scores, tail, tail_scores
from numbadist._wrappers.partial_draw import inner_draw
from numbadist._wrappers.stream_draws import Stream


@built_in
class Censored(Bounded):
    """A univariate distribution whose values are clipped to an interval.

    This is the distribution of `clip(X, low, high)`. All the probability beyond a bound becomes a
    point mass at that bound.

    Parameters
    ----------
    d : Distribution
        The univariate distribution of X.
    low, high : float or array, optional
        The bounds. Leave one out to censor on one side.

    Notes
    -----
    Between the bounds, `log_prob` is that of `d`. At `low` it is log P(X ≤ low) and at `high` it is
    log P(X ≥ high), which gives the usual Tobit or survival likelihood. Beyond the bounds it is
    -inf, so clip your data first. Any further wrapper treats the point masses as masses: a
    transform, for example, applies no Jacobian to them.

    The mean, variance and entropy are computed numerically, as `Distribution.mean` describes.
    The mode is available for integers, and for a density with no point mass.

    The keys of a gradient are those of `d` with the prefix "d.", and for a continuous distribution
    also "low" and "high" if they were given. A value or a draw that lies on a bound moves with the
    bound, so its derivative goes to "low" or "high" and not to "value". An infinite bound has a
    derivative of 0. If `d` has `rsample_vjp`, so does this.

    Examples
    --------
    >>> import numbadist as nd
    >>> float(nd.Censored(nd.Normal(), low=0).prob(0))
    0.5
    """

    _HAS_DEAR_SETUP = _passes_sides_on = True

    def _check(self) -> None:
        super()._check()
        if self._kind is int:
            for name, bound in ("low", self._low), ("high", self._high):
                rule = f"{name} must be an integer, as the values of d are"
                self._require(rule, bound == np.floor(bound), **{name: bound})

    @cached_property
    def _log_masses(self) -> tuple[Array, Array]:
        """Of the two bounds."""
        at_low, at_high = (
            tail(self._inner, self._low, False, True),
            tail(self._inner, self._before(self._high), True, True),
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

    def _comparable(self, x: Array) -> Iterator[Array]:
        return map(widened, (x, *self._rounded_bounds(x)))

    def _within(self, x: Array) -> Array:
        """Where the tails of `d` are this law's at x."""
        point, low, high = self._comparable(x)
        return np.where(point < low, -np.inf, np.where(point >= high, np.inf, x))

    def _tail(self, x: Array, upper: Side, logged: bool) -> Array:
        return tail(self._inner, self._within(x), upper, logged)

    def _log_tails(self, x: Array) -> tuple[Array, Array]:
        return log_tails(self._inner, self._within(x))

    def _quantile(self, level: Array, upper: Side) -> Array:
        return self._clipped(quantile(self._inner, level, upper))

    def _from_stream(self, stream: Stream) -> Array:
        return self._clipped(self._unwound(stream.draw(self._inner), F64))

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

    def _grad_log_tail(self, x: Array, upper: Side) -> Gradient:
        """Between the bounds a tail is that of `d`, so they have no effect on it."""
        inner = tail_scores(self._inner, x := self._within(x), upper)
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
            for name, term in self._weighted_slopes(slopes, piled).items():
                gradient[name] = added(gradient.get(name), term, summed)
        return log_prob, gradient

    def _slopes(self, name: str) -> Gradient:
        """The derivatives of the log mass at a bound."""
        place = self._low if name == "low" else self._before(self._high)
        slopes = nested.prefixed("d", tail_scores(self._inner, place + self._zeros, name == "high"))
        by_bound: Any = slopes.pop("value", None)
        return slopes | ({name: by_bound} if name in self._bound_names() else {})
