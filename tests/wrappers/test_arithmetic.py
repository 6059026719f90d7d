"""Arithmetic on a law gives the law of that function of a draw."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose

import numbadist as nd

A = np.array([2.0, 3.0])
FUNCTIONS = {
    "affine": lambda x: A * x + 1,
    "subtracted": lambda x: 1 - (x - np.uint8(3)),
    "negated": lambda x: -x / 3,
    "reciprocal": lambda x: A / +x,
    "power": lambda x: (x - 2) ** 2 * [1, 2],
    "magnitude": lambda x: abs(np.log(x)),
    "root": lambda x: np.exp(np.sqrt(np.float64(2) * x)),
}


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_draws_and_tails(function):
    base = nd.Gamma([2.5, 1.0], 2.0)
    d = function(base)
    draws = d.sample(4000, rng=0)
    assert_allclose(draws, function(base.sample(4000, rng=0)), 1e-14)
    assert_allclose((draws <= d.icdf(0.3)).mean(0), 0.3, atol=0.025)
    assert d.base_dist is base


def test_the_parameters_of_each_operation_have_gradients():
    gradient = (2 * nd.Normal() + 1).grad_log_prob(0.4)
    want = nd.Normal(1.0, 2.0).grad_log_prob(0.4)
    assert_allclose(gradient["transforms.0.scale"], want["scale"])
    assert_allclose(gradient["transforms.1.loc"], want["loc"])


def test_the_precision_and_the_generator_are_kept():
    first, second = (1 / (2 * nd.Normal(np.float32(1), rng=3) - 1) for _ in range(2))
    assert first.sample().dtype == first.log_prob(1.0).dtype == np.float32
    assert second.sample() != second.sample() == first.sample()


def test_a_lazy_operand_gives_a_lazy_law():
    d = nd.Normal() ** 2 - da.from_array(A)
    assert_allclose(d.cdf(0.0).compute(), nd.Chi2(1.0).cdf(A), 1e-13)


def test_counts():
    assert_allclose((nd.Poisson(2.0) / 4 + 1).prob(1.75), nd.Poisson(2.0).prob(3))
    with pytest.raises(ValueError, match="only by a power of 2"):
        nd.Poisson(2.0) / 10


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda d: d + d, TypeError, "not both"),
        (np.sin, TypeError, "sin"),
        (lambda d: d * "2", TypeError, "numeric"),
        (lambda d: 0 * d, ValueError, "scale"),
        (np.sqrt, ValueError, "outside the domain"),
    ],
)
def test_refusals(function, error, message):
    with pytest.raises(error, match=message):
        function(nd.Normal())
