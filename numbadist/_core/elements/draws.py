"""Elements of noise: draws and their pullbacks."""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.domains import F64
from numbadist._core.elements.context import Context, Element, validity
from numbadist._core.elements.tail_gradients import implicit_pullback
from numbadist._core.law import Function, Numbers
from numbadist._math.elementary import finite, maximum, minimum, next_above
from numbadist._math.primitives import NAN, where
from numbadist._rng.noise import F32
from numbadist._rng.sequential import MOST_ATTEMPTS, noise_reader
from numbadist._rng.xoroshiro import Stream


@scalar
def _packed(noise: Numbers, params: Numbers, constants: Numbers) -> tuple[Numbers, Numbers]:
    return noise, constants


def _finishes(context: Context) -> tuple[Function, Function]:
    """For each pass, the function (variate, values, arguments) → outputs."""
    formulas = context.law.formulas
    if context.quantity == "pullback" and "pullback" not in formulas:
        return (implicit_pullback(context),) * 2
    formula = formulas["pullback" if context.quantity == "pullback" else "draw"]

    def finishing(finish: Function) -> Function:
        @scalar_named(f"{context.name}.{finish}")
        def drawn(variate: Any, values: Numbers, arguments: Numbers) -> Numbers:
            return (finish(*((variate,) + arguments)),)

        @scalar_named(f"{context.name}.{finish}")
        def pulled_back(variate: Any, values: Numbers, arguments: Numbers) -> Numbers:
            return finish(*(values + (variate,) + arguments))

        return pulled_back if context.quantity == "pullback" else drawn

    quick = finishing(formula.function)
    return quick, finishing(formula.fallback) if formula.fallback else quick


def sampled(context: Context) -> Element:
    """A standard variate, by rejection if need be, then `draw` or `pullback` of it."""
    drawing, (result, careful_result) = context.quantity != "pullback", _finishes(context)
    attempt, careful, flags = context.formula.function, context.formula.fallback, context.form.flags
    values, outputs = ((), (context.law.kind,)) if drawing else ((context.value,), context.gradient)
    valid, fill = validity(context.form, context.precision), context.spread(outputs)
    noise = tuple(n.double if context.precision == F64 else n.single for n in context.formula.noise)
    fresh_noise, rejects = noise_reader(noise), context.formula.rejects

    @context.scalar
    def in_a_row(noise: Numbers, params: Numbers, constants: Numbers) -> Numbers:
        return noise + params + flags + constants

    inputs_of = _packed if context.formula.packed else in_a_row

    @context.scalar
    def first(noise: Numbers, values: Numbers, params: Numbers, constants: Numbers) -> Numbers:
        variate, accepted = attempt(*inputs_of(noise, params, constants))
        if accepted & valid(params, constants):
            return result(variate, values, params + flags)
        return fill(NAN)

    @context.scalar
    def attempt_again(stream: Stream, inputs: Any) -> Any:
        return attempt(*inputs)

    @context.scalar
    def attempt_carefully(stream: Stream, inputs: Any) -> Any:
        return careful(*((stream,) + inputs))  # type: ignore[misc]

    decide = attempt_carefully if careful else attempt_again

    @context.scalar
    def second(
        stream: Stream, noise: Numbers, values: Numbers, params: Numbers, constants: Numbers
    ) -> Numbers:
        if valid(params, constants):
            for attempts in range(MOST_ATTEMPTS):
                if rejects or attempts > 0:
                    noise = fresh_noise(stream)
                variate, accepted = decide(stream, inputs_of(noise, params, constants))
                if accepted:
                    return careful_result(variate, values, params + flags)
        return fill(NAN)

    @context.scalar
    def one_turn(
        stream: Stream,
        turn: int,
        noise: Numbers,
        values: Numbers,
        params: Numbers,
        constants: Numbers,
    ) -> tuple[Numbers, bool]:
        if not valid(params, constants) or turn == MOST_ATTEMPTS:
            return fill(NAN), True
        if rejects or turn > 0:
            noise = fresh_noise(stream)
        variate, accepted = decide(stream, inputs_of(noise, params, constants))
        return careful_result(variate, values, params + flags), accepted

    passes = first, second if rejects or careful else None
    turns = one_turn if drawing and (rejects or context.formula.retries) else None
    return Element(*passes, *context.preparation(), values, outputs, noise, rejects, turns)


@scalar
def _both_open() -> tuple[bool, bool]:
    return False, False


@scalar
def _first_single(end: float, closed: bool) -> float:
    """The least finite float32 that is above `end`, or at it if that is `closed`."""
    near = finite(F32(end))
    return where((near > end) | (closed & (near == end)), near, next_above(near))


def narrowed(context: Context, inner: Element) -> Element:
    """A float64 draw that is to be stored as float32, kept from rounding onto or past an end."""
    formulas, flags = context.law.formulas, context.form.flags
    quick, careful = inner.first, inner.second
    support = formulas["support"].function
    closed_ends = formulas["closed_ends"].function if "closed_ends" in formulas else _both_open

    @context.scalar
    def inside(x: float, params: Numbers) -> tuple[float]:
        (low, high), closed = support(*(params + flags)), closed_ends()
        least, most = _first_single(low, closed[0]), -_first_single(-high, closed[1])
        # A degenerate law draws its end on purpose, and a support may hold no float32 at all.
        stays = (x == low) & (x == 0.0) | (least > most)
        return (where(stays, x, minimum(maximum(x, np.float64(least)), np.float64(most))),)

    @context.scalar
    def first(noise: Numbers, values: Numbers, params: Numbers, constants: Numbers) -> Numbers:
        return inside(quick(noise, values, params, constants)[0], params)

    @context.scalar
    def second(
        stream: Stream, noise: Numbers, values: Numbers, params: Numbers, constants: Numbers
    ) -> Numbers:
        return inside(careful(stream, noise, values, params, constants)[0], params)  # type: ignore[misc]

    attempt = inner.attempt

    @context.scalar
    def one_turn(
        stream: Stream,
        turn: int,
        noise: Numbers,
        values: Numbers,
        params: Numbers,
        constants: Numbers,
    ) -> tuple[Numbers, bool]:
        (x,), final = attempt(stream, turn, noise, values, params, constants)  # type: ignore[misc]
        return inside(x, params), final

    return inner._replace(first=first, second=careful and second, attempt=attempt and one_turn)
