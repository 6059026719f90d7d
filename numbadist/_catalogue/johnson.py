"""Johnson's (1949) transformations of the normal law."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued
from numbadist._catalogue.logs import log_ratio, magnitude
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.normal import Normal
from numbadist._math.elementary import LOG_SQRT_2PI
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5, -0.7, 1.8)
class JohnsonSU(Monotone):
    """The unbounded law for which γ + δ·asinh((x - loc)/scale) is standard normal.

    Parameters
    ----------
    loc, scale : array_like
        The origin and the unit of x.
    gamma : array_like
        The shift γ. Below 0 the law leans to the right.
    delta : array_like
        The factor δ. The smaller it is, the heavier are the tails.

    >>> float(JohnsonSU(0.5, 1.5, -0.7, 1.8).log_sf(1000.0).round(4))
    -78.4732
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    gamma = Parameter(real)
    delta = Parameter(positive)
    support = real

    def _log_prob(self, x: float) -> float:
        y, root = self._to_base(x), np.hypot(1.0, (x - self.loc) / self.scale)
        return log_ratio(self.delta, self.scale) - LOG_SQRT_2PI - np.log(root) - 0.5 * y * y

    def _base(self) -> SymbolicLaw:
        return Normal(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return self.gamma + self.delta * np.arcsinh((x - self.loc) / self.scale)

    def _from_base(self, y: float) -> float:
        return self.loc + self.scale * np.sinh((y - self.gamma) / self.delta)

    def _mean(self) -> float:
        shift = special.times(np.exp(0.5 / self.delta**2), np.sinh(self.gamma / self.delta))
        return self.loc - self.scale * shift

    def _variance(self) -> float:
        t, lean = self.delta**-2, np.cosh(2 * self.gamma / self.delta)
        return 0.5 * self.scale**2 * np.expm1(t) * (np.exp(t) * lean + 1)


@catalogued(0.0, 3.0, 0.7, 1.2)
class JohnsonSB(Monotone):
    """The bounded law for which γ + δ·log((x - low)/(high - x)) is standard normal.

    Parameters
    ----------
    low, high : array_like
        The ends of the support.
    gamma : array_like
        The shift γ. Above 0 the mass lies toward `low`.
    delta : array_like
        The factor δ. The larger it is, the narrower is the law.

    >>> float(JohnsonSB(0.0, 3.0, 0.7, 1.2).log_prob(1.5).round(4))
    -0.6939
    """

    low = Parameter(real)
    high = Parameter(real)
    gamma = Parameter(real)
    delta = Parameter(positive)

    def _support(self) -> tuple[float, float]:
        return self.low, self.high

    def _log_prob(self, x: float) -> float:
        y, near = self._to_base(x), np.minimum(x - self.low, self.high - x)
        log_slope = -np.log(near) - np.log1p(-near / (self.high - self.low))
        return np.where(
            near > 0, np.log(self.delta) - LOG_SQRT_2PI + log_slope - 0.5 * y * y, -np.inf
        )

    def _base(self) -> SymbolicLaw:
        return Normal(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return self.gamma + self.delta * log_ratio(x - self.low, self.high - x)

    def _from_base(self, y: float) -> float:
        logit = (y - self.gamma) / self.delta
        gap = (self.high - self.low) * special.expit(-magnitude(logit))
        return np.where(logit < 0, self.low + gap, self.high - gap)


scipy_names(
    johnsonsu=lambda a, b, loc, scale: JohnsonSU(loc, scale, a, b),
    johnsonsb=lambda a, b, loc, scale: JohnsonSB(loc, loc + scale, a, b),
)
