"""The data of a fit: reading it, refusing what cannot be fitted, and its statistics."""

from __future__ import annotations

import dataclasses
import functools
import math
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arrays import as_array
from numbadist._core.domains import F64, dtype_of
from numbadist._core.law import Parameterization
from numbadist._engine.backend import Backend, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import backend_of, to_host

LEFT, OBSERVED, RIGHT = -1, 0, 1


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
    """Rows of positive weight, on the host. None stands for the default of a whole column."""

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

    def take(self, rows: np.ndarray) -> Sample:
        """The rows that a mask or an array of indices selects."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        censoring = None if self.censoring is None else self.censoring[rows]
        return dataclasses.replace(
            self,
            x=self.x[rows],
            weights=None if self.weights is None else self.weights[rows],
            censoring=censoring if censoring is not None and censoring.any() else None,
            per_row={name: column[rows] for name, column in self.per_row.items()},
            places=rows if self.places is None else self.places[rows],
        )

    def has(self, side: int) -> bool:
        return side == OBSERVED if self.censoring is None else bool((self.censoring == side).any())

    def on(self, side: int) -> Sample:
        """The rows with one censoring code, of which there must be some."""
        return self if self.censoring is None else self.take(self.censoring == side)

    def thinned(self, size: int) -> Sample:
        """About `size` evenly spaced rows that stand for them all, and the two extremes."""
        stride = len(self.x) // size
        if stride < 4:
            return self
        rows = np.r_[self.x.argmin(), self.x.argmax(), 0 : len(self.x) : stride]
        few = self.take(rows)
        shares = np.r_[1.0, 1.0, np.full(len(rows) - 2, stride)]
        return dataclasses.replace(few, weights=shares * few.frequencies)

    def tallied(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct values in order, and the weight of each."""
        if self.weights is None:
            values, counts = np.unique(self.x, return_counts=True)
            return values, counts.astype(F64)
        values, which = np.unique(self.x, return_inverse=True)
        return values, np.bincount(which, self.weights)

    # Statistics

    @property
    def frequencies(self) -> np.ndarray:
        return np.ones(len(self.x)) if self.weights is None else self.weights

    @functools.cached_property
    def total(self) -> float:
        return float(len(self.x) if self.weights is None else self.weights.sum())

    @functools.cached_property
    def shares(self) -> np.ndarray:
        return self.frequencies / self.total

    @property
    def is_constant(self) -> bool:
        return bool((self.x[0] == self.x[-1]).all() and (self.x == self.x[0]).all())

    def mean(self, values: np.ndarray) -> Any:
        if self.weights is None and np.isfinite(plain := now(values.mean(axis=0))).all():
            return plain
        # Shares do not quite sum to 1, so the mean is taken again about the first estimate.
        first = now(self.shares @ values)
        return first + now(self.shares @ (values - first)) if np.isfinite(first).all() else first

    def root_mean_square(self, values: np.ndarray) -> float:
        sizes = np.abs(values)
        unit = now(sizes.max())  # so that no square overflows or underflows
        return unit * np.sqrt(self.mean(np.square(sizes / unit))) if unit else unit

    def median(self, values: np.ndarray) -> float:
        if self.weights is None:
            return np.median(values)
        order = np.argsort(values)
        below = np.cumsum(self.weights[order])
        lower, upper = (order[below.searchsorted(below[-1] / 2, s)] for s in ("left", "right"))
        return 0.5 * values[lower] + 0.5 * values[upper]

    # Errors

    def require(self, good: np.ndarray, rule: str, name: str = "x") -> None:
        """Refuse the first row of a column that is not `good`."""
        if not good.all():
            row = int(good.reshape(len(good), -1).all(axis=1).argmin())
            place = row if self.places is None else now(self.places[row])
            value = now(getattr(self, name)[row])
            found = str(value) if good.ndim == 1 else np.array2string(value, separator=", ")
            raise ValueError(f"{self.owner}: {name} {rule}, got {found} at index {place}")

    def refuse_constant(self) -> NoReturn:
        raise ValueError(
            f"{self.owner}: x is constant (every value is {now(self.x[0])}), so the likelihood has "
            "no maximum; give more data or fix a parameter"
        )


def require_table(owner: str, shape: Shape, is_vector: bool) -> None:
    if 0 in shape:
        raise ValueError(f"{owner}: x is empty")
    if len(shape) != 1 + is_vector:
        wanted = "(rows, size)" if is_vector else "(rows,)"
        raise ValueError(f"{owner}: x must have shape {wanted}, got {shape}")


def require_column(owner: str, name: str, shape: Shape, rows: int) -> None:
    if shape not in ((), (rows,)):
        raise ValueError(f"{owner}: {name} has shape {shape}, but x has {rows} rows")


def require_weight(owner: str, total: float) -> None:
    if not 0 < total < np.inf:
        fault = "overflow when summed" if total else "are all 0, so the data is empty"
        raise ValueError(f"{owner}: the weights {fault}")


def require_rows(owner: str, usable_rows: int) -> None:
    if not usable_rows:
        raise ValueError(f"{owner}: every row is censored to the whole of the support")


def read_sample(
    owner: str,
    form: Parameterization,
    x: ArrayLike,
    weights: ArrayLike | None,
    censoring: ArrayLike | None,
    is_vector: bool,
    places: np.ndarray | None,
) -> Sample:
    """Check the columns' shapes, and each weight and code. `usable` checks x."""
    x = as_array(x, f"{owner}: x", form.law.kind)[0]
    require_table(owner, x.shape, is_vector)
    columns, backend = {}, backend_of(x)
    for name, given in (("weights", weights), ("censoring", censoring)):
        if given is not None:
            column = as_array(given, f"{owner}: {name}")[0]
            require_column(owner, name, column.shape, len(x))
            backend = backend_of(column) if backend is CPU else backend
            columns[name] = np.broadcast_to(to_host(column), len(x))
    x = to_host(x)
    if not (form.law.exact_values and x.dtype.kind in "iu"):
        x = np.ascontiguousarray(x, dtype_of(complex if form.law.kind is complex else float, F64))
    sample = Sample(owner, backend, x, columns.get("weights"), columns.get("censoring"), {}, places)
    if (codes := sample.censoring) is not None:
        known = (codes == LEFT) | (codes == OBSERVED) | (codes == RIGHT)
        sample.require(known, "must be -1 (left), 0 (observed) or 1 (right)", "censoring")
        codes = codes.astype(np.int8) if codes.any() else None
    if (weights := sample.weights) is not None:
        good = (weights >= 0) & (weights < np.inf)
        sample.require(good, "must be finite and non-negative", "weights")
        weights = np.ascontiguousarray(weights, F64)
    return dataclasses.replace(sample, weights=weights, censoring=codes)


def usable(sample: Sample, values: Values, discrete: bool) -> Sample:
    """Check x, and drop the rows that say nothing: of weight 0, or censored to a certainty."""
    if sample.weights is not None and not sample.weights.all():
        sample = sample.take(sample.weights > 0)
    x, codes = sample.x, sample.censoring
    if not (finite := np.isfinite(x)).all():
        sample.require(~np.isnan(x), "must not be NaN")
        sample.require(finite, "must be finite")
    if values is REALS:
        return sample
    low, high = values.low, values.high
    inside = (x > low) & (x < high) if values.open else (x >= low) & (x <= high)
    if discrete and x.dtype.kind == "f":
        inside &= x == np.floor(x)
    place = "outside the support" + " or at its edge" * values.open
    sample.require(
        inside if codes is None else inside | (codes != OBSERVED),
        f"is {place}: it must be {values.rule}",
    )
    if codes is None:
        return sample
    below, above = x < low if discrete else x <= low, x >= high
    impossible = (below & (codes == LEFT)) | (above & (codes == RIGHT))
    sample.require(~impossible, "is censored to values outside the support")
    certain = (below | above) & (codes != OBSERVED)
    if discrete and x.dtype.kind == "f":
        sample = dataclasses.replace(sample, x=np.floor(x))
    return sample.take(~certain) if certain.any() else sample
