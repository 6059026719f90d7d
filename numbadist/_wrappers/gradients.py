"""The interface to a wrapper's likelihood and gradients, and what they need of inner laws."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from numbadist._core import nested
from numbadist._core.arraymath import spread_to, sum_to, weighted, working_on
from numbadist._core.arrays import PRECISIONS
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64, dtype_of
from numbadist._core.operands import Operands
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.casts import cast
from numbadist._math.elementary import ULP
from numbadist._rng.keys import AnyKey, KeyTransaction, RngLike
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.formulas import FORMULAS, Results, part_of
from numbadist._wrappers.inner import Side, atoms_of, jumps_of


class Break(NamedTuple):
    """A place where a density may jump, and points that no rounding takes across it."""

    before: Array
    place: Array
    after: Array

    @classmethod
    def at(cls, place: Array, least: Array | float, roundings: int = 8) -> Break:
        margin = np.maximum(roundings * ULP * abs(place), least)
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

    def _grad_log_tail(self, x: Array, upper: Side) -> Gradient:
        raise NotImplementedError

    def _scores(self, x: Array) -> Gradient:
        return self._gradient(x, None, False)[1]

    def _compute_partials(self, quantity: str, operands: Operands) -> Gradient:
        (formula, settings), (x, _) = FORMULAS[quantity], self._received(operands)
        partials = self._apply(formula, (x, *settings), operands.shape, operands.precision)
        return {name: partials[name][()] for name in in_order(partials)}

    def _terms(self, x: Array, weights: Array | None, with_gradient: bool, summed: bool) -> Results:
        """The terms of a likelihood, and of its gradient."""
        terms, partials = (
            self._gradient(x, weights, summed) if with_gradient else (self._log_prob(x), {})
        )
        terms = self._finished(terms, terms.dtype)
        partials.pop("value", None)
        return {"": terms if weights is None else weighted(weights, terms), **partials}

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        d, values = self._moved(operands.backend), self._received(operands)
        totals: Gradient = {}
        with working_on(d._backend):
            for piece in d._pieces(operands.shape):
                x, weights = part_of(values, piece)
                d._add_up(totals, d._terms(x, weights, with_gradient, True))
            totals = rounded(totals, operands.precision)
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
            precision, partials = self._precision or F64, self._grad_entropy()
            return {
                name: self._finished(g, dtype_like(g, precision), self._batch_shape)
                for name, g in partials.items()
            }

    def _breaks(self, least: float) -> list[Break]:
        """Those of a univariate law, each with a margin of at least `least`."""
        return breaks_of(self._inner, self._array(0.0), least)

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
                return rounded(d._add_up({}, pull(array)), precision)

        return z, pullback

    def _pull_atoms(self, x: Array, upstream: Array) -> Gradient:
        """The gradient of upstream·x, element by element, for an x that rides on a point mass."""
        return nested.prefixed(self._LAWS[0], pull_atoms(self._inner, x, upstream))


def in_order(names: Iterable[str]) -> list[str]:
    """The keys of a gradient, with "value" last."""
    return sorted(names, key=lambda name: name == "value")


def dtype_like(array: Array, precision: np.dtype) -> np.dtype:
    """The dtype of this precision that is complex if the array is, and otherwise real."""
    return dtype_of(complex if array.dtype.kind == "c" else float, precision)


def rounded(totals: Gradient, precision: np.dtype) -> Gradient:
    return {name: cast(total, dtype_like(total, precision))[()] for name, total in totals.items()}


def breaks_of(d: Distribution, zero: Array, least: float) -> list[Break]:
    """A family's density jumps only at the ends of its support, and at a histogram's edges."""
    if isinstance(d, Differentiable):
        return d._breaks(least)
    edges = [x for row in jumps_of(d, spread_to(zero, d.batch_shape)) for x in row]
    return [Break.at(x, least) for x in (d.icdf(zero), d.isf(zero), *edges)]


def pull_atoms(d: Any, x: Array, upstream: Array) -> Gradient:
    return d._pull_atoms(x, upstream) if atoms_of(d) and hasattr(d, "_pull_atoms") else {}


def added(so_far: Array | None, term: Array, summed: bool) -> Array:
    """An entry of a gradient plus a term. If `summed`, the entry is in its parameter's shape."""
    return term if so_far is None else so_far + (sum_to(term, so_far.shape) if summed else term)
