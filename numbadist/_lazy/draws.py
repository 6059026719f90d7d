"""A draw as a Dask array. Its calls are claimed at once, and each task computes a slab of them."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Hashable
from typing import Any

import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks
from numpy.typing import DTypeLike

from numbadist._core.distribution import Distribution
from numbadist._core.overrides import ADVICE, DRAWS
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Shape
from numbadist._engine.devices import Device, Out
from numbadist._lazy import batches, slabs
from numbadist._lazy.flattening import Flattener, Plan, Rebuild, refuse_gpu, require_rows_apart
from numbadist._lazy.graphs import Chunks, Index, array_of, at, merged, singles, starts_of
from numbadist._lazy.grid import Grid, common_chunks
from numbadist._rng.keys import AnyKey, Key, KeyTransaction
from numbadist._rng.layout import Call
from numbadist._wrappers.mixture import MixtureSameFamily
from numbadist._wrappers.row_range import RowRange, least_rows, sources_of
from numbadist._wrappers.truncated import Truncated
from numbadist._wrappers.unlike_mixture import Mixture


def sample(
    d: Distribution,
    lead: Shape,
    key: AnyKey,
    chunks: Any,
    dtype: DTypeLike | None,
    device: Device,
    out: Out,
) -> da.Array:
    owner = f"{d._owner}.sample"
    if out is not None:
        raise TypeError(f"{owner}: a lazy draw cannot be written to out")
    refuse_gpu(owner, device)
    dtype, flattener = d.dtype if dtype is None else d._checked_dtype(dtype), Flattener(owner)
    if not d._HAS_FORMULAS:
        d._lacks("lazy draws", ADVICE)
    plan, shape = flattener.add(d), lead + d.batch_shape + d.event_shape
    require_rows_apart(d)
    if 0 in shape and (chunks is None or isinstance(chunks, str)):
        chunks = -1  # Dask would divide by the size
    elif chunks is None:
        by_parameters = common_chunks(flattener, d.batch_shape)
        chunks = ("auto",) * len(lead) + by_parameters + (-1,) * len(d.event_shape)
    wanted = _checked_chunks(chunks, shape, dtype, owner)
    model = flattener.stand_in(plan, len(d.batch_shape)) if d._lazy else d
    count = _rehearse(model, lead, dtype)
    with KeyTransaction(key) as transaction:
        calls = [transaction.claim() for _ in range(count)]
        if 0 in shape:
            return da.empty(shape, dtype=dtype, chunks=wanted)
        if isinstance(d, Univariate) and batches.is_large(d):
            return batches.drawn(d, flattener, plan, lead, wanted, calls[0], dtype).rechunk(wanted)
        return _Rows(d, model, flattener, plan, lead, wanted, calls).drawn(dtype).rechunk(wanted)


def _checked_chunks(chunks: Any, shape: Shape, dtype: np.dtype, owner: str) -> Chunks:
    complaint = f"{owner}: chunks={chunks!r} do not cut the shape {shape}"
    try:
        found = normalize_chunks(chunks, shape, dtype=dtype)
    except (TypeError, ValueError, ZeroDivisionError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{complaint}: {error}") from None
    if tuple(map(sum, found)) != shape or any(min(axis) < 0 for axis in found):
        raise ValueError(complaint)
    return found


def _rehearse(d: Distribution, lead: Shape, dtype: np.dtype) -> int:
    """Raise now what the draw would raise, and count the calls that it claims."""
    if isinstance(d, Univariate):
        d._sampler(lead + d.batch_shape, dtype, d._backend)
        return 1
    _ranked_mixture(d)
    transaction = KeyTransaction(Key(0))
    d._draw((min(math.prod(lead), 1), *d.batch_shape), transaction, dtype, None)
    return len(transaction.calls)


def _ranked_mixture(d: Distribution) -> tuple[MixtureSameFamily, int] | None:
    """The mixture whose draws depend on all its earlier choices, and the call of those choices.

    This refuses the laws whose rows cannot be found without drawing all that come before them.
    """
    sources = sources_of(d)
    if rejected := [s for s in sources if isinstance(s, Truncated) and not s._draws_in_order]:
        raise NotImplementedError(
            f"{rejected[0]} has no lazy draws: counts that may pass 2**53 are drawn by rejection, "
            "which cannot be cut into chunks; give it a high bound"
        )
    if own := [inner for inner in sources[1:] if inner._overridden & DRAWS]:
        raise NotImplementedError(
            f"{d._owner} has no lazy draws: {type(own[0]).__name__} has a sample of its own"
        )
    mixtures = [source for source in sources if isinstance(source, MixtureSameFamily)]
    ranked = [(mixture, i) for i, mixture in enumerate(mixtures) if mixture._pools_by_rank]
    if len(ranked) > 1 or (ranked and any(isinstance(source, Mixture) for source in sources)):
        raise NotImplementedError(
            f"{d._owner} has no lazy draws: it has one mixture of many laws within another"
        )
    return ranked[0] if ranked else None


class _Rows:
    """Slabs of whole rows, for tasks that each have the whole distribution."""

    def __init__(
        self,
        d: Distribution,
        model: Distribution,
        flattener: Flattener,
        plan: Plan,
        lead: Shape,
        wanted: Chunks,
        calls: list[Call],
    ) -> None:
        self._ending, self._lead, self._calls = d.batch_shape + d.event_shape, lead, calls
        row, largest = math.prod(self._ending), math.prod(map(max, wanted))
        least = max(slabs.FEWEST // row, 2 * least_rows(model) - 1)
        self._chunks = slabs.slab_chunks(lead, wanted, least, max(largest, slabs.USUAL) // row)
        self._starts, self._is_ranked = starts_of(self._chunks), bool(_ranked_mixture(model))
        self._grid = Grid(flattener.leaves, tuple((length,) for length in d.batch_shape))
        self._block = (0,) * len(d.batch_shape)
        self._rebuild = self._grid.rebuilder(plan, self._block)

    def _task(self, function: Callable[..., object], index: Index, *keys: Hashable) -> tuple:
        index = index[: len(self._lead)]
        start = slabs.flat_index(at(self._starts, index), self._lead)
        shape = at(self._chunks, index)
        # A task may run twice, and a RowRange is used up, so each run makes its own.
        row_range = functools.partial(
            RowRange, self._calls, self._lead, start, start + math.prod(shape)
        )
        work = functools.partial(function, self._rebuild, row_range, shape)
        return self._grid.task(work, self._block, *keys)

    def drawn(self, dtype: np.dtype) -> da.Array:
        tallies = [self._tallies()] if self._is_ranked else []

        def task(index: Index) -> tuple:
            keys = [(array.name, *index[: len(self._lead)]) for array in tallies]
            return self._task(functools.partial(_slab, dtype), index, *keys)

        chunks = (*self._chunks, *((length,) for length in self._ending))
        return array_of("sample", chunks, dtype, task, [*self._grid.arrays, *tallies])

    def _tallies(self) -> da.Array:
        """A first pass counts the choices of each slab."""
        blocks, task = singles(self._chunks), functools.partial(self._task, _count_choices)
        counts = array_of("choices", blocks, object, task, self._grid.arrays)
        running, grid = merged(counts, _running_totals, counts.npartitions), counts.numblocks

        def pick(index: Index) -> tuple:
            return functools.partial(_tally_at, slabs.flat_index(index, grid)), (running.name, 0)

        return array_of("tally", blocks, object, pick, [running])


def _slab(
    dtype: np.dtype,
    rebuild: Rebuild,
    row_range: Callable[..., RowRange],
    shape: Shape,
    blocks: list[np.ndarray],
    tally: tuple[np.ndarray, int] | None = None,
) -> np.ndarray:
    _ranked_mixture(d := rebuild(blocks))
    return row_range(tally=tally).draw(d, shape, dtype)


def _count_choices(
    rebuild: Rebuild, row_range: Callable[..., RowRange], shape: Shape, blocks: list[np.ndarray]
) -> np.ndarray:
    mixture, call = _ranked_mixture(rebuild(blocks))  # type: ignore[misc]
    labels = mixture._labels(shape, row_range(used=call))
    return np.bincount(labels.ravel(), minlength=labels.shape[1] * mixture._count)


def _running_totals(counts: list[np.ndarray]) -> np.ndarray:
    return np.cumsum([np.zeros_like(counts[0]), *counts], axis=0)


def _tally_at(slab: int, running: np.ndarray) -> tuple[np.ndarray, int]:
    return running[slab].copy(), int(running[-1].max())
