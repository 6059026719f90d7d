"""The piecewise uniform distribution of a histogram."""

from __future__ import annotations

from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.arraymath import spread_to, sum_to, weighted, working_on
from numbadist._core.arrays import PRECISIONS
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.declaration import Parameter
from numbadist._core.domains import F64, MODERATE, Relation
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.family import family
from numbadist._core.law import Law, Parameterization
from numbadist._core.operands import Operands
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.casts import cast
from numbadist._families import typical
from numbadist._families.bin_moments import mean_of, middle, shape_of
from numbadist._families.discrete.categorical import PROBS
from numbadist._families.discrete.row_weights import log_share, norm
from numbadist._families.running_totals import (
    LEAST_PEAK,
    TOTALS,
    Tabulated,
    count_at_most,
    first_reaching,
    running_totals,
    share_as_tail,
    total_of,
    walk_to,
)
from numbadist._fit import Estimate, Method, Params, Problem, Sample, register_fit
from numbadist._fit.sample import REALS
from numbadist._fit.starts import estimate_of_shares
from numbadist._math.elementary import (
    HUGE,
    TINY,
    exp,
    expm1,
    log,
    maximum,
    minimum,
    times_or_zero,
    xlogy,
)
from numbadist._math.primitives import INF, NAN, int64, muladd, where
from numbadist._math.tail import Tail
from numbadist._rng.keys import AnyKey
from numbadist._rng.noise import UNIFORM

_NARROWEST = 1e-300


@scalar
def _norm(weights: Row, edges: Row) -> tuple[float, float, float]:
    """The weights' `norm`, which starts with NaN if the edges are invalid too."""
    peak, _, log_total = norm(weights, False)
    valid = edges.size == weights.size + 1
    for i in range(edges.size):
        valid &= abs(np.float64(edges[i])) <= 1e300
    for i in range(edges.size - 1):
        valid &= _width(edges, i) >= _NARROWEST
    return (
        where(valid & (peak >= LEAST_PEAK), peak, NAN),
        total_of(weights, 0, weights.size, 1),
        log_total,
    )


def _is_valid(weights: Any, edges: Any) -> Any:
    widths = edges[..., 1:].astype(F64) - edges[..., :-1]
    return (weights.max(-1) >= LEAST_PEAK) & (widths.min(-1) >= _NARROWEST)


LAW: Law = Law("Histogram", prepare=_norm)


@family(
    LAW,
    relation=Relation(
        "a weight must be 1e-300 or more, and each edge must pass the last by that", _is_valid
    ),
)
class Histogram(Tabulated):
    """The law that spreads each bin's weight evenly over that bin.

    The arguments are in the order of `np.histogram`'s results. As there, a bin holds its left edge,
    and the last holds both. So does a bin that an empty one follows. A density takes a bisection,
    and so do tails, quantiles and draws, once the law has summed its weights. A draw's pathwise
    gradient in the weights misses its jumps over any empty bins.

    Parameters
    ----------
    weights : array_like
        The masses of K bins along the last axis, such as counts. They need not be normalised, and
        are not densities.
    edges : array_like
        K + 1 increasing numbers along the last axis.

    Examples
    --------
    >>> Histogram([1, 3], [0.0, 1.0, 3.0]).cdf([0.5, 2.0])
    array([0.125, 0.625])
    """

    weights: Parameter = Parameter(PROBS, constraint=constraints.simplex, typical=typical.WEIGHTS)
    edges: Parameter = Parameter(
        MODERATE._replace(row=True), typical=np.arange(typical.SIZE + 1.0) ** 2
    )

    def _set_shapes(self) -> None:
        bins, edges = (p.shape[-1] for p in self._params)
        if edges != bins + 1:
            raise ValueError(
                f"Histogram: there must be one more edge than the {bins} weights, got {edges}"
            )

    @property
    def support(self) -> constraints.Constraint:
        return constraints.interval(self.edges[..., 0][()], self.edges[..., -1][()])

    @property
    def _table_form(self) -> Parameterization:
        return _TABLE

    def _table(self, rows: list[Array]) -> tuple[Array, ...]:
        logs = _log_heights.rows(rows[0].shape[-1], *rows)
        return (*rows, *running_totals(rows[0]), logs)

    def _jumps_of_density(self, zeros: Array) -> list[Array]:
        """For a wrapper's integrals: the edges, along a new first axis."""
        edges = self._rows(self._backend)[1]
        return [np.moveaxis(spread_to(edges, zeros.shape + edges.shape[-1:]), -1, 0)]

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


# Bins


@scalar
def _width(edges: Row, k: int) -> float:
    return np.float64(edges[k + 1]) - np.float64(edges[k])


@scalar
def _bin(x: float, weights: Row, edges: Row) -> int:
    """For an x in the support. Bins of one width, as most are, need no bisection."""
    bins, low = weights.size, np.float64(edges[0])
    k = min(int64((x - low) / (edges[bins] - low) * bins), bins - 1)
    if not (edges[np.uint64(k)] <= x) & (x < edges[np.uint64(k + 1)]):
        k = count_at_most(x, edges, bins) - 1
    return where((k > 0) & (weights[k] == 0.0) & (edges[k] == x), k - 1, k)


@LAW.formula
def support(weights: Row, edges: Row) -> tuple[float, float]:
    if edges.size == 0:  # compiled code may build such a law
        return NAN, NAN
    return np.float64(edges[0]), np.float64(edges[edges.size - 1])


@LAW.formula
def closed_ends() -> tuple[bool, bool]:
    return True, True


@LAW.formula
def quantile_ends(weights: Row, edges: Row) -> tuple[float, float]:
    if edges.size != weights.size + 1:
        return NAN, NAN
    last = weights.size
    while last > 1 and weights[last - 1] == 0.0:
        last -= 1
    return np.float64(edges[0]), np.float64(edges[last])


@LAW.formula
def position(
    x: float, weights: Row, edges: Row, peak: float, total: float, log_total: float
) -> tuple[float, float]:
    """The bin of x, or -1 where it has no density, and how far along that bin it lies."""
    if not edges[0] <= x <= edges[weights.size]:
        return where(x == x, -1.0, NAN), 0.0
    k = _bin(x, weights, edges)
    return where(weights[k] > 0.0, np.float64(k), -1.0), (x - edges[k]) / _width(edges, k)


@scalar
def _log_height(k: int, weights: Row, edges: Row, peak: float, log_total: float) -> float:
    return log_share(weights, k, False, peak) - log_total - log(_width(edges, k))


@LAW.formula
def log_prob(
    x: float, weights: Row, edges: Row, peak: float, total: float, log_total: float
) -> float:
    return _log_height(_bin(x, weights, edges), weights, edges, peak, log_total)


@LAW.formula
def prob(x: float, weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    k = _bin(x, weights, edges)
    if weights[k] / total >= TINY:
        return weights[k] / total / _width(edges, k)
    return exp(_log_height(k, weights, edges, peak, log_total))


# Tails, quantiles and draws, from the weight on each side of a bin. Compiled code sums that for
# each value. Python looks it up in a table of the same sums.


@scalar
def _lesser_side(
    x: float, k: int, sides: tuple[float, float], weights: Row, edges: Row
) -> tuple[float, bool]:
    """The weight on the lighter side of x, and whether that is the upper."""
    weight, width = np.float64(weights[k]), _width(edges, k)
    below = muladd(weight, (x - edges[k]) / width, sides[0])
    above = muladd(weight, (edges[k + 1] - x) / width, sides[1])
    return minimum(below, above), above < below


@scalar
def _tail_in(
    x: float, k: int, sides: tuple[float, float], weights: Row, edges: Row, total: float
) -> Tail:
    mass, upper = _lesser_side(x, k, sides, weights, edges)
    if where(upper, sides[1], sides[0]) == 0.0 and mass < TINY * maximum(total, 1.0):
        log_fraction = log(where(upper, edges[k + 1] - x, x - edges[k])) - log(_width(edges, k))
        return 1.0, log(np.float64(weights[k])) - log(total) + log_fraction, upper
    return share_as_tail(mass, total, upper)


@scalar
def _point_in(k: int, fraction: float, upper: bool, edges: Row) -> float:
    """The point that leaves this fraction of bin k above it if `upper`, and otherwise below."""
    left, right = np.float64(edges[k]), np.float64(edges[k + 1])
    x = where(upper, muladd(-fraction, right - left, right), muladd(fraction, right - left, left))
    return minimum(maximum(x, left), right)


@scalar
def _quantile_in(
    p: float, upper: bool, k: int, passed: float, weights: Row, edges: Row, total: float
) -> float:
    return _point_in(k, (p - passed / total) / (weights[k] / total), upper, edges)


@LAW.formula
def tail(x: float, weights: Row, edges: Row, peak: float, total: float, log_total: float) -> Tail:
    k = _bin(x, weights, edges)
    sides = total_of(weights, 0, k, 1), total_of(weights, weights.size - 1, k, -1)
    return _tail_in(x, k, sides, weights, edges, total)


@LAW.formula
def quantile(
    p: float, upper: bool, weights: Row, edges: Row, peak: float, total: float, log_total: float
) -> float:
    level, side = minimum(p, 1.0 - p), upper != (p > 0.5)
    k, passed = walk_to(level, side, weights, total)
    return _quantile_in(level, side, k, passed, weights, edges, total)


@LAW.formula_with(noise=(UNIFORM, UNIFORM))
def variate(
    u: float, v: float, weights: Row, edges: Row, peak: float, total: float, log_total: float
) -> tuple[float, bool]:
    if peak != peak:
        return NAN, False
    return _point_in(walk_to(1.0 - u, False, weights, total)[0], v, False, edges), True


@LAW.formula
def draw(x: float, weights: Row, edges: Row) -> float:
    return x


@Kernel
def _log_heights(weights: Row, edges: Row, logs: Row) -> float:
    peak, _, log_total = norm(weights, False)
    for k in range(weights.size):
        logs[k] = _log_height(k, weights, edges, peak, log_total)
    return 0.0


@scalar
def _norm_of_table(
    weights: Row, edges: Row, below: Row, above: Row, logs: Row
) -> tuple[float, float]:
    return _norm(weights, edges)[:2]


def _declare_table(law: Law) -> Parameterization:
    """The same formulas, for the parameters, their `running_totals` and their `_log_heights`."""
    ends, last = LAW.formulas["support"].function, LAW.formulas["quantile_ends"].function
    law.formulas["closed_ends"] = LAW.formulas["closed_ends"]

    @law.formula
    def support(weights: Row, edges: Row, below: Row, above: Row, logs: Row) -> tuple[float, float]:
        return ends(weights, edges)

    @law.formula
    def quantile_ends(
        weights: Row, edges: Row, below: Row, above: Row, logs: Row
    ) -> tuple[float, float]:
        return last(weights, edges)

    @scalar
    def far_tail(
        x: float,
        weights: Row,
        edges: Row,
        below: Row,
        above: Row,
        logs: Row,
        peak: float,
        total: float,
    ) -> Tail:
        k = _bin(x, weights, edges)
        return _tail_in(x, k, (below[k], above[k + 1]), weights, edges, total)

    @law.formula_with(fallback=far_tail)
    def tail(
        x: float,
        weights: Row,
        edges: Row,
        below: Row,
        above: Row,
        logs: Row,
        peak: float,
        total: float,
    ) -> Tail:
        k = _bin(x, weights, edges)
        mass, upper = _lesser_side(x, k, (below[k], above[k + 1]), weights, edges)
        return where(mass >= TINY * maximum(total, 1.0), mass / total, NAN), 0.0, upper

    @law.formula
    def quantile(
        p: float,
        upper: bool,
        weights: Row,
        edges: Row,
        below: Row,
        above: Row,
        logs: Row,
        peak: float,
        total: float,
    ) -> float:
        level, side = minimum(p, 1.0 - p), upper != (p > 0.5)
        k = first_reaching(level, side, below, above, total)
        passed = where(side, above[k + 1], below[k])
        return _quantile_in(level, side, k, passed, weights, edges, total)

    @law.formula_with(noise=(UNIFORM, UNIFORM))
    def variate(
        u: float,
        v: float,
        weights: Row,
        edges: Row,
        below: Row,
        above: Row,
        logs: Row,
        peak: float,
        total: float,
    ) -> tuple[float, bool]:
        k = count_at_most(u * total, below, weights.size) - 1
        return _point_in(k, v, False, edges), True

    @law.formula
    def draw(x: float, weights: Row, edges: Row, below: Row, above: Row, logs: Row) -> float:
        return x

    @law.formula
    def log_prob(
        x: float,
        weights: Row,
        edges: Row,
        below: Row,
        above: Row,
        logs: Row,
        peak: float,
        total: float,
    ) -> float:
        return logs[np.uint64(_bin(x, weights, edges))]

    rows = {"weights": PROBS, "edges": Histogram.edges.domain, "below": TOTALS, "above": TOTALS}
    return Parameterization(law, rows | {"logs": TOTALS})


_TABLE = _declare_table(Law("Histogram table", prepare=_norm_of_table))


# Gradients


@LAW.formula
def density_score_weights(
    k: float,
    x: float,
    log_density: float,
    count: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    if not log_density > -INF:
        return density_score_value(x, log_density, count, weights, edges, peak, total, log_total)
    rest = -expm1(log_share(weights, int(k), False, peak) - log_total)
    return xlogy(count, where(k == _bin(x, weights, edges), rest / weights[int(k)], -1.0 / total))


@LAW.formula
def density_score_edges(
    k: float,
    x: float,
    log_density: float,
    count: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    if not log_density > -INF:
        return density_score_value(x, log_density, count, weights, edges, peak, total, log_total)
    own = _bin(x, weights, edges)
    return count * where(k == own, 1.0, where(k == own + 1, -1.0, 0.0)) / _width(edges, own)


@LAW.formula
def density_score_value(
    x: float,
    log_density: float,
    count: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    return xlogy(count, where(x == x, 0.0, NAN))


@LAW.formula
def tail_score_weights(
    k: float,
    x: float,
    upper: float,
    log_tail: float,
    log_rest: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    """A bin's share of its own weight in the tail raises that, and the share beyond lowers it."""
    if not (log_tail > -INF and log_rest > -INF):
        return where(x == x, 0.0, NAN)
    i, width = int(k), _width(edges, int(k))
    left = minimum(maximum((x - edges[i]) / width, 0.0), 1.0)
    right = minimum(maximum((edges[i + 1] - x) / width, 0.0), 1.0)
    within, beyond = where(upper == 1.0, (right, left), (left, right))
    if within == 0.0 or beyond == 0.0:
        return where(beyond == 0.0, exp(log_rest - log_tail), -1.0) / total
    # In the bin of x, its own weight would cancel between the two.
    sides = total_of(weights, 0, i, 1), total_of(weights, weights.size - 1, i, -1)
    near, far = where(upper == 1.0, (sides[1], sides[0]), sides)
    return times_or_zero(within * (far / total) - beyond * (near / total), exp(-log_tail)) / total


@LAW.formula
def tail_score_value(
    x: float,
    upper: float,
    log_tail: float,
    log_rest: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    if not (log_tail > -INF and log_rest > -INF):
        return where(x == x, 0.0, NAN)
    hazard = exp(log_prob(x, weights, edges, peak, total, log_total) - log_tail)
    return where(upper == 1.0, -hazard, hazard)


@LAW.formula
def tail_score_edges(
    k: float,
    x: float,
    upper: float,
    log_tail: float,
    log_rest: float,
    weights: Row,
    edges: Row,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    """To move an edge is to move x the other way, the more so the nearer x is to it."""
    slope = tail_score_value(x, upper, log_tail, log_rest, weights, edges, peak, total, log_total)
    if not abs(slope) > 0.0:
        return slope
    own = _bin(x, weights, edges)
    nearness = where(k == own, edges[own + 1] - x, where(k == own + 1, x - edges[own], 0.0))
    return -times_or_zero(slope, nearness / _width(edges, own))


# Summaries


@LAW.formula
def mean(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    return mean_of((weights, edges, 1), total)


@LAW.formula
def stddev(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    return shape_of((weights, edges, 1), peak, total)[0]


@LAW.formula
def skewness(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    return shape_of((weights, edges, 1), peak, total)[1]


@LAW.formula
def kurtosis(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    return shape_of((weights, edges, 1), peak, total)[2]


@LAW.formula
def mode(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    """The middle of the first of the highest bins."""
    best, highest = 0.0, -1.0
    for k in range(weights.size):
        height = minimum(weights[k] / peak / _width(edges, k), HUGE)
        best = where(height > highest, middle(k, 0.0, (weights, edges, 1)), best)
        highest = maximum(highest, height)
    return best


@LAW.formula
def entropy(weights: Row, edges: Row, peak: float, total: float, log_total: float) -> float:
    nats = 0.0
    for k in range(weights.size):
        nats -= xlogy(weights[k] / total, _log_height(k, weights, edges, peak, log_total))
    return nats


@scalar
def _with_entropy(weights: Row, edges: Row) -> tuple[float, float, float, float]:
    peak, total, log_total = _norm(weights, edges)
    nats = entropy(weights, edges, peak, total, log_total) if peak == peak else NAN
    return peak, total, log_total, nats


@LAW.formula_with(prepare=_with_entropy)
def entropy_score_weights(
    k: float, weights: Row, edges: Row, peak: float, total: float, log_total: float, nats: float
) -> float:
    return (-_log_height(int(k), weights, edges, peak, log_total) - nats) / total


@LAW.formula
def entropy_score_edges(
    k: float, weights: Row, edges: Row, peak: float, total: float, log_total: float
) -> float:
    """The density before the edge, less that after it."""
    i = int(k)
    before = weights[i - 1] / total / _width(edges, i - 1) if i > 0 else 0.0
    return before - (weights[i] / total / _width(edges, i) if i < weights.size else 0.0)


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


def _fit_solve(problem: Problem) -> Estimate:
    shares = _fit_start(problem.sample, problem.known)["weights"]
    return estimate_of_shares(problem, shares, problem.sample.total, "weights")


register_fit(
    Histogram,
    Method(REALS, _fit_start, solve=_fit_solve, bounds=("edges",), censors=False, by_row=False),
)
