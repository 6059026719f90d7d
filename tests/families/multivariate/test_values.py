"""Densities and summaries against mpmath and SciPy, at ordinary points and hard ones."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from tests.families.multivariate import exact
from tests.families.multivariate.cases import definite

INF = np.inf
COV = [[2.0, 0.5, -0.3], [0.5, 1.0, 0.2], [-0.3, 0.2, 0.7]]
LOWER = [[1.5, 0.0], [-0.4, 0.3]]
UNEVEN = [[1e-12, 0.5], [0.5, 1e12]]

# Each is checked at its own draws, and at any other values that follow.
POINTS = [
    ("Dirichlet", [[0.3, 2.0, 8.9]], [1e-310, 0.5, 0.5]),
    ("Dirichlet", [[0.5, 9.0, 40.0]], [0.5, 1e-300, 0.5]),
    ("Dirichlet", [[1e-300, 1e-300, 1e-20]], [0.25, 0.25, 0.5]),
    ("Dirichlet", [[2e12, 3e12, 5e12]], [0.25, 0.25, 0.5]),
    ("Dirichlet", [[1e15, 1.0]], [1.0, 0.0]),
    ("Dirichlet", [[1e15, 2.5, 1e-3]]),
    ("Dirichlet", [[2.0**990, 2.0**990]], [0.5, 0.5]),
    ("MultivariateNormal", [[1.0, -2.0, 0.0], COV], [1e100, 0.0, 0.0]),
    ("MultivariateNormal", [[0.0, 1.0], UNEVEN]),
    ("MultivariateNormal", [[0.0, 0.0], [[1e-15, 0.0], [0.0, 4.0]]], [2e-8, 1.0]),
    ("MultivariateNormal", [[0.0, 0.0], [[1e-300, 0.5], [0.5, 1e300]]]),
    ("LowRankMultivariateNormal", [[1.0, 0.0], [[1.0, 2.0, 0.5], [0.3, -1.0, 0.0]], [0.5, 2.0]]),
    ("LowRankMultivariateNormal", [[0.0] * 3, [[1.0], [2.0], [3.0]], [1e-12, 1.0, 1.0]]),
    ("MultivariateStudentT", [3.5, [1.0, 2.0], LOWER], [1e200, -1e250]),
    ("MultivariateStudentT", [0.05, [1.0, 2.0], LOWER]),
    ("MultivariateStudentT", [1e15, [1.0, 2.0], LOWER]),
    ("MultivariateStudentT", [1e300, [1.0, 2.0], LOWER]),
    ("MultivariateStudentT", [4.0, [0.0] * 21, np.eye(21).tolist()]),
    ("Wishart", [4.5, COV], (1e-310 * np.eye(3)).tolist()),
    ("Wishart", [5.0, UNEVEN]),
    ("Wishart", [3e4, COV]),
    ("Wishart", [2.0**51, [[1.0, 0.0], [0.0, 1.0]]], [[2.0**50, 0.0], [0.0, 2.0**52]]),
    ("LKJCholesky", [2, 1.0]),
    ("LKJCholesky", [4, 0.01]),
    ("LKJCholesky", [5, 2.5]),
    ("LKJCholesky", [3, 1e18]),
    ("LogisticNormal", [[0.5, -1.0, 0.0], [1.0, 0.3, 20.0]]),
    ("RelaxedOneHotCategorical", [0.7, [1.0, 2.0, 5.0]], [1e-300, 0.5, 0.5]),
    ("RelaxedOneHotCategorical", [30.0, [1e-200, 2.0, 5.0]]),
    ("Multinomial", [40, [0.25, 0.0, 0.75]], [12, 0, 28]),
    ("Multinomial", [5, [0.625, 0.375, 0.0]], [3, 2, 0]),
    ("Multinomial", [4, [0.1, 0.2, 0.7, 1e-25]], [1, 1, 1, 1]),
    ("Multinomial", [1000, [1.0, 1e-20]], [0, 1000]),
    ("Multinomial", [10**6, [1.0, 1e-320]], [10**6 - 3, 3]),
    ("Multinomial", [2**53, [0.25, 0.125, 0.625]], [2**53, 0, 0]),
    ("DirichletMultinomial", [[0.5, 2.0, 30.0], 20]),
    ("DirichletMultinomial", [[1e-300, 3e-300], 2**53], [1, 2**53 - 1]),
    ("DirichletMultinomial", [[1e300, 3e299, 1.0], 50], [0, 0, 50]),
    ("DirichletMultinomial", [[1e300] * 4, 50]),
    ("DirichletMultinomial", [[5.0, 1e-12, 1e-12], 50]),
    ("MultivariateHypergeometric", [[10**15, 1, 2], 3]),
    ("DirichletMultinomial", [[1e14, 3e14, 2e13], 10**15]),
    ("DirichletMultinomial", [[0.5, 2.0], 10**15]),
    ("MultivariateHypergeometric", [[5, 0, 12, 30], 20], [5, 0, 12, 3]),
    ("MultivariateHypergeometric", [[10**15, 3 * 10**15, 7], 10**15], [0, 10**15, 0]),
]


@pytest.mark.parametrize("point", POINTS, ids=lambda point: point[0])
def test_log_prob_matches_mpmath(point):
    name, params, *values = point
    d = getattr(nd, name)(*params)
    if name != "Wishart" or params[0] < 1e6:  # there, a draw's rounding alone moves its density
        values += d.sample(4, rng=0).tolist()
    for x in values:
        expected = exact.evaluate(getattr(exact, name), x, *params)
        assert d.log_prob(x) == pytest.approx(expected, rel=1e-12, abs=0), x


@pytest.mark.parametrize(
    "a", [[2e12, 3e12, 5e12], [1e300, 1e300], [1e15, 1.0], [1e-300, 1e-8, 2.0], [0.7, 7.9, 8.1]]
)
def test_dirichlet_summaries(a):
    d = nd.Dirichlet(a)
    assert d.entropy() == pytest.approx(exact.evaluate(exact.dirichlet_entropy, a), rel=1e-13)
    variance = exact.evaluate(lambda a: a[0] * sum(a[1:]) / sum(a) ** 2 / (sum(a) + 1), a)
    assert d.variance[0] == pytest.approx(variance, rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("a", "x", "expected"),
    [
        ([0.5, 2.0, 2.0], [0.0, 0.5, 0.5], INF),
        ([2.0, 2.0, 2.0], [0.0, 0.5, 0.5], -INF),
        ([0.5, 20.0, 2.0], [0.0, 0.0, 1.0], -INF),
        ([1.0, 1.0], [0.0, 1.0], 0.0),
        ([3.0], [1.0], 0.0),
        ([1.0, 1.0], [0.5, 0.6], -INF),
        ([1.0, 1.0], [-0.1, 1.1], -INF),
    ],
)
def test_dirichlet_at_and_beyond_its_edges(a, x, expected):
    assert nd.Dirichlet(a).log_prob(x) == expected


def test_dirichlet_modes():
    assert_allclose(nd.Dirichlet([[2, 4, 0.5], [0.2, 0.7, 0.5]]).mode, [[0.25, 0.75, 0], [0, 1, 0]])


@pytest.mark.parametrize("size", [1, 4, 9])
def test_agreement_with_scipy(size):
    rng = np.random.default_rng(size)
    loc, cov = rng.normal(size=size), definite(rng, (size, size))
    lower, inverse = np.linalg.cholesky(cov), np.linalg.inv(cov)
    ways = {"covariance_matrix": cov, "precision_matrix": inverse, "scale_tril": lower}
    factor, a = rng.normal(size=(size, 3)), rng.uniform(0.5, 12, size + 1)
    low_rank = nd.LowRankMultivariateNormal(loc, factor, a[1:])
    pairs = [
        (nd.Dirichlet(a), stats.dirichlet(a)),
        (nd.MultivariateStudentT(4.5, loc, lower), stats.multivariate_t(loc, cov, 4.5)),
        (low_rank, stats.multivariate_normal(loc, factor @ factor.T + np.diag(a[1:]))),
    ]
    for name, matrix in ways.items():
        normal = nd.MultivariateNormal(loc, **{name: matrix})
        pairs.append((normal, stats.multivariate_normal(loc, cov)))
        pairs.append((nd.Wishart(size + 1.5, **{name: matrix}), stats.wishart(size + 1.5, cov)))
        dense = nd.MultivariateNormal(loc, pairs[2][1].cov)
        assert_allclose(getattr(low_rank, name), getattr(dense, name), atol=1e-12)
        for other, expected in ways.items():
            assert_allclose(getattr(normal, other), expected, rtol=1e-9, atol=1e-11)
    for ours, theirs in pairs:
        x = ours.sample(3, rng=0)
        assert_allclose(ours.log_prob(x), [np.squeeze(theirs.logpdf(y)) for y in x], rtol=1e-9)
        assert ours.entropy() == pytest.approx(theirs.entropy(), rel=1e-9)


def test_large_batched_matrices_take_the_same_values_as_single_ones():
    covs = definite(np.random.default_rng(0), (2, 7, 7))
    d = nd.MultivariateNormal(np.ones(7), covs)
    x = d.sample(5, rng=0)
    assert_allclose(
        d.log_prob(x)[:, 1], stats.multivariate_normal(np.ones(7), covs[1]).logpdf(x[:, 1])
    )


def test_badly_scaled_covariances():
    assert nd.MultivariateNormal([0, 1], UNEVEN).entropy() == pytest.approx(
        2.694036030183455, 1e-13
    )
    d = nd.MultivariateNormal([0, 0], scale_tril=[[1e-300, 0], [1e299, 1e300]])
    assert_allclose(d.stddev, [1e-300, np.hypot(1e299, 1e300)], rtol=1e-15)
    assert d.log_prob([1e-300, 1e299]) == pytest.approx(-0.5 - np.log(2 * np.pi), rel=1e-12)
    assert d.log_prob([1e300, 0.0]) == -INF


@pytest.mark.parametrize(
    "d",
    [
        nd.Multinomial(9, [0.2, 0.0, 0.5, 0.3]),
        nd.Multinomial(400, [0.3, 0.7]),
        nd.Multinomial(0, [0.3, 0.7]),
        nd.Multinomial(5, [1.0, 1e-14]),
        nd.Multinomial(5, [2.0]),
        nd.DirichletMultinomial([0.4, 2.0, 7.0], 12),
        nd.DirichletMultinomial([0.4, 0.9, 0.1], 6),
        nd.DirichletMultinomial([0.4, 0.9], 0),
        nd.DirichletMultinomial([0.4], 3),
        nd.MultivariateHypergeometric([4, 0, 9, 2], 7),
        nd.MultivariateHypergeometric([900, 700], 600),
        nd.MultivariateHypergeometric([2, 3], 5),
        nd.MultivariateHypergeometric([0, 0], 0),
    ],
    ids=repr,
)
def test_count_summaries_are_sums_over_the_support(d):
    x = np.array(exact.compositions(int(d.total_count), *d.event_shape))
    p, log_p = d.prob(x), d.log_prob(x)
    assert p.sum() == pytest.approx(1, rel=1e-13)
    assert_allclose(d.mean, p @ x, rtol=1e-12)
    assert_allclose(d.variance, p @ (x - d.mean) ** 2, rtol=1e-11)
    assert d.entropy() == pytest.approx(-p[p > 0] @ log_p[p > 0], rel=1e-12, abs=0)
    assert d.log_prob(d.mode) == pytest.approx(log_p.max(), rel=1e-13)
    assert np.all(d.log_prob([x[0] + 1, x[0] + 0.5, -1 - x[0]]) == -INF)


def test_huge_counts_have_the_entropy_of_their_normal_limit():
    n, p = 2**50, np.array([0.25, 0.125, 0.625])
    limit = np.log(2 * np.pi * np.e * n) + 0.5 * np.log(p.prod())
    d = nd.Multinomial(n, p)
    assert d.entropy() == pytest.approx(limit, rel=1e-13)
    assert_array_equal(d.mode, n * p)
    urn = nd.MultivariateHypergeometric(4 * n * p, n)
    assert urn.entropy() == pytest.approx(limit + np.log(0.75), rel=1e-13)
    with pytest.raises(NotImplementedError, match=r"above 2\*\*20"):
        nd.DirichletMultinomial(p, n).entropy()


def test_logits_far_apart():
    d = nd.Multinomial(3, logits=[0.0, -2000.0, -INF])
    assert d.log_prob([2, 1, 0]) == pytest.approx(np.log(3) - 2000, rel=1e-15)
    assert d.log_prob([2, 0, 1]) == -INF
    assert_array_equal(d.grad_log_prob([2, 1, 0])["logits"], [-1, 1, 0])
    sure = nd.OneHotCategorical(logits=[0.0, -50.0])
    assert sure.log_prob([1, 0]) == pytest.approx(-np.exp(-50), rel=1e-14, abs=0)
    assert_allclose(sure.grad_log_prob([1, 0])["logits"], [np.exp(-50), -np.exp(-50)], rtol=1e-14)


@pytest.mark.parametrize("eta", [1e-8, 0.5, 3.0, 39.0, 41.0, 1e12])
def test_lkj_moments_of_the_diagonal(eta):
    def moments(b):
        mean = mp.beta(b + 0.5, 1) / mp.beta(b, 1)
        return mean, b / (b + 1) - mean**2

    d = nd.LKJCholesky(3, eta)
    assert d.mean[2, 2] == pytest.approx(exact.evaluate(lambda b: moments(b)[0], eta), rel=1e-13)
    expected = exact.evaluate(lambda b: moments(b)[1], eta)
    assert d.variance[2, 2] == pytest.approx(expected, rel=1e-10, abs=0)


def test_student_moments_that_do_not_exist():
    d = nd.MultivariateStudentT([1.0, 2.0], [3.0], [[1.0]])
    assert_array_equal(d.mean, [[np.nan], [3.0]])
    assert_array_equal(d.variance, [[np.nan], [INF]])


def test_matrices_outside_the_support():
    bad = [[[1, 2], [2, 1]], [[1, 0.5], [0, 1]], [[1, 1], [1, 1]], [[-1, 0], [0, -1]]]
    log_p = nd.Wishart(3, np.eye(2)).log_prob([*bad, np.eye(2)])
    assert_array_equal(log_p[:4], -INF)
    assert np.isfinite(log_p[4])
    bad = [[[1, 0], [0.6, -0.8]], [[1, 0.1], [0.6, 0.8]], [[1, 0], [0.6, 0.9]]]
    assert_array_equal(nd.LKJCholesky(2).log_prob(bad), -INF)


def test_logistic_normal_broadcasts_its_last_axis():
    assert nd.LogisticNormal(0.0, 1.0).event_shape == (2,)
    d, full = nd.LogisticNormal([[0.5, 1.0]] * 3, 2.0), nd.LogisticNormal([0.5, 1.0], [2.0, 2.0])
    x = d.sample(rng=0)
    (total, grads), (expected, parts) = (law.log_likelihood_and_grad(x) for law in (d, full))
    assert (total, grads["scale"]) == pytest.approx((expected, parts["scale"].sum()))
    assert d.expand((4, 3)).sample().shape == (4, 3, 3)
    assert nd.gradcheck(d, x)


def test_enumerate_support():
    d = nd.OneHotCategorical([[1.0, 3.0], [1.0, 1.0], [0.0, 1.0]])
    assert d.has_enumerate_support
    assert d.enumerate_support(expand=False).shape == (2, 1, 2)
    assert_allclose(d.prob(d.enumerate_support()).T, d.probs)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (
            lambda: nd.MultivariateNormal([0, 0], [[1, 0.5], [0.2, 1]]),
            r"covariance_matrix must be symmetric, got 0.5 at index \(0, 1\)",
        ),
        (lambda: nd.MultivariateNormal([0, 0], [[1e-20, 5e-21], [0, 1e-20]]), "must be symmetric"),
        (
            lambda: nd.MultivariateNormal([0, 0], [np.eye(2), [[1, 2], [2, 1]]]),
            r"must be positive definite, got \[\[1.0, 2.0\], \[2.0, 1.0\]\] at index 1$",
        ),
        (
            lambda: nd.Wishart([3, 4], precision_matrix=[[1, 1], [1, 1]]),
            r"Wishart: precision_matrix must be positive definite, got .*\]$",
        ),
        (lambda: nd.MultivariateNormal([0, 0], scale_tril=[[1, 1], [0, 1]]), "lower triangular"),
        (lambda: nd.MultivariateStudentT(3, [0], [[-1]]), "positive on its diagonal"),
        (lambda: nd.MultivariateNormal([0, 0]), "exactly one of"),
        (lambda: nd.MultivariateNormal([0, 0], [1, 1]), "needs two last axes"),
        (lambda: nd.MultivariateNormal([0, 0], np.eye(3)), r"must end in \(2, 2\)"),
        (lambda: nd.LowRankMultivariateNormal([0], [[1], [1]], [1]), "cov_factor must end in"),
        (lambda: nd.Wishart(1.5, np.eye(3)), "df must be above 2, .* got 1.5$"),
        (lambda: nd.Dirichlet(1.0), "needs a last axis"),
        (lambda: nd.LKJCholesky(1), "dim must be"),
        (lambda: nd.Multinomial(2.5, [1, 1]), "total_count must be an integer"),
        (lambda: nd.Multinomial(2**53 + 1, [1, 1]), "total_count must be"),
        (lambda: nd.Multinomial(2, [0, 0]), "probs must be above 0 somewhere"),
        (lambda: nd.Multinomial(200, [1, 1]).sample(dtype=np.int8), "int8 is too small"),
        (lambda: nd.MultivariateHypergeometric([[3, 3], [1, 2]], 4), "got 4 at index 1"),
        (lambda: nd.MultivariateHypergeometric([2**53, 1], 4), r"sum to at most 2\*\*53"),
    ],
)
def test_errors_name_the_fault(build, message):
    with pytest.raises(ValueError, match=message):
        build()
