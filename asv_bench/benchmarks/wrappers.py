"""Wrappers and transforms, beside SciPy or the NumPy that a user would write."""

import functools

import numpy as np
from scipy import special, stats

import numbadist as nd
from numbadist import transforms

from .common import N, Race, suite


def _mixture_races(count, peer):
    weights, locs = np.full(count, 1 / count), np.linspace(-5, 5, count)
    d = nd.MixtureSameFamily(nd.Categorical(weights), nd.Normal(locs, 1.0), rng=0)
    x = d.sample(N // count)
    return {
        f"Mixture of {count} draws": Race(
            lambda: d.sample(N), lambda: peer.normal(locs[peer.choice(count, N, p=weights)])
        ),
        f"Mixture of {count} log_prob": Race(
            lambda: d.log_prob(x),
            lambda: special.logsumexp(stats.norm.logpdf(x[:, None], locs), axis=1, b=weights),
            size=x.size,
        ),
    }


def _truncated_races(name, low, high, peer):
    d, law = nd.Truncated(nd.Normal(), low, high, rng=0), stats.truncnorm(low, high)
    n = N // 10
    x = d.sample(n)
    return {
        f"{name} draws": Race(lambda: d.sample(n), lambda: law.rvs(n, peer), size=n),
        f"{name} log_prob": Race(lambda: d.log_prob(x), lambda: law.logpdf(x), size=n),
        f"{name} cdf": Race(lambda: d.cdf(x[:2000]), lambda: law.cdf(x[:2000]), size=2000),
    }


@functools.cache
def races():
    peer = np.random.default_rng(0)
    z = peer.standard_normal(N)
    y = np.tanh(z)
    squashed = nd.TransformedDistribution(nd.Normal(), transforms.TanhTransform())
    positive = nd.Truncated(nd.Poisson(3.0), low=1, rng=0)
    inflated = nd.ZeroInflated(nd.Poisson(3.0), 0.3, rng=0)
    censored, clipped = nd.Censored(nd.Normal(), low=0), np.maximum(z, 0)

    def redrawn():
        k = peer.poisson(3.0, N)
        while (zeros := np.flatnonzero(k == 0)).size:
            k[zeros] = peer.poisson(3.0, zeros.size)

    return {
        **_truncated_races("Truncated Normal", -1, 2, peer),
        **_truncated_races("Normal beyond 40", 40, np.inf, peer),
        **_mixture_races(3, peer),
        **_mixture_races(30, peer),
        "Zero-truncated Poisson draws": Race(lambda: positive.sample(N), redrawn),
        "Zero-inflated Poisson draws": Race(
            lambda: inflated.sample(N), lambda: peer.poisson(3.0, N) * (peer.random(N) > 0.3)
        ),
        "Censored Normal log_prob": Race(
            lambda: censored.log_prob(clipped),
            lambda: np.where(clipped > 0, stats.norm.logpdf(clipped), np.log(0.5)),
        ),
        "Squashed Normal log_prob": Race(
            lambda: squashed.log_prob(y),
            lambda: stats.norm.logpdf(np.arctanh(y)) - np.log1p(-y * y),
        ),
        "Independent Normal log_prob": Race(
            lambda: nd.Independent(nd.Normal(np.zeros(10)), 1).log_prob(z.reshape(-1, 10)),
            lambda: stats.norm.logpdf(z.reshape(-1, 10)).sum(axis=-1),
        ),
        "Sigmoid": Race(lambda: transforms.SigmoidTransform()(z), lambda: special.expit(z)),
        "Softplus": Race(lambda: transforms.SoftplusTransform()(z), lambda: np.logaddexp(0, z)),
    }


Wrappers = suite("Wrappers", races)
