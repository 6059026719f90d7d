"""Read a fit's data chunk by chunk, with the checks that data in memory gets."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from typing import Any

import dask
import dask.array as da
import numpy as np

from numbadist._core.deferral import is_lazy
from numbadist._engine.cpu.backend import CPU
from numbadist._fit.arguments import Arguments
from numbadist._fit.fitting import EMPTY, checked, fitted_to
from numbadist._fit.likelihood import series_of
from numbadist._fit.model import Model
from numbadist._fit.reading import Columns, read_rows
from numbadist._fit.report import Fitted
from numbadist._fit.sample import Sample
from numbadist._fit.table import Table
from numbadist._lazy.columns import LazySample, survey
from numbadist._lazy.flattening import Flattener, build
from numbadist._lazy.graphs import Index, each_block
from numbadist._lazy.grid import Grid, common_chunks, in_chunk


def read_lazily(model: Model, table: Table, columns: Columns, omit: bool) -> tuple[Sample, float]:
    """One series, and the weight of its rows. Repeated counts come back tallied, in memory."""
    flattener = Flattener(model.owner)
    plans = {name: flattener.add(c, name, max(np.ndim(c) - 1, 0)) for name, c in columns.items()}
    (cuts,) = common_chunks(flattener, table.shape)
    grid = Grid(flattener.leaves, (tuple(filter(None, cuts)),))

    def reader(index: Index) -> Any:
        return functools.partial(_read, model, plans, omit, grid.starts[0][index[0]])

    blocks = grid.objects("read", reader)
    tallies = (
        model.kind is int and not model.event_axes and set(columns) <= {"x", "weights", "censoring"}
    )
    found = survey(blocks, tallies)
    if not found.sizes.any():
        return found.model, found.given
    return found.tally or LazySample.of(each_block("rows", _rows, blocks), found), found.given


def _read(
    model: Model, plans: Columns, omit: bool, first: int, blocks: Any
) -> tuple[Sample, float]:
    columns = {name: build(plan, blocks) for name, plan in plans.items()}
    count = len(columns["x"])
    for name, column in columns.items():
        if name.startswith("fixed.") and not (omit and np.isnan(column).any()):
            try:
                (columns[name],) = model.checked({name.removeprefix("fixed."): column}).values()
            except ValueError as error:
                raise in_chunk(error, (first,)) from None
    table, places = Table(model.owner, (count,), 0), np.arange(first, first + count)
    with np.errstate(all="ignore"):
        return read_rows(model, table, columns, CPU, omit, places)


def _rows(block: tuple[Sample, float]) -> Sample:
    return block[0]


def fit_chunks(model: Model, arguments: Arguments) -> Fitted:
    """A batch, with a task for each chunk of its slices. Each task gets all of their rows."""
    table, columns = arguments.table, arguments.by_row(model) | arguments.fixed
    lazy = next(
        (c for name, c in columns.items() if is_lazy(c) and not name.startswith("X.")), None
    )
    whole = da.empty(table.shape, chunks=-1) if lazy is None else lazy
    if len(whole.chunks[table.axis]) > 1:  # keep chunks of about their old size
        whole = whole.rechunk(
            {i: -1 if i == table.axis else "auto" for i in range(len(table.shape))}
        )
    cuts = [
        own if sum(own) == n else (n,) for own, n in zip(whole.chunks, table.shape, strict=False)
    ]
    spans = [list(itertools.pairwise(itertools.accumulate(own, initial=0))) for own in cuts]
    tasks, places = [], []
    everywhere = np.arange(table.batch[0]).reshape(table.slices)
    for corners in itertools.product(*spans):
        window = tuple(slice(*corner) for corner in corners)
        if len(own := everywhere[window[: table.axis] + window[table.axis + 1 :]].ravel()):
            places.append(own)
            tasks.append(_task(model, arguments, window, own))
    parts = list(zip(places, dask.compute(*tasks), strict=True))
    return Fitted.joined(table.batch[0], parts, np.full(table.batch, EMPTY, object))


def _task(model: Model, arguments: Arguments, window: tuple[slice, ...], places: np.ndarray) -> Any:
    table = arguments.table

    def cut(value: Any, own: int = 0) -> Any:
        if np.ndim(value) <= own:
            return value
        return value[
            tuple(s if n > 1 else slice(None) for s, n in zip(window, value.shape, strict=False))
        ]

    arrays = {
        "columns": {name: cut(column) for name, column in arguments.columns.items()},
        "fixed": {k: cut(value, model.leaves[k].own) for k, value in arguments.fixed.items()},
        "linear": {k: [linear._X, cut(linear._offset)] for k, linear in arguments.linear.items()},
    }
    bare = dataclasses.replace(
        arguments,
        table=table._replace(shape=tuple(s.stop - s.start for s in window)),
        columns={},
        fixed={},
        linear={k: linear._over(np.empty((0, 0)), None) for k, linear in arguments.linear.items()},
        start=series_of(model, arguments.start, places),
    )
    slices = table.indices(places)
    return dask.delayed(functools.partial(_fit_chunk, model, bare, slices))(arrays)


def _fit_chunk(model: Model, bare: Arguments, slices: np.ndarray, arrays: dict[str, Any]) -> Fitted:
    linear: Any = {key: bare.linear[key]._over(*pair) for key, pair in arrays["linear"].items()}
    with np.errstate(all="ignore"):
        arguments = checked(model, dataclasses.replace(bare, **arrays | {"linear": linear}))
        return fitted_to(model, arguments, slices)
