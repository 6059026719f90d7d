"""Allocate, copy and launch: all that touches a GPU, and so all that tests without one replace."""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import struct
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import ModuleType
from typing import Any

import numpy as np

from numbadist._engine.backend import Array, CudaArray, Shape
from numbadist._engine.cuda.streams import Selector

Launch = Callable[[int, int, list[int]], None]
"""Runs a kernel on (blocks, threads per block, its uint64 arguments), on the current stream."""

_INSTALL = (
    "install numbadist with its cuda12 or cuda13 extra, whichever matches the CUDA version that "
    "nvidia-smi shows"
)
_NO_DRIVER = {34, 35}  # cudaErrorStubLibrary, cudaErrorInsufficientDriver
_NO_DEVICE = 100


class _Arguments(threading.local):
    """A thread's room for one kernel's arguments, and the pointers that the driver takes."""

    def __init__(self, count: int, api: ModuleType) -> None:
        api.setDevice(api.getDevice())  # a thread may have no context until it has done this
        words = (ctypes.c_uint64 * count)()
        first = ctypes.addressof(words)
        self._pointers = (ctypes.c_void_p * count)(*range(first, first + 8 * count, 8))
        self.room = words, ctypes.addressof(self._pointers)


class Runtime:
    def __init__(self) -> None:
        packages = {"numba_cuda": "numba-cuda", "cupy": "CuPy"}
        missing = [
            name for module, name in packages.items() if not importlib.util.find_spec(module)
        ]
        if missing:
            raise RuntimeError(f"device='cuda' needs {' and '.join(missing)}: {_INSTALL}")
        try:
            self._cupy = importlib.import_module("cupy")
        except ImportError as error:
            raise RuntimeError(f"device='cuda' could not load CuPy: {_INSTALL}") from error
        self._api = self._cupy.cuda.runtime
        try:
            self.device_count: int = self._api.getDeviceCount()
        except self._api.CUDARuntimeError as error:
            if error.status in _NO_DRIVER:
                fault = "found no NVIDIA driver, or one too old: install a current NVIDIA driver"
            elif error.status == _NO_DEVICE:
                fault = "found a driver but no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES"
            else:
                fault = "could not start CUDA"
            raise RuntimeError(f"device='cuda' {fault} ({error})") from error
        self._selector = Selector(self._cupy.cuda)

    def current_device(self) -> int:
        return self._api.getDevice()

    def device_of(self, array: Any) -> int:
        if isinstance(array, self._cupy.ndarray):
            return array.device.id
        address = array.__cuda_array_interface__["data"][0]
        return self._api.pointerGetAttributes(address).device if address else self.current_device()

    def selected(self, index: int) -> AbstractContextManager[int]:
        """Make a device current, with the caller's stream, and give that stream's handle."""
        return self._selector.select(index)

    # The rest must be called inside `selected`.

    def empty(self, shape: Shape, dtype: np.dtype) -> Array:
        return self._cupy.ndarray(shape, dtype)

    def asarray(self, array: Array | CudaArray) -> Array:
        """Upload a host array, or view one that is on this device."""
        return self._cupy.asarray(array)

    def records(self, words: Array, dtype: np.dtype) -> Array:
        """View a flat array as records, which CuPy cannot hold, once it has been written."""
        from numba import cuda

        self._cupy.cuda.get_current_stream().synchronize()
        return cuda.as_cuda_array(words).view(dtype)

    def load(self, name: str, build: Callable[[], Callable[..., None]], arguments: int) -> Launch:
        from numbadist._compiler.cubins import cached_cubin

        capability = divmod(int(self._cupy.cuda.Device().compute_capability), 10)
        entry, cubin = cached_cubin(name, build, arguments, capability)
        module = self._cupy.cuda.Module()
        module.load(cubin)
        kernel = module.get_function(entry)
        cuda, own = self._cupy.cuda, _Arguments(arguments, self._api)
        pack, start = struct.Struct(f"{arguments}Q").pack_into, cuda.driver.launchKernel

        # Calling `kernel` itself would make an object of each argument.
        def launch(blocks: int, threads: int, words: list[int]) -> None:
            room, pointers = own.room
            pack(room, 0, *words)
            stream = cuda.get_current_stream().ptr
            start(kernel.ptr, blocks, 1, 1, threads, 1, 1, 0, stream, pointers, 0)

        return launch
