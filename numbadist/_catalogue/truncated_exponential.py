"""The truncated exponential distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, catalogued, uniform
from numbadist._catalogue.logs import logrel, magnitude
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.continuous_bernoulli import ContinuousBernoulli
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import real


@catalogued(0.8, 1.0, 5.0)
class TruncatedExponential(ByTail):
    r"""The exponential distribution on an interval, a common background under a mass peak.

    $$
    f(x) = \frac{\lambda\, e^{-\lambda x}}{e^{-\lambda a} - e^{-\lambda b}}, \quad a \le x \le b
    $$

    Parameters
    ----------
    rate : array_like
        The rate $\lambda$, of either sign. The density rises if it is negative, and is uniform if
        it is 0.
    low, high : array_like
        The ends $a < b$ of the support.

    Notes
    -----
    SciPy's `truncexpon(b, loc, scale)` is `TruncatedExponential(1 / scale, loc, loc + b * scale)`.

    Examples
    --------
    >>> d = TruncatedExponential(rate=0.8, low=1.0, high=5.0)
    >>> float(d.log_prob(1.5).round(4))
    -0.5815
    """

    rate = Parameter(real)
    low = Parameter(real)
    high = Parameter(real)
    _IS_TRUNCATED = True

    def _support(self) -> tuple[float, float]:
        return self.low, self.high

    def _mass(self, width: float) -> float:
        """Within this width of the higher end of the density, whose height is taken for 1."""
        return width * special.exprel(-magnitude(self.rate) * width)

    def _fall(self, x: float) -> float:
        return self.rate * (x - np.where(self.rate < 0, self.high, self.low))

    def _log_prob(self, x: float) -> float:
        return -self._fall(x) - np.log(self._mass(self.high - self.low))

    def _tail(self, x: float) -> tuple[float, bool]:
        upper = x > self._icdf(0.5)
        mass = self._mass(np.where(upper, self.high - x, x - self.low))
        fall = np.where(upper ^ (self.rate < 0), self._fall(x), 0.0)
        return np.log(mass / self._mass(self.high - self.low)) - fall, upper

    def _inward(self, p: float, rate: float) -> float:
        """The distance from an end that holds mass p, where the density falls at this rate."""
        width = self.high - self.low
        t, y = -rate * width, p * np.expm1(-rate * width)
        steep = np.logaddexp(np.log1p(-p), np.log(p) + t) / -rate
        return np.where((t > 700) | (y < -0.5), steep, p * width * special.exprel(t) * logrel(y))

    def _quantile(self, p: float, upper: bool) -> float:
        """From whichever end is nearer, so that no digit of the distance is lost."""
        rate, width = -self.rate if upper else self.rate, self.high - self.low
        near, far, way = (self.high, self.low, -1) if upper else (self.low, self.high, 1)
        inward = self._inward(p, rate)
        back = np.log(np.exp(rate * width) - p * np.expm1(rate * width)) / rate
        is_far = (rate * width < -2) & (inward > width / 2)
        return np.where(is_far, far - way * back, near + way * inward)

    def _icdf(self, p: float) -> float:
        return self._quantile(p, False)

    def _isf(self, p: float) -> float:
        return self._quantile(p, True)

    def _sample(self) -> float:
        mass = uniform() * self._mass(self.high - self.low)
        distance = mass * logrel(-magnitude(self.rate) * mass)
        return np.where(self.rate < 0, self.high - distance, self.low + distance)

    def _unit_law(self) -> SymbolicLaw:
        return ContinuousBernoulli(logits=-abs(self.rate) * (self.high - self.low))

    def _mean(self) -> float:
        distance = (self.high - self.low) * self._unit_law().mean
        return np.where(self.rate < 0, self.high - distance, self.low + distance)

    def _variance(self) -> float:
        return (self.high - self.low) ** 2 * self._unit_law().variance

    def _mode(self) -> float:
        return np.where(self.rate < 0, self.high, self.low)

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        return {"rate": 0.0}


scipy_names(truncexpon=lambda b, loc, scale: TruncatedExponential(1 / scale, loc, loc + b * scale))
