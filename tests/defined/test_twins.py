"""Built-in families that are defined again from their densities agree with the originals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numbadist as nd
from tests.defined.twins import TWINS

LEVELS = np.array([1e-100, 1e-60, 1e-20, 1e-9, 1e-3, 0.05, 0.21, 0.4999])
TAILS = ("cdf", "sf", "log_cdf", "log_sf")
MOVING = ("Pareto", "Triangular")
CONTINUOUS = [name for name, twin in TWINS.items() if twin.original.has_rsample]


def over(names):
    marks = {name: [pytest.mark.exhaustive] * (name != "Gamma") for name in names}
    return pytest.mark.parametrize(
        "twin", [pytest.param(TWINS[n], id=n, marks=marks[n]) for n in names]
    )


def pairs(twin):
    return [(twin.family(*point), twin.original(*point)) for point in twin.points]


def points_of(original):
    """Out to tails of 1e-100, short of the ends and of where a square overflows."""
    x, (low, high) = np.r_[original.icdf(LEVELS), original.isf(LEVELS)], original.icdf([0, 1])
    inside = (x >= low) & (x <= high) if original.support.is_discrete else (x > low) & (x < high)
    return x[inside & (abs(x) < 1e150)]


def spread_of(original):
    return original.isf(0.1) - original.icdf(0.1)


def assert_gradients_agree(got, want, tolerance):
    """Each is compared on its own scale, as it may pass through 0."""
    assert list(got) == list(want)
    for name, value in want.items():
        assert_allclose(
            got[name], value, tolerance, tolerance * np.median(abs(value)), err_msg=name
        )


@over(TWINS)
def test_density_and_gradient(twin):
    for d, original in pairs(twin):
        x = points_of(original)
        assert_allclose(d.log_prob(x), original.log_prob(x), rtol=1e-11, atol=1e-11)
        assert_gradients_agree(d.grad_log_prob(x), original.grad_log_prob(x), 1e-10)


@over(TWINS)
def test_tails_quantiles_and_draws_of_one_law(twin):
    levels = nd.Uniform(0.0, 1.0).sample(2000, rng=0)
    for d, original in pairs(twin):
        x = points_of(original)
        for name in TAILS:
            assert_allclose(getattr(d, name)(x), getattr(original, name)(x), 1e-10, err_msg=name)
        assert_quantiles_agree(d, original)
        # A draw is the quantile of the stream's own uniform variate.
        draws = d.sample(levels.size, rng=0)
        below = draws - 1 if original.support.is_discrete else np.nextafter(draws, -np.inf)
        above = draws if original.support.is_discrete else np.nextafter(draws, np.inf)
        assert (original.cdf(below) - 1e-10 <= levels).all()
        assert (levels <= original.cdf(above) + 1e-10).all()


def assert_quantiles_agree(d, original):
    through_zero = spread_of(original) * (original.icdf(0) < 0)
    for name in ("icdf", "isf"):
        got, want = getattr(d, name)(LEVELS), getattr(original, name)(LEVELS)
        assert_allclose(got, want, 1e-10, 1e-12 * through_zero + 1e-320, err_msg=name)


@over(["Gamma", "Zipf"])
def test_tails_and_quantiles_of_a_batch(twin):
    for d, original in pairs(twin):
        x, batch = points_of(original), d.expand((1,))
        for name in TAILS:
            assert_allclose(getattr(batch, name)(x), getattr(original, name)(x), 1e-10)
        assert_quantiles_agree(batch, original)


@over(TWINS)
def test_gradients_of_the_tails(twin):
    for d, original in pairs(twin):
        x = points_of(original)
        assert_gradients_agree(d.grad_log_cdf(x), original.grad_log_cdf(x), 1e-9)
        assert_gradients_agree(d.grad_log_sf(x), original.grad_log_sf(x), 1e-9)


@over(TWINS)
def test_summaries(twin):
    for d, original in pairs(twin):
        spread = spread_of(original)
        assert_allclose(d.mean, original.mean, 1e-10, 1e-10 * spread)
        if np.isfinite(original.mean):
            assert_allclose(d.variance, original.variance, 1e-10)
        assert_allclose(d.entropy(), original.entropy(), 1e-10, 1e-10)


@over(TWINS)
def test_mode_and_gradient_of_the_entropy(twin):
    for d, original in pairs(twin):
        if original.support.is_discrete:  # a whole rate gives two modes
            assert_allclose(original.prob(d.mode), original.prob(original.mode), 1e-12)
        else:
            assert_allclose(d.mode, original.mode, 1e-10)
        want = original.grad_entropy()
        scale = max(map(abs, want.values()))
        for name, got in d.grad_entropy().items():
            assert_allclose(got, want[name], 1e-9, 1e-12 * scale)


@over(MOVING)
def test_a_moving_support_has_no_fisher_information(twin):
    for d in pairs(twin)[0]:
        with pytest.raises(NotImplementedError, match="fisher_information"):
            d.fisher_information()


@over([name for name in TWINS if name not in MOVING])
def test_fisher_information(twin):
    for d, original in pairs(twin):
        want = original.fisher_information()
        scale = np.sqrt(np.outer(np.diag(want), np.diag(want)))
        assert_allclose(d.fisher_information() / scale, want / scale, rtol=0, atol=1e-9)


@over(CONTINUOUS)
def test_gradient_of_a_draw(twin):
    d, original = pairs(twin)[0]
    z, pullback = d.rsample_vjp(20, rng=0)
    slopes, upstream = original.grad_log_cdf(z), np.arange(20.0)
    for name, got in pullback(upstream).items():
        assert_allclose(got, -(upstream * slopes[name] / slopes["value"]).sum(), 1e-9)


@over(TWINS)
def test_fit(twin):
    x = twin.original(*twin.points[0]).sample(301, rng=0)
    fixed = {"total_count": twin.points[0][0]} if twin.original is nd.Binomial else {}
    got, want = twin.family.fit(x, **fixed), twin.original.fit(x, **fixed)
    assert got.converged
    assert got.log_likelihood == pytest.approx(want.log_likelihood, rel=1e-10)
    assert_allclose([*got.params.values()], [*want.params.values()], 1e-6)
    kink = {nd.Laplace: "loc", nd.Triangular: "peak"}.get(twin.original)
    for name, stderr in want.stderr.items():
        if name == kink:  # the likelihood has no curvature there
            assert np.isnan(got.stderr[name])
        elif np.isfinite(stderr):
            assert_allclose(got.stderr[name], stderr, 1e-4)
