"""Choose the device and the stream that a call works on."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from types import ModuleType

UNCHANGED = contextlib.nullcontext()
"""The selection of a device and a stream that are current already."""


class _ForeignStream:
    def __init__(self, handle: int) -> None:
        self.handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


class _Selected(threading.local):
    index: int | None = None
    """The device whose stream this thread has chosen, so that torch is asked once in a call."""


class Selector:
    def __init__(self, cuda: ModuleType) -> None:
        self._cuda, self._current_device = cuda, cuda.runtime.getDevice
        self._selected = _Selected()

    def select(self, index: int) -> AbstractContextManager[None]:
        """Make a device current, with the caller's stream: CuPy's if it set one, else torch's."""
        torch = sys.modules.get("torch")
        if torch and (self._selected.index == index or not torch.cuda.is_initialized()):
            torch = None
        if torch is None and self._current_device() == index:
            return UNCHANGED
        return self._switched(index, torch)

    @contextlib.contextmanager
    def _switched(self, index: int, torch: ModuleType | None) -> Iterator[None]:
        outer, self._selected.index = self._selected.index, index
        try:
            with self._cuda.Device(index):
                handle = 0
                if torch and not self._cuda.get_current_stream().ptr:
                    handle = torch.cuda.current_stream(index).cuda_stream
                with self._borrowed(handle) if handle else UNCHANGED:
                    yield
        finally:
            self._selected.index = outer

    @contextlib.contextmanager
    def _borrowed(self, handle: int) -> Iterator[None]:
        """Work on torch's stream, after all that CuPy's has queued and before all that it will.

        That orders the reuse of memory too. CuPy keeps a pool for each stream, and hands a freed
        block straight back to the stream that allocated it, whoever may still be reading it.
        """
        own = self._cuda.get_current_stream()
        with self._cuda.Stream.from_external(_ForeignStream(handle)) as borrowed:
            if borrowed.is_capturing():  # a graph may not depend on a stream outside it
                yield
                return
            event = self._cuda.Event(disable_timing=True)
            borrowed.wait_event(own.record(event))
            try:
                yield
            finally:
                own.wait_event(borrowed.record(event))
