"""Elements of noise: draws and their pullbacks."""

from __future__ import annotations

from typing import Any

from numbadist._core.domains import F64
from numbadist._core.elements.recipe import Element, Recipe, validity
from numbadist._core.elements.tail_gradients import implicit_pullback
from numbadist._math.jit import scalar
from numbadist._math.primitives import NAN
from numbadist._rng.sequential import noise_reader

# No sampler rejects this often by chance. A stream that is stuck, as an all-zero state is, does.
_MOST_ATTEMPTS = 1000


@scalar
def _packed(noise: Any, params: Any, constants: Any) -> Any:
    return noise, constants


def sampled(recipe: Recipe) -> Element:
    """A standard variate, by rejection if need be, then `draw` or `pullback` of it."""
    drawing = recipe.quantity != "pullback"
    attempt, careful, flags = recipe.formula.function, recipe.formula.otherwise, recipe.form.flags
    explicit = recipe.law.formulas.get("draw" if drawing else "pullback")
    finish: Any = explicit.function if explicit else implicit_pullback(recipe)
    values, outputs = ((), (recipe.law.kind,)) if drawing else ((recipe.value,), recipe.gradient)
    valid, fill = validity(recipe.form, recipe.precision), recipe.spread(outputs)
    noise = tuple(n.double if recipe.precision == F64 else n.single for n in recipe.formula.noise)
    fresh_noise, rejects = noise_reader(noise), recipe.formula.rejects

    @recipe.scalar
    def drawn(variate: Any, values: Any, arguments: Any) -> Any:
        return (finish(*((variate,) + arguments)),)

    @recipe.scalar
    def pulled_back(variate: Any, values: Any, arguments: Any) -> Any:
        return finish(*(values + (variate,) + arguments))

    @recipe.scalar
    def pulled_back_implicitly(variate: Any, values: Any, arguments: Any) -> Any:
        return finish(values[0], variate, arguments)

    @recipe.scalar
    def in_a_row(noise: Any, params: Any, constants: Any) -> Any:
        return noise + params + flags + constants

    result = drawn if drawing else pulled_back if explicit else pulled_back_implicitly
    inputs_of = _packed if recipe.formula.packed else in_a_row

    @recipe.scalar
    def first(noise: Any, values: Any, params: Any, constants: Any) -> Any:
        variate, accepted = attempt(*inputs_of(noise, params, constants))
        if accepted & valid(params, constants):
            return result(variate, values, params + flags)
        return fill(NAN)

    @recipe.scalar
    def attempt_again(stream: Any, inputs: Any) -> Any:
        return attempt(*inputs)

    @recipe.scalar
    def attempt_carefully(stream: Any, inputs: Any) -> Any:
        return careful(*((stream,) + inputs))  # type: ignore[misc]

    decide = attempt_carefully if careful else attempt_again

    @recipe.scalar
    def second(stream: Any, noise: Any, values: Any, params: Any, constants: Any) -> Any:
        if valid(params, constants):
            for attempts in range(_MOST_ATTEMPTS):
                if rejects or attempts > 0:
                    noise = fresh_noise(stream)
                variate, accepted = decide(stream, inputs_of(noise, params, constants))
                if accepted:
                    return result(variate, values, params + flags)
        return fill(NAN)

    passes = first, second if rejects or careful else None
    return Element(*passes, *recipe.preparation(), values, outputs, noise, rejects)
