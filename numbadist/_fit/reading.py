"""From the columns that a caller gives to a sample: their checks, and the rows that count."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from numbadist._core.domains import F64, dtype_of
from numbadist._engine.backend import Backend
from numbadist._fit.model import Model
from numbadist._fit.sample import BETWEEN, LEFT, OBSERVED, REALS, RIGHT, Params, Sample, Values
from numbadist._fit.table import Table

Columns = dict[str, Any]
"""By name: "x", "weights", "censoring", "upper", the truncation's "low" and "high", each
regression's "X.<key>" and "offset.<key>", and "fixed.<key>" for a parameter that varies by row."""


def read_rows(
    model: Model,
    table: Table,
    columns: Columns,
    backend: Backend,
    omit: bool,
    places: np.ndarray | None = None,
    slices: np.ndarray | None = None,
) -> tuple[Sample, Any]:
    """The usable rows, which may be none; and the weight of all the rows.

    A batch keeps only the series that have some, and its `slices` say which they are. `places` and
    `slices` are those of a part of the caller's data.
    """
    sample = _as_given(model, table, columns, backend)
    if table.batch and slices is None:
        slices = table.indices(np.arange(table.batch[0]))
    sample = dataclasses.replace(sample, places=places, slices=slices)
    if omit and (missing := _missing(sample)).any():
        sample = dataclasses.replace(sample, weights=np.where(missing, 0.0, sample.frequencies))
    if (weights := sample.weights) is not None:
        good = (weights >= 0) & (weights < np.inf)
        sample.require(good, "must be finite and non-negative", "weights")
        weights = np.ascontiguousarray(weights, F64)
    given = (sample := dataclasses.replace(sample, weights=weights)).total
    sample = _keeping(sample, np.array(table.rows > 0) if weights is None else weights > 0)
    for step in _with_codes, _inside_the_support, _within_windows:
        if sample.x.size:
            sample = step(sample, model)
    return sample, given


def _as_given(model: Model, table: Table, columns: Columns, backend: Backend) -> Sample:
    x = table.flattened(columns["x"], model.event_axes)
    is_exact = model.exact_values and x.dtype.kind in "iu" and not {"upper", "low"} & set(columns)
    dtype = x.dtype if is_exact else dtype_of(complex if model.kind is complex else float, F64)
    per_row, covariates, others = {}, {}, {}
    for name, column in columns.items():
        kind, _, key = name.partition(".")
        if kind == "X":
            covariates[key] = column
        elif kind == "fixed":
            per_row[key] = table.flattened(column, model.leaves[key].own)
        elif kind in ("weights", "censoring"):
            others[name] = table.flattened(column)
        elif kind != "x":
            others[name] = table.flattened(np.asarray(column, F64))
    weights, censoring = others.pop("weights", None), others.pop("censoring", None)
    return Sample(
        model.owner,
        backend,
        np.ascontiguousarray(x, dtype),
        weights,
        censoring,
        per_row,
        columns=others,
        covariates=covariates,
        batch=table.batch,
    )


def _missing(sample: Sample) -> np.ndarray:
    missing = np.zeros((len(sample.x), *sample.batch), bool)
    own = sample.x, sample.weights, sample.censoring, *sample.per_row.values()
    for column in (*own, *sample.columns.values()):
        if column is not None:
            missing |= np.isnan(column).any(tuple(range(missing.ndim, column.ndim)))
    for table in sample.covariates.values():
        missing[np.isnan(table).any(1)] = True
    return missing


def _keeping(sample: Sample, kept: np.ndarray) -> Sample:
    """Drop some rows, and any series that is left with none."""
    if kept.all() and sample.x.size:
        return sample
    kept = np.broadcast_to(kept, (len(sample.x), *sample.batch))
    if sample.batch:
        sample = sample.series(left := np.flatnonzero((kept & (sample.frequencies > 0)).any(0)))
        kept = kept[:, left]
    return sample.where(kept)


def _require_finite(sample: Sample, column: np.ndarray, name: str) -> None:
    if not (finite := np.isfinite(column)).all():
        sample.require(~np.isnan(column), "must not be NaN", name, column)
        sample.require(finite, "must be finite", name, column)


def _with_codes(sample: Sample, model: Model) -> Sample:
    """Check each column, and put rows that have an `upper` end in terms of censoring codes."""
    x, codes, columns = sample.x, sample.censoring, sample.columns
    if codes is not None:
        known = (codes == LEFT) | (codes == OBSERVED) | (codes == RIGHT)
        sample.require(known, "must be -1 (left), 0 (observed) or 1 (right)", "censoring")
        codes = codes.astype(np.int8) if codes.any() else None
        sample = dataclasses.replace(sample, censoring=codes)
    if not model.method.censors and (codes is not None or {"upper", "low"} & set(columns)):
        raise ValueError(
            f"{sample.owner} takes no censoring or truncation: those are for real, univariate laws"
        )
    for key, table in sample.covariates.items():
        if not np.isfinite(table).all():
            one = dataclasses.replace(sample, batch=(), slices=None)
            _require_finite(one, table, f"the covariates of {key}")
    for name, column in columns.items():
        if name.startswith("offset."):
            _require_finite(sample, column, f"the offset of {name.partition('.')[2]}")
        else:
            what = name if name == "upper" else f"the truncation's {name}"
            sample.require(~np.isnan(column), "must not be NaN; an open end is ±inf", what, column)
    if (upper := columns.get("upper")) is None:
        _require_finite(sample, x, "x")
        return sample
    sample.require(~np.isnan(x), "must not be NaN; an open end is ±inf")
    sample.require(x <= upper, "must be at least x", "upper", upper)
    sample.require((x < upper) | np.isfinite(x), "must be finite where it equals upper")
    if codes is not None:
        agrees = (codes == OBSERVED) | (x == upper) | ((codes == RIGHT) & (upper == np.inf))
        sample.require(agrees, "must equal x in a row that has a censoring code", "upper", upper)
    return with_intervals(sample, *ends_of_rows(sample))


def ends_of_rows(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The ends of each row. They are equal if it was observed."""
    x, codes, upper = sample.x, sample.censoring, sample.columns.get("upper", sample.x)
    if codes is None:
        return x, upper
    return np.where(codes == LEFT, -np.inf, x), np.where(codes == RIGHT, np.inf, upper)


def with_intervals(sample: Sample, low: np.ndarray, high: np.ndarray) -> Sample:
    """With these ends for its rows. One that lies anywhere says nothing, and is dropped."""
    has_low, has_high = low > -np.inf, high < np.inf
    codes = np.select([low == high, ~has_low, ~has_high], [OBSERVED, LEFT, RIGHT], BETWEEN)
    x = np.where(has_low, low, high)
    columns = {name: column for name, column in sample.columns.items() if name != "upper"}
    if (codes == BETWEEN).any():
        columns["upper"] = np.where(codes == BETWEEN, high, x)
    censoring = codes.astype(np.int8) if codes.any() else None
    sample = dataclasses.replace(sample, x=x, censoring=censoring, columns=columns)
    return _keeping(sample, has_low | has_high)


def _inside_the_support(sample: Sample, model: Model) -> Sample:
    """Refuse a row that no parameters allow, and drop one that is censored to a certainty."""
    values, discrete, x, codes = model.method.values, model.kind is int, sample.x, sample.censoring
    if not discrete and "upper" not in sample.columns and _well_inside(sample, values):
        return sample
    inside = (
        (x > values.low) & (x < values.high)
        if values.open
        else (x >= values.low) & (x <= values.high)
    )
    if discrete and x.dtype.kind == "f":
        inside &= x == np.floor(x)
    good = inside if codes is None else inside | (codes != OBSERVED)
    if sample.batch and not good.all():
        # A constant slice, such as one of a mask's zeros, is to be marked and not refused.
        masked = sample.is_constant & ~good.reshape(len(x), *sample.batch, -1).all((0, -1))
        if masked.any():
            sample = sample.series(np.flatnonzero(~masked))
            return _inside_the_support(sample, model) if sample.x.size else sample
    place = "outside the support" + " or at its edge" * values.open
    sample.require(good, f"is {place}: it must be {values.rule}")
    if codes is None:
        return sample
    is_exact, (least, most) = codes == OBSERVED, _exclusive_ends(model)
    if x.dtype.kind != "f":  # whole numbers that a float may not hold
        return sample
    low, high = ends_of_rows(sample)
    low, high = (np.floor(low), np.floor(high)) if discrete else (low, high)
    possible = is_exact | (np.maximum(low, least) < np.minimum(high, most))
    sample.require(possible, "is censored to values outside the support")
    open_low, open_high = ~is_exact & (low <= least), ~is_exact & (high >= most)
    if discrete or (open_low & (codes != LEFT)).any() or (open_high & (codes != RIGHT)).any():
        ends = np.where(open_low, -np.inf, low), np.where(open_high, np.inf, high)
        return with_intervals(sample, *ends)
    return sample


def _well_inside(sample: Sample, values: Values) -> bool:
    return values is REALS or bool(
        ((sample.least > values.low) & (sample.most < values.high)).all()
    )


def _exclusive_ends(model: Model) -> tuple[float, float]:
    """All of the law's mass is above the first, and at most the second."""
    values = model.method.values
    return values.low - (model.kind is int), values.high


def _within_windows(sample: Sample, model: Model) -> Sample:
    """Put each truncation as (low, high], and cut each censored row down to its window."""
    if "low" not in sample.columns:
        return sample
    low, high, x = sample.columns["low"], sample.columns["high"], sample.x
    sample.require(low <= high, "must be at most its high", "the truncation's low", low)
    if model.kind is int:
        start, high = np.ceil(low) - 1, np.floor(high)
    else:
        start = np.nextafter(low, -np.inf) if model.has_masses else low
    least, most = _exclusive_ends(model)
    window = {
        "low": np.where(start <= least, -np.inf, start),
        "high": np.where(high >= most, np.inf, high),
    }
    inside, rule = (x >= low) & (x <= high) & (start < high), "lies outside its truncation"
    if sample.censoring is None:
        sample.require(inside, rule)
        return _with_window(sample, window)
    is_exact = sample.censoring == OBSERVED
    first, last = ends_of_rows(sample)
    first = np.where(is_exact, x, np.maximum(first, window["low"]))
    last = np.where(is_exact, x, np.minimum(last, window["high"]))
    sample.require(np.where(is_exact, inside, first < last), rule)
    whole = ~is_exact & (first == window["low"]) & (last == window["high"])
    ends = np.where(whole, -np.inf, first), np.where(whole, np.inf, last)
    return with_intervals(_with_window(sample, window), *ends)


def _with_window(sample: Sample, window: Params) -> Sample:
    columns = {name: column for name, column in sample.columns.items() if name not in window}
    cuts = any(np.isfinite(end).any() for end in window.values())
    return dataclasses.replace(sample, columns=columns | window if cuts else columns)
