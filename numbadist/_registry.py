"""The built-in classes by name, for pickles, compiled code, the manual and the tests."""

from __future__ import annotations

from typing import TypeVar

T = TypeVar("T")
_BUILT_IN: dict[str, type] = {}


def built_in(cls: type[T]) -> type[T]:
    """Register a class. Stored pickles hold its name, which must then never change."""
    _BUILT_IN[cls.__name__] = cls
    return cls


def is_built_in(cls: type) -> bool:
    return _BUILT_IN.get(cls.__name__) is cls


def built_in_named(name: str) -> type:
    return _BUILT_IN[name]


def built_ins(base: type[T]) -> dict[str, type[T]]:
    """The public subclasses of `base`, in the order of their names."""
    public = sorted(name for name in _BUILT_IN if not name.startswith("_"))
    return {name: cls for name in public if issubclass(cls := _BUILT_IN[name], base)}


def is_ours(cls: type) -> bool:
    """Whether the package defines a class, as it does the bases that are not registered."""
    return cls.__module__.startswith("numbadist.")
