"""Price a call under Merton's jump diffusion, with one path function for the CPU and the GPU.

Run: python jump_diffusion.py [cuda]
"""

import math
import sys

import numba
import numpy as np

import numbadist as nd

SPOT, STRIKE, RATE, YEARS, VOLATILITY = 100.0, 105.0, 0.03, 1.0, 0.2
JUMP_RATE, JUMP_MEAN, JUMP_DEVIATION = 0.8, -0.1, 0.15  # jumps a year, and their logs' law
STEPS = 12
MEAN_JUMP = math.expm1(JUMP_MEAN + JUMP_DEVIATION**2 / 2)


@numba.njit
def discounted_payoff(state):
    dt = YEARS / STEPS
    drift = (RATE - VOLATILITY**2 / 2 - JUMP_RATE * MEAN_JUMP) * dt
    diffusion = nd.Normal(drift, VOLATILITY * math.sqrt(dt))
    arrivals, jump = nd.Poisson(JUMP_RATE * dt), nd.Normal(JUMP_MEAN, JUMP_DEVIATION)
    log_return = 0.0
    for _ in range(STEPS):
        log_return += diffusion.sample(state)
        for _ in range(arrivals.sample(state)):
            log_return += jump.sample(state)
    return math.exp(-RATE * YEARS) * max(SPOT * math.exp(log_return) - STRIKE, 0.0)


@numba.njit(parallel=True)
def payoffs_on_cpu(states):
    payoffs = np.empty(states.size)
    for i in numba.prange(states.size):
        payoffs[i] = discounted_payoff(states[i])
    return payoffs


def make_kernel():
    from numba import cuda

    @cuda.jit
    def kernel(states, payoffs):
        i = cuda.grid(1)
        if i < states.size:
            payoffs[i] = discounted_payoff(states[i])

    return kernel


def payoffs_on_gpu(states):
    from numba import cuda

    payoffs = cuda.device_array(states.size)
    make_kernel()[math.ceil(states.size / 128), 128](states, payoffs)
    return payoffs.copy_to_host()


def merton_price():
    """Merton (1976): given the number of jumps, the log return is normal."""
    jumps = np.arange(40)
    variance = VOLATILITY**2 * YEARS + jumps * JUMP_DEVIATION**2
    forward = SPOT * np.exp((RATE - JUMP_RATE * MEAN_JUMP) * YEARS) * (1 + MEAN_JUMP) ** jumps
    upper = (np.log(forward / STRIKE) + variance / 2) / np.sqrt(variance)
    calls = forward * nd.Normal().cdf(upper) - STRIKE * nd.Normal().cdf(upper - np.sqrt(variance))
    return math.exp(-RATE * YEARS) * np.sum(nd.Poisson(JUMP_RATE * YEARS).prob(jumps) * calls)


if __name__ == "__main__":
    device = sys.argv[1] if len(sys.argv) > 1 else "cpu"
    states = nd.default_rng(0).states(1_000_000, device=device)
    payoffs = payoffs_on_cpu(states) if device == "cpu" else payoffs_on_gpu(states)
    print(f"Monte Carlo: {payoffs.mean():.4f}")
    print(f"standard error: {payoffs.std() / math.sqrt(payoffs.size):.4f}")
    print(f"Merton: {merton_price():.4f}")
