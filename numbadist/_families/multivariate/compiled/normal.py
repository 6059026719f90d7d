"""The multivariate normal distribution under `@njit`."""

from __future__ import annotations

import numpy as np
from numba import types

from numbadist._compiler.jit import allocating, allocating_named, scalar
from numbadist._core.events.compiled import COMPILED, MATRIX_TYPE, VECTOR_TYPE, Compiled, known
from numbadist._core.events.gradients import settled, weighted
from numbadist._core.law import Function
from numbadist._engine.backend import Array
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.compiled import draws, matrices
from numbadist._families.multivariate.linear import multiply
from numbadist._families.multivariate.multivariate_normal import log_density, normal_entropy
from numbadist._math.primitives import INF, NAN
from numbadist._rng.xoroshiro import Stream


def _builder(way: str) -> Function:
    factors = matrices.FACTORS[way]

    @allocating_named(way)
    def build(loc: Array, matrix: Array) -> tuple[Array, Array, Array, float]:
        centre, (lower, whitener, log_scale) = loc.astype(np.float64), factors(matrix, loc.size)
        if log_scale == log_scale and rows.in_space(centre) == 1.0:
            return centre, lower, whitener, log_scale
        centre.fill(NAN)
        lower.fill(NAN)
        return centre, lower, whitener, NAN

    return build


@allocating
def _draw(
    stream: Stream, least: float, loc: Array, lower: Array, whitener: Array, log_scale: float
) -> Array:
    x = np.empty(loc.size)
    multiply(lower.ravel(), draws.standard_normals(stream, loc.size), x)
    for i in range(loc.size):
        x[i] += loc[i]
    return x


@scalar
def _read(
    x: Array, loc: Array, whitener: Array, log_scale: float, plain: Array, white: Array
) -> tuple[float, float]:
    """Fill in the residuals. Return the log density, and whether x is in the support."""
    for i in range(x.size):
        plain[i] = x[i] - loc[i]
    multiply(whitener, plain, white)
    inside = known(rows.in_space(x), log_scale)
    return settled(log_density(rows.length(white), log_scale, 1.0 * x.size), inside, -INF), inside


@scalar
def _pull(whitener: Array, white: Array, inside: float, pull: Array) -> None:
    """precision·(x - loc), which is 0 outside the support."""
    for j in range(white.size):
        pull[j] = 0.0
    for i in range(white.size):
        for j in range(i + 1):
            pull[j] += whitener[i, j] * white[i]
    for j in range(white.size):
        pull[j] = settled(pull[j], inside, 0.0)


@allocating
def _log_prob(x: Array, loc: Array, lower: Array, whitener: Array, log_scale: float) -> float:
    space = np.empty((2, x.size))
    return _read(x, loc, whitener.ravel(), log_scale, space[0], space[1])[0]


@allocating
def _grad_x(x: Array, loc: Array, lower: Array, whitener: Array, log_scale: float) -> Array:
    space, slope = np.empty((2, x.size)), np.empty(x.size)
    _, inside = _read(x, loc, whitener.ravel(), log_scale, space[0], space[1])
    _pull(whitener, space[1], inside, slope)
    for i in range(x.size):
        slope[i] = 0.0 - slope[i]
    return slope


# These give an entry, in the lower triangle, of the gradient of `log_scale` in each matrix.


@scalar
def _scale_by_covariance(i: int, j: int, lower: Array, whitener: Array) -> float:
    entry = 0.0
    for k in range(i, len(lower)):
        entry += whitener[k, i] * whitener[k, j]
    return 0.5 * entry


@scalar
def _scale_by_precision(i: int, j: int, lower: Array, whitener: Array) -> float:
    entry = 0.0
    for k in range(j + 1):
        entry += lower[i, k] * lower[j, k]
    return -0.5 * entry


@scalar
def _scale_by_factor(i: int, j: int, lower: Array, whitener: Array) -> float:
    return whitener[i, i] if i == j else 0.0


_PLAIN, _WHITE, _PULL = range(3)


def _likelihood(factor: float, left: int, right: int, by_scale: Function) -> Function:
    """An event's gradient in the matrix is factor·left·rightᵀ, less that of `log_scale`."""

    @allocating_named(str(by_scale))
    def likelihood(
        events: Array, weights: Array, loc: Array, lower: Array, whitener: Array, log_scale: float
    ) -> tuple[float, tuple[Array, Array]]:
        size, total, count, flat = loc.size, 0.0, 0.0, whitener.ravel()
        space, by_loc, by_matrix = np.empty((3, size)), np.zeros(size), np.zeros((size, size))
        plain, white, pull = space[_PLAIN], space[_WHITE], space[_PULL]
        for n in range(len(events)):
            density, inside = _read(events[n], loc, flat, log_scale, plain, white)
            total += weighted(density, 1.0, 0.0, weights[n])
            weight = weighted(1.0, inside, 0.0, weights[n])
            if weight == 0.0:
                continue
            count += weight
            _pull(whitener, white, inside, pull)
            for i in range(size):
                by_loc[i] += weight * pull[i]
                own = factor * weight * space[left, i]
                for j in range(i + 1):
                    by_matrix[i, j] += own * space[right, j]
        for i in range(size):
            for j in range(i + 1):
                by_matrix[i, j] -= weighted(by_scale(i, j, lower, whitener), 1.0, 0.0, count)
                if i != j:
                    by_matrix[j, i] = by_matrix[i, j] if left == right else known(0.0, count)
        return total, (by_loc, by_matrix)

    return likelihood


@scalar
def _entropy(loc: Array, lower: Array, whitener: Array, log_scale: float) -> float:
    return normal_entropy(log_scale, 1.0 * loc.size)


@allocating
def _stddev(loc: Array, lower: Array, whitener: Array, log_scale: float) -> Array:
    return matrices.row_lengths(lower)


@allocating
def _variance(loc: Array, lower: Array, whitener: Array, log_scale: float) -> Array:
    return np.square(_stddev(loc, lower, whitener, log_scale))


COMPILED["MultivariateNormal"] = Compiled(
    fields={
        "loc": VECTOR_TYPE,
        "scale_tril": MATRIX_TYPE,
        "whitener": MATRIX_TYPE,
        "log_scale": types.float64,
    },
    event_axes=1,
    builders={way: _builder(way) for way in matrices.FACTORS},
    sample=_draw,
    log_prob=_log_prob,
    likelihoods={
        "covariance_matrix": _likelihood(0.5, _PULL, _PULL, _scale_by_covariance),
        "precision_matrix": _likelihood(-0.5, _PLAIN, _PLAIN, _scale_by_precision),
        "scale_tril": _likelihood(1.0, _PULL, _WHITE, _scale_by_factor),
    },
    grad_x=_grad_x,
    entropy=_entropy,
    properties={
        **dict.fromkeys(("loc", "mean", "mode"), 0),
        "scale_tril": 1,
        "stddev": _stddev,
        "variance": _variance,
    },
)
