"""Each wrapper against exact values, with the hard cases that are its own."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import numbadist as nd
from numbadist import Normal, Poisson
from numbadist import transforms as T
from tests.fit import assert_fits
from tests.wrapper_cases import mixture, transformed

INF = np.inf


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(120):
        yield


def close(found, expected, rtol=1e-13):
    assert_allclose(found, np.array(expected, float), rtol=rtol, atol=1e-320)


def normal_mass(a, b):
    a, b = mp.mpf(a), mp.mpf(b)
    return mp.ncdf(-a) - mp.ncdf(-b) if a > 0 else mp.ncdf(b) - mp.ncdf(a)


def poisson_mass(rate, k):
    return mp.exp(k * mp.log(rate) - rate - mp.loggamma(k + 1))


# Truncated

WINDOWS = [
    *((40, INF), (-INF, -40), (60, 61), (250, 260), (-1, 2), (0, INF), (-37.2, -37.1)),
    *((0, 2.0**-70), (1, 1 + 2.0**-30), (-1e-9, 1e-9), (40, 40.001), (3, 3.01), (-38, 38)),
]


@pytest.mark.parametrize(("low", "high"), WINDOWS)
def test_truncated_normal_digits(low, high):
    d, total = nd.Truncated(nd.Normal(), low, high), normal_mass(low, high)
    rtol = 1e-13 + 2e-15 * abs(float(mp.log(total)))
    for upper in (False, True):
        for level in (1e-200, 1e-30, 1e-9, 1e-3, 0.3, 0.8):
            x = float((d.isf if upper else d.icdf)(level))
            below, above = normal_mass(low, x) / total, normal_mass(x, high) / total
            density = mp.npdf(x) / total
            if x in (low, high) or abs(x) < 1e-100:  # these digits cannot tell x from its bound
                below, above = (
                    t if t > 1e-90 else density * min(x - low, high - x) for t in (below, above)
                )
            miss = abs((above if upper else below) - level)
            assert miss <= 10 * rtol * level + 4 * np.spacing(abs(x)) * density, (level, upper)
            close([d.prob(x), d.cdf(x), d.sf(x)], [density, below, above], 10 * rtol)
            logs = [
                mp.log(t) if t < 0.5 else mp.log1p(-u) for t, u in ((below, above), (above, below))
            ]
            close([d.log_cdf(x), d.log_sf(x)], logs, 10 * rtol)
    ends = [(mp.npdf(e), e * mp.npdf(e)) if abs(e) < INF else (0, 0) for e in (low, high)]
    mean, second = ((a - b) / total for a, b in zip(*ends, strict=True))
    variance = 1 + second - mean**2
    assert abs(d.mean - mean) <= 1e-13 * (abs(mean) + mp.sqrt(variance))
    close(d.variance, variance, 1e-12 + 1e-15 * float(abs(mean) / mp.sqrt(variance)))
    close(d.entropy(), mp.log(total * mp.sqrt(2 * mp.pi * mp.e)) + second / 2, 10 * rtol)
    assert d.mode == np.clip(0, low, high)


@pytest.mark.parametrize(("low", "high"), [(40, INF), (-1, 2), (-INF, -9), (0.7, 0.9)])
def test_truncated_normal_draws(low, high):
    d = nd.Truncated(nd.Normal(), low, high)
    x, single = d.sample(100_000, rng=0), d.sample(100_000, rng=0, dtype=np.float32)
    assert low <= float(single.min()) < float(single.max()) <= high
    close(single, x, 2.0**-23)
    assert_fits(x, stats.truncnorm(low, high))


def test_draws_from_a_window_that_the_inner_tails_cannot_see():
    x = nd.Truncated(nd.Normal(), 0, 2.0**-70).sample(50_000, rng=0)
    assert_fits(x, stats.uniform(0, 2.0**-70))
    assert np.unique(x).size == x.size


def test_float32_bounds():
    d = nd.Truncated(nd.Normal(), 0.7, 0.7000002)
    assert np.isfinite(d.log_prob(np.float32(0.7)))
    assert d.sample(100, dtype=np.float32).astype(float).min() >= 0.7
    assert nd.Truncated(nd.Normal(), 40).log_prob(np.float32(40)) == np.float32(3.6895034)


@pytest.mark.parametrize(
    ("rate", "low", "high", "rtol"),
    [
        (1e-9, 1, 9, 1e-13),
        (3, 400, 440, 2e-12),
        (900, 0, 30, 2e-12),
        (1e12, 10**12, 10**12 + 299, 1e-11),
    ],
)
def test_truncated_poisson(rate, low, high, rtol):
    d, k = nd.Truncated(Poisson(rate), low - 0.5, high), np.arange(low, high + 1)
    masses = np.array([poisson_mass(mp.mpf(rate), int(i)) for i in k])
    masses /= masses.sum()
    close(d.prob(k), masses, rtol)
    close(d.cdf(k + 0.5), masses.cumsum(), rtol)
    close(d.sf(k[:-1]), masses[:0:-1].cumsum()[::-1], rtol)
    mean = masses @ k
    close([d.mean, d.variance], [mean, masses @ (k - mean) ** 2], 10 * rtol)
    assert d.mode == k[masses.argmax()]
    assert_array_equal(d.icdf([0, 1]), [low, high])
    close(d.grad_log_prob(high)["d.rate"], (high - mean) / rate, 1e-6)
    # A few draws from a batch invert the tails, where many would use a table.
    for x in d.sample(20_000, rng=0), d.expand(3000).sample(rng=0):
        law = stats.binom(x.size, masses.cumsum().astype(float).clip(0, 1))
        seen = (x[:, None] <= k).sum(0)
        assert np.minimum(law.cdf(seen), law.sf(seen - 1)).min() > 1e-6


@pytest.mark.exhaustive
def test_a_narrow_window_across_a_kink_or_a_pole():
    d = nd.Truncated(nd.Laplace(), -1e-7, 3e-7)
    close(d.prob(0), -1 / (mp.expm1(-1e-7) + mp.expm1(-3e-7)))
    d = nd.Truncated(nd.Gamma(0.001, 1.0), 1e-10, 1e-5)
    close(
        d.prob(1e-7),
        mp.mpf(1e-7) ** -0.999 * mp.exp(-1e-7) / mp.gammainc(0.001, 1e-10, 1e-5),
        1e-12,
    )


@pytest.mark.exhaustive
def test_heavy_tails_have_infinite_moments_or_none():
    half = nd.Truncated(nd.Cauchy(), low=[0, -INF, -1], high=[INF, INF, 1])
    assert_allclose(half.mean, [INF, np.nan, 0], atol=1e-15)
    assert_allclose(half.variance, [INF, np.nan, 4 / np.pi - 1], rtol=1e-12)
    pareto = nd.Truncated(nd.Pareto(1.0, [1.5, 2.5]), low=2)
    close([pareto.mean, pareto.variance], [[6, 10 / 3], [INF, 80 / 9]], 1e-12)
    with pytest.raises(NotImplementedError, match="has not converged"):
        _ = nd.Truncated(nd.Pareto(1.0, 1.01), low=2).mean


@pytest.mark.parametrize(("low", "high"), [(40, INF), (1, 1 + 2.0**-30), (-INF, 0.5)])
def test_truncated_gradient_digits(low, high):
    x = nd.Truncated(nd.Normal(), low, high).icdf(0.1)

    def log_prob(loc, scale):
        mass = normal_mass((low - loc) / scale, (high - loc) / scale)
        return mp.log(mp.npdf(x, loc, scale) / mass)

    found = nd.Truncated(Normal(), low, high).grad_log_prob(x)
    expected = [mp.diff(log_prob, (0, 1), order) for order in ((1, 0), (0, 1))]
    assert_allclose([found["d.loc"], found["d.scale"]], np.array(expected, float), 1e-9, 1e-14)


def test_a_bound_includes_its_point_mass():
    d = nd.Truncated(nd.Censored(nd.Normal(), 0, 1), 0, 0.5)
    close(d.prob(0), 0.5 / mp.ncdf(0.5))
    close(nd.Censored(nd.ZeroInflated(nd.Normal(), 0.2), high=0).prob(0), 0.6)


@pytest.mark.exhaustive
def test_bounds_on_an_angle_lie_in_the_turn_about_loc():
    angle, law = nd.VonMises(3.0, 1.0), stats.vonmises(1.0, 3.0)
    d = nd.Truncated(angle, low=2)
    close(d.prob([4, 7]), [law.pdf(4) / law.sf(2), 0], 1e-10)
    x = nd.Censored(angle, 2, 4).sample(10_000, rng=0)
    assert stats.binomtest(int((x == 4).sum()), x.size, law.sf(4)).pvalue > 1e-4
    with pytest.raises(ValueError, match="low must be within π of loc"):
        nd.Truncated(angle, -1, 1)


@pytest.mark.exhaustive
def test_a_truncated_categorical_is_searched_for_its_mode():
    d = nd.Truncated(nd.Categorical([1, 9, 2, 0, 3, 1]), 2)
    assert d.mode == 4
    close(d.prob([1, 2, 3, 4]), [0, 1 / 3, 0, 1 / 2])
    assert set(d.sample(200, rng=0)) == {2, 4, 5}


@pytest.mark.exhaustive
def test_draws_beyond_the_floats_keep_their_low_bits():
    wide = nd.DiscreteUniform(-(2**62), 2**62)
    x = nd.Truncated(wide, low=[0, 2**52]).sample(10_000, rng=0)
    assert x.min() >= 0
    assert stats.binomtest(int((x % 2).sum()), x.size).pvalue > 1e-4
    assert_fits(x[:, 0] / 2**62, stats.uniform())
    with pytest.raises(ValueError, match=r"2\*\*53, the limit for counts, is too small"):
        nd.Truncated(nd.DiscreteUniform(-(2**62), 2**54), low=0).sample()


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_a_deviation_survives_where_its_square_does_not(scale):
    normal = nd.Normal(0.0, scale)
    close(nd.Truncated(normal, 0).stddev / scale, np.sqrt(1 - 2 / np.pi), 1e-12)
    close(nd.ZeroInflated(normal, 0.75).stddev / scale, 0.5)
    close(mixture(nd.Normal([-scale, scale], scale), [1, 1]).stddev / scale, np.sqrt(2))


# Censored and ZeroInflated


def test_censored():
    d = nd.Censored(nd.Normal(), -40, 1)
    logs = [-INF, mp.log(mp.ncdf(-40)), mp.log(mp.npdf(0)), mp.log(mp.ncdf(-1)), -INF]
    close(d.log_prob([-41, -40, 0, 1, 2]), logs)
    assert_array_equal(d.cdf([-41, 1]), [0, 1])
    low = np.array([-1, 0, 9])
    rectified = nd.Censored(nd.Normal(), low)
    excess = [mp.npdf(a) - a * mp.ncdf(-a) for a in low.tolist()]
    second = [(1 + a * a) * mp.ncdf(-a) - a * mp.npdf(a) for a in low.tolist()]
    close(rectified.mean, low + excess, 1e-12)
    close(rectified.variance, np.array(second) - np.square(excess), 1e-11)
    counts = nd.Censored(nd.Poisson(3.0), 2, 5)
    close(
        counts.prob([2, 3, 5]),
        [stats.poisson.cdf(2, 3), stats.poisson.pmf(3, 3), stats.poisson.sf(4, 3)],
    )
    assert counts.mode == 2
    assert nd.Censored(nd.Normal(), 1, 1).log_prob(1) == 0
    assert nd.Censored(nd.Poisson(300.0), high=100).sample(dtype=np.int8) == 100


def test_a_bound_that_no_mass_reaches_keeps_the_density():
    assert nd.Censored(nd.Gamma(1.0, 2.0), low=0).prob(0) == pytest.approx(2)
    assert nd.ZeroInflated(nd.Gamma(1.0, 2.0), 0).prob(0) == pytest.approx(2)


def test_zero_inflated():
    d = nd.ZeroInflated(nd.Poisson([[1e-20], [2.0], [900.0]]), [0, 1e-300, 0.3, 1])
    for (i, j), found in np.ndenumerate(d.log_prob(0)):
        rate, gate = mp.mpf(d.d.rate[i, 0]), mp.mpf(d.gate[j])
        close(found, mp.log(gate + (1 - gate) * mp.exp(-rate)))
    close(d.log_sf(200)[1, 2], mp.log(0.7 * mp.gammainc(201, 0, 2, regularized=True)))
    assert_array_equal(d.mode[2], [900, 900, 0, 0])
    assert_array_equal([d.mean[:, 3], d.entropy()[:, 3], d.icdf(1)[:, 3]], 0)
    k = np.arange(60)[:, None, None]
    close(d.entropy()[1, :3], stats.entropy(d.prob(k))[1, :3], 1e-12)
    signed = nd.ZeroInflated(nd.Normal(), 0.2)
    close(signed.prob([0, 1]), [0.2, 0.8 * mp.npdf(1)])
    close(signed.icdf([0.2, 0.41, 0.59, 0.8]), [stats.norm.ppf(0.25), 0, 0, stats.norm.ppf(0.75)])
    shifted = nd.ZeroInflated(nd.Truncated(nd.Poisson(2.0), 3), 0.5)
    assert shifted.support.check([0, 1, 3]).tolist() == [True, False, True]


# Mixtures


def test_mixture_digits():
    d = mixture(nd.Normal([-30.0, 0.0, 5.0], [1.0, 1e-3, 2.0]), [1e-40, 1, 3])
    parts = list(zip([1e-40 / 4, 0.25, 0.75], d.base_dist.loc, d.base_dist.scale, strict=True))
    for x in (-200, -31, -3, 1e-3, 6, 70):
        close(d.log_prob(x), mp.log(sum(w * mp.npdf(x, m, s) for w, m, s in parts)))
        below = sum(w * mp.ncdf(x, m, s) for w, m, s in parts)
        above = sum(w * mp.ncdf(-x, -m, s) for w, m, s in parts)
        logs = [mp.log(t) if t < 0.5 else mp.log1p(-u) for t, u in ((below, above), (above, below))]
        close([d.log_cdf(x), d.log_sf(x)], logs, 1e-12)
        if x > -200:
            close(d.icdf(float(below)) if below < 0.5 else d.isf(float(above)), x, 1e-12)
    apart = mixture(nd.Normal([0.0, 1e3], [1.0, 1e-3]), [1, 1])
    close(apart.entropy(), np.log(2) + apart.base_dist.entropy().mean(), 1e-10)
    close(mixture(nd.Normal([1e9, 1e9 + 2], 1.0), [1, 1]).variance, 2)


@pytest.mark.exhaustive
def test_a_quantile_in_a_gap_is_its_lower_end():
    d = mixture(nd.Uniform([0.0, 5.0], [1.0, 6.0]), [1, 1])
    assert_allclose(d.icdf([0, 0.25, 0.5, 0.75, 1]), [0, 0.5, 1, 5.5, 6], rtol=1e-14)
    assert d.support.check([0.5, 3, 5.5]).tolist() == [True, False, True]


@pytest.mark.parametrize("count", [3, 12])
def test_a_logit_of_minus_infinity(count):
    logits = np.r_[-INF, np.zeros(count - 1)]
    d = mixture(nd.Normal(100.0 * np.arange(count), 1.0), logits=[logits, logits[::-1]])
    x = d.sample(20_000, rng=0)
    labels = np.rint(x / 100).astype(int)
    assert (labels[:, 0].min(), labels[:, 1].max()) == (1, count - 2)
    assert stats.chisquare(np.bincount(labels[:, 0])[1:]).pvalue > 1e-4
    assert_fits(x - 100 * labels, stats.norm())
    assert np.unique(x).size == x.size
    for gradient in d.grad_log_prob(0.0), d.log_likelihood_and_grad([[0.0, 0.0]])[1]:
        assert gradient["mixture_distribution.logits"][0, 0] == 0
        assert all(np.isfinite(g).all() for g in gradient.values())


def test_a_weight_of_zero_has_a_derivative_and_no_say():
    d = mixture(nd.Gamma([0.5, 1.0], 1.0), [0, 2])
    assert d.log_prob(0) == 0
    ratio = stats.gamma.pdf(1, 0.5) / stats.gamma.pdf(1, 1)
    close(d.grad_log_prob(1)["mixture_distribution.probs"], [(ratio - 1) / 2, 0])


@pytest.mark.exhaustive
def test_a_mixture_of_multivariate_normals():
    locs, covariance, weights = np.arange(10.0).reshape(5, 2), np.eye(2) + 0.3, np.arange(1, 6) / 15
    d = mixture(nd.MultivariateNormal(locs, covariance), weights)
    x = d.sample(20_000, rng=0)
    close(
        d.prob(x), weights @ [stats.multivariate_normal(m, covariance).pdf(x) for m in locs], 1e-12
    )
    assert_allclose([x.mean(0), x.var(0)], [d.mean, d.variance], rtol=0.03)
    gradient = d.log_likelihood_and_grad(x[:9])[1]["component_distribution.covariance_matrix"]
    close(
        gradient,
        d.grad_log_prob(x[:9])["component_distribution.covariance_matrix"].sum((0, 1)),
        1e-11,
    )


def test_a_point_mass_outweighs_a_density():
    close(mixture(nd.Censored(nd.Normal(), [0, -1]), [1, 3]).prob(0), 0.125)


# Transformed


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_squashed_normal_is_finite_up_to_its_ends(dtype):
    d = transformed(nd.Normal(0.5, 20.0), T.TanhTransform())
    y = np.nextafter(dtype([-1, 1]), dtype(0))
    x = [mp.atanh(float(v)) for v in y]
    exact = [mp.log(mp.npdf(v, 0.5, 20) * mp.cosh(v) ** 2) for v in x]
    close(d.log_prob(y), exact, 4 * np.finfo(dtype).eps)
    assert_array_equal(d.log_prob(dtype([-1, 1])), d.log_prob(y))
    assert_array_equal(d.log_prob(np.nextafter(dtype([-1, 1]), dtype([-2, 2]))), -INF)
    assert_array_equal([d.cdf(dtype([-1, 1])), d.icdf(dtype([0, 1]))], [[0, 1], [-1, 1]])
    scales = np.linspace(0.1, 3, 50, dtype=dtype)
    rescaled = transformed(nd.Normal(0.5, 20.0), T.TanhTransform(), T.AffineTransform(0.7, scales))
    draws = rescaled.sample(50, rng=0)
    assert np.isfinite(rescaled.log_prob(draws)).all()
    assert all(np.isfinite(g).all() for g in rescaled.grad_log_prob(draws).values())


def test_a_cache_makes_the_density_of_a_saturated_draw_exact():
    base = nd.Normal(np.float32(30), 1.0)
    d = transformed(base, T.TanhTransform(cache_size=1), T.AffineTransform(1, 2, cache_size=1))
    x, y = base.sample(5, rng=0).astype(float), d.sample(5, rng=0)
    assert (y == 3).all()
    close(d.log_prob(y), stats.norm.logpdf(x, 30) + 2 * np.log(np.cosh(x)) - np.log(2), 1e-6)


@pytest.mark.exhaustive
def test_transformed_laws_that_are_known():
    pairs = [
        (transformed(nd.Normal(0.3, 2.0), T.ExpTransform()), stats.lognorm(2, scale=np.exp(0.3))),
        (transformed(nd.Uniform(0.0, 1.0), T.SigmoidTransform().inv), stats.logistic()),
        (transformed(nd.Gamma(4.5, 1.0), T.PowerTransform(-1)), stats.invgamma(4.5)),
        (transformed(nd.Normal(), T.AffineTransform(1, -2)), stats.norm(1, 2)),
    ]
    x, levels = np.array([-1, 0, 0.01, 0.5, 3]), np.array([0, 1e-5, 0.4, 1])
    for d, law in pairs:
        close([d.log_prob(x), d.cdf(x), d.sf(x)], [law.logpdf(x), law.cdf(x), law.sf(x)], 1e-12)
        close([d.icdf(levels), d.isf(levels)], [law.ppf(levels), law.isf(levels)], 1e-10)
        found, expected = [d.mean, d.variance, d.entropy()], [law.mean(), law.var(), law.entropy()]
        assert_allclose(found, expected, rtol=1e-11, atol=1e-12)


def test_events_of_transformed_laws():
    base = nd.Normal(np.zeros((4, 2, 3)), 1.0)
    for transform, batch, event in [
        (T.AffineTransform(0, 2, event_dim=2), (4,), (2, 3)),
        (T.ReshapeTransform((2, 3), (6,)), (4,), (6,)),
        (T.CorrCholeskyTransform(), (4, 2), (3, 3)),
        (T.CatTransform([T.ExpTransform(), T.TanhTransform()], -1, [1, 2]), (4, 2, 3), ()),
        (T.AffineTransform(np.zeros((5, 1, 1, 1)), 2), (5, 4, 2, 3), ()),
    ]:
        d = nd.TransformedDistribution(base, transform)
        assert (d.batch_shape, d.event_shape) == (batch, event)
        y = d.sample(2, rng=0)
        x = transform.inv(y)
        expected = base.log_prob(x).reshape(2, *batch, -1).sum(-1)
        close(d.log_prob(y), expected - transform.log_abs_det_jacobian(x, y), 1e-12)
        assert np.unique(x).size == x.size
    affine = transformed(base, T.AffineTransform(1, -2, event_dim=1), T.ReshapeTransform(3, (1, 3)))
    close([affine.mean, affine.variance], [np.ones((4, 2, 1, 3)), np.full((4, 2, 1, 3), 4)])
    close(affine.entropy(), np.full((4, 2), 3 * stats.norm(0, 2).entropy()))
    policy = transformed(nd.Independent(nd.Normal([0.0, 1.0]), 1), T.ExpTransform())
    close(policy.mean, np.exp([0.5, 1.5]), 1e-12)
    close(policy.entropy(), 2 * stats.norm.entropy() + 1, 1e-12)
    shares = transformed(nd.Normal([0.0, 1.0]), T.StickBreakingTransform())
    assert shares.log_prob([0.5, 0.5, 0.5]) == -INF
    for missing in (lambda: shares.mean, shares.entropy, lambda: shares.cdf([0.2, 0.3, 0.5])):
        with pytest.raises(NotImplementedError):
            missing()


def test_a_discrete_base_takes_no_jacobian():
    d = transformed(nd.Poisson(3.0), T.AffineTransform(-1000, 2))
    close(d.prob([-996, -995]), [stats.poisson.pmf(2, 3), 0])
    close(nd.Truncated(d, -996).prob(-996), stats.poisson.pmf(2, 3) / stats.poisson.sf(1, 3))


def test_a_users_transform():
    class Cube(T.Transform):
        domain = codomain = nd.constraints.real
        bijective, sign = True, 1

        def _call(self, x):
            return x**3

        def _inverse(self, y):
            return np.cbrt(y)

        def log_abs_det_jacobian(self, x, y):
            return np.log(3 * x * x)

    d = transformed(nd.Normal(), Cube())
    close([d.prob(8), d.cdf(8), d.variance], [mp.npdf(2) / 12, mp.ncdf(2), 15], 1e-12)
    assert d.log_likelihood_and_grad(8)[1]["base_distribution.loc"] == 2
    with pytest.raises(NotImplementedError, match="Cube has no gradient"):
        d.grad_log_prob(8)
    folded = transformed(nd.Normal(), T.AbsTransform())
    close(folded.mean, np.sqrt(2 / np.pi), 1e-12)
    close(folded.prob(1), 2 * mp.npdf(1), 1e-14)


def test_a_copula_has_gradients():
    def law(loc):
        return transformed(nd.Normal(), T.CumulativeDistributionTransform(Normal(loc, 2.0)))

    found = law(0.3).grad_log_prob(0.2)["transforms.0.distribution.loc"]
    close(found, (law(0.3 + 1e-6).log_prob(0.2) - law(0.3 - 1e-6).log_prob(0.2)) / 2e-6, 1e-7)


# All of them


@pytest.mark.parametrize(
    "wrap",
    [
        lambda d, **options: nd.Truncated(d, 0, **options),
        lambda d, **options: nd.ZeroInflated(d, 0.1, **options),
        lambda d, **options: nd.Independent(nd.Censored(d, -9), 1, **options),
        lambda d, **options: nd.MixtureSameFamily(nd.Categorical([1, 1]), d, **options),
    ],
)
def test_whose_generator_draws(wrap):
    def draws(inner=None, own=None, call=None):
        return wrap(nd.Normal([0, 1], rng=inner), rng=own).sample(5, rng=call).tolist()

    assert draws(1, 2, 0) == draws(1, 0) == draws(0) != draws(1)
    seeded = wrap(nd.Normal([0, 1], rng=0))
    assert seeded.sample(5).tolist() != seeded.sample(5).tolist()
    nd.seed(0)
    assert draws() == draws(0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nd.Truncated(nd.Normal(), [0, 2], 1), ValueError, "low=2.0, high=1.0 at index 1"),
        (lambda: nd.Truncated(nd.Normal(), 1, 1), ValueError, "some mass"),
        (lambda: nd.Truncated(nd.Poisson(1), 1.2, 1.8), ValueError, "some mass"),
        (lambda: nd.Truncated(nd.Poisson(1), high=-1), ValueError, "some mass"),
        (lambda: nd.Truncated(nd.Normal(), 1e7), ValueError, "too few digits"),
        (lambda: nd.Truncated(nd.Normal(), np.nan), ValueError, "Truncated: low must be a number"),
        (lambda: nd.Truncated(nd.Normal([0, 1]), [0, 1, 2]), ValueError, "does not broadcast"),
        (lambda: nd.Truncated(stats.norm(), 0), TypeError, "d must be a distribution"),
        (lambda: nd.Truncated(nd.ComplexNormal(), 0), ValueError, "univariate and real"),
        (lambda: nd.Truncated(nd.Poisson(1), 200).sample(dtype="i1"), ValueError, "too small"),
        (lambda: nd.Censored(nd.Poisson(1), 0.5), ValueError, "low must be an integer"),
        (lambda: nd.Censored(nd.Poisson(1), 0, 2**60), ValueError, r"2\*\*53"),
        (lambda: nd.Censored(nd.Normal(), "0"), TypeError, "low must be numeric"),
        (lambda: nd.ZeroInflated(nd.Poisson(1), [0, 1.5]), ValueError, "gate=1.5 at index 1"),
        (lambda: nd.Independent(nd.Normal([0]), 2), ValueError, "from 0 to the 1 batch axes"),
        (lambda: nd.Independent(nd.Normal([0, 1]), 1).log_prob([0]), ValueError, "does not end in"),
        (lambda: nd.Independent(nd.Normal([0]), 1).cdf([0]), NotImplementedError, "univariate"),
        (lambda: mixture(nd.Normal([0, 1]), [1, 1, 1]), ValueError, "3 categories"),
        (lambda: mixture(nd.Normal([0, 1]), [1, 1]).mode, NotImplementedError, "no mode"),
        (lambda: nd.MixtureSameFamily(nd.Normal(), nd.Normal([0])), TypeError, "a Categorical"),
        (lambda: transformed(nd.Normal(), np.exp), TypeError, "Transforms"),
        (lambda: transformed(nd.Normal(), T.StickBreakingTransform()), ValueError, "1 axes"),
        (lambda: transformed(nd.Poisson(1), T.AbsTransform()), ValueError, "monotone"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_without_validation_an_invalid_element_is_nan():
    for d in (
        nd.Truncated(nd.Normal(), [0, 2], 1, validate_args=False),
        nd.Censored(nd.Normal(), [0, np.nan], validate_args=False),
        nd.ZeroInflated(nd.Normal(), [0.5, 2], validate_args=False),
        nd.Truncated(nd.Normal(0, [1, -1], validate_args=False), 0),
    ):
        for result in d.sample(), d.log_prob(0.5), d.cdf(0.5), d.icdf(0.7), d.mean, d.entropy():
            assert np.isnan(result).tolist() == [False, True]
    with pytest.raises(ValueError, match="gate must be"):
        nd.ZeroInflated(nd.Poisson(1), 2, validate_args=False).sample()


def test_bounds_are_copied():
    low = np.zeros(2)
    d = nd.Truncated(nd.Normal(), low)
    low += 1
    d.low[0] = 5
    assert d.replace().low.tolist() == [0, 0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_cache_knows_a_single_draw(dtype):
    base = nd.Normal(25.0, 0.5, dtype=dtype)
    d, x = transformed(base, T.TanhTransform(cache_size=1)), base.sample(rng=0)
    want = base.log_prob(x) + 2 * (x - np.log(2))
    assert abs(d.log_prob(d.sample(rng=0)) / want - 1) < 10 * np.finfo(dtype).eps
