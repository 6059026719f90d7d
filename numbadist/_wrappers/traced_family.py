"""A univariate family whose parameters are symbols, for a wrapper's formulas to call."""

from __future__ import annotations

import functools
from typing import Any, Self

import numpy as np

import numbadist.constraints as constraints
from numbadist._cached import cached_property
from numbadist._compiler.jit import scalar_named
from numbadist._core.arrays import ShapeLike, as_shape
from numbadist._core.calls import Gradient
from numbadist._core.distribution import Distribution
from numbadist._core.elements import origin
from numbadist._core.law import Numbers, Parameterization
from numbadist._core.operands import Operands
from numbadist._core.parametric import Parametric
from numbadist._engine.backend import Array, Backend
from numbadist._math.elementary import HUGE, minimum
from numbadist._math.primitives import INF, floor
from numbadist._tracing import law_nodes
from numbadist._tracing.arrays import TRACER, each, each_of_several
from numbadist._tracing.graph import Node, Primitive


@functools.cache
def _density_within(form: Parameterization) -> Primitive:
    formula, flags, whole = form.law.formulas["log_prob"], form.flags, form.law.kind is int
    quickly, fallback = formula.function, formula.fallback
    named = scalar_named(name := f"{form.name}.log_prob.within")

    @named
    def quick(
        x: float, probe: float, low: float, high: float, params: Numbers, constants: Numbers
    ) -> float:
        if (probe >= low) & (probe <= high) & ((not whole) | (x == floor(x))):
            return quickly(*((x,) + params + flags + constants))
        return minimum(probe, -INF)  # which keeps a NaN

    @named
    def careful(
        x: float, probe: float, low: float, high: float, params: Numbers, constants: Numbers
    ) -> float:
        result = quick(x, probe, low, high, params, constants)
        if result == result or probe != probe:
            return result
        return fallback(*((x,) + params + flags + constants))  # type: ignore[misc]

    return Primitive(name, careful, quick=quick) if fallback else Primitive(name, quick)


class TracedFamily(Distribution):
    """Each density, tail, quantile and gradient is one node, which calls the family's own code.

    A Categorical has only its parameters, which is all that a mixture asks of it.
    """

    _HAS_FORMULAS, _backend = True, TRACER

    def __init__(
        self,
        family: type[Parametric],
        form: Parameterization,
        params: dict[str, Array],
        precision: np.dtype | None,
    ) -> None:
        self.family, self._form = family, form
        self._given_params, self._precision = params, precision
        self._PERIODIC = family._PERIODIC  # type: ignore[misc]
        shape = np.broadcast_shapes(*(p.shape for p in params.values()))
        self._batch_shape = shape[:-1] if form.has_rows else shape

    _owner = property(lambda self: self._form.owner)
    _kind = property(lambda self: self._form.law.kind)

    @property
    def params(self) -> dict[str, Any]:
        return dict(self._given_params)

    @cached_property
    def support(self) -> constraints.Constraint:
        def of_one(_: Node, *params: Node) -> list[Node]:
            return law_nodes.support_of(self._form, params)

        ends = each_of_several(of_one, 0.0, *self._values())
        return (constraints.integer_interval if self._kind is int else constraints.interval)(*ends)

    @property
    def _invalid(self) -> tuple[Array, str]:
        """As a wrapper's. A row's own formulas must be checked by the mixture that reads it."""
        form, flags = self._form, np.dtype(bool)
        if form.has_rows:
            return TRACER.put(np.zeros((), flags)), ""
        return ~each(
            lambda _, *p: law_nodes.are_valid(form, p), 0.0, *self._values(), dtype=flags
        ), ""

    def _values(self) -> list[Array]:
        return list(self._given_params.values())

    def expand(self, batch_shape: ShapeLike) -> Self:
        params = {
            name: np.broadcast_to(p, as_shape(batch_shape)) for name, p in self.params.items()
        }
        return type(self)(self.family, self._form, params, self._precision)

    def _moved(self, backend: Backend, precision: np.dtype | None = None) -> Self:
        return type(self)(self.family, self._form, self._given_params, precision or self._precision)

    def log_prob_within(
        self, x: Array, low: Array | float, high: Array | float, probe: Array | None
    ) -> Array:
        """One test of range serves for the window, the support and the parameters' validity."""
        least, most = self.support.lower_bound, self.support.upper_bound  # type: ignore[attr-defined]
        least, most = np.maximum(least, -HUGE), np.minimum(most, HUGE)
        if probe is None:
            probe, low, high = x, np.maximum(least, low), np.minimum(most, high)
        else:
            x = np.where(x < least, least, x)
            x = np.where(x > most, most, x)
            low, high = np.maximum(low, -HUGE), np.minimum(high, HUGE)
        low = np.where(self._invalid[0], np.inf, low)

        def value(x: Node, probe: Node, low: Node, high: Node, *params: Node) -> Node:
            groups = law_nodes.arguments(self._form, "log_prob", params)
            return _density_within(self._form)(x, probe, low, high, *groups)

        return each(value, x, probe, low, high, *self._values())

    def _compute_values(self, quantity: str, operands: Operands, out: Array | None) -> Array:
        if quantity == "log_prob":
            return self.log_prob_within(operands.x, -np.inf, np.inf, None)

        def value(x: Node, *params: Node) -> Node:
            return law_nodes.evaluated(self._form, quantity, x, params)

        return each(value, operands.x, *self._values())

    def log_tails(self, x: Array) -> tuple[Array, Array]:
        def both(x: Node, *params: Node) -> list[Node]:
            return law_nodes.log_tails(self._form, x, params)

        below, above = each_of_several(both, x, *self._values())
        return below, above

    def _compute_partials(self, quantity: str, operands: Operands) -> Gradient:
        if quantity == "grad_log_prob":
            return self._partials(quantity, operands.x)
        return self.tail_scores(operands.x, quantity == "grad_log_sf")

    def tail_scores(self, x: Array, upper: Array | bool) -> Gradient:
        return self._partials("any_tail_gradient", x, upper)

    def _partials(self, quantity: str, *values: Array | bool) -> Gradient:
        form, count = self._form, len(values)
        names = [name for name, d in zip(form.names, form.domains, strict=True) if d.kind is float]
        names += ["value"] * (self._kind is float)
        if not names:
            return {}

        def partials(*nodes: Node) -> list[Node]:
            return law_nodes.outputs(form, quantity, nodes[:count], nodes[count:])

        return dict(zip(names, each_of_several(partials, *values, *self._values()), strict=True))

    def _compute_summary(self, quantity: str) -> Array:
        origin(self._form, quantity)

        def summary(_: Node, *params: Node) -> Node:
            return law_nodes.as_float(law_nodes.outputs(self._form, quantity, [], params)[0])

        return each(summary, 0.0, *self._values())
