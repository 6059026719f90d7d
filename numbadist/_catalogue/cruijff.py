"""The Cruijff distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue.bases import Catalogued, catalogued
from numbadist._defined.parameter import Parameter
from numbadist.constraints import nonnegative, positive, real


@catalogued(0.5, 1.5, 0.1, 1.0, 0.2, -8.0, 8.0)
class Cruijff(Catalogued):
    r"""The Cruijff distribution, an asymmetric peak on an interval, used in particle physics.

    $$
    f(x) \propto \exp\left(-\frac{(x - \mu)^2}{2\,(\sigma^2 + \beta (x - \mu)^2)}\right), \quad a
    \le x \le b
    $$

    where $\sigma$ and $\beta$ take their left values below $\mu$, and their right values above it.

    Parameters
    ----------
    loc : array_like
        The position $\mu$ of the peak.
    scale_left, scale_right : array_like
        The width $\sigma > 0$ on each side.
    beta_left, beta_right : array_like
        The tail parameter $\beta \ge 0$ on each side. At 0 that side is normal. Otherwise the
        density levels off far from the peak.
    low, high : array_like
        The ends $a < b$ of the support.

    Notes
    -----
    The normalizing constant, the cdf and the quantiles are computed by numerical integration.

    Examples
    --------
    >>> d = Cruijff(0.5, 1.5, 0.1, 1.0, 0.2, -8.0, 8.0)
    >>> float(d.log_prob(1.5).round(4))
    -1.9196
    """

    loc = Parameter(real)
    scale_left = Parameter(positive)
    beta_left = Parameter(nonnegative)
    scale_right = Parameter(positive)
    beta_right = Parameter(nonnegative)
    low = Parameter(real)
    high = Parameter(real)
    normalized, _IS_TRUNCATED = False, True

    def _support(self) -> tuple[float, float]:
        return self.low, self.high

    def _log_prob(self, x: float) -> float:
        left = x < self.loc
        square = ((x - self.loc) * np.where(left, 1 / self.scale_left, 1 / self.scale_right)) ** 2
        return -0.5 * square / (1 + np.where(left, self.beta_left, self.beta_right) * square)

    def _mode(self) -> float:
        return np.clip(self.loc, self.low, self.high)

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        low, middle, high = np.quantile(x, [0.2, 0.5, 0.8])
        widths = {"scale_left": middle - low, "scale_right": high - middle}
        return {"loc": middle, "beta_left": 0.1, "beta_right": 0.1} | widths
