"""A positive definite matrix parameter, given as itself, as its inverse or as its factor."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from numbadist._core.arraymath import through_cholesky
from numbadist._core.domains import REAL
from numbadist._core.events.law import EventLaw, Rule, constant, holds_throughout
from numbadist._engine.backend import Array
from numbadist._families.multivariate.linear import (
    by_loops,
    cholesky,
    diagonal,
    factor_if_symmetric,
    gram,
    invert_if_lower,
    lower_inverse,
    symmetric_entries,
    symmetrized,
    transposed,
)

VECTOR, MATRIX = REAL._replace(row=1), REAL._replace(row=2)
# Up to this order, a loop is done before LAPACK's result could be checked.
_LARGEST_BY_LOOPS = 32


def _turned(factor: Array) -> Array:
    """With the variables in reverse order, the precision's factor is upper triangular."""
    return transposed(factor[..., ::-1, ::-1]).copy(order="C")


def by_covariance(white: Array, whitener: Array) -> Array:
    """The gradient in a covariance, from twice that in coordinates where it is the identity."""
    return symmetrized(0.5 * (transposed(whitener) @ white) @ whitener)


class CovarianceLaw(EventLaw):
    """The matrix that was given is an attribute, which overrides the constant of that name."""

    @property
    def is_small(self) -> bool:
        return self.size <= _LARGEST_BY_LOOPS

    def rules(self) -> Iterator[Rule]:
        if self.is_small and holds_throughout(np.isfinite(self.factored[1])):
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
    def factored(self) -> tuple[Array, Array]:
        """A small matrix's factor, or a given factor's inverse, and `log_scale`."""
        if (way := self.way) == "scale_tril":
            return by_loops(invert_if_lower, self.scale_tril)
        if way == "covariance_matrix":
            return by_loops(factor_if_symmetric, self.covariance_matrix)
        factor, log_scale = by_loops(factor_if_symmetric, self.precision_matrix[..., ::-1, ::-1])
        return _turned(factor), -log_scale

    def _inverse(self, lower: Array) -> Array:
        return by_loops(invert_if_lower, lower)[0] if self.is_small else lower_inverse(lower)

    @constant
    def scale_tril(self) -> Array:
        if self.way == "precision_matrix":
            return self._inverse(self.whitener)
        return self.factored[0] if self.is_small else cholesky(self.covariance_matrix)

    @constant
    def whitener(self) -> Array:
        """The inverse of `scale_tril`."""
        if self.is_small and self.way != "covariance_matrix":
            return self.factored[0]
        if self.way != "precision_matrix":
            return self._inverse(self.scale_tril)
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
        if self.is_small:
            return self.factored[1]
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

    def unwhitened(self, white: Array) -> Array:
        """The gradient in the given matrix, from twice that in a covariance near the identity."""
        if self.way == "precision_matrix":
            return symmetrized(-0.5 * self.scale_tril @ white @ transposed(self.scale_tril))
        if self.way == "scale_tril":
            return np.tril(transposed(self.whitener) @ white)
        return by_covariance(white, self.whitener)

    def carried(self, name: str, total: Array) -> Array:
        """A pullback gives the gradient in `scale_tril`, whichever matrix was given."""
        if name == "covariance_matrix":
            return through_cholesky(self.scale_tril, total, self.whitener)
        if name == "precision_matrix":
            return -through_cholesky(self.scale_tril, total, transposed(self.scale_tril))
        return total
