"""One case for each form of each univariate family. The contract suite fails if one is missing."""

import functools

import pytest

from tests.cases import continuous, counts, elementary, ratios, rows
from tests.cases.case import TAILS as TAILS

CASES = [*elementary.CASES, *continuous.CASES, *ratios.CASES, *counts.CASES, *rows.CASES]


def _marks(case, always=False, compiles=False):
    """The representative cases get every test, and the others' wait for a longer run.

    A test that runs `always` takes each family's first form too, at its first point. One that
    `compiles` costs seconds for each family, so CI leaves its other cases to the whole matrix.
    """
    if case.representative or (always and case.is_first_form):
        return []
    return [pytest.mark.matrix if compiles or not case.in_ci else pytest.mark.exhaustive]


def over_cases(keep=lambda case: True, **cost):
    cases = [pytest.param(c, id=c.name, marks=_marks(c, **cost)) for c in filter(keep, CASES)]
    return pytest.mark.parametrize("case", cases)


def over_cases_in_ci(keep=lambda case: True, every_family=False, usual=()):
    """For a test that compiles, and is so slow that only the `usual` cases run by default."""

    def marks(case):
        in_ci = case.representative or (every_family and case.is_first_form and case.in_ci)
        return (
            [] if case.name in usual else [pytest.mark.exhaustive if in_ci else pytest.mark.matrix]
        )

    cases = [pytest.param(c, id=c.name, marks=marks(c)) for c in filter(keep, CASES)]
    return pytest.mark.parametrize("case", cases)


over_cases_on_cuda = functools.partial(over_cases_in_ci, usual=("Normal-scale",))


def over_points(keep=lambda case: True, extremes=False, always=False):
    pairs = [
        pytest.param(case, params, id=f"{case.name}-{i}", marks=_marks(case, always and i == 0))
        for case in filter(keep, CASES)
        for i, params in enumerate(case.points + case.extremes * extremes)
    ]
    return pytest.mark.parametrize(("case", "params"), pairs)


def has_tails(case):
    return "cdf" not in case.lacks


def is_continuous(case):
    return not case.discrete
