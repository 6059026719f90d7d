"""A loop whose iterations are declared independent, like OpenMP's `simd`.

A plain Numba loop cannot say that its arrays never overlap, nor ask for several vectors in flight.
Long polynomial chains need that: one vector at a time leaves the core waiting on latency.
"""

from __future__ import annotations

import functools

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Intrinsic, Typed, TypingContext, Values


class _Distinct(ir.MDValue):
    """A metadata node that equals no other, which llvmlite does not offer."""

    __hash__, __eq__ = object.__hash__, object.__eq__

    def __init__(self, module: ir.Module) -> None:
        super().__init__(module, [], name=str(len(module.metadata)))

    def descr(self, buffer: list[str]) -> None:
        buffer.append("distinct ")
        super().descr(buffer)


def _declare_independent(
    loop_blocks: list[ir.Block], latch: ir.Block, hints: dict[str, int]
) -> None:
    module = latch.module
    accesses, loop = _Distinct(module), _Distinct(module)
    nodes = [[f"llvm.loop.{name}", ir.IntType(32)(value)] for name, value in hints.items()]
    nodes.append(["llvm.loop.parallel_accesses", accesses])
    loop.operands = (loop, *map(module.add_metadata, nodes))
    latch.terminator.set_metadata("llvm.loop", loop)
    for block in loop_blocks:
        for instruction in block.instructions:
            if isinstance(instruction, ir.CallInstr):  # inlining hands this to the body's accesses
                instruction.set_metadata("llvm.access.group", accesses)


@functools.cache
def simd_loop(*, vectors: int, width: int = 0, flag_bits: int = 64) -> Intrinsic:
    """A loop with `vectors` vectors in flight, each of `width` elements or of the CPU's choice.

    `loop(count, body, state)` calls `body(i, state)` for each i below `count`, and returns whether
    any call returned True. Give a width only if the body is sure to vectorise: LLVM prints a
    remark where it cannot honour one. The answers are counted in integers of `flag_bits`, and
    cost least if the body compares numbers of that size.
    """
    hints = {"interleave.count": vectors} | ({"vectorize.width": width} if width else {})

    @intrinsic
    def loop(
        typing_context: TypingContext, count: types.Type, body: types.Type, state: types.Type
    ) -> Typed:
        call = body.get_call_type(typing_context, (types.int64, state), {})

        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
        ) -> ir.Value:
            zero = ir.IntType(flag_bits)(0)
            found = cgutils.alloca_once_value(builder, zero)
            before = len(builder.function.blocks)
            with cgutils.for_range(builder, args[0]) as counter:
                result = context.get_function(body, call)(builder, (counter.index, args[2]))
                if call.return_type == types.boolean:
                    total = builder.add(builder.load(found), builder.zext(result, zero.type))
                    builder.store(total, found)
                latch = builder.block
            _declare_independent(builder.function.blocks[before:], latch, hints)
            return builder.icmp_unsigned("!=", builder.load(found), zero)

        return types.boolean(types.int64, body, state), emit

    return loop


@intrinsic
def prefetch(typing_context: TypingContext, address: types.Type) -> Typed:
    """Ask for a cache line that will be written soon. Any address is harmless."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> None:
        pointer, i32 = cgutils.voidptr_t, ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, i32, i32, i32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(args[0], pointer), i32(1), i32(3), i32(1)])

    return types.none(types.int64), emit
