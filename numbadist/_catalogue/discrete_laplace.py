"""The discrete Laplace distribution."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, catalogued, exponential
from numbadist._catalogue.logs import log1mexp, softplus
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist.constraints import positive


@catalogued(0.6)
class DiscreteLaplace(ByTail):
    r"""The discrete Laplace, or two-sided geometric, distribution, used in differential privacy.

    $$ P(X = k) = \tanh(r/2)\, e^{-r |k|}, \quad k = 0, \pm 1, \pm 2, \ldots $$

    Parameters
    ----------
    rate : array_like
        The rate $r > 0$ at which the probabilities decay on each side of 0.

    Notes
    -----
    SciPy's `dlaplace(a)` is `DiscreteLaplace(a)`.

    Examples
    --------
    >>> d = DiscreteLaplace(rate=0.6)
    >>> float(d.log_sf(1000.0).round(4))
    -601.0375
    """

    rate = Parameter(positive)
    support = constraints.integer_interval(-math.inf, math.inf)

    def _log_prob(self, x: float) -> float:
        return log1mexp(-self.rate) - softplus(-self.rate) - self.rate * abs(x)

    def _tail(self, x: float) -> tuple[float, bool]:
        return special.log_expit(self.rate) - self.rate * np.where(x < 0, -x, x + 1), x >= 0

    def _sample(self) -> float:
        return np.floor(exponential() / self.rate) - np.floor(exponential() / self.rate)

    def _mean(self) -> float:
        return 0.0

    def _variance(self) -> float:
        return 0.5 / np.sinh(0.5 * self.rate) ** 2

    def _mode(self) -> float:
        return 0.0

    def _skewness(self) -> float:
        return 0.0

    def _kurtosis(self) -> float:
        return 2 + np.cosh(self.rate)


scipy_names(dlaplace=lambda a: DiscreteLaplace(a))
