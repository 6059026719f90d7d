"""Let Ctrl-C stop work that is in compiled code, on another thread, or still being compiled."""

from __future__ import annotations

import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.extending import intrinsic

from numbadist._math.jit import routine
from numbadist._math.memory import array_at, stack_space

T = TypeVar("T")


class Job:
    """Work that threads share. Once it has failed, they drop it and all that it has started."""

    def __init__(self) -> None:
        self.errors: list[BaseException] = []
        self.outer = running.job


class _Running(threading.local):
    job: Job | None = None


running = _Running()


class Abandoned(BaseException):
    """Unwinds a thread whose job has failed elsewhere. The caller sees that first failure."""


def checkpoint() -> None:
    """Raise if the work is no longer wanted. Merely running this lets Python handle signals."""
    job = running.job
    while job is not None:
        if job.errors:
            raise Abandoned
        job = job.outer


def is_importing() -> bool:
    """Whether this thread holds a module's import lock, which another thread might wait for."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(frame.f_code.co_filename == "<frozen importlib._bootstrap>" for frame in frames)


def shielded(task: Callable[[], T]) -> T:
    """Run a task that must not be cut short. Ctrl-C ends the wait for it, and it runs on."""
    on_main = threading.current_thread() is threading.main_thread()
    if not on_main or sys.is_finalizing() or is_importing():
        return task()
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(task())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=run, name="numbadist-compiler").start()
    except RuntimeError:  # no thread is to be had, as at interpreter exit
        return task()
    while not wait([outcome], 0.05).done:  # on Windows a signal does not end a wait
        pass
    return outcome.result()


# Python's monotonic clock, in nanoseconds. It needs no GIL.
if sys.version_info >= (3, 13):
    _read_clock = types.ExternalFunction("PyTime_MonotonicRaw", types.intc(types.int64))

    @routine
    def nanoseconds() -> int:
        place = stack_space(8)
        _read_clock(place)
        return array_at(place, np.int64)[0]

else:
    nanoseconds = types.ExternalFunction("_PyTime_GetMonotonicClock", types.int64())


@intrinsic
def propagate_if(typing_context: Any, failed: Any) -> Any:
    """Return to Python with the exception that a call into it has left set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        with builder.if_then(args[0], likely=False):
            context.call_conv.return_exc(builder)

    return types.none(types.boolean), emit
