"""A fit's sample whose columns are Dask arrays, so that each statistic is a tree reduction."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import dask.array as da
import numpy as np

from numbadist._core.domains import F64, I64
from numbadist._fit.sample import LEFT, OBSERVED, SIDES, Sample, now
from numbadist._lazy.graphs import array_of, each_block, reduce_now

MOST_DISTINCT = 2**18
"""A tally may have this many rows."""
_DIGIT = 16
_NAMED = "per_row", "columns", "covariates"


class Survey(NamedTuple):
    """What a first pass finds."""

    given: float
    """The weight of all the rows, usable or not."""
    sizes: np.ndarray
    """The usable rows of each block, on each side."""
    totals: np.ndarray
    """The weight on each side."""
    model: Sample
    """With no rows."""
    tally: Sample | None


def survey(blocks: da.Array, tallies: bool) -> Survey:
    return reduce_now("survey", blocks, functools.partial(_survey, tallies), _merge_surveys)


def _codes(sample: Sample) -> np.ndarray:
    return np.zeros(len(sample.x), np.int8) if sample.censoring is None else sample.censoring


def _survey(tallies: bool, block: tuple[Sample, float]) -> Survey:
    sample, given = block
    sides = _codes(sample) - LEFT
    sizes, totals = (np.bincount(sides, weights, len(SIDES)) for weights in (None, sample.weights))
    tally = _tally(sample) if tallies else None
    return Survey(given, sizes[None], totals, sample.take(np.arange(0)), tally)


def _merge_surveys(parts: list[Survey]) -> Survey:
    given, sizes, totals, models, tallies = zip(*parts, strict=True)
    with np.errstate(over="ignore"):
        sums = sum(given), np.concatenate(sizes), np.sum(totals, axis=0)
    return Survey(*sums, _joined(list(models)), _merge_tallies(tallies))


def _tally(sample: Sample) -> Sample | None:
    """The first of each set of equal rows with the weight of them all, if those are few."""
    codes, firsts, weights = _codes(sample), [], []
    for side in SIDES:
        rows = np.flatnonzero(codes == side)
        _, first, which = np.unique(sample.x[rows], return_index=True, return_inverse=True)
        firsts.append(rows[first])
        weights.append(np.bincount(which, sample.frequencies[rows]))
    if len(rows := np.concatenate(firsts)) > MOST_DISTINCT:
        return None
    order = np.argsort(rows)
    return dataclasses.replace(sample.take(rows[order]), weights=np.concatenate(weights)[order])


def _merge_tallies(tallies: Any) -> Sample | None:
    return _tally(_joined(tallies)) if all(tallies) else None


def _joined(parts: list[Sample]) -> Sample:
    def column(read: Callable[[Sample], Any]) -> Any:
        return None if read(parts[0]) is None else np.concatenate(list(map(read, parts)))

    def columns(field: str) -> dict[str, np.ndarray]:
        names = dict.fromkeys(name for part in parts for name in getattr(part, field))
        return {n: np.concatenate([_column(field, n, part) for part in parts]) for n in names}

    weighted = any(part.weights is not None for part in parts)
    return dataclasses.replace(
        parts[0],
        x=column(lambda part: part.x),
        weights=column(lambda part: part.frequencies) if weighted else None,
        censoring=codes if (codes := column(_codes)).any() else None,
        places=column(lambda part: part.places),
        **{field: columns(field) for field in _NAMED},  # type: ignore[arg-type]
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class LazySample(Sample):
    x: Any = dataclasses.field(kw_only=False)
    blocks: da.Array
    """Each is a sample in memory, and none is empty."""
    found: Survey

    @classmethod
    def of(cls, blocks: da.Array, found: Survey) -> LazySample:
        kept = np.flatnonzero(found.sizes.any(axis=1)).tolist()
        found, model = found._replace(sizes=found.sizes[kept]), found.model
        blocks = blocks if len(kept) == len(blocks) else blocks.blocks[kept]
        cuts = tuple(found.sizes.sum(axis=1).tolist())

        def column(field: str, like: np.ndarray, name: str = "") -> Any:
            read = functools.partial(_column, field, name)
            chunks = (cuts, *((n,) for n in like.shape[1:]))
            return array_of(
                field, chunks, like.dtype, lambda i: (read, (blocks.name, i[0])), [blocks]
            )

        is_censored = found.sizes.sum() > found.sizes[:, SIDES.index(OBSERVED)].sum()
        return cls(
            model.owner,
            model.backend,
            column("x", model.x),
            None if model.weights is None else column("weights", model.weights),
            column("censoring", _codes(model)) if is_censored else None,
            places=column("places", np.arange(0)),
            **{f: {n: column(f, like, n) for n, like in getattr(model, f).items()} for f in _NAMED},  # type: ignore[arg-type]
            blocks=blocks,
            found=found,
        )

    def take(self, rows: np.ndarray) -> Sample:
        """A few rows by index, in memory."""
        blocks, order = self.blocks, np.argsort(rows, kind="stable")
        ends = np.cumsum(self.x.chunks[0])
        groups = np.split(rows[order], np.searchsorted(rows[order], ends[:-1]))

        def task(index: tuple[int, ...]) -> tuple:
            own = groups[index[0]] - (ends[index[0]] - self.x.chunks[0][index[0]])
            return functools.partial(Sample.take, rows=own), (blocks.name, *index)

        parts = array_of("take", blocks.chunks, object, task, [blocks])
        return reduce_now("gather", parts, _itself, _joined).take(np.argsort(order))

    def has(self, side: int) -> np.bool_:
        return self.found.sizes[:, SIDES.index(side)].any()

    def on(self, side: int) -> Sample:
        if self.censoring is None:
            return self
        found, mask = self.found, np.equal(SIDES, side)
        blocks = each_block("side", functools.partial(_on, side), self.blocks)
        return self.of(blocks, found._replace(sizes=found.sizes * mask, totals=found.totals * mask))

    def thinned(self, size: int) -> Sample:
        few = super().thinned(size)
        return self.take(np.arange(len(self.x))) if few is self else few

    def tallied(self) -> tuple[np.ndarray, np.ndarray]:
        if (tally := reduce_now("tally", self.blocks, _tally, _merge_tallies)) is None:
            raise NotImplementedError(
                f"{self.owner} must sort x, so it takes a Dask array of at most {MOST_DISTINCT} "
                "distinct values: round x, or compute it first"
            )
        return tally.tallied()

    @property
    def frequencies(self) -> Any:
        return (
            da.ones(len(self.x), chunks=self.x.chunks[:1]) if self.weights is None else self.weights
        )

    @property
    def total(self) -> np.float64:
        return self.found.totals.sum()

    def median(self, values: Any) -> float:
        """By radix selection: each pass settles a digit of the floats, read as ordered integers."""
        bits = values.astype(F64).view(I64)
        keys = (bits ^ ((bits >> 63) | np.iinfo(I64).min)).view(np.uint64)
        weights, prefix, remaining = self.frequencies, 0, self.total / 2
        for shift in range(64 - _DIGIT, -1, -_DIGIT):
            heads = keys >> np.uint64(shift)
            counted = weights * (heads >> np.uint64(_DIGIT) == np.uint64(prefix))
            bins = now(da.bincount((heads % 2**_DIGIT).astype(np.intp), counted, 2**_DIGIT))
            reached = np.cumsum(bins)
            digit = int(reached.searchsorted(min(remaining, reached[-1])))
            remaining -= reached[digit - 1] if digit else 0.0
            prefix = prefix << _DIGIT | digit
        is_shared = remaining >= bins[digit]  # exactly half of the weight lies above
        later = keys > np.uint64(prefix) if is_shared else keys >= np.uint64(prefix)
        lower, upper = da.compute(
            *(da.where(side, values, np.inf).min() for side in (keys >= np.uint64(prefix), later))
        )
        return 0.5 * lower + 0.5 * upper


def _column(field: str, name: str, sample: Sample) -> np.ndarray:
    """A block leaves out a column for which all of its rows have the default."""
    if field == "censoring":
        return _codes(sample)
    if not name:
        return sample.frequencies if field == "weights" else getattr(sample, field)
    if name in (named := getattr(sample, field)):
        return named[name]
    return (
        sample.x
        if name == "upper"
        else np.full(len(sample.x), np.inf if name == "high" else -np.inf)
    )


def _on(side: int, sample: Sample) -> Sample:
    return sample.take(_codes(sample) == side)


def _itself(sample: Sample) -> Sample:
    return sample
