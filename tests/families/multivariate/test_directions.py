"""The von Mises-Fisher law, at every concentration and in few or many dimensions."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from tests.exact import vectors

CONCENTRATIONS = [0.0, 1e-9, 0.3, 8.0, 700.0, 1e6, 1e12]


@pytest.mark.parametrize("size", [2, 3, 10, 1001])
def test_the_density_and_the_summaries(size):
    pole = np.eye(size)[0]
    d = nd.VonMisesFisher(pole, CONCENTRATIONS)
    x = d.sample(rng=0)
    found = np.array([d.log_prob(x), d.entropy(), d.mean[:, 0], *d.variance[:, :2].T]).T
    assert_allclose(found[0, 2:], [0, 1 / size, 1 / size], rtol=1e-13)
    with mp.workdps(60):
        uniform = float(vectors.VonMisesFisher(pole.tolist(), 0).log_prob(pole.tolist()))
        assert_allclose(found[0, :2], [uniform, -uniform], rtol=1e-14)
        for kappa, point, row in zip(CONCENTRATIONS[1:], x[1:], found[1:], strict=True):
            law = vectors.VonMisesFisher(pole.tolist(), mp.mpf(kappa))
            a = law.mean_cosine()
            along = 1 - a * a - (size - 1) * a / kappa
            expected = [law.log_prob(point.tolist()), law.entropy(), a, along, a / kappa]
            assert_allclose(row, np.array(expected, float), rtol=1e-13)


@pytest.mark.parametrize("kappa", [1e-9, 0.7, 30.0, 1e12])
def test_the_angles_of_draws(kappa):
    """On the sphere 1 - cos θ is a truncated exponential, and on the circle θ is von Mises."""
    loc = np.array([2.0, -1.0, 2.0]) / 3
    x = nd.VonMisesFisher(loc, kappa).sample(10_000, rng=0)
    assert_allclose(np.linalg.norm(x, axis=-1), 1, rtol=1e-15)
    versine = 0.5 * np.square(x - loc).sum(-1)
    assert stats.kstest(kappa * versine, stats.truncexpon(2 * kappa).cdf).pvalue > 1e-3
    azimuth = np.arctan2(x @ [2.0, 2.0, -1.0], x @ [-1.0, 2.0, 2.0])
    assert stats.kstest(azimuth, stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > 1e-3
    cosine, sine = nd.VonMisesFisher([1, 0], kappa).sample(10_000, rng=0).T
    assert stats.kstest(np.arctan2(sine, cosine), stats.vonmises(kappa).cdf).pvalue > 1e-3


def test_draws_in_many_dimensions_have_the_stated_moments():
    d, n = nd.VonMisesFisher(np.arange(12.0), [0.0, 9.0, 1e4]), 10_000
    x = d.sample(n, rng=0)
    for values, mean in (x, d.mean), ((x - d.mean) ** 2, d.variance), (-d.log_prob(x), d.entropy()):
        assert np.all(abs(values.mean(0) - mean) < 5 * values.std(0) / n**0.5 + 1e-12)


@pytest.mark.exhaustive
@pytest.mark.parametrize("kappa", [0.5, 1e10])
def test_fits_of_opposite_directions_in_one_batch(kappa):
    loc = np.array([[0.0, 0.6, 0.8], [0.0, -0.6, -0.8]])
    x = nd.VonMisesFisher(loc, kappa).sample(400, rng=0)
    fit, mean = nd.VonMisesFisher.fit(x, axis=0), x.mean(0)
    assert fit.converged.all()
    assert_allclose(fit.distribution.mean, mean, rtol=0, atol=1e-7 / max(kappa, 1) ** 0.5)
    assert np.all(abs(fit.params["concentration"] - kappa) < 4 * fit.stderr["concentration"])


def test_what_is_no_direction():
    assert_array_equal(nd.VonMisesFisher([1, 0], 2.0).log_prob([[0, 0], [1, 0.01]]), -np.inf)
    with pytest.raises(ValueError, match="loc must be a direction"):
        nd.VonMisesFisher([0, 0], 1.0)
    with pytest.raises(ValueError, match="at least 2 entries"):
        nd.VonMisesFisher([1.0], 1.0)


@pytest.mark.parametrize("size", [2, 3, 7])
def test_the_pullback_is_unbiased(size):
    """The mean is A(κ)·μ, and the derivative of A is the variance along μ."""
    n, kappas, upstream = 5000, np.array([0.0, 2.0, 1e5]), np.arange(1.0, size + 1)
    d = nd.VonMisesFisher(2 * np.eye(size)[0], kappas)
    found = d.expand((n, 3)).rsample_vjp(rng=0)[1](upstream)
    by_loc = d.mean[:, :1] * np.where(upstream > 1, upstream, 0) / 2
    for name, expected in ("loc", by_loc), ("concentration", d.variance[:, 0]):
        assert np.all(abs(found[name].mean(0) - expected) <= 4 * found[name].std(0) / n**0.5)
