"""Sets of values, as in torch.distributions.constraints. A distribution's `support` is one."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

__all__ = [
    "Constraint",
    "boolean",
    "greater_than",
    "integer_interval",
    "interval",
    "nonnegative",
    "nonnegative_integer",
    "positive",
    "real",
]


class Constraint:
    """A set of values. `check` says which values lie in it."""

    is_discrete = False
    event_dim = 0

    def check(self, value: ArrayLike) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no check")


def _array(value: Any) -> Any:
    return value if hasattr(value, "__array_ufunc__") else np.asarray(value)


class interval(Constraint):
    """The real numbers from `lower_bound` to `upper_bound`, both included."""

    def __init__(self, lower_bound: Any, upper_bound: Any) -> None:
        self.lower_bound, self.upper_bound = lower_bound, upper_bound

    def check(self, value: ArrayLike) -> Any:
        x = _array(value)
        return (x >= self.lower_bound) & (x <= self.upper_bound)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.lower_bound}, {self.upper_bound})"


class integer_interval(interval):
    """The integers from `lower_bound` to `upper_bound`, both included."""

    is_discrete = True

    def check(self, value: ArrayLike) -> Any:
        x = _array(value)
        return super().check(x) & np.isfinite(x) & (x == np.floor(x))


class greater_than(Constraint):
    """The real numbers above `lower_bound`, which is not included."""

    def __init__(self, lower_bound: Any) -> None:
        self.lower_bound = lower_bound

    def check(self, value: ArrayLike) -> Any:
        return _array(value) > self.lower_bound

    def __repr__(self) -> str:
        return f"greater_than({self.lower_bound})"


class _Complex(Constraint):
    def check(self, value: ArrayLike) -> Any:
        return ~np.isnan(_array(value))

    def __repr__(self) -> str:
        return "complex"


real = interval(-np.inf, np.inf)
nonnegative = interval(0.0, np.inf)
positive = greater_than(0.0)
boolean = integer_interval(0, 1)
nonnegative_integer = integer_interval(0, np.inf)
_complex = _Complex()
