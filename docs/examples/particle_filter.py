"""A bootstrap particle filter under `prange`, checked against the Kalman filter.

Each particle owns a stream, so the result is the same on any number of threads.
"""

import numba
import numpy as np

import numbadist as nd

# x[t] = PERSISTENCE·x[t - 1] + Normal(0, STEP), from x = 0; y[t] = x[t] + Normal(0, NOISE)
PERSISTENCE, STEP, NOISE = 0.9, 0.5, 1.0


def simulate(length, rng):
    x, y = 0.0, np.empty(length)
    for t in range(length):
        x = nd.Normal(PERSISTENCE * x, STEP).sample(rng=rng)
        y[t] = nd.Normal(x, NOISE).sample(rng=rng)
    return y


@numba.njit(parallel=True)
def propagate(particles, weights, observation, key):
    for i in numba.prange(particles.size):
        particles[i] = nd.Normal(PERSISTENCE * particles[i], STEP).sample(nd.stream(key, i))
        weights[i] = nd.Normal(particles[i], NOISE).prob(observation)


def particle_log_likelihood(y, count, seed):
    rng = nd.default_rng(seed)
    particles, weights, total = np.zeros(count), np.empty(count), 0.0
    for observation in y:
        propagate(particles, weights, observation, rng.stream_key())  # fresh streams for each step
        particles = particles[rng.resample(weights)]
        total += np.log(weights.mean())
    return total


def kalman_log_likelihood(y):
    mean = variance = total = 0.0
    for observation in y:
        mean, variance = PERSISTENCE * mean, PERSISTENCE**2 * variance + STEP**2
        spread = variance + NOISE**2
        total += nd.Normal(mean, np.sqrt(spread)).log_prob(observation)
        gain = variance / spread
        mean, variance = mean + gain * (observation - mean), (1 - gain) * variance
    return total


if __name__ == "__main__":
    y = simulate(100, nd.default_rng(0))
    for threads in (1, min(2, numba.config.NUMBA_NUM_THREADS)):
        numba.set_num_threads(threads)
        print(f"particles, {threads} thread(s): {particle_log_likelihood(y, 100_000, seed=1)}")
    print(f"Kalman: {kalman_log_likelihood(y)}")
