"""What a pickle of a built-in law, or of a user's subclass of one, must keep."""

from __future__ import annotations

import functools

from numbadist._registry import is_ours


@functools.cache
def _private_names(bases: tuple[type, ...]) -> frozenset[str]:
    names = (name for b in bases for name in (*vars(b), *getattr(b, "__annotations__", ())))
    return frozenset(name for name in names if name.startswith("_"))


def extra_attributes(d: object) -> dict[str, object]:
    """What a user's subclass has added. Our own state is private, and declared on our classes."""
    ours = _private_names(tuple(filter(is_ours, type(d).__mro__)))
    return {name: value for name, value in vars(d).items() if name not in ours}
