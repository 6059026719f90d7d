"""LLVM IR that every engine needs: moving one element between memory and a scalar function."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from numba import from_dtype, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from numbadist._engine.operation import NO_DRAW, Operation, Slot
from numbadist._math.memory import emit_pointer


def slot_type(slot: Slot) -> Any:
    kind = from_dtype(slot.dtype)
    return types.Array(kind, 1, "C") if slot.row else kind


def groups_type(groups: Iterable[Iterable[Slot]]) -> Any:
    return types.Tuple([types.Tuple([slot_type(slot) for slot in group]) for group in groups])


def outputs_type(operation: Operation) -> Any:
    return types.Tuple([from_dtype(dtype) for dtype in operation.outputs])


def emit_groups(context: Any, builder: Any, kind: Any, values: Iterable[Any]) -> Any:
    """Pack a flat run of values into the nested tuple type `kind`."""
    flat = iter(values)
    groups = [context.make_tuple(builder, group, [next(flat) for _ in group]) for group in kind]
    return context.make_tuple(builder, kind, groups)


def emit_row(context: Any, builder: Any, kind: Any, address: Any, length: Any) -> Any:
    """A 1-D array over memory that it does not own."""
    itemsize = length.type(kind.dtype.bitwidth // 8)
    row = context.make_array(kind)(context, builder)
    data = emit_pointer(context, builder, address, kind.dtype)
    populate_array(row, data, [length], [itemsize], itemsize, meminfo=None)
    return row._getvalue()


@functools.cache
def converter(kind: Any) -> Any:
    """The function that casts its argument, which may be a tuple, to the Numba type `kind`."""

    @intrinsic
    def convert(typing_context: Any, value: Any) -> Any:
        return kind(kind), lambda context, builder, signature, args: args[0]

    return convert


@intrinsic
def is_unsettled(typing_context: Any, outputs: Any) -> Any:
    """Whether the first of a tuple of outputs asks for the second pass."""
    kind = outputs[0]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.extract_value(args[0], 0)
        if isinstance(kind, types.Integer):
            return builder.icmp_signed("==", value, value.type(NO_DRAW))
        if isinstance(kind, types.Complex):
            value = builder.extract_value(value, 0)
        return builder.fcmp_unordered("uno", value, value)

    return types.boolean(outputs), emit
