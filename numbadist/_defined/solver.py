"""Plan the calls that integrate a distribution's density, and refuse what they cannot reach."""

from __future__ import annotations

import functools
import math
from typing import Any, NoReturn

import numpy as np

from numbadist._cached import cached_property
from numbadist._compiler.jit import scalar_named
from numbadist._core.domains import F32, F64, I64
from numbadist._core.elements.chosen import CHOICES
from numbadist._core.operations import operation
from numbadist._core.univariate import Plan
from numbadist._defined.formulas import DefinedLaw
from numbadist._defined.members import MASS_TOLERANCE
from numbadist._engine.backend import Array, Backend, Operand, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import to_host
from numbadist._engine.emit import is_unsettled
from numbadist._engine.operation import Operation
from numbadist._numerical.integrand import MASS, MASS_SLOPE
from numbadist._numerical.tables import NEGLIGIBLE, ContinuousTable, DiscreteTable, Source
from numbadist._rng.xoroshiro import Stream


class OutOfReach(ValueError, ArithmeticError):
    """A numerical member has no result that it can vouch for."""


@functools.cache
def _backed(table: Operation, walk: Operation) -> Operation:
    """A table's operation, with a last pass that integrates."""
    name = f"{table.name}.{walk.name}"
    quick, careful, integrate, named = table.first, table.second, walk.first, scalar_named(name)

    @named
    def first(noise: tuple, values: tuple, tables: tuple, params: tuple, known: tuple) -> tuple:
        return quick(noise, values, tables)

    @named
    def again(stream: Stream, noise: tuple, values: tuple, tables: tuple) -> tuple:
        return quick(noise, values, tables)

    look_up = careful or again

    @named
    def second(
        stream: Stream, noise: tuple, values: tuple, tables: tuple, params: tuple, known: tuple
    ) -> tuple:
        found = look_up(stream, noise, values, tables)
        return integrate(noise, values, params, known) if is_unsettled(found) else found

    groups = (*table.groups, *walk.groups[1:])
    return Operation(name, groups, table.outputs, first, second, table.noise)


class Solver:
    """It keeps a distribution's integrals, and for a single law its table."""

    def __init__(
        self,
        law: DefinedLaw,
        params: tuple[Array, ...],
        shape: Shape,
        backend: Backend,
        checked: bool,
    ) -> None:
        self._law, self._params, self._shape, self._checked = law, params, shape, checked
        # One law is worked out on the host, so that its results are the same on every device.
        self._backend = backend if shape else CPU
        self._constants: list[Array] = []

    def _run(self, quantity: str, *values: Operand) -> list[Array]:
        """A formula that has no constants. Numbers go as arrays, which makes it one kernel."""
        backend, step = self._backend, operation(self._law.form, quantity, F64, True)
        shape = np.broadcast_shapes(self._shape, *map(np.shape, values))
        results = [backend.empty(shape, dtype) for dtype in step.outputs]
        backend.map(step, (*_on(backend, (*values, *self._params)), *results), shape)
        return results

    @cached_property
    def valid(self) -> Array:
        """Which laws have valid parameters. It is on the host."""
        return np.array(True) if self._checked else ~np.isnan(to_host(self._run("support")[0]))

    def refuse(self, what: str, bad: Array, x: Array | None = None) -> NoReturn:
        """Raise for the first element that is `bad`."""
        bad = np.asarray(to_host(bad))
        index = np.unravel_index(bad.argmax(), bad.shape)
        named = [*zip(self._law.form.names, self._params, strict=True)]
        named += [] if x is None else [("x", x)]
        shown = [f"{name}={np.broadcast_to(to_host(p), bad.shape)[index]}" for name, p in named]
        raise OutOfReach(
            f"{self._law.form.owner}: {what}" + f", at {', '.join(shown)}" * bool(shown)
        )

    def _refuse_any(self, what: str, faulty: Array) -> None:
        if faulty.any() and (bad := faulty & self.valid).any():
            self.refuse(what, bad)

    @cached_property
    def whole(self) -> Array:
        """The log of the integral of the density as it was given."""
        (found,) = self._run("integral", MASS, 0.0, -math.inf, -math.inf, math.inf, math.nan)
        whole = to_host(found)
        self._refuse_any(
            "the density could not be integrated to 1e-10. Its formula may overflow, cancel or be "
            "NaN where there is mass",
            np.isnan(whole),
        )
        self._refuse_any("the integral of the density diverges", whole == math.inf)
        self._refuse_any("no place was found where the density is above 0", whole == -math.inf)
        if self._law.definition.normalized and (off := abs(whole) > MASS_TOLERANCE).any():
            with np.errstate(over="ignore"):
                fault = f"the density has a mass of {np.exp(whole[off][0]):.12g}, and not 1"
            self._refuse_any(f"{fault}. If it lacks a constant, set normalized = False", off)
        return found

    def constants(self, count: int) -> list[Array]:
        """The first of `whole` and its derivatives."""
        known = self._constants or ([self.whole] if count else [])
        for i in range(len(known) - 1, count - 1):
            limits = -math.inf, -math.inf, math.inf
            (slope,) = self._run("integral", MASS_SLOPE, float(i), *limits, known[0])
            lost = np.isnan(to_host(slope))
            self._refuse_any("the normalising constant could not be differentiated", lost)
            known = self._constants = [*known, slope]
        return known[:count]

    @cached_property
    def _table(self) -> ContinuousTable | DiscreteTable:
        whole, anchors = float(self.whole), np.array(self._run("anchors"))

        def log_density(x: np.ndarray) -> np.ndarray:
            return self._run("given_log_prob", x)[0] - whole

        def log_mass(low: np.ndarray, high: np.ndarray) -> np.ndarray:
            return self._run("integral", MASS, 0.0, whole + NEGLIGIBLE, low, high, whole)[0] - whole

        source = Source(np.sort(anchors[anchors == anchors]), log_density, log_mass)
        with np.errstate(all="ignore"):
            return (DiscreteTable if self._law.kind is int else ContinuousTable)(source)

    def has_table(self, quantity: str) -> bool:
        shared = CHOICES.get(quantity, (quantity,))[0]
        return not self._shape and shared in self._law.tabulated and bool(self.valid)

    def plan(
        self,
        quantity: str,
        values: tuple[Array, ...],
        precision: np.dtype,
        backend: Backend,
        thorough: bool = False,
    ) -> Plan:
        """If `thorough`, the kernel integrates wherever a table has no answer."""
        law = self._law
        constants = [c for count in law.constants_of(quantity) for c in self.constants(count)]
        shared, choices = CHOICES.get(quantity, (quantity, ()))
        narrowed = quantity == "draw" and precision is F32 and law.kind is float
        walk = operation(law.form, "narrowed_draw" if narrowed else shared, F64, True)
        known = _on(backend, (*self._params, *constants))
        if not self.has_table(quantity):
            return walk, (*values, *choices, *known)
        with np.errstate(all="ignore"):
            tables = self._table.inputs(shared, precision)
        inputs = (
            *values,
            *choices,
            *(backend.put(t) if isinstance(t, np.ndarray) else t for t in tables),
        )
        if thorough or (quantity == "draw" and not self._table.holds_every_draw):
            return _backed(self._table.operations[shared], walk), (*inputs, *known)
        return self._table.operations[shared], inputs


def _on(backend: Backend, operands: tuple[Any, ...]) -> list[Operand]:
    """On a GPU a number stays a number, which needs no upload."""
    if backend is CPU:
        return [CPU.put(p) if np.ndim(p) else np.asarray(p, _dtype(p)) for p in operands]
    return [backend.put(p) if np.ndim(p) else np.asarray(to_host(p)).item() for p in operands]


def _dtype(number: object) -> np.dtype:
    return I64 if type(number) is int else F64
