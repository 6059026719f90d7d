"""Rules that are one scalar function, and so one kernel.

Such a function takes two tuples, each a law's parameters and then its form's flags. It returns the
divergence and a tuple of derivatives for each law. The compiler drops what a kernel does not store.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.domains import F32, F64, dtype_of
from numbadist._core.elements.context import validity
from numbadist._core.elements.tuples import spread
from numbadist._core.law import Function, Numbers, Parameterization
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.operation import Operation, Slot
from numbadist._kl.pairs import layout_of
from numbadist._kl.registry import Gradients, register_kl
from numbadist._math.elementary import HUGE
from numbadist._math.primitives import INF, NAN, where
from numbadist._rng.xoroshiro import Stream

F = TypeVar("F", bound=Function)
Arguments = tuple[Any, ...]
Divergence = tuple[float, Arguments, Arguments]


class View(NamedTuple):
    """A family as a special case of another."""

    params: Function
    """Its own parameters → the other's."""
    gradient: Function
    """Derivatives in the other's parameters → those in its own."""


@scalar
def unchanged(values: Arguments) -> Arguments:
    return values


ITSELF = View(unchanged, unchanged)


def fused(
    *pairs: tuple[type, type], fallback: Function | None = None, float32_safe: bool = False
) -> Callable[[F], F]:
    """Register a scalar function for these pairs. The options are those of `Law.formula_with`."""

    def register(function: F) -> F:
        compiled = scalar(function)
        for pair in pairs:
            register_fused(*pair, compiled, fallback=fallback, float32_safe=float32_safe)
        return compiled

    return register


def register_fused(
    type_p: type,
    type_q: type,
    function: Function,
    views: tuple[View, View] = (ITSELF, ITSELF),
    fallback: Function | None = None,
    float32_safe: bool = False,
) -> None:
    def run(p: Univariate, q: Univariate, differentiated: bool) -> list[Array]:
        shape, precision, backend = layout_of(p, q)
        working = (
            F32
            if float32_safe and precision is F32 and p._fits_float32 and q._fits_float32
            else F64
        )
        step = _operation(function, fallback, views, p._form, q._form, working, differentiated)
        params = p._params + q._params
        if backend is CPU:  # numbers go as arrays, so that one kernel serves every mix of the two
            inputs: Arguments = tuple(map(np.asarray, params))
        else:
            inputs = tuple(x if np.isscalar(x) else backend.put(x) for x in params)
        results = [
            backend.empty(shape, dtype_of(complex if dtype.kind == "c" else float, precision))
            for dtype in step.outputs
        ]
        backend.map(step, (*inputs, *results), shape)
        return results if shape else [result[()] for result in results]

    def gradient(p: Univariate, q: Univariate) -> Gradients:
        partials = iter(run(p, q, True))
        by_p = {name: next(partials) for name in p._gradient_shapes()}
        return by_p, dict(zip(q._gradient_shapes(), partials, strict=True))

    register_kl(type_p, type_q, grad=gradient)(lambda p, q: run(p, q, False)[0])


@functools.cache
def _operation(
    function: Function,
    fallback: Function | None,
    views: tuple[View, View],
    form_p: Parameterization,
    form_q: Parameterization,
    precision: np.dtype,
    differentiated: bool,
) -> Operation:
    name = f"kl.{function}.{form_p.name}.{form_q.name}.{precision}.{differentiated}"
    groups = tuple(
        tuple(Slot(dtype_of(domain.kind, precision)) for domain in form.domains)
        for form in (form_p, form_q)
    )
    real = tuple(slot.dtype for group in groups for slot in group if slot.dtype.kind != "i")
    outputs = real if differentiated else (precision,)
    valid_p, valid_q, fill = (
        validity(form_p, precision),
        validity(form_q, precision),
        spread(outputs),
    )
    (read_p, back_p), (read_q, back_q) = views
    flags_p, flags_q = form_p.flags, form_q.flags

    def guarded(rule: Function) -> Function:
        named = scalar_named(f"{name}.{rule}")

        @named
        def divergence(noise: Numbers, p: Numbers, q: Numbers) -> Numbers:
            if not (valid_p(p, ()) & valid_q(q, ())):
                return fill(NAN)
            return (rule(read_p(p + flags_p), read_q(q + flags_q))[0],)

        @named
        def gradient(noise: Numbers, p: Numbers, q: Numbers) -> Numbers:
            value, by_p, by_q = rule(read_p(p + flags_p), read_q(q + flags_q))
            valid = valid_p(p, ()) & valid_q(q, ())
            if not (valid & (value <= HUGE)):
                return fill(where(valid & (value == INF), 0.0, NAN))
            return back_p(by_p) + back_q(by_q)

        return gradient if differentiated else divergence

    careful = fallback and guarded(fallback)

    @scalar_named(name)
    def second(stream: Stream, noise: Numbers, p: Numbers, q: Numbers) -> Numbers:
        return careful(noise, p, q) if valid_p(p, ()) & valid_q(q, ()) else fill(NAN)  # type: ignore[misc]

    return Operation(name, groups, outputs, guarded(function), fallback and second)
