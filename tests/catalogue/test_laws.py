"""What each family of the catalogue must do, judged by its own density and tails."""

import doctest
import pickle

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats

import numbadist as nd
from tests.catalogue.cases import FAMILIES, INTEGRATED, over_families, points_of, typical
from tests.catalogue.test_accuracy import JUMPS
from tests.fit import LEVELS, SIGNIFICANCE

USUAL = ("Burr",)
SLOW = "ContinuousPoisson", "Hypatia", "LevyStable", "NoncentralT", "Tweedie"
FAR = 10.0 ** np.array([-320, -300, -200, -100, -20, -5, 0, 1, 2, 3, 5, 10, 20, 100, 200, 300])
HELD = {
    "FisherNoncentralHypergeometric": ["good", "bad", "total_count"],
    "Hypatia": ["zeta", "beta", "a_left", "n_left", "a_right", "n_right"],
    "Tsallis": ["mass"],
    "WalleniusNoncentralHypergeometric": ["good", "bad", "total_count"],
    "Zipfian": ["count"],
    "_GaussHypergeometric": ["z"],
}
"""Integers, and what a sample of this size cannot tell."""


def is_quick(name):
    return name not in INTEGRATED


@over_families(USUAL, keep=lambda name: name[0] != "_")
def test_the_docstring_s_example(name):
    (example,) = doctest.DocTestFinder(recurse=False).find(FAMILIES[name])
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > failed == 0


@over_families(USUAL, in_ci=is_quick)
def test_the_whole_range_of_the_floats(name):
    """Nothing is NaN, and the tails are in order, out to the ends of the support."""
    for params in points_of(name):
        d = FAMILIES[name](*params)
        ends = d.icdf([0.0, 1.0])
        x = np.unique(np.r_[FAR, -FAR, ends, np.nextafter(ends, ends[::-1]), 0])
        x = x[x == np.floor(x)] if d.support.is_discrete else x
        log_cdf, log_sf = d.log_cdf(x), d.log_sf(x)
        assert not np.isnan(d.log_prob(x)).any(), (d, x[np.isnan(d.log_prob(x))])
        assert d.log_prob(-0.0) == d.log_prob(0.0), d
        assert not np.isnan(log_cdf + log_sf).any(), (d, x[np.isnan(log_cdf + log_sf)])
        assert_allclose(np.logaddexp(log_cdf, log_sf), 0, atol=1e-12, err_msg=repr(d))
        for rising in log_cdf, log_sf[::-1]:
            assert (rising[:-1] <= rising[1:] * (1 - 1e-9)).all(), (d, rising)
        levels = np.array([1e-300, 1e-30, 0.3, 0.5, 0.7, 1 - 1e-15])
        for rising in d.icdf(levels), d.isf(levels)[::-1]:
            assert (ends[0] <= rising).all(), (d, rising)
            assert (rising <= np.r_[rising[1:], ends[1]]).all(), (d, rising)


@over_families(USUAL, in_ci=lambda name: name not in SLOW)
def test_draws_follow_the_cdf(name):
    for params in points_of(name):
        d = FAMILIES[name](*params)
        x = d.sample(20_000, rng=0)
        assert d.support.check(x).all()
        edges = np.unique(d.icdf(LEVELS))
        beyond = stats.binom(len(x), d.sf(edges))
        seen = len(x) - np.sort(x).searchsorted(edges, "right")
        assert np.minimum(beyond.cdf(seen), beyond.sf(seen - 1)).min() > SIGNIFICANCE, d


@over_families(USUAL, in_ci=is_quick)
def test_the_summaries_that_have_formulas(name):
    d = typical(name)
    given = d._law.definition.given
    if d.support.is_discrete:
        x = np.arange(max(d.icdf(1e-30), -5000), min(d.isf(1e-30), 20_000) + 1)
        weights = d.prob(x)
    else:  # the double-exponential rule, over the levels
        t = np.linspace(-5, 5, 1601)
        level = 1 / (1 + np.exp(np.pi * np.sinh(abs(t))))
        x = np.where(t < 0, d.icdf(level), d.isf(level))
        weights = np.pi * np.cosh(t) * level * (1 - level) * (t[1] - t[0])
    mean = weights @ x
    with np.errstate(all="ignore"):
        moments = [weights @ (x - mean) ** k for k in (2, 3, 4)]
        inside = np.isfinite(d.log_prob(x))
    expected = {
        "mean": mean,
        "variance": moments[0],
        "skewness": moments[1] / moments[0] ** 1.5,
        "kurtosis": moments[2] / moments[0] ** 2 - 3,
        "entropy": -weights[inside] @ d.log_prob(x[inside]),
    }
    for key in given.keys() & expected.keys():
        if np.isfinite(found := d._summary(key)):
            assert found == pytest.approx(expected[key], rel=2e-4, abs=1e-7), key
        else:  # the tail is too heavy
            assert d.log_sf(1e20) > -4 * np.log(1e20)
    if "mode" in given:
        assert d.log_prob(x).max() <= d.log_prob(d.mode) + 1e-12


@over_families(in_ci=lambda name: name == "Burr")
def test_the_entropy_s_gradient(name):
    d, step = typical(name), 1e-4
    for key, slope in d.grad_entropy().items():
        if (name, key, d.params[key]) not in JUMPS:
            moved = d.params | {key: d.params[key] + np.array([-step, step])}
            difference = np.diff(type(d)(**moved).entropy())[0] / (2 * step)
            assert slope == pytest.approx(difference, rel=1e-5, abs=1e-5), key


@over_families(USUAL, in_ci=is_quick)
def test_fit(name):
    d = typical(name)
    x = d.sample(300 if name == "LevyStable" else 1500, rng=1)
    fit = type(d).fit(x, **{key: d.params[key] for key in HELD.get(name, [])})
    assert fit.converged
    # Twice the gain over the truth is about χ², with at most seven degrees of freedom.
    assert -1e-6 < fit.log_likelihood - d.log_likelihood(x) < 12


@over_families(USUAL, in_ci=is_quick)
def test_a_batch_is_its_laws_and_a_pickle_its_law(name):
    points = points_of(name)
    batch = pickle.loads(pickle.dumps(FAMILIES[name](*map(np.array, zip(*points, strict=True)))))
    x = batch.sample(2, rng=0)
    for i, params in enumerate(points):
        d = FAMILIES[name](*params)
        assert_allclose(batch.log_prob(x)[:, i], d.log_prob(x[:, i]), rtol=1e-12)
        assert_allclose(batch.sf(x)[:, i], d.sf(x[:, i]), rtol=1e-9)
    assert b"_catalogue" not in pickle.dumps(batch)


@over_families(in_ci=lambda name: name in ("Skellam", "NormalInverseGaussian"))
def test_in_a_user_s_kernel(name):
    family, params = FAMILIES[name], points_of(name)[0]

    @numba.njit
    def run(d, states):
        draws = np.array([d.sample(states[0]) for _ in range(500)])
        return draws, d.log_prob(draws[0])

    d = family(*params)
    draws, log_prob = run(d, nd.default_rng(0).states(1))
    assert log_prob == pytest.approx(d.log_prob(draws[0]), rel=1e-12)
    assert stats.ks_2samp(draws, d.sample(2000, rng=1)).pvalue > 1e-3


@pytest.mark.parametrize(
    "name",
    [
        "YuleSimon",
        *(
            pytest.param(name, marks=pytest.mark.matrix)
            for name in ("Skellam", "BetaNegativeBinomial", "WalleniusNoncentralHypergeometric")
        ),
    ],
)
def test_many_counts_give_what_a_few_do(name):
    d, few = typical(name), np.array([-3, 0, 1, 2, 2.5, 7, 30])
    for method in d.log_prob, d.prob, d.cdf, d.log_sf:
        assert_array_equal(method(np.tile(few, 1200)), np.tile(method(few), 1200))
    counts = np.array([1, 2, 2, 7])
    total, slopes = d.log_likelihood_and_grad(np.tile(counts, 5000))
    assert total == pytest.approx(5000 * d.log_prob(counts).sum(), rel=1e-13)
    for key, slope in slopes.items():
        assert slope == pytest.approx(5000 * d.grad_log_prob(counts)[key].sum(), rel=1e-12)


@pytest.mark.matrix
def test_a_stable_law_s_light_tail_is_that_of_its_special_cases():
    far = np.array([500.0, 1090, 1100, 1e5, 1e100])
    for stable, same, x in [
        (nd.LevyStable(0.0, 1.0, 2.0, 0.0), nd.Normal(0.0, 2**0.5), -far),
        (nd.LevyStable(0.0, 1.0, 0.5, 1.0), nd.InverseGamma(0.5, 0.5), far**-2),
        (nd.LevyStable(0.0, 1.0, 1.0, 1.0), nd.Landau(), -np.log(far) - 2),
    ]:
        assert_allclose(stable.log_prob(x), same.log_prob(x), 1e-10)
        assert_allclose(stable.log_cdf(x), same.log_cdf(x), 1e-10)


@pytest.mark.exhaustive
@pytest.mark.parametrize("h", [-1.5, -0.06, -0.04, 0.0, 0.04, 0.06, 1.4])
def test_the_kappa_law_s_entropy_on_each_branch(h):
    def surprise(level):
        rate = -special.boxcox(level, h)
        return np.log(1.5) - 0.9 * np.log(rate) - (1 - h) * np.log(level)

    expected = integrate.quad(surprise, 0, 1, epsabs=1e-12)[0]
    assert nd.Kappa(0.5, 1.5, 0.1, h).entropy() == pytest.approx(expected, rel=1e-9)


def test_tweedie_s_mass_at_zero():
    d, rate = nd.Tweedie(2.0, 1.2, 1.5), 2.0**0.5 / 0.6
    assert_allclose([d.log_prob(0.0), d.log_cdf(0.0), np.log1p(-d.sf(0.0))], -rate)
    assert_array_equal(
        [d.cdf(-1e-300), *d.icdf([0, 0.99 * np.exp(-rate)]), d.support.lower_bound], 0
    )
    assert integrate.quad(d.prob, 0, 60)[0] == pytest.approx(-np.expm1(-rate))
    assert d.log_prob_between(-1e-9, 1e-300) == pytest.approx(-rate)
    assert nd.Truncated(d, 0.0, 3.0).log_prob(0.0) == pytest.approx(-rate - d.log_cdf(3.0))
    assert (10 * d).log_prob(0.0) == pytest.approx(-rate)


@pytest.mark.matrix
def test_tweedie_s_averages_count_its_mass_at_zero():
    d = nd.Tweedie(2.0, 1.2, 1.5)
    nodes, weights = np.polynomial.legendre.leggauss(120)
    x, weights = np.r_[0, 40 * (nodes + 1)], np.r_[1, 40 * weights]
    weights = weights * d.prob(x)
    scores = np.array([d.grad_log_prob(x)[key] for key in d.params])
    assert d.entropy() == pytest.approx(-weights @ d.log_prob(x), rel=1e-9)
    # The score in the power is singular at 0, which this rule integrates poorly.
    assert_allclose(
        d.fisher_information()[:2, :2], (scores * weights @ scores.T)[:2, :2], 1e-9, 1e-10
    )
    assert d.fisher_information()[0, 0] == pytest.approx(1 / d.variance, rel=1e-9)
    slopes = [d.grad_entropy()[key] for key in ("loc", "dispersion")]
    assert_allclose(slopes, -scores[:2] * weights @ d.log_prob(x), 1e-8)


@pytest.mark.parametrize(
    ("family", "params", "rule"),
    [
        (nd.NormalInverseGaussian, (0, 1, 1, -1), r"\|asymmetry\| must be below tailweight"),
        (nd.GeneralizedGamma, (1, 1, 0), "power must not be 0"),
        (nd.LogUniform, (2, 2), "the support must not be empty"),
        (nd.Tweedie, (1, 1, 2), "power must be strictly between 1 and 2"),
        (nd.CrystalBall, (0, 1, 1, 1), "m must be"),
    ],
)
def test_parameters_that_make_no_law(family, params, rule):
    with pytest.raises(ValueError, match=rule):
        family(*params)
    loose = family(*np.array(params, float)[:, None], validate_args=False)
    assert np.isnan([loose.log_prob(1.0), loose.sample(rng=0)]).all()
