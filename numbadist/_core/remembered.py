"""The plan of a call on the CPU, kept for the next that has the same dtypes and shapes.

Planning takes ten times as long as the kernel of a small call. A model's inner loop builds a new
law each time, so plans are kept by what laws have in common, and not on any one of them.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from numbadist._core.routes import Route
from numbadist._engine.backend import NO_CALL, Array, Operand, Shape
from numbadist._engine.cpu.backend import Sum, readable
from numbadist._engine.cpu.program import REPEATED, program_for
from numbadist._engine.operation import Operation
from numbadist._float_mode import default_mode
from numbadist._rng.keys import AnyKey

if TYPE_CHECKING:
    from numbadist._core.univariate import Univariate

_MOST_PLANS = 1024
LAUNCHES: dict[Hashable, Launch] = {}


class Planned(NamedTuple):
    """One call, as it was planned in full."""

    route: Route
    step: Operation
    inputs: tuple[Operand, ...]
    """The values, the route's choices, the parameters and any constants."""
    preparation: Operation | None
    """What made the constants."""


class Launch:
    """It repeats a planned call with other values and parameters.

    `results` has the dtype of each result. With `targets`, each is summed to one of those shapes.
    """

    def __init__(
        self,
        plan: Planned,
        params: tuple[Operand, ...],
        shape: Shape,
        results: list[np.dtype],
        targets: list[Shape] | None,
    ) -> None:
        route, step, inputs, preparation = plan
        self.shape, self._choices, self._results = shape, route.choices, results
        self.most = math.inf
        """The most elements for which the plan is right."""
        self.fits_float32: bool | None = None
        """The `_fits_float32` that a law must have, or None if the kernel serves either."""
        self.serves_all = False
        dtypes, stop = list(readable(inputs)[1]), len(inputs)
        stop -= len(preparation.outputs) if preparation else 0
        own = range(stop - len(params), stop)
        # A kernel for arrays takes a number as it is, unless that must be rounded.
        numbers = [j for j, p in zip(own, params, strict=True) if p is not inputs[j]]
        self._as_arrays = any(step.inputs[j].dtype.itemsize != 8 for j in numbers)
        for j in () if self._as_arrays else numbers:
            dtypes[j] = REPEATED
        self._prepare = None
        if preparation:
            self._batch, self._constants = np.shape(inputs[-1]), preparation.outputs
            self._prepare = program_for(preparation, (*dtypes[own.start :],))
        self._is_single = results[0] == np.float32
        self._is_direct = not (self._as_arrays or preparation)
        if targets is None:
            self._program = program_for(step, (*dtypes, *results))
        else:
            self._scalars = [j for j, target in enumerate(targets) if not target]
            self._sum = Sum(step, tuple(dtypes), shape, targets)

    def serves(self, d: Univariate, size: int) -> bool:
        return size <= self.most and (
            self.fits_float32 is None or self.fits_float32 == d._fits_float32
        )

    def _known(self, params: tuple[Operand, ...]) -> tuple[Operand, ...]:
        if self._as_arrays:
            params = tuple(map(np.asarray, params))
        if self._prepare:
            params += tuple([np.empty(self._batch, dtype) for dtype in self._constants])
            self._prepare.run_whole(self._batch, params, NO_CALL, math.prod(self._batch))
        return params

    def one(
        self,
        values: tuple[Array, ...],
        params: tuple[Operand, ...],
        shape: Shape,
        key: AnyKey | None,
    ) -> Array:
        known = params if self._is_direct else self._known(params)
        result = np.empty(shape, self._results[0])
        call = key.claim(result.size) if key else NO_CALL  # only now that nothing can fail
        self._program.run_whole(
            shape, values + self._choices + known + (result,), call, result.size
        )
        return result if shape else result[()]

    def several(
        self, values: tuple[Array, ...], params: tuple[Operand, ...], shape: Shape
    ) -> list[Array]:
        results = [np.empty(shape, dtype) for dtype in self._results]
        operands = (*values, *self._choices, *self._known(params), *results)
        self._program.run_whole(shape, operands, NO_CALL, results[0].size)
        return results if shape else [result[()] for result in results]

    def totals(self, values: tuple[Array, ...], params: tuple[Operand, ...]) -> list[Array]:
        known = params if self._is_direct else self._known(params)
        totals = self._sum(values + self._choices + known, NO_CALL)
        if self._is_single:
            with np.errstate(over="ignore"), default_mode():
                totals = list(map(np.ndarray.astype, totals, self._results))
        for j in self._scalars:
            totals[j] = totals[j][()]
        return totals


def remember(key: Hashable, launch: Launch) -> Launch:
    if len(LAUNCHES) >= _MOST_PLANS:  # the shapes of some programs never repeat
        LAUNCHES.clear()
    LAUNCHES[key] = launch
    return launch
