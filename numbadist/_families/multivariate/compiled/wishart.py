"""The Wishart and inverse Wishart distributions under `@njit`. `a` is their `concentration`."""

from __future__ import annotations

import numpy as np
from numba import types

from numbadist._compiler.jit import allocating, allocating_named, scalar
from numbadist._core.domains import POSITIVE
from numbadist._core.events.compiled import COMPILED, MATRIX_TYPE, VECTOR_TYPE, Compiled, known
from numbadist._core.events.gradients import settled, weighted
from numbadist._core.law import Function
from numbadist._engine.backend import Array
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.compiled import draws, matrices
from numbadist._families.multivariate.elementwise import gamma_norm, log_plus
from numbadist._families.multivariate.inverse_wishart import (
    LEAST_PIVOT,
    inverse_deviation,
    inverse_mean,
)
from numbadist._families.multivariate.wishart import (
    diagonal_term,
    entropy_term,
    finish_bartlett,
    half_square_below,
    log_volume,
    mean_log_root,
    wishart_deviation,
)
from numbadist._math.elementary import log, maximum
from numbadist._math.primitives import INF, NAN, where
from numbadist._rng.xoroshiro import Stream

_LEAST, _MOST = POSITIVE.low, POSITIVE.high
Fields = tuple[Array, float, Array, Array, float]


@scalar
def _jacobian_power(i: int, size: int, is_inverse: bool) -> float:
    return where(is_inverse, i - 2.0 * (size + 1), size - 1.0 - i)


@scalar
def _if_regular(value: float, df: float, size: int) -> float:
    """A singular law has no density."""
    return where(df > size - 1, value, NAN)


@allocating
def _fields(df: float, factors: matrices.Factors, is_inverse: bool) -> Fields:
    lower, whitener, log_scale = factors
    size = len(lower)
    is_allowed = df > size - 1 or (not is_inverse and df == np.floor(df))
    if not (_LEAST <= df <= _MOST and is_allowed and log_scale == log_scale):
        df = NAN
        lower.fill(NAN)
    a, log_norm = np.empty(size), -log_volume(log_scale, 1.0 * size)
    for i in range(size):
        half = 0.5 * (df - where(is_inverse, size - 1 - i, i))
        a[i] = where(half > 0.0, half, 1.0)
        log_norm += gamma_norm(a[i])
    return a, df, lower, whitener, known(log_norm, df)


@allocating
def _draw(
    stream: Stream, least: float, a: Array, df: float, lower: Array, is_inverse: bool
) -> Array:
    size = a.size
    if df != df:
        return np.full((size, size), NAN)
    bartlett, logs, units = np.zeros((size, size)), np.empty(size), np.empty(size)
    for i in range(size):
        z, units[i] = draws.standard_normals(stream, i), maximum(a[i], 1.0)
        for j in range(i):
            bartlett[i, j] = where(j < df, z[j], 0.0)
        logs[i] = draws.log_gamma(stream, a[i], units[i]) if i < df else -INF
    finish_bartlett(logs, units, bartlett.ravel())
    for i in range(size if is_inverse else 0):
        bartlett[i, i] = maximum(bartlett[i, i], LEAST_PIVOT)
    root = matrices.lower_product(lower, matrices.inverse(bartlett) if is_inverse else bartlett)
    x = matrices.lower_gram(root)
    if df > size - 1:
        for i in range(size):
            x[i, i] = maximum(x[i, i], least)
        matrices.keep_definite(x, root, least)
    return x


@allocating
def _read(x: Array, law: Fields, is_inverse: bool) -> tuple[float, float, float, Array, Array]:
    """The log density, whether x is in the support, the sum of the logs of A's diagonal, A, and
    the factor of x."""
    a, df, lower, whitener, log_norm = law
    factor, total, logs = matrices.cholesky(x), 0.0, 0.0
    if is_inverse:
        bartlett = matrices.lower_product(matrices.inverse(factor), lower)
    else:
        bartlett = matrices.lower_product(whitener, factor)
    for i in range(a.size):
        own = where(is_inverse, -1.0, 1.0) * log_plus(factor[i, i], -log(lower[i, i]))
        total += diagonal_term(bartlett[i, i], own, a[i], _jacobian_power(i, a.size, is_inverse))
        logs += own
    inside = _if_regular(rows.in_space(x.ravel()) * (abs(logs) < INF), df, a.size)
    density = total - half_square_below(a.size, bartlett.ravel()) + log_norm
    return settled(density, inside, -INF), inside, logs, bartlett, factor


@allocating
def _outer(bartlett: Array, turned: bool) -> Array:
    """AᵀA if `turned`, and otherwise AAᵀ."""
    return matrices.inner(bartlett, bartlett) if turned else matrices.lower_gram(bartlett)


@allocating
def _covariance(a: Array, df: float, lower: Array, whitener: Array, log_norm: float) -> Array:
    return matrices.lower_gram(lower)


def _declare(name: str, is_inverse: bool) -> None:
    named, sign = allocating_named(name), -1.0 if is_inverse else 1.0

    def builder(way: str) -> Function:
        factors = matrices.FACTORS[way]

        @allocating_named(f"{name}.{way}")
        def build(df: float, matrix: Array) -> Fields:
            return _fields(np.float64(df), factors(matrix, len(matrix)), is_inverse)

        return build

    def likelihood_in(way: str) -> Function:
        unwhitened = matrices.UNWHITENED[way]

        @allocating_named(f"{name}.{way}")
        def likelihood(
            events: Array,
            weights: Array,
            a: Array,
            df: float,
            lower: Array,
            whitener: Array,
            log_norm: float,
        ) -> tuple[float, tuple[float, Array]]:
            total, by_df, white, mean_logs = 0.0, 0.0, np.zeros(lower.shape), 0.0
            for own in a:
                mean_logs += mean_log_root(own)
            for n in range(len(events)):
                density, inside, logs, bartlett, _ = _read(
                    events[n], (a, df, lower, whitener, log_norm), is_inverse
                )
                total += weighted(density, 1.0, 0.0, weights[n])
                weight = weighted(1.0, inside, 0.0, weights[n])
                if weight != 0.0:
                    by_df += weight * (logs - mean_logs)
                    matrices.accumulate(white, sign * weight, _outer(bartlett, is_inverse), -df)
            return total, (by_df, unwhitened(white, lower, whitener))

        return likelihood

    @named
    def sample(
        stream: Stream,
        least: float,
        a: Array,
        df: float,
        lower: Array,
        whitener: Array,
        log_norm: float,
    ) -> Array:
        return _draw(stream, least, a, df, lower, is_inverse)

    @named
    def log_prob(
        x: Array, a: Array, df: float, lower: Array, whitener: Array, log_norm: float
    ) -> float:
        return _read(x, (a, df, lower, whitener, log_norm), is_inverse)[0]

    @named
    def grad_x(
        x: Array, a: Array, df: float, lower: Array, whitener: Array, log_norm: float
    ) -> Array:
        _, inside, _, bartlett, factor = _read(x, (a, df, lower, whitener, log_norm), is_inverse)
        if inside != 1.0:
            return np.full(x.shape, 0.0 * inside)
        white, shift = np.zeros(x.shape), sign * (a.size + 1) - df
        matrices.accumulate(white, -sign, _outer(bartlett, not is_inverse), shift)
        return matrices.by_covariance(white, factor, matrices.inverse(factor))

    @named
    def entropy(a: Array, df: float, lower: Array, whitener: Array, log_norm: float) -> float:
        total = log_volume(matrices.log_determinant(lower), 1.0 * a.size)
        for i in range(a.size):
            total += entropy_term(a[i], _jacobian_power(i, a.size, is_inverse), 1.0 * a.size)
        return _if_regular(total, df, a.size)

    @named
    def mean(a: Array, df: float, lower: Array, whitener: Array, log_norm: float) -> Array:
        out, spare = matrices.lower_gram(lower), df - (a.size + 1)
        for i in range(a.size):
            for j in range(a.size):
                own = (
                    inverse_mean(spare, out[i, j], 1.0 * (i == j)) if is_inverse else df * out[i, j]
                )
                out[i, j] = known(own, df)
        return out

    @named
    def mode(a: Array, df: float, lower: Array, whitener: Array, log_norm: float) -> Array:
        scale = 1.0 / (df + (a.size + 1)) if is_inverse else df - (a.size + 1)
        return matrices.scaled(matrices.lower_gram(lower), where(scale > 0.0, scale, NAN))

    @named
    def stddev(a: Array, df: float, lower: Array, whitener: Array, log_norm: float) -> Array:
        out, roots, spare = (
            matrices.lower_gram(lower),
            matrices.row_lengths(lower),
            df - (a.size + 1),
        )
        for i in range(a.size):
            for j in range(a.size):
                own = out[i, j], roots[i] * roots[j]
                out[i, j] = (
                    inverse_deviation(spare, *own) if is_inverse else wishart_deviation(df, *own)
                )
        return out

    @named
    def variance(a: Array, df: float, lower: Array, whitener: Array, log_norm: float) -> Array:
        return np.square(stddev(a, df, lower, whitener, log_norm))

    COMPILED[name] = Compiled(
        fields={
            "concentration": VECTOR_TYPE,
            "df": types.float64,
            "scale_tril": MATRIX_TYPE,
            "whitener": MATRIX_TYPE,
            "log_norm": types.float64,
        },
        event_axes=2,
        builders={way: builder(way) for way in matrices.FACTORS},
        sample=sample,
        log_prob=log_prob,
        likelihoods={way: likelihood_in(way) for way in matrices.FACTORS},
        grad_x=grad_x,
        entropy=entropy,
        properties={
            "df": 1,
            "scale_tril": 2,
            "covariance_matrix": _covariance,
            "mean": mean,
            "mode": mode,
            "stddev": stddev,
            "variance": variance,
        },
    )


_declare("Wishart", False)
_declare("InverseWishart", True)
