"""Scalar loops under `@njit`, beside Numba's own `np.random` and formulas written out by hand."""

import math

import numpy as np
from numba import njit

import numbadist as nd

from .common import Race, suite

N = 100_000


@njit
def draw(d, states, out):
    for i in range(out.size):
        out[i] = d.sample(states[0])


def numba_draw(sampler):
    @njit
    def loop(params, out):
        for i in range(out.size):
            out[i] = sampler(*params)

    return loop


@njit
def normal_log_likelihood(loc, scale, x):
    d, total = nd.Normal(loc, scale), 0.0
    for value in x:
        total += d.log_prob(value)
    return total


@njit
def normal_by_hand(loc, scale, x):
    log_norm, total = math.log(scale * math.sqrt(2 * math.pi)), 0.0
    for value in x:
        total += -0.5 * ((value - loc) / scale) ** 2 - log_norm
    return total


@njit
def gamma_log_likelihood(a, rate, x):
    d, total = nd.Gamma(a, rate), 0.0
    for value in x:
        total += d.log_prob(value)
    return total


@njit
def gamma_by_hand(a, rate, x):
    log_norm, total = a * math.log(rate) - math.lgamma(a), 0.0
    for value in x:
        total += (a - 1) * math.log(value) - rate * value + log_norm
    return total


@njit
def poisson_log_likelihood(rate, counts):
    d, total = nd.Poisson(rate), 0.0
    for k in counts:
        total += d.log_prob(k)
    return total


@njit
def poisson_by_hand(rate, counts):
    log_rate, total = math.log(rate), 0.0
    for k in counts:
        total += k * log_rate - rate - math.lgamma(k + 1)
    return total


def races():
    rng, states, out = np.random.default_rng(0), nd.default_rng(0).states(1), np.empty(N)
    x, counts = rng.gamma(2.5, 2, N), rng.poisson(12, N)

    def draws(d, sampler, *params):
        loop = numba_draw(sampler)
        return Race(lambda: draw(d, states, out), lambda: loop(params, out), 1, N)

    def scores(ours, by_hand, *arguments):
        return Race(lambda: ours(*arguments), lambda: by_hand(*arguments), 1 / 1.1, N)

    return {
        "@njit Normal draw": draws(nd.Normal(1, 2), np.random.normal, 1.0, 2.0),
        "@njit Gamma(2.5) draw": draws(nd.Gamma(2.5, 1), np.random.gamma, 2.5, 1.0),
        "@njit Gamma(0.5) draw": draws(nd.Gamma(0.5, 1), np.random.gamma, 0.5, 1.0),
        "@njit Poisson(5) draw": draws(nd.Poisson(5), np.random.poisson, 5.0),
        "@njit Poisson(50) draw": draws(nd.Poisson(50), np.random.poisson, 50.0),
        "@njit Normal.log_prob": scores(normal_log_likelihood, normal_by_hand, 1.0, 2.0, x),
        "@njit Gamma(2.5).log_prob": scores(gamma_log_likelihood, gamma_by_hand, 2.5, 0.5, x),
        "@njit Gamma(50).log_prob": scores(
            gamma_log_likelihood, gamma_by_hand, 50.0, 1.0, rng.gamma(50, 1, N)
        ),
        "@njit Gamma(1000).log_prob": scores(
            gamma_log_likelihood, gamma_by_hand, 1e3, 1.0, rng.gamma(1e3, 1, N)
        ),
        "@njit Poisson(12).log_prob": scores(poisson_log_likelihood, poisson_by_hand, 12.0, counts),
        "@njit Poisson(100).log_prob": scores(
            poisson_log_likelihood, poisson_by_hand, 100.0, rng.poisson(100, N)
        ),
    }


InKernel = suite("InKernel", races)
