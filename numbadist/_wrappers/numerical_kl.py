"""The divergence between any two univariate laws, and its gradient, as expectations under p.

Quadrature sees only its nodes. So what it could miss is found in other ways: the supports are
compared, and each kind of feature that may hide has an identity which then fails.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from types import EllipsisType
from typing import NamedTuple, NoReturn

import numpy as np

from numbadist._core.arraymath import beside, clipped, weighted, working_on
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64
from numbadist._core.overrides import DENSITY
from numbadist._engine.backend import Array, Shape
from numbadist._kl.pairs import Layout, layout_of
from numbadist._kl.registry import Gradients, named
from numbadist._math.elementary import ULP
from numbadist._registry import is_built_in
from numbadist._wrappers.base import Wrapper, adapted
from numbadist._wrappers.bounded import is_circular
from numbadist._wrappers.divergences import finished
from numbadist._wrappers.expectation import expectations
from numbadist._wrappers.inner import atoms_of, jumps_of
from numbadist._wrappers.quadrature import Function, NoConvergence
from numbadist._wrappers.rows import Named, by_rows

_ROUNDING = 2.0**-50
_TOLERANCE = 1e-9
"""How far an identity may fail, as a fraction of its terms, before a result is withheld."""


def kl_divergence(p: Distribution, q: Distribution) -> Array:
    return _by_rows(p, q, lambda pair: {"": pair.divergence()})[""]


def grad_kl_divergence(p: Distribution, q: Distribution) -> Gradients:
    def both(pair: _Pair) -> Named:
        sides = zip("pq", pair.gradients(), strict=True)
        return {side + name: g for side, gradient in sides for name, g in gradient.items()}

    found = _by_rows(p, q, both)
    by_p, by_q = ({k[1:]: g for k, g in found.items() if k[0] == side} for side in "pq")
    return by_p, by_q


def _by_rows(p: Distribution, q: Distribution, compute: Callable[[_Pair], Named]) -> Named:
    layout = layout_of(p, q)

    def of_rows(shape: Shape, p: Distribution, q: Distribution) -> Named:
        return compute(_Pair(p, q, layout, shape))

    with working_on(layout.backend):
        found = by_rows(of_rows, (p, q), layout.shape, layout.backend)
        return {name: finished(layout, g, g.shape) for name, g in found.items()}


def _step(x: Array) -> Array:
    """A rounding or two of x, and never so little that a density or its gradient would overflow."""
    return np.where(np.isfinite(x), np.maximum(abs(x) * ULP, 1e-290), 0.0)


def _is_smooth(d: Distribution) -> bool:
    """No built-in density but a histogram's has a gap, an inner jump or a second, narrow peak."""
    is_family = is_built_in(type(d)) and not isinstance(d, Wrapper)
    return is_family and not hasattr(d, "_jumps_of_density")


def _refuse(what: str, reason: object) -> NoReturn:
    raise NotImplementedError(f"{what} cannot be computed: {reason}") from None


class _Measure:
    """Expectations under one law, at points strictly inside its support if it has a density."""

    def __init__(self, d: Distribution, other: Distribution, zeros: Array, what: str) -> None:
        self.other = other
        self.d, self.zeros, self.what, self.discrete = d, zeros, what, d._kind is int
        self.low, self.high = d.icdf(zeros) + zeros, d.icdf(zeros + 1) + zeros

    def ends(self, steps: float = 1.0) -> tuple[Array, Array]:
        return self.low + steps * _step(self.low), self.high - steps * _step(self.high)

    def mean(self, function: Function, size: Function, wanted: Array) -> Array:
        """`size(x)` is that of the terms whose rounding `function(x)` has."""
        ends = self.ends()

        def inside(x: Array) -> Array:
            return x if self.discrete else clipped(x, *ends)

        def values(x: Array) -> Array:
            return np.where(wanted, function(inside(x)), 0.0)

        def integrands(x: Array) -> tuple[Array, Array]:
            found = _ROUNDING * size(x := inside(x))
            noise = np.where(wanted & np.isfinite(found), found, 0.0)
            return np.where(wanted, function(x), 0.0), noise

        def at_quantiles(x: Array) -> tuple[Array, Array]:
            """x is rounded too. A jump, on one side only, is not rounding."""
            (here, noise), step = integrands(x), 2 * _step(x)
            moved = np.minimum(abs(values(x + step) - here), abs(values(x - step) - here))
            return here, noise + np.where(np.isfinite(moved), moved, 0.0)

        try:
            return expectations(self.d, integrands, self.zeros, [self.other], at_quantiles)[0]
        except NoConvergence as reason:
            _refuse(self.what, reason)

    def magnitude(self, function: Function, wanted: Array) -> Array:
        """The mean absolute value, to about three digits."""
        return self.mean(lambda x: abs(function(x)), lambda x: 1e12 * abs(function(x)), wanted)

    def resolves(self, function: Function, value: Array) -> Array:
        """Whether floats lie close enough together, at the median and at both ends."""
        if self.discrete:
            return self.zeros == 0
        first, middle, last = (self.d.icdf(self.zeros + level) for level in (0.25, 0.5, 0.75))
        lost = sum(
            np.where(np.isfinite(x), weighted(tail(x), 1 + abs(function(x))), 0.0)
            for tail, x in zip((self.d.cdf, self.d.sf), self.ends(), strict=True)
        )
        return (_step(middle) <= 1e-7 * (last - first)) & (lost <= _TOLERANCE * (1 + abs(value)))


class _Entry(NamedTuple):
    """One number among a law's parameters."""

    name: str
    place: tuple[EllipsisType | int, ...]

    def of(self, gradient: Gradient) -> Array:
        return gradient[self.name][self.place]


class _Pair:
    _last: tuple[Array, Array, Array] | None = None

    def __init__(self, p: Distribution, q: Distribution, layout: Layout, shape: Shape) -> None:
        self.what = f"a numerical {named(type(p), type(q))}"
        self.zeros = zeros = layout.backend.put(np.zeros(shape))
        self.p, self.q = self._checked(p, layout), self._checked(q, layout)
        self.under_p = _Measure(self.p, self.q, zeros, self.what)
        self.under_q = _Measure(self.q, self.p, zeros, self.what)
        self.valid = ~(np.isnan(self.p.log_prob(zeros)) | np.isnan(self.q.log_prob(zeros)))
        self.wanted = self.valid & ~self._lacks_support()

    def _checked(self, d: Distribution, layout: Layout) -> Distribution:
        name = type(d).__name__
        if d._HAS_FORMULAS and d._overridden & DENSITY and "icdf" not in d._overridden:
            _refuse(self.what, f"{name} changes its family's density, but not its icdf")
        d = adapted(d)._moved(layout.backend, F64)
        if d._kind is complex or is_circular(d):
            _refuse(self.what, f"the values of {name} do not lie on the real line")
        if d._kind is not int and (d.support.is_discrete or atoms_of(d)):
            _refuse(self.what, f"{name} has point masses, and is not a law of integers")
        return d

    def _logs(self, x: Array) -> tuple[Array, Array]:
        """Both log densities. A function and its size ask for them at the same points in turn."""
        if self._last is None or self._last[0] is not x:
            self._last = x, self.p.log_prob(x), self.q.log_prob(x)
        return self._last[1:]

    def _log_ratio(self, x: Array) -> Array:
        of_p, of_q = self._logs(x)
        return of_p - of_q

    def _size(self, x: Array) -> Array:
        of_p, of_q = self._logs(x)
        return 1 + abs(of_p) + abs(of_q)

    def _lacks_support(self) -> Array:
        own, other = self.under_p, self.under_q
        if own.discrete != other.discrete:
            return self.zeros == 0
        if _is_smooth(self.p) and not own.discrete:  # even the log of a far tail may overflow
            found = (own.low < other.low) | (own.high > other.high)
        else:
            below = self.p.log_cdf(other.low - 1 if own.discrete else other.low)
            found = (below > -np.inf) | (self.p.log_sf(other.high) > -np.inf)
        if not (own.discrete or _is_smooth(self.q)):
            edges = np.sort(np.stack([edge + self.zeros for edge in _edges(self.q)]), axis=0)
            between = edges[:-1] / 2 + edges[1:] / 2
            gaps = (edges[:-1] < between) & (between < edges[1:])
            found = found | (gaps & (self._log_ratio(between) == np.inf)).any(0)
        return found

    def divergence(self) -> Array:
        value = self.zeros
        if self.wanted.any():
            value = self.under_p.mean(self._log_ratio, self._size, self.wanted)
            wanted = self.wanted & (value < np.inf)
            good = self.under_p.resolves(self._log_ratio, value)
            if not (self.under_p.discrete or _is_smooth(self.q)):
                good = good & self._overlaps_agree(wanted)
            value = np.where(wanted & ~good, np.nan, np.maximum(value, 0.0))
        return np.where(self.valid, np.where(self.wanted, value, np.inf), np.nan)

    def _overlaps_agree(self, wanted: Array) -> Array:
        """∫pq/(p + q) is a mean under either law. A narrow peak of q shows under q alone."""

        def share(x: Array, sign: int) -> Array:
            found = 1 / (1 + np.exp(sign * self._log_ratio(x)))
            return np.where(np.isnan(found), 0.0, found)

        # The 1 makes the error absolute, as an overlap may be next to nothing.
        under_p = self.under_p.mean(lambda x: 1 + share(x, 1), self._size, wanted)
        under_q = self.under_q.mean(lambda x: 1 + share(x, -1), self._size, wanted)
        # Under q a narrow p may not show at all. Then no peak of q lies within it.
        return (abs(under_p - under_q) <= _TOLERANCE) | (under_q - 1 <= _TOLERANCE)

    def gradients(self) -> Iterator[Gradient]:
        """The dict for p, and then that for q."""
        value = self.divergence()
        finite, edge = value < np.inf, np.where(value == np.inf, 0.0, beside(value, np.nan))
        for measure, partial in ((self.under_p, self._by_p), (self.under_q, self._by_q)):
            found = measure.d.grad_log_prob(self.zeros)
            found.pop("value", None)
            for name, g in found.items():
                result = beside(self.zeros, np.zeros(g.shape))
                for place in itertools.product(*map(range, g.shape[self.zeros.ndim :])):
                    entry = _Entry(name, (..., *place))
                    each = partial(entry, finite) if finite.any() else 0.0
                    result[entry.place] = np.where(finite, each, edge)
                found[name] = result
            yield found

    def _by_p(self, entry: _Entry, wanted: Array) -> Array:
        """The mean of the score times (1 + the log ratio), and what a moving end carries out."""

        def term(x: Array) -> Array:
            return entry.of(self.p.grad_log_prob(x)) * (1 + self._log_ratio(x))

        def size(x: Array) -> Array:
            return abs(entry.of(self.p.grad_log_prob(x))) * self._size(x)

        inner = self.under_p.mean(term, size, wanted)
        near, far = (_at_ends(self.under_p, entry, self._log_ratio, steps) for steps in (1, 16))
        conserved, scale = _conserves_mass(self.under_p, entry, wanted)
        settled = abs(near - far) <= _TOLERANCE * (scale + abs(inner) + abs(near))
        return np.where(conserved & settled, inner + near, np.nan)

    def _by_q(self, entry: _Entry, wanted: Array) -> Array:
        def term(x: Array) -> Array:
            return -entry.of(self.q.grad_log_prob(x))

        found = self.under_p.mean(term, lambda x: abs(term(x)), wanted)
        scale = self.under_p.magnitude(term, wanted)
        good = self.under_p.resolves(lambda x: weighted(term(x), 1 / scale), self.zeros)
        if not (self.under_q.discrete or _is_smooth(self.q)):
            good = good & _conserves_mass(self.under_q, entry, wanted)[0]
        return np.where(good, found, np.nan)


def _at_ends(measure: _Measure, entry: _Entry, function: Function, steps: float = 1.0) -> Array:
    """The sum, over both ends, of a function there times the derivative of the mass beyond."""
    d, total = measure.d, measure.zeros
    tails = () if measure.discrete else ((d.cdf, d.grad_log_cdf), (d.sf, d.grad_log_sf))
    for (tail, grad_log_tail), x in zip(tails, measure.ends(steps), strict=False):
        if np.isfinite(x).any():
            flow = weighted(tail(x), entry.of(grad_log_tail(x)))
            total = total + np.where(np.isfinite(x), weighted(flow, function(x)), 0.0)
    return total


def _conserves_mass(measure: _Measure, entry: _Entry, wanted: Array) -> tuple[Array, Array]:
    """Whether the score accounts for all the mass that a parameter moves, and the score's size.

    It does not where a jump in the density moves, or where mass enters a point that had none. Two
    jumps might cancel in the total mass, so a law that may have them is weighted by 1 + its cdf.
    """
    d, plain = measure.d, measure.discrete or _is_smooth(measure.d)

    def score(x: Array) -> Array:
        return entry.of(d.grad_log_prob(x))

    def weight(x: Array) -> Array:
        return np.ones_like(x) if plain else 1 + d.cdf(x)

    def term(x: Array) -> Array:
        moved = 0.0 if plain else weighted(d.cdf(x), entry.of(d.grad_log_cdf(x)))
        return score(x) * weight(x) + moved

    scale = measure.magnitude(score, wanted)
    total = measure.mean(term, lambda x: abs(score(x)) + scale, wanted)
    return abs(total + _at_ends(measure, entry, weight)) <= _TOLERANCE * scale, scale


def _edges(d: Distribution) -> list[Array]:
    """Where a law's support may begin or end: at its own ends, or at those of a law inside it."""
    found = [d.icdf(level) for level in (0.0, 1.0)]
    if not isinstance(d, Wrapper):
        zeros = d._backend.put(np.zeros(d.batch_shape))
        return found + [x for row in jumps_of(d, zeros) for x in row]
    for inner in d._members:
        if inner._HAS_FORMULAS and inner._kind is float:
            edges = _edges(inner)
            if d._inner_axes(d._LAWS[0]):
                edges = [one for edge in edges for one in np.moveaxis(edge, -1, 0)]
            found += map(d._forward, edges) if hasattr(d, "_forward") else edges
    return found
