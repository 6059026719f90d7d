"""Small calls, where the cost is Python's. Times are for a whole call."""

from functools import partial

import numpy as np
import torch
from benchmarks.common import ALL_THREADS, Race
from scipy import stats

import numbadist as nd

from .libraries import torch_on

DRAWS = {
    "Uniform": ((1.0, 2.0), "uniform"),
    "Normal": ((1.0, 2.0), "normal"),
    "Gamma": ((2.5, 1.0), "gamma"),
    "Beta": ((2.5, 4.0), "beta"),
    "Poisson": ((12.0,), "poisson"),
    "Binomial": ((100, 0.3), "binomial"),
}
SCORES = {
    "Normal": ((1.0, 2.0), stats.norm.logpdf, 0.3),
    "Gamma": ((2.5, 1.0), lambda x, a, rate: stats.gamma.logpdf(x, a, scale=1 / rate), 0.3),
    "StudentT": ((5.0, 1.0, 2.0), stats.t.logpdf, 0.3),
    "Poisson": ((12.0,), stats.poisson.logpmf, 9),
}
POLICIES = {(4096, 18): 3, (32, 50_000): 1}  # the second has a language model's vocabulary


def _draw(name, params, method):
    d, theirs = getattr(nd, name)(*params), getattr(np.random.default_rng(0), method)
    return Race(partial(d.sample, 10), partial(theirs, *params, 10), 1 / 2, size=1)


def _score(name, params, theirs, x):
    family = getattr(nd, name)
    return Race(lambda: family(*params).log_prob(x), lambda: theirs(x, *params), 20, size=1)


def _all_three(d, actions):
    return d.log_prob(d.sample()), d.entropy()


def _policy(step, shape, target):
    """A batch of a policy's logits, as in reinforcement learning. Construction is timed."""
    logits = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    actions = nd.Categorical(logits=logits).sample(rng=0)
    tensors = torch.from_numpy(logits), torch.from_numpy(actions)

    def run(family, logits, actions, validate=False):
        return step(family(logits=logits, validate_args=validate), actions)

    theirs = torch_on(ALL_THREADS)(partial(run, torch.distributions.Categorical, *tensors))
    # Only a law that has copied its logits keeps their sums from one call to the next.
    ours = partial(run, nd.Categorical, logits, actions, validate=step is _all_three)
    return Race(ours, {"torch": theirs}, target, size=1, threads=ALL_THREADS)


def races():
    steps = {
        "sample": lambda d, actions: d.sample(),
        "entropy": lambda d, actions: d.entropy(),
        "all three": _all_three,
    }
    return {
        **{f"{k}: 10 draws, against NumPy": partial(_draw, k, *v) for k, v in DRAWS.items()},
        **{
            f"{k}: constructor and one log_prob, against SciPy": partial(_score, k, *v)
            for k, v in SCORES.items()
        },
        **{
            f"Categorical of {batch:,} × {row:,} float32 logits: {k}, against torch": partial(
                _policy, step, (batch, row), target
            )
            for (batch, row), target in POLICIES.items()
            for k, step in steps.items()
        },
    }
