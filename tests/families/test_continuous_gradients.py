"""Pullbacks and Fisher information of continuous laws, where a float cannot serve as an oracle."""

import numpy as np
import pytest
from mpmath import mp, mpf
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from tests.cases import over_points
from tests.exact import DIGITS
from tests.exact import continuous as exact
from tests.families.test_accuracy import build
from tests.families.test_gradients import assert_derivative, derivative
from tests.sweep.reference import to_mp

INF = np.inf
IMPLICIT = (nd.InverseGaussian, nd.VonMises, nd.TruncatedNormal)


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(DIGITS):
        yield


def draws_and_velocities(d, count):
    """Seeded draws, and each one's own gradient."""
    batch = d.replace(**{name: np.full(count, value) for name, value in d.params.items()})
    x, pullback = batch.rsample_vjp(rng=1)
    return x, pullback(np.ones(count))


@over_points(lambda case: case.family in IMPLICIT, extremes=True, always=True)
def test_implicit_pullbacks_keep_the_cdf_fixed(case, params):
    d, exact_params = build(case, params, np.float64)
    draws, velocities = draws_and_velocities(d, 4)
    for name, velocity in velocities.items():

        def partial(name=name, **arguments):
            def cdf(**params):
                at = params.pop("value")
                return case.exact(**params).cdf(at)

            slope = derivative(cdf, arguments, "value")
            return -derivative(cdf, arguments, name) / slope

        for x, got in zip(draws, velocity, strict=True):
            value = to_mp(x)
            if case.circular:
                value += 2 * mp.pi * mp.nint((params["loc"] - value) / (2 * mp.pi))
            if x in (params.get("low"), params.get("high")):  # rounded onto a bound, and tied to it
                assert_allclose(got, x == params.get(name) and name != "loc", atol=1e-30)
            else:
                assert_derivative(got, partial, {"value": value} | exact_params, f"{name} at {x!r}")


def test_pullbacks_keep_the_digits_that_a_narrow_draw_loses():
    """Each law here is narrower than the spacing of floats, and a normal to 1e-15."""
    x, narrow = draws_and_velocities(nd.VonMises(2.0, 1e40), 50)
    angle = draws_and_velocities(nd.VonMises(0.0, 1e40), 50)[0]
    assert_array_equal(x, 2.0)
    assert_allclose(narrow["concentration"], -0.5 * angle / 1e40, rtol=1e-12)

    x, narrow = draws_and_velocities(nd.TruncatedNormal(1e20, 1.0, 0.0, INF), 50)
    z = draws_and_velocities(nd.TruncatedNormal(0.0, 1.0, -INF, INF), 50)[0]
    assert_array_equal(x, 1e20)
    assert_allclose(narrow["scale"], z, rtol=1e-12)
    assert_allclose(narrow["loc"], 1.0, rtol=1e-12)

    x, narrow = draws_and_velocities(nd.InverseGaussian(1.0, 1e40), 50)
    z = (draws_and_velocities(nd.InverseGaussian(1.0, 1e16), 50)[0] - 1.0) * 1e8
    assert_array_equal(x, 1.0)
    assert_allclose(narrow["concentration"] * 1e60, -0.5 * z, atol=1e-6)


@pytest.mark.parametrize(("low", "high"), [(-INF, INF), (0.5, INF), (-INF, -30.0)])
def test_an_infinite_bound_has_no_gradient(low, high):
    d = nd.TruncatedNormal(0.25, 2.0, low, high)
    x, velocities = draws_and_velocities(d, 9)
    for gradient in (d.grad_log_cdf(x), d.grad_log_sf(x), d.grad_entropy(), velocities):
        assert all(np.isfinite(entry).all() for entry in gradient.values())
        for name in ("low", "high"):
            assert np.all(gradient[name] == 0) == np.isinf(d.params[name])


@pytest.mark.parametrize("d", [nd.Normal(0.0, 1.0), nd.TruncatedNormal(0.0, 1.0, low=-1.0)])
def test_the_normal_hazard_is_right_far_out(d):
    gradient = d.grad_log_sf(1e10)
    assert_allclose(
        [gradient[name] for name in ("loc", "scale", "value")], [1e10, 1e20, -1e10], 1e-10
    )


def covariance(scores, cuts):
    """Of functions of a standard exponential variate, given by its log."""
    memory = {}

    def product(t, i, j):
        if t not in memory:
            memory[t] = scores(mp.exp(t))
        return memory[t][i] * memory[t][j] * mp.exp(t - mp.exp(t))

    size = len(scores(mpf(1)))
    return [
        [float(exact.integral(lambda t, i=i, j=j: product(t, i, j), cuts)) for j in range(size)]
        for i in range(size)
    ]


@pytest.mark.parametrize("xi", [-0.4, -0.126, -0.124, 1e-9, 0.124, 0.126, 3.0])
def test_the_information_of_maxima(xi):
    d, xi, scale = nd.GeneralizedExtremeValue(1.0, 2.0, xi), mpf(xi), 2

    def scores(hazard):
        base, level = hazard**-xi, -mp.log(hazard)
        z, pull = (base - 1) / xi, (1 + xi - hazard) / base
        return pull / scale, (z * pull - 1) / scale, ((1 - hazard) * level - z * pull) / xi

    want = covariance(scores, [mpf(cut) for cut in (-250, -80, -20, -4, 1, 3, 5)])
    assert_allclose(d.fisher_information(), want, 1e-10)


def test_the_information_of_maxima_at_zero_and_past_its_pole():
    at_zero, *beyond = nd.GeneralizedExtremeValue(1.0, 2.0, [0, -0.5, -3]).fisher_information()
    assert_allclose(at_zero[:2, :2], nd.Gumbel(1.0, 2.0).fisher_information(), 1e-14)
    assert_array_equal(beyond, INF)


@pytest.mark.parametrize("b", [1e-12, 0.999, 1.0, 2.0, 2.0 + 1e-9, 1e12])
def test_kumaraswamy_information_has_no_poles(b):
    d, a, b = nd.Kumaraswamy(3.0, b), 3, mpf(b)

    def scores(hazard):
        depth = min(hazard / b, 300)  # -log(1 - xᵃ), as far as a float can tell
        log_power = exact.log1mexp(-depth)
        return (1 + log_power * (1 - (b - 1) * mp.expm1(depth))) / a, (1 - hazard) / b

    cuts = [mpf(cut) for cut in (-70, -45, -33, -27, -24, -21, -10, -3, 0, 2, 5)]
    assert_allclose(d.fisher_information(), covariance(scores, cuts), 1e-10)


@pytest.mark.parametrize("kappa", [0.0, 1e-9, 11.9, 12.1, 1e12])
def test_von_mises_information(kappa):
    def ratio(kappa):
        return mp.besseli(1, kappa) / mp.besseli(0, kappa)

    want = [kappa * ratio(mpf(kappa)), derivative(ratio, {"kappa": mpf(kappa)}, "kappa")]
    assert_allclose(nd.VonMises(1.0, kappa).fisher_information(), np.diag(np.float64(want)), 1e-11)
