"""Families of counts beside NumPy and SciPy, at one point and with a parameter for each element."""

import numpy as np
from scipy import stats

import numbadist as nd

from .common import N, Race, suite


def races():
    rng, ours = np.random.default_rng(0), nd.default_rng(0)
    trials, chances = rng.integers(1, 200, N), rng.uniform(0.02, 0.98, N)
    means, k = rng.uniform(1, 50, N), rng.poisson(12, N)
    few = k[: N // 1000]
    draws = {
        "Binomial(100, 0.3)": ("binomial", 100, 0.3),
        "Binomial(1e9, 0.3)": ("binomial", 10**9, 0.3),
        "Binomial, n and p for each": ("binomial", trials, chances),
        "Binomial(10), p for each": ("binomial", 10, chances),
        "NegativeBinomial(5, 0.3)": ("negative_binomial", 5, 0.3),
        "NegativeBinomial(5), p for each": ("negative_binomial", 5, chances),
        "Hypergeometric(300, 500, 100)": ("hypergeometric", 300, 500, 100),
        "Hypergeometric, n for each": ("hypergeometric", 300, 500, trials),
        "Zipf(2)": ("zipf", 2.0),
        "LogSeries(0.9)": ("logseries", 0.9),
        "LogSeries, p for each": ("logseries", chances),
    }

    def race(name, *params):
        return Race(lambda: getattr(ours, name)(*params, N), lambda: getattr(rng, name)(*params, N))

    return {
        **{name: race(*call) for name, call in draws.items()},
        "BetaBinomial(2, 3, 50)": Race(
            lambda: nd.BetaBinomial(2.0, 3.0, 50).sample(N),
            lambda: rng.binomial(50, rng.beta(2, 3, N)),
        ),
        "BetaBinomial(2, 3), n for each": Race(
            lambda: nd.BetaBinomial(2.0, 3.0, trials).sample(),
            lambda: rng.binomial(trials, rng.beta(2, 3, N)),
        ),
        "Binomial.log_prob": Race(
            lambda: nd.Binomial(60, chances).log_prob(k), lambda: stats.binom.logpmf(k, 60, chances)
        ),
        "NegativeBinomial2.log_prob": Race(
            lambda: nd.NegativeBinomial2(means, 3.0).log_prob(k),
            lambda: stats.nbinom.logpmf(k, 3, 3 / (3 + means)),
        ),
        "Hypergeometric.cdf": Race(
            lambda: nd.Hypergeometric(300, 500, 40).cdf(few),
            lambda: stats.hypergeom.cdf(few, 800, 300, 40),
            size=few.size,
        ),
    }


Counts = suite("Counts", races)
