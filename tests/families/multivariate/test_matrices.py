"""Laws of matrices beside the Wishart, and those with a singular part."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from tests.families.multivariate.cases import definite

RNG = np.random.default_rng(0)
SCALE, OTHER = definite(RNG, (3, 3)), definite(RNG, (2, 2))


def test_the_inverse_wishart_agrees_with_scipy():
    d, peer = nd.InverseWishart(7.5, SCALE), stats.invwishart(7.5, SCALE)
    x = d.sample(5000, rng=0)
    assert_allclose(d.log_prob(x[:9]), peer.logpdf(x[:9].T), rtol=1e-12)
    assert_allclose([d.mean, d.variance, d.mode], [peer.mean(), peer.var(), peer.mode()], 1e-13)
    a = np.array([1.0, -2.0, 0.5])
    assert stats.kstest(a @ SCALE @ a / (x @ a @ a), stats.chi2(5.5).cdf).pvalue > 1e-3
    inverse = np.linalg.inv(x) @ a @ a / (a @ np.linalg.solve(SCALE, a))
    assert stats.kstest(inverse, stats.chi2(7.5).cdf).pvalue > 1e-3


def test_moments_of_the_inverse_wishart_that_diverge():
    d = nd.InverseWishart([2.5, 4.0], OTHER)
    assert_array_equal(d.mean[0], [[np.inf, np.nan], [np.nan, np.inf]])
    assert_array_equal(d.variance[:, 0, 1], [np.nan, np.inf])


@pytest.mark.parametrize(
    ("d", "name"),
    [
        (nd.InverseWishart(12.0, SCALE), "covariance_matrix"),
        (nd.MatrixNormal(np.ones((3, 2)), SCALE, OTHER), "row_covariance_matrix"),
        (nd.MatrixNormal(np.ones((3, 2)), SCALE, OTHER), "column_covariance_matrix"),
        (nd.Wishart(2, SCALE), "covariance_matrix"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_a_pullback_follows_the_draws(d, name):
    x, pullback = d.rsample_vjp(4, rng=0)
    at = d.params[name]
    move = 1e-6 * np.cos(at)
    ahead, behind = (d.replace(**{name: at + h}).sample(4, rng=0) for h in (move, -move))
    upstream = np.sin(np.arange(x.size)).reshape(x.shape)
    along = (pullback(upstream)[name] * move).sum()
    assert_allclose(along, (upstream * (ahead - behind)).sum() / 2, rtol=1e-6)


def test_the_inverse_wisharts_pullback_in_df_has_the_slope_of_the_mean():
    x, pullback = nd.InverseWishart(14.0, SCALE).rsample_vjp(20_000, rng=0)
    assert_allclose(pullback(1 / len(x))["df"], -SCALE.sum() / 10**2, rtol=0.02)


def test_a_correlation_matrix_is_the_square_of_its_factor():
    factor, d = nd.LKJCholesky(4, 0.7).sample(3000, rng=0), nd.LKJ(4, 0.7)
    x = d.sample(3000, rng=0)
    assert_allclose(x, factor @ factor.mT, atol=1e-14)
    assert_array_equal(x, x.mT)
    assert_array_equal(x.diagonal(0, 1, 2), 1)
    assert stats.kstest(x[:, 3, 2], stats.beta(1.7, 1.7, -1, 2).cdf).pvalue > 1e-3
    assert_array_equal(d.log_prob([2 * x[0], np.triu(x[0]), np.ones((4, 4))]), -np.inf)


def test_a_fit_of_a_matrix_normal_fixes_one_scale_only_if_it_must():
    x = nd.MatrixNormal(np.ones((3, 2)), SCALE, 5 * OTHER).sample(300, rng=0)
    both, one = nd.MatrixNormal.fit(x), nd.MatrixNormal.fit(x, row_covariance_matrix=SCALE)
    assert both.params["column_covariance_matrix"][0, 0] == 1
    errors = one.params["column_covariance_matrix"] - 5 * OTHER
    assert np.all(abs(errors) < 4 * one.stderr["column_covariance_matrix"])
    assert_allclose([fit.aic / 2 + fit.log_likelihood for fit in (both, one)], [14, 9])


def test_a_singular_wishart_has_draws_and_moments_but_no_density():
    d, n = nd.Wishart([1, 2, 3], SCALE), 10_000
    x = d.sample(n, rng=0)
    assert_array_equal(np.linalg.matrix_rank(x[:50], hermitian=True), [[1, 2, 3]] * 50)
    assert d.support.check(x).all()
    for values, mean in (x, d.mean), ((x - d.mean) ** 2, d.variance):
        assert np.all(abs(values.mean(0) - mean) < 5 * values.std(0) / n**0.5)
    regular = nd.Wishart(3, SCALE)
    assert regular.support is nd.Wishart.support is nd.constraints.positive_definite
    assert_allclose(d.log_prob(x[0]), [np.nan, np.nan, regular.log_prob(x[0, 2])])
    assert_allclose(d.entropy(), [np.nan, np.nan, regular.entropy()])
    assert_allclose(nd.kl_divergence(d, regular), [np.nan, np.nan, 0], atol=1e-14)
    by_df = d.rsample_vjp(rng=0)[1](1.0)["df"]
    for result in (by_df, *d.grad_log_prob(x[0]).values(), *d.grad_entropy().values()):
        assert np.isnan(result[:2]).all()
        assert np.isfinite(result[2]).all()
    with pytest.raises(ValueError, match="df must be above 2, the dimension less 1, or else whole"):
        nd.Wishart(1.5, SCALE)


def test_a_low_rank_normal_takes_zeros_on_its_diagonal():
    factor, diagonal = (
        np.cos(np.arange(8.0)).reshape(4, 2),
        np.array([[0, 1, 0, 0.5], [1, 1, 2, 3]]),
    )
    d = nd.LowRankMultivariateNormal(np.ones(4), factor, diagonal)
    dense = nd.MultivariateNormal(np.ones(4), factor @ factor.T + diagonal[..., None] * np.eye(4))
    x = d.sample(5, rng=0)
    assert_allclose(x, d.replace(cov_diag=diagonal + 1e-40).sample(5, rng=0), rtol=1e-12)
    assert_allclose(d.log_prob(x), dense.log_prob(x), rtol=1e-12)
    assert_allclose(d.entropy(), dense.entropy(), rtol=1e-12)
    assert_allclose(d.precision_matrix @ dense.covariance_matrix, [np.eye(4)] * 2, atol=1e-13)
    assert_allclose(nd.kl_divergence(d, dense), 0, atol=1e-12)
    found, by_matrix = d.grad_log_prob(x), dense.grad_log_prob(x)["covariance_matrix"]
    assert_allclose(found["cov_factor"], 2 * by_matrix @ factor, rtol=1e-9)
    assert_allclose(found["cov_diag"], by_matrix.diagonal(0, -2, -1), rtol=1e-9)
    for factor in ([[1.0], [2.0]], [[1.0, 0.3], [3.0, 0.9]], [[0.0, 0.0], [1.0, 1.0]]):
        with pytest.raises(ValueError, match=r"cov_diag must be .* positive definite"):
            nd.LowRankMultivariateNormal([0, 0], factor, [0.0, 0.0])


def test_a_low_rank_gradient_survives_an_overflow_on_the_way():
    factor, diag = np.array([[0.3], [0.9], [-0.2]]), np.array([1.3, 0.5, 2.9])
    d, x = nd.LowRankMultivariateNormal(np.zeros(3), factor, diag), np.array([0.0, 1.5, 0.0])
    expected = 1e308 * np.linalg.solve(factor @ factor.T + np.diag(diag), x)
    assert_allclose(d.grad_log_prob(1e308 * x)["loc"], expected, rtol=1e-13)


def test_a_fit_of_too_few_matrices_says_so():
    x = np.random.default_rng(0).normal(size=(3, 5, 2))
    with pytest.raises(ValueError, match="too few to estimate row_covariance_matrix"):
        nd.MatrixNormal.fit(x)
    with pytest.raises(ValueError, match="too few to estimate column_covariance_matrix"):
        nd.MatrixNormal.fit(x.swapaxes(1, 2))


@pytest.mark.parametrize("size", [7, 18])
def test_matrices_beyond_the_size_of_our_own_loops(size):
    rng = np.random.default_rng(size)
    scale, loc = definite(rng, (size, size)), rng.normal(size=(size, 2))
    for peer in (
        stats.wishart(size + 2, scale),
        stats.invwishart(size + 2, scale),
        stats.matrix_normal(loc, scale, np.eye(2) + 0.5),
    ):
        d = nd.from_scipy(peer)
        x = d.sample(2, rng=0)
        assert_allclose(d.log_prob(x), list(map(peer.logpdf, x)), rtol=1e-11)


@pytest.mark.parametrize("family", [nd.Wishart, nd.InverseWishart])
def test_a_large_draw_is_definite_whether_or_not_a_bound_shows_it(family):
    for df in 11.3, 60.0:
        d = family(df, definite(np.random.default_rng(0), (12, 12)), dtype=np.float32)
        assert np.isfinite(d.log_prob(d.sample(100, rng=0))).all()
