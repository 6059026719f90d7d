"""Choose the device and the stream that a call works on."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from types import ModuleType


class _ForeignStream:
    def __init__(self, handle: int) -> None:
        self.handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


class _Selected(threading.local):
    index: int | None = None
    """Where this thread has found torch on the default stream, so that a call asks only once."""


class _Unchanged:
    """The selection of a device and a stream that are current already."""

    def __init__(self, cuda: ModuleType) -> None:
        self._current_stream = cuda.get_current_stream

    def __enter__(self) -> int:
        return self._current_stream().ptr

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        pass


class _Confirmed:
    """The selection of the current device, once torch has been found on the default stream."""

    def __init__(self, selected: _Selected, index: int) -> None:
        self._selected, self._index = selected, index

    def __enter__(self) -> int:
        self._outer, self._selected.index = self._selected.index, self._index
        return 0

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._selected.index = self._outer


class Selector:
    def __init__(self, cuda: ModuleType) -> None:
        self._cuda, self._current_device = cuda, cuda.runtime.getDevice
        self._selected, self._unchanged = _Selected(), _Unchanged(cuda)

    def select(self, index: int) -> AbstractContextManager[int]:
        """Make a device current, with the caller's stream: CuPy's if it set one, else torch's."""
        if self._current_device() != index:
            return self._on_other_device(index)
        torch = sys.modules.get("torch")
        if not torch or self._selected.index == index or not torch.cuda.is_initialized():
            return self._unchanged
        if self._cuda.get_current_stream().ptr:
            return self._unchanged
        handle = torch.cuda.current_stream(index).cuda_stream
        return self._borrowed(handle) if handle else _Confirmed(self._selected, index)

    @contextlib.contextmanager
    def _on_other_device(self, index: int) -> Iterator[int]:
        with self._cuda.Device(index), self.select(index) as stream:
            yield stream

    @contextlib.contextmanager
    def _borrowed(self, handle: int) -> Iterator[int]:
        """Work on torch's stream, after all that CuPy's has queued and before all that it will.

        That orders the reuse of memory too. CuPy keeps a pool for each stream, and hands a freed
        block straight back to the stream that allocated it, whoever may still be reading it.
        """
        own = self._cuda.get_current_stream()
        with self._cuda.Stream.from_external(_ForeignStream(handle)) as borrowed:
            if borrowed.is_capturing():  # a graph may not depend on a stream outside it
                yield handle
                return
            event = self._cuda.Event(disable_timing=True)
            borrowed.wait_event(own.record(event))
            try:
                yield handle
            finally:
                own.wait_event(borrowed.record(event))
