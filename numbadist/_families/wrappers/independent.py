"""Batch axes taken as axes of the event."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from numbadist import constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import aligned, sum_rightmost, working_on
from numbadist._core.distribution import Distribution, Gradient, parameter
from numbadist._core.nested import prefixed
from numbadist._engine.backend import Array, Shape
from numbadist._families.wrappers.base import atoms_of
from numbadist._families.wrappers.excerpt import inner_draw
from numbadist._families.wrappers.gradients import Differentiable, Pullback, scores
from numbadist._rng.keys import RngLike


class Independent(Differentiable):
    """`base_distribution`, with its last `reinterpreted_batch_ndims` batch axes in the event.

    Draws and moments are those of the base. `log_prob` and the entropy are summed over those axes.

    >>> from numbadist import Normal
    >>> Independent(Normal([0.0, 1.0, 2.0]), 1).event_shape
    (3,)
    """

    _LAWS = ("base_distribution",)

    def __init__(
        self,
        base_distribution: Distribution,
        reinterpreted_batch_ndims: int,
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        arguments = {
            "base_distribution": base_distribution,
            "reinterpreted_batch_ndims": reinterpreted_batch_ndims,
        }
        self._wrap(arguments, dtype, device, rng, validate_args)

    base_distribution = parameter("base_distribution")
    reinterpreted_batch_ndims = parameter("reinterpreted_batch_ndims")

    def _prepare(self) -> None:
        axes, batch = self.reinterpreted_batch_ndims, self.base_dist.batch_shape
        what = "Independent: reinterpreted_batch_ndims"
        if not hasattr(axes, "__index__"):
            raise TypeError(f"{what} must be an int, got {axes!r}")
        if not 0 <= (axes := operator.index(axes)) <= len(batch):
            raise ValueError(f"{what} must be from 0 to the {len(batch)} batch axes, got {axes}")
        self._arguments["reinterpreted_batch_ndims"], cut = axes, len(batch) - axes
        self._batch_shape, self._event_shape = batch[:cut], batch[cut:] + self.base_dist.event_shape

    def _inner_axes(self, name: str) -> int:
        axes = self._arguments["reinterpreted_batch_ndims"]  # `_prepare` refuses a bad one
        usable = name == "base_distribution" and hasattr(axes, "__index__")
        return max(operator.index(axes), 0) if usable else 0

    @property
    def _axes(self) -> int:
        return self._arguments["reinterpreted_batch_ndims"]

    @property
    def support(self) -> constraints.Constraint:
        inner = self.base_dist.support
        return constraints.independent(inner, self._axes) if self._axes else inner

    @property
    def has_enumerate_support(self) -> bool:
        return not self._axes and self.base_dist.has_enumerate_support

    def enumerate_support(self, expand: bool = True) -> Any:
        if self._axes:
            self._lacks("enumerate_support")
        return self.base_dist.enumerate_support(expand)

    @cached_property
    def _atoms(self) -> list[Array]:
        return atoms_of(self.base_dist)

    def _expanded(self, shape: Shape) -> dict[str, Distribution]:
        return super()._expanded(shape + self._event_shape[: self._axes])

    def _summary(self, quantity: str) -> Any:
        if quantity != "entropy":
            return getattr(self.base_dist, quantity)
        with working_on(self._backend):
            return sum_rightmost(self.base_dist.entropy(), self._axes)

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        return inner_draw(self.base_dist, shape, rng, dtype)

    def _sample_vjp(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> tuple[Array, Pullback]:
        z, inner = self.base_dist.rsample_vjp(shape, rng=rng, dtype=dtype)
        return z, lambda upstream: prefixed("base_distribution", inner(upstream))

    def _require_rsample(self) -> None:
        self.base_dist._require_rsample()

    def _evaluate(self, quantity: str, x: Any, out: Any = None) -> Any:
        if self._axes:
            return super()._evaluate(quantity, x, out)
        return getattr(self.base_dist, quantity)(x, out=out)

    def _log_prob(self, x: Array) -> Array:
        return sum_rightmost(self.base_dist.log_prob(x), self._axes)

    def _gradient(self, x: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        log_prob = self._log_prob(x)
        counts = aligned(self._counted(log_prob, weights), log_prob.ndim + self._axes)
        return log_prob, prefixed("base_distribution", scores(self.base_dist, x, counts, summed))

    def _grad_log_tail(self, x: Array, upper: bool) -> Gradient:
        inner = self.base_dist.grad_log_sf if upper else self.base_dist.grad_log_cdf
        return prefixed("base_distribution", inner(x))

    def _grad_entropy(self) -> Gradient:
        return prefixed("base_distribution", self.base_dist.grad_entropy())

    def _totals(self, method: str, x: ArrayLike, weights: Any) -> tuple[Any, Gradient]:
        """The base's own fused pass does it, unless one entry puts a whole event outside."""
        d, values, counts, shape, _ = self._operands(method, x, weights)
        with working_on(d._backend):
            counts = None if counts is None else aligned(counts, len(shape) + self._axes)
            if method == "log_likelihood":
                return d.base_dist.log_likelihood(values, counts), {}
            total, gradient = d.base_dist.log_likelihood_and_grad(values, counts)
            if np.isfinite(total):
                return total, prefixed("base_distribution", gradient)
        return super()._totals(method, x, weights)
