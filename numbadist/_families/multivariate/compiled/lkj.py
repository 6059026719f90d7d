"""The LKJ laws of factors and of matrices under `@njit`. Row i of a factor has the shape `b[i]`."""

from __future__ import annotations

import numpy as np
from numba import types

from numbadist._compiler.jit import allocating, allocating_named
from numbadist._core.domains import POSITIVE
from numbadist._core.events.compiled import COMPILED, VECTOR_TYPE, Compiled, known
from numbadist._core.events.gradients import settled, weighted
from numbadist._core.law import Function
from numbadist._engine.backend import Array
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.compiled import draws, matrices
from numbadist._families.multivariate.elementwise import gap, scaled_exp, scaled_sum
from numbadist._families.multivariate.lkj import misses_one, to_correlations
from numbadist._families.multivariate.lkj_cholesky import (
    DIM,
    diagonal_moments,
    finish_row,
    log_diagonal,
    power,
    row_norm,
    square_before,
)
from numbadist._math.elementary import maximum
from numbadist._math.primitives import INF, NAN, sqrt, where
from numbadist._rng.xoroshiro import Stream

_LEAST, _MOST = POSITIVE.low, POSITIVE.high
_SMALLEST_DIM, _LARGEST_DIM = DIM.low, DIM.high


@allocating
def _fields(dim: int, concentration: float) -> tuple[Array, float, float]:
    own = where(_LEAST <= concentration <= _MOST, concentration, NAN)
    b, log_norm = np.empty(np.int64(dim)), 0.0
    for i in range(b.size):
        b[i] = own + 0.5 * (b.size - 1 - i)
        log_norm += row_norm(b[i], 1.0 * i)
    return b, own, known(log_norm, own)


# Factors


@allocating
def _draw(stream: Stream, least: float, b: Array, concentration: float, log_norm: float) -> Array:
    if log_norm != log_norm:
        return np.full((b.size, b.size), NAN)
    factor = np.empty((b.size, b.size))
    for i in range(b.size):
        z, unit = draws.standard_normals(stream, i), maximum(b[i], 1.0)
        for j in range(i):
            factor[i, j] = z[j]
        root = scaled_exp(draws.log_gamma(stream, b[i], unit), 0.5) * sqrt(2.0 * unit)
        finish_row(factor[i], 1.0 * i, root, least)
    return factor


@allocating
def _read(x: Array, b: Array, log_norm: float) -> tuple[float, float, float]:
    """The log density, whether x is in the support, and the sum of the logs of its diagonal."""
    density, logs, space = 0.0, 0.0, 1.0
    for i in range(b.size):
        own = log_diagonal(x[i, i], square_before(x[i], 1.0 * i))
        density, logs = density + scaled_sum(own, power(b[i], 1.0 * i), 0.0), logs + own
        space *= rows.in_space(x[i])
    inside = known(space * (logs == logs), log_norm)
    return settled(density + log_norm, inside, -INF), inside, logs


@allocating
def _grad_x(x: Array, b: Array, concentration: float, log_norm: float) -> Array:
    inside = _read(x, b, log_norm)[1]
    out = np.full(x.shape, settled(0.0, inside, 0.0))
    for i in range(b.size):
        out[i, i] = settled(power(b[i], 1.0 * i) / x[i, i], inside, 0.0)
    return out


@allocating
def _mean(b: Array, concentration: float, log_norm: float) -> Array:
    out = np.full((b.size, b.size), known(0.0, log_norm))
    for i in range(b.size):
        out[i, i] = diagonal_moments(b[i], 0.5 * i)[0]
    return out


@allocating
def _variance(b: Array, concentration: float, log_norm: float) -> Array:
    out = np.full((b.size, b.size), known(0.0, log_norm))
    for i in range(b.size):
        for j in range(i):
            out[i, j] = 1.0 / (2.0 * concentration + (b.size - 1))
        out[i, i] = diagonal_moments(b[i], 0.5 * i)[1]
    return out


# Correlation matrices


@allocating
def _with_unit_diagonal(x: Array) -> Array:
    for i in range(len(x)):
        x[i, i] = 1.0
    return x


@allocating
def _draw_matrix(
    stream: Stream, least: float, b: Array, concentration: float, log_norm: float
) -> Array:
    factor = _draw(stream, least, b, concentration, log_norm)
    if log_norm != log_norm:
        return factor
    x = _with_unit_diagonal(matrices.lower_gram(factor))
    matrices.keep_definite(x, factor, least)
    to_correlations(b.size, x.ravel())
    return x


@allocating
def _read_matrix(x: Array, b: Array, log_norm: float) -> tuple[float, float, float, Array]:
    """What `_read` gives, with the logs taken from the factor of x, and then that factor."""
    factor, logs, misses = matrices.cholesky(_with_unit_diagonal(x.copy())), 0.0, 0.0
    for i in range(b.size):
        logs += log_diagonal(factor[i, i], square_before(factor[i], 1.0 * i))
        misses += misses_one(x[i, i], b.size)
    inside = known(rows.in_space(x.ravel()) * (misses == 0.0 and logs > -INF), log_norm)
    return settled(power(b[-1], 1.0) * logs + log_norm, inside, -INF), inside, logs, factor


@allocating
def _grad_matrix(x: Array, b: Array, concentration: float, log_norm: float) -> Array:
    _, inside, _, factor = _read_matrix(x, b, log_norm)
    whitener = matrices.inverse(factor)
    out = matrices.inner(whitener, whitener)
    for i in range(b.size):
        for j in range(b.size):
            out[i, j] = settled(where(i == j, 0.0, (concentration - 1.0) * out[i, j]), inside, 0.0)
    return out


@allocating
def _mean_matrix(b: Array, concentration: float, log_norm: float) -> Array:
    return matrices.scaled(np.eye(b.size), known(1.0, log_norm))


@allocating
def _variance_matrix(b: Array, concentration: float, log_norm: float) -> Array:
    return (1.0 - np.eye(b.size)) / (2.0 * concentration + (b.size - 1))


# Both


@allocating
def _mode(b: Array, concentration: float, log_norm: float) -> Array:
    return matrices.scaled(np.eye(b.size), where(concentration >= 1.0, 1.0, NAN))


def _declare(
    name: str,
    sample: Function,
    read: Function,
    grad_x: Function,
    mean: Function,
    variance: Function,
) -> None:
    named, wrong_dim = allocating_named(name), f"{name}: dim must be {DIM.rule}"
    of_factors = name == "LKJCholesky"

    @named
    def build(dim: int, concentration: float) -> tuple[Array, float, float]:
        if not _SMALLEST_DIM <= dim <= _LARGEST_DIM:  # a shape has no NaN to give
            raise ValueError(wrong_dim)
        return _fields(dim, np.float64(concentration))

    @named
    def log_prob(x: Array, b: Array, concentration: float, log_norm: float) -> float:
        return read(x, b, log_norm)[0]

    @named
    def likelihood(
        events: Array, weights: Array, b: Array, concentration: float, log_norm: float
    ) -> tuple[float, tuple[float]]:
        total, gradient, minus_mean_log_square = 0.0, 0.0, 0.0
        for i in range(b.size):
            minus_mean_log_square += gap(b[i], 0.5 * i)
        for n in range(len(events)):
            density, inside, logs = read(events[n], b, log_norm)[:3]
            total += weighted(density, 1.0, 0.0, weights[n])
            slope = scaled_sum(logs, 2.0, minus_mean_log_square)
            gradient += weighted(slope, inside, 0.0, weights[n])
        return total, (gradient,)

    @named
    def entropy(b: Array, concentration: float, log_norm: float) -> float:
        total = 0.0
        for i in range(b.size):
            total += (
                0.5 * power(b[i] if of_factors else concentration, 1.0 * i) * gap(b[i], 0.5 * i)
            )
        return total - log_norm

    @named
    def stddev(b: Array, concentration: float, log_norm: float) -> Array:
        return np.sqrt(variance(b, concentration, log_norm))

    COMPILED[name] = Compiled(
        fields={"b": VECTOR_TYPE, "concentration": types.float64, "log_norm": types.float64},
        event_axes=2,
        builders={"concentration": build},
        sample=sample,
        log_prob=log_prob,
        likelihoods={"concentration": likelihood},
        grad_x=grad_x,
        entropy=entropy,
        properties={
            "concentration": 1,
            "mean": mean,
            "mode": _mode,
            "stddev": stddev,
            "variance": variance,
        },
    )


_declare("LKJCholesky", _draw, _read, _grad_x, _mean, _variance)
_declare("LKJ", _draw_matrix, _read_matrix, _grad_matrix, _mean_matrix, _variance_matrix)
