"""Loops and models under `@njit`, beside Numba's own `np.random` and formulas written by hand."""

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


# Each model below gives its log density, with all its constants, and the gradient. It is evaluated
# at many points in one compiled loop, as HMC would do, so that the call from Python does not count.

LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)


def at_each_point(model):
    @njit
    def loop(points, *data):
        total = 0.0
        for i in range(len(points)):
            density, gradient = model(points[i], *data)
            total += density + gradient[0] + gradient[1] + gradient[-1]
        return total

    return loop


@njit
def eight_schools(q, y, sigma):
    """q is the mean, the log of the spread, and each school's standardised effect."""
    mu, tau, gradient = q[0], math.exp(q[1]), np.empty(q.size)
    of_mu, of_tau, unit = nd.Normal(0, 5), nd.HalfCauchy(5), nd.Normal(0, 1)
    total = of_mu.log_prob(mu) + of_tau.log_prob(tau) + q[1]
    by_mu, by_tau = of_mu.grad_log_prob(mu).value, of_tau.grad_log_prob(tau).value
    for j in range(y.size):
        z = q[2 + j]
        school = nd.Normal(mu + tau * z, sigma[j])
        total += unit.log_prob(z) + school.log_prob(y[j])
        pull = school.grad_log_prob(y[j]).loc
        by_mu, by_tau = by_mu + pull, by_tau + pull * z
        gradient[2 + j] = unit.grad_log_prob(z).value + pull * tau
    gradient[0], gradient[1] = by_mu, by_tau * tau + 1
    return total, gradient


@njit
def eight_schools_by_hand(q, y, sigma):
    mu, tau, gradient = q[0], math.exp(q[1]), np.empty(q.size)
    total = -0.5 * (mu / 5) ** 2 - math.log(5) - LOG_SQRT_2PI
    total += math.log(2 / (5 * math.pi)) - math.log1p((tau / 5) ** 2) + q[1]
    by_mu, by_tau = -mu / 25, -2 * tau / (25 + tau * tau)
    for j in range(y.size):
        z = q[2 + j]
        residual = (y[j] - mu - tau * z) / sigma[j]
        total += -0.5 * (z * z + residual * residual) - math.log(sigma[j]) - 2 * LOG_SQRT_2PI
        pull = residual / sigma[j]
        by_mu, by_tau = by_mu + pull, by_tau + pull * z
        gradient[2 + j] = pull * tau - z
    gradient[0], gradient[1] = by_mu, by_tau * tau + 1
    return total, gradient


@njit
def eight_schools_on_arrays(q, y, sigma):
    mu, tau, z, gradient = q[0], math.exp(q[1]), q[2:], np.empty(q.size)
    of_mu, of_tau, unit = nd.Normal(0, 5), nd.HalfCauchy(5), nd.Normal(0, 1)
    total, by = nd.Normal(mu + tau * z, sigma).log_likelihood_and_grad(y)
    total += of_mu.log_prob(mu) + of_tau.log_prob(tau) + q[1] + unit.log_likelihood(z)
    gradient[0] = of_mu.grad_log_prob(mu).value + by.loc.sum()
    gradient[1] = (of_tau.grad_log_prob(tau).value + (by.loc * z).sum()) * tau + 1
    gradient[2:] = unit.grad_log_prob(z).value + tau * by.loc
    return total, gradient


@njit
def eight_schools_on_arrays_by_hand(q, y, sigma):
    mu, tau, z, gradient = q[0], math.exp(q[1]), q[2:], np.empty(q.size)
    residual = (y - mu - tau * z) / sigma
    total = (-0.5 * (z * z + residual * residual) - np.log(sigma) - 2 * LOG_SQRT_2PI).sum()
    total += -0.5 * (mu / 5) ** 2 - math.log(5) - LOG_SQRT_2PI
    total += math.log(2 / (5 * math.pi)) - math.log1p((tau / 5) ** 2) + q[1]
    pull = residual / sigma
    gradient[0] = -mu / 25 + pull.sum()
    gradient[1] = (-2 * tau / (25 + tau * tau) + (pull * z).sum()) * tau + 1
    gradient[2:] = tau * pull - z
    return total, gradient


@njit
def logistic_regression(beta, design, y):
    total, by = nd.Bernoulli(logits=design @ beta).log_likelihood_and_grad(y)
    prior = nd.Normal(0, 2.5)
    return total + prior.log_likelihood(beta), by.logits @ design + prior.grad_log_prob(beta).value


@njit
def logistic_regression_by_hand(beta, design, y):
    logits, total = design @ beta, 0.0
    for i in range(y.size):
        own, ratio = logits[i], math.exp(-abs(logits[i]))
        total += y[i] * own - max(own, 0.0) - math.log1p(ratio)
        logits[i] = y[i] - (1.0 if own > 0 else ratio) / (1 + ratio)
    gradient = logits @ design
    for j in range(beta.size):
        total += -0.5 * (beta[j] / 2.5) ** 2 - math.log(2.5) - LOG_SQRT_2PI
        gradient[j] -= beta[j] / 2.5**2
    return total, gradient


@njit
def resample(weights, states, out):
    d = nd.Categorical(weights)
    for i in range(out.size):
        out[i] = d.sample(states[0])


@njit
def resample_by_hand(weights, states, out):
    cumulative, uniform = np.cumsum(weights), nd.Uniform(0, 1)
    for i in range(out.size):
        out[i] = np.searchsorted(cumulative, uniform.sample(states[0]) * cumulative[-1], "right")


def model_races(rng, states):
    def gradients(ours, by_hand, points, *data):
        first, second = at_each_point(ours), at_each_point(by_hand)
        return Race(
            lambda: first(points, *data), lambda: second(points, *data), 1 / 1.2, len(points)
        )

    y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
    schools = rng.normal(size=(10_000, 10)), y, np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
    regression = rng.normal(size=(100, 10)), rng.normal(size=(1000, 10)), rng.integers(0, 2, 1000)
    particles = rng.lognormal(0, 2, 20_000), states, np.empty(20_000, np.int64)
    return {
        "@njit eight schools, gradient by a loop": gradients(
            eight_schools, eight_schools_by_hand, *schools
        ),
        "@njit eight schools, gradient on arrays": gradients(
            eight_schools_on_arrays, eight_schools_on_arrays_by_hand, *schools
        ),
        "@njit logistic regression, 1,000 × 10, gradient": gradients(
            logistic_regression, logistic_regression_by_hand, *regression
        ),
        "@njit Categorical, resample 20,000": Race(
            lambda: resample(*particles), lambda: resample_by_hand(*particles), 1, 20_000
        ),
    }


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
        **model_races(rng, states),
    }


InKernel = suite("InKernel", races)
