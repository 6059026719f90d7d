"""The loops over one tile: its noise, and an operation.

Each is compiled alone and reached by address, so a new operation compiles only its own loop.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Intrinsic, Typed, TypingContext, Values
from numbadist._compiler.jit import scalar_named
from numbadist._compiler.lanes import lockstep_over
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
from numbadist._rng.layout import LANES, Call, side_state
from numbadist._rng.noise import Source
from numbadist._rng.sequential import noise_reader
from numbadist._rng.xoroshiro import local_stream, step

TILE = 512
WIDTH = 16  # four AVX2 vectors of doubles or two of singles, which measures best
Frame = tuple[int, ...]
Stage = Callable[..., None]

over_lanes = simd_loop(vectors=1, width=WIDTH)


def noise_stage(name: str, source: Source) -> Stage:
    """Words come first and costly variates after: two short loops run faster than one long one."""
    pair, kind, cheap = source.pair, source.dtype.type, source.cheap
    two_words, row_bytes = source.words == 2, 2 * LANES * source.dtype.itemsize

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
    def convert_lane(lane: int, state: tuple[Array, Array, Array, int]) -> None:
        _, words, out, row = state
        i = row + lane
        out[i], out[LANES + i] = pair(words[i], words[LANES + i])

    def fill(lanes: int, buffer: int, count: int, destination: int) -> None:
        words = array_at(stack_space(8 * TILE), np.uint64)
        arrays = array_at(lanes, np.uint64), words, array_at(buffer, kind)
        used = (minimum(count, LANES) + WIDTH - 1) & -WIDTH
        for row in range(0, count, 2 * LANES):
            # The draws' place in memory is fetched now, while the core is busy with arithmetic.
            for line in range(0, row_bytes, 64):
                prefetch(destination + line)
            destination += row_bytes
            over_lanes(used, advance_lane, arrays + (row,))
        for row in range(0, 0 if cheap else count, 2 * LANES):
            over_lanes(used, convert_lane, arrays + (row,))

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


def operation_stage(
    name: str, operation: Operation, numbers: tuple[bool, ...], lockstep: bool
) -> Stage:
    """`numbers` says which inputs are single numbers rather than tiles.

    With `lockstep`, the first pass runs in vectors although it has loops of its own.
    """
    read, load, store, reload = _access(operation, numbers)
    first, second = operation.first, operation.second
    has_rows = any(slot.row for slot in operation.inputs)
    loop = simd_loop(
        vectors=1 if has_rows or operation.long else 2 if operation.outputs[0] == np.float32 else 4
    )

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
    first_loop, body = (lockstep_over(rows), store_first) if lockstep else (loop, apply_first)

    def one_pass(address: int, count: int, start: int, call: int) -> None:
        first_loop(count, body, read(address))

    if second is None:
        return one_pass

    fresh_noise, retries = noise_reader(operation.noise), operation.rejects and not has_rows

    @scalar_named(name)
    def retry_first(j: int, state: tuple[Frame, Array, Call, int]) -> None:
        frame, pending, call, start = state
        i = pending[j]
        noise = fresh_noise(local_stream(side_state(call, start + i)))
        store(frame, i, first(*((noise,) + load(frame, i)[1:])))

    @scalar_named(name)
    def skip_retry(j: int, state: tuple[Frame, Array, Call, int]) -> None:
        pass

    retry = retry_first if retries else skip_retry

    def two_passes(address: int, count: int, start: int, call_address: int) -> None:
        frame, pending = read(address), array_at(stack_space(8 * (TILE + 1)), np.int64)
        if not first_loop(count, body, frame):
            return
        words = array_at(call_address, np.int64)
        call, remaining = (words[0], words[1], words[2], words[3]), 0
        for i in range(count):  # no branch to mispredict
            pending[remaining] = i
            remaining += is_unsettled(reload(frame, i))
        # The second pass would make the same attempt first, but here it is made in vectors.
        loop(remaining, retry, (frame, pending, call, start))
        for j in range(remaining):
            i = pending[j]
            if is_unsettled(reload(frame, i)):
                stream = local_stream(side_state(call, start + i))
                store(frame, i, second(*((stream,) + load(frame, i))))

    return two_passes
