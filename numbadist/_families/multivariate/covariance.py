"""A positive definite matrix parameter, given as itself, as its inverse or as its factor."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from numbadist._core.arraymath import through_cholesky
from numbadist._core.domains import REAL
from numbadist._core.events.law import EventLaw, Rule, constant, holds_throughout
from numbadist._engine.backend import Array
from numbadist._families.multivariate.linear import (
    SMALL_FACTOR,
    cholesky,
    diagonal,
    gram,
    lower_inverse,
    small_factors,
    symmetric_entries,
    transposed,
)

VECTOR, MATRIX = REAL._replace(row=1), REAL._replace(row=2)


def _turned(factor: Array) -> Array:
    """With the variables in reverse order, the precision's factor is upper triangular."""
    return transposed(factor[..., ::-1, ::-1]).copy(order="C")


class CovarianceLaw(EventLaw):
    """The matrix that was given hides the constant of its name."""

    @property
    def way(self) -> str:
        return list(self.given)[-1]

    def rules(self) -> Iterator[Rule]:
        if self.size <= SMALL_FACTOR and holds_throughout(np.isfinite(self.log_scale)):
            return
        name, matrix = self.way, self.given[self.way]
        if name == "scale_tril":
            yield Rule(name, "lower triangular", np.triu(matrix, 1) == 0)
            positive = (matrix >= 1e-300) | (self.identity == 0)
            yield Rule(name, "positive on its diagonal (at least 1e-300)", positive)
            yield Rule(
                name,
                "a matrix whose inverse is finite",
                np.isfinite(self.whitener).all(axis=(-2, -1)),
            )
        else:
            yield Rule(name, "symmetric", symmetric_entries(matrix))
            factor = self.whitener if name == "precision_matrix" else self.scale_tril
            yield Rule(name, "positive definite", (diagonal(factor) > 0).all(axis=-1))  # type: ignore[arg-type]

    @constant
    def factors(self) -> tuple[Array, Array, Array]:
        """`scale_tril`, `whitener` and `log_scale` of a small matrix, all from one kernel."""
        if (way := self.way) != "precision_matrix":
            return small_factors(self.given[way], way == "scale_tril")
        lower, inverse, log_scale = small_factors(self.precision_matrix[..., ::-1, ::-1], False)
        return _turned(inverse), _turned(lower), -log_scale

    @constant
    def scale_tril(self) -> Array:
        if self.size <= SMALL_FACTOR:
            return self.factors[0]
        if self.way == "precision_matrix":
            return lower_inverse(self.whitener)
        return cholesky(self.covariance_matrix)

    @constant
    def whitener(self) -> Array:
        """The inverse of `scale_tril`."""
        if self.size <= SMALL_FACTOR:
            return self.factors[1]
        if self.way != "precision_matrix":
            return lower_inverse(self.scale_tril)
        return _turned(cholesky(self.precision_matrix[..., ::-1, ::-1]))

    @constant
    def covariance_matrix(self) -> Array:
        return gram(self.scale_tril)

    @constant
    def precision_matrix(self) -> Array:
        return gram(transposed(self.whitener))

    @constant
    def log_scale(self) -> Array:
        """The log determinant of `scale_tril`."""
        if self.size <= SMALL_FACTOR:
            return self.factors[2]
        if self.way == "precision_matrix":
            return -np.log(diagonal(self.whitener)).sum(axis=-1)
        return np.log(diagonal(self.scale_tril)).sum(axis=-1)

    @constant
    def grad_log_scale(self) -> Array:
        """In the matrix that was given."""
        if self.way == "covariance_matrix":
            return 0.5 * self.precision_matrix
        if self.way == "precision_matrix":
            return -0.5 * self.covariance_matrix
        return np.where(self.identity == 1.0, self.whitener, 0.0)

    def carried(self, name: str, total: Array) -> Array:
        """A pullback gives the gradient in `scale_tril`, whichever matrix was given."""
        if name == "covariance_matrix":
            return through_cholesky(self.scale_tril, total, self.whitener)
        if name == "precision_matrix":
            return -through_cholesky(self.scale_tril, total, transposed(self.scale_tril))
        return total
