"""A GPU made of the host, to stand in for `numbadist._engine.cuda.runtime.Runtime`.

Kernels go through numba-cuda's typing and lowering, and the LLVM IR that NVVM would get is run here
instead, one thread after another. So this checks all but NVVM, the driver and CuPy itself.
"""

import contextlib
import ctypes
import re

import cupy
import llvmlite.binding as llvm
import numpy as np
from numba.cuda.compiler import _compile_pyfunc_with_fixup

from numbadist._engine.cuda.compiler import signature

CAPABILITY = (9, 0)
llvm.initialize_native_target()
llvm.initialize_native_asmprinter()


def _in_cupy(function):
    return hasattr(cupy.linalg if "linalg" in function.__module__ else cupy, function.__name__)


def _cholesky(stack):
    """CuPy's does not raise: where a matrix is not positive definite, it leaves it half done."""
    factors = np.tril(stack)
    for index in np.ndindex(stack.shape[:-2]):
        with contextlib.suppress(np.linalg.LinAlgError):
            factors[index] = np.linalg.cholesky(stack[index])
    return factors


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    """As strict as a CuPy array: it never becomes, or mixes with, a NumPy array unasked.

    It has only the attributes, ufuncs and functions that the installed CuPy has.
    """

    def __init__(self, memory, index):
        self._memory, self.index = memory, index

    def _wrap(self, result):
        if isinstance(result, tuple | list):
            return (list if isinstance(result, list) else tuple)(map(self._wrap, result))
        is_array = isinstance(result, np.ndarray | np.generic)
        return DeviceArray(np.asarray(result), self.index) if is_array else result

    def _unwrap(self, argument):
        if isinstance(argument, tuple | list):
            return type(argument)(map(self._unwrap, argument))
        if isinstance(argument, np.ndarray):
            raise TypeError("a host array met a device array")
        if isinstance(argument, DeviceArray):
            assert argument.index == self.index
            return argument._memory
        return argument

    def _apply(self, function, *args, **kwargs):
        keywords = {name: self._unwrap(value) for name, value in kwargs.items()}
        with np.errstate(all="ignore"):
            return self._wrap(function(*self._unwrap(args), **keywords))

    def __getattr__(self, name):
        if name[0] == "_" or not hasattr(cupy.ndarray, name):
            raise AttributeError(name)
        if callable(method := getattr(np.ndarray, name)):
            return lambda *args, **kwargs: self._apply(method, self, *args, **kwargs)
        return self._wrap(getattr(self._memory, name))

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        if not hasattr(cupy, ufunc.__name__) or "where" in kwargs:
            return NotImplemented
        return self._apply(getattr(ufunc, method), *args, **kwargs)

    def __array_function__(self, function, types, args, kwargs):
        if not _in_cupy(function):
            return NotImplemented
        return self._apply(
            _cholesky if function is np.linalg.cholesky else function, *args, **kwargs
        )

    def __getitem__(self, key):
        key = self._unwrap(key if isinstance(key, tuple) else (key,))
        return self._wrap(self._memory[key if any(k is ... for k in key) else (*key, ...)])

    def __setitem__(self, key, value):
        self._apply(np.ndarray.__setitem__, self, key, value)

    def __len__(self):
        return len(self._memory)

    def __float__(self):
        return float(self._memory)

    def __bool__(self):
        return bool(self._memory)

    def __int__(self):
        return int(self._memory)

    def __array__(self, *args, **kwargs):
        raise TypeError("implicit copy from the device")

    def get(self):
        return self._memory.copy()

    @property
    def __cuda_array_interface__(self):
        return self._memory.__array_interface__


_REGISTER = """
@{0} = global i32 0
define i32 @read.{0}() {{
  %value = load i32, ptr @{0}
  ret i32 %value
}}
"""
_REGISTERS = "".join(
    _REGISTER.format(f"{r}.{axis}") for r in ("tid", "ntid", "ctaid") for axis in "xyz"
)
_GRID = """
declare void @"{entry}"({types})
define void @grid(i32 %blocks, i32 %threads, {parameters}) {{
start:
  %count = mul i32 %blocks, %threads
  store i32 %threads, ptr @ntid.x
  br label %run
run:
  %left = phi i32 [%count, %start], [%index, %run]
  %index = sub i32 %left, 1
  %b = udiv i32 %index, %threads
  %t = urem i32 %index, %threads
  %block = add i32 %b, {first_block}
  store i32 %block, ptr @ctaid.x
  store i32 %t, ptr @tid.x
  call void @"{entry}"({parameters})
  %done = icmp eq i32 %index, 0
  br i1 %done, label %end, label %run
end:
  ret void
}}
"""
_FOR_HOST = {
    r"(?m)^(target |!nvvm\.annotations).*$| addrspace\(\d\)|ptx_kernel ": "",
    r"llvm\.nvvm\.read\.ptx\.sreg": "read",
    "addrspacecast": "bitcast",
    r"__nv_fmax\b": "llvm.maxnum.f64",
    r"__nv_(fabs|sqrt|floor)f\b": r"llvm.\1.f32",
    r"__nv_(fabs|sqrt|floor|exp|log|pow)\b": r"llvm.\1.f64",
}


def load_on_host(function, argument_types, llvm_types, first_block=0):
    """A callable (blocks, threads, *arguments) for a kernel. Threads run from last to first."""
    library, _ = _compile_pyfunc_with_fixup(
        function, argument_types, device=False, abi="numba", cc=CAPABILITY
    )
    parameters = ", ".join(f"{kind} %a{i}" for i, kind in enumerate(llvm_types))
    grid = _GRID.format(
        entry=library._entry_name,
        types=", ".join(llvm_types),
        parameters=parameters,
        first_block=first_block,
    )
    module = llvm.parse_assembly(_REGISTERS + grid)
    for text in library.llvm_strs:
        for pattern, replacement in _FOR_HOST.items():
            text = re.sub(pattern, replacement, text)
        module.link_in(llvm.parse_assembly(text))
    missing = [
        f.name for f in module.functions if f.is_declaration and not f.name.startswith("llvm.")
    ]
    assert not missing, missing
    target = llvm.Target.from_default_triple()
    machine = target.create_target_machine(
        llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), opt=0, jit=True
    )
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    kinds = [ctypes.c_int64] * len(llvm_types)
    launch = ctypes.CFUNCTYPE(None, ctypes.c_int32, ctypes.c_int32, *kinds)(
        engine.get_function_address("grid")
    )
    launch.engine = engine
    return launch


class HostRuntime:
    device_count = 2
    capacity = 2**32

    def __init__(self):
        self.stack = [0]
        self.kernels = {}
        self.launched = []

    def current_device(self):
        return self.stack[-1]

    def device_of(self, array):
        return array.index

    @contextlib.contextmanager
    def selected(self, index):
        self.stack.append(index)
        try:
            yield
        finally:
            self.stack.pop()

    def empty(self, shape, dtype):
        if np.prod(shape, dtype=float) * dtype.itemsize > self.capacity:
            raise MemoryError("Out of memory allocating")
        memory = np.empty(shape, dtype)
        memory.reshape(-1).view(np.uint8).fill(0x7F)  # so that an element left unwritten shows
        return DeviceArray(memory, self.current_device())

    def asarray(self, array):
        here = getattr(array, "index", None) == self.current_device()
        memory = getattr(array, "_memory", array)
        return DeviceArray(memory if here else np.array(memory), self.current_device())

    def records(self, words, dtype):
        return DeviceArray(words._memory.view(dtype), words.index)

    def load(self, name, build, arguments):
        function = build()
        self.kernels[name] = function, arguments
        run = load_on_host(function, signature(arguments), ["i64"] * arguments)

        def launch(blocks, threads, words):
            assert len(self.stack) > 1, "launched with no device selected"
            assert 0 < blocks < 2**31
            self.launched.append(name)
            run(blocks, threads, *words)

        return launch
