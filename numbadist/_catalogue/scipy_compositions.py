"""SciPy's laws that are transforms, truncations or mixtures of ours."""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._catalogue.exponentially_modified_normal import ExponentiallyModifiedNormal
from numbadist._catalogue.gompertz import Gompertz
from numbadist._catalogue.truncated_exponential import TruncatedExponential
from numbadist._core.distribution import Distribution
from numbadist._core.scipy_names import Moved, scipy_names
from numbadist._families.continuous.beta import Beta
from numbadist._families.continuous.cauchy import Cauchy
from numbadist._families.continuous.gamma import Gamma
from numbadist._families.continuous.half_cauchy import HalfCauchy
from numbadist._families.continuous.inverse_gamma import InverseGamma
from numbadist._families.continuous.inverse_gaussian import InverseGaussian
from numbadist._families.continuous.laplace import Laplace
from numbadist._families.continuous.logistic import Logistic
from numbadist._families.continuous.normal import Normal
from numbadist._families.continuous.truncated_normal import TruncatedNormal
from numbadist._families.continuous.von_mises import VonMises
from numbadist._families.continuous.weibull import Weibull
from numbadist._families.discrete.beta_binomial import BetaBinomial
from numbadist._families.discrete.geometric import Geometric
from numbadist._wrappers.truncated import Truncated
from numbadist._wrappers.unlike_mixture import Mixture


def _exp(d: Any) -> Distribution:
    return np.exp(d)


def _log(d: Any) -> Distribution:
    return np.log(d)


def _two_sided(left: Distribution, right: Distribution, odds: tuple[Any, Any] = (1, 1)) -> Mixture:
    return Mixture([-left, right], np.stack(np.broadcast_arrays(*odds), -1) * 1.0)


def _planck(lambda_: Any) -> Geometric:
    return Geometric(logits=lambda_ + np.log(-np.expm1(-lambda_)))


def _double_pareto_lognormal(u: Any, s: Any, a: Any, b: Any) -> Distribution:
    """Its log is a normal variate plus an exponential one of either sign (Reed, 2004)."""
    halves = ExponentiallyModifiedNormal(-u, s, b), ExponentiallyModifiedNormal(u, s, a)
    return _exp(_two_sided(*halves, (a, b)))


scipy_names(
    alpha=lambda a: 1 / TruncatedNormal(a, 1.0, 0.0, np.inf),
    boltzmann=lambda lambda_, N: Truncated(_planck(lambda_), high=N - 1),
    dgamma=lambda a: _two_sided(Gamma(a, 1.0), Gamma(a, 1.0)),
    dpareto_lognorm=_double_pareto_lognormal,
    dweibull=lambda c: _two_sided(Weibull(1.0, c), Weibull(1.0, c)),
    exponpow=lambda b: Gompertz(1.0, 1.0) ** (1 / b),
    foldcauchy=lambda c: abs(Cauchy(c, 1.0)),
    foldnorm=lambda c: abs(Normal(c, 1.0)),
    halflogistic=lambda: abs(Logistic(0.0, 1.0)),
    levy_l=lambda: -InverseGamma(0.5, 0.5),
    loggamma=lambda c: _log(Gamma(c, 1.0)),
    loglaplace=lambda c: _exp(Laplace(0.0, 1 / c)),
    nhypergeom=lambda M, n, r: BetaBinomial(r, M - n - r + 1, n),
    planck=_planck,
    rdist=lambda c: Moved(Beta(c / 2, c / 2), -1.0, 2.0),
    recipinvgauss=lambda mu: 1 / InverseGaussian(mu, 1.0),
    semicircular=lambda: Moved(Beta(1.5, 1.5), -1.0, 2.0),
    skewcauchy=lambda a: _two_sided(HalfCauchy(1 - a), HalfCauchy(1 + a), (1 - a, 1 + a)),
    truncpareto=lambda b, c: _exp(TruncatedExponential(b, 0.0, np.log(c))),
    truncweibull_min=lambda c, a, b: Truncated(Weibull(1.0, c), a, b),
    vonmises_line=lambda kappa: Truncated(VonMises(0.0, kappa), -np.pi, np.pi),
)
