"""The log density of a float32 value in float32 arithmetic, from constants prepared in double."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.elements.context import Context, Element, validity
from numbadist._core.elements.tuples import doubled, rounded_like
from numbadist._core.law import Numbers
from numbadist._math.primitives import INF, NAN, muladd, where
from numbadist._rng.noise import F32
from numbadist._rng.xoroshiro import Stream


@scalar
def _settled(log_prob: float, outside: bool, zero: float) -> float:
    """`zero` is NaN for invalid parameters. Its product also turns an overflow into NaN."""
    return where(outside, zero - INF, muladd(log_prob, zero, log_prob))


def single_density(context: Context, density: Element) -> Element:
    """`single_log_prob`, and the float64 `density` for each element where that is not finite.

    The parameters stay doubles, so a Python number is never rounded. The ends of the support must
    be float32 numbers.
    """
    function, flags = context.formula.function, context.form.flags
    (in_double, count), support = context.preparation(), context.law.formulas["support"].function
    valid, model = validity(context.form, context.precision), (np.float32(0),) * (count + 1)
    quick, careful, prepare_density = density.first, density.second, density.prepare

    @context.scalar
    def prepare(params: Numbers) -> Numbers:
        return rounded_like((where(valid(params, ()), 0.0, NAN),) + in_double(params), model)

    @context.scalar
    def first(noise: Numbers, values: Numbers, params: Numbers, constants: Numbers) -> Numbers:
        x, (low, high) = values[0], support(*(params + flags))
        outside = (x < F32(low)) | (x > F32(high))
        return (_settled(function(*(values + constants[1:])), outside, constants[0]),)

    @context.scalar
    def one_try(
        stream: Stream, noise: Numbers, values: Numbers, params: Numbers, constants: Numbers
    ) -> Numbers:
        return (F32(quick(noise, doubled(values), params, prepare_density(params))[0]),)

    @context.scalar
    def two_tries(
        stream: Stream, noise: Numbers, values: Numbers, params: Numbers, constants: Numbers
    ) -> Numbers:
        inputs = noise, doubled(values), params, prepare_density(params)
        log_prob = quick(*inputs)[0]
        if log_prob != log_prob:
            log_prob = careful(*((stream,) + inputs))[0]  # type: ignore[misc]
        return (F32(log_prob),)

    second = two_tries if careful else one_try
    return Element(first, second, prepare, count + 1, (float,), (float,), single=True)
