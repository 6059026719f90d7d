"""The categorical distribution."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.arrays import compact
from numbadist._core.by_entry import ByEntry, no_slope
from numbadist._core.calls import Gradient
from numbadist._core.declaration import Alternative
from numbadist._core.discrete import Discrete
from numbadist._core.domains import F32, F64, LARGEST, NONNEGATIVE, Domain, Relation
from numbadist._core.events.kernel import Row
from numbadist._core.family import family
from numbadist._core.law import Law, Parameterization
from numbadist._core.operands import Operands
from numbadist._core.operations import operation
from numbadist._core.parametric import ENUMERABLE
from numbadist._core.tabulated import EVERY_FUNCTION
from numbadist._core.univariate import Plan
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.casts import cast
from numbadist._engine.operation import Operation
from numbadist._families import typical
from numbadist._families.discrete import categorical_tables, single_logits
from numbadist._families.discrete.row_weights import (
    NOTHING,
    Norm,
    added,
    as_tail,
    is_past_half,
    last_with_weight,
    log_share,
    norm,
    survey,
    weight_at,
)
from numbadist._fit import COUNTS, Estimate, Method, Params, Problem, Sample, register_fit
from numbadist._fit.sample import now
from numbadist._fit.starts import estimate_of_shares
from numbadist._math.elementary import exp, expm1, log, times_or_zero
from numbadist._math.primitives import INF, NAN, floor, sqrt, where
from numbadist._math.tail import Tail
from numbadist._rng.noise import UNIFORM

# A table of a row's tails pays for rows this long, with this many values for each.
_LONG_ROW, _VALUES_EACH = 32, 4
_IN_SINGLES = "log_prob", "entropy"


@scalar
def _nats(row: Row, is_logit: bool) -> tuple[float]:
    _, _, log_total, depth = survey(row, is_logit)
    return (log_total + depth,)


def _some_above(least: float, rows: Any) -> Any:
    """Row by row only if need be, as NumPy reduces short rows slowly."""
    return bool(rows.size and rows.min() > least) or rows.max(axis=-1) > least


@cache
def _from_constants(form: Parameterization, quantity: str) -> Operation:
    """It reads one logit at most, which lanes in lockstep would only gather more slowly."""
    return replace(operation(form, quantity, F64, True, F32, False), loops=False)


LAW: Law = Law("Categorical", int, prepare=norm)
PROBS: Domain = NONNEGATIVE._replace(row=True)
LOGITS: Domain = Domain("finite or -inf", -INF, LARGEST, row=True)


@family(LAW)
class Categorical(ByEntry, Discrete):
    r"""The categorical distribution, of the index of one category chosen from several.

    $$ P(X = k) = \frac{w_k}{w_0 + \cdots + w_{K - 1}}, \quad k = 0, \ldots, K - 1 $$

    Parameters
    ----------
    probs : array_like, optional
        The weights $w_k \ge 0$ of the $K$ categories, along the last axis. They need not sum to 1.
    logits : array_like, optional
        The logarithms of the weights, which may be -inf. Give these or `probs`.

    Notes
    -----
    The attributes `probs` and `logits` are normalized, but `params` and the gradients refer to the
    weights as they were given. A category of weight 0 is never drawn. The cdf and the moments are
    those of the index.

    A small sample scans the weights, and a large one comes from an alias table (Walker, 1977). For
    one distribution, $n$ values of the cdf or quantiles take $O(K + n \log K)$ time.

    Examples
    --------
    >>> Categorical([1.0, 3.0]).probs
    array([0.25, 0.75])
    """

    probs: Alternative = Alternative(
        PROBS,
        default=None,
        constraint=constraints.simplex,
        typical=typical.SHARES,
        relation=Relation("probs must not all be 0", partial(_some_above, 0.0)),
        summary="probs",
    )
    logits: Alternative = Alternative(
        LOGITS,
        default=None,
        relation=Relation("logits must not all be -inf", partial(_some_above, -INF)),
        summary="logits",
    )
    _TABULATED = EVERY_FUNCTION
    has_enumerate_support = ENUMERABLE

    @property
    def _categories(self) -> int:
        return self._params[0].shape[-1]

    @property
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(0, self._categories - 1)

    def _draw_range(self) -> tuple[int, int]:
        return 0, self._categories - 1

    def _prefers_table(self, draws_each: int) -> bool:
        return draws_each >= 8 and draws_each * self._params[0].size >= 4096

    def _plan(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
    ) -> Plan:
        if precision is F32 is self._precision and self._form.flags[0] and quantity in _IN_SINGLES:
            return self._plan_in_singles(quantity, values, backend)
        if quantity in categorical_tables.QUANTITIES and self._categories >= _LONG_ROW:
            rows = compact(self._params[0], event_axes=1)
            if 0 < _VALUES_EACH * math.prod(rows.shape[:-1]) <= math.prod(shape):
                is_logit = self._form.flags[0]
                step, inputs = categorical_tables.look_up(quantity, rows, is_logit, backend)
                return step, values + inputs
        return super()._plan(quantity, values, shape, precision, backend)

    def _plan_in_singles(self, quantity: str, values: tuple[Array, ...], backend: Backend) -> Plan:
        """The usual kernel, with constants that take half as long."""
        with backend.selected():
            rows = backend.put(compact(self._params[0], event_axes=1))
            if rows.dtype != F32 or rows.strides[-1] != F32.itemsize:
                rows = cast(rows, F32, copy=True)
        is_entropy = quantity == "entropy"
        survey = partial(single_logits.surveyed, rows, is_entropy, backend)
        constants = survey()[3:] if is_entropy else self._keep("norm", (), backend, survey)[:3]
        return _from_constants(self._form, quantity), (*values, rows, *constants)

    def _per_category(self, quantity: str, *context: Any) -> Any:
        return self._over_points(quantity, range(self._categories), *context)

    def _compute_partials(self, quantity: str, operands: Operands) -> Gradient:
        """Its `score` is a `density_score` that needs no `log_prob`, which saves a kernel."""
        if quantity == "grad_log_prob":
            return {self._form.names[0]: self._per_category("score", *operands)}
        return super()._compute_partials(quantity, operands)

    def _compute_summary(self, quantity: str) -> Array:
        if quantity in ("probs", "logits"):
            formula = "prob" if quantity == "probs" else "log_prob"
            return self._per_category(formula, *self._of_the_batch())
        if quantity != "fisher_information":
            return super()._compute_summary(quantity)
        shape, backend = (self._categories, *self._batch_shape), self._backend
        rows = backend.put(np.arange(shape[0], dtype=F64).reshape(-1, *[1] * len(shape[1:])))
        matrix = self._per_category("information", (rows,), shape, self._precision or F64, backend)
        return np.moveaxis(matrix, 0, -2)

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        """The gradient comes from a tally of the values."""
        total, _ = super()._compute_totals(operands, False)
        if not with_gradient:
            return total, {}
        _, _, precision, backend = operands
        counts = self._tally(operands.x, operands, self._categories)
        with backend.selected():
            tallies = np.moveaxis(counts, -1, 0), counts.sum(axis=-1, keepdims=True)[..., 0]
        gradient = self._per_category("tally_score", tallies, self._batch_shape, precision, backend)
        return total, {self._form.names[0]: gradient}


@LAW.formula
def support(row: Row, is_logit: bool) -> tuple[float, float]:
    return 0.0, row.size - 1.0


@LAW.formula
def quantile_ends(row: Row, is_logit: bool) -> tuple[float, float]:
    return 0.0, np.float64(last_with_weight(row, is_logit))


@LAW.formula_with(noise=(UNIFORM,), rejects=True)
def variate(
    u: float, row: Row, is_logit: bool, peak: float, total: float, log_total: float
) -> tuple[int, bool]:
    target, reached = u * total, 0.0
    for i in range(row.size):
        reached += weight_at(row, i, is_logit, peak)
        if target < reached:
            return i, True
    return 0, False  # rounding left this sum just short of the total


@LAW.formula
def draw(k: int, row: Row, is_logit: bool) -> int:
    return k


@LAW.formula
def log_prob(
    x: float, row: Row, is_logit: bool, peak: float, total: float, log_total: float
) -> float:
    return log_share(row, int(x), is_logit, peak) - log_total


@LAW.formula
def prob(x: float, row: Row, is_logit: bool, peak: float, total: float, log_total: float) -> float:
    return weight_at(row, int(x), is_logit, peak) / total


@LAW.formula
def tally_score(
    k: float,
    hits: float,
    trials: float,
    row: Row,
    is_logit: bool,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    """The log-likelihood's derivative in entry k, when `hits` of the `trials` were k."""
    p = prob(k, row, is_logit, peak, total, log_total)
    q = -expm1(log_prob(k, row, is_logit, peak, total, log_total))
    if is_logit:
        return where(row[int(k)] == -INF, 0.0, hits * q - (trials - hits) * p)
    return where(hits == 0.0, 0.0, hits * q / row[int(k)]) - (trials - hits) / total


@LAW.formula
def score(
    k: float, x: float, row: Row, is_logit: bool, peak: float, total: float, log_total: float
) -> float:
    trials = where((x >= 0.0) & (x < row.size) & (x == floor(x)), 1.0, where(x == x, 0.0, NAN))
    return tally_score(k, where(x == k, 1.0, 0.0), trials, row, is_logit, peak, total, log_total)


@LAW.formula
def tail(x: float, row: Row, is_logit: bool, peak: float, total: float, log_total: float) -> Tail:
    """The smaller side is summed from its far end, as `categorical_tables` does for every x."""
    split, running = int(x) + 1, NOTHING
    for i in range(split):
        running = added(running, row, i, is_logit, peak)
    upper = is_past_half(running, peak, total)
    if upper:
        running = NOTHING
        for i in range(row.size - 1, split - 1, -1):
            running = added(running, row, i, is_logit, peak)
    return as_tail(running, peak, total, upper)


@LAW.formula
def tail_score(
    k: float,
    x: float,
    upper: float,
    log_tail: float,
    log_rest: float,
    row: Row,
    is_logit: bool,
    peak: float,
    total: float,
    log_total: float,
) -> float:
    """The derivative of a log tail in entry k."""
    if not (x >= 0.0 and x < row.size - 1.0 and log_tail > -INF):
        return no_slope(x)
    log_p = log_prob(k, row, is_logit, peak, total, log_total)
    log_unit = where(is_logit, log_p, -log(total))
    return exp(log_unit - log_tail + log_rest) if (k > x) == (upper == 1.0) else -exp(log_unit)


@LAW.formula
def guess(
    p: float, upper: bool, row: Row, is_logit: bool, peak: float, total: float, log_total: float
) -> float:
    u = where(upper, 1.0 - p, p)
    return np.float64(variate(u, row, is_logit, peak, total, log_total)[0])


@LAW.formula
def mean(row: Row, is_logit: bool, peak: float, total: float, log_total: float) -> float:
    moment = 0.0
    for i in range(row.size):
        moment += i * (weight_at(row, i, is_logit, peak) / total)
    return moment


@LAW.formula
def mode(row: Row, is_logit: bool, peak: float, total: float, log_total: float) -> int:
    first = 0
    for i in range(row.size - 1, -1, -1):
        first = where(row[i] == peak, i, first)
    return first


@LAW.formula
def variance(row: Row, is_logit: bool, peak: float, total: float, log_total: float) -> float:
    centre, moment = mean(row, is_logit, peak, total, log_total), 0.0
    for i in range(row.size):
        moment += (i - centre) * (i - centre) * (weight_at(row, i, is_logit, peak) / total)
    return moment


@scalar
def _over_variance(order: int, row: Row, is_logit: bool, known: Norm) -> float:
    """The third or fourth central moment, over the variance."""
    peak, total, log_total = known
    centre, second, higher = mean(row, is_logit, peak, total, log_total), 0.0, 0.0
    for i in range(row.size):
        gap = i - centre
        square = gap * gap * (weight_at(row, i, is_logit, peak) / total)
        second, higher = second + square, higher + square * where(order == 3, gap, gap * gap)
    return higher / second


@LAW.formula
def skewness(row: Row, is_logit: bool, peak: float, total: float, log_total: float) -> float:
    spread = variance(row, is_logit, peak, total, log_total)
    return _over_variance(3, row, is_logit, (peak, total, log_total)) / sqrt(spread)


@LAW.formula
def kurtosis(row: Row, is_logit: bool, peak: float, total: float, log_total: float) -> float:
    spread = variance(row, is_logit, peak, total, log_total)
    return _over_variance(4, row, is_logit, (peak, total, log_total)) / spread - 3.0


@LAW.formula_with(prepare=_nats)
def entropy(row: Row, is_logit: bool, nats: float) -> float:
    return nats


@LAW.formula_with(prepare=survey)
def entropy_score(
    k: float, row: Row, is_logit: bool, peak: float, total: float, log_total: float, depth: float
) -> float:
    """-log p less the entropy. Both hold `log_total`, which would cancel if weights are even."""
    unit = where(is_logit, prob(k, row, is_logit, peak, total, log_total), 1.0 / total)
    return times_or_zero(-log_share(row, int(k), is_logit, peak) - depth, unit)


@LAW.formula
def information(
    k: float, i: float, row: Row, is_logit: bool, peak: float, total: float, log_total: float
) -> float:
    known = row, is_logit, peak, total, log_total
    deviation = where(i == k, -expm1(log_prob(*((k,) + known))), -prob(*((k,) + known)))
    if is_logit:
        return prob(*((i,) + known)) * deviation
    return where(i == k, deviation / row[int(k)], -1.0 / total) / total


# Fitting


_MOST_CATEGORIES = 2**28


def _fit_start(sample: Sample, known: Params) -> Params:
    sample.require(sample.x < _MOST_CATEGORIES, "must be a category's index, below 2**28")
    size, count = int(np.max(sample.most)) + 1, math.prod(sample.batch)
    labels = sample.x.astype(np.intp) + size * np.arange(count).reshape(sample.batch)
    weights = None if sample.weights is None else sample.weights.ravel()
    counts = now(np.bincount(labels.ravel(), weights, size * count)).reshape(*sample.batch, size)
    return {"probs": counts / sample.total[..., None]}


def _fit_solve(problem: Problem) -> Estimate:
    """The caller's start may have categories that the data lacks."""
    probs = _fit_start(problem.sample, {})["probs"]
    unseen = np.asarray(problem.start.get("probs", probs)).shape[-1] - probs.shape[-1]
    probs = np.pad(probs, [(0, 0)] * len(problem.batch) + [(0, max(unseen, 0))])
    return estimate_of_shares(problem, probs, problem.sample.total)


register_fit(Categorical, Method(COUNTS, _fit_start, censors=False, solve=_fit_solve))
