"""A private copy of all that a caller asks of a fit. A result keeps it, for inference."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arraymath import home
from numbadist._core.deferral import is_lazy
from numbadist._core.labels import labels_of, require_aligned
from numbadist._engine.cpu.backend import CPU
from numbadist._fit.linear import Linear, private_copy
from numbadist._fit.model import FamilyModel, Model
from numbadist._fit.reading import Columns
from numbadist._fit.sample import Params
from numbadist._fit.table import Table

Truncation: TypeAlias = tuple[ArrayLike | None, ArrayLike | None]
NanPolicy: TypeAlias = Literal["raise", "omit"]


@dataclasses.dataclass(frozen=True)
class Arguments:
    """Each array has an axis for each of x's, unless it is the same throughout."""

    table: Table
    columns: Columns
    """x and the scheme of observation, by the names that `read_rows` takes."""
    fixed: Params
    linear: dict[str, Linear]
    start: Params
    """For a regression, one value for all the rows."""
    coefficients: Params
    """Those from which some of the regressions start."""
    omit: bool = False
    device: str | None = None

    def by_row(self, model: Model) -> Columns:
        """All that has a value for each row."""
        columns = dict(self.columns)
        for key in keys_by_row(model, self.table, self.fixed):
            columns[f"fixed.{key}"] = self.fixed[key]
        for key, linear in self.linear.items():
            columns[f"X.{key}"] = linear._X
            if linear._offset is not None:
                columns[f"offset.{key}"] = linear._offset
        return columns

    def is_lazy(self, model: Model) -> bool:
        return any(map(is_lazy, [*self.by_row(model).values(), *self.fixed.values()]))


def keys_by_row(model: Model, table: Table, fixed: Params) -> list[str]:
    """Those of the fixed parameters that have a value for each row."""
    return [k for k, value in fixed.items() if table.varies_by_row(value, model.leaves[k].own)]


def read_arguments(
    model: Model,
    x: ArrayLike,
    fixed: Mapping[str, ArrayLike | Linear],
    own_start: Params,
    *,
    weights: ArrayLike | None = None,
    censoring: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    truncation: Truncation | None = None,
    axis: int | str | None = None,
    nan_policy: NanPolicy = "raise",
    start: Mapping[str, ArrayLike] | None = None,
) -> Arguments:
    """`own_start` has the parameters of a law, which `start` overrides."""
    owner, omit = model.owner, nan_policy == "omit"
    if nan_policy not in ("raise", "omit"):
        raise ValueError(f"{owner}: nan_policy must be 'raise' or 'omit', got {nan_policy!r}")
    if isinstance(axis, str):
        if axis not in (dims := tuple(getattr(x, "dims", ()))):
            raise ValueError(f"{owner}: x has no dimension called {axis!r}")
        axis = dims.index(axis)
    given: Columns = {"x": x, "weights": weights, "censoring": censoring, "upper": upper}
    given |= _window(owner, truncation)
    if _is_censored_data(x):
        others = [*given.values(), *fixed.values()][1:]
        if (
            upper is not None
            or censoring is not None
            or any(isinstance(v, Linear) or np.ndim(v) for v in others)
        ):
            raise ValueError(
                f"{owner}: a CensoredData keeps its rows in no order, so no other argument may "
                "have a value for each row: give x and upper instead"
            )
        given |= _ends_of(x)
    given = {name: value for name, value in given.items() if value is not None}
    backend = next((b for b in map(_home, given.values()) if b is not CPU), CPU)
    for name, value in given.items():
        if np.ndim(value) > 1 and name != "x" and not model.event_axes and hasattr(value, "dims"):
            require_aligned(owner, labels_of(x, "x") + labels_of(value, name))

    def copied(value: Any, name: str, kind: type = float) -> Any:
        if omit and np.ma.isMaskedArray(value):
            value = np.ma.filled(value.astype(float), np.nan)
        value = private_copy(value, f"{owner}: {name}", kind)
        return value.compute_chunk_sizes() if is_lazy(value) and np.isnan(value.size) else value

    columns = {"x": copied(given.pop("x"), "x", model.kind)}
    table = Table.of(owner, columns["x"].shape, model.event_axes, axis)
    columns |= {name: table.placed(copied(value, name), name) for name, value in given.items()}
    linear = {k: v._placed(table, k) for k, v in fixed.items() if isinstance(v, Linear)}
    held = {}
    implied = model.method.implied(columns["x"]) if model.method.implied else {}
    for key, value in {**implied, **fixed}.items():
        leaf = model.leaves[key]
        if key not in linear:
            plain = type(value) in (int, float, complex)
            value = value if plain else copied(value, key, leaf.domain.kind)
            _require_ending(model, key, np.shape(value), columns["x"].shape)
            held[key] = table.placed(value, key, leaf.own, is_parameter=True)
            if table.varies_by_row(held[key], leaf.own) and not model.method.by_row:
                wanted = " or ".join(dict.fromkeys(map(str, [(), table.slices])))
                raise ValueError(f"{owner}: {key} must have shape {wanted}, got {np.shape(value)}")
        elif leaf.domain.kind is not float or leaf.is_held:
            raise ValueError(f"{owner}: {key} cannot be estimated by a regression")
    if unknown := [key for key in start or {} if key not in model.leaves or key in held]:
        free = ", ".join(key for key in model.leaves if key not in held)
        raise TypeError(f"{owner}: start may have any of ({free}), got ({', '.join(unknown)})")
    starts = {key: value for key, value in own_start.items() if key not in held}
    coefficients: Params = {}
    for key, value in (start or {}).items():
        value = np.asarray(copied(value, f"the start of {key}", model.leaves[key].domain.kind))
        is_pooled = key not in linear or value.ndim <= model.leaves[key].own
        (starts if is_pooled else coefficients)[key] = value
    starts = {key: _for_each_slice(model, table, key, value) for key, value in starts.items()}
    device = None if backend is CPU else backend.name
    return Arguments(table, columns, held, linear, starts, coefficients, omit, device)


def _home(value: object) -> Any:
    return home(value) if hasattr(value, "__cuda_array_interface__") else CPU


def _window(owner: str, truncation: Truncation | None) -> Columns:
    if truncation is None:
        return {}
    if not (isinstance(truncation, tuple | list) and len(truncation) == 2):
        raise TypeError(
            f"{owner}: truncation must be a pair (low, high), either of which may be None"
        )
    low, high = truncation
    return {"low": -np.inf if low is None else low, "high": np.inf if high is None else high}


def _is_censored_data(x: object) -> bool:
    """Nothing is one until the caller has imported SciPy's statistics."""
    return isinstance(x, getattr(sys.modules.get("scipy.stats"), "CensoredData", ()))


def _ends_of(data: Any) -> Columns:
    """SciPy gives no public way to read the rows."""
    left, right, (low, high) = data._left, data._right, data._interval.T
    return {
        "x": np.r_[data._uncensored, np.full(len(left), -np.inf), right, low],
        "upper": np.r_[data._uncensored, left, np.full(len(right), np.inf), high],
    }


def _require_ending(model: Model, key: str, shape: tuple[int, ...], of_x: tuple[int, ...]) -> None:
    """A family's vector or square matrix must match its values."""
    leaf = model.leaves[key]
    if isinstance(model, FamilyModel) and leaf.domain.row and not leaf.is_factor:
        wanted = of_x[-1:] * leaf.domain.row if model.event_axes else shape[-1:] or ("size",)
        if endings := model.method.endings:
            wanted = endings(*of_x[-model.event_axes :])[key]
        if shape[-len(wanted) :] != wanted:
            raise ValueError(f"{model.owner}: {key} must have shape {wanted}, got {shape}")


def _for_each_slice(model: Model, table: Table, key: str, value: Any) -> Any:
    """A start, with the series along one axis if it differs between them."""
    ending = model.leaves[key].shape_of(value)
    if np.shape(value) == ending:
        return value
    try:
        return np.broadcast_to(value, table.slices + ending).reshape(table.batch + ending)
    except ValueError:
        raise ValueError(
            f"{model.owner}: {key} starts with shape {np.shape(value)}, but the batch of fits has "
            f"shape {table.slices}. Give axis= to fit each slice of x, wrap the law in Independent "
            "to fit vectors, or fix a parameter that is known for each row"
        ) from None
