"""The ARGUS distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, catalogued, exponential
from numbadist._catalogue.logs import log1mexp, log_ratio
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gamma import Gamma
from numbadist._math.elementary import LOG_2
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive


def _log_height(r: float, half_square: float, power: float) -> float:
    """Of the density of x/high, less its constant."""
    y = (1 - r) * (1 + r)
    return special.xlogy(power, y) - half_square * y


def _mean_height(square: float, half_square: float, power: float) -> float:
    """The mean of (1 - s)ᵖ·exp(χ²s/2) for s from 0 to `square`, by its Taylor series."""
    unit = half_square + abs(power) + 1  # in which the coefficients cannot overflow
    terms = [0.0, 1.0]
    for k in range(9):
        grown = (k + half_square - power) * terms[-1] - half_square / unit * terms[-2]
        terms.append(grown / unit / (k + 1))
    return np.polyval([terms[k] / k for k in range(10, 0, -1)], unit * square)


@catalogued(5.0, 1.5, 0.5)
class Argus(ByTail):
    r"""The ARGUS distribution, of the background below a kinematic limit in particle physics.

    $$
    f(x) = \frac{2\,(\chi^2/2)^{p+1}}{\gamma(p+1, \chi^2/2)} \frac{x}{c^2}\, y^p e^{-\chi^2 y/2},
    \quad y = 1 - \frac{x^2}{c^2}
    $$

    for $0 \le x \le c$, where $\gamma$ is the lower incomplete gamma function.

    Parameters
    ----------
    high : array_like
        The upper limit $c > 0$.
    chi : array_like
        The curvature $\chi > 0$.
    power : array_like
        The power $p > -1$. The original ARGUS function has $p = 1/2$.

    Notes
    -----
    SciPy's `argus(chi, scale=c)` is `Argus(c, chi)`.

    Examples
    --------
    >>> d = Argus(high=5.0, chi=1.5, power=0.5)
    >>> float(d.log_prob(1.5).round(4))
    -2.1552
    """

    high = Parameter(positive)
    chi = Parameter(positive)
    power = Parameter(constraints.greater_than(-1), default=0.5)

    def _support(self) -> tuple[float, float]:
        return 0.0, self.high

    def _gamma(self) -> SymbolicLaw:
        """That of y, but for its truncation at 1."""
        return Gamma(self.power + 1, 0.5 * self.chi**2)

    def _log_norm(self) -> float:
        a = self.power + 1
        return a * np.log(0.5 * self.chi**2) - special.gammaln(a) - self._gamma().log_cdf(1.0)

    def _log_prob(self, x: float) -> float:
        height = _log_height(x / self.high, 0.5 * self.chi**2, self.power)
        return self._log_norm() + np.log(2 / self.high) + log_ratio(x, self.high) + height

    def _tail(self, x: float) -> tuple[float, bool]:
        r, half_square, law = x / self.high, 0.5 * self.chi**2, self._gamma()
        y, log_mass = (1 - r) * (1 + r), law.log_cdf(1.0)
        is_narrow = r * r * (half_square + abs(self.power) + 1) < 0.03
        log_sf = law.log_cdf(np.where(is_narrow, 0.0, y)) - log_mass
        # Where the gamma law's cdf rounds to 1, its other tail tells the difference.
        rounds = log_sf > -1e-200
        above = law.log_sf(np.where(rounds, y, 0.0))
        log_cdf = np.where(rounds, above + log1mexp(law.log_sf(1.0) - above), log1mexp(log_sf))
        mean = _mean_height(r * r, half_square, self.power)
        narrow = self._log_norm() - half_square + 2 * log_ratio(x, self.high) + np.log(mean)
        upper = ~is_narrow & (log_sf < -LOG_2)
        return np.select([is_narrow, upper], [narrow, log_sf], log_cdf), upper

    def _sample(self) -> float:
        """By rejection: from the gamma law if much of it is below 1, or else from a power of y."""
        a, rate = self.power + 1, 0.5 * self.chi**2
        # The best tilt is near the lesser root of (rate - tilt)·(a - tilt) = tilt.
        root = np.hypot(rate - a, np.sqrt(2 * (rate + a) + 1))
        tilt = rate * (2 * a / (rate + a + 1 + root))
        log_y = -exponential() / (a - tilt)
        peak = special.xlogy(tilt, tilt / rate) - tilt
        kept = tilt * log_y - rate * np.exp(log_y) - peak > -exponential()
        by_power = np.where(kept, -np.expm1(log_y), np.nan)
        by_gamma = 1 - self._gamma().sample()
        square = np.where(rate > a + 0.25 * np.sqrt(a) + 0.5, by_gamma, by_power)
        return self.high * np.sqrt(square)

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        return {"high": 1.01 * x.max(), "chi": 1.5, "power": 0.5}


scipy_names(argus=lambda chi, scale: Argus(scale, chi))
