"""Arrays that carry their derivatives, so that a formula written once also gives its gradient.

Each function has its analytic derivative beside it, and the chain rule does the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from numbadist._core.events.kernel import Kernel
from numbadist._engine.backend import Array
from numbadist._math import beta, elementary, gamma, odds, tables, tilted
from numbadist._math.normal import normal_cdf, normal_middle
from numbadist._math.primitives import divided_difference, polynomial, sqrt, where
from numbadist._math.trigamma import trigamma, trigamma_gap

_langevin, _langevin_slope = polynomial(tables.LANGEVIN), divided_difference(tables.LANGEVIN)


@Kernel
def _times(a: float, b: float) -> float:
    """A term with a coefficient of 0 is absent, even where the rest of it is infinite."""
    return elementary.times_or_zero(a, b)


class Dual:
    """A float64 array, and its derivative in each variable on which it depends."""

    __array_ufunc__ = None

    def __init__(self, value: Any, partials: dict[Hashable, Any] | None = None) -> None:
        self.value, self.partials = value, partials or {}

    def __add__(self, other: Number) -> Dual:
        other = _dual(other)
        return Dual(self.value + other.value, _merged(self.partials, other.partials))

    def __neg__(self) -> Dual:
        return Dual(-self.value, {key: -g for key, g in self.partials.items()})

    def __sub__(self, other: Number) -> Dual:
        return self + -other

    def __rsub__(self, other: float) -> Dual:
        return -self + other

    def __mul__(self, other: Number) -> Dual:
        other = _dual(other)
        return chained(_times(self.value, other.value), (self, other.value), (other, self.value))

    def __truediv__(self, other: Number) -> Dual:
        other = _dual(other)
        value = self.value / other.value
        # Partials are divided first, as the slope -value/other may overflow where they do not.
        relative = Dual(value, {key: g / other.value for key, g in other.partials.items()})
        own = {key: g / other.value for key, g in self.partials.items()}
        return Dual(value, _merged(own, chained(value, (relative, -value)).partials))

    def __rtruediv__(self, other: float) -> Dual:
        return Dual(other) / self

    __radd__, __rmul__ = __add__, __mul__


Number = Dual | float


def _dual(x: Number) -> Dual:
    return x if isinstance(x, Dual) else Dual(x)


def value_of(x: Number) -> Any:
    return _dual(x).value


def _merged(a: dict[Hashable, Any], b: dict[Hashable, Any]) -> dict[Hashable, Any]:
    return a | {key: a[key] + g if key in a else g for key, g in b.items()}


def chained(value: Array, *arguments: tuple[Dual, Any]) -> Dual:
    """The value of a function, from each of its arguments with the function's slope in it."""
    partials: dict[Hashable, Any] = {}
    for argument, slope in arguments:
        partials = _merged(
            partials, {key: _times(g, slope) for key, g in argument.partials.items()}
        )
    return Dual(value, partials)


def choose(condition: Array, a: Number, b: Number) -> Dual:
    a, b = _dual(a), _dual(b)
    partials = {
        key: np.where(condition, a.partials.get(key, 0.0), b.partials.get(key, 0.0))
        for key in a.partials | b.partials
    }
    return Dual(np.where(condition, a.value, b.value), partials)


def differentiable(function: Callable[..., tuple[float, ...]]) -> Callable[..., Dual]:
    """A function of duals, from a scalar one that returns its value and then its slopes."""
    kernel = Kernel(function)

    def apply(*arguments: Dual) -> Dual:
        value, *slopes = kernel(*(argument.value for argument in arguments))
        return chained(value, *zip(arguments, slopes, strict=True))

    return apply


@differentiable
def log(x: float) -> tuple[float, float]:
    return elementary.log(x), 1.0 / x


@differentiable
def log1p(x: float) -> tuple[float, float]:
    return elementary.log1p(x), 1.0 / (1.0 + x)


@differentiable
def exp(x: float) -> tuple[float, float]:
    return elementary.exp(x), elementary.exp(x)


@differentiable
def root(x: float) -> tuple[float, float]:
    return sqrt(x), 0.5 / sqrt(x)


@differentiable
def log_gamma(a: float) -> tuple[float, float]:
    return gamma.log_gamma(a), gamma.digamma(a)


@differentiable
def digamma(a: float) -> tuple[float, float]:
    return gamma.digamma(a), trigamma(a)


@differentiable
def digamma_gap(a: float, d: float) -> tuple[float, float, float]:
    """ψ(a + d) - ψ(a)."""
    return beta.digamma_gap(a, d), -trigamma_gap(a, d), trigamma(a + d)


@differentiable
def log_beta(a: float, b: float) -> tuple[float, float, float]:
    return beta.log_beta(a, b), -beta.digamma_gap(a, b), -beta.digamma_gap(b, a)


@differentiable
def normal_distance(z: float) -> tuple[float, float]:
    """E|Z + z| for a standard normal Z."""
    slope = z * normal_middle(abs(z)) if abs(z) <= 1.0 else 2.0 * normal_cdf(z) - 1.0
    return z * slope + 2.0 * elementary.exp(-0.5 * z * z) / elementary.SQRT_2PI, slope


@differentiable
def tilted_log_norm(tilt: float) -> tuple[float, float]:
    """log ∫ exp(tilt·x) dx over [0, 1]."""
    return tilted.tilted_log_norm(tilt) + tilted.pivot_of(tilt) * tilt, tilted.tilted_mean(tilt)


@differentiable
def tilted_mean(tilt: float) -> tuple[float, float]:
    scaled, divisor = tilted.tilted_variance(tilt)
    return tilted.tilted_mean(tilt), scaled / divisor / divisor


@differentiable
def tilted_stddev(tilt: float) -> tuple[float, float]:
    scaled, divisor = tilted.tilted_variance(tilt)
    square = 0.25 * tilt * tilt
    pull, slope = _langevin(square), _langevin_slope(square, square)
    gentle = -0.25 * tilt * (pull * pull + 2.0 * slope * (1.0 + square * pull)) / scaled
    steep = ((1.0 - scaled) * (0.5 * tilt / odds.half_tanh(tilt) - 1.0) / scaled - 1.0) / tilt
    stddev = sqrt(scaled) / divisor
    return stddev, stddev * where(abs(tilt) < tilted.GENTLE, gentle, steep)
