"""A numerical summary of a batch, a few rows at a time, with rows of like cost together.

Every row of an array takes as many steps as the hardest. So a sum or an integral may postpone its
hard rows, and give anything for them. The summary of those is then computed again, apart.
"""

from __future__ import annotations

import contextlib
import contextvars
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from numbadist._cached import cached_property
from numbadist._core.arraymath import beside, home
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import to_host

Law = TypeVar("Law", bound=Distribution)
Named = dict[str, Array]

_ROWS_AT_ONCE, _MORE_ON_A_GPU = 2**12, 16
_WORTH_SAVING = 2**16  # evaluations, which cost about as much as a summary's fixed work


def components_of(d: Distribution) -> int:
    """How many laws are mixed within a univariate one, at any depth."""
    return 1 if d._overridden else getattr(d, "_component_count", 1)


def _picked(laws: Sequence[Law], shape: Shape, rows: np.ndarray) -> list[Law]:
    index = np.unravel_index(rows, shape)
    whole = (d if d.batch_shape in ((), shape) else d.expand(shape) for d in laws)
    return [d[index] if d.batch_shape else d for d in whole]


class _Group:
    """Rows that are computed together."""

    def __init__(self, laws: Sequence[Distribution], shape: Shape) -> None:
        self.laws, self.shape, self.later = laws, shape, np.zeros(shape, bool)

    @cached_property
    def is_divisible(self) -> bool:
        try:
            _picked(self.laws, self.shape, np.arange(2))
        except NotImplementedError:
            return False
        return True

    def postpone(self, costs: np.ndarray) -> None:
        """Less than half of the rows go each time, so some are always finished."""
        live = costs[~self.later]
        limit = 2 * np.median(live)
        if (live.max() - limit) * costs.size > _WORTH_SAVING and self.is_divisible:
            self.later = self.later | (costs > limit)


_group: contextvars.ContextVar[_Group | None] = contextvars.ContextVar("group", default=None)


def postponed(costs: Array) -> Array:
    """The rows that need not be computed now, given how many evaluations each would take."""
    group = _group.get()
    if group is None or costs.size < 2 or costs.shape != group.shape:
        return np.zeros_like(costs, dtype=bool)
    group.postpone(costs if home(costs) is CPU else to_host(costs))
    return beside(costs, group.later, bool)


@contextlib.contextmanager
def _within(group: _Group | None) -> Iterator[None]:
    token = _group.set(group)
    try:
        yield
    finally:
        _group.reset(token)


def whole_rows() -> contextlib.AbstractContextManager[None]:
    """Nothing is postponed, for work that goes on to test what a first integral gave."""
    return _within(None)


def _computed(group: _Group, compute: Callable[..., Named]) -> Named:
    with _within(group):
        return compute(group.shape, *group.laws)


def by_rows(
    compute: Callable[..., Named], laws: Sequence[Distribution], shape: Shape, backend: Backend
) -> Named:
    """`compute(shape, *laws)`, each of whose results begins with the axes of the batch."""
    size, whole = math.prod(shape), _Group(laws, shape)
    # A mixture has nodes for each component, and each may have a gradient at every one of them.
    room = _ROWS_AT_ONCE * (1 if backend is CPU else _MORE_ON_A_GPU)
    step = max(room // max(map(components_of, laws)) ** 2, 1)
    results: Named = {}

    def fill(rows: np.ndarray) -> np.ndarray:
        """It returns the rows that were postponed."""
        group = _Group(_picked(laws, shape, rows), rows.shape)
        for name, part in _computed(group, compute).items():
            if name not in results:
                results[name] = backend.empty((size, *part.shape[1:]), part.dtype)
            results[name][backend.put(rows)] = part
        return rows[group.later]

    if size <= step or not whole.is_divisible:
        found = _computed(whole, compute)
        if not whole.later.any():
            return found
        results = {k: a.reshape(size, *a.shape[len(shape) :]).copy() for k, a in found.items()}
        waiting, done = np.flatnonzero(whole.later), size
    else:
        waiting, done = np.arange(0), 0
    while done < size or waiting.size:
        if done == size or waiting.size >= step:
            rows, waiting = waiting[:step], waiting[step:]
        else:
            rows, done = np.arange(done, min(done + step, size)), min(done + step, size)
        waiting = np.concatenate([waiting, fill(rows)])
    return {name: a.reshape(shape + a.shape[1:]) for name, a in results.items()}
