"""Assemble an operation's stages into a program, and run it."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from numbadist._cached import cached_property
from numbadist._compiler import lanes
from numbadist._compiler.jit import calls_a_routine
from numbadist._compiler.native import address_of, entry_of, is_compiled
from numbadist._engine.backend import NO_CALL, Shape
from numbadist._engine.cpu import driver, earning, moves, stages, threads
from numbadist._engine.cpu.interpreted import Misshapen, interpret
from numbadist._engine.cpu.objects import KNOWN_IDS
from numbadist._engine.emit import lacks_a_value
from numbadist._engine.operation import Operation, Slot
from numbadist._float_mode import default_mode, is_default_mode
from numbadist._interpreter.branches import OutOfTime, Passes
from numbadist._rng.keys import DEFAULT_KEY, Key
from numbadist._rng.layout import BLOCK, Call
from numbadist._rng.noise import Source

_SERIES_PACE = 64
_LOCKSTEP_FROM = 2**15  # elements, over all calls so far
_ENTRIES_PER_ELEMENT = 16  # so that long rows count for more
_LONGEST_IN_LOCKSTEP = 2**22  # Ctrl-C waits for a whole vector of rows
_failures: list[str] = []
REPEATED = object()
"""The dtype of a Python number that stands in for an array of 64-bit items, in the same kernel."""
INTERPRETED = 0
"""The plan that needs nothing compiled. Any other is an address."""


class _Stage(NamedTuple):
    name: str
    build: Callable[[], stages.Stage]


class _Step(NamedTuple):
    """A record of `driver.STEP`, whose stage may be yet to be compiled."""

    role: int
    stage: _Stage | None
    itemsize: int
    in_place: bool = False

    def record(self) -> tuple[int, int, int, bool]:
        return self.role, address_of(*self.stage) if self.stage else 0, *self[2:]


def _mover(build: Callable[..., stages.Stage], *dtypes: np.dtype) -> _Stage:
    dtypes = tuple(np.dtype(np.uint8) if dtype.kind == "b" else dtype for dtype in dtypes)
    return _Stage(".".join([build.__name__, *map(str, dtypes)]), lambda: build(*dtypes))


def _noise_step(source: Source) -> _Step:
    name = f"noise.{source.name}"
    fill = _Stage(name, lambda: stages.noise_stage(name, source))
    return _Step(driver.NOISE, fill, source.dtype.itemsize)


def _input_step(slot: Slot, stored: Any) -> _Step:
    if stored is None or stored is REPEATED:
        role = driver.INTEGER if slot.dtype.kind in "iu" else driver.FLOAT
        return _Step(role, None, 0 if stored is None else 8)
    if slot.row:
        if stored.itemsize != slot.dtype.itemsize:
            raise TypeError(f"a kernel takes rows of {slot.dtype}, got {stored}")
        return _Step(driver.ROWS, _mover(moves.locate_stage), 8)
    gather = _mover(moves.gather_stage, stored, slot.dtype)
    return _Step(driver.INPUT, gather, slot.dtype.itemsize, stored == slot.dtype)


def _output_step(used: np.dtype, stored: np.dtype, summed: bool) -> _Step:
    move = _mover(moves.add_stage if summed else moves.scatter_stage, stored, used)
    return _Step(driver.OUTPUT, move, used.itemsize, stored == used and not summed)


def _pace(operation: Operation) -> int:
    """The most elements between two looks at the clock, or 0 if only a long row is slow."""
    if calls_a_routine(operation.first):
        return _SERIES_PACE
    slow_second = operation.second is not None and calls_a_routine(operation.second)
    return stages.TILE if slow_second else 0


def _warn_once(task: str, error: Exception) -> None:
    _failures.append(repr(error))
    if len(_failures) == 1:
        warnings.warn(
            f"numbadist could not {task}. Results are the same, but some are slower. Please "
            f"report this: {repr(error)[:500]}",
            RuntimeWarning,
            stacklevel=2,
        )


class Program:
    """An operation, for its operands' dtypes. None is the dtype of a Python number.

    It has up to three plans, which give the same bits: the interpreter, a kernel, and for a series
    a kernel in lockstep. Each is faster than the last but takes longer to get, and so is earned.
    """

    _drive_one: Callable[[int, tuple[Any, ...], object], Any]
    _kernel_plan = _plan_for_one = INTERPRETED
    """The plain kernel's plan once it is compiled: for arrays, and for `on_numbers`."""

    def __init__(
        self, operation: Operation, dtypes: tuple[Any, ...], summed: tuple[bool, ...] = ()
    ) -> None:
        inputs, outputs = dtypes[: len(operation.inputs)], dtypes[len(operation.inputs) :]
        self._summed = summed or (False,) * len(outputs)
        self._steps = [
            *map(_noise_step, operation.noise),
            *map(_input_step, operation.inputs, inputs),
            *map(_output_step, operation.outputs, outputs, self._summed),
        ]
        self._plans = np.zeros(2, driver.PLAN)
        self.dtype = operation.outputs[0]
        self._operation, self._numbers = operation, tuple(dtype is None for dtype in inputs)
        self._pace, self._elements, self._account = _pace(operation), 0, earning.Account()
        self._rows = [j for j, slot in enumerate(operation.inputs) if slot.row]
        self._has_lockstep = operation.loops or (self._pace == _SERIES_PACE and not self._rows)
        # Without noise or a sum, a step may start anywhere, which matters for long rows.
        self._grain = 64 if self._rows and not (operation.noise or any(summed)) else BLOCK
        self._seconds_each, self._timed_plan, self._timed_entries = 0.0, INTERPRETED, 0
        """An element's time in the last large call, which had this plan and rows this long."""

    # Plans

    def _stage(self, lockstep: bool) -> _Stage:
        operation, numbers = self._operation, self._numbers
        kinds = "".join("n" if number else "a" for number in numbers)
        name = f"{operation.name}.{kinds}{'.lockstep' * lockstep}"
        return _Stage(name, lambda: stages.operation_stage(name, operation, numbers, lockstep))

    @cached_property
    def _records(self) -> np.ndarray:
        return np.array([step.record() for step in self._steps], driver.STEP)

    def _compiled(self, lockstep: bool) -> int:
        stage, plan = address_of(*self._stage(lockstep)), self._plans[int(lockstep), ...]
        steps = self._records.ctypes.data, self._records.size
        ending = len(self._summed), id(self.dtype.type), KNOWN_IDS
        plan[...] = stage, *steps, lanes.WIDTH if lockstep else 1, self._pace, *ending
        return plan.ctypes.data

    @cached_property
    def _drive(self) -> Callable[..., int]:
        return entry_of("drive", lambda: driver.drive)

    @cached_property
    def _plainly(self) -> int:
        self._kernel_plan = plan = self._compiled(False)
        return plan

    @cached_property
    def _in_lockstep(self) -> int:
        try:
            return self._compiled(True)
        except Exception as error:  # a later LLVM may spell something in a way that we misread
            plan = self._in_lockstep = self._plainly
            _warn_once("vectorise a series with this version of LLVM", error)
            return plan

    @cached_property
    def _was_compiled(self) -> bool:
        needed = [self._stage(False), *(step.stage for step in self._steps)]
        return all(is_compiled(stage.name) for stage in needed if stage)

    def _has_earned(self, size: int, entry: str) -> bool:
        if earning.is_jit_disabled():
            return False
        return (self._was_compiled and is_compiled(entry)) or self._account.has_earned(size)

    def plan_for(self, size: int, operands: tuple[Any, ...]) -> int:
        if size > earning.MOST_ELEMENTS:
            earning.Account.large_calls += 1
        entries = max([operands[j].shape[-1] for j in self._rows]) if self._rows else 0
        if not self._kernel_plan:
            work = max(size, entries, *[operands[j].size // 4 for j in self._rows])
            if not self._has_earned(work, "drive"):
                return INTERPRETED
        if not self._has_lockstep or size < lanes.WIDTH or entries > _LONGEST_IN_LOCKSTEP:
            return self._plainly
        self._elements += size * max(entries // _ENTRIES_PER_ELEMENT, 1)
        return self._in_lockstep if self._elements >= _LOCKSTEP_FROM else self._plainly

    # Runs

    def run_whole(self, shape: Shape, operands: tuple[Any, ...], call: Call, size: int) -> None:
        """Compute every element. Unless there is a sum, threads may share them."""
        if size <= self._grain:
            plan = self._kernel_plan
            if not plan or (self._has_lockstep and size >= lanes.WIDTH):
                plan = self.plan_for(size, operands)
            if not (plan and is_default_mode()):
                return self.run(plan, shape, operands, call, 0, size)
            if fault := self._drive(plan, shape, operands, call, 0, size):  # `run`, less a call
                raise _error(fault)
            return None
        plan = self.plan_for(size, operands)
        entries = max([operands[j].shape[-1] for j in self._rows] + [1])
        is_steady = plan == self._timed_plan and entries == self._timed_entries
        seconds_each = self._seconds_each if is_steady else 0.0
        began, threads_used = perf_counter(), 1
        if seconds_each and not threads.repays_a_thread(size * seconds_each):
            self.run(plan, shape, operands, call, 0, size)
        else:

            def work(piece: int, start: int, stop: int) -> None:
                self.run(plan, shape, operands, call, start, stop)

            # The time of a series depends on the values, so threads wait for a first step of it.
            known, recut = 0.0 if self._pace else seconds_each, not any(self._summed)
            threads_used = threads.share(work, (0, size), self._grain, recut, known)
        latest = (perf_counter() - began) * threads_used / size
        # A call that was held up by something else must not set the pace of the next.
        is_even = seconds_each and not self._pace
        self._seconds_each = min(latest, 2 * seconds_each) if is_even else latest
        self._timed_plan, self._timed_entries = plan, entries

    def run(
        self, plan: int, shape: Shape, operands: tuple[Any, ...], call: Call, start: int, stop: int
    ) -> None:
        """Compute the elements from start to stop, on this thread."""
        if not is_default_mode():
            with default_mode():
                return self.run(plan, shape, operands, call, start, stop)
        if plan == INTERPRETED and self._interprets(shape, operands, call, range(start, stop)):
            return None
        plan = plan or self._plainly
        if fault := self._drive(plan, shape, operands, call, start, stop):
            raise _error(fault)

    def _interprets(
        self, shape: Shape, operands: tuple[Any, ...], call: Call, elements: range
    ) -> bool:
        """False, with nothing changed, if the kernel had better do it."""
        passes, began = Passes(self._account.seconds_left), perf_counter()
        try:
            interpret(self._operation, self._summed, shape, operands, call, elements, passes)
        except Exception as error:
            if isinstance(error, Misshapen | MemoryError) or earning.is_jit_disabled():
                raise
            passes.undo()
            if not isinstance(error, OutOfTime):
                _warn_once(f"interpret {self._operation.name}", error)
            return False
        finally:
            self._account.seconds += perf_counter() - began
        return True

    def on_numbers(self, numbers: tuple[Any, ...], key: Key = DEFAULT_KEY) -> Any:
        """Where each input is a number: a 64-bit NumPy scalar, or a tuple of several floats.

        A draw takes a call of the key. None, with nothing changed, asks for the usual way, as when
        what should be a float is not, or a draw has no value.
        """
        if self._plan_for_one and is_default_mode():
            return self._drive_one(self._plan_for_one, numbers, key._parts)
        with default_mode():
            if self._plan_for_one or self._has_earned(1, "drive_one"):
                self._drive_one = entry_of("drive_one", lambda: driver.drive_one)
                self._plan_for_one = self._plainly
                return self._drive_one(self._plan_for_one, numbers, key._parts)
            slots = zip(self._operation.inputs, numbers, strict=True)
            if not all(slot.dtype.kind in "iu" or _is_a_double(x) for slot, x in slots):
                return None
            results = [np.empty((), dtype) for dtype in self._operation.outputs]
            undo, call = key.mark(), key.claim() if self._operation.noise else NO_CALL
            self.run(INTERPRETED, (), (*numbers, *results), call, 0, 1)
            if self._operation.noise and lacks_a_value(results[0]):
                return undo([call])
            return tuple(map(float, results)) if len(results) > 1 else results[0][()]


program_for = functools.cache(Program)


def _is_a_double(x: Any) -> bool:
    return type(x) in (float, np.float64) or (type(x) is int and abs(x) <= 2**53)


def _error(fault: int) -> Exception:
    return Misshapen() if fault == driver.MISSHAPEN else IndexError(driver.BOUNDS_FAILED)
