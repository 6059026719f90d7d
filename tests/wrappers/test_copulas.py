"""The copulas' own mathematics. The wrappers' contract covers their interface."""

import dask.array as da
import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd

CORRELATIONS = [[1.0, 0.5, -0.25], [0.5, 1.0, 0.125], [-0.25, 0.125, 1.0]]
R = np.array(CORRELATIONS)
MARGINALS = [nd.Normal(1.0, 2.0), nd.Exponential(0.5), nd.Logistic(0.0, 1.0)]
both = pytest.mark.parametrize("df", [None, 4.0])


def copula(df, marginals=MARGINALS, matrix=R, **options):
    if df is None:
        return nd.GaussianCopula(marginals, matrix, **options)
    return nd.StudentTCopula(marginals, df, matrix, **options)


def exact_score(below, above, df):
    def log_tail(log_z):
        z = mp.exp(log_z)
        if df is None:
            return mp.log(mp.ncdf(-z))
        return mp.log(mp.betainc(df / 2, 0.5, 0, df / (df + z * z), regularized=True) / 2)

    target = mp.log(min(below, above))
    start = mp.log(-2 * target) / 2 - target / (df or mp.inf)
    size = mp.exp(mp.findroot(lambda t: log_tail(t) - target, start, solver="newton", maxsteps=99))
    return size if above < below else -size


def exact_log_prob(x, df):
    a, b, c = map(mp.mpf, x)
    tails = [
        (mp.ncdf((a - 1) / 2), mp.ncdf((1 - a) / 2)),
        (-mp.expm1(-b / 2), mp.exp(-b / 2)),
        (1 / (1 + mp.exp(-c)), 1 / (1 + mp.exp(c))),
    ]
    apart = mp.log(mp.npdf(a, 1, 2) * mp.exp(-b / 2) / 2 * mp.fprod(tails[2]))
    z, matrix = mp.matrix([exact_score(*pair, df) for pair in tails]), mp.matrix(CORRELATIONS)

    def spherical(square, size):
        if df is None:
            return -square / 2
        norm = mp.loggamma((df + size) / 2) - mp.loggamma(df / 2)
        return norm - (df + size) / 2 * mp.log1p(square / df)

    joint = spherical((z.T * matrix**-1 * z)[0], 3) - mp.log(mp.det(matrix)) / 2
    return apart + joint - sum(spherical(own**2, 1) for own in z)


POINTS = [[0.2, 3.0, -1.0], [-30.0, 1e-200, 40.0], [400.0, 5e3, -2e4], [-1e5, 0.3, 1e9]]


@pytest.mark.parametrize("df", [None, 0.25, 4.0, 300.0])
def test_the_density_far_into_both_tails(df):
    with mp.workdps(50):
        expected = [float(exact_log_prob(x, df)) for x in POINTS]
    assert_allclose(copula(df).log_prob(POINTS), expected, rtol=1e-13)


@both
@pytest.mark.matrix
def test_gradients_at_the_medians_and_in_the_tails(df):
    assert nd.gradcheck(copula(df), [[1.0, 0.7, 0.0], [-60.0, 2e3, 900.0]])


@both
def test_the_latent_law_is_its_own_copula(df):
    factor = np.linalg.cholesky(R)
    if df is None:
        d, latent = copula(df, [nd.Normal()] * 3), nd.MultivariateNormal(np.zeros(3), R)
    else:
        d, latent = copula(df, [nd.StudentT(df)] * 3), nd.MultivariateStudentT(df, [0] * 3, factor)
    x = d.sample(6, rng=0)
    assert_allclose(x, latent.sample(6, rng=0), rtol=1e-12)
    assert_allclose(d.log_prob(x), latent.log_prob(x), rtol=1e-13)
    assert_allclose(d.entropy(), latent.entropy(), rtol=1e-13)
    x[0], x[1, 0], x[2, 1], x[3, 2] = -9, np.inf, -np.inf, np.nan
    assert_allclose(d.cdf(x), latent.cdf(x), rtol=1e-11)


def test_with_t_marginals_gradients_in_df_add_up_to_the_latent_laws():
    def latent(matrix):
        return nd.MultivariateStudentT([3.0, 7.0], np.zeros(3), np.linalg.cholesky(matrix))

    d, joint = copula([3.0, 7.0], [nd.StudentT([3.0, 7.0])] * 3), latent(R)
    x, pull = d.rsample_vjp(5, rng=0)
    upstream = np.cos(x)
    for found, expected in [
        (pull(upstream), joint.rsample_vjp(5, rng=0)[1](upstream)),
        (d.log_likelihood_and_grad(x)[1], joint.log_likelihood_and_grad(x)[1]),
        (d.grad_entropy(), joint.grad_entropy()),
    ]:
        total = sum(g for key, g in found.items() if key.endswith("df"))
        assert_allclose(total, expected["df"], rtol=1e-9)
    move = 1e-6 * (1 - np.eye(3)) * R
    change = latent(R + move).sample(5, rng=0) - latent(R - move).sample(5, rng=0)
    along = (pull(upstream)["correlation_matrix"] * move).sum()
    assert_allclose(along, (upstream * change).sum() / 2, rtol=1e-6)


def test_a_huge_df_is_the_gaussian_copula():
    x = np.array(POINTS[:3])
    assert_allclose(copula(1e200).log_prob(x), copula(None).log_prob(x), rtol=1e-11)


@both
def test_draws_have_the_marginals_and_the_rank_correlations(df):
    d = copula(df)
    x = d.sample(10_000, rng=0)
    for i, marginal in enumerate(MARGINALS):
        assert stats.kstest(x[:, i], marginal.cdf).pvalue > 1e-3
        assert (d.mean[i], d.variance[i]) == (marginal.mean, marginal.variance)
        tau = stats.kendalltau(x[:, i], x[:, i - 1]).statistic
        assert tau == pytest.approx(2 / np.pi * np.arcsin(R[i, i - 1]), abs=0.025)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_no_draw_rounds_onto_the_edge(dtype):
    d = copula(None, [nd.Beta(0.01, 0.01), nd.Gamma(0.002, 1.0)], R[:2, :2], dtype=dtype)
    assert np.isfinite(d.log_prob(d.sample(100, rng=0))).all()
    assert_array_equal(
        d.log_prob([[0.0, 1.0], [2.0, 1.0], [2.0, np.nan]]), [-np.inf, -np.inf, np.nan]
    )


def test_counts_have_draws_and_a_cdf_but_no_density():
    d = copula(None, [nd.Poisson(3.0), nd.Bernoulli(0.3)], R[:2, :2])
    x = d.sample(10_000, rng=0)
    assert d.support.check(x).all()
    assert (x <= [2, 0]).all(-1).mean() == pytest.approx(d.cdf([2, 0]), abs=0.02)
    for call in (lambda: d.log_prob(x), lambda: d.grad_log_prob(x), d.entropy):
        with pytest.raises(NotImplementedError, match="point masses"):
            call()


@both
def test_marginals_batches_and_lazy_arrays(df):
    d = copula(df, matrix=[R, np.eye(3)])
    x = d.sample(5, rng=0)
    assert d.marginal(1).batch_shape == (2,)
    assert_array_equal(d.marginal(1).cdf(x[..., 1]), MARGINALS[1].cdf(x[..., 1]))
    assert_allclose(d[0].log_prob(x[:, 0]), d.log_prob(x)[:, 0], rtol=1e-14)
    assert_array_equal(d.sample(5, rng=0, chunks=2).compute(), x)
    lazy = copula(df, matrix=da.from_array(np.array([R, np.eye(3)]), (1, 3, 3)))
    assert_allclose(lazy.log_prob(x).compute(), d.log_prob(x), rtol=1e-14)
    wide = np.where([False, True, False], np.inf, x)
    assert_allclose(d.marginal([2, 0]).cdf(x[..., [2, 0]]), d.cdf(wide), rtol=1e-13)


@pytest.mark.parametrize(
    "df",
    [pytest.param(None, marks=pytest.mark.exhaustive), pytest.param(4.0, marks=pytest.mark.matrix)],
)
def test_a_fit_finds_every_parameter(df):
    marginals = [nd.Normal(1.0, 2.0), nd.Exponential(0.5), nd.Normal(-30.0, 0.1)]
    truth = copula(df, marginals)
    x = truth.sample(1500, rng=0)
    start = copula(df and 10.0, [nd.Normal(), nd.Exponential(1.0), nd.Normal()], np.eye(3))
    found = nd.fit(start, x)
    assert found.converged
    assert 0 < found.log_likelihood - truth.log_likelihood(x) < 15
    assert found.aic == pytest.approx(2 * (8 + bool(df)) - 2 * found.log_likelihood)
    errors = found.stderr["correlation_matrix"]
    assert np.all(abs(found.params["correlation_matrix"] - R) <= 4 * errors)
    if df is None:
        assert_allclose(errors[0, 2], (1 - R[0, 2] ** 2) / np.sqrt(1500), rtol=0.1)


def test_bad_arguments():
    for matrix in (2 * R, np.triu(R), np.ones((3, 3)), R * np.nan):
        with pytest.raises(ValueError, match=r"correlation_matrix must be symmetric.* index 1"):
            copula(None, matrix=[R, matrix])
        loose = copula(4.0, matrix=[R, matrix], validate_args=False)
        for result in (loose.log_prob([1, 1, 1]), loose.sample(), loose.mean):
            assert np.isfinite(result[0]).all()
            assert np.isnan(result[1]).all()
    with pytest.raises(ValueError, match=r"must end in \(3, 3\)"):
        copula(None, matrix=np.eye(2))
    with pytest.raises(ValueError, match=r"df must be from 0\.1"):
        copula(0.01)
    with pytest.raises(TypeError, match="list of distributions"):
        copula(None, nd.Normal(np.zeros(3)))
    with pytest.raises(ValueError, match="laws of a real number"):
        copula(None, [nd.Dirichlet([1.0, 1.0])] * 3)
    with pytest.raises(NotImplementedError, match="has no sf"):
        copula(None).sf([0, 0, 0])


def test_one_df_interpolates_the_scores_that_a_batch_searches_for():
    dfs, x = np.array([0.1, 0.9, 4.0, 1e3, 1e300]), np.zeros((600, 3))
    x[:, 0], x[:, 1], x[:, 2] = np.linspace(-19, 21, 600), 0.7, np.geomspace(1e-9, 60, 600)
    for df, expected in zip(dfs, copula(dfs).log_prob(x[:, None]).T, strict=True):
        assert_allclose(copula(df).log_prob(x), expected, rtol=1e-13)
