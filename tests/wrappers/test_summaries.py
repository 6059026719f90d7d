"""Numerical summaries of laws with many modes, and of batches with uneven rows."""

import collections
import itertools
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import numbadist as nd
from numbadist._wrappers import over_values, quadrature, rows
from tests.wrapper_cases import mixture

NORMAL = 0.5 * np.log(2 * np.pi * np.e)
# More than 16 components run on arrays, so these mixtures have no kernels of their own to compile.
K = 40
STEPS, EQUAL = np.arange(float(K)), np.ones(K)


def comb(gap=100.0, count=K):
    return mixture(nd.Normal(gap * np.arange(count), 1.0), np.ones(count))


def entropy_by_scipy(pdf, cuts):
    pieces = itertools.pairwise(cuts)
    options = {"epsabs": 1e-14, "epsrel": 1e-13}
    return sum(integrate.quad(lambda x: special.entr(pdf(x)), *ab, **options)[0] for ab in pieces)


@pytest.fixture
def evaluations(monkeypatch):
    """It gives a call's result, and how many terms its sums and integrals took."""
    counter, sums, prob = collections.Counter(), quadrature._sums, nd.Truncated.prob

    def counted_sums(samples):
        counter["all"] += samples.measure.size
        return sums(samples)

    def counted_prob(self, x):
        counter["all"] += x.size
        return prob(self, x)

    monkeypatch.setattr(quadrature, "_sums", counted_sums)
    monkeypatch.setattr(nd.Distribution, "prob", counted_prob)

    def count(call):
        counter.clear()
        return call(), counter["all"]

    return count


class TestManyModes:
    def test_hundreds_take_a_few_panels_each(self, evaluations):
        found, cost = evaluations(comb(count=200).entropy)
        assert_allclose(found, np.log(200) + NORMAL, rtol=1e-12)
        assert 200 < cost < 200 * 300

    def test_widths_and_weights_of_every_size(self):
        rng = np.random.default_rng(0)
        scales, weights = 10 ** rng.uniform(-5, 0, K), 10 ** rng.uniform(-12, 0, K)
        weights /= weights.sum()
        d = mixture(nd.Normal(100 * STEPS - 2000, scales), weights)
        assert_allclose(d.entropy(), weights @ (NORMAL + np.log(scales / weights)), rtol=1e-12)

    def test_modes_far_from_zero(self):
        for offset in 1e6, -1e9:
            d = mixture(nd.Normal(offset + 100 * STEPS, 1.0), EQUAL)
            assert_allclose(d.entropy(), np.log(K) + NORMAL, rtol=1e-12)

    def test_a_mode_among_too_few_floats_is_refused(self):
        with pytest.raises(NotImplementedError, match="no entropy that can be computed"):
            mixture(nd.Normal(1e15 + 0 * STEPS[:17], 1.0), EQUAL[:17]).entropy()

    def test_modes_that_overlap(self):
        expected = entropy_by_scipy(
            lambda x: np.exp(-0.5 * (x - 5 * STEPS) ** 2).mean() / np.sqrt(2 * np.pi),
            np.arange(-15.0, 5 * K + 15, 5),
        )
        assert_allclose(comb(5.0).entropy(), expected, rtol=1e-12)

    def test_light_and_narrow_modes_inside_a_wide_one(self):
        locs, scales = np.r_[0, STEPS[1:] / 10], np.r_[2, EQUAL[1:] * 1e-4]
        weights = np.r_[1, EQUAL[1:] * 1e-6] / (1 + (K - 1) * 1e-6)
        expected = entropy_by_scipy(
            lambda x: (
                weights / scales @ np.exp(-0.5 * ((x - locs) / scales) ** 2) / np.sqrt(2 * np.pi)
            ),
            np.r_[-30, (locs[:, None] + [-1e-3, 1e-3]).ravel(), 30],
        )
        assert_allclose(mixture(nd.Normal(locs, scales), weights).entropy(), expected, rtol=1e-12)

    def test_jumps_a_pole_and_unlike_families(self):
        laws = [nd.Uniform(-3.0 * k - 2, -3.0 * k - 1) for k in range(K - 1)] + [nd.Gamma(0.3, 1.0)]
        assert_allclose(
            nd.Mixture(laws).entropy(), np.log(K) + stats.gamma(0.3).entropy() / K, rtol=1e-12
        )

    def test_within_other_wrappers(self):
        window = nd.Truncated(comb(), 50.0, 3050.0)
        assert_allclose(window.entropy(), np.log(30) + NORMAL, rtol=1e-12)
        assert_allclose([window.mean, window.variance], [1550, 1e4 * 899 / 12 + 1], rtol=1e-12)
        piled = nd.Censored(comb(), high=2950.0)
        expected = 0.75 * (np.log(K) + NORMAL) + special.entr(0.25)
        assert_allclose(piled.entropy(), expected, rtol=1e-12)
        assert_allclose(piled.mean, 0.75 * 1450 + 0.25 * 2950, rtol=1e-12)
        mirrored = nd.Censored(nd.ZeroInflated(-2 * comb(), 0.5), high=1e3)
        expected = np.log(2) + 0.5 * (np.log(2 * K) + NORMAL)
        assert_allclose(mirrored.entropy(), expected, rtol=1e-12)
        assert_allclose(np.exp(comb(20.0) / 4).mean, np.exp(5 * STEPS + 1 / 32).mean(), rtol=1e-12)

    def test_a_window_beyond_every_mode(self):
        found = nd.Truncated(comb(), high=-40.0).mean
        assert_allclose(found, -np.sqrt(2 / np.pi) / special.erfcx(40 / np.sqrt(2)), rtol=1e-12)

    def test_a_moment_that_diverges_is_infinite(self):
        """At a tiny scale, the density underflows before the square overflows."""
        for scale in 1.0, 1e-60:
            d = nd.Truncated(mixture(nd.Pareto(scale * (1 + STEPS), 2.0), EQUAL), low=0.0)
            assert_allclose(d.mean, 2 * scale * (1 + STEPS).mean(), rtol=1e-12)
            assert d.variance == np.inf

    def test_a_mode_that_the_cuts_miss_is_noticed(self, monkeypatch):
        monkeypatch.setattr(over_values, "_LEVELS", np.array([0.0, 0.0]))
        d = mixture(nd.Normal(np.r_[0 * STEPS[1:], 12345.0], 1.0), EQUAL)
        expected = NORMAL + special.entr([1 / K, 1 - 1 / K]).sum()
        assert_allclose(d.entropy(), expected, rtol=1e-11)

    def test_the_gradient_of_the_entropy(self):
        scales, logits = 0.5 + STEPS / K, np.sin(STEPS)
        found = mixture(nd.Normal(100 * STEPS, scales), logits=logits).grad_entropy()
        weights = special.softmax(logits)
        each = NORMAL + np.log(scales / weights)
        expected = weights * (each - weights @ each), 0 * STEPS, weights / scales
        assert_allclose(list(found.values()), expected, rtol=1e-10, atol=1e-12)

    def test_a_divergence(self):
        q = mixture(nd.Normal(100 * STEPS + 1, 1.0), EQUAL)
        assert_allclose(nd.kl_divergence(comb(), q, numerical=True), 0.5, rtol=1e-12)


class TestCountsBesideADensity:
    @staticmethod
    def law(dense, weights):
        return nd.Mixture([nd.Poisson(3.0)] * 16 + [dense], weights)

    def test_they_are_apart(self):
        shares = np.array([0.25, 0.0, 1.0])
        weights = np.c_[np.outer(shares, np.ones(16) / 16), 1 - shares]
        counts = special.entr(stats.poisson.pmf(np.arange(60), 3.0)).sum()
        expected = (
            special.entr([shares, 1 - shares]).sum(0) + shares * counts + (1 - shares) * NORMAL
        )
        assert_allclose(self.law(nd.Normal(), weights).entropy(), expected, rtol=1e-12)

    def test_they_share_a_point_mass(self):
        d = self.law(nd.ZeroInflated(nd.Normal(), 0.5), np.r_[np.ones(16), 16])
        masses = 0.5 * stats.poisson.pmf(np.arange(60), 3.0) + 0.25 * (np.arange(60) == 0)
        expected = special.entr(masses).sum() + 0.25 * (NORMAL + np.log(4))
        assert_allclose(d.entropy(), expected, rtol=1e-12)


class TestBatches:
    def test_one_long_sum_does_not_lengthen_the_others(self, evaluations):
        rates = np.ones((20, 50))
        rates[7, 3] = 1e7
        found, cost = evaluations(lambda: nd.Truncated(nd.Poisson(rates), low=1).mean)
        assert_allclose(found, rates / -np.expm1(-rates), rtol=1e-12)
        assert 1000 < cost < 1000 * 200 + 100_000

    def test_one_rough_integral_does_not_refine_the_others(self, evaluations):
        """A bound puts a jump among the quantiles, which takes many rounds to find."""

        def law(bound):
            return nd.Censored(nd.Normal(), np.r_[np.full(499, -np.inf), bound])

        (_, plain), (found, cost) = (evaluations(law(low).entropy) for low in (-np.inf, 0.3))
        tail = stats.norm.sf(0.3)
        last = special.entr(1 - tail) + tail * NORMAL + 0.15 * stats.norm.pdf(0.3)
        assert_allclose(found, np.r_[np.full(499, NORMAL), last], rtol=1e-11)
        assert 500 < cost < 2.2 * plain

    def test_pieces_keep_their_places(self, monkeypatch):
        monkeypatch.setattr(rows, "_ROWS_AT_ONCE", 4 * K * K)
        scales = np.arange(1.0, 7.0).reshape(2, 3, 1) / 2
        d = mixture(nd.Normal(100 * STEPS, scales), EQUAL)
        assert_allclose(d.entropy(), NORMAL + np.log(K * scales[..., 0]), rtol=1e-12)
        found = d.grad_entropy()["component_distribution.scale"]
        assert_allclose(found, EQUAL / (K * scales), rtol=1e-10)

    def test_memory_is_the_output_and_a_constant(self):
        def peak(size):
            d = nd.Censored(nd.Normal(), np.full(size, -np.inf))
            tracemalloc.start()
            try:
                d.entropy()
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

        peak(2)
        assert peak(20_000) < 1.5 * peak(5000)


def test_expect_refuses_a_masked_result():
    """The data beneath a mask would be integrated as if they were the function's values."""
    with pytest.raises(TypeError, match="the function's result is a masked array"):
        nd.Normal().expect(np.ma.sqrt)
