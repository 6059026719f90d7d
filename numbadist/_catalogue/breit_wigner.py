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
    r"""The relativistic Breit-Wigner distribution, of the mass of an unstable particle.

    $$
    f(x) = \frac{2\sqrt{2}\, M \Gamma g}{\pi \sqrt{M^2 + g}} \frac{1}{(x^2 - M^2)^2 + M^2 \Gamma^2},
    \quad x \ge 0
    $$

    where $g = M\sqrt{M^2 + \Gamma^2}$.

    Parameters
    ----------
    mass : array_like
        The mass $M > 0$ of the resonance, which is the mode.
    width : array_like
        The decay width $\Gamma > 0$.

    Notes
    -----
    The cdf and the quantiles are computed by numerical integration.

    SciPy's `rel_breitwigner(rho, scale=scale)` is `RelativisticBreitWigner(rho * scale, scale)`.

    Examples
    --------
    >>> d = RelativisticBreitWigner(mass=9.0, width=1.5)
    >>> float(d.log_prob(1.5).round(4))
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
