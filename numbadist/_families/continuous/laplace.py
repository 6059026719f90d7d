"""The Laplace distribution."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE, REAL
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.location_scale import declare_location_scale, through_standard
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
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Located, Offered
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.ratios import ratio
from numbadist._math.elementary import (
    LOG_2,
    exp,
    expm1,
    log,
    minimum,
    standardize,
    standardize_quickly,
    times_exp,
)
from numbadist._math.primitives import INF, copysign, muladd, where
from numbadist._math.removable import exprel, exprel_secant
from numbadist._math.tail import Tail, TailGradient
from numbadist._rng.noise import LAPLACE

LAW: Law = Law("Laplace", float32_safe=True)
declare_location_scale(LAW)
_SQRT_2 = math.sqrt(2)


@family(LAW)
class Laplace(Univariate):
    r"""The Laplace, or double exponential, distribution, the model of least absolute deviations.

    $$ f(x) = \frac{1}{2\sigma} \exp\left(-\frac{|x - \mu|}{\sigma}\right) $$

    Parameters
    ----------
    loc : array_like
        The mean and median $\mu$.
    scale : array_like
        The scale $\sigma > 0$, which is the mean absolute deviation.

    Notes
    -----
    At $x = \mu$ the gradients of `log_prob` in `loc` and in $x$ are taken to be 0. A draw is an
    exponential draw with a random sign.

    SciPy's `laplace(loc, scale)` is `Laplace(loc, scale)`.

    Examples
    --------
    >>> float(Laplace(0.0, 2.0).cdf(0.0))
    0.5
    """

    loc: Parameter = Parameter(REAL, default=0.0, typical=1.0)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    support = constraints.real


@LAW.formula_with(noise=(LAPLACE,))
def variate(z: float, loc: float, scale: float) -> tuple[float, bool]:
    return z, True


@scalar
def _log_norm(loc: float, scale: float) -> tuple[float]:
    return (log(2.0 * scale),)


@LAW.formula_with(prepare=_log_norm)
def log_prob(x: float, loc: float, scale: float, log_norm: float) -> float:
    return -abs(standardize_quickly(x, loc, scale)) - log_norm


@LAW.formula
def prob(x: float, loc: float, scale: float) -> float:
    return times_exp(0.5 / scale, -abs(standardize(x, loc, scale)))


@LAW.formula
def grad_log_prob(x: float, loc: float, scale: float) -> tuple[float, float]:
    z, inverse = standardize(x, loc, scale), 1.0 / scale
    return where(x == loc, 0.0, copysign(inverse, z)), (abs(z) - 1.0) * inverse


@LAW.formula
def grad_x(x: float, loc: float, scale: float) -> float:
    return -grad_log_prob(x, loc, scale)[0]


@LAW.formula
def tail(x: float, loc: float, scale: float) -> Tail:
    return 0.5, -abs(standardize(x, loc, scale)), x > loc


@LAW.formula
def grad_tail(x: float, loc: float, scale: float) -> TailGradient:
    by_z = where(x > loc, -1.0, 1.0)
    return tail(x, loc, scale), through_standard(by_z, standardize(x, loc, scale), scale)


@LAW.formula
def quantile(p: float, upper: bool, loc: float, scale: float) -> float:
    z = copysign(log(2.0 * minimum(p, 1.0 - p)), p - 0.5)
    return muladd(where(upper, -scale, scale), z, loc)


@LAW.formula
def mean(loc: float, scale: float) -> float:
    return loc


@LAW.formula
def variance(loc: float, scale: float) -> float:
    return 2.0 * scale * scale


@LAW.formula
def stddev(loc: float, scale: float) -> float:
    return _SQRT_2 * scale


@LAW.formula
def skewness(loc: float, scale: float) -> float:
    return 0.0


@LAW.formula
def kurtosis(loc: float, scale: float) -> float:
    return 3.0


@LAW.formula
def entropy(loc: float, scale: float) -> float:
    return 1.0 + _log_norm(loc, scale)[0]


@LAW.formula
def fisher_information(loc: float, scale: float) -> tuple[float, float, float]:
    return 1.0 / scale / scale, 0.0, 1.0 / scale / scale


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    loc = known["loc"] if "loc" in known else sample.median(sample.x)
    return {"loc": loc, "scale": sample.mean(np.abs(sample.x - loc))}


def _fit_solve(problem: Problem) -> Estimate:
    if "loc" not in problem.free or not problem.is_plain:
        return maximize(problem)
    start = start_of(problem, problem.sample)
    errors = dict.fromkeys(problem.free, start["scale"] / np.sqrt(problem.sample.total))
    estimate = evaluated(problem, start).with_errors(errors)
    return estimate.noting("loc is at a kink, so the errors are from the expected information")


register_fit(Laplace, Method(start=_fit_start, solve=_fit_solve, closed=True, kinks=("loc",)))


# Divergences


@fused((Laplace, Laplace))
def _divergence(p: Arguments, q: Arguments) -> Divergence:
    t, z = abs(standardize(p[0], q[0], p[1])), standardize(p[0], q[0], q[1])
    change, _, bend = ratio(p[1], q[1])
    apart = abs(z) * where(t < 1.0, t * exprel_secant(-t), 1.0 - exprel(-t))
    by_loc, decay = copysign(expm1(-t), z) / q[1], exp(-t)
    near = change - abs(z) * t * decay * exprel_secant(t)
    by_log = where(t < 1.0, near, decay * (p[1] / q[1]) + decay * abs(z) - 1.0)
    return bend + apart, (by_loc, by_log / p[1]), (-by_loc, -(change + apart) / q[1])


class _Expectations(Located, family=Laplace):
    needs = ("mean_distance",)

    def stddev(self) -> Dual:
        return math.sqrt(2.0) * self.scale

    def log_mean_decay(self, c: Dual, s: Dual) -> Dual:
        r = self.scale / s
        return duals.choose(r.value < 1.0, (c - self.loc) / s - duals.log1p(-r * r), INF)

    def cross_entropy(self, p: Offered) -> Dual:
        return duals.log(self.scale) + LOG_2 + p.mean_distance(self.loc) / self.scale


scipy_names(laplace=lambda loc, scale: Laplace(loc, scale))
