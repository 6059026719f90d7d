"""Families that several tests share, so that each is compiled once."""

import numpy as np

import numbadist as nd
from numbadist import constraints as c


class Lindley(nd.Family):
    rate = nd.Parameter(c.positive, default=1.0)
    support = c.nonnegative

    def _log_prob(self, x):
        return 2 * np.log(self.rate) - np.log1p(self.rate) + np.log1p(x) - self.rate * x


def lindley_log_sf(x, rate):
    return np.log1p(rate * x / (1 + rate)) - rate * x


class Maxwell(nd.Family):
    scale = nd.Parameter(c.positive)

    def _as_distribution(self):
        return self.scale * nd.Chi2(3.0) ** 0.5


class SkewNormal(nd.Family):
    loc, scale, alpha = nd.Parameter(), nd.Parameter(c.positive), nd.Parameter()
    support = c.real

    def _log_prob(self, x):
        z = (x - self.loc) / self.scale
        return (
            nd.Normal().log_prob(z) + nd.Normal().log_cdf(self.alpha * z) + np.log(2 / self.scale)
        )


class TwoPeaks(nd.Family):
    """Written as a user might: with no constant, and so that it underflows between the peaks."""

    place, width, weight = nd.Parameter(), nd.Parameter(c.positive), nd.Parameter(c.positive)
    support, normalized = c.real, False

    def _log_prob(self, x):
        far = self.weight * np.exp(-0.5 * ((x - self.place) / self.width) ** 2) / self.width
        return np.log(np.exp(-0.5 * x**2) + far)
