"""The chi-squared distribution."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.distribution import Distribution, Floats
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.continuous import gamma
from numbadist._families.continuous.gamma import Gamma, GammaExpectations, inverse_digamma
from numbadist._families.continuous.gamma_based import GammaBased, declare_gamma_variates
from numbadist._families.continuous.log_of_gamma import GammaArguments, gamma_images
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._kl.duals import Dual
from numbadist._math.primitives import sqrt
from numbadist._math.tail import Tail, TailGradient
from numbadist._samplers.gamma import GammaVariate, gamma_constants

LAW: Law = Law("Chi2")


@family(LAW)
class Chi2(GammaBased):
    r"""The chi-squared distribution, of a sum of squares of independent standard normal variables.

    $$ f(x) = \frac{x^{\nu/2 - 1} e^{-x/2}}{2^{\nu/2}\, \Gamma(\nu/2)}, \quad x \ge 0 $$

    Parameters
    ----------
    df : array_like
        The degrees of freedom $\nu > 0$, or the number of squares. It need not be an integer.

    Notes
    -----
    It is `Gamma(df / 2, rate=0.5)`. SciPy's `chi2(df)` is `Chi2(df)`.

    Examples
    --------
    >>> float(Chi2(2.0).log_sf(3000.0).round(9))
    -1500.0
    """

    df: Parameter = Parameter(POSITIVE, typical=5.0)
    support = constraints.nonnegative
    _UNBOOSTED_FROM = (2.0,)

    @property
    def concentration(self) -> Floats:
        """The shape `df / 2` of this distribution as a `Gamma`."""
        return self._summary("concentration")

    @property
    def rate(self) -> Floats:
        """The rate of this distribution as a `Gamma`, which is 1/2."""
        return self._summary("rate")


@LAW.formula
def concentration(df: float) -> float:
    return 0.5 * df


@LAW.formula
def rate(df: float) -> float:
    return 0.5


@scalar
def _constants(df: float) -> tuple[float, float, float]:
    return gamma_constants(0.5 * df)


declare_gamma_variates(LAW, _constants, float32_safe=True)


@LAW.formula
def draw(standard: GammaVariate, df: float) -> float:
    return gamma.draw(standard, 0.5 * df, 2.0, True)


@scalar
def _careful_pullback(upstream: float, standard: GammaVariate, df: float) -> tuple[float]:
    return (0.5 * gamma.careful_pullback(upstream, standard, 0.5 * df, 2.0, True)[0],)


@LAW.formula_with(fallback=_careful_pullback)
def pullback(upstream: float, standard: GammaVariate, df: float) -> tuple[float]:
    return (0.5 * gamma.pullback(upstream, standard, 0.5 * df, 2.0, True)[0],)


@scalar
def _log_norm(df: float) -> tuple[float]:
    return gamma.gamma_log_norm(0.5 * df, 0.5, False)


@scalar
def _far_log_prob(x: float, df: float, log_norm: float) -> float:
    return gamma.far_log_prob(x, 0.5 * df, 0.5, False, log_norm)


@LAW.formula_with(prepare=_log_norm, fallback=_far_log_prob)
def log_prob(x: float, df: float, log_norm: float) -> float:
    return gamma.log_prob(x, 0.5 * df, 0.5, False, log_norm)


@scalar
def _single_constants(df: float) -> tuple[float, float, float, float, float]:
    return gamma.single_constants(0.5 * df, 0.5, False)


LAW.formulas["single_log_prob"] = gamma.LAW.formulas["single_log_prob"]._replace(
    prepare=_single_constants
)


@LAW.formula
def far_prob(x: float, df: float) -> float:
    return gamma.far_prob(x, 0.5 * df, 0.5, False)


@scalar
def _mean_log(df: float) -> tuple[float]:
    return gamma.mean_of_log(0.5 * df, 0.5, False)


@LAW.formula_with(prepare=_mean_log)
def grad_log_prob(x: float, df: float, mean_log: float) -> tuple[float]:
    return (0.5 * gamma.grad_log_prob(x, 0.5 * df, 0.5, False, mean_log)[0],)


@LAW.formula
def grad_x(x: float, df: float) -> float:
    return gamma.grad_x(x, 0.5 * df, 0.5, False)


@LAW.formula
def tail(x: float, df: float) -> Tail:
    return gamma.tail(x, 0.5 * df, 0.5, False)


@LAW.formula
def grad_tail(x: float, df: float) -> TailGradient:
    smaller, (by_shape, _, by_x) = gamma.grad_tail(x, 0.5 * df, 0.5, False)
    return smaller, (0.5 * by_shape, by_x)


@LAW.formula
def quantile(p: float, upper: bool, df: float) -> float:
    return gamma.quantile(p, upper, 0.5 * df, 0.5, False)


@LAW.formula
def mean(df: float) -> float:
    return df


@LAW.formula
def mode(df: float) -> float:
    return gamma.mode(0.5 * df, 0.5, False)


@LAW.formula
def variance(df: float) -> float:
    return 2.0 * df


@LAW.formula
def skewness(df: float) -> float:
    return sqrt(8.0 / df)


@LAW.formula
def kurtosis(df: float) -> float:
    return 12.0 / df


@LAW.formula
def entropy(df: float) -> float:
    return gamma.entropy(0.5 * df, 0.5, False)


@LAW.formula
def grad_entropy(df: float) -> tuple[float]:
    return (0.5 * gamma.grad_entropy(0.5 * df, 0.5, False)[0],)


@LAW.formula
def fisher_information(df: float) -> tuple[float]:
    return (0.25 * gamma.fisher_information(0.5 * df, 0.5, False)[0],)


@scalar
def _as_gamma(df: float) -> GammaArguments:
    return 0.5 * df, 0.5, False, False


Chi2._IMAGES = gamma_images(Chi2, _as_gamma, slopes=(0.5,))


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    return {"df": 2 * inverse_digamma(sample.mean(np.log(sample.x)) - math.log(2))}


register_fit(Chi2, Method(start=_fit_start, interior=True))


# Divergences


class _Expectations(GammaExpectations, family=Chi2):
    def __init__(self, params: dict[str, Dual]) -> None:
        self.concentration = 0.5 * params["df"]
        self.rate = Dual(np.full_like(self.concentration.value, 0.5))


def _from_scipy(df: Any, scale: Any) -> Distribution:
    return Chi2(df) if np.all(scale == 1) else Gamma(df / 2, scale=2 * scale)


scipy_names(chi2=_from_scipy)
