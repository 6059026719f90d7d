"""From what a built-in family declares to its parameterizations, constructor and support."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from typing import TypeVar, cast, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._core.declaration import (
    NO_DEFAULT,
    Alternative,
    Between,
    Dimension,
    Parameter,
    parameters_of,
)
from numbadist._core.domains import Relation
from numbadist._core.law import Function, Law, Parameterization
from numbadist._core.parameters import one_of, one_of_several
from numbadist._core.parametric import Parametric
from numbadist._core.univariate import Univariate
from numbadist._engine.devices import Device
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike

P = TypeVar("P", bound=Parametric)
_OPTIONS = (
    "dtype: DTypeLike | None = None, device: Device = None, rng: RngLike = None, "
    "validate_args: bool = True"
)
_TYPES = {"ArrayLike": ArrayLike, "DTypeLike": DTypeLike, "Device": Device, "RngLike": RngLike}


@dataclass_transform(eq_default=False, field_specifiers=(Parameter, Alternative, Dimension))
def family(
    law: Law, *, relation: Relation | None = None, flags: tuple[bool, ...] = ()
) -> Callable[[type[P]], type[P]]:
    """Complete and register the class of a law. `relation` and `flags` are its parameterizations'.

    As a dataclass does, it gets a constructor unless it has its own. A `support` that is a
    constraint or a `Between` becomes the law's formula of that name.
    """

    def complete(cls: type[P]) -> type[P]:
        declared = list(parameters_of(cls).values())
        needed = [p for p in declared if not isinstance(p, Alternative)]
        choices = [p for p in declared if isinstance(p, Alternative)]
        domains = {p.name: p.domain for p in needed}
        cls._FORMS = tuple(
            Parameterization(
                law,
                domains | {p.name: p.domain},
                flags=(i > 0 if p.flag is None else p.flag,) if issubclass(cls, Univariate) else (),
                relation=p.relation or relation,
            )
            for i, p in enumerate(choices)
        ) or (Parameterization(law, domains, flags=flags, relation=relation),)
        if "__init__" not in vars(cls):
            cls.__init__ = _constructor(cls, needed, choices)  # type: ignore[method-assign]
        support = inspect.getattr_static(cls, "support")
        if isinstance(support, constraints.Constraint):
            cls.support = _ReadOnly(support)  # type: ignore[method-assign, assignment]
        if issubclass(cls, Univariate):
            ends = support.ends if isinstance(support, Between) else fixed_ends(cls)
            if ends:
                law.formula(_support_formula(cls, ends))
        return built_in(cls)

    return complete


class _ReadOnly:
    def __init__(self, support: constraints.Constraint) -> None:
        self._support = support

    def __get__(self, instance: object, owner: type | None = None) -> constraints.Constraint:
        return self._support

    def __set__(self, instance: object, value: object) -> None:
        raise AttributeError("support cannot be set")


def fixed_ends(cls: type[Parametric]) -> tuple[float, float] | None:
    """The ends of a univariate family's support, or None if they move with its parameters."""
    support = cls.support
    if support is constraints.dependent or not isinstance(support, constraints.Constraint):
        return None
    low = getattr(support, "lower_bound", -math.inf)
    return float(low), float(getattr(support, "upper_bound", math.inf))


def _defined(cls: type, name: str, lines: list[str], **names: object) -> Function:
    namespace = {"__name__": cls.__module__, **names}
    exec(compile("\n    ".join(lines), f"<{cls.__name__}.{name}>", "exec"), namespace)
    function = cast(Function, namespace[name])
    function.__qualname__ = f"{cls.__name__}.{name}"
    return function


def _constructor(
    cls: type[Parametric], needed: list[Parameter], choices: list[Alternative]
) -> Function:
    """It is written out, as binding a signature would take longer than all the rest of a call."""

    def argument(p: Parameter) -> str:
        annotated = f"{p.name}: {p.annotation}{' | None' * (p.default is None)}"
        return annotated if p.default is NO_DEFAULT else f"{annotated} = defaults[{p.name!r}]"

    declared = [*needed, *choices]
    arguments = [argument(p) for p in declared if not p.kw_only]
    arguments += ["*", *(argument(p) for p in declared if p.kw_only), _OPTIONS]
    given = [p.name for p in needed]
    lines = [f"def __init__(self, {', '.join(arguments)}) -> None:"]
    lines += [
        f"if {p.name} is None: raise TypeError(type(self).__name__ + ' needs a {p.name}')"
        for p in needed
        if p.default is None
    ]
    if choices:
        lines.append(f"form, chosen = choose(forms, {', '.join(p.name for p in choices)})")
        given.append("chosen")
    lines.append(f"self._setup(form, ({', '.join(given)},), dtype, device, rng, validate_args)")
    return _defined(
        cls,
        "__init__",
        lines,
        form=cls._FORMS[0],
        forms=cls._FORMS,
        choose=one_of if len(choices) == 2 else one_of_several,
        defaults={p.name: p.default for p in declared},
        **_TYPES,
    )


def _support_formula(cls: type[Parametric], ends: tuple[str | float, str | float]) -> Function:
    """Numbers are written as literals, which take a kernel's precision as a closure's would not."""
    form = cls._FORMS[0]
    arguments = ", ".join([*form.names, *(f"flag{i}" for i in range(len(form.flags)))])
    named = "np.float64({})" if form.law.kind is int else "{}"
    low, high = (named.format(end) if isinstance(end, str) else float(end) for end in ends)
    lines = [f"def support({arguments}) -> tuple[float, float]:", f"return {low}, {high}"]
    return _defined(cls, "support", lines, inf=math.inf, np=np)
