"""The relaxed one-hot distribution and its log under `@njit`. t is the temperature."""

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
from numbadist._families.multivariate.compiled import draws
from numbadist._families.multivariate.elementwise import product
from numbadist._families.multivariate.exp_relaxed import kept_log, normalize_logs
from numbadist._families.multivariate.relaxed_one_hot import (
    by_logit,
    kept_share,
    log_softmax,
    relaxed_norm,
)
from numbadist._families.multivariate.weights import normalize_weights
from numbadist._math.primitives import INF, NAN, where
from numbadist._rng.xoroshiro import Stream

_LEAST, _MOST = POSITIVE.low, POSITIVE.high


def _builder(is_logit: bool) -> Function:
    @allocating_named(f"logits_{is_logit}")
    def build(temperature: float, given: Array) -> tuple[Array, Array, Array, float]:
        weights, t = given.astype(np.float64), np.float64(temperature)
        p, log_p = np.empty(weights.size), np.empty(weights.size)
        peak = normalize_weights(weights, int(is_logit), p, log_p)
        if peak == peak and _LEAST <= t <= _MOST:
            return p, log_p, weights, t
        p.fill(NAN)
        return p, p, weights, NAN

    return build


_BUILDERS = {"probs": _builder(False), "logits": _builder(True)}


@allocating
def _read(
    x: Array, log_p: Array, t: float, in_logs: bool
) -> tuple[float, float, Array, Array, Array]:
    """The log density and whether x is in the support. Then for each category, whether it is
    kept, the log of its share, and the derivative in its logit."""
    kept, log_x, slopes = np.empty(x.size), np.empty(x.size), np.empty(x.size)
    for i in range(x.size):
        kept[i], log_x[i] = (
            kept_log(x[i], log_p[i], t) if in_logs else kept_share(x[i], log_p[i], t)
        )
    log_softmax(log_p, t, log_x, kept, slopes)
    count, total = rows.total(kept), rows.total(slopes)
    if in_logs:
        inside = rows.in_space(log_x) * (total != -INF)
    else:
        inside = rows.in_simplex(x, 0.0) * (rows.total(log_x) > -INF)
        total -= rows.total(log_x)
    for i in range(x.size):
        slopes[i] = by_logit(slopes[i], kept[i], count)
    inside = known(inside, t)
    return settled(relaxed_norm(count, t) + total, inside, -INF), inside, kept, log_x, slopes


def _declare(name: str, in_logs: bool) -> None:
    named = allocating_named(name)

    @named
    def sample(
        stream: Stream, least: float, p: Array, log_p: Array, weights: Array, t: float
    ) -> Array:
        if t != t:
            return np.full(p.size, NAN)
        x = np.empty(p.size)
        for i in range(p.size):
            x[i] = log_p[i] + draws.gumbel(stream)
        if in_logs:
            normalize_logs(x, t)
        else:
            rows.softmax(x, t, least)
        return x

    @named
    def log_prob(x: Array, p: Array, log_p: Array, weights: Array, t: float) -> float:
        return _read(x, log_p, t, in_logs)[0]

    @named
    def grad_x(x: Array, p: Array, log_p: Array, weights: Array, t: float) -> Array:
        _, inside, kept, _, slopes = _read(x, log_p, t, in_logs)
        for i in range(x.size):
            own = -t * slopes[i]
            slopes[i] = settled(
                own if in_logs else product(kept[i], (own - 1.0) / x[i]), inside, 0.0
            )
        return slopes

    def likelihood_in(is_logit: bool) -> Function:
        @allocating_named(f"{name}.logits_{is_logit}")
        def likelihood(
            events: Array, counted: Array, p: Array, log_p: Array, weights: Array, t: float
        ) -> tuple[float, tuple[float, Array]]:
            total, by_t, gradient = 0.0, 0.0, np.zeros(p.size)
            for n in range(len(events)):
                density, inside, kept, log_x, slopes = _read(events[n], log_p, t, in_logs)
                total += weighted(density, 1.0, 0.0, counted[n])
                slope = (rows.total(kept) - 1.0) / t
                for i in range(p.size):
                    slope -= slopes[i] * log_x[i]
                    own = where(
                        log_p[i] == -INF, 0.0, slopes[i] if is_logit else slopes[i] / weights[i]
                    )
                    gradient[i] += weighted(own, inside, 0.0, counted[n])
                by_t += weighted(slope, inside, 0.0, counted[n])
            return total, (by_t, gradient)

        return likelihood

    COMPILED[name] = Compiled(
        fields={
            **dict.fromkeys(("p", "log_p", "weights"), VECTOR_TYPE),
            "temperature": types.float64,
        },
        event_axes=1,
        builders=_BUILDERS,
        sample=sample,
        log_prob=log_prob,
        likelihoods={"probs": likelihood_in(False), "logits": likelihood_in(True)},
        grad_x=grad_x,
        entropy=None,
        properties={"probs": 0, "logits": 1, "temperature": 3},
    )


_declare("RelaxedOneHotCategorical", False)
_declare("ExpRelaxedCategorical", True)
