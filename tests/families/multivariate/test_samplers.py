"""Draws follow their laws, on both sides of each switch of algorithm."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from numbadist._families.multivariate import hypergeometric
from tests.families.multivariate.cases import definite
from tests.families.multivariate.exact import compositions
from tests.fit import SIGNIFICANCE, assert_fits
from tests.processes import python

N = 100_000


def assert_counts_fit(x, d):
    n, size = int(x[0].sum()), x.shape[-1]
    support, digits = np.array(compositions(n, size)), (n + 1) ** np.arange(size)
    expected = d.prob(support) * len(x)
    seen = np.bincount(x @ digits, minlength=(n + 1) ** size)[support @ digits]
    assert seen[expected > 0].sum() == len(x)
    common = expected >= 5
    statistic = ((seen - expected)[common] ** 2 / expected[common]).sum()
    assert stats.chi2.sf(statistic, common.sum()) > SIGNIFICANCE


@pytest.mark.parametrize(
    "a", [[1.0, 2.5, 40.0], [0.3, 2.0, 1.0], [0.09, 0.5, 3.0], [1e12, 3e12, 0.05]]
)
def test_dirichlet_shares_are_beta(a):
    x = nd.Dirichlet(a).sample(N, rng=0)
    assert_allclose(x.sum(-1), 1, rtol=1e-15)
    assert_fits(x[:, 0], stats.beta(a[0], a[1] + a[2]))
    assert_fits(x[:, 2] / (x[:, 1] + x[:, 2]), stats.beta(a[2], a[1]))


@pytest.mark.parametrize(
    ("a", "dtype", "edge", "below"),
    [
        ([2.0**-12] * 4, np.float32, 0.125, 0.7496439735063031),
        ([3e-5] * 3, np.float64, 0.5, 0.66666666716009),
        ([1e-300, 3e-300], np.float64, 0.5, 0.75),
    ],
)
def test_tiny_concentrations(a, dtype, edge, below):
    d = nd.Dirichlet(a, dtype=dtype)
    x = d.sample(N, rng=0)
    assert np.isfinite(d.log_prob(x)).all()
    assert stats.binomtest(int((x[:, 0] < edge).sum()), N, below).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("size", [2, 8])
def test_elliptical_draws(size):
    rng = np.random.default_rng(0)
    scale = np.geomspace(1e-6, 1e6, size)
    loc, lower = scale * rng.normal(size=size), np.linalg.cholesky(definite(rng, (size, size)))
    factor, lower = scale[:, None] * rng.normal(size=(size, 4)), scale[:, None] * lower
    laws = [
        (nd.MultivariateNormal(loc, lower @ lower.T), stats.chi2(size)),
        (nd.LowRankMultivariateNormal(loc, factor, scale**2), stats.chi2(size)),
        # This is size × F(size, df), whose cdf in SciPy 1.13 reaches 1 too soon.
        (nd.MultivariateStudentT(0.3, loc, lower), stats.betaprime(size / 2, 0.15, scale=0.3)),
    ]
    for d, radial in laws:
        white = np.linalg.solve(
            d.scale_tril / scale[:, None], ((d.sample(N, rng=1) - loc) / scale).T
        )
        square = (white**2).sum(0)
        assert_fits(square, radial)
        assert_fits(white.sum(0) ** 2 / size / square, stats.beta(0.5, (size - 1) / 2))


@pytest.mark.parametrize("df", [2.05, 7.5])
def test_wishart_quadratic_forms_are_chi_square(df):
    cov, v = definite(np.random.default_rng(0), (3, 3)), np.array([1.0, -2.0, 0.5])
    x = nd.Wishart(df, cov).sample(N, rng=0)
    assert_array_equal(x, x.swapaxes(1, 2))
    assert_fits(x @ v @ v / (v @ cov @ v), stats.chi2(df))


@pytest.mark.parametrize(("dim", "eta"), [(2, 0.4), (4, 1.0), (4, 30.0)])
def test_every_lkj_correlation_has_the_same_beta_law(dim, eta):
    x = nd.LKJCholesky(dim, eta).sample(N // 2, rng=0)
    correlations, b = x @ x.swapaxes(1, 2), eta + dim / 2 - 1
    for i, j in zip(*np.tril_indices(dim, -1), strict=True):
        assert_fits(correlations[:, i, j], stats.beta(b, b, loc=-1, scale=2))


def test_draws_that_underflow_stay_in_the_support():
    for d in (
        nd.LKJCholesky(3, 1e-300),
        nd.LogisticNormal([0.0, 0.0], 1e4),
        nd.RelaxedOneHotCategorical(1e-300, [1.0, 2.0]),
    ):
        for dtype in (np.float32, np.float64):
            assert np.isfinite(d.log_prob(d.sample(200, dtype=dtype))).all()


def test_log_ratios_of_relaxed_and_logistic_normal_shares():
    x = nd.RelaxedOneHotCategorical(0.5, [1.0, 3.0, 2.0]).sample(N, rng=0)
    assert_fits(np.log(x[:, 1] / x[:, 0]), stats.logistic(2 * np.log(3), 2))
    x = nd.LogisticNormal([1.0, -1.0], [0.5, 2.0]).sample(N, rng=0)
    assert_fits(np.log(2 * x[:, 0] / (x[:, 1] + x[:, 2])), stats.norm(1, 0.5))
    assert_fits(np.log(x[:, 1] / x[:, 2]), stats.norm(-1, 2))


@pytest.mark.parametrize(
    "d",
    [
        nd.Multinomial(3, [0.0, 0.8, 0.1, 0.1, 0.0, 0.0]),
        nd.Multinomial(30, [0.1, 0.6, 0.3]),
        nd.Multinomial(11, [0.3, 0.1, 0.2, 0.15, 0.25]),
        nd.Multinomial(90, [0.0, 0.7, 0.3, 0.0]),
        nd.OneHotCategorical(logits=[0.0, -np.inf, 2.0, 1.0, -1.0]),
        nd.DirichletMultinomial([0.5, 2.0, 1.0], 6),
        nd.DirichletMultinomial([0.01, 2.0, 5.0], 50),
        nd.MultivariateHypergeometric([4, 0, 9, 2], 7),
        nd.MultivariateHypergeometric([4, 1, 3, 2, 5], 9),
        nd.Multinomial(1000, [0.3, 0.7]),
        nd.MultivariateHypergeometric([900, 700], 250),
        nd.MultivariateHypergeometric([60, 80, 50], 110),
    ],
    ids=repr,
)
def test_counts_follow_their_masses(d, monkeypatch):
    assert_counts_fit(d.sample(N, rng=0), d)
    if isinstance(d, nd.MultivariateHypergeometric):  # as fewer draws are made
        monkeypatch.setattr(hypergeometric, "_CHAIN_FROM", 2**62)
        assert_counts_fit(d.sample(N, rng=0), d)
    # With parameters of its own for each draw, no table pays.
    own = d.replace(**{k: p.copy() for k, p in d.expand(N // 4).params.items()})
    assert_counts_fit(own.sample(rng=0), d)


def test_a_batch_of_counts_and_urns():
    n = np.array([0, 3, 40, 90])
    x = nd.Multinomial(n, [0.2, 0.0, 0.8]).sample(N // 4, rng=0)
    y = nd.MultivariateHypergeometric([[0, 0, 0], *[[30, 0, 60]] * 3], n).sample(N // 4, rng=0)
    for counts in (x, y):
        assert np.all(counts.sum(-1) == n)
        assert not counts[..., 1].any()
    assert_fits(x[:, 2, 0], stats.binom(40, 0.2))
    assert_fits(y[:, 2, 0], stats.hypergeom(90, 30, 40))
    assert np.all(y[:, 3] == [30, 0, 60])


def test_huge_counts():
    n = 2**53
    x = nd.Multinomial(n, [1.0, 1.0, 6 / n]).sample(N, rng=0)
    assert np.all(x.sum(-1) == n)
    assert_fits((x[:, 0] - n // 2) / (n / 4) ** 0.5, stats.norm())
    assert_fits(x[:, 2], stats.poisson(3))
    x = nd.MultivariateHypergeometric([n // 2, n // 2 - 6, 6], n // 2).sample(N, rng=0)
    assert_fits((x[:, 0] - n // 4) / (n / 16) ** 0.5, stats.norm())
    assert_fits(x[:, 2], stats.binom(6, 0.5))


@pytest.mark.exhaustive
def test_normal_draws_do_not_depend_on_the_threads_of_blas(tmp_path):
    script = tmp_path / "draw.py"
    script.write_text(
        "import zlib, numpy as np, numbadist as nd\n"
        "for k in (5, 33, 70, 127):\n"
        "    d = nd.MultivariateNormal(np.zeros(k), np.eye(k) + 0.3)\n"
        "    print(zlib.crc32(d.sample(20_001, rng=0)))\n"
    )
    assert python(script, OPENBLAS_NUM_THREADS=1) == python(script, OPENBLAS_NUM_THREADS=2)
