"""Dirichlet and MultivariateNormal for one event at a time, from the formulas that arrays use.

Each function takes the family's fields last. Invalid parameters make all of those NaN.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import register_jitable

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._core.domains import F64, POSITIVE
from numbadist._core.elements import element
from numbadist._core.events.gradients import settled
from numbadist._core.law import Function, Parameterization
from numbadist._families.multivariate import dirichlet, multivariate_normal, rows, variates
from numbadist._families.multivariate.elementwise import entropy_of_gamma, gamma_norm
from numbadist._families.multivariate.linear import factor_if_symmetric, multiply
from numbadist._math.elementary import log
from numbadist._math.primitives import INF, NAN
from numbadist._rng.noise import normals
from numbadist._rng.sequential import noise_reader
from numbadist._rng.xoroshiro import Stream, next_word

Array = Any
_VECTOR, _MATRIX = types.float64[::1], types.float64[:, ::1]
_LEAST, _MOST = POSITIVE.low, POSITIVE.high
_allocating = register_jitable(error_model="numpy")


class Compiled(NamedTuple):
    names: tuple[str, ...]
    """The attributes of the family's `EventLaw` that its fields mirror."""
    fields: Any
    builders: dict[str, Function]
    """From the parameters to the fields, by the name of the last parameter."""
    sample: Function
    log_prob: Function
    entropy: Function
    arrays: dict[str, Function]


def _gamma_sampler(form: Parameterization) -> Function:
    inner = element(form, "draw", F64)
    finish, prepare, read = inner.second, inner.prepare, noise_reader(inner.noise)

    @scalar_named(form.name)
    def draw(stream: Stream, a: float, unit: float) -> float:
        return finish(stream, read(stream), (), (a, unit), prepare((a, unit)))[0]  # type: ignore[misc]

    return draw


_gamma, _log_gamma = map(_gamma_sampler, (variates.GAMMA, variates.LOG_GAMMA))


@_allocating
def _dirichlet(concentration: Array) -> tuple[Array, float, float]:
    a, valid, log_norm = concentration.astype(np.float64), concentration.size > 0, 0.0
    for own in a:
        valid &= _LEAST <= own <= _MOST
        log_norm += gamma_norm(own)
    if not valid:
        a.fill(NAN)
        return a, NAN, NAN
    stretch = dirichlet.stretch_of(a)
    return a, stretch, log_norm + dirichlet.norm_rest(rows.total(a), stretch, 1.0 * a.size)


@_allocating
def _shares(stream: Stream, least: float, a: Array, stretch: float, log_norm: float) -> Array:
    x, in_logs = np.empty(a.size), False
    for own in a:
        in_logs |= own < dirichlet.IN_LOGS_BELOW
    for i in range(a.size):
        x[i] = _log_gamma(stream, a[i], stretch) if in_logs else _gamma(stream, a[i], 1.0)
    if in_logs:
        rows.softmax(x, 1.0, least)
    else:
        rows.normalize(x, least)
    return x


@scalar
def _dirichlet_log_prob(x: Array, a: Array, stretch: float, log_norm: float) -> float:
    if x.size != a.size or log_norm != log_norm:
        return NAN
    terms = 0.0
    for i in range(a.size):
        term = dirichlet.term(x[i], a[i], stretch)
        terms += term if term == term else dirichlet.far_term(x[i], a[i], stretch)
    return settled(dirichlet.log_density(terms, log_norm), rows.in_simplex(x, 0.0), -INF)


@scalar
def _dirichlet_entropy(a: Array, stretch: float, log_norm: float) -> float:
    terms = 0.0
    for i in range(a.size):
        terms += entropy_of_gamma(a[i])
    return terms - dirichlet.entropy_rest(rows.total(a), 1.0 * a.size) + 0.0 * log_norm


@_allocating
def _dirichlet_stddev(a: Array, stretch: float, log_norm: float) -> Array:
    out = np.empty(a.size)
    total = rows.totals_without(a, out)
    for i in range(a.size):
        out[i] = dirichlet.share_deviation(a[i], out[i], total)
    return out


@_allocating
def _dirichlet_mode(a: Array, stretch: float, log_norm: float) -> Array:
    out = np.empty(a.size)
    dirichlet.peak(a, out)
    return out


# LAPACK raises on a matrix that is not positive definite, which compiled code must not do.


@_allocating
def _cholesky(matrix: Array) -> Array:
    lower = np.empty(matrix.shape)
    factor_if_symmetric(len(matrix), matrix.ravel(), lower.ravel())
    return lower


@_allocating
def _inverse(lower: Array) -> Array:
    inverse = np.zeros(lower.shape)
    for i in range(len(lower)):
        for j in range(i + 1):
            entry = 1.0 * (i == j)
            for k in range(j, i):
                entry -= lower[i, k] * inverse[k, j]
            inverse[i, j] = entry / lower[i, i]
    return inverse


@_allocating
def _square(matrix: Array, size: int, turned: bool) -> Array:
    """A float64 copy, or NaN if the shape is wrong. `turned` reflects it in the other diagonal."""
    copy, fits = np.empty((size, size)), matrix.shape == (size, size)
    for i in range(size):
        for j in range(size):
            row, column = (size - 1 - j, size - 1 - i) if turned else (i, j)
            copy[i, j] = matrix[row, column] if fits else NAN
    return copy


@_allocating
def _normal(loc: Array, lower: Array, whitener: Array) -> tuple[Array, Array, Array, float]:
    centre, log_scale = loc.astype(np.float64), 0.0
    valid = loc.size > 0 and rows.in_space(centre) * rows.in_space(lower.ravel()) == 1.0
    for i in range(loc.size):
        log_scale += log(lower[i, i])
        valid &= lower[i, i] >= _LEAST
        for j in range(i):
            valid &= lower[j, i] == 0.0
    if not valid:
        centre.fill(NAN)
        lower.fill(NAN)
    return centre, lower, whitener, log_scale if valid else NAN


@_allocating
def _from_factor(loc: Array, scale_tril: Array) -> Any:
    lower = _square(scale_tril, loc.size, False)
    return _normal(loc, lower, _inverse(lower))


@_allocating
def _from_covariance(loc: Array, covariance: Array) -> Any:
    lower = _cholesky(_square(covariance, loc.size, False))
    return _normal(loc, lower, _inverse(lower))


@_allocating
def _from_precision(loc: Array, precision: Array) -> Any:
    whitener = _square(_cholesky(_square(precision, loc.size, True)), loc.size, True)
    return _normal(loc, _inverse(whitener), whitener)


@_allocating
def _normal_draw(
    stream: Stream, least: float, loc: Array, lower: Array, whitener: Array, log_scale: float
) -> Array:
    z, x = np.empty(loc.size + 1), np.empty(loc.size)
    for i in range(0, loc.size, 2):
        z[i], z[i + 1] = normals(next_word(stream), next_word(stream))
    multiply(lower.ravel(), z[:-1], x)
    for i in range(loc.size):
        x[i] += loc[i]
    return x


@_allocating
def _normal_log_prob(
    x: Array, loc: Array, lower: Array, whitener: Array, log_scale: float
) -> float:
    if x.size != loc.size or log_scale != log_scale:
        return NAN
    space = np.empty(2 * x.size)
    plain, white = space[: x.size], space[x.size :]
    for i in range(x.size):
        plain[i] = x[i] - loc[i]
    multiply(whitener.ravel(), plain, white)
    density = multivariate_normal.log_density(rows.length(white), log_scale, 1.0 * x.size)
    return settled(density, rows.in_space(x), -INF)


@scalar
def _normal_entropy(loc: Array, lower: Array, whitener: Array, log_scale: float) -> float:
    return multivariate_normal.normal_entropy(log_scale, 1.0 * loc.size)


@_allocating
def _normal_stddev(loc: Array, lower: Array, whitener: Array, log_scale: float) -> Array:
    out = np.empty(loc.size)
    for i in range(loc.size):
        out[i] = rows.length(lower[i]) + 0.0 * log_scale
    return out


_first = _allocating(lambda *fields: fields[0])

FAMILIES = {
    "Dirichlet": Compiled(
        ("concentration", "stretch", "log_norm"),
        types.Tuple([_VECTOR, types.float64, types.float64]),
        {"concentration": _dirichlet},
        _shares,
        _dirichlet_log_prob,
        _dirichlet_entropy,
        {
            "concentration": _first,
            "mean": _allocating(lambda a, stretch, log_norm: a / rows.total(a)),
            "mode": _dirichlet_mode,
            "stddev": _dirichlet_stddev,
            "variance": _allocating(lambda *fields: np.square(_dirichlet_stddev(*fields))),
        },
    ),
    "MultivariateNormal": Compiled(
        ("loc", "scale_tril", "whitener", "log_scale"),
        types.Tuple([_VECTOR, _MATRIX, _MATRIX, types.float64]),
        {
            "covariance_matrix": _from_covariance,
            "precision_matrix": _from_precision,
            "scale_tril": _from_factor,
        },
        _normal_draw,
        _normal_log_prob,
        _normal_entropy,
        {
            **dict.fromkeys(("loc", "mean", "mode"), _first),
            "scale_tril": _allocating(lambda *fields: fields[1]),
            "stddev": _normal_stddev,
            "variance": _allocating(lambda *fields: np.square(_normal_stddev(*fields))),
        },
    ),
}
