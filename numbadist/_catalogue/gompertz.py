"""The Gompertz distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue.bases import Monotone, catalogued, exponential, log_exponential
from numbadist._catalogue.logs import log1mexp, log_ratio, softplus
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import nonnegative, positive


@catalogued(2.0, 0.3)
class Gompertz(Monotone):
    """Lifetimes whose hazard grows exponentially. The sf is exp(-c·(exp(x/scale) - 1)) for x ≥ 0.

    Parameters
    ----------
    scale : array_like
        The time in which the hazard grows by a factor of e.
    concentration : array_like
        The hazard c at 0, in units of 1/scale.

    >>> float(Gompertz(2.0, 0.3).log_sf(10.0).round(4))
    -44.2239
    """

    scale = Parameter(positive)
    concentration = Parameter(positive)
    support = nonnegative

    def _log_prob(self, x: float) -> float:
        z = x / self.scale
        hazard = np.where(
            z < 700, self.concentration * np.expm1(z), np.exp(z + np.log(self.concentration))
        )
        return log_ratio(self.concentration, self.scale) + np.minimum(z, 1e300) - hazard

    def _base(self) -> SymbolicLaw:
        return log_exponential()

    def _to_base(self, x: float) -> float:
        z = x / self.scale
        return np.log(self.concentration) + np.where(
            z < 1e-300, log_ratio(x, self.scale), z + log1mexp(-z)
        )

    def _from_base(self, y: float) -> float:
        return self.scale * softplus(y - np.log(self.concentration))

    def _sample(self) -> float:
        return self.scale * np.log1p(exponential() / self.concentration)

    def _mode(self) -> float:
        return self.scale * np.maximum(-np.log(self.concentration), 0.0)


scipy_names(gompertz=lambda c, scale: Gompertz(scale, c))
