"""The gradients and likelihoods of multivariate laws inside `@njit`, and the families' draws."""

import numpy as np
import pytest
from numba import njit
from numba.core.errors import TypingError
from scipy import stats

import numbadist as nd
from tests.fit import assert_fits
from tests.in_kernel.test_arrays import agrees, assert_same

LOC, COV = np.array([1.0, -2.0, 0.0]), np.array([[2, 0.5, -0.3], [0.5, 1, 0.2], [-0.3, 0.2, 0.7]])
WEIGHTS = np.array([2.0, 0.5, 1.0, 0.0])


@njit
def gradients(d, x, weights):
    return d.grad_log_prob(x[0]), d.log_likelihood_and_grad(x, weights)


def check_gradients(d, outside):
    """In the support, outside it and at NaN, which a weight of 0 drops."""
    x = d.sample(4, rng=0).astype(float)
    x[3] = np.nan
    agrees(gradients, d, x, WEIGHTS, rtol=1e-12)
    x[0] = outside
    agrees(gradients, d, x, WEIGHTS, rtol=1e-12)
    assert np.isnan(gradients(d, x[::-1].copy(), WEIGHTS)[0][0]).all()


def test_dirichlet():
    check_gradients(nd.Dirichlet([0.5, 1.0, 300.0]), 0.5)
    invalid = nd.Dirichlet([1.0, -1.0], validate_args=False)
    agrees(gradients, invalid, np.full((4, 2), 0.7), WEIGHTS)
    with pytest.raises(ValueError, match="x must end in the shape of an event"):
        gradients(invalid, np.ones((4, 3)), WEIGHTS)
    with pytest.raises(ValueError, match="the weights must broadcast"):
        gradients(invalid, np.ones((3, 2)), WEIGHTS)


def test_a_stack_of_events_in_any_layout_and_precision():
    @njit
    def results(d, x):
        return d.log_prob(x), d.log_likelihood(x), d.log_likelihood_and_grad(x, np.arange(3))

    d = nd.Dirichlet(np.array([2, 3], np.float32))
    agrees(results, d, np.asfortranarray(d.sample((2, 3), rng=0)), rtol=1e-6)


@pytest.mark.parametrize("way", ["covariance_matrix", "precision_matrix", "scale_tril"])
def test_multivariate_normal(way):
    matrix = np.tril(COV) if way == "scale_tril" else COV
    check_gradients(nd.MultivariateNormal(LOC, **{way: matrix}), np.inf)


def test_two_forms_unify_but_have_no_gradient():
    def chosen(flag, first, second):
        d = first if flag else second
        return d.mean.copy()  # Python may copy a shorter ending into each branch

    def gradient(flag, first, second):
        d = first if flag else second
        return d.grad_log_prob(LOC)

    laws = nd.MultivariateNormal(LOC, COV), nd.MultivariateNormal(-LOC, None, COV, dtype="f4")
    assert_same(njit(chosen)(False, *laws), -LOC)
    with pytest.raises(TypingError, match="needs to know which parameters were given"):
        njit(gradient)(True, *laws)


@njit
def lkj(dim, concentration, states):
    d = nd.LKJCholesky(dim, concentration)
    x = np.empty((states.size, dim, dim))
    for i in range(states.size):
        for (j, k), entry in np.ndenumerate(d.sample(states[i])):
            x[i, j, k] = entry
    return x, (d.log_prob(x), d.entropy(), d.mean, d.variance, d.mode)


def test_lkj_cholesky():
    d, states = nd.LKJCholesky(4, 1.5), nd.default_rng(0).states(20_000)
    check_gradients(d, 0.5)
    x, members = lkj(4, 1.5, states)
    assert_same(members, (d.log_prob(x), d.entropy(), d.mean, d.variance, d.mode), 1e-11)
    assert d.support.check(x).all()
    assert_fits(np.einsum("ij,ij->i", x[:, 2], x[:, 3]), stats.beta(2.5, 2.5, -1, 2))
    x, members = lkj(2, -1.0, states[:1])
    assert all(np.isnan(result).all() for result in (x, *members))
    with pytest.raises(ValueError, match="dim must be an integer from 2"):
        lkj(1, 1.0, states)


@njit
def multinomial(n, logits, states):
    d = nd.Multinomial(n, logits=logits)
    x = np.empty((states.size, logits.size), np.int64)
    for i in range(states.size):
        for j, count in enumerate(d.sample(states[i])):
            x[i, j] = count
    return x, (d.log_prob(x), d.entropy(), d.mean, d.variance, d.probs)


@pytest.mark.parametrize("n", [6, 1000])
def test_multinomial(n):
    logits, states = np.array([0.5, -np.inf, 2.0, -1.0, -np.inf]), nd.default_rng(0).states(20_000)
    d, (x, members) = nd.Multinomial(n, logits=logits), multinomial(n, logits, states)
    assert_same(members, (d.log_prob(x), d.entropy(), d.mean, d.variance, d.probs))
    assert np.isfinite(members[0]).all()
    assert_fits(x[:, 0] + x[:, 3], stats.binom(n, d.probs[0] + d.probs[3]))
    check_gradients(d, 1.0)
    check_gradients(nd.Multinomial(n, [1.0, 0.0, 3.0]), 0.5)
    x, members = multinomial(-1, logits, states[:1])
    assert (x == np.iinfo(np.int64).min).all()
    assert all(np.isnan(result).all() for result in members)
