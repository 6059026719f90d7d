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
    """An approximation to Landau's law of energy loss: minus the log of a squared normal variate.

    Parameters
    ----------
    loc : array_like
        The mode.
    scale : array_like
        The unit of x.

    >>> float(Moyal(0.5, 1.5).log_sf(1000.0).round(4))
    -333.3925
    """

    loc = Parameter(real, default=0.0)
    scale = Parameter(positive, default=1.0)

    def _as_distribution(self) -> SymbolicLaw:
        return self.loc - self.scale * np.log(Chi2(1.0))


scipy_names(moyal=lambda loc, scale: Moyal(loc, scale))
