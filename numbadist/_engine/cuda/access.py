"""How a kernel finds its operands: their description on the host, and the IR that follows it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import intrinsic

from numbadist._engine.backend import Shape
from numbadist._engine.emit import emit_groups, emit_row, groups_type, slot_type
from numbadist._engine.operation import Slot

_GLOBAL_MEMORY = 1


class Access(NamedTuple):
    """What a kernel knows of an operand when it is compiled. The rest arrives as int64 words.

    A number has one word, its bits. An array has its address, then a length and a stride for each
    axis, innermost first, then its length if it is a row. One that runs straight through the
    index space has `axes` of None, and no word but its address.
    """

    dtype: str | None
    axes: int | None = None
    row: bool = False

    @property
    def words(self) -> int:
        return 1 + 2 * (self.axes or 0) + self.row


def describe(
    operand: Any, slot: Slot, shape: Shape, order: Sequence[int]
) -> tuple[Access, list[int]]:
    """Describe an operand broadcast to `shape`, when the flat index runs over `order`'s axes."""
    if not hasattr(operand, "dtype"):
        if slot.dtype.kind in "iu":
            return Access(None), [operand]
        return Access(None), [slot.dtype.type(operand).view(f"u{slot.dtype.itemsize}").item()]
    ndim = operand.ndim - slot.row
    own = zip(operand.shape[:ndim], operand.strides[:ndim], strict=True)
    strides = [0] * (len(shape) - ndim) + [0 if n == 1 else stride for n, stride in own]
    axes: list[list[int]] = []
    for length, stride in ((shape[i], strides[i]) for i in reversed(order) if shape[i] != 1):
        if axes and stride == axes[-1][0] * axes[-1][1]:
            axes[-1][0] *= length
        else:
            axes.append([length, stride])
    address = operand.__cuda_array_interface__["data"][0]
    dtype = "uint8" if operand.dtype.kind == "b" else operand.dtype.name
    if not slot.row and [stride for _, stride in axes] == [operand.dtype.itemsize]:
        return Access(dtype), [address]
    if axes and axes[-1][1] == 0:
        axes.pop()
    words = [address, *itertools.chain(*axes), *operand.shape[ndim:]]
    return Access(dtype, len(axes), slot.row), words


def _operand_words(
    builder: Any, frame: Any, accesses: Sequence[Access], first: int
) -> Iterator[list[Any]]:
    positions = itertools.count(first)
    for access in accesses:
        yield [builder.extract_value(frame, next(positions)) for _ in range(access.words)]


def _emit_address(builder: Any, access: Access, words: list[Any], index: Any) -> Any:
    if access.axes is None:
        return builder.add(
            words[0], builder.mul(index, index.type(np.dtype(access.dtype).itemsize))
        )
    address = words[0]
    for axis in range(access.axes):
        length, stride = words[1 + 2 * axis : 3 + 2 * axis]
        rest = builder.udiv(index, length)
        position = builder.sub(index, builder.mul(rest, length))
        address, index = builder.add(address, builder.mul(position, stride)), rest
    return address


def _emit_pointer(context: Any, builder: Any, access: Access, words: list[Any], index: Any) -> Any:
    pointer = context.get_data_type(from_dtype(np.dtype(access.dtype))).as_pointer(_GLOBAL_MEMORY)
    return builder.inttoptr(_emit_address(builder, access, words, index), pointer)


def _emit_input(
    context: Any, builder: Any, slot: Slot, access: Access, words: list[Any], index: Any
) -> Any:
    kind = slot_type(slot)
    if access.dtype is None:
        bits = builder.trunc(words[0], ir.IntType(kind.bitwidth))
        return builder.bitcast(bits, context.get_value_type(kind))
    if slot.row:
        address = _emit_address(builder, access, words, index)
        return emit_row(context, builder, kind, address, words[-1])
    value = builder.load(_emit_pointer(context, builder, access, words, index))
    return context.cast(builder, value, from_dtype(np.dtype(access.dtype)), kind)


def loader(groups: tuple[tuple[Slot, ...], ...], accesses: Sequence[Access], first: int) -> Any:
    """(frame, index) → the groups of inputs, whose words start at `first` in the frame."""
    kind, slots = groups_type(groups), sum(groups, ())

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = zip(
            slots, accesses, _operand_words(builder, args[0], accesses, first), strict=True
        )
        values = [_emit_input(context, builder, *operand, args[1]) for operand in operands]
        return emit_groups(context, builder, kind, values)

    @intrinsic
    def load(typing_context: Any, frame: Any, index: Any) -> Any:
        return kind(frame, types.int64), emit

    return load


def storer(accesses: Sequence[Access], first: int) -> Any:
    """(frame, index, outputs) → None, for outputs whose words start at `first` in the frame."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        operands = zip(accesses, _operand_words(builder, args[0], accesses, first), strict=True)
        for j, (access, words) in enumerate(operands):
            value, stored = builder.extract_value(args[2], j), from_dtype(np.dtype(access.dtype))
            value = context.cast(builder, value, signature.args[2][j], stored)
            builder.store(value, _emit_pointer(context, builder, access, words, args[1]))

    @intrinsic
    def store(typing_context: Any, frame: Any, index: Any, outputs: Any) -> Any:
        return types.none(frame, types.int64, outputs), emit

    return store
