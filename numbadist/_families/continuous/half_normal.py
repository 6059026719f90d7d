"""The half-normal distribution."""

from __future__ import annotations

import math

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous import normal
from numbadist._families.continuous.location_scale import declare_half_line, through_ratio
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Expectations, Offered, half_square
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.ratios import normal_scales
from numbadist._math.elementary import (
    EULER,
    LOG_2,
    LOG_SQRT_2PI,
    PI,
    SMALLEST,
    TINY,
    exp,
    log,
    maximum,
)
from numbadist._math.normal import (
    normal_half_width,
    normal_middle,
    outer_normal_quantile,
    scaled_normal_tail,
)
from numbadist._math.primitives import muladd, sqrt, where
from numbadist._math.single import as_factor
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.unit import log_standard
from numbadist._rng.noise import NORMAL

LAW: Law = Law("HalfNormal")
declare_half_line(LAW)


@family(LAW)
class HalfNormal(Univariate):
    r"""The half-normal distribution, of the absolute value of a centred normal variable.

    $$
    f(x) = \frac{\sqrt{2}}{\sigma\sqrt{\pi}} \exp\left(-\frac{x^2}{2\sigma^2}\right), \quad x \ge 0
    $$

    Parameters
    ----------
    scale : array_like
        The standard deviation $\sigma > 0$ of the normal variable.

    Notes
    -----
    SciPy's `halfnorm(scale=scale)` is `HalfNormal(scale)`.

    Examples
    --------
    >>> float(HalfNormal(1.0).cdf(1.0).round(4))
    0.6827
    """

    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    support = constraints.nonnegative


@LAW.formula_with(noise=(NORMAL,))
def variate(z: float, scale: float) -> tuple[float, bool]:
    return abs(z), True


@scalar
def _log_norm(scale: float) -> tuple[float]:
    return (log(scale) + (LOG_SQRT_2PI - LOG_2),)


@LAW.formula_with(prepare=_log_norm)
def log_prob(x: float, scale: float, log_norm: float) -> float:
    return normal.log_density(x, 0.0, scale, log_norm)


@scalar
def _single_constants(scale: float) -> tuple[float, float]:
    return as_factor(1.0 / scale), _log_norm(scale)[0]


@LAW.formula_with(prepare=_single_constants)
def single_log_prob(x: float, inverse: float, log_norm: float) -> float:
    z = x * inverse
    return muladd(-0.5 * z, z, -log_norm)


@LAW.formula
def prob(x: float, scale: float) -> float:
    return 2.0 * normal.prob(x, 0.0, scale)


@LAW.formula
def grad_log_prob(x: float, scale: float) -> tuple[float]:
    return (normal.grad_log_prob(x, 0.0, scale)[1],)


@LAW.formula
def grad_x(x: float, scale: float) -> float:
    return normal.grad_x(x, 0.0, scale)


@LAW.formula
def tail(x: float, scale: float) -> Tail:
    z = x / scale
    if z > 1.0:
        return 2.0 * scaled_normal_tail(z), -0.5 * z * z, True
    if z < 4.0 * TINY:
        return normal_middle(z), log_standard(x, scale, True), False
    return z * normal_middle(z), 0.0, False


@LAW.formula
def grad_tail(x: float, scale: float) -> TailGradient:
    z = x / scale
    inner = through_ratio(sqrt(2.0 / PI) * exp(-0.5 * z * z) / normal_middle(z), x, scale)
    return tail(x, scale), where(z > 1.0, normal.grad_tail(x, 0.0, scale)[1][1:], inner)


@scalar
def _outer_quantile(p: float, upper: bool, scale: float) -> float:
    return -scale * outer_normal_quantile(maximum(0.5 * where(upper, p, 1.0 - p), SMALLEST))


@LAW.formula_with(fallback=_outer_quantile)
def quantile(p: float, upper: bool, scale: float) -> float:
    return scale * normal_half_width(where(upper, 1.0 - p, p), where(upper, p, 1.0 - p))


@LAW.formula
def mean(scale: float) -> float:
    return scale * sqrt(2.0 / PI)


@LAW.formula
def mode(scale: float) -> float:
    return 0.0


@LAW.formula
def stddev(scale: float) -> float:
    return scale * sqrt(1.0 - 2.0 / PI)


@LAW.formula
def skewness(scale: float) -> float:
    return (4.0 - PI) / (PI - 2.0) * sqrt(2.0 / (PI - 2.0))


@LAW.formula
def kurtosis(scale: float) -> float:
    return 8.0 * (PI - 3.0) / ((PI - 2.0) * (PI - 2.0))


@LAW.formula
def entropy(scale: float) -> float:
    return _log_norm(scale)[0] + 0.5


@LAW.formula
def fisher_information(scale: float) -> tuple[float]:
    return (2.0 / scale / scale,)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    return {"scale": sample.root_mean_square(sample.x)}


register_fit(HalfNormal, Method(start=_fit_start, closed=True))


# Divergences


@fused((HalfNormal, HalfNormal))
def half_normal_divergence(p: Arguments, q: Arguments) -> Divergence:
    value, by_log = normal_scales(p[0], q[0])
    return value, (by_log / p[0],), (-by_log / q[0],)


class _Expectations(Expectations, family=HalfNormal):
    needs = "mean", "stddev"
    scale: Dual

    def mean(self) -> Dual:
        return math.sqrt(2.0 / PI) * self.scale

    def stddev(self) -> Dual:
        return math.sqrt(1.0 - 2.0 / PI) * self.scale

    def mean_log(self) -> Dual:
        return duals.log(self.scale) - 0.5 * (EULER + LOG_2)

    def cross_entropy(self, p: Offered) -> Dual:
        return duals.log(self.scale) + (LOG_SQRT_2PI - LOG_2) + half_square(p, 0.0, self.scale)


scipy_names(halfnorm=lambda scale: HalfNormal(scale))
