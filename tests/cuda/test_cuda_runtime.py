"""The seam itself: its errors, its use of CuPy, and what the stand-in assumes of CuPy."""

import contextlib
import importlib.util
import inspect
import sys
from types import SimpleNamespace
from unittest import mock

import cupy
import numpy as np
import pytest

import numbadist as nd
from numbadist._engine import devices
from numbadist._engine.cuda.access import describe
from numbadist._engine.cuda.runtime import Runtime
from numbadist._engine.operation import Slot
from tests.cuda import stand_in as host
from tests.cuda.conftest import has_gpu

needs_gpu = pytest.mark.skipif(not has_gpu(), reason="needs a GPU")


def test_the_stand_in_offers_only_what_cupy_does():
    array = host.DeviceArray(np.ones((2, 2)), 0)
    assert not hasattr(array, "ctypes")
    with pytest.raises(TypeError, match="no implementation"):
        np.busday_count(array, array)
    for name, method in vars(Runtime).items():
        if inspect.isfunction(method) and name[0] != "_":
            theirs = inspect.signature(getattr(host.HostRuntime, name))
            assert list(theirs.parameters) == list(inspect.signature(method).parameters)


@pytest.mark.parametrize(("module", "package"), [("cupy", "CuPy"), ("numba_cuda", "numba-cuda")])
def test_a_missing_package_is_named(module, package, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name != module)
    with pytest.raises(RuntimeError, match=f"needs {package}: install .* cuda12 or cuda13"):
        Runtime()


@pytest.mark.parametrize(
    ("status", "message"), [(35, "no NVIDIA driver"), (100, "but no GPU"), (3, "could not start")]
)
def test_nothing_falls_back_to_the_cpu(status, message, monkeypatch):
    failure = mock.Mock(side_effect=cupy.cuda.runtime.CUDARuntimeError(status))
    monkeypatch.setattr(cupy.cuda.runtime, "getDeviceCount", failure)
    monkeypatch.setattr(devices, "runtime", Runtime)
    rng = nd.default_rng(0)
    for call in (
        lambda: nd.Normal(device="cuda"),
        lambda: nd.Normal().to("cuda:1"),
        lambda: nd.Normal().sample(rng=rng, device="cuda"),
        lambda: rng.random(device="cuda"),
        lambda: rng.states(2, device="cuda"),
    ):
        with pytest.raises(RuntimeError, match=message):
            call()
    assert rng.state["calls"] == 0


@pytest.fixture
def mocked(monkeypatch):
    """The real Runtime, over mocks that have only the attributes of CuPy's own classes."""
    monkeypatch.setattr(cupy.cuda.runtime, "getDeviceCount", lambda: 1)
    monkeypatch.setattr(cupy.cuda.runtime, "getDevice", lambda: 0)
    for name in ("Device", "Event", "Module", "Stream", "get_current_stream"):
        monkeypatch.setattr(cupy.cuda, name, mock.create_autospec(getattr(cupy.cuda, name)))
    return Runtime()


@pytest.mark.parametrize(
    ("cupy_stream", "torch_stream", "adopted"), [(0, 0, None), (0, 7, 7), (5, 7, None)]
)
def test_work_follows_the_callers_stream(mocked, monkeypatch, cupy_stream, torch_stream, adopted):
    streams = SimpleNamespace(
        is_initialized=lambda: True,
        current_stream=lambda _: SimpleNamespace(cuda_stream=torch_stream),
    )
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=streams))
    cupy.cuda.get_current_stream.return_value = mock.Mock(ptr=cupy_stream)
    adopt = cupy.cuda.Stream.from_external
    adopt.return_value = contextlib.nullcontext(mock.Mock(is_capturing=lambda: False))
    with mocked.selected(1):
        cupy.cuda.Device.assert_called_once_with(1)
    handles = [call.args[0].__cuda_stream__()[1] for call in adopt.call_args_list]
    assert handles == ([adopted] if adopted else [])
    assert cupy.cuda.get_current_stream.return_value.wait_event.call_count == bool(adopted)


@pytest.mark.parametrize("largest", [5, 2**63])
def test_unsigned_values_of_an_exact_law(gpu, largest):
    d, x = nd.DiscreteUniform(0, 9), np.array([3, largest], np.uint64)
    np.testing.assert_allclose(d.log_prob(gpu.put(x)).get(), d.log_prob(x), rtol=1e-12)


def test_a_launch_passes_the_arguments_that_the_cubin_declares(mocked, stand_in, compiler):
    nd.Normal().sample(3, device="cuda")
    (name,) = stand_in.launched
    function, count = stand_in.kernels[name]
    cupy.cuda.Device.return_value.compute_capability = "90"
    mocked.load(name, lambda: function, count)(3, 128, list(range(count)))
    module, compiled = (
        cupy.cuda.Module.return_value,
        compiler.compile_cubin(function, count, (9, 0)),
    )
    (cubin,), (entry,) = module.load.call_args.args, module.get_function.call_args.args
    assert type(cubin) is bytes
    assert entry.encode() + b"\0" in cubin
    grid, block, words = module.get_function.return_value.call_args.args
    assert (grid, block, {type(word) for word in words}) == ((3,), (128,), {np.int64})
    assert compiled.ptx.count(f".param .u64 {compiled.entry}_param_") == len(words) == count


def test_work_stays_on_the_device_that_was_named(stand_in):
    d = nd.Gamma(np.ones(3), 2.0, device="cuda:1")
    x = d.sample(2)
    assert {
        array.index for array in (x, d.concentration, d.log_prob(x), nd.Normal().log_likelihood(x))
    } == {1}
    assert d.to("cuda:0").mean.index == 0
    with stand_in.selected(1):
        assert nd.Normal(device="cuda").device == "cuda:1"


def test_indices_past_32_bits(stand_in):
    """Only the last threads of a huge draw are run, with the address moved so that they fit."""
    d, origin, backend = nd.Normal(), 2**33, devices.backend_named("cuda")
    step, inputs = d._sampler((1,), d.dtype, backend)
    out, expected = backend.empty((5000,), d.dtype), np.empty(5000)
    backend.map(step, (*inputs, out), out.shape)
    devices.CPU.map(step, (*inputs, expected), out.shape, (1, 2, 3, origin))
    function, count = stand_in.kernels[stand_in.launched[-1]]
    numbers = [describe(p, Slot(d.dtype), (), ())[1][0] for p in inputs]
    address = out.__cuda_array_interface__["data"][0] - 8 * origin
    run = host.load_on_host(
        function, host.signature(count), ["i64"] * count, first_block=origin // 4096 // 4
    )
    run(1, 128, origin + 5000, 0, 1, 2, 3, 0, *numbers, address)
    np.testing.assert_allclose(out.get(), expected, rtol=1e-12)


@needs_gpu
def test_a_real_output_past_32_bits():
    x = nd.default_rng(0).integers(1, 200, 2**32 + 5, np.uint8, device="cuda")
    assert x[-(2**20) :].min() == 1
    assert x[:5].tolist() == nd.default_rng(0).integers(1, 200, 5).tolist()


@needs_gpu
def test_torch_and_numba_arrays_are_used_where_they_lie():
    from numba import cuda

    torch, expected = pytest.importorskip("torch"), nd.Normal().sample(10**6, rng=0)
    on_numba = cuda.device_array(10**6)
    assert nd.Normal().sample(rng=0, out=on_numba) is on_numba
    np.testing.assert_allclose(on_numba.copy_to_host(), expected, atol=1e-12)
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.zeros(10**6, dtype=torch.float64, device="cuda")
        nd.Normal(tensor + 1).sample(rng=0, out=tensor)
        np.testing.assert_allclose(tensor.cpu().numpy(), expected + 1, atol=1e-12)
