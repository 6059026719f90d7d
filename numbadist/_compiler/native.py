"""Compile or load a CPU function, and call one by its address."""

from __future__ import annotations

import contextlib
import functools
import gc
import inspect
import os
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import compiler, entrypoints
from numba.core.base import BaseContext
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.target_extension import target_override
from numba.core.typing import Signature
from numba.extending import NativeValue, box, intrinsic, models, register_model, unbox

from numbadist._compiler import cache
from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._compiler.notice import announced_if_long
from numbadist._compiler.pipeline import compile_kernel
from numbadist._compiler.shield import shielded
from numbadist._float_mode import default_mode

_loaded: dict[str, tuple[compiler.CompileResult, int]] = {}

if hasattr(os, "register_at_fork"):
    # A fork waits for a compile on another thread, or the child would find the lock held for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


Object: TypeAlias = Any
"""A Python object that an entry takes or returns as it is, with no conversion to pay for."""


class _ObjectType(types.Opaque):
    """Numba's own type for an object is only for code that it runs in object mode."""


register_model(_ObjectType)(models.OpaqueModel)
box(_ObjectType)(lambda kind, value, context: value)
unbox(_ObjectType)(lambda kind, value, context: NativeValue(value))
_OBJECT = _ObjectType("numbadist.object")


@intrinsic
def id_of(typing_context: TypingContext, value: types.Type) -> Typed:
    return types.int64(_OBJECT), lambda context, builder, signature, args: builder.ptrtoint(
        args[0], ir.IntType(64)
    )


@intrinsic
def returned(typing_context: TypingContext, address: types.Type) -> Typed:
    """The object with this id, for Python, which takes over one reference to it."""
    return _OBJECT(types.int64), lambda context, builder, signature, args: builder.inttoptr(
        args[0], context.get_value_type(_OBJECT)
    )


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """A compile makes a million objects, and looking among them for cycles takes a tenth of it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def compile_function(
    name: str, function: Callable[..., object], from_python: bool = False
) -> compiler.CompileResult:
    """Compile a function whose arguments are int64, but for those annotated `Object`."""
    function.__qualname__ = name  # the symbol, which must be unique in the process
    hints = [p.annotation for p in inspect.signature(function).parameters.values()]
    args = tuple(_OBJECT if hint == "Object" else types.int64 for hint in hints)
    with global_compiler_lock, target_override("cpu"), _collector_paused():
        return compile_kernel(function, args, from_python)


@functools.cache
def processor() -> tuple[str, str, str]:
    """The triple, the name and the features of what kernels are compiled for."""
    with global_compiler_lock:
        return cpu_target.target_context.codegen().magic_tuple()


def _key(name: str) -> str:
    return f"{name} for {processor()}"


def is_running() -> bool:
    """Whether this process has any compiled function."""
    return bool(_loaded)


def is_compiled(name: str) -> bool:
    """Whether memory or the disk has it."""
    return name in _loaded or cache.holds(_key(name))


def _load(name: str, build: Callable[[], Callable[..., object]], from_python: bool) -> None:
    key = _key(name)
    if (saved := cache.load(key)) is None:
        # Numba would import its extensions under its lock, which a half-imported one may want.
        entrypoints.init_all()
    with global_compiler_lock:
        if name in _loaded:
            return
        if saved is not None:
            result = compiler.CompileResult._rebuild(cpu_target.target_context, *saved)
        else:
            result = compile_function(name, build(), from_python)
            cache.save(key, result._reduce())
        _loaded[name] = result, result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def _function(
    name: str, build: Callable[[], Callable[..., object]], from_python: bool
) -> tuple[compiler.CompileResult, int]:
    """The compiled form of `build()`, which is called only if neither memory nor disk has it."""
    if name not in _loaded:

        def load() -> None:
            with default_mode():
                _load(name, build, from_python)

        # An interrupt could leave Numba's registries half filled, and it would never compile again.
        with announced_if_long():
            if global_compiler_lock.is_locked():  # by this thread, so no other could compile
                load()
            else:
                shielded(load)
    return _loaded[name]


def address_of(name: str, build: Callable[[], Callable[..., object]]) -> int:
    """For `call_address`."""
    return _function(name, build, False)[1]


def entry_of(name: str, build: Callable[[], Callable[..., object]]) -> Callable[..., Any]:
    """For Python to call."""
    return _function(name, build, True)[0].entry_point


@intrinsic
def call_address(
    typing_context: TypingContext, address: types.Type, arguments: types.Type
) -> Typed:
    """Call what `address_of` gave, on a tuple of integers. Return whether it raised."""
    kinds = types.UniTuple(types.int64, len(arguments))

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        convention = context.call_conv
        pointer = convention.get_function_type(types.none, kinds.types).as_pointer()
        values = [builder.extract_value(args[1], i) for i in range(len(kinds))]
        function = builder.inttoptr(args[0], pointer)
        status, _ = convention.call_function(builder, function, types.none, kinds.types, values)
        return status.is_error

    return types.boolean(types.int64, kinds), emit
