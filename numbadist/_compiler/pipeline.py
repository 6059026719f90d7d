"""A lean path through Numba's compiler, as compile time is what a first call costs."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

from llvmlite import ir
from numba import types
from numba.core import compiler, lowering, typed_passes, untyped_passes
from numba.core.codegen import Codegen, CodeLibrary, JITCodeLibrary
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.ir import Expr
from numba.core.registry import cpu_target
from numba.core.typing import Signature

if TYPE_CHECKING:
    from llvmlite.binding import ModuleRef

_SCALARS = types.Number, types.Boolean


class _RememberingContext:
    """Numba's typing context, which would try all its templates anew for each `+` of two floats."""

    def __getattr__(self, name: str) -> object:
        return getattr(cpu_target.typing_context, name)

    def resolve_function_type(
        self, function: types.Function, args: Sequence[types.Type], keywords: dict[str, types.Type]
    ) -> Signature:
        plain = isinstance(function, types.Function) and not keywords
        if plain and all(isinstance(arg, _SCALARS) for arg in args):
            return _signature(function, *args)
        return cpu_target.typing_context.resolve_function_type(function, args, keywords)

    def resolve_value_type(self, value: object) -> types.Type:
        if getattr(value, "__module__", None) == "_operator":
            return _operator_type(value)
        return cpu_target.typing_context.resolve_value_type(value)


@functools.cache
def _resolved(function: types.Function, *args: types.Type) -> tuple[Signature, Hashable]:
    signature = cpu_target.typing_context.resolve_function_type(function, args, {})
    return signature, function.get_impl_key(signature)


def _signature(function: types.Function, *args: types.Type) -> Signature:
    signature, implementation = _resolved(function, *args)
    function._impl_keys[signature.args] = implementation  # CUDA may have put its own there since
    return signature


@functools.cache
def _operator_type(function: Callable[..., object]) -> types.Type:
    return cpu_target.typing_context.resolve_value_type(function)


class _Lowerer(lowering.Lower):
    def lower_binop(
        self, result_type: types.Type, expression: Expr, function: Callable[..., object]
    ) -> ir.Value:
        """Numba would type each operator again, once for each way that it might be constant."""
        kinds = self.fndesc.calltypes[expression].args
        if function is operator.pow or not all(isinstance(kind, _SCALARS) for kind in kinds):
            return super().lower_binop(result_type, expression, function)
        signature = _signature(function := _operator_type(function), *kinds)
        operands = zip((expression.lhs, expression.rhs), kinds, strict=True)
        values = [self._cast_var(operand, kind) for operand, kind in operands]
        result = self.context.get_function(function, signature)(self.builder, values)
        return self.context.cast(self.builder, result, signature.return_type, result_type)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "numbadist_lowering"
    lowering_class = _Lowerer


class _UnoptimisedLibrary(JITCodeLibrary):
    """Holds one function's IR. A kernel links it, and after it all of its `callees`."""

    def __init__(self, codegen: Codegen, name: str) -> None:
        super().__init__(codegen, name)
        self.callees: dict[CodeLibrary, None] = {}

    def add_linking_library(self, library: CodeLibrary) -> None:
        self.callees[library] = None

    def linked(self) -> ModuleRef:
        """A module of this function and all that it calls."""
        module = self._final_module.clone()
        for callee in self.callees:
            module.link_in(callee._get_module_for_linking(), preserve=True)
        return module

    def _optimize_functions(self, module: ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _CallersFirst(list[CodeLibrary]):
    def __iter__(self) -> Iterator[CodeLibrary]:
        """A function has more `callees` than any one of them has."""
        return iter(sorted(super().__iter__(), key=lambda own: -len(getattr(own, "callees", ()))))


def link_callers_first(library: CodeLibrary) -> None:
    """Make a user's function link each of ours after all that call it.

    LLVM skips a function that nothing has named yet, and Numba offers each only once. If the first
    call to need it was dead code, which Numba removes before it links, a later call would find
    nothing there.
    """
    if isinstance(library, JITCodeLibrary):
        library._linking_libraries = _CallersFirst(library._linking_libraries)


class _KernelLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Numba optimises twice, the first time to prune reference counts, which kernels lack."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _LeanCompiler(compiler.CompilerBase):
    """Numba's pipeline, less the passes for features that our functions do not use."""

    def define_pipelines(self) -> list[PassManager]:
        pipeline = PassManager("numbadist")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            typed_passes.IRLegalization,
            _Lowering,
            typed_passes.NoPythonBackend,
        ):
            pipeline.add_pass(step)
        pipeline.finalize()
        return [pipeline]


def _compile(
    function: Callable[..., object],
    args: Sequence[types.Type],
    library: CodeLibrary,
    **options: bool,
) -> compiler.CompileResult:
    flags = compiler.Flags()
    flags.error_model = "numpy"
    flags.fastmath = False  # a caller's fastmath must not reach our NaN checks and rounding tricks
    flags.no_cfunc_wrapper = True
    for name, value in options.items():
        setattr(flags, name, value)
    contexts = _RememberingContext(), cpu_target.target_context
    return compiler.compile_extra(
        *contexts, function, args, None, flags, {}, library, _LeanCompiler
    )


def compile_kernel(
    function: Callable[..., object], args: Sequence[types.Type], from_python: bool
) -> compiler.CompileResult:
    library = _KernelLibrary(cpu_target.target_context.codegen(), function.__qualname__)
    library.enable_object_caching()
    return _compile(function, args, library, no_cpython_wrapper=not from_python)


def lower_for_cpu(
    function: Callable[..., object],
    args: Sequence[types.Type],
    inline: bool,
    allocates: bool = False,
) -> compiler.CompileResult:
    library = _UnoptimisedLibrary(cpu_target.target_context.codegen(), function.__qualname__)
    result = _compile(
        function,
        args,
        library,
        no_compile=True,
        no_cpython_wrapper=True,
        forceinline=inline,
        nrt=allocates,
    )
    library._ensure_finalized()
    return result
