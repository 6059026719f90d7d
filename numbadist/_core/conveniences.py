"""What a distribution offers beyond its mathematics."""

from __future__ import annotations

from typing import Any, NoReturn


class _ForeignName:
    """Another library's name for a method. A `__getattr__` would slow every other look-up."""

    def __init__(self, ours: str) -> None:
        self._ours = ours

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type) -> NoReturn:
        raise AttributeError(f"{owner.__name__} has no {self._name}: use {self._ours}")


class Conveniences:
    logpdf = _ForeignName("log_prob")
    ppf = _ForeignName("icdf")
    rvs = _ForeignName("sample")
