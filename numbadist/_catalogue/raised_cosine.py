"""The raised cosine distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Symmetric, catalogued, uniform
from numbadist._catalogue.logs import magnitude
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist.constraints import positive, real

_SERIES = [(-1) ** k / math.factorial(2 * k + 3) for k in range(14, -1, -1)]
"""Of (t - sin t)/t³ in t², for t up to π."""


@catalogued(0.5, 1.5)
class RaisedCosine(Symmetric):
    r"""The raised cosine distribution, a smooth bell on a bounded interval.

    $$ f(x) = \frac{1}{2s} \left(1 + \cos\frac{\pi (x - \mu)}{s}\right), \quad |x - \mu| \le s $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu$.
    scale : array_like
        The half-width $s > 0$ of the support.

    Notes
    -----
    SciPy's `cosine(loc, scale)` is `RaisedCosine(loc, np.pi * scale)`.

    Examples
    --------
    >>> d = RaisedCosine(loc=0.5, scale=1.5)
    >>> float(d.log_prob(1.5).round(4))
    -1.7918
    """

    loc = Parameter(real, default=0.0)
    scale = Parameter(positive, default=1.0)

    def _support(self) -> tuple[float, float]:
        return self.loc - self.scale, self.loc + self.scale

    def _log_prob(self, x: float) -> float:
        room = np.maximum(1 - magnitude((x - self.loc) / self.scale), 0.0)
        return 2 * np.log(special.sin_pi(0.5 * room)) - np.log(self.scale)

    def _log_beyond(self, distance: float) -> float:
        t = math.pi * np.maximum(1 - distance, 0.0)
        return np.log(t**3 * np.polyval(_SERIES, t * t) / (2 * math.pi))

    def _sample(self) -> float:
        """It is the latitude of a point that is uniform in a disc, as seen along a diameter."""
        height = np.sqrt(uniform()) * special.cos_pi(uniform())
        return self.loc + self.scale * np.arcsin(height) * (2 / math.pi)

    def _variance(self) -> float:
        return self.scale**2 * (1 / 3 - 2 / math.pi**2)

    def _kurtosis(self) -> float:
        return 1.2 * (90 - math.pi**4) / (math.pi**2 - 6) ** 2

    def _entropy(self) -> float:
        return np.log(4 * self.scale) - 1

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        return {"loc": 0.5 * x.min() + 0.5 * x.max(), "scale": 0.6 * np.ptp(x)}


scipy_names(cosine=lambda loc, scale: RaisedCosine(loc, math.pi * scale))
