"""The law that some parameters give, with its batch in the shape of the caller's data."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from numbadist._core.arraymath import aligned
from numbadist._core.deferral import is_lazy
from numbadist._core.distribution import Distribution
from numbadist._engine.backend import Shape
from numbadist._fit.arguments import keys_by_row
from numbadist._fit.linear import Linear, Link, link_of
from numbadist._fit.model import Leaf, Model
from numbadist._fit.regression import runs
from numbadist._fit.sample import Params
from numbadist._fit.shapes import Elementwise
from numbadist._fit.table import Table


def law_of(
    model: Model,
    table: Table,
    estimates: Params,
    fixed: Params,
    linear: dict[str, Linear],
    shapes: dict[str, Shape],
    device: str | None = None,
    validate: bool = True,
) -> Distribution:
    """If a parameter varies by row, the batch has x's shape. Otherwise it lacks the rows' axis.

    `fixed` has been placed by the table, and `shapes` are those of the regressions' parameters.
    """
    by_row = bool(linear or keys_by_row(model, table, fixed))
    given = {}
    for key, leaf in model.leaves.items():
        if key in linear:
            value = _predicted(table, leaf, linear[key], estimates[key], shapes[key])
        elif key in fixed:
            value = fixed[key] if by_row else table.without_rows(fixed[key], leaf.own)
        else:
            value = estimates[key]
            value = np.expand_dims(value, table.axis) if by_row and table.slices else value
        given[key] = value
    if validate:
        # A row that the fit left out may be invalid, and so may a series that has no estimate.
        with contextlib.suppress(ValueError):
            return model.law(given, True, device)
    return model.unchecked(given, device)


def link_for(leaf: Leaf, linear: Linear, shape: Shape) -> tuple[Elementwise, Link]:
    freedom = leaf.freedom(np.ones(shape), in_regression=True)
    return freedom, link_of(linear._link, freedom.axes)


def _predicted(table: Table, leaf: Leaf, linear: Linear, coefficients: Any, shape: Shape) -> Any:
    """The parameter of each row."""
    (freedom, link), X, count = link_for(leaf, linear, shape), linear._X, len(linear._terms)
    by_term = np.moveaxis(coefficients.reshape(*table.slices, count, freedom.size), -2, 0)
    slopes = by_term[linear._intercept :]
    pieces = [X] if is_lazy(X) else [X[rows] for rows in runs(len(X), slopes.size)] or [X]
    eta: Any = np.concatenate([piece @ slopes.reshape(-1, by_term[0].size) for piece in pieces])
    eta = eta.reshape(len(X), *by_term.shape[1:])
    eta = np.moveaxis(eta + by_term[0] if linear._intercept else eta, 0, table.axis)
    if (offset := linear._offset) is not None:
        eta = eta + aligned(offset, eta.ndim)
    if not is_lazy(eta):
        return freedom.value(link.parameter(eta))
    if shape:
        raise NotImplementedError(
            "with Dask, only a parameter that is a number can be a regression"
        )
    return eta.map_blocks(link.parameter, meta=eta._meta)[..., 0]
