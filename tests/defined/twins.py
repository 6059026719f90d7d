"""Built-in families, defined again from their densities alone."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

import numbadist as nd
from numbadist import constraints as c

P = nd.Parameter


class Normal(nd.Family):
    loc, scale = P(c.real, default=0.0), P(c.positive, default=1.0)
    support = c.real

    def _log_prob(self, x):
        z = (x - self.loc) / self.scale
        return -0.5 * z**2 - np.log(self.scale) - 0.5 * math.log(2 * math.pi)


class Gamma(nd.Family):
    concentration, rate = P(c.positive), P(c.positive)
    support = c.nonnegative

    def _log_prob(self, x):
        a, rate = self.concentration, self.rate
        return special.xlogy(a - 1, x) - rate * x + (a * math.log(rate) - math.lgamma(a))


class Beta(nd.Family):
    concentration1, concentration0 = P(c.positive), P(c.positive)
    support = c.unit_interval

    def _log_prob(self, x):
        a, b = self.concentration1, self.concentration0
        return special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)


class StudentT(nd.Family):
    df, loc, scale = P(c.positive), P(), P(c.positive)
    support, normalized = c.real, False

    def _log_prob(self, x):
        return -0.5 * (self.df + 1) * np.log1p(((x - self.loc) / self.scale) ** 2 / self.df)


class Laplace(nd.Family):
    loc, scale = P(), P(c.positive)
    support = c.real

    def _log_prob(self, x):
        return -abs(x - self.loc) / self.scale - np.log(2 * self.scale)


class Gumbel(nd.Family):
    loc, scale = P(), P(c.positive)
    support = c.real

    def _log_prob(self, x):
        z = (x - self.loc) / self.scale
        return -z - np.exp(-z) - np.log(self.scale)


class Pareto(nd.Family):
    scale, alpha = P(c.positive), P(c.positive)

    def _support(self):
        return self.scale, np.inf

    def _log_prob(self, x):
        return np.log(self.alpha / x) - self.alpha * np.log(x / self.scale)


class Triangular(nd.Family):
    low, peak, high = P(), P(), P()

    def _support(self):
        return self.low, self.high

    def _log_prob(self, x):
        if x < self.peak:
            height = (x - self.low) / (self.peak - self.low)
        else:
            height = (self.high - x) / (self.high - self.peak)
        return np.log(2 * height / (self.high - self.low))


class InverseGamma(nd.Family):
    concentration, rate = P(c.positive), P(c.positive)
    support, normalized = c.positive, False

    def _log_prob(self, x):
        return np.where(x > 0, -(self.concentration + 1) * np.log(x) - self.rate / x, -np.inf)


class Poisson(nd.Family):
    rate = P(c.positive)
    support = c.nonnegative_integer

    def _log_prob(self, k):
        return k * np.log(self.rate) - self.rate - special.gammaln(k + 1)


class Binomial(nd.Family):
    total_count, probs = P(c.nonnegative_integer), P(c.unit_interval)
    discrete = True

    def _support(self):
        return 0, self.total_count

    def _log_prob(self, k):
        n, p = self.total_count, self.probs
        ways = -np.log1p(n) - special.betaln(k + 1, n - k + 1)
        return ways + special.xlogy(k, p) + special.xlog1py(n - k, -p)


class Zipf(nd.Family):
    power = P(c.greater_than(1))
    support, normalized = c.positive_integer, False

    def _log_prob(self, k):
        return -self.power * np.log(k)


class Twin(NamedTuple):
    family: type
    points: list[tuple]
    """Parameters at which the two are compared."""

    @property
    def original(self):
        return getattr(nd, self.family.__name__)


TWINS = {
    twin.family.__name__: twin
    for twin in (
        Twin(Normal, [(1.0, 2.0), (5000.0, 0.02), (0.0, 1e-50), (-3e40, 1e39)]),
        Twin(Gamma, [(2.5, 2.0), (0.3, 1e6), (1.0, 1e-3), (900.0, 1.0), (0.01, 1.0)]),
        Twin(Beta, [(2.0, 3.5), (0.4, 6.0), (300.0, 40.0), (0.5, 0.5)]),
        Twin(StudentT, [(4.5, 1.0, 2.0), (0.6, -7.0, 0.1), (200.0, 5000.0, 0.02)]),
        Twin(Laplace, [(0.3, 1.5), (-800.0, 0.01)]),
        Twin(Gumbel, [(1.0, 2.0), (5000.0, 0.02)]),
        Twin(Pareto, [(2.0, 3.5), (1e-3, 0.5)]),
        Twin(Triangular, [(-1.0, 0.3, 2.0), (0.0, 1e-3, 50.0)]),
        Twin(InverseGamma, [(3.5, 2.0), (0.7, 1e-4)]),
        Twin(Poisson, [(3.7,), (1e-3,), (2500.0,)]),
        Twin(Binomial, [(12, 0.3), (3000, 0.98)]),
        Twin(Zipf, [(3.5,), (1.6,)]),
    )
}
