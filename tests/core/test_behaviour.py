"""Particular behaviour that users of other libraries rely on."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd

LOCATION_FAMILIES = pytest.mark.parametrize("family", [nd.Normal, nd.Laplace, nd.ComplexNormal])


@LOCATION_FAMILIES
def test_shapes(family):
    d = family(np.zeros((5, 5)), np.ones((5, 5)))
    assert d.sample().shape == (5, 5)
    assert d.sample_n(7).shape == (7, 5, 5)
    assert family(0.0, 1.0).sample_n(1).shape == (1,)
    assert isinstance(family().sample(), np.generic)


@LOCATION_FAMILIES
def test_a_tiny_scale_draws_the_mean(family):
    assert_allclose(family([1.0, 0.0], 1e-5).sample(100), [[1.0, 0.0]] * 100, atol=2e-4)


@LOCATION_FAMILIES
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_ones_pull_back_to_ones_and_to_the_standard_draw(family, dtype):
    rng = nd.default_rng(0)
    state = rng.state
    standard = family(dtype=dtype).sample((5, 5), rng=rng)
    if family is nd.Normal:
        rng.state = state
        assert_array_equal(standard, rng.standard_normal((5, 5), dtype))
    rng.state = state
    z, pullback = family(np.full((5, 5), 1e6, dtype), np.full((5, 5), 1e-3, dtype)).rsample_vjp(
        rng=rng
    )
    z[...] = 0
    grads = pullback(np.ones((5, 5)))
    assert_array_equal(grads["loc"], np.ones_like(standard), strict=True)
    assert_array_equal(grads["scale"], standard.real, strict=True)
    with pytest.raises(ValueError, match="upstream"):
        pullback(np.ones((2, 5, 5)))


@pytest.mark.parametrize(
    "wrap",
    [
        int,
        float,
        lambda v: [v, v],
        lambda v: (v, v),
        lambda v: np.full(2, v, np.float32),
        lambda v: np.full(2, v, float),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_uniform_takes_anything(wrap, dtype):
    d, x = nd.Uniform(wrap(1), wrap(5)), np.array([2, 7], dtype)
    assert_allclose(d.log_prob(x), [-np.log(4), -np.inf], rtol=1e-7)
    assert_array_equal(d.probs(x), [0.25, 0])
    assert d.sample(3).shape == (3, *np.shape(wrap(1)))


def test_reversed_uniform():
    with pytest.raises(
        ValueError, match=r"Uniform: low must be less than high, got low=2\.0, high=1\.0$"
    ):
        nd.Uniform(2, 1)
    d = nd.Uniform([2.0, 3.0], 1.0, validate_args=False)
    assert d.sample(4).shape == (4, 2)
    assert np.isnan([d.entropy(), d.log_prob(1.5)]).all()


def test_an_error_names_family_parameter_rule_value_and_index():
    with pytest.raises(
        ValueError, match=r"Normal: scale must be positive.*got -2\.0 at index \(1, 0\)"
    ):
        nd.Normal(0, [[1.0, 1.0], [-2.0, 1.0]])
    with pytest.raises(ValueError, match=r"scale has shape \(3,\)"):
        nd.Normal([0, 0], [1, 1, 1])
    with pytest.raises(ValueError, match=r"scale must be positive.*got inf"):
        nd.Normal(0, 1e100, dtype=np.float32)
    with pytest.raises(ValueError, match=r"scale must be positive.*got 0\.0 at index 1"):
        nd.Normal(0, np.array([1, 0], np.float32))
    with pytest.raises(ValueError, match="low must be an integer"):
        nd.DiscreteUniform(0.5, 3)
    with pytest.raises(ValueError, match="high must be an integer"):
        nd.DiscreteUniform(0, 2**63 + 1)
    with pytest.raises(TypeError, match="loc must be real"):
        nd.Normal(1j, 1)
    with pytest.raises(ValueError, match="last axis"):
        nd.Categorical(1.0)
    with pytest.raises(ValueError, match="device"):
        nd.Normal(device="tpu")


def test_huge_logits_give_exactly_zero_and_one():
    assert nd.Bernoulli(logits=[-1000.0, 1000.0]).probs.tolist() == [0, 1]
    assert nd.Categorical(logits=[-1000.0, 1000.0]).probs.tolist() == [0, 1]
    assert_array_equal(nd.Bernoulli(logits=[-1000.0, 1000.0]).sample(5000), [[0, 1]] * 5000)
    assert_array_equal(nd.Categorical(logits=[-1000.0, 1000.0]).sample(5000), 1)


def test_alternative_parameters():
    assert (nd.Gamma(2, 4).scale, nd.Gamma(2, scale=4).rate, nd.Exponential(scale=49).mean) == (
        0.25,
        0.25,
        49,
    )
    assert_allclose(
        nd.Bernoulli([0.2, 0.5 + 2.0**-40, 0, 1]).logits,
        [-np.log(4), 2.0**-38, -np.inf, np.inf],
        rtol=1e-15,
    )
    assert_allclose(nd.Categorical([1, 3]).logits, np.log([0.25, 0.75]), rtol=1e-15)
    assert list(nd.Bernoulli(0.2).replace(logits=1.0).grad_log_prob(1)) == ["logits"]
    assert nd.Gamma(2, 4).replace(scale=3).params == {"concentration": 2, "scale": 3}
    for make in (
        nd.Bernoulli,
        lambda: nd.Categorical([1.0], [0.0]),
        lambda: nd.Gamma(1, 1, scale=1),
    ):
        with pytest.raises(ValueError, match="give either"):
            make()


def test_an_impossible_category_has_gradient_zero():
    d = nd.Categorical(logits=[0.0, -np.inf, 0.0])
    assert d.grad_log_prob(0)["logits"].tolist() == [0.5, 0, -0.5]
    assert d.log_likelihood_and_grad([0, 0, 2])[1]["logits"].tolist() == [0.5, 0, -0.5]
    assert nd.Categorical(logits=[0.0, -60.0]).grad_log_prob(0)["logits"][0] == pytest.approx(
        np.exp(-60), rel=1e-14, abs=0
    )


def test_laws_on_one_point():
    for d in (
        nd.Poisson(0),
        nd.Bernoulli(0),
        nd.Bernoulli(logits=-np.inf),
        nd.Categorical([1, 0]),
        nd.DiscreteUniform(0, 1),
    ):
        assert not d.sample(5000).any()
        assert d.log_prob([0, 1]).tolist() == [0, -np.inf]
        assert (d.entropy(), d.variance, d.cdf(0), d.log_sf(0)) == (0, 0, 1, -np.inf)
        assert d.icdf([0, 0.5, 1]).tolist() == [0, 0, 0]


def test_gamma_at_zero():
    assert nd.Gamma([0.5, 1.0, 2.0], 4.0).log_prob(0).tolist() == [np.inf, np.log(4), -np.inf]


def test_integers_beyond_doubles_are_compared_exactly():
    d = nd.DiscreteUniform(2**62 + 1, 2**62 + 5)
    for dtype in (np.int64, np.uint64):
        assert d.cdf(np.arange(6, dtype=dtype) + 2**62).tolist() == [0, 0.25, 0.5, 0.75, 1, 1]
    assert d.prob(2.0**62) == 0
    assert nd.DiscreteUniform(0, 2**63).log_prob([2.0**63, 2.0**70]).tolist() == [-np.inf] * 2


def test_a_dtype_too_small_for_draws_is_refused():
    assert nd.Poisson(5).sample(9, dtype=np.int8).dtype == np.int8
    assert nd.Bernoulli(0.5, dtype=bool).sample(9).dtype == bool
    for d, dtype in (
        (nd.Poisson([1, 120]), np.int8),
        (nd.DiscreteUniform(-1, 5), np.uint64),
        (nd.Poisson(1e9), np.float32),
    ):
        with pytest.raises(ValueError, match="too small"):
            d.sample(dtype=dtype)


def test_python_numbers_stay_weak_through_copies():
    x, d = np.ones(2, np.float32), nd.Normal(0, 1)
    assert {other.log_prob(x).dtype for other in (d, d.replace(loc=2.0), d.expand(2))} == {x.dtype}
    assert d.replace(loc=np.zeros(2)).log_prob(x).dtype == np.float64
    assert nd.Normal(np.float32(0), 1).replace(loc=2.0).dtype == np.float32


def test_inputs_of_every_kind():
    base = np.array([1.0, 2.0, 4.0])
    frozen = base.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + base.tobytes(), offset=1)
    expected = nd.Normal(base, base).log_prob(base)
    for value in (
        [1, 2, 4],
        (1.0, 2.0, 4.0),
        [Fraction(1), 2, 4],
        frozen,
        unaligned,
        base.astype(">f8"),
        base.astype(">i2"),
        base.astype(np.uint8),
        base.astype(np.longdouble),
        np.array([4.0, 0, 2, 0, 1])[::-2],
        pd.Series(base),
    ):
        for validate_args in (True, False):
            got = nd.Normal(value, value, validate_args=validate_args).log_prob(value)
            assert_array_equal(got, expected, strict=True)
    assert nd.Bernoulli(0.25).prob(np.array([True, False])).tolist() == [0.25, 0.75]
    assert nd.Normal().log_prob(base.astype(np.float16)).dtype == np.float32


def test_out_may_overlap_an_input():
    d, x = nd.Gamma(1.0, 2.0), np.r_[0.0, np.arange(2000.0)]
    expected = d.log_prob(x)
    assert_array_equal(d.log_prob(x[:-1].copy()), expected[:-1])
    shifted = x.copy()
    assert_array_equal(d.log_prob(shifted[:-1], out=shifted[1:]), expected[:-1])
    assert_array_equal(d.log_prob(x, out=x), expected)


@pytest.mark.parametrize("name", ["loc", "scale", "value"])
def test_gradcheck_catches_a_small_error_and_names_it(name):
    class Wrong(nd.Normal):
        def grad_log_prob(self, x):
            grads = super().grad_log_prob(x)
            grads[name][1] *= 1.0001
            return grads

    with pytest.raises(AssertionError, match=rf"'{name}' at index \(1,\)"):
        nd.gradcheck(Wrong(0.5, 2.0), [0.1, 1.3, -2.0])


def test_gradcheck_copes_with_awkward_scales():
    for d in (
        nd.Normal(1.0, 1e-5),
        nd.Laplace(0.0, 1e8),
        nd.Gamma(1e4, 1e-6),
        nd.Normal(0.0, 2.0, dtype=np.float32),
        nd.Bernoulli(1e-9),
    ):
        assert nd.gradcheck(d, d.sample(20))
    with pytest.raises(ValueError, match="nothing to check"):
        nd.gradcheck(nd.Exponential(1.0), -1.0)


def test_torchs_lesser_attributes():
    assert nd.transform_to(nd.Normal.arg_constraints["scale"])(0.0) == 1
    assert nd.MultivariateNormal.arg_constraints["scale_tril"] is nd.constraints.lower_cholesky
    assert nd.Categorical(np.ones((2, 3))).param_shape == (2, 3)
    assert nd.Binomial([1, 2], 0.5).param_shape == (2,)
    assert not hasattr(nd.Normal(), "param_shape")
    assert nd.GeneralizedPareto(0.0, 2.0, 0.0).log_survival_function(3.0) == -1.5
    assert nd.ExpTransform is nd.transforms.ExpTransform


@pytest.mark.parametrize("way", ["probs", "logits"])
def test_a_Categorical_answers_alike_whatever_it_was_asked_before(way):
    weights = np.random.default_rng(0).uniform(0.1, 3, (20, 7)).astype(np.float32)
    used = nd.Categorical(**{way: weights})
    stored = pickle.dumps(used)
    for ask in [
        lambda d: d.entropy(),
        lambda d: d.log_prob(3),
        lambda d: d.log_prob(np.float64(3)),
        lambda d: d.sample(3, rng=0),
        lambda d: d.entropy(),
        lambda d: d.expand((2, 20)).cdf(2),
        lambda d: d.replace(**{way: weights[::-1]}).mean,
    ]:
        assert_array_equal(ask(used), ask(nd.Categorical(**{way: weights})), strict=True)
    assert pickle.dumps(used) == stored


def test_an_unvalidated_Categorical_stays_normalised_if_its_weights_change():
    weights = np.array([1.0, 3.0])
    d = nd.Categorical(weights, validate_args=False)
    assert d.prob(0) == 0.25
    weights[1] = 7.0
    assert d.prob(0) == 0.125


def test_Categorical_weights_that_tie_for_the_largest():
    for d in nd.Categorical([1, 4, 0, 4, 1]), nd.Categorical(logits=np.log([1, 4, 1e-300, 4, 1])):
        assert d.mode == 1
        assert_allclose(d.prob([0, 1, 3]), [0.1, 0.4, 0.4], rtol=1e-15)
        assert_allclose(d.entropy(), -0.2 * np.log(0.1) - 0.8 * np.log(0.4), rtol=1e-15)
