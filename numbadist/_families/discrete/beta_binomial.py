"""The beta-binomial distribution."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._core.declaration import Between, Parameter
from numbadist._core.discrete import extreme
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.parametric import ENUMERABLE
from numbadist._core.scipy_names import scipy_names
from numbadist._families.discrete.binomial import binomial_mode
from numbadist._families.discrete.counts import (
    COUNT,
    NEARLY_CERTAIN,
    Counts,
    count_rule,
    is_count,
    skewed_guess,
)
from numbadist._families.discrete.trials import success_share
from numbadist._fit import COUNTS, Method, Params, Sample, moments, register_fit
from numbadist._math.beta import digamma_gap_excess, imbalance
from numbadist._math.differences import log_gamma_cross
from numbadist._math.elementary import (
    HUGE,
    LOG_2,
    TINY,
    log,
    log1p,
    log_of_normal,
    maximum,
    minimum,
)
from numbadist._math.masses import (
    factorial_error,
    factorial_spread,
    log_of_mass,
    shape_parts,
    table_deviance,
)
from numbadist._math.primitives import NAN, floor, int64, sqrt, where
from numbadist._math.sums import Profile, sums_of
from numbadist._math.tail import Tail, TailGradient
from numbadist._rng.noise import NORMAL, UNIFORM, WORD
from numbadist._rng.xoroshiro import Stream, Word
from numbadist._samplers.beta import beta_shares
from numbadist._samplers.binomial import (
    binomial_attempt,
    binomial_draw,
    binomial_finish,
    rarer_side,
    successes,
)
from numbadist._samplers.gamma import gamma_attempt, gamma_constants, gamma_squeeze

Mixture = tuple[float, float, float]
"""The two concentrations, and the number of trials."""


@scalar
def _has_count(a: float, b: float, n: int) -> bool:
    return is_count(n)


LAW: Law = Law("BetaBinomial", int)


@family(LAW, relation=count_rule(_has_count))
class BetaBinomial(Counts):
    r"""The beta-binomial distribution, of successes that vary more than a binomial count does.

    It is a `Binomial` whose probability of success is drawn from a `Beta` distribution.

    $$ P(X = k) = \binom{n}{k} \frac{B(k + a, n - k + b)}{B(a, b)}, \quad k = 0, \ldots, n $$

    Parameters
    ----------
    concentration1 : array_like
        The shape $a > 0$ of the beta distribution. The mean is $n a/(a + b)$.
    concentration0 : array_like
        Its shape $b > 0$. As $a + b$ grows, the distribution approaches the binomial.
    total_count : array_like
        The number of trials $n$, an integer from 0 to $2^{53}$.

    Notes
    -----
    A draw is binomial, with odds that are the ratio of two gamma draws. A large sample from one
    distribution comes from an alias table.

    SciPy's `betabinom(n, a, b)` is `BetaBinomial(a, b, n)`.

    Examples
    --------
    >>> float(BetaBinomial(1.0, 3.0, 8).mean)
    2.0
    """

    concentration1: Parameter = Parameter(POSITIVE, typical=2.5)
    concentration0: Parameter = Parameter(POSITIVE, typical=3.5)
    total_count: Parameter = Parameter(COUNT, default=1, typical=50)
    support = Between(0, "total_count")
    has_enumerate_support = ENUMERABLE

    def _draw_range(self) -> tuple[int, int]:
        return 0, extreme(self._params[2], "max")


@scalar
def _careful_variate(
    stream: Stream,
    z1: float,
    word1: Word,
    z0: float,
    word0: Word,
    u: float,
    v: float,
    a: float,
    b: float,
    n: int,
) -> tuple[int, bool]:
    first, kept1 = gamma_attempt(*((stream, z1, word1) + gamma_constants(a)))
    second, kept0 = gamma_attempt(*((stream, z0, word0) + gamma_constants(b)))
    if not (kept1 & kept0):
        return 0, False
    # From here on the chance must stay, or those that are rejected more would be drawn less.
    p, q = beta_shares(first, second)
    rare, accepted = binomial_finish(stream, u, rarer_side(n, p, q))
    return successes(rare, n, p, q) if accepted else binomial_draw(stream, n, p, q), True


@LAW.formula_with(noise=(NORMAL, WORD, NORMAL, WORD, UNIFORM, UNIFORM), fallback=_careful_variate)
def variate(
    z1: float, word1: Word, z0: float, word0: Word, u: float, v: float, a: float, b: float, n: int
) -> tuple[int, bool]:
    first, sure1 = gamma_squeeze(*((z1, word1) + gamma_constants(a)))
    second, sure0 = gamma_squeeze(*((z0, word0) + gamma_constants(b)))
    p, q = beta_shares(first, second)
    rare, accepted = binomial_attempt(u, v, rarer_side(n, p, q))
    return successes(rare, n, p, q), sure1 & sure0 & accepted


@LAW.formula
def draw(k: int, a: float, b: float, n: int) -> int:
    return k


@scalar
def _excess(k: float, m: float, a: float, b: float, unit: float) -> float:
    """How many units k falls short of its mean, in the table with rows (k, m) and (a, b)."""
    scale = where(k * b + m * a > 1e300, 2.0**-64, 1.0)
    return imbalance(k * scale, m * scale, a, b) / unit / (((k + m) + (a + b)) * scale)


@scalar
def _column(k: float, a: float) -> tuple[float, float]:
    """The error and the spread of k!·a!/(k + a)!."""
    error, spread = shape_parts(a)
    error += factorial_error(k) - factorial_error(k + a)
    spread = spread / factorial_spread(k + a) * factorial_spread(k)
    return where(k == 0.0, 0.0, error), where(k == 0.0, 1.0, spread)


@scalar
def _uncertain_log_mass(k: float, t: float, mixture: Mixture) -> float:
    """The hypergeometric mass of that same table, times what turns its factorials into Γ."""
    a, b, n = mixture
    hits, misses = k + t, (n - k) - t
    excess = _excess(k, n - k, a, b, 1.0) - t * ((a + b) / (a + b + n))
    left, right, both = _column(hits, a), _column(misses, b), _column(n, a + b)
    exponent = (both[0] - left[0] - right[0]) - table_deviance((hits, misses, a, b), excess)
    harmonic = minimum(a, b) * (maximum(a, b) / (a + b))
    tiny = harmonic < 1e-200  # a share of this could be subnormal
    lifted = harmonic * where(tiny, 2.0**64, 1.0)
    shares = log_of_normal(lifted / (a + hits) + lifted / (b + misses))
    log_mass = log_of_mass((exponent, left[1] * right[1] / both[1]))
    log_mass += shares - where(tiny, 64.0 * LOG_2, 0.0)
    return where((log_mass < where(tiny, -0.5, NEARLY_CERTAIN)) & (n > 0.0), log_mass, NAN)


@scalar
def _certain_log_prob(k: float, a: float, b: float, n: int) -> float:
    """Only an end of the support can hold most of the mass."""
    return 0.0 - log_gamma_cross(where(k == 0.0, b, a), where(k == 0.0, a, b), np.float64(n))


@LAW.formula_with(fallback=_certain_log_prob)
def log_prob(k: float, a: float, b: float, n: int) -> float:
    return _uncertain_log_mass(k, 0.0, (a, b, np.float64(n)))


@scalar
def score_in_first(k: float, m: float, a: float, b: float) -> float:
    """ψ(a + k) - ψ(a) - ψ(a + b + n) + ψ(a + b), with the logs in each ψ gathered into one."""
    # At a small a the first terms are 1/a and 1/(a + b), which cancel if b is smaller still.
    first, k, a = where((a < 0.5) & (k >= 1.0), (b / (a + b) / a, k - 1.0, a + 1.0), (0.0, k, a))
    n, change = k + m, -_excess(k, m, a, b, a)
    ratio = minimum(maximum((1.0 + k / a) * ((a + b) / (a + b + n)), TINY), HUGE)
    logarithm = where(abs(change) < 0.5, log1p(change), log(ratio))
    across = (m == 0.0) & (b < n)  # the nearer pairs of arguments are then b apart, not n
    bends = digamma_gap_excess(a, where(across, b, k))
    bends -= digamma_gap_excess(a + where(across, n, b), where(across, b, n))
    return first + (logarithm + bends)


@LAW.formula
def grad_log_prob(k: float, a: float, b: float, n: int) -> tuple[float, float]:
    return score_in_first(k, n - k, a, b), score_in_first(n - k, k, b, a)


@routine
def _log_mass(k: float, t: float, mixture: Mixture) -> float:
    a, b, n = mixture
    log_mass = _uncertain_log_mass(k, t, mixture)
    return log_mass if log_mass == log_mass else _certain_log_prob(k, a, b, int64(n))


@scalar
def _ratio(k: float, mixture: Mixture) -> tuple[float, float]:
    a, b, n = mixture
    ratio = (n - k) / (k + 1.0) * ((k + a) / ((n - k - 1.0) + b))
    return ratio, ratio - 1.0


@scalar
def _profile(mixture: Mixture) -> Profile:
    """The mass rises from k to k + 1 where (n - k)(a - 1) exceeds (k + 1)(b - 1)."""
    a, b, n = mixture
    hollow = (a < 1.0) & (b < 1.0)
    turn = where(a > b, n, 0.0)
    if hollow or minimum(a, b) > 1.0:
        x, y = (a - 1.0) / ((a - 1.0) + (b - 1.0)), (b - 1.0) / ((a - 1.0) + (b - 1.0))
        turn = minimum(binomial_mode(n, x, y), maximum(n - where(hollow, 1.0, 0.0), 0.0))
    return 0.0, n, turn, not hollow, n + 1.0


@routine
def _either_score(k: float, t: float, i: int, mixture: Mixture) -> float:
    a, b, n = mixture
    hits, misses = k + t, (n - k) - t
    return score_in_first(*where(i == 0, (hits, misses, a, b), (misses, hits, b, a)))


_tail, _entropy, _tail_gradient, _entropy_slope = sums_of(
    "beta_binomial", _log_mass, _ratio, _profile, _either_score, parameters=2
)


@LAW.formula
def tail(x: float, a: float, b: float, n: int) -> Tail:
    return _tail(floor(x), mean(a, b, n), (a, b, np.float64(n)))


@LAW.formula
def grad_tail(x: float, a: float, b: float, n: int) -> TailGradient:
    smaller, by_a, by_b = _tail_gradient(floor(x), mean(a, b, n), (a, b, np.float64(n)))
    return smaller, (by_a, by_b)


@LAW.formula
def guess(level: float, upper: bool, a: float, b: float, n: int) -> float:
    lean = (b - a) / (a + b) * ((a + b + 2.0 * n) / (a + b + 2.0))
    return skewed_guess(level, upper, mean(a, b, n), variance(a, b, n), lean)


@LAW.formula
def mean(a: float, b: float, n: int) -> float:
    return n * (a / (a + b))


@LAW.formula
def mode(a: float, b: float, n: int) -> float:
    turn, peaked = _profile((a, b, np.float64(n)))[2:4]
    return turn if peaked else where(a > b, np.float64(n), 0.0)


@scalar
def _inflated_count(a: float, b: float, n: int) -> float:
    return n * ((a + b + n) / (a + b + 1.0))


@LAW.formula
def variance(a: float, b: float, n: int) -> float:
    deviation = stddev(a, b, n)
    shares = (a / (a + b)) * (b / (a + b))
    return where(shares >= TINY, _inflated_count(a, b, n) * shares, deviation * deviation)


@LAW.formula
def stddev(a: float, b: float, n: int) -> float:
    return sqrt(_inflated_count(a, b, n)) * (sqrt(a) * sqrt(b) / (a + b))


@LAW.formula
def entropy(a: float, b: float, n: int) -> float:
    return _entropy((a, b, np.float64(n)))


@LAW.formula
def grad_entropy(a: float, b: float, n: int) -> tuple[float, float]:
    return _entropy_slope(0, (a, b, np.float64(n))), _entropy_slope(1, (a, b, np.float64(n)))


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """The variance is the binomial's times 1 + (n - 1)/(a + b + 1)."""
    if "total_count" not in known:
        return {"total_count": sample.most}
    n, p = known["total_count"], np.clip(success_share(sample, known), 1e-12, 1 - 1e-12)
    if "concentration1" in known:
        return {"concentration0": known["concentration1"] * (1 - p) / p}
    if "concentration0" in known:
        return {"concentration1": known["concentration0"] * p / (1 - p)}
    inflation = moments(sample, sample.x)[1] ** 2 / (n * p * (1 - p))
    total = np.maximum((n - 1) / np.maximum(inflation - 1, 0.05) - 1, 0.1)
    return {"concentration1": p * total, "concentration0": (1 - p) * total}


register_fit(BetaBinomial, Method(COUNTS, start=_fit_start))


scipy_names(betabinom=lambda n, a, b: BetaBinomial(a, b, n))
