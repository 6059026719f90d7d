"""Point masses at any real values."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.arraymath import spread_to, sum_to, weighted, working_on
from numbadist._core.calls import Gradient
from numbadist._core.declaration import Parameter
from numbadist._core.discrete import _Points
from numbadist._core.domains import F64, MODERATE, Relation
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.family import family
from numbadist._core.law import Law, Parameterization
from numbadist._core.operands import Operands
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast, widened
from numbadist._engine.devices import Device, to_host
from numbadist._families import typical
from numbadist._families.bin_moments import mean_of, shape_of
from numbadist._families.discrete.categorical import PROBS
from numbadist._families.discrete.row_weights import norm
from numbadist._families.running_totals import (
    LEAST_PEAK,
    TOTALS,
    Tabulated,
    count_at_most,
    running_totals,
    share_as_tail,
    total_of,
    walk_to,
)
from numbadist._fit import Estimate, Method, Params, Problem, Sample, register_fit
from numbadist._fit.sample import REALS
from numbadist._fit.starts import estimate_of_shares
from numbadist._math.compensated import plus, settled
from numbadist._math.elementary import exp, expm1, log1p, maximum, minimum, next_above, xlogy
from numbadist._math.primitives import INF, NAN, where
from numbadist._math.tail import Tail, log_tail_probability, tail_probability
from numbadist._rng.keys import RngLike
from numbadist._rng.noise import UNIFORM

_VALUES = MODERATE._replace(row=True)


@scalar
def _norm(values: Row, weights: Row) -> tuple[float, float]:
    """The largest weight, which is NaN if either row is invalid, and the total."""
    valid = values.size == weights.size
    for i in range(values.size):
        valid &= abs(np.float64(values[i])) <= 1e300
    peak = norm(weights, False)[0]
    return where(valid & (peak >= LEAST_PEAK), peak, NAN), total_of(weights, 0, weights.size, 1)


def _has_weight(values: Any, weights: Any) -> Any:
    return (weights.max(-1) >= LEAST_PEAK) & (
        values[..., 0] == values[..., 0]
    )  # in the batch's shape


LAW: Law = Law("Empirical", prepare=_norm)


@family(LAW, relation=Relation("a weight must be 1e-300 or more", _has_weight))
class Empirical(Tabulated):
    """The law that draws one of some real values, each in proportion to its weight.

    `prob` is a mass, to which equal values all add. The law sorts its values once, and then a
    mass, a tail, a quantile or a draw takes a bisection. Gradients are in the weights alone.
    Compiled code must give the weights, and passes over all the values for each result.

    Parameters
    ----------
    values : array_like
        The points, along the last axis and in any order.
    weights : array_like, optional
        One for each value. They need not be normalised, and are 1 by default.

    Examples
    --------
    >>> Empirical([2.5, -1.0, 2.5, 7.0]).cdf([-1.0, 2.5])
    array([0.25, 0.75])
    """

    values: Parameter = Parameter(_VALUES, typical=np.sqrt(typical.WEIGHTS))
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
            weights = np.ones(np.shape(values)[-1:], np.int64)
        self._setup(self._FORMS[0], (values, weights), dtype, device, rng, validate_args)

    def _set_shapes(self) -> None:
        values, weights = (p.shape[-1] for p in self._params)
        if values != weights:
            raise ValueError(
                f"Empirical: there must be as many weights as the {values} values, got {weights}"
            )

    @property
    def support(self) -> constraints.Constraint:
        values = self.values
        if self._lazy:
            return _Points(values.min(-1), values.max(-1))
        with working_on(self._backend):
            ends = widened(values).min(-1), widened(values).max(-1)
            return _Points(*(cast(end, values.dtype) for end in ends))

    @property
    def _table_form(self) -> Parameterization:
        return _TABLE

    def _table(self, rows: list[Array]) -> tuple[Array, ...]:
        order = np.argsort(rows[0], axis=-1)
        order, values, weights = np.broadcast_arrays(order, *rows)
        values, weights = (
            np.take_along_axis(row, order, -1).copy(order="C") for row in (values, weights)
        )
        return (
            values,
            _merged.rows(values.shape[-1], values, weights),
            *running_totals(weights),
        )

    # For wrappers

    def _listed_points(self, zeros: Array) -> Array:
        """The values, along a new first axis."""
        values = self._rows(self._backend)[0]
        return np.moveaxis(spread_to(values, zeros.shape + values.shape[-1:]), -1, 0)

    def _points_near(self, x: Array) -> list[Array]:
        """The values next to x, on each side."""
        return self._as_arrays("neighbours", *self._operands("log_prob", cast(x, F64)))

    # Gradients

    def _at_values(self, quantity: str, operands: Operands) -> Array:
        """A quantity at each of the values, along a last axis."""
        backend, batch = operands.backend, self._batch_shape
        values = self._rows(backend)[0]
        points = np.moveaxis(spread_to(values, batch + values.shape[-1:]), -1, 0)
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


# What follows from the weight below x, on it and above it


@scalar
def _log_mass(mass: float, rest: float, total: float) -> float:
    if rest < mass:
        return log1p(-rest / total)
    return log_tail_probability(share_as_tail(mass, total, False), False)


@scalar
def _smaller(below: float, above: float, total: float) -> Tail:
    return share_as_tail(minimum(below, above), total, above < below)


@scalar
def _is_reached(level: float, upper: bool, smaller: Tail) -> bool:
    probability = tail_probability(smaller, upper)
    return where(upper, probability <= level, probability >= level)


@scalar
def _ends(values: Row, weights: Row) -> tuple[float, float]:
    """The least value, and the greatest that has weight."""
    low, high = INF, -INF
    for i in range(min(values.size, weights.size)):
        value = np.float64(values[i])
        low, high = minimum(low, value), where(weights[i] > 0.0, maximum(high, value), high)
    return low, high


# Compiled code has no room for a table, so it passes over the values.


@scalar
def _weights_about(x: float, on_only: bool, values: Row, weights: Row) -> tuple[float, float]:
    """That of the values at most x, or if `on_only` of those equal to it; and that of the rest."""
    inside, outside = (0.0, 0.0), (0.0, 0.0)
    for i in range(values.size):
        weight, counts = np.float64(weights[i]), where(on_only, values[i] == x, values[i] <= x)
        inside = plus(inside, where(counts, weight, 0.0))
        outside = plus(outside, where(counts, 0.0, weight))
    return settled(inside), settled(outside)


@LAW.formula
def support(values: Row, weights: Row) -> tuple[float, float]:
    """The ends have mass, so the tails there are not those of a density's ends."""
    return -INF, INF


@LAW.formula
def quantile_ends(values: Row, weights: Row) -> tuple[float, float]:
    return _ends(values, weights)


@LAW.formula
def log_prob(x: float, values: Row, weights: Row, peak: float, total: float) -> float:
    return _log_mass(*(_weights_about(x, True, values, weights) + (total,)))


@LAW.formula
def prob(x: float, values: Row, weights: Row, peak: float, total: float) -> float:
    return _weights_about(x, True, values, weights)[0] / total


@LAW.formula
def tail(x: float, values: Row, weights: Row, peak: float, total: float) -> Tail:
    return _smaller(*(_weights_about(x, False, values, weights) + (total,)))


@LAW.formula
def quantile(p: float, upper: bool, values: Row, weights: Row, peak: float, total: float) -> float:
    """A bisection whose ends are values."""
    low, high = _ends(values, weights)
    while low < high:
        x = 0.5 * low + 0.5 * high
        x, before, after = where((low <= x) & (x < high), x, low), low, high
        for i in range(values.size):
            value = np.float64(values[i])
            before = where(value <= x, maximum(before, value), before)
            after = where(value > x, minimum(after, value), after)
        reached = _is_reached(p, upper, tail(x, values, weights, peak, total))
        low, high = where(reached, (low, before), (after, high))
    return low


@LAW.formula_with(noise=(UNIFORM,))
def variate(u: float, values: Row, weights: Row, peak: float, total: float) -> tuple[float, bool]:
    if peak != peak:
        return NAN, False
    return np.float64(values[walk_to(1.0 - u, False, weights, total)[0]]), True


@LAW.formula
def draw(x: float, values: Row, weights: Row) -> float:
    return x


@LAW.formula
def mode(values: Row, weights: Row, peak: float, total: float) -> float:
    best, most = INF, 0.0
    for i in range(values.size):
        x = np.float64(values[i])
        mass = _weights_about(x, True, values, weights)[0]
        best, most = where((mass > most) | ((mass == most) & (x < best)), (x, mass), (best, most))
    return best


@LAW.formula
def entropy(values: Row, weights: Row, peak: float, total: float) -> float:
    nats = 0.0, 0.0
    for i in range(values.size):
        x = np.float64(values[i])
        mass, rest = _weights_about(x, True, values, weights)
        is_first = True
        for j in range(i):
            is_first &= values[j] != x
        nats = plus(nats, -xlogy(where(is_first, mass / total, 0.0), _log_mass(mass, rest, total)))
    return settled(nats)


@LAW.formula
def mean(values: Row, weights: Row, peak: float, total: float) -> float:
    return mean_of((weights, values, 0), total)


@LAW.formula
def stddev(values: Row, weights: Row, peak: float, total: float) -> float:
    return shape_of((weights, values, 0), peak, total)[0]


@LAW.formula
def skewness(values: Row, weights: Row, peak: float, total: float) -> float:
    return shape_of((weights, values, 0), peak, total)[1]


@LAW.formula
def kurtosis(values: Row, weights: Row, peak: float, total: float) -> float:
    return shape_of((weights, values, 0), peak, total)[2]


@LAW.formula
def density_score_weights(
    k: float,
    x: float,
    log_mass: float,
    count: float,
    values: Row,
    weights: Row,
    peak: float,
    total: float,
) -> float:
    if not log_mass > -INF:
        return xlogy(count, where(x == x, 0.0, NAN))
    return xlogy(count, where(values[int(k)] == x, expm1(-log_mass), -1.0) / total)


@LAW.formula
def tail_score_weights(
    k: float,
    x: float,
    upper: float,
    log_tail: float,
    log_rest: float,
    values: Row,
    weights: Row,
    peak: float,
    total: float,
) -> float:
    if not (log_tail > -INF and log_rest > -INF):
        return where(x == x, 0.0, NAN)
    return where((values[int(k)] > x) == (upper == 1.0), exp(log_rest - log_tail), -1.0) / total


# Python sorts the values once.


@Kernel
def _merged(values: Row, weights: Row, masses: Row) -> float:
    """The last of each run of equal values gets all their weight. An invalid one gives NaN."""
    run = 0.0, 0.0
    for i in range(values.size):
        run = plus(run, where(0.0 <= weights[i] <= 1e300, weights[i], NAN))
        ends = i + 1 == values.size or values[i + 1] != values[i]
        masses[i], run = where(ends, settled(run), 0.0), where(ends, (0.0, 0.0), run)
    return 0.0


@scalar
def _norm_of_table(values: Row, masses: Row, below: Row, above: Row) -> tuple[float]:
    total, valid = below[values.size], True
    for i in range(values.size):
        valid &= (abs(values[i]) <= 1e300) & (masses[i] >= 0.0)
    return (where(valid & (total >= LEAST_PEAK), total, NAN),)


@scalar
def _rank(x: float, values: Row) -> int:
    """How many of the sorted values are at most x."""
    return where(x >= values[0], count_at_most(x, values, values.size), 0)


@scalar
def _mass_at(x: float, values: Row, masses: Row) -> tuple[int, float]:
    k = count_at_most(x, values, values.size) - 1
    return k, where(values[k] == x, masses[k], 0.0)


def _declare_table(law: Law) -> Parameterization:
    """The formulas for sorted values, their `_merged` weights, and their `running_totals`."""

    @law.formula
    def support(values: Row, masses: Row, below: Row, above: Row) -> tuple[float, float]:
        return -INF, INF

    @law.formula
    def quantile_ends(values: Row, masses: Row, below: Row, above: Row) -> tuple[float, float]:
        last = values.size - 1
        while last > 0 and masses[last] == 0.0:
            last -= 1
        return values[0], values[last]

    @law.formula
    def log_prob(x: float, values: Row, masses: Row, below: Row, above: Row, total: float) -> float:
        k, mass = _mass_at(x, values, masses)
        rest = total - mass
        if rest < mass:
            rest = below[_rank(-next_above(-x), values)] + above[k + 1]
        return _log_mass(mass, rest, total)

    @law.formula
    def prob(x: float, values: Row, masses: Row, below: Row, above: Row, total: float) -> float:
        return _mass_at(x, values, masses)[1] / total

    @law.formula
    def place(x: float, values: Row, masses: Row, below: Row, above: Row, total: float) -> float:
        k, mass = _mass_at(x, values, masses)
        return where(mass > 0.0, np.float64(k), where(x == x, -1.0, NAN))

    @law.formula
    def neighbours(
        x: float, values: Row, masses: Row, below: Row, above: Row, total: float
    ) -> tuple[float, float]:
        k = count_at_most(x, values, values.size)
        return values[k - 1], values[min(k, values.size - 1)]

    @law.formula
    def tail(x: float, values: Row, masses: Row, below: Row, above: Row, total: float) -> Tail:
        k = _rank(x, values)
        return _smaller(below[k], above[k], total)

    @law.formula
    def quantile(
        p: float, upper: bool, values: Row, masses: Row, below: Row, above: Row, total: float
    ) -> float:
        k, length = 0, values.size
        while length > 1:
            half = length >> 1
            smaller = _smaller(below[np.uint64(k + half)], above[np.uint64(k + half)], total)
            k += where(_is_reached(p, upper, smaller), 0, half)
            length -= half
        return values[k]

    @law.formula_with(noise=(UNIFORM,))
    def variate(
        u: float, values: Row, masses: Row, below: Row, above: Row, total: float
    ) -> tuple[float, bool]:
        return values[count_at_most(u * total, below, values.size) - 1], True

    @law.formula
    def draw(x: float, values: Row, masses: Row, below: Row, above: Row) -> float:
        return x

    @law.formula
    def mode(values: Row, masses: Row, below: Row, above: Row, total: float) -> float:
        best = 0
        for k in range(values.size):
            best = where(masses[k] > masses[best], k, best)
        return values[best]

    @law.formula
    def entropy(values: Row, masses: Row, below: Row, above: Row, total: float) -> float:
        nats, before = (0.0, 0.0), 0.0
        for k in range(values.size):
            log_mass = _log_mass(masses[k], before + above[k + 1], total)
            nats = plus(nats, -xlogy(masses[k] / total, log_mass))
            before = where(masses[k] > 0.0, below[k + 1], before)
        return settled(nats)

    rows = {"values": _VALUES, "masses": TOTALS, "below": TOTALS, "above": TOTALS}
    return Parameterization(law, rows)


_TABLE = _declare_table(Law("Empirical table", prepare=_norm_of_table))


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


def _fit_solve(problem: Problem) -> Estimate:
    shares = _fit_start(problem.sample, problem.known)["weights"]
    return estimate_of_shares(problem, shares, problem.sample.total, "weights")


register_fit(
    Empirical,
    Method(
        REALS,
        _fit_start,
        solve=_fit_solve,
        implied=_distinct_values,
        bounds=("values",),
        censors=False,
        by_row=False,
    ),
)
