"""The von Mises-Fisher distribution under `@njit`."""

from __future__ import annotations

import numpy as np
from numba import types

from numbadist._compiler.jit import allocating, scalar
from numbadist._core.domains import MODERATE, NONNEGATIVE
from numbadist._core.events.compiled import COMPILED, VECTOR_TYPE, Compiled, known
from numbadist._core.events.gradients import settled, weighted
from numbadist._engine.backend import Array
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.compiled import draws
from numbadist._families.multivariate.von_mises_fisher import (
    SHORTEST,
    any_log_prob,
    draw_angle,
    entry_deviation,
    on_sphere,
    slope_towards,
    sphere_moments,
    turn,
    versine_of,
)
from numbadist._math.primitives import NAN
from numbadist._rng.xoroshiro import Stream

_LARGEST_ENTRY, _MOST = MODERATE.high, NONNEGATIVE.high
Moments = tuple[float, float, float, float]
"""Minus the log density at the mode, E[w]/κ, 1 - E[w], and the standard deviation of w."""


@allocating
def _build(loc: Array, concentration: float) -> tuple[Array, float, float, Moments]:
    vector, kappa = loc.astype(np.float64), np.float64(concentration)
    length = rows.length(vector)
    valid = vector.size > 1 and length >= SHORTEST and 0.0 <= kappa <= _MOST
    for entry in vector:
        valid &= abs(entry) <= _LARGEST_ENTRY
    if not valid:
        return np.full(vector.size, NAN), NAN, NAN, (NAN, NAN, NAN, NAN)
    return vector / length, length, kappa, sphere_moments(0.5 * (vector.size - 1), kappa)


@allocating
def _draw(
    stream: Stream, least: float, direction: Array, length: float, kappa: float, moments: Moments
) -> Array:
    odds = draw_angle(stream, 0.5 * (direction.size - 1), kappa) if kappa == kappa else NAN
    x = draws.standard_normals(stream, direction.size)
    turn(direction, odds, x)
    return x


@scalar
def _log_prob(x: Array, direction: Array, length: float, kappa: float, moments: Moments) -> float:
    return known(any_log_prob(x, direction, kappa, moments[0]), kappa)


@allocating
def _likelihood(
    events: Array, weights: Array, direction: Array, length: float, kappa: float, moments: Moments
) -> tuple[float, tuple[Array, float]]:
    total, by_loc, by_kappa = 0.0, np.zeros(direction.size), 0.0
    for n in range(len(events)):
        x = events[n]
        inside, radius = known(on_sphere(x), kappa), rows.length(x)
        versine = versine_of(x, radius, direction)
        total += weighted(_log_prob(x, direction, length, kappa, moments), 1.0, 0.0, weights[n])
        by_kappa += weighted(moments[2] - versine, inside, 0.0, weights[n])
        for i in range(x.size):
            slope = slope_towards(direction[i], x[i] / radius, versine, kappa, length)
            by_loc[i] += weighted(slope, inside, 0.0, weights[n])
    return total, (by_loc, by_kappa)


@allocating
def _grad_x(x: Array, direction: Array, length: float, kappa: float, moments: Moments) -> Array:
    out, inside, radius = np.empty(x.size), known(on_sphere(x), kappa), rows.length(x)
    versine = versine_of(x, radius, direction)
    for i in range(x.size):
        slope = slope_towards(x[i] / radius, direction[i], versine, kappa, radius)
        out[i] = settled(slope, inside, 0.0)
    return out


@scalar
def _entropy(direction: Array, length: float, kappa: float, moments: Moments) -> float:
    return moments[0] + kappa * moments[2]


@allocating
def _loc(direction: Array, length: float, kappa: float, moments: Moments) -> Array:
    return length * direction


@allocating
def _mean(direction: Array, length: float, kappa: float, moments: Moments) -> Array:
    return (kappa * moments[1]) * direction


@allocating
def _stddev(direction: Array, length: float, kappa: float, moments: Moments) -> Array:
    out = np.empty(direction.size)
    rows.totals_without(np.square(direction), out)
    for i in range(out.size):
        out[i] = entry_deviation(direction[i], out[i], moments[1], moments[3])
    return out


@allocating
def _variance(direction: Array, length: float, kappa: float, moments: Moments) -> Array:
    return np.square(_stddev(direction, length, kappa, moments))


COMPILED["VonMisesFisher"] = Compiled(
    fields={
        "direction": VECTOR_TYPE,
        "length": types.float64,
        "concentration": types.float64,
        "moments": types.UniTuple(types.float64, 4),
    },
    event_axes=1,
    builders={"concentration": _build},
    sample=_draw,
    log_prob=_log_prob,
    likelihoods={"concentration": _likelihood},
    grad_x=_grad_x,
    entropy=_entropy,
    properties={
        "loc": _loc,
        "concentration": 2,
        "mean": _mean,
        "mode": 0,
        "stddev": _stddev,
        "variance": _variance,
    },
)
