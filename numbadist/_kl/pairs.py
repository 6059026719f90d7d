"""The shape, precision and device of a divergence, and rules that are written on whole arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from numbadist._core.arraymath import working_on
from numbadist._core.arrays import broadcast, wider
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.gradients import settled, trailing
from numbadist._core.events.kernel import Kernel
from numbadist._core.labels import require_aligned
from numbadist._core.nested import labels_within, moved
from numbadist._core.parametric import Parametric
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._kl.registry import Gradients, named, register_kl
from numbadist._math.elementary import maximum
from numbadist._math.primitives import INF, NAN, where

Worked = tuple[Array, Callable[[], Gradients]]
"""A divergence in float64, and what goes on from that work to its gradient."""
F = TypeVar("F", bound=Callable[..., Worked])


class Layout(NamedTuple):
    shape: Shape
    precision: np.dtype
    backend: Backend


def layout_of(p: Distribution, q: Distribution) -> Layout:
    shape = p.batch_shape
    if p._axis_labels and q._axis_labels:
        labels = labels_within(p, "p") + labels_within(q, "q")
        require_aligned(named(type(p), type(q)), labels)
    if p.event_shape != q.event_shape:
        raise ValueError(
            f"{named(type(p), type(q))}: event shapes {p.event_shape} and {q.event_shape} differ"
        )
    if shape != q.batch_shape:
        shape = broadcast(shape, q.batch_shape, f"{named(type(p), type(q))}: the batch of q")
    backend = q._backend if p._backend is CPU else p._backend
    return Layout(shape, wider(p._precision, q._precision) or F64, backend)


@Kernel
def _divergence(value: float, validity: float) -> float:
    """Rounding may have taken a sum of terms with both signs just below 0."""
    return maximum(value, 0.0) * validity


@Kernel
def _finite(value: float, validity: float) -> float:
    return where(value < INF, 1.0, where(value == INF, 0.0, NAN)) * validity


def _validity(d: Distribution) -> Array | float:
    """1 or NaN for each element of an unchecked multivariate law. Other laws give their own NaN."""
    validity = getattr(d, "_validity", None)
    return 1.0 if validity is None else validity


def _stored(layout: Layout, ending: Shape, kernel: Kernel, *operands: Any) -> Any:
    result = layout.backend.empty(layout.shape + ending, layout.precision)
    kernel(*operands, out=result if layout.shape else result[None])
    return result if result.ndim else result[()]


def array_rule(pairs: Iterable[tuple[type, ...]]) -> Callable[[F], F]:
    """Register a function of two distributions on one device.

    Its arrays have at least one batch axis, and need only broadcast to the two batches. An entry of
    the gradient has as many batch axes as the divergence, or fewer, and then its parameter's own.
    """

    def register(work: F) -> F:
        def begin(
            p: Distribution, q: Distribution, layout: Layout
        ) -> tuple[Array, Any, Callable[[], Gradients]]:
            p, q = moved(p, layout.backend), moved(q, layout.backend)
            value, differentiate = work(p, q)
            return value, _validity(p) * _validity(q), differentiate

        def divergence(p: Distribution, q: Distribution) -> Array:
            layout = layout_of(p, q)
            with working_on(layout.backend):
                return _stored(layout, (), _divergence, *begin(p, q, layout)[:2])

        def gradient(p: Parametric, q: Parametric) -> Gradients:
            layout = layout_of(p, q)
            with working_on(layout.backend):
                value, validity, differentiate = begin(p, q, layout)
                finite, results = _finite(value, validity), ({}, {})  # type: ignore[var-annotated]
                for d, partials, result in zip((p, q), differentiate(), results, strict=True):
                    for name in d._gradient_shapes():
                        ending = _ending(d, name)
                        context = trailing(finite, len(ending)), 0.0
                        result[name] = _stored(layout, ending, settled, partials[name], *context)
            return results

        for type_p, type_q in pairs:
            register_kl(type_p, type_q, grad=gradient)(divergence)
        return work

    return register


def _ending(d: Parametric, name: str) -> Shape:
    """The axes of a parameter that belong to one distribution."""
    if isinstance(d, Multivariate):
        return d._gradient_ending(name)
    return d._params[-1].shape[-1:] if d._form.has_rows else ()
