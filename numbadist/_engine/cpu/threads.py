"""Share a range of elements among threads, in steps short enough for Ctrl-C.

Numba's own threading layers are unsafe under fork or unsafe under threads, so this is a plain
pool running kernels that release the GIL.
"""

from __future__ import annotations

import contextlib
import functools
import operator
import os
from collections import deque
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from threading import RLock, Thread
from time import perf_counter

import numba
from numba.core import entrypoints

from numbadist._compiler.shield import is_importing
from numbadist._engine.cpu.interrupts import Job, checkpoint, running
from numbadist._float_mode import default_mode
from numbadist._rng.layout import BLOCK

Work = Callable[[int, int, int], None]
"""Computes the elements from start to stop of one piece: (piece, start, stop)."""

_STEP_SECONDS = 0.02
_WORTH_A_THREAD_SECONDS = 1e-4


def _default_threads() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    chosen = "NUMBA_NUM_THREADS" in os.environ
    return numba.config.NUMBA_NUM_THREADS if chosen else usable or 1


_threads = _default_threads()


class _Pool:
    """Daemon threads. An executor's would delay Python's exit until a daemon's call had ended."""

    def __init__(self) -> None:
        self.tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self.size = 0

    def submit(self, tasks: list[Callable[[], None]]) -> None:
        with contextlib.suppress(RuntimeError):  # with no thread to be had, the caller works alone
            while self.size < _threads - 1:
                Thread(target=self._serve, name=f"numbadist-{self.size}", daemon=True).start()
                self.size += 1
        for task in tasks[: self.size]:
            self.tasks.put(task)

    def _serve(self) -> None:
        with default_mode():  # a thread starts in the mode of the one that made it
            while task := self.tasks.get():
                task()
                del task  # and with it the caller's arrays
        self.tasks.put(None)  # for the next thread


_pool = _Pool()


def get_num_threads() -> int:
    """Return the largest number of threads that one call may use.

    Returns
    -------
    int
        The current limit, which `set_num_threads` changes.
    """
    return _threads


def set_num_threads(n: int) -> None:
    """Set the largest number of threads that one call may use, for the whole process.

    Results do not depend on the number of threads, and short calls use only one.

    Parameters
    ----------
    n : int
        The number of threads, at least 1. Until you set it, it is the environment variable
        `NUMBA_NUM_THREADS` if that is set, and otherwise the number of CPUs that the process may
        use.
    """
    global _threads
    if operator.index(n) < 1:
        raise ValueError(f"the number of threads must be at least 1, got {n}")
    _threads = operator.index(n)
    _pool.tasks.put(None)
    _forget_pool()


def _forget_pool() -> None:
    global _pool
    _pool = _Pool()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_pool)


def even_pieces(size: int, count: int) -> list[int]:
    """The bounds of at most `count` pieces of equal length, each starting on a block."""
    return [*range(0, size, -(-size // (count * BLOCK)) * BLOCK), size]


def _shrinking_pieces(size: int, threads: int, shortest: int, grain: int) -> list[int]:
    """Long pieces first and short ones last, so that threads finish together with few hand-offs."""
    bounds = [0]
    while threads > 1 and (left := size - bounds[-1]) > 2 * max(shortest, grain):
        bounds.append(bounds[-1] + max(left // (2 * threads), shortest, grain) // grain * grain)
    return [*bounds, size]


def repays_a_thread(seconds: float) -> bool:
    return seconds >= 2 * _WORTH_A_THREAD_SECONDS


def share(
    work: Work,
    bounds: Sequence[int],
    grain: int = BLOCK,
    recut: bool = False,
    seconds_each: float = 0.0,
) -> int:
    """Run each piece from start to end on one thread, in steps that are multiples of `grain`.

    An element's time sets the length of a step, and says if help would pay. Unless it is given, the
    first step is timed. With `recut`, the one piece may be cut anywhere on the grain. Return the
    number of threads used.
    """
    probe = 0 if seconds_each else min(grain, bounds[1])
    if probe:
        began = perf_counter()
        work(0, 0, probe)
        seconds_each = max(perf_counter() - began, 1e-7) / probe
    stride = max(int(_STEP_SECONDS / seconds_each) // grain, 1) * grain
    worthwhile = int(seconds_each * bounds[-1] / _WORTH_A_THREAD_SECONDS)
    # Work that is itself a piece of shared work would only fight its siblings for the threads.
    threads = min(_threads, worthwhile) if running.job is None else 1
    if recut:
        shortest = int(_WORTH_A_THREAD_SECONDS / seconds_each)
        bounds = _shrinking_pieces(bounds[-1], threads, shortest, grain)
    pieces = deque(zip(range(len(bounds)), [probe, *bounds[1:-1]], bounds[1:], strict=False))

    def take_pieces() -> None:
        while True:
            try:
                piece, start, stop = pieces.popleft()
            except IndexError:
                return
            for begin in range(start, stop, stride):
                checkpoint()
                work(piece, begin, min(begin + stride, stop))

    if (helpers := min(threads, len(pieces)) - 1) < 1:
        take_pieces()
    else:
        _run_together(take_pieces, helpers)
    return max(helpers, 0) + 1


def _run_together(task: Callable[[], None], helpers: int) -> None:
    """Run a task here and on helpers. However this ends, none is still at work afterwards."""
    if is_importing():  # a helper that compiled would import Numba's extensions, and might hang
        entrypoints.init_all()
    job, seats = Job(), [RLock() for _ in range(helpers)]

    def help_from(seat: RLock) -> None:
        if not seat.acquire(blocking=False):  # too late: the caller has taken it away
            return
        try:
            running.job = job
            task()
        except BaseException as error:
            job.errors.append(error)
        finally:
            running.job = None
            seat.release()

    try:
        running.job = job
        _pool.submit([functools.partial(help_from, seat) for seat in seats])
        task()
        for seat in seats:
            seat.acquire()
    except BaseException as error:
        job.errors.append(error)
        for seat in seats:
            seat.acquire()
    finally:
        running.job = job.outer
    if job.errors:
        raise job.errors[0]
