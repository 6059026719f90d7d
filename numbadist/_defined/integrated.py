"""A distribution whose numerical members have plans of their own, and raise in place of NaN."""

from __future__ import annotations

import math
from typing import cast

import numpy as np
from numpy.typing import DTypeLike

from numbadist._cached import cached_property
from numbadist._core.arrays import compact
from numbadist._core.calls import Calls, Gradient
from numbadist._core.discrete import require_wide_enough
from numbadist._core.domains import F64, I64
from numbadist._core.histogram import tallied
from numbadist._core.operands import Operands
from numbadist._core.tabulated import EVERY_FUNCTION, FEWEST, QUANTILES, values_by_table
from numbadist._core.univariate import SMALL, Plan, Univariate
from numbadist._defined.formulas import DefinedLaw
from numbadist._defined.solver import OutOfReach, Solver
from numbadist._engine.backend import NO_CALL, Array, Backend, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import Device, backend_of, to_host
from numbadist._engine.operation import NO_DRAW
from numbadist._float_mode import default_mode
from numbadist._rng.keys import AnyKey, KeyTransaction
from numbadist._rng.layout import Call

_FEW = 64
_UNREACHED = "could not be computed to its accuracy by integrating the density"


class Integrated(Univariate):
    @property
    def _law(self) -> DefinedLaw:
        return cast(DefinedLaw, self._form.law)

    @cached_property
    def _kept_solver(self) -> Solver:
        return Solver(self._law, self._params, self._batch_shape, self._backend, self._validated)

    @property
    def _solver(self) -> Solver:
        """Unvalidated arrays are the caller's, who may change them, so nothing is kept of them."""
        if not self._validated and self._batch_shape:
            vars(self).pop("_kept_solver", None)
        return self._kept_solver

    def _plan(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
    ) -> Plan:
        law, size = self._law, math.prod(shape)
        if self._is_one_count and backend is CPU and (found := self._looked_up(quantity, values)):
            return found
        if law.integrates(quantity) and size:
            with default_mode():
                return self._solver.plan(quantity, values, precision, backend)
        if not self._batch_shape and size > _FEW and law.prepares_slowly(quantity):
            # The constants of a batch are computed ahead, so the law goes as a batch of one.
            batch = Univariate.__new__(Univariate)
            params = tuple(np.reshape(to_host(p), 1) for p in self._params)
            batch._setup(self._form, params, None, backend.name, None, False)
            return batch._plan(quantity, values, shape, precision, backend)
        return super()._plan(quantity, values, shape, precision, backend)

    @property
    def _is_one_count(self) -> bool:
        """Then many values have few that are distinct, and each of those is computed once."""
        return self._kind is int and self._validated and not self._batch_shape

    def _looked_up(self, quantity: str, values: tuple[Array, ...]) -> Plan | None:
        if quantity not in EVERY_FUNCTION - QUANTILES or (x := compact(values[0])).size < FEWEST:
            return None

        def results(name: str, points: range) -> Array:
            k, table = np.arange(points.start, points.stop, dtype=F64), np.empty(len(points))
            step, inputs = self._plan(name, (k,), k.shape, F64, CPU)
            CPU.map(step, (*inputs, table), k.shape)
            return table

        found = values_by_table(quantity, x, (-math.inf, math.inf), results)
        return found and (found[0], values + found[1])

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        operands = tallied(operands) if self._is_one_count else operands
        return super()._compute_totals(operands, with_gradient)

    def _most_remembered(self, quantity: str) -> float:
        if self._law.integrates(quantity):
            return 0
        if not self._batch_shape and self._law.prepares_slowly(quantity):
            return _FEW
        return SMALL if self._is_one_count else math.inf

    def _unreached(
        self, result: Array, x: Array | None = None, of_levels: bool = False
    ) -> Array | None:
        """Where a result is NaN for no fault of the caller's, if it is anywhere."""
        with (CPU if np.isscalar(result) else backend_of(result)).selected():
            if not result.size or (least := result.min()) == least:
                return None
        bad = np.isnan(to_host(result)) & self._solver.valid
        if x is not None:
            x = to_host(x)
            bad &= (x >= 0) & (x <= 1) if of_levels else x == x
        return bad if bad.any() else None

    def _evaluate(self, quantity: str, x: object, out: object = None) -> Array:
        if self._law.integrates(quantity):  # the short ways would pass by what follows
            return Calls._evaluate(self, quantity, x, out)
        return super()._evaluate(quantity, x, out)

    def _compute_values(self, quantity: str, operands: Operands, out: Array | None) -> Array:
        result = super()._compute_values(quantity, operands, out)
        if quantity.endswith("prob") or not self._law.integrates(quantity):
            return result
        (values, shape, precision, backend), of_levels = operands, quantity in ("icdf", "isf")
        bad = self._unreached(result, operands.x, of_levels)
        if bad is not None and self._solver.has_table(quantity):
            step, inputs = self._solver.plan(quantity, values, precision, backend, thorough=True)
            backend.map(step, (*inputs, result), shape)
            bad = self._unreached(result, operands.x, of_levels)
        if bad is not None:
            self._solver.refuse(f"{quantity} {_UNREACHED}", bad, operands.x)
        return result

    def _compute_partials(self, quantity: str, operands: Operands) -> Gradient:
        partials = super()._compute_partials(quantity, operands)
        if partials and quantity != "grad_log_prob" and self._law.integrates(quantity):
            for partial in partials.values():
                if (bad := self._unreached(partial, operands.x)) is not None:
                    self._solver.refuse(f"{quantity} {_UNREACHED}", bad, operands.x)
        return partials

    def _summaries(self, quantity: str) -> list[Array]:
        needs_fixed_ends = quantity == "fisher_information" and quantity in self._law.formulas
        if needs_fixed_ends and (to_host(super()._summaries("speed_of_ends")[0]) > 0).any():
            self._lacks(quantity, "its support moves with a parameter")
        if quantity in self._law.together:
            results = [super()._summaries("together")[self._law.together.index(quantity)]]
        else:
            results = super()._summaries(quantity)
        for result in results if self._law.integrates(quantity) else ():
            bad = self._unreached(result)
            if bad is not None and quantity == "mean":  # it is NaN by right if both sides diverge
                bad = bad & (to_host(self.variance) != math.inf)
            if bad is not None and bad.any():
                self._solver.refuse(f"{quantity} {_UNREACHED}", bad)
        return results

    def _total(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
        targets: list[Shape],
        call: Call = NO_CALL,
    ) -> list[Array]:
        if not targets:  # there is no real parameter to pull back to
            return []
        totals = super()._total(quantity, values, shape, precision, backend, targets, call)
        law = self._law
        if quantity == "pullback" and self._validated and "pullback" not in law.formulas:
            with backend.selected():
                lost = any(np.isnan(total).any() for total in totals)
                if lost and law.integrates("grad_log_cdf") and np.isfinite(values[0]).all():
                    raise OutOfReach(f"{self._owner}: the gradient of a draw {_UNREACHED}")
        return totals

    # Draws

    def _sampler(self, shape: Shape, dtype: np.dtype, backend: Backend) -> Plan:
        if self._kind is not int:
            return super()._sampler(shape, dtype, backend)
        if not self._validated:
            self._validate()  # an integer has no NaN to give
        if dtype != I64 and 0 not in shape:
            low, high = (to_host(end(np.float64(2.0**-54))) for end in (self.icdf, self.isf))
            least, most = max(np.min(low), -(2.0**64)), min(np.max(high), 2.0**64)
            require_wide_enough(self._owner, dtype, "draws", int(least), int(most))
        return self._plan("draw", (), shape, F64, backend)

    def _draw(
        self,
        shape: Shape,
        key: AnyKey,
        dtype: DTypeLike | None,
        device: Device,
        out: Array | None = None,
    ) -> Array:
        if self._kind is int or self._law.integrates("draw"):
            return Calls._draw(self, shape, key, dtype, device, out)
        return super()._draw(shape, key, dtype, device, out)

    def _new_draws(
        self, shape: Shape, key: AnyKey, dtype: np.dtype, backend: Backend, out: Array | None
    ) -> Array:
        with KeyTransaction(key) as transaction:
            draws = super()._new_draws(shape, transaction, dtype, backend, out)
            if self._kind is int:
                with backend.selected():
                    if dtype == I64 and draws.size and draws.min() == NO_DRAW:
                        raise OutOfReach(f"{self._owner}: a draw is beyond int64, or {_UNREACHED}")
            elif self._law.integrates("draw") and (bad := self._unreached(draws)) is not None:
                self._solver.refuse(f"a draw {_UNREACHED}", bad)
        return draws
