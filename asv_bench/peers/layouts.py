"""Sizes, precisions and layouts of the parameters, beside whichever peer is fastest at each."""

from functools import partial

import jax
import numpy as np
import torch
from benchmarks.common import ALL_THREADS, N, Race
from benchmarks.laws import UNIVARIATE, varied

import numbadist as nd

from .libraries import (
    by_mkl,
    by_numpy,
    jitted,
    log_prob_by_jax,
    numpyro_family,
    torch_law,
    torch_on,
)
from .tails import FROZEN

SIZES = {"1": 1, "100": 100, "1e4": 10**4, "1e5": 10**5, "1e6": N}
LAYOUTS = {"numbers": lambda size: None, "arrays": int, "(n, 100)": lambda size: min(size, 100)}
_NUMPY_ARGUMENTS = {
    "Normal": lambda loc, scale: (loc, scale),
    "Gamma": lambda concentration, rate: (concentration, 1 / rate),
    "Poisson": lambda rate: (rate,),
}


def _samplers(name, params, lead, shape, dtype):
    """Only peers that draw in this precision. Counts have none."""
    law, key = torch_law(name, params, dtype), jax.random.key(0)

    def by_jax(key, params):
        return numpyro_family(name)(**params).sample(key, lead)

    peers = {"torch": torch_on(ALL_THREADS)(lambda: law().sample(lead))}
    if dtype == np.float64:  # with x64 on, NumPyro draws nothing else
        peers["JAX"] = jitted(by_jax, key, params)
    arguments = _NUMPY_ARGUMENTS[name](**params)
    if dtype == np.float64 or name == "Poisson":
        return (
            peers
            | by_numpy(name.lower(), *arguments, shape)
            | by_mkl(name.lower(), *arguments, shape)
        )
    rng, (first, second) = np.random.Generator(np.random.SFC64(0)), arguments
    if name == "Normal":
        return peers | {"NumPy": lambda: first + second * rng.standard_normal(shape, dtype)}
    return peers | {"NumPy": lambda: second * rng.standard_gamma(first, shape, dtype)}


def _scorers(name, params, x, dtype):
    law, tensor = torch_law(name, params, dtype), torch.from_numpy(x)
    frozen = FROZEN[name](*params.values())
    return log_prob_by_jax(name, params, x) | {
        "torch": torch_on(ALL_THREADS)(lambda: law().log_prob(tensor)),
        "SciPy": partial(getattr(frozen, "logpmf" if name == "Poisson" else "logpdf"), x),
    }


def _race(name, method, layout, dtype, size):
    family, batch = getattr(nd, name), LAYOUTS[layout](size)
    params = UNIVARIATE[name] if batch is None else varied(UNIVARIATE[name], batch, dtype)
    lead = (size // (batch or 1),)
    shape = lead + (batch,) * (batch is not None)
    options = {} if name == "Poisson" or dtype == np.float64 else {"dtype": dtype}

    def draw():
        return family(**params, validate_args=False).sample(lead, **options)

    if method == "sample":
        ours, peers = draw, _samplers(name, params, lead, shape, dtype)
    else:
        x = draw().astype(dtype, copy=False)
        peers = _scorers(name, params, x, dtype)

        def ours():
            return family(**params, validate_args=False).log_prob(x)

    return Race(ours, peers, size=size, threads=ALL_THREADS)


def races():
    return {
        (f"{name}.{method}, {layout}, {dtype.__name__}", column): partial(
            _race, name, method, layout, dtype, size
        )
        for name in _NUMPY_ARGUMENTS
        for method in ("sample", "log_prob")
        for layout in LAYOUTS
        for dtype in (np.float64, np.float32)
        for column, size in SIZES.items()
    }
