"""The logistic distribution."""

from __future__ import annotations

import math

import numbadist.constraints as constraints
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE, REAL
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_classes, scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.location_scale import (
    declare_location_scale,
    log_of_scale,
    single_constants,
    through_standard,
)
from numbadist._fit import Method, register_fit
from numbadist._fit.starts import by_quartiles
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Located
from numbadist._math.elementary import LOG_2, PI, exp, exp_over, log, log1p, standardize
from numbadist._math.odds import half_tanh, logistic_of_laplace, logit
from numbadist._math.primitives import muladd, sqrt, where
from numbadist._math.single import placed, shifted_log2
from numbadist._math.tail import Tail, TailGradient
from numbadist._rng.noise import LAPLACE

LAW: Law = Law("Logistic")
declare_location_scale(LAW)
LOC_INFORMATION, SCALE_INFORMATION = 1 / 3, (3 + PI**2) / 9


@family(LAW)
class Logistic(Univariate):
    r"""The logistic distribution, of the latent error in logistic regression.

    With $z = (x - \mu)/\sigma$, the cdf is $1/(1 + e^{-z})$ and the density is

    $$ f(x) = \frac{e^{-z}}{\sigma\,(1 + e^{-z})^2} $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu$.
    scale : array_like
        The scale $\sigma > 0$. The standard deviation is $\pi\sigma/\sqrt{3}$.

    Notes
    -----
    A draw inverts one tail and takes a random sign, so draws reach equally far on both sides.

    SciPy's `logistic(loc, scale)` is `Logistic(loc, scale)`.

    Examples
    --------
    >>> float(Logistic(1.0, 2.0).cdf(1.0))
    0.5
    """

    loc: Parameter = Parameter(REAL, default=0.0, typical=1.0)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    support = constraints.real


@LAW.formula_with(noise=(LAPLACE,))
def variate(signed: float, loc: float, scale: float) -> tuple[float, bool]:
    return logistic_of_laplace(signed), True


@LAW.formula_with(prepare=log_of_scale)
def log_prob(x: float, loc: float, scale: float, log_scale: float) -> float:
    distance = abs(standardize(x, loc, scale))
    return -distance - 2.0 * log1p(exp(-distance)) - log_scale


@LAW.formula_with(prepare=single_constants)
def single_log_prob(x: float, head: float, rest: float, inverse: float, log_scale: float) -> float:
    distance = abs(placed(x, head, rest, inverse))
    return muladd(-2.0 * LOG_2, shifted_log2(1.0 + exp(-distance), 0.0), -distance - log_scale)


@LAW.formula
def far_prob(x: float, loc: float, scale: float) -> float:
    return exp_over(log_prob(x, loc, scale, 0.0), scale)


@LAW.formula
def grad_log_prob(x: float, loc: float, scale: float) -> tuple[float, float]:
    z = standardize(x, loc, scale)
    pull = half_tanh(z)
    return pull / scale, muladd(z, pull, -1.0) / scale


@LAW.formula
def grad_x(x: float, loc: float, scale: float) -> float:
    return -grad_log_prob(x, loc, scale)[0]


@LAW.formula
def tail(x: float, loc: float, scale: float) -> Tail:
    distance = abs(standardize(x, loc, scale))
    return 1.0 / (1.0 + exp(-distance)), -distance, x > loc


@LAW.formula
def grad_tail(x: float, loc: float, scale: float) -> TailGradient:
    smaller = tail(x, loc, scale)
    by_z = where(x > loc, -smaller[0], smaller[0])  # the factor is the larger tail
    return smaller, through_standard(by_z, standardize(x, loc, scale), scale)


@LAW.formula
def quantile(p: float, upper: bool, loc: float, scale: float) -> float:
    return muladd(where(upper, -scale, scale), logit(p), loc)


@LAW.formula
def mean(loc: float, scale: float) -> float:
    return loc


@LAW.formula
def stddev(loc: float, scale: float) -> float:
    return scale * (PI / sqrt(3.0))


@LAW.formula
def skewness(loc: float, scale: float) -> float:
    return 0.0


@LAW.formula
def kurtosis(loc: float, scale: float) -> float:
    return 1.2


@LAW.formula
def entropy(loc: float, scale: float) -> float:
    return log(scale) + 2.0


@LAW.formula
def fisher_information(loc: float, scale: float) -> tuple[float, float, float]:
    return LOC_INFORMATION / scale / scale, 0.0, SCALE_INFORMATION / scale / scale


register_fit(Logistic, Method(start=by_quartiles(math.log(3))))


# Divergences


class _Expectations(Located, family=Logistic):
    def stddev(self) -> Dual:
        return PI / math.sqrt(3.0) * self.scale


scipy_names(logistic=lambda loc, scale: Logistic(loc, scale))
scipy_classes(Logistic=lambda x: Logistic())
