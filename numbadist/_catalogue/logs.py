"""Logarithms that neither cancel nor underflow, as formulas that several families share."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._math.elementary import SQRT_2PI
from numbadist._tracing.sums import averaged

_NEGLIGIBLE = 40.0
"""exp(-40) is lost beside 1."""


def magnitude(z: float) -> float:
    """|z|, whose derivative at 0 is that from the right."""
    return np.where(z < 0, -z, z)


def log_ratio(a: float, b: float) -> float:
    """log(a/b), even where the ratio is beyond the floats."""
    fits = (a / b > 1e-300) & (a / b < 1e300)
    return np.log(np.where(fits, a / b, a)) - np.where(fits, 0.0, np.log(b))


def log1mexp(y: float) -> float:
    """log(1 - exp y)."""
    return np.log(-np.expm1(y))


def softplus(y: float) -> float:
    return np.logaddexp(0.0, y)


def log_softplus(y: float) -> float:
    return np.where(y < -_NEGLIGIBLE, y, np.log(softplus(y)))


def softplus_root(log_value: float) -> float:
    """The inverse of `log_softplus`."""
    value = np.exp(log_value)
    return np.where(log_value < -_NEGLIGIBLE, log_value, value + log1mexp(-value))


def flip_hazard(w: float) -> float:
    """log(-log(1 - p)) from w = log(-log p). It is its own inverse."""
    hazard = np.exp(w)
    plain = np.log(np.where(w < -_NEGLIGIBLE, -w, -log1mexp(-hazard)))
    return np.where(hazard > _NEGLIGIBLE, -hazard, plain)


def mills_ratio(z: float) -> float:
    """The standard normal law's sf over its density."""
    return SQRT_2PI / 2 * special.erfcx(z / math.sqrt(2))


def bend(u: float) -> float:
    """exp(u) - 1 - u."""
    return np.where(abs(u) < 1e-4, u * u * (0.5 + u / 6 + u * u / 24), np.expm1(u) - u)


def logrel(u: float) -> float:
    """log(1 + u)/u, with a derivative that is right through 0."""
    series = np.polyval([1 / k for k in range(10, 0, -1)], -u)
    return np.where(abs(u) < 0.01, series, np.log1p(u) / u)


def log_growth(z: float, rate: float) -> float:
    """log(1 + rate·z)/rate, which is z at a rate of 0. Past the end of its range it is infinite."""
    u = np.maximum(rate * z, -1.0)
    return np.where(u > 1e300, (np.log(abs(rate)) + np.log(abs(z))) / rate, z * logrel(u))


def log_exprel(t: float) -> float:
    return np.where(t > _NEGLIGIBLE, t - np.log(t), np.log(special.exprel(t)))


def log_rise(a: float, t: float) -> float:
    """log Γ(a + t) - log Γ(a), for a + t > 0."""
    gap = special.gammaln(abs(t)) - special.betaln(np.minimum(a, a + t), abs(t))
    return np.where(t == 0, 0.0, np.sign(t) * gap)


def _digamma_gap(u: float, start: float, t: float) -> float:
    return special.digamma_gap(start + u * t, t)


def gamma_bend(a: float, t: float) -> float:
    """log Γ(a + 2t) - 2·log Γ(a + t) + log Γ(a). It is log(1 + the squared variation) of Gᵗ."""
    start, cancels = np.minimum(a, a + 2 * t), abs(t) < 0.25 * a
    integral = abs(t) * averaged(_digamma_gap, cancels, start, abs(t))
    return np.where(cancels, integral, log_rise(a + t, t) - log_rise(a, t))
