"""Raw memory for engines: typed views of addresses, and scratch space on the stack."""

from __future__ import annotations

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Typed, TypingContext, Values


def emit_pointer(
    context: BaseContext, builder: ir.IRBuilder, address: ir.Value, kind: types.Type
) -> ir.Value:
    return builder.inttoptr(address, context.get_data_type(kind).as_pointer())


@intrinsic
def array_at(typing_context: TypingContext, address: types.Type, scalar_class: types.Type) -> Typed:
    """View an address as a C array of, for example, `np.float64`."""
    kind = scalar_class.dtype

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        return emit_pointer(context, builder, args[0], kind)

    return types.CPointer(kind)(types.int64, scalar_class), emit


@intrinsic
def record_at(
    typing_context: TypingContext, address: types.Type, dtype: types.Type, index: types.Type
) -> Typed:
    """The record at `index` in a C array of a structured dtype."""
    record = dtype.dtype

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        offset = builder.mul(args[2], args[2].type(record.size))
        return builder.inttoptr(builder.add(args[0], offset), context.get_value_type(record))

    return record(types.int64, dtype, types.int64), emit


@intrinsic
def stack_space(typing_context: TypingContext, size: types.Type) -> Typed:
    """The address of `size` bytes that last until the caller returns. Not for use in a loop."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        space = builder.alloca(ir.IntType(8), size=args[0])
        space.align = 64
        return builder.ptrtoint(space, ir.IntType(64))

    return types.int64(types.int64), emit
