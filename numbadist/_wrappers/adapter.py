"""A law that a user wrote over arrays, made to keep the rules that wrappers rely on."""

from __future__ import annotations

import contextlib
import math

import numpy as np

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._core.arraymath import clipped, spread_to
from numbadist._core.calls import Gradient, Pullback
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64
from numbadist._core.operands import Operands
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._registry import built_in
from numbadist._rng.keys import AnyKey, RngLike
from numbadist._wrappers.base import adapts
from numbadist._wrappers.inner import Side, tail
from numbadist._wrappers.partial_draw import inner_draw
from numbadist._wrappers.univariate import UnivariateWrapper
from numbadist.transforms._elementwise import reinterpreted


@adapts
@built_in
class _Adapter(UnivariateWrapper):
    """The user's formulas need hold only inside the support, and need not broadcast to the batch.

    Quantiles and summaries that the law lacks come from its tails and its density.
    """

    _LAWS, _TAKES_BOTH_SIDES = ("law",), False

    def __init__(self, law: Distribution, batch_shape: Shape | None = None) -> None:
        shape = law.batch_shape if batch_shape is None else batch_shape
        self._wrap({"law": law, "batch_shape": shape}, None, None, None, True)

    @property
    def _owner(self) -> str:
        return self._inner._owner if hasattr(self, "_arguments") else "Distribution"

    @property
    def _inner(self) -> Distribution:
        return self._arguments["law"]

    _members = property(lambda self: [self._inner])

    def _prepare(self) -> None:
        self._batch_shape = self._arguments["batch_shape"]
        self._event_shape = self._inner.event_shape

    def _expanded(self, shape: Shape) -> dict[str, Shape]:  # type: ignore[override]
        return {"batch_shape": shape}

    @property
    def _divisible(self) -> bool:
        return False

    def _support_set(self) -> constraints.Constraint:
        with contextlib.suppress(NotImplementedError):
            return self._inner.support
        return reinterpreted(constraints.real, len(self._event_shape))

    # Densities and tails

    @cached_property
    def _interior(self) -> Array:
        """A value at which the user's formulas are safe to call."""
        low, high = self._bounds
        middle = np.where(
            high < np.inf, np.where(low > -np.inf, low / 2 + high / 2, high - 1), low + 1
        )
        middle = np.where(np.isfinite(middle), middle, 0.0)
        return np.floor(middle) if self._kind is int else middle

    def _called(self, method: str, x: Array, inside: Array, fallback: Array | float) -> Array:
        safe = np.where(inside, x, 0.5 if method.startswith("i") else self._interior)
        whole = self._kind is int and not method.startswith("i") and (abs(safe) < 2.0**63).all()
        found = getattr(self._inner, method)(safe.astype(np.int64 if whole else F64))
        return np.where(inside, found, np.where(np.isnan(x), np.nan, fallback))

    def _log_prob(self, x: Array) -> Array:
        inside = self.support.check(x)
        if not self._event_shape:
            return self._called("log_prob", x, inside & np.isfinite(x), -np.inf)
        unknown = np.isnan(x).any(tuple(range(-len(self._event_shape), 0)))
        return np.where(inside | unknown, self._inner.log_prob(x), -np.inf)

    def _tail(self, x: Array, upper: Side, logged: bool) -> Array:
        if not isinstance(upper, bool):
            return tail(self, x, upper, logged)
        none, whole = (-np.inf, 0.0) if logged else (0.0, 1.0)
        below, above = (whole, none) if upper else (none, whole)
        x, (low, high) = np.floor(x) if self._kind is int else x, self._bounds
        reached = (x >= low) & (x > -np.inf) if self.support.is_discrete else x > low
        method = "log_" * logged + ("sf" if upper else "cdf")
        return self._called(method, x, reached & (x < high), np.where(reached, above, below))

    def _estimate(self, below: Array, above: Array) -> tuple[Array, bool]:
        if not {"icdf", "isf"} & self._inner._overridden:
            return self._interior + 0 * below, True
        inside = (below > 0) & (above > 0)
        lower, upper = (
            self._called(m, p, inside, np.nan) for m, p in [("icdf", below), ("isf", above)]
        )
        return clipped(np.where(above < below, upper, lower), *self._bounds), False

    def _compute_summary(self, quantity: str) -> Array:
        try:
            found = getattr(self._inner, quantity)
            found = found() if callable(found) else found
        except NotImplementedError:
            return super()._compute_summary(quantity)
        ending = () if quantity == "entropy" else self._event_shape
        return spread_to(np.asarray(found), self._batch_shape + ending).copy()[()]

    # Draws

    def _sample(self, shape: Shape, rng: RngLike, dtype: np.dtype) -> Array:
        """The copies that `expand` made of an element are further draws of it."""
        own = self._inner.batch_shape
        own = (1,) * (len(self._batch_shape) - len(own)) + own
        copies = tuple(n if m == 1 else 1 for n, m in zip(self._batch_shape, own, strict=True))
        lead = shape if math.prod(copies) == 1 else (*shape, math.prod(copies))
        x = np.asarray(inner_draw(self._inner, lead, rng, dtype))
        if x.shape != (wanted := self._inner._extended_shape(lead)):
            raise ValueError(f"{self._owner}.sample({lead}) has shape {x.shape}, and not {wanted}")
        x, first = x.reshape(shape + copies + own + self._event_shape), len(shape)
        pairs = [first + side * len(own) + i for i in range(len(own)) for side in (0, 1)]
        order = *range(first), *pairs, *range(first + len(pairs), x.ndim)
        return x.transpose(order).reshape(self._extended_shape(shape))

    # Gradients are the user's own, or are refused by the law

    def _differentiable_draws(
        self, shape: Shape, key: AnyKey, dtype: np.dtype, backend: Backend, out: Array | None
    ) -> tuple[Array, Pullback]:
        if self._batch_shape != self._inner.batch_shape:
            self._lacks("rsample_vjp once its batch is broadcast")
        return self._inner.rsample_vjp(shape[: len(shape) - len(self._batch_shape)], rng=key)

    def _compute_partials(self, quantity: str, operands: Operands) -> Gradient:
        return getattr(self._inner, quantity)(self._received(operands)[0])

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        if not with_gradient:
            return super()._compute_totals(operands, False)
        return self._inner.log_likelihood_and_grad(*self._received(operands))

    def _entropy_partials(self) -> Gradient:
        return self._inner.grad_entropy()
