"""The sum of a normal and an exponential variate."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, Catalogued, catalogued, exponential, normal
from numbadist._catalogue.logs import log1mexp, magnitude
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._math.elementary import LOG_2
from numbadist._tracing.laws import SymbolicLaw
from numbadist._tracing.sums import averaged
from numbadist.constraints import positive, real


def _log_scaled_cdf(y: float) -> float:
    """log Φ(y), plus y²/2 where y is negative."""
    scaled = 0.5 * special.erfcx(magnitude(y) / math.sqrt(2))
    return np.log(np.where(y < 0, scaled, 1 - scaled * np.exp(-0.5 * y * y)))


def _mean_excess(t: float, start: float, width: float) -> float:
    """E[Z - y | Z > y] for a standard normal Z, at y = start + t·width."""
    y = start + t * width
    return math.sqrt(2 / math.pi) / special.erfcx(y / math.sqrt(2)) - y


@catalogued(0.5, 1.5, 0.4)
class ExponentiallyModifiedNormal(ByTail):
    r"""The ex-Gaussian distribution, of reaction times and of peaks in chromatography.

    It is the distribution of the sum of a normal and an independent exponential variable. With
    $z = (x - \mu)/\sigma$ and the standard normal cdf $\Phi$,

    $$
    f(x) = \lambda \exp\left(\frac{\lambda^2 \sigma^2}{2} - \lambda \sigma z\right) \Phi(z -
    \lambda\sigma)
    $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu$ of the normal variable.
    scale : array_like
        The standard deviation $\sigma > 0$ of the normal variable.
    rate : array_like
        The rate $\lambda > 0$ of the exponential variable.

    Notes
    -----
    SciPy's `exponnorm(K, loc, scale)` has `rate = 1 / (K * scale)`.

    Examples
    --------
    >>> d = ExponentiallyModifiedNormal(loc=0.5, scale=1.5, rate=0.4)
    >>> float(d.log_sf(1000.0).round(4))
    -399.62
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    rate = Parameter(positive)
    support = real

    def _terms(self, x: float) -> tuple[float, float, float]:
        """z, k, and the log of the density over the rate, plus z²/2 where z is negative."""
        z, k = (x - self.loc) / self.scale, self.rate * self.scale
        exponent = np.select([z < 0, z < k], [0.0, -0.5 * z * z], k * (0.5 * k - z))
        return z, k, _log_scaled_cdf(z - k) + exponent

    def _log_prob(self, x: float) -> float:
        z, _, term = self._terms(x)
        return np.log(self.rate) + term - np.where(z < 0, 0.5 * z * z, 0.0)

    def _tail(self, x: float) -> tuple[float, bool]:
        """The cdf is Φ(z) less the density over the rate, or Φ(z)·(1 - exp(-gap))."""
        z, k, term = self._terms(x)
        cancels = (k < 0.01) & (z < 8) & (z > -1e4)
        gap = np.where(
            cancels, k * averaged(_mean_excess, cancels, -z, k), _log_scaled_cdf(z) - term
        )
        gap = np.where(z <= -1e4, np.log1p(-k / z), gap)
        log_normal = _log_scaled_cdf(z) - np.where(z < 0, 0.5 * z * z, 0.0)
        upper = log_normal + log1mexp(-gap) > -LOG_2
        # There z is positive, as the median is above the normal law's.
        log_sf = np.logaddexp(special.log_ndtr(-z), term)
        return np.where(upper, log_sf, log_normal + log1mexp(-gap)), upper

    def _sample(self) -> float:
        return self.loc + self.scale * normal() + exponential() / self.rate

    def _mean(self) -> float:
        return self.loc + 1 / self.rate

    def _variance(self) -> float:
        return self.scale**2 + self.rate**-2

    def _skewness(self) -> float:
        return 2 / (1 + (self.rate * self.scale) ** 2) ** 1.5

    def _kurtosis(self) -> float:
        return 6 / (1 + (self.rate * self.scale) ** 2) ** 2

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        spread = np.std(x) / math.sqrt(2)
        return {"loc": np.average(x, weights=weights) - spread, "scale": spread, "rate": 1 / spread}


@catalogued(0.5, 0.6, 0.4)
class CMSShape(Catalogued):
    r"""An exponential background with a smooth threshold, named after the CMS experiment.

    $$
    f(x) = \frac{\gamma}{2} \exp\left(-\gamma (x - \mu) - \frac{\gamma^2}{4\beta^2}\right)
    \operatorname{erfc}(-\beta (x - \mu))
    $$

    Parameters
    ----------
    loc : array_like
        The middle $\mu$ of the threshold.
    beta : array_like
        The steepness $\beta > 0$ of the threshold.
    gamma : array_like
        The rate $\gamma > 0$ of the exponential decay above the threshold.

    Notes
    -----
    It is an `ExponentiallyModifiedNormal` with other parameters.

    Examples
    --------
    >>> d = CMSShape(loc=0.5, beta=0.6, gamma=0.4)
    >>> float(d.log_sf(1000.0).round(4))
    -399.9111
    """

    loc = Parameter(real)
    beta = Parameter(positive)
    gamma = Parameter(positive)

    def _as_distribution(self) -> SymbolicLaw:
        scale = math.sqrt(0.5) / self.beta
        return ExponentiallyModifiedNormal(self.loc - self.gamma * scale**2, scale, self.gamma)


scipy_names(
    exponnorm=lambda K, loc, scale: ExponentiallyModifiedNormal(loc, scale, 1 / (K * scale))
)
