"""Point masses at any real values."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._core.arraymath import sum_to, weighted, working_on
from numbadist._core.arrays import as_array
from numbadist._core.calls import Gradient
from numbadist._core.declaration import Parameter
from numbadist._core.discrete import _Points
from numbadist._core.domains import F64, Relation
from numbadist._core.family import family
from numbadist._core.law import Parameterization
from numbadist._core.operands import Operands
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast, widened
from numbadist._engine.devices import Device, to_host
from numbadist._families import typical
from numbadist._families.discrete.categorical import PROBS
from numbadist._families.discrete.empirical.formulas import LAW
from numbadist._families.discrete.empirical.table import TABLE, merged
from numbadist._families.running_totals import LEAST_PEAK, Tabulated, running_totals
from numbadist._families.weighted_rows import PLACES, along_first_axis, fit_by_shares
from numbadist._fit import Params, Sample, register_fit
from numbadist._rng.keys import RngLike


def _has_weight(values: Any, weights: Any) -> Any:
    """The test of the values only brings it to the batch's shape."""
    return (weights.max(-1) >= LEAST_PEAK) & (values[..., 0] == values[..., 0])


@family(LAW, relation=Relation("a weight must be 1e-300 or more", _has_weight))
class Empirical(Tabulated):
    r"""The law that draws one of some real values, each in proportion to its weight.

    It is the distribution of a sample, as used in the bootstrap, or of weighted particles. With
    values v and weights w, the probability of x is

    $$
    P(X = x) = \frac{\sum_{k : v_k = x} w_k}{\sum_k w_k}.
    $$

    Parameters
    ----------
    values : array_like
        The points, along the last axis and in any order.
    weights : array_like, optional
        One for each value. They need not sum to 1, and are equal by default.

    Notes
    -----
    Draws are floats, and gradients are in the weights alone. The K values are sorted once, and then
    a probability, a quantile or a draw takes O(log K) time. Compiled code must give the weights.
    There each result takes O(K) time, and the mode or the entropy O(K²).

    Examples
    --------
    >>> Empirical([2.5, -1.0, 2.5, 7.0]).cdf([-1.0, 2.5])
    array([0.25, 0.75])
    """

    values: Parameter = Parameter(PLACES, typical=np.sqrt(typical.WEIGHTS))
    weights: Parameter = Parameter(
        PROBS, default=None, constraint=constraints.simplex, typical=typical.WEIGHTS
    )
    has_rsample = False
    _LISTS_POINTS = True

    def __init__(
        self,
        values: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: Device = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        if weights is None:  # integers, which leave the precision to the values
            # An array is not read here, since a Dask array would be computed.
            array = values if hasattr(values, "shape") else as_array(values, "Empirical: values")[0]
            weights = np.ones(array.shape[-1:], np.int64)
        self._setup(self._FORMS[0], (values, weights), dtype, device, rng, validate_args)

    def _set_shapes(self) -> None:
        values, weights = (p.shape[-1] for p in self._params)
        if values != weights:
            raise ValueError(
                f"Empirical: there must be as many weights as the {values} values, got {weights}"
            )

    @property
    def support(self) -> constraints.Constraint:
        """The range from the least value to the greatest, marked as discrete."""
        values = self.values
        if self._lazy:
            return _Points(values.min(-1), values.max(-1))
        with working_on(self._backend):
            ends = widened(values).min(-1), widened(values).max(-1)
            return _Points(*(cast(end, values.dtype) for end in ends))

    @property
    def _table_form(self) -> Parameterization:
        return TABLE

    def _table(self, rows: list[Array]) -> tuple[Array, ...]:
        order = np.argsort(rows[0], axis=-1)
        order, values, weights = np.broadcast_arrays(order, *rows)
        values, weights = (
            np.take_along_axis(row, order, -1).copy(order="C") for row in (values, weights)
        )
        return (
            values,
            merged.rows(values.shape[-1], values, weights),
            *running_totals(weights),
        )

    # For wrappers

    def _listed_points(self, zeros: Array) -> Array:
        """The values, along a new first axis."""
        return along_first_axis(self._rows(self._backend)[0], zeros.shape)

    def _points_near(self, x: Array) -> list[Array]:
        """The values next to x, on each side."""
        return self._as_arrays("neighbours", *self._operands("log_prob", cast(x, F64)))

    # Gradients

    def _at_values(self, quantity: str, operands: Operands) -> Array:
        """A quantity at each of the values, along a last axis."""
        backend = operands.backend
        points = along_first_axis(self._rows(backend)[0], self._batch_shape)
        return np.moveaxis(
            self._as_arrays(quantity, (points,), points.shape, F64, backend)[0], 0, -1
        )

    def _total_weight(self, operands: Operands) -> Array:
        return self._rows(operands.backend)[1].sum(-1, keepdims=True)

    def _hits(self, operands: Operands) -> tuple[Array, Array]:
        """The weight of the x that equal each value, and of all that equal any."""
        places = self._as_arrays("place", (operands.x,), operands.shape, F64, operands.backend)[0]
        own = self._at_values("place", operands)
        counts = self._tally(places, operands, own.shape[-1])
        hits = np.take_along_axis(counts, np.where(own >= 0, own, 0).astype(np.int64), -1)
        return np.where(own < 0, 0.0, hits + 0 * own), counts.sum(-1, keepdims=True)

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        """The gradient comes from a tally of the values."""
        total, _ = super()._compute_totals(operands, False)
        if not with_gradient:
            return total, {}
        with working_on(operands.backend):
            hits, count = self._hits(operands)
            rest = np.expm1(-self._at_values("log_prob", operands))
            slopes = (weighted(hits, rest) - (count - hits)) / self._total_weight(operands)
            return total, {
                "weights": cast(sum_to(slopes, self._params[1].shape), operands.precision)
            }

    def _entropy_partials(self) -> Gradient:
        batch = self._of_the_batch()
        with working_on(self._backend):
            nats = self._as_arrays("entropy", (), batch.shape, F64, batch.backend)[0][..., None]
            slopes = (-self._at_values("log_prob", batch) - nats) / self._total_weight(batch)
            return {"weights": cast(slopes, batch.precision)}

    def _compute_summary(self, quantity: str) -> Array:
        if quantity != "fisher_information":
            return super()._compute_summary(quantity)
        batch = self._of_the_batch()
        with working_on(self._backend):
            values, total = self._rows(self._backend)[0], self._total_weight(batch)[..., None]
            rest = np.expm1(-self._at_values("log_prob", batch))[..., None]
            tied = (values[..., None] == values[..., None, :]) | np.isnan(rest)
            return cast(np.where(tied, rest, -1.0) / total / total, batch.precision)


# A mass has no derivative in its place.
Empirical._FORMS[0].real_names = ("weights",)


# Fitting


def _distinct_values(x: Any) -> Params:
    values = np.unique(to_host(x) if hasattr(x, "__cuda_array_interface__") else np.asarray(x))
    values = values[np.isfinite(values)]
    return {"values": values if values.size else np.zeros(1)}  # the rows are then refused


def _fit_start(sample: Sample, known: Params) -> Params:
    """The share of the rows that has each value."""
    values = known["values"]
    if (np.diff(np.sort(values, axis=-1), axis=-1) == 0).any():
        raise ValueError(f"{sample.owner}: values must differ, or their weights are not identified")
    even = Empirical(values, device="cpu").expand(sample.batch)
    x, weights = np.asarray(sample.x, F64), sample.weights
    sample.require(even.prob(x) > 0, "must be one of the values")
    hits, count = even._hits(
        even._operands("fit", x, None if weights is None else np.asarray(weights))
    )
    return {"weights": hits / count}


register_fit(Empirical, fit_by_shares(_fit_start, "values", _distinct_values))
