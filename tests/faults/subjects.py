"""Every exported distribution, as a function of arrays."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

import numbadist as nd
from tests.cases import CASES
from tests.cases.case import REPRESENTATIVE
from tests.families.multivariate.cases import CASES as MULTIVARIATE


class Subject(NamedTuple):
    name: str
    build: Callable
    params: Callable
    """From a batch shape to valid parameters."""
    numbers: bool = False
    """Also try 0-d parameters, which for most univariate families are kernels of their own."""


def univariate(case):
    def params(shape):
        return case.random_params(np.random.default_rng(0), [shape] * 9)

    return Subject(case.name, case.family, params, case.representative)


def multivariate(case):
    def params(shape):
        return {name: p for name, p in case.arguments(shape).items() if name in case.params}

    def build(**given):
        return case.family(**dict(case.fixed), **given)

    return Subject(case.name, build, params, True)


def wrapper(name, build, endings=(), **ranges):
    def params(shape):
        rng = np.random.default_rng(0)
        return {key: rng.uniform(*ends, shape + endings) for key, ends in ranges.items()}

    return Subject(name, build, params)


def normal(loc, options):
    return nd.Normal(loc, np.ones(1), **options)


def bounded(family, inner):
    return lambda p, low, high, **options: family(inner(p, options), low, high, **options)


def poisson(rate, options):
    return nd.Poisson(rate, **options)


def inflated(p, gate, **options):
    return nd.ZeroInflated(poisson(p, options), gate, **options)


def mixture(p, logits, **options):
    weights = nd.Categorical(logits=logits, **options)
    return nd.MixtureSameFamily(weights, normal(p, options), **options)


def unlike(logits, **options):
    parts = [nd.Normal(-1.0, 2.0, **options), nd.Exponential(2.0, **options)]
    return nd.Mixture(parts, logits=logits, **options)


def copula(family, *df):
    def build(p, **options):
        marginals = [normal(p, options), nd.Exponential(2.0, **options)]
        return family(marginals, *df, [[1.0, 0.5], [0.5, 1.0]], **options)

    return build


def independent(p, **options):
    return nd.Independent(normal(p, options), 1, **options)


def transformed(p, **options):
    return nd.TransformedDistribution(normal(p, options), nd.ExpTransform(), **options)


WINDOW = {"p": (1, 3), "low": (0, 1), "high": (3, 5)}
SUBJECTS = [
    *map(univariate, CASES),
    *map(multivariate, MULTIVARIATE),
    wrapper("Truncated-real", bounded(nd.Truncated, normal), **WINDOW),
    wrapper("Truncated-counts", bounded(nd.Truncated, poisson), **WINDOW),
    wrapper("Censored-real", bounded(nd.Censored, normal), **WINDOW),
    wrapper("ZeroInflated-counts", inflated, p=(1, 3), gate=(0.1, 0.9)),
    wrapper("MixtureSameFamily-real", mixture, (2,), p=(1, 3), logits=(-1, 1)),
    wrapper("Mixture-real", unlike, (2,), logits=(-1, 1)),
    wrapper("GaussianCopula-vector", copula(nd.GaussianCopula), p=(1, 3)),
    wrapper("StudentTCopula-vector", copula(nd.StudentTCopula, 4.0), p=(1, 3)),
    wrapper("Independent-real", independent, (2,), p=(1, 3)),
    wrapper("TransformedDistribution-real", transformed, p=(1, 3)),
]


KINDS = (
    *REPRESENTATIVE,
    "Dirichlet-concentration",
    *(s.name for s in SUBJECTS if "-real" in s.name),
)
"""Enough for a test of what all families share."""


def over_subjects(*usual, keep=lambda subject: True, in_ci=None):
    """All but the `usual` wait for CI. Given `in_ci`, the rest wait for the whole matrix."""

    def marks(name):
        waits = name in {case.name for case in CASES if not case.in_ci}
        waits |= name.endswith("Copula-vector")
        in_run = not waits if in_ci is None else name in in_ci
        slow = pytest.mark.exhaustive if in_run else pytest.mark.matrix
        return [] if name in usual else [slow]

    subjects = [pytest.param(s, id=s.name, marks=marks(s.name)) for s in filter(keep, SUBJECTS)]
    return pytest.mark.parametrize("subject", subjects)
