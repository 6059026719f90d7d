"""What only a real GPU can show."""

from concurrent.futures import ThreadPoolExecutor

import cupy
import numpy as np
import pytest
from numpy.testing import assert_allclose

import numbadist as nd
from tests.cuda.conftest import has_gpu
from tests.cuda.test_cuda_kl import PAIRS, assert_agree
from tests.kl_cases import build, members

pytestmark = [
    pytest.mark.skipif(not has_gpu(), reason="needs a GPU"),
    pytest.mark.usefixtures("gpu"),
]


def test_a_real_output_past_32_bits():
    x = nd.default_rng(0).integers(1, 200, 2**32 + 5, np.uint8, device="cuda")
    assert x[-(2**20) :].min() == 1
    assert x[:5].tolist() == nd.default_rng(0).integers(1, 200, 5).tolist()


def test_a_broadcast_past_32_bits():
    """Each column can draw only its own index."""
    low = np.arange(251)
    x = nd.DiscreteUniform(low, low + 1).sample(2**32 // 250, dtype=np.uint8, device="cuda")
    assert x[-1].tolist() == low.tolist()


def test_torch_and_numba_arrays_are_used_where_they_lie():
    from numba import cuda

    torch, expected = pytest.importorskip("torch"), nd.Normal().sample(10**6, rng=0)
    on_numba = cuda.device_array(10**6)
    assert nd.Normal().sample(rng=0, out=on_numba) is on_numba
    assert_allclose(on_numba.copy_to_host(), expected, atol=1e-12)
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.zeros(10**6, dtype=torch.float64, device="cuda")
        nd.Normal(tensor + 1).sample(rng=0, out=tensor)
        assert_allclose(tensor.cpu().numpy(), expected + 1, atol=1e-12)


def test_torchs_stream_and_cupys_do_not_race():
    """Each stream in turn is held up. Only the first round compiles, which would hide a race."""
    torch, d, x = pytest.importorskip("torch"), nd.Normal(), cupy.zeros(1000)
    side = torch.cuda.Stream()
    for value, held_up in enumerate([side, torch.cuda.default_stream(), side]):
        with torch.cuda.stream(held_up):
            torch.cuda._sleep(10**8)  # clock cycles
        x.fill(value)
        with torch.cuda.stream(side):
            result = d.log_prob(x)
        assert_allclose(result.get(), d.log_prob(value), rtol=1e-12)


def test_a_new_thread_can_launch():
    d, out = nd.Normal(), cupy.empty(100)
    d.sample(out=out)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(d.sample, rng=0, out=out).result()
    assert_allclose(out.get(), d.sample(100, rng=0), atol=1e-12)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_each_kind_of_divergence(first, second):
    assert_agree(build(members(first, 0)[0]).expand(2), build(members(second, 1)[-1]))
