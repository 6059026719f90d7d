"""Zipf's law on a finite number of ranks."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue.bases import Catalogued, catalogued
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist.constraints import nonnegative


@catalogued(1.2, 50)
class Zipfian(Catalogued):
    """The ranks from 1 to `count`, each with a mass in proportion to a power of itself.

    Parameters
    ----------
    power : array_like
        The mass of k is proportional to k to minus this. At 0 the law is uniform.
    count : array_like
        The number of ranks.

    >>> float(Zipfian(1.2, 50).log_prob(3).round(4))
    -2.5152
    """

    power = Parameter(nonnegative)
    count = Parameter(constraints.positive_integer)
    discrete, normalized = True, False

    def _support(self) -> tuple[float, float]:
        return 1, self.count

    def _log_prob(self, x: float) -> float:
        return -self.power * np.log(x)

    def _mode(self) -> float:
        return 1.0


scipy_names(zipfian=lambda a, n: Zipfian(a, n))
