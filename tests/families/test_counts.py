"""What is special to the families of counts."""

import itertools

import numpy as np
import pytest
from mpmath import mp, mpf
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import numbadist as nd
from numbadist._rng.xoroshiro import U64, local_stream
from numbadist._samplers import binomial, hypergeometric, zipf
from numbadist._samplers.bell import bell_proposal, bell_squeeze
from tests.exact import counts as exact
from tests.fit import SIGNIFICANCE, assert_fits

exhaustive = pytest.mark.exhaustive
N = 400_000


# The samplers that other families build on


def repeated(draw):
    @njit
    def draws(seed, size, a, b, c):
        stream, result = local_stream((U64(seed), U64(seed))), np.empty(size, np.int64)
        for i in range(size):
            result[i] = draw(stream, a, b, c)
        return result

    return draws


@exhaustive
def test_scalar_binomial_draws():
    draws = repeated(binomial.binomial_draw)
    for n, p in [(1, 0.3), (19, 0.5), (20, 0.5), (900, 0.125), (77, 0.9), (10**12, 1 - 2e-11)]:
        assert_fits(draws(2**62 - 57, 300_000, n, p, 1 - p), stats.binom(n, p))
        assert 0 <= draws(0, 1, n, p, 1 - p)[0] <= n  # a stream that is stuck
    assert_fits(2**53 - draws(2**62 - 57, 10**5, 2**53, 1.0, 2.0**-51), stats.poisson(4))
    for n, p in [(0, 0.5), (7, 0.0), (2**53, 1.0)]:
        assert (draws(2**62 - 57, 100, n, p, 1 - p) == n * p).all()


def hat_margins(outline_of):
    """The most that the mass reaches of the hat, and the least that it reaches of the squeeze."""

    @njit
    def margins(law, lowest, masses):
        outline, most, least = outline_of(law), 0.0, np.inf
        for i in range(1, 20_000):
            k, edge, height = bell_proposal(i / 20_000, outline)
            share = masses[int(k - lowest)] / height if 0 <= k - lowest < masses.size else 0.0
            most, least = max(most, share), min(least, share) if edge >= 0.07 else least
        return most, least / bell_squeeze(outline[1])[1]

    return margins


def assert_bounds(margins, law, family, *params):
    mean, variance = family.stats(*params)
    k = np.arange(max(int(mean - 9 * variance**0.5), 0), mean + 9 * variance**0.5 + 9)
    most, least = margins(tuple(map(float, law)), k[0], np.exp(family.logpmf(k, *params)))
    assert 0.9 < most < 0.997, law
    assert least > 1.003, law


MEANS = [*np.arange(10, 30, 0.37), *np.geomspace(30, 1e6, 12)]


@exhaustive
def test_the_binomial_hat_and_squeeze_are_true_bounds():
    margins = hat_margins(binomial.binomial_outline)
    for mean, chance in itertools.product(MEANS, [0.5, 0.46, 0.35, 0.2, 0.05, 1e-3]):
        n = np.ceil(mean / chance)
        assert_bounds(margins, (n, mean / n, 1 - mean / n), stats.binom, n, mean / n)


@exhaustive
def test_the_hypergeometric_hat_and_squeeze_are_true_bounds():
    """Every small urn, where the margins are least, and then a grid."""
    margins = hat_margins(hypergeometric.urn_outline)
    urns = [(n, g, c) for n in range(40, 70) for g in range(n // 2 + 1) for c in range(g + 1)]
    shares = itertools.combinations_with_replacement([0.5, 0.3, 0.02], 2)
    for mean, (x, y) in itertools.product(MEANS, shares):
        total = int(mean / x / y) + 1
        urns.append((total, int(total * x), int(total * y)))
    for total, good, count in urns:
        if good * count >= 10 * total:
            assert_bounds(margins, (good, total - good, count), stats.hypergeom, total, good, count)


@exhaustive
def test_the_zipf_hat_and_squeeze_are_true_bounds():
    parts = njit(lambda k, s: (zipf.overshoot(k, s), zipf.zipf_constants(s, False)[2]))
    for s, k in itertools.product([1 + 1e-12, 1.01, 2.0, 7.0, 60.0], [2.0, 3.0, 10.0, 1e4, 1e18]):
        with mp.workdps(80):
            x, power = mpf(k), 1 - mpf(s)
            want = ((x + 0.5) ** power - (x - 0.5) ** power) / power * x**s
            got, bulge = parts(k, s)
            assert got == pytest.approx(float(want), rel=1e-14)
            assert 1 < want <= 1 + bulge / x**2


# Values that other libraries have got wrong, with the right ones from mpmath


def slow(*values):
    return pytest.param(*values, marks=exhaustive)


@pytest.mark.parametrize(
    ("d", "method", "x", "want"),
    [
        (nd.Binomial(10**13, 2e-13), "log_prob", 3, -1.712317927548119),
        (nd.Binomial(0, 0.0), "log_prob", 0, 0.0),
        (nd.Binomial(5, 1.0), "log_prob", 4, -np.inf),
        (nd.NegativeBinomial(3.0, 0.0), "log_prob", 0, 0.0),
        (nd.NegativeBinomial(200.0, 1 - 2.0**-30), "log_prob", 2e11, -24.786210600466053),
        (nd.NegativeBinomial(2.0**45, 2.0**-43), "log_prob", 6, -2.2614850452905584),
        (nd.Binomial(4 * 10**8, 0.375), "cdf", 1.5e8, 0.500022318064987),
        slow(nd.Binomial(6, logits=800.0), "log_prob", 6, 0.0),
        slow(nd.Binomial(6 * 10**9, 0.5), "sf", 3000050000, 0.09835056292503758),
        slow(nd.Binomial(300, 1e-24), "icdf", 0.2, 0.0),
        slow(nd.Binomial(12, 0.0), "icdf", 0.3, 0.0),
        slow(nd.Binomial(3000, 0.5), "log_cdf", 10, -2014.4939465977786),
        slow(nd.Binomial(3000, 0.5), "log_sf", 2990, -2020.1950608592945),
        slow(nd.NegativeBinomial(25.0, 0.375), "log_cdf", 160, -3.1809958703099303e-44),
        slow(nd.NegativeBinomial(3.25, 0.625), "log_cdf", 0, -3.1876950722881103),
    ],
    ids=str,
)
def test_hard_values(d, method, x, want):
    assert getattr(d, method)(x) == pytest.approx(want, rel=1e-13, abs=0)


def test_the_variance_survives_a_chance_that_rounds_to_one():
    assert nd.Binomial(6, logits=45.0).variance == pytest.approx(1.717511148329636e-19, 1e-14, 0)


def test_counts_past_the_limits_are_refused():
    with pytest.raises(ValueError, match=r"total_count must be an integer from 0 to 2\*\*53"):
        nd.Binomial(4 * 10**18, 3e-18)
    with pytest.raises(ValueError, match=r"total_count must be an integer, got 2\.5"):
        nd.Binomial(2.5, 0.5)
    with pytest.raises(ValueError, match=r"the mean must be at most 2\*\*53"):
        nd.NegativeBinomial(3e17, 0.75)
    with pytest.raises(ValueError, match="ngood \\+ nbad must be from nsample"):
        nd.default_rng(0).hypergeometric(3, 4, 8)


# Huge counts


def assert_normal_with_its_low_bits(k, mean, variance):
    assert_fits((k - int(mean)) / float(mp.sqrt(variance)), stats.norm())
    assert_fits(k % 8, stats.randint(0, 8))


@pytest.mark.parametrize(
    ("family", "params"),
    [
        ("Binomial", (2**53, 0.5)),
        ("Binomial", (5 * 10**12, 0.25)),
        ("Binomial", (2**53, 0.999)),
        slow("Hypergeometric", (2**52 + 1, 2**52 - 1, 3 * 2**51)),
        slow("NegativeBinomial2", (2.0**53, 1e17)),
        slow("BetaBinomial", (3e16, 1e16, 2**53)),
    ],
)
def test_draws_at_huge_counts(family, params):
    law = getattr(exact, family)(*map(mpf, params))
    assert_normal_with_its_low_bits(
        getattr(nd, family)(*params).sample(N), law.mean(), law.variance()
    )


@exhaustive
@pytest.mark.parametrize(
    ("family", "params", "counts"),
    [
        ("Hypergeometric", (2**52, 2**52, 2**52), [2**51 - 10**8, 2**51 + 5, 2**51 + 2 * 10**8]),
        ("Hypergeometric", (10**5, 3 * 10**5, 10**5), [20_000, 24_300, 24_990, 25_200, 26_000]),
        ("BetaBinomial", (0.3, 0.6, 10**7), [0, 2000, 4 * 10**6, 10**7 - 900]),
        ("BetaBinomial", (40.5, 2.5, 2**53), [2**50, 2**53 - 2**47]),
    ],
)
def test_wide_tails_are_summed_to_full_accuracy(family, params, counts):
    d = getattr(nd, family)(*params)
    with mp.workdps(30):
        law = getattr(exact, family)(*map(mpf, params))
        want = [float(law.log_cdf(k)) for k in counts]
    assert_allclose(d.log_cdf(counts), want, rtol=1e-13)


@exhaustive
def test_a_tail_outlasts_its_first_mass():
    """Here that mass is subnormal, and the tail is an exponential integral to rounding."""
    want = special.exp1(680) / (53 * np.log(2))
    assert nd.LogSeries(1 - 2.0**-53).sf(680 * 2.0**53) == pytest.approx(want, rel=1e-12, abs=0)


@exhaustive
def test_entropy_at_huge_counts():
    """A law this wide is normal, or a beta law, to rounding."""
    d = nd.Hypergeometric(2**52, 2**52, 2**52)
    assert d.entropy() == pytest.approx(stats.norm(0, 2.0**24.5).entropy(), rel=1e-14)
    want = stats.beta([1.0, 2.5], [1.0, 7.0]).entropy() + 53 * np.log(2)
    assert_allclose(nd.BetaBinomial([1.0, 2.5], [1.0, 7.0], 2**53).entropy(), want, rtol=1e-14)


# Heavy tails


def test_a_zipf_draw_past_int64_is_the_largest_and_is_reported():
    with pytest.warns(RuntimeWarning, match="passed int64"):
        k = nd.Zipf(1.05).sample(N)
    edges = np.array([1, 2, 10, 1e4, 6e7, 7e7, 2e8, 1e12, 1e17, 2.0**63 - 1024])
    expected = N * np.diff(
        1 - special.zeta(1.05, edges + 1) / special.zeta(1.05), prepend=0, append=1
    )
    seen = np.bincount(np.searchsorted(edges.astype(np.int64), k))
    assert stats.chisquare(seen, expected).pvalue > SIGNIFICANCE
    assert seen[-1] == (k == 2**63 - 1).sum()
    for lowest in (2**27, 2**53):
        assert_fits(k[(k > lowest) & (k < 2**63 - 1)] % 8, stats.randint(0, 8))


@pytest.mark.parametrize("a", [1 + 1e-12, 1.05])
def test_the_generators_zipf_is_conditioned_to_fit_int64(a):
    k, edges = nd.default_rng(0).zipf(a, N), [1, 2, 5, 10**3, 10**9, 10**17, 2**62, 2**63 - 1]
    with mp.workdps(40):
        law = exact.Zipf(mpf(a))
        shares = [float(law.cdf(edge) / law.cdf(2**63 - 1)) for edge in edges]
    seen = np.bincount(np.searchsorted(edges, k))
    assert stats.chisquare(seen, N * np.diff(shares, prepend=0)).pvalue > SIGNIFICANCE


@exhaustive
def test_a_negative_binomial_draw_past_int64_is_reported():
    out = np.empty(N, np.int64)
    with pytest.warns(RuntimeWarning, match="passed int64"):
        nd.NegativeBinomial2(2.0**53, 1e-3).sample(out=out)
    beyond = stats.binom(N, stats.gamma(1e-3).sf(2.0**10 * 1e-3))
    assert beyond.ppf(SIGNIFICANCE) <= (out == 2**63 - 1).sum() <= beyond.isf(SIGNIFICANCE)
    assert_fits(out[(out > 2**54) & (out < 2**63 - 1)] % 2, stats.randint(0, 2))


def test_log_series_draws_keep_their_low_bits():
    k = nd.LogSeries(1 - 2.0**-53).sample(N)
    assert_fits(k[k > 2**50] % 8, stats.randint(0, 8))
    assert (k > 2**53).mean() == pytest.approx(special.exp1(1) / (53 * np.log(2)), rel=0.1)


# Batches, dtypes and enumeration


def test_a_batch_may_mix_inversion_and_rejection():
    n, p = np.array([0, 5, 19, 20, 900, 900]), np.array([0.5, 1.0, 0.5, 0.5, 0.125, 0.999])
    k = nd.Binomial(n, p).sample(N)
    assert (k[:, :2] == [0, 5]).all()
    for i in range(2, 6):
        assert_fits(k[:, i], stats.binom(n[i], p[i]))


@pytest.mark.parametrize(
    ("d", "law"),
    [
        (nd.Binomial(10**6, 0.999), stats.binom(10**6, 0.999)),
        (nd.Binomial(10**6, logits=-12.0), stats.binom(10**6, special.expit(-12))),
        (nd.NegativeBinomial(0.1, 0.99), stats.nbinom(0.1, 0.01)),
        (nd.NegativeBinomial2(1e4, 1e5), stats.nbinom(1e5, 1 / 1.1)),
        (nd.Hypergeometric(900, 9000, 5000), stats.hypergeom(9900, 900, 5000)),
        (nd.LogSeries(0.9), stats.logser(0.9)),
        (nd.Zipf(9.0), stats.zipf(9.0)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_table_leaves_out_almost_nothing(d, law):
    low, high = d._draw_range()
    beyond = np.arange(1, 10**4)
    assert law.pmf(low - beyond).sum() + law.pmf(high + beyond).sum() < 2.0**-64


def test_a_dtype_that_is_too_small_is_refused():
    assert nd.Binomial(127, 0.9).sample(3, dtype=np.int8).dtype == np.int8
    for d in (nd.Binomial(128, 0.9), nd.NegativeBinomial2(5.0, 0.1), nd.Zipf(3.0)):
        with pytest.raises(ValueError, match="int8 is too small"):
            d.sample(3, dtype=np.int8)


def test_enumerate_support():
    for d, values in [
        (nd.Bernoulli([0.2, 0.7]), [0, 1]),
        (nd.Categorical(np.ones((2, 3))), [0, 1, 2]),
        (nd.DiscreteUniform(2**63 - 2, 2**63), [2**63 - 2, 2**63 - 1]),
        (nd.Binomial([2, 2], [[0.1], [0.4], [0.5]], dtype=np.float32), [0, 1, 2]),
        (nd.BetaBinomial(1.0, 2.0, 1), [0, 1]),
        (nd.Hypergeometric(5, 2, 4), [2, 3, 4]),
    ]:
        assert d.has_enumerate_support
        column = np.array(values, d.dtype).reshape(-1, *[1] * len(d.batch_shape))
        assert_array_equal(d.enumerate_support(expand=False), column, strict=True)
        expanded = np.broadcast_to(column, (len(values), *d.batch_shape))
        assert_array_equal(d.enumerate_support(), expanded, strict=True)


def test_a_support_that_cannot_be_listed_says_so():
    assert not nd.Poisson(1.0).has_enumerate_support
    for d in (nd.Poisson(1.0), nd.Zipf(2.0), nd.Binomial([2, 3], 0.5)):
        with pytest.raises(NotImplementedError, match="has no enumerate_support"):
            d.enumerate_support()
    with pytest.raises(ValueError, match="too small for a support from 0 to 300"):
        nd.Binomial(300, 0.1, dtype=np.int8).enumerate_support()


@pytest.mark.parametrize("dtype", [np.int64, np.float64, np.float32, np.int32])
@pytest.mark.parametrize("stray", [None, 1e5, -1, 2.5, np.nan])
@pytest.mark.parametrize("rate", [3.0, 1e4])
def test_a_likelihood_of_many_counts_is_still_the_sum_of_its_terms(dtype, stray, rate):
    """They are tallied first, unless one is far from the rest or is no count."""
    d = nd.Poisson(1.01 * rate)
    x = nd.Poisson(rate).sample((2, 15_000), rng=0).astype(dtype).T
    if stray is not None:
        x[-1, -1] = np.nan_to_num(stray) if x.dtype.kind == "i" else stray
    total, grads = d.log_likelihood_and_grad(x)
    wide, rtol = x.astype(float), 1e-6 if dtype is np.float32 else 1e-12
    assert total.dtype == grads["rate"].dtype == d.log_prob(x).dtype
    assert_allclose([total, d.log_likelihood(x)], d.log_prob(wide).sum(), rtol=rtol)
    assert_allclose(grads["rate"], d.grad_log_prob(wide)["rate"].sum(), rtol=rtol)
