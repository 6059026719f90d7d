"""Raw memory for engines: typed views of addresses, and scratch space on the stack."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def emit_pointer(context: Any, builder: Any, address: Any, kind: Any) -> Any:
    return builder.inttoptr(address, context.get_data_type(kind).as_pointer())


@intrinsic
def array_at(typing_context: Any, address: Any, scalar_class: Any) -> Any:
    """View an address as a C array of, for example, `np.float64`."""
    kind = scalar_class.dtype

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit_pointer(context, builder, args[0], kind)

    return types.CPointer(kind)(types.int64, scalar_class), emit


@intrinsic
def record_at(typing_context: Any, address: Any, dtype: Any, index: Any) -> Any:
    """The record at `index` in a C array of a structured dtype."""
    record = dtype.dtype

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        offset = builder.mul(args[2], args[2].type(record.size))
        return builder.inttoptr(builder.add(args[0], offset), context.get_value_type(record))

    return record(types.int64, dtype, types.int64), emit


@intrinsic
def stack_space(typing_context: Any, size: Any) -> Any:
    """The address of `size` bytes that last until the caller returns. Not for use in a loop."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        space = builder.alloca(ir.IntType(8), size=args[0])
        space.align = 64
        return builder.ptrtoint(space, ir.IntType(64))

    return types.int64(types.int64), emit
