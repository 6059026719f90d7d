"""The peers, each in its best fair form. Importing this needs the `bench` extra."""

import functools
from functools import partial

import jax
import mkl_random
import numpy as np
import numpyro.distributions
import torch

jax.config.update("jax_enable_x64", True)

# MKL's default Poisson method is a normal approximation at large rates, and so is left out.
_MKL_METHODS = {
    "normal": ("ICDF", "BoxMuller2"),
    "standard_normal": ("ICDF", "BoxMuller2"),
    "lognormal": ("ICDF", "BoxMuller"),
    "poisson": ("PTPE",),
}
_MKL_NAMES = {"random": "random_sample", "integers": "randint"}


def by_numpy(method, *args):
    """With its default bit generator, and with its fastest."""
    return {
        "NumPy": partial(getattr(np.random.default_rng(0), method), *args),
        "NumPy, SFC64": partial(getattr(np.random.Generator(np.random.SFC64(0)), method), *args),
    }


def by_mkl(method, *args):
    if any(np.size(arg) >= 100 for arg in args):  # mkl_random 1.5 crashes on arrays of parameters
        return {}
    state = mkl_random.MKLRandomState(0, brng="SFMT19937")
    draw = getattr(state, _MKL_NAMES.get(method, method), None)
    if method in _MKL_METHODS:
        return {f"MKL, {way}": partial(draw, *args, method=way) for way in _MKL_METHODS[method]}
    return {"MKL": partial(draw, *args)} if draw else {}


def jitted(function, *args):
    """Compiled, and with its inputs already placed."""
    compiled, placed = jax.jit(function), jax.device_put(args)
    return lambda: compiled(*placed).block_until_ready()


def numpyro_family(name):
    """A function of our parameters, or None if NumPyro lacks the family."""
    library = numpyro.distributions
    adapted = {
        "DiscreteUniform": lambda low, high: library.DiscreteUniform(low, high - 1),
        "LKJCholesky": lambda dim, concentration: library.LKJCholesky(dim, concentration),
        "NegativeBinomial": library.NegativeBinomialProbs,
        "NegativeBinomial2": lambda loc, concentration: library.NegativeBinomial2(
            loc, concentration
        ),
        "Wishart": lambda df, covariance_matrix: library.Wishart(df, covariance_matrix),
    }
    return adapted.get(name, getattr(library, name, None))


def log_prob_by_jax(name, params, x):
    """Numbers may be arguments or, which lets XLA fold them, constants."""
    family = numpyro_family(name)
    arrays = {key: value for key, value in params.items() if isinstance(value, np.ndarray)}
    reals = {key: value for key, value in params.items() if type(value) is not int}

    def log_prob(given, x):
        with numpyro.validation_enabled(False):
            return family(**params | given).log_prob(x)

    forms = {"JAX": jitted(log_prob, reals, x)}
    if len(arrays) < len(reals):
        forms["JAX, constants"] = jitted(log_prob, arrays, x)
    return forms


@functools.cache
def torch_on(threads):
    """A function that holds torch to that many threads for one call."""

    def run(call):
        if torch.get_num_threads() != threads:
            torch.set_num_threads(threads)
        return call()

    return lambda call: partial(run, call)


def torch_law(name, params, dtype):
    tensors = {key: torch.from_numpy(np.asarray(value, dtype)) for key, value in params.items()}
    return partial(getattr(torch.distributions, name), **tensors, validate_args=False)
