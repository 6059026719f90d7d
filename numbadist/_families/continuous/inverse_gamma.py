"""The inverse gamma distribution."""

from __future__ import annotations

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.continuous import gamma
from numbadist._families.continuous.gamma import fit_of_power
from numbadist._families.continuous.gamma_based import GammaBased, declare_gamma_variates
from numbadist._families.continuous.log_of_gamma import GammaArguments, gamma_images
from numbadist._fit import register_fit
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Expectations
from numbadist._math.elementary import HUGE, exp, exp_over, finite_positive, log
from numbadist._math.gamma import (
    digamma,
    far_poisson_kernel,
    gamma_entropy,
    gamma_log_step,
    poisson_kernel,
    poisson_norm,
)
from numbadist._math.incomplete_gamma import gamma_log_velocity, gamma_quantile, gamma_tail
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._math.single import as_factor, gamma_norm, hump, hump_of
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.trigamma import trigamma_excess
from numbadist._math.unit import log_standard
from numbadist._samplers.gamma import GammaVariate, gamma_constants

LAW: Law = Law("InverseGamma")


@family(LAW)
class InverseGamma(GammaBased):
    r"""The inverse gamma distribution, the conjugate prior for a normal variance.

    It is the distribution of the reciprocal of `Gamma(concentration, rate)`.

    $$ f(x) = \frac{\beta^a}{\Gamma(a)}\, x^{-a - 1} e^{-\beta/x}, \quad x > 0 $$

    Parameters
    ----------
    concentration : array_like
        The shape $a > 0$. The survival function falls as $x^{-a}$.
    rate : array_like
        The rate $\beta > 0$ of the gamma variable, which is the scale of this distribution.

    Notes
    -----
    A moment that diverges is infinite. SciPy's `invgamma(a, scale=scale)` is
    `InverseGamma(a, scale)`.

    Examples
    --------
    >>> float(InverseGamma(3.0, 4.0).mean)
    2.0
    """

    concentration: Parameter = Parameter(POSITIVE, typical=3.5)
    rate: Parameter = Parameter(POSITIVE, typical=2.0)
    support = constraints.positive
    _UNBOOSTED_FROM = (1.0,)


@scalar
def _constants(a: float, rate: float) -> tuple[float, float, float]:
    return gamma_constants(a)


declare_gamma_variates(LAW, _constants)


@scalar
def _inverted(standard: GammaVariate, rate: float) -> float:
    g, s = standard
    return where(s == 0.0, rate / g, gamma.rescaled((1.0 / g, -s), rate, True))


@LAW.formula
def draw(standard: GammaVariate, a: float, rate: float) -> float:
    return finite_positive(_inverted(standard, rate))


@LAW.formula
def pullback(upstream: float, standard: GammaVariate, a: float, rate: float) -> tuple[float, float]:
    (g, s), weighted = standard, upstream * _inverted(standard, rate)
    return -weighted * gamma_log_velocity(a, g * exp(s), log(g) + s), weighted / rate


@scalar
def _log_norm(a: float, rate: float) -> tuple[float]:
    """With y = rate/x, the density is yᵃ⁺¹e⁻ʸ/Γ(a + 2) times a(a + 1)/rate."""
    return (poisson_norm(a + 1.0, a + 2.0) + log(a + 1.0) + log_standard(a, rate, True),)


@scalar
def _far_log_prob(x: float, a: float, rate: float, log_norm: float) -> float:
    if rate / abs(x) > HUGE:  # -0 is in the support
        return -INF
    return far_poisson_kernel(a + 1.0, rate / x, log_standard(rate, x, True)) + log_norm


@LAW.formula_with(prepare=_log_norm, fallback=_far_log_prob)
def log_prob(x: float, a: float, rate: float, log_norm: float) -> float:
    return poisson_kernel(a + 1.0, rate / x) + log_norm


@scalar
def _single_constants(a: float, rate: float) -> tuple[float, float, float, float, float]:
    c = a + 1.0
    shape = hump_of(c, c, gamma_norm(a, sqrt(c) / rate), a < 0.5)
    return (as_factor(rate / c * shape[0]),) + shape


@LAW.formula_with(prepare=_single_constants)
def single_log_prob(
    x: float, factor: float, peak: float, power: float, slope: float, norm: float
) -> float:
    return hump(factor / x, peak, power, slope, norm)


@LAW.formula
def far_prob(x: float, a: float, rate: float) -> float:
    return exp_over(gamma_log_step(a, rate / x, log_standard(rate, x, True)) + log(a), x)


@scalar
def _mean_log(a: float, rate: float) -> tuple[float]:
    return (log(rate) - digamma(a),)


@LAW.formula_with(prepare=_mean_log)
def grad_log_prob(x: float, a: float, rate: float, mean_log: float) -> tuple[float, float]:
    by_rate = where(a / rate <= HUGE, a / rate - 1.0 / x, (a - rate / x) / rate)
    return where(x > 0.0, (mean_log - log(x), by_rate), (0.0, 0.0))


@LAW.formula
def grad_x(x: float, a: float, rate: float) -> float:
    return where(x > 0.0, (rate / x - (a + 1.0)) / x, 0.0)


@LAW.formula
def tail(x: float, a: float, rate: float) -> Tail:
    factor, exponent, upper = gamma_tail(a, rate / x, log_standard(rate, x, True))[0]
    return factor, exponent, not upper


@LAW.formula
def grad_tail(x: float, a: float, rate: float) -> TailGradient:
    """The rate is the value of a gamma variate whose scale is x."""
    (factor, exponent, upper), (by_a, by_x, by_rate) = gamma.grad_tail(rate, a, x, True)
    return (factor, exponent, not upper), (by_a, by_rate, by_x)


@LAW.formula
def quantile(p: float, upper: bool, a: float, rate: float) -> float:
    return _inverted(gamma_quantile(a, p, not upper), rate)


@LAW.formula
def mean(a: float, rate: float) -> float:
    return where(a > 1.0, rate / (a - 1.0), INF)


@LAW.formula
def mode(a: float, rate: float) -> float:
    return rate / (a + 1.0)


@LAW.formula
def stddev(a: float, rate: float) -> float:
    return where(a > 2.0, mean(a, rate) / sqrt(a - 2.0), INF)


@LAW.formula
def skewness(a: float, rate: float) -> float:
    return where(a > 3.0, 4.0 * sqrt(a - 2.0) / (a - 3.0), where(a > 2.0, INF, NAN))


@LAW.formula
def kurtosis(a: float, rate: float) -> float:
    return where(a > 4.0, (30.0 * a - 66.0) / (a - 3.0) / (a - 4.0), where(a > 2.0, INF, NAN))


@LAW.formula
def entropy(a: float, rate: float) -> float:
    return gamma_entropy(a) - 2.0 * digamma(a) + log(rate)


@LAW.formula
def grad_entropy(a: float, rate: float) -> tuple[float, float]:
    return -(1.0 + (1.0 + a) * trigamma_excess(a)) / a, 1.0 / rate


@LAW.formula
def fisher_information(a: float, rate: float) -> tuple[float, float, float]:
    return gamma.fisher_information(a, rate, False)


@scalar
def _as_gamma(a: float, rate: float) -> GammaArguments:
    return a, rate, False, True


InverseGamma._IMAGES = gamma_images(InverseGamma, _as_gamma)


register_fit(InverseGamma, fit_of_power(-1))


# Divergences


class _Expectations(Expectations, family=InverseGamma):
    concentration: Dual
    rate: Dual

    def mean(self) -> Dual:
        a = self.concentration
        return duals.choose(a.value > 1.0, self.rate / (a - 1.0), INF)

    def stddev(self) -> Dual:
        a = self.concentration
        return duals.choose(a.value > 2.0, self.mean() / duals.root(a - 2.0), INF)

    def mean_log(self) -> Dual:
        return duals.log(self.rate) - duals.digamma(self.concentration)


scipy_names(
    invgamma=lambda a, scale: InverseGamma(a, scale),
    levy=lambda scale: InverseGamma(0.5, scale / 2),
)
