"""Negative binomial laws whose probability has a beta law."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, Catalogued, catalogued, exponential
from numbadist._catalogue.beta_prime import LogitOfBeta
from numbadist._catalogue.logs import log1mexp
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gamma import Gamma
from numbadist._families.discrete.poisson import Poisson
from numbadist.constraints import positive


@catalogued(3.0, 7.0, 5.0)
class BetaNegativeBinomial(Catalogued):
    """Counts with a power tail: a `NegativeBinomial` whose `probs` is drawn from a `Beta`.

    It is also the generalized Waring law.

    Parameters
    ----------
    concentration1, concentration0 : array_like
        Those of the beta law. The tail falls as the second power.
    total_count : array_like
        The number of failures at which the trials stop. It need not be whole.

    >>> float(BetaNegativeBinomial(3.0, 7.0, 5.0).log_prob(3).round(4))
    -2.1305
    """

    concentration1 = Parameter(positive)
    concentration0 = Parameter(positive)
    total_count = Parameter(positive)
    support = constraints.nonnegative_integer

    def _log_prob(self, x: float) -> float:
        a, b, n = self.concentration1, self.concentration0, self.total_count
        # The mass is the same if a and n change places. This order has the smaller terms.
        small, large = np.where(a < n, a, n), np.where(a < n, n, a)
        ratio = special.betaln(small, large + b) - special.betaln(small, b)
        return (
            special.betaln(large + x, b + small)
            - special.betaln(large, b + small)
            - special.betaln(small, x + 1)
            - np.log(small + x)
            + ratio
        )

    def _sample(self) -> float:
        log_odds = LogitOfBeta(self.concentration1, self.concentration0).sample()
        log_rate = log_odds + np.log(Gamma(self.total_count, 1.0)).sample()
        return np.where(
            log_rate < 42, Poisson(np.exp(np.minimum(log_rate, 42))).sample(), np.exp(log_rate)
        )

    def _mean(self) -> float:
        b = self.concentration0
        return np.where(b > 1, self.total_count * self.concentration1 / (b - 1), np.inf)

    def _variance(self) -> float:
        a, b, n = self.concentration1, self.concentration0, self.total_count
        return np.where(
            b > 2, self._mean() * (n + b - 1) * (a + b - 1) / ((b - 1) * (b - 2)), np.inf
        )

    def _mode(self) -> float:
        a, b, n = self.concentration1, self.concentration0, self.total_count
        return np.where((a > 1) & (n > 1), np.floor((n - 1) * (a - 1) / (b + 1)), 0.0)


@catalogued(5.5)
class YuleSimon(ByTail):
    """The counts 1, 2, … that preferential attachment gives. The mass of k is ρ·B(k, ρ + 1).

    Parameters
    ----------
    concentration : array_like
        The power ρ at which the tail falls.

    >>> float(YuleSimon(5.5).log_sf(1000.0).round(4))
    -32.3479
    """

    concentration = Parameter(positive)
    support = constraints.positive_integer

    def _log_prob(self, x: float) -> float:
        return np.log(self.concentration) + special.betaln(x, self.concentration + 1)

    def _tail(self, x: float) -> tuple[float, bool]:
        return np.log(x) + special.betaln(x, self.concentration + 1), np.isfinite(x)

    def _sample(self) -> float:
        return 1 + np.floor(exponential() / -log1mexp(-exponential() / self.concentration))

    def _mean(self) -> float:
        return np.where(
            self.concentration > 1, self.concentration / (self.concentration - 1), np.inf
        )

    def _variance(self) -> float:
        return np.where(
            self.concentration > 2, self._mean() ** 2 / (self.concentration - 2), np.inf
        )

    def _mode(self) -> float:
        return 1.0


scipy_names(
    betanbinom=lambda n, a, b: BetaNegativeBinomial(b, a, n),
    yulesimon=lambda alpha: YuleSimon(alpha),
)
