"""The generalized extreme value distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import MODERATE, POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_names
from numbadist._families.continuous.extreme_value import (
    ExtremeValue,
    declare_extreme_value,
    far_density,
    fit_of_extremes,
    level_of,
    log_of_scale,
    partials,
    tail_partials,
    value_at,
)
from numbadist._fit import Params, Sample, register_fit
from numbadist._fit.sample import now
from numbadist._fit.starts import half_range, moments
from numbadist._math import tables
from numbadist._math.elementary import (
    EULER,
    HUGE,
    PI,
    exp,
    expm1,
    log,
    log1p,
    minimum,
    minus_log,
    times_exp,
    xlogy,
)
from numbadist._math.gamma import digamma, log_gamma
from numbadist._math.primitives import INF, muladd, polynomial, sqrt, where
from numbadist._math.removable import exprel
from numbadist._math.tail import Tail, TailGradient, hazard_at, hazard_tail
from numbadist._rng.noise import EXPONENTIAL

LAW: Law = Law("GeneralizedExtremeValue")
_log_gamma_bend = polynomial(tables.LOG_GAMMA_BEND)
_loc_scale, _loc_xi, _scale_scale, _scale_xi, _xi_xi = map(polynomial, tables.MAXIMA_INFORMATION)
Information = tuple[float, float, float, float, float, float]


@LAW.formula
def lower_end(loc: float, scale: float, xi: float) -> float:
    return where(xi > 0.0, loc - scale / xi, -INF)


declare_extreme_value(LAW)


@family(LAW)
class GeneralizedExtremeValue(ExtremeValue):
    r"""The generalized extreme value distribution, of block maxima such as annual floods.

    With $z = (x - \mu)/\sigma$ and $t = (1 + \xi z)^{-1/\xi}$, the cdf is $e^{-t}$ and the density
    is

    $$ f(x) = \frac{1}{\sigma}\, t^{1 + \xi} e^{-t}, \quad 1 + \xi z > 0 $$

    Parameters
    ----------
    loc : array_like
        The location $\mu$.
    scale : array_like
        The scale $\sigma > 0$.
    concentration : array_like
        The shape $\xi$, which must be given. The upper tail is heavy if it is positive, and ends at
        $\mu - \sigma/\xi$ if it is negative. At 0 the distribution is `Gumbel`.

    Notes
    -----
    Values and gradients are smooth through $\xi = 0$. A moment that diverges is infinite, and so is
    the Fisher information for $\xi \le -1/2$. Draws invert the cdf.

    SciPy's shape has the opposite sign: `genextreme(c, loc, scale)` is
    `GeneralizedExtremeValue(loc, scale, -c)`.

    Examples
    --------
    >>> float(GeneralizedExtremeValue(0.0, 1.0, 0.5).log_cdf(2.0).round(12))
    -0.25
    """

    loc: Parameter = Parameter(MODERATE, default=0.0, typical=1.0)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    concentration: Parameter = Parameter(MODERATE, default=None, typical=0.2)


@LAW.formula_with(noise=(EXPONENTIAL,))
def variate(e: float, loc: float, scale: float, xi: float) -> tuple[float, bool]:
    return minus_log(e), True


@LAW.formula_with(prepare=log_of_scale)
def log_prob(x: float, loc: float, scale: float, xi: float, log_scale: float) -> float:
    level = level_of(x, loc, scale, xi)
    rate = exp(-level)
    return where(rate <= HUGE, -log_scale - xlogy(1.0 + xi, level) - rate, -INF)


@LAW.formula
def far_prob(x: float, loc: float, scale: float, xi: float) -> float:
    return far_density(x, loc, scale, xi, True)


@LAW.formula
def grad_log_prob(x: float, loc: float, scale: float, xi: float) -> tuple[float, float, float]:
    return partials(x, loc, scale, xi, True)


@LAW.formula
def grad_x(x: float, loc: float, scale: float, xi: float) -> float:
    return -grad_log_prob(x, loc, scale, xi)[0]


@LAW.formula
def tail(x: float, loc: float, scale: float, xi: float) -> Tail:
    level = level_of(x, loc, scale, xi)
    factor, exponent, lower = hazard_tail(exp(-level), -level)
    return factor, exponent, not lower


@LAW.formula
def grad_tail(x: float, loc: float, scale: float, xi: float) -> TailGradient:
    return tail(x, loc, scale, xi), tail_partials(x, loc, scale, xi, True)


@LAW.formula
def quantile(p: float, upper: bool, loc: float, scale: float, xi: float) -> float:
    return value_at(-log(hazard_at(p, not upper)), loc, scale, xi)


@LAW.formula
def mean(loc: float, scale: float, xi: float) -> float:
    level = where(abs(xi) < 0.25, muladd(xi, _log_gamma_bend(-xi), EULER), log_gamma(1.0 - xi) / xi)
    return where(xi < 1.0, value_at(level, loc, scale, xi), INF)


@LAW.formula
def mode(loc: float, scale: float, xi: float) -> float:
    return where(xi > -1.0, value_at(-log1p(xi), loc, scale, xi), loc - scale / xi)


@LAW.formula
def stddev(loc: float, scale: float, xi: float) -> float:
    # The variance is (scale/ξ)²·Γ(1 - 2ξ)·(1 - exp(-gap)). For small ξ the gap's logs would cancel.
    second = log_gamma(1.0 - 2.0 * xi)
    curve = 4.0 * _log_gamma_bend(-2.0 * xi) - 2.0 * _log_gamma_bend(-xi)
    gap = second - 2.0 * log_gamma(1.0 - xi)
    near, far = sqrt(curve * exprel(-curve * xi * xi)), sqrt(-expm1(-gap)) / abs(xi)
    spread = times_exp(scale * where(abs(xi) < 0.125, near, far), 0.5 * second)
    return where((xi < 0.5) & (xi > -1e3), spread, INF)


@LAW.formula
def entropy(loc: float, scale: float, xi: float) -> float:
    return log(scale) + muladd(EULER, 1.0 + xi, 1.0)


@LAW.formula
def grad_entropy(loc: float, scale: float, xi: float) -> tuple[float, float, float]:
    return 0.0, 1.0 / scale, EULER


@scalar
def _relative_information(xi: float) -> tuple[float, Information]:
    """log p, and the information at scale 1 over p, for Prescott and Walden's (1980) p."""
    log_p = 2.0 * log1p(xi) + log_gamma(1.0 + 2.0 * xi)
    unit, gamma, t = exp(-log_p), exp(log_gamma(2.0 + xi) - log_p), 1.0 / xi
    q, offset = gamma * (digamma(1.0 + xi) + 1.0 + t), 1.0 - EULER + t
    closed = (
        1.0,
        (gamma - 1.0) * t,
        (t - q) * t,
        (unit - 2.0 * gamma + 1.0) * t * t,
        (q - unit * offset + (gamma - 1.0) * t) * t * t,
        (unit * (PI * PI / 6.0 + offset * offset) + (t - 2.0 * q) * t) * t * t,
    )
    # Those cancel to the fourth order in ξ.
    fitted = 1.0, _loc_scale(xi), _loc_xi(xi), _scale_scale(xi), _scale_xi(xi), _xi_xi(xi)
    return log_p, where(abs(xi) < 0.125, fitted, closed)


@LAW.formula
def fisher_information(loc: float, scale: float, xi: float) -> Information:
    if xi <= -0.5:
        return INF, INF, INF, INF, INF, INF
    log_p, relative = _relative_information(minimum(xi, 1e3))  # from where every entry overflows
    once, twice = log_p - log(scale), log_p - 2.0 * log(scale)
    return (
        times_exp(relative[0], twice),
        times_exp(relative[1], twice),
        times_exp(relative[2], once),
        times_exp(relative[3], twice),
        times_exp(relative[4], once),
        times_exp(relative[5], log_p),
    )


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    """Gumbel's law by its quartiles, bent and widened until no row is far out or outside."""
    x, middle = sample.x, sample.median(sample.x)
    scale = known.get("scale", half_range(sample, x - known.get("loc", middle)) / 0.77)
    loc = known.get("loc", middle - 0.37 * scale)
    gaps = sample.per_row.get("loc", loc) - x
    below, above = now(gaps.max(0)), -now(gaps.min(0))
    heavy = np.minimum(0.3, scale / (2 * np.maximum(below, 0.0)))
    light = -np.minimum(0.1, scale / (2 * np.maximum(above, 0.0)))
    shape = known.get("concentration", np.where(above > 2 * below, heavy, light))
    least_scale = np.maximum(np.maximum(2 * shape * below, -2 * shape * above), below / 20)
    if "scale" not in known:
        scale = np.maximum(scale, least_scale)
    else:
        loc = np.where(scale < least_scale, np.where(shape >= 0, sample.least, sample.most), loc)
    return {"loc": loc, "scale": scale, "concentration": shape}


def _heavy_start(sample: Sample, known: Params) -> Params:
    """Under a heavy tail, the log of the excess over the support's end has Gumbel's law."""
    excess = sample.x - sample.least
    gap = now(np.where(excess > 0, excess, np.inf).min(0))
    centre, spread = moments(sample, np.log(excess + gap))
    shape = spread * math.sqrt(6) / math.pi
    width = np.exp(centre - np.euler_gamma * shape)
    return {"loc": sample.least - gap + width, "scale": shape * width, "concentration": shape}


register_fit(GeneralizedExtremeValue, fit_of_extremes(_fit_start, restarts=(_heavy_start,)))


scipy_names(genextreme=lambda c, loc, scale: GeneralizedExtremeValue(loc, scale, -c))
