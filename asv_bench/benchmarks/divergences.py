"""Divergences on one thread, beside torch if it is installed. Times are for each number.

Both libraries start from arrays, as a step of variational inference does, and neither checks them.
"""

import functools
import importlib.util

import numpy as np

import numbadist as nd

from .common import N, Race, suite


def against_torch(family, p, q, gradient=False):
    import torch

    tensors = [
        {name: torch.tensor(x, requires_grad=gradient) for name, x in params.items()}
        for params in (p, q)
    ]

    def ours():
        laws = (getattr(nd, family)(**params, validate_args=False) for params in (p, q))
        return (nd.grad_kl_divergence if gradient else nd.kl_divergence)(*laws)

    def peer():
        torch.set_num_threads(1)
        law = getattr(torch.distributions, family)
        value = torch.distributions.kl_divergence(*(law(**t, validate_args=False) for t in tensors))
        leaves = [x for params in tensors for x in params.values()]
        return torch.autograd.grad(value.sum(), leaves) if gradient else value

    return Race(ours, peer)


@functools.cache
def races():
    if importlib.util.find_spec("torch") is None:
        return {}
    rng = np.random.default_rng(0)

    def positive(*names, shape=N, dtype=np.float64):
        return [
            {name: rng.uniform(0.5, 5, shape).astype(dtype) for name in names} for _ in range(2)
        ]

    work = {
        "Normal": positive("loc", "scale"),
        "Normal float32": positive("loc", "scale", dtype=np.float32),
        "Gamma": positive("concentration", "rate"),
        "Beta": positive("concentration1", "concentration0"),
        "Bernoulli": positive("logits"),
        "Categorical of 10": positive("logits", shape=(N // 10, 10)),
        "Dirichlet of 10": positive("concentration", shape=(N // 10, 10)),
    }
    return {
        f"{name} {method}": against_torch(name.split()[0], *params, gradient="grad" in method)
        for name, params in work.items()
        for method in ("kl_divergence", "grad_kl_divergence")
    }


Divergences = suite("Divergences", races)
