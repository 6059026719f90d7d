"""For `median`, `skewness` and the like: subclasses that reuse their names, and closed forms."""

from __future__ import annotations

from typing import Any

from numbadist._core.overrides import DRAWS
from numbadist._registry import is_ours

YIELDING = frozenset({"median", "skewness", "kurtosis", "moment", "expect", "interval"})
"""Members whose names a user's subclass is free to use for something else."""


class yielding_property(property):
    """A property that a user's subclass may set, as it would any attribute of its own."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is not None and self._name in vars(instance):
            return vars(instance)[self._name]
        return super().__get__(instance, owner)

    def __set__(self, instance: object, value: object) -> None:
        if is_ours(type(instance)):
            raise AttributeError(f"{self._name} cannot be set")
        vars(instance)[self._name] = value


class _Unset:
    """Hides our member from a dataclass, which would take it for the default of a field."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        raise AttributeError(f"{owner.__name__} has no {self._name}", name=self._name)


def yield_names(cls: type) -> None:
    """Let a user's field, or a mixin that comes after us in the MRO, have one of these names."""
    for name in YIELDING:
        owners = [base for base in cls.__mro__ if name in vars(base)]
        if not is_ours(owners[0]):
            continue
        if theirs := [base for base in owners if not is_ours(base)]:
            setattr(cls, name, vars(theirs[0])[name])
        elif name in getattr(cls, "__annotations__", ()):
            setattr(cls, name, _Unset(name))


def changes_law(d: Any) -> bool:
    """Whether it is a user's subclass for which its parent's closed forms may not hold."""
    return bool(d._overridden - DRAWS)


def has_formula(d: Any, quantity: str) -> bool:
    return hasattr(d, "_form") and quantity in d._form.law.formulas and not changes_law(d)
