"""Methods of values or of a batch, applied to each chunk and perhaps summed."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import dask.array as da
import numpy as np

from numbadist._core.arrays import as_array, broadcast
from numbadist._core.calls import Gradient
from numbadist._core.deferral import is_lazy
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Array, total_dtype
from numbadist._engine.devices import Out
from numbadist._lazy.flattening import Flattener, Leaf, require_rows_apart, unknown_sizes
from numbadist._lazy.graphs import Chunks, array_of, at, singles
from numbadist._lazy.grid import Grid, common_chunks

Route = tuple[Any, ...]
"""The keys and indices that lead to one array of a result."""


def evaluate(d: Distribution, quantity: str, x: object, out: Out) -> da.Array:
    if out is not None:
        raise TypeError(f"{d._owner}.{quantity}: a lazy result cannot be written to out")
    return _Chunkwise(quantity, functools.partial(_evaluated, quantity), [d], x=x).elementwise()


def _evaluated(quantity: str, d: Distribution, x: object) -> Array:
    return d._evaluate(quantity, x)


def between(d: Distribution, low: object, high: object) -> da.Array:
    function = Distribution.log_prob_between
    return _Chunkwise("log_prob_between", function, [d], low=low, high=high).elementwise()


def partials(d: Distribution, quantity: str, x: object) -> dict[str, da.Array]:
    return _Chunkwise(quantity, functools.partial(_partials, quantity), [d], x=x).elementwise()


def _partials(quantity: str, d: Distribution, x: object) -> Gradient:
    return d._differentiate(quantity, x)


def totals(
    d: Distribution, method: str, x: object, weights: object
) -> tuple[da.Array, dict[str, da.Array]]:
    function = functools.partial(_totals, method)
    return _Chunkwise(method, function, [d], x=x, weights=weights).summed()


def _totals(method: str, d: Distribution, x: object, weights: object) -> tuple[Array, Gradient]:
    return d._likelihood(method, x, weights)


def over_batches(label: str, function: Callable[..., object], *laws: Distribution) -> Any:
    """A function of distributions alone, which has a result for each element of their batches."""
    return _Chunkwise(label, function, laws).elementwise()


class _Chunkwise:
    def __init__(
        self,
        label: str,
        function: Callable[..., object],
        laws: Sequence[Distribution],
        **values: object,
    ) -> None:
        self._label, flattener = label, Flattener(f"{laws[0]._owner}.{label}")
        plans = [flattener.add(d) for d in laws]
        self._parameters = {leaf.path: leaf for leaf in flattener.leaves}
        plans += [_add_value(flattener, laws[0], name, value) for name, value in values.items()]
        shape = flattener.shape
        for d in laws:
            require_rows_apart(d)
            if d.batch_shape and np.isnan(shape).any():
                raise unknown_sizes(flattener.owner)
            shape = broadcast(d.batch_shape, shape, flattener.owner)
        self._model = function(*flattener.stand_in(plans, len(shape)))
        self._grid = grid = Grid(flattener.leaves, common_chunks(flattener, shape))
        self._results = grid.objects(
            label, lambda index: functools.partial(_applied, function, grid.rebuilder(plans, index))
        )

    def elementwise(self) -> Any:
        def gathered(model: np.ndarray, route: Route) -> da.Array:
            ending = model.shape[1 + len(self._grid.chunks) :]
            return self._picked(route, self._grid.chunks, ending, model.dtype)

        return _in_place_of(self._model, gathered)

    def summed(self) -> Any:
        def total(model: np.ndarray, route: Route) -> da.Array:
            """A number's own shape is the stand-in's. An array has lost its shape there."""
            leaf = self._parameters.get(route[-1]) or Leaf("", model, model.ndim)
            grid, absent = self._grid, len(self._grid.chunks) - len(leaf.batch)
            axes = tuple(i for i, length in enumerate((1,) * absent + leaf.batch) if length == 1)
            ones = singles(grid.chunks)
            chunks = tuple(ones[i] if i in axes else cuts for i, cuts in enumerate(grid.chunks))
            parts = self._picked(route, chunks, leaf.ending, model.dtype)
            whole = parts.sum(axes, total_dtype(model.dtype), keepdims=True) if axes else parts
            return whole[(0,) * absent].astype(model.dtype)

        return _in_place_of(self._model, total)

    def _picked(
        self, route: Route, chunks: Chunks, ending: tuple[int, ...], dtype: np.dtype
    ) -> da.Array:
        results, batch = self._results, len(chunks)

        def task(index: tuple[int, ...]) -> tuple:
            shape = at(chunks, index[:batch]) + ending
            return functools.partial(_pick, route, shape), (results.name, *index[:batch])

        return array_of(self._label, (*chunks, *((n,) for n in ending)), dtype, task, [results])


def _add_value(flattener: Flattener, d: Distribution, name: str, value: Any) -> object:
    what, event = f"{flattener.owner}: {name}", d.event_shape if name == "x" else ()
    if value is None and name == "weights":
        return None
    if not (is_lazy(value) or type(value) in (bool, int, float, complex)):
        value = as_array(value, what, complex)[0]
    shape = getattr(value, "shape", ())
    if shape[max(len(shape) - len(event), 0) :] != event:
        raise ValueError(f"{what} has shape {shape}, but must end in {event}")
    return flattener.add(value, name, len(event))


def _applied(
    function: Callable[..., object],
    rebuild: Callable[[list[np.ndarray]], list[object]],
    blocks: list[np.ndarray],
) -> object:
    return function(*rebuild(blocks))


def _in_place_of(model: object, make: Callable[[Any, Route], da.Array], route: Route = ()) -> Any:
    """The same nest of dicts and tuples, with `make(array, route)` for each array."""
    if isinstance(model, dict):
        return {key: _in_place_of(part, make, (*route, key)) for key, part in model.items()}
    if isinstance(model, tuple):
        return tuple(_in_place_of(part, make, (*route, i)) for i, part in enumerate(model))
    return make(model, route)


def _pick(route: Route, shape: tuple[int, ...], result: Any) -> np.ndarray:
    array = np.asarray(functools.reduce(operator.getitem, route, result))
    return array if np.isnan(shape).any() else array.reshape(shape)
