"""`Mixture`, beyond what every wrapper promises."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd

PAIR = [nd.Normal(1, 2), nd.Exponential(2)]


def test_against_its_components():
    d, x = nd.Mixture(PAIR, [1, 3]), np.array([-70.0, -1.0, 0.0, 0.5, 300.0])
    laws = stats.norm(1, 2), stats.expon(scale=0.5)
    for ours, theirs in ("log_prob", "logpdf"), ("log_sf", "logsf"):
        a, b = (getattr(law, theirs)(x) for law in laws)
        expected = np.logaddexp(np.log(0.25) + a, np.log(0.75) + b)
        assert_allclose(getattr(d, ours)(x), expected, rtol=1e-13, atol=1e-15)
    assert_allclose([d.mean, d.variance], [0.625, 0.25 * 5 + 0.75 * 0.5 - 0.625**2], rtol=1e-14)
    keys = ["components.0.loc", "components.0.scale", "components.1.rate", "weights"]
    assert list(d.log_likelihood_and_grad(x)[1]) == keys


def test_weights_and_logits():
    d = nd.Mixture(PAIR, [1, 3])
    assert_allclose([d.weights, np.exp(d.logits)], [[0.25, 0.75]] * 2)
    assert d.params["weights"].tolist() == [1, 3]
    assert_allclose(nd.Mixture(PAIR).weights, [0.5, 0.5])
    other = d.replace(logits=[0.0, -np.inf])
    assert (other.mean, other.params["weights"]) == (1, None)
    assert d.replace(**{"components.0.loc": 5}).mean == pytest.approx(1.625)


def test_a_batch_and_its_elements():
    d = nd.Mixture([nd.Normal([0, 1, 2], 2), PAIR[1]], [[[1, 3]], [[1, 0]]])
    assert d.batch_shape == (2, 3)
    assert_allclose(d.mean, [[0.375, 0.625, 0.875], [0, 1, 2]], atol=1e-15)
    assert_allclose(d[0, 1].log_prob(0.5), d.log_prob(0.5)[0, 1], rtol=1e-15)
    lazy = d.replace(weights=da.from_array(np.array([[[1, 3]], [[1, 0]]]), 1))
    assert_array_equal(lazy.log_prob(0.5).compute(), d.log_prob(0.5))
    assert_array_equal(lazy.sample(5, rng=0).compute(), d.sample(5, rng=0))


def test_counts_among_densities():
    d = nd.Mixture([nd.Poisson(2.0), nd.Normal(1, 2)], [1, 3])
    counts, normal = stats.poisson(2), stats.norm(1, 2)
    expected = [0.25 * counts.pmf(1), 0.75 * normal.pdf(1.5), 0.75 * normal.pdf(-1)]
    assert_allclose(d.prob([1, 1.5, -1]), expected, rtol=1e-14)
    below, above = (0.25 * counts.cdf(k) + 0.75 * normal.cdf(2) for k in (1, 2))
    assert_array_equal(d.icdf([below + 1e-9, above - 1e-9]), 2)
    assert d.icdf(d.cdf(2.5)) == pytest.approx(2.5, rel=1e-14)
    draws = d.sample(4000, rng=0)
    assert stats.binomtest(int((draws % 1 == 0).sum()), draws.size, 0.25).pvalue > 1e-4
    with pytest.raises(NotImplementedError, match="mixes a discrete law with a density"):
        nd.Truncated(d, 0)


def test_counts_alone_and_vectors():
    counts = nd.Mixture([nd.Poisson(2.0), nd.Bernoulli(0.5)])
    assert (counts.sample(3).dtype, counts.mode) == (np.int64, 1)
    parts = [nd.Dirichlet([1.0, 2.0]), nd.Independent(nd.Normal([0.0, 1.0]), 1)]
    d, x = nd.Mixture(parts, [1, 3]), np.array([[0.25, 0.75], [2.0, 2.0]])
    assert_allclose(d.prob(x), 0.25 * parts[0].prob(x) + 0.75 * parts[1].prob(x), rtol=1e-14)
    assert_allclose(d.sample(20_000, rng=0).mean(0), d.mean, atol=0.03)
    assert d.grad_log_prob(x)["value"].shape == x.shape


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nd.Mixture(PAIR[0]), TypeError, "a list of distributions"),
        (lambda: nd.Mixture([stats.norm()]), TypeError, "a list of distributions"),
        (lambda: nd.Mixture([]), ValueError, "at least one"),
        (lambda: nd.Mixture(PAIR, [1, 1], logits=[0, 0]), ValueError, "not both"),
        (lambda: nd.Mixture(PAIR, [1, 1, 1]), ValueError, "an axis of 2"),
        (lambda: nd.Mixture(PAIR, [1, -1]), ValueError, "not be negative"),
        (lambda: nd.Mixture(PAIR, [0, 0]), ValueError, "the largest weight"),
        (lambda: nd.Mixture(PAIR, logits=[0, np.nan]), ValueError, "the largest logit"),
        (lambda: nd.Mixture([PAIR[0], nd.Dirichlet([1, 1])]), ValueError, "one shape"),
        (lambda: nd.Mixture([nd.Normal([0, 1]), nd.Normal([0] * 3)]), ValueError, "broadcast"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_without_validation_bad_weights_give_nan():
    d = nd.Mixture(PAIR, [[1, 1], [1, -1]], validate_args=False)
    for result in d.sample(), d.log_prob(0.5), d.cdf(0.5), d.mean:
        assert np.isnan(result).tolist() == [False, True]
