"""The noncentral chi-squared distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import MEAN_COUNT, POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.continuous import chi2
from numbadist._families.continuous.gamma_based import GammaBased, declare_gamma_variates
from numbadist._fit import Method, Params, Sample, moments, register_fit
from numbadist._math.elementary import LOG_2, TINY, exp_over, log
from numbadist._math.gamma import digamma, gamma_log_step
from numbadist._math.incomplete_gamma import gamma_tail, gamma_tail_gradient
from numbadist._math.log_newton import Root
from numbadist._math.noncentral import Central, poisson_mixture
from numbadist._math.noncentral_entropy import Shapes
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.unit import log_standard
from numbadist._samplers.gamma import gamma_constants
from numbadist._samplers.noncentral import NONCENTRAL_NOISE, noncentral_gamma

LAW: Law = Law("NoncentralChi2")


@family(LAW)
class NoncentralChi2(GammaBased):
    r"""The noncentral chi-squared distribution, which gives the power of a chi-squared test.

    It is the distribution of a sum of squares of independent normal variables of variance 1, whose
    means need not be 0. With the density $g_k$ of `Chi2(k)`,

    $$
    f(x) = \sum_{j=0}^{\infty} \frac{e^{-\lambda/2} (\lambda/2)^j}{j!}\, g_{\nu + 2j}(x), \quad x
    \ge 0
    $$

    Parameters
    ----------
    df : array_like
        The degrees of freedom $\nu > 0$, or the number of squares. It need not be an integer.
    noncentrality : array_like
        The sum $\lambda$ of the squares of the means, from 0 to $2^{53}$.

    Notes
    -----
    Densities and tail probabilities are computed from this Poisson mixture. A draw is a central
    chi-squared draw, plus two squared normal draws unless $j$ is 0.

    SciPy's `ncx2(df, nc)` is `NoncentralChi2(df, nc)`.

    Examples
    --------
    >>> float(NoncentralChi2(3.0, 4.0).mean)
    7.0
    """

    df: Parameter = Parameter(POSITIVE, typical=3.0)
    noncentrality: Parameter = Parameter(MEAN_COUNT, typical=4.0)
    support = constraints.nonnegative
    _UNBOOSTED_FROM = (2.0,)


@scalar
def _log_step(a: float, b: float, root: Root) -> float:
    return gamma_log_step(a, root[0], root[1])


@scalar
def _tail(a: float, b: float, root: Root) -> Tail:
    return gamma_tail(a, root[0], root[1])[0]


@scalar
def _growth(a: float, b: float, root: Root) -> tuple[float, float]:
    return root[0], 0.0


@scalar
def _scores(j: float, a: float, b: float, root: Root) -> tuple[float, float]:
    return root[1] - digamma(a + j), 0.0


@scalar
def _tail_gradient(j: float, a: float, b: float, root: Root) -> tuple[Tail, float, float, float]:
    smaller, by_a, by_log_r = gamma_tail_gradient(a + j, root[0], root[1])
    return smaller, by_a, 0.0, by_log_r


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
def _known(x: float, df: float, noncentrality: float) -> tuple[Root, Shapes]:
    return (0.5 * x, log_standard(x, 0.5, False)), _shapes(df, noncentrality)


@scalar
def _shapes(df: float, noncentrality: float) -> Shapes:
    return 0.5 * df, INF, 0.5 * noncentrality


@scalar
def _constants(df: float, noncentrality: float) -> tuple[float, float, float]:
    return gamma_constants(0.5 * df)


declare_gamma_variates(LAW, _constants, others=NONCENTRAL_NOISE)


@LAW.formula
def draw(
    variates: tuple[float, float, float, float, float], df: float, noncentrality: float
) -> float:
    return chi2.draw(noncentral_gamma(variates[:2], variates[2:], 0.5 * noncentrality), df)


@LAW.formula
def log_prob(x: float, df: float, noncentrality: float) -> float:
    if x == 0.0:
        return where(df == 2.0, -LOG_2 - 0.5 * noncentrality, (2.0 - df) * INF)
    return _density(*_known(x, df, noncentrality))[0] - log(x)


@LAW.formula
def far_prob(x: float, df: float, noncentrality: float) -> float:
    return exp_over(_density(*_known(x, df, noncentrality))[0], x) if x > 0.0 else NAN


@LAW.formula
def grad_log_prob(x: float, df: float, noncentrality: float) -> tuple[float, float]:
    by_a, _, by_m, _ = _mixed_scores(*_known(x, df, noncentrality))[1]
    return 0.5 * by_a, 0.5 * by_m


@LAW.formula
def grad_x(x: float, df: float, noncentrality: float) -> float:
    if x < TINY and df == 2.0:
        return 0.25 * noncentrality - 0.5
    return (0.5 * df - 1.0 + _density(*_known(x, df, noncentrality))[1]) / x - 0.5


@LAW.formula
def tail(x: float, df: float, noncentrality: float) -> Tail:
    return _mixed_tail(*_known(x, df, noncentrality))


@LAW.formula
def grad_tail(x: float, df: float, noncentrality: float) -> TailGradient:
    smaller, (by_a, _, by_m, by_log_x) = _mixed_gradient(*_known(x, df, noncentrality))
    return smaller, (0.5 * by_a, 0.5 * by_m, by_log_x / x)


@LAW.formula
def quantile(p: float, upper: bool, df: float, noncentrality: float) -> float:
    return 2.0 * _quantile(p, upper, _shapes(df, noncentrality))[0]


@LAW.formula
def mean(df: float, noncentrality: float) -> float:
    return df + noncentrality


@LAW.formula
def mode(df: float, noncentrality: float) -> float:
    return 2.0 * _mode(_shapes(df, noncentrality))


@LAW.formula
def variance(df: float, noncentrality: float) -> float:
    return 2.0 * df + 4.0 * noncentrality


@LAW.formula
def skewness(df: float, noncentrality: float) -> float:
    half_variance = df + 2.0 * noncentrality
    return (1.0 + noncentrality / half_variance) * sqrt(8.0 / half_variance)


@LAW.formula
def kurtosis(df: float, noncentrality: float) -> float:
    half_variance = df + 2.0 * noncentrality
    return (1.0 + 2.0 * noncentrality / half_variance) * (12.0 / half_variance)


@LAW.formula
def entropy(df: float, noncentrality: float) -> float:
    return _entropy(_shapes(df, noncentrality)) + LOG_2


@LAW.formula
def grad_entropy(df: float, noncentrality: float) -> tuple[float, float]:
    by_a, _, by_m = _entropy_gradient(_shapes(df, noncentrality))
    return 0.5 * by_a, 0.5 * by_m


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """The mean is df + λ, and half the variance is df + 2λ."""
    mean, deviation = moments(sample, sample.x)
    noncentrality = mean - known["df"] if "df" in known else deviation**2 / 2 - mean
    noncentrality = np.clip(noncentrality, 0.1 * mean, 0.9 * mean)
    return {"df": mean - noncentrality, "noncentrality": noncentrality}


register_fit(NoncentralChi2, Method(start=_fit_start, interior=True))


scipy_names(ncx2=lambda df, nc: NoncentralChi2(df, nc))
