"""A SIMD loop for a body with loops and branches of its own, which LLVM cannot vectorise."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.compiler import CompileResult
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Intrinsic, Typed, TypingContext, Values
from numbadist._compiler.lanes.flow import Unsupported
from numbadist._compiler.lanes.rows import Rows
from numbadist._compiler.lanes.widen import widened

if TYPE_CHECKING:
    from llvmlite.binding import ModuleRef

WIDTH = 16


def _flattened(compiled: CompileResult) -> ModuleRef:
    """A compiled function's module, with each call inlined and each variable in a register."""
    module, name = compiled.library.linked(), compiled.fndesc.llvm_func_name
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != name:
            value.linkage = "internal"
            if value.is_function:
                value.add_function_attribute("alwaysinline")
    options = llvm.create_pipeline_tuning_options(speed_level=1)
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
    builder = llvm.create_pass_builder(compiled.library.codegen._tm, options)
    passes = builder.getModulePassManager()
    passes.add_register_to_memory_pass()  # with the next two, this takes tuples apart
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_lower_switch_pass()
    passes.add_loop_simplify_pass()
    passes.add_lcssa_pass()
    passes.add_instruction_namer_pass()
    passes.run(module, builder)
    return module


def _in_lanes(compiled: CompileResult, name: str, rows: tuple[Rows, ...]) -> ModuleRef:
    module = _flattened(compiled)
    scalar = module.get_function(compiled.fndesc.llvm_func_name)
    scalar.linkage = "internal"  # nothing calls it, so it is dropped
    module = llvm.parse_assembly(f"{module}\n{widened(str(scalar), name, WIDTH, rows)}")
    module.verify()
    return module


@functools.cache
def lockstep_over(rows: tuple[Rows, ...]) -> Intrinsic:
    """`loop(count, body, state)` calls `body(i, state)` for each i below `count`, and returns True.

    The calls must be independent, and return nothing. `rows` says which words of the state lead to
    rows. A body that has no form in lanes, as when bounds are checked, runs one element at a time.
    """

    @intrinsic
    def loop(
        typing_context: TypingContext, count: types.Type, body: types.Type, state: types.Type
    ) -> Typed:
        call = body.get_call_type(typing_context, (types.int64, state), {})
        compiled = body.typing_key.compile(typing_context, call.args)
        name = f"{compiled.fndesc.llvm_func_name}.lanes"

        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
        ) -> ir.Value:
            count, _, state = args
            try:
                context.active_code_library._final_module.link_in(_in_lanes(compiled, name, rows))
            except Unsupported:
                with cgutils.for_range(builder, count) as counter:
                    context.get_function(body, call)(builder, (counter.index, state))
                return cgutils.true_bit
            done = cgutils.alloca_once_value(builder, count.type(0))
            test, vector, end = (builder.append_basic_block() for _ in range(3))
            builder.branch(test)
            builder.position_at_end(test)
            builder.cbranch(builder.icmp_signed("<", i := builder.load(done), count), vector, end)
            builder.position_at_end(vector)
            values = [count, *context.get_arg_packer(call.args).as_arguments(builder, (i, state))]
            kind = ir.FunctionType(count.type, [value.type for value in values])
            busy = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)
            builder.store(builder.add(i, busy), done)
            builder.branch(test)
            builder.position_at_end(end)
            return cgutils.true_bit

        return types.boolean(types.int64, body, state), emit

    return loop


lockstep_loop = lockstep_over(())
