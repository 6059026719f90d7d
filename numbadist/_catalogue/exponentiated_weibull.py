"""The exponentiated Weibull distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued
from numbadist._catalogue.logs import flip_hazard, log1mexp, log_ratio
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gumbel import Gumbel
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import nonnegative, positive


@catalogued(2.0, 1.7, 2.5)
class ExponentiatedWeibull(Monotone):
    r"""The exponentiated Weibull distribution of lifetimes (Mudholkar and Srivastava, 1993).

    Its cdf is a power of a Weibull cdf, so its hazard can have one peak or the shape of a bathtub.
    With $z = x/\sigma$,

    $$
    f(x) = \frac{a c}{\sigma}\, z^{c - 1} e^{-z^c} \left(1 - e^{-z^c}\right)^{a - 1}, \quad x \ge 0
    $$

    Parameters
    ----------
    scale : array_like
        The scale $\sigma > 0$ of the Weibull distribution.
    concentration : array_like
        The shape $c > 0$ of the Weibull distribution.
    power : array_like
        The power $a > 0$ to which the Weibull cdf is raised.

    Notes
    -----
    SciPy's `exponweib(a, c, scale=scale)` is `ExponentiatedWeibull(scale, c, a)`.

    Examples
    --------
    >>> d = ExponentiatedWeibull(scale=2.0, concentration=1.7, power=2.5)
    >>> float(d.log_sf(1000.0).round(4))
    -38747.0584
    """

    scale = Parameter(positive)
    concentration = Parameter(positive)
    power = Parameter(positive)
    support = nonnegative

    def _log_prob(self, x: float) -> float:
        c, a, log_z = self.concentration, self.power, log_ratio(x, self.scale)
        hazard = np.exp(c * log_z)
        low = special.times(a * c - 1, log_z) + (a - 1) * np.log(special.exprel(-hazard))
        high = (c - 1) * log_z + (a - 1) * log1mexp(-hazard)
        return np.log(a) + log_ratio(c, self.scale) + np.where(log_z < 0, low, high) - hazard

    def _base(self) -> SymbolicLaw:
        return Gumbel(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return -np.log(self.power) - flip_hazard(self.concentration * log_ratio(x, self.scale))

    def _from_base(self, y: float) -> float:
        return self.scale * np.exp(flip_hazard(-y - np.log(self.power)) / self.concentration)


scipy_names(exponweib=lambda a, c, scale: ExponentiatedWeibull(scale, c, a))
