"""Keep Ctrl-C out of a compile, which it could leave half done."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from types import FrameType
from typing import TypeVar

T = TypeVar("T")


def is_importing() -> bool:
    """Whether this thread holds a module's import lock, which another thread might wait for."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename != "<frozen importlib._bootstrap>":
        frame = frame.f_back
    return frame is not None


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
