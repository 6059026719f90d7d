"""Draws of a univariate family whose batch is too large for one task.

A family chooses its algorithm from the whole batch. So a tree first surveys the parameters, and
every task is then told the one choice.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import dask.array as da
import numpy as np

from numbadist._core.arrays import PRECISIONS
from numbadist._core.discrete import Discrete
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F32
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Shape
from numbadist._lazy import slabs
from numbadist._lazy.flattening import Flattener, Plan, build
from numbadist._lazy.graphs import Chunks, Index, array_of, at, each_block, merged, starts_of
from numbadist._lazy.grid import Grid
from numbadist._rng.layout import BLOCK, Call
from numbadist._wrappers.row_range import flat_draws


def _row(d: Univariate) -> int:
    return d._params[0].shape[-1] if d._form.has_rows else 1


def _least(d: Univariate) -> int:
    return max(slabs.FEWEST // _row(d), 2 * BLOCK)


def is_large(d: Univariate) -> bool:
    return math.prod(d.batch_shape) > max(slabs.USUAL // _row(d), 2 * _least(d))


class _Survey(NamedTuple):
    witnesses: list[np.ndarray]
    """The leaves at just those batch elements where some parameter has an extreme."""
    fits_float32: bool
    draw_range: tuple[int, int] | None


class _Choice(NamedTuple):
    """How the whole batch is drawn. It overrides what the law of one chunk would choose."""

    quantity: str
    fits_float32: bool
    draw_range: tuple[int, int] | None
    by_table: bool

    def impose_on(self, d: Distribution) -> None:
        vars(d).update(
            _draw_quantity=lambda: self.quantity,
            _fits_float32=self.fits_float32,
            _draw_range=lambda: self.draw_range,
            _prefers_table=lambda draws_each: self.by_table,
        )


def drawn(
    d: Univariate,
    flattener: Flattener,
    plan: Plan,
    lead: Shape,
    wanted: Chunks,
    call: Call,
    dtype: np.dtype,
) -> da.Array:
    batch, of_batch = d.batch_shape, wanted[len(lead) :]
    most = max(math.prod(map(max, of_batch)), slabs.USUAL) // _row(d)
    grid = Grid(flattener.leaves, slabs.slab_chunks(batch, of_batch, _least(d), most))
    varies = [bool(leaf.batch) for leaf in flattener.leaves]
    surveys = grid.objects(
        "survey",
        lambda index: functools.partial(_survey, grid.rebuilder(plan, index), varies, dtype),
    )
    choose = functools.partial(_choose, plan, batch, math.prod(lead))
    choice = each_block("choose", choose, merged(surveys, functools.partial(_merge, varies)))
    chunks = (*((1,) * length for length in lead), *grid.chunks)
    starts = starts_of(chunks)

    def task(index: Index) -> tuple:
        block, first = index[len(lead) :], slabs.flat_index(at(starts, index), lead + batch)
        rebuild = grid.rebuilder(plan, block)
        work = functools.partial(_slab, rebuild, call, first, at(chunks, index), dtype)
        return grid.task(work, block, (choice.name, 0))

    return array_of("sample", chunks, dtype, task, [*grid.arrays, choice])


def _survey(
    rebuild: Callable[[list[np.ndarray]], Univariate],
    varies: list[bool],
    dtype: np.dtype,
    blocks: list[np.ndarray],
) -> _Survey:
    d = rebuild(blocks)
    if isinstance(d, Discrete) and not d._validated:
        d._validate()
    row = d._form.has_rows
    spread = [
        np.broadcast_to(block, d.batch_shape + np.shape(block)[-1:] * row) for block in blocks
    ]
    places = [0] if row else [find(each) for each in spread for find in (np.argmin, np.argmax)]
    index = np.unravel_index(places, d.batch_shape)
    witnesses = [a[index] if v else b for a, b, v in zip(spread, blocks, varies, strict=True)]
    fits_float32 = (d._precision is F32 or PRECISIONS[dtype] is F32) and d._fits_float32
    return _Survey(witnesses, fits_float32, d._draw_range() if isinstance(d, Discrete) else None)


def _merge(varies: list[bool], surveys: list[_Survey]) -> _Survey:
    witnesses, fits, ranges = zip(*surveys, strict=True)
    columns = zip(zip(*witnesses, strict=True), varies, strict=True)
    span = ranges[0] and (min(low for low, _ in ranges), max(high for _, high in ranges))
    return _Survey([np.concatenate(c) if v else c[0] for c, v in columns], all(fits), span)


def _choose(plan: Plan, batch: Shape, draws_each: int, survey: _Survey) -> _Choice:
    d = build(plan, survey.witnesses)
    quantity, by_table = d._draw_quantity(), False
    if isinstance(d, Discrete):  # which may also ask how large its batch and its rows are
        vars(d).update(_batch_shape=batch, _draw_range=lambda: survey.draw_range)
        if d._form.has_rows:
            d._params = tuple(np.broadcast_to(p[0], batch + p.shape[1:]) for p in d._params)
        by_table = d._prefers_table(draws_each)
    return _Choice(quantity, survey.fits_float32, survey.draw_range, by_table)


def _slab(
    rebuild: Callable[[list[np.ndarray]], Univariate],
    call: Call,
    first: int,
    shape: Shape,
    dtype: np.dtype,
    blocks: list[np.ndarray],
    choice: _Choice,
) -> np.ndarray:
    choice.impose_on(d := rebuild(blocks))
    size = math.prod(shape)
    return flat_draws(d, size, call, first, size, dtype).reshape(shape)
