"""The catalogue keeps the contract of the other families."""

import inspect

import pytest
from hypothesis import given, is_hypothesis_test, settings
from hypothesis import strategies as st

from tests.cases.case import Case
from tests.catalogue.cases import FAMILIES, points_of
from tests.families import test_contract as contract

IN_CI = ("Burr",)
INTEGRATE_EACH_DRAW = "Hypatia", "WalleniusNoncentralHypergeometric"
CHECKS = [
    "test_shapes_and_support_of_draws",
    "test_dtypes_follow_numpy",
    "test_quantiles_invert_tails",
    "test_nan_in_gives_nan_out",
    "test_gradients_match_finite_differences",
    "test_likelihood_is_the_sum_of_its_terms",
    "test_a_weight_of_zero_drops_an_impossible_value",
    "test_pullback_is_the_derivative_at_a_fixed_quantile",
    "test_a_failed_call_changes_nothing",
    "test_is_immutable",
    "test_copies",
]
STRATEGIES = {
    "data": st.data(),
    "seed": contract.SEEDS,
    "lead": st.sampled_from([(), (0,), (3,), (2, 1)]),
    "weighted": st.booleans(),
}


def briefly(check):
    """With fewer examples, as each may take hundreds of integrals."""
    if not is_hypothesis_test(check):
        return check
    inner = check.hypothesis.inner_test
    drawn = {name: STRATEGIES[name] for name in list(inspect.signature(inner).parameters)[1:]}
    return settings(max_examples=6)(given(**drawn)(inner))


def case_of(name):
    """Any mix of parameters within 3% of the typical ones."""
    family, ranges = FAMILIES[name], {}
    for key, value in zip(family.arg_constraints, points_of(name)[0], strict=True):
        room = 0.03 * (abs(value) or 1)
        ranges[key] = (value, value + 2) if isinstance(value, int) else (value - room, value + room)
    return Case(family, ranges, None, None, [], [], [])


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(n, marks=pytest.mark.exhaustive if n in IN_CI else pytest.mark.matrix)
        for n in FAMILIES
    ],
)
def test_contract(name):
    case = case_of(name)
    for check in (getattr(contract, title) for title in CHECKS):
        needs_a_density = "pullback" in check.__name__ or "invert" in check.__name__
        if not (
            (case.family._has_atom and needs_a_density)
            or (case.discrete and "pullback" in check.__name__)
        ):
            briefly(check)(case=case)
    # Where each draw takes integrals of its own, a few must do.
    contract.test_out_is_filled_and_returned(case, 5 if name in INTEGRATE_EACH_DRAW else 700)
