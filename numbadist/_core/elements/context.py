"""What an element is, and what every kind of element is made from."""

from __future__ import annotations

import functools
import typing
from typing import Any, NamedTuple

import numpy as np

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.domains import dtype_of
from numbadist._core.elements.tuples import spread, within
from numbadist._core.law import Formula, Function, Numbers, Parameterization
from numbadist._rng.noise import Source

# The formulas from which each quantity can come, in order of preference.
_ORIGINS = {
    "prob": ("prob", "log_prob"),
    "variance": ("variance", "stddev"),
    "stddev": ("stddev", "variance"),
    **dict.fromkeys(("icdf", "isf", "any_quantile"), ("quantile", "tail")),
    **dict.fromkeys(("any_tail", "log_tails"), ("tail",)),
    **dict.fromkeys(("grad_log_cdf", "grad_log_sf", "any_tail_gradient"), ("grad_tail",)),
    **{name: (name, "tail") for name in ("cdf", "sf", "log_cdf", "log_sf")},
    **dict.fromkeys(("draw", "pullback"), ("variate",)),
    **dict.fromkeys(("weighted_log_prob", "lone_log_prob"), ("log_prob",)),
    **dict.fromkeys(("likelihood", "weighted_likelihood"), ("grad_log_prob",)),
}


class Element(NamedTuple):
    first: Function
    """(noise, values, params, constants) → outputs"""
    second: Function | None
    """(stream, noise, values, params, constants) → outputs"""
    prepare: Function
    """params → constants"""
    constants: int
    values: tuple[type, ...]
    outputs: tuple[type, ...]
    noise: tuple[Source, ...] = ()
    rejects: bool = False
    attempt: Function | None = None
    """(stream, turn, noise, values, params, constants) → one turn of `second`, if it is common."""
    single: bool = False
    """Its values, constants and outputs are float32, whatever the precision of its parameters."""


def origin(form: Parameterization, quantity: str) -> tuple[str, Formula]:
    """The formula that a quantity comes from, and its name."""
    quantity = quantity.removeprefix("narrowed_")
    for name in _ORIGINS.get(quantity, (quantity.removeprefix("draw_by_"),)):
        if name in form.law.formulas:
            return name, form.law.formulas[name]
    raise NotImplementedError(f"{form.law.title} has no {quantity}")


def shares_constants(form: Parameterization, quantity: str) -> bool:
    """Whether its constants are `log_prob`'s and take a loop, so are worth keeping."""
    own = origin(form, quantity)[1].prepare
    loops = form.has_rows or form.law.dear_constants
    return loops and own is form.law.formulas["log_prob"].prepare


@scalar
def _nothing(params: Numbers) -> tuple[()]:
    return ()


@scalar
def _surely(params: Numbers, constants: Numbers) -> bool:
    return True


def return_type(function: Any) -> Any:
    return typing.get_type_hints(function.__wrapped__)["return"]


class Context:
    """One quantity of one form, in one precision, and the formula that it comes from."""

    def __init__(self, form: Parameterization, quantity: str, precision: np.dtype) -> None:
        self.form, self.quantity, self.precision = form, quantity, precision
        self.law = form.law
        self.origin, self.formula = origin(form, quantity)
        self.name = f"{form.name}.{quantity}.{precision}"
        self.scalar = scalar_named(self.name)
        self.value = complex if self.law.kind is complex else float
        self.gradient = tuple(domain.kind for domain in form.domains if domain.kind is not int)

    def spread(self, outputs: tuple[type, ...]) -> Function:
        return spread([dtype_of(kind, self.precision) for kind in outputs])

    def preparation(self) -> tuple[Function, int]:
        function, flags = self.formula.prepare, self.form.flags
        if function is None:
            return _nothing, 0

        @self.scalar
        def prepare(params: Numbers) -> Numbers:
            return function(*(params + flags))

        return prepare, len(typing.get_args(return_type(function)))


@functools.cache
def validity(form: Parameterization, precision: np.dtype) -> Function:
    """(params, constants) → whether the parameters are valid.

    A row is too long to check for each element, so its `prepare` gives NaN for a bad one.
    """
    inside = within([domain.bounds(precision) for domain in form.domains])
    related, flags = form.relation and form.relation.compiled, form.flags
    named = scalar_named(f"{form.name}.{precision}")

    @named
    def in_domains(params: Numbers, constants: Numbers) -> bool:
        return inside(params)

    @named
    def in_relation(params: Numbers, constants: Numbers) -> bool:
        return inside(params) & related(*(params + flags))  # type: ignore[misc]

    @named
    def prepared(params: Numbers, constants: Numbers) -> bool:
        return constants[0] == constants[0]

    if form.is_checked:
        return _surely
    return prepared if form.has_rows else in_relation if related else in_domains
