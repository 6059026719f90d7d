"""The multinomial distribution under `@njit`."""

from __future__ import annotations

import numpy as np
from numba import types

from numbadist._compiler.jit import allocating, allocating_named, scalar
from numbadist._core.events.compiled import COMPILED, VECTOR_TYPE, Compiled, known
from numbadist._core.events.gradients import settled, weighted
from numbadist._core.law import Function
from numbadist._engine.backend import Array
from numbadist._engine.operation import NO_DRAW
from numbadist._families.discrete.counts import COUNT
from numbadist._families.multivariate import rows
from numbadist._families.multivariate.compiled import draws
from numbadist._families.multivariate.counts import SEARCHES_EACH, apportion, by_search, log_odds
from numbadist._families.multivariate.multinomial import (
    by_logit,
    by_weight,
    log_stirling,
    mean_surprise,
    restored_surprise,
    share_lost,
)
from numbadist._families.multivariate.weights import normalize_weights
from numbadist._math.primitives import INF, NAN
from numbadist._rng.xoroshiro import Stream

_MOST = int(COUNT.high)
Fields = tuple[Array, Array, Array, Array, float]


def _builder(is_logit: bool) -> Function:
    @allocating_named(f"logits_{is_logit}")
    def build(total_count: int, given: Array) -> Fields:
        weights = given.astype(np.float64)
        size = weights.size
        p, log_p, lost = np.empty(size), np.empty(size), np.zeros(size)
        peak = normalize_weights(weights, int(is_logit), p, log_p)
        if not (0 <= total_count <= _MOST and peak == peak):
            p.fill(NAN)
            log_p.fill(NAN)
            return p, log_p, lost, weights, NAN
        top_p = rows.largest(p)
        for i in range(size if is_logit else 0):
            lost[i] = share_lost(weights[i], peak, p[i], top_p)
        return p, log_p, lost, weights, np.float64(total_count)

    return build


@allocating
def _draw(
    stream: Stream, least: float, p: Array, log_p: Array, lost: Array, weights: Array, n: float
) -> Array:
    out, after = np.full(p.size, NO_DRAW), np.empty(p.size)
    if n != n:
        return out
    rows.totals_after(p, after)
    if n <= SEARCHES_EACH * p.size:
        by_search(stream, n, p, after, out)
        return out
    left = int(n)
    for i in range(p.size):
        out[i] = draws.binomial(stream, left, log_odds(p[i], after[i])) if after[i] else left
        if out[i] == NO_DRAW:  # the stream is stuck
            out.fill(NO_DRAW)
            break
        left -= out[i]
    return out


@scalar
def _log_prob(x: Array, p: Array, log_p: Array, lost: Array, weights: Array, n: float) -> float:
    inside = known(rows.in_counts(x, n), n)
    surprise, log_norm = 0.0, log_stirling(n if inside == 1.0 else 0.0)
    for i in range(p.size if inside == 1.0 else 0):
        surprise += restored_surprise(x[i], n, p[i], log_p[i], log_norm, lost[i])
    return settled(0.0 - surprise, inside, -INF)


@allocating
def _complements(p: Array) -> Array:
    q = np.empty(p.size)
    rows.totals_without(p, q)
    return q


def _likelihood(is_logit: bool) -> Function:
    @allocating_named(f"logits_{is_logit}")
    def likelihood(
        events: Array, counted: Array, p: Array, log_p: Array, lost: Array, weights: Array, n: float
    ) -> tuple[float, tuple[Array]]:
        total, gradient, q, whole = 0.0, np.zeros(p.size), _complements(p), rows.total(weights)
        for j in range(len(events)):
            x = events[j]
            inside = known(rows.in_counts(x, n), n)
            total += weighted(_log_prob(x, p, log_p, lost, weights, n), 1.0, 0.0, counted[j])
            for i in range(p.size):
                own = x[i], n, p[i], q[i], weights[i]
                partial = by_logit(*own) if is_logit else by_weight(*(own + (whole,)))
                gradient[i] += weighted(partial, inside, 0.0, counted[j])
        return total, (gradient,)

    return likelihood


@allocating
def _entropy(p: Array, log_p: Array, lost: Array, weights: Array, n: float) -> float:
    total, q = known(0.0, n), _complements(p)
    for i in range(p.size if n == n else 0):
        total += mean_surprise(n, p[i], q[i], log_p[i])
    return total


@allocating
def _variance(p: Array, log_p: Array, lost: Array, weights: Array, n: float) -> Array:
    return n * p * _complements(p)


@allocating
def _mode(p: Array, log_p: Array, lost: Array, weights: Array, n: float) -> Array:
    out = np.empty(p.size)
    apportion(n, p, out)
    return out


@allocating
def _mean(p: Array, log_p: Array, lost: Array, weights: Array, n: float) -> Array:
    return n * p


@allocating
def _stddev(p: Array, log_p: Array, lost: Array, weights: Array, n: float) -> Array:
    return np.sqrt(_variance(p, log_p, lost, weights, n))


COMPILED["Multinomial"] = Compiled(
    fields={
        **dict.fromkeys(("p", "log_p", "logits_lost", "weights"), VECTOR_TYPE),
        "total_count": types.float64,
    },
    event_axes=1,
    builders={"probs": _builder(False), "logits": _builder(True)},
    sample=_draw,
    log_prob=_log_prob,
    likelihoods={"probs": _likelihood(False), "logits": _likelihood(True)},
    grad_x=None,
    entropy=_entropy,
    properties={
        "probs": 0,
        "logits": 1,
        "mean": _mean,
        "mode": _mode,
        "stddev": _stddev,
        "variance": _variance,
    },
)
