"""`ExpRelaxedCategorical` is the log of its sibling, and goes on where that underflows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd


@pytest.mark.parametrize("probs", [[0.2, 0.5, 0.3], [0.4, 0.0, 0.6]])
def test_it_is_the_log_of_a_relaxed_vector(probs):
    d, sibling = nd.ExpRelaxedCategorical(0.7, probs), nd.RelaxedOneHotCategorical(0.7, probs)
    (x, pull), (shares, pull_shares) = d.rsample_vjp(6, rng=0), sibling.rsample_vjp(6, rng=0)
    assert_allclose(np.exp(x), shares, rtol=1e-13, atol=1e-300)
    jacobian = np.where(x > -np.inf, x, 0).sum(-1)
    assert_allclose(d.log_prob(x), sibling.log_prob(shares) + jacobian, rtol=1e-12)
    upstream = np.cos(shares)
    for name, expected in pull_shares(upstream).items():
        assert_allclose(pull(upstream * shares)[name], expected, rtol=1e-10)


def test_a_low_temperature_only_changes_the_scale():
    cold, warm = (nd.ExpRelaxedCategorical(t, logits=[0.0, 1.0, -2.0]) for t in (1e-8, 1.0))
    expected = warm.log_prob(warm.sample(6, rng=0)) + 2 * np.log(1e-8)
    assert_allclose(cold.log_prob(cold.sample(6, rng=0)), expected, rtol=1e-13)
    assert_array_equal(warm.log_prob([[0, -np.inf, -1], [0, np.inf, -1]]), -np.inf)
