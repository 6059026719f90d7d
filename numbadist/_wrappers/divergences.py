"""Wrappers that leave a divergence to the laws inside them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from numbadist._core.arraymath import aligned, beside, spread_to, sum_rightmost, working_on
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64
from numbadist._core.nested import prefixed
from numbadist._core.overrides import DENSITY
from numbadist._engine.backend import Array, Shape
from numbadist._engine.casts import cast
from numbadist._families.continuous.normal import Normal
from numbadist._families.multivariate.linear import diagonal
from numbadist._families.multivariate.low_rank_normal import LowRankMultivariateNormal
from numbadist._families.multivariate.multivariate_normal import MultivariateNormal
from numbadist._kl.pairs import Layout, layout_of
from numbadist._kl.registry import (
    OR_NUMERICAL,
    Gradients,
    grad_kl_divergence,
    kl_divergence,
    named,
    register_kl,
)
from numbadist._wrappers.gradients import dtype_like
from numbadist._wrappers.independent import Independent
from numbadist._wrappers.transformed import TransformedDistribution


def _on(layout: Layout, value: Any) -> Array:
    return layout.backend.put(np.asarray(value) if np.isscalar(value) else value)


def finished(layout: Layout, array: Array, shape: Shape) -> Any:
    """A copy in this shape and the layout's precision, or a number if it has no axes."""
    result = cast(spread_to(array, shape), dtype_like(array, layout.precision), copy=True)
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
                return finished(layout, summed(p, q, layout)[0], layout.shape)

        def gradient(p: Any, q: Any) -> Gradients:
            layout = layout_of(p, q)

            def settled(partial: Array) -> Any:
                """One infinite or invalid term settles the gradient of its whole event."""
                full = shape + partial.shape[own_axes:]
                whole = aligned(value, len(full))
                edge = np.where(whole == np.inf, 0.0, beside(value, np.nan))
                return finished(layout, np.where(whole < np.inf, partial, edge), full)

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
    own, other = ([*d._absorbed, *d._parts] for d in (p, q))
    if own != other:
        raise NotImplementedError(
            f"{what} needs equal transforms, got {own} and {other}: {OR_NUMERICAL}"
        )
    if not (p._is_one_to_one and q._is_one_to_one):
        raise NotImplementedError(f"{what} needs bijective transforms, got {own}: {OR_NUMERICAL}")
    if p._axes != q._axes:
        raise NotImplementedError(f"{what} needs base distributions with one event shape")
    whole = p._chain.inverse_shape(p.batch_shape + p.event_shape)
    return whole[len(p.batch_shape) : len(whole) - len(p.base_dist.event_shape)]


# A diagonal normal against a full one


def _as_full(d: Distribution, layout: Layout, what: str) -> Distribution:
    """A diagonal normal as a MultivariateNormal, in double precision."""
    if not isinstance(d, Independent):
        return d
    base = d.base_dist
    if not isinstance(base, Normal) or base._overridden & DENSITY or d._axes != 1:
        raise NotImplementedError(f"{what} needs Independent(Normal(...), 1), got {d}")
    loc, scale = (cast(_on(layout, value), F64) for value in (base.loc, base.scale))
    lower = aligned(scale, scale.ndim + 1) * _on(layout, np.eye(d.event_shape[0]))
    return MultivariateNormal(
        spread_to(loc, base.batch_shape), scale_tril=lower, validate_args=False
    )


def _diagonal_divergence(p: Distribution, q: Distribution) -> Array:
    layout, what = layout_of(p, q), named(type(p), type(q))
    with working_on(layout.backend):
        value = kl_divergence(_as_full(p, layout, what), _as_full(q, layout, what))
        return finished(layout, _on(layout, value), layout.shape)


def _diagonal_gradient(p: Distribution, q: Distribution) -> Gradients:
    layout, what = layout_of(p, q), named(type(p), type(q))

    def own(d: Distribution, found: Gradient) -> Gradient:
        if isinstance(d, Independent):
            entries = {"loc": found["loc"], "scale": diagonal(found["scale_tril"])}
            found = prefixed("base_distribution", entries)
        return {name: finished(layout, g, g.shape) for name, g in found.items()}

    with working_on(layout.backend):
        by_p, by_q = grad_kl_divergence(_as_full(p, layout, what), _as_full(q, layout, what))
        return own(p, by_p), own(q, by_q)


for _full in (MultivariateNormal, LowRankMultivariateNormal):
    register_kl(Independent, _full, grad=_diagonal_gradient)(_diagonal_divergence)
    register_kl(_full, Independent, grad=_diagonal_gradient)(_diagonal_divergence)
