"""What is particular to PoissonBinomial, Histogram and Empirical."""

import dask.array as da
import numba
import numpy as np
import pytest
from mpmath import mp
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from tests.cases import rows
from tests.exact import rows as exact
from tests.sweep.reference import to_mp

RNG = np.random.default_rng(0)
VALUES = np.round(RNG.normal(size=60), 1) / 7
CASES = {case.name: case for case in rows.CASES}
in_matrix = pytest.mark.parametrize(
    "case", [pytest.param(c, id=name, marks=pytest.mark.matrix) for name, c in CASES.items()]
)


@pytest.mark.exhaustive
def test_like_trials_are_binomial_far_into_both_tails():
    d, like, k = (
        nd.PoissonBinomial(np.full(2000, 0.3)),
        nd.Binomial(2000, 0.3),
        np.arange(0, 2001, 50),
    )
    assert_allclose(d.log_prob(k), like.log_prob(k), 1e-13)
    assert_allclose(d.log_cdf(k[:12]), like.log_cdf(k[:12]), 1e-13)
    assert_allclose(d.log_sf(k[12:]), like.log_sf(k[12:]), 1e-13)


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("family", "params", "x"),
    [
        ("PoissonBinomial", {"probs": [1e-9, 0.3, 0.999, 0.5]}, [0, 2, 3]),
        ("PoissonBinomial", {"logits": [-40.0, 0.3, 25.0, -2.0]}, [0, 1, 3]),
        (
            "Histogram",
            {"weights": [1e-9, 2.0, 0.5], "edges": [-1.0, 0.5, 2.0, 9.0]},
            [0.0, 1.0, 8.9],
        ),
        ("Empirical", {"values": [3, 1, 3, 7], "weights": [1.0, 1e-9, 2.0, 1e-4]}, [1, 3]),
    ],
)
def test_gradients_against_mpmath(family, params, x):
    d = getattr(nd, family)(**params)

    def slopes(name, member, *arguments):
        def moved(i, h):
            given = {key: to_mp(value) for key, value in params.items()}
            given[name][i] += h
            return getattr(getattr(exact, family)(**given), member)(*arguments)

        with mp.workdps(90):
            h = mp.mpf(10) ** -30
            return [float((moved(i, h) - moved(i, -h)) / (2 * h)) for i in range(len(params[name]))]

    for name, found in d.grad_entropy().items():
        assert_allclose(found, slopes(name, "entropy"), 1e-10)
        for member in "log_prob", "log_cdf", "log_sf":
            expected = [slopes(name, member, point) for point in x]
            assert_allclose(getattr(d, f"grad_{member}")(x)[name], expected, 1e-10, 1e-40)


@pytest.mark.matrix
@pytest.mark.parametrize("d", [nd.PoissonBinomial([0.2, 0.7]), nd.Empirical([0, 2, 2], [1, 2, 4])])
def test_information_is_the_covariance_of_the_score(d):
    (scores,), masses = d.grad_log_prob([0, 1, 2]).values(), d.prob([0, 1, 2])
    assert_allclose(
        d.expand(2).fisher_information()[1], scores.T @ (masses[:, None] * scores), 1e-12
    )


@in_matrix
def test_gradients_in_compiled_code(case):
    @numba.njit
    def gradients(d, x):
        summed = d.log_likelihood_and_grad(x, x * x)[1]
        return d.grad_log_prob(x), d.grad_log_cdf(x), d.grad_log_sf(x[0]), summed

    for d in case.typical(), case.batched((3,)):
        x = d.sample(2, rng=0)
        for found, expected in zip(gradients(d, x), gradients.py_func(d, x), strict=True):
            assert found._fields == tuple(expected)
            for name, gradient in expected.items():
                assert_allclose(getattr(found, name), gradient, 1e-12, 1e-14)


@in_matrix
def test_dask_parameters(case):
    params = case.random_params(np.random.default_rng(0), [(70_000,)] * 2)
    d = case.family(**params)
    lazy = case.family(**{name: da.from_array(p, (30_000, -1)) for name, p in params.items()})
    x = d.sample(2, rng=0)
    assert_array_equal(lazy.sample(2, rng=0).compute(), x)
    assert_array_equal(lazy.cdf(x).compute(), d.cdf(x))
    assert_array_equal(lazy.skewness.compute(), d.skewness)


def test_a_histogram_is_numpys():
    counts, edges = np.histogram(VALUES, 7)
    d = nd.Histogram(counts, edges)
    heights = np.histogram(VALUES, 7, density=True)[0]
    assert_allclose(d.prob(edges), [*heights, heights[-1]], 1e-14)
    assert_allclose(nd.Histogram.fit(VALUES, edges=edges).params["weights"], counts / 60, 1e-14)


def test_empty_bins():
    d = nd.Histogram([0, 1, 0, 1, 0], np.arange(6.0))
    assert_array_equal(d.icdf([0, 0.25, 0.5, 1]), [0, 1.5, 2, 4])
    assert_array_equal(d.isf([0, 0.25, 0.5, 1]), [4, 3.5, 2, 0])
    assert_array_equal(d.prob([0.5, 1, 2, 2.5, 3, 4, 5]), [0, 0.5, 0.5, 0, 0.5, 0.5, 0])


@pytest.mark.matrix
def test_integrals_meet_every_edge():
    weights, edges = np.arange(1.0, 3001.0) % 7, np.arange(3001.0)
    d = nd.Histogram(weights, edges)
    assert_allclose(d.expect(lambda x: (x - d.mean) ** 4) / d.variance**2, d.kurtosis + 3, 1e-11)
    part = nd.Histogram(weights[100:], edges[100:])
    assert_allclose(nd.Truncated(d, low=100.0).variance, part.variance, 1e-11)


@pytest.mark.matrix
def test_wrappers_see_a_histograms_jumps():
    weights, edges = np.array([9.0, 1.0, 5.0, 1.0]), np.array([0.0, 1.0, 2.0, 3.0, 5.0])
    d, part = nd.Histogram(weights, edges), nd.Histogram(weights[1:], edges[1:])
    assert nd.Truncated(d, low=1.5).mode == 2.5
    found = nd.Truncated(d, high=9.0).grad_entropy()
    for name, gradient in d.grad_entropy().items():
        assert_allclose(found[f"d.{name}"], gradient, 1e-8)
    holed = nd.Histogram([1.0, 0.0, 1.0], [0.0, 2.5, 2.5001, 5.0])
    assert nd.kl_divergence(nd.Uniform(0.0, 5.0), holed, numerical=True) == np.inf
    assert_allclose(nd.kl_divergence(part, d, numerical=True), np.log(16 / 7), 1e-10)


def test_an_empirical_law_is_its_sample():
    d, (points, counts) = nd.Empirical(VALUES), np.unique(VALUES, return_counts=True)
    assert_array_equal(d.prob(points), counts / 60)
    assert_array_equal(d.prob(np.nextafter(points, 9)), 0)
    assert_array_equal(d.icdf(d.cdf(points)), points)
    assert_array_equal(d.isf(d.sf(points)), points)
    assert d.median == np.quantile(VALUES, 0.5, method="inverted_cdf")
    assert d.mode == points[counts.argmax()]
    found = d.mean, d.variance, d.skewness, d.kurtosis, d.moment(5), d.entropy()
    shape = stats.skew(VALUES), stats.kurtosis(VALUES), np.mean(VALUES**5), stats.entropy(counts)
    assert_allclose(found, [VALUES.mean(), VALUES.var(), *shape], 1e-12)
    fit = nd.Empirical.fit(VALUES)
    assert_array_equal(fit.params["values"], points)
    assert_allclose(fit.params["weights"], counts / 60, 1e-14)


@pytest.mark.matrix
def test_wrappers_keep_an_empirical_laws_masses():
    d = nd.Empirical(VALUES)
    halves = nd.MixtureSameFamily(nd.Categorical([1, 1]), nd.Empirical(VALUES.reshape(2, 30)))
    for law, sample in [
        (0.3 - 1.7 * d, 0.3 - 1.7 * VALUES),
        (nd.Truncated(nd.Mixture([3 * d, 5 * d]), -9.0), np.r_[3 * VALUES, 5 * VALUES]),
        (np.exp(halves), np.exp(VALUES)),
        (nd.Truncated(d, VALUES[0]), VALUES[VALUES[0] <= VALUES]),
        (nd.Censored(d, high=0.05), np.minimum(VALUES, 0.05)),
    ]:
        same = nd.Empirical(sample)
        assert np.isin(law.sample(200, rng=0), sample).all()
        for member in "prob", "cdf", "sf":
            assert_allclose(
                getattr(law, member)(sample), getattr(same, member)(sample), 1e-12, 1e-15
            )
        assert_array_equal(law.icdf([0.111, 0.777]), same.icdf([0.111, 0.777]))
        for member in "mean", "variance", "skewness":
            assert_allclose(getattr(law, member), getattr(same, member), 1e-11)


def test_rows_of_the_wrong_lengths():
    for validate in True, False:
        with pytest.raises(ValueError, match="one more"):
            nd.Histogram([1.0, 2.0], [0.0, 1.0], validate_args=validate)
        with pytest.raises(ValueError, match="as many"):
            nd.Empirical([1.0, 2.0], [1.0], validate_args=validate)


def test_fits_that_are_refused():
    with pytest.raises(ValueError, match="needs edges"):
        nd.Histogram.fit(VALUES)
    with pytest.raises(ValueError, match="within the edges"):
        nd.Histogram.fit(VALUES, edges=[0.0, 1.0])
    with pytest.raises(ValueError, match="one of the values"):
        nd.Empirical.fit(VALUES, values=[0.0, 1.0])
    with pytest.raises(ValueError, match="not identified"):
        nd.Empirical.fit([0.0, 1.0], values=[0.0, 1.0, 1.0])


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["probs", "logits"])
def test_a_fit_finds_the_trials(name):
    d = nd.PoissonBinomial([0.1, 0.5, 0.9])
    x, start = d.sample(5000, rng=0), nd.PoissonBinomial([0.3, 0.5, 0.7])
    fit = nd.fit(nd.PoissonBinomial(**{name: getattr(start, name)}), x)
    assert fit.log_likelihood == pytest.approx(nd.PoissonBinomial.fit(x).log_likelihood, rel=1e-11)
    order = np.argsort(fit.params[name])
    assert (abs(fit.params[name][order] - getattr(d, name)) < 4 * fit.stderr[name][order]).all()


@pytest.mark.parametrize(
    "theirs",
    [
        stats.poisson_binom([[0.1, 0.6, 0.7], [0.5, 0.5, 0.2]], loc=1),
        stats.rv_histogram(([1, 3, 2], [0.0, 1.0, 3.0, 4.0]), density=True),
        stats.rv_histogram(([1, 3, 2], [0.0, 1.0, 3.0, 4.0]), density=False)([0.5, 1], 2),
        stats.rv_discrete(values=([0.5, 1.5, 2.25], [0.2, 0.5, 0.3])),
        stats.rv_discrete(values=([0, 10**9], [0.5, 0.5]))(loc=1),
    ],
    ids=["poisson_binom", "densities", "masses", "fractions", "wide"],
)
def test_from_scipy(theirs):
    d, x = nd.from_scipy(theirs), np.array([[1.0], [1.5], [2.0], [3.0]])
    assert_allclose(d.cdf(x), theirs.cdf(x), 1e-13)
    assert_allclose(d.mean, theirs.mean(), 1e-13)
