"""One case for each form of each univariate family. The contract suite fails if one is missing."""

import pytest

from tests.cases import continuous, counts, elementary, ratios
from tests.cases.case import TAILS as TAILS

CASES = [*elementary.CASES, *continuous.CASES, *ratios.CASES, *counts.CASES]


def _marks(case, always):
    """Unless a test is run `always`, most of its cases wait for `-m exhaustive`."""
    first_form = tuple(case.ranges) == case.family._FORMS[0].names
    return [] if case.representative or (always and first_form) else [pytest.mark.exhaustive]


def over_cases(keep=lambda case: True, always=False):
    cases = [pytest.param(c, id=c.name, marks=_marks(c, always)) for c in filter(keep, CASES)]
    return pytest.mark.parametrize("case", cases)


def over_cases_on_cuda(keep=lambda case: True):
    """CUDA kernels are slower still to compile, so only two cases run by default."""
    usual = ("Normal-scale", "Poisson-rate")
    cases = [
        pytest.param(c, id=c.name, marks=[] if c.name in usual else [pytest.mark.exhaustive])
        for c in filter(keep, CASES)
    ]
    return pytest.mark.parametrize("case", cases)


def over_points(keep=lambda case: True, extremes=False, always=False):
    pairs = [
        pytest.param(case, params, id=f"{case.name}-{i}", marks=_marks(case, always))
        for case in filter(keep, CASES)
        for i, params in enumerate(case.points + case.extremes * extremes)
    ]
    return pytest.mark.parametrize(("case", "params"), pairs)


def has_tails(case):
    return "cdf" not in case.lacks


def is_continuous(case):
    return not case.discrete
