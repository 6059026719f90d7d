"""A law's own draw has a finite density, however degenerate the law."""

import numpy as np
import pytest
from mpmath import mp
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from tests.cases import has_tails, over_cases
from tests.families.test_extremes import assert_all, every_valid_mix

INF, LEAST = np.inf, np.finfo(np.float32).min
both_precisions = pytest.mark.parametrize("dtype", [np.float64, np.float32])


def assert_draws_have_a_density(d, size=500):
    x = d.sample(size, rng=0)
    assert d.support.check(x).all()
    assert np.isfinite(d.log_prob(x)).all()
    for name, gradient in d.grad_log_prob(x).items():
        assert not np.isnan(gradient).any(), name
    return x


@over_cases(has_tails)
def test_at_every_mix_of_extremes(case):
    d = every_valid_mix(case)
    if case.family is nd.LogNormal:  # else the log density of the nearest float is past the floats
        with np.errstate(over="ignore"):
            held = abs(d.loc) < 1e150 * d.scale
        d = nd.LogNormal(d.loc[held], d.scale[held])
    x = d.sample(50, rng=0)
    found = np.isfinite(d.log_prob(x))
    if {"loc", "scale"} <= set(d.params):  # a shifted draw is not held back from overflow
        found |= np.isinf(x) & (np.maximum(abs(d.loc), d.scale) >= 1e300)
    assert_all(found.all(axis=0), d, "a finite density")


MASKED = [
    {"logits": [0.0, -INF, 1.0, -INF]},
    {"logits": [0.0, LEAST, 1.0, LEAST]},
    {"probs": [1.0, 0.0, np.e, 0.0]},
]


@both_precisions
@pytest.mark.parametrize("weights", MASKED, ids=["-inf", "least", "probs"])
@pytest.mark.parametrize("temperature", [0.5, 3.0])
def test_a_masked_category_of_a_relaxed_law_is_left_out(temperature, weights, dtype):
    d, ((name, row),) = (
        nd.RelaxedOneHotCategorical(temperature, **weights, dtype=dtype),
        weights.items(),
    )
    x = assert_draws_have_a_density(d)
    without = nd.RelaxedOneHotCategorical(temperature, **{name: row[::2]}, dtype=dtype)
    close = {"rtol": 100 * np.finfo(dtype).eps, "atol": 100 * np.finfo(dtype).eps}
    assert_allclose(d.log_prob(x), without.log_prob(x[:, ::2]), **close)
    assert_array_equal(d.log_prob(x * dtype([1, 0, 1, 0])), d.log_prob(x))
    found, expected = d.grad_log_prob(x), without.grad_log_prob(x[:, ::2])
    assert_allclose(found["temperature"], expected["temperature"], **close)
    for key in (name, "value"):
        assert_allclose(found[key][:, ::2], expected[key], **close)
        assert_array_equal(found[key][:, 1::2], 0)
    assert d.prob([0.4, 0.1, 0.5, 0.0]) == d.prob([0.0, 0.0, 1.0, 0.0]) == 0


def test_the_density_with_a_mask_is_the_textbook_one():
    with mp.workdps(40):
        t, p, x = mp.mpf(0.5), [1, mp.e], [mp.mpf(0.25), mp.mpf(0.75)]
        terms = [weight * share**-t for weight, share in zip(p, x, strict=True)]
        want = mp.log(t * mp.fprod(terms) / mp.fprod(x) / mp.fsum(terms) ** 2)
    d = nd.RelaxedOneHotCategorical(0.5, logits=[0.0, 1.0, -INF])
    assert_allclose(d.log_prob([0.25, 0.75, 0.0]), float(want), rtol=1e-13)


def test_each_law_of_a_batch_has_its_own_mask():
    d = nd.RelaxedOneHotCategorical(0.5, [[1.0, 2.0, 3.0], [0.0, 2.0, 3.0], [0.0, 0.0, 3.0]])
    x = assert_draws_have_a_density(d)
    assert_array_equal(d.log_prob(x)[:, 2], 0)
    assert np.isfinite(d.rsample_vjp(5, rng=0)[1](x[:5])["probs"]).all()


@both_precisions
@pytest.mark.parametrize("weights", MASKED, ids=["-inf", "least", "probs"])
def test_masked_counts(weights, dtype):
    weights = {name: np.array(row, dtype) for name, row in weights.items()}
    for d in (nd.Multinomial(9, **weights), nd.OneHotCategorical(**weights)):
        assert_array_equal(assert_draws_have_a_density(d)[:, 1::2], 0)


@pytest.mark.exhaustive
@both_precisions
@pytest.mark.parametrize("odds", [{"probs": [0.0, 1.0]}, {"logits": [-INF, INF]}], ids=str)
def test_a_sure_relaxed_trial_has_mass_1(odds, dtype):
    d = nd.RelaxedBernoulli(0.5, **odds, dtype=dtype)
    x = np.stack([d.sample(), dtype([0, 1])])
    assert_array_equal([d.log_prob(x), d.prob(x) - 1, *d.grad_log_prob(x).values()], 0)
    assert_array_equal(d.log_prob(x[:, ::-1]), -INF)


@pytest.mark.exhaustive
@both_precisions
def test_laws_narrower_than_the_floats(dtype):
    assert_draws_have_a_density(
        nd.GeneralizedExtremeValue(dtype([1, -2]), 1e-30, [[-0.5], [-1e-8]], dtype=dtype)
    )
    one, above = dtype(1), np.nextafter(dtype(1), dtype(2))
    assert_draws_have_a_density(nd.Triangular(one, np.array([one, above]), above))


@both_precisions
def test_shares_that_underflow(dtype):
    assert_draws_have_a_density(nd.LogisticNormal(np.zeros(3, dtype), 1000.0))


@both_precisions
@pytest.mark.parametrize(
    ("df", "covariance"),
    [
        (1.01, np.eye(2)),
        (2.0, [[1, 0.99999], [0.99999, 1]]),
        (2.0, 1e-42 * np.eye(2)),
        (1.000001, np.diag([1e-30, 1e30])),
        (19.1, np.eye(20)),
        (60.0, 1 - 3e-7 + 3e-7 * np.eye(20)),
        (60.0, 2e-45 * np.eye(20)),
    ],
)
def test_wishart_draws_are_positive_definite(df, covariance, dtype):
    assert_draws_have_a_density(
        nd.Wishart(df, scale_tril=np.linalg.cholesky(covariance), dtype=dtype)
    )


def test_a_wishart_draw_is_moved_by_no_more_than_rounding():
    d = nd.Wishart(1.01, np.eye(2))
    assert_allclose(d.sample(500, rng=0, dtype=np.float32), d.sample(500, rng=0), 4e-7, 1e-44)
