"""The hyperbolic secant distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue.bases import Symmetric, catalogued
from numbadist._catalogue.logs import magnitude, softplus
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.cauchy import Cauchy
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5)
class HyperbolicSecant(Symmetric):
    r"""The hyperbolic secant distribution, a symmetric bell with exponential tails.

    $$ f(x) = \frac{1}{\pi \sigma \cosh((x - \mu)/\sigma)} $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu$.
    scale : array_like
        The scale $\sigma > 0$. The standard deviation is $\pi\sigma/2$.

    Notes
    -----
    SciPy's `hypsecant(loc, scale)` is `HyperbolicSecant(loc, scale)`.

    Examples
    --------
    >>> d = HyperbolicSecant(loc=0.5, scale=1.5)
    >>> float(d.log_sf(1000.0).round(4))
    -666.7849
    """

    loc = Parameter(real, default=0.0)
    scale = Parameter(positive, default=1.0)

    def _log_prob(self, x: float) -> float:
        distance = magnitude((x - self.loc) / self.scale)
        return -np.log(math.pi / 2) - np.log(self.scale) - distance - softplus(-2 * distance)

    def _log_beyond(self, distance: float) -> float:
        log_angle = np.where(distance > 20, -distance, np.log(np.arctan(np.exp(-distance))))
        return log_angle - math.log(math.pi / 2)

    def _offset(self, p: float) -> float:
        outer = -np.log(np.tan(math.pi / 2 * np.minimum(p, 1 - p))) * np.sign(p - 0.5)
        inner = np.arcsinh(np.tan(math.pi * (p - 0.5)))
        return self.scale * np.where(abs(p - 0.5) < 0.25, inner, outer)

    def _icdf(self, p: float) -> float:
        return self.loc + self._offset(p)

    def _isf(self, p: float) -> float:
        return self.loc - self._offset(p)

    def _sample(self) -> float:
        return self.loc + self.scale * np.log(abs(Cauchy(0.0, 1.0).sample()))

    def _variance(self) -> float:
        return (math.pi / 2 * self.scale) ** 2

    def _kurtosis(self) -> float:
        return 2.0

    def _entropy(self) -> float:
        return np.log(2 * math.pi * self.scale)


scipy_names(hypsecant=lambda loc, scale: HyperbolicSecant(loc, scale))
