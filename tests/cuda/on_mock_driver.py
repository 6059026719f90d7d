"""Tests of the real Runtime and the real CuPy. test_cuda_runtime.py runs them in a new process."""

import contextlib
import importlib
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import numbadist as nd
from numbadist._engine.devices import backend_named
from tests.cuda import mock_driver

DRIVER = mock_driver.install()

import cupy  # noqa: E402

TORCH_STREAM = 7
X = np.linspace(-1, 1, 40).reshape(8, 5)


@contextlib.contextmanager
def logged():
    """Gives a list that ends up with each (action, stream) of the block."""
    DRIVER.log.clear()
    steps = []
    try:
        yield steps
    finally:
        steps += [entry[:2] for entry in DRIVER.log]


@pytest.fixture
def torch(monkeypatch):
    state = SimpleNamespace(cuda_stream=TORCH_STREAM, asked=0)

    def current_stream(index):
        state.asked += 1
        return state

    cuda = SimpleNamespace(is_initialized=lambda: True, current_stream=current_stream)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    return state


def borrowed(*steps):
    """Some steps on torch's stream, between the events that order it with the default stream."""
    before, after = [("record", 0), ("wait", TORCH_STREAM)], [("record", TORCH_STREAM), ("wait", 0)]
    return [*before, *steps, *after]


class Foreign:
    """Another library's array."""

    def __init__(self, array):
        self.owner = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | {"stream": None}


@pytest.mark.parametrize("shape", [(), (0, 3), (3, 1500)])
def test_a_draw_is_one_launch_with_the_cpus_values(shape):
    d = nd.Normal(-1.5, 2.0)
    with logged() as steps:
        x = d.sample(shape, rng=1, device="cuda")
    assert steps == [("launch", 0)] * (0 not in shape)
    assert (type(x), x.shape, x.dtype) == (cupy.ndarray, shape, np.float64)
    assert_allclose(x.get(), d.sample(shape, rng=1), rtol=1e-12)


def test_a_kept_plan_follows_the_value():
    d, x = nd.Normal(-1.5, 2.0), cupy.asarray(X)
    others = cupy.asarray(X + 1), cupy.asarray(X.astype(np.float32)), x[2:], x[::-1], x[0, 0]
    for value in (x, *others, x):
        expected, result = d.log_prob(host_copy(value)), d.log_prob(value)
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
        assert_allclose(result.get(), expected, rtol=1e-6)


def host_copy(array):
    """The mock's memory is the host's, and `get` would need a kernel to gather a strided array."""
    return np.array(SimpleNamespace(__array_interface__=array.__cuda_array_interface__))


def test_foreign_arrays_are_used_where_they_lie():
    d, x, out = nd.Normal(-1.5, 2.0), cupy.asarray(X), cupy.empty(X.shape)
    with logged() as steps:
        d.log_prob(Foreign(x), out=Foreign(out))
    assert steps == [("launch", 0)]
    assert_allclose(out.get(), d.log_prob(X), rtol=1e-12)


def test_each_thread_has_its_own_arguments():
    d = nd.Normal()
    with ThreadPoolExecutor(4) as pool:
        draws = list(pool.map(lambda seed: d.sample(5000, rng=seed, device="cuda"), range(32)))
    for seed, x in enumerate(draws):
        assert_allclose(x.get(), d.sample(5000, rng=seed), rtol=1e-12)


def test_work_goes_to_the_device_that_was_named():
    with logged():
        x = nd.Normal().sample(3, device="cuda:1")
    assert [entry.device for entry in DRIVER.log] == [x.device.id] == [1]
    assert cupy.cuda.runtime.getDevice() == 0
    assert nd.Normal().log_prob(Foreign(x)).device.id == 1


def test_running_out_of_memory_names_the_device():
    with pytest.raises(MemoryError, match="cuda:0 is out of memory"):
        nd.Normal().sample(2**40, device="cuda")


@pytest.mark.parametrize("device", ["cuda:0", "cuda:1"])
def test_torchs_stream_is_ordered_with_cupys_once_for_nested_selections(torch, device):
    with logged() as steps, backend_named(device).selected() as stream:
        nd.Normal().sample(3, device=device)
    assert (stream, torch.asked) == (TORCH_STREAM, 1)
    assert steps == borrowed(("launch", TORCH_STREAM))
    assert len({entry.subject for entry in DRIVER.log if entry.action != "launch"}) == 1
    assert cupy.cuda.get_current_stream(int(device[-1])).ptr == 0


def test_the_streams_are_ordered_after_an_error_too(torch):
    with logged() as steps, pytest.raises(KeyError), backend_named("cuda").selected():
        raise KeyError
    assert steps == borrowed()
    assert cupy.cuda.get_current_stream().ptr == 0


def test_copies_follow_torchs_stream_with_no_wait_on_the_host(torch):
    with logged() as steps:
        nd.Normal(device="cuda").log_prob(X)
    assert {step for step in steps if step[0] not in ("record", "wait")} == {
        ("copy", TORCH_STREAM),
        ("launch", TORCH_STREAM),
    }
    assert steps[-2:] == borrowed()[-2:]


def test_torch_is_asked_once_on_the_default_stream_and_again_in_the_next_call(torch):
    torch.cuda_stream, backend = 0, backend_named("cuda")
    with logged() as steps, backend.selected():
        nd.Normal().sample(3, device="cuda")
    assert (steps, torch.asked) == ([("launch", 0)], 1)
    torch.cuda_stream = TORCH_STREAM
    with backend.selected() as stream:
        assert stream == TORCH_STREAM


def test_cupys_own_stream_comes_first(torch):
    with logged() as steps, cupy.cuda.Stream() as stream:
        nd.Normal().sample(3, device="cuda")
    assert steps == [("launch", stream.ptr)]


def test_a_stream_that_is_being_captured_waits_for_no_other(torch, monkeypatch):
    monkeypatch.setattr(DRIVER, "capturing", {TORCH_STREAM})
    with logged() as steps:
        nd.Normal().sample(3, device="cuda")
    assert steps == [("launch", TORCH_STREAM)]


def test_memory_from_torchs_stream_returns_only_to_ordered_work(torch):
    address = nd.Normal().sample(777, device="cuda").data.ptr
    assert cupy.empty(777).data.ptr != address
    assert nd.Normal().sample(777, device="cuda").data.ptr == address


def test_a_table_is_built_on_the_host_and_kept_for_each_stream():
    d = nd.Poisson(5.0)

    def actions(size):
        with logged() as steps:
            x = d.sample(size, rng=0, device="cuda")
        assert_array_equal(x.get(), nd.Poisson(5.0).sample(size, rng=0))
        return [action for action, _ in steps if action != "record"]

    assert actions(5000) == ["copy", "launch"]
    assert actions(5000) == actions(6000) == ["launch"]
    with cupy.cuda.Stream():
        assert actions(5000) == ["copy", "launch"]


def test_constants_are_kept_only_by_a_validated_law():
    home, x = nd.Normal(X[0], 2 + X[1]), cupy.asarray(X)
    d = mock_driver.moved_to_gpu(home)
    for launches in (2, 1):
        with logged() as steps:
            result = d.log_prob(x)
        assert steps == [("launch", 0)] * launches
        assert_allclose(result.get(), home.log_prob(X), rtol=1e-12)
    scale = cupy.asarray(2 + X[1])
    unchecked = nd.Normal(d.loc, scale, validate_args=False)
    unchecked.log_prob(x)
    scale.set(3 + X[1])
    assert_allclose(unchecked.log_prob(x).get(), nd.Normal(X[0], 3 + X[1]).log_prob(X), rtol=1e-12)


def test_the_benchmarks_run(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "asv_bench")
    monkeypatch.setitem(sys.modules, "torch", None)  # a peer that fails must cost only its own cell
    throughput = importlib.import_module("gpu_throughput")
    with logged():
        _, _, ours, *peers, python, _ = throughput.compare("Normal.log_prob", "float64", 2048)
    assert (float(ours) > 0, float(python) > 0, peers) == (True, True, [""] * 3)
    assert sum("log_prob" in str(entry.subject) for entry in DRIVER.log) == 1 + 3 * (1 + 5)
    times = {"numbadist": 2.0, "torch": 3.0, "cupy": 5.0, "fill": 1.0}
    assert list(throughput.verdicts("Normal", times)) == [
        "1.50× peer (met: 1×)",
        "0.50× fill (missed: 0.8×)",
    ]
