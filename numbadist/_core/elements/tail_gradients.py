"""What follows from `grad_tail`: the gradient of either log tail, and that of a draw."""

from __future__ import annotations

from typing import Any

from numbadist._core.domains import F64
from numbadist._core.elements.context import Context, Element, validity
from numbadist._core.elements.edges import tail_edge
from numbadist._core.elements.tuples import doubled, rounded_like, scaled
from numbadist._core.law import Function, Numbers
from numbadist._math.elementary import exp
from numbadist._math.primitives import NAN, floor, where


def any_tail_gradient(context: Context) -> Element:
    """Its values are x, and whether the upper tail is meant."""
    grad_tail, support = context.formula.function, context.law.formulas["support"].function
    flags, discrete = context.form.flags, context.law.kind is int
    outputs = context.gradient + (float,) * (not discrete)
    valid, fill = validity(context.form, context.precision), context.spread(outputs)

    @context.scalar
    def first(noise: Numbers, values: Numbers, params: Numbers, constants: Numbers) -> Numbers:
        x, ends = values[0], support(*(params + flags))
        settled = tail_edge(x, ends, discrete, (0.0, 0.0))[0]
        usable = valid(params, constants)
        if settled | (discrete & (floor(x) >= ends[1])) | (not usable):
            return fill(where(usable & (x == x), 0.0, NAN))
        (factor, exponent, upper), gradient = grad_tail(*((x,) + params + flags + constants))
        # d log(1 - T) = -T/(1 - T)·d log T. T goes in by halves, as it may underflow alone.
        same, root = upper == (values[1] != 0), exp(0.5 * exponent)
        half = -factor * root / (1.0 - factor * root * root)
        return scaled(scaled(gradient, where(same, 1.0, half)), where(same, 1.0, root))

    return Element(first, None, *context.preparation(), (float, int), outputs)


def implicit_pullback(drawing: Context) -> Function:
    """The `pullback` that keeps a draw's cdf fixed: ∂x/∂θ = -(∂ log T/∂θ)/(∂ log T/∂x)."""
    context = Context(drawing.form, "any_tail_gradient", F64)
    grad_tail, (prepare, _) = context.formula.function, context.preparation()
    draw, count = context.law.formulas["draw"].function, len(context.form.names)
    flags, model = context.form.flags, drawing.spread(drawing.gradient)

    @drawing.scalar
    def pullback(variate: Any, upstream: Any, arguments: Numbers) -> Numbers:
        params = doubled(arguments[:count])
        x = draw(*(doubled((variate,)) + params + flags))
        gradient = grad_tail(*((x,) + params + flags + prepare(params)))[1]
        velocity = scaled(gradient[:-1], -1.0 / gradient[-1])
        return rounded_like(scaled(velocity, doubled(upstream)[0]), model(0.0))

    return pullback
