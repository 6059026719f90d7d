"""The continuous Poisson distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, catalogued
from numbadist._catalogue.logs import bend, log_ratio
from numbadist._defined.line_integrals import smooth_log_integral
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gamma import Gamma
from numbadist._tracing.derivatives import slope_at
from numbadist._tracing.primitives import WITH_SLOPES_OF
from numbadist.constraints import positive

_GREATEST_SHAPE = 1e300
"""That of a gamma law. Beyond it, the leading term of the log of a tail is exact."""


def _log_tail(shape: float, rate: float, upper: bool) -> float:
    law = Gamma(shape, 1.0)
    above, below = law.log_cdf(np.where(upper, rate, 0.0)), law.log_sf(np.where(upper, 0.0, rate))
    return np.where(upper, above, below)


def _log_integrand(
    s: float, unit: float, side: float, shape: float, rate: float, gap: float
) -> float:
    """Of the gamma law's score in its log shape, at a distance unit·exp(s) from log(rate)."""
    u = unit * np.exp(np.minimum(s, 600.0))
    return s + np.log(gap + shape * u) + side * (shape - rate) * u - rate * bend(side * u)


@catalogued(4.0)
class ContinuousPoisson(ByTail):
    r"""The continuous law whose cdf equals a Poisson law's at each whole number.

    It describes sums of weighted counts. With $Q$ the regularized upper incomplete gamma function,

    $$P(X \le x) = Q(x + 1, \lambda), \qquad x > -1.$$

    Parameters
    ----------
    rate : array_like
        The mean $\lambda$ of the Poisson count, which is a draw rounded up.

    Notes
    -----
    This is numba-stats' `cpoisson`. The density's gradients are integrated numerically, to 1e-10.
    Draws invert the cdf: by a table if `rate` is one number, and otherwise by Newton's method.

    Examples
    --------
    >>> float(ContinuousPoisson(4.0).cdf(2.0).round(4))
    0.2381
    """

    rate = Parameter(positive)
    support = constraints.greater_than(-1)

    def _shape(self, x: float) -> float:
        return np.clip(x + 1, 1e-20, _GREATEST_SHAPE)

    def _log_prob(self, x: float) -> float:
        """The slope of the tail. That has no derivatives of its own, so an integral gives those."""
        shape, rate, (log_tail, upper) = self._shape(x), self.rate, self._tail(x)
        slope = slope_at(lambda a: _log_tail(a, rate, upper), shape)
        gap = 1 + shape * (np.log(rate) - special.digamma(shape + 1))
        side = np.where(gap < 0, -1.0, 1.0)  # where the score keeps one sign
        unit = special.held(1 / (abs(shape - rate) + np.sqrt(rate)))
        arguments = unit, side, shape, rate, side * gap
        integral = smooth_log_integral(_log_integrand, lambda s, *_: s, shape > 0, *arguments)
        integrated = Gamma(shape + 1, 1.0).log_prob(rate) + np.log(unit) + integral
        return WITH_SLOPES_OF(log_tail + np.log(abs(slope)), integrated)

    def _tail(self, x: float) -> tuple[float, bool]:
        # This is near the median, from the least rates to the greatest.
        upper = x + 1 > 1 / np.log1p(1 / self.rate)
        far = x * (log_ratio(self.rate, x) + 1) - self.rate
        near = _log_tail(self._shape(x), self.rate, upper)
        return np.where(x > _GREATEST_SHAPE, far, near), upper

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        return {"rate": np.average(np.ceil(x), weights=weights) + 1 / weights.sum()}
