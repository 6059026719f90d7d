"""The gamma distribution."""

from __future__ import annotations

import math
from typing import ClassVar

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.declaration import Alternative, Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Function, Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.continuous.gamma_based import GammaBased, declare_gamma_variates
from numbadist._families.continuous.log_of_gamma import GammaArguments, gamma_images
from numbadist._fit import (
    Estimate,
    Method,
    Params,
    Problem,
    Sample,
    evaluated,
    maximize,
    register_fit,
    start_of,
)
from numbadist._fit.starts import log_ratios
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Expectations, Offered
from numbadist._math.elementary import HUGE, SMALLEST, exp, exp_over, log, maximum, minimum
from numbadist._math.gamma import (
    digamma,
    far_poisson_kernel,
    gamma_entropy,
    gamma_log_step,
    poisson_kernel,
    poisson_norm,
)
from numbadist._math.incomplete_gamma import (
    gamma_log_velocity,
    gamma_quantile,
    gamma_tail,
    gamma_tail_gradient,
    quick_gamma_log_velocity,
)
from numbadist._math.lookup import lone_poisson_kernel
from numbadist._math.primitives import INF, like, sqrt, where
from numbadist._math.single import as_factor, gamma_norm, hump, hump_of
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.trigamma import trigamma, trigamma_excess
from numbadist._math.unit import by_unit, from_standard, log_rate, log_standard, to_standard
from numbadist._samplers.gamma import GammaVariate, gamma_constants

LAW: Law = Law("Gamma")


@family(LAW)
class Gamma(GammaBased):
    r"""The gamma distribution, of waiting times and other positive, right-skewed quantities.

    $$ f(x) = \frac{\beta^a}{\Gamma(a)}\, x^{a - 1} e^{-\beta x}, \quad x \ge 0 $$

    Parameters
    ----------
    concentration : array_like
        The shape $a > 0$.
    rate : array_like, optional
        The rate $\beta > 0$. The mean is $a/\beta$.
    scale : array_like, optional
        The scale $1/\beta$. Give this or `rate`.

    Notes
    -----
    Draws use the method of Marsaglia and Tsang (2000). A draw too small for its dtype becomes the
    smallest positive number, not 0. Its gradient in the shape is found by implicit
    reparameterization (Figurnov, Mohamed and Mnih, 2018).

    SciPy's `gamma(a, scale=scale)` is `Gamma(a, scale=scale)`. The second positional argument here
    is the rate, as in torch.

    Examples
    --------
    >>> float(Gamma(2.5, 4.0).isf(1e-280).round(6))
    163.54162
    """

    concentration: Parameter = Parameter(POSITIVE, typical=2.5)
    rate: Alternative = Alternative(POSITIVE, default=None, typical=0.5)
    scale: Alternative = Alternative(POSITIVE, default=None, kw_only=True)
    support = constraints.nonnegative
    _UNBOOSTED_FROM = (1.0,)


@LAW.formula
def rate(a: float, unit: float, is_scale: bool) -> float:
    return to_standard(1.0, unit, is_scale)


@LAW.formula
def scale(a: float, unit: float, is_scale: bool) -> float:
    return from_standard(1.0, unit, is_scale)


@scalar
def _constants(a: float, unit: float, is_scale: bool) -> tuple[float, float, float]:
    return gamma_constants(a)


declare_gamma_variates(LAW, _constants, float32_safe=True)


@scalar
def rescaled(standard: GammaVariate, unit: float, is_scale: bool) -> float:
    """The unit goes in between two halves of the exponential, before that can underflow."""
    root = exp(0.5 * standard[1])
    return standard[0] * from_standard(root, unit, is_scale) * root


@LAW.formula
def draw(standard: GammaVariate, a: float, unit: float, is_scale: bool) -> float:
    plain = from_standard(standard[0], unit, is_scale)
    x = where(standard[1] == 0.0, plain, rescaled(standard, unit, is_scale))
    return minimum(maximum(x, where((a > 0.0) & (unit > 0.0), SMALLEST, 0.0)), HUGE)


def _pullback_by(velocity: Function) -> Function:
    @scalar_named(f"gamma.{velocity}")
    def pulled_back(
        upstream: float, standard: GammaVariate, a: float, unit: float, is_scale: bool
    ) -> tuple[float, float]:
        g, s = np.float64(standard[0]), np.float64(standard[1])
        x = rescaled((g, s), np.float64(unit), is_scale)
        by_shape = where(x > 0.0, x * velocity(np.float64(a), g * exp(s), log(g) + s), 0.0)
        return like(upstream * by_shape, a), like(by_unit(-upstream * x, unit, is_scale), a)

    return pulled_back


_quick_pullback, careful_pullback = map(
    _pullback_by, (quick_gamma_log_velocity, gamma_log_velocity)
)


@LAW.formula_with(fallback=careful_pullback)
def pullback(
    upstream: float, standard: GammaVariate, a: float, unit: float, is_scale: bool
) -> tuple[float, float]:
    return _quick_pullback(upstream, standard, a, unit, is_scale)


@scalar
def gamma_log_norm(a: float, unit: float, is_scale: bool) -> tuple[float]:
    return (poisson_norm(a - 1.0, a) + log_rate(unit, is_scale),)


@scalar
def far_log_prob(x: float, a: float, unit: float, is_scale: bool, log_norm: float) -> float:
    y, log_y = to_standard(x, unit, is_scale), log_standard(x, unit, is_scale)
    return far_poisson_kernel(a - 1.0, y, log_y) + log_norm


@scalar
def _lone_log_prob(x: float, a: float, unit: float, is_scale: bool, log_norm: float) -> float:
    return lone_poisson_kernel(a - 1.0, to_standard(x, unit, is_scale)) + log_norm


@LAW.formula_with(prepare=gamma_log_norm, fallback=far_log_prob, scalar_variant=_lone_log_prob)
def log_prob(x: float, a: float, unit: float, is_scale: bool, log_norm: float) -> float:
    return poisson_kernel(a - 1.0, to_standard(x, unit, is_scale)) + log_norm


@scalar
def single_constants(
    a: float, unit: float, is_scale: bool
) -> tuple[float, float, float, float, float]:
    c = a + 1.0
    factor = to_standard(1.0 / c, unit, is_scale)
    shape = hump_of(a - 1.0, c, gamma_norm(a, factor / sqrt(c)), a < 0.5)
    return (as_factor(factor * shape[0]),) + shape


@LAW.formula_with(prepare=single_constants)
def single_log_prob(
    x: float, factor: float, peak: float, power: float, slope: float, norm: float
) -> float:
    return hump(x * factor, peak, power, slope, norm)


@LAW.formula
def far_prob(x: float, a: float, unit: float, is_scale: bool) -> float:
    y, log_y = to_standard(x, unit, is_scale), log_standard(x, unit, is_scale)
    return exp_over(gamma_log_step(a, y, log_y) + log(a), x)


@scalar
def mean_of_log(a: float, unit: float, is_scale: bool) -> tuple[float]:
    return (digamma(a) - log_rate(unit, is_scale),)


@LAW.formula_with(prepare=mean_of_log)
def grad_log_prob(
    x: float, a: float, unit: float, is_scale: bool, mean_log: float
) -> tuple[float, float]:
    by_rate = by_unit(a, unit, is_scale) - x  # with no x·rate, which could overflow
    by_scale = by_unit(a - x / unit, unit, is_scale)
    return log(x) - mean_log, where(is_scale, by_scale, by_rate)


@LAW.formula
def grad_x(x: float, a: float, unit: float, is_scale: bool) -> float:
    return where(a == 1.0, 0.0, (a - 1.0) / x) - rate(a, unit, is_scale)


@LAW.formula
def tail(x: float, a: float, unit: float, is_scale: bool) -> Tail:
    return gamma_tail(a, to_standard(x, unit, is_scale), log_standard(x, unit, is_scale))[0]


@LAW.formula
def grad_tail(x: float, a: float, unit: float, is_scale: bool) -> TailGradient:
    y, log_y = to_standard(x, unit, is_scale), log_standard(x, unit, is_scale)
    smaller, by_a, by_log_y = gamma_tail_gradient(a, y, log_y)
    if y == INF:
        by_rate = where(is_scale, x / unit / unit, -x)
        return smaller, (by_a, by_rate, -rate(a, unit, is_scale))
    return smaller, (by_a, where(is_scale, -by_log_y, by_log_y) / unit, by_log_y / x)


@LAW.formula
def quantile(p: float, upper: bool, a: float, unit: float, is_scale: bool) -> float:
    return rescaled(gamma_quantile(a, p, upper), unit, is_scale)


@LAW.formula
def mean(a: float, unit: float, is_scale: bool) -> float:
    return from_standard(a, unit, is_scale)


@LAW.formula
def mode(a: float, unit: float, is_scale: bool) -> float:
    return from_standard(maximum(a - 1.0, 0.0), unit, is_scale)


@LAW.formula
def variance(a: float, unit: float, is_scale: bool) -> float:
    return from_standard(mean(a, unit, is_scale), unit, is_scale)


@LAW.formula
def stddev(a: float, unit: float, is_scale: bool) -> float:
    return from_standard(sqrt(a), unit, is_scale)


@LAW.formula
def skewness(a: float, unit: float, is_scale: bool) -> float:
    return 2.0 / sqrt(a)


@LAW.formula
def kurtosis(a: float, unit: float, is_scale: bool) -> float:
    return 6.0 / a


@LAW.formula
def entropy(a: float, unit: float, is_scale: bool) -> float:
    return gamma_entropy(a) - log_rate(unit, is_scale)


@LAW.formula
def grad_entropy(a: float, unit: float, is_scale: bool) -> tuple[float, float]:
    return (1.0 + (1.0 - a) * trigamma_excess(a)) / a, by_unit(-1.0, unit, is_scale)


@LAW.formula
def fisher_information(a: float, unit: float, is_scale: bool) -> tuple[float, float, float]:
    return trigamma(a), by_unit(-1.0, unit, is_scale), a / unit / unit


@scalar
def _as_gamma(a: float, unit: float, is_scale: bool) -> GammaArguments:
    return a, unit, is_scale, False


Gamma._IMAGES = gamma_images(Gamma, _as_gamma)


# Fitting


def _gamma_shape(sample: Sample, sign: int) -> tuple[float, float]:
    """Thom's (1958) estimate of the concentration of x**sign, and the mean of that power."""
    mean = sample.mean(sample.x if sign > 0 else 1 / sample.x)
    logs = sign * log_ratios(sample, mean**sign)
    # log(mean) - mean(log), as a mean of terms that are never negative
    series = logs**2 * (1 / 2 + logs * (1 / 6 + logs * (1 / 24 + logs / 120)))
    gap = sample.mean(np.where(abs(logs) < 1e-3, series, np.expm1(logs) - logs))
    return (3 + np.sqrt(9 + 12 * gap)) / (12 * gap), mean


def inverse_digamma(y: np.ndarray) -> np.ndarray:
    """Minka's (2000) approximation."""
    return np.where(y >= -2.22, np.exp(y) + 0.5, -1 / (y + np.euler_gamma))


def fit_of_power(sign: int) -> Method:
    """For a law under which x**sign has a gamma law."""

    def start(sample: Sample, known: Params) -> Params:
        if "rate" in known or "scale" in known:
            log_rate = np.log(known["rate"]) if "rate" in known else -np.log(known["scale"])
            mean_log = sign * sample.mean(np.log(sample.x)) + log_rate
            return {"concentration": inverse_digamma(mean_log)}
        shape, mean = _gamma_shape(sample, sign)
        shape = known.get("concentration", shape)
        return {"concentration": shape, "rate": shape / mean}

    def solve(problem: Problem) -> Estimate:
        """From 1e4 up Thom's estimate is exact, and the likelihood is too narrow to search."""
        sample = problem.sample
        if problem.known or problem.batch or not problem.is_plain:
            return maximize(problem)
        if not _gamma_shape(problem.sample.few, sign)[0] > 1e4:
            return maximize(problem)
        params = start_of(problem, sample)
        if (a := params["concentration"]) < 1e4:
            return maximize(problem)
        of_shape = 1 / (1 / 2 + 1 / (6 * a) - 1 / (30 * a) / a / a)  # the variance of log a
        variances = {"concentration": of_shape, "rate": of_shape + 1 / a}
        errors = {n: params[n] * math.sqrt(v / sample.total) for n, v in variances.items()}
        correlation = math.sqrt(of_shape / variances["rate"])
        return evaluated(problem, params).with_errors(errors, [[1, correlation], [correlation, 1]])

    return Method(start=start, solve=solve, interior=True)


register_fit(Gamma, fit_of_power(1))


# Divergences


class GammaExpectations(Expectations, family=Gamma):
    needs: ClassVar[tuple[str, ...]] = "mean", "mean_log"
    concentration: Dual
    rate: Dual

    def __init__(self, params: dict[str, Dual]) -> None:
        super().__init__(params)
        if "scale" in params:
            self.rate = 1.0 / params["scale"]

    def mean(self) -> Dual:
        return self.concentration / self.rate

    def stddev(self) -> Dual:
        return duals.root(self.concentration) / self.rate

    def mean_log(self) -> Dual:
        return duals.digamma(self.concentration) - duals.log(self.rate)

    def log_mean_decay(self, c: Dual, s: Dual) -> Dual:
        return c / s - self.concentration * duals.log1p(1.0 / (self.rate * s))

    def cross_entropy(self, p: Offered) -> Dual:
        a, linear = self.concentration, self.rate * p.mean()
        rest = duals.log_gamma(a) - a * duals.log(self.rate) + (1.0 - a) * p.mean_log()
        return duals.choose(linear.value == INF, INF, rest + linear)


scipy_names(
    erlang=lambda a, scale: Gamma(a, scale=scale), gamma=lambda a, scale: Gamma(a, scale=scale)
)
