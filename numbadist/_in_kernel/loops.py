"""Map or sum an operation over broadcast arrays, inside a user's function.

The loops over a tile are the CPU engine's own stages, so they vectorise and give its values. Only
the walk from tile to tile differs: here the types and the numbers of axes are known when it is
compiled, so it needs no plan, and a call on a few elements is cheap.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils

from numbadist._compiler.jit import routine_named, scalar_named
from numbadist._core.elements.tuples import spread
from numbadist._core.law import Function, Numbers
from numbadist._engine.backend import total_dtype
from numbadist._engine.cpu import moves, stages
from numbadist._engine.operation import Operation, Slot
from numbadist._in_kernel.calls import emit_call
from numbadist._in_kernel.operands import WORD, Call, Lengths, Operand
from numbadist._math.elementary import minimum
from numbadist._math.memory import emit_pointer
from numbadist._math.primitives import NAN
from numbadist._rng.xoroshiro import Stream

TILE = stages.TILE // 2
"""Tiles lie on the stack of the user's thread."""
_ADDRESSES = np.dtype(np.int64)


def in_order(
    name: str, groups: tuple[tuple[Slot, ...], ...], outputs: tuple[np.dtype, ...], step: Function
) -> Operation:
    """The operation `step(values, others)`, whose elements run one after another.

    The first pass may run in any order, so it leaves all of them to the second.
    """
    named, fill = scalar_named(name), spread(outputs)

    @named
    def first(noise: Numbers, values: Numbers, others: Numbers) -> Numbers:
        return fill(NAN)

    @named
    def second(stream: Stream, noise: Numbers, values: Numbers, others: Numbers) -> Numbers:
        return step(values, others)

    return Operation(name, groups, outputs, first, second)


@functools.cache
def _stage(operation: Operation, numbers: tuple[bool, ...]) -> Function:
    name = f"{operation.name}.{''.join(str(int(number)) for number in numbers)}"
    return scalar_named(name)(stages.operation_stage(name, operation, numbers, False))


@functools.cache
def _move(stage: Callable[..., stages.Stage], *dtypes: np.dtype) -> Function:
    return scalar_named(".".join(map(str, dtypes)))(stage(*dtypes))


@functools.cache
def _walk(move: Function, itemsize: int) -> Function:
    """Cut a range of the flat index into the rectangles that a move takes."""

    @routine_named(f"{move}.{itemsize}")
    def walk(
        tile: int,
        address: int,
        start: int,
        count: int,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
    ) -> None:
        height, width, done = shape[-2], shape[-1], 0
        while done < count:
            rest, place = start + done, address
            for axis in range(len(shape) - 1, -1, -1):
                place += rest % shape[axis] * strides[axis]
                rest //= shape[axis]
            run, rows = minimum(width - (start + done) % width, count - done), 1
            if run == width:
                rows = minimum(height - (start + done) // width % height, (count - done) // width)
            move(tile + done * itemsize, place, run, strides[-1], rows, strides[-2])
            done += run * rows

    return walk


class _Loop:
    """The code that walks over the tiles of one shape."""

    def __init__(self, call: Call, shape: Lengths) -> None:
        self.call, self.context, self.builder = call, call.context, call.builder
        self.shape, self.size = shape, call.size(shape)
        self.start, self.count = WORD(0), self.size
        self._tiles = self._spare_tiles()

    def _spare_tiles(self) -> Iterator[ir.Value]:
        """All the loops of a function share their tiles, so its stack does not grow with them."""
        tiles = vars(self.builder.function).setdefault("numbadist_tiles", [])
        yield from tiles.copy()
        while True:
            with self.builder.goto_entry_block():  # two words have room for a complex number
                tiles.append(self.builder.alloca(ir.ArrayType(WORD, 2 * TILE)))
            tiles[-1].align = 64
            yield tiles[-1]

    def tile(self) -> ir.Value:
        return self.builder.ptrtoint(next(self._tiles), WORD)

    def cell(self, number: ir.Value) -> ir.Value:
        """The address of a copy of a number."""
        return self.builder.ptrtoint(cgutils.alloca_once_value(self.builder, number), WORD)

    def room(self, layouts: Sequence[tuple[types.Type, Lengths]]) -> list[Operand]:
        """A new array for each result. One with no axes starts at 0, on the stack."""
        arrays = iter(self.call.empties([layout for layout in layouts if layout[1]]))
        zero = self.context.get_constant_null
        return [
            next(arrays) if shape else Operand(entry, self.cell(zero(entry)))
            for entry, shape in layouts
        ]

    def _result(self, room: Operand) -> Operand:
        if room.shape:
            return room
        pointer = emit_pointer(self.context, self.builder, room.value, room.entry)
        return Operand(room.entry, self.builder.load(pointer))

    def _strides(self, array: Operand) -> list[ir.Value]:
        """Along each axis of the loop, which is 0 where the array is repeated."""
        own = [
            self.builder.select(self.call.equals(length, 1), WORD(0), stride)
            for length, stride in zip(array.shape, array.strides, strict=True)
        ]
        return [WORD(0)] * (len(self.shape) - len(own)) + own

    def is_flat(self, array: Operand, dtype: np.dtype) -> ir.Value:
        """Whether the flat index runs through the array as it would through a tile."""
        if array.dtype != dtype or not array.shape:
            return cgutils.false_bit
        builder, equals = self.builder, self.call.equals
        flat, step = cgutils.true_bit, WORD(dtype.itemsize)
        for length, stride in reversed(list(zip(self.shape, self._strides(array), strict=True))):
            flat = builder.and_(flat, builder.or_(equals(length, 1), equals(stride, step)))
            step = builder.mul(step, length)
        return flat

    def in_place(self, array: Operand) -> ir.Value:
        offset = self.builder.mul(self.start, WORD(array.dtype.itemsize))
        return self.builder.add(array.value, offset)

    def move(self, move: Function, dtype: np.dtype, tile: ir.Value, array: Operand) -> None:
        """Between a tile of this dtype and the entries of an array that it stands for."""
        context, builder, word = self.context, self.builder, types.int64
        if not array.shape:
            values = [tile, array.value, self.count, WORD(0), WORD(1), WORD(0)]
            emit_call(context, builder, move, [word] * 6, values)
            return
        missing = max(2 - len(self.shape), 0)
        shape = [WORD(1)] * missing + [*self.shape]
        strides = [WORD(0)] * missing + self._strides(array)
        axes = types.UniTuple(word, len(shape))
        values = [tile, array.value, self.start, self.count]
        values += [context.make_tuple(builder, axes, part) for part in (shape, strides)]
        emit_call(context, builder, _walk(move, dtype.itemsize), [word] * 4 + [axes] * 2, values)

    def stored(self, operand: Operand, entry: types.Type) -> Operand:
        """A number is put in memory, in the given type, from where it is gathered like an array."""
        if not operand.is_number:
            return operand
        return Operand(entry, self.cell(converted(self.call, operand, entry).value))

    def gather(self, array: Operand, dtype: np.dtype, tile: ir.Value) -> None:
        self.move(_move(moves.gather_stage, array.dtype, dtype), dtype, tile, array)

    def input_words(self, operand: Operand, slot: Slot) -> list[ir.Value]:
        """The two words that a stage's frame has for an input."""
        context, builder, used = self.context, self.builder, from_dtype(slot.dtype)
        if _is_word(operand, slot):
            if isinstance(used, types.Integer):
                return [context.cast(builder, operand.value, operand.entry, used), WORD(0)]
            number = context.cast(builder, operand.value, operand.entry, types.float64)
            return [builder.bitcast(number, WORD), WORD(0)]
        tile = self.tile()
        if slot.row:
            self.move(_move(moves.locate_stage), _ADDRESSES, tile, operand)
            return [tile, operand.row]
        operand = self.stored(operand, used)
        flat = self.is_flat(operand, slot.dtype)
        with builder.if_then(builder.not_(flat)):
            self.gather(operand, slot.dtype, tile)
        return [builder.select(flat, self.in_place(operand), tile), WORD(0)]

    def run(
        self,
        operation: Operation,
        inputs: Sequence[Operand],
        outputs: Sequence[Operand],
        deliver: Callable[..., stages.Stage],
    ) -> list[Operand]:
        """`deliver` moves the results to any output that the operation cannot write in place."""
        builder, pairs = self.builder, list(zip(inputs, operation.inputs, strict=True))
        stage = _stage(operation, tuple(_is_word(*pair) for pair in pairs))
        with cgutils.for_range_slice(builder, WORD(0), self.size, WORD(TILE)) as (start, _):
            left = builder.sub(self.size, start)
            self.start = start
            self.count = builder.select(
                builder.icmp_signed("<", left, WORD(TILE)), left, WORD(TILE)
            )
            words = [word for pair in pairs for word in self.input_words(*pair)]
            results = [
                (output, used, self.is_flat(output, used), self.tile())
                for output, used in zip(outputs, operation.outputs, strict=True)
            ]
            for output, _, flat, tile in results:
                words += [builder.select(flat, self.in_place(output), tile), WORD(0)]
            frame = self.cell(cgutils.pack_array(builder, words))
            # Its last argument would seed side streams, which no operation here reads.
            emit_call(
                self.context, builder, stage, [types.int64] * 4, [frame, self.count, start, frame]
            )
            for output, used, flat, tile in results:
                with builder.if_then(builder.not_(flat)):
                    self.move(_move(deliver, output.dtype, used), used, tile, output)
        return list(map(self._result, outputs))


def _is_word(operand: Operand, slot: Slot) -> bool:
    """Such a number goes into the frame itself, and what depends on it alone is hoisted."""
    return operand.is_number and slot.dtype.kind != "c"


def converted(call: Call, operand: Operand, entry: types.Type) -> Operand:
    """A number in another type, or a copy of an array as a new C array of that type."""
    if operand.is_number:
        return Operand(entry, call.context.cast(call.builder, operand.value, operand.entry, entry))
    return broadcast_copy(call, operand, entry, operand.shape)


def broadcast_copy(call: Call, operand: Operand, entry: types.Type, shape: Lengths) -> Operand:
    loop, copy = _Loop(call, shape), call.empty(entry, shape)
    loop.gather(loop.stored(operand, entry), copy.dtype, copy.value)
    return copy


def rounded(call: Call, result: Operand, entry: types.Type) -> Operand:
    return result if result.entry == entry else converted(call, result, entry)


def mapped(
    call: Call,
    operation: Operation,
    inputs: Sequence[Operand],
    shape: Lengths,
    entries: Sequence[types.Type] | None = None,
) -> list[Operand]:
    """Each output, as a new array of a shape to which the inputs broadcast, or as a number."""
    loop, entries = _Loop(call, shape), entries or [from_dtype(d) for d in operation.outputs]
    outputs = loop.room([(entry, shape) for entry in entries])
    return loop.run(operation, inputs, outputs, moves.scatter_stage)


def summed(
    call: Call,
    operation: Operation,
    inputs: Sequence[Operand],
    shape: Lengths,
    targets: Sequence[Lengths],
) -> list[Operand]:
    """Each output, summed in double precision down to the shape of its target."""
    loop, entries = _Loop(call, shape), [from_dtype(total_dtype(d)) for d in operation.outputs]
    totals = loop.room(list(zip(entries, targets, strict=True)))
    for total, used in zip(totals, operation.outputs, strict=True):
        if total.shape:
            with call.builder.if_then(call.builder.not_(loop.is_flat(total, used))):
                call.clear(total)
    return loop.run(operation, inputs, totals, moves.add_stage)
