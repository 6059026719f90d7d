"""The matrix normal distribution under `@njit`."""

from __future__ import annotations

import numpy as np
from numba import types

from numbadist._compiler.jit import allocating, allocating_named, scalar
from numbadist._core.events.compiled import COMPILED, MATRIX_TYPE, Compiled, known
from numbadist._core.events.gradients import settled, weighted
from numbadist._core.law import Function
from numbadist._engine.backend import Array
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.compiled import draws, matrices
from numbadist._families.multivariate.linear import multiply_both_sides
from numbadist._families.multivariate.matrix_normal import COLUMN, ROW
from numbadist._families.multivariate.multivariate_normal import log_density, normal_entropy
from numbadist._math.primitives import INF, NAN
from numbadist._rng.xoroshiro import Stream

Pair = tuple[Array, Array]
"""The rows' matrix, and the columns'."""


@allocating
def _build(loc: Array, row: Array, column: Array) -> tuple[Array, Pair, Pair, float]:
    (n, p), centre = loc.shape, np.empty(loc.shape)
    for i in range(n):
        for j in range(p):
            centre[i, j] = loc[i, j]
    left, right = matrices.from_covariance(row, n), matrices.from_covariance(column, p)
    log_scale = p * left[2] + n * right[2]
    if log_scale != log_scale or rows.in_space(centre.ravel()) != 1.0:
        log_scale = NAN
        for matrix in (centre, left[0], right[0]):
            matrix.fill(NAN)
    return centre, (left[0], right[0]), (left[1], right[1]), log_scale


@allocating
def _between(lowers: Pair, entries: Array) -> Array:
    (left, right), out = lowers, np.empty((len(lowers[0]), len(lowers[1])))
    multiply_both_sides(len(left), len(right), left.ravel(), entries, right.ravel(), out.ravel())
    return out


@allocating
def _draw(
    stream: Stream, least: float, loc: Array, lower: Pair, whitener: Pair, log_scale: float
) -> Array:
    x = _between(lower, draws.standard_normals(stream, loc.size))
    matrices.accumulate(x, 1.0, loc, 0.0)
    return x


@allocating
def _read(x: Array, loc: Array, whitener: Pair, log_scale: float) -> tuple[float, float, Array]:
    """The log density, whether x is in the support, and the whitened residuals."""
    white, inside = (
        _between(whitener, (x - loc).ravel()),
        known(rows.in_space(x.ravel()), log_scale),
    )
    density = log_density(rows.length(white.ravel()), log_scale, 1.0 * x.size)
    return settled(density, inside, -INF), inside, white


@allocating
def _pull(whitener: Pair, white: Array) -> Array:
    """U⁻¹·(x - loc)·V⁻¹."""
    return matrices.inner(matrices.inner(white, whitener[0]), whitener[1])


@allocating
def _log_prob(x: Array, loc: Array, lower: Pair, whitener: Pair, log_scale: float) -> float:
    return _read(x, loc, whitener, log_scale)[0]


@allocating
def _grad_x(x: Array, loc: Array, lower: Pair, whitener: Pair, log_scale: float) -> Array:
    _, inside, white = _read(x, loc, whitener, log_scale)
    if inside != 1.0:
        return np.full(x.shape, 0.0 * inside)
    return matrices.scaled(_pull(whitener, white), -1.0)


@allocating
def _likelihood(
    events: Array, weights: Array, loc: Array, lower: Pair, whitener: Pair, log_scale: float
) -> tuple[float, tuple[Array, Array, Array]]:
    (n, p), total = loc.shape, 0.0
    plain, of_rows, of_columns = np.zeros((n, p)), np.zeros((n, n)), np.zeros((p, p))
    for k in range(len(events)):
        density, inside, white = _read(events[k], loc, whitener, log_scale)
        total += weighted(density, 1.0, 0.0, weights[k])
        weight = weighted(1.0, inside, 0.0, weights[k])
        if weight != 0.0:
            turned = matrices.transposed(white)
            matrices.accumulate(plain, weight, white, 0.0)
            matrices.accumulate(of_rows, weight, matrices.inner(turned, turned), -1.0 * p)
            matrices.accumulate(of_columns, weight, matrices.inner(white, white), -1.0 * n)
    by_rows = matrices.by_covariance(of_rows, lower[0], whitener[0])
    by_columns = matrices.by_covariance(of_columns, lower[1], whitener[1])
    return total, (_pull(whitener, plain), by_rows, by_columns)


@scalar
def _entropy(loc: Array, lower: Pair, whitener: Pair, log_scale: float) -> float:
    return normal_entropy(log_scale, 1.0 * loc.size)


@allocating
def _stddev(loc: Array, lower: Pair, whitener: Pair, log_scale: float) -> Array:
    of_rows, of_columns = matrices.row_lengths(lower[0]), matrices.row_lengths(lower[1])
    return matrices.inner(of_rows.reshape(1, of_rows.size), of_columns.reshape(1, of_columns.size))


@allocating
def _variance(loc: Array, lower: Pair, whitener: Pair, log_scale: float) -> Array:
    return np.square(_stddev(loc, lower, whitener, log_scale))


def _covariance(side: int) -> Function:
    @allocating_named(str(side))
    def covariance(loc: Array, lower: Pair, whitener: Pair, log_scale: float) -> Array:
        return matrices.lower_gram(lower[side])

    return covariance


COMPILED["MatrixNormal"] = Compiled(
    fields={
        "loc": MATRIX_TYPE,
        **dict.fromkeys(("factors", "whiteners"), types.UniTuple(MATRIX_TYPE, 2)),
        "log_scale": types.float64,
    },
    event_axes=2,
    builders={COLUMN: _build},
    sample=_draw,
    log_prob=_log_prob,
    likelihoods={COLUMN: _likelihood},
    grad_x=_grad_x,
    entropy=_entropy,
    properties={
        **dict.fromkeys(("loc", "mean", "mode"), 0),
        ROW: _covariance(0),
        COLUMN: _covariance(1),
        "stddev": _stddev,
        "variance": _variance,
    },
)
