"""The dashboard's cases for every exported family: throughput, peak memory and thread scaling."""

import math
from functools import partial

import numpy as np

import numbadist as nd
from numbadist._timing import race

from .common import ALL_THREADS, N, on_threads
from .laws import FAMILIES, law

OPERATIONS = ("sample", "log_prob", "cdf", "icdf", "log_likelihood_and_grad")


def operation(family, name, numbers):
    """A call on about that many numbers. It raises NotImplementedError, asv's word for "skip"."""
    d = law(family)
    count = max(numbers // math.prod(d.event_shape), 1)
    if name == "sample":
        return partial(d.sample, count)
    x = np.random.default_rng(0).random(count) if name == "icdf" else d.sample(count, rng=0)
    return partial(getattr(d, name), x)


class Throughput:
    params = (FAMILIES, OPERATIONS)
    param_names = ("family", "operation")
    repeat = (5, 10, 1.0)  # the least and most timings, and the most seconds

    def setup(self, family, name):
        nd.set_num_threads(1)
        self.call = operation(family, name, N // 10)
        self.call()

    def track_one_thread(self, family, name):
        return N // 10 / race([self.call], 5)[0]

    track_one_thread.unit = "values/s"

    def time_one_thread(self, family, name):
        """The case for comparing commits: asv takes any larger number to be worse."""
        self.call()


class Memory:
    """Of the whole process, with 80 MB of draws, and with a likelihood that makes no array."""

    params = (FAMILIES,)
    param_names = ("family",)

    def setup(self, family):
        self.d = law(family)
        self.count = 10 * N // math.prod(self.d.event_shape)

    def peakmem_sample_and_score(self, family):
        self.d.log_likelihood(self.d.sample(self.count))


class Threads:
    params = (("Uniform", "Normal", "Gamma", "Poisson", "Dirichlet"), ("sample", "log_prob"))
    param_names = ("family", "operation")
    unit = "times one thread"

    def track_all_threads(self, family, name):
        call = operation(family, name, N)
        alone, together = race([on_threads(1, call), on_threads(ALL_THREADS, call)], 15)
        return alone / together
