"""The Maxwell-Boltzmann distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue.bases import ByTail, catalogued, exponential, normal
from numbadist._catalogue.logs import log_ratio, mills_ratio
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._math.elementary import LOG_SQRT_2PI
from numbadist.constraints import nonnegative, positive

_LOG_NORM = 0.5 * math.log(2 / math.pi)
_SERIES = [1 / math.prod(range(1, 2 * k + 4, 2)) for k in range(17, -1, -1)]
_VARIANCE = 3 - 8 / math.pi


@catalogued(1.5)
class Maxwell(ByTail):
    r"""The Maxwell-Boltzmann distribution, of the speed of a molecule in a gas.

    It is the distribution of the length of a centred normal vector in three dimensions.

    $$ f(x) = \sqrt{\frac{2}{\pi}}\, \frac{x^2}{\sigma^3}\, e^{-x^2/(2\sigma^2)}, \quad x \ge 0 $$

    Parameters
    ----------
    scale : array_like
        The standard deviation $\sigma > 0$ of each coordinate.

    Notes
    -----
    SciPy's `maxwell(scale=scale)` is `Maxwell(scale)`.

    Examples
    --------
    >>> d = Maxwell(scale=1.5)
    >>> float(d.log_sf(1000.0).round(4))
    -222215.9457
    """

    scale = Parameter(positive, default=1.0)
    support = nonnegative

    def _log_prob(self, x: float) -> float:
        z = x / self.scale
        return _LOG_NORM - np.log(self.scale) + 2 * log_ratio(x, self.scale) - 0.5 * z * z

    def _tail(self, x: float) -> tuple[float, bool]:
        z = x / self.scale
        upper = z > 1.5
        factor = np.where(upper, 1 + mills_ratio(z) / z, np.polyval(_SERIES, z * z))
        log_power = np.where(upper, 1, 3) * log_ratio(x, self.scale)
        return _LOG_NORM - 0.5 * z * z + log_power + np.log(factor), upper

    def _sample(self) -> float:
        return self.scale * np.sqrt(normal() ** 2 + 2 * exponential())

    def _mean(self) -> float:
        return math.sqrt(8 / math.pi) * self.scale

    def _variance(self) -> float:
        return _VARIANCE * self.scale**2

    def _mode(self) -> float:
        return math.sqrt(2) * self.scale

    def _skewness(self) -> float:
        return math.sqrt(8 / math.pi) * (1 - 2 * _VARIANCE) / _VARIANCE**1.5

    def _kurtosis(self) -> float:
        return 4 * (40 * math.pi - 96 - 3 * math.pi**2) / (3 * math.pi - 8) ** 2

    def _entropy(self) -> float:
        return np.log(self.scale) + LOG_SQRT_2PI + np.euler_gamma - 0.5


scipy_names(maxwell=lambda scale: Maxwell(scale))
