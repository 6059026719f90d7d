"""The Poisson binomial distribution."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import routine, scalar
from numbadist._core.arraymath import aligned, working_on
from numbadist._core.by_entry import ByEntry, has_empty_tail, no_slope
from numbadist._core.calls import Gradient
from numbadist._core.declaration import Alternative
from numbadist._core.discrete import Discrete, extreme
from numbadist._core.domains import EXTENDED_REAL, F64, PROBABILITY
from numbadist._core.events.kernel import Row
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.operands import Operands
from numbadist._core.parametric import ENUMERABLE
from numbadist._core.tabulated import EVERY_FUNCTION
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast
from numbadist._families import typical
from numbadist._families.discrete import bernoulli
from numbadist._fit import COUNTS, Method, Params, Sample, moments, register_fit
from numbadist._math.elementary import exp, log, log1p, maximum, minimum, times_exp, xlogy
from numbadist._math.odds import chances, log_chances, log_odds, logit
from numbadist._math.primitives import INF, NAN, floor, sqrt, where
from numbadist._math.tail import Tail
from numbadist._math.trial_sums import bulk_radius, chance_of
from numbadist._rng.noise import UNIFORM
from numbadist._rng.sequential import noise_reader
from numbadist._rng.xoroshiro import Stream

_DRAWS_FOR_A_MASS = 64
"""A mass costs about as much as this many draws, each of which makes every trial."""


@scalar
def _moments(row: Row, is_logit: bool) -> tuple[float, float]:
    """The mean, which is NaN for an invalid row, and the variance."""
    centre, spread, valid = 0.0, 0.0, row.size > 0
    for i in range(row.size):
        p, q = chances(np.float64(row[i]), is_logit)
        centre, spread, valid = centre + p, spread + p * q, valid & (p >= 0.0) & (q >= 0.0)
    return where(valid, centre, NAN), spread


LAW: Law = Law("PoissonBinomial", int, prepare=_moments)


@family(LAW)
class PoissonBinomial(ByEntry, Discrete):
    r"""The Poisson binomial distribution, of successes in trials with different probabilities.

    $$
    P(X = k) = \sum_{|A| = k}\, \prod_{i \in A} p_i \prod_{i \notin A} (1 - p_i), \quad k = 0,
    \ldots, n
    $$

    where $A$ runs over the subsets of the $n$ independent trials.

    Parameters
    ----------
    probs : array_like, optional
        The probability $p_i$ of a success in each trial, along the last axis. It may be 0 or 1.
    logits : array_like, optional
        The log odds of each trial. Give these or `probs`.

    Notes
    -----
    Probabilities come from exponential tilting and Fourier inversion, so they keep their relative
    accuracy far into both tails. Each takes a few dozen passes over the trials, or $O(n)$ time, and
    its gradient takes $O(n^2)$. Many values of one distribution share a table, and a large sample
    comes from an alias table.

    SciPy's `poisson_binom(p)` is `PoissonBinomial(p)`.

    Examples
    --------
    >>> PoissonBinomial([0.5, 0.1]).prob([0, 1, 2]).round(12)
    array([0.45, 0.5 , 0.05])
    """

    probs: Alternative = Alternative(
        PROBABILITY._replace(row=True), default=None, typical=typical.SHARES
    )
    logits: Alternative = Alternative(EXTENDED_REAL._replace(row=True), default=None)
    _TABULATED = EVERY_FUNCTION
    has_enumerate_support = ENUMERABLE

    @property
    def _trials(self) -> int:
        return self._params[0].shape[-1]

    @property
    def support(self) -> constraints.Constraint:
        return constraints.integer_interval(0, self._trials)

    def _draw_range(self) -> tuple[int, int]:
        if self._trials < 64 or 0 in self._batch_shape:
            return 0, self._trials
        low, high = self._evaluate_all("bulk", (), self._batch_shape, F64, self._backend)
        return int(extreme(low, "min")), int(extreme(high, "max"))

    def _prefers_table(self, draws_each: int) -> bool:
        if draws_each < _DRAWS_FOR_A_MASS or draws_each * self._params[0].size < 4096:
            return False
        low, high = self._draw_range()
        return draws_each >= _DRAWS_FOR_A_MASS * (high - low + 1)

    def _compute_summary(self, quantity: str) -> Array:
        if quantity in ("probs", "logits"):
            return self._over_points(quantity, range(self._trials), *self._of_the_batch())
        if quantity != "fisher_information":
            return super()._compute_summary(quantity)
        outcomes = self._outcomes(self._of_the_batch())
        with working_on(self._backend):
            (scores,) = super()._compute_partials("grad_log_prob", outcomes).values()
            masses = self._as_arrays("prob", *outcomes)[0][..., None]
            roots = np.moveaxis(np.where(masses == 0, 0.0, scores * np.sqrt(masses)), 0, -1)
            return cast(roots @ roots.swapaxes(-2, -1), self._precision or F64)

    def _outcomes(self, operands: Operands) -> Operands:
        """Every count, along an axis before the batch's."""
        counts = operands.backend.put(np.arange(self._trials + 1.0))
        shape = (self._trials + 1, *self._batch_shape)
        return Operands((aligned(counts, len(shape)),), shape, F64, operands.backend)

    def _compute_partials(self, quantity: str, operands: Operands) -> Gradient:
        """Many values of one law have few distinct gradients."""
        if self._batch_shape or math.prod(operands.shape) <= self._trials + 1:
            return super()._compute_partials(quantity, operands)
        with working_on(operands.backend):
            distinct, places = np.unique(operands.x.ravel(), return_inverse=True)
            few = operands._replace(values=(distinct,), shape=distinct.shape)
            found = super()._compute_partials(quantity, few)
            return {key: g[places].reshape(*operands.shape, -1) for key, g in found.items()}

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        """The gradient comes from a tally of the values."""
        total, _ = super()._compute_totals(operands, False)
        if not with_gradient:
            return total, {}
        outcomes, backend = self._outcomes(operands), operands.backend
        with working_on(backend):
            counts = np.moveaxis(self._tally(operands.x, operands, self._trials + 1), -1, 0)
            seen = np.where(counts == 0, -1.0, outcomes.x)
            log_p = self._as_arrays("log_prob", (seen,), outcomes.shape, F64, backend)[0]
            shape = (self._trials, *outcomes.shape)
            trials = aligned(backend.put(np.arange(shape[0], dtype=F64)), len(shape))
            values, target = (trials, seen, log_p, counts), (shape[0], 1, *self._batch_shape)
            (sums,) = self._total("density_score", values, shape, F64, backend, [target])
            gradient = cast(np.moveaxis(sums[:, 0], 0, -1), operands.precision, copy=True)
        return total, {self._form.names[0]: gradient}


@LAW.formula
def probs(i: float, row: Row, is_logit: bool, centre: float, spread: float) -> float:
    return chances(np.float64(row[int(i)]), is_logit)[0]


@LAW.formula
def logits(i: float, row: Row, is_logit: bool, centre: float, spread: float) -> float:
    return log_odds(np.float64(row[int(i)]), is_logit)


@LAW.formula
def support(row: Row, is_logit: bool) -> tuple[float, float]:
    return 0.0, np.float64(row.size)


@LAW.formula
def quantile_ends(row: Row, is_logit: bool) -> tuple[float, float]:
    possible = 0.0
    for i in range(row.size):
        possible += where(row[i] > where(is_logit, -INF, 0.0), 1.0, 0.0)
    return 0.0, possible


@LAW.formula
def bulk(row: Row, is_logit: bool, centre: float, spread: float) -> tuple[float, float]:
    """The counts that hold all but 2⁻⁶⁴ of the mass."""
    radius = bulk_radius(spread)
    return maximum(floor(centre - radius), 0.0), minimum(floor(centre + radius), row.size - 0.0)


# Draws

_uniform = noise_reader((UNIFORM.double,))


@scalar
def _succeeds(u: float, odds: float, is_logit: bool) -> int:
    p, q = chances(odds, is_logit)
    return where(where(p <= q, u < p, u >= q), 1, 0)


@scalar
def _every_trial(
    stream: Stream, u: float, row: Row, is_logit: bool, centre: float, spread: float
) -> tuple[int, bool]:
    count = _succeeds(u, np.float64(row[0]), is_logit)
    for i in range(1, row.size):
        count += _succeeds(_uniform(stream)[0], np.float64(row[i]), is_logit)
    return count, True


@LAW.formula_with(noise=(UNIFORM,), fallback=_every_trial)
def variate(u: float, row: Row, is_logit: bool, centre: float, spread: float) -> tuple[int, bool]:
    """Only the second pass has a stream, from which to make any number of trials."""
    return 0, False


@LAW.formula
def draw(k: int, row: Row, is_logit: bool) -> int:
    return k


# Masses and tails


@scalar
def _side(k: float, upper: bool, row: Row, is_logit: bool) -> tuple[float, float]:
    """The chance of k or more successes if `upper`, and else of k or fewer."""
    return chance_of(where(upper, k, row.size - k), True, (row, is_logit, -1, not upper))


@LAW.formula
def tail(x: float, row: Row, is_logit: bool, centre: float, spread: float) -> Tail:
    upper = floor(x) + 0.5 >= centre
    return _side(floor(x) + where(upper, 1.0, 0.0), upper, row, is_logit) + (upper,)


@LAW.formula
def prob(x: float, row: Row, is_logit: bool, centre: float, spread: float) -> float:
    return times_exp(*chance_of(x, False, (row, is_logit, -1, False)))


@scalar
def _log_mass(k: float, row: Row, is_logit: bool, skipped: int) -> float:
    factor, exponent = chance_of(k, False, (row, is_logit, skipped, False))
    return log(factor) + exponent


@LAW.formula
def log_prob(x: float, row: Row, is_logit: bool, centre: float, spread: float) -> float:
    if abs(x - centre) < 0.25 and spread < 0.125:  # a mass near 1 has its digits in the rest
        below, above = _side(x - 1.0, False, row, is_logit), _side(x + 1.0, True, row, is_logit)
        return log1p(-times_exp(*below) - times_exp(*above))
    return _log_mass(x, row, is_logit, -1)


@LAW.formula
def guess(p: float, upper: bool, row: Row, is_logit: bool, centre: float, spread: float) -> float:
    z = 0.6 * logit(p)  # about the normal quantile, in the bulk
    return minimum(maximum(floor(centre + where(upper, -z, z) * sqrt(spread)), 0.0), row.size - 0.0)


# Gradients. A trial's chance moves mass from k to k + 1, at the rate at which the others make k.


@scalar
def _flow(k: float, i: float, log_unit: float, row: Row, is_logit: bool) -> float:
    """That rate, in entry i and over exp(log_unit)."""
    log_p, log_q = log_chances(np.float64(row[int(i)]), is_logit)
    log_rate = _log_mass(k, row, is_logit, int(i)) + where(is_logit, log_p + log_q, 0.0)
    return exp(log_rate - log_unit)


@LAW.formula
def density_score(
    i: float,
    x: float,
    log_mass: float,
    weight: float,
    row: Row,
    is_logit: bool,
    centre: float,
    spread: float,
) -> float:
    if not log_mass > -INF:
        return xlogy(weight, no_slope(x))
    gained, lost = _flow(x - 1.0, i, log_mass, row, is_logit), _flow(x, i, log_mass, row, is_logit)
    return xlogy(weight, gained - lost)


@LAW.formula
def tail_score(
    i: float,
    x: float,
    upper: float,
    log_tail: float,
    log_rest: float,
    row: Row,
    is_logit: bool,
    centre: float,
    spread: float,
) -> float:
    if has_empty_tail(log_tail, log_rest):
        return no_slope(x)
    return where(upper == 1.0, 1.0, -1.0) * _flow(floor(x), i, log_tail, row, is_logit)


# Summaries


@LAW.formula
def mean(row: Row, is_logit: bool, centre: float, spread: float) -> float:
    return centre


@LAW.formula
def variance(row: Row, is_logit: bool, centre: float, spread: float) -> float:
    return spread


@LAW.formula
def stddev(row: Row, is_logit: bool, centre: float, spread: float) -> float:
    """In units of the largest trial's, as the variance may underflow."""
    unit, squares = 0.0, 0.0
    for i in range(row.size):
        unit = maximum(unit, bernoulli.stddev(np.float64(row[i]), is_logit))
    for i in range(row.size):
        ratio = bernoulli.stddev(np.float64(row[i]), is_logit) / unit
        squares += ratio * ratio
    return where(unit > 0.0, unit * sqrt(squares), 0.0)


@LAW.formula
def skewness(row: Row, is_logit: bool, centre: float, spread: float) -> float:
    cumulant = 0.0
    for i in range(row.size):
        odds = np.float64(row[i])
        cumulant += bernoulli.variance(odds, is_logit) * bernoulli.q_minus_p(odds, is_logit)
    return cumulant / spread / sqrt(spread)


@LAW.formula
def kurtosis(row: Row, is_logit: bool, centre: float, spread: float) -> float:
    cumulant = 0.0
    for i in range(row.size):
        own = bernoulli.variance(np.float64(row[i]), is_logit)
        cumulant += own * (1.0 - 6.0 * own)
    return cumulant / spread / spread


@LAW.formula
def mode(row: Row, is_logit: bool, centre: float, spread: float) -> int:
    """It is within 1 of the mean (Darroch, 1964)."""
    k = floor(centre)
    return int(k) + where(
        _log_mass(k + 1.0, row, is_logit, -1) > _log_mass(k, row, is_logit, -1), 1, 0
    )


@routine
def _log_prob(k: float, row: Row, is_logit: bool, centre: float, spread: float) -> float:
    return log_prob(k, row, is_logit, centre, spread)


@LAW.formula
def entropy(row: Row, is_logit: bool, centre: float, spread: float) -> float:
    (k, last), nats = bulk(row, is_logit, centre, spread), 0.0
    while k <= last:
        log_mass = _log_prob(k, row, is_logit, centre, spread)
        k, nats = k + 1.0, nats - xlogy(exp(log_mass), log_mass)
    return nats


@LAW.formula
def entropy_score(i: float, row: Row, is_logit: bool, centre: float, spread: float) -> float:
    (k, last), slope = bulk(row, is_logit, centre, spread), 0.0
    before = _log_prob(k, row, is_logit, centre, spread)
    while k < last:
        after = _log_prob(k + 1.0, row, is_logit, centre, spread)
        slope += xlogy(_flow(k, i, 0.0, row, is_logit), before - after)
        k, before = k + 1.0, after
    return slope


# Fitting

_MOST_TRIALS = 2**12


def _fit_start(sample: Sample, known: Params) -> Params:
    """As many trials as the largest count, spread evenly to give about the sample's variance."""
    sample.require(sample.x <= _MOST_TRIALS, "must be at most 4096")
    trials = max(int(np.max(sample.most)), 1)
    centre, deviation = (np.asarray(m)[..., None] for m in moments(sample, sample.x))
    share = np.clip(centre / trials, 0.01, 0.99)
    unevenness = np.clip(1 - deviation**2 / (trials * share * (1 - share)), 0.01, 0.9)
    steps = (np.arange(trials) + 0.5) / trials - 0.5
    shifts = steps * np.sqrt(12 * unevenness / (share * (1 - share)))
    chance: Any = share / (share + (1 - share) * np.exp(-np.clip(shifts, -5, 5)))
    return {"probs": chance}


register_fit(PoissonBinomial, Method(COUNTS, _fit_start))
