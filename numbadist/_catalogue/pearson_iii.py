"""Pearson's distribution of type III."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, catalogued, normal
from numbadist._catalogue.logs import magnitude
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gamma import Gamma
from numbadist._math.elementary import LOG_2, LOG_SQRT_2PI, SQRT_2PI
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive, real

_DEVIANCE = [2 / (k + 2) for k in range(13, -1, -1)]
"""Of 2·(u - log(1 + u))/u², in -u."""
# Temme's (1979) uniform expansion of the gamma law's tail, in powers of η
_C0 = [1 / 25515, -139 / 777600, 1 / 2835, 1 / 864, -2 / 135, 1 / 12, -1 / 3]
_C1, _C2 = [1 / 4860, -77 / 77760, 1 / 378, -1 / 288, -1 / 540], [-139 / 51840, 25 / 6048]


@catalogued(0.5, 1.5, 0.8)
class PearsonIII(ByTail):
    r"""The Pearson type III distribution, used in flood frequency analysis.

    It is a shifted gamma distribution, given by its mean, standard deviation and skewness. With
    $a = 4/\gamma^2$ and $y = a + 2 (x - \mu)/(\gamma\sigma)$,

    $$ f(x) = \frac{2}{|\gamma|\, \sigma} \frac{y^{a - 1} e^{-y}}{\Gamma(a)}, \quad y \ge 0 $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu$.
    scale : array_like
        The standard deviation $\sigma > 0$.
    skew : array_like
        The skewness $\gamma$. At 0 the distribution is normal. Otherwise the support ends on one
        side, at $\mu - 2\sigma/\gamma$.

    Notes
    -----
    If $|\gamma|$ is below 1e-5, draws come from a series that is accurate to 1e-10.

    SciPy's `pearson3(skew, loc, scale)` is `PearsonIII(loc, scale, skew)`.

    Examples
    --------
    >>> d = PearsonIII(loc=0.5, scale=1.5, skew=0.8)
    >>> float(d.log_sf(1000.0).round(4))
    -1638.3352
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    skew = Parameter(real)
    _LEANS = "skew"

    def _support(self) -> tuple[float, float]:
        end = self.loc - 2 * self.scale / self.skew
        return np.where(self.skew > 0, end, -np.inf), np.where(self.skew < 0, end, np.inf)

    def _gamma(self) -> SymbolicLaw:
        """That of 1 + u, where u = skew·z/2."""
        shape = 4 / np.maximum(self.skew**2, 1e-290)
        return Gamma(shape, shape)

    def _standard(self, x: float) -> tuple[float, float, float, bool]:
        """u, 1 + u, the signed root of the deviance, and whether the law is nearly normal there."""
        z = (x - self.loc) / self.scale
        u, end = 0.5 * self.skew * z, self.loc - 2 * self.scale / self.skew
        y = np.where(u < -0.5, 0.5 * self.skew * (x - end) / self.scale, 1 + u)
        return (
            u,
            y,
            z * np.sqrt(np.polyval(_DEVIANCE, -u)),
            (abs(self.skew) < 0.02) & (abs(u) < 0.05),
        )

    def _log_prob(self, x: float) -> float:
        (u, y, w, is_near), t = self._standard(x), self.skew**2 / 4
        near = -0.5 * w * w - np.log1p(u) - LOG_SQRT_2PI - t / 12 + t**3 / 360
        far = self._gamma().log_prob(y) + np.log(abs(self.skew) / 2)
        return np.where(is_near, near, far) - np.log(self.scale)

    def _tail(self, x: float) -> tuple[float, bool]:
        (_, y, w, is_near), half = self._standard(x), 0.5 * self.skew
        eta, t = half * w, half * half
        series = np.polyval(_C0, eta) + t * (np.polyval(_C1, eta) + t * np.polyval(_C2, eta))
        bend = half / SQRT_2PI * series
        near = np.log(
            0.5 * special.erfcx(magnitude(w) / math.sqrt(2)) + np.where(w < 0, -bend, bend)
        )
        far = self._gamma().log_sf(np.where(is_near, np.inf, y))
        is_high = far < -LOG_2
        far = np.where(is_high, far, self._gamma().log_cdf(np.where(is_near | is_high, 0.0, y)))
        upper = np.where(is_near, w >= 0, is_high ^ (half < 0))
        return np.where(is_near, near - 0.5 * w * w, far), upper

    def _sample(self) -> float:
        """Below a skew of 1e-5 a gamma variate has too few digits, and a short series serves."""
        z, end = normal(), self.loc - 2 * self.scale / self.skew
        nearly_normal = self.loc + self.scale * (z + self.skew * (z * z - 1) / 6)
        return np.where(
            abs(self.skew) < 1e-5,
            nearly_normal,
            end + 2 * self.scale / self.skew * self._gamma().sample(),
        )

    def _mean(self) -> float:
        return self.loc

    def _variance(self) -> float:
        return self.scale**2

    def _mode(self) -> float:
        return self.loc - self.scale * np.where(abs(self.skew) < 2, self.skew / 2, 2 / self.skew)

    def _skewness(self) -> float:
        return self.skew

    def _kurtosis(self) -> float:
        return 1.5 * self.skew**2

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        """The normal law allows every value."""
        return {"loc": np.average(x, weights=weights), "scale": np.std(x), "skew": 0.0}


scipy_names(pearson3=lambda skew, loc, scale: PearsonIII(loc, scale, skew))
