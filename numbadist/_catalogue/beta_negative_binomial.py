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
    r"""The beta negative binomial, or generalized Waring, distribution of heavy-tailed counts.

    It is a `NegativeBinomial` whose probability of success is drawn from a `Beta` distribution.

    $$
    P(X = k) = \frac{\Gamma(r + k)}{k!\,\Gamma(r)} \frac{B(\alpha + k, \beta + r)}{B(\alpha,
    \beta)}, \quad k = 0, 1, \ldots
    $$

    Parameters
    ----------
    concentration1 : array_like
        The first shape $\alpha > 0$ of the beta distribution.
    concentration0 : array_like
        Its second shape $\beta > 0$. The survival function falls as $k^{-\beta}$.
    total_count : array_like
        The number of failures $r > 0$ at which the trials stop. It need not be an integer.

    Notes
    -----
    The cdf and the quantiles are computed by numerical summation.

    SciPy's `betanbinom(n, a, b)` is `BetaNegativeBinomial(b, a, n)`.

    Examples
    --------
    >>> d = BetaNegativeBinomial(concentration1=3.0, concentration0=7.0, total_count=5.0)
    >>> float(d.log_prob(3).round(4))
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
    r"""The Yule-Simon distribution, of counts that grow by preferential attachment.

    $$ P(X = k) = \rho\, B(k, \rho + 1), \quad k = 1, 2, \ldots $$

    Parameters
    ----------
    concentration : array_like
        The shape $\rho > 0$. The survival function falls as $k^{-\rho}$.

    Notes
    -----
    SciPy's `yulesimon(alpha)` is `YuleSimon(alpha)`.

    Examples
    --------
    >>> d = YuleSimon(concentration=5.5)
    >>> float(d.log_sf(1000.0).round(4))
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
