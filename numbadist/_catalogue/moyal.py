"""The Moyal distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, catalogued
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.chi2 import Chi2
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5)
class Moyal(ByTail):
    r"""The Moyal distribution, a closed-form approximation to `Landau` for energy loss.

    With $z = (x - \mu)/\sigma$,

    $$ f(x) = \frac{1}{\sigma\sqrt{2\pi}} \exp\left(-\frac{z + e^{-z}}{2}\right) $$

    Parameters
    ----------
    loc : array_like
        The mode $\mu$.
    scale : array_like
        The scale $\sigma > 0$.

    Notes
    -----
    The variable $e^{-z}$ is chi-squared with one degree of freedom. SciPy's `moyal(loc, scale)` is
    `Moyal(loc, scale)`.

    Examples
    --------
    >>> d = Moyal(loc=0.5, scale=1.5)
    >>> float(d.log_sf(1000.0).round(4))
    -333.3925
    """

    loc = Parameter(real, default=0.0)
    scale = Parameter(positive, default=1.0)

    def _as_distribution(self) -> SymbolicLaw:
        return self.loc - self.scale * np.log(Chi2(1.0))

    def _tail(self, x: float) -> tuple[float, bool]:
        """The sf is erf(t), which is quicker than the χ² law's series."""
        z = (x - self.loc) / self.scale
        t, upper = np.exp(-0.5 * z) / math.sqrt(2), z > 0.8
        rest = np.log(np.where(upper, special.erf(t), special.erfcx(t)))
        far = 0.5 * (math.log(2 / math.pi) - z)
        return np.select([z > 40, upper], [far, rest], rest - t * t), upper


scipy_names(moyal=lambda loc, scale: Moyal(loc, scale))
