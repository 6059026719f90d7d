"""The Skellam distribution."""

from __future__ import annotations

import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue.bases import ByTail, catalogued
from numbadist._catalogue.logs import log_ratio
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.noncentral_chi2 import NoncentralChi2
from numbadist._families.discrete.poisson import Poisson
from numbadist._math.elementary import LOG_2
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive


def _is_far(x: float) -> bool:
    # A comparison with a number would mark a break there, which sums over the law would visit.
    return abs(x * x * x) == np.inf


@catalogued(4.0, 2.5)
class Skellam(ByTail):
    r"""The Skellam distribution, of the difference of two independent Poisson counts.

    It describes, for example, the goal difference in a match. With the modified Bessel function $I$
    of the first kind,

    $$
    P(X = k) = e^{-\lambda_1 - \lambda_2} \left(\frac{\lambda_1}{\lambda_2}\right)^{k/2}
    I_{|k|}\left(2\sqrt{\lambda_1 \lambda_2}\right), \quad k = 0, \pm 1, \ldots
    $$

    Parameters
    ----------
    rate1 : array_like
        The mean $\lambda_1 > 0$ of the count that is added.
    rate2 : array_like
        The mean $\lambda_2 > 0$ of the count that is subtracted.

    Notes
    -----
    Densities and tails are NaN if a rate is above $2^{52}$. SciPy's `skellam(mu1, mu2)` is
    `Skellam(mu1, mu2)`.

    Examples
    --------
    >>> d = Skellam(rate1=4.0, rate2=2.5)
    >>> float(d.log_prob(3).round(4))
    -2.049
    """

    rate1 = Parameter(positive)
    rate2 = Parameter(positive)
    support = constraints.integer_interval(-math.inf, math.inf)

    def _dual(self, x: float, shift: float) -> tuple[SymbolicLaw, float]:
        """The noncentral χ² law that has the same Bessel series, and the place to read it."""
        own = np.where(x < 0, self.rate2, self.rate1)
        other = np.where(x < 0, self.rate1, self.rate2)
        return NoncentralChi2(2 * np.where(x < 0, shift - x, x + 1), 2 * other), 2 * own

    def _far_out(self, x: float) -> float:
        """Past 5e102, the log of a mass or of a tail is that of the one Poisson law."""
        return abs(x) * (log_ratio(np.where(x < 0, self.rate2, self.rate1), abs(x)) + 1)

    def _log_prob(self, x: float) -> float:
        law, place = self._dual(x, 1)
        return np.where(_is_far(x), self._far_out(x), LOG_2 + law.log_prob(place))

    def _tail(self, x: float) -> tuple[float, bool]:
        (law, place), outer = self._dual(x, 0), (x >= self._mean()) ^ (x < 0)
        beyond = law.log_cdf(np.where(outer, place, 0.0))
        within = law.log_sf(np.where(outer, 0.0, place))
        # With small rates nearly all the mass is at 0, and the side beyond it is the small one.
        flips = ~outer & (within > -0.1)
        small = np.where(
            flips, law.log_cdf(np.where(flips, place, 0.0)), np.where(outer, beyond, within)
        )
        return np.where(_is_far(x), self._far_out(x), small), (outer | flips) ^ (x < 0)

    def _sample(self) -> float:
        return Poisson(self.rate1).sample() - Poisson(self.rate2).sample()

    def _mean(self) -> float:
        return self.rate1 - self.rate2

    def _variance(self) -> float:
        return self.rate1 + self.rate2

    def _skewness(self) -> float:
        return self._mean() / self._variance() ** 1.5

    def _kurtosis(self) -> float:
        return 1 / self._variance()

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        mean = np.average(x, weights=weights)
        total = max(np.var(x), 1.1 * abs(mean), 1e-3)
        return {"rate1": (total + mean) / 2, "rate2": (total - mean) / 2}


scipy_names(skellam=lambda mu1, mu2: Skellam(mu1, mu2))
