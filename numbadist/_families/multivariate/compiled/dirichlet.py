"""The Dirichlet distribution under `@njit`."""

from __future__ import annotations

import numpy as np
from numba import types

from numbadist._compiler.jit import allocating, scalar
from numbadist._core.domains import POSITIVE
from numbadist._core.events.compiled import COMPILED, VECTOR_TYPE, Compiled, known
from numbadist._core.events.gradients import settled, weighted
from numbadist._engine.backend import Array
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.compiled import draws
from numbadist._families.multivariate.dirichlet import (
    IN_LOGS_BELOW,
    any_log_prob,
    entropy_rest,
    peak,
    share_deviation,
    slope,
    stretch_and_norm,
)
from numbadist._families.multivariate.elementwise import entropy_of_gamma, gap, log_plus
from numbadist._math.primitives import NAN
from numbadist._rng.xoroshiro import Stream

_LEAST, _MOST = POSITIVE.low, POSITIVE.high


@allocating
def _build(concentration: Array) -> tuple[Array, float, float]:
    a, valid = concentration.astype(np.float64), concentration.size > 0
    for own in a:
        valid &= _LEAST <= own <= _MOST
    if not valid:
        a.fill(NAN)
        return a, NAN, NAN
    stretch, log_norm = stretch_and_norm(a)
    return a, stretch, log_norm


@allocating
def _shares(stream: Stream, least: float, a: Array, stretch: float, log_norm: float) -> Array:
    x, in_logs = np.empty(a.size), False
    for own in a:
        in_logs |= own < IN_LOGS_BELOW
    for i in range(a.size):
        x[i] = draws.log_gamma(stream, a[i], stretch) if in_logs else draws.gamma(stream, a[i], 1.0)
    if in_logs:
        rows.softmax(x, 1.0, least)
    else:
        rows.normalize(x, least)
    return x


@scalar
def _log_prob(x: Array, a: Array, stretch: float, log_norm: float) -> float:
    return any_log_prob(x, a, stretch, log_norm) if log_norm == log_norm else NAN


@scalar
def _entropy(a: Array, stretch: float, log_norm: float) -> float:
    terms = 0.0
    for i in range(a.size):
        terms += entropy_of_gamma(a[i])
    return terms - entropy_rest(rows.total(a), 1.0 * a.size) + 0.0 * log_norm


@allocating
def _stddev(a: Array, stretch: float, log_norm: float) -> Array:
    out = np.empty(a.size)
    total = rows.totals_without(a, out)
    for i in range(a.size):
        out[i] = share_deviation(a[i], out[i], total)
    return out


@allocating
def _mode(a: Array, stretch: float, log_norm: float) -> Array:
    out = np.empty(a.size)
    peak(a, out)
    return out


@allocating
def _likelihood(
    events: Array, weights: Array, a: Array, stretch: float, log_norm: float
) -> tuple[float, tuple[Array]]:
    total, gradient, minus_mean_log = 0.0, np.zeros(a.size), np.empty(a.size)
    rows.totals_without(a, minus_mean_log)
    for i in range(a.size):
        minus_mean_log[i] = gap(a[i], minus_mean_log[i])
    for n in range(len(events)):
        x = events[n]
        inside = known(rows.in_simplex(x, 0.0), log_norm)
        total += weighted(_log_prob(x, a, stretch, log_norm), 1.0, 0.0, weights[n])
        for i in range(a.size):
            gradient[i] += weighted(log_plus(x[i], minus_mean_log[i]), inside, 0.0, weights[n])
    return total, (gradient,)


@allocating
def _grad_x(x: Array, a: Array, stretch: float, log_norm: float) -> Array:
    out, inside = np.empty(a.size), known(rows.in_simplex(x, 0.0), log_norm)
    for i in range(a.size):
        out[i] = settled(slope(x[i], a[i]), inside, 0.0)
    return out


@allocating
def _mean(a: Array, stretch: float, log_norm: float) -> Array:
    return a / rows.total(a)


@allocating
def _variance(a: Array, stretch: float, log_norm: float) -> Array:
    return np.square(_stddev(a, stretch, log_norm))


COMPILED["Dirichlet"] = Compiled(
    fields={"concentration": VECTOR_TYPE, "stretch": types.float64, "log_norm": types.float64},
    event_axes=1,
    builders={"concentration": _build},
    sample=_shares,
    log_prob=_log_prob,
    likelihoods={"concentration": _likelihood},
    grad_x=_grad_x,
    entropy=_entropy,
    properties={
        "concentration": 0,
        "mean": _mean,
        "mode": _mode,
        "stddev": _stddev,
        "variance": _variance,
    },
)
