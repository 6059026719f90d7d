"""The CPU as a device: each call is a program, run on as many threads as it repays."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbadist._engine.backend import NO_CALL, Array, Backend, Operand, Shape, total_dtype
from numbadist._engine.cpu import threads
from numbadist._engine.cpu.program import program_for
from numbadist._engine.operation import Operation
from numbadist._float_mode import default_mode
from numbadist._rng.layout import BLOCK, Call

# Each piece of a sum has its own totals. These bound the pieces, and the memory of all the totals.
_MOST_PIECES, _SHORTEST_PIECE, _MOST_TOTALS = 64, 8 * BLOCK, 2**18
_NUMBERS = float, int, bool


def readable(operands: tuple[Any, ...]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Operands as arrays and Python numbers, as the driver reads no other, and their dtypes."""
    dtypes: list[Any] = []
    for x in operands:
        if isinstance(x, np.ndarray):
            dtypes.append(x.dtype)
        elif type(x) in _NUMBERS:
            dtypes.append(None)
        else:
            return readable(tuple([y if type(y) in _NUMBERS else np.asarray(y) for y in operands]))
    return operands, tuple(dtypes)


class Sum:
    """An operation whose outputs are summed to their targets, for inputs of these dtypes."""

    def __init__(
        self, operation: Operation, dtypes: tuple[Any, ...], shape: Shape, targets: Sequence[Shape]
    ) -> None:
        size, sizes = math.prod(shape), list(map(math.prod, targets))
        summed = tuple([own != size for own in sizes])
        largest = max([own for own in sizes if own != size], default=1)
        count = max(min(size // _SHORTEST_PIECE, _MOST_PIECES, _MOST_TOTALS // max(largest, 1)), 1)
        self._shape, self._size, self._pieces, self._summed = shape, size, count, summed
        pieces = (count,) if count > 1 else ()
        self._outputs = [
            (np.zeros, pieces + target, total_dtype(dtype)) if adds else (np.empty, target, dtype)
            for target, dtype, adds in zip(targets, operation.outputs, summed, strict=True)
        ]
        dtypes += tuple([dtype for _, _, dtype in self._outputs])
        self._program = program_for(operation, dtypes, summed)

    def __call__(self, inputs: tuple[Operand, ...], call: Call) -> list[Array]:
        program, shape, size, outputs = self._program, self._shape, self._size, []
        for make, target, dtype in self._outputs:  # a comprehension would take longer
            outputs.append(make(target, dtype))
        if self._pieces == 1:
            program.run_whole(shape, (*inputs, *outputs), call, size)
            return outputs
        pairs, plan = list(zip(outputs, self._summed, strict=True)), program.plan_for(size, inputs)

        def work(piece: int, start: int, stop: int) -> None:
            operands = (*inputs, *[out[piece, ...] if adds else out for out, adds in pairs])
            program.run(plan, shape, operands, call, start, stop)

        threads.share(work, threads.even_pieces(size, self._pieces), BLOCK)
        with default_mode(), np.errstate(all="ignore"):
            return [np.asarray(out.sum(axis=0)) if adds else out for out, adds in pairs]


_sum_for = functools.lru_cache(1024)(Sum)


class CpuBackend:
    name = "cpu"

    def empty(self, shape: Shape, dtype: np.dtype) -> Array:
        return np.empty(shape, dtype)

    def selected(self) -> contextlib.AbstractContextManager[None]:
        return default_mode()

    def put(self, array: Any) -> Array:
        return array if isinstance(array, np.ndarray) else array.get()

    def records(self, words: Array, dtype: np.dtype) -> Array:
        return words.view(dtype)

    def map(
        self,
        operation: Operation,
        operands: tuple[Any, ...],
        shape: Shape,
        call: Call = NO_CALL,
    ) -> None:
        operands, dtypes = readable(operands)
        program_for(operation, dtypes).run_whole(shape, operands, call, operands[-1].size)

    def sum(
        self,
        operation: Operation,
        inputs: tuple[Operand, ...],
        shape: Shape,
        targets: list[Shape],
        call: Call = NO_CALL,
    ) -> list[Array]:
        inputs, dtypes = readable(inputs)
        return _sum_for(operation, dtypes, shape, tuple(targets))(inputs, call)

    def tally(self, labels: Array, weights: Array, target: Shape) -> Array:
        totals, bins = np.zeros(target), target[-1]
        offsets = np.arange(0, totals.size, bins).reshape(target[:-1])
        flags: Any = ["external_loop", "buffered", "zerosize_ok"]
        operands, kinds = (labels, weights, offsets), (float, float, np.intp)
        with default_mode(), np.errstate(all="ignore"):
            for label, weight, offset in np.nditer(operands, flags, op_dtypes=kinds):
                unknown = np.isnan(label) & (weight != 0)
                label, weight = np.where(unknown, 0, label), np.where(unknown, np.nan, weight)
                kept = (label >= 0) & (label < bins) & (label == np.floor(label))
                positions = offset[kept] + label[kept].astype(np.intp)
                np.add.at(totals.reshape(-1), positions, weight[kept])
        return totals


CPU: Backend = CpuBackend()
