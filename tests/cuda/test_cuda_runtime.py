"""The seam itself: its errors, its use of CuPy, and what the stand-in assumes of CuPy."""

import importlib.util
import inspect
import re
import runpy
import subprocess
import sys
from pathlib import Path
from unittest import mock

import cupy
import numpy as np
import pytest

import numbadist as nd
from numbadist._engine import devices
from numbadist._engine.cuda.runtime import Runtime
from tests.cuda import stand_in as host

ROOT = Path(__file__).parents[2]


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


@pytest.mark.exhaustive
def test_the_real_runtime_and_cupy_on_a_mock_driver():
    """In a process of its own, as the mock cannot be taken out again."""
    command = [sys.executable, "-m", "pytest", "-q", "--noconftest", "tests/cuda/on_mock_driver.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_smoke_test_names_tests_that_exist():
    smoke = runpy.run_path(str(ROOT / "asv_bench" / "on_gpu.py"))["SMOKE"]
    for file, test in (re.match(r"(\w+)\.py::(\w+)", name).groups() for name in smoke):
        assert hasattr(importlib.import_module(f"tests.cuda.{file}"), test)


@pytest.mark.parametrize("largest", [5, 2**63])
def test_unsigned_values_of_an_exact_law(gpu, largest):
    d, x = nd.DiscreteUniform(0, 9), np.array([3, largest], np.uint64)
    np.testing.assert_allclose(d.log_prob(gpu.put(x)).get(), d.log_prob(x), rtol=1e-12)


def test_work_stays_on_the_device_that_was_named(stand_in):
    d = nd.Gamma(np.ones(3), 2.0, device="cuda:1")
    x = d.sample(2)
    assert {
        array.index for array in (x, d.concentration, d.log_prob(x), nd.Normal().log_likelihood(x))
    } == {1}
    assert d.to("cuda:0").mean.index == 0
    with stand_in.selected(1):
        assert nd.Normal(device="cuda").device == "cuda:1"
