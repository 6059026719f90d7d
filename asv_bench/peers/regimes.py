"""Each sampling algorithm's other regimes, beside the faster of NumPy and MKL, on one thread."""

from functools import partial

import numpy as np
from benchmarks.common import N

from .libraries import by_mkl, by_numpy
from .samplers import sampler_race


class Each:
    """A parameter that is drawn uniformly for each element."""

    def __init__(self, low, high):
        self.ends = low, high

    def __str__(self):
        return "{:g} to {:g}".format(*self.ends)

    def values(self):
        rng = np.random.default_rng(0)
        return (rng.integers if type(self.ends[0]) is int else rng.uniform)(*self.ends, N)


REGIMES = [
    ("gamma", 0.3, 1.0),
    ("gamma", 1e6, 1.0),
    ("gamma", Each(0.1, 10.0), 1.0),
    ("beta", 0.5, 0.5),
    ("standard_t", 1.5),
    ("vonmises", 0.0, 0.1),
    ("vonmises", 0.0, 1e3),
    ("poisson", 0.5),
    ("poisson", 1e9),
    ("poisson", Each(1.0, 3.0)),
    ("poisson", Each(1.0, 20.0)),
    ("poisson", Each(10.0, 200.0)),
    ("binomial", 10**9, 0.3),
    ("binomial", 10, Each(0.02, 0.98)),
    ("binomial", Each(1, 200), 0.3),
    ("negative_binomial", 5.0, Each(0.02, 0.98)),
    ("hypergeometric", 10**8, 10**8, 10**7),
    ("hypergeometric", 300, 500, Each(1, 200)),
    ("geometric", 0.001),
    ("logseries", Each(0.02, 0.98)),
    ("zipf", 1.2),
    ("integers", 0, 2**62 + 1),
]


def _both(method, *args):
    return by_numpy(method, *args) | by_mkl(method, *args)


def _race(method, *args):
    args = [arg.values() if isinstance(arg, Each) else arg for arg in args]
    race = sampler_race(method, args, by_numpy, None)
    return race._replace(peer=_both(method, *args, N))


def races():
    def shown(arg):
        return str(arg) if isinstance(arg, Each) else f"{arg:.3g}"

    return {
        f"{method}({', '.join(map(shown, args))})": partial(_race, method, *args)
        for method, *args in REGIMES
    }
