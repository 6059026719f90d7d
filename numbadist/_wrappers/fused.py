"""A composition of univariate families as one kernel, whose set-up runs once for each law."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from numbadist._cached import cached_property
from numbadist._core.arraymath import home
from numbadist._core.arrays import compact
from numbadist._core.calls import Gradient
from numbadist._core.constants import repays
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F32, F64
from numbadist._core.histogram import histogram
from numbadist._core.operands import Operands
from numbadist._core.tabulated import FEWEST, values_by_table
from numbadist._core.univariate import Plan
from numbadist._engine.backend import Array, Backend, Operand, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.cpu.program import REPEATED, Program, program_for
from numbadist._engine.operation import Operation
from numbadist._tracing.arrays import TRACER
from numbadist._tracing.primitives import real
from numbadist._wrappers import structure
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.composition import BOOL, Composition, Kernel, Kinds, Setup, composition_of
from numbadist._wrappers.formulas import Results, Values
from numbadist._wrappers.gradients import Differentiable, rounded
from numbadist._wrappers.inner import bounds_of

# Beyond these, a kernel would take longer to compile than it could be expected to save.
_MOST_NODES, _DEEPEST = 4000, 2
_OF_THE_DENSITY = "_log_prob", "_prob", "_scores", "_terms"
_ONE = np.ones(())
_SIDED = "_tail", "_quantile", "_grad_log_tail"


@functools.cache
def _kernel(composition: Composition, formula: str, kinds: Kinds) -> Kernel | None:
    """None if the formula had better run on arrays, or must do so to say what is lacking."""
    law = composition.law
    precision = F32 if kinds[0] == F32 or law._precision is F32 else F64
    of_tails = formula not in _OF_THE_DENSITY
    try:
        # A user's family has tables for its tails, which are far quicker than an integral each.
        if (of_tails and composition.integrates_tails) or not law._rounds_alike(precision):
            return None
        kernel = Kernel(composition, composition.graph(formula, kinds), long=of_tails)
    except NotImplementedError:
        return None
    # A search takes seconds to compile, and on arrays each of its steps is the kernel of a tail.
    searches = formula == "_quantile" and kernel.has_loops
    return None if searches or kernel.size > _MOST_NODES else kernel


@functools.cache
def validation(composition: Composition) -> tuple[Kernel | None, Setup | None]:
    """The density's set-up and whether the wrapper's rules hold, as both need the same tails."""
    if (kernel := _kernel(composition, "_log_prob", (F64,))) is None:
        return None, None
    valid = real(composition.keeps_own_rules)
    return kernel, Setup(composition.params, [*kernel.setup.constants, valid])


@functools.cache
def for_numbers(operation: Operation) -> Program:
    return program_for(operation, (REPEATED,) * len(operation.inputs) + operation.outputs)


def _depth(d: Distribution) -> int:
    """The set-up of each truncation or censoring takes the tails of all those within it."""
    if not isinstance(d, Fused):
        return 0
    return d._HAS_DEAR_SETUP + max(map(_depth, d._members))


def _is_one_tail(d: Distribution) -> bool:
    """Whether a tail is just one of a family's, which is cheaper if the compiler knows which."""
    return not isinstance(d, Fused) or (d._passes_sides_on and _is_one_tail(d._inner))


def _is_frozen(d: Distribution) -> bool:
    """Unvalidated arrays are the caller's, who may change them."""
    if getattr(d, "_plain", False):
        return True
    return d._validated and all(map(_is_frozen, d._laws() if isinstance(d, Wrapper) else []))


class Fused(Differentiable):
    """Where every part has formulas, a wrapper's own are traced. Otherwise they run on arrays."""

    _HAS_DEAR_SETUP: ClassVar[bool] = False
    """Its constants are costly, as they need tails of the inner law, so they are computed once."""

    @property
    def _passes_sides_on(self) -> bool:
        """Whether each of its tails is one of the inner law's."""
        return False

    @cached_property
    def _composed(self) -> tuple[Composition, structure.Values] | None:
        prototype = self._prototype
        try:
            if prototype and (found := prototype.compositions.get(self._facts())):
                return found, structure.values_of(self)
            if self._backend is TRACER or 0 in self._batch_shape or _depth(self) > _DEEPEST:
                return None
            made, values = structure.structure_of(self)
        except structure.Untraceable:
            return None
        found = composition_of(made)
        if prototype:
            prototype.compositions[self._facts()] = found
        return found, values

    def _parameters(self) -> structure.Values:
        assert self._composed is not None
        composition, values = self._composed
        is_stale = composition.may_copy_entries and not _is_frozen(self)
        return structure.values_of(self) if is_stale else values

    def _parameter_arrays(self) -> tuple[object, ...]:
        return () if self._composed is None or _is_frozen(self) else self._parameters()

    def _verify(self) -> None:
        """A kernel checks the parameters quickly. If that fails, array code words the error."""
        if self._HAS_DEAR_SETUP and (composed := self._composed):
            kernel, setup = validation(composed[0])
            if kernel and setup:
                *constants, valid = self._constants(setup, composed[1])
                if valid if type(valid) is float else self._all(valid):
                    self._keep(kernel, composed[1], constants)
                    return
        super()._verify()

    def _all(self, flags: Array) -> bool:
        with self._backend.selected():
            return bool(flags.all())

    def _constants(self, setup: Setup, params: structure.Values) -> Sequence[Any]:
        """Those of Python numbers are Python numbers, whatever the device."""
        if not setup.constants:
            return []
        if self._plain or all(type(p) is float for p in params):
            declined, *found = for_numbers(setup.quick).on_numbers(params)
            return for_numbers(setup.careful).on_numbers(params)[1:] if declined else found
        backend = self._backend
        params = tuple(map(np.asarray, params)) if backend is CPU else params
        shape = np.broadcast_shapes(*map(np.shape, params))
        results = tuple(backend.empty(shape, F64) for _ in range(len(setup.constants) + 1))
        backend.map(setup.quick, params + results, shape)
        with backend.selected():
            if results[0].any():
                backend.map(setup.careful, params + results, shape)
        return list(results[1:])

    def _known(self, kernel: Kernel) -> structure.Values:
        """The inputs of a prepared kernel that follow its values."""
        if (known := self._kept.get(kernel)) is None:
            params = self._parameters()
            known = self._keep(kernel, params, self._constants(kernel.setup, params))
        return known

    def _keep(
        self, kernel: Kernel, params: structure.Values, constants: Sequence[Any]
    ) -> structure.Values:
        known = (*map(params.__getitem__, kernel.read), *constants)
        if self._plain or _is_frozen(self):
            self._kept[kernel] = known
        return known

    def _kernel_for(self, formula: str, values: Values) -> tuple[Kernel | None, list[Operand]]:
        """A side is an operand, so that all four tails share one kernel."""
        if self._invalid or self._composed is None:
            return None, []
        fixed = formula not in _SIDED or (formula == "_tail" and _is_one_tail(self))
        kinds: list[np.dtype | bool | None] = []
        operands: list[Operand] = []
        for i, value in enumerate(values):
            if value is None or (isinstance(value, bool) and fixed):
                kinds.append(value)
                continue
            operands.append(float(value) if isinstance(value, bool) else value)
            if i == 0:
                kinds.append(F32 if getattr(value, "dtype", F64) == F32 else F64)
            else:
                kinds.append(BOOL if formula in _SIDED else F64)
        return _kernel(self._composed[0], formula, tuple(kinds)), operands

    def _plan(self, kernel: Kernel, values: list[Operand], shape: Shape, backend: Backend) -> Plan:
        assert self._composed is not None
        batch = self._batch_shape
        if not batch or self._composed[0].has_dear_setup or repays(batch, shape):
            step, known = kernel.prepared, self._known(kernel)
        else:
            step, known = kernel.whole, self._parameters()
        if backend is CPU:
            values = [np.asarray(value) for value in values]
            if kernel.is_slow or (batch and step is kernel.prepared):
                known = tuple(map(np.asarray, known))
        return step, (*values, *(p if isinstance(p, float) else backend.put(p) for p in known))

    def _apply(
        self, formula: str, values: Values, shape: Shape, dtype: np.dtype, out: Array | None = None
    ) -> Results:
        both = formula == "_both_tails"
        asked = ("_tail", (*values, True, True)) if both else (formula, values)
        kernel, operands = self._kernel_for(*asked)
        if kernel is None or not kernel.endings:
            return super()._apply(formula, values, shape, dtype, out)
        if both:  # two calls of one kernel spare compiling another
            sides = {"below": (*values, False, True), "above": (*values, True, True)}
            return {k: self._apply("_tail", side, shape, dtype)[""] for k, side in sides.items()}
        backend = home(values[0])
        plan = self._by_table(formula, values) or self._plan(kernel, operands, shape, backend)
        if out is None:
            results = {k: backend.empty(shape + end, dtype) for k, end in kernel.endings.items()}
        else:
            results = {"": out}
        outputs = [results[name][(..., *index)] for name, index in kernel.entries]
        backend.map(plan[0], (*plan[1], *outputs), shape)
        return results

    def _is_one_law_of_counts(self, x: Any) -> bool:
        return type(x) is np.ndarray and not self._batch_shape and self._on_integers

    def _by_table(self, formula: str, values: Values) -> Plan | None:
        """Many counts are looked up in a table of the same results."""
        x, *settings = values
        if formula not in ("_log_prob", "_prob", "_tail") or not self._is_one_law_of_counts(x):
            return None
        assert isinstance(x, np.ndarray)
        if compact(x).size < FEWEST or not all(isinstance(setting, bool) for setting in settings):
            return None

        def results(quantity: str, points: range) -> Array:
            kernel, operands = self._kernel_for(
                formula, (table := np.array(points, F64), *settings)
            )
            assert kernel is not None
            step, inputs = self._plan(kernel, operands, table.shape, CPU)
            CPU.map(step, (*inputs, found := np.empty_like(table)), table.shape)
            return found

        low, high = bounds_of(self.support)
        found = values_by_table(formula[1:], compact(x), (float(low), float(high)), results)
        return found and (found[0], (x, *found[1]))

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        (x, weights), shape, backend = self._received(operands), operands.shape, operands.backend
        if weights is None and self._is_one_law_of_counts(x) and self._composed:
            x, weights = histogram(x) or (x, None)
            shape = x.shape
        if with_gradient or weights is not None:
            counts = _ONE if weights is None else weights
            kernel, values = self._kernel_for("_terms", (x, counts, with_gradient, False))
            values = [1.0 if value is _ONE else value for value in values]
        else:
            kernel, values = self._kernel_for("_log_prob", (x,))
        if kernel is None or self._composed is None:
            return super()._compute_totals(operands, with_gradient)
        # Each entry of a vector of parameters is an operand, and has a total of its own.
        own = dict(zip(self._composed[0].paths, map(np.shape, self._parameters()), strict=True))
        paths = [".".join([name, *map(str, index)]) for name, index in kernel.entries]
        targets = [own.get(path, ()) for path in paths]
        sums = iter(backend.sum(*self._plan(kernel, values, shape, backend), shape, targets))
        totals = {}
        with backend.selected(), np.errstate(over="ignore"):
            for name, ending in kernel.endings.items():
                entries = [next(sums) for _ in range(math.prod(ending))]
                total = np.stack(entries, -1) if ending else entries[0]
                totals[name] = total.reshape(entries[0].shape + ending)
            totals = rounded(totals, operands.precision)
        return totals.pop(""), totals
