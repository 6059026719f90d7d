"""Batch axes taken as axes of the event."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import aligned, sum_rightmost, working_on
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.distribution import Distribution, parameter
from numbadist._core.nested import prefixed
from numbadist._core.operands import Operands
from numbadist._engine.backend import Array, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import Device
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike
from numbadist._wrappers.base import PIECE
from numbadist._wrappers.gradients import Differentiable
from numbadist._wrappers.inner import Side, atoms_of, scores, tail_scores
from numbadist._wrappers.partial_draw import inner_draw
from numbadist.transforms._elementwise import reinterpreted


@built_in
class Independent(Differentiable):
    """A batch of independent distributions, treated as one distribution of vectors or arrays.

    Parameters
    ----------
    base_distribution : Distribution
        The batch of distributions.
    reinterpreted_batch_ndims : int
        How many of the last batch axes become axes of the event.

    Notes
    -----
    `log_prob` and the entropy are summed over those axes. Draws, the mean, the variance and the
    mode are those of the base, and so is `rsample_vjp` if the base has it.

    Examples
    --------
    >>> import numbadist as nd
    >>> nd.Independent(nd.Normal([0.0, 1.0, 2.0]), 1).event_shape
    (3,)
    """

    _LAWS, _COMMUTES_WITH_TRANSFORMS = ("base_distribution",), True
    _SETTINGS = ("reinterpreted_batch_ndims",)

    def __init__(
        self,
        base_distribution: Distribution,
        reinterpreted_batch_ndims: int,
        *,
        dtype: DTypeLike | None = None,
        device: Device = None,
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
        axes, batch = self.reinterpreted_batch_ndims, self._inner.batch_shape
        what = "Independent: reinterpreted_batch_ndims"
        if not hasattr(axes, "__index__"):
            raise TypeError(f"{what} must be an int, got {axes!r}")
        if not 0 <= (axes := operator.index(axes)) <= len(batch):
            raise ValueError(f"{what} must be from 0 to the {len(batch)} batch axes, got {axes}")
        self._arguments["reinterpreted_batch_ndims"], cut = axes, len(batch) - axes
        self._batch_shape, self._event_shape = batch[:cut], batch[cut:] + self._inner.event_shape

    def _inner_axes(self, name: str) -> int:
        axes = self._arguments["reinterpreted_batch_ndims"]  # `_prepare` refuses a bad one
        usable = name == "base_distribution" and hasattr(axes, "__index__")
        return max(operator.index(axes), 0) if usable else 0

    @property
    def _axes(self) -> int:
        return self._arguments["reinterpreted_batch_ndims"]

    def _support_set(self) -> constraints.Constraint:
        return reinterpreted(self._inner.support, self._axes)

    @property
    def has_enumerate_support(self) -> bool:  # type: ignore[override]
        return not (self._axes or self._lazy) and self._inner.has_enumerate_support

    def enumerate_support(self, expand: bool = True) -> Array:
        self._require_values("enumerate_support")
        if self._axes:
            self._lacks("enumerate_support")
        return self._inner.enumerate_support(expand)

    @cached_property
    def _atoms(self) -> list[Array]:
        return atoms_of(self._inner)

    def _expanded(self, shape: Shape) -> dict[str, Distribution]:
        return super()._expanded(shape + self._event_shape[: self._axes])

    def _compute_summary(self, quantity: str) -> Array:
        if quantity == "fisher_information":
            self._fisher_information()
        if quantity != "entropy":
            return getattr(self._inner, quantity)
        with working_on(self._backend):
            return sum_rightmost(self._inner.entropy(), self._axes)

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        return inner_draw(self._inner, shape, rng, dtype)

    def _sample_vjp(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> tuple[Array, Pullback]:
        z, inner = self._inner.rsample_vjp(shape, rng=rng, dtype=dtype)
        return z, lambda upstream: prefixed("base_distribution", inner(upstream))

    def _require_rsample(self) -> None:
        self._inner._require_rsample()

    def _evaluate(self, quantity: str, x: Any, out: object = None) -> Array:
        """The density of a few draws is just the sum of the base's."""
        own = self._batch_shape + self._event_shape
        is_usual = type(x) is np.ndarray and x.dtype.kind == "f" and out is None and not self._lazy
        is_small = is_usual and x.size <= PIECE and x.shape[-len(own) :] == own
        if is_small and quantity == "log_prob" and self._axes and self._backend is CPU:
            with working_on(CPU):
                return self._log_prob(x)
        return super()._evaluate(quantity, x, out)

    def _compute_values(self, quantity: str, operands: Operands, out: Array | None) -> Array:
        if self._axes:
            return super()._compute_values(quantity, operands, out)
        return getattr(self._inner, quantity)(self._received(operands)[0])

    def _log_prob(self, x: Array) -> Array:
        return sum_rightmost(self._inner.log_prob(x), self._axes)

    def _gradient(self, x: Array, weights: Array | None, summed: bool) -> tuple[Array, Gradient]:
        log_prob = self._log_prob(x)
        counts = aligned(self._counted(log_prob, weights), log_prob.ndim + self._axes)
        return log_prob, prefixed("base_distribution", scores(self._inner, x, counts, summed))

    def _grad_log_tail(self, x: Array, upper: Side) -> Gradient:
        return prefixed("base_distribution", tail_scores(self._inner, x, upper))

    def _grad_entropy(self) -> Gradient:
        return prefixed("base_distribution", self._inner.grad_entropy())

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        """The base's own fused pass does it, unless one entry puts a whole event outside."""
        d, (x, weights) = self._moved(operands.backend), self._received(operands)
        with working_on(d._backend):
            weights = None if weights is None else aligned(weights, weights.ndim + self._axes)
            if not with_gradient:
                return d._inner.log_likelihood(x, weights), {}
            total, gradient = d._inner.log_likelihood_and_grad(x, weights)
            if np.isfinite(total):
                return total, prefixed("base_distribution", gradient)
        return super()._compute_totals(operands, with_gradient)
