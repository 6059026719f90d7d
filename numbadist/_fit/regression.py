"""A regression as the search sees it: on columns that are centred and orthonormal.

So raw covariates, such as a year and its square, are as easy as scaled ones. Within a fit the
parameter's value is its coefficients on those columns, of shape (*batch, columns, entries).
"""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np

from numbadist._core.arraymath import aligned
from numbadist._core.deferral import is_lazy
from numbadist._fit.linear import Linear, Link, link_of
from numbadist._fit.sample import Sample, nonzero, now, spread_rows
from numbadist._fit.shapes import Elementwise

_FEW = 2000
_COLLINEAR = 1e-11
"""The least singular value of independent columns of one length, as a share of the greatest."""


@dataclasses.dataclass(frozen=True)
class Design:
    linear: Linear
    """With no rows."""
    centre: np.ndarray
    rotation: np.ndarray
    """From the centred covariates to the orthonormal columns."""
    collinear: list[str]
    """The columns that depend on one another. The rotation leaves out their dependence."""

    @classmethod
    def of(cls, linear: Linear, X: Any) -> Design:
        """A few of the rows do, unless they are too few to tell the columns apart."""
        if len(X) > 8 * _FEW and not is_lazy(X):
            rough = cls._of(linear, X.take(spread_rows(len(X), _FEW), 0))
            if not rough.collinear:
                return rough
        return cls._of(linear, X)

    @classmethod
    def _of(cls, linear: Linear, X: Any) -> Design:
        (count, width), centre = X.shape, np.zeros(X.shape[1])
        for _ in range(2 * linear._intercept):  # the second mean takes up the first one's rounding
            centre += now(np.ones(count) @ (X - centre)) / count
        centred, units = X - centre, np.ones(width)
        products = now(centred.T @ centred) / count
        if not ((np.diag(products) > 1e-280) & (np.diag(products) < 1e280)).all():
            units = nonzero(now(abs(centred).max(0)), 1.0)
            products = now((centred := centred / units).T @ centred) / count
        # What centring leaves of a constant column is only its rounding.
        lengths = np.sqrt(np.diag(products))
        lengths = np.where(lengths * units > 1e-15 * abs(centre), lengths, np.inf)
        squares, directions = np.linalg.eigh(products / np.outer(lengths, lengths))
        sizes = np.sqrt(abs(squares))
        if width and squares[0] < 1e-8:  # the products have lost the weak directions
            root = _root(centred / lengths) / np.sqrt(count)
            _, sizes, transposed = np.linalg.svd(np.vstack([root, np.zeros((width, width))]))
            directions = transposed.T
        kept = sizes > _COLLINEAR
        tied = abs(directions[:, ~kept]).max(1, initial=0.0) > 1e-6
        names = linear._terms[linear._intercept :]
        collinear = [name for name, is_tied in zip(names, tied, strict=True) if is_tied]
        terms = (centre / units / np.where(lengths < np.inf, lengths, 1.0))[:, None] * directions
        if (abs(terms.sum(0)) > 1e-6 * abs(terms).max(0, initial=1e-3))[~kept].any():
            collinear.insert(0, "intercept")
        rotation = directions[:, kept] / sizes[kept] / (lengths * units)[:, None]
        return cls(linear._over(np.empty((0, width)), None), centre, rotation, collinear)

    def columns(self, X: np.ndarray) -> np.ndarray:
        """The orthonormal columns, as the rows of a matrix."""
        lead = int(self.linear._intercept)
        table = np.empty((lead + self.rotation.shape[1], len(X)))
        shift = (self.centre @ self.rotation)[:, None]
        table[:lead] = 1.0
        for rows in runs(len(X), self.rotation.size):
            np.subtract(self.rotation.T @ X[rows].T, shift, out=table[lead:, rows])
        return table

    @functools.cached_property
    def to_raw(self) -> np.ndarray:
        """The matrix from coefficients on the orthonormal columns to those on the caller's."""
        if not self.linear._intercept:
            return self.rotation
        matrix = np.eye(*np.add(self.rotation.shape, 1))
        matrix[0, 1:], matrix[1:, 1:] = -self.centre @ self.rotation, self.rotation
        return matrix

    def from_raw(self, raw: np.ndarray) -> np.ndarray:
        slopes = raw[..., self.linear._intercept :, :]
        lengths = nonzero(abs(self.rotation).max(1, initial=0.0), 1.0)[:, None]
        rotated = np.linalg.pinv(self.rotation / lengths, rtol=0) @ (slopes / lengths)
        if not self.linear._intercept:
            return rotated
        return np.concatenate([raw[..., :1, :] + self.centre[None] @ slopes, rotated], -2)


def runs(rows: int, each: int) -> list[slice]:
    """Runs of rows on which a thin product, of so many terms for each row, takes one thread.

    BLAS would wake its own for a longer one, and they would then spin and crowd out ours.
    """
    length = max(200_000 // max(each, 1), 2048)
    return [slice(start, start + length) for start in range(0, rows, length)]


def weighted_products(left: np.ndarray, weights: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Σ leftᵢ·weight·rightⱼ over the rows, with the axes: batch, i, the weights' entries, j."""
    by_entry, total = np.moveaxis(weights, 0, -1)[..., None, :, :], 0.0
    for rows in runs(len(weights), len(left) * len(right) * weights[0].size):
        scaled = left[:, None, rows] * by_entry[..., rows]
        total = total + scaled.reshape(-1, scaled.shape[-1]) @ right[:, rows].T
    return np.reshape(total, (*scaled.shape[:-1], len(right)))


def _root(table: Any) -> np.ndarray:
    """The triangular factor of a tall matrix."""
    if is_lazy(table):
        return now(np.linalg.qr(table.rechunk({1: -1}))[1])
    return np.asarray(np.linalg.qr(table, mode="r"))


@dataclasses.dataclass(frozen=True)
class Regression:
    key: str
    design: Design
    freedom: Elementwise
    """Each of the parameter's free entries has a linear predictor of its own."""

    @property
    def link(self) -> Link:
        return link_of(self.design.linear._link, self.freedom.axes)

    @property
    def ending(self) -> tuple[int, ...]:
        """The shape of the coefficients of one column."""
        return self.freedom.shape if type(self.freedom) is Elementwise else (self.freedom.size,)

    def offset(self, sample: Sample) -> np.ndarray | None:
        return sample.columns.get(f"offset.{self.key}")

    def constant(self, sample: Sample, value: Any) -> np.ndarray:
        """The coefficients that come nearest to giving every row one value."""
        entries = self.freedom.axes.inside(self.freedom.entries(np.asarray(value, float)))
        level = self.link.predictor(entries)
        if not np.isfinite(level).all():  # a link may not reach all of the parameter's values
            level = np.where(np.isfinite(level), level, self.link.predictor(np.full(1, 0.5)))
        offset = self.offset(sample)
        level = level if offset is None else level - sample.mean(offset)[..., None]
        if self.design.linear._intercept:
            shares = np.eye(1, 1 + self.design.rotation.shape[1])[0]
        else:
            shares = self.design.columns(sample.covariates[self.key]).mean(1)
        return shares[:, None] * level[..., None, :]


def linear_predictors(
    columns: np.ndarray, coefficients: np.ndarray, offset: np.ndarray | None
) -> np.ndarray:
    """Of shape (rows, *batch, entries)."""
    by_column = coefficients.swapaxes(0, -2)
    products = columns.T @ by_column.reshape(len(columns), -1)
    products = products.reshape(-1, *by_column.shape[1:])
    return products if offset is None else products + aligned(offset, products.ndim)
