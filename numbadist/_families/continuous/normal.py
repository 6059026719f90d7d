"""The normal distribution."""

from __future__ import annotations

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.distribution import paddles_probs
from numbadist._core.domains import POSITIVE, REAL
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import number, scipy_classes, scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.location_scale import declare_location_scale, through_standard
from numbadist._fit import Method, register_fit
from numbadist._fit.starts import by_moments
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Located, Offered, half_square
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.ratios import normal_scales
from numbadist._math.elementary import (
    LOG_SQRT_2PI,
    SQRT_2PI,
    half_distance,
    log,
    standardize,
    standardize_quickly,
    times_exp,
)
from numbadist._math.normal import (
    central_normal_quantile,
    normal_cdf,
    normal_log_cdf,
    outer_normal_quantile,
    scaled_normal_tail,
)
from numbadist._math.primitives import muladd, where
from numbadist._math.tail import TailGradient
from numbadist._rng.noise import NORMAL

LAW: Law = Law("Normal", float32_safe=True)
declare_location_scale(LAW)


@family(LAW)
class Normal(Univariate):
    r"""The normal, or Gaussian, distribution.

    $$ f(x) = \frac{1}{\sigma\sqrt{2\pi}} \exp\left(-\frac{(x - \mu)^2}{2\sigma^2}\right) $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu$.
    scale : array_like
        The standard deviation $\sigma > 0$.

    Notes
    -----
    Draws use the transform of Box and Muller (1958). They reach 8.5 standard deviations in float64,
    and 7.5 in float32.

    SciPy's `norm(loc, scale)` is `Normal(loc, scale)`.

    Examples
    --------
    >>> float(Normal(1.0, 2.0).log_cdf(-149.0).round(6))
    -2817.736604
    """

    loc: Parameter = Parameter(REAL, default=0.0, typical=1.0)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    support = constraints.real

    probs = paddles_probs


@LAW.formula_with(noise=(NORMAL,))
def variate(z: float, loc: float, scale: float) -> tuple[float, bool]:
    return z, True


@scalar
def log_norm(loc: float, scale: float) -> tuple[float]:
    return (log(scale) + LOG_SQRT_2PI,)


@scalar
def _log_density(z: float, log_norm: float) -> float:
    return muladd(-0.5 * z, z, -log_norm)


@scalar
def log_density(x: float, loc: float, scale: float, log_norm: float) -> float:
    return _log_density(standardize_quickly(x, loc, scale), log_norm)


@scalar
def _constants(loc: float, scale: float) -> tuple[float, float]:
    """With a batch of laws, a division for each value would cost more than all the rest."""
    return log_norm(0.0, scale)[0], 2.0 / scale


@LAW.formula_with(prepare=_constants)
def log_prob(x: float, loc: float, scale: float, log_norm: float, twice_inverse: float) -> float:
    return _log_density(half_distance(x, loc) * twice_inverse, log_norm)


@LAW.formula
def prob(x: float, loc: float, scale: float) -> float:
    z = standardize(x, loc, scale)
    return times_exp((1.0 / SQRT_2PI) / scale, -0.5 * z * z)


@LAW.formula
def grad_log_prob(x: float, loc: float, scale: float) -> tuple[float, float]:
    z, inverse = standardize(x, loc, scale), 1.0 / scale
    return z * inverse, (z - 1.0) * inverse * (z + 1.0)


@LAW.formula
def grad_x(x: float, loc: float, scale: float) -> float:
    return -grad_log_prob(x, loc, scale)[0]


@LAW.formula
def cdf(x: float, loc: float, scale: float) -> float:
    return normal_cdf(standardize(x, loc, scale))


@LAW.formula
def sf(x: float, loc: float, scale: float) -> float:
    return normal_cdf(-standardize(x, loc, scale))


@LAW.formula
def log_cdf(x: float, loc: float, scale: float) -> float:
    return normal_log_cdf(standardize(x, loc, scale))


@LAW.formula
def log_sf(x: float, loc: float, scale: float) -> float:
    return normal_log_cdf(-standardize(x, loc, scale))


@LAW.formula
def grad_tail(x: float, loc: float, scale: float) -> TailGradient:
    z = standardize(x, loc, scale)
    upper, factor = z > 0.0, scaled_normal_tail(abs(z))
    by_z = where(upper, -1.0 / SQRT_2PI, 1.0 / SQRT_2PI) / factor
    return (factor, -0.5 * z * z, upper), through_standard(by_z, z, scale)


@scalar
def outer_quantile(p: float, upper: bool, loc: float, scale: float) -> float:
    return muladd(where(upper, -scale, scale), outer_normal_quantile(p), loc)


@LAW.formula_with(fallback=outer_quantile)
def quantile(p: float, upper: bool, loc: float, scale: float) -> float:
    return muladd(where(upper, -scale, scale), central_normal_quantile(p), loc)


@LAW.formula
def mean(loc: float, scale: float) -> float:
    return loc


@LAW.formula
def stddev(loc: float, scale: float) -> float:
    return scale


@LAW.formula
def skewness(loc: float, scale: float) -> float:
    return 0.0


@LAW.formula
def kurtosis(loc: float, scale: float) -> float:
    return 0.0


@LAW.formula
def entropy(loc: float, scale: float) -> float:
    return log(scale) + (LOG_SQRT_2PI + 0.5)


@LAW.formula
def fisher_information(loc: float, scale: float) -> tuple[float, float, float]:
    return 1.0 / scale / scale, 0.0, 2.0 / scale / scale


register_fit(Normal, Method(start=by_moments, closed=True))


# Divergences


@fused((Normal, Normal), float32_safe=True)
def normal_divergence(p: Arguments, q: Arguments) -> Divergence:
    z, (value, by_log) = standardize(p[0], q[0], q[1]), normal_scales(p[1], q[1])
    by_loc = z / q[1]
    return (
        value + 0.5 * z * z,
        (by_loc, by_log / p[1]),
        (0.0 - by_loc, (0.0 - by_log - z * z) / q[1]),
    )


class _Expectations(Located, family=Normal):
    needs = "mean", "stddev"

    def stddev(self) -> Dual:
        return self.scale

    def mean_distance(self, c: Dual) -> Dual:
        return self.scale * duals.normal_distance((self.loc - c) / self.scale)

    def log_mean_decay(self, c: Dual, s: Dual) -> Dual:
        spread = self.scale / s
        return (c - self.loc) / s + 0.5 * spread * spread

    def cross_entropy(self, p: Offered) -> Dual:
        return duals.log(self.scale) + LOG_SQRT_2PI + half_square(p, self.loc, self.scale)


scipy_names(norm=lambda loc, scale: Normal(loc, scale))
scipy_classes(
    Normal=lambda x: Normal(number(x.mu), number(x.sigma)), StandardNormal=lambda x: Normal()
)
