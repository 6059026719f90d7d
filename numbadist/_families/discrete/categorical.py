"""The categorical distribution."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from numbadist import constraints
from numbadist._core.discrete import Discrete
from numbadist._core.distribution import Gradient
from numbadist._core.domains import F64, LARGEST, NONNEGATIVE, Domain, Relation
from numbadist._core.law import Form, Law
from numbadist._core.parameters import one_of
from numbadist._core.tabulated import EVERY_FUNCTION
from numbadist._math.elementary import (
    TINY,
    exp,
    expm1,
    log,
    log1p,
    maximum,
    minimum,
    times_or_zero,
    xlogy,
)
from numbadist._math.jit import scalar
from numbadist._math.primitives import INF, NAN, floor, where
from numbadist._math.tail import Tail
from numbadist._rng.keys import RngLike
from numbadist._rng.noise import UNIFORM

Row = Any
Norm = tuple[float, float, float]
_HEAVIEST = NONNEGATIVE.high


@scalar
def _weight(row: Row, i: int, is_logit: bool, peak: float) -> float:
    return exp(row[i] - peak) if is_logit else np.float64(row[i])


@scalar
def _log_share(row: Row, i: int, is_logit: bool, peak: float) -> float:
    """The log of a weight over the largest."""
    entry = np.float64(row[i])
    if is_logit:
        return entry - peak
    return log(entry / peak) if entry / peak >= TINY else log(entry) - log(peak)


@scalar
def may_be_heaviest(entry: float, is_logit: bool) -> bool:
    return where(is_logit, -INF, 0.0) < entry <= where(is_logit, LARGEST, _HEAVIEST)


@scalar
def _survey(row: Row, is_logit: bool) -> tuple[float, float, float, float]:
    """The `_norm` and the entropy. The compiler drops what a caller does not use."""
    if row.size == 0:
        return NAN, NAN, NAN, NAN
    largest = row[0]
    for i in range(1, row.size):
        largest = maximum(largest, row[i])
    peak, least = np.float64(largest), where(is_logit, -INF, 0.0)
    valid, unit = may_be_heaviest(peak, is_logit), where(is_logit, 1.0, peak)
    # Keeping the rest apart from the heaviest keeps the digits of a probability near 1.
    heaviest, rest, moment = 0.0, 0.0, 0.0
    for i in range(row.size):
        weight = _weight(row, i, is_logit, peak)
        valid &= row[i] >= least
        heaviest, rest = maximum(heaviest, weight), rest + minimum(heaviest, weight)
        moment -= xlogy(weight / unit, _log_share(row, i, is_logit, peak))
    total, log_total = unit + rest, log1p(rest / unit)
    nats = log_total + moment / (total / unit)
    return where(valid, peak, NAN), total, log_total, where(valid, nats, NAN)


@scalar
def _norm(row: Row, is_logit: bool) -> Norm:
    """The largest entry (NaN for an invalid row), the total weight, and log(total/largest)."""
    return _survey(row, is_logit)[:3]


@scalar
def _nats(row: Row, is_logit: bool) -> tuple[float]:
    return _survey(row, is_logit)[3:]


def _some_above(least: float, rows: Any) -> Any:
    """Row by row only if need be, as NumPy reduces short rows slowly."""
    return bool(rows.size and rows.min() > least) or rows.max(axis=-1) > least


LAW: Law = Law("Categorical", int, prepare=_norm)
FORMS: tuple[Form, Form] = (
    Form(
        LAW,
        {"probs": NONNEGATIVE._replace(row=True)},
        flags=(False,),
        relation=Relation("probs must not all be 0", partial(_some_above, 0.0)),
    ),
    Form(
        LAW,
        {"logits": Domain("finite or -inf", -INF, LARGEST, row=True)},
        flags=(True,),
        relation=Relation("logits must not all be -inf", partial(_some_above, -INF)),
    ),
)


class Categorical(Discrete):
    """The integers 0 to K - 1, with the K weights along the last axis of `probs` or `logits`.

    Neither need be normalised. The attributes `probs` and `logits` are; `params` and gradients
    refer to the weights as given. A weight of 0, or a logit of -inf, is never drawn. A few draws
    scan the weights, and many come from an alias table (Walker, 1977). Tails and moments are those
    of the index.

    >>> Categorical([1.0, 3.0]).probs
    array([0.25, 0.75])
    """

    _FORMS, _TABULATED = FORMS, EVERY_FUNCTION

    def __init__(
        self,
        probs: ArrayLike | None = None,
        logits: ArrayLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        form, weights = one_of(FORMS, probs, logits)
        self._setup(form, (weights,), dtype, device, rng, validate_args)

    @property
    def _categories(self) -> int:
        return self._params[0].shape[-1]

    @property
    def probs(self) -> Any:
        """The probabilities, which sum to 1 along the last axis."""
        return self._per_category(
            "prob", (), self._batch_shape, self._precision or F64, self._backend
        )

    @property
    def logits(self) -> Any:
        """The logs of `probs`."""
        return self._per_category(
            "log_prob", (), self._batch_shape, self._precision or F64, self._backend
        )

    @property
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(0, self._categories - 1)

    def _draw_range(self) -> tuple[int, int]:
        return 0, self._categories - 1

    def _prefers_table(self, draws_each: int) -> bool:
        return draws_each >= 8 and draws_each * self._params[0].size >= 4096

    def _per_category(self, quantity: str, *context: Any) -> Any:
        return self._over_points(quantity, range(self._categories), *context)

    def grad_log_prob(self, x: ArrayLike) -> Gradient:
        """The partial derivatives of `log_prob` at each x, along a new last axis."""
        context = self._read("grad_log_prob", x=x)
        return {self._form.names[0]: self._per_category("score", *context)}

    def _tail_gradient(self, x: ArrayLike, upper: bool) -> Gradient:
        names = ("log_sf", "log_cdf") if upper else ("log_cdf", "log_sf")
        values, shape, precision, backend = self._read(f"grad_{names[0]}", x=x)
        logs = (self._as_arrays(name, values, shape, F64, backend)[0] for name in names)
        known = (*values, float(upper), *logs)
        gradient = self._per_category("tail_score", known, shape, precision, backend)
        return {self._form.names[0]: gradient}

    def grad_log_cdf(self, x: ArrayLike) -> Gradient:
        """The partial derivatives of `log_cdf` at each x, along a new last axis."""
        return self._tail_gradient(x, upper=False)

    def grad_log_sf(self, x: ArrayLike) -> Gradient:
        """The partial derivatives of `log_sf` at each x, along a new last axis."""
        return self._tail_gradient(x, upper=True)

    def grad_entropy(self) -> Gradient:
        """The partial derivatives of each batch element's entropy, along a new last axis."""
        shape, backend = self._batch_shape, self._backend
        nats = tuple(self._as_arrays("entropy", (), shape, F64, backend))
        gradient = self._per_category("entropy_score", nats, shape, self._precision or F64, backend)
        return {self._form.names[0]: gradient}

    def fisher_information(self) -> Any:
        """The covariance of `grad_log_prob`. It is singular, as the weights' total is free."""
        shape, backend = (self._categories, *self._batch_shape), self._backend
        rows = backend.put(np.arange(shape[0], dtype=F64).reshape(-1, *[1] * len(shape[1:])))
        matrix = self._per_category("information", (rows,), shape, self._precision or F64, backend)
        return np.moveaxis(matrix, 0, -2)

    def log_likelihood_and_grad(
        self, x: ArrayLike, weights: ArrayLike | None = None
    ) -> tuple[Any, Gradient]:
        """`log_likelihood` and its gradient, from a tally of the values."""
        values, _, precision, backend = self._read(
            "log_likelihood_and_grad", x=x, weights=1.0 if weights is None else weights
        )
        counts = backend.tally(values[0], values[1], self._params[0].shape)
        with backend.selected():
            tallies = np.moveaxis(counts, -1, 0), counts.sum(axis=-1, keepdims=True)[..., 0]
        gradient = self._per_category("tally_score", tallies, self._batch_shape, precision, backend)
        return self.log_likelihood(x, weights), {self._form.names[0]: gradient}


@LAW.formula
def support(row: Row, is_logit: bool) -> tuple[float, float]:
    return 0.0, row.size - 1.0


@LAW.formula
def quantile_ends(row: Row, is_logit: bool) -> tuple[float, float]:
    last = row.size - 1
    while last > 0 and row[last] == where(is_logit, -INF, 0.0):
        last -= 1
    return 0.0, np.float64(last)


@LAW.formula_with(noise=(UNIFORM,), rejects=True)
def variate(
    u: float, row: Row, is_logit: bool, peak: float, total: float, log_total: float
) -> tuple[int, bool]:
    target, reached = u * total, 0.0
    for i in range(row.size):
        reached += _weight(row, i, is_logit, peak)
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
    return _log_share(row, int(x), is_logit, peak) - log_total


@LAW.formula
def prob(x: float, row: Row, is_logit: bool, peak: float, total: float, log_total: float) -> float:
    return _weight(row, int(x), is_logit, peak) / total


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
    split, lower = int(x) + 1, 0.0
    for i in range(split):
        lower += _weight(row, i, is_logit, peak)
    upper = lower > 0.5 * total
    start, stop = (split, row.size) if upper else (0, split)
    # The smaller side is summed from its own peak, so that its log survives an underflow.
    own_peak, mass = where(is_logit, -LARGEST, 0.0), 0.0
    for i in range(start, stop):
        own_peak = maximum(own_peak, np.float64(row[i]))
    for i in range(start, stop):
        mass += _weight(row, i, is_logit, own_peak)
    return mass / total, where(is_logit, own_peak - peak, 0.0), upper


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
        return where(x == x, 0.0, NAN)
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
        moment += i * (_weight(row, i, is_logit, peak) / total)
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
        moment += (i - centre) * (i - centre) * (_weight(row, i, is_logit, peak) / total)
    return moment


@LAW.formula_with(prepare=_nats)
def entropy(row: Row, is_logit: bool, nats: float) -> float:
    return nats


@LAW.formula
def entropy_score(
    k: float, nats: float, row: Row, is_logit: bool, peak: float, total: float, log_total: float
) -> float:
    known = k, row, is_logit, peak, total, log_total
    return times_or_zero(-log_prob(*known) - nats, where(is_logit, prob(*known), 1.0 / total))


@LAW.formula
def information(
    k: float, i: float, row: Row, is_logit: bool, peak: float, total: float, log_total: float
) -> float:
    norm = row, is_logit, peak, total, log_total
    deviation = where(i == k, -expm1(log_prob(*((k,) + norm))), -prob(*((k,) + norm)))
    if is_logit:
        return prob(*((i,) + norm)) * deviation
    return where(i == k, deviation / row[int(k)], -1.0 / total) / total
