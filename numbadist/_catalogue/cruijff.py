"""The Cruijff distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue.bases import Catalogued, catalogued
from numbadist._defined.parameter import Parameter
from numbadist.constraints import nonnegative, positive, real


@catalogued(0.5, 1.5, 0.1, 1.0, 0.2, -8.0, 8.0)
class Cruijff(Catalogued):
    """A peak on a range, whose density is proportional to exp(-z²/(2 + 2·β·z²)) on each side.

    Parameters
    ----------
    loc : array_like
        The mode.
    scale_left, scale_right : array_like
        The unit of z on each side.
    beta_left, beta_right : array_like
        The shape β on each side. The larger it is, the sooner the tail levels.
    low, high : array_like
        The ends of the support.

    >>> float(Cruijff(0.5, 1.5, 0.1, 1.0, 0.2, -8.0, 8.0).log_prob(1.5).round(4))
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
