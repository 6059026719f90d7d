"""A univariate law, given that it falls between two bounds."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from numbadist._cached import cached_property
from numbadist._core.arraymath import aligned, outside, sum_to
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.domains import F32, F64, I64
from numbadist._core.nested import prefixed
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast, next_float, widened
from numbadist._families.continuous.uniform import Uniform
from numbadist._families.discrete.categorical import Categorical
from numbadist._math.elementary import ULP
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike
from numbadist._wrappers.base import integers
from numbadist._wrappers.bounded import Bounded
from numbadist._wrappers.formulas import part_of
from numbadist._wrappers.gradients import added
from numbadist._wrappers.inner import (
    at_atoms,
    atoms_of,
    is_atom,
    log_prob_within,
    quantile,
    scaled,
    scores,
)
from numbadist._wrappers.interval_mass import Edge, edge, grad_log_mass, log_mass, slopes_at
from numbadist._wrappers.inversion import inverted
from numbadist._wrappers.partial_draw import PartialDraw, inner_draw
from numbadist._wrappers.stream_draws import Stream
from numbadist._wrappers.univariate import Tails

_UNIFORM = Uniform(0.0, 1.0)
_LEAST_LEVEL = 1e-300
_DEEPEST = 2.0**32  # a log density this far down has only six digits after the point
_LARGEST_TABLE = 2**22
_OUTWARD = {"low": -1, "high": 1}


@built_in
class Truncated(Bounded):
    r"""A univariate distribution restricted to an interval: that of X, given low ≤ X ≤ high.

    If `d` has the density or mass $f_d$, then on the interval this has

    $$f(x) = \frac{f_d(x)}{P(\text{low} \le X \le \text{high})}.$$

    Parameters
    ----------
    d : Distribution
        The univariate distribution to truncate. It may be continuous or discrete.
    low, high : float or array, optional
        The bounds, which are included in the interval. Leave one out to truncate on one side.

    Notes
    -----
    The probability of the interval is kept as a logarithm, and for a narrow interval it is found
    by integrating the density, so the interval may be very narrow or far out in a tail. Draws
    invert the cdf of `d`, except that a large sample of integers comes from a table.

    The mean, variance and entropy are computed numerically, as `Distribution.mean` describes.
    The mode is available for integers, and for a density with no point mass.

    The keys of a gradient are those of `d` with the prefix "d.", and for a continuous distribution
    also "low" and "high" if they were given. An infinite bound has a derivative of 0. A bound at
    the very end of the support of `d` has its derivative from the inside, or 0 if the density there
    is infinite. If `d` has `rsample_vjp`, so does this, and a draw keeps its quantile as the
    parameters and bounds move.

    These limits apply:

    - Results have a relative error of about 1e-16 × |log P|, where P is the probability of the
      interval. That is 1e-13 for a standard normal beyond 40. A P below exp(-2³²) is refused.
      `TruncatedNormal` has no such limit, and is faster.
    - Bounds on integers must be within ±2⁵³. If draws can exceed that, as from `Zipf(2)` with no
      `high`, they are made by rejection, and are refused if P is below 0.007.
    - Bounds on a `VonMises` must be within π of its `loc`, and the draws then lie in that range.

    Examples
    --------
    >>> import numbadist as nd
    >>> float(nd.Truncated(nd.Normal(), low=40).icdf(0.5).round(6))
    40.017314
    """

    _HAS_DEAR_SETUP = True

    @cached_property
    def _window(self) -> tuple[Array, Array]:
        low, high = Bounded._window.func(self)
        return (np.ceil(low), np.floor(high)) if self._kind is int else (low, high)

    @cached_property
    def _start(self) -> Edge:
        before = self._low - 1 if self._kind is int else self._before(self._low)
        return edge(self._inner, before + self._zeros)

    @cached_property
    def _stop(self) -> Edge:
        return edge(self._inner, self._high + self._zeros)

    @cached_property
    def _log_mass(self) -> Array:
        return log_mass(self._inner, self._start, self._stop)

    def _check(self) -> None:
        super()._check()
        total, given = self._log_mass, dict(zip(self._NUMBERS, self._given_bounds(), strict=True))
        self._require("d must have some mass from low to high", total != -np.inf, **given)
        rule = "the mass from low to high must be at least exp(-2**32), or too few digits are left"
        self._require(rule, ~(total < -_DEEPEST), **given)

    @cached_property
    def _atoms(self) -> list[Array]:
        return [np.where(self._clipped(x) == x, x, np.nan) for x in atoms_of(self._inner)]

    # Densities and tails

    def _widened(self, x: Array) -> Array:
        """x in float64, and in the window if it is there but for its rounding to float32."""
        wide = cast(x, F64)
        if x.dtype != F32:
            return wide
        return np.where(outside(x, *self._rounded_bounds(x)), wide, self._clipped(wide))

    def _log_prob(self, x: Array) -> Array:
        x = self._widened(x) if x.dtype.kind == "f" or self._precision is F32 else x
        return log_prob_within(self._inner, x, self._low, self._high) - self._log_mass

    def _log_prob_rounding(self) -> Any:
        return 1e-13 - 64 * ULP * self._log_mass

    def _cut(self, x: Array) -> Edge:
        """The tails of `d` at x, or at the nearer bound if x is outside the interval."""
        x = np.floor(cast(x, F64)) if self._kind is int else self._widened(x)
        return edge(self._inner, np.minimum(np.maximum(x, self._start.x), self._stop.x))

    def _log_masses_about(self, cut: Edge) -> tuple[Array, Array]:
        """Those that `d` gives the interval below the cut, and above it."""
        return log_mass(self._inner, self._start, cut), log_mass(self._inner, cut, self._stop)

    def _log_tails(self, x: Array) -> tuple[Array, Array]:
        below, above = self._log_masses_about(self._cut(x))
        return below - self._log_mass, above - self._log_mass

    def _through_inner(self, below: Array, above: Array) -> tuple[Array, Array]:
        """The inner quantile that matches, and the log of the inner tail that it came from."""
        start, stop, mass = self._start, self._stop, np.exp(self._log_mass)
        lower, upper = np.exp(start.log_cdf) + below * mass, np.exp(stop.log_sf) + above * mass
        level = np.minimum(lower, upper)
        lost = (level < _LEAST_LEVEL) & (below > 0) & (above > 0)
        x = quantile(self._inner, np.where(lost, _LEAST_LEVEL, level), upper < lower)
        if not lost.any():
            return self._clipped(x), np.log(level)
        lower = np.logaddexp(start.log_cdf, np.log(below) + self._log_mass)
        upper = np.logaddexp(stop.log_sf, np.log(above) + self._log_mass)
        level = np.minimum(lower, upper)
        x = inverted(self._inner, level, upper < lower, x, self._bounds, lost, in_logs=True)
        return self._clipped(x), level

    def _estimate(self, below: Array, above: Array) -> tuple[Array, Array]:
        x, inner_level = self._through_inner(below, above)
        own_level = np.log(np.minimum(below, above)) + self._log_mass
        # The inner level has rounded away digits of ours. That matters if x could have held them.
        rough = inner_level - own_level > 3
        if self._inner.support.is_discrete or not rough.any():
            return x, rough
        rough = rough & (inner_level - self._inner.log_prob(x) > np.log(4 * abs(x)))
        end = np.where(below < above, *self._bounds)
        step = np.exp(own_level - self._inner.log_prob(end))
        linear = rough & (inner_level - own_level > 18) & (step < np.inf)
        return np.where(linear, self._clipped(end + np.where(below < above, step, -step)), x), rough

    # Draws

    @cached_property
    def _is_narrow(self) -> bool:
        """Whether the inner levels would lose more than ten of a uniform variate's bits."""
        tail = np.minimum(self._stop.log_cdf, self._start.log_sf)
        return bool((tail - self._log_mass > 7).any())

    @cached_property
    def _one_tail(self) -> tuple[Array, Array, Array] | None:
        """Which inner tail serves every draw, and its level's start and span, if one can.

        It can if its levels neither underflow nor come so near 1 as to lose the other tail.
        """
        below, above = self._start.log_cdf, self._stop.log_sf
        usable = (np.maximum(below, above) > -7) & (self._log_mass > -600)
        if self._is_narrow or not usable.all():
            return None
        return below > above, np.exp(np.minimum(below, above)), np.exp(self._log_mass)

    def _from_uniform(self, u: Array) -> Array:
        if self._one_tail is not None:
            upper, start, span = self._one_tail
            levels = start + span * (abs(upper - u) + np.where(upper, -(2.0**-54), 2.0**-54))
            return self._clipped(quantile(self._inner, levels, upper))
        below, above = u + 2.0**-54, (1 - u) - 2.0**-54  # the middle of u's cell, exactly if small
        if not self._is_narrow:
            return self._through_inner(below, above)[0]
        x, rough = self._estimate(below, above)
        return self._refined(below, above, x, rough)

    @cached_property
    def _outruns_floats(self) -> bool:
        """Whether quantiles, which are floats, would round draws that rejection can reach."""
        first, last = self._reach
        return bool((np.maximum(-first, last) > 2**53).any() and (self._log_mass > -5).all())

    def _by_rejection(self, shape: Shape, rng: RngLike) -> Array:
        low, high, source = integers(self._low), integers(self._high), self._source
        x = source.sample(math.prod(shape), rng=rng, dtype=I64)
        rows, kept = self._array(np.arange(len(x)), I64), x
        while (again := ((kept < low) | (kept > high)).any(tuple(range(1, x.ndim)))).any():
            rows, kept = rows[again], kept[again]
            fresh = source.sample(len(rows), rng=rng, dtype=I64)
            x[rows] = kept = np.where((kept < low) | (kept > high), fresh, kept)
        return x.reshape(shape + self._batch_shape)

    @property
    def _draws_in_order(self) -> bool:
        return not (self._kind is int and self._outruns_floats)

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        full = shape + self._batch_shape
        if dtype == I64 and 0 not in full and self._outruns_floats:
            return self._by_rejection(shape, rng)
        self._require_room(shape, dtype)
        if self._kind is int and 0 not in full:
            first, last = self._reach
            count = int((last - first).max()) + 1
            rows = rng.count if isinstance(rng, PartialDraw) else math.prod(shape)
            draws = rows * math.prod(self._batch_shape)
            if count * first.size <= min(max(draws, 1024), _LARGEST_TABLE):
                points = first + aligned(self._array(np.arange(count)), first.ndim + 1)
                table = Categorical(np.moveaxis(self._prob(points), 0, -1))
                return inner_draw(table, shape, rng, I64) + first.astype(I64)
        return self._narrowed(self._by_inversion(full, rng), dtype)

    def _by_inversion(self, full: Shape, rng: RngLike) -> Array:
        u = inner_draw(_UNIFORM, full, rng, F64, device=self.device)
        return self._in_pieces(self._from_uniform, (u,), full, F64)[""]

    def _from_stream(self, stream: Stream) -> Array:
        u = stream.uniform() + self._zeros
        return self._quantile(np.where(u < 0.5, u + 2.0**-54, (1 - u) - 2.0**-54), u >= 0.5)

    def _narrowed(self, x: Array, dtype: np.dtype) -> Array:
        """Draws in float32 if that was asked for, and still within the bounds."""
        if dtype != F32 or self._kind is int:
            return x
        x = cast(x, F32)  # which may round past a bound
        x = np.where(widened(x) < self._low, next_float(x, np.inf), x)
        return np.where(widened(x) > self._high, next_float(x, -np.inf), x)

    # Gradients

    def _log_density(self, x: Array, toward: float) -> Array:
        """That of `d`. At a point mass it is the density just to one side."""
        if atoms_of(self._inner):
            x = np.where(is_atom(self._inner, x), np.nextafter(x, toward), x)
        return self._inner.log_prob(x)

    @cached_property
    def _log_rates(self) -> dict[str, Array]:
        """How fast the log mass grows as each bound moves out, as a log.

        An infinite density marks the end of the support, beyond which there is none to gain.
        """
        rates = {}
        for name in self._bound_names():
            bound, outward = (self._low, -np.inf) if name == "low" else (self._high, np.inf)
            log_density = self._log_density(bound, outward)
            idle = np.isinf(self._number(name)) | (log_density == np.inf)
            rates[name] = np.where(idle, -np.inf, log_density) - self._log_mass
        return rates

    @cached_property
    def _edge_slopes(self) -> tuple[Gradient, Gradient]:
        return slopes_at(self._inner, self._start), slopes_at(self._inner, self._stop)

    @cached_property
    def _grad_log_mass(self) -> Gradient:
        edges = self._start, self._stop
        gradient = prefixed(
            "d", grad_log_mass(self._inner, *edges, self._log_mass, *self._edge_slopes)
        )
        return gradient | {k: _OUTWARD[k] * np.exp(rate) for k, rate in self._log_rates.items()}

    def _gradient(self, x: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        of_mass, log_prob = self._grad_log_mass, self._log_prob(x)
        counts = self._counted(log_prob, weights)
        gradient = prefixed("d", scores(self._inner, self._widened(x), counts, summed))
        counts = sum_to(counts, self._batch_shape) if summed else counts
        for name, term in self._weighted_slopes(of_mass, counts).items():
            gradient[name] = added(gradient.get(name), -term, summed)
        return log_prob, gradient

    def _grad_smaller_tail(self, x: Array) -> Tails:
        cut = self._cut(x)
        below, above = self._log_masses_about(cut)
        upper, own = above < below, np.minimum(below, above)
        start, stop = (
            Edge(*(np.where(upper, *pair) for pair in zip(*ends, strict=True)))
            for ends in ((cut, self._start), (self._stop, cut))
        )
        of_cut, (first, last) = slopes_at(self._inner, cut), self._edge_slopes
        of_start = {k: np.where(aligned(upper, g.ndim), g, first[k]) for k, g in of_cut.items()}
        of_stop = {k: np.where(aligned(upper, g.ndim), last[k], g) for k, g in of_cut.items()}
        of_side = prefixed("d", grad_log_mass(self._inner, start, stop, own, of_start, of_stop))
        gradient = {name: g - self._grad_log_mass[name] for name, g in of_side.items()}
        for name, rate in self._log_rates.items():
            near = upper == (name == "high")
            change = np.where(near, np.exp(rate + abs(below - above)), -np.exp(rate))
            gradient[name] = _OUTWARD[name] * change
        if not self._inner.support.is_discrete:
            slope = np.exp(self._log_density(cut.x, np.inf) - own)
            gradient["value"] = np.where(upper, -slope, slope)
        return Tails(below - self._log_mass, above - self._log_mass, gradient)

    def _sample_vjp(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> tuple[Array, Pullback]:
        x = self._by_inversion(full := shape + self._batch_shape, rng)

        def pullback(upstream: Array) -> Gradient:
            totals: Gradient = {}
            for piece in self._pieces(full):
                self._add_up(totals, self._at_fixed_quantile(*part_of((x, upstream), piece)))
            return totals

        return self._narrowed(x.copy(), dtype), pullback

    def _at_fixed_quantile(self, x: Array, upstream: Array) -> Gradient:
        """∂x/∂θ = -(∂ log T/∂θ)/(∂ log T/∂x) for either tail T (Figurnov et al., 2018)."""
        below, above, gradient = self._grad_smaller_tail(x)
        slope, on_atom = gradient.pop("value"), at_atoms(self, x)
        at_end = (np.minimum(below, above) == -np.inf) & ~on_atom
        gradient = scaled(gradient, np.where(at_end | on_atom | (slope == 0), 0, -upstream / slope))
        for name in self._bound_names():  # a draw that has rounded to a bound moves with it
            on_bound = at_end & (x == self._number(name))
            gradient[name] = np.where(on_bound, upstream, gradient[name])
        for name, term in self._pull_atoms(x, np.where(on_atom, upstream, 0)).items():
            gradient[name] = gradient[name] + term
        return gradient
