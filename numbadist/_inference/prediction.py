"""The fitted law at new covariates."""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._core.distribution import Distribution
from numbadist._fit.arguments import keys_by_row
from numbadist._fit.laws import law_of
from numbadist._fit.linear import Linear, private_copy
from numbadist._fit.result import FitResult
from numbadist._inference.study import Study


def predict(fit: FitResult, new: dict[str, Any]) -> Distribution:
    study = Study(fit, "predict")
    owner, model, table, old = study.owner, study.model, study.table, study.arguments
    by_row = keys_by_row(model, table, old.fixed)
    if not new:
        return fit.distribution
    if not set(old.linear) <= set(new) <= {*old.linear, *old.fixed}:
        raise TypeError(
            f"{owner} needs new covariates for each of ({', '.join(old.linear)}), and may have new "
            f"values of ({', '.join(old.fixed)}), got ({', '.join(new)})"
        )
    given = {key: _like(own, new[key], f"{owner}: {key}") for key, own in old.linear.items()}
    values = {k: private_copy(v, f"{owner}: {k}") for k, v in new.items() if k not in given}
    counts = {len(own._X) for own in given.values()} or {
        len(v) for k, v in values.items() if k in by_row and v.ndim > model.leaves[k].own
    }
    if len(counts) > 1:
        raise ValueError(
            f"{owner}: the new covariates have {sorted(counts)} rows, which must agree"
        )
    count = counts.pop() if counts else table.rows
    if count != table.rows and (stale := [key for key in by_row if key not in new]):
        raise ValueError(f"{owner} needs a value of {stale[0]} for each of the new rows")
    table = table._replace(
        owner=owner, shape=(*table.slices[: table.axis], count, *table.slices[table.axis :])
    )
    placed = {k: table.placed(v, k, model.leaves[k].own, True) for k, v in values.items()}
    linear = {key: own._placed(table, key) for key, own in given.items()}
    estimates = {key: study.as_given(value) for key, value in study.estimates.items()}
    fixed, shapes = old.fixed | model.checked(placed), fit._record["shapes"]
    return law_of(
        model,
        table,
        estimates,
        fixed,
        linear,
        shapes,
        fit._record["data"] and fit._record["data"]["device"],
    )


def _like(fitted: Linear, given: Any, what: str) -> Linear:
    """The fitted regression on new rows. Named columns are found by their names."""
    new = given if isinstance(given, Linear) else Linear(_named(fitted, given, what))
    X, width = new._X, fitted._X.shape[1]
    if fitted._names and new._names and X.shape[1] > 1:
        if missing := [name for name in fitted._names if name not in new._names]:
            raise ValueError(f"{what} lacks the columns {missing}")
        X = X[:, [new._names.index(name) for name in fitted._names]]
    if X.shape[1] != width:
        raise ValueError(f"{what} must have shape (rows, {width}), as in the fit, got {X.shape}")
    return fitted._over(X, new._offset)


def _named(fitted: Linear, given: Any, what: str) -> Any:
    """A data frame may have other columns too, which need not be numbers. A number is one row."""
    if not (fitted._names and hasattr(given, "columns")):
        return np.atleast_1d(given) if np.ndim(given) == 0 else given
    wanted = [column for column in given.columns if str(column) in fitted._names]
    if missing := sorted(set(fitted._names) - set(map(str, wanted))):
        raise ValueError(f"{what} lacks the columns {missing}")
    return given[wanted]
