"""Complete a family's formulas into total functions of one element.

A formula may assume valid parameters and a value inside the support. An element wraps it with the
checks that make this so, and derives what a family leaves out, such as `prob` from `log_prob`.
"""

from __future__ import annotations

import functools

import numpy as np

from numbadist._core.elements import chosen, combined, draws, tail_gradients, values
from numbadist._core.elements.recipe import Element, Recipe, origin, shares_constants
from numbadist._core.law import Form
from numbadist._math.elementary import exp
from numbadist._math.jit import scalar
from numbadist._math.primitives import sqrt

__all__ = ["Element", "element", "origin", "shares_constants"]


@scalar
def _square(x: float) -> float:
    return x * x


@functools.cache
def element(form: Form, quantity: str, precision: np.dtype) -> Element:
    recipe = Recipe(form, quantity, precision)
    formula = recipe.formula
    if quantity.startswith("weighted_"):
        return combined.weighted(
            recipe, element(form, quantity.removeprefix("weighted_"), precision)
        )
    if quantity.startswith("narrowed_"):
        return draws.narrowed(recipe, element(form, quantity.removeprefix("narrowed_"), precision))
    if quantity == "pullback" or quantity.startswith("draw"):
        return draws.sampled(recipe)
    if quantity == "likelihood":
        partials = values.differentiated(recipe, with_slope=False)
        return combined.likelihood(recipe, element(form, "log_prob", precision), partials)
    if quantity == "grad_log_prob":
        return values.differentiated(recipe, with_slope=form.law.kind is not int)
    if quantity == "lone_log_prob":
        return values.pointwise(recipe, "log_prob", formula.alone or formula.function)
    if quantity == "any_tail":
        return chosen.any_tail(recipe)
    if quantity == "any_tail_gradient":
        return tail_gradients.any_tail_gradient(recipe)
    if quantity == "any_quantile":
        return chosen.any_quantile(recipe)
    if recipe.origin == "quantile":
        return values.pointwise(recipe, quantity, formula.function, quantity == "isf")
    if recipe.origin == "tail":
        return values.from_tail(recipe)
    if quantity == "prob" and "far_prob" in form.law.formulas:
        return combined.exponentiated(recipe, element(form, "log_prob", precision))
    if recipe.origin != quantity:
        convert = {"prob": exp, "variance": _square, "stddev": sqrt}[quantity]
        return combined.converted(recipe, element(form, recipe.origin, precision), convert)
    if quantity in values.EDGES:
        return values.pointwise(recipe, quantity, formula.function)
    return values.summary(recipe)
