"""Elements made of other elements."""

from __future__ import annotations

from collections.abc import Callable

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.elements.context import Context, Element
from numbadist._core.elements.tuples import weigh
from numbadist._core.law import Function, Numbers
from numbadist._math.elementary import exp
from numbadist._math.primitives import NAN, where
from numbadist._rng.xoroshiro import Stream

_FAR, _BEYOND_FLOATS = 64.0, 746.0


def likelihood(context: Context, density: Element, partials: Element) -> Element:
    """log_prob and its gradient together, so that they share their common terms."""
    quick, careful, gradient = density.first, density.second, partials.first
    prepare_density, prepare_gradient, n = density.prepare, partials.prepare, density.constants
    named = scalar_named(f"{context.name}.joined")

    @named
    def prepare(params: Numbers) -> Numbers:
        return prepare_density(params) + prepare_gradient(params)

    @named
    def first(noise: Numbers, values: Numbers, params: Numbers, constants: Numbers) -> Numbers:
        value = quick(noise, values, params, constants[:n])
        return value + gradient(noise, values, params, constants[n:])

    @named
    def gradient_again(
        stream: Stream, noise: Numbers, values: Numbers, params: Numbers, constants: Numbers
    ) -> Numbers:
        return gradient(noise, values, params, constants)

    # The second pass is log_prob's, so a gradient may decline only where log_prob does.
    careful_gradient = partials.second or gradient_again

    @named
    def second(
        stream: Stream, noise: Numbers, values: Numbers, params: Numbers, constants: Numbers
    ) -> Numbers:
        value = careful(stream, noise, values, params, constants[:n])  # type: ignore[misc]
        return value + careful_gradient(stream, noise, values, params, constants[n:])

    outputs, constants = density.outputs + partials.outputs, n + partials.constants
    return Element(first, careful and second, prepare, constants, density.values, outputs)


def _followed_by(context: Context, inner: Element, after: Function) -> Element:
    """Pass an element's outputs through `after(outputs, values)`."""
    quick, careful = inner.first, inner.second

    @context.scalar
    def first(noise: Numbers, values: Numbers, params: Numbers, constants: Numbers) -> Numbers:
        return after(quick(noise, values[:1], params, constants), values)

    @context.scalar
    def second(
        stream: Stream, noise: Numbers, values: Numbers, params: Numbers, constants: Numbers
    ) -> Numbers:
        return after(careful(stream, noise, values[:1], params, constants), values)  # type: ignore[misc]

    return inner._replace(first=first, second=careful and second)


def converted(context: Context, inner: Element, convert: Callable[[float], float]) -> Element:
    @context.scalar
    def after(outputs: Numbers, values: Numbers) -> Numbers:
        return (convert(outputs[0]),)

    return _followed_by(context, inner, after)


def exponentiated(context: Context, density: Element) -> Element:
    """`prob` from `log_prob`, and from `far_prob` where rounding a large log would cost digits."""
    quick, careful, flags = density.first, density.second or _no_answer, context.form.flags
    far_prob = context.law.formulas["far_prob"].function

    @context.scalar
    def first(noise: Numbers, values: Numbers, params: Numbers, constants: Numbers) -> Numbers:
        log_prob = quick(noise, values, params, constants)[0]
        return (where(_is_far(log_prob), NAN, exp(log_prob)),)

    @context.scalar
    def second(
        stream: Stream, noise: Numbers, values: Numbers, params: Numbers, constants: Numbers
    ) -> Numbers:
        log_prob = quick(noise, values, params, constants)[0]
        if log_prob != log_prob:
            log_prob = careful(stream, noise, values, params, constants)[0]
        far = far_prob(*(values + params + flags)) if _is_far(log_prob) else NAN
        return (far if far == far else exp(log_prob),)

    return density._replace(first=first, second=second)


@scalar
def _no_answer(
    stream: Stream, noise: Numbers, values: Numbers, params: Numbers, constants: Numbers
) -> tuple[float]:
    return (NAN,)


@scalar
def _is_far(log_prob: float) -> bool:
    return (abs(log_prob) > _FAR) & (abs(log_prob) < _BEYOND_FLOATS)


def weighted(context: Context, inner: Element) -> Element:
    @context.scalar
    def after(outputs: Numbers, values: Numbers) -> Numbers:
        return weigh(outputs, values[1])

    return _followed_by(context, inner, after)._replace(values=(*inner.values, float))
