"""Room on the stack for a record that a user's function makes, with no allocation on any target.

Numba passes a record by its address. One slot for each call would be overwritten when a loop came
back to that call, though a variable might still hold the last record. So a call gets one slot more
than there are variables which could, and takes one that none of them holds. This reads the state
of Numba's lowering, which is private.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.errors import TypingError


def fresh_record(builder: ir.IRBuilder, record: types.Record, refusal: str) -> ir.Value:
    """The address of a record that no variable holds.

    It lasts until the function returns. If it might be wanted longer, `refusal` is raised.
    """
    lowering = _lowering_with(builder)
    if lowering.generator_info or _holds(lowering, lowering.fndesc.restype, record):
        raise TypingError(refusal)
    pointer = lowering.context.get_value_type(record)
    held = _held_addresses(lowering, record, pointer)
    words = ir.ArrayType(ir.IntType(64), -(-record.size // 8))
    with builder.goto_entry_block():
        chosen, *others = [
            builder.bitcast(builder.alloca(words), pointer) for _ in range(len(held) + 1)
        ]
    for slot in others:  # in the usual case LLVM sees that no variable holds any, and keeps one
        taken = ir.IntType(1)(0)
        for address in held:
            taken = builder.or_(taken, builder.icmp_unsigned("==", address, chosen))
        chosen = builder.select(taken, slot, chosen)
    return chosen


def _lowering_with(builder: ir.IRBuilder) -> Any:
    """Numba gives an implementation its builder, but not the object that is using it."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        candidate = frame.f_locals.get("self")
        if hasattr(type(candidate), "lower_block") and candidate.builder is builder:  # type: ignore[union-attr]
            return candidate
    raise TypingError(
        "this release of Numba lowers functions in a way that numbadist cannot follow"
    )


def _holds(lowering: Any, kind: types.Type, record: types.Record) -> bool:
    """Whether a value has the address of such a record. What is on the heap has only copies."""

    def within(model: Any) -> bool:
        if isinstance(model.fe_type, types.Record | types.MemInfoPointer):
            return model.fe_type == record
        return any(map(within, model.inner_models()))

    return within(lowering.context.data_model_manager[kind])


def _held_addresses(lowering: Any, record: types.Record, pointer: ir.Type) -> list[ir.Value]:
    """What the variables held as the current block began. One that is dead holds null."""
    builder, blocks = lowering.builder, lowering.blocks
    statements = (statement for block in blocks.values() for statement in block.body)
    assigned = {s.target.name for s in statements if type(s).__name__ == "Assign"}
    label = next(label for label, block in blocks.items() if block is lowering._cur_ir_block)
    names = sorted(assigned - lowering._singly_assigned_vars)  # these never leave their block
    slots = [lowering.getvar(n) for n in names if _holds(lowering, lowering.typeof(n), record)]
    with builder.goto_block(lowering.blkmap[label]):
        builder.position_at_start(builder.block)
        return [one for slot in slots for one in _addresses(builder, builder.load(slot), pointer)]


def _addresses(builder: ir.IRBuilder, value: ir.Value, pointer: ir.Type) -> Iterator[ir.Value]:
    if value.type == pointer:
        yield value
    elif isinstance(value.type, ir.Aggregate):
        for i in range(len(value.type.elements)):
            yield from _addresses(builder, builder.extract_value(value, i), pointer)
