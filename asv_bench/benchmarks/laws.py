"""A typical law of every exported family, which the dashboard and the races take as their cases."""

import numpy as np

import numbadist as nd
from numbadist._core.declaration import typical_arguments
from numbadist._core.parametric import Parametric
from numbadist._families.typical import SHARES, WEIGHTS
from numbadist._registry import built_ins

PARAMS = {name: typical_arguments(family) for name, family in built_ins(Parametric).items()}


def _is_of_real_numbers(name):
    """Whether its parameters and its draws are single real numbers."""
    d = getattr(nd, name)(**PARAMS[name])
    return not (d.event_shape or d.dtype.kind == "c" or any(map(np.ndim, PARAMS[name].values())))


# The families that are written on `Family` have races of their own, in catalogue.py.
_RACED = {name: params for name, params in PARAMS.items() if name not in built_ins(nd.Family)}
UNIVARIATE = {name: params for name, params in _RACED.items() if _is_of_real_numbers(name)}
OTHERS = {name: params for name, params in _RACED.items() if name not in UNIVARIATE}
_JOINED = [nd.Normal(), nd.Exponential(0.5)], [[1.0, 0.6], [0.6, 1.0]]
WRAPPERS = {
    "Censored": lambda: nd.Censored(nd.Normal(), -1.0, 2.0),
    "GaussianCopula": lambda: nd.GaussianCopula(*_JOINED),
    "Independent": lambda: nd.Independent(nd.Normal(SHARES, 1.0), 1),
    "Mixture": lambda: nd.Mixture([nd.Normal(5.0, 0.5), nd.Exponential(0.25)], [1, 3]),
    "MixtureSameFamily": lambda: nd.MixtureSameFamily(nd.Categorical(SHARES), nd.Normal(WEIGHTS)),
    "StudentTCopula": lambda: nd.StudentTCopula(_JOINED[0], 4.0, _JOINED[1]),
    "TransformedDistribution": lambda: nd.TransformedDistribution(nd.Normal(), nd.TanhTransform()),
    "Truncated": lambda: nd.Truncated(nd.Gamma(2.5, 0.5), 1.0, 9.0),
    "ZeroInflated": lambda: nd.ZeroInflated(nd.Poisson(12.0), 0.2),
}

FAMILIES = list(built_ins(nd.Distribution))
if missing := set(FAMILIES) - set(PARAMS) - set(WRAPPERS):
    raise KeyError(f"these wrappers need a typical law in {__name__}: {sorted(missing)}")


def law(name):
    return WRAPPERS[name]() if name in WRAPPERS else getattr(nd, name)(**PARAMS[name])


def varied(params, size, dtype=np.float64):
    """An array for each real parameter, within a tenth of its typical value."""
    rng = np.random.default_rng(0)
    return {
        name: (value * rng.uniform(0.9, 1.1, size)).astype(dtype) if type(value) is float else value
        for name, value in params.items()
    }
