"""SciPy's laws that few fields name, and that no composition gives. `from_scipy` makes them."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import (
    ByTail,
    Catalogued,
    Monotone,
    Symmetric,
    catalogued,
    log_exponential,
    two_tails,
)
from numbadist._catalogue.logs import log1mexp, log_growth, log_ratio, logrel, magnitude, softplus
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.beta import Beta
from numbadist._families.continuous.logistic import Logistic
from numbadist._math.elementary import LOG_2, LOG_SQRT_2PI
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import nonnegative, positive, real


@catalogued(1.0)
class _Anglit(Symmetric):
    """The density is cos(2z)/scale, for |z| ≤ π/4."""

    loc = 0.0
    scale = Parameter(positive)

    def _support(self) -> tuple[float, float]:
        return -math.pi / 4 * self.scale, math.pi / 4 * self.scale

    def _log_prob(self, x: float) -> float:
        return np.log(np.maximum(np.cos(2 * x / self.scale), 0.0) / self.scale)

    def _log_beyond(self, distance: float) -> float:
        return 2 * np.log(np.sin(np.maximum(math.pi / 4 - distance, 0.0)))

    def _icdf(self, p: float) -> float:
        outer = (math.pi / 4 - np.arcsin(np.sqrt(np.minimum(p, 1 - p)))) * np.sign(p - 0.5)
        return self.scale * np.where(abs(p - 0.5) < 0.25, 0.5 * np.arcsin(2 * p - 1), outer)

    def _isf(self, p: float) -> float:
        return -self._icdf(p)


@catalogued(2.0)
class _Bradford(Monotone):
    """The density is proportional to 1/(1 + c·x), for x from 0 to 1."""

    c = Parameter(positive)
    support = constraints.unit_interval

    def _log_prob(self, x: float) -> float:
        return -np.log(logrel(self.c)) - np.log1p(self.c * x)

    def _base(self) -> SymbolicLaw:
        return Logistic(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return log_ratio(np.log1p(self.c * x), np.log1p(self.c * (1 - x) / (1 + self.c * x)))

    def _from_base(self, y: float) -> float:
        return np.expm1(special.expit(y) * np.log1p(self.c)) / self.c


@catalogued(0.5, 1.5, 2.0)
class _GeneralizedExponential(ByTail):
    """Ryu's (1993) law, whose hazard is a + b·(1 - exp(-c·x))."""

    a = Parameter(positive)
    b = Parameter(positive)
    c = Parameter(positive)
    support = nonnegative

    def _hazard(self, x: float) -> float:
        t = self.c * x
        series = t * np.polyval([1 / math.factorial(k + 2) for k in range(12, -1, -1)], -t)
        return x * (self.a + self.b * np.where(t < 0.3, series, 1 - special.exprel(-t)))

    def _log_prob(self, x: float) -> float:
        return np.log(self.a - self.b * np.expm1(-self.c * x)) - self._hazard(x)

    def _tail(self, x: float) -> tuple[float, bool]:
        return two_tails(log1mexp(-self._hazard(x)), -self._hazard(x))


@catalogued(0.6)
class _GeneralizedHalfLogistic(Monotone):
    """The law for which -log(1 - c·x)/c is the size of a logistic variate."""

    c = Parameter(positive)

    def _support(self) -> tuple[float, float]:
        return 0.0, 1 / self.c

    def _size(self, x: float) -> float:
        return log_growth(x, -self.c)

    def _log_prob(self, x: float) -> float:
        return LOG_2 + special.times(self.c - 1, self._size(x)) - 2 * softplus(-self._size(x))

    def _base(self) -> SymbolicLaw:
        return Logistic(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return self._size(x) + log1mexp(-self._size(x)) - LOG_2

    def _from_base(self, y: float) -> float:
        return -np.expm1(-self.c * softplus(y + LOG_2)) / self.c


@catalogued(2.0, 3.0, 1.5, 2.0)
class _GaussHypergeometric(Catalogued):
    """The density is a beta law's, times (1 + z·x)⁻ᶜ."""

    a = Parameter(positive)
    b = Parameter(positive)
    c = Parameter(real)
    z = Parameter(constraints.greater_than(-1))
    support = constraints.unit_interval
    normalized = False

    def _log_prob(self, x: float) -> float:
        return Beta(self.a, self.b).log_prob(x) - self.c * np.log1p(self.z * x)


@catalogued(2.5)
class _PowerNormal(Monotone):
    """The sf is the normal law's, to the power c."""

    c = Parameter(positive)
    support = real

    def _log_prob(self, x: float) -> float:
        log_sf = special.log_ndtr(-x)
        log_mills = np.log(0.5 * special.erfcx(x / math.sqrt(2)))
        log_hazard = np.where(x > 0, -log_mills, -0.5 * x * x - log_sf) - LOG_SQRT_2PI
        return np.log(self.c) + log_hazard + self.c * log_sf

    def _base(self) -> SymbolicLaw:
        return log_exponential()

    def _to_base(self, x: float) -> float:
        log_tail = special.log_ndtr(-magnitude(x))
        log_hazard = np.log(np.where(x < 0, -log1mexp(log_tail), -log_tail))
        return np.log(self.c) + np.where(x < -9, log_tail, log_hazard)

    def _from_base(self, y: float) -> float:
        w = y - np.log(self.c)
        return np.where(w < -40, 1, -1) * special.ndtri_exp(np.where(w < -40, w, -np.exp(w)))


@catalogued(0.4)
class _WrappedCauchy(ByTail):
    """An angle from 0 to 2π, whose mean resultant is c. The density peaks at both ends."""

    c = Parameter(constraints.half_open_interval(0, 1))
    support = constraints.interval(0, 2 * math.pi)

    def _log_prob(self, x: float) -> float:
        c = self.c
        denominator = (1 - c) ** 2 + 4 * c * np.sin(0.5 * x) ** 2
        return np.log((1 - c) * (1 + c) / (2 * math.pi)) - np.log(denominator)

    def _tail(self, x: float) -> tuple[float, bool]:
        cosine, upper = np.cos(0.5 * x), x > math.pi
        angle = np.arctan2(
            (1 + self.c) * np.sin(0.5 * x), (1 - self.c) * np.where(upper, -cosine, cosine)
        )
        return np.log(angle / math.pi), upper

    def _angle(self, p: float, stretch: float) -> float:
        height = (1 - self.c) * np.sin(math.pi * np.minimum(p, 1 - p))
        return 2 * np.arctan2(height, stretch * np.cos(math.pi * p))

    def _icdf(self, p: float) -> float:
        return self._angle(p, 1 + self.c)

    def _isf(self, p: float) -> float:
        return self._angle(p, -(1 + self.c))


scipy_names(
    anglit=lambda scale: _Anglit(scale),
    bradford=lambda c: _Bradford(c),
    genexpon=lambda a, b, c: _GeneralizedExponential(a, b, c),
    genhalflogistic=lambda c: _GeneralizedHalfLogistic(c),
    gausshyper=lambda a, b, c, z: _GaussHypergeometric(a, b, c, z),
    powernorm=lambda c: _PowerNormal(c),
    powerlognorm=lambda c, s: np.exp(s * _PowerNormal(c)),
    wrapcauchy=lambda c: _WrappedCauchy(c),
)
