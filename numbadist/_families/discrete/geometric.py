"""The geometric distribution."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Alternative
from numbadist._core.discrete import Discrete, extreme
from numbadist._core.domains import Domain
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import Moved, scipy_names
from numbadist._core.tabulated import QUANTILES
from numbadist._core.univariate import Plan
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._families.discrete.trials import declare_odds
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.odds import compare_trials
from numbadist._math.elementary import LOG_2, exp, expm1, log, times_or_zero, xlogy
from numbadist._math.masses import FAR, VANISHED
from numbadist._math.odds import chances, log_chances
from numbadist._math.primitives import INF, NAN, floor, fma, where
from numbadist._math.small_logit import even_excess, even_log_mass, even_mass, is_nearly_even
from numbadist._math.tail import Tail, TailGradient, hazard_at, hazard_tail
from numbadist._rng.noise import EXPONENTIAL
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.geometric import geometric_draw, short_geometric

LAW: Law = Law("Geometric", int)
PROBS: Domain = Domain("from 2**-53 to 1", 2.0**-53, 1.0)
_LOGITS = Domain("at least log(2**-53)", -53 * LOG_2, INF)
declare_odds(LAW)
# An inversion is cheap, so a table must be used often and stay in the nearest cache.
_TABLE_FROM, _LARGEST_TABLE = 2**16, 2**12


@family(LAW)
class Geometric(Discrete):
    r"""The geometric distribution, of the number of failures before the first success.

    $$ P(X = k) = p\,(1 - p)^k, \quad k = 0, 1, \ldots $$

    Parameters
    ----------
    probs : array_like, optional
        The probability $p$ of a success, from $2^{-53}$ to 1.
    logits : array_like, optional
        The log odds $\log(p/(1 - p))$. Give this or `probs`.

    Notes
    -----
    Draws invert the cdf, and a very large sample from one distribution comes from an alias table.

    The count starts at 0, as in torch. SciPy's `geom` and `Generator.geometric` count the success
    too, so they start at 1.

    Examples
    --------
    >>> float(Geometric(0.25).mean)
    3.0
    """

    probs: Alternative = Alternative(PROBS, default=None, typical=0.2)
    logits: Alternative = Alternative(_LOGITS, default=None)
    support = constraints.nonnegative_integer
    _TABULATED = QUANTILES

    def _draw_range(self) -> tuple[int, int]:
        least = extreme(self._params[0], "min")
        p = 1 / (1 + math.exp(-least)) if self._form.flags[0] else least
        return 0, 1 + (0 if p == 1 else int(-64 * LOG_2 / math.log1p(-p)))  # room for the success

    def _prefers_table(self, draws_each: int) -> bool:
        if self._batch_shape or draws_each < _TABLE_FROM:
            return False
        return self._draw_range()[1] < _LARGEST_TABLE

    def _alias_table(self, low: int, high: int, backend: Backend) -> Array:
        """The law that counts the success too has no masses of its own."""
        failures = self if self._form.law is LAW else Geometric(self._params[0])
        return Discrete._alias_table(failures, low, high, backend)

    def _plan_draw(self, shape: Shape, dtype: np.dtype, backend: Backend) -> Plan:
        step, inputs = super()._plan_draw(shape, dtype, backend)
        if self._form.law is not LAW and step.inputs[-1].row:  # the table's first entry is 1 trial
            return step, (1, *inputs[1:])
        return step, inputs


@LAW.formula
def quantile_ends(odds: float, is_logit: bool) -> tuple[float, float]:
    return 0.0, where(odds < where(is_logit, INF, 1.0), INF, 0.0)


@scalar
def _decay(odds: float, is_logit: bool) -> tuple[float]:
    return (-log_chances(odds, is_logit)[1],)


@scalar
def _careful_variate(
    stream: Stream, hazard: float, odds: float, is_logit: bool, decay: float
) -> tuple[int, bool]:
    return geometric_draw(stream, hazard, decay), True


@LAW.formula_with(noise=(EXPONENTIAL,), prepare=_decay, fallback=_careful_variate)
def variate(hazard: float, odds: float, is_logit: bool, decay: float) -> tuple[int, bool]:
    return short_geometric(hazard, decay)


@LAW.formula
def draw(k: int, odds: float, is_logit: bool) -> int:
    return k


@LAW.formula_with(prepare=log_chances)
def log_prob(k: float, odds: float, is_logit: bool, log_p: float, log_q: float) -> float:
    return xlogy(k, log_q) + log_p


@LAW.formula
def far_prob(k: float, odds: float, is_logit: bool) -> float:
    return even_mass(1.0, k, odds) / (k + 1.0) if is_nearly_even(odds, is_logit) else NAN


@LAW.formula_with(prepare=chances)
def grad_log_prob(k: float, odds: float, is_logit: bool, p: float, q: float) -> tuple[float]:
    by_logit = where(is_nearly_even(odds, is_logit), -even_excess(1.0, k, odds), q - k * p)
    by_probs = where(k == 0.0, 1.0, where(p < 0.25, fma(-k, p, 1.0) - p, fma(-k, p, q)) / q) / p
    return (where(is_logit, by_logit, by_probs),)


@scalar
def _plain_tail(x: float, decay: float) -> Tail:
    hazard = (floor(x) + 1.0) * decay
    return hazard_tail(hazard, log(hazard))


@scalar
def _is_far_and_even(smaller: Tail, odds: float, is_logit: bool) -> bool:
    return is_nearly_even(odds, is_logit) & (smaller[1] > VANISHED) & (smaller[1] < FAR)


@scalar
def _careful_tail(x: float, odds: float, is_logit: bool, decay: float) -> Tail:
    smaller = _plain_tail(x, decay)
    if not _is_far_and_even(smaller, odds, is_logit):
        return smaller
    log_sf, lost = even_log_mass(0.0, floor(x) + 1.0, odds)
    return exp(lost), log_sf, True


@LAW.formula_with(prepare=_decay, fallback=_careful_tail)
def tail(x: float, odds: float, is_logit: bool, decay: float) -> Tail:
    factor, exponent, upper = smaller = _plain_tail(x, decay)
    return where(_is_far_and_even(smaller, odds, is_logit), NAN, factor), exponent, upper


@LAW.formula_with(prepare=_decay)
def grad_tail(x: float, odds: float, is_logit: bool, decay: float) -> TailGradient:
    count, (p, q) = floor(x) + 1.0, chances(odds, is_logit)
    if decay == INF:  # the sf is 0, but the cdf at 0 is still p
        return (1.0, 0.0, False), (where((count == 1.0) & (not is_logit), 1.0, 0.0),)
    smaller, by_odds = _plain_tail(x, decay), count * where(is_logit, p, 1.0 / q)
    return smaller, (where(smaller[2], -by_odds, by_odds / expm1(count * decay)),)


@LAW.formula_with(prepare=_decay)
def guess(p: float, upper: bool, odds: float, is_logit: bool, decay: float) -> float:
    return hazard_at(p, upper) / decay


@LAW.formula
def mean(odds: float, is_logit: bool) -> float:
    p, q = chances(odds, is_logit)
    return q / p


@LAW.formula
def mode(odds: float, is_logit: bool) -> float:
    return 0.0


@LAW.formula
def variance(odds: float, is_logit: bool) -> float:
    return mean(odds, is_logit) / chances(odds, is_logit)[0]


@LAW.formula
def stddev(odds: float, is_logit: bool) -> float:
    return exp(0.5 * log_chances(odds, is_logit)[1]) / chances(odds, is_logit)[0]


@LAW.formula
def skewness(odds: float, is_logit: bool) -> float:
    log_q = log_chances(odds, is_logit)[1]
    return where(log_q > -INF, exp(0.5 * log_q) + exp(-0.5 * log_q), NAN)


@LAW.formula
def kurtosis(odds: float, is_logit: bool) -> float:
    skew = skewness(odds, is_logit)
    return skew * skew + 2.0


@LAW.formula
def entropy(odds: float, is_logit: bool) -> float:
    log_p, log_q = log_chances(odds, is_logit)
    return 0.0 - xlogy(mean(odds, is_logit), log_q) - log_p


@LAW.formula
def grad_entropy(odds: float, is_logit: bool) -> tuple[float]:
    (p, q), log_q = chances(odds, is_logit), log_chances(odds, is_logit)[1]
    return (times_or_zero(log_q / p, where(is_logit, q, 1.0 / p)),)


@LAW.formula
def fisher_information(odds: float, is_logit: bool) -> tuple[float]:
    p, q = chances(odds, is_logit)
    return (where(is_logit, q, 1.0 / (p * p * q)),)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    return {"probs": 1 / (1 + sample.mean(sample.x))}


register_fit(Geometric, Method(start=_fit_start, closed=True))


# Divergences


@fused((Geometric, Geometric))
def _divergence(p: Arguments, q: Arguments) -> Divergence:
    """By Wald's identity, that of one trial times the mean number of trials."""
    trial, (p1, p0) = compare_trials(p[0], p[1], q[0], q[1]), chances(p[0], p[1])
    by_p = times_or_zero(where(p[1], p0, 1.0 / p1) / p1, trial.log_failure)
    return trial.divergence / p1, (by_p,), (trial.by_q / p1,)


scipy_names(geom=lambda p, loc: Moved(Geometric(p), loc + 1))
