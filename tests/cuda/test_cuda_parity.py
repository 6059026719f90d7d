"""The public API on CUDA agrees with the CPU.

Integers and raw bits must be equal. Floats may differ by TOLERANCE, relative to the larger of the
value and 1, as a GPU fuses multiplies and adds where the CPU does not.
"""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from tests.cases import over_cases_on_cuda
from tests.cuda.everything import every_result
from tests.random.test_generator import OWN, SHARED

TOLERANCE = {4: 2e-5, 8: 1e-12}
pytestmark = pytest.mark.usefixtures("gpu")


def assert_same(on_device, on_host, what=""):
    assert hasattr(on_device, "__cuda_array_interface__"), what
    got, want = on_device.get(), np.asarray(on_host)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), what
    if want.dtype.kind in "biu":
        assert_array_equal(got, want, what)
    else:
        tolerance = TOLERANCE[want.real.dtype.itemsize]
        assert_allclose(got, want, rtol=tolerance, atol=tolerance, err_msg=what)


@over_cases_on_cuda()
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_method(case, dtype):
    expected = every_result(case, dtype, "cpu")
    for name, result in every_result(case, dtype, "cuda").items():
        assert_same(result, expected[name], name)


@over_cases_on_cuda()
def test_draws_and_densities_on_both_sides_of_each_switch(case):
    for params in case.points:
        d = case.family(**params)
        for size in (70, 9001):
            x = d.sample(size, rng=1)
            assert_same(d.sample(size, rng=1, device="cuda"), x, f"{params}")
        x = np.concatenate([x, [0, np.nan, np.inf, 1e-320]])
        assert_same(d.to("cuda").log_prob(x), d.log_prob(x), f"{params}")


@pytest.mark.parametrize("size", [0, 1, 33, 4095, 4097, 70_001])
def test_raw_bits(size):
    ours, theirs = nd.default_rng(3), nd.default_rng(3)
    for _ in range(2):
        words = ours.integers(2**64, size=size, dtype=np.uint64, device="cuda")
        assert_same(words, theirs.integers(2**64, size=size, dtype=np.uint64))
    assert ours.state == theirs.state


@pytest.mark.parametrize(
    "name", [*(pytest.param(n, marks=pytest.mark.exhaustive) for n in SHARED), *OWN, "packed"]
)
def test_generator_methods(name):
    def call(**device):
        rng = nd.default_rng(0)
        if name in SHARED:
            return [getattr(rng, name)(*SHARED[name], size=(3, 50), **device)]
        if name == "packed":
            return [rng.dropout_mask((5, 7), 0.5, packed=True, **device)]
        result = getattr(rng, name)(*OWN[name], **device)
        return result if isinstance(result, tuple) else [result]

    for on_device, on_host in zip(call(device="cuda"), call(), strict=True):
        assert_same(on_device, on_host)


@pytest.mark.parametrize(
    "shapes",
    [
        [(3, 70, 5), (3, 70, 5), (3, 70, 5)],
        [(5,), (70, 1), (3, 70, 5)],
        [(3, 1, 5), (1,), (70, 5)],
        [(3, 1, 1), (1, 70, 5), (5,)],
    ],
)
@pytest.mark.parametrize("step", [1, -2])
def test_broadcasting_strides_and_sums(gpu, shapes, step):
    rng = np.random.default_rng(0)
    bases = [rng.uniform(1, 2, (*shape[:-1], abs(step) * shape[-1])) for shape in shapes]
    results = []
    for arrays in (bases, map(gpu.put, bases)):
        loc, scale, x = (array[..., ::step] for array in arrays)
        d = nd.Laplace(loc, scale, validate_args=False)
        total, grads = d.log_likelihood_and_grad(x)
        results.append([d.log_prob(x), total, *grads.values()])
    for on_host, on_device in zip(*results, strict=True):
        assert_same(on_device, on_host)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (1, 1), (300_000, 3)])
def test_sums_of_awkward_sizes_agree_and_repeat(gpu, shape):
    d, x = nd.Normal(np.zeros(shape[-1]), 2.0), nd.Normal(1.0).sample(shape)
    first, second = (d.log_likelihood_and_grad(gpu.put(x)) for _ in range(2))
    total, grads = d.log_likelihood_and_grad(x)
    assert_same(first[0], total)
    for name, gradient in grads.items():
        assert_same(first[1][name], gradient)
        assert first[1][name].get().tobytes() == second[1][name].get().tobytes()


def test_any_device_array_implies_the_device(gpu):
    ones = gpu.put(np.ones(3))
    assert nd.Normal(ones).device == nd.Normal(device="cuda").device == "cuda:0"
    assert_same(nd.Normal().log_prob(ones), nd.Normal().log_prob(np.ones(3)))
    assert_same(nd.default_rng(0).normal(ones), nd.default_rng(0).normal(np.ones(3)))
    out = gpu.put(np.zeros(6))[::2]
    assert nd.Normal().sample(rng=0, out=out) is out
    assert_same(out, nd.Normal().sample(3, rng=0))
    assert nd.Normal().cdf(out, out=out) is out
    assert_same(out, nd.Normal().cdf(nd.Normal().sample(3, rng=0)))
    assert_same(nd.random.choice_with_mask(ones > 2, 2)[1], [False, False])


def test_a_host_out_is_refused_and_changes_nothing():
    rng, out = nd.default_rng(0), np.zeros(3)
    with pytest.raises(ValueError, match="out is on cpu"):
        nd.Normal(device="cuda").sample(rng=rng, out=out)
    with pytest.raises(ValueError, match="out is on cpu"):
        rng.dropout_mask(24, 0.5, packed=True, out=np.zeros(3, np.uint8), device="cuda")
    assert not out.any()
    assert rng.state["calls"] == 0


def test_parameters_are_checked_and_copied_only_when_validated(gpu):
    scale = gpu.put(np.array([1.0, 2.0]))
    checked, unchecked = nd.Normal(0, scale), nd.Normal(0, scale, validate_args=False)
    scale[1] = -3.0
    assert_same(checked.stddev, [1.0, 2.0])
    assert_same(unchecked.stddev, [1.0, np.nan])
    with pytest.raises(ValueError, match=r"scale must be positive.*got -3\.0 at index 1"):
        nd.Normal(0, scale)
    with pytest.raises(ValueError, match=r"got low=0\.0, high=-3\.0 at index 1"):
        nd.Uniform(0, scale)
    with pytest.raises(ValueError, match="rate must be"):
        nd.Poisson(scale, validate_args=False).sample()


@over_cases_on_cuda()
def test_copies_keep_or_change_the_device(case):
    home = case.batched((3,))
    d = home.to("cuda")
    for other in (
        pickle.loads(pickle.dumps(d)),
        d.replace(),
        d.expand((2, 3)),
        d.astype(np.float32),
    ):
        assert other.device == "cuda:0"
    assert repr(d) == repr(home)[:-1] + ", device='cuda:0')"
    assert_array_equal(d.to("cpu").sample(2, rng=0), home.sample(2, rng=0))
    assert_array_equal(d.sample(2, rng=0, device="cpu"), home.sample(2, rng=0))


def test_gradcheck(gpu):
    assert nd.gradcheck(nd.Normal(gpu.put(np.zeros(2)), 2.0), gpu.put(np.array([0.5, -1.0])))


def test_running_out_of_memory_leaves_the_generator_as_it_was():
    rng = nd.default_rng(0)
    with pytest.raises(MemoryError, match="cuda:0 is out of memory"):
        rng.normal(size=2**42, device="cuda")
    assert_same(rng.normal(size=3, device="cuda"), nd.default_rng(0).normal(size=3))


def test_a_device_that_does_not_exist():
    with pytest.raises(RuntimeError, match="there is no cuda:99"):
        nd.Normal(device="cuda:99")


def test_picks_and_orders(gpu):
    def calls(rng, put):
        table, p = put(np.arange(12.0).reshape(3, 4)), put(np.array([0.5, 0.0, 0.3, 0.2]))
        device = "cpu" if isinstance(p, np.ndarray) else "cuda"
        rng.shuffle(table[1])
        rng.shuffle(table, axis=1)
        return [
            rng.choice(table, 5, axis=1),
            rng.choice(4, p=p),
            rng.choice(4, 3, replace=False, p=p),
            rng.choice(10**9, 5, replace=False, device=device),
            rng.permutation(9, device=device),
            rng.permuted(table, axis=0),
            rng.permuted(table.astype(np.float32), axis=1),
        ]

    pairs = zip(calls(nd.default_rng(0), gpu.put), calls(nd.default_rng(0), np.array), strict=True)
    for on_device, on_host in pairs:
        assert_same(on_device, on_host)
