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
    r"""The Gompertz distribution, of lifetimes whose hazard grows exponentially with age.

    With $z = x/\sigma$, the survival function is $\exp(-c\,(e^z - 1))$ and the density is

    $$ f(x) = \frac{c}{\sigma} \exp\left(z - c\,(e^z - 1)\right), \quad x \ge 0 $$

    Parameters
    ----------
    scale : array_like
        The time $\sigma > 0$ in which the hazard grows by a factor of $e$.
    concentration : array_like
        The shape $c > 0$. The hazard at time 0 is $c/\sigma$.

    Notes
    -----
    SciPy's `gompertz(c, scale=scale)` is `Gompertz(scale, c)`.

    Examples
    --------
    >>> d = Gompertz(scale=2.0, concentration=0.3)
    >>> float(d.log_sf(10.0).round(4))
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
        log_expm1 = np.where(z < 1e-300, log_ratio(x, self.scale), z + log1mexp(-z))
        return np.log(self.concentration) + log_expm1

    def _from_base(self, y: float) -> float:
        return self.scale * softplus(y - np.log(self.concentration))

    def _sample(self) -> float:
        return self.scale * np.log1p(exponential() / self.concentration)

    def _mode(self) -> float:
        return self.scale * np.maximum(-np.log(self.concentration), 0.0)


scipy_names(gompertz=lambda c, scale: Gompertz(scale, c))
