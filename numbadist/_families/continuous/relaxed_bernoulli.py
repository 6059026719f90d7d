"""The relaxed Bernoulli, or binary Concrete, distribution."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import routine, scalar
from numbadist._core.declaration import Alternative, Parameter
from numbadist._core.domains import EXTENDED_REAL, POSITIVE, PROBABILITY
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.logistic import LOC_INFORMATION, SCALE_INFORMATION
from numbadist._fit import Method, Params, Sample, moments, nonzero, register_fit
from numbadist._math.elementary import (
    EPSILON,
    HUGE,
    LOG_2,
    exp,
    exp_over,
    expm1,
    log,
    log1p,
    maximum,
    minimum,
    times_exp,
    times_or_zero,
    xlogy,
)
from numbadist._math.odds import (
    by_odds,
    chances,
    half_tanh,
    inside_unit_interval,
    log_logistic,
    log_odds,
    logistic,
    logistic_of_laplace,
    logit,
)
from numbadist._math.primitives import INF, copysign, floor, muladd, sqrt, where
from numbadist._math.quadrature import trapezoid
from numbadist._math.removable import exprel
from numbadist._math.rounding import SMALLEST_SINGLE
from numbadist._math.tail import Tail, TailGradient
from numbadist._rng.noise import LAPLACE

LAW: Law = Law("RelaxedBernoulli")
# The logistic density is below rounding error past the first, and below every float's square
# past the second.
_BULK, _REACH = 45.0, 1600.0
_STEP = 0.375


@family(LAW)
class RelaxedBernoulli(Univariate):
    r"""The relaxed Bernoulli, or binary Concrete, distribution (Maddison, Mnih and Teh, 2017).

    It is a continuous stand-in for a Bernoulli trial, whose draws have gradients. A draw is the
    sigmoid of $(\log\alpha + L)/\tau$, for the odds $\alpha = p/(1 - p)$ and a standard logistic
    variable $L$.

    $$
    f(x) = \frac{\tau \alpha\, x^{\tau - 1} (1 - x)^{\tau - 1}}{(x^\tau + \alpha\,(1 - x)^\tau)^2},
    \quad 0 < x < 1
    $$

    Parameters
    ----------
    temperature : array_like
        The temperature $\tau > 0$. As it falls to 0, the draws approach 0 and 1.
    probs : array_like, optional
        The probability $p$ that a draw is above 1/2.
    logits : array_like, optional
        The log odds $\log\alpha$. Give this or `probs`.

    Notes
    -----
    Probabilities are not clamped. If $p$ is 0 or 1, all the mass is at that end, where `prob` is 1.
    Otherwise, a draw that would round to 0 or 1 becomes the nearest float inside the interval.
    `LogitRelaxedBernoulli` avoids that rounding.

    The moments and the entropy, which torch lacks, are numerical integrals that take microseconds
    each.

    Examples
    --------
    >>> float(RelaxedBernoulli(0.5, probs=0.25).sf(0.5).round(12))
    0.25
    """

    temperature: Parameter = Parameter(POSITIVE, typical=0.7)
    probs: Alternative = Alternative(PROBABILITY, default=None)
    logits: Alternative = Alternative(EXTENDED_REAL, default=None, typical=1.0)
    support = constraints.unit_interval


@LAW.formula
def probs(temperature: float, odds: float, is_logit: bool) -> float:
    return logistic(odds)


@LAW.formula
def logits(temperature: float, odds: float, is_logit: bool) -> float:
    return logit(odds)


@scalar
def centre_of(temperature: float, odds: float, is_logit: bool) -> tuple[float]:
    return (log_odds(odds, is_logit),)


@LAW.formula_with(noise=(LAPLACE,), prepare=centre_of, float32_safe=True)
def variate(
    signed: float, temperature: float, odds: float, is_logit: bool, centre: float
) -> tuple[float, bool]:
    return (centre + logistic_of_laplace(signed)) / temperature, True


@LAW.formula
def draw(y: float, temperature: float, odds: float, is_logit: bool) -> float:
    return inside_unit_interval(logistic(y))


@LAW.formula
def pullback(
    upstream: float, y: float, temperature: float, odds: float, is_logit: bool
) -> tuple[float, float]:
    x, rest = chances(y, True)
    by_centre = x * rest / temperature
    return -upstream * xlogy(by_centre, y), upstream * by_odds(by_centre, odds, is_logit)


@scalar
def _standard(y: float, temperature: float, centre: float) -> float:
    """The L that gives the logit y. It is 0 at the atom of a sure trial."""
    noise = muladd(temperature, y, -centre)
    return where(noise == noise, noise, 0.0)


@scalar
def _is_at_atom(x: float, centre: float) -> bool:
    """For a sure trial. Its draw is the float next to the end, in either precision."""
    return where(centre < 0.0, x <= SMALLEST_SINGLE, x >= 1.0 - 2.0**-24) & (abs(centre) == INF)


@scalar
def density_constants(temperature: float, odds: float, is_logit: bool) -> tuple[float, float]:
    return log_odds(odds, is_logit), log(temperature)


@LAW.formula_with(prepare=density_constants)
def log_prob(
    x: float, temperature: float, odds: float, is_logit: bool, centre: float, log_temperature: float
) -> float:
    y = logit(x)
    noise = _standard(y, temperature, centre)
    # |y| - |noise|, collected so that it has a limit at the ends.
    collected = xlogy(1.0 - temperature, abs(y)) + where(y < 0.0, -centre, centre)
    excess = where((y < 0.0) == (noise < 0.0), collected, abs(y) - abs(noise))
    density = log_temperature + excess - 2.0 * log(maximum(x, 1.0 - x) * (1.0 + exp(-abs(noise))))
    return where(abs(centre) <= HUGE, density, where(_is_at_atom(x, centre), 0.0, -INF))


@LAW.formula
def far_prob(x: float, temperature: float, odds: float, is_logit: bool) -> float:
    noise = _standard(logit(x), temperature, log_odds(odds, is_logit))
    log_density = log(temperature) + log_logistic(noise) + log_logistic(-noise)
    return exp_over(log_density, x * (1.0 - x))


@LAW.formula_with(prepare=centre_of)
def grad_log_prob(
    x: float, temperature: float, odds: float, is_logit: bool, centre: float
) -> tuple[float, float]:
    y = logit(x)
    pull = half_tanh(_standard(y, temperature, centre))
    partials = 1.0 / temperature - xlogy(pull, y), by_odds(pull, odds, is_logit)
    return where(_is_at_atom(x, centre), (0.0, 0.0), partials)


@LAW.formula
def grad_x(x: float, temperature: float, odds: float, is_logit: bool) -> float:
    centre = log_odds(odds, is_logit)
    noise = _standard(logit(x), temperature, centre)
    pull = muladd(2.0, x, -1.0) - temperature * half_tanh(noise)
    # At a temperature of 1 the poles at the ends cancel.
    p, q = chances(odds, is_logit)
    plain = 2.0 * (p - q) / muladd(p, 1.0 - x, q * x)
    by_x = where(temperature == 1.0, plain, times_or_zero(pull, 1.0 / (x * (1.0 - x))))
    return where(_is_at_atom(x, centre), 0.0, by_x)


@LAW.formula_with(prepare=centre_of)
def tail(x: float, temperature: float, odds: float, is_logit: bool, centre: float) -> Tail:
    noise = _standard(logit(x), temperature, centre)
    return logistic(abs(noise)), -abs(noise), noise > 0.0


@LAW.formula_with(prepare=centre_of)
def grad_tail(
    x: float, temperature: float, odds: float, is_logit: bool, centre: float
) -> TailGradient:
    smaller = tail(x, temperature, odds, is_logit, centre)
    larger = where(abs(centre) <= HUGE, smaller[0], 0.0)  # a sure trial's tails are 0 and 1
    by_noise = where(smaller[2], -larger, larger)
    by_x = by_noise * temperature / (x * (1.0 - x))
    return smaller, (by_noise * logit(x), by_odds(-by_noise, odds, is_logit), by_x)


@LAW.formula_with(prepare=centre_of)
def quantile(
    p: float, upper: bool, temperature: float, odds: float, is_logit: bool, centre: float
) -> float:
    return logistic((centre + where(upper, -logit(p), logit(p))) / temperature)


@LAW.formula
def mode(temperature: float, odds: float, is_logit: bool) -> float:
    centre = log_odds(odds, is_logit)
    if temperature <= 1.0:
        return where(centre > 0.0, 1.0, 0.0)
    # The mode's logit solves T·y - 2 atanh(tanh(y/2)/T) = centre. For y > 0 the left side is
    # convex, so Newton's method descends to the root from this bound.
    less, more = temperature - 1.0, temperature + 1.0
    y = (abs(centre) + log1p(2.0 / less)) / temperature
    for _ in range(100):
        decay = exp(-y)
        divisor = muladd(more, decay, less)
        miss = temperature * y - log1p(-2.0 * expm1(-y) / divisor) - abs(centre)
        step = miss / (temperature - 4.0 * decay / divisor * (temperature / (more + less * decay)))
        if not step > EPSILON * y:
            break
        y -= step
    return logistic(copysign(y, centre))


# A draw exceeds σ(L') when centre + L - temperature·L' > 0. So each summary is a mean over either
# logistic variable, and taking the one with the lesser factor keeps the integrand smooth.


@scalar
def _smooth_form(temperature: float, centre: float) -> tuple[float, float]:
    """(shift, gain) for the logit shift + gain·L, mirrored so that shift ≤ 0. Also gain ≤ 1."""
    hot = maximum(temperature, 1.0)
    return -abs(centre) / hot, minimum(temperature, 1.0) / hot


@scalar
def _log_weight(noise: float) -> float:
    return 2.0 * log_logistic(abs(noise)) - abs(noise)


@scalar
def _span(shift: float, gain: float, power: float) -> tuple[float, float]:
    """Where σ(shift + gain·L)^power has weight: it may outgrow the density until it saturates."""
    growth = minimum(-shift / gain, _BULK / maximum(1.0 - power * gain, 0.0))
    return -_BULK, _BULK + floor(minimum(growth, _REACH))


@scalar
def _relative_moment(noise: float, shift: float, gain: float, squared: bool) -> float:
    """Over exp(shift). `squared` weighs by the density of the larger of two logistic variables."""
    y = muladd(gain, noise, shift)
    weight = _log_weight(noise) + where(squared, LOG_2 + log_logistic(-noise), 0.0)
    return exp(minimum(gain * noise, -shift) + log_logistic(abs(y)) + weight)


@scalar
def _relative_deviation(
    noise: float, shift: float, gain: float, log_unit: float, power: float
) -> float:
    """A power of (σ(shift + gain·L) - σ(shift))/(gain·exp(log_unit)), with no subtraction."""
    rise = gain * noise
    log_size = log_logistic(shift + maximum(rise, 0.0)) + log_logistic(-shift - minimum(rise, 0.0))
    size = abs(noise) * exprel(-abs(rise))
    size = where(power == 2.0, size * size, copysign(size, noise))
    return size * exp(power * (log_size - log_unit) + _log_weight(noise))


@scalar
def _log_spread(noise: float, shift: float, gain: float) -> float:
    """-log(x·(1 - x)), less |shift|."""
    y = muladd(gain, noise, shift)
    beyond = where(y < 0.0, -gain * noise, y + shift)
    return (beyond - 2.0 * log_logistic(abs(y))) * exp(_log_weight(noise))


@scalar
def _spread_slope(noise: float, shift: float, gain: float, in_gain: bool) -> float:
    """A derivative of -log(x·(1 - x)), summed over ±noise so that nothing cancels."""
    rise = gain * noise
    own, other = where(in_gain, (rise, -shift), (-shift, rise))
    # 2 sinh(own)/(cosh(own) + cosh(other)), with all terms over the largest.
    first, second = exp(minimum(own - other, 0.0)), exp(minimum(other - own, 0.0))
    loss = expm1(-2.0 * own)
    ratio = -2.0 * first * loss / (first * (2.0 + loss) + second * (1.0 + exp(-2.0 * other)))
    return where(in_gain, noise, -1.0) * ratio * exp(_log_weight(noise))


_slope_integral = trapezoid(_spread_slope)
_moment_integral = trapezoid(_relative_moment)
_deviation_integral = trapezoid(_relative_deviation)
_spread_integral = trapezoid(_log_spread)


@routine
def _moment(shift: float, gain: float, squared: bool) -> float:
    low, high = _span(shift, gain, 1.0)
    return _moment_integral(low, high, _STEP, (shift, gain, squared))


@routine
def _deviation(shift: float, gain: float, log_unit: float, power: float) -> float:
    low, high = _span(shift, gain, power)
    return _deviation_integral(low, high, _STEP, (shift, gain, log_unit, power))


@LAW.formula
def mean(temperature: float, odds: float, is_logit: bool) -> float:
    centre = log_odds(odds, is_logit)
    shift, gain = _smooth_form(temperature, centre)
    lesser = times_exp(_moment(shift, gain, False), shift)
    return where(centre > 0.0, 1.0 - lesser, where(centre == 0.0, 0.5, lesser))


@LAW.formula
def stddev(temperature: float, odds: float, is_logit: bool) -> float:
    shift, gain = _smooth_form(temperature, log_odds(odds, is_logit))
    if shift < -_REACH:
        return 0.0
    if temperature < 1.0:
        first = times_exp(_moment(shift, gain, False), 0.5 * shift)
        return times_exp(sqrt(_moment(shift, gain, True) - first * first), 0.5 * shift)
    log_unit = shift * minimum(0.5 * temperature, 1.0)
    first, second = _deviation(shift, gain, log_unit, 1.0), _deviation(shift, gain, log_unit, 2.0)
    return times_exp(gain * sqrt(second - first * first), log_unit)


@scalar
def _spread(shift: float, gain: float) -> float:
    return _spread_integral(-_BULK, _BULK, _STEP, (shift, gain)) - shift


@LAW.formula
def entropy(temperature: float, odds: float, is_logit: bool) -> float:
    shift, gain = _smooth_form(temperature, log_odds(odds, is_logit))
    return 2.0 - log(temperature) - _spread(shift, gain) / minimum(temperature, 1.0)


@LAW.formula
def grad_entropy(temperature: float, odds: float, is_logit: bool) -> tuple[float, float]:
    centre = log_odds(odds, is_logit)
    shift, gain = _smooth_form(temperature, centre)
    by_shift = _slope_integral(0.5 * _STEP, _BULK, _STEP, (shift, gain, False))
    by_gain = _slope_integral(0.5 * _STEP, _BULK, _STEP, (shift, gain, True))
    if temperature < 1.0:
        growth = _spread(shift, gain) / temperature - by_gain
    else:
        growth = shift * by_shift + gain * by_gain
    by_centre = copysign(by_shift, -centre) / temperature
    return (growth - 1.0) / temperature, by_odds(by_centre, odds, is_logit)


@LAW.formula
def fisher_information(
    temperature: float, odds: float, is_logit: bool
) -> tuple[float, float, float]:
    """From that of logit(x), which is Logistic(centre/temperature, 1/temperature)."""
    loc, unit = log_odds(odds, is_logit) / temperature, by_odds(1.0, odds, is_logit)
    return (
        LOC_INFORMATION * loc * loc + SCALE_INFORMATION / temperature / temperature,
        -LOC_INFORMATION * loc * unit,
        LOC_INFORMATION * unit * unit,
    )


# Fitting


def start_from_logits(sample: Sample, y: np.ndarray, known: Params) -> Params:
    """y = logit(x) has a logistic law, with loc = logits/temperature and scale = 1/temperature."""
    centre, deviation = moments(sample, y)
    temperature = known.get("temperature", math.pi / math.sqrt(3) / nonzero(deviation, 1.0))
    logit = np.clip(centre * temperature, -700, 30)
    return {"temperature": temperature, "probs": 1 / (1 + np.exp(-logit))}


def _fit_start(sample: Sample, known: Params) -> Params:
    return start_from_logits(sample, np.log(sample.x) - np.log1p(-sample.x), known)


register_fit(RelaxedBernoulli, Method(start=_fit_start, interior=True))
