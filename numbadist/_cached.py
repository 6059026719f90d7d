"""A cached property with no lock."""

from __future__ import annotations

import functools
from typing import Any, Self, TypeVar, overload

T = TypeVar("T")


class cached_property(functools.cached_property[T]):
    """Up to Python 3.11, functools' own holds one lock for all instances while it computes.

    A child that was forked meanwhile would wait on that lock for ever.
    """

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...

    @overload
    def __get__(self, instance: object, owner: type | None = None) -> T: ...

    def __get__(self, instance: Any, owner: type | None = None) -> Self | T:
        if instance is None:
            return self
        return vars(instance).setdefault(self.attrname, self.func(instance))
