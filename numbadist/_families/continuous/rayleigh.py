"""The Rayleigh distribution."""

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
from numbadist._families.continuous.half_normal import half_normal_divergence
from numbadist._families.continuous.location_scale import declare_half_line, through_ratio
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Expectations, Offered, half_square
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._math.elementary import EULER, LOG_2, PI, TINY, log, times_exp
from numbadist._math.primitives import NAN, muladd, sqrt
from numbadist._math.single import as_factor, shift_of, shifted_log2
from numbadist._math.tail import Tail, TailGradient, hazard_at, hazard_elasticity, hazard_tail
from numbadist._math.unit import log_standard
from numbadist._rng.noise import EXPONENTIAL

LAW: Law = Law("Rayleigh")
declare_half_line(LAW)


@family(LAW)
class Rayleigh(Univariate):
    r"""The Rayleigh distribution, of the length of a centred normal vector in the plane.

    It describes wind speeds, wave heights and the amplitude of noise.

    $$ f(x) = \frac{x}{\sigma^2} \exp\left(-\frac{x^2}{2\sigma^2}\right), \quad x \ge 0 $$

    Parameters
    ----------
    scale : array_like
        The standard deviation $\sigma > 0$ of each coordinate, which is also the mode.

    Notes
    -----
    Draws invert the survival function. SciPy's `rayleigh(scale=scale)` is `Rayleigh(scale)`.

    Examples
    --------
    >>> float(Rayleigh(2.0).log_sf(200.0))
    -5000.0
    """

    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    support = constraints.nonnegative


@LAW.formula_with(noise=(EXPONENTIAL,))
def variate(e: float, scale: float) -> tuple[float, bool]:
    return sqrt(2.0 * e), True


@scalar
def _log_scale(scale: float) -> tuple[float]:
    return (log(scale),)


@LAW.formula_with(prepare=_log_scale)
def log_prob(x: float, scale: float, log_scale: float) -> float:
    z = x / scale
    return log_standard(x, scale, True) - log_scale - 0.5 * z * z


@scalar
def _single_constants(scale: float) -> tuple[float, float, float]:
    return (as_factor(1.0 / scale),) + shift_of(1.0, -log(scale), True)


@LAW.formula_with(prepare=_single_constants)
def single_log_prob(x: float, inverse: float, shift: float, norm: float) -> float:
    z = x * inverse
    return muladd(-0.5 * z, z, muladd(LOG_2, shifted_log2(z, shift), norm))


@LAW.formula
def far_prob(x: float, scale: float) -> float:
    z = x / scale
    return times_exp(z / scale, -0.5 * z * z) if z >= TINY else NAN


@LAW.formula
def grad_log_prob(x: float, scale: float) -> tuple[float]:
    z = x / scale
    return (z / scale * z - 2.0 / scale,)


@LAW.formula
def grad_x(x: float, scale: float) -> float:
    return 1.0 / x - x / scale / scale


@LAW.formula
def tail(x: float, scale: float) -> Tail:
    z = x / scale
    return hazard_tail(0.5 * z * z, 2.0 * log_standard(x, scale, True) - LOG_2)


@LAW.formula
def grad_tail(x: float, scale: float) -> TailGradient:
    z = x / scale
    return tail(x, scale), through_ratio(2.0 * hazard_elasticity(0.5 * z * z), x, scale)


@LAW.formula
def quantile(p: float, upper: bool, scale: float) -> float:
    return scale * sqrt(2.0 * hazard_at(p, upper))


@LAW.formula
def mean(scale: float) -> float:
    return scale * sqrt(0.5 * PI)


@LAW.formula
def mode(scale: float) -> float:
    return scale


@LAW.formula
def stddev(scale: float) -> float:
    return scale * sqrt(2.0 - 0.5 * PI)


@LAW.formula
def skewness(scale: float) -> float:
    return 2.0 * (PI - 3.0) / (4.0 - PI) * sqrt(PI / (4.0 - PI))


@LAW.formula
def kurtosis(scale: float) -> float:
    return 0.24508930068763807  # (24π - 6π² - 16)/(4 - π)²


@LAW.formula
def entropy(scale: float) -> float:
    return log(scale) + (1.0 + 0.5 * (EULER - LOG_2))


@LAW.formula
def fisher_information(scale: float) -> tuple[float]:
    return (4.0 / scale / scale,)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    return {"scale": sample.root_mean_square(sample.x) / math.sqrt(2)}


register_fit(Rayleigh, Method(start=_fit_start, closed=True, interior=True))


# Divergences


@fused((Rayleigh, Rayleigh))
def rayleigh_divergence(p: Arguments, q: Arguments) -> Divergence:
    value, by_p, by_q = half_normal_divergence(p, q)
    return 2.0 * value, (2.0 * by_p[0],), (2.0 * by_q[0],)


class _Expectations(Expectations, family=Rayleigh):
    needs = "mean", "stddev", "mean_log"
    scale: Dual

    def mean(self) -> Dual:
        return math.sqrt(PI / 2.0) * self.scale

    def stddev(self) -> Dual:
        return math.sqrt(2.0 - PI / 2.0) * self.scale

    def mean_log(self) -> Dual:
        return duals.log(self.scale) + 0.5 * (LOG_2 - EULER)

    def cross_entropy(self, p: Offered) -> Dual:
        return 2.0 * duals.log(self.scale) - p.mean_log() + half_square(p, 0.0, self.scale)


scipy_names(rayleigh=lambda scale: Rayleigh(scale))
