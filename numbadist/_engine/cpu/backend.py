"""Assemble an operation's stages into a program, and run it."""

from __future__ import annotations

import contextlib
import functools
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from numbadist._cached import cached_property
from numbadist._compiler import lanes
from numbadist._compiler.jit import calls_a_routine
from numbadist._compiler.native import address_of, entry_of
from numbadist._engine.backend import NO_CALL, Array, Backend, Operand, Shape, total_dtype
from numbadist._engine.cpu import driver, interrupts, moves, stages, threads
from numbadist._engine.operation import Operation, Slot
from numbadist._float_mode import default_mode, is_default_mode
from numbadist._rng.layout import BLOCK, Call

# Each piece of a sum has its own totals. These bound the pieces, and the memory of all the totals.
_MOST_PIECES, _SHORTEST_PIECE, _MOST_TOTALS = 64, 8 * BLOCK, 2**18
_SERIES_PACE = 64
_LOCKSTEP_FROM = 2**15  # elements, over all calls so far
_ENTRIES_PER_ELEMENT = 16  # so that long rows count for more
_LONGEST_IN_LOCKSTEP = 2**22  # Ctrl-C waits for a whole vector of rows
_NUMBERS = float, int, bool
_lockstep_failures: list[str] = []
REPEATED = object()
"""The dtype of a Python number that stands in for an array of 64-bit items, in the same kernel."""


def _mover(build: Callable[..., stages.Stage], *dtypes: np.dtype) -> int:
    dtypes = tuple(np.dtype(np.uint8) if dtype.kind == "b" else dtype for dtype in dtypes)
    return address_of(".".join([build.__name__, *map(str, dtypes)]), lambda: build(*dtypes))


def _input_step(slot: Slot, stored: Any) -> tuple[int, int, int, bool]:
    if stored is None or stored is REPEATED:
        role = driver.INTEGER if slot.dtype.kind in "iu" else driver.FLOAT
        return role, 0, 0 if stored is None else 8, False
    if slot.row:
        if stored.itemsize != slot.dtype.itemsize:
            raise TypeError(f"a kernel takes rows of {slot.dtype}, got {stored}")
        return driver.ROWS, _mover(moves.locate_stage), 8, False
    gather = _mover(moves.gather_stage, stored, slot.dtype)
    return driver.INPUT, gather, slot.dtype.itemsize, stored == slot.dtype


def _output_step(used: np.dtype, stored: np.dtype, summed: bool) -> tuple[int, int, int, bool]:
    move = _mover(moves.add_stage if summed else moves.scatter_stage, stored, used)
    return driver.OUTPUT, move, used.itemsize, stored == used and not summed


def _pace(operation: Operation) -> int:
    """The most elements between two looks at the clock, or 0 if only a long row is slow."""
    if calls_a_routine(operation.first):
        return _SERIES_PACE
    slow_second = operation.second is not None and calls_a_routine(operation.second)
    return stages.TILE if slow_second else 0


def _warn_once_of_lockstep(error: Exception) -> None:
    _lockstep_failures.append(repr(error))
    if len(_lockstep_failures) == 1:
        warnings.warn(
            "numbadist could not vectorise a series with this version of LLVM. Results are the "
            f"same, but some are slower. Please report this: {repr(error)[:500]}",
            RuntimeWarning,
            stacklevel=2,
        )


class Program:
    """An operation, compiled for its operands' dtypes. None is the dtype of a Python number."""

    def __init__(
        self, operation: Operation, dtypes: tuple[Any, ...], summed: tuple[bool, ...] = ()
    ) -> None:
        inputs, outputs = dtypes[: len(operation.inputs)], dtypes[len(operation.inputs) :]
        steps = []
        for source in operation.noise:
            name = f"noise.{source.name}"
            fill = address_of(name, functools.partial(stages.noise_stage, name, source))
            steps.append((driver.NOISE, fill, source.dtype.itemsize, False))
        steps += map(_input_step, operation.inputs, inputs)
        steps += map(_output_step, operation.outputs, outputs, summed or [False] * len(outputs))
        self._steps, self._plans = np.array(steps, driver.STEP), np.zeros(2, driver.PLAN)
        self.dtype = operation.outputs[0]
        self._operation, self._numbers = operation, tuple(dtype is None for dtype in inputs)
        self._pace, self._elements = _pace(operation), 0
        self._rows = [j for j, slot in enumerate(operation.inputs) if slot.row]
        self._has_lockstep = operation.loops or (self._pace == _SERIES_PACE and not self._rows)
        # Without noise a step may start anywhere, which matters when each element is a long row.
        self.grain = 64 if self._rows and not operation.noise else BLOCK

    def _compiled(self, lockstep: bool) -> int:
        operation, numbers = self._operation, self._numbers
        kinds = "".join("n" if number else "a" for number in numbers)
        name = f"{operation.name}.{kinds}{'.lockstep' * lockstep}"
        stage = address_of(name, lambda: stages.operation_stage(name, operation, numbers, lockstep))
        steps, plan = (self._steps.ctypes.data, self._steps.size), self._plans[int(lockstep), ...]
        span, width = stages.TILE if operation.second else BLOCK, lanes.WIDTH if lockstep else 1
        plan[...] = stage, *steps, span, width, self._pace, id(interrupts.checkpoint)
        return plan.ctypes.data

    @cached_property
    def _drive(self) -> Callable[..., int]:
        return entry_of("drive", lambda: driver.drive)

    @cached_property
    def _drive_one(self) -> Callable[[int, int], float]:
        return entry_of("drive_one", lambda: driver.drive_one)

    def on_numbers(self, numbers: int) -> float:
        """From the id of a tuple of Python numbers to the one float64 output."""
        if is_default_mode():  # a test is quicker than a `with`
            return self._drive_one(self._plainly, numbers)
        with default_mode():
            return self._drive_one(self._plainly, numbers)

    @cached_property
    def _plainly(self) -> int:
        return self._compiled(False)

    @cached_property
    def _in_lockstep(self) -> int:
        try:
            return self._compiled(True)
        except Exception as error:  # a later LLVM may spell something in a way that we misread
            plan = self._in_lockstep = self._plainly
            _warn_once_of_lockstep(error)
            return plan

    def plan_for(self, size: int, operands: tuple[Any, ...]) -> int:
        """Both kernels give the same bits. The faster takes longer to compile, so it is earned."""
        if not self._has_lockstep or size < lanes.WIDTH:
            return self._plainly
        entries = max([operands[j].shape[-1] for j in self._rows], default=0)
        if entries > _LONGEST_IN_LOCKSTEP:
            return self._plainly
        self._elements += size * max(entries // _ENTRIES_PER_ELEMENT, 1)
        return self._in_lockstep if self._elements >= _LOCKSTEP_FROM else self._plainly

    def run_whole(self, shape: Shape, operands: tuple[Operand, ...], call: Call, size: int) -> None:
        """For work too small to share among threads."""
        plan = self.plan_for(size, operands) if self._has_lockstep else self._plainly
        self.run(plan, shape, operands, call, 0, size)

    def run(
        self, plan: int, shape: Shape, operands: tuple[Any, ...], call: Call, start: int, stop: int
    ) -> None:
        """Compute the elements from start to stop, on this thread."""
        if not is_default_mode():
            with default_mode():
                return self.run(plan, shape, operands, call, start, stop)
        if fault := self._drive(plan, id(shape), id(operands), id(call), start, stop):
            raise _error(fault)


program_for = functools.cache(Program)


def _readable(operands: tuple[Any, ...]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Operands as arrays and Python numbers, as the driver reads no other, and their dtypes."""
    dtypes: list[Any] = []
    for x in operands:
        if isinstance(x, np.ndarray):
            dtypes.append(x.dtype)
        elif type(x) in _NUMBERS:
            dtypes.append(None)
        else:
            return _readable(tuple([y if type(y) in _NUMBERS else np.asarray(y) for y in operands]))
    return operands, tuple(dtypes)


def _error(fault: int) -> Exception:
    if fault == driver.MISSHAPEN:
        return ValueError("an array has changed its shape since numbadist was given it")
    return IndexError(driver.BOUNDS_FAILED)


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
        operands, dtypes = _readable(operands)
        program, size = program_for(operation, dtypes), operands[-1].size
        if size <= program.grain:
            return program.run_whole(shape, operands, call, size)
        plan = program.plan_for(size, operands)

        def work(piece: int, start: int, stop: int) -> None:
            program.run(plan, shape, operands, call, start, stop)

        threads.share(work, (0, size), program.grain, recut=True)

    def sum(
        self,
        operation: Operation,
        inputs: tuple[Operand, ...],
        shape: Shape,
        targets: list[Shape],
        call: Call = NO_CALL,
    ) -> list[Array]:
        size, sizes = math.prod(shape), list(map(math.prod, targets))
        summed = tuple([own != size for own in sizes])
        largest = max([own for own in sizes if own != size], default=1)
        count = max(min(size // _SHORTEST_PIECE, _MOST_PIECES, _MOST_TOTALS // max(largest, 1)), 1)
        outputs = [
            np.zeros((count, *target), total_dtype(dtype)) if adds else np.empty(target, dtype)
            for target, dtype, adds in zip(targets, operation.outputs, summed, strict=True)
        ]
        inputs, dtypes = _readable(inputs)
        program = program_for(operation, (*dtypes, *[out.dtype for out in outputs]), summed)
        plan = program.plan_for(size, inputs)

        def work(piece: int, start: int, stop: int) -> None:
            pairs = zip(outputs, summed, strict=True)
            operands = (*inputs, *[out[piece, ...] if adds else out for out, adds in pairs])
            program.run(plan, shape, operands, call, start, stop)

        if size <= BLOCK:
            work(0, 0, size)
        else:
            threads.share(work, threads.even_pieces(size, count), BLOCK)
        results = zip(outputs, summed, strict=True)
        if count == 1:
            return [out[0, ...] if adds else out for out, adds in results]
        with default_mode(), np.errstate(all="ignore"):
            return [np.asarray(out.sum(axis=0)) if adds else out for out, adds in results]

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
