"""The Kumaraswamy distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.univariate import Univariate
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._math import tables
from numbadist._math.beta import digamma_gap, log_beta
from numbadist._math.elementary import (
    EPSILON,
    EULER,
    SMALLEST,
    TINY,
    exp,
    exp_over,
    expm1,
    log,
    log1mexp,
    log1p,
    maximum,
    minimum,
    times_exp,
    times_or_zero,
    xlogy,
)
from numbadist._math.gamma import digamma
from numbadist._math.odds import inside_unit_interval
from numbadist._math.primitives import polynomial, sqrt, where
from numbadist._math.quadrature import trapezoid
from numbadist._math.removable import exprel, exprel_secant
from numbadist._math.tail import Tail, TailGradient, hazard_at, hazard_elasticity, hazard_tail
from numbadist._math.trigamma import trigamma, trigamma_excess, trigamma_gap
from numbadist._math.unit import log_standard
from numbadist._rng.noise import EXPONENTIAL

LAW: Law = Law("Kumaraswamy")
_harmonic = polynomial(tables.HARMONIC)


@family(LAW)
class Kumaraswamy(Univariate):
    r"""The Kumaraswamy distribution of proportions, which is like `Beta` but has a closed-form cdf.

    The survival function is $(1 - x^a)^b$ and the density is

    $$ f(x) = a b\, x^{a - 1} (1 - x^a)^{b - 1}, \quad 0 \le x \le 1 $$

    Parameters
    ----------
    concentration1 : array_like
        The shape $a > 0$, which moves the mass toward 1.
    concentration0 : array_like
        The shape $b > 0$, which moves the mass toward 0.

    Notes
    -----
    Draws invert the survival function. A draw that would round to 0 or 1 becomes the nearest float
    inside the interval.

    If the density is flat, or infinite at both ends, `mode` is the end with the smaller shape: 0
    for $a$, and 1 for $b$. There torch gives NaN.

    Examples
    --------
    >>> float(Kumaraswamy(2.0, 3.0).sf(0.5).round(12))
    0.421875
    """

    concentration1: Parameter = Parameter(POSITIVE, typical=2.5)
    concentration0: Parameter = Parameter(POSITIVE, typical=3.5)
    support = constraints.unit_interval


@LAW.formula_with(noise=(EXPONENTIAL,), float32_safe=True)
def variate(hazard: float, a: float, b: float) -> tuple[float, bool]:
    return hazard, True


@scalar
def _log_draw(hazard: float, a: float, b: float) -> float:
    return log1mexp(-maximum(hazard / b, SMALLEST)) / a


@LAW.formula
def draw(hazard: float, a: float, b: float) -> float:
    return inside_unit_interval(exp(_log_draw(hazard, a, b)))


@LAW.formula
def pullback(upstream: float, hazard: float, a: float, b: float) -> tuple[float, float]:
    log_x = _log_draw(hazard, a, b)
    x = exp(log_x)
    return -upstream * xlogy(x, log_x) / a, -upstream * _weighted(x, hazard / b) / a / b


@scalar
def _log_norm(a: float, b: float) -> tuple[float]:
    return (log_standard(a, b, False),)


@LAW.formula_with(prepare=_log_norm)
def log_prob(x: float, a: float, b: float, log_norm: float) -> float:
    log_x = log(x)
    return log_norm + xlogy(a - 1.0, log_x) + xlogy(b - 1.0, log1mexp(a * log_x))


@LAW.formula
def far_prob(x: float, a: float, b: float) -> float:
    log_power = a * log(x)
    return exp_over(log(a) + log(b) + log_power + xlogy(b - 1.0, log1mexp(log_power)), x)


@scalar
def _weighted(factor: float, depth: float) -> float:
    """factor/exprel(depth), even where exp(depth) would overflow."""
    return times_exp(factor, -depth) / exprel(-minimum(depth, 1e4))


@LAW.formula
def grad_log_prob(x: float, a: float, b: float) -> tuple[float, float]:
    log_x = log(x)
    depth = -a * log_x
    weight = _weighted(1.0, depth)
    rest = where(depth < 1.0, weight * depth * exprel_secant(depth), 1.0 - weight)
    return log_x + (_weighted(b, depth) + rest) / a, 1.0 / b + log1mexp(-depth)


@LAW.formula
def grad_x(x: float, a: float, b: float) -> float:
    size = abs(log(x))
    pull = (a - 1.0) - xlogy(_weighted(b - 1.0, a * size), 1.0 / size)
    return where(a == 1.0, xlogy(1.0 - b, 1.0 / (1.0 - x)), pull / x)


@scalar
def _hazard(log_power: float, b: float) -> float:
    return where(log_power < -40.0, times_exp(b, log_power), -b * log1mexp(log_power))


@LAW.formula
def tail(x: float, a: float, b: float) -> Tail:
    log_power = a * log(x)
    hazard = _hazard(log_power, b)
    if hazard < TINY:
        return 1.0, log(b) + where(log_power < -40.0, log_power, log(-log1mexp(log_power))), False
    return hazard_tail(hazard, 0.0)


@LAW.formula
def grad_tail(x: float, a: float, b: float) -> TailGradient:
    size = -log(x)
    depth = a * size
    elasticity = hazard_elasticity(_hazard(-depth, b))
    # The elasticity of the hazard in x. Far from 1 the hazard is b·xᵃ.
    power = where(depth > 40.0, a, -1.0 / (size * exprel(depth) * log1mexp(-depth)))
    by_log_x = times_or_zero(elasticity, power)
    by_a = -times_or_zero(elasticity, power / a * size)
    return tail(x, a, b), (by_a, elasticity / b, by_log_x / x)


@LAW.formula
def quantile(p: float, upper: bool, a: float, b: float) -> float:
    hazard = hazard_at(p, upper)
    if hazard / b < TINY:
        return exp((log(hazard) - log(b)) / a)
    return exp(_log_draw(hazard, a, b))


@scalar
def _log_moment(t: float, b: float) -> float:
    """log E[xᵃᵗ] = log(Γ(1 + t)·Γ(1 + b)/Γ(1 + t + b)), which is symmetric in t and b."""
    larger, smaller = maximum(t, b), minimum(t, b)
    return minimum(log(larger) + log_beta(larger, 1.0 + smaller), 0.0)


@LAW.formula
def mean(a: float, b: float) -> float:
    return exp(_log_moment(1.0 / a, b))


@LAW.formula
def mode(a: float, b: float) -> float:
    log_x = -log1p(a / (a - 1.0) * (b - 1.0)) / a
    return where((a > 1.0) & (b > 1.0), exp(log_x), where(a <= b, 0.0, 1.0))


@scalar
def _saturation(rate: float, s: float) -> float:
    """(1 - exp(-rate·s))/min(rate, 1)."""
    return where(rate < 1.0, s * exprel(-rate * s), -expm1(-rate * s))


@scalar
def _gap_density(log_s: float, t: float, b: float) -> float:
    s = exp(log_s)
    return _saturation(t, s) * (_saturation(t, s) / expm1(s)) * _saturation(b, s)


_gap_integral = trapezoid(_gap_density)


@LAW.formula
def stddev(a: float, b: float) -> float:
    t = 1.0 / a
    second = _log_moment(2.0 * t, b)
    gap = second - 2.0 * _log_moment(t, b)  # the variance is exp(second)·(1 - exp(-gap))
    if gap > 0.02 * (1.0 - second):
        return times_exp(sqrt(-expm1(-gap)), 0.5 * second)
    # Malmstén's formula for log Γ makes the gap an integral of positive terms.
    lowest = -20.0 - log(maximum(t, 1.0)) - log(maximum(minimum(b, 1e9), 1.0))
    root = minimum(t, 1.0) * sqrt(minimum(b, 1.0))
    root *= sqrt(_gap_integral(maximum(lowest, -730.0), 4.0, 0.1875, (t, b)))
    return times_exp(root * sqrt(exprel(-root * root)), 0.5 * second)


@scalar
def _harmonic_number(b: float) -> float:
    return where(b < 1.0, b * _harmonic(b), digamma(b + 1.0) + EULER)


@LAW.formula
def entropy(a: float, b: float) -> float:
    return (b - 1.0) / b + (a - 1.0) / a * _harmonic_number(b) - _log_norm(a, b)[0]


@LAW.formula
def grad_entropy(a: float, b: float) -> tuple[float, float]:
    return (_harmonic_number(b) / a - 1.0) / a, (trigamma_excess(b) - b * trigamma(b + 1.0) / a) / b


@scalar
def _secants(t: float) -> tuple[float, float]:
    """The slopes of the chords of ψ and -ψ' from 2 to t."""
    start, run = minimum(t, 2.0), maximum(abs(t - 2.0), EPSILON)
    return digamma_gap(start, run) / run, trigamma_gap(start, run) / run


@LAW.formula
def fisher_information(a: float, b: float) -> tuple[float, float, float]:
    rise, fall = _secants(b)
    plain = 1.0 + b * rise * ((b - 2.0) * rise) + b * fall
    # That cancels as b nears 0. Stepping ψ and ψ' up to b + 1 brings out a factor of b.
    next_rise, next_fall = _secants(b + 1.0)
    moment = (b - 1.0) * ((b - 1.0) * next_rise * next_rise + next_fall)
    stepped = b * (2.0 * _harmonic(b) - 1.0 - moment) / (2.0 - b)
    return where(b < 1.0, stepped, plain) / a / a, -next_rise / a, 1.0 / b / b


# Fitting


_OCTAVES = 2.0 ** np.arange(-12, 10)


def _fit_start(sample: Sample, known: Params) -> Params:
    """The best b has a closed form for each a, so a grid of a is compared by its likelihood."""
    log_x = np.log(sample.x)
    mean_log = sample.mean(log_x)

    def profile(a: np.ndarray) -> list[np.ndarray]:
        power = a * log_x
        rests = np.where(power < -1, np.log1p(-np.exp(power)), np.log(-np.expm1(power)))
        mean_rest = sample.mean(rests)
        b = known.get("concentration0", np.minimum(1 / abs(mean_rest), 1e299))
        height = np.log(a) + np.log(b) + a * mean_log + (b - 1) * mean_rest
        return list(np.broadcast_arrays(np.nan_to_num(height, nan=-np.inf), a, b))

    grid = (
        [known["concentration1"]]
        if "concentration1" in known
        else np.divide.outer(_OCTAVES, -mean_log)
    )
    table = np.array(list(map(profile, grid)))
    _, a, b = np.take_along_axis(table, table[:, :1].argmax(0)[None], 0)[0]
    return {"concentration1": a, "concentration0": b}


register_fit(Kumaraswamy, Method(start=_fit_start, interior=True))
