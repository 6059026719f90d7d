"""The negative binomial law, in each of the ways that its parameters may be given."""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._core.domains import Relation
from numbadist._core.law import Law
from numbadist._families.discrete.counts import (
    MOST,
    NEARLY_NORMAL,
    entropy_elasticities,
    skewed_guess,
)
from numbadist._math.beta import digamma_gap, digamma_gap_excess, imbalance, shares_of
from numbadist._math.beta_slopes import beta_tail_gradient
from numbadist._math.elementary import (
    EPSILON,
    EULER,
    HUGE,
    LOG_2,
    LOG_SQRT_2PI,
    PI,
    TINY,
    exp,
    log,
    log_of_normal,
    maximum,
    minimum,
    times_exp,
    xlogy,
)
from numbadist._math.incomplete_beta import beta_tail
from numbadist._math.masses import deviance, factorial_error, shape_parts, shortfall
from numbadist._math.odds import by_odds, chances, log_chances, logit
from numbadist._math.primitives import INF, NAN, floor, sqrt, where
from numbadist._math.removable import exprel
from numbadist._math.small_logit import even_excess, even_mass, even_tail, is_nearly_even
from numbadist._math.sums import Profile, sums_of
from numbadist._math.tail import Tail, TailGradient
from numbadist._rng.noise import NORMAL, UNIFORM, WORD
from numbadist._rng.xoroshiro import Stream, Word
from numbadist._samplers.gamma import GammaVariate, gamma_attempt, gamma_constants, gamma_squeeze
from numbadist._samplers.poisson import (
    EXACT_UP_TO,
    REJECTION_FROM,
    poisson_draw,
    poisson_inversion,
    poisson_mixed_attempt,
)

_WAYS: Any = range(4)  # a form's flags are declared as bools
BY_PROBS, BY_LOGITS, BY_COMPLEMENT, BY_MEAN = _WAYS
"""The parameters are (r, p), (r, logit p), (r, 1 - p) or (mean, r)."""

Given = tuple[float, float, int]
_SPARSE = 1e-40
_FEW = 4096
_STIELTJES_1 = -0.07281584548367673


def moments_of(first: Any, second: Any, way: int) -> tuple[Any, Any]:
    """The mean, and the variance over the mean, of numbers or arrays."""
    if way == BY_MEAN:
        return first, 1 + first / second
    if way == BY_LOGITS:
        root = np.exp(0.5 * second)
        return first * root * root, 1 + root * root
    p, q = (second, 1 - second) if way == BY_PROBS else (1 - second, second)
    return first * p / q, 1 / q


@scalar
def _is_in_range(first: float, second: float, way: int) -> bool:
    """With room for a mean that was checked in single precision."""
    r, _, _, mean = _parts((first, second, way))
    return ((r == 0.0) | (r >= 1e-300)) & (mean <= 1.001 * MOST)


def mean_rule(way: int, count: str) -> Relation:
    def holds(r: Any, odds: Any) -> Any:
        with np.errstate(over="ignore"):
            if type(r) is np.ndarray and r.size > _FEW and np.size(odds):
                # The mean is monotone in each parameter, so extremes may vouch for a whole batch.
                worst = np.min(odds) if way == BY_COMPLEMENT else np.max(odds)
                if r.min() >= 1e-300 and 0 <= moments_of(r.max(), worst, way)[0] <= 0.5 * MOST:
                    return np.True_
            return ((r == 0) | (r >= 1e-300)) & (moments_of(r, odds, way)[0] <= MOST)

    rule = f"the mean must be at most 2**53, and a positive {count} at least 1e-300"
    return Relation(rule, holds, _is_in_range)


LAW: Law = Law("NegativeBinomial", int)


@scalar
def _parts(given: Given) -> tuple[float, float, float, float]:
    """r, p, q = 1 - p, and the mean."""
    first, second, way = given
    if way == BY_MEAN:
        return second, first / (first + second), second / (first + second), first
    p, q = chances(second, way == BY_LOGITS)
    p, q = (q, p) if way == BY_COMPLEMENT else (p, q)
    return first, p, q, where(way == BY_LOGITS, times_exp(first, second), first * p / q)


@scalar
def _log_chances(given: Given) -> tuple[float, float]:
    first, second, way = given
    if way == BY_MEAN:
        odds = first / second
        in_range = (odds >= TINY) & (odds <= HUGE)
        return shares_of(odds, where(in_range, log(odds), log(first) - log(second)))[2:]
    log_p, log_q = log_chances(second, way == BY_LOGITS)
    return (log_q, log_p) if way == BY_COMPLEMENT else (log_p, log_q)


@scalar
def _excess(k: float, given: Given) -> float:
    """rp - kq, which is how far k falls short of its share of the k + r trials."""
    r, p, q, mean = _parts(given)
    if given[2] == BY_MEAN:
        return q * (mean - k)
    lost = where(p < 0.5, (1.0 - q) - p, 0.0)  # from q, by rounding
    excess = where(p >= TINY, imbalance(k, r, p, q) - k * lost, mean - k)
    from_half = even_excess(k, r, given[1])
    return where(is_nearly_even(given[1], given[2] == BY_LOGITS), from_half, excess)


@LAW.formula
def probs(first: float, second: float, way: int) -> float:
    return _parts((first, second, way))[1]


@LAW.formula
def logits(first: float, second: float, way: int) -> float:
    return logit(second)


@scalar
def _is_always_zero(given: Given) -> bool:
    return (given[0] == 0.0) | (_log_chances(given)[0] == -INF)


@LAW.formula
def quantile_ends(first: float, second: float, way: int) -> tuple[float, float]:
    return 0.0, where(_is_always_zero((first, second, way)), 0.0, INF)


@scalar
def _rate(gamma: GammaVariate, r: float, mean: float) -> float:
    return gamma[0] / maximum(r, 1e-300) * exp(gamma[1]) * mean


@scalar
def _careful_variate(
    stream: Stream, z: float, word: Word, u: float, v: float, first: float, second: float, way: int
) -> tuple[int, bool]:
    r, _, _, mean = _parts((first, second, way))
    gamma, kept = gamma_attempt(*((stream, z, word) + gamma_constants(r)))
    if not kept:
        return 0, False
    # From here on the rate must stay, or those that are rejected more would be drawn less.
    rate = _rate(gamma, r, mean)
    return (
        poisson_inversion(u, rate) if rate < REJECTION_FROM else (poisson_draw(stream, rate), True)
    )


@LAW.formula_with(noise=(NORMAL, WORD, UNIFORM, UNIFORM), fallback=_careful_variate, retries=True)
def variate(
    z: float, word: Word, u: float, v: float, first: float, second: float, way: int
) -> tuple[int, bool]:
    r, _, _, mean = _parts((first, second, way))
    gamma, sure = gamma_squeeze(*((z, word) + gamma_constants(r)))
    rate = _rate(gamma, r, mean)
    count, accepted = poisson_mixed_attempt(u, v, rate)
    return count, sure & accepted & (rate <= EXACT_UP_TO)


@LAW.formula
def draw(k: int, first: float, second: float, way: int) -> int:
    return k


@scalar
def _near_log_mass(k: float, t: float, given: Given) -> float:
    """r/(k + r) times the binomial mass of k in k + r trials, with p and q as normal floats."""
    r, p, q, _ = _parts(given)
    hits, excess = k + t, _excess(k, given) - q * t
    deviances = deviance(hits, maximum(p, TINY) * (1.0 + r / hits), excess)
    deviances += deviance(r, q * (1.0 + hits / r), -excess)
    errors = factorial_error(hits + r) - factorial_error(hits) - shape_parts(r)[0]
    root = minimum(sqrt(hits) * sqrt(hits / maximum(r, 1.0) + minimum(r, 1.0)), HUGE)
    norm = where(r < 1.0, log(r), -LOG_SQRT_2PI) - log_of_normal(root)
    return where(hits == 0.0, 0.0, errors + norm) - deviances


@routine
def _log_mass(k: float, t: float, given: Given) -> float:
    r, p, q, _ = _parts(given)
    log_mass = _near_log_mass(k, t, given)
    if minimum(p, q) >= TINY:
        return log_mass
    log_p, log_q = _log_chances(given)
    return r * log_q if k == 0.0 and q < TINY else log_mass + xlogy(k + t, shortfall(log_p))


@scalar
def _far_log_prob(k: float, first: float, second: float, way: int) -> float:
    return _log_mass(k, 0.0, (first, second, way))


@LAW.formula_with(fallback=_far_log_prob)
def log_prob(k: float, first: float, second: float, way: int) -> float:
    _, p, q, _ = _parts((first, second, way))
    return where(minimum(p, q) >= TINY, _near_log_mass(k, 0.0, (first, second, way)), NAN)


@LAW.formula
def far_prob(k: float, first: float, second: float, way: int) -> float:
    if not (is_nearly_even(second, way == BY_LOGITS) and first >= EPSILON):
        return NAN
    return even_mass(k, first, second) * (first / (k + first))


@scalar
def _concentration_score(k: float, mean: float, r: float) -> float:
    """At a fixed mean it is of order 1/r², so the terms of order 1/r are cancelled by hand.

    That at 1 is also of the order of the mean, so it is taken as a step from that at 0.
    """
    step, k = where(k == 1.0, (mean / (mean + r) / r, 0.0), (0.0, k))
    subnormal = (k + r) / (mean + r) < TINY
    ratio = (k + r) * where(subnormal, 2.0**64, 1.0) / (mean + r)
    misfit = deviance(1.0, ratio, (k - mean) / (mean + r)) + where(subnormal, 64.0 * LOG_2, 0.0)
    return digamma_gap_excess(r, k) - misfit + step


@LAW.formula
def grad_log_prob(k: float, first: float, second: float, way: int) -> tuple[float, float]:
    given = first, second, way
    (r, p, q, mean), surplus = _parts(given), 0.0 - _excess(k, given)
    if way == BY_MEAN:
        return where(k == 0.0, -q, surplus / mean), _concentration_score(k, mean, r)
    by_count = where(k == 0.0, 0.0, digamma_gap(r, k)) + _log_chances(given)[1]
    return by_count, where(way == BY_LOGITS, surplus, where(k == 0.0, -r / q, surplus / (p * q)))


@LAW.formula
def tail(x: float, first: float, second: float, way: int) -> Tail:
    given = first, second, way
    if _is_always_zero(given):
        return 1.0, -INF, True
    (r, p, q, _), (log_p, log_q) = _parts(given), _log_chances(given)
    if x + r > HUGE:  # p is then so small that the next mass is the whole tail
        return 1.0, _log_mass(x, 1.0, given), True
    found = beta_tail(r, floor(x) + 1.0, q, p, log_q, log_p)
    return even_tail(found, r, floor(x) + 1.0, -second, q, p) if way == BY_LOGITS else found[0]


@scalar
def _slope_past_zero(mean: float, r: float, p: float, log_q: float) -> float:
    """That of log(1 - qʳ) in r. It is of the order of the mean, and the general form cancels."""
    relative = where(p < EPSILON, 0.5 * p, _concentration_score(0.0, mean, r) / log_q)
    return relative / (r * exprel(-r * log_q))


@LAW.formula
def grad_tail(x: float, first: float, second: float, way: int) -> TailGradient:
    given, k = (first, second, way), floor(x)
    (r, p, q, _), (log_p, log_q) = _parts(given), _log_chances(given)
    if _is_always_zero(given):  # the sf is 0, but the cdf at 0 is still that one mass
        return (1.0, 0.0, False), where(k == 0.0, grad_log_prob(k, first, second, way), (0.0, 0.0))
    if x + r > HUGE:
        return (1.0, -INF, True), grad_log_prob(k, first, second, way)
    smaller, by_r, _, by_log_odds = beta_tail_gradient(
        r, k + 1.0, (q, p, log_q, log_p), way == BY_MEAN
    )
    if way == BY_MEAN and k == 0.0 and smaller[2]:
        by_r = _slope_past_zero(first, r, p, log_q)
    return smaller, _as_given(by_r, -by_log_odds, given)


@scalar
def _as_given(by_r: float, by_logit: float, given: Given) -> tuple[float, float]:
    """`by_r` is at a fixed mean if the mean was given, and otherwise at a fixed p."""
    first, second, way = given
    if way == BY_MEAN:
        return by_logit / first, by_r
    return by_r, by_odds(by_logit, second, way == BY_LOGITS)


@LAW.formula
def guess(level: float, upper: bool, first: float, second: float, way: int) -> float:
    _, p, q, mean = _parts((first, second, way))
    return minimum(skewed_guess(level, upper, mean, mean / q, (1.0 + p) / q), 1e3 * mean + 1e3)


@LAW.formula
def mean(first: float, second: float, way: int) -> float:
    return _parts((first, second, way))[3]


@LAW.formula
def mode(first: float, second: float, way: int) -> float:
    r, p, q, mean = _parts((first, second, way))
    return where(r > 1.0, floor(where(p >= TINY, (r - 1.0) * p / q, mean)), 0.0)


@LAW.formula
def variance(first: float, second: float, way: int) -> float:
    _, _, q, mean = _parts((first, second, way))
    return mean / q


@LAW.formula
def stddev(first: float, second: float, way: int) -> float:
    given = first, second, way
    (r, _, q, mean), (log_p, log_q) = _parts(given), _log_chances(given)
    if minimum(mean, q) >= TINY:
        return sqrt(mean) / sqrt(q)
    return exp(0.5 * (log(r) + log_p) - log_q)


@LAW.formula
def skewness(first: float, second: float, way: int) -> float:
    given = first, second, way
    (r, p, _, _), log_p = _parts(given), _log_chances(given)[0]
    root = where(p >= TINY, 1.0 / sqrt(p), exp(-0.5 * log_p))
    return where((r > 0.0) & (log_p > -INF), (1.0 + p) * root / sqrt(r), NAN)


@LAW.formula
def kurtosis(first: float, second: float, way: int) -> float:
    skew = skewness(first, second, way)
    return skew * skew + 2.0 / _parts((first, second, way))[0]


@scalar
def _ratio(k: float, given: Given) -> tuple[float, float]:
    _, p, q, mean = _parts(given)
    return (k * p + mean * q) / (k + 1.0), (q * (mean - k) - 1.0) / (k + 1.0)


@scalar
def _profile(given: Given) -> Profile:
    return 0.0, INF, mode(*given), True, 4.0 * (stddev(*given) + 1.0 / _parts(given)[2])


@routine
def _score(k: float, t: float, i: int, given: Given) -> float:
    """In r, and then in logit p."""
    by_first, by_second = grad_log_prob(*((k + t,) + given))
    by_logit = _parts(given)[2] * t - _excess(k, given)
    return where(i == 0, where(given[2] == BY_MEAN, by_second, by_first), by_logit)


_SUMS = sums_of("negative_binomial", _log_mass, _ratio, _profile, _score)
_entropy, _entropy_slope = _SUMS.entropy, _SUMS.entropy_slope


@scalar
def _sparse_entropy(r: float, span: float) -> tuple[float, float, float]:
    """The entropy over r, and the entropy's derivatives in r and in span = -log q.

    Below a q of _SPARSE, r is below 1e-24 and the mass at k > 0 is r·exp(-qk)/k, out to counts
    past any float.
    """
    log_counts = 0.5 * (span - EULER) * (span - EULER) + PI * PI / 12.0 + _STIELTJES_1
    each = span * (1.0 - log(r)) + log_counts + 1.0
    return each, each - span, xlogy(r, 1.0 - log(r) + span - EULER)


@LAW.formula
def entropy(first: float, second: float, way: int) -> float:
    given = first, second, way
    r, _, q, _ = _parts(given)
    if q > _SPARSE:
        return _entropy(given)
    return xlogy(r, _sparse_entropy(r, -_log_chances(given)[1])[0])


@LAW.formula
def grad_entropy(first: float, second: float, way: int) -> tuple[float, float]:
    given, by_mean = (first, second, way), way == BY_MEAN
    r, p, q, _ = _parts(given)
    if _is_always_zero(given):  # the entropy rises like -ε·log ε in whichever parameter is 0
        by_p = where((r > 0.0) & (way == BY_PROBS), INF, 0.0)
        return where(by_mean | (_log_chances(given)[0] > -INF), INF, 0.0), by_p
    if q <= _SPARSE:
        _, by_r, by_logit = _sparse_entropy(r, -_log_chances(given)[1])
        return _as_given(by_r - where(by_mean, by_logit / r, 0.0), by_logit, given)
    if r * p > NEARLY_NORMAL:  # the variance is rp/q², and the skewness (1 + p)/√(rp)
        by_variance, by_count = entropy_elasticities(q * q / (r * p), -1.0 / r)
        by_r = (by_count + where(by_mean, -p, 1.0) * by_variance) / r
        return _as_given(by_r, (1.0 + p) * by_variance, given)
    return _as_given(_entropy_slope(0, given), _entropy_slope(1, given), given)
