"""The IR by which a kernel finds its operands, in the frame that `layout.py` describes."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Intrinsic, Typed, TypingContext, Values
from numbadist._engine.cuda.layout import HEADER_WORDS, WORDS_PER_DIVISION, Access, Layout
from numbadist._engine.emit import emit_groups, emit_row, groups_type, slot_type
from numbadist._engine.operation import Slot

_GLOBAL_MEMORY = 1
_WORD = ir.IntType(64)


class _Place(NamedTuple):
    """One operand of one element."""

    access: Access
    word: ir.Value
    """The element's address, or a number's bits."""
    row_length: ir.Value | None


def _emit_positions(
    builder: ir.IRBuilder, layout: Layout, words: Iterator[ir.Value], index: ir.Value
) -> list[ir.Value]:
    """Split a flat index by multiplying, as a GPU has no instruction that divides integers."""
    narrow, double = ir.IntType(layout.bits), ir.IntType(2 * layout.bits)
    positions, index = [], builder.trunc(index, narrow)
    for _ in range(layout.divisions):
        divisor = itertools.islice(words, WORDS_PER_DIVISION)
        minus_length, multiplier, shift = (builder.trunc(word, narrow) for word in divisor)
        product = builder.mul(builder.zext(index, double), builder.zext(multiplier, double))
        rest = builder.lshr(
            builder.trunc(builder.lshr(product, double(layout.bits)), narrow), shift
        )
        positions.append(builder.add(index, builder.mul(rest, minus_length)))
        index = rest
    return [*positions, index]


def _emit_places(
    builder: ir.IRBuilder, layout: Layout, frame: ir.Value, index: ir.Value
) -> list[_Place]:
    words = (builder.extract_value(frame, i) for i in itertools.count(HEADER_WORDS))
    starts = list(itertools.islice(words, len(layout.accesses)))
    positions, found = _emit_positions(builder, layout, words, index), []
    for access, word in zip(layout.accesses, starts, strict=True):
        itemsize = np.dtype(access.dtype).itemsize
        if access.axes:
            narrow = positions[0].type
            terms = [
                builder.mul(positions[a], builder.trunc(next(words), narrow)) for a in access.axes
            ]
            offset = builder.sext(functools.reduce(builder.add, terms), _WORD)
            word = builder.add(word, builder.mul(offset, _WORD(layout.unit(itemsize))))
        elif access.dtype and access.axes is None:
            word = builder.add(word, builder.mul(index, _WORD(itemsize)))
        found.append((access, word))
    return [_Place(access, word, next(words) if access.row else None) for access, word in found]


def _emit_pointer(context: BaseContext, builder: ir.IRBuilder, place: _Place) -> ir.Value:
    stored = context.get_data_type(from_dtype(np.dtype(place.access.dtype)))
    return builder.inttoptr(place.word, stored.as_pointer(_GLOBAL_MEMORY))


def _emit_input(context: BaseContext, builder: ir.IRBuilder, slot: Slot, place: _Place) -> ir.Value:
    kind = slot_type(slot)
    if place.access.dtype is None:
        bits = builder.trunc(place.word, ir.IntType(kind.bitwidth))
        return builder.bitcast(bits, context.get_value_type(kind))
    if slot.row:
        return emit_row(context, builder, kind, place.word, place.row_length)
    value = builder.load(_emit_pointer(context, builder, place))
    return context.cast(builder, value, from_dtype(np.dtype(place.access.dtype)), kind)


def loader(groups: tuple[tuple[Slot, ...], ...], layout: Layout) -> Intrinsic:
    """(frame, index) → the groups of inputs, which are the first operands."""
    kind, slots = groups_type(groups), sum(groups, ())

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        inputs = zip(slots, _emit_places(builder, layout, *args), strict=False)
        values = [_emit_input(context, builder, slot, place) for slot, place in inputs]
        return emit_groups(context, builder, kind, values)

    @intrinsic
    def load(typing_context: TypingContext, frame: types.Type, index: types.Type) -> Typed:
        return kind(frame, types.int64), emit

    return load


def storer(inputs: int, layout: Layout) -> Intrinsic:
    """(frame, index, outputs) → None, for the operands that follow this many inputs."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> None:
        frame, index, outputs = args
        for j, place in enumerate(_emit_places(builder, layout, frame, index)[inputs:]):
            stored = from_dtype(np.dtype(place.access.dtype))
            value = builder.extract_value(outputs, j)
            value = context.cast(builder, value, signature.args[2][j], stored)
            builder.store(value, _emit_pointer(context, builder, place))

    @intrinsic
    def store(
        typing_context: TypingContext, frame: types.Type, index: types.Type, outputs: types.Type
    ) -> Typed:
        return types.none(frame, types.int64, outputs), emit

    return store
