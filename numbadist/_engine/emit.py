"""LLVM IR that every engine needs: moving one element between memory and a scalar function."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

from numbadist._compiler.intrinsics import Intrinsic, Typed, TypingContext, Values
from numbadist._engine.operation import NO_DRAW, Operation, Slot
from numbadist._interpreter.functions import interpreted_as
from numbadist._interpreter.numbers import cast, number
from numbadist._math.memory import emit_pointer


def slot_type(slot: Slot) -> types.Type:
    kind = from_dtype(slot.dtype)
    return types.Array(kind, 1, "C") if slot.row else kind


def groups_type(groups: Iterable[Iterable[Slot]]) -> types.BaseTuple:
    return types.Tuple([types.Tuple([slot_type(slot) for slot in group]) for group in groups])


def outputs_type(operation: Operation) -> types.BaseTuple:
    return types.Tuple([from_dtype(dtype) for dtype in operation.outputs])


def emit_groups(
    context: BaseContext, builder: ir.IRBuilder, kind: types.BaseTuple, values: Iterable[ir.Value]
) -> ir.Value:
    """Pack a flat run of values into the nested tuple type `kind`."""
    flat = iter(values)
    groups = [context.make_tuple(builder, group, [next(flat) for _ in group]) for group in kind]
    return context.make_tuple(builder, kind, groups)


def emit_row(
    context: BaseContext,
    builder: ir.IRBuilder,
    kind: types.Array,
    address: ir.Value,
    length: ir.Value,
) -> ir.Value:
    """A 1-D array over memory that it does not own."""
    itemsize = length.type(kind.dtype.bitwidth // 8)
    row = context.make_array(kind)(context, builder)
    data = emit_pointer(context, builder, address, kind.dtype)
    populate_array(row, data, [length], [itemsize], itemsize, meminfo=None)
    return row._getvalue()


def _converted(kind: types.Type, value: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        return tuple(map(_converted, kind, value))
    return cast(value, as_dtype(kind).type)


@functools.cache
def converter(kind: types.Type) -> Intrinsic:
    """The function that casts its argument, which may be a tuple, to the Numba type `kind`."""

    @interpreted_as(functools.partial(_converted, kind))
    @intrinsic
    def convert(typing_context: TypingContext, value: types.Type) -> Typed:
        return kind(kind), lambda context, builder, signature, args: args[0]

    return convert


def lacks_a_value(first: Any) -> Any:
    """`is_unsettled`, for NumPy's values of the first output."""
    return first == NO_DRAW if first.dtype.kind == "i" else np.isnan(first.real)


@interpreted_as(lambda outputs: number(lacks_a_value(number(outputs[0]).data)))
@intrinsic
def is_unsettled(typing_context: TypingContext, outputs: types.Type) -> Typed:
    """Whether the first of a tuple of outputs asks for the second pass."""
    kind = outputs[0]

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        value = builder.extract_value(args[0], 0)
        if isinstance(kind, types.Integer):
            return builder.icmp_signed("==", value, value.type(NO_DRAW))
        if isinstance(kind, types.Complex):
            value = builder.extract_value(value, 0)
        return builder.fcmp_unordered("uno", value, value)

    return types.boolean(outputs), emit
