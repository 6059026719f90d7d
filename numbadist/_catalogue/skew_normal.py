"""The skew-normal distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, catalogued, normal
from numbadist._catalogue.logs import magnitude
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._math.elementary import LOG_2, LOG_SQRT_2PI
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5, 3.0)
class SkewNormal(ByTail):
    r"""Azzalini's (1985) skew-normal distribution, for mildly skewed data with light tails.

    With $z = (x - \mu)/\sigma$, and the standard normal density $\phi$ and cdf $\Phi$,

    $$ f(x) = \frac{2}{\sigma}\, \phi(z)\, \Phi(\alpha z) $$

    Parameters
    ----------
    loc : array_like
        The location $\mu$.
    scale : array_like
        The scale $\sigma > 0$.
    alpha : array_like
        The shape $\alpha$, whose sign is that of the skewness. At 0 the distribution is normal.

    Notes
    -----
    SciPy's `skewnorm(a, loc, scale)` is `SkewNormal(loc, scale, a)`.

    Examples
    --------
    >>> d = SkewNormal(loc=0.5, scale=1.5, alpha=3.0)
    >>> float(d.log_sf(1000.0).round(4))
    -222006.7831
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    alpha = Parameter(real)
    support = real
    _LEANS = "alpha"

    def _log_prob(self, x: float) -> float:
        z = (x - self.loc) / self.scale
        return (
            LOG_2
            - LOG_SQRT_2PI
            - np.log(self.scale)
            - 0.5 * z * z
            + special.log_ndtr(self.alpha * z)
        )

    def _tail(self, x: float) -> tuple[float, bool]:
        """Mirrored to lean right, the law has a wedge of a normal plane as its left tail."""
        leans_left, a = self.alpha < 0, magnitude(self.alpha)
        z = np.where(leans_left, self.loc - x, x - self.loc) / self.scale
        h, is_high = magnitude(z), z > 0.6
        scaled, rim = special.scaled_wedge(h, a), -0.5 * (a * h) ** 2
        high = special.erfcx(h / math.sqrt(2)) - scaled * np.exp(rim)
        middle = special.erf(h / math.sqrt(2)) + scaled * np.exp(rim - 0.5 * h * h)
        exponent = np.select([z < 0, is_high], [rim - 0.5 * h * h, -0.5 * h * h], 0.0)
        factor = np.select([z < 0, is_high], [scaled, high], middle)
        return exponent + np.log(factor), is_high ^ leans_left

    def _sample(self) -> float:
        total = self.alpha * abs(normal()) + normal()
        return self.loc + self.scale * total / np.hypot(1.0, self.alpha)

    def _shift(self) -> float:
        return math.sqrt(2 / math.pi) * self.alpha / np.hypot(1.0, self.alpha)

    def _mean(self) -> float:
        return self.loc + self.scale * self._shift()

    def _variance(self) -> float:
        return self.scale**2 * (1 - self._shift() ** 2)

    def _skewness(self) -> float:
        return (2 - math.pi / 2) * self._shift() ** 3 / (1 - self._shift() ** 2) ** 1.5

    def _kurtosis(self) -> float:
        return 2 * (math.pi - 3) * self._shift() ** 4 / (1 - self._shift() ** 2) ** 2


scipy_names(skewnorm=lambda a, loc, scale: SkewNormal(loc, scale, a))
