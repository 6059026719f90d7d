"""The sizes that models have: single numbers, short arrays, batches, float32 and vectors.

Each time is for a whole call, with the constructor. We validate unless a row says otherwise.
`peers/models.py` races the same rows against other libraries.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import numbadist as nd
from numbadist._timing import warm_up

F32 = np.float32


class Row(NamedTuple):
    call: Callable
    """From a library with torch's interface, and the arrays."""
    arrays: Callable
    """From a NumPy generator."""
    peer: str
    target: float = 1.0

    def inputs(self):
        return self.arrays(np.random.default_rng(0))


def _normals(rng, shape):
    return rng.normal(size=shape), rng.uniform(0.5, 2.0, shape)


def _mixture(lib, weights, m, s, x):
    return lib.MixtureSameFamily(lib.Categorical(weights), lib.Normal(m, s)).log_prob(x)


def _tanh_normal(lib, m, s, actions):
    normal, tanh = lib.Normal(m, s, validate_args=False), lib.transforms.TanhTransform()
    return lib.TransformedDistribution(normal, [tanh], validate_args=False).log_prob(actions)


def _actions(rng):
    arrays = *_normals(rng, (256, 6)), np.tanh(rng.normal(size=(256, 6)))
    return [array.astype(F32) for array in arrays]


def _policy(batch, row):
    return Row(
        lambda lib, logits, x: lib.Categorical(logits=logits, validate_args=False).log_prob(x),
        lambda rng: (rng.normal(size=(batch, row)).astype(F32), rng.integers(row, size=batch)),
        "torch",
    )


def _multivariate_normal(points, batch, size):
    def call(lib, loc, covariance, x):
        return lib.MultivariateNormal(loc, covariance, validate_args=lib is nd).log_prob(x)

    def arrays(rng):
        root = rng.normal(size=(*batch, size, 2 * size))
        x = rng.normal(size=(points, *[1] * len(batch), size))
        return rng.normal(size=(*batch, size)), root @ root.mT / size, x

    return Row(call, arrays, "torch")


DRAWS = {"`rng.normal(1., 2.)`": ("normal", 1.0, 2.0), "`rng.integers(10)`": ("integers", 10)}
ROWS = {
    "`Normal(m, s).sample()`, arrays of 8": Row(
        lambda lib, m, s: lib.Normal(m, s).sample(), lambda rng: _normals(rng, 8), "NumPy"
    ),
    "`Normal(m, s).log_likelihood_and_grad(y)`, arrays of 8": Row(
        lambda lib, m, s, y: lib.Normal(m, s).log_likelihood_and_grad(y),
        lambda rng: (*_normals(rng, 8), rng.normal(size=8)),
        "the formulas in NumPy",
    ),
    "`Truncated(Exponential(r), 0, 4).log_prob`, 500 values": Row(
        lambda lib, r, x: lib.Truncated(lib.Exponential(r), 0, 4).log_prob(x),
        lambda rng: (0.7, rng.uniform(0, 4, 500)),
        "numba-stats",
        0.5,
    ),
    "Normal `log_prob`, 10,000 × 1 against 8 laws": Row(
        lambda lib, m, s, x: lib.Normal(m, s).log_prob(x),
        lambda rng: (*_normals(rng, 8), rng.normal(size=(10_000, 1))),
        "NumPyro",
    ),
    "Mixture of 8 normals, 100,000 values": Row(
        _mixture,
        lambda rng: (rng.dirichlet(np.ones(8)), *_normals(rng, 8), rng.normal(size=100_000)),
        "NumPyro",
        2.0,
    ),
    "Gamma `log_prob`, a million float32": Row(
        lambda lib, a, rate, x: lib.Gamma(a, rate).log_prob(x),
        lambda rng: (F32(2.5), F32(0.5), rng.gamma(2.5, 2.0, 10**6).astype(F32)),
        "NumPyro",
    ),
    "Dirichlet `log_prob`, 200,000 × 5": Row(
        lambda lib, a, x: lib.Dirichlet(a).log_prob(x),
        lambda rng: (a := rng.uniform(0.5, 4.0, 5), rng.dirichlet(a, 200_000)),
        "NumPyro",
    ),
    "Categorical `log_prob`, 4,096 × 18 float32, unvalidated": _policy(4096, 18),
    "Categorical `log_prob`, 32 × 50,000 float32, unvalidated": _policy(32, 50_000),
    "tanh-Normal `log_prob`, 256 × 6 float32, unvalidated": Row(_tanh_normal, _actions, "torch"),
    "MultivariateNormal `log_prob`, 10,000 points × 5 laws of 10": _multivariate_normal(
        10_000, (5,), 10
    ),
    "MultivariateNormal `log_prob`, 20,000 points of 50": _multivariate_normal(20_000, (), 50),
}


def one_draw(library, title):
    method, *arguments = DRAWS[title]
    return partial(getattr(library.default_rng(0), method), *arguments)


def ours(title):
    return (
        one_draw(nd, title)
        if title in DRAWS
        else partial(ROWS[title].call, nd, *ROWS[title].inputs())
    )


class Models:
    params, param_names = [*DRAWS, *ROWS], ("work",)

    def setup(self, work):
        self.call = ours(work)
        warm_up(self.call)

    def time_call(self, work):
        self.call()
