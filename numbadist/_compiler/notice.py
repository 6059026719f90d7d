"""Tell a person who has waited for the compiler why, and only once."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Iterator
from time import monotonic

PATIENCE = 2.0  # seconds
_PAUSE = 0.2  # compiles that are closer together than this make one wait
_TEXT = "numbadist is compiling a kernel. It is kept on disk, so later runs will not wait for it."
_told = threading.Event()
_began = _ended = -float("inf")


def _is_interactive() -> bool:
    """Python's prompt, IPython and Jupyter all set `ps1`."""
    return hasattr(sys, "ps1") or (sys.stderr is not None and sys.stderr.isatty())


def _tell() -> None:
    if not _told.is_set():
        _told.set()
        print(_TEXT, file=sys.stderr, flush=True)


@contextlib.contextmanager
def announced_if_long() -> Iterator[None]:
    global _began, _ended
    if _told.is_set() or not _is_interactive():
        yield
        return
    if (now := monotonic()) - _ended > _PAUSE:
        _began = now
    timer = threading.Timer(_began + PATIENCE - now, _tell)
    with contextlib.suppress(RuntimeError):  # no thread is to be had, as at interpreter exit
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
        _ended = monotonic()
