"""Draws from an urn whose two kinds of item have unequal odds."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import Catalogued, catalogued
from numbadist._catalogue.logs import log1mexp
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.integrals import log_integral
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
    """One binomial count, given its sum with another, as of a 2 × 2 table with fixed margins.

    Parameters
    ----------
    good, bad : array_like
        The numbers of trials in the two groups.
    total_count : array_like
        The sum of the two counts.
    odds : array_like
        The ratio of the first group's odds to the second's.

    >>> float(FisherNoncentralHypergeometric(20, 30, 15, 2.5).log_prob(8).round(4))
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
    """The number of good items among some that are drawn one by one, with unequal chances.

    Parameters
    ----------
    good, bad : array_like
        The numbers of each kind in the urn.
    total_count : array_like
        The number that are drawn.
    odds : array_like
        How many times likelier a good item is to be drawn than a bad one.

    >>> float(WalleniusNoncentralHypergeometric(20, 30, 15, 2.5).log_prob(8).round(4))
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
