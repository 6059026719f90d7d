"""Each family's kernels give the interpreter's bits. The engine "both" compares them."""

import numpy as np
import pytest

import numbadist as nd
from numbadist._core.parametric import Parametric
from numbadist._registry import built_ins
from tests.cases import CASES, over_cases_in_ci
from tests.cases.case import REPRESENTATIVE
from tests.cuda.everything import every_result
from tests.families.multivariate import cases as multivariate

pytestmark = pytest.mark.engine("both")
ODD_VALUES = [0.0, -0.0, -1.0, 0.5, 1.0, 3.0, 1e-30, 1e30, np.inf, -np.inf, np.nan]
LEVELS = [0.0, 1e-300, 1e-20, 0.31, 0.5, 0.77, 1 - 1e-12, 1.0, np.nan]


def hard_laws(case):
    """Laws with arrays for parameters, on both sides of every switch of algorithm."""
    for params in case.points + case.extremes:
        arrays = {name: np.stack([value] * 2) for name, value in params.items()}
        # Only a Python number may be as large as 2⁶³.
        yield case.family(
            **{k: params[k] if a.dtype.kind in "uO" else a for k, a in arrays.items()}
        )


def values_for(d):
    draws = d.sample(6 if d.batch_shape else (6, 2), rng=1)
    return np.concatenate(
        [draws, np.stack([ODD_VALUES] * 2, -1).astype(np.result_type(draws, 1.0))]
    )


@over_cases_in_ci(every_family=True, usual=REPRESENTATIVE)
@pytest.mark.filterwarnings("ignore:.*int64:RuntimeWarning")
def test_draws_and_the_fused_likelihood(case):
    for d in hard_laws(case):
        x = values_for(d)
        total, _ = d.log_likelihood_and_grad(x[:6])
        assert not np.isnan(total)
        d.log_likelihood_and_grad(x)


@over_cases_in_ci()
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_method(case, dtype):
    assert every_result(case, dtype, "cpu")


@over_cases_in_ci()
@pytest.mark.filterwarnings("ignore:.*int64:RuntimeWarning")
def test_far_tails_and_extreme_parameters(case):
    for d in hard_laws(case):
        x = values_for(d)
        assert not np.isnan(d.log_prob(x)[:6]).any()
        for name in {"log_cdf", "sf"} - set(case.lacks):
            getattr(d, name)(x)
        for name in {"icdf", "isf"} - set(case.lacks):
            getattr(d, name)(np.array(LEVELS)[:, None])


@pytest.mark.exhaustive
@multivariate.over_cases()
def test_draws_and_the_likelihood_of_vectors(case):
    d = case.make((2,))
    total, _ = d.log_likelihood_and_grad(d.sample(5, rng=0))
    assert np.isfinite(total)


def test_every_registered_family_has_a_case():
    assert {case.family for case in CASES + multivariate.CASES} == set(
        built_ins(Parametric).values()
    ) - set(built_ins(nd.Family).values())
