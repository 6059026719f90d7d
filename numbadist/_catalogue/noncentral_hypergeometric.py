"""Draws from an urn whose two kinds of item have unequal odds."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import Catalogued, catalogued
from numbadist._catalogue.logs import log1mexp
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.line_integrals import log_integral
from numbadist._defined.parameter import Parameter
from numbadist.constraints import positive


class _BiasedUrn(Catalogued):
    good = Parameter(constraints.nonnegative_integer)
    bad = Parameter(constraints.nonnegative_integer)
    total_count = Parameter(constraints.nonnegative_integer)
    odds = Parameter(positive)
    discrete = True

    def _is_valid(self) -> bool:
        """Total_count must be at most good + bad."""
        return self.total_count <= self.good + self.bad

    def _support(self) -> tuple[float, float]:
        return np.maximum(self.total_count - self.bad, 0.0), np.minimum(self.total_count, self.good)

    def _log_ways(self, x: float) -> float:
        return _log_choices(self.good, x) + _log_choices(self.bad, self.total_count - x)


def _log_choices(n: float, k: float) -> float:
    return -np.log1p(n) - special.betaln(n - k + 1, k + 1)


@catalogued(20, 30, 15, 2.5)
class FisherNoncentralHypergeometric(_BiasedUrn):
    r"""Fisher's noncentral hypergeometric distribution, of a 2 × 2 table with fixed margins.

    It is the distribution of one cell of the table: a binomial count, given its sum with another.

    $$
    P(X = k) \propto \binom{m_1}{k} \binom{m_2}{n - k}\, \omega^k, \quad \max(0, n - m_2) \le k \le
    \min(n, m_1)
    $$

    Parameters
    ----------
    good : array_like
        The number of trials $m_1$ in the first group, whose successes are counted.
    bad : array_like
        The number of trials $m_2$ in the second group.
    total_count : array_like
        The number of successes $n \le m_1 + m_2$ in both groups together.
    odds : array_like
        The odds ratio $\omega > 0$ of the first group to the second. At 1 the distribution is
        `Hypergeometric`.

    Notes
    -----
    The normalizing constant, the cdf and the quantiles are computed by numerical summation.

    SciPy's `nchypergeom_fisher(M, n, N, odds)` has `good = n`, `bad = M - n` and `total_count = N`.

    Examples
    --------
    >>> d = FisherNoncentralHypergeometric(good=20, bad=30, total_count=15, odds=2.5)
    >>> float(d.log_prob(8).round(4))
    -1.432
    """

    normalized = False

    def _log_prob(self, x: float) -> float:
        return self._log_ways(x) + x * np.log(self.odds)


def _log_race(s: float, left: float, good: float, bad: float, odds: float) -> float:
    """At time exp(s)/left, just these items have been drawn, and the next is."""
    log_time = s - np.log(left)

    def log_drawn(log_hazard: float) -> float:
        return np.where(log_hazard < -40, log_hazard, log1mexp(-np.exp(log_hazard)))

    return s - np.exp(s) + good * log_drawn(log_time + np.log(odds)) + bad * log_drawn(log_time)


@catalogued(20, 30, 15, 2.5)
class WalleniusNoncentralHypergeometric(_BiasedUrn):
    r"""Wallenius' noncentral hypergeometric distribution, of biased sampling without replacement.

    Items of two kinds are drawn from an urn one at a time, each with a probability proportional to
    its weight. The variable is the number drawn of the first kind.

    $$
    P(X = k) = \binom{m_1}{k} \binom{m_2}{n - k} \int_0^1 (1 - t^{\omega/D})^k (1 - t^{1/D})^{n -
    k}\, dt
    $$

    for $\max(0, n - m_2) \le k \le \min(n, m_1)$, where $D = \omega (m_1 - k) + m_2 - (n - k)$.

    Parameters
    ----------
    good : array_like
        The number of items $m_1$ of the first kind.
    bad : array_like
        The number of items $m_2$ of the second kind.
    total_count : array_like
        The number of items $n \le m_1 + m_2$ that are drawn.
    odds : array_like
        The weight $\omega > 0$ of an item of the first kind, relative to one of the second. At 1
        the distribution is `Hypergeometric`.

    Notes
    -----
    Each probability is a numerical integral, and the cdf and the quantiles sum them. With array
    parameters each draw does that too, and takes tens of milliseconds.

    SciPy's `nchypergeom_wallenius(M, n, N, odds)` has `good = n`, `bad = M - n` and
    `total_count = N`.

    Examples
    --------
    >>> d = WalleniusNoncentralHypergeometric(good=20, bad=30, total_count=15, odds=2.5)
    >>> float(d.log_prob(8).round(4))
    -1.5368
    """

    def _log_prob(self, x: float) -> float:
        bad = self.total_count - np.rint(x)
        left = self.odds * (self.good - x) + self.bad - bad
        race = log_integral(_log_race, left > 0, left, x, bad, self.odds)
        return np.where(left > 0, self._log_ways(x) + race, 0.0)


scipy_names(
    nchypergeom_fisher=lambda M, n, N, odds: FisherNoncentralHypergeometric(n, M - n, N, odds),
    nchypergeom_wallenius=lambda M, n, N, odds: WalleniusNoncentralHypergeometric(
        n, M - n, N, odds
    ),
)
