"""`gradcheck` takes wrappers, and tells a right gradient from a wrong one."""

import pytest

import numbadist as nd
from numbadist import Normal
from tests.wrapper_cases import DIFFERENTIABLE


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_wrappers_pass(name):
    d = DIFFERENTIABLE[name]()
    assert nd.gradcheck(d, d.sample(8, rng=0))


def test_a_wrong_inner_gradient_fails():
    class Wrong(Normal):
        def grad_log_sf(self, x):
            return super().grad_log_cdf(x)

    assert nd.gradcheck(nd.Censored(Normal(), high=1), [0.0, 1.0])
    with pytest.raises(AssertionError, match=r"Censored: the gradient for 'd\."):
        nd.gradcheck(nd.Censored(Wrong(), high=1), [0.0, 1.0])
