"""gradcheck follows a wrapper's dotted names to its inner parameters."""

import pytest

import numbadist as nd
from tests.wrapper_cases import DIFFERENTIABLE

QUICK = ("mixture of vectors", "reversed", "simplex")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.exhaustive] * (name not in QUICK))
        for name in DIFFERENTIABLE
    ],
)
def test_wrappers_pass(name):
    d = DIFFERENTIABLE[name]()
    assert nd.gradcheck(d, d.sample(3, rng=0))


@pytest.mark.parametrize("name", ["mixture of vectors", "reversed"])
def test_a_wrong_inner_gradient_is_named(name, monkeypatch):
    d = DIFFERENTIABLE[name]()
    x = d.sample(3, rng=0)
    gradient = d.grad_log_prob(x)
    key = list(gradient)[-2]
    monkeypatch.setattr(d, "grad_log_prob", lambda x: {key: 1.001 * gradient[key]})
    with pytest.raises(AssertionError, match=key):
        nd.gradcheck(d, x)
