"""The exponential distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Alternative
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.gamma import GammaExpectations
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Offered
from numbadist._math.elementary import TINY, exp, expm1, log1mexp, times_exp
from numbadist._math.primitives import where
from numbadist._math.tail import TailGradient, hazard_at, hazard_elasticity, hazard_tail
from numbadist._math.unit import by_unit, from_standard, log_rate, log_standard, to_standard
from numbadist._rng.noise import EXPONENTIAL

LAW: Law = Law("Exponential", float32_safe=True)


@family(LAW)
class Exponential(Univariate):
    r"""The exponential distribution, of the wait for an event that occurs at a constant rate.

    $$ f(x) = \lambda\, e^{-\lambda x}, \quad x \ge 0 $$

    Parameters
    ----------
    rate : array_like, optional
        The rate $\lambda > 0$.
    scale : array_like, optional
        The mean $1/\lambda$. Give this or `rate`.

    Notes
    -----
    Draws invert the cdf. They are never 0, and reach 36 times the mean in float64 and 33 times in
    float32.

    SciPy's `expon(scale=scale)` is `Exponential(scale=scale)`.

    Examples
    --------
    >>> float(Exponential(scale=2.0).log_sf(3000.0))
    -1500.0
    """

    rate: Alternative = Alternative(POSITIVE, default=None, typical=0.5)
    scale: Alternative = Alternative(POSITIVE, default=None, kw_only=True)
    support = constraints.nonnegative


@LAW.formula
def rate(unit: float, is_scale: bool) -> float:
    return to_standard(1.0, unit, is_scale)


@LAW.formula
def scale(unit: float, is_scale: bool) -> float:
    return from_standard(1.0, unit, is_scale)


@LAW.formula_with(noise=(EXPONENTIAL,))
def variate(y: float, unit: float, is_scale: bool) -> tuple[float, bool]:
    return y, True


@LAW.formula
def draw(y: float, unit: float, is_scale: bool) -> float:
    return from_standard(y, unit, is_scale)


@LAW.formula
def pullback(upstream: float, y: float, unit: float, is_scale: bool) -> tuple[float]:
    return (by_unit(-upstream * draw(y, unit, is_scale), unit, is_scale),)


@scalar
def _log_rate(unit: float, is_scale: bool) -> tuple[float]:
    return (log_rate(unit, is_scale),)


@LAW.formula_with(prepare=_log_rate)
def log_prob(x: float, unit: float, is_scale: bool, log_norm: float) -> float:
    return log_norm - to_standard(x, unit, is_scale)


@LAW.formula
def prob(x: float, unit: float, is_scale: bool) -> float:
    return times_exp(rate(unit, is_scale), -to_standard(x, unit, is_scale))


@LAW.formula
def grad_log_prob(x: float, unit: float, is_scale: bool) -> tuple[float]:
    return (by_unit(1.0 - to_standard(x, unit, is_scale), unit, is_scale),)


@LAW.formula
def grad_x(x: float, unit: float, is_scale: bool) -> float:
    return -rate(unit, is_scale)


@LAW.formula
def cdf(x: float, unit: float, is_scale: bool) -> float:
    return -expm1(-to_standard(x, unit, is_scale))


@LAW.formula
def sf(x: float, unit: float, is_scale: bool) -> float:
    return exp(-to_standard(x, unit, is_scale))


@LAW.formula
def log_cdf(x: float, unit: float, is_scale: bool) -> float:
    y = to_standard(x, unit, is_scale)
    return log1mexp(-y) if y >= TINY else log_standard(x, unit, is_scale)


@LAW.formula
def log_sf(x: float, unit: float, is_scale: bool) -> float:
    return -to_standard(x, unit, is_scale)


@LAW.formula
def grad_tail(x: float, unit: float, is_scale: bool) -> TailGradient:
    y = to_standard(x, unit, is_scale)
    smaller, by_log_y = hazard_tail(y, log_standard(x, unit, is_scale)), hazard_elasticity(y)
    upper = where(is_scale, y / unit, -x), -rate(unit, is_scale)  # finite where y overflows
    return smaller, where(smaller[2], upper, (by_unit(by_log_y, unit, is_scale), by_log_y / x))


@LAW.formula
def quantile(p: float, upper: bool, unit: float, is_scale: bool) -> float:
    return from_standard(hazard_at(p, upper), unit, is_scale)


@LAW.formula
def mean(unit: float, is_scale: bool) -> float:
    return scale(unit, is_scale)


@LAW.formula
def mode(unit: float, is_scale: bool) -> float:
    return 0.0


@LAW.formula
def stddev(unit: float, is_scale: bool) -> float:
    return scale(unit, is_scale)


@LAW.formula
def skewness(unit: float, is_scale: bool) -> float:
    return 2.0


@LAW.formula
def kurtosis(unit: float, is_scale: bool) -> float:
    return 6.0


@LAW.formula
def entropy(unit: float, is_scale: bool) -> float:
    return 1.0 - log_rate(unit, is_scale)


@LAW.formula
def grad_entropy(unit: float, is_scale: bool) -> tuple[float]:
    return (by_unit(-1.0, unit, is_scale),)


@LAW.formula
def fisher_information(unit: float, is_scale: bool) -> tuple[float]:
    return (1.0 / unit / unit,)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    return {"rate": 1 / sample.mean(sample.x)}


register_fit(Exponential, Method(start=_fit_start, closed=True))


# Divergences


class _Expectations(GammaExpectations, family=Exponential):
    needs = ("mean",)

    def __init__(self, params: dict[str, Dual]) -> None:
        super().__init__(params)
        self.concentration = Dual(np.ones_like(self.rate.value))

    def cross_entropy(self, p: Offered) -> Dual:
        return self.rate * p.mean() - duals.log(self.rate)


scipy_names(expon=lambda scale: Exponential(scale=scale))
