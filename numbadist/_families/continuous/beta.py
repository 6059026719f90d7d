"""The beta distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.continuous.gamma_based import GammaBased, declare_gamma_variates
from numbadist._families.continuous.logit_of_beta import beta_images
from numbadist._fit import Method, Params, Sample, moments, register_fit
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Expectations, Offered
from numbadist._math.beta import (
    Shares,
    beta_entropy,
    beta_log_step,
    beta_norm,
    binomial_kernel,
    digamma_gap,
    far_binomial_kernel,
    shares_of,
)
from numbadist._math.beta_slopes import beta_tail_gradient, beta_velocities
from numbadist._math.elementary import (
    HUGE,
    LOG_2,
    exp,
    exp_over,
    log,
    log1p,
    log_of_normal,
    maximum,
    times_or_zero,
)
from numbadist._math.incomplete_beta import beta_odds_quantile, beta_tail
from numbadist._math.masses import factorial_error
from numbadist._math.odds import inside_unit_interval
from numbadist._math.primitives import NAN, like, muladd, sqrt, where
from numbadist._math.single import (
    LARGEST_SHAPE,
    gamma_norm,
    place_of,
    placed,
    shift_of,
    shifted_log2_1p,
)
from numbadist._math.tables import STIRLING_FROM
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.trigamma import trigamma, trigamma_excess, trigamma_gap
from numbadist._samplers.beta import beta_shares
from numbadist._samplers.gamma import gamma_constants

LAW: Law = Law("Beta")


@family(LAW)
class Beta(GammaBased):
    r"""The beta distribution, of a proportion or an unknown probability.

    $$ f(x) = \frac{x^{a - 1} (1 - x)^{b - 1}}{B(a, b)}, \quad 0 \le x \le 1 $$

    Parameters
    ----------
    concentration1 : array_like
        The shape $a > 0$, which moves the mass toward 1. The mean is $a/(a + b)$.
    concentration0 : array_like
        The shape $b > 0$, which moves the mass toward 0.

    Notes
    -----
    A draw is $G_a/(G_a + G_b)$ for two gamma variables, computed from their logarithms where they
    are tiny. A draw that would round to 0 or 1 becomes the nearest float inside the interval.

    If both shapes are at most 1, `mode` is the end at which the density grows faster, and NaN for
    the uniform distribution.

    SciPy's `beta(a, b)` is `Beta(a, b)`.

    Examples
    --------
    >>> print(f"{Beta(0.02, 75.0).icdf(0.004):.6e}")
    9.709019e-123
    """

    concentration1: Parameter = Parameter(POSITIVE, typical=2.5)
    concentration0: Parameter = Parameter(POSITIVE, typical=4.0)
    support = constraints.unit_interval
    _UNBOOSTED_FROM = (1.0, 1.0)


@scalar
def pair_constants(a: float, b: float) -> tuple[float, float, float, float, float, float]:
    return gamma_constants(a) + gamma_constants(b)


declare_gamma_variates(LAW, pair_constants, count=2, float32_safe=True)


@LAW.formula
def draw(gammas: tuple[float, float, float, float], a: float, b: float) -> float:
    return inside_unit_interval(beta_shares(gammas[:2], gammas[2:])[0])


@scalar
def odds_shares(gammas: tuple[float, float, float, float]) -> Shares:
    """A draw's x and 1 - x, with their logs, which keep their digits where the draw does not."""
    g, s, h, t = gammas
    ratio, lead = np.float64(g) / h, maximum(np.float64(s), -HUGE) - maximum(np.float64(t), -HUGE)
    return shares_of(ratio * exp(lead), log(ratio) + lead)


@LAW.formula
def pullback(
    upstream: float, gammas: tuple[float, float, float, float], a: float, b: float
) -> tuple[float, float]:
    shares = odds_shares(gammas)
    by_a, by_b = beta_velocities(np.float64(a), np.float64(b), shares, False)
    weight = upstream * shares[0] * shares[1]
    return like(times_or_zero(weight, by_a), a), like(times_or_zero(weight, by_b), a)


@scalar
def _log_norm(a: float, b: float) -> tuple[float]:
    return (beta_norm(a, b),)


@scalar
def _far_log_prob(x: float, a: float, b: float, log_norm: float) -> float:
    return far_binomial_kernel(a - 1.0, b - 1.0, (x, 1.0 - x, log(x), log1p(-x))) + log_norm


@LAW.formula_with(prepare=_log_norm, fallback=_far_log_prob)
def log_prob(x: float, a: float, b: float, log_norm: float) -> float:
    return binomial_kernel(a - 1.0, b - 1.0, x, 1.0 - x) + log_norm


@scalar
def _single_constants(
    a: float, b: float
) -> tuple[float, float, float, float, float, float, float, float]:
    """Both logs are measured from x = (a + 1)/(a + b + 2), where Stirling's formula cancels."""
    total, pool = a + b, a + b + 2.0
    up, down = pool / (a + 1.0), pool / (b + 1.0)
    spread = up * down * sqrt(up * down / pool) * (b / total)
    rest = (total + 0.5) * log_of_normal((total + 1.0) / pool) + 1.0
    rest += factorial_error(total + 1.0) - factorial_error(b + 1.0)
    norm = where(b <= LARGEST_SHAPE, gamma_norm(a, spread) + rest, NAN)
    centre = place_of((a + 1.0) / pool, 1.0)[:2]
    return centre + (up, down, a - 1.0, b - 1.0) + shift_of(a - 1.0, norm, a < 0.5)


@LAW.formula_with(prepare=_single_constants)
def single_log_prob(
    x: float,
    head: float,
    rest: float,
    up: float,
    down: float,
    k: float,
    m: float,
    shift: float,
    norm: float,
) -> float:
    excess = placed(x, head, rest, 1.0)
    rising = shifted_log2_1p(x * up, excess * up, shift)
    falling = shifted_log2_1p((1.0 - x) * down, -excess * down, 0.0)
    return muladd(LOG_2, muladd(k, rising, m * falling), norm)


@LAW.formula
def far_prob(x: float, a: float, b: float) -> float:
    log_step = beta_log_step(a, b, (x, 1.0 - x, log(x), log1p(-x)))
    return exp_over(log_step + log(a), x * (1.0 - x))


@scalar
def _gaps(a: float, b: float) -> tuple[float, float]:
    return digamma_gap(a, b), digamma_gap(b, a)


@LAW.formula_with(prepare=_gaps)
def grad_log_prob(x: float, a: float, b: float, gap_a: float, gap_b: float) -> tuple[float, float]:
    return log(x) + gap_a, log1p(-x) + gap_b


@LAW.formula
def grad_x(x: float, a: float, b: float) -> float:
    return where(a == 1.0, 0.0, (a - 1.0) / x) - where(b == 1.0, 0.0, (b - 1.0) / (1.0 - x))


@LAW.formula
def tail(x: float, a: float, b: float) -> Tail:
    return beta_tail(a, b, x, 1.0 - x, log(x), log1p(-x))[0]


@LAW.formula
def grad_tail(x: float, a: float, b: float) -> TailGradient:
    shares = x, 1.0 - x, log(x), log1p(-x)
    smaller, by_a, by_b, by_log_odds = beta_tail_gradient(a, b, shares, False)
    return smaller, (by_a, by_b, by_log_odds / x / (1.0 - x))


@LAW.formula
def quantile(p: float, upper: bool, a: float, b: float) -> float:
    return shares_of(*beta_odds_quantile(a, b, p, upper, NAN))[0]


@LAW.formula
def mean(a: float, b: float) -> float:
    return a / (a + b)


@LAW.formula
def mode(a: float, b: float) -> float:
    k, m = maximum(a - 1.0, 0.0), maximum(b - 1.0, 0.0)
    end = where((a == 1.0) & (b == 1.0), NAN, where(a > b, 1.0, 0.0))
    return where(k + m > 0.0, k / (k + m), end)


@LAW.formula
def stddev(a: float, b: float) -> float:
    return sqrt(a) * sqrt(b) / (a + b) / sqrt(a + b + 1.0)


@LAW.formula
def skewness(a: float, b: float) -> float:
    return 2.0 * ((b - a) / (sqrt(a) * sqrt(b))) * (sqrt(a + b + 1.0) / (a + b + 2.0))


@LAW.formula
def kurtosis(a: float, b: float) -> float:
    n, skew = a + b, skewness(a, b)
    return 1.5 * skew * skew * ((n + 2.0) / (n + 3.0)) - 6.0 / (n + 3.0)


@LAW.formula
def entropy(a: float, b: float) -> float:
    return beta_entropy(a, b)


@scalar
def _entropy_slope(a: float, b: float) -> float:
    """(1 - a)·ψ'(a) + (a + b - 2)·ψ'(a + b). For large a, ±1 is cancelled by hand."""
    n, own, pooled = a + b, trigamma_excess(a), trigamma_excess(a + b)
    small = ((1.0 - a) * (1.0 + own) + (n - 2.0) * (1.0 + pooled) * (a / n)) / a
    return where(a < STIRLING_FROM, small, pooled - own + trigamma(a) - 2.0 * trigamma(n))


@LAW.formula
def grad_entropy(a: float, b: float) -> tuple[float, float]:
    return _entropy_slope(a, b), _entropy_slope(b, a)


@LAW.formula
def fisher_information(a: float, b: float) -> tuple[float, float, float]:
    return trigamma_gap(a, b), -trigamma(a + b), trigamma_gap(b, a)


Beta._IMAGES = beta_images(Beta)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    mean, deviation = moments(sample, sample.x)
    rest = sample.mean(1 - sample.x)
    if "concentration1" in known:
        return {"concentration0": known["concentration1"] * rest / mean}
    if "concentration0" in known:
        return {"concentration1": known["concentration0"] * mean / rest}
    total = np.maximum(mean / deviation * rest / deviation - 1, 1e-2)
    return {"concentration1": mean * total, "concentration0": rest * total}


register_fit(Beta, Method(start=_fit_start, interior=True))


# Divergences


class _Expectations(Expectations, family=Beta):
    needs = "mean_log", "mean_log_rest"
    concentration1: Dual
    concentration0: Dual

    def mean(self) -> Dual:
        return 1.0 / (1.0 + self.concentration0 / self.concentration1)

    def stddev(self) -> Dual:
        a, b = self.concentration1, self.concentration0
        return duals.root(a) * duals.root(b) / (a + b) / duals.root(a + b + 1.0)

    def mean_log(self) -> Dual:
        return -duals.digamma_gap(self.concentration1, self.concentration0)

    def cross_entropy(self, p: Offered) -> Dual:
        a, b = self.concentration1, self.concentration0
        return duals.log_beta(a, b) + (1.0 - a) * p.mean_log() + (1.0 - b) * p.mean_log_rest()


scipy_names(
    arcsine=lambda: Beta(0.5, 0.5), beta=lambda a, b: Beta(a, b), powerlaw=lambda a: Beta(a, 1.0)
)
