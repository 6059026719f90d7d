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
    r"""Zipf's law on a finite number of ranks, as of the words of a vocabulary by frequency.

    $$ P(X = k) = \frac{k^{-s}}{\sum_{j=1}^{n} j^{-s}}, \quad k = 1, \ldots, n $$

    Parameters
    ----------
    power : array_like
        The exponent $s \ge 0$. At 0 the distribution is uniform.
    count : array_like
        The number of ranks $n$.

    Notes
    -----
    The normalizing constant, the cdf and the quantiles are computed by numerical summation.

    SciPy's `zipfian(a, n)` is `Zipfian(a, n)`. `Zipf` has no largest rank.

    Examples
    --------
    >>> d = Zipfian(power=1.2, count=50)
    >>> float(d.log_prob(3).round(4))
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
