"""One case for each form of each multivariate family."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

import numbadist as nd

SIZE = 3


def real(rng, shape):
    return rng.normal(size=shape)


def positive(rng, shape):
    return rng.uniform(0.6, 3.0, shape)


def counts(rng, shape):
    return rng.integers(3, 7, shape)


def degrees(rng, shape):
    return rng.uniform(SIZE + 2, SIZE + 6, shape)


def many_degrees(rng, shape):
    """Enough for an inverse Wishart matrix to have a fourth moment."""
    return rng.uniform(SIZE + 12, SIZE + 16, shape)


def factor(rng, shape):
    return np.tril(rng.uniform(-0.5, 0.5, shape)) + np.eye(shape[-1])


def definite(rng, shape):
    lower = factor(rng, shape)
    return lower @ lower.swapaxes(-2, -1)


class Case(NamedTuple):
    family: type
    params: dict[str, tuple[Callable, tuple[int, ...]]]
    """How to make each parameter, and its event axes."""
    lacks: tuple[str, ...] = ()
    fixed: tuple = ()

    @property
    def name(self):
        return f"{self.family.__name__}-{list(self.params)[-1]}"

    @property
    def discrete(self):
        return self.make().support.is_discrete

    def arguments(self, *batches, dtype=np.float64):
        """The batch shapes are dealt to the parameters in turn."""
        rng, batches, arguments = np.random.default_rng(1), batches or [()], dict(self.fixed)
        for i, (name, (make, ending)) in enumerate(self.params.items()):
            value = np.asarray(make(rng, batches[i % len(batches)] + ending))
            arguments[name] = value.astype(dtype) if value.dtype.kind == "f" else value
        return arguments

    def make(self, *batches, dtype=np.float64, **options):
        return self.family(**self.arguments(*batches, dtype=dtype), **options)


VECTOR, MATRIX = (SIZE,), (SIZE, SIZE)
SUMMARIES = ("mean", "variance", "stddev", "mode", "entropy")
SPREADS = [
    {"covariance_matrix": (definite, MATRIX)},
    {"precision_matrix": (definite, MATRIX)},
    {"scale_tril": (factor, MATRIX)},
]
WEIGHTS = [{"probs": (positive, VECTOR)}, {"logits": (real, VECTOR)}]
LOC, TOTAL = {"loc": (real, VECTOR)}, {"total_count": (counts, ())}

CASES = [
    Case(nd.Dirichlet, {"concentration": (positive, VECTOR)}),
    *(Case(nd.MultivariateNormal, LOC | spread) for spread in SPREADS),
    Case(nd.MultivariateStudentT, {"df": (degrees, ())} | LOC | SPREADS[2]),
    Case(
        nd.LowRankMultivariateNormal,
        LOC | {"cov_factor": (real, (SIZE, 2)), "cov_diag": (positive, VECTOR)},
    ),
    *(Case(nd.Wishart, {"df": (degrees, ())} | spread) for spread in SPREADS),
    Case(nd.LKJCholesky, {"concentration": (degrees, ())}, fixed=(("dim", SIZE),)),
    *(Case(nd.InverseWishart, {"df": (many_degrees, ())} | spread) for spread in SPREADS),
    Case(nd.LKJ, {"concentration": (degrees, ())}, fixed=(("dim", SIZE),)),
    Case(
        nd.MatrixNormal,
        {
            "loc": (real, (2, SIZE)),
            "row_covariance_matrix": (definite, (2, 2)),
            "column_covariance_matrix": (definite, MATRIX),
        },
    ),
    Case(nd.VonMisesFisher, LOC | {"concentration": (positive, ())}),
    Case(nd.LogisticNormal, LOC | {"scale": (positive, VECTOR)}, SUMMARIES),
    *(
        Case(family, {"temperature": (positive, ())} | weights, SUMMARIES)
        for family in (nd.RelaxedOneHotCategorical, nd.ExpRelaxedCategorical)
        for weights in WEIGHTS
    ),
    *(Case(nd.Multinomial, TOTAL | weights) for weights in WEIGHTS),
    *(Case(nd.OneHotCategorical, weights) for weights in WEIGHTS),
    Case(nd.OneHotCategoricalStraightThrough, WEIGHTS[1]),
    Case(nd.DirichletMultinomial, {"concentration": (positive, VECTOR)} | TOTAL),
    Case(nd.MultivariateHypergeometric, {"colors": (counts, VECTOR)} | TOTAL),
]

SECONDARY = {
    "InverseWishart-precision_matrix",
    "InverseWishart-scale_tril",
    "ExpRelaxedCategorical-logits",
}
"""Forms that add little to a sibling's code, and so wait for the whole matrix."""


def over_cases(keep=lambda case: True):
    cases = [
        pytest.param(case, id=case.name, marks=[pytest.mark.matrix] * (case.name in SECONDARY))
        for case in filter(keep, CASES)
    ]
    return pytest.mark.parametrize("case", cases)


def summary(d, name):
    return d.entropy() if name == "entropy" else getattr(d, name)
