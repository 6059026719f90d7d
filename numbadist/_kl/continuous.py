"""Divergences within the continuous families that have an elementary one."""

from __future__ import annotations

from numbadist._compiler.jit import scalar
from numbadist._families.continuous.cauchy import Cauchy
from numbadist._families.continuous.complex_normal import ComplexNormal
from numbadist._families.continuous.gumbel import Gumbel
from numbadist._families.continuous.half_cauchy import HalfCauchy
from numbadist._families.continuous.half_normal import HalfNormal
from numbadist._families.continuous.inverse_gaussian import InverseGaussian
from numbadist._families.continuous.laplace import Laplace
from numbadist._families.continuous.log_normal import LogNormal
from numbadist._families.continuous.normal import Normal
from numbadist._families.continuous.pareto import Pareto
from numbadist._families.continuous.rayleigh import Rayleigh
from numbadist._families.continuous.uniform import Uniform
from numbadist._families.continuous.weibull import Weibull
from numbadist._kl.fused import Divergence, Params, fused
from numbadist._kl.ratios import Ratio, any_ratio, known_ratio, ratio
from numbadist._kl.shapes import shape_divergence
from numbadist._math.beta import digamma_gap
from numbadist._math.elementary import (
    EULER,
    HUGE,
    exp,
    expm1,
    half_distance,
    log,
    log1p,
    maximum,
    minimum,
    standardize,
)
from numbadist._math.primitives import INF, copysign, join_complex, where
from numbadist._math.removable import exprel, exprel_secant


@scalar
def normal_scales(p: float, q: float) -> tuple[float, float]:
    """The divergence between centred normal laws, and its derivative in log(p/q)."""
    change, _, bend = ratio(p, q)
    return 0.5 * change * change + bend, change * (2.0 + change)


@fused((Normal, Normal), (LogNormal, LogNormal), float32_safe=True)
def normal(p: Params, q: Params) -> Divergence:
    z, (value, by_log) = standardize(p[0], q[0], q[1]), normal_scales(p[1], q[1])
    by_loc = z / q[1]
    return (
        value + 0.5 * z * z,
        (by_loc, by_log / p[1]),
        (0.0 - by_loc, (0.0 - by_log - z * z) / q[1]),
    )


@fused((HalfNormal, HalfNormal))
def half_normal(p: Params, q: Params) -> Divergence:
    value, by_log = normal_scales(p[0], q[0])
    return value, (by_log / p[0],), (-by_log / q[0],)


@fused((Rayleigh, Rayleigh))
def rayleigh(p: Params, q: Params) -> Divergence:
    value, by_p, by_q = half_normal(p, q)
    return 2.0 * value, (2.0 * by_p[0],), (2.0 * by_q[0],)


@fused((ComplexNormal, ComplexNormal))
def complex_normal(p: Params, q: Params) -> Divergence:
    x, y = standardize(p[0].real, q[0].real, q[1]), standardize(p[0].imag, q[0].imag, q[1])
    value, by_p, by_q = rayleigh(p[1:], q[1:])
    by_loc, square = join_complex(2.0 * x / q[1], 2.0 * y / q[1]), x * x + y * y
    return value + square, (by_loc, by_p[0]), (-by_loc, by_q[0] - 2.0 * square / q[1])


@fused((Laplace, Laplace))
def laplace(p: Params, q: Params) -> Divergence:
    t, z = abs(standardize(p[0], q[0], p[1])), standardize(p[0], q[0], q[1])
    change, _, bend = ratio(p[1], q[1])
    apart = abs(z) * where(t < 1.0, t * exprel_secant(-t), 1.0 - exprel(-t))
    by_loc, decay = copysign(expm1(-t), z) / q[1], exp(-t)
    near = change - abs(z) * t * decay * exprel_secant(t)
    by_log = where(t < 1.0, near, decay * (p[1] / q[1]) + decay * abs(z) - 1.0)
    return bend + apart, (by_loc, by_log / p[1]), (-by_loc, -(change + apart) / q[1])


@fused((Cauchy, Cauchy))
def cauchy(p: Params, q: Params) -> Divergence:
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


@fused((HalfCauchy, HalfCauchy))
def half_cauchy(p: Params, q: Params) -> Divergence:
    value, by_p, by_q = cauchy((0.0, p[0]), (0.0, q[0]))
    return value, (by_p[1],), (by_q[1],)


@scalar
def _gumbel(z: float, r: float, scales: Ratio) -> tuple[float, float, float]:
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
def gumbel(p: Params, q: Params) -> Divergence:
    z = standardize(p[0], q[0], q[1])
    value, by_z, by_log_r = _gumbel(z, p[1] / q[1], ratio(p[1], q[1]))
    by_q = -by_z / q[1], -(by_log_r + by_z * z) / q[1]
    return value, (by_z / q[1], by_log_r / p[1]), by_q


@fused((Weibull, Weibull))
def weibull(p: Params, q: Params) -> Divergence:
    """Minus the log of a Weibull variate is Gumbel(-log scale, 1/concentration)."""
    z = q[1] * ratio(q[0], p[0])[1]
    value, by_z, by_log_r = _gumbel(z, q[1] / p[1], ratio(q[1], p[1]))
    by_q = by_z * (q[1] / q[0]), (by_log_r + by_z * z) / q[1]
    return value, (-by_z * (q[1] / p[0]), -by_log_r / p[1]), by_q


@fused((Pareto, Pareto))
def pareto(p: Params, q: Params) -> Divergence:
    log_scales, (change, _, bend) = ratio(p[0], q[0])[1], ratio(q[1], p[1])
    value = where(p[0] < q[0], INF, q[1] * log_scales + bend)
    return value, (q[1] / p[0], -change / p[1]), (-q[1] / q[0], log_scales + change / q[1])


@fused((Uniform, Uniform))
def uniform(p: Params, q: Params) -> Divergence:
    inner, outer, margin = p[1] - p[0], q[1] - q[0], (q[1] - p[1]) + (p[0] - q[0])
    value = where(margin < inner, log1p(margin / inner), any_ratio(outer, inner)[1])
    value = where((p[0] >= q[0]) & (p[1] <= q[1]), value, INF)
    return value, (1.0 / inner, -1.0 / inner), (-1.0 / outer, 1.0 / outer)


@fused((InverseGaussian, InverseGaussian))
def inverse_gaussian(p: Params, q: Params) -> Divergence:
    change, _, bend = ratio(q[1], p[1])
    shift = (p[0] - q[0]) / q[0]
    pull = where(shift == 0.0, 0.0, (q[1] / p[0]) * shift)
    apart = 0.5 * pull * shift
    by_p = 0.5 * pull * (2.0 + shift) / p[0], -0.5 * change / p[1]
    return 0.5 * bend + apart, by_p, (-pull * (p[0] / q[0]) / q[0], (0.5 * change + apart) / q[1])
