"""a·b + c as two ufuncs. NumPy lacks both, and LLVM builds them in a few milliseconds."""

from __future__ import annotations

import functools

import llvmlite.binding as llvm
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.np.ufunc import _internal

from numbadist._compiler.native import processor

_TYPES: dict[str, np.dtype] = {"float": np.dtype(np.float32), "double": np.dtype(np.float64)}
_OPERAND = """
  %start{j}.at = getelementptr ptr, ptr %arrays, i64 {j}
  %start{j} = load ptr, ptr %start{j}.at
  %stride{j}.at = getelementptr i64, ptr %strides, i64 {j}
  %stride{j} = load i64, ptr %stride{j}.at
  %offset{j} = mul i64 %i, %stride{j}
  %at{j} = getelementptr i8, ptr %start{j}, i64 %offset{j}
"""
_LOOP = """
declare {real} @llvm.{name}.f{bits}({real}, {real}, {real})
define void @{name}.{real}(ptr %arrays, ptr %lengths, ptr %strides, ptr %unused) {{
entry:
  %count = load i64, ptr %lengths
  br label %test
test:
  %i = phi i64 [0, %entry], [%next, %body]
  %more = icmp slt i64 %i, %count
  br i1 %more, label %body, label %done
body:
  {operands}
  %a = load {real}, ptr %at0
  %b = load {real}, ptr %at1
  %c = load {real}, ptr %at2
  %result = call {real} @llvm.{name}.f{bits}({real} %a, {real} %b, {real} %c)
  store {real} %result, ptr %at3
  %next = add i64 %i, 1
  br label %test
done:
  ret void
}}
"""


@functools.cache
def ufunc(name: str) -> np.ufunc:
    """LLVM's "fma" or "fmuladd". It is built for the kernels' processor, so it fuses as they do."""
    operands = "".join(_OPERAND.format(j=j) for j in range(4))
    source = "".join(
        _LOOP.format(name=name, real=real, bits=8 * dtype.itemsize, operands=operands)
        for real, dtype in _TYPES.items()
    )
    with global_compiler_lock:
        triple, *kind = processor()
        machine = llvm.Target.from_triple(triple).create_target_machine(*kind, opt=1, jit=True)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(source), machine)
        engine.finalize_object()
        loops = [engine.get_function_address(f"{name}.{real}") for real in _TYPES]
        engine.detach()  # its code lasts as long as the process
    types = [[dtype.num] * 4 for dtype in _TYPES.values()]
    none = _internal.PyUFunc_None
    return _internal.fromfunc(name, name, loops, types, 3, 1, [None] * len(loops), [], none)
