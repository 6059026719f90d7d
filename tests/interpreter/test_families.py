"""Each family's kernels give the interpreter's bits. The engine "both" compares them."""

import numpy as np
import pytest

from tests.cases import CASES
from tests.cuda.everything import every_result

pytestmark = pytest.mark.engine("both")
ODD_VALUES = [0.0, -0.0, -1.0, 0.5, 1.0, 3.0, 1e-30, 1e30, np.inf, -np.inf, np.nan]
LEVELS = [0.0, 1e-300, 1e-20, 0.31, 0.5, 0.77, 1 - 1e-12, 1.0, np.nan]


def hard_laws(case):
    """Laws with arrays for parameters, on both sides of every switch of algorithm."""
    for params in case.points + case.extremes:
        arrays = {name: np.stack([value] * 2) for name, value in params.items()}
        yield case.family(
            **{k: params[k] if a.dtype.kind in "uO" else a for k, a in arrays.items()}
        ).expand(2)


def values_for(d):
    draws = d.sample(6, rng=1)
    return np.concatenate(
        [draws, np.stack([ODD_VALUES] * 2, -1).astype(np.result_type(draws, 1.0))]
    )


def over_cases(in_ci):
    def marks(case):
        if case.representative and in_ci:
            return []
        first_form = tuple(case.ranges) == case.family._FORMS[0].names
        usual = first_form if in_ci else case.representative
        return [pytest.mark.exhaustive if usual else pytest.mark.matrix]

    return pytest.mark.parametrize(
        "case", [pytest.param(c, id=c.name, marks=marks(c)) for c in CASES]
    )


@over_cases(in_ci=True)
@pytest.mark.filterwarnings("ignore:.*int64:RuntimeWarning")
def test_draws_and_the_fused_likelihood(case):
    for d in hard_laws(case):
        x = values_for(d)
        total, _ = d.log_likelihood_and_grad(x[:6])
        assert not np.isnan(total)
        d.log_likelihood_and_grad(x)


@over_cases(in_ci=False)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_method(case, dtype):
    assert every_result(case, dtype, "cpu")


@over_cases(in_ci=False)
@pytest.mark.filterwarnings("ignore:.*int64:RuntimeWarning")
def test_far_tails_and_extreme_parameters(case):
    for d in hard_laws(case):
        x = values_for(d)
        assert not np.isnan(d.log_prob(x)[:6]).any()
        for name in {"log_cdf", "sf"} - set(case.lacks):
            getattr(d, name)(x)
        for name in {"icdf", "isf"} - set(case.lacks):
            getattr(d, name)(np.array(LEVELS)[:, None])
