"""The interface to a wrapper's likelihood and gradients, and what they need of inner laws."""

from __future__ import annotations

from typing import Any, NamedTuple, NoReturn

import numpy as np

from numbadist._core import nested
from numbadist._core.arraymath import aligned, spread_to, sum_to, weighted, working_on
from numbadist._core.arrays import PRECISIONS
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64, dtype_of
from numbadist._core.operands import Operands
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.casts import cast
from numbadist._rng.keys import AnyKey, KeyTransaction, RngLike
from numbadist._wrappers.base import Wrapper, atoms_of


class Break(NamedTuple):
    """A place where a density may jump, and points that no rounding takes across it."""

    before: Array
    place: Array
    after: Array

    @classmethod
    def at(cls, place: Array, least: Array | float, roundings: int = 8) -> Break:
        margin = np.maximum(roundings * 2.0**-52 * abs(place), least)
        return cls(place - margin, place, place + margin)


class Differentiable(Wrapper):
    """A subclass writes `_gradient`, and whichever of the other private methods it has."""

    # Densities and tails

    def _gradient(self, x: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        """`log_prob`, and the gradient of its weighted sum.

        Each entry is given element by element. If `summed`, it may instead be in its parameter's
        shape already, and "value" may be left out.
        """
        raise NotImplementedError

    def _grad_log_tail(self, x: Array, upper: bool) -> Gradient:
        raise NotImplementedError

    def _compute_partials(self, quantity: str, operands: Operands) -> Gradient:
        (d, x, _), (_, shape, precision, _) = self._received(operands), operands
        with working_on(d._backend):
            if quantity == "grad_log_prob":
                partials = d._gradient(x, None, False)[1]
            else:
                partials = d._grad_log_tail(x, quantity == "grad_log_sf")
            return d._all_finished(partials, precision, shape)

    def _all_finished(self, partials: Gradient, precision: np.dtype, shape: Shape) -> Gradient:
        order = sorted(partials, key=lambda name: name == "value")
        return {k: self._finished(partials[k], _like(partials[k], precision), shape) for k in order}

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        (d, x, weights), (_, shape, precision, _) = self._received(operands), operands
        totals: Gradient = {}
        with working_on(d._backend):
            for piece in d._pieces(shape):
                part: Any
                part, share = (a if piece is None or a is None else a[piece] for a in (x, weights))
                if not with_gradient:
                    terms, partials = d._log_prob(part), Gradient()
                else:
                    terms, partials = d._gradient(part, share, True)
                partials.pop("value", None)
                terms = d._finished(terms, terms.dtype)
                partials[""] = terms if share is None else weighted(share, terms)
                d._add_up(totals, partials)
            totals = _rounded(totals, precision)
        return totals.pop(""), totals

    def _add_up(self, totals: Gradient, partials: Gradient) -> Gradient:
        """Add each entry to its total, in its parameter's shape. The key "" is for a number."""
        for path, partial in partials.items():
            own = np.shape(nested.look_up(self, path)) if path else ()
            totals[path] = totals.get(path, 0) + sum_to(partial, own)
        return totals

    def _counted(self, log_prob: Array, weights: Array | None) -> Array:
        """Each term's weight in a gradient: 0 outside the support, and NaN where the term is."""
        log_prob = self._finished(log_prob, log_prob.dtype)
        counts = np.where(np.isnan(log_prob), log_prob, log_prob > -np.inf)
        return counts if weights is None else weighted(weights, counts)

    # The entropy

    def _grad_entropy(self) -> Gradient:
        raise NotImplementedError

    def _entropy_partials(self) -> Gradient:
        with working_on(self._backend):
            return self._all_finished(
                self._grad_entropy(), self._precision or F64, self._batch_shape
            )

    def _breaks(self, least: float) -> list[Break]:
        """Those of a univariate law, each with a margin of at least `least`."""
        inner, zero = self._inner, self._array(0.0)
        return breaks_of(inner, zero, least)

    def _fisher_information(self) -> NoReturn:
        self._lacks("fisher_information", "a wrapper's has no closed form")

    # Draws

    def _require_pullback(self) -> None:
        self._require_rsample()
        self._inner._require_pullback()

    def _sample_vjp(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> tuple[Array, Pullback]:
        """`_sample`, and a pullback that does not rely on the array that was returned.

        That gets an upstream of the draw's shape. Its results need only broadcast from their
        parameters' shapes.
        """
        raise NotImplementedError

    def _differentiable_draws(
        self, shape: Shape, key: AnyKey, dtype: np.dtype, backend: Backend, out: Array | None
    ) -> tuple[Array, Pullback]:
        d, precision = self._moved(backend), PRECISIONS[dtype] or self._precision or F64
        with working_on(backend), KeyTransaction(key) as transaction:
            z, pull = d._sample_vjp(
                shape[: len(shape) - len(self._batch_shape)], transaction, dtype
            )
            z = d._finished(z, dtype)

        def pullback(upstream: Array) -> Gradient:
            with working_on(backend):
                array = upstream if upstream.dtype.kind in "fc" else d._array(upstream)
                array = spread_to(array, shape + self._event_shape)
                if d._invalid:
                    array = d._array(d._finished(array, array.dtype), array.dtype)
                return _rounded(d._add_up({}, pull(array)), precision)

        return z, pullback

    def _pull_atoms(self, x: Array, upstream: Array) -> Gradient:
        """The gradient of upstream·x, element by element, for an x that rides on a point mass."""
        return nested.prefixed(self._LAWS[0], pull_atoms(self._inner, x, upstream))


def _like(array: Array, precision: np.dtype) -> np.dtype:
    return dtype_of(complex if array.dtype.kind == "c" else float, precision)


def _rounded(totals: Gradient, precision: np.dtype) -> Gradient:
    return {name: cast(total, _like(total, precision))[()] for name, total in totals.items()}


def breaks_of(d: Distribution, zero: Array, least: float) -> list[Break]:
    """A family's density jumps only at the ends of its support."""
    if isinstance(d, Differentiable):
        return d._breaks(least)
    return [Break.at(end(zero), least) for end in (d.icdf, d.isf)]


def pull_atoms(d: Any, x: Array, upstream: Array) -> Gradient:
    return d._pull_atoms(x, upstream) if atoms_of(d) else {}


def tail_scores(d: Distribution, x: Array, upper: Array) -> Gradient:
    """`grad_log_sf` where `upper`, and `grad_log_cdf` elsewhere. Both are 0, and quick, at inf."""
    if (every := upper.all()) or not upper.any():
        x = spread_to(x, np.broadcast_shapes(x.shape, upper.shape))
        return d.grad_log_sf(x) if every else d.grad_log_cdf(x)
    above = d.grad_log_sf(np.where(upper, x, np.inf))
    return {k: g + above[k] for k, g in d.grad_log_cdf(np.where(upper, np.inf, x)).items()}


def scores(d: Distribution, x: Array, weights: Array, summed: bool) -> Gradient:
    """An inner law's weighted gradient: summed by its own fused pass, or element by element."""
    if summed:
        return d.log_likelihood_and_grad(x, weights)[1]
    return scaled(d.grad_log_prob(x), weights)


def scaled(partials: Gradient, weights: Array) -> Gradient:
    """Partial derivatives times weights. A row of parameters has axes beyond the weights'."""
    return {name: weighted(aligned(weights, g.ndim), g) for name, g in partials.items()}


def added(so_far: Array | None, term: Array, summed: bool) -> Array:
    """An entry of a gradient plus a term. If `summed`, the entry is in its parameter's shape."""
    return term if so_far is None else so_far + (sum_to(term, so_far.shape) if summed else term)
