"""Wrappers that leave a divergence to the laws inside them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from numbadist._core.arraymath import aligned, beside, spread_to, sum_rightmost, working_on
from numbadist._core.domains import F64, dtype_of
from numbadist._core.nested import prefixed
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast
from numbadist._kl.pairs import Layout, layout_of
from numbadist._kl.registry import Gradients, grad_kl_divergence, kl_divergence, named, register_kl
from numbadist._wrappers.independent import Independent
from numbadist._wrappers.transformed import TransformedDistribution


def _on(layout: Layout, value: Any) -> Array:
    return layout.backend.put(np.asarray(value) if np.isscalar(value) else value)


def _result(layout: Layout, array: Array, shape: Shape) -> Any:
    dtype = dtype_of(complex if array.dtype.kind == "c" else float, layout.precision)
    result = cast(spread_to(array, shape), dtype, copy=True)
    return result if shape else result[()]


def _reduces(family: type) -> Callable[[Any], Any]:
    """Register a function that gives the batch axes of the base laws that belong to an event."""

    def register(event_axes: Callable[[Any, Any], Shape]) -> Any:
        def summed(p: Any, q: Any, layout: Layout) -> tuple[Array, Shape, int]:
            """The divergence, the batch shape of its terms, and how many axes the bases gave."""
            axes = event_axes(p, q)
            terms = _on(layout, kl_divergence(p.base_dist, q.base_dist))
            whole = spread_to(cast(terms, F64), layout.shape + axes)
            return _on(layout, sum_rightmost(whole, len(axes))), whole.shape, terms.ndim

        def divergence(p: Any, q: Any) -> Any:
            layout = layout_of(p, q)
            with working_on(layout.backend):
                return _result(layout, summed(p, q, layout)[0], layout.shape)

        def gradient(p: Any, q: Any) -> Gradients:
            layout = layout_of(p, q)

            def settled(partial: Array) -> Any:
                """One infinite or invalid term settles the gradient of its whole event."""
                full = shape + partial.shape[own_axes:]
                whole = aligned(value, len(full))
                edge = np.where(whole == np.inf, 0.0, beside(value, np.nan))
                return _result(layout, np.where(whole < np.inf, partial, edge), full)

            with working_on(layout.backend):
                value, shape, own_axes = summed(p, q, layout)
                by_p, by_q = (
                    prefixed(
                        "base_distribution", {k: settled(_on(layout, g)) for k, g in by.items()}
                    )
                    for by in grad_kl_divergence(p.base_dist, q.base_dist)
                )
            return by_p, by_q

        register_kl(family, family, grad=gradient)(divergence)
        return event_axes

    return register


@_reduces(Independent)
def independent(p: Independent, q: Independent) -> Shape:
    if p._axes != q._axes:
        raise NotImplementedError(
            f"{named(type(p), type(q))} needs one reinterpreted_batch_ndims, "
            f"got {p._axes} and {q._axes}"
        )
    return p.event_shape[: p._axes]


@_reduces(TransformedDistribution)
def transformed(p: TransformedDistribution, q: TransformedDistribution) -> Shape:
    """A divergence does not change when both laws go through one invertible map."""
    what = named(type(p), type(q))
    if p._parts != q._parts:
        raise NotImplementedError(f"{what} needs equal transforms, got {p._parts} and {q._parts}")
    if not (p._is_one_to_one and q._is_one_to_one):
        raise NotImplementedError(f"{what} needs bijective transforms, got {p._parts}")
    if p._axes != q._axes:
        raise NotImplementedError(f"{what} needs base distributions with one event shape")
    whole = p._chain.inverse_shape(p.batch_shape + p.event_shape)
    return whole[len(p.batch_shape) : len(whole) - len(p.base_dist.event_shape)]
