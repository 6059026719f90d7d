"""Sums that should be 1, and matrices that should be symmetric, allow for rounding and no more."""

import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_allclose

import numbadist as nd
from numbadist import constraints

K = 50_000


def softmax(logits, add):
    weights = np.exp(np.float32(logits))
    return weights / add(weights)


def naive(x):
    return np.cumsum(x)[-1]


NORMAL = np.random.default_rng(0).normal(0, 2, K)
SHARES = {
    "pairwise": softmax(NORMAL, np.sum),
    "naive": softmax(NORMAL, naive),
    "naive, even": softmax(np.full(K, -2.3), naive),
    "naive, every small term lost": softmax(np.r_[0, np.full(K - 1, -16.7)], naive),
    "naive, every small term doubled": softmax(np.r_[0, np.full(K - 1, -16.6)], naive),
    "large logits": np.exp(np.float32([200, 201, 199]) - np.float32(201.40760596)),
    "float16": np.float16([1, 1, 1]) / np.float16(3),
}
HELD = {"as made": lambda x: x, "widened": np.float64, "in a list": np.ndarray.tolist}


def verdicts(x):
    size, rng = len(x), nd.default_rng(0)

    def runs(call, *arguments, **options):
        try:
            call(*arguments, **options)
        except ValueError:
            return False
        return True

    laws = {
        "Dirichlet": nd.Dirichlet(np.full(size, 2.0)),
        "float32 Dirichlet": nd.Dirichlet(np.full(size, 2, np.float32)),
        "LogisticNormal": nd.LogisticNormal(np.zeros(size - 1), 1.0),
        "relaxed": nd.RelaxedOneHotCategorical(0.5, logits=np.zeros(size)),
    }
    return {name: bool(np.isfinite(d.log_prob(x))) for name, d in laws.items()} | {
        "simplex": bool(constraints.simplex.check(x)),
        "choice": runs(rng.choice, size, 3, p=x),
        "multinomial": runs(rng.multinomial, 3, np.append(x, np.zeros_like(x, shape=1))),
    }


@pytest.mark.parametrize("held", HELD)
@pytest.mark.parametrize("name", SHARES)
def test_rounded_shares_are_in_the_simplex(name, held):
    found = verdicts(HELD[held](SHARES[name]))
    assert all(found.values()), found


@pytest.mark.parametrize(
    "x",
    [
        pytest.param(SHARES["pairwise"] * np.float32(1.01), id="1% in float32"),
        pytest.param(np.float32([0.3, 0.3, 0.401]), id="0.1% of three in float32"),
        pytest.param(np.full(K, 1.00001 / K), id="1e-5 in float64"),
        pytest.param(np.full(2**20, 1.01 / 2**20, np.float32), id="1% of a million"),
    ],
)
def test_wrong_shares_are_not(x):
    found = verdicts(x)
    assert not any(found.values()), found


def test_each_vector_is_judged_alone():
    x = np.asfortranarray([SHARES["naive, even"], np.full(K, 1.00001 / K), np.full(K, 1 / K)])
    assert constraints.simplex.check(x).tolist() == [True, False, True]
    assert np.isfinite(nd.Dirichlet(np.ones(K)).log_prob(x)).tolist() == [True, False, True]


def test_the_density_of_rounded_shares_is_near_that_of_exact_ones():
    x, d = np.float64(SHARES["naive"]), nd.Dirichlet(np.full(K, 2.0))
    assert_allclose(d.log_prob(x), d.log_prob(x / x.sum()), atol=2 * K * abs(x.sum() - 1))


def test_the_last_category_does_not_take_the_rounding_of_the_others():
    p = np.append(SHARES["naive, every small term doubled"], np.float32(0))
    assert p.sum(dtype=float) < 0.999
    assert nd.default_rng(0).multinomial(10**6, p)[-1] == 0
    assert nd.default_rng(0).multinomial(10**9, [1 - 2.0**-20, 0.0])[-1] > 800


@pytest.mark.exhaustive
def test_compiled_code_has_the_same_simplex():
    d, x = nd.Dirichlet(np.full(K, 2.0)), SHARES["naive, every small term lost"]
    log_prob = njit(lambda d, x: d.log_prob(x))
    assert_allclose(log_prob(d, x), d.log_prob(x), rtol=1e-12)
    assert log_prob(d, x * np.float32(1.01)) == -np.inf


@pytest.mark.parametrize("held", HELD)
def test_unit_rows(held):
    d = nd.LKJCholesky(300, 1.0)
    x = d.sample(rng=0, dtype=np.float32)
    x /= np.sqrt(np.cumsum(x * x, axis=1)[:, -1:])
    for factor, valid in ((1, True), (1.001, False)):
        value = HELD[held](x * np.float32(factor))
        assert constraints.corr_cholesky.check(value) == valid
        assert np.isfinite(d.log_prob(value)) == valid


@pytest.mark.parametrize(
    ("size", "dtype", "skew", "valid"),
    [
        (3, np.float64, 9e-6, True),
        (3, np.float32, 3e-5, False),
        (600, np.float32, 3e-5, True),
        (600, np.float64, 3e-5, False),
        (600, np.float32, 1e-3, False),
    ],
)
def test_symmetry(size, dtype, skew, valid):
    matrix = np.eye(size, dtype=dtype)
    matrix[0, 1], matrix[1, 0] = 0.1, 0.1 + skew
    for constraint in (constraints.symmetric, constraints.positive_definite):
        assert constraint.check(matrix) == valid
    unchecked = nd.MultivariateNormal(np.zeros(size), matrix, validate_args=False)
    assert np.isfinite(unchecked.entropy()) == valid
    assert np.isfinite(nd.Wishart(size + 2.0, np.eye(size)).log_prob(matrix)) == valid


def test_a_dirichlet_is_fitted_to_float32_shares():
    weights = np.asfortranarray(np.random.default_rng(0).gamma(2.0, size=(50, 5000)), np.float32)
    fit = nd.Dirichlet.fit(weights / weights.sum(1, keepdims=True))
    assert fit.params["concentration"].mean() == pytest.approx(2.0, rel=0.1)
