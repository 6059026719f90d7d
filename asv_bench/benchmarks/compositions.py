"""A fused wrapper beside its own inner law, and a mixture beside jit-compiled NumPyro."""

import functools
from importlib.util import find_spec

import numpy as np

import numbadist as nd

from .common import ALL_THREADS, N, Race, suite
from .startup import cold_and_warm_seconds

INNER = {"Normal": (1.0, 2.0), "Gamma": (2.5, 1.0), "Poisson": (3.0,)}
WRAPS = {
    "truncated": lambda d: nd.Truncated(d, 1.0, 6.0),
    "shifted": lambda d: d - 1.0,
    "zero-inflated": lambda d: nd.ZeroInflated(d, 0.3),
}
EIGHT = np.linspace(-1, 1, 8), np.linspace(-7, 7, 8), np.linspace(0.5, 2, 8)


def inner(name):
    return getattr(nd, name)(*INNER[name])


@functools.cache
def data(name):
    return (eight_normals() if name == "mixture" else WRAPS["truncated"](inner(name))).sample(
        N, rng=0
    )


def eight_normals():
    logits, loc, scale = EIGHT
    return nd.MixtureSameFamily(nd.Categorical(logits=logits), nd.Normal(loc, scale))


@functools.cache
def by_numpyro(with_gradient):
    import jax
    from numpyro import distributions

    jax.config.update("jax_enable_x64", True)

    def log_prob(params, x):
        chooser = distributions.Categorical(logits=params[0], validate_args=False)
        normals = distributions.Normal(*params[1:], validate_args=False)
        return distributions.MixtureSameFamily(chooser, normals, validate_args=False).log_prob(x)

    likelihood = jax.value_and_grad(lambda params, x: log_prob(params, x).sum())
    compiled = jax.jit(likelihood if with_gradient else log_prob)
    arguments = jax.device_put((EIGHT, data("mixture")))
    return lambda: jax.block_until_ready(compiled(*arguments))


def _beside_its_inner_law(name, wrap):
    built = functools.cache(lambda: wrap(inner(name)))
    ours = {
        "one law": lambda: built().log_prob(data(name)),
        "constructor timed": lambda: wrap(inner(name)).log_prob(data(name)),
    }
    return {
        way: Race(call, lambda: inner(name).log_prob(data(name)), 1 / 1.3, threads=ALL_THREADS)
        for way, call in ours.items()
    }


@functools.cache
def races():
    rows = {
        f"`log_prob` of a {kind} {name}, {way}, against its inner law": race
        for name in INNER
        for kind, wrap in WRAPS.items()
        for way, race in _beside_its_inner_law(name, wrap).items()
    }
    for method in ("log_prob", "log_likelihood_and_grad") if find_spec("numpyro") else ():
        rows[f"`{method}` of eight normals, against NumPyro"] = Race(
            lambda m=method: getattr(eight_normals(), m)(data("mixture")),
            lambda m=method: by_numpyro(m != "log_prob")(),
            2,
            threads=ALL_THREADS,
        )
    return rows


Compositions = suite("Compositions", races)


class FirstCallOfTwoLevels:
    """A whole process on a cold cache, as a multiple of its inner law's. The target is 2."""

    params, param_names, unit, timeout = list(INNER), ("family",), "ratio", 300

    def track_ratio(self, name):
        law = f"nd.{name}{INNER[name]}"
        wrapped, plain = (
            cold_and_warm_seconds(f"import numbadist as nd\n{d}.log_prob([2.0] * 5000)")
            for d in (f"nd.ZeroInflated(nd.Truncated({law}, 1.0, 6.0), 0.3)", law)
        )
        return (wrapped[0] - wrapped[1]) / (plain[0] - plain[1])
