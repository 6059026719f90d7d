"""The binomial distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._core.declaration import Alternative, Between, Parameter
from numbadist._core.discrete import extreme
from numbadist._core.domains import EXTENDED_REAL, PROBABILITY
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.parametric import ENUMERABLE
from numbadist._core.scipy_names import number, scipy_classes, scipy_names
from numbadist._families.discrete import bernoulli
from numbadist._families.discrete.counts import (
    COUNT,
    NEARLY_NORMAL,
    Counts,
    bernstein_range,
    count_rule,
    entropy_elasticities,
    is_count,
    skewed_guess,
)
from numbadist._families.discrete.trials import trials_start
from numbadist._fit import COUNTS, Method, register_fit
from numbadist._math.elementary import (
    EPSILON,
    TINY,
    exp,
    expm1,
    log1p,
    minimum,
    times_or_zero,
    xlogy,
)
from numbadist._math.incomplete_beta import beta_tail
from numbadist._math.masses import binomial_excess, log_of_mass, mass_with_excess, shortfall
from numbadist._math.odds import by_odds, chances, log_chances, log_odds, logit
from numbadist._math.primitives import INF, NAN, floor, fma, sqrt, where
from numbadist._math.small_logit import even_excess, even_mass, even_tail, is_nearly_even
from numbadist._math.sums import Profile, sums_of
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.tail_slopes import log_tail_slope
from numbadist._rng.noise import UNIFORM
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.binomial import (
    binomial_attempt,
    binomial_finish,
    binomial_ratio,
    binomial_rejection,
    binomial_retry,
    binomial_short_inversion,
    rarer_side,
    successes,
)
from numbadist._samplers.poisson import REJECTION_FROM

Flips = tuple[float, float, bool]
"""The number of trials, the odds as given, and whether they are a logit."""
_NEARLY_EVEN = 0.125  # below this |q - p|, the plain sum for the entropy's gradient cancels


@scalar
def _has_count(n: int, odds: float, is_logit: bool) -> bool:
    return is_count(n)


LAW: Law = Law("Binomial", int)
_RULE = count_rule(_has_count)


@family(LAW, relation=_RULE)
class Binomial(Counts):
    r"""The binomial distribution, of the number of successes in independent trials.

    $$ P(X = k) = \binom{n}{k}\, p^k (1 - p)^{n - k}, \quad k = 0, \ldots, n $$

    Parameters
    ----------
    total_count : array_like
        The number of trials $n$, an integer from 0 to $2^{53}$.
    probs : array_like, optional
        The probability $p$ of a success, from 0 to 1. It is not clamped.
    logits : array_like, optional
        The log odds $\log(p/(1 - p))$. Give this or `probs`.

    Notes
    -----
    Draws invert the cdf if the rarer outcome has a mean below 10, and otherwise use Hörmann's
    (1993) transformed rejection. A large sample from one distribution comes from an alias table.

    SciPy's `binom(n, p)` is `Binomial(n, p)`.

    Examples
    --------
    >>> float(Binomial(10, 0.3).icdf(0.9))
    5.0
    """

    total_count: Parameter = Parameter(COUNT, default=1, typical=100)
    probs: Alternative = Alternative(PROBABILITY, default=None, typical=0.3)
    logits: Alternative = Alternative(EXTENDED_REAL, default=None)
    support = Between(0, "total_count")
    has_enumerate_support = ENUMERABLE

    def _draw_quantity(self) -> str:
        if 0 in self._batch_shape:
            return "draw"
        n, odds = self._params
        with self._backend.selected():
            fewest_trials, most_trials = extreme(n, "min"), extreme(n, "max")
            least, most = extreme(odds, "min"), extreme(odds, "max")
        if self._form.flags[0]:  # the rarer chance is from half its odds to its odds
            rarest, rare = math.exp(min(least, -most)) / 2, math.exp(min(most, -least, 0))
        else:
            rarest, rare = min(least, 1 - most), min(most, 1 - least)
        if most_trials * min(rare, 0.5) < 0.999 * REJECTION_FROM:
            return "draw_by_inversion"
        return "draw_by_rejection" if fewest_trials * rarest >= REJECTION_FROM else "draw"

    def _draw_range(self) -> tuple[int, int]:
        n, odds = self._wide_params()
        if self._form.flags[0]:
            p, q = (1 / (1 + np.exp(np.minimum(sign * odds, 700))) for sign in (-1, 1))
        else:
            p, q = odds, 1 - odds
        return bernstein_range(n * p, n * p * q, 1 / 3, n)


@LAW.formula
def probs(n: int, odds: float, is_logit: bool) -> float:
    return chances(odds, is_logit)[0]


@LAW.formula
def logits(n: int, odds: float, is_logit: bool) -> float:
    return logit(odds)


@LAW.formula
def quantile_ends(n: int, odds: float, is_logit: bool) -> tuple[float, float]:
    return 0.0, n * bernoulli.quantile_ends(odds, is_logit)[1]


@scalar
def _careful_inversion(
    stream: Stream, u: float, n: int, odds: float, is_logit: bool, p: float, q: float
) -> tuple[int, bool]:
    rare, accepted = binomial_finish(stream, u, rarer_side(n, p, q))
    return successes(rare, n, p, q), accepted


@scalar
def _careful_variate(
    stream: Stream, u: float, v: float, n: int, odds: float, is_logit: bool, p: float, q: float
) -> tuple[int, bool]:
    return _careful_inversion(stream, u, n, odds, is_logit, p, q)


@scalar
def _chances(n: int, odds: float, is_logit: bool) -> tuple[float, float]:
    return chances(odds, is_logit)


@LAW.formula_with(
    noise=(UNIFORM, UNIFORM), prepare=_chances, fallback=_careful_variate, retries=True
)
def variate(
    u: float, v: float, n: int, odds: float, is_logit: bool, p: float, q: float
) -> tuple[int, bool]:
    rare, accepted = binomial_attempt(u, v, rarer_side(n, p, q))
    return successes(rare, n, p, q), accepted


@LAW.formula_with(noise=(UNIFORM,), prepare=_chances, fallback=_careful_inversion)
def inversion(
    u: float, n: int, odds: float, is_logit: bool, p: float, q: float
) -> tuple[int, bool]:
    """For a batch whose means are all small."""
    rare, enough = binomial_short_inversion(u, rarer_side(n, p, q))
    return successes(rare, n, p, q), enough


@scalar
def _retry(
    stream: Stream, u: float, v: float, n: int, odds: float, is_logit: bool, p: float, q: float
) -> tuple[int, bool]:
    rare, accepted = binomial_retry(u, v, rarer_side(n, p, q))
    return successes(rare, n, p, q), accepted


@LAW.formula_with(noise=(UNIFORM, UNIFORM), prepare=_chances, fallback=_retry, rejects=True)
def rejection(
    u: float, v: float, n: int, odds: float, is_logit: bool, p: float, q: float
) -> tuple[int, bool]:
    """For a batch whose means are all large."""
    rare, accepted = binomial_rejection(u, v, rarer_side(n, p, q))
    return successes(rare, n, p, q), accepted


@LAW.formula
def draw(k: int, n: int, odds: float, is_logit: bool) -> int:
    return k


@scalar
def _excess(k: float, flips: Flips, p: float, q: float) -> float:
    """np - k."""
    n, odds, is_logit = flips
    from_half = even_excess(k, n - k, odds)
    return where(is_nearly_even(odds, is_logit), from_half, binomial_excess(k, n, p, q))


@routine
def _log_mass(k: float, t: float, flips: Flips) -> float:
    n, odds, is_logit = flips
    p, q = chances(odds, is_logit)
    log_mass = log_of_mass(mass_with_excess(k, t, n, p, q, _excess(k, flips, p, q)))
    if minimum(p, q) >= TINY:
        return log_mass
    log_p, log_q = log_chances(odds, is_logit)
    return log_mass + xlogy(k + t, shortfall(log_p)) + xlogy(n - k - t, shortfall(log_q))


@scalar
def _far_log_prob(k: float, n: int, odds: float, is_logit: bool, p: float, q: float) -> float:
    return _log_mass(k, 0.0, (np.float64(n), odds, is_logit))


@LAW.formula_with(prepare=_chances, fallback=_far_log_prob)
def log_prob(k: float, n: int, odds: float, is_logit: bool, p: float, q: float) -> float:
    excess = _excess(k, (np.float64(n), odds, is_logit), p, q)
    log_mass = log_of_mass(mass_with_excess(k, 0.0, np.float64(n), p, q, excess))
    return where(minimum(p, q) >= TINY, log_mass, NAN)


@LAW.formula
def far_prob(k: float, n: int, odds: float, is_logit: bool) -> float:
    return even_mass(k, n - k, odds) if is_nearly_even(odds, is_logit) else NAN


@LAW.formula_with(prepare=_chances)
def grad_log_prob(
    k: float, n: int, odds: float, is_logit: bool, p: float, q: float
) -> tuple[float]:
    surplus = 0.0 - _excess(k, (np.float64(n), odds, is_logit), p, q)
    # At either end one of the two chances cancels, and it may be 0.
    by_probs = where(k == 0.0, -n / q, where(k == n, n / p, surplus / (p * q)))
    return (where(is_logit | (n == 0), surplus, by_probs),)


@LAW.formula
def tail(x: float, n: int, odds: float, is_logit: bool) -> Tail:
    k, (p, q), (log_p, log_q) = floor(x), chances(odds, is_logit), log_chances(odds, is_logit)
    if k >= n:
        return 1.0, -INF, True
    found = beta_tail(k + 1.0, n - k, p, q, log_p, log_q)
    smaller = even_tail(found, k + 1.0, n - k, odds, p, q) if is_logit else found[0]
    return smaller[0], smaller[1], not smaller[2]


@LAW.formula
def grad_tail(x: float, n: int, odds: float, is_logit: bool) -> TailGradient:
    k, (p, q), (log_p, log_q) = floor(x), chances(odds, is_logit), log_chances(odds, is_logit)
    if minimum(log_p, log_q) == -INF:  # one tail is 1, and moves only if it is a single mass
        upper = p > q
        lone = grad_log_prob(where(upper, np.float64(n), 0.0), n, odds, is_logit, p, q)[0]
        return (1.0, 0.0, upper), (where(k == where(upper, n - 1.0, 0.0), lone, 0.0),)
    smaller, log_ratio = beta_tail(k + 1.0, n - k, p, q, log_p, log_q)
    by_logit = log_tail_slope(smaller, log_ratio)
    return (smaller[0], smaller[1], not smaller[2]), (by_odds(by_logit, odds, is_logit),)


@LAW.formula
def guess(level: float, upper: bool, n: int, odds: float, is_logit: bool) -> float:
    p, q = chances(odds, is_logit)
    return skewed_guess(level, upper, n * p, n * p * q, q - p)


@LAW.formula
def mean(n: int, odds: float, is_logit: bool) -> float:
    return n * chances(odds, is_logit)[0]


@scalar
def binomial_mode(n: float, p: float, q: float) -> float:
    """⌊(n + 1)p⌋, from whichever chance has all its digits."""
    return floor(fma(n, p, p)) if p <= q else n + minimum(1.0 + floor(-fma(n, q, q)), 0.0)


@LAW.formula
def mode(n: int, odds: float, is_logit: bool) -> float:
    p, q = chances(odds, is_logit)
    return binomial_mode(np.float64(n), p, q)


@LAW.formula
def variance(n: int, odds: float, is_logit: bool) -> float:
    return n * bernoulli.variance(odds, is_logit)


@LAW.formula
def stddev(n: int, odds: float, is_logit: bool) -> float:
    return sqrt(np.float64(n)) * bernoulli.stddev(odds, is_logit)


@LAW.formula
def skewness(n: int, odds: float, is_logit: bool) -> float:
    return where(n > 0, bernoulli.skewness(odds, is_logit) / sqrt(np.float64(n)), NAN)


@LAW.formula
def kurtosis(n: int, odds: float, is_logit: bool) -> float:
    return where(n > 0, bernoulli.kurtosis(odds, is_logit) / np.float64(n), NAN)


@scalar
def _ratio(k: float, flips: Flips) -> tuple[float, float]:
    n, odds, is_logit = flips
    ratio = binomial_ratio(k, (n,) + chances(odds, is_logit))
    return ratio, ratio - 1.0


@scalar
def _profile(flips: Flips) -> Profile:
    n, odds, is_logit = flips
    p, q = chances(odds, is_logit)
    return 0.0, n, binomial_mode(n, p, q), True, 4.0 + 4.0 * sqrt(n * p * q)


@scalar
def _logit_score(k: float, t: float, i: int, flips: Flips) -> float:
    n, odds, is_logit = flips
    return t - binomial_excess(*((k, n) + chances(odds, is_logit)))


_SUMS = sums_of("binomial", _log_mass, _ratio, _profile, _logit_score)
_entropy, _entropy_slope = _SUMS.entropy, _SUMS.entropy_slope


@LAW.formula
def entropy(n: int, odds: float, is_logit: bool) -> float:
    return _entropy((np.float64(n), odds, is_logit))


@routine
def _even_entropy_slope(n: float, y: float) -> float:
    """E log((K + 1)/(n - K)) - y, for K successes in n - 1 trials with a small logit y > 0.

    Each count is paired with its mirror image, which leaves a sum of positive terms.
    """
    k, mass, odds, whole, moment = floor(0.5 * n), 1.0, exp(y), 0.0, 0.0
    while k < n and mass > EPSILON * EPSILON * whole:
        lead = 2.0 * k + 1.0 - n
        gap = -expm1(-y * lead)  # the mirror image has 1 - gap times the mass
        whole += mass * where(lead == 0.0, 1.0, 2.0 - gap)
        moment += mass * gap * log1p(lead / (n - k))
        mass *= odds * ((n - 1.0 - k) / (k + 1.0))
        k += 1.0
    return moment / whole - y


@LAW.formula
def grad_entropy(n: int, odds: float, is_logit: bool) -> tuple[float]:
    spread, lean = variance(n, odds, is_logit), bernoulli.q_minus_p(odds, is_logit)
    if spread == 0.0 or lean == 0.0:
        return (times_or_zero(np.float64(n), bernoulli.grad_entropy(odds, is_logit)[0]),)
    if spread > NEARLY_NORMAL:
        by_logit = lean * entropy_elasticities(1.0 / spread, 1.0 / n)[0]
    elif abs(lean) < _NEARLY_EVEN:
        y = log_odds(odds, is_logit)
        by_logit = where(y < 0.0, -spread, spread) * _even_entropy_slope(np.float64(n), abs(y))
    else:
        by_logit = _entropy_slope(0, (np.float64(n), odds, is_logit))
    return (by_odds(by_logit, odds, is_logit),)


@LAW.formula
def fisher_information(n: int, odds: float, is_logit: bool) -> tuple[float]:
    return (times_or_zero(np.float64(n), bernoulli.fisher_information(odds, is_logit)[0]),)


register_fit(Binomial, Method(COUNTS, start=trials_start, closed=True))


scipy_names(binom=lambda n, p: Binomial(n, p))
scipy_classes(Binomial=lambda x: Binomial(number(x.n), number(x.p)))
