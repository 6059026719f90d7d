"""The rows of `benchmarks/models.py`, each beside the library that a user would otherwise take."""

import math
from functools import partial

import numpy as np
import numpyro.distributions
import torch
from benchmarks.common import ALL_THREADS, Race
from benchmarks.models import DRAWS, ROWS, one_draw, ours
from numba_stats import truncexpon

from .libraries import jitted, torch_on


def _likelihood(m, s, y):
    z = (y - m) / s
    total = (-0.5 * z * z - np.log(s)).sum() - 0.5 * y.size * math.log(2 * math.pi)
    return total, {"loc": z / s, "scale": (z * z - 1) / s}


PEERS = {
    "NumPy": lambda call, m, s: partial(np.random.default_rng(0).normal, m, s),
    "the formulas in NumPy": lambda call, *arrays: partial(_likelihood, *arrays),
    "numba-stats": lambda call, r, x: partial(truncexpon.logpdf, x, 0.0, 4.0, 0.0, 1 / r),
    "NumPyro": lambda call, *arrays: jitted(partial(call, numpyro.distributions), *arrays),
    "torch": lambda call, *arrays: torch_on(ALL_THREADS)(
        partial(call, torch.distributions, *map(torch.from_numpy, arrays))
    ),
}


def _race(title):
    if title in DRAWS:
        peer, target = {"NumPy": one_draw(np.random, title)}, 0.5
    else:
        row = ROWS[title]
        peer, target = {row.peer: PEERS[row.peer](row.call, *row.inputs())}, row.target
    return Race(ours(title), peer, target, size=1, threads=ALL_THREADS)


def races():
    return {title: partial(_race, title) for title in (*DRAWS, *ROWS)}
