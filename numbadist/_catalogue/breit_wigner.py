"""The relativistic Breit-Wigner distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue.bases import Catalogued, catalogued
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist.constraints import nonnegative, positive


@catalogued(9.0, 1.5)
class RelativisticBreitWigner(Catalogued):
    """The mass of a resonance, whose density is proportional to 1/((x² - M²)² + M²·Γ²) for x ≥ 0.

    Parameters
    ----------
    mass : array_like
        The mode M.
    width : array_like
        The decay width Γ.

    >>> float(RelativisticBreitWigner(9.0, 1.5).log_prob(1.5).round(4))
    -4.4029
    """

    mass = Parameter(positive)
    width = Parameter(positive)
    support = nonnegative

    def _log_prob(self, x: float) -> float:
        ratio, total = self.width / self.mass, x / self.mass + 1
        root = np.hypot(1.0, ratio)
        log_norm = np.log(2 / math.pi * ratio * root * np.sqrt(2 / (1 + root)) / self.mass)
        log_radius = np.log(total) + np.log(np.hypot((x - self.mass) / self.mass, ratio / total))
        return log_norm - 2 * log_radius

    def _mode(self) -> float:
        return self.mass

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        low, middle, high = np.quantile(x, [0.25, 0.5, 0.75])
        return {"mass": middle, "width": high - low}


scipy_names(rel_breitwigner=lambda rho, scale: RelativisticBreitWigner(rho * 1.0 * scale, scale))
