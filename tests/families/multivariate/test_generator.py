"""Generator's vector methods keep NumPy's conventions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from tests.fit import SIGNIFICANCE

COV = [[2.0, 0.5, -0.3], [0.5, 1.0, 0.2], [-0.3, 0.2, 0.7]]
CALLS = {
    "dirichlet": ([0.4, 2.0, 5.0],),
    "multinomial": (25, [0.2, 0.3, 0.0]),
    "multivariate_normal": ([1.0, 0.0, -2.0], COV),
    "multivariate_hypergeometric": ([10, 25, 6], 17),
}
METHODS = [("multivariate_normal", m) for m in ("eigh", "cholesky")]
METHODS += [("multivariate_hypergeometric", "count"), *((name, None) for name in CALLS)]


@pytest.mark.parametrize(("name", "method"), METHODS)
def test_matches_numpy(name, method):
    options = {"size": 50_000} | ({"method": method} if method else {})
    x, y = (getattr(m.default_rng(0), name)(*CALLS[name], **options) for m in (nd, np.random))
    assert (x.shape, x.dtype) == (y.shape, y.dtype)
    for direction in (*np.eye(3), [1, -2, 5]):
        assert stats.ks_2samp(x @ direction, y @ direction).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("name", CALLS)
def test_size_batches_out_and_dtype(name):
    def draw(*args, **options):
        return getattr(nd.default_rng(0), name)(*args, **options)

    first, *rest = CALLS[name]
    assert draw(first, *rest).shape == (3,)
    assert draw([first] * 2, *rest).shape == (2, 3)
    x = draw([[first]] * 2, *rest, size=(4, 2, 5))
    out = np.empty((4, 2, 5, 3), np.float32)
    assert draw([[first]] * 2, *rest, out=out) is out
    assert_array_equal(out, x.astype(np.float32))
    assert draw(first, *rest, size=0, dtype=np.float32).dtype == np.float32
    with pytest.raises(ValueError, match=f"Generator.{name}: size"):
        draw([first] * 2, *rest, size=3)


def test_dirichlet_allows_zeros():
    x = nd.default_rng(0).dirichlet([[0.0, 1.0, 2.0], [0.0, 0.0, 0.0]], (100, 2))
    assert not x[:, 0, 0].any()
    assert not x[:, 1].any()
    assert_allclose(x[:, 0].sum(-1), 1)


def test_the_last_probability_is_the_remainder():
    rng = nd.default_rng(0)
    assert_array_equal(rng.multinomial([0, 7], [0.0, 0.3]), [[0, 0], [0, 7]])
    assert not rng.multinomial(2**53, [0.1] * 10 + [0.0], 50)[:, -1].any()
    assert rng.multinomial(5, np.float32([0.6, 0.3, 0.1, 0.0])).sum() == 5
    with pytest.raises(ValueError, match=r"sum\(pvals\[:-1\]\) at most 1"):
        rng.multinomial(5, [0.7, 0.7, 0.0])


@pytest.mark.parametrize("method", ["svd", "eigh"])
def test_singular_and_badly_scaled_covariances(method):
    def draw(cov):
        return nd.default_rng(0).multivariate_normal([0] * len(cov), cov, 20_000, method=method)

    x = draw([[1, 2, 0], [2, 4, 0], [0, 0, 0]])
    assert_allclose(x[:, 1:], x[:, :1] * [2, 0], atol=1e-14)
    assert x[:, 0].std() == pytest.approx(1, rel=0.03)
    x = draw([[1e-12, 0.5], [0.5, 1e12]])
    assert_allclose(np.cov(x.T), [[1e-12, 0.5], [0.5, 1e12]], rtol=0.06)
    x = draw([[1.0, 0.0, 1e-17], [0.0, 1.0, 1e-17], [1e-17, 1e-17, -1e-40]])  # rounding noise
    assert_allclose(np.cov(x.T), np.diag([1, 1, 0]), atol=0.04)


@pytest.mark.parametrize("method", ["svd", "eigh"])
@pytest.mark.parametrize(
    ("cov", "fault"),
    [([[1, 2], [2, 1]], "negative eigenvalue"), ([[1, 0.5], [0, 1]], "it is not sym")],
)
def test_check_valid(cov, fault, method):
    rng = nd.default_rng(0)
    state = rng.state
    with pytest.raises(ValueError, match=fault):
        rng.multivariate_normal([0, 0], cov, check_valid="raise", method=method)
    assert rng.state == state
    with pytest.warns(RuntimeWarning, match="not symmetric positive-semidefinite") as caught:
        rng.multivariate_normal([0, 0], cov, method=method)
    assert caught[0].filename == __file__
    assert np.isfinite(rng.multivariate_normal([0, 0], cov, 3, "ignore", method=method)).all()
    assert np.isfinite(rng.multivariate_normal([0, 0], cov, tol=10, method=method)).all()


def test_refusals():
    rng = nd.default_rng(0)
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        rng.multivariate_normal([0, 0], np.ones((2, 2)), method="cholesky")
    with pytest.raises(ValueError, match="method must be one of"):
        rng.multivariate_normal([0], [[1]], method="qr")
    with pytest.raises(ValueError, match="nsample must be at most the sum of colors"):
        rng.multivariate_hypergeometric([1, 2], 4)
    with pytest.raises(ValueError, match="alpha must be non-negative"):
        rng.dirichlet([1, -1])
