"""The piecewise uniform distribution of a histogram."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import numbadist.constraints as constraints
from numbadist._core.arraymath import sum_to, weighted, working_on
from numbadist._core.arrays import PRECISIONS
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.declaration import Parameter
from numbadist._core.domains import F64, Relation
from numbadist._core.family import family
from numbadist._core.law import Parameterization
from numbadist._core.operands import Operands
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.casts import cast
from numbadist._families import typical
from numbadist._families.continuous.histogram import gradients  # noqa: F401 (its formulas)
from numbadist._families.continuous.histogram.formulas import LAW, NARROWEST
from numbadist._families.continuous.histogram.table import TABLE, log_heights
from numbadist._families.discrete.categorical import PROBS
from numbadist._families.running_totals import LEAST_PEAK, Tabulated, running_totals
from numbadist._families.weighted_rows import PLACES, along_first_axis, fit_by_shares
from numbadist._fit import Params, Sample, register_fit
from numbadist._rng.keys import AnyKey


def _is_valid(weights: Any, edges: Any) -> Any:
    widths = edges[..., 1:].astype(F64) - edges[..., :-1]
    return (weights.max(-1) >= LEAST_PEAK) & (widths.min(-1) >= NARROWEST)


@family(
    LAW,
    relation=Relation(
        "a weight must be 1e-300 or more, and each edge must pass the last by that", _is_valid
    ),
)
class Histogram(Tabulated):
    r"""The law that spreads each bin's weight evenly over that bin.

    It turns binned data, or the output of a simulation, into a distribution. With weights w and
    edges e, the density in bin k is

    $$
    f(x) = \frac{w_k}{(e_{k + 1} - e_k) \sum_j w_j}, \qquad e_k \le x < e_{k + 1}.
    $$

    Parameters
    ----------
    weights : array_like
        The masses of K bins along the last axis, such as counts. They need not sum to 1, and are
        not densities.
    edges : array_like
        K + 1 increasing numbers along the last axis.

    Notes
    -----
    The arguments are in the order of `np.histogram`'s results. As there, a bin holds its left edge,
    and the last holds both. So does a bin that an empty one follows.

    For K bins, a density takes O(log K) time. So do tails, quantiles and draws once the weights
    have been summed, but in compiled code those take O(K). The gradient of a draw in the weights
    misses its jumps over any empty bins. `fit` needs the edges to be given.

    Examples
    --------
    >>> Histogram([1, 3], [0.0, 1.0, 3.0]).cdf([0.5, 2.0])
    array([0.125, 0.625])
    """

    weights: Parameter = Parameter(PROBS, constraint=constraints.simplex, typical=typical.WEIGHTS)
    edges: Parameter = Parameter(PLACES, typical=np.arange(typical.SIZE + 1.0) ** 2)

    def _set_shapes(self) -> None:
        bins, edges = (p.shape[-1] for p in self._params)
        if edges != bins + 1:
            raise ValueError(
                f"Histogram: there must be one more edge than the {bins} weights, got {edges}"
            )

    @property
    def support(self) -> constraints.Constraint:
        """The interval from the first edge to the last."""
        return constraints.interval(self.edges[..., 0][()], self.edges[..., -1][()])

    def _end_slopes(self, end: Array, upper: bool) -> dict[str, ArrayLike]:
        count = self.edges.shape[-1]
        return {"edges": np.eye(1, count, upper * (count - 1))[0]}

    @property
    def _table_form(self) -> Parameterization:
        return TABLE

    def _table(self, rows: list[Array]) -> tuple[Array, ...]:
        logs = log_heights.rows(rows[0].shape[-1], *rows)
        return (*rows, *running_totals(rows[0]), logs)

    def _jumps_of_density(self, zeros: Array) -> list[Array]:
        """For a wrapper's integrals: the edges, along a new first axis."""
        return [along_first_axis(self._rows(self._backend)[1], zeros.shape)]

    def _binned(self, x: Array, operands: Operands) -> list[Array]:
        return self._as_arrays("position", (x,), operands.shape, F64, operands.backend)

    def _by_bins(
        self, by_weights: Array, by_left: Array, by_right: Array, operands: Operands
    ) -> Gradient:
        """In the parameters' own shapes, from derivatives in each bin's weight and two edges."""
        none = np.zeros_like(by_left[..., :1])
        by_edges = np.concatenate([by_left, none], -1) + np.concatenate([none, by_right], -1)
        pairs = zip(self._gradient_shapes().items(), (by_weights, by_edges), strict=True)
        return {key: cast(sum_to(g, shape), operands.precision) for (key, shape), g in pairs}

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        """The gradient comes from a tally of the bins."""
        total, _ = super()._compute_totals(operands, False)
        if not with_gradient:
            return total, {}
        with working_on(operands.backend):
            weights, edges = self._rows(operands.backend)
            hits = self._tally(self._binned(operands.x, operands)[0], operands, weights.shape[-1])
            count = hits.sum(-1, keepdims=True)
            by_weights = weighted(hits, 1 / weights) - count / weights.sum(-1, keepdims=True)
            by_left = hits / (edges[..., 1:] - edges[..., :-1]) + 0 * count
            return total, self._by_bins(by_weights, by_left, -by_left, operands)

    def _require_pullback(self) -> None:
        self._require_rsample()

    def _differentiable_draws(
        self, shape: Shape, key: AnyKey, dtype: np.dtype, backend: Backend, out: Array | None
    ) -> tuple[Array, Pullback]:
        """A draw moves so as to keep its cdf. Only two sums over each bin's draws matter."""
        z = self._new_draws(shape, key, dtype, backend, out)
        operands = Operands((z,), shape, PRECISIONS[dtype] or F64, backend)
        bins, fractions = self._binned(z, operands)

        def pullback(upstream: Array) -> Gradient:
            with working_on(backend):
                weights, edges = self._rows(backend)
                target = (*self._batch_shape, weights.shape[-1])
                whole, part = (
                    backend.tally(bins, cast(upstream, F64) * t, target) for t in (1.0, fractions)
                )
                total, span = weights.sum(-1, keepdims=True), edges[..., -1:] - edges[..., :1]
                shares, widths = weights / total, (edges[..., 1:] - edges[..., :-1]) / span
                # These are in units of the span, for each unit of the cdf.
                moves, within = (weighted(sums, widths / shares) for sums in (whole, part))
                levels = moves * (shares.cumsum(-1) - shares) + within * shares
                later = moves.sum(-1, keepdims=True) - moves.cumsum(-1)
                by_weights = (levels.sum(-1, keepdims=True) - later - within) * span / total
                return self._by_bins(by_weights, whole - part, part, operands)

        return z, pullback


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """The share of the rows that lies in each bin."""
    if "edges" not in known:
        raise ValueError(f"{sample.owner} needs edges to be given, as in fit(x, edges=[0, 1, 2])")
    edges = known["edges"]
    even = Histogram(np.ones(edges.shape[-1] - 1), edges, device="cpu").expand(sample.batch)
    x = np.asarray(sample.x, F64)
    operands = even._operands(
        "fit", x, None if sample.weights is None else np.asarray(sample.weights)
    )
    bins = even._binned(x, operands)[0]
    sample.require(bins >= 0, "must lie within the edges")
    counts = even._tally(bins, operands, edges.shape[-1] - 1)
    return {"weights": counts / counts.sum(-1, keepdims=True)}


register_fit(Histogram, fit_by_shares(_fit_start, "edges"))
