"""A GPU made of the host, to stand in for `numbadist._engine.cuda.runtime.Runtime`.

Kernels go through numba-cuda's typing and lowering, and the LLVM IR that NVVM would get is run here
instead, one thread after another. So this checks all but NVVM, the driver and CuPy itself.
"""

import contextlib
import ctypes
import re

import llvmlite.binding as llvm
import numpy as np
from numba.cuda.compiler import _compile_pyfunc_with_fixup

from numbadist._compiler.cubins import signature
from tests.cuda.device_array import DeviceArray, selections

CAPABILITY = (9, 0)
llvm.initialize_native_target()
llvm.initialize_native_asmprinter()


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
    # An unwinding table here may span other JIT code, and libgcc's tree of those then breaks.
    for defined in module.functions:
        defined.add_function_attribute("nounwind")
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
        self.kernels = {}
        self.launched = []

    def current_device(self):
        return selections.stack[-1] if selections.stack else 0

    def device_of(self, array):
        return getattr(array, "_array", array).index

    @contextlib.contextmanager
    def selected(self, index):
        selections.stack.append(index)
        try:
            yield
        finally:
            selections.stack.pop()

    def empty(self, shape, dtype):
        assert selections.stack, "allocated with no device selected"
        if np.prod(shape, dtype=float) * dtype.itemsize > self.capacity:
            raise MemoryError("Out of memory allocating")
        memory = np.empty(shape, dtype)
        memory.reshape(-1).view(np.uint8).fill(0x7F)  # so that an element left unwritten shows
        return DeviceArray(memory, self.current_device())

    def asarray(self, array):
        array = getattr(array, "_array", array)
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
            assert selections.stack, "launched with no device selected"
            assert 0 < blocks < 2**31
            self.launched.append(name)
            run(blocks, threads, *words)

        return launch
