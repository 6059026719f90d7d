"""Many elements go through a scalar function at once, although they may branch apart.

All follow the first element's branches. Those that would have gone another way are dropped, and
go through again. So the function runs once for each distinct path, and not once for each element.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np


class OutOfTime(Exception):
    """The work has passed its deadline, and has been undone."""


class Write(NamedTuple):
    array: np.ndarray
    place: tuple[Any, ...]
    before: Any
    writers: np.ndarray


class Pass:
    """One run of a function."""

    def __init__(self, count: int, deadline: float) -> None:
        self.following, self.deadline = np.ones(count, bool), deadline
        self.writes: list[Write] = []

    def check_the_time(self) -> None:
        if perf_counter() > self.deadline:
            raise OutOfTime

    def agreed(self, values: Any) -> Any:
        """The first element's value. The elements that have another are dropped."""
        self.check_the_time()
        if not values.ndim:
            return values
        self.following = self.following & (values == values[0])
        return values[0]

    def write(self, array: np.ndarray, index: tuple[Any, ...], values: Any) -> None:
        writers = self.following
        if writers.size > 1:
            *parts, values = (np.broadcast_to(part, writers.shape) for part in (*index, values))
            index, values = tuple(part[writers] for part in parts), values[writers]
        if writers.size > 1 or self.deadline < math.inf:  # or else it will never be undone
            self.writes.append(Write(array, index, array[index], writers))
        array[index] = values

    def undo(self, elements: np.ndarray) -> None:
        for array, index, before, writers in reversed(self.writes if elements.any() else []):
            if writers.size == 1:
                array[index] = before
            else:
                own = elements[writers]
                array[tuple(part[own] for part in index)] = before[own]


class _Running(threading.local):
    current: Pass


running = _Running()


class Passes:
    """The passes of one call, which can all be undone."""

    def __init__(self, seconds: float) -> None:
        self._deadline = perf_counter() + seconds
        self._made: list[Pass] = []

    def over(self, elements: np.ndarray, run: Callable[[Any], None]) -> None:
        """Call `run` on some of the elements, or on a lone one, until each has followed to the end.

        What a pass gives a dropped element is meaningless, and a later pass replaces it.
        """
        while elements.size:
            self._made.append(this := Pass(elements.size, self._deadline))
            running.current = this
            run(elements if elements.size > 1 else elements[0])
            this.undo(~this.following)
            elements = elements[~this.following]

    def undo(self) -> None:
        for made in reversed(self._made):
            made.undo(np.ones_like(made.following))
