"""The matrix normal distribution."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import numbadist.constraints as constraints
from numbadist._core.arraymath import through_cholesky
from numbadist._core.declaration import Parameter
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.law import EventLaw, Outer, Rule, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_classes
from numbadist._engine.backend import Array, Shape
from numbadist._families import typical
from numbadist._families.multivariate import rows, variates
from numbadist._families.multivariate.covariance import MATRIX, CovarianceLaw
from numbadist._families.multivariate.linear import (
    between_lowers,
    diagonal,
    flat,
    gram,
    symmetrized,
    transposed,
)
from numbadist._families.multivariate.multivariate_normal import log_density, normal_entropy
from numbadist._fit import Estimate, Method, Params, Problem, Sample, maximize, register_fit
from numbadist._fit.search import inverse

ROW, COLUMN = SIDES = "row_covariance_matrix", "column_covariance_matrix"


class _Residual(NamedTuple):
    white: Array
    """x - loc, in coordinates where both covariances are the identity."""
    distance: Array


class MatrixNormalLaw(EventLaw):
    """Each constant that is a pair has the rows' matrix, and then the columns'."""

    loc: Array

    @functools.cached_property
    def sides(self) -> list[CovarianceLaw]:
        return [
            CovarianceLaw({"covariance_matrix": self.given[name]}, self.axes, (size,), self.backend)
            for name, size in zip(SIDES, self.event, strict=True)
        ]

    def rules(self) -> Iterator[Rule]:
        for name, side in zip(SIDES, self.sides, strict=True):
            yield from (rule._replace(name=name) for rule in side.rules())

    @constant
    def factors(self) -> tuple[Array, ...]:
        return tuple(side.scale_tril for side in self.sides)

    @constant
    def whiteners(self) -> tuple[Array, ...]:
        return tuple(side.whitener for side in self.sides)

    @constant
    def log_scale(self) -> Array:
        return self.event[1] * self.sides[0].log_scale + self.event[0] * self.sides[1].log_scale

    @constant
    def grad_log_scale(self) -> tuple[Array, ...]:
        pairs = zip(self.sides, reversed(self.event), strict=True)
        return tuple(count * side.grad_log_scale for side, count in pairs)

    @property
    def entries(self) -> float:
        return float(math.prod(self.event))

    def draw(self, streams: Streams) -> Array:
        left, right = self.factors
        return self.loc + between_lowers(left, variates.normals(streams, *self.event), right)

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        (left, right), z = self.factors, variates.normals(streams, *self.event)
        by_left, by_right = upstream @ right @ transposed(z), transposed(upstream) @ left @ z
        return {"loc": upstream, ROW: by_left, COLUMN: by_right}

    def carried(self, name: str, total: Array) -> Array:
        if name == "loc":
            return total
        side = SIDES.index(name)
        return through_cholesky(self.factors[side], total, self.whiteners[side])

    def read(self, x: Array) -> tuple[Array, _Residual]:
        left, right = self.whiteners
        white = between_lowers(left, x - self.loc, right)
        distance = rows.length(flat(white))
        return rows.in_space_given(flat(x), distance), _Residual(white, distance)

    def log_prob(self, point: _Residual) -> Array:
        return log_density(point.distance, self.log_scale, self.entries)

    def partials(self, point: _Residual) -> dict[str, Array | Outer]:
        (left, right), (by_row, by_column) = self.whiteners, self.grad_log_scale
        return {
            "loc": -self.grad_x(point),
            ROW: 0.5 * gram(transposed(left) @ point.white) - by_row,
            COLUMN: 0.5 * gram(transposed(point.white @ right)) - by_column,
        }

    def grad_x(self, point: _Residual) -> Array:
        left, right = self.whiteners
        return -(transposed(left) @ point.white @ right)

    def mean(self) -> Array:
        return self.loc

    mode = mean

    def variance(self) -> Array:
        return diagonal(self.given[ROW])[..., None] * diagonal(self.given[COLUMN])[..., None, :]

    def stddev(self) -> Array:
        of_rows, of_columns = map(rows.length, self.factors)
        return of_rows[..., None] * of_columns[..., None, :]

    def entropy(self) -> Array:
        return normal_entropy(self.log_scale, self.entries)

    def grad_entropy(self) -> dict[str, Array]:
        return {"loc": np.zeros_like(self.loc)} | dict(zip(SIDES, self.grad_log_scale, strict=True))


def _endings(n: int, p: int) -> dict[str, Shape]:
    return {"loc": (n, p), ROW: (n, n), COLUMN: (p, p)}


@family(Law("MatrixNormal"))
class MatrixNormal(Multivariate):
    r"""The normal law of an n by p matrix, with a covariance for its rows and one for its columns.

    It models tables that vary in two ways, such as places by times, and the coefficients of a
    multivariate regression. Cov(Xᵢⱼ, Xₖₗ) is Uᵢₖ·Vⱼₗ, and the density is

    $$
    f(X) = \frac{\exp(-\operatorname{tr}(V^{-1} (X - M)^\top U^{-1} (X - M))/2)}
                {(2\pi)^{np/2} \det(U)^{p/2} \det(V)^{n/2}}.
    $$

    Parameters
    ----------
    loc : array_like
        The n by p mean M.
    row_covariance_matrix : array_like
        U, which is n by n and positive definite. It is SciPy's `rowcov`.
    column_covariance_matrix : array_like
        V, which is p by p and positive definite. It is SciPy's `colcov`.

    Notes
    -----
    No np by np matrix is ever formed. A factor may be moved from U to V without changing the law,
    so a fit of both holds V's first entry at 1.

    Examples
    --------
    >>> MatrixNormal([[0.0, 0.0]], [[2.0]], [[1.0, 0.5], [0.5, 3.0]]).variance
    array([[2., 6.]])
    """

    loc: Parameter = Parameter(MATRIX, typical=typical.COVARIANCE[:, :2])
    row_covariance_matrix: Parameter = Parameter(
        MATRIX, constraint=constraints.positive_definite, typical=typical.COVARIANCE
    )
    column_covariance_matrix: Parameter = Parameter(
        MATRIX, constraint=constraints.positive_definite, typical=typical.COVARIANCE[:2, :2]
    )
    support = constraints.independent(constraints.real, 2)
    _LAW = MatrixNormalLaw

    def _shapes(self, shapes: dict[str, Shape]) -> tuple[Shape, Shape]:
        event = shapes["loc"][-2:]
        for name, ending in _endings(*event).items():
            if shapes[name][-2:] != ending:
                raise ValueError(
                    f"MatrixNormal: {name} must end in {ending}, got loc of shape "
                    f"{shapes['loc']}, {name} of shape {shapes[name]}"
                )
        return self._batch_shape, event


scipy_classes(matrix_normal_frozen=lambda f: MatrixNormal(f.mean, f.rowcov, f.colcov))


def _fit_start(sample: Sample, known: Params) -> Params:
    """Each covariance in turn has a closed form, given the other (Dutilleul, 1999)."""
    loc = known["loc"] if "loc" in known else sample.mean(sample.x)
    residuals, (n, p) = sample.x - loc, sample.x.shape[-2:]

    def given(other: np.ndarray, deviations: np.ndarray) -> np.ndarray:
        scatter = sample.mean(deviations @ inverse(other) @ transposed(deviations))
        return symmetrized(scatter) / other.shape[-1]

    row, column = known.get(ROW, np.eye(n)), known.get(COLUMN, np.eye(p))
    for _ in range(8):
        if COLUMN not in known:
            column = given(row, transposed(residuals))
            column = column if ROW in known else column / column[..., :1, :1]
        row = row if ROW in known else given(column, residuals)
    return {"loc": loc, ROW: row, COLUMN: column}


def _fit_solve(problem: Problem) -> Estimate:
    """Each matrix has p columns that tell of U, and n rows that tell of V. The mean takes one."""
    x = problem.sample.x
    count, (n, p) = len(x) - ("loc" in problem.free), x.shape[-2:]
    for name, size, each in (ROW, n, p), (COLUMN, p, n):
        if name in problem.free and count * each < size:
            raise ValueError(
                f"{problem.sample.owner}: {len(x)} matrices of shape {(n, p)} are too few to "
                f"estimate {name}, which would be singular"
            )
    return maximize(problem)


register_fit(
    MatrixNormal,
    Method(
        start=_fit_start,
        solve=_fit_solve,
        event_axes=2,
        endings=_endings,
        shared_scale={COLUMN: ROW},
    ),
)
