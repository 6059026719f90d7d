"""Compile or load a CPU function, and call one by its address."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.target_extension import target_override
from numba.extending import intrinsic

from numbadist._engine import cache
from numbadist._math.jit import compile_for_cpu

_loaded: dict[str, Any] = {}


def compile_function(name: str, function: Any, from_python: bool = False) -> Any:
    """Compile a function whose arguments are all int64."""
    function.__qualname__ = name  # the symbol, which must be unique in the process
    args = (types.int64,) * function.__code__.co_argcount
    with global_compiler_lock, target_override("cpu"):
        return compile_for_cpu(function, args, no_cpython_wrapper=not from_python)


def load_function(name: str, build: Callable[[], Any], from_python: bool = False) -> Any:
    """The compiled form of `build()`, which is called only if neither memory nor disk has it."""
    with global_compiler_lock:
        if name not in _loaded:
            context = cpu_target.target_context
            key = f"{name} for {context.codegen().magic_tuple()}"
            if (saved := cache.load(key)) is not None:
                _loaded[name] = compiler.CompileResult._rebuild(context, *saved)
            else:
                _loaded[name] = compile_function(name, build(), from_python)
                cache.save(key, _loaded[name]._reduce())
        return _loaded[name]


def address_of(name: str, build: Callable[[], Any]) -> int:
    with global_compiler_lock:
        result = load_function(name, build)
        return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


@intrinsic
def call_address(typing_context: Any, address: Any, arguments: Any) -> Any:
    """Call what `address_of` gave, on a tuple of integers. Return whether it raised."""
    kinds = types.UniTuple(types.int64, len(arguments))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention = context.call_conv
        pointer = convention.get_function_type(types.none, kinds.types).as_pointer()
        values = [builder.extract_value(args[1], i) for i in range(len(kinds))]
        function = builder.inttoptr(args[0], pointer)
        status, _ = convention.call_function(builder, function, types.none, kinds.types, values)
        return status.is_error

    return types.boolean(types.int64, kinds), emit
