"""These tests run on a real GPU if there is one, and otherwise on the stand-in."""

import functools
import sys
from types import SimpleNamespace

import pytest

from numbadist._engine import devices

if sys.platform != "linux":  # the test extra brings the CUDA compiler on Linux alone
    collect_ignore_glob = ["test_*.py"]


@functools.cache
def has_gpu():
    try:
        devices.runtime()
    except RuntimeError:
        return False
    return True


@functools.cache
def _stand_in():
    from tests.cuda.stand_in import HostRuntime

    return HostRuntime()


def pytest_report_header():
    return f"CUDA kernels run on: {'a GPU' if has_gpu() else 'the host, standing in for a GPU'}"


@pytest.fixture
def compiler(monkeypatch):
    """numba-cuda asks the driver for a compute capability even when it is given one."""
    from numba.cuda import dispatcher

    from numbadist._compiler import cubins as compiler

    if not has_gpu():
        monkeypatch.setattr(
            dispatcher, "get_current_device", lambda: SimpleNamespace(compute_capability=(9, 0))
        )
    return compiler


@pytest.fixture
def stand_in(compiler, monkeypatch):
    monkeypatch.setattr(devices, "runtime", _stand_in)
    _stand_in().launched.clear()
    return _stand_in()


@pytest.fixture
def gpu(request):
    """The backend of cuda:0."""
    if not has_gpu():
        request.getfixturevalue("stand_in")
    return devices.backend_named("cuda")
