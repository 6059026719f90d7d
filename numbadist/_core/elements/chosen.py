"""Tails and quantiles whose side is chosen at run time.

A formula that runs a series gains nothing from a kernel for each side, and is slow to compile. So
its four tail functions share one kernel, and its two quantile functions another.
"""

from __future__ import annotations

from numbadist._core.elements.context import Context, Element, validity
from numbadist._core.elements.edges import quantile_edge, tail_edge
from numbadist._core.elements.values import searched
from numbadist._core.law import Numbers
from numbadist._math.primitives import INF, NAN, where
from numbadist._math.tail import log_tail_probability, tail_probability

CHOICES = {
    "cdf": ("any_tail", (0, 0)),
    "sf": ("any_tail", (1, 0)),
    "log_cdf": ("any_tail", (0, 1)),
    "log_sf": ("any_tail", (1, 1)),
    "icdf": ("any_quantile", (0,)),
    "isf": ("any_quantile", (1,)),
    "grad_log_cdf": ("any_tail_gradient", (0,)),
    "grad_log_sf": ("any_tail_gradient", (1,)),
}
"""Each quantity's shared element, and the values that select it: upper, then logarithm."""


def any_tail(context: Context) -> Element:
    tail, support = context.formula.function, context.law.formulas["support"].function
    valid, flags = validity(context.form, context.precision), context.form.flags
    discrete = context.law.kind is int

    @context.scalar
    def first(noise: Numbers, values: Numbers, params: Numbers, constants: Numbers) -> Numbers:
        x, upper, logged = values[0], values[1] != 0, values[2] != 0
        none, whole = where(logged, -INF, 0.0), where(logged, 0.0, 1.0)
        ends = where(upper, whole, none), where(upper, none, whole)
        settled, answer = tail_edge(x, support(*(params + flags)), discrete, ends)
        if not valid(params, constants):
            return (NAN,)
        if settled:
            return (answer,)
        smaller = tail(*((x,) + params + flags + constants))
        return (
            log_tail_probability(smaller, upper) if logged else tail_probability(smaller, upper),
        )

    return Element(first, None, *context.preparation(), (float, int, int), (float,))


def any_quantile(context: Context) -> Element:
    formulas, flags = context.law.formulas, context.form.flags
    ends = formulas.get("quantile_ends", formulas["support"]).function
    valid = validity(context.form, context.precision)
    formula = context.formula.function

    @context.scalar
    def by_formula(p: float, upper: bool, known: Numbers) -> float:
        return formula(*((p, upper) + known))

    solve = by_formula if context.origin == "quantile" else searched(context)

    @context.scalar
    def first(noise: Numbers, values: Numbers, params: Numbers, constants: Numbers) -> Numbers:
        p, upper = values[0], values[1] != 0
        levels = where(upper, 1.0, 0.0), where(upper, 0.0, 1.0)
        settled, answer = quantile_edge(p, ends(*(params + flags)), False, levels)
        if not valid(params, constants):
            return (NAN,)
        return (answer if settled else solve(p, upper, params + flags + constants),)

    return Element(first, None, *context.preparation(), (float, int), (float,))
