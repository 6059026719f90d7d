"""Arrays as users really hold them, and the keywords that they bring from elsewhere."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from xarray import DataArray

import numbadist as nd
from tests.faults.subjects import over_subjects

MASK = np.array([0, 255, 2], np.uint8).view(bool)
CLEAN = np.array([False, True, True])


def assert_same_totals(found, expected):
    assert_allclose(found[0], expected[0], rtol=1e-13, equal_nan=False)
    for name, gradient in expected[1].items():
        assert_allclose(found[1][name], gradient, rtol=1e-12, atol=1e-15, equal_nan=False)


@pytest.mark.parametrize(
    "call",
    [
        lambda flags: nd.Normal().log_likelihood(np.zeros(3), flags),
        lambda flags: nd.Normal().log_prob(np.broadcast_to(flags, (2, 3))),
        lambda flags: nd.Normal(flags, validate_args=False).log_prob(0.0),
        lambda flags: nd.Bernoulli(0.3).log_prob(flags[::-1]),
        lambda flags: nd.Categorical(flags, validate_args=False).log_prob(1),
        lambda flags: nd.Censored(nd.Normal(), flags).log_prob(1.0),
        lambda flags: nd.default_rng(0).integers(flags, 2),
    ],
)
def test_true_is_one_whatever_its_byte(call):
    assert_array_equal(call(MASK), call(CLEAN))


@over_subjects("Normal", "Categorical", "Dirichlet", "Truncated-real")
def test_a_weight_of_zero_drops_a_nan(subject):
    d = subject.build(**subject.params((2,)))
    x, weights = d.sample(3, rng=0) * 1.0, np.array([[1.0], [0.0], [2.0]])
    expected = d.log_likelihood_and_grad(x, weights)
    x[1] = np.nan
    assert_same_totals(d.log_likelihood_and_grad(x, weights), expected)
    assert_allclose(d.log_likelihood(x, weights), expected[0], rtol=1e-13)
    assert np.isnan(d.log_likelihood(x, weights + 1))


@pytest.mark.parametrize(
    "container",
    [
        lambda items: np.array(items, object),
        lambda items: pd.Series(items, dtype=object),
        lambda items: pd.Series(items, dtype="Int64"),
        lambda items: [np.uint64(items[0]), np.int64(items[1])],
    ],
)
def test_integers_are_not_rounded(container):
    whole = [2**53 + 1, 2**62 + 1]
    given = container(whole)
    assert nd.default_rng(0).integers(given, given, endpoint=True).tolist() == whole
    assert nd.DiscreteUniform(given, 2**63).low.tolist() == whole
    assert nd.DiscreteUniform(whole, np.add(whole, 1)).prob(given).tolist() == [1, 1]
    with pytest.raises(ValueError, match="total_count must be"):
        nd.Binomial(container([2**53 + 1, 1]), 0.5)
    with pytest.raises(ValueError, match="low must be at most 2"):
        nd.Censored(nd.Poisson(1.0), container([2**53 + 1, 1]))


def test_unsigned_bounds_in_an_object_array():
    bound = np.array([2**64 - 1, 5], object)
    drawn = nd.default_rng(0).integers(bound, bound + 1, dtype=np.uint64)
    assert drawn.tolist() == bound.tolist()


@pytest.mark.parametrize(("bounds", "size"), [((0,), 0), ((5, 2), (3, 0)), (([1, 1], 1), (0, 2))])
def test_no_draws_from_an_empty_range(bounds, size):
    drawn = nd.default_rng(0).integers(*bounds, size=size, dtype=np.int16)
    assert (drawn.shape, drawn.dtype) == (np.empty(size).shape, np.int16)
    with pytest.raises(ValueError, match="low must be less than high"):
        nd.default_rng(0).integers(*bounds, size=2)


GRID = DataArray([[1.0, 2.0], [3.0, 4.0]], dims=("x", "y"))
FRAME = GRID.to_pandas()
ROWS = DataArray(np.ones((2, 2, 3)), dims=("x", "y", "k"))
WEIGHTS = nd.Categorical([1, 2, 3])
PAIRS = {
    "a value": lambda a, b: nd.Normal(a, 1.0).log_prob(b),
    "a tail's gradient": lambda a, b: nd.Normal(a, 1.0).grad_log_cdf(b),
    "parameters": lambda a, b: nd.Normal(a, b),
    "weights": lambda a, b: nd.Normal().log_likelihood(a, b),
    "a replacement": lambda a, b: nd.Normal(a, 1.0).replace(scale=b),
    "a copy": lambda a, b: nd.Normal(a, 1.0).expand((3, 2, 2)).astype(float).cdf(b),
    "an upstream": lambda a, b: nd.Normal(a, 1.0).rsample_vjp(rng=0)[1](b),
    "a divergence": lambda a, b: nd.kl_divergence(nd.Normal(a), nd.Normal(b)),
    "a generator": lambda a, b: nd.random.normal(a, b),
    "integers": lambda a, b: nd.random.integers(a, b + 9),
    "a bound": lambda a, b: nd.Censored(nd.Normal(a), b),
    "a wrapper": lambda a, b: nd.Censored(nd.Normal(), a).replace(high=9).log_prob(b),
    "events": lambda a, b: nd.Independent(nd.Normal(a), 2).log_prob(b),
    "a transform": lambda a, b: nd.AffineTransform(a, 1.0).inv(b),
    "a transformed law": lambda a, b: nd.TransformedDistribution(
        nd.Normal(a), nd.AffineTransform(b, 1.0)
    ),
    "vectors": lambda a, b: nd.Dirichlet(a).log_prob(b),
    "rows": lambda a, b: nd.Categorical(ROWS).log_prob(b),
    "a batch of vectors": lambda a, b: nd.Dirichlet([1, 1, 1]).log_likelihood(ROWS, b),
    "a mixture": lambda a, b: nd.MixtureSameFamily(WEIGHTS, nd.Normal(ROWS)).log_prob(b),
}


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("labelled", [GRID, FRAME], ids=["xarray", "pandas"])
def test_named_axes_must_line_up(name, labelled):
    PAIRS[name](labelled, labelled)
    with pytest.raises(ValueError, match=r"dimension '[xy]' of .* not line up"):
        PAIRS[name](labelled, labelled.T)


def test_names_that_cross_nothing_are_taken():
    with pytest.raises(ValueError, match="dimension 'x' of loc and that of scale"):
        nd.Normal(GRID, GRID[:, 0])
    assert nd.Normal(GRID, GRID[0]).batch_shape == (2, 2)
    assert nd.Normal(GRID[:1], GRID[:1, 0]).batch_shape == (1, 2)
    assert nd.Normal(GRID).replace(loc=GRID.T).log_prob(GRID.T).shape == (2, 2)
    classes = DataArray([0, 1, 2], dims="k")
    assert_allclose(nd.Categorical(ROWS[0, 0]).prob(classes), 1 / 3)
    covariance = DataArray(np.eye(2), dims=("other", "y"))
    assert nd.MultivariateNormal(GRID, covariance).batch_shape == (2,)


@pytest.mark.parametrize("d", [nd.Normal(), nd.Dirichlet([1, 2]), nd.Censored(nd.Normal(), 0)])
def test_torchs_keywords(d):
    x = d.sample((2,), rng=0)
    assert_array_equal(d.sample(sample_shape=(2,), rng=0), x)
    assert_array_equal(d.rsample(sample_shape=(2,), rng=0), x)
    assert_array_equal(d.log_prob(value=x), d.log_prob(x=x))
    if not d.event_shape:
        assert_array_equal([d.cdf(value=0.3), d.icdf(value=0.7)], [d.cdf(0.3), d.icdf(0.7)])
    for call in (
        d.log_prob,
        lambda: d.log_prob(x, value=x),
        lambda: d.sample(2, sample_shape=(2,)),
    ):
        with pytest.raises(TypeError):
            call()


def test_a_missing_parameter_is_not_called_a_second_one():
    with pytest.raises(ValueError, match="give either rate or scale; neither was given"):
        nd.Gamma(2.5)
    with pytest.raises(ValueError, match="but not both"):
        nd.Gamma(2.5, 1.0, scale=1.0)
