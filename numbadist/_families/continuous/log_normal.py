"""The log-normal distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE, REAL
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import number, scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous import normal
from numbadist._families.continuous.normal import normal_divergence
from numbadist._fit import Method, Params, Sample, moments, register_fit
from numbadist._fit.starts import log_ratios
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Expectations, Offered
from numbadist._kl.fused import register_fused
from numbadist._math.elementary import (
    HUGE,
    LOG_2,
    LOG_SQRT_2PI,
    exp,
    exp_over,
    expm1,
    finite_positive,
    log,
    times_exp,
)
from numbadist._math.primitives import INF, NAN, muladd, sqrt, where
from numbadist._math.single import NARROWEST, as_factor, shift_of, shifted_log2, unless_cancelled
from numbadist._math.tail import TailGradient

LAW: Law = Law("LogNormal")


@family(LAW)
class LogNormal(Univariate):
    r"""The log-normal distribution, of a positive quantity whose logarithm is normal.

    $$
    f(x) = \frac{1}{x \sigma \sqrt{2\pi}} \exp\left(-\frac{(\log x - \mu)^2}{2\sigma^2}\right),
    \quad x > 0
    $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu$ of $\log X$. The median of $X$ is $e^\mu$.
    scale : array_like
        The standard deviation $\sigma > 0$ of $\log X$.

    Notes
    -----
    SciPy's `lognorm(s, scale=scale)` is `LogNormal(np.log(scale), s)`.

    Examples
    --------
    >>> float(LogNormal(0.0, 2.0).cdf(1.0))
    0.5
    """

    loc: Parameter = Parameter(REAL, default=0.0, typical=1.0)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=0.7)
    support = constraints.positive


LAW.formulas["variate"] = normal.LAW.formulas["variate"]._replace(float32_safe=False)


@LAW.formula
def draw(z: float, loc: float, scale: float) -> float:
    return finite_positive(exp(muladd(scale, z, loc)))


@LAW.formula
def pullback(upstream: float, z: float, loc: float, scale: float) -> tuple[float, float]:
    by_loc = upstream * draw(z, loc, scale)
    return by_loc, by_loc * z


@LAW.formula_with(prepare=normal.log_norm)
def log_prob(x: float, loc: float, scale: float, log_norm: float) -> float:
    y = log(x)
    return where(x > 0.0, normal.log_density(y, loc, scale, log_norm) - y, -INF)


@scalar
def _single_constants(loc: float, scale: float) -> tuple[float, float, float, float]:
    inverse = where(scale >= NARROWEST, as_factor(1.0 / scale), NAN)
    return shift_of(1.0, -loc, True) + (inverse, -loc - normal.log_norm(loc, scale)[0])


@LAW.formula_with(prepare=_single_constants)
def single_log_prob(x: float, shift: float, rest: float, inverse: float, norm: float) -> float:
    distance = muladd(LOG_2, where(x <= HUGE, shifted_log2(x, shift), NAN), rest)
    z = distance * inverse
    log_prob = muladd(-0.5 * z, z, norm - distance)
    return unless_cancelled(log_prob, distance, muladd(0.5 * z, z, 1.5))


@LAW.formula
def far_prob(x: float, loc: float, scale: float) -> float:
    return exp_over(normal.log_density(log(x), loc, scale, normal.log_norm(loc, scale)[0]), x)


@LAW.formula
def grad_log_prob(x: float, loc: float, scale: float) -> tuple[float, float]:
    return where(x > 0.0, normal.grad_log_prob(log(x), loc, scale), (0.0, 0.0))


@LAW.formula
def grad_x(x: float, loc: float, scale: float) -> float:
    return where(x > 0.0, (normal.grad_x(log(x), loc, scale) - 1.0) / x, 0.0)


@LAW.formula
def cdf(x: float, loc: float, scale: float) -> float:
    return normal.cdf(log(x), loc, scale)


@LAW.formula
def sf(x: float, loc: float, scale: float) -> float:
    return normal.sf(log(x), loc, scale)


@LAW.formula
def log_cdf(x: float, loc: float, scale: float) -> float:
    return normal.log_cdf(log(x), loc, scale)


@LAW.formula
def log_sf(x: float, loc: float, scale: float) -> float:
    return normal.log_sf(log(x), loc, scale)


@LAW.formula
def grad_tail(x: float, loc: float, scale: float) -> TailGradient:
    smaller, (by_loc, by_scale, by_log_x) = normal.grad_tail(log(x), loc, scale)
    return smaller, (by_loc, by_scale, by_log_x / x)


@scalar
def _outer_quantile(p: float, upper: bool, loc: float, scale: float) -> float:
    return exp(normal.outer_quantile(p, upper, loc, scale))


@LAW.formula_with(fallback=_outer_quantile)
def quantile(p: float, upper: bool, loc: float, scale: float) -> float:
    return exp(normal.quantile(p, upper, loc, scale))


@LAW.formula
def mean(loc: float, scale: float) -> float:
    return exp(muladd(0.5 * scale, scale, loc))


@LAW.formula
def mode(loc: float, scale: float) -> float:
    return exp(muladd(-scale, scale, loc))


@LAW.formula
def stddev(loc: float, scale: float) -> float:
    spread = where(scale < 1e-9, scale, sqrt(-expm1(-scale * scale)))  # the square may underflow
    return times_exp(spread, muladd(scale, scale, loc))


@LAW.formula
def skewness(loc: float, scale: float) -> float:
    w = expm1(scale * scale)
    return (w + 3.0) * where(scale < 1e-9, scale, sqrt(w))


@LAW.formula
def kurtosis(loc: float, scale: float) -> float:
    w = expm1(scale * scale)
    return w * (16.0 + w * (15.0 + w * (6.0 + w)))


@LAW.formula
def entropy(loc: float, scale: float) -> float:
    return loc + normal.entropy(loc, scale)


@LAW.formula
def grad_entropy(loc: float, scale: float) -> tuple[float, float]:
    return 1.0, 1.0 / scale


@LAW.formula
def fisher_information(loc: float, scale: float) -> tuple[float, float, float]:
    return normal.fisher_information(loc, scale)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    if "loc" in known:
        return {"scale": sample.root_mean_square(np.log(sample.x) - known["loc"])}
    unit = sample.least
    centre, scale = moments(sample, log_ratios(sample, unit))
    return {"loc": np.log(unit) + centre, "scale": scale}


register_fit(LogNormal, Method(start=_fit_start, closed=True, interior=True))


# Divergences


register_fused(LogNormal, LogNormal, normal_divergence, float32_safe=True)


class _Expectations(Expectations, family=LogNormal):
    needs = "mean_log", "stddev_log"
    loc: Dual
    scale: Dual

    def mean(self) -> Dual:
        return duals.exp(self.loc + 0.5 * self.scale * self.scale)

    def mean_log(self) -> Dual:
        return self.loc

    def cross_entropy(self, p: Offered) -> Dual:
        shift, spread = (p.mean_log() - self.loc) / self.scale, p.stddev_log() / self.scale
        square = 0.5 * shift * shift + 0.5 * spread * spread
        return duals.log(self.scale) + LOG_SQRT_2PI + p.mean_log() + square


scipy_names(
    gibrat=lambda scale: LogNormal(number(np.log(scale)), 1.0),
    lognorm=lambda s, scale: LogNormal(number(np.log(scale)), s),
)
