"""The Birnbaum-Saunders distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue.bases import Monotone, catalogued
from numbadist._catalogue.logs import log_ratio, magnitude, softplus
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.normal import Normal
from numbadist._math.elementary import LOG_SQRT_2PI
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive


@catalogued(2.0, 0.5)
class BirnbaumSaunders(Monotone):
    r"""The Birnbaum-Saunders distribution, of the time until a material fails from fatigue.

    With $z = x/\sigma$ and the standard normal density $\phi$,

    $$
    f(x) = \frac{\sqrt{z} + 1/\sqrt{z}}{2 \alpha x}\, \phi\left(\frac{\sqrt{z} -
    1/\sqrt{z}}{\alpha}\right), \quad x > 0
    $$

    Parameters
    ----------
    scale : array_like
        The scale $\sigma > 0$, which is the median.
    alpha : array_like
        The shape $\alpha > 0$. When it is small, it is close to the coefficient of variation.

    Notes
    -----
    SciPy's `fatiguelife(c, scale=scale)` is `BirnbaumSaunders(scale, c)`.

    Examples
    --------
    >>> d = BirnbaumSaunders(scale=2.0, alpha=0.5)
    >>> float(d.log_sf(1000.0).round(4))
    -1000.7219
    """

    scale = Parameter(positive)
    alpha = Parameter(positive)
    support = positive

    def _log_prob(self, x: float) -> float:
        y, log_z = self._to_base(x), log_ratio(x, self.scale)
        log_slope = softplus(log_z) - 1.5 * log_z - np.log(2 * self.alpha) - np.log(self.scale)
        return np.where(x > 0, log_slope - LOG_SQRT_2PI - 0.5 * y * y, -np.inf)

    def _base(self) -> SymbolicLaw:
        return Normal(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return (x - self.scale) / (np.sqrt(x) * np.sqrt(self.scale)) / self.alpha

    def _from_base(self, y: float) -> float:
        half = 0.5 * self.alpha * magnitude(y)
        growth = (half + np.hypot(1.0, half)) ** 2
        return np.where(y < 0, self.scale / growth, self.scale * growth)

    def _mean(self) -> float:
        return self.scale * (1 + 0.5 * self.alpha**2)

    def _variance(self) -> float:
        return (self.alpha * self.scale) ** 2 * (1 + 1.25 * self.alpha**2)

    def _skewness(self) -> float:
        return 4 * self.alpha * (11 * self.alpha**2 + 6) / (5 * self.alpha**2 + 4) ** 1.5

    def _kurtosis(self) -> float:
        return 6 * self.alpha**2 * (93 * self.alpha**2 + 40) / (5 * self.alpha**2 + 4) ** 2


scipy_names(fatiguelife=lambda c, scale: BirnbaumSaunders(scale, c))
