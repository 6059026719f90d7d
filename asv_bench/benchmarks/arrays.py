"""Each piece of work beside its peer. Construction and allocation are timed on both sides."""

import numpy as np
from scipy import stats

import numbadist as nd

from .common import N, Race, on_threads, suite

NumPy = np.random.Generator

# Our family and its parameters, then NumPy's way to the same law and its parameters.
OTHER_DRAWS = {
    "Cauchy": (nd.Cauchy, (), NumPy.standard_cauchy, ()),
    "HalfCauchy": (nd.HalfCauchy, (), lambda rng, size: abs(rng.standard_cauchy(size)), ()),
    "HalfNormal": (nd.HalfNormal, (), lambda rng, size: abs(rng.standard_normal(size)), ()),
    "ComplexNormal": (
        nd.ComplexNormal,
        (),
        lambda rng, size: rng.normal(0, 0.5**0.5, 2 * size).view(complex),
        (),
    ),
    "Gumbel": (nd.Gumbel, (), NumPy.gumbel, ()),
    "Logistic": (nd.Logistic, (), NumPy.logistic, ()),
    "LogNormal": (nd.LogNormal, (), NumPy.lognormal, ()),
    "Rayleigh": (nd.Rayleigh, (), NumPy.rayleigh, ()),
    "Weibull(1, 1.7)": (nd.Weibull, (1.0, 1.7), NumPy.weibull, (1.7,)),
    "Pareto(1, 3)": (nd.Pareto, (1.0, 3.0), NumPy.pareto, (3.0,)),
    "Geometric(0.2)": (nd.Geometric, (0.2,), NumPy.geometric, (0.2,)),
}


def races():
    rng = np.random.default_rng(0)
    rates, probs = rng.uniform(1, 200, N), rng.dirichlet(np.ones(100))
    x, y = rng.normal(1, 2, N), rng.gamma(2.5, 2, N)
    small, single = rng.uniform(1, 3, N), np.float32

    def draws(family, params, method, theirs):
        return Race(lambda: family(*params).sample(N), lambda: method(rng, *theirs, size=N))

    def gamma():
        return nd.Gamma(2.5, 1.0).sample(N)

    return {
        "Uniform": Race(
            lambda: nd.Uniform(1.0, 2.0).sample(N), lambda: rng.uniform(1.0, 2.0, N), 5
        ),
        "Uniform(0, 1), against random": Race(
            lambda: nd.Uniform(0, 1).sample(N), lambda: rng.random(N)
        ),
        "Uniform(0, 1), float32, against random": Race(
            lambda: nd.Uniform(0, 1).sample(N, dtype=single), lambda: rng.random(N, single)
        ),
        "Normal": Race(lambda: nd.Normal(1.0, 2.0).sample(N), lambda: rng.normal(1.0, 2.0, N), 5),
        "Normal, float32": Race(
            lambda: nd.Normal().sample(N, dtype=single), lambda: rng.standard_normal(N, single), 5
        ),
        "Laplace": Race(
            lambda: nd.Laplace(1.0, 2.0).sample(N), lambda: rng.laplace(1.0, 2.0, N), 6
        ),
        "Exponential": Race(
            lambda: nd.Exponential(scale=2.0).sample(N), lambda: rng.exponential(2.0, N)
        ),
        "Gamma(2.5)": Race(gamma, lambda: rng.gamma(2.5, 1.0, N), 4),
        "Gamma(0.5)": Race(lambda: nd.Gamma(0.5, 1.0).sample(N), lambda: rng.gamma(0.5, 1.0, N)),
        "Poisson(5)": Race(lambda: nd.Poisson(5.0).sample(N), lambda: rng.poisson(5.0, N), 15),
        "Poisson, rates from 1 to 200": Race(
            lambda: nd.Poisson(rates).sample(), lambda: rng.poisson(rates), 2
        ),
        "Poisson, rates from 1 to 3": Race(
            lambda: nd.Poisson(small).sample(), lambda: rng.poisson(small)
        ),
        "Categorical of 100": Race(
            lambda: nd.Categorical(probs).sample(N), lambda: rng.choice(100, N, p=probs), 15
        ),
        "DiscreteUniform(0, 1000)": Race(
            lambda: nd.DiscreteUniform(0, 1000).sample(N), lambda: rng.integers(0, 1000, N)
        ),
        "Bernoulli(0.3)": Race(
            lambda: nd.Bernoulli(0.3).sample(N), lambda: rng.binomial(1, 0.3, N)
        ),
        **{
            name: draws(family, params, method, theirs)
            for name, (family, params, method, theirs) in OTHER_DRAWS.items()
        },
        "Normal.log_prob": Race(
            lambda: nd.Normal(1.0, 2.0).log_prob(x), lambda: stats.norm.logpdf(x, 1.0, 2.0), 15
        ),
        "Gamma.log_prob": Race(
            lambda: nd.Gamma(2.5, 0.5).log_prob(y),
            lambda: stats.gamma.logpdf(y, 2.5, scale=2.0),
            12,
        ),
        "Normal.cdf": Race(lambda: nd.Normal(1.0, 2.0).cdf(x), lambda: stats.norm.cdf(x, 1.0, 2.0)),
        "Gamma.cdf": Race(
            lambda: nd.Gamma(2.5, 0.5).cdf(y), lambda: stats.gamma.cdf(y, 2.5, scale=2.0)
        ),
        "Normal.log_likelihood_and_grad, against logpdf": Race(
            lambda: nd.Normal(1.0, 2.0).log_likelihood_and_grad(x),
            lambda: stats.norm.logpdf(x, 1.0, 2.0).sum(),
        ),
        "Normal(1., 2.).sample(10)": Race(
            lambda: nd.Normal(1.0, 2.0).sample(10), lambda: rng.normal(1.0, 2.0, 10), 1 / 4, size=1
        ),
        "Gamma(2.5), two threads against one": Race(
            on_threads(2, gamma), on_threads(1, gamma), 1.7
        ),
    }


Arrays = suite("Arrays", races)
