"""Share a range of elements among threads, in steps short enough for Ctrl-C.

Numba's own threading layers are unsafe under fork or unsafe under threads, so this is a standard
pool running kernels that release the GIL.
"""

from __future__ import annotations

import contextlib
import operator
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from time import perf_counter

import numba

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
_pool: ThreadPoolExecutor | None = None


def get_num_threads() -> int:
    """The most threads that one call uses."""
    return _threads


def set_num_threads(n: int) -> None:
    """Set the most threads that one call uses, for the whole process. No result depends on it."""
    global _threads
    if operator.index(n) < 1:
        raise ValueError(f"the number of threads must be at least 1, got {n}")
    _threads = operator.index(n)
    _forget_pool()


def _forget_pool() -> None:
    global _pool
    _pool = None  # its threads end once it is collected


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_pool)


def _recruit(task: Callable[[], None], count: int) -> list[Future[None]]:
    global _pool
    pool = _pool = _pool or ThreadPoolExecutor(max(_threads - 1, 1), "numbadist")
    futures = []
    with contextlib.suppress(RuntimeError):  # at interpreter exit the caller works alone
        for _ in range(count):
            futures.append(pool.submit(task))
    return futures


def even_pieces(size: int, count: int) -> list[int]:
    """The bounds of at most `count` pieces of equal length, each starting on a block."""
    return [*range(0, size, -(-size // (count * BLOCK)) * BLOCK), size]


def shrinking_pieces(size: int) -> list[int]:
    """Long pieces first and short ones last, so that threads finish together with few hand-offs."""
    bounds = [0]
    while _threads > 1 and (left := size - bounds[-1]) > 4 * BLOCK:
        bounds.append(bounds[-1] + max(left // (2 * _threads * BLOCK), 2) * BLOCK)
    return [*bounds, size]


def share(work: Work, bounds: Sequence[int], grain: int = BLOCK) -> None:
    """Run each piece from start to end on one thread, in steps that are multiples of `grain`.

    The first step is timed. That sets the length of the others, and says if help would pay.
    """
    probe = min(grain, bounds[1])
    began = perf_counter()
    work(0, 0, probe)
    seconds_each = max(perf_counter() - began, 1e-7) / probe
    stride = max(int(_STEP_SECONDS / seconds_each) // grain, 1) * grain
    pieces = deque(zip(range(len(bounds)), [probe, *bounds[1:-1]], bounds[1:], strict=False))
    abandoned = False

    def take_pieces() -> None:
        while not abandoned:
            try:
                piece, start, stop = pieces.popleft()
            except IndexError:
                return
            while start < stop and not abandoned:
                work(piece, start, min(start + stride, stop))
                start += stride

    worthwhile = int(seconds_each * bounds[-1] / _WORTH_A_THREAD_SECONDS)
    wanted = min(_threads, len(pieces), worthwhile) - 1
    if wanted < 1:
        take_pieces()
        return
    helpers: list[Future[None]] = []
    try:
        helpers = _recruit(take_pieces, wanted)
        take_pieces()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    except BaseException:
        abandoned = True
        wait([helper for helper in helpers if not helper.cancel()])
        raise
