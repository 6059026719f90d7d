"""Results on a GPU stay right where CuPy differs from NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist import transforms as T
from tests.cuda.device_array import Tensor
from tests.cuda.test_cuda_parity import assert_same

pytestmark = pytest.mark.usefixtures("gpu")
exhaustive = pytest.mark.exhaustive
F32 = np.float32
TINY = np.array([1.4e-45, 3e-43, 1e-40, 1e-30], F32)


def spiked(**options):
    """About a third of its draws are subnormal."""
    return nd.Gamma(0.01, 1.0, dtype=F32, **options)


SPIKED = {
    "Dirichlet": lambda: nd.Dirichlet(np.full(10, 0.01, F32)),
    "LogisticNormal": lambda: nd.LogisticNormal(np.zeros(3, F32), F32(100)),
    "RelaxedOneHotCategorical": lambda: nd.RelaxedOneHotCategorical(F32(0.01), np.ones(3, F32)),
    "Wishart": lambda: nd.Wishart(F32(0.02), np.eye(1, dtype=F32)),
    "Truncated": lambda: nd.Truncated(spiked(), 1e-44, 1.0),
    "Censored": lambda: nd.Censored(spiked(), 1e-42, 1.0),
    "ZeroInflated": lambda: nd.ZeroInflated(spiked(), 0.1),
    "Independent": lambda: nd.Independent(spiked().expand(3), 1),
    "MixtureSameFamily": lambda: nd.MixtureSameFamily(nd.Categorical([1, 2]), spiked().expand(2)),
    "scaled": lambda: nd.TransformedDistribution(spiked(), T.AffineTransform(0.0, 2.0)),
    "rooted": lambda: nd.TransformedDistribution(spiked(), T.PowerTransform(0.5)),
    "exponential": lambda: nd.TransformedDistribution(nd.Normal(F32(-92), 2), T.ExpTransform()),
}


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[exhaustive] * (n != "Dirichlet")) for n in SPIKED]
)
def test_subnormal_draws_keep_their_densities(gpu, name):
    d = SPIKED[name]()
    x, there = d.sample(200, rng=0), d.to("cuda")
    drawn = there.sample(200, rng=0)
    assert name == "rooted" or ((x > 0) & (x < 1e-38)).any()
    assert_allclose(drawn.get(), x, rtol=1e-3, atol=2e-45)
    assert_array_equal(drawn.get() == 0, x == 0)
    assert np.isfinite(there.log_prob(drawn).get()).all()
    assert there.support.check(drawn).all()
    assert_same(there.log_prob(gpu.put(x)), d.log_prob(x))
    if not d.event_shape:
        assert_allclose(there.cdf(gpu.put(x)).get(), d.cdf(x), rtol=1e-3)


def test_subnormal_parameters_are_valid_and_kept(gpu):
    for scale in gpu.put(TINY), gpu.put(TINY.astype(float)):
        d = nd.Normal(0.0, scale, dtype=F32)
        assert_array_equal(d.stddev.get(), TINY)
        assert_array_equal(d.astype(np.float64).stddev.get(), TINY)
    with pytest.raises(ValueError, match="probs must be"):
        nd.Bernoulli(gpu.put(-TINY[:2]))
    assert nd.Uniform(0.0, gpu.put(TINY)).device == gpu.name
    assert nd.constraints.positive.check(gpu.put(TINY)).all()


def test_subnormal_results_are_kept(gpu):
    x = np.array([13.5, 14.0], F32)
    total = nd.Normal(F32(0)).log_likelihood(gpu.put(F32([0])), gpu.put(TINY[2:3]))
    assert_allclose(total.get(), -0.9189385e-40, rtol=1e-4)
    d = nd.Truncated(nd.Normal(), -1.0)
    assert_allclose(d.prob(gpu.put(x)).get(), d.prob(x), rtol=1e-2)


@exhaustive
@pytest.mark.parametrize(
    "t", [T.ExpTransform(), T.PowerTransform(2.0), T.SoftmaxTransform(), T.StickBreakingTransform()]
)
def test_transforms_of_subnormal_numbers(gpu, t):
    y = np.append(TINY, F32(1))
    assert_same(t.inv(gpu.put(y)), t.inv(y))
    assert_allclose(t(gpu.put(t.inv(y))).get(), y, rtol=1e-3)


def test_an_out_that_overlaps_another_view_of_a_tensor(gpu):
    memory, x = gpu.put(np.linspace(-2, 2, 9)), np.linspace(-2, 2, 9)
    for out, source in (slice(1, None), slice(-1)), (slice(-1), slice(1, None)):
        nd.Normal().cdf(Tensor(memory[source]), out=Tensor(memory[out]))
        x[out] = nd.Normal().cdf(x[source])
        assert_same(memory, x)


def test_a_constraint_takes_any_device_array(gpu):
    x = Tensor(gpu.put(np.array([[0.25, 0.75], [-0.5, 1.5]])))
    assert nd.Gamma(2, 1).support.check(x).get().tolist() == [[True, True], [False, True]]
    assert nd.constraints.simplex.check(x).get().tolist() == [True, False]
    bounded = nd.Uniform(np.zeros(2), 1.0)
    assert bounded.support.check(x).get().tolist() == [[True, True], [False, False]]
    assert bounded.to("cuda").support.check([0.5, 2.0]).get().tolist() == [True, False]
    inflated = nd.ZeroInflated(nd.Uniform(1.0, 2.0), 0.5)
    assert inflated.support.check(x).get().tolist() == [[False, False], [False, True]]


def test_integers_on_the_device(gpu):
    values = np.array([3, 2**53 + 1, 2**53 + 2], np.uint64)
    d = nd.DiscreteUniform(0, 2**53 + 2)
    assert_same(d.log_prob(gpu.put(values)), d.log_prob(values))
    low, high = np.array([0, 2**53], np.int64), np.array([5, 2**53 + 1], np.uint64)
    drawn = nd.default_rng(0).integers(gpu.put(low), gpu.put(high))
    assert_same(drawn, nd.default_rng(0).integers(low, high))
    assert_same(nd.Binomial(gpu.put(np.array([2.0, 4.0])), 0.5).mean, [1.0, 2.0])


def test_true_is_one_whatever_its_byte(gpu):
    mask = gpu.put(np.array([0, 255, 2], np.uint8)).view(bool)
    assert_same(nd.Normal().log_likelihood(np.zeros(3), mask), -np.log(2 * np.pi))


def test_a_matrix_that_is_not_positive_definite_is_refused(gpu):
    with pytest.raises(np.linalg.LinAlgError):
        T.PositiveDefiniteTransform().inv(gpu.put(np.array([np.eye(2), [[1, 2], [2, 1]]])))


def test_an_invalid_bound_gives_nan():
    d = nd.Censored(nd.Normal(), [0.0, np.nan], validate_args=False, device="cuda")
    assert np.isnan(d.sample(rng=0).get()).tolist() == [False, True]
    assert np.isnan(d.rsample_vjp(rng=0)[0].get()).tolist() == [False, True]


@exhaustive
def test_work_stays_on_a_second_device(stand_in):
    d = nd.Truncated(nd.Normal(np.zeros(2), device="cuda:1"), np.array([0.0, 1.0]))
    x = d.sample(3, rng=0)
    assert x.index == d.log_prob(x).index == d.support.check(x).index == 1
