"""The declaration of one parameter."""

from __future__ import annotations

import math
import numbers
from typing import Any

import numbadist.constraints as constraints
from numbadist._core.domains import INTEGER, NONNEGATIVE, POSITIVE, REAL, Domain


class Parameter:
    """The declaration of one parameter of a `Family`.

    Assign one to a class attribute. The attribute's name becomes an argument of the constructor,
    and on an instance the attribute holds the parameter's value. A parameter is one real number or
    integer for each distribution, and an array of values makes a batch.

    Parameters
    ----------
    constraint : Constraint, default constraints.real
        The values that the parameter may take, as an interval from `nd.constraints`, such as
        `positive`, `unit_interval`, `greater_than(2)` or `positive_integer`.
    default : float, optional
        The value to use if the constructor is given none. Without it the parameter is required.

    Notes
    -----
    A parameter cannot have the name of a member of `Distribution`, such as `mean`. The exceptions
    are `median`, `skewness`, `kurtosis`, `moment`, `expect` and `interval`, which it then hides.

    Examples
    --------
    >>> import numbadist as nd
    >>> df = nd.Parameter(nd.constraints.greater_than(2), default=5.0)
    >>> df.default
    5.0
    """

    def __init__(
        self, constraint: constraints.Constraint = constraints.real, *, default: float | None = None
    ) -> None:
        self.constraint, self.default = constraint, default
        self._domain = _domain_of(constraint)
        if default is None:
            return
        if not isinstance(default, numbers.Real):
            raise TypeError(f"Parameter: default must be a number, got {type(default).__name__}")
        rule, low, high, kind, _ = self._domain
        if not (low <= default <= high and kind(default) == default):
            raise ValueError(f"Parameter: default must be {rule}, got {default!r}")

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else instance.params[self._name]

    def __set__(self, instance: object, value: object) -> None:
        raise AttributeError(f"{self._name} cannot be set: use replace({self._name}=...)")

    def __repr__(self) -> str:
        default = "" if self.default is None else f", default={self.default!r}"
        return f"Parameter({self.constraint!r}{default})"


def ends_of(constraint: object, what: str) -> tuple[float, float]:
    """The two ends of an interval of numbers."""
    if isinstance(
        constraint, constraints.interval | constraints.greater_than | constraints.less_than
    ):
        low = getattr(constraint, "lower_bound", -math.inf)
        high = getattr(constraint, "upper_bound", math.inf)
        if isinstance(low, numbers.Real) and isinstance(high, numbers.Real):
            if not (low < high or (low == high and constraint.is_discrete)):
                raise ValueError(f"{what} must not be empty, got {constraint!r}")
            return float(low), float(high)
    raise TypeError(
        f"{what} must be an interval from numbadist.constraints, with numbers as its ends, "
        f"got {constraint!r}"
    )


def _domain_of(constraint: constraints.Constraint) -> Domain:
    low, high = ends_of(constraint, "Parameter: constraint")
    if constraint.is_discrete:  # formulas take it as a float
        least, most = math.ceil(max(low, -(2**53))), math.floor(min(high, 2**53))
        rule = f"an integer from {least} to {most}".replace(str(2**53), "2**53")
        return INTEGER._replace(rule=rule, low=least, high=most)
    open_low = isinstance(constraint, constraints.greater_than)
    open_high = isinstance(constraint, constraints.less_than | constraints.half_open_interval)
    if (low, high) == (-math.inf, math.inf):
        return REAL
    if (low, high) == (0, math.inf):
        return POSITIVE if open_low else NONNEGATIVE
    before, after = "(" if open_low or low == -math.inf else "[", "]"
    after = ")" if open_high or high == math.inf else after
    first = math.nextafter(low, high) if before == "(" else low
    last = math.nextafter(high, low) if after == ")" else high
    return Domain(f"in {before}{low:.15g}, {high:.15g}{after}", first, last)
