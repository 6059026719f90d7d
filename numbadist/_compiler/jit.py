"""The project's decorators for scalar functions, which any target can call.

They differ from Numba's `register_jitable` in three ways.

- Float constants are weak, as in NumPy 2. When a function's float arguments are all single
  precision, so are its literals and global constants: `0.5 * x` has the type of `x`.
- A function is lowered to LLVM IR once, and only the kernel that uses it is linked, optimised and
  turned into machine code. Numba would do all three again at every level of the call tree.
- Nothing is registered at import. Numba asks for a function's type when it first meets it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np
from numba import types
from numba.core.codegen import CodeLibrary
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate

from numbadist._compiler.intrinsics import TypingContext
from numbadist._compiler.pipeline import lower_for_cpu
from numbadist._float_mode import default_mode

F = TypeVar("F", bound=Callable[..., object])
State = TypeVar("State")
Known = tuple[object, ...]
"""Arguments that a generic algorithm hands on, unread, to the function that it was given."""


class ByPrecision(float):
    """A global constant whose single-precision value is not its double one rounded."""

    single: float

    def __new__(cls, *, double: float, single: float) -> ByPrecision:
        constant = super().__new__(cls, double)
        constant.single = single
        return constant


def scalar(function: F) -> F:
    """Mark a function that is inlined into its callers, so that loops over it vectorise."""
    return cast(F, Compilable(function, inline=True))


def routine(function: F) -> F:
    """Mark a function that is too long to inline, such as a series or a search."""
    return cast(F, Compilable(function, inline=False))


def allocating(function: F) -> F:
    """Mark a routine that makes or returns arrays, on the CPU. Its literals are doubles."""
    return cast(F, Compilable(function, inline=False, allocates=True))


def _named(mark: Callable[[F], F], name: str) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        function.__qualname__ = f"{name}.{function.__name__}"
        return mark(function)

    return decorate


def scalar_named(name: str) -> Callable[[F], F]:
    """`scalar` for a closure. Symbols are made from names, so no two closures may share one."""
    return _named(scalar, name)


def routine_named(name: str) -> Callable[[F], F]:
    """`routine` for a closure."""
    return _named(routine, name)


def allocating_named(name: str) -> Callable[[F], F]:
    """`allocating` for a closure."""
    return _named(allocating, name)


def unrolled(step: Callable[[State], State], doublings: int) -> Callable[[State], State]:
    """`step` applied to its own result 2^doublings times, with no loop to stop vectorising."""
    if doublings == 0:
        return step
    half = unrolled(step, doublings - 1)

    @scalar_named(f"{step}.{doublings}")
    def twice(state: State) -> State:
        return half(half(state))

    return twice


def calls_a_routine(function: Any) -> bool:
    """Whether a function is a routine or names one, so that a loop over it cannot vectorise."""
    reached = [function]
    for caller in reached:
        plain, names = caller.__wrapped__, caller.__wrapped__.__code__.co_names
        known = [plain.__globals__.get(name) for name in names]
        known += [vars(m).get(name) for m in known if isinstance(m, ModuleType) for name in names]
        known += [cell.cell_contents for cell in plain.__closure__ or ()]
        reached += {callee for callee in known if isinstance(callee, Compilable)} - set(reached)
    return not all(caller.inline for caller in reached)


def is_cpu(typing_context: TypingContext) -> bool:
    return typing_context is cpu_target.typing_context


class Compilable:
    def __init__(
        self, function: Callable[..., object], inline: bool, allocates: bool = False
    ) -> None:
        self.__wrapped__ = function
        self.inline, self.allocates = inline, allocates
        self._compiled: dict[tuple[bool, Sequence[types.Type]], CompileResult] = {}

    def __repr__(self) -> str:
        return self.__wrapped__.__qualname__

    @functools.cached_property
    def _numba_type_(self) -> types.Function:
        compilable = self

        class Template(AbstractTemplate):
            key = compilable

            def generic(
                self, args: Sequence[types.Type], kwargs: dict[str, types.Type]
            ) -> Signature | None:
                return None if kwargs else compilable.compile(self.context, args).signature

            def get_impl_key(self, signature: Signature) -> Hashable:
                return compilable, tuple(signature.args)

        return types.Function(Template)

    def compile(self, typing_context: TypingContext, args: Sequence[types.Type]) -> CompileResult:
        args = tuple(map(types.unliteral, args))
        on_cpu = is_cpu(typing_context)
        if (on_cpu, args) not in self._compiled:
            for_cpu = functools.partial(lower_for_cpu, allocates=self.allocates)
            lower, single = for_cpu if on_cpu else _lower_for_cuda, _is_single(args)
            with default_mode():  # a user's compile may come first, and our kernels share its work
                function = with_precision(self.__wrapped__, single and not self.allocates)
                result = lower(function, args, self.inline)
            libraries = libraries_of(result)
            result.target_context.insert_user_function((self, args), result.fndesc, libraries)
            self._compiled[on_cpu, args] = result
        return self._compiled[on_cpu, args]


def libraries_of(compiled: CompileResult) -> list[CodeLibrary]:
    """All that a caller must link. Only on the CPU are callees left out of a function's library."""
    return [compiled.library, *getattr(compiled.library, "callees", ())]


def _leaves(numba_types: Sequence[types.Type]) -> Iterator[types.Type]:
    for numba_type in numba_types:
        if isinstance(numba_type, types.BaseTuple):
            yield from _leaves(numba_type.types)
        else:
            yield getattr(numba_type, "underlying_float", numba_type)


def _is_single(args: Sequence[types.Type]) -> bool:
    leaves = set(_leaves(args))
    return types.float32 in leaves and types.float64 not in leaves


def with_precision(function: Callable[..., object], single: bool) -> Callable[..., object]:
    """Copy a function, with its float literals and globals in the given precision."""

    def convert(constant: object) -> Any:
        if type(constant) is tuple:
            return tuple(map(convert, constant))
        if isinstance(constant, ByPrecision):
            return np.float32(constant.single) if single else float(constant)
        return np.float32(constant) if single and type(constant) is float else constant

    code, namespace = function.__code__, function.__globals__
    used = {name: convert(namespace[name]) for name in code.co_names if name in namespace}
    code = code.replace(co_consts=convert(code.co_consts))
    copy = FunctionType(code, namespace | used, closure=function.__closure__)
    copy.__qualname__ = function.__qualname__
    return copy


def _lower_for_cuda(
    function: Callable[..., object], args: Sequence[types.Type], inline: bool
) -> CompileResult:
    from numba import cuda

    return cuda.jit(device=True, forceinline=inline)(function).compile_device(args)
