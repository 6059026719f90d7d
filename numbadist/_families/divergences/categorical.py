"""The divergence between two rows of weights, for every family that is made of categories.

Let t be log(q/p) for the weights as given, less its value at p's likeliest category. The divergence
is log E exp t - E t under p, which needs no normalised weights and so keeps the digits of small t.
"""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.domains import F64
from numbadist._core.events.gradients import trailing
from numbadist._core.events.kernel import Kernel, Row
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast
from numbadist._families.discrete.categorical import Categorical
from numbadist._families.discrete.row_weights import may_be_heaviest
from numbadist._families.multivariate.multinomial import Multinomial
from numbadist._families.multivariate.one_hot import OneHotCategorical
from numbadist._kl.pairs import Worked, array_rule
from numbadist._kl.ratios import any_ratio, bend
from numbadist._kl.registry import Gradients, named
from numbadist._math import tables
from numbadist._math.elementary import exp, expm1, log, log1p, maximum, times_or_zero
from numbadist._math.primitives import INF, NAN, polynomial, where

_exp_remainder = polynomial(tables.EXP)
_NEAR = 0.34


@scalar
def _nothing(is_logit: int) -> float:
    return where(is_logit != 0, -INF, 0.0)


@scalar
def _likeliest(row: Row, is_logit: int) -> tuple[int, bool]:
    """The index of the largest weight, and whether the row is valid."""
    best, peak, valid = 0, row[0], True
    for i in range(row.size):
        best, peak = where(row[i] > peak, i, best), maximum(peak, row[i])
        valid &= row[i] >= _nothing(is_logit)
    return best, valid & may_be_heaviest(peak, is_logit != 0)


@scalar
def _weight(entry: float, peak: float, is_logit: int) -> float:
    return exp(entry - peak) if is_logit else entry / peak


@scalar
def _log_ratio(p: float, p_is_logit: int, q: float, q_is_logit: int) -> float:
    if not (p_is_logit or q_is_logit):
        return any_ratio(q, p)[1]
    return (q if q_is_logit else log(q)) - (p if p_is_logit else log(p))


@Kernel
def _compared(
    p: Row, p_is_logit: int, q: Row, q_is_logit: int
) -> tuple[float, float, float, float, float, float, float]:
    """The divergence, E t, log(q/p) where t is 0, and each row's peak and total over its peak."""
    (best, valid), (q_best, q_valid) = _likeliest(p, p_is_logit), _likeliest(q, q_is_logit)
    p_peak, q_peak = p[best], q[q_best]
    origin = _log_ratio(p_peak, p_is_logit, q[best], q_is_logit)
    lift = 1.0 / _weight(q[best], q_peak, q_is_logit)
    p_total = q_total = first = second = 0.0
    for i in range(p.size):
        p_weight, q_weight = _weight(p[i], p_peak, p_is_logit), _weight(q[i], q_peak, q_is_logit)
        t = _log_ratio(p[i], p_is_logit, q[i], q_is_logit) - origin
        possible = p[i] > _nothing(p_is_logit)
        moment = where(possible & (t == -INF), -INF, times_or_zero(p_weight, t))
        far = q_weight * lift - p_weight - moment
        second += where(abs(t) < _NEAR, moment * t * _exp_remainder(t), far)
        p_total, q_total, first = p_total + p_weight, q_total + q_weight, first + moment
    first, second = first / p_total, second / p_total
    if second < 0.25 and first + second > -0.5:
        value = second - bend(first + second)
    else:
        log_lift = _log_ratio(q[best], q_is_logit, q_peak, q_is_logit)
        value = log_lift + log1p((q_total - p_total) / p_total) - first
    value = where((first == -INF) | (origin == -INF), INF, value)
    return where(valid & q_valid, value, NAN), first, origin, p_peak, p_total, q_peak, q_total


@Kernel
def _slopes(
    p: float,
    p_is_logit: int,
    q: float,
    q_is_logit: int,
    value: float,
    mean: float,
    origin: float,
    p_peak: float,
    p_total: float,
    q_peak: float,
    q_total: float,
) -> tuple[float, float]:
    """The derivatives in one category's two weights."""
    p_share = _weight(p, p_peak, p_is_logit) / p_total
    q_share = _weight(q, q_peak, q_is_logit) / q_total
    possible = p > _nothing(p_is_logit)
    surprise = mean - (_log_ratio(p, p_is_logit, q, q_is_logit) - origin)
    surprise = where(possible | (q > _nothing(q_is_logit)), surprise, -value)
    by_p = where(p_is_logit != 0, times_or_zero(p_share, surprise), surprise / p_peak / p_total)
    log_shares = where(possible, surprise + value, -INF)
    change = expm1(where(q_is_logit != 0, -abs(log_shares), log_shares))
    by_logit = change * where(log_shares > 0.0, p_share, -q_share)
    return by_p, where(q_is_logit != 0, by_logit, -change / q_peak / q_total)


def _row(d: Any) -> tuple[Array, int]:
    weights = d._law.weights if d.event_shape else cast(d._params[0], F64)
    return weights if weights.ndim > 1 else weights[None], int("logits" in d._form.names)


@array_rule([(Categorical, Categorical)])
def one_trial(p: Any, q: Any) -> Worked:
    rows = (*_row(p), *_row(q))
    size = rows[0].shape[-1]
    if size != rows[2].shape[-1]:
        raise ValueError(
            f"{named(type(p), type(q))}: p has {size} categories, but q has {rows[2].shape[-1]}"
        )
    summary = _compared(*rows)

    def differentiate() -> Gradients:
        by_p, by_q = _slopes(*rows, *(trailing(array, 1) for array in summary))
        return {p._form.names[-1]: by_p}, {q._form.names[-1]: by_q}

    return summary[0], differentiate


array_rule([(OneHotCategorical, OneHotCategorical)])(one_trial)


@array_rule(
    pair
    for pair in itertools.product((Multinomial, OneHotCategorical), repeat=2)
    if Multinomial in pair
)
def many_trials(p: Any, q: Any) -> Worked:
    """Counts sum to `total_count`, so two laws that differ in it have no value in common."""
    (value, one_gradient), count = one_trial(p, q), p._law.total_count

    def times_count(array: Array, axes: int) -> Array:
        return np.where(trailing(count, axes) == 0, 0.0, trailing(count, axes) * array)

    def differentiate() -> Gradients:
        by_p, by_q = ({name: times_count(g, 1) for name, g in by.items()} for by in one_gradient())
        return by_p, by_q

    return np.where(count == q._law.total_count, times_count(value, 0), INF), differentiate
