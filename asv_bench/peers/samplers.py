"""The 39 samplers of NumPy's Generator, beside NumPy's and Intel's."""

from functools import partial

import numpy as np
from benchmarks.common import ALL_THREADS, N, Race
from benchmarks.laws import OTHERS

import numbadist as nd

from .libraries import by_mkl, by_numpy

ARGUMENTS = {
    "beta": (2.5, 4.0),
    "binomial": (100, 0.3),
    "chisquare": (5.0,),
    "choice": (1000,),
    "dirichlet": (OTHERS["Dirichlet"]["concentration"],),
    "exponential": (2.0,),
    "f": (5.0, 9.0),
    "gamma": (2.5, 2.0),
    "geometric": (0.2,),
    "gumbel": (1.0, 2.0),
    "hypergeometric": (300, 500, 100),
    "integers": (0, 1000),
    "laplace": (1.0, 2.0),
    "logistic": (1.0, 2.0),
    "lognormal": (1.0, 0.7),
    "logseries": (0.8,),
    "multinomial": tuple(OTHERS["Multinomial"].values()),
    "multivariate_hypergeometric": tuple(OTHERS["MultivariateHypergeometric"].values()),
    "multivariate_normal": tuple(OTHERS["MultivariateNormal"].values()),
    "negative_binomial": (3.5, 0.3),
    "noncentral_chisquare": (3.0, 4.0),
    "noncentral_f": (3.0, 9.0, 4.0),
    "normal": (1.0, 2.0),
    "pareto": (3.5,),
    "poisson": (12.0,),
    "power": (2.5,),
    "random": (),
    "rayleigh": (2.0,),
    "standard_cauchy": (),
    "standard_exponential": (),
    "standard_gamma": (2.5,),
    "standard_normal": (),
    "standard_t": (5.0,),
    "triangular": (-1.0, 0.3, 2.0),
    "uniform": (-1.0, 2.0),
    "vonmises": (0.1, 4.0),
    "wald": (1.5, 2.0),
    "weibull": (1.7,),
    "zipf": (2.5,),
}


def sampler_race(method, args, peers_of, target, threads=1):
    """We draw the peer's dtype: MKL's counts are mostly int32."""
    ours = getattr(nd.default_rng(0), method)
    size = N if any(np.size(arg) == N for arg in args) else N // np.size(ours(*args))
    peers = peers_of(method, *args, size)
    dtype = next(iter(peers.values()))().dtype
    return Race(partial(ours, *args, size, dtype=dtype), peers, target, threads=threads)


def races():
    found = {}
    for method, args in ARGUMENTS.items():
        found[method, "NumPy"] = partial(sampler_race, method, args, by_numpy, 2, ALL_THREADS)
        if by_mkl(method):
            found[method, "MKL"] = partial(sampler_race, method, args, by_mkl, 1)
    return found
