"""Which kernel serves a quantity of a law."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from typing import NamedTuple

from numbadist._compiler.jit import calls_a_routine
from numbadist._core.domains import F64
from numbadist._core.elements import element, origin, shares_constants
from numbadist._core.elements.chosen import CHOICES
from numbadist._core.law import Parameterization
from numbadist._core.operations import operation
from numbadist._engine.cpu.program import REPEATED, Program, program_for


class Route(NamedTuple):
    """How a quantity reaches a kernel."""

    quantity: str
    choices: tuple[int, ...]
    """What selects it, if it shares a kernel."""
    float32_safe: bool
    """It has a float32 kernel."""
    prepares: bool
    shares_constants: bool
    hoists: bool
    """Parameters that are numbers repay a kernel of their own. Otherwise they go as arrays."""
    single: str | None
    """The quantity that stands in for it where the value and the result are float32."""


@functools.cache
def route_of(form: Parameterization, quantity: str) -> Route:
    source, formula = origin(form, quantity)
    slow = calls_a_routine(formula.function) and not formula.noise
    shared = (
        slow and source in ("tail", "quantile") and not (formula.fallback or formula.float32_safe)
    )
    shared |= source == "tail" and quantity in ("icdf", "isf")  # a search
    shared = (shared and not form.law.exact_values) or source == "grad_tail"
    quantity, choices = CHOICES[quantity] if shared else (quantity, ())
    inner = element(form, quantity, F64)
    is_summary = not inner.values and not inner.noise
    hoists = not is_summary and (inner.constants > 0 or not (slow or shared))
    prepares, shares = inner.constants > 0, shares_constants(form, quantity)
    has_single = quantity == "log_prob" and "single_log_prob" in form.law.formulas
    single = "single_log_prob" if has_single else None
    return Route(quantity, choices, formula.float32_safe, prepares, shares, hoists, single)


@functools.cache
def plain_program(
    form: Parameterization, quantity: str, *values: Hashable
) -> tuple[Program, tuple[int, ...]]:
    """The CPU program for valid Python numbers and values of these dtypes, and its `choices`."""
    route = route_of(form, quantity)
    step = operation(form, route.quantity, F64, False, None, False)
    params = (None if route.hoists else REPEATED,) * len(form.names)
    dtypes = values + (None,) * len(route.choices) + params + step.outputs
    return program_for(step, dtypes), route.choices
