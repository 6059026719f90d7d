"""Streams inside `@cuda.jit` kernels give what they give under `@njit`."""

import numba
import numpy as np
import pytest
from numba import cuda, njit
from numba.core.errors import TypingError
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from tests.cuda.stand_in import CAPABILITY
from tests.cuda.test_cuda_in_kernel import launch
from tests.cuda.test_cuda_parity import assert_same
from tests.in_kernel.test_streams import key_and_states, overlap, overlap_by_array, use

pytestmark = [
    pytest.mark.usefixtures("gpu", "compiler"),
    pytest.mark.filterwarnings("ignore:Grid size"),
]


def test_every_method_and_streams_that_overlap():
    (key, states), overlapping = key_and_states(32), njit(overlap)

    def kernel(out, rows, sums):
        i = cuda.grid(1)
        state = nd.stream(key, i)
        use(state, out[i], rows[i])
        state.shuffle(out[i])
        if i == 0:
            overlapping(key, sums)

    (found, expected), rows, sums = np.zeros((2, 32, 4)), np.ones((32, 2), np.int64), np.zeros(12)
    launch(kernel, 32, found, rows, sums)
    assert not rows.any()
    shuffle = njit(lambda state, a: state.shuffle(a))
    for state, out in zip(states, expected, strict=True):
        use(state, out, rows[0])
        shuffle(state, out)
    assert_allclose(found, expected, rtol=1e-14)
    assert_array_equal(sums, overlap_by_array(12))


def test_a_key_is_an_argument_and_its_stream_stays_in_registers():
    def kernel(key, x):
        for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
            state = nd.stream(key, i)
            for _ in range(i):
                x[i] += state.random()

    kinds = numba.typeof(nd.default_rng(0).stream_key()), numba.float64[::1]
    assert ".local" not in cuda.compile_ptx(kernel, kinds, cc=CAPABILITY)[0]
    with pytest.raises(TypingError, match="neither return a stream"):
        cuda.compile_ptx(lambda key: nd.stream(key, 0), kinds[:1], device=True, cc=CAPABILITY)


def test_indexing_and_resampling_stay_on_the_device():
    d = nd.Truncated(nd.Normal(np.arange(6.0).reshape(2, 3)), np.zeros(3))
    for index in (1, np.s_[:, [True, False, True]], np.s_[[1, 0], None, ::-1]):
        assert_same(d.to("cuda")[index].base_dist.loc, d[index].base_dist.loc)
    weights = d.base_dist.to("cuda").loc[1]
    assert_same(nd.default_rng(0).resample(weights), nd.default_rng(0).resample([3, 4, 5]))
