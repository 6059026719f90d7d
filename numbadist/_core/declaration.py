"""How a family declares a parameter, which is then an argument and a read-only attribute."""

from __future__ import annotations

import inspect
from typing import ClassVar, NoReturn, Self, overload

import numpy as np
from numpy.typing import ArrayLike

import numbadist.constraints as constraints
from numbadist._core.distribution import Distribution, Draws
from numbadist._core.domains import Domain, Relation

NO_DEFAULT = inspect.Parameter.empty
# A bound this far out, or this near 0 or 1, is a limit of the arithmetic and not of the law.
_FAR, _NEAR = 30.0, 1e-15


class Parameter:
    """A parameter whose entries lie in `domain`.

    A `default` of None is for one that is needed, but follows parameters that have defaults.
    `constraint` is its entry in `arg_constraints`, where the domain cannot tell that.
    `typical` is its value in the law that benchmarks time and that the manual shows.
    """

    annotation: ClassVar[str] = "ArrayLike"
    name: str

    def __init__(
        self,
        domain: Domain,
        *,
        default: object = NO_DEFAULT,
        kw_only: bool = False,
        constraint: constraints.Constraint | None = None,
        typical: ArrayLike | None = None,
    ) -> None:
        self.domain, self.default, self.kw_only, self.typical = domain, default, kw_only, typical
        self.constraint = _constraint_of(domain) if constraint is None else constraint

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, instance: Distribution, owner: type | None = None) -> Draws: ...
    def __get__(self, instance: Distribution | None, owner: type | None = None) -> Self | Draws:
        return self if instance is None else self._read(instance)

    def _read(self, d: Distribution) -> Draws:
        return d.params[self.name]

    # Type checkers take the type of `value` for that of the constructor's argument.
    def __set__(self, instance: Distribution, value: ArrayLike) -> None:
        raise AttributeError(f"{self.name} cannot be set: use replace({self.name}=...)")


class Alternative(Parameter):
    """One of a family's last parameters, such as `probs` and `logits`, of which one is given.

    The attribute of any other is the summary of its name. With `summary`, it is always that one.
    Scalar formulas take whichever was given and then its `flag`, by default whether it is the
    second. `relation` stands in for the family's own when this one is given.
    """

    def __init__(
        self,
        domain: Domain,
        *,
        default: None,
        kw_only: bool = False,
        constraint: constraints.Constraint | None = None,
        typical: ArrayLike | None = None,
        flag: bool | None = None,
        relation: Relation | None = None,
        summary: str | None = None,
    ) -> None:
        super().__init__(
            domain, default=default, kw_only=kw_only, constraint=constraint, typical=typical
        )
        self.flag, self.relation, self._summary = flag, relation, summary

    def _read(self, d: Distribution) -> Draws:
        if self._summary is None and self.name in d._form.names:  # type: ignore[attr-defined]
            return d.params[self.name]
        return d._summary(self._summary or self.name)

    def __set__(self, instance: Distribution, value: ArrayLike | None) -> None:
        super().__set__(instance, np.nan)


class Dimension(Parameter):
    """The length of an event's axes: one Python integer for the whole batch."""

    annotation = "int"

    def __get__(self, instance: Distribution | None, owner: type | None = None) -> int:  # type: ignore[override]
        return self if instance is None else instance._params[instance._form.names.index(self.name)]  # type: ignore[attr-defined, return-value]

    def __set__(self, instance: Distribution, value: int) -> None:  # type: ignore[override]
        super().__set__(instance, value)


class Between:
    """A support each of whose ends is a number, or the parameter of that name."""

    def __init__(self, low: str | float, high: str | float) -> None:
        self.ends = low, high

    def __get__(self, d: Distribution | None, owner: type | None = None) -> constraints.Constraint:
        if d is None:
            return constraints.dependent
        low, high = (getattr(d, end) if isinstance(end, str) else end for end in self.ends)
        return (constraints.integer_interval if d._kind is int else constraints.interval)(low, high)

    def __set__(self, instance: Distribution, value: NoReturn) -> None:
        raise AttributeError("support cannot be set")


def parameters_of(family: type) -> dict[str, Parameter]:
    """Those that a class declares or inherits, in the constructor's order."""
    members = (member for base in reversed(family.__mro__) for member in vars(base).items())
    return {name: member for name, member in members if isinstance(member, Parameter)}


def typical_arguments(family: type) -> dict[str, ArrayLike]:
    if hasattr(family, "_TYPICAL"):  # the public `Parameter` has no place for them
        return dict(family._TYPICAL)
    return {name: p.typical for name, p in parameters_of(family).items() if p.typical is not None}


def _constraint_of(domain: Domain) -> constraints.Constraint:
    low, high = domain.low, domain.high
    if domain.row:
        return constraints.independent(_constraint_of(domain._replace(row=0)), int(domain.row))
    if domain.kind is complex:
        return constraints._complex
    if domain.kind is int:
        return constraints.integer_interval(low, high)
    if high < _FAR:
        below_one = 0 < 1 - high < _NEAR
        return constraints.half_open_interval(0.0, 1.0) if below_one else constraints.unit_interval
    if low < -_FAR:
        return constraints.real
    return constraints.nonnegative if low == 0 else constraints.greater_than(float(round(low)))
