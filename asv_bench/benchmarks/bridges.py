"""A step of training through `nd.to_torch`, beside torch's own class. It needs torch.

Each side builds a float32 law with its default checks, sums `log_prob` and differentiates it.
"""

import functools
from importlib.util import find_spec

import numbadist as nd

from .common import N, Race, suite

LAWS = {"Normal": (1.0, 2.0), "Gamma": (2.5, 0.5), "StudentT": (4.0, 1.0, 2.0), "Poisson": (12.0,)}
SIZES = {"10 values": 10, "a million values": N}


def _race(name, size, is_batch):
    import torch

    torch.set_num_threads(1)
    family = getattr(nd, name)
    x = torch.from_numpy(family(*LAWS[name]).sample(size, rng=0)).float()
    first, *others = LAWS[name]
    leaves = [torch.full((size,) * is_batch, first), *map(torch.tensor, others)]
    for leaf in leaves:
        leaf.requires_grad_()

    def step(law):
        return torch.autograd.grad(law(*leaves).log_prob(x).sum(), leaves)

    ours, theirs = nd.to_torch(family), getattr(torch.distributions, name)
    return Race(functools.partial(step, ours), functools.partial(step, theirs), size=size)


def races():
    return {
        (name, f"{title}, {layout}"): functools.partial(_race, name, size, is_batch)
        for title, size in SIZES.items()
        for layout, is_batch in (("one law", False), ("a law for each", True))
        for name in (LAWS if find_spec("torch") else ())
    }


Bridges = suite("Bridges", races)
