"""One matrix at a time, by loops. LAPACK would raise where compiled code must give NaN."""

from __future__ import annotations

import numpy as np

from numbadist._compiler.jit import allocating, scalar
from numbadist._core.domains import POSITIVE
from numbadist._core.events.compiled import known
from numbadist._engine.backend import Array
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.definite import is_doubtful, rounding
from numbadist._families.multivariate.linear import (
    factor_if_symmetric,
    invert_if_lower,
    multiply_lowers,
    square_lower,
)
from numbadist._math.elementary import log
from numbadist._math.primitives import INF, NAN, where

_LEAST = POSITIVE.low
Factors = tuple[Array, Array, float]
"""A covariance's factor, its inverse and its log determinant, which is NaN if it is invalid."""


@allocating
def cholesky(matrix: Array) -> Array:
    lower = np.empty(matrix.shape)
    factor_if_symmetric(len(matrix), matrix.ravel(), lower.ravel())
    return lower


@allocating
def inverse(lower: Array) -> Array:
    out = np.empty(lower.shape)
    invert_if_lower(len(lower), lower.ravel(), out.ravel())
    return out


@allocating
def lower_product(left: Array, right: Array) -> Array:
    out = np.empty(left.shape)
    multiply_lowers(len(left), left.ravel(), right.ravel(), out.ravel())
    return out


@allocating
def lower_gram(lower: Array) -> Array:
    out = np.empty(lower.shape)
    square_lower(len(lower), lower.ravel(), out.ravel())
    return out


@allocating
def transposed(matrix: Array) -> Array:
    out = np.empty((matrix.shape[1], matrix.shape[0]))
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            out[j, i] = matrix[i, j]
    return out


@allocating
def inner(left: Array, right: Array) -> Array:
    """leftᵀ·right."""
    out = np.zeros((left.shape[1], right.shape[1]))
    for k in range(len(left)):
        for i in range(left.shape[1]):
            for j in range(right.shape[1]):
                out[i, j] += left[k, i] * right[k, j]
    return out


@allocating
def row_lengths(lower: Array) -> Array:
    """The standard deviations of a covariance with this factor."""
    out = np.empty(len(lower))
    for i in range(out.size):
        out[i] = known(rows.length(lower[i]), lower[i, i])
    return out


@allocating
def scaled(matrix: Array, scale: float) -> Array:
    return scale * matrix


@scalar
def accumulate(total: Array, weight: float, matrix: Array, on_diagonal: float) -> None:
    """Add weight·(matrix + on_diagonal·I) to the total."""
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            total[i, j] += weight * (matrix[i, j] + where(i == j, on_diagonal, 0.0))


@allocating
def _square(matrix: Array, size: int, turned: bool) -> Array:
    """A float64 copy, or NaN if the shape is wrong. `turned` reflects it in the other diagonal."""
    copy, fits = np.empty((size, size)), matrix.shape == (size, size)
    for i in range(size):
        for j in range(size):
            row, column = (size - 1 - j, size - 1 - i) if turned else (i, j)
            copy[i, j] = matrix[row, column] if fits else NAN
    return copy


@scalar
def log_determinant(lower: Array) -> float:
    total = 0.0
    for i in range(len(lower)):
        total += log(lower[i, i])
    return total


@allocating
def _checked(lower: Array, whitener: Array) -> Factors:
    valid = lower.size > 0 and rows.in_space(lower.ravel()) == 1.0
    for i in range(len(lower)):
        valid &= lower[i, i] >= _LEAST
        for j in range(i):
            valid &= lower[j, i] == 0.0
    valid &= rows.in_space(whitener.ravel()) == 1.0
    return lower, whitener, log_determinant(lower) if valid else NAN


@allocating
def from_covariance(covariance: Array, size: int) -> Factors:
    lower = cholesky(_square(covariance, size, False))
    return _checked(lower, inverse(lower))


@allocating
def _from_precision(precision: Array, size: int) -> Factors:
    whitener = _square(cholesky(_square(precision, size, True)), size, True)
    return _checked(inverse(whitener), whitener)


@allocating
def _from_factor(scale_tril: Array, size: int) -> Factors:
    lower = _square(scale_tril, size, False)
    return _checked(lower, inverse(lower))


FACTORS = {
    "covariance_matrix": from_covariance,
    "precision_matrix": _from_precision,
    "scale_tril": _from_factor,
}


# These are `CovarianceLaw.unwhitened`, for each matrix that may be given.


@allocating
def by_covariance(white: Array, lower: Array, whitener: Array) -> Array:
    """½·Wᵀ·white·W, symmetric to the last bit."""
    out = inner(inner(white, whitener), whitener)
    for i in range(len(out)):
        for j in range(i + 1):
            out[i, j] = out[j, i] = 0.25 * out[i, j] + 0.25 * out[j, i]
    return out


@allocating
def _by_precision(white: Array, lower: Array, whitener: Array) -> Array:
    return by_covariance(scaled(white, -1.0), whitener, transposed(lower))


@allocating
def _by_factor(white: Array, lower: Array, whitener: Array) -> Array:
    out = inner(whitener, white)
    for i in range(len(out)):
        for j in range(i):
            out[j, i] = known(0.0, out[j, i])
    return out


UNWHITENED = {
    "covariance_matrix": by_covariance,
    "precision_matrix": _by_precision,
    "scale_tril": _by_factor,
}

_rounding = scalar(rounding)


@allocating
def keep_definite(x: Array, root: Array, least: float) -> None:
    """`definite.keep_definite` for one draw, whose dtype has this least positive number."""
    size, is_single = len(x), least > 1e-300
    margin, relative, absolute = _rounding(size, is_single)
    if is_doubtful(root.ravel(), x.ravel(), size, relative, absolute) == 0.0:
        return
    stored = np.empty(x.shape)
    for i in range(size):
        for j in range(size):
            stored[i, j] = np.float64(np.float32(x[i, j])) if is_single else x[i, j]
        stored[i, i] *= 1.0 - margin
    if not log_determinant(cholesky(stored)) > -INF:
        for i in range(size):
            x[i, i] += relative * x[i, i] + absolute
