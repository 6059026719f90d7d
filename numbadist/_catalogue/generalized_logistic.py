"""The generalized logistic distribution of type I."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued
from numbadist._catalogue.logs import log_ratio, log_softplus, magnitude, softplus, softplus_root
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gumbel import Gumbel
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5, 2.5)
class GeneralizedLogistic(Monotone):
    r"""The generalized logistic distribution of type I, also called the skew-logistic.

    With $z = (x - \mu)/\sigma$, the cdf is $(1 + e^{-z})^{-c}$ and the density is

    $$ f(x) = \frac{c}{\sigma} \frac{e^{-z}}{(1 + e^{-z})^{c + 1}} $$

    Parameters
    ----------
    loc : array_like
        The location $\mu$.
    scale : array_like
        The scale $\sigma > 0$.
    power : array_like
        The power $c > 0$ to which the logistic cdf is raised. Above 1 the skewness is positive.

    Notes
    -----
    SciPy's `genlogistic(c, loc, scale)` is `GeneralizedLogistic(loc, scale, c)`. Hydrology's
    generalized logistic distribution is another one: `Kappa` with $h = -1$.

    Examples
    --------
    >>> d = GeneralizedLogistic(loc=0.5, scale=1.5, power=2.5)
    >>> float(d.log_sf(1000.0).round(4))
    -665.417
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    power = Parameter(positive)
    support = real

    def _log_prob(self, x: float) -> float:
        z, k = (x - self.loc) / self.scale, self.power
        return (
            log_ratio(k, self.scale)
            + np.where(z < 0, k * z, -z)
            - (k + 1) * softplus(-magnitude(z))
        )

    def _base(self) -> SymbolicLaw:
        return Gumbel(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return -np.log(self.power) - log_softplus((self.loc - x) / self.scale)

    def _from_base(self, y: float) -> float:
        return self.loc - self.scale * softplus_root(-y - np.log(self.power))

    def _mean(self) -> float:
        return self.loc + self.scale * (special.digamma(self.power) + np.euler_gamma)

    def _mode(self) -> float:
        return self.loc + self.scale * np.log(self.power)


scipy_names(genlogistic=lambda c, loc, scale: GeneralizedLogistic(loc, scale, c))
