"""One case for each form of each univariate family. The contract suite fails if one is missing."""

import pytest

from tests.cases import continuous, counts, elementary, ratios
from tests.cases.case import TAILS as TAILS

CASES = [*elementary.CASES, *continuous.CASES, *ratios.CASES, *counts.CASES]

# Between them, these use every part of the engines.
REPRESENTATIVE = {
    "Normal-scale",
    "ComplexNormal-scale",
    "Gamma-rate",
    "Poisson-rate",
    "DiscreteUniform-high",
    "Categorical-logits",
}


def over_cases(keep=lambda case: True, matrix=False):
    """A `matrix` test is slow to compile, so most of its cases run only under `-m exhaustive`."""
    cases = [
        pytest.param(
            case,
            id=case.name,
            marks=[pytest.mark.exhaustive] * (matrix and case.name not in REPRESENTATIVE),
        )
        for case in filter(keep, CASES)
    ]
    return pytest.mark.parametrize("case", cases)


def over_points(keep=lambda case: True, extremes=False):
    pairs = [
        pytest.param(case, params, id=f"{case.name}-{i}")
        for case in filter(keep, CASES)
        for i, params in enumerate(case.points + case.extremes * extremes)
    ]
    return pytest.mark.parametrize(("case", "params"), pairs)


def has_tails(case):
    return "cdf" not in case.lacks


def is_continuous(case):
    return not case.discrete
