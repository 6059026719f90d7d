"""The Fréchet distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued
from numbadist._catalogue.logs import gamma_bend, log_ratio
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gumbel import Gumbel
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive


@catalogued(2.0, 5.0)
class Frechet(Monotone):
    r"""The Fréchet, or inverse Weibull, distribution of the maxima of heavy-tailed samples.

    With $z = x/\sigma$, the cdf is $\exp(-z^{-c})$ and the density is

    $$ f(x) = \frac{c}{\sigma}\, z^{-c - 1} \exp(-z^{-c}), \quad x > 0 $$

    Parameters
    ----------
    scale : array_like
        The scale $\sigma > 0$.
    concentration : array_like
        The shape $c > 0$. The survival function falls as $x^{-c}$.

    Notes
    -----
    SciPy's `invweibull(c, scale=scale)` is `Frechet(scale, c)`.

    Examples
    --------
    >>> d = Frechet(scale=2.0, concentration=5.0)
    >>> float(d.log_sf(1000.0).round(4))
    -31.073
    """

    scale = Parameter(positive)
    concentration = Parameter(positive)
    support = positive

    def _log_prob(self, x: float) -> float:
        y = self._to_base(x)
        inside = (
            log_ratio(self.concentration, self.scale) - log_ratio(x, self.scale) - y - np.exp(-y)
        )
        return np.where(x > 0, inside, -np.inf)

    def _base(self) -> SymbolicLaw:
        return Gumbel(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return self.concentration * log_ratio(x, self.scale)

    def _from_base(self, y: float) -> float:
        return self.scale * np.exp(y / self.concentration)

    def _mean(self) -> float:
        t = 1 / self.concentration
        return np.where(t < 1, self.scale * np.exp(special.gammaln(1 - t)), np.inf)

    def _variance(self) -> float:
        t = 1 / self.concentration
        return np.where(t < 0.5, self._mean() ** 2 * np.expm1(gamma_bend(1.0, -t)), np.inf)

    def _mode(self) -> float:
        return self.scale * np.exp(-np.log1p(1 / self.concentration) / self.concentration)

    def _entropy(self) -> float:
        c = self.concentration
        return 1 + np.euler_gamma * (1 + 1 / c) + log_ratio(self.scale, c)


scipy_names(invweibull=lambda c, scale: Frechet(scale, c))
