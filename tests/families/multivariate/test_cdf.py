"""The cdf of normal and t vectors, against closed forms and integrals over a common factor."""

import dask.array as da
import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import numbadist as nd
from numbadist._families.multivariate import orthant
from tests.families.multivariate.cases import definite

pytestmark = pytest.mark.engine("compiled")  # its long loops are slower to interpret
INF = np.inf


def law(df, covariance, loc=None, **options):
    loc = np.zeros(np.shape(covariance)[-1]) if loc is None else loc
    if df == INF:
        return nd.MultivariateNormal(loc, covariance, **options)
    return nd.MultivariateStudentT(df, loc, np.linalg.cholesky(covariance), **options)


def one_factor(loadings):
    return np.where(np.eye(len(loadings)), 1.0, np.outer(loadings, loadings))


def by_factor(x, loadings, df):
    """Given the factor and the radius, the variables are independent. Both are summed on a grid."""
    z, loadings = np.arange(-2000, 2000)[:, None] / 50, np.asarray(loadings)
    radii, weights = np.ones(1), np.ones(1)
    if df < INF:
        radii = np.exp(np.arange(-25 - 40 / df, 3.5, 0.06))
        weights = 0.06 * stats.chi2(df).pdf(df * radii**2) * 2 * df * radii**2
        z = z[1400:2600]
    limits = (radii[:, None, None] * x - loadings * z) / np.sqrt(1 - loadings**2)
    return weights @ special.ndtr(limits).prod(-1) @ stats.norm.pdf(z[:, 0]) / 50


@pytest.mark.parametrize("df", [INF, 0.7, 4.5])
@pytest.mark.parametrize("size", [1, 2, 3])
def test_up_to_three_dimensions_every_probability_keeps_its_digits(df, size):
    rng = np.random.default_rng(size)
    for centre in (2.5, 0.0, -1.0, -4.0, -9.0 if df == INF else -1e4):
        loadings, x = rng.uniform(-0.95, 0.95, size), centre + rng.normal(size=size)
        found = law(df, one_factor(loadings)).cdf(x)
        assert_allclose(found, by_factor(x, loadings, df), rtol=1e-12)


@pytest.mark.parametrize("rho", [-1 + 1e-12, -0.999, 0.999, 1 - 1e-12])
@pytest.mark.parametrize(("h", "k"), [(0.3, -0.3), (-5.0, -5.0), (-5.0, 5.01), (2.0, 1.0)])
def test_a_nearly_singular_pair(rho, h, k):
    root = np.sqrt((1 - rho) * (1 + rho))
    with mp.workdps(30):
        step = [(k + n * root) / rho for n in (-30, -8, -2, 0, 2, 8, 30)]
        knots = sorted({h - root, h - 8 * root, h - 1, h, *(t for t in step if t < h)})
        scale = mp.hypot(rho, root)
        expected = mp.quad(
            lambda t: mp.npdf(t) * mp.ncdf((k * scale - rho * t) / root), [-mp.inf, *knots]
        )
    factor = np.array([[1.0, 0.0], [rho, root]])
    found = nd.MultivariateNormal([0, 0], scale_tril=factor).cdf([h, k])
    assert_allclose(found, float(expected), rtol=1e-9 if h == -k else 1e-12, atol=1e-300)


@pytest.mark.parametrize("df", [INF, 0.05, 3.0, 1e12])
def test_the_orthant_at_the_centre_follows_from_the_angles(df):
    rng = np.random.default_rng(0)
    factor = np.tril(rng.normal(size=(12, 3, 3)))
    factor[:, range(3), range(3)] = 10.0 ** rng.uniform(-7, 0, (12, 3))
    u = factor / np.linalg.norm(factor, axis=-1, keepdims=True)
    v = np.roll(u, 1, axis=-2)
    angles = 2 * np.arctan2(np.linalg.norm(u - v, axis=-1), np.linalg.norm(u + v, axis=-1))
    d = nd.MultivariateNormal(np.zeros(3), scale_tril=factor)
    d = d if df == INF else nd.MultivariateStudentT(df, np.zeros(3), factor)
    assert_allclose(d.cdf([0, 0, INF]), 0.5 - angles[:, 1] / (2 * np.pi), rtol=0, atol=1e-15)
    assert_allclose(d.cdf([0, 0, 0]), 0.5 - angles.sum(-1) / (4 * np.pi), rtol=0, atol=1e-12)


@pytest.mark.parametrize("df", [INF, 0.7, 4.5, 60.0])
@pytest.mark.parametrize("size", [4, 9])
def test_more_dimensions_are_within_the_stated_error(df, size):
    rng = np.random.default_rng(size)
    for centre in (1.0, -1.0, -5.0):
        loadings, x = rng.uniform(-0.5, 0.9, size), centre + rng.normal(size=size)
        expected = by_factor(x, loadings, df)
        assert abs(law(df, one_factor(loadings)).cdf(x) - expected) < min(1e-5, 1e-3 * expected)


@pytest.mark.parametrize(
    ("limit", "loadings"), [(4.3, [0.97] * 6), (-4.4, [0.93, -0.9, 0.9, -0.93, 0.5])]
)
def test_what_a_small_rule_or_a_plain_product_would_miss(limit, loadings):
    x = np.full(len(loadings), limit)
    expected = by_factor(x, loadings, INF)
    assert abs(law(INF, one_factor(loadings)).cdf(x) - expected) < min(1e-5, 1e-3 * expected)


def test_a_rule_that_is_too_small_gives_nan(monkeypatch):
    monkeypatch.setattr(orthant, "PRIMES", (7, 13))
    assert np.isnan(law(3.0, one_factor([0.9] * 8)).cdf(np.ones(8)))


@pytest.mark.parametrize("df", [INF, 3.0])
def test_batches_limits_and_precision(df):
    rng = np.random.default_rng(0)
    loc, covariance = rng.normal(size=(2, 1, 5)), definite(rng, (3, 5, 5))
    d, x = law(df, covariance, loc), rng.normal(size=(3, 5)) - 1
    x[1, 1:4] = INF
    found = d.cdf(x)
    for i, j in np.ndindex(2, 3):
        assert found[i, j] == law(df, covariance[j], loc[i, 0]).cdf(x[j])
    assert_allclose(found[:, 1], d.marginal([0, 4]).cdf(x[1, ::4])[:, 1], rtol=1e-13)
    assert_array_equal(d.cdf(da.from_array(x, (2, 5))).compute(), found)
    out = np.zeros((2, 3))
    assert d.cdf(x, out=out) is out
    assert_array_equal(out, found)
    assert d.cdf(np.zeros((0, 1, 1, 5))).shape == (0, 2, 3)
    single = d.astype(np.float32).cdf(x.astype(np.float32))
    assert single.dtype == np.float32
    assert_allclose(single, found, rtol=2e-3)
    ends = [
        [INF] * 5,
        [1e300] * 5,
        [-1e300, 0, 0, 0, 0],
        [0, INF, -INF, 0, 0],
        [-INF, np.nan, 0, 0, 0],
    ]
    assert_allclose(d[0, 0].cdf(ends), [1, 1, 0, 0, np.nan], rtol=1e-5)


def test_an_invalid_law_gives_nan():
    d = nd.MultivariateNormal([0, 0], [np.eye(2), [[1, 2], [2, 1]]], validate_args=False)
    assert_allclose(d.cdf([[[0, 0]], [[INF, INF]]]), [[0.25, np.nan], [1, np.nan]])
    assert_array_equal(d.marginal(0).stddev, [1, np.nan])
    assert_array_equal(d.conditional(0, 1.0).stddev, [[1], [np.nan]])
