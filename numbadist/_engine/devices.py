"""Choose the backend for a `device=` argument or for an array."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from numbadist._engine.backend import Array, Backend, CudaArray, StandIn
from numbadist._engine.cpu.backend import CPU

if TYPE_CHECKING:
    from numbadist._engine.cuda.runtime import Runtime


class DeviceObject(Protocol):
    """A `torch.device`, or its like."""

    @property
    def type(self) -> str: ...

    @property
    def index(self) -> int | None: ...


Device: TypeAlias = str | DeviceObject | None
"""None for the default, "cpu", "cuda", "cuda:1", or an object that prints as one of those."""
Out: TypeAlias = np.ndarray | CudaArray | None
"""A NumPy array or any array on a GPU, to hold the result."""
STAND_IN_DEVICES: dict[str, Backend] = {}


@functools.cache
def runtime() -> Runtime:
    """The gateway to CuPy and the driver. It raises a RuntimeError if there is no usable GPU."""
    from numbadist._engine.cuda.runtime import Runtime

    return Runtime()


@functools.cache
def _gpu(gateway: Runtime, index: int) -> Backend:
    from numbadist._engine.cuda.backend import CudaBackend

    if index >= (count := gateway.device_count):
        raise RuntimeError(f"there is no cuda:{index}: {count} GPU(s) are visible")
    return CudaBackend(gateway, index)


def backend_named(device: Device) -> Backend:
    """Resolve "cpu", "cuda", "cuda:1", or an object that prints as one, such as a torch.device."""
    name = str(device)
    if name == "cpu":
        return CPU
    if name in STAND_IN_DEVICES:
        return STAND_IN_DEVICES[name]
    if name == "cuda":
        return _gpu(runtime(), runtime().current_device())
    if not (match := re.fullmatch(r"cuda:(\d+)", name)):
        kind = ValueError if isinstance(device, str) else TypeError
        raise kind(f"device must be 'cpu', 'cuda' or 'cuda:<index>', got {device!r}")
    return _gpu(runtime(), int(match[1]))


def backend_of(array: Array | CudaArray) -> Backend:
    """Where a NumPy array, or any object with `__cuda_array_interface__`, lives."""
    if isinstance(array, np.ndarray):
        return CPU
    return (
        array.backend if isinstance(array, StandIn) else _gpu(runtime(), runtime().device_of(array))
    )


def to_host(value: Any) -> Any:
    """A number as it is, or an array as a NumPy array."""
    return value if np.isscalar(value) else CPU.put(value)
