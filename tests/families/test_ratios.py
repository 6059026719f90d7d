"""The beta, t, F and noncentral families where the shared suites do not reach."""

import numpy as np
import pytest
from mpmath import mp, mpf
from numpy.testing import assert_allclose
from scipy import integrate, stats

import numbadist as nd
from tests.exact import ratios as exact
from tests.fit import assert_fits

N = 400_000


# Inputs derived from public bug reports against other libraries, with values from mpmath.
@pytest.mark.parametrize(
    ("family", "params", "method", "arguments", "expected"),
    [
        (nd.Beta, (2000000.0, 3000000.0), "entropy", [], -7.007093990925722),
        (nd.Beta, (0.25, 1.0), "log_prob", [0.0], np.inf),
        (nd.Beta, (7.0, 1.0), "prob", [1.0], 7.0),
        (nd.Beta, (9.0, 9.0), "icdf", [0.5], 0.5),
        (nd.Beta, (40.0, 20000000.0), "isf", [5e-14], 5.325020355576469e-06),
        (nd.Beta, (0.02, 75.0), "icdf", [0.004], 9.70901885292761e-123),
        (nd.Beta, (3.0, 30.0), "log_cdf", [0.875], -3.095995063066592e-25),
        (nd.StudentT, (250.0, 0.0, 1.0), "log_sf", [900.0], -1014.1351663097511),
        (nd.StudentT, (7.0, 0.0, 1.0), "icdf", [4e-295], -2.2898770975278726e42),
        (nd.StudentT, (7.0, 0.0, 1.0), "isf", [4e-295], 2.2898770975278726e42),
        (nd.StudentT, (20000000.0, 1.0, 2.0), "log_prob", [-0.5], -1.8933357363720398),
        (nd.StudentT, (1.0, 0.0, 1.0), "cdf", [3e-09], 0.5000000009549297),
        (nd.StudentT, (4.0, 0.0, 1.0), "icdf", [0.5000000009313226], 2.483526865641276e-09),
        (nd.StudentT, (0.5, 0.0, 1.0), "sf", [4e180], 1.6035048770711144e-91),
        (nd.Beta, (1099511627776.0, 3298534883328.0), "log_prob", [0.25], 14.474140475339933),
    ],
)
def test_hard_values(family, params, method, arguments, expected):
    assert_allclose(getattr(family(*params), method)(*arguments), expected, rtol=1e-13)


@pytest.mark.parametrize(
    ("a", "b", "dtype"), [(2.0**-10, 2.0**-10, np.float32), (3e-60, 1e-60, np.float64)]
)
def test_tiny_beta_concentrations_split_the_ends_fairly(a, b, dtype):
    d = nd.Beta(a, b)
    x = d.sample(N, dtype=dtype)
    assert 0 < x.min() < x.max() < 1
    assert stats.binomtest((x < 0.25).sum(), N, d.cdf(0.25)).pvalue > 1e-6


def test_heavy_tails_are_scaled_before_they_can_overflow():
    for d in (nd.StudentT(0.002, 0.0, 1e-250), nd.InverseGamma(0.002, 1e-250)):
        beyond = (d.sample(N) > 1e200).sum()
        assert stats.binomtest(beyond, N, d.sf(1e200)).pvalue > 1e-6


@pytest.mark.parametrize("d", [nd.Beta(3.0, 2.0), nd.StudentT(5.0), nd.NoncentralF(3.0, 4.0, 2.0)])
def test_the_lean_kernel_draws_what_the_general_one_does(d):
    assert_allclose(d.sample(5000, rng=0), d.expand(5000).sample(rng=0), rtol=1e-14)


WIDE = [
    (nd.NoncentralChi2, exact.NoncentralChi2, (3.0, 4990.0)),
    (nd.NoncentralChi2, exact.NoncentralChi2, (400.5, 5200.0)),
    (nd.NoncentralF, exact.NoncentralF, (7.0, 900.0, 5100.0)),
]


@pytest.mark.exhaustive
@pytest.mark.parametrize(("family", "law", "params"), WIDE)
def test_noncentral_sums_on_both_sides_of_their_switch(family, law, params):
    d, levels = family(*params), np.array([1e-100, 1e-3, 0.4])
    with mp.workdps(45):
        law = law(*map(mpf, params))
        for upper, quantile in enumerate((d.icdf, d.isf)):
            for level, x in zip(levels, quantile(levels), strict=True):
                condition = x * d.prob(x) / level
                tail, density = float(law.tails(mpf(x))[upper]), float(law.prob(mpf(x)))
                got = [level, (d.cdf, d.sf)[upper](x), d.prob(x)]
                assert_allclose(got, [tail, tail, density], rtol=1e-14 * condition)
    assert nd.gradcheck(d, d.sample(3))


@pytest.mark.parametrize("noncentrality", [1e12, 2.0**53])
def test_one_degree_is_a_squared_normal(noncentrality):
    d, root = nd.NoncentralChi2(1.0, noncentrality), np.sqrt(noncentrality)
    x = (root + np.array([-30.0, -1.0, 0.5, 8.0])) ** 2
    z = (x - noncentrality) / (np.sqrt(x) + root)
    assert_allclose(d.log_cdf(x), stats.norm.logcdf(z), rtol=1e-15 * root * 8)
    assert_fits(np.sqrt(d.sample(N)) - root, stats.norm())


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "d",
    [nd.NoncentralChi2(5e6, 1.6e7), nd.NoncentralChi2(5e6, 1.4e7), nd.NoncentralF(5e6, 3e7, 1.6e7)],
)
def test_entropy_on_both_sides_of_the_normal_limit(d):
    x = d.mean + d.stddev * np.linspace(-10, 10, 2001)
    assert_allclose(d.entropy(), -integrate.trapezoid(d.prob(x) * d.log_prob(x), x), rtol=1e-12)


def test_modes_at_the_ends_and_torchs_attributes():
    assert_allclose(nd.Beta([0.5, 0.3, 1, 2], [0.3, 0.5, 1, 1]).mode, [1, 0, np.nan, 1])
    assert nd.FisherSnedecor(1.0, 3.0).mode == nd.NoncentralChi2(1.0, 9.0).mode == 0
    assert (nd.Chi2(5.0).concentration, nd.Chi2(5.0).rate) == (2.5, 0.5)
    assert_allclose(nd.Chi2(2.0).perplexity(), 2 * np.e)
