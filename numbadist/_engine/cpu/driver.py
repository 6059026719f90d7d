"""The one compiled loop that all CPU work goes through.

It walks a range of the flat, broadcast index a tile at a time. An operand that is contiguous and
of the right dtype is used where it lies; any other goes through a buffer that stays in L1.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._compiler.native import Object, call_address, id_of, returned
from numbadist._engine.backend import NO_CALL, Array
from numbadist._engine.cpu.interrupts import nanoseconds, propagate_if
from numbadist._engine.cpu.objects import (
    KNOWN,
    acquire_gil,
    append,
    array_header,
    call_object,
    drop_reference,
    float_value,
    int_bits,
    is_a_double,
    list_size,
    made,
    new_float,
    new_tuple,
    next_item,
    numpy_scalar,
    release_gil,
    set_item,
    shared,
    tuple_item,
    tuple_size,
)
from numbadist._engine.cpu.stages import TILE, WIDTH, over_lanes
from numbadist._engine.operation import NO_DRAW
from numbadist._math.elementary import maximum, minimum
from numbadist._math.memory import array_at, record_at, stack_space
from numbadist._math.primitives import bits_of_float, int64
from numbadist._rng.layout import BLOCK, LANES, Call, lane_state

NOISE, FLOAT, INTEGER, INPUT, ROWS, OUTPUT = range(6)
DONE, OUT_OF_BOUNDS, MISSHAPEN = range(3)
BOUNDS_FAILED = "a numbadist kernel failed Numba's bounds check; please report this"

STEP = np.dtype([(name, np.int64) for name in ("role", "stage", "itemsize", "in_place")])
"""How to supply one slot of the frame. `in_place` says that no cast or sum stands in the way.

A number with an item size is repeated into a tile, for a kernel that takes an array there.
"""
PLAN = np.dtype(
    [(name, np.int64) for name in ("stage", "program", "steps", "lanes", "pace")]
    + [("outputs", np.int64), ("result", np.int64), ("known", KNOWN)]
)
"""`program` is the address of `steps` STEP records. The stage computes `lanes` elements in the time
of one, so it is given a multiple of those while any remain.

Given a `pace` or long rows, the clock is read after at most that many elements or a tile, and now
and then Python's `checkpoint` is called, which may raise. `result` is the id of the first output's
scalar type."""

_WALK = np.dtype([(name, np.int64) for name in ("data", "axes", "ndim", "period", "buffer")])
_AXIS = np.dtype([("length", np.int64), ("stride", np.int64)])
_WALK_SIZE, _AXIS_SIZE = _WALK.itemsize, _AXIS.itemsize
# Shorter work keeps the GIL: getting it back from a busy thread can take milliseconds.
_RELEASE_FROM = 500
# Slow elements are computed a few at a time, for about this many nanoseconds.
_PART_TIME = 200_000
_CHECKPOINT_TIME = 50_000_000


@scalar
def _plan_walk(walk: Any, header: Any, own_ndim: int, shape: int) -> bool:
    """Broadcast an array to `shape`, innermost axis first, merging axes that step as one.

    Return whether the walk stays inside the array.
    """
    lengths, strides = array_at(header.shape, np.intp), array_at(header.strides, np.intp)
    ndim, axis = tuple_size(shape), record_at(walk.axes, _AXIS, 0)
    walk.data, walk.ndim, walk.period, axis.length, axis.stride = header.data, 1, 1, 1, 0
    size = 1
    for back in range(1, ndim + 1):
        length = int_bits(tuple_item(shape, ndim - back))
        present = back <= own_ndim and lengths[own_ndim - back] != 1
        if present and lengths[own_ndim - back] < length:
            return False
        if length == 1:
            continue
        stride = strides[own_ndim - back] if present else 0
        if size == 1:
            axis.length, axis.stride = length, stride
        elif stride == axis.stride * axis.length:
            axis.length *= length
        else:
            axis = record_at(walk.axes, _AXIS, walk.ndim)
            axis.length, axis.stride = length, stride
            walk.ndim += 1
        size *= length
        if stride != 0:
            walk.period = size
    beyond = record_at(walk.axes, _AXIS, walk.ndim)
    beyond.length, beyond.stride = 1, 0
    return True


@routine
def _locate(walk: Any, index: int) -> tuple[int, int]:
    """The address of an element, and its place along the innermost axis."""
    inner = record_at(walk.axes, _AXIS, 0)
    if walk.ndim == 1:
        return walk.data + index * inner.stride, index
    address, rest = walk.data, np.uint64(index)
    for k in range(walk.ndim):
        axis = record_at(walk.axes, _AXIS, k)
        address += np.int64(rest % np.uint64(axis.length)) * axis.stride
        rest //= np.uint64(axis.length)
    return address, index % inner.length


@routine
def _move(step: Any, walk: Any, index: int, count: int) -> None:
    """Move `count` elements between the array and its buffer, as many rows at once as can be."""
    inner, outer = record_at(walk.axes, _AXIS, 0), record_at(walk.axes, _AXIS, 1)
    buffer = walk.buffer
    while count > 0:
        address, column = _locate(walk, index)
        run, rows = minimum(inner.length - column, count), 1
        if run == inner.length and run < count:
            rows = minimum(count // run, outer.length - index // run % outer.length)
        call_address(step.stage, (buffer, address, run, inner.stride, rows, outer.stride))
        buffer += run * rows * step.itemsize
        index += run * rows
        count -= run * rows


@scalar
def _lies_flat(step: Any, walk: Any) -> bool:
    """Whether `_supply` would use any run of it in place."""
    packed = record_at(walk.axes, _AXIS, 0).stride == step.itemsize
    return (step.in_place != 0) & (walk.ndim == 1) & packed & (walk.period > TILE)


@scalar
def _supply(step: Any, walk: Any, index: int, count: int, start: int, stop: int) -> int:
    """The address at which the operation finds or leaves this operand's tile."""
    inner = record_at(walk.axes, _AXIS, 0)
    packed = inner.stride == step.itemsize or count == 1
    if step.in_place and packed and (walk.period > TILE or stop - start == count):
        address, column = _locate(walk, index)
        if column + count <= inner.length:
            return address
    if step.role == OUTPUT:
        return walk.buffer
    if walk.period > TILE:
        _move(step, walk, index, count)
        return walk.buffer
    if index == start:  # a short period is laid out once, and each tile starts at its own phase
        _move(step, walk, start, minimum(TILE + walk.period, stop - start))
    return walk.buffer + (index - start) % walk.period * step.itemsize


@scalar
def _bits(number: int, role: int) -> int:
    return int_bits(number) if role == INTEGER else int64(bits_of_float(float_value(number)))


@scalar
def _read_call(call: int, address: int) -> Call:
    """Its words are also left at the address, for a second pass."""
    words = array_at(address, np.int64)
    for j in range(4):
        words[j] = int_bits(tuple_item(call, j))
    return words[0], words[1], words[2], words[3]


@scalar
def _seed_lane(lane: int, state: tuple[Array, Call, int, int]) -> None:
    lanes, call, source, block = state
    lanes[lane], lanes[LANES + lane] = lane_state(call, source, block, lane)


@scalar
def _advance(frame: Array, program: int, steps: int, count: int) -> None:
    """Move each tile's address on by `count` elements. A number has an item size of 0."""
    for j in range(steps):
        frame[2 * j] += count * record_at(program, STEP, j).itemsize


@scalar
def _passes(function: int, thread: int) -> bool:
    """Call into Python. If that raises, this thread is left holding the GIL."""
    if thread:
        acquire_gil(thread)
    answer = call_object(function)
    drop_reference(answer)
    if thread and answer:
        release_gil()
    return answer != 0


def drive(
    address: int, lengths: Object, arrays: Object, call: Object, start: int, stop: int
) -> int:
    """Compute elements start to stop, where start is a multiple of BLOCK. Return DONE or a fault.

    `address` is that of a PLAN record. The shape, the operands and the call are tuples.
    """
    plan, shape, operands = record_at(address, PLAN, 0), id_of(lengths), id_of(arrays)
    stage, program, steps, pace = plan.stage, plan.program, plan.steps, plan.pace
    axes_size = (tuple_size(shape) + 2) * _AXIS_SIZE
    buffer_size = 2 * TILE * 8
    for j in range(steps):
        buffer_size = maximum(buffer_size, 2 * TILE * record_at(program, STEP, j).itemsize)
    buffer_size += 320  # buffers a multiple of 4 KB apart would fight over the same cache sets
    buffers, walks = stack_space(steps * buffer_size), stack_space(steps * _WALK_SIZE)
    axes, frame_address = stack_space(steps * axes_size), stack_space(steps * 16)
    frame, call_words = array_at(frame_address, np.int64), stack_space(32)
    key = _read_call(id_of(call), call_words)

    sources = steps - tuple_size(operands)
    # With no noise and no buffer, the stage takes a whole block, and so sets up less often.
    long_rows, span = False, TILE if sources else BLOCK
    for j in range(steps):
        role, walk = record_at(program, STEP, j).role, record_at(walks, _WALK, j)
        walk.buffer, walk.axes = buffers + j * buffer_size, axes + j * axes_size
        if role == NOISE:
            frame[2 * j] = walk.buffer
            continue
        operand = tuple_item(operands, j - sources)
        if role < INPUT:
            bits = _bits(operand, role)
            repeats = minimum(TILE, stop - start) if record_at(program, STEP, j).itemsize else 0
            for i in range(repeats):
                array_at(walk.buffer, np.int64)[i] = bits
            frame[2 * j], span = (walk.buffer, TILE) if repeats else (bits, span)
        else:
            header = array_header(operand)
            if role == ROWS:
                frame[2 * j + 1] = array_at(header.shape, np.intp)[header.ndim - 1]
                long_rows |= frame[2 * j + 1] >= _RELEASE_FROM
            if not _plan_walk(walk, header, header.ndim - (role == ROWS), shape):
                return MISSHAPEN
            span = span if _lies_flat(record_at(program, STEP, j), walk) else TILE

    thread = release_gil() if long_rows or stop - start >= _RELEASE_FROM else 0
    pace = TILE if long_rows and not pace else pace
    raised, part = False, plan.lanes if long_rows or pace < TILE else pace
    checked = latest = nanoseconds() if pace and stop - start > part else 0
    for index in range(start, stop, span):
        count = minimum(span, stop - index)
        for j in range(steps - 1, -1, -1):  # outputs first, so that noise can prefetch one
            step, walk = record_at(program, STEP, j), record_at(walks, _WALK, j)
            if step.role == NOISE:
                lanes = walk.buffer + 8 * TILE  # the half of the buffer that noise leaves free
                if index % BLOCK == 0:
                    state = array_at(lanes, np.uint64), key, j, index // BLOCK
                    over_lanes(WIDTH if count <= WIDTH else LANES, _seed_lane, state)
                call_address(step.stage, (lanes, walk.buffer, count, frame[2 * steps - 2]))
            elif step.role >= INPUT:
                frame[2 * j] = _supply(step, walk, index, count, start, stop)
        done = 0
        while done < count:
            some = minimum(part, count - done) if checked else count
            raised |= call_address(stage, (frame_address, some, index + done, call_words))
            if checked:
                before, latest = latest, nanoseconds()
                part = minimum(2 * part, pace) if latest - before < _PART_TIME else part // 4
                part = maximum(part & -plan.lanes, plan.lanes)
                if latest - checked > _CHECKPOINT_TIME:
                    propagate_if(not _passes(plan.known.checkpoint, thread))
                    checked = latest = nanoseconds()
            done += some
            if some < count:
                _advance(frame, program, steps, some if done < count else some - count)
        for j in range(steps):
            step, walk = record_at(program, STEP, j), record_at(walks, _WALK, j)
            if step.role == OUTPUT and frame[2 * j] == walk.buffer:
                _move(step, walk, index, count)
    if thread:
        acquire_gil(thread)
    return OUT_OF_BOUNDS if raised else DONE


def drive_one(address: int, inputs: Object, parts: Object) -> Object:
    """One element, from a tuple of Python numbers: a NumPy scalar, or a tuple of several floats.

    A draw claims a call from the `parts` of a `Key`, as that would itself. The result is None, and
    nothing has changed, if some number is of another type or if a draw has no value.
    """
    plan, numbers = record_at(address, PLAN, 0), id_of(inputs)
    first = plan.steps - plan.outputs
    sources = first - tuple_size(numbers)
    frame_address, tiles = stack_space(plan.steps * 16), stack_space(plan.steps * 8)
    frame, words = array_at(frame_address, np.int64), array_at(tiles, np.int64)
    for j in range(sources, first):
        step, number = record_at(plan.program, STEP, j), tuple_item(numbers, j - sources)
        if not (step.role == INTEGER or is_a_double(number, plan.known)):
            return returned(shared(plan.known.none))
        words[j] = _bits(number, step.role)
        frame[2 * j] = tiles + 8 * j if step.itemsize else words[j]
    call_words, lanes = stack_space(32), stack_space(16 * LANES)
    noise, key, claim = stack_space(sources * 16 * LANES), NO_CALL, 0
    if sources:
        if list_size(tuple_item(id_of(parts), 4)):  # a call that failed waits to be claimed again
            return returned(shared(plan.known.none))
        claim = made(next_item(tuple_item(id_of(parts), 2)))
        k0, k1 = int_bits(tuple_item(id_of(parts), 0)), int_bits(tuple_item(id_of(parts), 1))
        key = k0, k1, int_bits(claim), 0
    for j in range(4):
        array_at(call_words, np.int64)[j] = key[j]
    for j in range(sources):
        frame[2 * j] = noise + j * 16 * LANES
        _seed_lane(0, (array_at(lanes, np.uint64), key, j, 0))
        call_address(record_at(plan.program, STEP, j).stage, (lanes, frame[2 * j], 1, tiles))
    for j in range(first, plan.steps):
        frame[2 * j] = tiles + 8 * j
    if call_address(plan.stage, (frame_address, 1, 0, call_words)):
        raise IndexError(BOUNDS_FAILED)
    reals = array_at(tiles + 8 * first, np.float64)
    if plan.outputs > 1:
        results = made(new_tuple(plan.outputs))
        for j in range(plan.outputs):
            set_item(results, j, made(new_float(reals[j])))
        return returned(results)
    is_real = plan.result == plan.known.float64
    failed = sources > 0 and (reals[0] != reals[0] if is_real else words[first] == NO_DRAW)
    if failed:
        append(tuple_item(id_of(parts), 4), claim)
    drop_reference(claim)
    return returned(shared(plan.known.none) if failed else numpy_scalar(plan.result, words[first]))
