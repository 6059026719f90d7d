"""The Gumbel distribution."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE, REAL
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import Moved, scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.location_scale import (
    declare_location_scale,
    log_of_scale,
    single_constants,
    through_standard,
)
from numbadist._fit import Method, Params, Sample, moments, register_fit
from numbadist._fit.sample import now
from numbadist._kl import duals
from numbadist._kl.duals import Dual
from numbadist._kl.expectations import Located, Offered
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.ratios import Ratio, known_ratio, ratio
from numbadist._kl.shapes import shape_divergence
from numbadist._math.beta import digamma_gap
from numbadist._math.elementary import (
    EULER,
    HUGE,
    PI,
    exp,
    exp_over,
    expm1,
    log,
    maximum,
    minimum,
    minus_log,
    standardize,
)
from numbadist._math.primitives import INF, copysign, muladd, sqrt, where
from numbadist._math.removable import exprel_secant
from numbadist._math.single import placed
from numbadist._math.tail import Tail, TailGradient, hazard_at, hazard_elasticity, hazard_tail
from numbadist._rng.noise import EXPONENTIAL

LAW: Law = Law("Gumbel")
declare_location_scale(LAW)
CROSS_INFORMATION, SCALE_INFORMATION = EULER - 1, PI**2 / 6 + (1 - EULER) ** 2


@family(LAW)
class Gumbel(Univariate):
    r"""The Gumbel distribution, of the maxima of light-tailed samples.

    With $z = (x - \mu)/\sigma$, the cdf is $\exp(-e^{-z})$ and the density is

    $$ f(x) = \frac{1}{\sigma} \exp(-z - e^{-z}) $$

    Parameters
    ----------
    loc : array_like
        The mode $\mu$.
    scale : array_like
        The scale $\sigma > 0$.

    Notes
    -----
    A standard draw is minus the logarithm of an exponential draw.

    SciPy's `gumbel_r(loc, scale)` is `Gumbel(loc, scale)`. For minima, negate the distribution:
    `-d`.

    Examples
    --------
    >>> float(Gumbel(0.0, 1.0).log_sf(900.0))
    -900.0
    """

    loc: Parameter = Parameter(REAL, default=0.0, typical=1.0)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    support = constraints.real


@LAW.formula_with(noise=(EXPONENTIAL,))
def variate(e: float, loc: float, scale: float) -> tuple[float, bool]:
    return minus_log(e), True


@LAW.formula_with(prepare=log_of_scale)
def log_prob(x: float, loc: float, scale: float, log_scale: float) -> float:
    z = maximum(standardize(x, loc, scale), -HUGE)  # so that the exponential alone is infinite
    return -z - exp(-z) - log_scale


@LAW.formula_with(prepare=single_constants)
def single_log_prob(x: float, head: float, rest: float, inverse: float, log_scale: float) -> float:
    z = placed(x, head, rest, inverse)
    return -z - exp(-z) - log_scale


@LAW.formula
def far_prob(x: float, loc: float, scale: float) -> float:
    return exp_over(log_prob(x, loc, scale, 0.0), scale)


@LAW.formula
def grad_log_prob(x: float, loc: float, scale: float) -> tuple[float, float]:
    z = standardize(x, loc, scale)
    pull = -expm1(-z)
    return pull / scale, muladd(z, pull, -1.0) / scale


@LAW.formula
def grad_x(x: float, loc: float, scale: float) -> float:
    return -grad_log_prob(x, loc, scale)[0]


@LAW.formula
def tail(x: float, loc: float, scale: float) -> Tail:
    z = standardize(x, loc, scale)
    factor, exponent, lower = hazard_tail(exp(-z), -z)
    return factor, exponent, not lower


@LAW.formula
def grad_tail(x: float, loc: float, scale: float) -> TailGradient:
    z = standardize(x, loc, scale)
    return tail(x, loc, scale), through_standard(-hazard_elasticity(exp(-z)), z, scale)


@LAW.formula
def quantile(p: float, upper: bool, loc: float, scale: float) -> float:
    return muladd(-scale, log(hazard_at(p, not upper)), loc)


@LAW.formula
def mean(loc: float, scale: float) -> float:
    return muladd(EULER, scale, loc)


@LAW.formula
def stddev(loc: float, scale: float) -> float:
    return scale * (PI / sqrt(6.0))


@LAW.formula
def skewness(loc: float, scale: float) -> float:
    return 1.1395470994046486  # 12·√6·ζ(3)/π³


@LAW.formula
def kurtosis(loc: float, scale: float) -> float:
    return 2.4


@LAW.formula
def entropy(loc: float, scale: float) -> float:
    return log(scale) + (1.0 + EULER)


@LAW.formula
def fisher_information(loc: float, scale: float) -> tuple[float, float, float]:
    return 1.0 / scale / scale, CROSS_INFORMATION / scale / scale, SCALE_INFORMATION / scale / scale


# Fitting


_GUMBEL_DEVIATION = math.pi / math.sqrt(6)


def _gumbel_loc(sample: Sample, y: np.ndarray, scale: float) -> float:
    """The best location of y for a scale."""
    least = now(y.min(0))
    return least - scale * np.log(sample.mean(np.exp((least - y) / scale)))


def gumbel_start(sample: Sample, known: Params, y: np.ndarray | None = None) -> Params:
    y = sample.x if y is None else y
    loc = known.get("loc")
    scale = known.get("scale", moments(sample, y, loc)[1] / _GUMBEL_DEVIATION)
    if loc is None:
        return {"loc": _gumbel_loc(sample, y, scale), "scale": scale}
    return {"scale": np.maximum(scale, (loc - now(y.min(0))) / 10)}  # no row's term may overflow


register_fit(Gumbel, Method(start=gumbel_start))


# Divergences


@scalar
def standard_divergence(z: float, r: float, scales: Ratio) -> tuple[float, float, float]:
    """KL(Gumbel(z, r) ‖ Gumbel(0, 1)), and its derivatives in z and in log r."""
    change, r = minimum(scales[0], 1e304), minimum(r, 1e304)
    # How far log Γ(1 + r) is above its tangent at r = 1.
    height = (1.0 + r) * known_ratio(2.0 / (1.0 + r), -change / (1.0 + r))[2]
    height += shape_divergence(2.0, 1.0 + r, change)
    u = height + (1.0 - EULER) * change - z
    value = where(abs(u) < 1.0, u * u * exprel_secant(u), expm1(u) - minimum(u, HUGE))
    rise = copysign(digamma_gap(1.0 + minimum(r, 1.0), abs(change)), change)
    by_log_r = change + r * (rise + (rise + (1.0 - EULER)) * expm1(u))
    return value + height + scales[2], -expm1(u), by_log_r


@fused((Gumbel, Gumbel))
def _divergence(p: Arguments, q: Arguments) -> Divergence:
    z = standardize(p[0], q[0], q[1])
    value, by_z, by_log_r = standard_divergence(z, p[1] / q[1], ratio(p[1], q[1]))
    by_q = -by_z / q[1], -(by_log_r + by_z * z) / q[1]
    return value, (by_z / q[1], by_log_r / p[1]), by_q


class _Expectations(Located, family=Gumbel):
    needs = "mean", "log_mean_decay"

    def mean(self) -> Dual:
        return self.loc + EULER * self.scale

    def stddev(self) -> Dual:
        return PI / math.sqrt(6.0) * self.scale

    def cross_entropy(self, p: Offered) -> Dual:
        decay = duals.exp(p.log_mean_decay(self.loc, self.scale))
        rest = duals.log(self.scale) + (p.mean() - self.loc) / self.scale
        return duals.choose(decay.value < INF, rest + decay, INF)


scipy_names(
    gumbel_l=lambda loc, scale: Moved(Gumbel(), loc, -scale),
    gumbel_r=lambda loc, scale: Gumbel(loc, scale),
)
