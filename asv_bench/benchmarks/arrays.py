"""The core families beside NumPy and SciPy. Construction and allocation are timed on both sides."""

import numpy as np
from scipy import stats

import numbadist as nd

from .common import N, Race, on_threads, suite


def races():
    rng = np.random.default_rng(0)
    rates, probs = rng.uniform(1, 200, N), rng.dirichlet(np.ones(100))
    x, y = rng.normal(1, 2, N), rng.gamma(2.5, 2, N)
    single = np.float32

    def gamma():
        return nd.Gamma(2.5, 1.0).sample(N)

    return {
        "Uniform": Race(
            lambda: nd.Uniform(1.0, 2.0).sample(N), lambda: rng.uniform(1.0, 2.0, N), 5
        ),
        "Normal": Race(lambda: nd.Normal(1.0, 2.0).sample(N), lambda: rng.normal(1.0, 2.0, N), 5),
        "Normal, float32": Race(
            lambda: nd.Normal().sample(N, dtype=single), lambda: rng.standard_normal(N, single), 5
        ),
        "Laplace": Race(
            lambda: nd.Laplace(1.0, 2.0).sample(N), lambda: rng.laplace(1.0, 2.0, N), 6
        ),
        "Gamma(2.5)": Race(gamma, lambda: rng.gamma(2.5, 1.0, N), 4),
        "Poisson(5)": Race(lambda: nd.Poisson(5.0).sample(N), lambda: rng.poisson(5.0, N), 15),
        "Poisson, rates from 1 to 200": Race(
            lambda: nd.Poisson(rates).sample(), lambda: rng.poisson(rates), 2
        ),
        "Categorical of 100": Race(
            lambda: nd.Categorical(probs).sample(N), lambda: rng.choice(100, N, p=probs), 15
        ),
        "Normal.log_prob": Race(
            lambda: nd.Normal(1.0, 2.0).log_prob(x), lambda: stats.norm.logpdf(x, 1.0, 2.0), 15
        ),
        "Gamma.log_prob": Race(
            lambda: nd.Gamma(2.5, 0.5).log_prob(y),
            lambda: stats.gamma.logpdf(y, 2.5, scale=2.0),
            12,
        ),
        "Normal(1., 2.).sample(10)": Race(
            lambda: nd.Normal(1.0, 2.0).sample(10), lambda: rng.normal(1.0, 2.0, 10), 1 / 4, size=1
        ),
        "Gamma(2.5), two threads against one": Race(
            on_threads(2, gamma), on_threads(1, gamma), 1.7
        ),
    }


Arrays = suite("Arrays", races)
