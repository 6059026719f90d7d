"""The law of log G, or of -log G if `inverted`, where G has a gamma law.

Nothing passes through G alone, which underflows for half of all draws at a concentration of 1e-3.
"""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.law import Function, Law
from numbadist._families.continuous.gamma_based import GammaBased
from numbadist._families.continuous.images import image_of
from numbadist._math.beta import log_gamma_entropy
from numbadist._math.elementary import EPSILON, HUGE, exp, finite, log, times_or_zero
from numbadist._math.gamma import (
    digamma,
    digamma_parts,
    far_poisson_kernel,
    poisson_kernel,
    poisson_norm,
)
from numbadist._math.incomplete_gamma import (
    gamma_log_velocity,
    gamma_quantile,
    gamma_tail,
    gamma_tail_gradient,
    quick_gamma_log_velocity,
)
from numbadist._math.primitives import INF, like, sqrt, where
from numbadist._math.tables import STIRLING_FROM
from numbadist._math.tail import Tail, TailGradient
from numbadist._math.tail_slopes import carried_to
from numbadist._math.trigamma import trigamma, trigamma_excess
from numbadist._math.unit import by_unit, log_rate, log_standard, to_standard
from numbadist._samplers.gamma import GammaVariate

LAW: Law = Law("log of a gamma variate")
GammaArguments = tuple[float, float, bool, bool]
"""The concentration, the unit, whether that is a scale, and whether the variate is inverted."""


def gamma_images(
    source: type[GammaBased], arguments: Function, slopes: tuple[float, ...] = (1.0, 1.0)
) -> dict[str, type[GammaBased]]:
    """The `_IMAGES` of a family, whose `GammaArguments` come from `arguments`."""
    name = f"_LogOf{source.__name__}"
    return {"log": image_of(source, name, constraints.real, LAW, arguments, slopes)}


@scalar
def _signed(value: float, inverted: bool) -> float:
    return where(inverted, -value, value)


@scalar
def _standard(y: float, unit: float, is_scale: bool, inverted: bool) -> tuple[float, float]:
    """The variate of rate 1, and its log. The unit goes in before the exponential can underflow."""
    log_x = _signed(y, inverted)
    root = exp(0.5 * log_x)
    return to_standard(root, unit, is_scale) * root, log_x + log_rate(unit, is_scale)


@scalar
def _value(standard: GammaVariate, unit: float, is_scale: bool, inverted: bool) -> float:
    return _signed(log_standard(standard[0], unit, not is_scale) + standard[1], inverted)


@LAW.formula
def draw(standard: GammaVariate, a: float, unit: float, is_scale: bool, inverted: bool) -> float:
    return finite(_value(standard, unit, is_scale, inverted))


def _pullback_by(velocity: Function) -> Function:
    @scalar_named(f"log_of_gamma.{velocity}")
    def pullback(
        upstream: float,
        standard: GammaVariate,
        a: float,
        unit: float,
        is_scale: bool,
        inverted: bool,
    ) -> tuple[float, float]:
        g, s = np.float64(standard[0]), np.float64(standard[1])
        weight = _signed(np.float64(upstream), inverted)
        by_shape = times_or_zero(weight, velocity(np.float64(a), g * exp(s), log(g) + s))
        return like(by_shape, a), like(by_unit(-weight, np.float64(unit), is_scale), a)

    return pullback


_quick_pullback, _careful_pullback = map(
    _pullback_by, (quick_gamma_log_velocity, gamma_log_velocity)
)


@LAW.formula_with(fallback=_careful_pullback)
def pullback(
    upstream: float, standard: GammaVariate, a: float, unit: float, is_scale: bool, inverted: bool
) -> tuple[float, float]:
    return _quick_pullback(upstream, standard, a, unit, is_scale, inverted)


@scalar
def _log_norm(a: float, unit: float, is_scale: bool, inverted: bool) -> tuple[float]:
    return (poisson_norm(a, a + 1.0) + log(a),)


@LAW.formula_with(prepare=_log_norm)
def log_prob(
    y: float, a: float, unit: float, is_scale: bool, inverted: bool, log_norm: float
) -> float:
    g, log_g = _standard(y, unit, is_scale, inverted)
    near = poisson_kernel(a, g)
    kernel = where((a >= STIRLING_FROM) & (near == near), near, far_poisson_kernel(a, g, log_g))
    return where(g <= HUGE, kernel + log_norm, -INF)


@scalar
def _mean_log(a: float, unit: float, is_scale: bool, inverted: bool) -> tuple[float]:
    return (mean(a, unit, is_scale, False),)


@LAW.formula_with(prepare=_mean_log)
def grad_log_prob(
    y: float, a: float, unit: float, is_scale: bool, inverted: bool, mean_log: float
) -> tuple[float, float]:
    g = _standard(y, unit, is_scale, inverted)[0]
    return _signed(y, inverted) - mean_log, by_unit(a - g, unit, is_scale)


@LAW.formula
def grad_x(y: float, a: float, unit: float, is_scale: bool, inverted: bool) -> float:
    return _signed(a - _standard(y, unit, is_scale, inverted)[0], inverted)


@LAW.formula
def tail(y: float, a: float, unit: float, is_scale: bool, inverted: bool) -> Tail:
    g, log_g = _standard(y, unit, is_scale, inverted)
    factor, exponent, upper = gamma_tail(a, g, log_g)[0]
    return factor, exponent, upper != inverted


@LAW.formula
def grad_tail(y: float, a: float, unit: float, is_scale: bool, inverted: bool) -> TailGradient:
    g, log_g = _standard(y, unit, is_scale, inverted)
    smaller, by_a, by_log_g = gamma_tail_gradient(a, g, log_g)
    if g < EPSILON:
        # Here the cdf is gᵃ/Γ(a + 1). The general way goes by log(g)/a, which may overflow.
        carry = 1.0 / carried_to(smaller, False)
        by_a, by_log_g = (log_g - digamma(a + 1.0)) * carry, a * carry
    slopes = by_a, by_unit(by_log_g, unit, is_scale), _signed(by_log_g, inverted)
    return (smaller[0], smaller[1], smaller[2] != inverted), slopes


@LAW.formula
def quantile(p: float, upper: bool, a: float, unit: float, is_scale: bool, inverted: bool) -> float:
    return _value(gamma_quantile(a, p, upper != inverted), unit, is_scale, inverted)


@LAW.formula
def mean(a: float, unit: float, is_scale: bool, inverted: bool) -> float:
    return _value(digamma_parts(a), unit, is_scale, inverted)


@LAW.formula
def mode(a: float, unit: float, is_scale: bool, inverted: bool) -> float:
    return _value((a, 0.0), unit, is_scale, inverted)


@LAW.formula
def variance(a: float, unit: float, is_scale: bool, inverted: bool) -> float:
    return trigamma(a)


@LAW.formula
def stddev(a: float, unit: float, is_scale: bool, inverted: bool) -> float:
    return sqrt(1.0 + trigamma_excess(a)) / sqrt(a)


@LAW.formula
def entropy(a: float, unit: float, is_scale: bool, inverted: bool) -> float:
    return log_gamma_entropy(a)


@LAW.formula
def grad_entropy(a: float, unit: float, is_scale: bool, inverted: bool) -> tuple[float, float]:
    return -trigamma_excess(a), 0.0
