"""Compute in IEEE 754's default mode, whatever mode the caller's thread is in.

torch, JAX and libraries built with fast maths make a thread flush subnormal numbers to zero, and
interval arithmetic changes its rounding. Either would change our results and compiled constants.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import platform
import struct
from collections.abc import Callable, Iterator

import llvmlite.binding as llvm

# These come from their bits, since a literal would itself be read in the importer's mode.
_BASE, _QUARTER_STEP, _THREE_QUARTERS = struct.unpack("3d", struct.pack("3Q", 3 << 52, 1, 3))
_UNCHANGED = contextlib.nullcontext()

# C has no portable way to stop flushing, so these are the instructions of each processor.
# LLVM's own reset marks the x87 registers as full, which spoils long doubles.
_SSE_MODES, _X87_ROUNDING = 0xE040, 0x0C00
_X86 = f"""
declare i256 @llvm.get.fpenv.i256()
declare void @llvm.set.fpenv.i256(i256)
define void @reset(ptr %saved) {{
  %mode = call i256 @llvm.get.fpenv.i256()
  store i256 %mode, ptr %saved, align 1
  %default = and i256 %mode, {~(_SSE_MODES << 224 | _X87_ROUNDING)}
  call void @llvm.set.fpenv.i256(i256 %default)
  ret void
}}
define void @restore(ptr %saved) {{
  %mode = load i256, ptr %saved, align 1
  call void @llvm.set.fpenv.i256(i256 %mode)
  ret void
}}
"""
_ARM = """
declare i64 @llvm.aarch64.get.fpcr()
declare void @llvm.aarch64.set.fpcr(i64)
define void @reset(ptr %saved) {
  %mode = call i64 @llvm.aarch64.get.fpcr()
  store i64 %mode, ptr %saved, align 1
  call void @llvm.aarch64.set.fpcr(i64 0)
  ret void
}
define void @restore(ptr %saved) {
  %mode = load i64, ptr %saved, align 1
  call void @llvm.aarch64.set.fpcr(i64 %mode)
  ret void
}
"""


def is_default_mode() -> bool:
    """The two sums differ only if they round to nearest, and then by a subnormal number."""
    return (_BASE + _THREE_QUARTERS) - (_BASE + _QUARTER_STEP) > 0.0


def default_mode() -> contextlib.AbstractContextManager[None]:
    """While this lasts the thread is in the default mode. It is then put back as it was."""
    return _UNCHANGED if is_default_mode() else _switched()


@contextlib.contextmanager
def _switched() -> Iterator[None]:
    saved, (reset, restore) = ctypes.create_string_buffer(32), _switches()
    reset(saved)
    try:
        yield
    finally:
        restore(saved)


@functools.cache
def _switches() -> list[Callable[[object], None]]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    source = _ARM if platform.machine().lower() in ("arm64", "aarch64") else _X86
    machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(source), machine)
    engine.finalize_object()
    function = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)
    switches = [function(engine.get_function_address(name)) for name in ("reset", "restore")]
    engine.detach()  # its code lasts as long as the process
    return list(switches)
