"""The rows of a fit, and their statistics."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from numbadist._core.arraymath import aligned
from numbadist._core.domains import F64
from numbadist._engine.backend import Backend, Shape

Params = dict[str, Any]
"""Parameters by key. In a batch, one that differs between the series has their axis first."""
LEFT, OBSERVED, RIGHT, BETWEEN = SIDES = -1, 0, 1, 2
FEW = 500
"""The size of the subsample from which a search takes its start and its scales."""
_GOLDEN = (math.sqrt(5) - 1) / 2


class Values(NamedTuple):
    """The data that a family can be fitted to, whatever its parameters."""

    rule: str
    """Completes "must be ..."."""
    low: float = -math.inf
    high: float = math.inf
    open: bool = False
    """At an end the density is 0 or infinite, so no value may be observed there."""


REALS = Values("finite")
POSITIVE_VALUES = Values("positive", 0.0, open=True)
COUNTS = Values("a non-negative integer", 0.0)


def values_between(low: float, high: float, discrete: bool, interior: bool) -> Values:
    """Those of a fixed support, or of its interior."""
    if (low, high, discrete) == (-math.inf, math.inf, False):
        return REALS
    if discrete:
        named = {(0, 1): "0 or 1", (0, math.inf): COUNTS.rule, (1, math.inf): "a positive integer"}
        rule = named.get((int(low), high)) if math.isfinite(low) else None
        return Values(rule or f"an integer from {low:g} to {high:g}", low, high)
    if (low, high) == (0, math.inf):
        rule = "positive" if interior else "non-negative"
    else:
        rule = f"strictly between {low:g} and {high:g}" if interior else f"from {low:g} to {high:g}"
    return Values(rule, low, high, interior)


def now(statistic: Any) -> Any:
    """A statistic as a NumPy value. That of a lazy sample is computed here, and only once."""
    return np.asarray(statistic)[()]


@dataclasses.dataclass(frozen=True)
class Sample:
    """Rows on the host, along the first axis. None stands for the default of a whole column.

    One series has only rows of positive weight. In a batch, the series lie along the next axis of
    every column but the covariates. A row that a series lacks is there with a weight of 0, as a
    copy of one that it has. So its extremes, and its kinds of censoring, need no mask.
    """

    owner: str
    """Who an error message speaks for."""
    backend: Backend
    """Where the caller's data is, and so where likelihoods are computed."""
    x: np.ndarray
    weights: np.ndarray | None = None
    censoring: np.ndarray | None = None
    per_row: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    """Fixed parameters that have a value for each row."""
    places: np.ndarray | None = None
    """Each row's index in the caller's data."""
    columns: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    """The "upper" end of a row that lies between two values, the window ("low", "high"] of a
    truncation, and each regression's "offset.<key>"."""
    covariates: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    batch: Shape = ()
    slices: np.ndarray | None = None
    """Each series' index in the caller's batch, with a column for each of its axes."""

    def mapped(self, function: Callable[[np.ndarray], np.ndarray], **changes: Any) -> Sample:
        """With a function of each column that has an axis for the series."""
        censoring = None if self.censoring is None else function(self.censoring)
        columns: dict[str, Any] = {
            "x": function(self.x),
            "weights": None if self.weights is None else function(self.weights),
            "censoring": censoring if censoring is not None and censoring.any() else None,
            "per_row": {name: function(column) for name, column in self.per_row.items()},
            "columns": {name: function(column) for name, column in self.columns.items()},
        }
        return dataclasses.replace(self, **columns | changes)

    def take(self, rows: Any) -> Sample:
        """The rows that a mask or an array of indices selects."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        covariates = {key: table.take(rows, 0) for key, table in self.covariates.items()}
        places = rows if self.places is None else self.places.take(rows)
        return self.mapped(
            lambda column: column.take(rows, 0), places=places, covariates=covariates
        )

    def series(self, index: np.ndarray) -> Sample:
        slices = None if self.slices is None else self.slices[index]
        return self.mapped(lambda column: column.take(index, 1), batch=index.shape, slices=slices)

    def alone(self, index: int) -> Sample:
        """One series of a batch, as a sample of its own."""
        one = self.mapped(lambda column: column[:, index].copy(), batch=(), slices=None)
        return one if one.weights is None else one.reweighted(one.weights)

    def reweighted(self, weights: np.ndarray) -> Sample:
        """With other weights, which may be 0."""
        sample, kept = dataclasses.replace(self, weights=weights), weights > 0
        if kept.all():
            return sample
        if not (used := kept.reshape(len(kept), -1).any(1)).all():
            return sample.take(used).reweighted(weights[used])
        first = kept.argmax(0)[None]

        def filled(column: np.ndarray) -> np.ndarray:
            donor = np.take_along_axis(column, aligned(first, column.ndim), 0)
            return np.where(aligned(kept, column.ndim), column, donor)

        return sample.mapped(filled, weights=weights)

    def has(self, side: int) -> Any:
        """For each series, whether it has a row with this censoring code."""
        if self.censoring is None:
            return np.full(self.batch, side == OBSERVED)[()]
        return (self.censoring == side).any(0)

    def on(self, side: int) -> Sample:
        """The rows with one censoring code, of which there must be some."""
        return self if self.censoring is None else self.where(self.censoring == side)

    def where(self, kept: np.ndarray) -> Sample:
        """Some rows. A series that has none of them is left with a total weight of 0."""
        if kept.all():
            return self
        return self.reweighted(self.frequencies * kept) if self.batch else self.take(kept)

    @functools.cached_property
    def few(self) -> Sample:
        """A subsample, with weights by which it stands for all the rows."""
        return self.thinned(FEW)

    @functools.cached_property
    def _extreme_rows(self) -> np.ndarray:
        if self.x.ndim > 1:
            return np.array([0, len(self.x) - 1])
        return np.asarray(np.stack([self.x.argmin(), self.x.argmax()]))

    def thinned(self, size: int) -> Sample:
        """About `size` rows that stand for them all, and the extremes."""
        count = len(self.x)
        if count < 4 * size or self.batch:
            return self
        few = self.take(np.concatenate([self._extreme_rows, spread_rows(count, size)]))
        if self.covariates and size > FEW:  # weights cost time, and two rows hardly count
            return few
        shares = np.r_[1.0, 1.0, np.full(size, count / size)]
        return dataclasses.replace(few, weights=shares * few.frequencies)

    def as_observed(self, discrete: bool) -> Sample:
        """With a value that each censored row might have had, from which to start."""
        if self.censoring is None or not (discrete or "upper" in self.columns):
            return self
        x = self.x + (self.censoring == RIGHT) if discrete else self.x
        if "upper" in self.columns:
            middle = 0.5 * self.x + 0.5 * self.columns["upper"]
            x = np.where(self.censoring == BETWEEN, np.ceil(middle) if discrete else middle, x)
        return dataclasses.replace(self, x=x)

    def tallied(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct values in order, and the weight of each."""
        return tally(self.x, self.weights)

    # Statistics, of which each series has its own

    @property
    def frequencies(self) -> np.ndarray:
        return np.ones((len(self.x), *self.batch)) if self.weights is None else self.weights

    @property
    def count(self) -> Any:
        """Of the rows that have any weight."""
        return (self.frequencies > 0).sum(0) if self.batch else len(self.x)

    @functools.cached_property
    def total(self) -> Any:
        if self.weights is None:
            return np.full(self.batch, float(len(self.x)))[()]
        return self.weights.sum(0)

    @functools.cached_property
    def shares(self) -> np.ndarray:
        return self.frequencies / self.total

    @functools.cached_property
    def least(self) -> Any:
        return now(self.x.min(0))

    @functools.cached_property
    def most(self) -> Any:
        return now(self.x.max(0))

    @functools.cached_property
    def is_constant(self) -> Any:
        if not self.batch and not (self.x[0] == self.x[-1]).all():
            return np.False_
        same = now((self.x == self.x[0]).all(0)).reshape(*self.batch, -1).all(-1)
        if (upper := self.columns.get("upper")) is not None:
            same = same & now((upper == upper[0]).all(0))
        return same

    def mean(self, values: np.ndarray) -> Any:
        if self.weights is None and np.isfinite(plain := now(values.mean(axis=0))).all():
            return plain
        # Shares do not quite sum to 1, so the mean is taken again about the first estimate.
        first = self._average(values)
        return np.where(np.isfinite(first), first + self._average(values - first), first)[()]

    def _average(self, values: np.ndarray) -> Any:
        if not self.batch and values.ndim < 3:
            return now(self.shares @ values)
        return now((aligned(self.shares, values.ndim) * values).sum(0))

    def root_mean_square(self, values: np.ndarray) -> Any:
        sizes = np.abs(values)
        unit = now(sizes.max(0))  # so that no square overflows or underflows
        return unit * np.sqrt(self.mean(np.square(sizes / nonzero(unit, 1.0))))

    def median(self, values: np.ndarray) -> Any:
        if self.weights is None:
            return np.median(values, axis=0)
        order = np.argsort(values, axis=0)
        below = np.take_along_axis(aligned(self.weights, order.ndim), order, 0).cumsum(0)
        middle = np.stack([(below >= below[-1] / 2).argmax(0), (below > below[-1] / 2).argmax(0)])
        lower, upper = np.take_along_axis(values, np.take_along_axis(order, middle, 0), 0)
        return 0.5 * lower + 0.5 * upper

    # Errors

    def require(
        self, good: np.ndarray, rule: str, name: str = "x", column: np.ndarray | None = None
    ) -> None:
        """Refuse the first row of a column that is not `good`."""
        if good.all():
            return
        lead = good.shape[: 1 + len(self.batch)]
        first = int(good.reshape(math.prod(lead), -1).all(axis=1).argmin())
        index = tuple(map(int, np.unravel_index(first, lead)))
        place = str(index[0] if self.places is None else now(self.places[index[0]]))
        if self.slices is not None:
            place += f" of the slice {tuple(self.slices[index[1]].tolist())}"
        value = now((getattr(self, name) if column is None else column)[index])
        found = np.array2string(value, separator=", ") if value.ndim else str(value)
        raise ValueError(f"{self.owner}: {name} {rule}, got {found} at index {place}")


def spread_rows(count: int, size: int) -> np.ndarray:
    """Some of so many rows, spread by the golden ratio, which no period can keep step with."""
    turns = np.arange(1, size + 1) * _GOLDEN
    return np.sort(((turns - np.floor(turns)) * count).astype(np.intp))


def tally(x: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    if weights is None:
        values, counts = np.unique(x, return_counts=True)
        return values, counts.astype(F64)
    values, which = np.unique(x, return_inverse=True)
    return values, np.bincount(which, weights)


def nonzero(value: Any, otherwise: Any) -> Any:
    """`value or otherwise`, for each series."""
    return np.where(value != 0, value, otherwise)[()]
