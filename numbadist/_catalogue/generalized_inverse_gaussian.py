"""The generalized inverse Gaussian distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Catalogued, catalogued, exponential, uniform
from numbadist._catalogue.logs import bend, log_ratio
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._math.elementary import LOG_2
from numbadist.constraints import positive, real


def _reach(grows: float, levels: float) -> float:
    """Roughly the u at which grows·bend(u) + levels·bend(-u) is 1."""
    return np.minimum(np.log1p(np.sqrt(2 / grows) + 1 / grows), np.sqrt(2 / levels) + 1 / levels)


def standard_draw(p: float, b: float) -> float:
    """The log is log-concave, so it lies under its peak and under a tangent on each side."""
    larger = 0.5 * (np.hypot(p, b) + abs(p))
    smaller = 0.25 * b * (b / larger)
    above, below = np.where(p < 0, smaller, larger), np.where(p < 0, larger, smaller)

    def tangent(grows: float, levels: float) -> tuple[float, float]:
        """Where it meets the peak's height, and the distance in which it then falls by 1."""
        u = _reach(grows, levels)
        run = 1 / (grows * np.expm1(u) - levels * np.expm1(-u))
        return u - run * (grows * bend(u) + levels * bend(-u)), run

    (high, right), (low, left) = tangent(above, below), tangent(below, above)
    place, fall = uniform() * (left + low + high + right) - left - low, exponential()
    u = np.select([place > high, place < -low], [high + right * fall, -low - left * fall], place)
    room = np.where((place > high) | (place < -low), fall, 0.0) + exponential()
    kept = above * bend(u) + below * bend(-u) < room
    return np.where(kept, 2 * above / b * np.exp(u), np.nan)


def bessel_ratio(order: float, step: float, x: float) -> float:
    """K(order + step, x)/K(order, x)."""
    return np.exp(np.log(special.kve(order + step, x)) - np.log(special.kve(order, x)))


@catalogued(2.0, 1.5, 0.7)
class GeneralizedInverseGaussian(Catalogued):
    r"""The generalized inverse Gaussian distribution, a common model of a random variance.

    With $z = x/\sigma$ and the modified Bessel function $K_p$ of the second kind,

    $$
    f(x) = \frac{z^{p - 1}}{2 \sigma K_p(b)} \exp\left(-\frac{b}{2} \left(z +
    \frac{1}{z}\right)\right), \quad x > 0
    $$

    Parameters
    ----------
    scale : array_like
        The scale $\sigma > 0$.
    concentration : array_like
        The concentration $b > 0$. The larger it is, the narrower is the distribution.
    index : array_like
        The index $p$, any real number. At $p = -1/2$ the distribution is `InverseGaussian`.

    Notes
    -----
    The cdf and the quantiles are computed by numerical integration.

    SciPy's `geninvgauss(p, b, scale=scale)` is `GeneralizedInverseGaussian(scale, b, p)`.

    Examples
    --------
    >>> d = GeneralizedInverseGaussian(scale=2.0, concentration=1.5, index=0.7)
    >>> float(d.log_prob(1.5).round(4))
    -1.4482
    """

    scale = Parameter(positive)
    concentration = Parameter(positive)
    index = Parameter(real)
    support = positive

    def _log_prob(self, x: float) -> float:
        b, gap = self.concentration, x - self.scale
        log_norm = -LOG_2 - np.log(special.kve(self.index, b)) - np.log(self.scale)
        fall = 0.5 * b * (gap / x) * (gap / self.scale)
        inside = (self.index - 1) * log_ratio(x, self.scale) - fall
        return np.where(x > 0, log_norm + inside, -np.inf)

    def _sample(self) -> float:
        return self.scale * standard_draw(self.index, self.concentration)

    def _mean(self) -> float:
        return self.scale * bessel_ratio(self.index, 1, self.concentration)

    def _mode(self) -> float:
        return self.scale * np.exp(np.arcsinh((self.index - 1) / self.concentration))


scipy_names(geninvgauss=lambda p, b, scale: GeneralizedInverseGaussian(scale, b, p))
