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


# LLVM unrolls a loop of a small, fixed length before it would vectorise it, so these are vectors
# from the start. A complex number is two floats side by side.


def _vector_at(
    context: BaseContext, builder: ir.IRBuilder, address: ir.Value, kind: types.Type, width: int
) -> ir.Value:
    real = context.get_data_type(getattr(kind, "underlying_float", kind))
    floats = width * (2 if isinstance(kind, types.Complex) else 1)
    return builder.inttoptr(address, ir.VectorType(real, floats).as_pointer())


@functools.cache
def repeating(kind: types.Type, width: int) -> Intrinsic:
    """`repeat(address, value)` stores a value `width` times in a row."""

    @intrinsic
    def repeat(typing_context: TypingContext, address: types.Type, value: types.Type) -> Typed:
        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
        ) -> None:
            target = _vector_at(context, builder, args[0], kind, width)
            is_complex = isinstance(kind, types.Complex)
            parts = cgutils.unpack_tuple(builder, args[1], 2) if is_complex else [args[1]]
            vector = target.type.pointee(ir.Undefined)
            for i, part in enumerate(parts * width):
                vector = builder.insert_element(vector, part, ir.IntType(32)(i))
            builder.store(vector, target, align=1)

        return types.none(types.int64, kind), emit

    return repeat


@functools.cache
def adding(source: types.Type, target: types.Type, width: int) -> Intrinsic:
    """`add(totals, values)` adds `width` floats to as many that may be wider, by address."""

    @intrinsic
    def add(typing_context: TypingContext, totals: types.Type, values: types.Type) -> Typed:
        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
        ) -> None:
            place = _vector_at(context, builder, args[0], target, width)
            terms = builder.load(_vector_at(context, builder, args[1], source, width), align=1)
            terms = builder.fpext(terms, place.type.pointee)
            builder.store(builder.fadd(builder.load(place, align=1), terms), place, align=1)

        return types.none(types.int64, types.int64), emit

    return add
