"""The gradients of a univariate family whose parameters are rows, an entry at a time.

Its formulas `density_score(k, x, log_prob, weight)`, `tail_score(k, x, upper, log_tail, log_rest)`
and `entropy_score(k)` give a derivative in entry k. With several rows, each formula's name ends in
its row's, as `tail_score_edges` does. Those that end in `_value` are in x, and take no k.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.calls import Gradient
from numbadist._core.domains import F64
from numbadist._core.law import Parameterization
from numbadist._core.operands import Operands
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array
from numbadist._math.primitives import INF, NAN, where


@scalar
def has_empty_tail(log_tail: float, log_rest: float) -> bool:
    """Whether either tail is 0 or NaN. The gradient of both is then `no_slope`."""
    return not (log_tail > -INF and log_rest > -INF)


@scalar
def no_slope(x: float) -> float:
    """The derivative where a mass, a density or a tail is 0: it is 0, or NaN if x is."""
    return where(x == x, 0.0, NAN)


def score_formulas(form: Parameterization, kind: str) -> dict[str, str]:
    """The formula of this kind for each key of a gradient."""
    if kind in form.law.formulas:
        return {form.names[0]: kind}
    names = {key: f"{kind}_{key}" for key in (*form.names, "value")}
    return {key: name for key, name in names.items() if name in form.law.formulas}


class ByEntry(Univariate):
    def _over_entries(self, kind: str, operands: Operands) -> Gradient:
        """The derivatives in a row lie along a new last axis."""
        lengths = {key: shape[-1] for key, shape in self._gradient_shapes().items()}
        return {
            key: self._over_points(formula, range(lengths[key]), *operands)
            if key in lengths
            else self._evaluate_all(formula, *operands)[0]
            for key, formula in score_formulas(self._form, kind).items()
        }

    def _compute_partials(self, quantity: str, operands: Operands) -> Gradient:
        values, shape, _, backend = operands

        def known(name: str) -> Array:
            return self._as_arrays(name, values, shape, F64, backend)[0]

        given: tuple[Any, ...]
        if quantity == "grad_log_prob":
            kind, given = "density_score", (*values, known("log_prob"), 1.0)
        else:
            upper = quantity == "grad_log_sf"
            names = ("log_sf", "log_cdf") if upper else ("log_cdf", "log_sf")
            kind, given = "tail_score", (*values, float(upper), *map(known, names))
        return self._over_entries(kind, operands._replace(values=given))

    def _of_the_batch(self) -> Operands:
        return Operands((), self._batch_shape, self._precision or F64, self._backend)

    def _entropy_partials(self) -> Gradient:
        return self._over_entries("entropy_score", self._of_the_batch())

    def _tally(self, labels: Array, operands: Operands, count: int) -> Array:
        """The weight of the values that have each label, along a last axis after the batch's."""
        backend = operands.backend
        weights = backend.put(np.ones(())) if operands.weights is None else operands.weights
        return backend.tally(labels, weights, (*self._batch_shape, count))
