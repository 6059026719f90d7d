"""Resampling and streams, beside what a particle filter in NumPy or Numba would write by hand."""

from functools import partial

import numpy as np
from numba import njit

import numbadist as nd

from .common import Race, suite


@njit
def merged_by_hand(weights, offset):
    out, step = np.empty(weights.size, np.int64), weights.sum() / weights.size
    j, running = 0, weights[0]
    for i in range(out.size):
        while running <= (i + offset) * step and j < weights.size - 1:
            j += 1
            running += weights[j]
        out[i] = j
    return out


def searched(weights, points):
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, points * cumulative[-1], side="right")


def by_numpy(method, weights, rng):
    n = weights.size
    if method == "multinomial":
        return searched(weights, rng.random(n))
    if method == "residual":
        fractions, counts = np.modf(weights * (n / weights.sum()))
        sure = np.repeat(np.arange(n), counts.astype(np.int64))
        return np.concatenate([sure, searched(fractions, rng.random(n - sure.size))])
    return searched(weights, (np.arange(n) + rng.random(n if method == "stratified" else 1)) / n)


@njit
def in_kernel(weights, key):
    out = np.empty(weights.size, np.int64)
    nd.stream(key, 0).resample(weights, out)
    return out


@njit
def from_a_key(key, out):
    for i in range(out.size):
        out[i] = nd.Normal().sample(nd.stream(key, i))


@njit
def from_states(states, out):
    for i in range(out.size):
        out[i] = nd.Normal().sample(states[i])


def races():
    rng, theirs, found = nd.default_rng(0), np.random.default_rng(0), {}
    for n in (1000, 20_000, 1_000_000):
        weights = theirs.lognormal(size=n)
        for method in ("systematic", "stratified", "residual", "multinomial"):
            ours = partial(rng.resample, weights, method=method)
            peer = partial(by_numpy, method, weights, theirs)
            found[f"{method}, {n} weights, NumPy"] = Race(ours, peer, 1, n)
        by_hand = partial(merged_by_hand, weights, 0.3)
        found[f"systematic, {n} weights, Numba"] = Race(
            partial(rng.resample, weights), by_hand, 1, n
        )
        found[f"state.resample, {n} weights, Numba"] = Race(
            partial(in_kernel, weights, rng.stream_key()), by_hand, 1, n
        )
    out = np.empty(100_000)
    found["a draw from each stream, states(n)"] = Race(
        lambda: from_a_key(rng.stream_key(), out),
        lambda: from_states(rng.states(out.size), out),
        1,
        out.size,
    )
    return found


Resampling = suite("Resampling", races)
