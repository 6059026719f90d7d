"""The Moyal distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue.bases import Catalogued, catalogued
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.chi2 import Chi2
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5)
class Moyal(Catalogued):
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


scipy_names(moyal=lambda loc, scale: Moyal(loc, scale))
