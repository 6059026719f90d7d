"""The Cauchy distribution."""

from __future__ import annotations

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE, REAL
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.location_scale import declare_location_scale, through_standard
from numbadist._fit import Method, register_fit
from numbadist._fit.starts import by_quartiles
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._math.elementary import (
    PI,
    half_distance,
    hypotenuse,
    log,
    log1p,
    maximum,
    minimum,
    standardize,
)
from numbadist._math.primitives import INF, NAN, where
from numbadist._math.single import place_of, placed, power_tail, power_tail_of
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.trigonometry import arctangent_elasticity, half_turns, times_tan_pi
from numbadist._math.unit import log_standard
from numbadist._rng.noise import CAUCHY

LAW: Law = Law("Cauchy")
declare_location_scale(LAW)


@family(LAW)
class Cauchy(Univariate):
    r"""The Cauchy, or Lorentz, distribution: a symmetric peak with tails too heavy for a mean.

    $$ f(x) = \frac{1}{\pi\sigma\,(1 + z^2)}, \quad z = \frac{x - \mu}{\sigma} $$

    Parameters
    ----------
    loc : array_like
        The median $\mu$.
    scale : array_like
        The half-width $\sigma > 0$ at half maximum.

    Notes
    -----
    As in torch, the mean is NaN and the variance is infinite. A draw is the tangent of a uniform
    angle.

    SciPy's `cauchy(loc, scale)` is `Cauchy(loc, scale)`.

    Examples
    --------
    >>> float(Cauchy(0.0, 2.0).cdf(2.0))
    0.75
    """

    loc: Parameter = Parameter(REAL, default=0.0, typical=1.0)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    support = constraints.real


@LAW.formula_with(noise=(CAUCHY,))
def variate(z: float, loc: float, scale: float) -> tuple[float, bool]:
    return z, True


@scalar
def _log_norm(loc: float, scale: float) -> tuple[float]:
    return (log(PI * scale),)


@scalar
def far_log_prob(x: float, loc: float, scale: float, log_norm: float) -> float:
    return -2.0 * log_standard(abs(half_distance(x, loc)), 0.5 * scale, True) - log_norm


@LAW.formula_with(prepare=_log_norm, fallback=far_log_prob)
def log_prob(x: float, loc: float, scale: float, log_norm: float) -> float:
    z = standardize(x, loc, scale)
    return where(abs(z) < 1e150, -log1p(z * z) - log_norm, NAN)


@scalar
def _single_constants(loc: float, scale: float) -> tuple[float, float, float, float, float, float]:
    return place_of(loc, scale) + power_tail_of(-1.0, -_log_norm(loc, scale)[0])


@LAW.formula_with(prepare=_single_constants)
def single_log_prob(
    x: float, head: float, rest: float, inverse: float, power: float, shift: float, norm: float
) -> float:
    return power_tail(placed(x, head, rest, inverse), power, shift, norm)


@LAW.formula
def far_prob(x: float, loc: float, scale: float) -> float:
    half = hypotenuse(0.5 * scale, half_distance(x, loc))
    return (0.25 / PI) * (scale / half) / half


@LAW.formula
def grad_log_prob(x: float, loc: float, scale: float) -> tuple[float, float]:
    z = standardize(x, loc, scale)
    far = 1.0 / (half_distance(x, loc) + 0.5 * scale / z)
    by_loc = where(abs(z) < 1.0, 2.0 * z / (1.0 + z * z) / scale, far)
    return by_loc, (1.0 - 2.0 / (1.0 + z * z)) / scale


@LAW.formula
def grad_x(x: float, loc: float, scale: float) -> float:
    return -grad_log_prob(x, loc, scale)[0]


@LAW.formula
def tail(x: float, loc: float, scale: float) -> Tail:
    distance, width = abs(half_distance(x, loc)), 0.5 * scale
    factor, exponent = half_turns(minimum(distance, width), maximum(distance, width))
    if distance < width:
        return 0.5 - where(exponent == 0.0, factor, 0.0), 0.0, x > loc
    return factor, exponent, x > loc


@LAW.formula
def grad_tail(x: float, loc: float, scale: float) -> TailGradient:
    smaller, z = tail(x, loc, scale), standardize(x, loc, scale)
    near = through_standard(where(x > loc, -1.0, 1.0) / (PI * smaller[0] * (1.0 + z * z)), z, scale)
    # Far out z may overflow, and the tail is nearly a power of the distance.
    elasticity = arctangent_elasticity(1.0 / abs(z))
    by_loc = 0.5 * elasticity / half_distance(x, loc)
    return smaller, where(abs(z) < 1.0, near, (by_loc, elasticity / scale, -by_loc))


@LAW.formula
def quantile(p: float, upper: bool, loc: float, scale: float) -> float:
    distance = times_tan_pi(scale, abs(p - 0.5), minimum(p, 1.0 - p))
    return loc + where((p > 0.5) != upper, distance, -distance)


@LAW.formula
def mean(loc: float, scale: float) -> float:
    return NAN


@LAW.formula
def stddev(loc: float, scale: float) -> float:
    return INF


@LAW.formula
def skewness(loc: float, scale: float) -> float:
    return NAN


@LAW.formula
def kurtosis(loc: float, scale: float) -> float:
    return NAN


@LAW.formula
def entropy(loc: float, scale: float) -> float:
    return log(4.0 * PI * scale)


@LAW.formula
def fisher_information(loc: float, scale: float) -> tuple[float, float, float]:
    return 0.5 / scale / scale, 0.0, 0.5 / scale / scale


register_fit(Cauchy, Method(start=by_quartiles(1.0)))


# Divergences


@fused((Cauchy, Cauchy))
def cauchy_divergence(p: Arguments, q: Arguments) -> Divergence:
    """log(1 + d²/(4·the product of the scales)), where d is the distance in (loc, scale)."""
    shift, stretch, mean = half_distance(p[0], q[0]), half_distance(p[1], q[1]), 0.5 * (p[1] + q[1])
    unit = maximum(abs(shift), mean)
    x, y, m = shift / unit, stretch / unit, mean / unit
    square, units = x * x + m * m, (unit / p[1]) * (unit / q[1])
    logs = log(square) + (2.0 * log(unit) - log(p[1]) - log(q[1]))
    value = where(units < 1e300, log1p(units * (x * x + y * y)), logs)
    by_loc = x / square / unit
    by_p, by_q = (y * m - x * x) / square / p[1], (-y * m - x * x) / square / q[1]
    return value, (by_loc, by_p), (-by_loc, by_q)


scipy_names(cauchy=lambda loc, scale: Cauchy(loc, scale))
