"""Parameters that several families have in common."""

from __future__ import annotations

from typing import TypeVar, dataclass_transform

from numbadist._core.declaration import Alternative, Parameter

T = TypeVar("T")


@dataclass_transform(eq_default=False, field_specifiers=(Parameter, Alternative))
def declares_parameters(base: type[T]) -> type[T]:
    """Mark a base, so that type checkers find its parameters in its families' constructors."""
    return base
