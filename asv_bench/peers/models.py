"""The sizes that models have: single numbers, short arrays, batches, float32 and vectors.

Each time is for a whole call, with the constructor. We validate unless a row says otherwise.
"""

import math
from functools import partial

import numpy as np
import numpyro.distributions as npd
import torch
import torch.distributions as td
from benchmarks.common import ALL_THREADS, Race
from numba_stats import truncexpon

import numbadist as nd

from .libraries import jitted, torch_on

F32 = np.float32
race = partial(Race, size=1, threads=ALL_THREADS)


def _by_torch(function, *arrays):
    return {"torch": torch_on(ALL_THREADS)(partial(function, *map(torch.from_numpy, arrays)))}


def _one_draw(method, *arguments):
    ours, theirs = (getattr(lib.default_rng(0), method) for lib in (nd, np.random))
    return race(partial(ours, *arguments), {"NumPy": partial(theirs, *arguments)}, 0.5)


def _normals(rng, count):
    return rng.normal(size=count), rng.uniform(0.5, 2.0, count)


def draws_of_eight(rng):
    m, s = _normals(rng, 8)
    return race(lambda: nd.Normal(m, s).sample(), {"NumPy": lambda: rng.normal(m, s)}, 1)


def likelihood_of_eight(rng):
    (m, s), y = _normals(rng, 8), rng.normal(size=8)

    def by_hand():
        z = (y - m) / s
        total = (-0.5 * z * z - np.log(s)).sum() - 4 * math.log(2 * math.pi)
        return total, {"loc": z / s, "scale": (z * z - 1) / s}

    return race(lambda: nd.Normal(m, s).log_likelihood_and_grad(y), {"NumPy": by_hand}, 1)


def truncated_exponential(rng):
    x = rng.uniform(0, 4, 500)
    theirs = {"numba-stats": lambda: truncexpon.logpdf(x, 0.0, 4.0, 0.0, 1 / 0.7)}
    return race(lambda: nd.Truncated(nd.Exponential(0.7), 0, 4).log_prob(x), theirs, 0.5)


def _against_numpyro(log_prob, target, *arrays):
    return race(
        partial(log_prob, nd, *arrays), {"JAX": jitted(partial(log_prob, npd), *arrays)}, target
    )


def column_against_laws(rng):
    arrays = *_normals(rng, 8), rng.normal(size=(10_000, 1))
    return _against_numpyro(lambda lib, m, s, x: lib.Normal(m, s).log_prob(x), 1, *arrays)


def mixture(rng):
    def log_prob(lib, weights, m, s, x):
        return lib.MixtureSameFamily(lib.Categorical(weights), lib.Normal(m, s)).log_prob(x)

    weights, x = rng.dirichlet(np.ones(8)), rng.normal(size=100_000)
    return _against_numpyro(log_prob, 2, weights, *_normals(rng, 8), x)


def single_gamma(rng):
    arrays = F32(2.5), F32(0.5), rng.gamma(2.5, 2.0, 10**6).astype(F32)
    return _against_numpyro(lambda lib, a, rate, x: lib.Gamma(a, rate).log_prob(x), 1, *arrays)


def dirichlet(rng):
    a = rng.uniform(0.5, 4.0, 5)
    return _against_numpyro(
        lambda lib, a, x: lib.Dirichlet(a).log_prob(x), 1, a, rng.dirichlet(a, 200_000)
    )


def _against_torch(log_prob, *arrays):
    return race(partial(log_prob, nd, *arrays), _by_torch(partial(log_prob, td), *arrays), 1)


def categorical(rng, batch, row):
    def log_prob(lib, logits, actions):
        return lib.Categorical(logits=logits, validate_args=False).log_prob(actions)

    logits = rng.normal(size=(batch, row)).astype(F32)
    return _against_torch(log_prob, logits, rng.integers(row, size=batch))


def tanh_normal(rng):
    def log_prob(lib, m, s, actions):
        normal, tanh = lib.Normal(m, s, validate_args=False), lib.transforms.TanhTransform()
        return lib.TransformedDistribution(normal, [tanh], validate_args=False).log_prob(actions)

    arrays = *_normals(rng, (256, 6)), np.tanh(rng.normal(size=(256, 6)))
    return _against_torch(log_prob, *(array.astype(F32) for array in arrays))


def multivariate_normal(rng, points, batch, size):
    def log_prob(lib, loc, covariance, x):
        options = {"validate_args": False} if lib is td else {}
        return lib.MultivariateNormal(loc, covariance, **options).log_prob(x)

    root = rng.normal(size=(*batch, size, 2 * size))
    x = rng.normal(size=(points, *[1] * len(batch), size))
    return _against_torch(log_prob, rng.normal(size=(*batch, size)), root @ root.mT / size, x)


def races():
    def seeded(make, *arguments):
        return lambda: make(np.random.default_rng(0), *arguments)

    policy = "Categorical `log_prob`, {:,} × {:,} float32, unvalidated".format
    return {
        "`rng.normal(1., 2.)`": partial(_one_draw, "normal", 1.0, 2.0),
        "`rng.integers(10)`": partial(_one_draw, "integers", 10),
        "`Normal(m, s).sample()`, arrays of 8": seeded(draws_of_eight),
        "`Normal(m, s).log_likelihood_and_grad(y)`, arrays of 8": seeded(likelihood_of_eight),
        "Truncated Exponential `log_prob`, 500 values": seeded(truncated_exponential),
        "Normal `log_prob`, 10,000 × 1 against 8 laws": seeded(column_against_laws),
        "Mixture of 8 normals, 100,000 values": seeded(mixture),
        "Gamma `log_prob`, a million float32": seeded(single_gamma),
        "Dirichlet `log_prob`, 200,000 × 5": seeded(dirichlet),
        policy(4096, 18): seeded(categorical, 4096, 18),
        policy(32, 50_000): seeded(categorical, 32, 50_000),
        "tanh-Normal `log_prob`, 256 × 6 float32, unvalidated": seeded(tanh_normal),
        "MultivariateNormal `log_prob`, 10,000 points × 5 laws of 10": seeded(
            multivariate_normal, 10_000, (5,), 10
        ),
        "MultivariateNormal `log_prob`, 20,000 points of 50": seeded(
            multivariate_normal, 20_000, (), 50
        ),
    }
