"""Kolmogorov's distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue.bases import ByTail, catalogued
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._math.elementary import LOG_2, LOG_SQRT_2PI
from numbadist.constraints import nonnegative, positive


@catalogued(1.0)
class Kolmogorov(ByTail):
    r"""The Kolmogorov distribution, of the Kolmogorov-Smirnov statistic in large samples.

    It is the limit of $\sqrt{n}\, D_n$, and the distribution of the largest absolute value of a
    Brownian bridge. With $z = x/\sigma$,

    $$ f(x) = \frac{8 z}{\sigma} \sum_{k=1}^{\infty} (-1)^{k - 1} k^2 e^{-2 k^2 z^2}, \quad x > 0 $$

    Parameters
    ----------
    scale : array_like
        The scale $\sigma > 0$. Take $1/\sqrt{n}$ to approximate the statistic $D_n$ itself.

    Notes
    -----
    Draws are made by inverting the cdf numerically.

    SciPy's `kstwobign(scale=scale)` is `Kolmogorov(scale)`.

    Examples
    --------
    >>> d = Kolmogorov(scale=1.0)
    >>> float(d.log_sf(1000.0).round(4))
    -1999999.3069
    """

    scale = Parameter(positive, default=1.0)
    support = nonnegative

    def _series(self, x: float) -> tuple[float, float, float, bool]:
        """Of the quicker theta series: its leading log, and the sums for tail and density."""
        z = x / self.scale
        upper, t = z > 0.85, math.pi**2 / 8 / (z * z)
        q = np.exp(np.where(upper, -2 * z * z, -8 * t))
        above = [((-1) ** (k - 1) * (q ** (k - 1)) ** (k + 1), k * k) for k in range(1, 7)]
        below = [(q ** (k * (k - 1) // 2), 2 * (2 * k - 1) ** 2 - 1 / t) for k in range(1, 4)]
        tail = np.where(upper, sum(term for term, _ in above), sum(term for term, _ in below))
        slope = np.where(
            upper, 4 * z * sum(a * b for a, b in above), t / z * sum(a * b for a, b in below)
        )
        return np.where(upper, LOG_2 - 2 * z * z, LOG_SQRT_2PI - np.log(z) - t), tail, slope, upper

    def _log_prob(self, x: float) -> float:
        lead, _, slope, _ = self._series(x)
        return np.where(
            x > 0, lead + np.log(np.minimum(slope, 1e308)) - np.log(self.scale), -np.inf
        )

    def _tail(self, x: float) -> tuple[float, bool]:
        lead, tail, _, upper = self._series(x)
        return lead + np.log(tail), upper

    def _mean(self) -> float:
        return math.sqrt(math.pi / 2) * LOG_2 * self.scale

    def _variance(self) -> float:
        return (math.pi**2 / 12 - math.pi / 2 * LOG_2**2) * self.scale**2


scipy_names(kstwobign=lambda scale: Kolmogorov(scale))
