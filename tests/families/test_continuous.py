"""What is special to the families of tests/cases/continuous.py, and the tools under them."""

import inspect

import numpy as np
import pytest
from mpmath import mp, mpf
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import numbadist as nd
from numbadist._compiler.jit import scalar
from numbadist._math.elementary import exp, log
from numbadist._math.quadrature import gauss_legendre, trapezoid
from numbadist._math.roots import continuous_quantile
from numbadist._math.tail import hazard_tail
from tests.exact import continuous as exact
from tests.fit import SIGNIFICANCE, assert_fits

INF, N = np.inf, 200_000


@scalar
def _bell(t, rate):
    return exp(-rate * t * t)


_over_interval, _over_line = gauss_legendre(_bell), trapezoid(_bell)


def test_rules_of_integration():
    both = njit(lambda r: (_over_interval(0.0, 1.0, (r,)), _over_line(-7.0, 7.0, 0.05, (r,))))
    for rate in (1.0, 40.0):
        whole = np.sqrt(np.pi / rate)
        assert_allclose(both(rate), [whole * special.erf(rate**0.5) / 2, whole], rtol=1e-15)


@scalar
def _weibull_tail(x, k):
    return hazard_tail(exp(k * log(x)), k * log(x))


@scalar
def _weibull_log_density(x, k):
    return log(k) + (k - 1.0) * log(x) - exp(k * log(x))


_weibull_quantile = continuous_quantile("test", _weibull_tail, _weibull_log_density)


@njit
def _solved(p, upper, guess, k):
    return _weibull_quantile(p, upper, guess, (0.0, np.inf), (k,))


@pytest.mark.parametrize("guess", [1.0, 1e-300, 1e300, -1.0, np.inf, np.nan])
def test_the_quantile_solver_needs_no_good_guess(guess):
    for k in (0.5, 3.0, 1e6):
        for p in (1e-100, 1e-5, 0.4, 0.9):
            got = [_solved(p, upper, guess, k) for upper in (False, True)]
            assert_allclose(got, np.array([-np.log1p(-p), -np.log(p)]) ** (1 / k), rtol=1e-13)


@pytest.mark.parametrize(
    ("family", "params", "method", "x", "expected"),
    [
        (
            nd.TruncatedNormal,
            (0.0, 1.0, 0.0, 8.470329472543003e-22),
            "log_prob",
            2.117582368135751e-22,
            48.520302639196174,
        ),
        (
            nd.TruncatedNormal,
            (0.0, 1.0, 0.0, 8.470329472543003e-22),
            "mean",
            None,
            4.235164736271502e-22,
        ),
        (
            nd.TruncatedNormal,
            (-17592186044416.0, 1048576.0, 0.0, 1.0),
            "log_prob",
            0.0625,
            1.772588834774964,
        ),
        (
            nd.TruncatedNormal,
            (-17592186044416.0, 1048576.0, 0.0, 1.0),
            "cdf",
            0.0625,
            0.6321206299643651,
        ),
        (nd.TruncatedNormal, (0.0, 1.0, 45.0, INF), "isf", 1e-30, 46.509022789081065),
        (nd.TruncatedNormal, (0.0, 1.0, 60.0, 61.0), "cdf", 60.015625, 0.6085440589297685),
        (nd.TruncatedNormal, (0.0, 1.0, 60.0, 61.0), "log_sf", 60.75, -45.29366595775042),
        (nd.TruncatedNormal, (3.0, 0.5, 9.0, INF), "variance", None, 0.001667681583961466),
        (nd.TruncatedNormal, (1.0, 4.0, -INF, 2.0), "variance", None, 6.742906625446361),
        (nd.TruncatedNormal, (20000.0, 1.0, 0.0, 50.0), "variance", None, 2.512546993862396e-09),
        (nd.TruncatedNormal, (20000.0, 1.0, 0.0, 50.0), "mean", None, 49.99994987468697),
        (nd.TruncatedNormal, (0.0, 1.0, 250.0, 260.0), "variance", None, 1.599846420476606e-05),
        (nd.TruncatedNormal, (-2.0, 1.0, 40.0, 44.0), "prob", 41.0, 1.4654792050759823e-17),
        (nd.TruncatedNormal, (2.0, 0.015625, 0.5, 6.0), "icdf", 0.0, 0.5),
        (nd.TruncatedNormal, (0.0, 1.0, 42.0, 43.0), "entropy", None, -2.738801003812618),
        (nd.VonMises, (0.0, 3000.0), "entropy", None, -2.5841618964441326),
        (nd.VonMises, (0.0, 60000000000.0), "entropy", None, -10.989866666375416),
        (nd.VonMises, (0.0, 900.0), "cdf", 0.03125, 0.825705986045693),
        (nd.VonMises, (0.0, 60.0), "cdf", -1.5, 3.141928144690424e-26),
        (nd.VonMises, (0.0, 2.0), "icdf", 0.875, 0.9329991561405011),
    ],
)
def test_values_that_other_libraries_have_got_wrong(family, params, method, x, expected):
    got = getattr(family(*params), method)
    got = got(x) if x is not None else got() if callable(got) else got
    assert_allclose(got, expected, rtol=1e-13)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("params", "dtype"),
    [
        ((0.0, 1.0, 45.0, INF), np.float64),
        ((0.0, 1.0, 12.0, INF), np.float64),
        ((2.25, 2.0**-7, -2.0, 2.0), np.float32),
        ((0.0, 1.0, -256.0, 256.0), np.float32),
        ((0.0, 1.0, 0.0, 2.0**-70), np.float64),
        ((1e200, 1.0, -1.0, 0.0), np.float64),
        ((0.0, 1.0, -0.5, 0.09), np.float64),
        ((0.0, 1.0, 1.99, 2.6), np.float64),
    ],
)
def test_distant_and_narrow_truncations(params, dtype):
    d = nd.TruncatedNormal(*params)
    x = d.sample(N, dtype=dtype)
    assert x.min() >= d.low
    assert x.max() <= d.high
    # Undo the rounding, which the narrowest bins would notice in float32.
    jitter = np.random.default_rng(0).uniform(-0.5, 0.5, N) * np.spacing(np.nextafter(x, dtype(0)))
    spread = x + np.where(x == d.high, -abs(jitter), jitter)
    assert_fits(d.cdf(spread), stats.uniform())


@pytest.mark.exhaustive
def test_truncated_quantiles_keep_their_digits_beside_a_bound_at_zero():
    params = np.array([[0.0, 1.0], [-1.0, 1.0], [3.0, 1.0], [-40.0, 1.0], [5.0, 1e30]])
    p = np.array([1e-250, 1e-17, 1e-4, 0.02, 0.4])[:, None]
    d, mirror = (
        nd.TruncatedNormal(*params.T, 0.0, 7.0),
        nd.TruncatedNormal(-params[:, 0], params[:, 1], -7.0, 0.0),
    )
    assert_allclose(d.cdf(d.icdf(p)) / p, 1, rtol=1e-13)
    assert_allclose(mirror.isf(p), -d.icdf(p), rtol=1e-13)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("loc", "kappa", "dtype"),
    [
        (0.5, 2.0**-16, np.float32),
        (0.0, 4e15, np.float64),
        (3.0, 2.0, np.float64),
        (-1e22, 7.0, np.float64),
        (0.0, 1e300, np.float64),
    ],
)
def test_von_mises_draws_wrap_around_the_circle(loc, kappa, dtype):
    x = nd.VonMises(loc, kappa).sample(N, dtype=dtype)
    assert abs(x).max() <= dtype(np.pi)
    angle = np.angle(np.exp(1j * x.astype(float)) * np.exp(-1j * loc))
    assert_fits(nd.VonMises(0.0, kappa).cdf(angle), stats.uniform())


@pytest.mark.exhaustive
def test_von_mises_tails_span_the_turn_about_loc():
    d = nd.VonMises(2.0, 0.7)
    assert_array_equal(d.icdf([0, 0.5, 1]), [2 - np.pi, 2, 2 + np.pi])
    assert_array_equal(d.cdf([-INF, -2.0, 2 - np.pi, 2.0, 6.0, INF]), [0, 0, 0, 0.5, 1, 1])
    x = np.linspace(-1.1, 5.1, 30)
    assert_allclose([d.icdf(d.cdf(x)), d.isf(d.sf(x))], [x, x], rtol=1e-12)


@pytest.mark.exhaustive
def test_von_mises_places_any_angle_on_the_circle():
    x = np.append(-7.0, 1.7 * 2.0 ** np.arange(0, 1023, 3.3))
    for loc in (0.0, 3e14, -1e300):
        d, turned = nd.VonMises(loc, 2.0), np.exp(1j * x) * np.exp(-1j * loc)
        assert_allclose(
            d.log_prob(x), 2 * turned.real - np.log(2 * np.pi * special.i0(2)), rtol=0, atol=1e-14
        )
        assert_allclose(d.grad_log_prob(x)["value"], -2 * turned.imag, rtol=0, atol=1e-14)
        assert_allclose(d.log_likelihood_and_grad(x)[1]["loc"], 2 * turned.imag.sum(), atol=1e-12)


@pytest.mark.exhaustive
@pytest.mark.parametrize("peak", [0.0, 2.0])
def test_a_triangle_may_peak_at_an_end(peak):
    d, law = nd.Triangular(0.0, peak, 2.0), stats.triang(peak / 2, 0, 2)
    x = np.linspace(0, 2, 9)
    assert_allclose([d.prob(x), d.cdf(x), d.icdf(x / 2)], [law.pdf(x), law.cdf(x), law.ppf(x / 2)])
    assert_fits(d.sample(N), law)
    near_peak = nd.Triangular(-peak, 0.0, 2.0 - peak)
    small, quantile = (near_peak.sf, near_peak.isf) if peak else (near_peak.cdf, near_peak.icdf)
    assert_allclose([abs(quantile(1e-40)), small(quantile(1e-40))], 1e-40)


@pytest.mark.exhaustive
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_draws_stay_off_the_poles_of_the_unit_interval(dtype):
    for d in (nd.Kumaraswamy(1e-3, 0.9), nd.Kumaraswamy(2.0, 1e-3), nd.RelaxedBernoulli(1e-3, 0.5)):
        x = d.sample(10_000, dtype=dtype)
        assert x.min() > 0
        assert x.max() < 1


@pytest.mark.exhaustive
def test_a_sure_relaxed_trial_is_a_point_mass():
    d = nd.RelaxedBernoulli(0.5, [0.0, 1.0])
    assert_allclose([d.sample(), d.mean, d.mode, d.icdf(0.3), d.sf(0.5)], [[0, 1]] * 5, atol=2e-16)
    assert_array_equal([d.variance, d.prob(0.5)], 0)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "d",
    [
        nd.RelaxedBernoulli([1.001, 1.5, 30.0], logits=[0.01, -2.0, 5.0]),
        nd.Kumaraswamy([1.01, 3.0, 50.0], [2.0, 1.01, 9.0]),
        nd.GeneralizedExtremeValue(1.0, 2.0, [-0.9, 0.0, 2.0]),
        nd.InverseGaussian(2.0, [1e-12, 1.0, 1e4]),
    ],
    ids=lambda d: type(d).__name__,
)
def test_the_density_is_flat_at_an_inner_mode(d):
    before, after = (d.grad_log_prob(d.mode + h * abs(d.mode))["value"] for h in (-1e-9, 1e-9))
    assert (before > 0).all()
    assert (after < 0).all()


@pytest.mark.exhaustive
def test_generalized_pareto_is_uniform_at_minus_one_up_to_its_end():
    d, x = nd.GeneralizedPareto(1.0, 4.0, -1.0), [1.0, 5 - 1e-12, 5.0]
    assert_allclose(d.prob(x), 0.25)
    assert_allclose(d.grad_log_prob(x)["scale"], -0.25)
    assert nd.GeneralizedPareto(1.0, 4.0, -2.0).mode == 3


@pytest.mark.exhaustive
def test_the_last_floats_before_an_end_keep_their_digits():
    params = 0.1, 0.7, -0.3
    d = nd.GeneralizedPareto(*params)
    x = d.support.upper_bound - np.arange(2, 6) * 2.0**-51
    with mp.workdps(50):
        want = [float(exact.GeneralizedPareto(*map(mpf, params)).sf(mpf(value))) for value in x]
    assert_allclose(d.sf(x), want, rtol=1e-13)


def test_continuous_bernoulli_takes_lims_and_ignores_them():
    assert nd.ContinuousBernoulli(0.4, None, (0.3, 0.7)).params == {"probs": 0.4}


@pytest.mark.parametrize("family", [nd.VonMises, nd.GeneralizedPareto, nd.GeneralizedExtremeValue])
def test_only_loc_and_scale_have_defaults(family):
    assert family(concentration=0.5).loc == 0
    with pytest.raises(TypeError, match=f"{family.__name__} needs a concentration"):
        family(0.0)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("name", "params", "invalid"),
    [
        ("triangular", (-1.0, 4.0, 4.0), (1.0, 1.0, 1.0)),
        ("vonmises", (1.0, 0.0), (0.0, -1.0)),
        ("wald", (2.0, 1e-3), (1.0, 0.0)),
        ("power", (0.05,), (0.0,)),
    ],
)
def test_generator_methods_match_numpy_at_the_edges_of_their_ranges(name, params, invalid):
    ours, theirs = getattr(nd.default_rng(0), name), getattr(np.random.default_rng(0), name)
    assert stats.ks_2samp(ours(*params, N), theirs(*params, N)).pvalue > SIGNIFICANCE
    names = list(inspect.signature(theirs).parameters)
    assert list(inspect.signature(ours).parameters) == [*names, "dtype", "out", "device"]
    with pytest.raises(ValueError, match=f"Generator.{name}: .*must"):
        ours(*invalid)
