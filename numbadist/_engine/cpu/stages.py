"""The loops over one tile: its noise, and an operation.

Each is compiled alone and reached by address, so a new operation compiles only its own loop.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Intrinsic, Typed, TypingContext, Values
from numbadist._compiler.jit import calls_a_routine, scalar, scalar_named
from numbadist._compiler.lanes import lockstep_loop, lockstep_over
from numbadist._compiler.lanes.rows import Rows
from numbadist._compiler.simd import prefetch, simd_loop
from numbadist._engine.backend import Array
from numbadist._engine.emit import (
    emit_groups,
    emit_row,
    groups_type,
    is_unsettled,
    outputs_type,
    slot_type,
)
from numbadist._engine.operation import Operation, Slot
from numbadist._math.elementary import minimum
from numbadist._math.memory import array_at, emit_pointer, stack_space
from numbadist._math.primitives import int64
from numbadist._rng.layout import BLOCK, LANES, Call, side_state
from numbadist._rng.noise import Source
from numbadist._rng.xoroshiro import Word, local_stream, step

TILE = 512
WIDTH = 16  # four AVX2 vectors of doubles or two of singles, which measures best
Frame = tuple[int, ...]
Stage = Callable[..., None]

over_lanes = simd_loop(vectors=1, width=WIDTH)


@scalar
def _unchanged(word: Word) -> Word:
    return word


def noise_stage(name: str, source: Source) -> Stage:
    """Words come first and costly variates after: short loops run faster than one long one."""
    pair, kind, cheap = source.pair, source.dtype.type, source.cheap
    two_words, row_bytes = source.words == 2, 2 * LANES * source.dtype.itemsize
    begin, finish = source.halves or (_unchanged, pair)
    in_halves = source.halves is not None
    over_pairs = simd_loop(vectors=1, width=WIDTH // 2) if in_halves else over_lanes

    @scalar_named(name)
    def advance_lane(lane: int, state: tuple[Array, Array, Array, int]) -> None:
        lanes, words, out, row = state
        first, s0, s1 = step(lanes[lane], lanes[LANES + lane])
        second = first
        if two_words:
            second, s0, s1 = step(s0, s1)
        lanes[lane], lanes[LANES + lane], i = s0, s1, row + lane
        if cheap:
            out[i], out[LANES + i] = pair(first, second)
        else:
            words[i], words[LANES + i] = first, second

    @scalar_named(name)
    def begin_lane(lane: int, state: tuple[Array, Array, Array, int]) -> None:
        _, words, _, row = state
        words[row + lane] = begin(words[row + lane])

    @scalar_named(name)
    def convert_lane(lane: int, state: tuple[Array, Array, Array, int]) -> None:
        _, words, out, row = state
        i = row + lane
        out[i], out[LANES + i] = finish(words[i], words[LANES + i])

    @scalar_named(name)
    def fetch_row(destination: int, row: int) -> None:
        """The draws' place in memory is fetched during the longest loop, a little at a time."""
        for line in range(0, row_bytes, 64):
            prefetch(destination + row * (row_bytes // (2 * LANES)) + line)

    def fill(lanes: int, buffer: int, count: int, destination: int) -> None:
        words = array_at(stack_space(8 * TILE), np.uint64)
        arrays = array_at(lanes, np.uint64), words, array_at(buffer, kind)
        used = (minimum(count, LANES) + WIDTH - 1) & -WIDTH
        for row in range(0, count, 2 * LANES):
            if cheap:
                fetch_row(destination, row)
            over_lanes(used, advance_lane, arrays + (row,))
        for row in range(0, count if in_halves else 0, 2 * LANES):
            over_lanes(used, begin_lane, arrays + (row,))
        for row in range(0, 0 if cheap else count, 2 * LANES):
            fetch_row(destination, row)
            over_pairs(used, convert_lane, arrays + (row,))

    return fill


def _access(
    operation: Operation, numbers: tuple[bool, ...]
) -> tuple[Intrinsic, Intrinsic, Intrinsic, Intrinsic]:
    """Intrinsics that read a frame, and with it load, store and reload one element.

    A frame has two words for each noise source, input and output: the tile's address (or a
    number's own bits), and the length of a row.
    """
    noise = tuple(Slot(source.dtype) for source in operation.noise)
    slots, groups = noise + operation.inputs, groups_type((noise, *operation.groups))
    is_number = (False,) * len(noise) + numbers
    results = outputs_type(operation)
    words = types.UniTuple(types.int64, 2 * (len(slots) + len(results)))

    def element(
        context: BaseContext, builder: ir.IRBuilder, args: Values, position: int, kind: types.Type
    ) -> ir.Value:
        tile = emit_pointer(context, builder, builder.extract_value(args[0], 2 * position), kind)
        return builder.gep(tile, [args[1]], inbounds=True)

    def emit_input(
        context: BaseContext, builder: ir.IRBuilder, args: Values, position: int
    ) -> ir.Value:
        kind = slot_type(slots[position])
        if slots[position].row:
            address = builder.load(element(context, builder, args, position, types.int64))
            length = builder.extract_value(args[0], 2 * position + 1)
            return emit_row(context, builder, kind, address, length)
        if not is_number[position]:
            return builder.load(element(context, builder, args, position, kind))
        bits = builder.extract_value(args[0], 2 * position)
        if isinstance(kind, types.Integer):
            return bits
        number = builder.bitcast(bits, context.get_value_type(types.float64))
        return context.cast(builder, number, types.float64, kind)

    @intrinsic
    def read(typing_context: TypingContext, address: types.Type) -> Typed:
        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
        ) -> ir.Value:
            return builder.load(emit_pointer(context, builder, args[0], words))

        return words(types.int64), emit

    @intrinsic
    def load(typing_context: TypingContext, frame: types.Type, i: types.Type) -> Typed:
        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
        ) -> ir.Value:
            values = [emit_input(context, builder, args, j) for j in range(len(slots))]
            return emit_groups(context, builder, groups, values)

        return groups(words, types.int64), emit

    @intrinsic
    def store(
        typing_context: TypingContext, frame: types.Type, i: types.Type, values: types.Type
    ) -> Typed:
        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
        ) -> None:
            for j, kind in enumerate(results):
                target = element(context, builder, args, len(slots) + j, kind)
                builder.store(builder.extract_value(args[2], j), target)

        return types.none(words, types.int64, results), emit

    @intrinsic
    def reload(typing_context: TypingContext, frame: types.Type, i: types.Type) -> Typed:
        def emit(
            context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
        ) -> ir.Value:
            value = builder.load(element(context, builder, args, len(slots), results[0]))
            return context.make_tuple(builder, signature.return_type, [value])

        return types.Tuple([results[0]])(words, types.int64), emit

    return read, load, store, reload


@scalar
def _call_at(address: int) -> Call:
    words = array_at(address, np.int64)
    return words[0], words[1], words[2], words[3]


def _one_by_one(name: str, second: Callable[..., Any], load: Intrinsic, store: Intrinsic) -> Stage:
    @scalar_named(name)
    def finish(frame: Frame, pending: Array, count: int, call: Call, start: int) -> None:
        for j in range(count):
            i = int64(pending[j])
            stream = local_stream(side_state(call, start + i))
            store(frame, i, second(*((stream,) + load(frame, i))))

    return finish


def _by_turns(name: str, operation: Operation, load: Intrinsic, store: Intrinsic) -> Stage:
    """All pending draws make one attempt in lockstep. Those that fail are packed and go again."""
    attempt: Any = operation.attempt
    kind, over_pending = operation.outputs[0].type, simd_loop(vectors=4)

    @scalar_named(name)
    def seed(j: int, state: tuple[Array, Array, Array, Call, int]) -> None:
        pending, s0, s1, call, start = state
        s0[j], s1[j] = side_state(call, start + int64(pending[j]))

    @scalar_named(name)
    def take_turn(j: int, state: tuple[Frame, int, Array, Array, Array, Array, Array]) -> None:
        frame, turn, pending, s0, s1, draws, again = state
        stream = local_stream((s0[j], s1[j]))
        (draws[j],), final = attempt(*((stream, turn) + load(frame, pending[j])))
        s0[j], s1[j], again[j] = stream.s0, stream.s1, not final

    @scalar_named(name)
    def finish(frame: Frame, pending: Array, count: int, call: Call, start: int) -> None:
        space, turn = stack_space(4 * 8 * TILE), 0
        s0, s1 = array_at(space, np.uint64), array_at(space + 8 * TILE, np.uint64)
        draws, again = array_at(space + 16 * TILE, kind), array_at(space + 24 * TILE, np.int64)
        over_pending(count, seed, (pending, s0, s1, call, start))
        while count:
            lockstep_loop(count, take_turn, (frame, turn, pending, s0, s1, draws, again))
            tried, count, turn = count, 0, turn + 1
            for j in range(tried):
                store(frame, pending[j], (draws[j],))
                pending[count], s0[count], s1[count] = pending[j], s0[j], s1[j]
                count += again[j]

    return finish


def operation_stage(
    name: str, operation: Operation, numbers: tuple[bool, ...], lockstep: bool
) -> Stage:
    """`numbers` says which inputs are single numbers rather than tiles.

    With `lockstep`, a pass runs in vectors although it has loops of its own. A stage with no noise
    takes up to BLOCK elements at once, and any other up to TILE.
    """
    read, load, store, reload = _access(operation, numbers)
    first, second = operation.first, operation.second
    has_rows = any(slot.row for slot in operation.inputs)
    single = operation.outputs[0] == np.float32
    vectors = 1 if has_rows or operation.long else 2 if single and operation.noise else 4
    loop = simd_loop(vectors=vectors, flag_bits=32 if single else 64)

    @scalar_named(name)
    def apply_first(i: int, frame: Frame) -> bool:
        outputs = first(*load(frame, i))
        store(frame, i, outputs)
        return is_unsettled(outputs)

    @scalar_named(name)
    def store_first(i: int, frame: Frame) -> None:
        store(frame, i, first(*load(frame, i)))

    slots = enumerate(operation.inputs, len(operation.noise))
    rows = tuple(Rows(2 * j, slot.dtype.itemsize, slot.shared) for j, slot in slots if slot.row)
    has_turns = operation.attempt is not None
    first_in_lockstep = lockstep and (not has_turns or calls_a_routine(first))
    first_loop, body = (
        (lockstep_over(rows), store_first) if first_in_lockstep else (loop, apply_first)
    )

    def one_pass(address: int, count: int, start: int, call: int) -> None:
        first_loop(count, body, read(address))

    if second is None:
        return one_pass

    if lockstep and has_turns:
        finish = _by_turns(name, operation, load, store)
    else:
        finish = _one_by_one(name, second, load, store)

    def two_passes(address: int, count: int, start: int, call: int) -> None:
        frame, pending = read(address), array_at(stack_space(2 * BLOCK), np.uint16)
        if not first_loop(count, body, frame):
            return
        remaining = 0
        for i in range(count):  # no branch to mispredict
            pending[remaining] = i
            remaining += is_unsettled(reload(frame, i))
        finish(frame, pending, remaining, _call_at(call), start)

    return two_passes
