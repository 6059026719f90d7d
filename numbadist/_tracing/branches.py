"""Trace an `if` on a symbol, by running the formula again down each of its paths."""

from __future__ import annotations

import contextvars
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from numbadist._tracing.graph import Node

T = TypeVar("T")
_MOST_PATHS, _LONGEST_PATH = 256, 64
Path = dict[str, tuple["Node", bool]]
"""Each condition that has been met, and the answer that it was given."""
_path: contextvars.ContextVar[Path] = contextvars.ContextVar("path")


def decide(key: str, condition: Node) -> bool:
    """A condition that is new to this path is true for now."""
    if (path := _path.get(None)) is None:
        raise TypeError("a symbol has no truth value outside the formula that it was given to")
    if key not in path and len(path) >= _LONGEST_PATH:
        raise TypeError("a formula cannot use a loop whose length depends on x or on a parameter")
    return path.setdefault(key, (condition, True))[1]


def down_every_path(formula: Callable[[], T], choose: Callable[[Node, T, T], T]) -> T:
    """The formula's results, joined by `choose(condition, if_true, if_false)`."""
    runs = 0

    def explore(start: Path) -> T:
        nonlocal runs
        if (runs := runs + 1) > _MOST_PATHS:
            raise TypeError(f"a formula cannot have over {_MOST_PATHS} paths: use np.where")
        token = _path.set(path := dict(start))
        try:
            result = formula()
        finally:
            _path.reset(token)
        while len(path) > len(start):
            key, (condition, _) = path.popitem()
            result = choose(condition, result, explore(path | {key: (condition, False)}))
        return result

    return explore({})
