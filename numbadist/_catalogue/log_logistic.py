"""The log-logistic distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued
from numbadist._catalogue.logs import gamma_bend, log_ratio, softplus
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.logistic import Logistic
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import nonnegative, positive


@catalogued(2.0, 5.0)
class LogLogistic(Monotone):
    r"""The log-logistic, or Fisk, distribution of survival times and incomes.

    With $z = x/\sigma$, the cdf is $1/(1 + z^{-c})$ and the density is

    $$ f(x) = \frac{c}{\sigma} \frac{z^{c - 1}}{(1 + z^c)^2}, \quad x \ge 0 $$

    Parameters
    ----------
    scale : array_like
        The scale $\sigma > 0$, which is the median.
    concentration : array_like
        The shape $c > 0$. The survival function falls as $x^{-c}$.

    Notes
    -----
    SciPy's `fisk(c, scale=scale)` is `LogLogistic(scale, c)`.

    Examples
    --------
    >>> d = LogLogistic(scale=2.0, concentration=5.0)
    >>> float(d.log_sf(1000.0).round(4))
    -31.073
    """

    scale = Parameter(positive)
    concentration = Parameter(positive)
    support = nonnegative

    def _log_prob(self, x: float) -> float:
        c, log_z = self.concentration, log_ratio(x, self.scale)
        return log_ratio(c, self.scale) + special.times(c - 1, log_z) - 2 * softplus(c * log_z)

    def _base(self) -> SymbolicLaw:
        return Logistic(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return self.concentration * log_ratio(x, self.scale)

    def _from_base(self, y: float) -> float:
        return self.scale * np.exp(y / self.concentration)

    def _mean(self) -> float:
        angle = math.pi / self.concentration
        return np.where(self.concentration > 1, self.scale * angle / np.sin(angle), np.inf)

    def _variance(self) -> float:
        t = 1 / self.concentration
        spread = np.expm1(gamma_bend(1.0, t) + gamma_bend(1.0, -t))
        return np.where(t < 0.5, self._mean() ** 2 * spread, np.inf)

    def _mode(self) -> float:
        c = self.concentration
        return np.where(c > 1, self.scale * ((c - 1) / (c + 1)) ** (1 / c), 0.0)

    def _entropy(self) -> float:
        return 2 + log_ratio(self.scale, self.concentration)


scipy_names(fisk=lambda c, scale: LogLogistic(scale, c))
