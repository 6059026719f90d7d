"""`log_prob` beside jit-compiled NumPyro. Construction is timed, with validation off."""

import math
from functools import partial

from benchmarks.common import ALL_THREADS, N, Race
from benchmarks.laws import PARAMS, UNIVARIATE, varied

import numbadist as nd

from .libraries import log_prob_by_jax, numpyro_family


def _race(name, params_of):
    family, params = getattr(nd, name), params_of(PARAMS[name])
    d = family(**params)
    x = d.sample(() if d.batch_shape else N // math.prod(d.event_shape), rng=0)
    return Race(
        lambda: family(**params, validate_args=False).log_prob(x),
        log_prob_by_jax(name, params, x),
        0.8,
        threads=ALL_THREADS,
    )


def races():
    found = {}
    for name in filter(numpyro_family, PARAMS):
        found[name, "numbers"] = partial(_race, name, dict)
        if name in UNIVARIATE and float in map(type, PARAMS[name].values()):
            found[name, "arrays"] = partial(_race, name, partial(varied, size=N))
    return found
