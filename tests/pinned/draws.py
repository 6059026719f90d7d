"""The pinned calls, in groups. Each takes a generator and returns its draws."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numba import njit

import numbadist as nd
from tests import cases, wrapper_cases
from tests.catalogue import cases as catalogue
from tests.families.multivariate import cases as multivariate

SEED = 2024
FEW, MANY = 500, 20_000
"""Too few draws for any alias table, and enough for one. Both meet second passes."""


class Group(NamedTuple):
    calls: dict[str, Callable]
    usual: bool = False
    """The default suite compiles its kernels anyway."""


def _sample(family, params, shape, dtype, rng):
    return family(**params).sample(shape, rng=rng, dtype=dtype)


def _label(params):
    return ", ".join(
        f"{name}={value!r}" if np.ndim(value) == 0 else f"{len(value)} {name} from {value[0]:g}"
        for name, value in params.items()
    )


def _one_law(case, dtype, sizes):
    """A case's points lie on both sides of every switch of algorithm."""
    return {
        f"{size} at {_label(params)}": partial(_sample, case.family, params, size, dtype)
        for params in case.points + case.extremes
        for size in sizes
    }


def _batches(case, dtype):
    """Parameters in arrays: each point twice, then all points, which no lean kernel can draw."""

    def stacked(points):
        arrays = {name: np.array([point[name] for point in points]) for name in points[0]}
        return {k: a.astype(dtype) if a.dtype.kind == "f" else a for k, a in arrays.items()}

    batches = {f"a batch at {_label(point)}": [point] * 2 for point in case.points}
    if not case.row:
        batches["a batch of every point"] = case.points
    draws = None if case.discrete else np.result_type(dtype, case.typical().dtype.type(0).item())
    return {
        name: partial(_sample, case.family, stacked(points), 4000, draws)
        for name, points in batches.items()
    }


def _univariate(case):
    usual, double = case.representative, _batches(case, np.float64)
    if case.discrete:
        yield f"{case.name} float64", Group(_one_law(case, None, (FEW, MANY)) | double, usual)
        yield f"{case.name} float32", Group(_batches(case, np.float32), usual)
        return
    yield f"{case.name} float64", Group(_one_law(case, None, (MANY,)) | double, usual)
    single = np.complex64 if case.family is nd.ComplexNormal else np.float32
    calls = {
        f"{MANY} at {_label(params)}": partial(_sample, case.family, params, MANY, single)
        for params in case.points
    }
    yield f"{case.name} float32", Group(calls, usual)


P = [0.5, 0.25, 0.125, 0.125]
# For each family, the algorithm, the number of draws and the parameters that choose it.
VECTOR_ALGORITHMS = {
    nd.Dirichlet: {
        "unboosted": (FEW, {"concentration": [1.0, 2.5, 40.0]}),
        "boosted": (FEW, {"concentration": [0.25, 2.5, 40.0]}),
        "in logs": (FEW, {"concentration": [0.0625, 0.5, 3.0]}),
        "in logs, stretched": (FEW, {"concentration": [0.0625, 0.5, 300.0]}),
    },
    nd.Multinomial: {
        "search": (2, {"total_count": 5, "probs": P}),
        "alias table": (FEW, {"total_count": 12, "probs": P}),
        "head start": (4000, {"total_count": 200, "probs": P}),
        "halves": (FEW, {"total_count": 10**6, "probs": [*P, 0.0]}),
        "halves, few trials": (3, {"total_count": 70, "probs": P}),
    },
    nd.DirichletMultinomial: {
        "search": (FEW, {"concentration": P, "total_count": 6}),
        "halves": (FEW, {"concentration": P, "total_count": 300}),
        "in logs": (FEW, {"concentration": [0.0625, 0.5, 3.0], "total_count": 300}),
    },
    nd.MultivariateHypergeometric: {
        "picks": (FEW, {"colors": [9, 4, 7], "total_count": 6}),
        "picks of those that stay": (FEW, {"colors": [9, 4, 7], "total_count": 17}),
        "head start": (4000, {"colors": [300, 200, 100], "total_count": 150}),
        "chain": (MANY, {"colors": [9, 4, 7], "total_count": 6}),
        "halves": (FEW, {"colors": [10**6, 10**5, 3], "total_count": 10**5}),
    },
    nd.OneHotCategorical: {"alias table": (4000, {"probs": P})},
    nd.MultivariateStudentT: {
        "heavy tails": (FEW, {"df": 0.5, "loc": [0.0, 1.0], "scale_tril": np.eye(2)})
    },
}


def _vectors(case, dtype):
    draws, calls = None if case.discrete else dtype, {}
    for name, batch in (("one law", ()), ("a batch", (2,))):
        calls[name] = partial(_sample, case.family, case.arguments(batch, dtype=dtype), 200, draws)
    for name, (size, params) in VECTOR_ALGORITHMS.get(case.family, {}).items():
        if set(params) == set(case.params):
            arrays = {name: np.array(value) for name, value in params.items()}
            arrays = {k: a.astype(dtype) if a.dtype.kind == "f" else a for k, a in arrays.items()}
            calls[name] = partial(_sample, case.family, arrays, size, draws)
    return Group(calls)


WRAPPERS = wrapper_cases.CASES | {
    "truncated counts by inversion": lambda: nd.Truncated(nd.Poisson(1e9), 10**9),
    "truncated counts by rejection": lambda: nd.Truncated(nd.DiscreteUniform(-(2**62), 2**62), 5),
    "mixture by label": lambda: wrapper_cases.mixture(nd.Normal(np.arange(40)), np.arange(1, 41)),
    "mixture by rank": lambda: wrapper_cases.mixture(
        nd.Normal(np.arange(40)) + 0, np.arange(1, 41)
    ),
}


def _wrapper(make, dtype):
    def draw(size, rng):
        d = make()
        return d.sample(size, rng=rng, dtype=dtype if d.dtype.kind == "f" else None)

    return {f"{size} draws": partial(draw, size) for size in (20, 3000)}


def _shuffled(rng, items):
    rng.shuffle(items)
    return items


COV = [[2.0, 0.5], [0.5, 1.0]]
REAL_METHODS = {
    "random": (),
    "standard_normal": (),
    "standard_exponential": (),
    "standard_cauchy": (),
    "uniform": (-1.0, 3.0),
    "normal": (1.0, 2.0),
    "exponential": (2.0,),
    "laplace": (1.0, 2.0),
    "logistic": (1.0, 2.0),
    "gumbel": (1.0, 2.0),
    "lognormal": (1.0, 0.5),
    "rayleigh": (2.0,),
    "weibull": (1.5,),
    "pareto": (3.0,),
    "standard_gamma": (0.5,),
    "gamma": (2.5, 2.0),
    "beta": (0.5, 2.0),
    "chisquare": (3.0,),
    "f": (3.0, 5.0),
    "standard_t": (4.0,),
    "noncentral_chisquare": (3.0, 2.0),
    "noncentral_f": (3.0, 5.0, 2.0),
    "power": (2.5,),
    "triangular": (0.0, 1.0, 3.0),
    "vonmises": (1.0, 4.0),
    "wald": (2.0, 3.0),
    "dirichlet": ([0.0, 0.5, 2.0],),
    "multivariate_normal": ([0.0, 1.0], COV),
}
COUNT_METHODS = {
    "geometric": [(0.3,), (1e-10,)],
    "poisson": [(3.0,), (50.0,)],
    "binomial": [(12, 0.3), (900, 0.7)],
    "negative_binomial": [(2.5, 0.3), (1.0, 2e-16)],
    "hypergeometric": [(9, 5, 6), (300, 500, 200)],
    "zipf": [(2.0,), (1.01,)],
    "logseries": [(0.6,)],
    "integers": [(-3, 10), (-(2**63), 2**62)],
    "multinomial": [(9, [0.5, 0.25, 0.0])],
    "multivariate_hypergeometric": [([9, 4, 7], 6)],
}
OWN_METHODS = {
    "bytes": lambda rng: np.frombuffer(rng.bytes(101), np.uint8),
    "integers of uint64": lambda rng: rng.integers(0, 2**64 - 1, FEW, np.uint64, endpoint=True),
    "integers of int8": lambda rng: rng.integers(-100, 100, FEW, np.int8),
    "choice": lambda rng: rng.choice(70, FEW),
    "choice by a scan": lambda rng: rng.choice(4, FEW, p=P),
    "choice by an alias table": lambda rng: rng.choice(4, MANY, p=P),
    "choice by a shuffle": lambda rng: rng.choice(700, FEW, replace=False),
    "choice by a set": lambda rng: rng.choice(16 * FEW, FEW, replace=False),
    "choice by a race": lambda rng: rng.choice(400, 50, False, np.repeat(P, 100) / 100),
    "permutation": lambda rng: rng.permutation(FEW),
    "permutation in several steps": lambda rng: rng.permutation(2**19 + 9),
    "permutation of rows": lambda rng: rng.permutation(np.arange(60).reshape(20, 3)),
    "permuted": lambda rng: rng.permuted(np.arange(60).reshape(3, 20), axis=1),
    "permuted bytes": lambda rng: rng.permuted(np.arange(60, dtype="u1").reshape(20, 3), axis=0),
    "shuffle": lambda rng: _shuffled(rng, np.arange(FEW)),
    "shuffle of a list": lambda rng: _shuffled(rng, list(range(FEW))),
    **{
        f"resample {method}": lambda rng, method=method: rng.resample(
            np.arange(FEW) % 7, method=method
        )
        for method in ("systematic", "stratified", "residual", "multinomial")
    },
    "categorical": lambda rng: rng.categorical([[0.0, 1.0, -1.0], [2.0, 0.0, 0.5]], FEW),
    "dropout_mask": lambda rng: rng.dropout_mask(FEW, 0.7),
    "dropout_mask, packed": lambda rng: rng.dropout_mask(FEW, 0.7, packed=True),
    "choice_with_mask": lambda rng: rng.choice_with_mask(np.arange(90) % 3 == 0, 20)[0],
    "multivariate_normal by eigh": lambda rng: rng.multivariate_normal(
        [0.0, 1.0], [[1.0, 1.0], [1.0, 1.0]], FEW, method="eigh"
    ),
    "multivariate_normal by cholesky": lambda rng: rng.multivariate_normal(
        [0.0, 1.0], COV, FEW, method="cholesky"
    ),
}


@njit
def _in_compiled_code(d, state):
    return [d.sample(state) for _ in range(FEW)]


def _compiled(d, rng):
    return np.array(_in_compiled_code(d, rng.states(1)[0]))


def _tied_trials(dtype, rng):
    """Each chance lies half a step above its trial's uniform, so further bits must decide."""
    u = nd.default_rng(SEED).random(FEW, dtype)
    chances = u + np.finfo(dtype).eps / 4
    return nd.Bernoulli(chances).sample(rng=rng)[u < 0.25]


def _method(name, arguments, size, options, rng):
    return getattr(rng, name)(*arguments, size=size, **options)


def _groups():
    for case in cases.CASES:
        yield from _univariate(case)
    for dtype in ("float64", "float32"):
        for case in multivariate.CASES:
            yield f"{case.name} {dtype}", _vectors(case, dtype)
        for name, make in WRAPPERS.items():
            if dtype == "float64" or make().dtype.kind == "f":
                yield f"{name} {dtype}", Group(_wrapper(make, dtype))
        # NumPy's forms are kernels of their own, with the samplers that are pinned above.
        calls = {
            name: partial(_method, name, arguments, FEW, {"dtype": dtype})
            for name, arguments in REAL_METHODS.items()
            if dtype == "float64" or not arguments or name in ("pareto", "power", "dirichlet")
        }
        yield f"Generator {dtype}", Group(calls)
        yield f"Bernoulli ties {dtype}", Group({"ties": partial(_tied_trials, dtype)})
    for name, family in catalogue.FAMILIES.items():
        if hasattr(family, "_sample") or hasattr(family, "_as_distribution"):
            yield (
                f"Catalogue {name}",
                Group({"typical": partial(_sample, family, family._TYPICAL, 50, None)}),
            )
    far = partial(_sample, nd.VonMises, {"loc": 1e12, "concentration": 2.0}, FEW, None)
    yield "VonMises far from 0", Group({"loc=1e12": far})
    calls = {
        f"{name}{arguments}": partial(_method, name, arguments, FEW, {})
        for name, regimes in COUNT_METHODS.items()
        for arguments in regimes
    }
    yield "Generator counts", Group(calls)
    yield "Generator sequences", Group(OWN_METHODS)
    laws = nd.Normal(), nd.Gamma(0.5, 1.0), nd.Gamma(2.5, 1.0), nd.Poisson(3.0), nd.Poisson(50.0)
    yield "compiled code", Group({repr(d): partial(_compiled, d) for d in laws})


GROUPS = dict(_groups())
