"""Constraints, transforms and wrappers give on a GPU what they give on the CPU."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numbadist as nd
from numbadist._core.nested import moved
from tests.test_constraints import SETS, examples
from tests.transform_cases import BIJECTIONS, TRANSFORMS, argument
from tests.wrapper_cases import CASES, TAILS

# These add kernels of the inner families to compile, and no more of the wrappers' own code.
SLOW = (
    *("normal copula of vectors", "t copula of vectors"),  # see test_cuda_dependence.py
    "truncated gamma",
    "mixture of counts",
    "far counts",
    "truncated mixture",
    "censored mixture",
    "mixture of windows",
)


def assert_same(on_gpu, on_cpu, rtol=1e-9):
    if isinstance(on_cpu, dict | tuple):
        for key in on_cpu if isinstance(on_cpu, dict) else range(len(on_cpu)):
            assert_same(on_gpu[key], on_cpu[key], rtol)
        return
    assert (on_gpu.dtype, on_gpu.shape) == (on_cpu.dtype, on_cpu.shape)
    assert_allclose(on_gpu.get(), on_cpu, rtol=rtol, atol=rtol * 1e-2)


def test_constraints(gpu):
    for constraint, inside, outside in SETS:
        if not isinstance(constraint, nd.constraints.MixtureSameFamilyConstraint):
            values, expected = examples(inside, outside)
            assert constraint.check(gpu.put(values)).get().tolist() == expected


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms(gpu, name):
    t, shape = TRANSFORMS[name]
    x = argument((2, *shape))
    y = t(x)
    for there in t, pickle.loads(pickle.dumps(moved(t, gpu))):
        assert_same(there(gpu.put(x)), y)
        assert_same(there.inv(gpu.put(y)), t.inv(y))
    if name in BIJECTIONS:
        assert_same(t.log_abs_det_jacobian(gpu.put(x), gpu.put(y)), t.log_abs_det_jacobian(x, y))
    with gpu.selected():  # as the wrapper that calls these would have it
        for pull, upstream in (t._pull, y), (t._pull_inverse, x):
            assert_same(pull(*map(gpu.put, (x, y, upstream)), None), pull(x, y, upstream, None))
            if name in BIJECTIONS:
                arguments = x, y, upstream, np.ones(2)
                assert_same(pull(*map(gpu.put, arguments)), pull(*arguments))


def test_a_wrapper_follows_its_arguments_to_the_gpu(gpu):
    d = nd.Censored(nd.Normal(), -0.5)
    x = d.sample(9, rng=0)
    assert_same(d.sample(9, rng=0, device="cuda"), x)
    out = gpu.empty((9,), x.dtype)
    assert_same(d.sample(out=out, rng=0), x)
    assert_same(d.log_prob(x, out=out), d.log_prob(x))
    there = nd.Censored(nd.Normal(), gpu.put(np.array([-0.5])))
    assert there.device == there.d.device == pickle.loads(pickle.dumps(there)).device == gpu.name
    assert_allclose(there.sample(9, rng=0, device="cpu")[:, 0], x)
    with pytest.raises(ValueError, match="out is on cpu"):
        there.sample(out=np.empty((9, 1)))


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.matrix if i % 2 else pytest.mark.exhaustive)
        for i, name in enumerate(CASES)
        if name not in SLOW
    ],
)
def test_wrappers(gpu, name):
    d = CASES[name]()
    there, x = d.to("cuda"), d.sample(6, rng=0)
    assert repr(there).startswith(type(d).__name__)
    assert_same(there.sample(6, rng=0), x)
    on_gpu = there.sample(6, rng=0)  # a point mass is wherever this device rounded it to
    assert there.support.check(on_gpu).all()
    assert_same(there.log_prob(on_gpu), d.log_prob(x))
    assert_same(there.log_likelihood(on_gpu), d.log_likelihood(x))
    calls = [lambda law, _: law.stddev, lambda law, _: law.entropy(), lambda law, _: law.mode]
    calls += [type(d).grad_log_prob, type(d).log_likelihood_and_grad]
    calls += [type(d).grad_log_cdf, type(d).grad_log_sf, lambda law, _: law.grad_entropy()]
    calls += [lambda law, at: law.rsample_vjp(6, rng=0)[1](at)]
    calls += [lambda law, at, n=n: getattr(law, n)(0.37 if n[0] == "i" else at) for n in TAILS]
    for call in calls:
        try:
            expected = call(d, x)
        except NotImplementedError:
            continue
        assert_same(call(there, on_gpu), expected)


def test_summaries_of_many_modes_and_of_uneven_rows(gpu):
    locs = 100.0 * np.arange(17) * np.array([[1], [0.05]])
    modes = nd.MixtureSameFamily(nd.Categorical(np.ones(17)), nd.Normal(locs, 1.0))
    uneven = nd.Censored(nd.Normal(), np.r_[np.full(199, -np.inf), 0.3])
    for d in nd.Censored(modes, high=950.0), uneven:
        assert_same(d.to("cuda").entropy(), d.entropy())
