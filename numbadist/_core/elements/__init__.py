"""Complete a family's formulas into total functions of one element.

A formula may assume valid parameters and a value inside the support. An element wraps it with the
checks that make this so, and derives what a family leaves out, such as `prob` from `log_prob`.
"""

from __future__ import annotations

import functools

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.elements import chosen, combined, draws, single, tail_gradients, values
from numbadist._core.elements.context import Context, Element, origin, shares_constants
from numbadist._core.law import Parameterization
from numbadist._math.elementary import exp
from numbadist._math.primitives import sqrt

__all__ = ["Element", "element", "origin", "shares_constants"]


@scalar
def _square(x: float) -> float:
    return x * x


@functools.cache
def element(form: Parameterization, quantity: str, precision: np.dtype) -> Element:
    context = Context(form, quantity, precision)
    formula = context.formula
    if quantity.startswith("weighted_"):
        return combined.weighted(
            context, element(form, quantity.removeprefix("weighted_"), precision)
        )
    if (whole := form.law.element(quantity)) is not None:
        return whole
    if quantity.startswith("narrowed_"):
        return draws.narrowed(context, element(form, quantity.removeprefix("narrowed_"), precision))
    if quantity == "pullback" or quantity.startswith("draw"):
        return draws.sampled(context)
    if quantity == "likelihood":
        partials = values.differentiated(context, with_slope=False)
        return combined.likelihood(context, element(form, "log_prob", precision), partials)
    if quantity == "grad_log_prob":
        return values.differentiated(context, with_slope=form.law.kind is not int)
    if quantity == "lone_log_prob":
        return values.pointwise(context, "log_prob", formula.scalar_variant or formula.function)
    if quantity == "single_log_prob":
        return single.single_density(context, element(form, "log_prob", precision))
    if quantity == "any_tail":
        return chosen.any_tail(context)
    if quantity == "log_tails":
        return values.log_tails(context)
    if quantity == "any_tail_gradient":
        return tail_gradients.any_tail_gradient(context)
    if quantity == "any_quantile":
        return chosen.any_quantile(context)
    if context.origin == "quantile":
        return values.pointwise(context, quantity, formula.function, quantity == "isf")
    if context.origin == "tail":
        return values.from_tail(context)
    if quantity == "prob" and "far_prob" in form.law.formulas:
        return combined.exponentiated(context, element(form, "log_prob", precision))
    if context.origin != quantity:
        convert = {"prob": exp, "variance": _square, "stddev": sqrt}[quantity]
        return combined.converted(context, element(form, context.origin, precision), convert)
    if quantity in values.EDGES:
        return values.pointwise(context, quantity, formula.function)
    return values.summary(context)
