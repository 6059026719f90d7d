"""The F distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.continuous.beta import odds_shares, pair_constants
from numbadist._families.continuous.gamma_based import GammaBased, declare_gamma_variates
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._math.beta import (
    Shares,
    beta_log_step,
    beta_norm,
    binomial_kernel,
    digamma_gap_excess,
    far_binomial_kernel,
    log_odds_entropy,
    shares_of,
)
from numbadist._math.beta_slopes import beta_tail_gradient, beta_velocities, shape_score
from numbadist._math.elementary import (
    HUGE,
    TINY,
    exp,
    exp_over,
    finite_positive,
    log,
    maximum,
    times_or_zero,
)
from numbadist._math.gamma import digamma_parts
from numbadist._math.incomplete_beta import beta_odds_quantile, beta_tail
from numbadist._math.log_newton import Root
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.trigamma import (
    trigamma_bend,
    trigamma_bend_gap,
    trigamma_excess,
    trigamma_excess_gap,
)
from numbadist._math.unit import log_standard

LAW: Law = Law("FisherSnedecor")


@family(LAW)
class FisherSnedecor(GammaBased):
    r"""The F distribution, of the ratio of two variance estimates, as in the analysis of variance.

    It is the distribution of $(U_1/d_1)/(U_2/d_2)$ for independent chi-squared variables $U_1$ and
    $U_2$, which is also how it is drawn.

    $$
    f(x) = \frac{(d_1/d_2)^{d_1/2}}{B(d_1/2, d_2/2)}\, x^{d_1/2 - 1} \left(1 + \frac{d_1
    x}{d_2}\right)^{-(d_1 + d_2)/2}, \quad x \ge 0
    $$

    Parameters
    ----------
    df1 : array_like
        The degrees of freedom $d_1 > 0$ of the numerator.
    df2 : array_like
        The degrees of freedom $d_2 > 0$ of the denominator.

    Notes
    -----
    A moment that diverges is infinite, and the mode is 0 for $d_1 \le 2$. For both, torch gives
    NaN.

    SciPy's `f(dfn, dfd)` is `FisherSnedecor(dfn, dfd)`.

    Examples
    --------
    >>> float(FisherSnedecor(3.0, 4.0).mean)
    2.0
    """

    df1: Parameter = Parameter(POSITIVE, typical=5.0)
    df2: Parameter = Parameter(POSITIVE, typical=9.0)
    support = constraints.nonnegative
    _UNBOOSTED_FROM = (2.0, 2.0)


@scalar
def _is_normal(x: float) -> bool:
    return (x >= TINY) & (x <= HUGE)


@scalar
def times_ratio(root: Root, over: float, under: float) -> Root:
    """root·over/under and its log, whichever of them leaves the floats."""
    product = root[0] * (over / under)
    if _is_normal(root[0]) & _is_normal(over / under) & _is_normal(product):
        return product, log(product)
    logarithm = root[1] + log_standard(over, under, True)
    return exp(logarithm), logarithm


@scalar
def _shares(x: float, df1: float, df2: float) -> Shares:
    return shares_of(*times_ratio((x, log(x)), df1, df2))


@scalar
def ratio_constants(df1: float, df2: float) -> tuple[float, float, float, float, float, float]:
    return pair_constants(0.5 * df1, 0.5 * df2)


declare_gamma_variates(LAW, ratio_constants, count=2)


@LAW.formula
def draw(gammas: tuple[float, float, float, float], df1: float, df2: float) -> float:
    g, s, h, t = gammas
    root = where(s == t, 1.0, exp(0.5 * (s - t)))
    # A tiny df has a large g/df, and a boost that makes up for it.
    top, bottom = sqrt(g / df1), sqrt(h / df2)
    boosted = top / bottom * root
    return finite_positive(where((s == 0.0) & (t == 0.0), (g / df1) / (h / df2), boosted * boosted))


@LAW.formula
def pullback(
    upstream: float, gammas: tuple[float, float, float, float], df1: float, df2: float
) -> tuple[float, float]:
    by_a, by_b = beta_velocities(0.5 * df1, 0.5 * df2, odds_shares(gammas), True)
    weight = times_or_zero(0.5 * upstream, draw(gammas, df1, df2))
    return times_or_zero(weight, by_a), times_or_zero(weight, by_b)


@scalar
def _log_norm(df1: float, df2: float) -> tuple[float]:
    """In the shares of the odds, the density is that of Beta(a, b + 2) times a constant."""
    a, b = 0.5 * df1, 0.5 * df2
    constant = log_standard(a, a + b, True) + log((b + 1.0) / (a + b + 1.0))
    return (beta_norm(a, b + 2.0) + constant,)


@scalar
def _powers(df1: float, df2: float) -> tuple[float, float]:
    return 0.5 * df1 - 1.0, (0.5 * df2 + 2.0) - 1.0  # rounded as `beta_norm` rounds them


@scalar
def _far_log_prob(x: float, df1: float, df2: float, log_norm: float) -> float:
    if x == 0.0:
        return where(df1 == 2.0, 0.0, (2.0 - df1) * INF)
    k, m = _powers(df1, df2)
    return far_binomial_kernel(k, m, _shares(x, df1, df2)) + log_norm


@LAW.formula_with(prepare=_log_norm, fallback=_far_log_prob)
def log_prob(x: float, df1: float, df2: float, log_norm: float) -> float:
    (k, m), odds = _powers(df1, df2), x * where(df1 / df2 >= TINY, df1 / df2, NAN)
    rest = 1.0 / (1.0 + odds)
    return binomial_kernel(k, m, odds * rest, rest) + log_norm


@LAW.formula
def far_prob(x: float, df1: float, df2: float) -> float:
    log_step = beta_log_step(0.5 * df1, 0.5 * df2, _shares(x, df1, df2))
    return exp_over(log_step + log(0.5 * df1), x)


@scalar
def _gaps(df1: float, df2: float) -> tuple[float, float]:
    return digamma_gap_excess(0.5 * df1, 0.5 * df2), digamma_gap_excess(0.5 * df2, 0.5 * df1)


@LAW.formula_with(prepare=_gaps)
def grad_log_prob(
    x: float, df1: float, df2: float, gap1: float, gap2: float
) -> tuple[float, float]:
    a, b, (share, rest, log_share, log_rest) = 0.5 * df1, 0.5 * df2, _shares(x, df1, df2)
    excess = excess_at(x, a, b, share, rest)
    by_a, by_b = shape_score(a, b, excess, log_share), shape_score(b, a, -excess, log_rest)
    return 0.5 * (gap1 + by_a), 0.5 * (gap2 + by_b)


@scalar
def excess_at(x: float, a: float, b: float, share: float, rest: float) -> float:
    """b·share - a·rest, from whichever of the two has not underflowed."""
    return where(share < rest, a * rest * (x - 1.0), b * share * ((x - 1.0) / x))


@LAW.formula
def grad_x(x: float, df1: float, df2: float) -> float:
    a, b, (share, rest, _, _) = 0.5 * df1, 0.5 * df2, _shares(x, df1, df2)
    at_zero = where(a == 1.0, -(b + 1.0) / b, (a - 1.0) * INF)
    return where(x > 0.0, ((a - 1.0) * rest - (b + 1.0) * share) / x, at_zero)


@LAW.formula
def tail(x: float, df1: float, df2: float) -> Tail:
    return beta_tail(*((0.5 * df1, 0.5 * df2) + _shares(x, df1, df2)))[0]


@LAW.formula
def grad_tail(x: float, df1: float, df2: float) -> TailGradient:
    shares = _shares(x, df1, df2)
    smaller, by_a, by_b, by_log_x = beta_tail_gradient(0.5 * df1, 0.5 * df2, shares, True)
    return smaller, (0.5 * by_a, 0.5 * by_b, by_log_x / x)


@LAW.formula
def quantile(p: float, upper: bool, df1: float, df2: float) -> float:
    return times_ratio(beta_odds_quantile(0.5 * df1, 0.5 * df2, p, upper, NAN), df2, df1)[0]


@LAW.formula
def mean(df1: float, df2: float) -> float:
    return where(df2 > 2.0, df2 / (df2 - 2.0), INF)


@LAW.formula
def mode(df1: float, df2: float) -> float:
    return maximum(df1 - 2.0, 0.0) / df1 * (df2 / (df2 + 2.0))


@LAW.formula
def stddev(df1: float, df2: float) -> float:
    relative = 2.0 / (df2 - 4.0) + 2.0 / df1 * ((df2 - 2.0) / (df2 - 4.0))
    return where(df2 > 4.0, mean(df1, df2) * sqrt(relative), INF)


@LAW.formula
def skewness(df1: float, df2: float) -> float:
    n = df1 + (df2 - 2.0)
    value = (df1 + n) / (sqrt(df1) * sqrt(n)) * (sqrt(8.0 * (df2 - 4.0)) / (df2 - 6.0))
    return where(df2 > 6.0, value, where(df2 > 4.0, INF, NAN))


@LAW.formula
def kurtosis(df1: float, df2: float) -> float:
    skew = skewness(df1, df2)
    value = 12.0 / (df2 - 8.0) + 1.5 * skew * skew * ((df2 - 6.0) / (df2 - 8.0))
    return where(df2 > 8.0, value, where(df2 > 4.0, INF, NAN))


@scalar
def mean_log_ratio(a: float) -> float:
    """ψ(a) - log a, the mean log of a gamma variate over its mean."""
    z, remainder = digamma_parts(a)
    return log(z / a) + remainder


@LAW.formula
def entropy(df1: float, df2: float) -> float:
    a, b = 0.5 * df1, 0.5 * df2
    return log_odds_entropy(a, b) + (mean_log_ratio(a) - mean_log_ratio(b))


@scalar
def _entropy_slope(a: float, b: float, sign: float) -> float:
    """`sign` is that of `mean_log_ratio(a)` in the entropy."""
    small = (a * trigamma_excess(a + b) + (sign - a) * trigamma_excess(a)) / a
    return where(a < 1.0, small, sign * trigamma_excess(a) / a - trigamma_excess_gap(a, b))


@LAW.formula
def grad_entropy(df1: float, df2: float) -> tuple[float, float]:
    a, b = 0.5 * df1, 0.5 * df2
    return 0.5 * _entropy_slope(a, b, 1.0), 0.5 * _entropy_slope(b, a, -1.0)


@scalar
def _information(a: float, b: float) -> float:
    """ψ'(a) - ψ'(n) - 2b/(a·n) + b/(a·(n + 1)) for n = a + b, with nothing left to cancel."""
    n = a + b
    return trigamma_bend_gap(a, b) + 0.5 * (b / n) * ((b + 1.0 + a / n) / (n + 1.0)) / a / a


@LAW.formula
def fisher_information(df1: float, df2: float) -> tuple[float, float, float]:
    a, b = 0.5 * df1, 0.5 * df2
    shared = (0.5 * (a + b - 1.0) / (a + b + 1.0) - trigamma_bend(a + b)) / (a + b) / (a + b)
    return 0.25 * _information(a, b), 0.25 * shared, 0.25 * _information(b, a)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """With both equal to df, the variance of log x is about 4/df + 4/df²."""
    variance = sample.root_mean_square(np.log(sample.x)) ** 2
    df = (2 + 2 * np.sqrt(1 + variance)) / variance
    return {"df1": df, "df2": df}


register_fit(FisherSnedecor, Method(start=_fit_start, interior=True))


scipy_names(f=lambda dfn, dfd: FisherSnedecor(dfn, dfd))
