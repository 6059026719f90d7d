"""Gradients beside JAX and torch, whose rows are left out if they are not installed.

JAX cannot be held to one thread, so here every library has all of the machine's.
"""

import functools
from importlib.util import find_spec

import numbadist as nd

from .common import ALL_THREADS, N, Race, suite

LAWS = {
    "Normal": {"loc": 1.0, "scale": 2.0},
    "Gamma": {"concentration": 2.5, "rate": 0.5},
    "StudentT": {"df": 4.0, "loc": 1.0, "scale": 2.0},
    "Poisson": {"rate": 12.0},
    "NegativeBinomial": {"total_count": 3.5, "probs": 0.8},
}


@functools.cache
def data(name):
    return getattr(nd, name)(**LAWS[name]).sample(N, rng=0).astype(float)


def our_likelihood(name):
    return getattr(nd, name)(**LAWS[name]).log_likelihood_and_grad(data(name))


@functools.cache
def _jax_call(name):
    import jax
    from jax.scipy import stats

    jax.config.update("jax_enable_x64", True)
    log_prob = {
        "Normal": stats.norm.logpdf,
        "Gamma": lambda x, a, rate: stats.gamma.logpdf(x, a, scale=1 / rate),
        "StudentT": stats.t.logpdf,
        "Poisson": stats.poisson.logpmf,
        "NegativeBinomial": lambda k, r, p: stats.nbinom.logpmf(k, r, 1 - p),
    }[name]
    compiled = jax.jit(jax.value_and_grad(lambda params, x: log_prob(x, *params).sum()))
    placed = jax.device_put((tuple(LAWS[name].values()), data(name)))
    return lambda: jax.block_until_ready(compiled(*placed))


def jax_likelihood(name):
    return _jax_call(name)()


def _torch_law(name, params):
    import torch

    torch.set_num_threads(ALL_THREADS)
    leaves = {
        k: torch.tensor(v, dtype=torch.float64, requires_grad=True) for k, v in params.items()
    }
    return torch, getattr(torch.distributions, name)(**leaves, validate_args=False), leaves


def torch_likelihood(name):
    torch, law, leaves = _torch_law(name, LAWS[name])
    total = law.log_prob(torch.from_numpy(data(name))).sum()
    return total, torch.autograd.grad(total, list(leaves.values()))


def our_pathwise(name, params):
    return getattr(nd, name)(**params).rsample_vjp(N)[1](1.0)


def torch_pathwise(name, params):
    torch, law, leaves = _torch_law(name, params)
    return torch.autograd.grad(law.rsample((N,)).sum(), list(leaves.values()))


def races():
    rows = {}

    def add(title, ours, peer, *arguments):
        ours, peer = (functools.partial(call, *arguments) for call in (ours, peer))
        rows[title] = Race(ours, peer, threads=ALL_THREADS)

    for library, peer in (("JAX", jax_likelihood), ("torch", torch_likelihood)):
        for name in LAWS if find_spec(library.lower()) else ():
            add((name, f"likelihood, {library}"), our_likelihood, peer, name)
    drawn = {name: LAWS[name] for name in ("Normal", "Gamma", "StudentT")}
    drawn["Beta"] = {"concentration1": 2.5, "concentration0": 4.0}
    for name, params in drawn.items() if find_spec("torch") else ():
        add((name, "draw and pullback, torch"), our_pathwise, torch_pathwise, name, params)
    return rows


Gradients = suite("Gradients", races)
