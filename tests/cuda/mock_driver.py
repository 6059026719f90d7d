"""The real CuPy, and so our real Runtime, on a CUDA driver made of host memory.

CuPy's argument checks, dtypes, shapes, streams and memory pools are all its own. Copies are made,
and our kernels can run from their PTX, but CuPy's own kernels do nothing.

CuPy's compiled modules reach the driver through function pointers, which they look up when they are
imported. So `install` must come before CuPy is imported, and it lasts as long as the process.
"""

import ctypes
import itertools
import os
import sys
import time
from ctypes import c_int, c_uint, py_object
from ctypes import c_ssize_t as handle
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from numbadist._engine.devices import backend_named
from tests.cuda.ptx import build_library, load_ptx

CAPABILITY = (9, 0)
_ATTRIBUTES = {1: 1024, 16: 132, 75: CAPABILITY[0], 76: CAPABILITY[1]}  # by cudaDeviceAttr
_ON_DEVICE = 2  # a cudaMemoryType
_CAPACITY = 2**31

_libc = ctypes.CDLL(None)
_libc.calloc.restype, _libc.calloc.argtypes = handle, [handle, handle]
_libc.free.argtypes = [handle]

# A callback into Python takes longer than the driver would, so timings use these in their place.
_NATIVE = """
extern char _Py_NoneStruct;
void Py_IncRef(void *);
void *nothing(void) { Py_IncRef(&_Py_NoneStruct); return &_Py_NoneStruct; }
int zero(void) { return 0; }
"""
_SILENCED = {"getDevice": "zero", "_ensure_context": "nothing", "launchKernel": "nothing"}


class Entry(NamedTuple):
    """One thing that was asked of a stream."""

    action: str
    stream: int
    subject: object
    device: int


def _takes(*arguments, gives=py_object):
    """Mark a method as the driver's function of that name, and give its C signature."""

    def mark(method):
        method.signature = gives, *arguments
        return method

    return mark


class Driver:
    def __init__(self):
        self.log = []
        self.device = 0
        self.capturing = set()
        self.kernels = {}
        """Those of ours that can run: by entry name, a launcher and its number of arguments."""
        self._handles = itertools.count(100)
        self._allocations, self._functions, self._times = {}, {}, {}

    def _note(self, action, stream, subject=None):
        self.log.append(Entry(action, stream, subject, self.device))

    @_takes(gives=c_int)
    def getDevice(self):
        return self.device

    @_takes(c_int)
    def setDevice(self, device):
        self.device = device

    @_takes(handle, gives=handle)
    def malloc(self, size):
        address = _libc.calloc(size, 1)
        self._allocations[address] = size, self.device
        return address

    @_takes(handle)
    def free(self, address):
        del self._allocations[address]
        _libc.free(address)

    @_takes(handle)
    def pointerGetAttributes(self, address):
        from cupy_backends.cuda.api.runtime import PointerAttributes

        owners = (d for start, (n, d) in self._allocations.items() if 0 <= address - start < n)
        return PointerAttributes(next(owners), address, 0, _ON_DEVICE)

    @_takes(handle, handle, handle, c_int, handle)
    def memcpyAsync(self, target, source, size, kind, stream):
        self._note("copy", stream, size)
        ctypes.memmove(target, source, size)

    @_takes(handle, handle, handle, c_int)
    def memcpy(self, target, source, size, kind):
        self.memcpyAsync(target, source, size, kind, 0)
        self.streamSynchronize(0)

    @_takes(handle, c_int, handle, handle)
    def memsetAsync(self, target, byte, size, stream):
        self._note("fill", stream, size)
        ctypes.memset(target, byte, size)

    @_takes(handle)
    def streamSynchronize(self, stream):
        self._note("synchronize", stream)

    @_takes(handle, gives=c_int)
    def streamIsCapturing(self, stream):
        return stream in self.capturing

    @_takes(handle, handle)
    def eventRecord(self, event, stream):
        self._note("record", stream, event)
        self._times[event] = time.perf_counter()

    @_takes(handle, handle)
    def streamWaitEvent(self, stream, event):
        self._note("wait", stream, event)

    @_takes(handle, handle, gives=ctypes.c_float)
    def eventElapsedTime(self, start, end):
        return 1000 * (self._times[end] - self._times[start])

    @_takes(handle, py_object, gives=handle)
    def moduleGetFunction(self, module, name):
        self._functions[function := next(self._handles)] = name
        return function

    @_takes(handle, *[c_uint] * 7, handle, handle, handle)
    def launchKernel(self, function, blocks, _y, _z, threads, _v, _w, _shared, stream, pointers, _):
        self._note("launch", stream, name := self._functions[function])
        if name in self.kernels:
            run, count = self.kernels[name]
            arguments = (ctypes.POINTER(ctypes.c_uint64) * count).from_address(pointers)
            run(blocks, threads, [pointer[0] for pointer in arguments])

    def functions(self):
        """Every function that is replaced: its name, its C signature and what it does."""
        for name, method in vars(Driver).items():
            if hasattr(method, "signature"):
                yield name, method.signature, getattr(self, name)
        for name, signature in [
            ("streamCreateWithPriority", (handle, c_uint, c_int)),
            ("streamCreateWithFlags", (handle, c_uint)),
            ("eventCreateWithFlags", (handle, c_uint)),
            ("moduleLoadData", (handle, py_object)),
        ]:
            yield name, signature, lambda *_: next(self._handles)
        for name in ("streamDestroy", "eventDestroy", "eventSynchronize", "moduleUnload"):
            yield name, (py_object, handle), lambda _: None
        yield from [
            ("_ensure_context", (py_object,), lambda: None),
            ("deviceSynchronize", (py_object,), lambda: self._note("synchronize", None)),
            ("eventQuery", (py_object, handle), lambda event: 0),
            ("hostAlloc", (handle, handle, c_uint), lambda size, flags: _libc.calloc(size, 1)),
            ("freeHost", (py_object, handle), _libc.free),
            ("pointerGetMemoryType", (c_int, handle), lambda address: 0),
            ("getDeviceCount", (c_int,), lambda: 2),
            ("driverGetVersion", (c_int,), lambda: 12090),
            ("runtimeGetVersion", (c_int,), lambda: 12090),
            ("deviceGetAttribute", (c_int, c_int, c_int), lambda key, _: _ATTRIBUTES.get(key, 0)),
            ("funcGetAttribute", (c_int, c_int, handle), lambda key, function: 1024),
            (
                "getDeviceProperties",
                (py_object, c_int),
                lambda _: {"name": b"mock", "warpSize": 32},
            ),
        ]


def _replace(name, signature, function, native):
    from cupy_backends.cuda.api import driver, runtime

    module = runtime if name in runtime.__pyx_capi__ else driver
    count = len(signature) - 1  # Cython passes further arguments of its own, which are dropped
    callback = native or ctypes.PYFUNCTYPE(*signature)(lambda *given: function(*given[:count]))
    ctypes.pythonapi.Py_IncRef(py_object(callback))  # CuPy calls it until the interpreter has gone
    capsule, pointer = module.__pyx_capi__[name], ctypes.cast(callback, ctypes.c_void_p)
    ctypes.pythonapi.PyCapsule_SetPointer(py_object(capsule), pointer)
    setattr(module, name, function)


def _run_our_kernels(driver):
    from numbadist._compiler import cubins as compiler

    def compile_and_register(name, build, arguments, capability):
        compiled = compiler.compile_cubin(build(), arguments, capability)
        driver.kernels[compiled.entry] = load_ptx(compiled.ptx), arguments
        return compiled.entry, compiled.cubin

    compiler.cached_cubin = compile_and_register


def install(for_timing=False):
    """Put a new `Driver` under CuPy. For timing there is one device, and launches do nothing."""
    assert "cupy" not in sys.modules, "CuPy has already found the real driver"
    os.environ["CUPY_ACCELERATORS"] = ""  # CUB calls the driver by itself
    driver, native = Driver(), build_library(_NATIVE) if for_timing else None
    if for_timing:
        driver.launchKernel = lambda *_: None
    for name, signature, function in driver.functions():
        quick = native[_SILENCED[name]] if for_timing and name in _SILENCED else None
        _replace(name, signature, function, quick)

    import cupy
    from numba.cuda import dispatcher

    cupy.cuda.compiler._compile_module_with_cache = lambda *_, **__: cupy.cuda.Module()
    cupy.get_default_memory_pool().set_limit(_CAPACITY)
    dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=CAPABILITY)
    if not for_timing:
        _run_our_kernels(driver)
    return driver


def moved_to_gpu(law):
    """`law.to("cuda")`, but checked on the host, as the checks on a device are CuPy's kernels."""
    moved = law._copy(law._given())
    if any(formula.float32_safe for formula in law._form.law.formulas.values()):
        moved._fits_float32 = law._fits_float32
    moved._plain, moved._backend = False, backend_named("cuda")
    moved._params = tuple(p if np.isscalar(p) else moved._backend.put(p) for p in law._params)
    return moved
