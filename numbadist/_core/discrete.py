"""What integer-valued families share: checks on the dtype of draws, and tables for many draws."""

from __future__ import annotations

import functools
import math
from typing import Any, ClassVar

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.arrays import compact
from numbadist._core.distribution import Draws
from numbadist._core.domains import F64, I64
from numbadist._core.parameters import python_number
from numbadist._core.tabulated import FEWEST, QUANTILES, quantiles_by_table, values_by_table
from numbadist._core.univariate import SMALL, Plan, Univariate
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.operation import Operation, Slot
from numbadist._rng.noise import WORD
from numbadist._samplers.alias import alias_draw, build_alias_table

_U64 = np.dtype(np.uint64)
_FILLS_A_GPU = 1024
"""So many of a GPU's threads outrun the host, though each is far slower."""


@scalar
def _build(noise: Any, rows: Any) -> tuple[float]:
    return (build_alias_table(*rows),)


@scalar
def _look_up(noise: Any, inputs: Any) -> tuple[int]:
    lowest, table = inputs
    return (lowest + alias_draw(noise[0], table),)


_BUILD = Operation("alias.build", ((Slot(F64, True), Slot(_U64, True)),), (F64,), _build)
_LOOK_UP = Operation(
    "alias.draw", ((Slot(I64), Slot(_U64, True)),), (I64,), _look_up, noise=(WORD.double,)
)


def whole_numbers(dtype: np.dtype) -> tuple[int, int]:
    """The range in which a dtype holds every integer."""
    if dtype.kind == "f":
        return -(2 ** (np.finfo(dtype).nmant + 1)), 2 ** (np.finfo(dtype).nmant + 1)
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def require_wide_enough(owner: str, dtype: np.dtype, what: str, low: int, high: int) -> None:
    least, most = whole_numbers(dtype)
    if low < least or high > most:
        raise ValueError(f"{owner}: {dtype} is too small for {what} from {low} to {high}")


def extreme(value: Any, which: str) -> Any:
    """The "min" or "max" of a parameter, as a Python number."""
    if type(value) in (float, int):
        return value
    if type(value) is np.ndarray and 0 < value.size <= SMALL:  # a reduction takes microseconds
        return value.item(value.argmin() if which == "min" else value.argmax())
    return value if np.isscalar(value) else python_number(getattr(value, which)())


class _Points(constraints.interval):
    """Holds a discrete law whose points need not be integers."""

    is_discrete = True


class Discrete(Univariate):
    _TABULATED: ClassVar[frozenset[str]] = frozenset()
    """The quantities that cost more than a look-up."""

    has_rsample = False

    def enumerate_support(self, expand: bool = True) -> Draws:
        self._require_values("enumerate_support")
        if not self.has_enumerate_support:
            return super().enumerate_support(expand)
        if not self._validated:
            self._validate()
        owner, backend, dtype = self._form.owner, self._backend, self.dtype
        with backend.selected():
            low, high = self._shared_support()
            require_wide_enough(owner, dtype, "a support", low, high)
            column = np.empty(high - low + 1, dtype)  # unlike arange, this refuses a huge size
            column[:] = low + np.arange(column.size)
            values = backend.put(column.reshape(-1, *[1] * len(self._batch_shape)))
            return np.broadcast_to(values, (column.size, *self._batch_shape)) if expand else values

    def _shared_support(self) -> tuple[int, int]:
        support: Any = self.support
        ends = support.lower_bound, support.upper_bound
        if any(0 in getattr(end, "shape", ()) for end in ends):
            return 0, -1
        low, high = (extreme(end, "min") for end in ends)
        if [low, high] != [extreme(end, "max") for end in ends]:
            raise NotImplementedError(
                f"{self._form.owner} has no enumerate_support where supports differ within a batch"
            )
        return int(low), int(high)

    def _draw_range(self) -> tuple[int, int]:
        """Bounds, both included, that a draw of the batch passes with probability below 2⁻⁶⁴."""
        raise NotImplementedError

    def _prefers_table(self, draws_each: int) -> bool:
        """Whether this many draws for each batch element repay an alias table."""
        return False

    def _most_remembered(self, quantity: str) -> float:
        return math.inf if self._batch_shape else SMALL  # one law may have tables

    def _sampler(self, shape: Shape, dtype: np.dtype, backend: Backend) -> Plan:
        plan = functools.partial(self._plan_draw, shape, dtype, backend)
        # The choice reads the parameters' extremes, for which a GPU would have to be waited for.
        if backend is not CPU and self._needs_no_upload(backend):
            return self._keep("sampler", (shape, dtype), backend, plan)
        return plan()

    def _plan_draw(self, shape: Shape, dtype: np.dtype, backend: Backend) -> Plan:
        if not self._validated:
            self._validate()  # an integer has no NaN to give
        size = math.prod(shape)
        if dtype != I64 and size:
            with self._backend.selected():
                require_wide_enough(self._form.owner, dtype, "draws", *self._draw_range())
        if not (size and self._prefers_table(size // math.prod(self._batch_shape))):
            return self._plan(self._draw_quantity(), (), shape, self._precision or F64, backend)
        low, high = self._draw_range()
        build = functools.partial(self._alias_table, low, high, backend)
        return _LOOK_UP, (low, self._keep("alias", (low, high), backend, build))

    def _alias_table(self, low: int, high: int, backend: Backend) -> Array:
        """One thread sweeps each law's table, so a GPU repays only a batch of many laws."""
        batch, columns = self._batch_shape, 1 << (high - low).bit_length()
        builder = backend if math.prod(batch) >= min(columns, _FILLS_A_GPU) else CPU
        masses = self._over_points("prob", range(low, high + 1), (), batch, F64, builder)
        table = builder.empty((*batch, columns), _U64)
        builder.map(_BUILD, (masses, table, builder.empty(batch, F64)), batch)
        return backend.put(table)

    def _is_valid(self) -> bool:
        try:
            self._validate()
        except ValueError:
            return False
        return True

    def _plan(
        self,
        quantity: str,
        values: tuple[Array, ...],
        shape: Shape,
        precision: np.dtype,
        backend: Backend,
    ) -> Plan:
        """Many values of one law are looked up in a table of the same results."""
        one_law = backend is CPU and not self._batch_shape
        if quantity in self._TABULATED and one_law and (x := compact(values[0])).size >= FEWEST:

            def results(name: str, points: range) -> Array:
                return self._over_points(name, points, (), (), F64, CPU)

            if not (self._validated or self._is_valid()):
                found = None
            elif quantity in QUANTILES:
                found = quantiles_by_table(quantity == "isf", x, self._draw_range(), results)
            else:
                support: Any = self.support
                ends = float(support.lower_bound), float(support.upper_bound)
                found = values_by_table(quantity, x, ends, results)
            if found:
                return found[0], values + found[1]
        return super()._plan(quantity, values, shape, precision, backend)
