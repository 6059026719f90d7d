"""Read a fit's data chunk by chunk, with the checks that data in memory gets."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arrays import as_array
from numbadist._core.deferral import is_lazy
from numbadist._core.events.distribution import Multivariate
from numbadist._core.parametric import Parametric
from numbadist._fit.fitting import checked_fixed, form_with, read_rows
from numbadist._fit.likelihood import Params
from numbadist._fit.method import method_of
from numbadist._fit.sample import (
    Sample,
    require_column,
    require_rows,
    require_table,
    require_weight,
)
from numbadist._lazy.columns import LazySample, survey
from numbadist._lazy.flattening import Flattener, build
from numbadist._lazy.graphs import Index, each_block
from numbadist._lazy.grid import Grid, common_chunks, in_chunk


def read_lazily(
    family: type[Parametric],
    owner: str,
    x: ArrayLike,
    weights: ArrayLike | None,
    censoring: ArrayLike | None,
    fixed: Params,
) -> tuple[Sample, Params]:
    """The sample, and the fixed parameters. Counts that repeat come back as a tally, in memory."""
    method, form = method_of(family), form_with(family, owner, fixed)
    x = _sized(x, f"{owner}: x")
    require_table(owner, x.shape, issubclass(family, Multivariate))
    by_row = [
        name for name in fixed if method.by_row and not form.has_rows and np.ndim(fixed[name])
    ]
    shared = {name: value for name, value in fixed.items() if name not in by_row}
    shared = checked_fixed(form, method, owner, x.shape, shared)

    flattener, plans = Flattener(owner), {}
    plans["x"] = flattener.add(x, "x", x.ndim - 1)
    columns = {"weights": weights, "censoring": censoring} | {name: fixed[name] for name in by_row}
    for name, column in columns.items():
        if column is not None:
            columns[name] = column = _sized(column, f"{owner}: {name}")
            require_column(owner, name, column.shape, len(x))
        plans[name] = flattener.add(column, name)
    (cuts,) = common_chunks(flattener, x.shape[:1])
    grid = Grid(flattener.leaves, (tuple(filter(None, cuts)),))

    def reader(index: Index) -> Any:
        return functools.partial(_read, family, owner, plans, shared, grid.starts[0][index[0]])

    blocks = grid.objects("read", reader)
    found = survey(blocks, tallies=form.law.kind is int and not by_row)
    require_weight(owner, found.given)
    require_rows(owner, int(found.sizes.sum()))
    sample = found.tally or LazySample.of(each_block("rows", _rows, blocks), found)
    return sample, shared | {name: _wide(columns[name]) for name in by_row}


def _sized(column: Any, what: str) -> Any:
    if not is_lazy(column):
        return as_array(column, what, complex)[0]
    return column.copy().compute_chunk_sizes() if np.isnan(column.size) else column


def _wide(column: Any) -> Any:
    return column.astype(float) if column.dtype.kind == "f" else column


def _read(
    family: type[Parametric], owner: str, plans: Params, shared: Params, first: int, blocks: Any
) -> tuple[Sample, float]:
    given = {name: build(plan, blocks) for name, plan in plans.items()}
    x, weights, censoring = (given.pop(name) for name in ("x", "weights", "censoring"))
    places = np.arange(first, first + len(x))
    with np.errstate(all="ignore"):
        try:
            sample, _, weight = read_rows(
                family, owner, x, weights, censoring, shared | given, places
            )
        except ValueError as error:
            # A row's own faults are told by its place in the whole, but a parameter's are not.
            of_parameter = any(
                f"{name} must" in str(error) or f"{name}=" in str(error) for name in given
            )
            raise in_chunk(error, (first * of_parameter,)) from None
    return sample, weight


def _rows(block: tuple[Sample, float]) -> Sample:
    return block[0]
