"""The generalized normal distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Symmetric, catalogued, uniform
from numbadist._catalogue.logs import gamma_bend, log_rise
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gamma import Gamma
from numbadist._math.elementary import LOG_2
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5, 1.6)
class GeneralizedNormal(Symmetric):
    r"""The generalized normal, or exponential power, distribution of symmetric errors.

    $$
    f(x) = \frac{p}{2 \sigma\, \Gamma(1/p)} \exp\left(-\left|\frac{x - \mu}{\sigma}\right|^p\right)
    $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu$.
    scale : array_like
        The scale $\sigma > 0$.
    power : array_like
        The shape $p > 0$. The distribution is `Laplace` at 1, and normal with variance $\sigma^2/2$
        at 2.

    Notes
    -----
    SciPy's `gennorm(beta, loc, scale)` is `GeneralizedNormal(loc, scale, beta)`.

    Examples
    --------
    >>> d = GeneralizedNormal(loc=0.5, scale=1.5, power=1.6)
    >>> float(d.log_sf(1000.0).round(4))
    -32958.828
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    power = Parameter(positive)

    def _log_height(self) -> float:
        return -LOG_2 - special.gammaln(1 + 1 / self.power)

    def _log_prob(self, x: float) -> float:
        distance = abs(x - self.loc) / self.scale
        fall = np.where(distance > 0, np.exp(self.power * np.log(distance)), 0.0)
        return self._log_height() - np.log(self.scale) - fall

    def _log_gamma(self) -> SymbolicLaw:
        return np.log(Gamma(1 / self.power, 1.0))

    def _log_beyond(self, distance: float) -> float:
        at_zero = -2 * np.exp(self._log_height()) * distance  # which carries the slope there
        return (
            np.where(distance > 0, self._log_gamma().log_sf(self.power * np.log(distance)), at_zero)
            - LOG_2
        )

    def _offset(self, p: float) -> float:
        distance = np.exp(self._log_gamma().isf(2 * np.minimum(p, 1 - p)) / self.power)
        return self.scale * np.where(p < 0.5, -distance, distance)

    def _icdf(self, p: float) -> float:
        return self.loc + self._offset(p)

    def _isf(self, p: float) -> float:
        return self.loc - self._offset(p)

    def _sample(self) -> float:
        reach = np.exp(np.log(Gamma(1 + 1 / self.power, 1.0).sample()) / self.power)
        return self.loc + self.scale * reach * (2 * uniform() - (1 - 2.0**-53))

    def _variance(self) -> float:
        return self.scale**2 * np.exp(log_rise(1 / self.power, 2 / self.power))

    def _kurtosis(self) -> float:
        return np.exp(gamma_bend(1 / self.power, 2 / self.power)) - 3

    def _entropy(self) -> float:
        return 1 / self.power + np.log(self.scale) - self._log_height()


scipy_names(gennorm=lambda beta, loc, scale: GeneralizedNormal(loc, scale, beta))
