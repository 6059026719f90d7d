"""The noncentral F distribution."""

from __future__ import annotations

from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import MEAN_COUNT, POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.continuous import fisher_snedecor
from numbadist._families.continuous.fisher_snedecor import times_ratio
from numbadist._families.continuous.gamma_based import GammaBased, declare_gamma_variates
from numbadist._fit import Method, Params, Sample, moments, nonzero, register_fit
from numbadist._math.beta import beta_log_step, digamma_gap_excess, imbalance, shares_of
from numbadist._math.beta_slopes import beta_tail_gradient, shape_score
from numbadist._math.elementary import TINY, exp_over, log, times_exp
from numbadist._math.incomplete_beta import beta_tail
from numbadist._math.log_newton import Root
from numbadist._math.noncentral import Central, poisson_mixture
from numbadist._math.noncentral_entropy import Shapes
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.tail import Tail, TailGradient
from numbadist._samplers.noncentral import NONCENTRAL_NOISE, noncentral_gamma

LAW: Law = Law("NoncentralF")


@family(LAW)
class NoncentralF(GammaBased):
    r"""The noncentral F distribution, which gives the power of an analysis of variance.

    It is the distribution of $(U_1/d_1)/(U_2/d_2)$, where $U_1$ is `NoncentralChi2` and $U_2$ is an
    independent `Chi2`, which is also how it is drawn. With $y = d_1 x/(d_1 x + d_2)$,

    $$
    f(x) = \frac{1}{x} \sum_{j=0}^{\infty} \frac{e^{-\lambda/2} (\lambda/2)^j}{j!} \frac{y^{d_1/2 +
    j} (1 - y)^{d_2/2}}{B(d_1/2 + j, d_2/2)}, \quad x > 0
    $$

    Parameters
    ----------
    df1 : array_like
        The degrees of freedom $d_1 > 0$ of the numerator.
    df2 : array_like
        The degrees of freedom $d_2 > 0$ of the denominator.
    noncentrality : array_like
        The noncentrality $\lambda$ of the numerator, from 0 to $2^{53}$.

    Notes
    -----
    Densities and tail probabilities are computed from this Poisson mixture. A moment that diverges
    is infinite.

    SciPy's `ncf(dfn, dfd, nc)` is `NoncentralF(dfn, dfd, nc)`.

    Examples
    --------
    >>> float(NoncentralF(2.0, 4.0, 3.0).mean)
    5.0
    """

    df1: Parameter = Parameter(POSITIVE, typical=3.0)
    df2: Parameter = Parameter(POSITIVE, typical=9.0)
    noncentrality: Parameter = Parameter(MEAN_COUNT, typical=4.0)
    support = constraints.nonnegative
    _UNBOOSTED_FROM = (2.0, 2.0)


@scalar
def _log_step(a: float, b: float, odds: Root) -> float:
    return beta_log_step(a, b, shares_of(*odds))


@scalar
def _tail(a: float, b: float, odds: Root) -> Tail:
    return beta_tail(*((a, b) + shares_of(*odds)))[0]


@scalar
def _growth(a: float, b: float, odds: Root) -> tuple[float, float]:
    share, _, log_share, _ = shares_of(*odds)
    return (share * (a + b) if share >= TINY else times_exp(a + b, log_share)), share


@scalar
def _scores(j: float, a: float, b: float, odds: Root) -> tuple[float, float]:
    """The derivatives in a and in b of one term's log density, at a fixed value of F."""
    share, rest, log_share, log_rest = shares_of(*odds)
    c, excess = a + j, imbalance(a + j, b, share, rest)
    by_c = digamma_gap_excess(c, b) + shape_score(c, b, excess, log_share)
    by_b = digamma_gap_excess(b, c) + shape_score(b, c, -excess, log_rest)
    return by_c - excess * (j / c) / a, by_b


@scalar
def _tail_gradient(j: float, a: float, b: float, odds: Root) -> tuple[Tail, float, float, float]:
    smaller, by_c, by_b, by_log_odds = beta_tail_gradient(a + j, b, shares_of(*odds), True)
    return smaller, by_c + by_log_odds * (j / (a + j)) / a, by_b, by_log_odds


_CENTRAL = Central(_log_step, _tail, _growth, _scores, _tail_gradient)
(
    _density,
    _mixed_scores,
    _mixed_tail,
    _mixed_gradient,
    _quantile,
    _mode,
    _entropy,
    _entropy_gradient,
) = poisson_mixture(LAW.name, _CENTRAL)


@scalar
def _shapes(df1: float, df2: float, noncentrality: float) -> Shapes:
    return 0.5 * df1, 0.5 * df2, 0.5 * noncentrality


@scalar
def _known(x: float, df1: float, df2: float, noncentrality: float) -> tuple[Root, Shapes]:
    return times_ratio((x, log(x)), df1, df2), _shapes(df1, df2, noncentrality)


@scalar
def _constants(
    df1: float, df2: float, noncentrality: float
) -> tuple[float, float, float, float, float, float]:
    return fisher_snedecor.ratio_constants(df1, df2)


declare_gamma_variates(LAW, _constants, count=2, others=NONCENTRAL_NOISE)


@LAW.formula
def draw(variates: Any, df1: float, df2: float, noncentrality: float) -> float:
    numerator = noncentral_gamma(variates[:2], variates[4:], 0.5 * noncentrality)
    return fisher_snedecor.draw(numerator + variates[2:4], df1, df2)


@LAW.formula
def log_prob(x: float, df1: float, df2: float, noncentrality: float) -> float:
    if x == 0.0:
        return where(df1 == 2.0, -0.5 * noncentrality, (2.0 - df1) * INF)
    return _density(*_known(x, df1, df2, noncentrality))[0] - log(x)


@LAW.formula
def far_prob(x: float, df1: float, df2: float, noncentrality: float) -> float:
    return exp_over(_density(*_known(x, df1, df2, noncentrality))[0], x) if x > 0.0 else NAN


@LAW.formula
def grad_log_prob(
    x: float, df1: float, df2: float, noncentrality: float
) -> tuple[float, float, float]:
    by_a, by_b, by_m, _ = _mixed_scores(*_known(x, df1, df2, noncentrality))[1]
    return 0.5 * by_a, 0.5 * by_b, 0.5 * by_m


@LAW.formula
def grad_x(x: float, df1: float, df2: float, noncentrality: float) -> float:
    if x == 0.0 and df1 == 2.0:
        return (0.5 * noncentrality - 1.0) * (1.0 + 2.0 / df2)
    odds, (a, b, m) = _known(x, df1, df2, noncentrality)
    share, rest, _, _ = shares_of(*odds)
    return -imbalance(a - 1.0 + _density(odds, (a, b, m))[1], b + 1.0, share, rest) / x


@LAW.formula
def tail(x: float, df1: float, df2: float, noncentrality: float) -> Tail:
    return _mixed_tail(*_known(x, df1, df2, noncentrality))


@LAW.formula
def grad_tail(x: float, df1: float, df2: float, noncentrality: float) -> TailGradient:
    smaller, (by_a, by_b, by_m, by_log_x) = _mixed_gradient(*_known(x, df1, df2, noncentrality))
    return smaller, (0.5 * by_a, 0.5 * by_b, 0.5 * by_m, by_log_x / x)


@LAW.formula
def quantile(p: float, upper: bool, df1: float, df2: float, noncentrality: float) -> float:
    return times_ratio(_quantile(p, upper, _shapes(df1, df2, noncentrality)), df2, df1)[0]


@LAW.formula
def mean(df1: float, df2: float, noncentrality: float) -> float:
    return fisher_snedecor.mean(df1, df2) * (1.0 + noncentrality / df1)


@LAW.formula
def mode(df1: float, df2: float, noncentrality: float) -> float:
    return 2.0 * _mode(_shapes(df1, df2, noncentrality)) / df1 * (df2 / (df2 + 2.0))


@LAW.formula
def stddev(df1: float, df2: float, noncentrality: float) -> float:
    n = df1 + noncentrality
    relative = 2.0 / (df2 - 4.0) + 2.0 * (1.0 + noncentrality / n) / n * ((df2 - 2.0) / (df2 - 4.0))
    return where(df2 > 4.0, mean(df1, df2, noncentrality) * sqrt(relative), INF)


@LAW.formula
def entropy(df1: float, df2: float, noncentrality: float) -> float:
    return _entropy(_shapes(df1, df2, noncentrality)) - log(0.5 * df1)


@LAW.formula
def grad_entropy(df1: float, df2: float, noncentrality: float) -> tuple[float, float, float]:
    by_a, by_b, by_m = _entropy_gradient(_shapes(df1, df2, noncentrality))
    return 0.5 * by_a, 0.5 * by_b, 0.5 * by_m


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """The bulk lies near 1 + λ/df1."""
    excess = np.maximum(sample.median(sample.x) - 1, 0.2)
    deviation = moments(sample, np.log(sample.x))[1]
    df = 2 + 4 / np.maximum(deviation, 1e-3) ** 2
    df1 = known.get("df1", nonzero(known.get("noncentrality", 0) / excess, df / (1 + excess)))
    return {"df1": df1, "df2": df, "noncentrality": np.minimum(df1 * excess, 2.0**52)}


register_fit(NoncentralF, Method(start=_fit_start, interior=True))


scipy_names(ncf=lambda dfn, dfd, nc: NoncentralF(dfn, dfd, nc))
