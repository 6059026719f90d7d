"""What the driver and its stages do, done by NumPy with nothing compiled."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from numbadist._engine.backend import Array, Shape, wrap_to_int64
from numbadist._engine.cpu.stages import TILE
from numbadist._engine.emit import lacks_a_value
from numbadist._engine.operation import Operation, Slot
from numbadist._interpreter.branches import Passes
from numbadist._interpreter.functions import translated
from numbadist._interpreter.numbers import Number, cast, number
from numbadist._interpreter.rows import Row
from numbadist._rng.layout import BLOCK, LANES, Call, lane_state, side_state
from numbadist._rng.noise import Source
from numbadist._rng.xoroshiro import local_stream, step


class Misshapen(ValueError):
    def __init__(self, *_: object) -> None:
        super().__init__("an array has changed its shape since numbadist was given it")


def interpret(
    operation: Operation,
    summed: tuple[bool, ...],
    shape: Shape,
    operands: tuple[Any, ...],
    call: Call,
    elements: range,
    passes: Passes,
) -> None:
    """Compute these elements of the flat index. With noise, the first must start a block."""
    if not elements:
        return
    flat, count = np.arange(elements.start, elements.stop), len(operation.inputs)
    position, key = np.unravel_index(flat, shape) if shape else (), tuple(map(number, call))
    is_row = [slot.row for slot in operation.inputs] + [False] * len(operation.outputs)
    places = [_place(x, row, shape, position) for x, row in zip(operands, is_row, strict=True)]
    with np.errstate(all="ignore"):
        readers = list(map(_reader, operation.inputs, operands, places))
        noise = [_noise(source, j, key, elements) for j, source in enumerate(operation.noise)]
        results = [np.empty(flat.size, dtype) for dtype in operation.outputs]

        def apply(function: Any, some: Any, *stream: object) -> None:
            own = (read(some) for read in readers)
            groups = [tuple([next(own) for _ in group]) for group in operation.groups]
            outputs = translated(function)(*stream, tuple(number(z[some]) for z in noise), *groups)
            for result, output in zip(results, outputs, strict=True):
                result[some] = cast(output, result.dtype.type).data

        def finish(some: Any) -> None:
            state = translated(side_state)(key, number(flat[some]))
            apply(operation.second, some, translated(local_stream)(state))

        passes.over(np.arange(flat.size), lambda some: apply(operation.first, some))
        if operation.second is not None:
            passes.over(np.flatnonzero(lacks_a_value(results[0])), finish)
        for out, place, result, adds in zip(
            operands[count:], places[count:], results, summed, strict=True
        ):
            if adds:
                _add(out, place, result.astype(out.dtype), _run_of(out, shape), flat)
            else:
                (out.view(np.uint8) if out.dtype == bool else out)[place] = (
                    result if any(map(np.ndim, place)) else result[0]
                )


def _place(
    operand: Any, is_row: bool, shape: Shape, position: tuple[Array, ...]
) -> tuple[Any, ...]:
    """For each axis of an operand, each element's index, or the 0 that they all share."""
    own = operand.shape[: operand.ndim - is_row] if isinstance(operand, np.ndarray) else ()
    place: list[Any] = [0] * len(own)
    for axis in range(-min(len(own), len(shape)), 0):
        if own[axis] != 1:
            if own[axis] < shape[axis]:
                raise Misshapen
            place[axis] = position[axis]
    return tuple(place)


def _reader(slot: Slot, operand: Any, place: tuple[Any, ...]) -> Callable[[Any], Number | Row]:
    """The function from some of the elements to their input."""
    if slot.row:
        rows = operand.view(slot.dtype)
        return lambda some: Row(rows, tuple([i if type(i) is int else i[some] for i in place]))
    if isinstance(operand, np.ndarray):
        given = operand[place]
    else:
        given = np.int64(wrap_to_int64(operand)) if slot.dtype.kind in "iu" else np.float64(operand)
    values = given.astype(slot.dtype)
    return lambda some: number(values[some] if values.ndim else values)


def _noise(source: Source, purpose: int, key: tuple[Number, ...], elements: range) -> Array:
    """Each lane of each block takes a step, or two, for each pair of its elements."""
    blocks = np.arange(elements.start // BLOCK, -(-elements.stop // BLOCK))
    lanes = number(np.arange(LANES))
    s0, s1 = translated(lane_state)(key, purpose, number(blocks[:, None, None]), lanes)
    words = []
    for _ in range(-(-min(len(elements), BLOCK) // (2 * LANES)) * source.words):
        word, s0, s1 = translated(step)(s0, s1)
        words.append(word.data)
    firsts, seconds = (np.hstack(words[k :: source.words]) for k in (0, source.words - 1))
    pairs = translated(source.pair)(number(firsts), number(seconds))
    variates = np.stack([cast(half, source.dtype.type).data for half in pairs], axis=-2)
    return variates.ravel()[: len(elements)]


def _run_of(totals: Array, shape: Shape) -> int:
    """How many elements in a row go to one total."""
    run = 1
    for own, length in zip(
        reversed((1,) * len(shape) + totals.shape), reversed(shape), strict=False
    ):
        if own != 1:
            break
        run *= length
    return run


def _add(totals: Array, place: tuple[Any, ...], values: Array, run: int, flat: Array) -> None:
    """Rounding depends on the order of a sum, so this keeps to that of `add_stage`."""
    index = np.broadcast_to(np.ravel_multi_index(place, totals.shape) if place else 0, flat.shape)
    if run > 1:
        starts = np.flatnonzero((flat % run == 0) | (flat % TILE == 0))
        lengths, sums = np.diff(starts, append=flat.size), np.zeros(starts.size, values.dtype)
        for length in set(lengths.tolist()):
            alike = lengths == length
            sums[alike] = sum(_terms(values[starts[alike] + np.arange(length)[:, None]]))
        index, values = index[starts], sums
    np.add.at(totals.reshape(-1), index, values)


def _terms(values: Array) -> Iterator[Array]:
    """Along the first axis: whole vectors as eight partial sums, and then the other values."""
    if whole := len(values) & -LANES:
        lanes = sum(values[i : i + LANES] for i in range(0, whole, LANES))
        yield from (lanes[:8] + lanes[8:16]) + (lanes[16:24] + lanes[24:])  # type: ignore[index]
    yield from values[whole:]
