"""Sums of a row of weights from either end: one at a time, or as a table that a law keeps.

The sums are compensated, and a table is made by the same steps, so a look-up gives the same bits.
"""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._core.arrays import compact
from numbadist._core.by_entry import ByEntry
from numbadist._core.domains import EXTENDED_REAL, F64
from numbadist._core.elements import origin
from numbadist._core.events.kernel import Kernel, Row
from numbadist._core.law import Parameterization
from numbadist._core.univariate import Plan, Univariate
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.casts import cast
from numbadist._engine.devices import backend_of
from numbadist._math.compensated import plus, settled
from numbadist._math.elementary import TINY, log
from numbadist._math.primitives import where
from numbadist._math.tail import Tail

LEAST_PEAK = 1e-300
"""The largest weight is at least this, so that a uniform variate times the total is less."""
TOTALS = EXTENDED_REAL._replace(row=True)


@scalar
def total_of(weights: Row, start: int, stop: int, step: int) -> float:
    running = 0.0, 0.0
    for i in range((stop - start) * step):
        running = plus(running, weights[start + i * step])
    return settled(running)


@Kernel
def _accumulate(weights: Row, below: Row, above: Row) -> float:
    rising, falling, last = (0.0, 0.0), (0.0, 0.0), weights.size
    below[0], above[last] = 0.0, 0.0
    for i in range(last):
        rising, falling = plus(rising, weights[i]), plus(falling, weights[last - 1 - i])
        below[i + 1], above[last - 1 - i] = settled(rising), settled(falling)
    return 0.0


def running_totals(weights: Array) -> tuple[Array, Array]:
    """The sums of the weights before entry k, and of those from k on, for k up to their number."""
    backend, shape = backend_of(weights), (*weights.shape[:-1], weights.shape[-1] + 1)
    below, above = backend.empty(shape, F64), backend.empty(shape, F64)
    _accumulate(weights, below, above)
    return below, above


@scalar
def count_at_most(x: float, rising: Row, length: int) -> int:
    """How many of the first `length` entries are at most x, taking the very first to be so."""
    last = 0
    while length > 1:
        half = length >> 1
        last += where(rising[np.uint64(last + half)] <= x, half, 0)
        length -= half
    return last + 1


@scalar
def _reaches(share: float, level: float, upper: bool) -> bool:
    """A quantile is the least of the values that have its tail, so only an upper one goes on."""
    return where(upper, share > level, share >= level)


@scalar
def walk_to(level: float, upper: bool, weights: Row, total: float) -> tuple[int, float]:
    """The entry at which the share from one end reaches a level, and the weight passed by then."""
    running, last = (0.0, 0.0), weights.size - 1
    for i in range(last):
        k = where(upper, last - i, i)
        further = plus(running, weights[k])
        if _reaches(settled(further) / total, level, upper):
            return k, settled(running)
        running = further
    return where(upper, 0, last), settled(running)


@scalar
def first_reaching(level: float, upper: bool, below: Row, above: Row, total: float) -> int:
    """The entry of `walk_to`, by bisection."""
    k, length = 0, below.size - 1
    while length > 1:
        half = length >> 1
        share = (above[np.uint64(k + half)] if upper else below[np.uint64(k + half)]) / total
        k += where(_reaches(share, level, upper) == upper, half, 0)
        length -= half
    return k


@scalar
def share_as_tail(mass: float, total: float, upper: bool) -> Tail:
    if mass / total >= TINY or mass == 0.0:
        return mass / total, 0.0, upper
    return 1.0, log(mass) - log(total), upper


class Tabulated(ByEntry):
    """A family that has a private law for whatever a table of its parameters makes quicker."""

    @property
    def _table_form(self) -> Parameterization:
        raise NotImplementedError

    def _table(self, rows: list[Array]) -> tuple[Array, ...]:
        """The parameters of that law."""
        raise NotImplementedError

    def _rows(self, backend: Backend) -> list[Array]:
        """The parameters in float64, without the axes along which they only repeat."""
        with backend.selected():
            return [cast(backend.put(compact(p, 1)), F64) for p in self._params]

    def _table_law(self, backend: Backend) -> Univariate:
        def build() -> Univariate:
            law = Univariate.__new__(Univariate)
            with backend.selected():
                rows = self._table(self._rows(backend))
            law._setup(self._table_form, rows, None, backend.name, None, False, copy=False)
            law._validated = True  # nobody else has its rows, so it may keep their constants
            return law

        return self._keep("table", (), backend, build)

    def _plan(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
    ) -> Plan:
        tabulated = self._table_form.law.formulas
        if quantity in tabulated or origin(self._form, quantity)[0] in tabulated:
            return self._table_law(backend)._plan(quantity, values, shape, precision, backend)

        return super()._plan(quantity, values, shape, precision, backend)
