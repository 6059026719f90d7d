"""The log-uniform distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue.bases import Catalogued, catalogued, uniform
from numbadist._catalogue.logs import log_ratio
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist.constraints import positive


@catalogued(0.5, 20.0)
class LogUniform(Catalogued):
    r"""The log-uniform, or reciprocal, distribution, for a quantity of unknown order of magnitude.

    $$ f(x) = \frac{1}{x \log(b/a)}, \quad a \le x \le b $$

    Parameters
    ----------
    low, high : array_like
        The ends $0 < a < b$ of the support.

    Notes
    -----
    SciPy's `loguniform(a, b)` is `LogUniform(a, b)`.

    Examples
    --------
    >>> d = LogUniform(low=0.5, high=20.0)
    >>> float(d.log_prob(1.5).round(4))
    -1.7108
    """

    low = Parameter(positive)
    high = Parameter(positive)
    _IS_TRUNCATED = True

    def _support(self) -> tuple[float, float]:
        return self.low, self.high

    def _span(self) -> float:
        return log_ratio(self.high, self.low)

    def _log_prob(self, x: float) -> float:
        return -np.log(x) - np.log(self._span())

    def _cdf(self, x: float) -> float:
        return log_ratio(x, self.low) / self._span()

    def _sf(self, x: float) -> float:
        return log_ratio(self.high, x) / self._span()

    def _log_cdf(self, x: float) -> float:
        return np.where(self._cdf(x) < 0.5, np.log(self._cdf(x)), np.log1p(-self._sf(x)))

    def _log_sf(self, x: float) -> float:
        return np.where(self._sf(x) < 0.5, np.log(self._sf(x)), np.log1p(-self._cdf(x)))

    def _icdf(self, p: float) -> float:
        return self._from_end(p, self.low, self.high, self._span())

    def _isf(self, p: float) -> float:
        return self._from_end(p, self.high, self.low, -self._span())

    def _from_end(self, p: float, near: float, far: float, span: float) -> float:
        root = np.exp(0.5 * span * np.where(p < 0.5, p, p - 1))  # its square might overflow
        return np.where(p < 0.5, near, far) * root * root

    def _sample(self) -> float:
        return self._icdf(uniform())

    def _mean(self) -> float:
        return (self.high - self.low) / self._span()

    def _mode(self) -> float:
        return self.low

    def _entropy(self) -> float:
        return 0.5 * (np.log(self.low) + np.log(self.high)) + np.log(self._span())


def _of_scipy(a: float, b: float, scale: float) -> LogUniform:
    return LogUniform(scale * a, scale * b)


scipy_names(loguniform=_of_scipy, reciprocal=_of_scipy)
