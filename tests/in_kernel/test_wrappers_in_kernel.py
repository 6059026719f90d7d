"""Wrappers and arithmetic on laws under `@njit`, against the same laws in Python."""

import numba
import numpy as np
import pytest
from numba.core.errors import TypingError
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from tests.wrapper_cases import CASES

QUICK = {"truncated tail", "hurdle"}
PASSED = (
    *("truncated tail", "hurdle", "truncated narrow", "censored counts", "one mixture"),
    *("scaled inflated", "warped window", "unlike"),
)


@numba.njit
def members(d, x, state):
    draws = np.empty(4000)
    for i in range(draws.size):
        draws[i] = d.sample(state)
    values = d.log_prob(x), d.log_sf(x), d.icdf(0.3)
    return values, d.grad_log_prob(x), draws


def as_fields(gradient):
    """A vector's entries are fields of their own."""
    found = {}
    for name, g in gradient.items():
        for index in np.ndindex(g.shape):
            found["_".join([*name.split("."), *map(str, index)])] = g[index]
    return found


@pytest.mark.parametrize(
    "name", [n if n in QUICK else pytest.param(n, marks=pytest.mark.exhaustive) for n in PASSED]
)
def test_a_wrapper_that_is_passed_in(name):
    d = CASES[name]()
    x = float(d.icdf(0.8))
    values, gradient, draws = members(d, x, nd.default_rng(0).states(1)[0])
    assert_allclose(values, [d.log_prob(x), d.log_sf(x), d.icdf(0.3)], rtol=1e-12)
    expected = as_fields(d.grad_log_prob(x))
    if name == "one mixture":  # its components share a scale
        shared = [expected.pop(f"component_distribution_scale_{k}") for k in range(3)]
        expected["component_distribution_scale"] = sum(shared)
    for field, found in gradient._asdict().items():
        assert found == pytest.approx(expected.pop(field, 0.0), rel=1e-9, abs=1e-13), field
    assert not expected
    assert d.support.check(draws).all()
    edges = d.icdf([0.05, 0.3, 0.6, 0.9])
    seen, law = (draws[:, None] <= edges).sum(0), stats.binom(draws.size, d.cdf(edges))
    assert np.minimum(law.cdf(seen), law.sf(seen - 1)).min() > 1e-6


def test_wrappers_that_are_built_there():
    @numba.njit
    def densities(loc, x, weights):
        normal = nd.Normal(loc, 2.0)
        window = nd.Truncated(normal, low=0, high=3) if loc > 0 else nd.Truncated(normal, 0.5, 3.0)
        steps = nd.AffineTransform(1.0, -2.0), nd.ExpTransform()
        return (
            window.log_prob(x),
            nd.Censored(normal, high=x).log_prob(x),
            nd.ZeroInflated(nd.Exponential(loc), 0.25).log_prob(x),
            nd.TransformedDistribution(normal, steps).log_prob(x),
            nd.Mixture((normal, nd.Exponential(1.0)), weights).log_prob(x),
            nd.Mixture((normal, nd.Exponential(1.0)), logits=(0, loc)).log_prob(x),
            nd.Mixture((normal, nd.Exponential(1.0))).log_prob(x),
            (3 - np.exp(normal) / 2).log_prob(x),
            (normal**2).log_prob(x),
        )

    normal, other, x = stats.norm(1.5, 2), stats.expon.pdf(1.2), 1.2
    expected = [
        stats.truncnorm.pdf(x, -0.75, 0.75, 1.5, 2),
        normal.sf(x),
        0.75 * stats.expon.pdf(x, scale=1 / 1.5),
        stats.lognorm.pdf(x, 4, scale=np.exp(-2)),
        0.25 * normal.pdf(x) + 0.75 * other,
        (normal.pdf(x) + np.exp(1.5) * other) / (1 + np.exp(1.5)),
        (normal.pdf(x) + other) / 2,
        2 * stats.lognorm.pdf(2 * (3 - x), 2, scale=np.exp(1.5)),
        (normal.pdf(x**0.5) + normal.pdf(-(x**0.5))) / (2 * x**0.5),
    ]
    assert_allclose(np.exp(densities(1.5, x, np.array([1.0, 3.0]))), expected, rtol=1e-13)
    assert np.isnan(densities(np.nan, x, np.ones(2))).all()
    for weights in [1.0, -1.0], [0.0, 0.0], [1.0], [1.0, 1.0, 1.0]:
        assert np.isnan(densities(1.5, x, np.array(weights))[4])


def test_invalid_arguments_give_nan():
    @numba.njit
    def densities(low, gate, scale):
        normal = nd.Normal(0.0, 1.0)
        return (
            nd.Truncated(normal, low, 1.0).log_prob(5.0),
            nd.ZeroInflated(normal, gate).log_prob(0.0),
            (scale * normal).log_prob(0.0),
            np.log(nd.Uniform(scale - 1.0, 9.0)).log_prob(0.0),
        )

    assert not np.isnan(densities(0.0, 0.5, 1.0)).any()
    assert np.isnan(densities(2.0, 1.5, 0.0)).all()


def test_a_batch_of_wrappers():
    @numba.njit
    def likelihood(loc, x, passed):
        d = nd.Truncated(nd.Normal(loc, 2.0), -1.0, 3.0)
        return d.log_likelihood_and_grad(x), d.log_prob(x), passed[1].log_prob(x[1])

    loc, x = np.array([0.0, 1.0]), np.array([0.5, 1.5])
    d = nd.Truncated(nd.Normal(loc, 2.0), -1.0, 3.0)
    (total, gradient), each, one = likelihood(loc, x, d)
    expected, by = d.log_likelihood_and_grad(x)
    assert_allclose([total, *each, one], [expected, *d.log_prob(x), d.log_prob(x)[1]], rtol=1e-14)
    for name, found in by.items():
        assert_allclose(getattr(gradient, name.replace(".", "_")), found, rtol=1e-13, strict=True)


SHIFTED = 2 * nd.Normal(1.0, 3.0) + 1


def test_a_global_wrapper_its_closed_forms_and_its_tail_gradients():
    found = numba.njit(lambda: (SHIFTED.mean, SHIFTED.stddev, SHIFTED.grad_log_sf(9.0)))()
    assert_array_equal(found[:2], [3, 6])
    assert_allclose(found[2], list(SHIFTED.grad_log_sf(9.0).values()), rtol=1e-14)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: nd.Truncated(nd.Normal(), 0.0).mean, "Truncated has no mean"),
        (lambda: nd.Truncated(1.0, 0.0), "a univariate law is needed"),
        (lambda: nd.Truncated(nd.Categorical(np.ones(2)), 0), "cannot wrap a Categorical"),
        (lambda: nd.Truncated(nd.Normal(), 0, rng=1), "not rng="),
        (lambda: nd.Independent(nd.Normal(), 0), "Independent cannot be built"),
        (lambda: nd.Mixture((nd.Normal(),), (1, 2)), "a tuple of 1 numbers"),
        (lambda: nd.Normal() + nd.Normal(), "add takes a law and a real number"),
        (lambda: nd.Poisson(1.0) / 3, "multiply it by 1 / a"),
    ],
)
def test_what_is_unsupported_is_named(function, message):
    with pytest.raises(TypingError, match=message):
        numba.njit(function)()


@pytest.mark.parametrize(
    ("d", "message"),
    [
        (CASES["squashed"](), "only of single numbers"),
        (nd.MixtureSameFamily(nd.Categorical([1] * 17), nd.Normal([0] * 17)), "more than 16"),
        (nd.TransformedDistribution(nd.Normal(), nd.ExpTransform(1)), "has a cache"),
    ],
)
def test_what_cannot_be_passed_in_is_named(d, message):
    with pytest.raises(TypingError, match=message):
        numba.njit(lambda law: law.log_prob(1.0))(d)
