"""Rank-1 lattice rules on the unit cube: the points i·generator + shift, modulo 1."""

from __future__ import annotations

import functools

import numpy as np

PRIMES = (31, 61, 127, 251, 509, 1021, 2039, 4093, 8191, 16381, 32749, 65521, 131071)
"""The numbers of points."""
SHIFTS = 16
MOST_SMOOTHED = 6
"""In up to this many dimensions, the integrand is taken to be smooth across the cube's faces."""


def _powers_of_a_primitive_root(prime: int) -> np.ndarray:
    orders = [(prime - 1) // k for k in range(2, prime) if (prime - 1) % k == 0]
    root = next(g for g in range(2, prime) if all(pow(g, order, prime) != 1 for order in orders))
    powers = np.ones(1, np.int64)
    while len(powers) < prime - 1:
        powers = np.concatenate([powers, powers * pow(root, len(powers), prime) % prime])
    return powers[: (prime - 1) // 2]  # the others are their negatives


@functools.lru_cache(maxsize=64)
def lattice(points: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A generator, and fixed pseudo-random shifts, whose spread of results estimates the error.

    Each component in turn minimises the worst error in a Korobov space whose later coordinates
    count for less. Ordered by a primitive root, all candidates are judged by one circular
    correlation (Nuyens and Cools, 2006).
    """
    candidates = _powers_of_a_primitive_root(points) / points
    arch = candidates * (1.0 - candidates)
    if size <= MOST_SMOOTHED:  # the Fourier coefficients of these fall as h⁻⁴ and as h⁻²
        kernel = 2.0 / 3.0 * np.pi**4 * (1.0 / 30.0 - arch * arch)
    else:
        kernel = 2.0 * np.pi**2 * (1.0 / 6.0 - arch)
    spectrum, products, generator = np.fft.rfft(kernel), np.ones_like(kernel), np.empty(size)
    for j in range(size):
        errors = np.fft.irfft(spectrum * np.fft.rfft(products).conj(), len(kernel))
        # Some candidates tie exactly, and the FFT's rounding must not choose between them.
        best = int((errors <= errors.min() + 1e-13 * points).argmax()) if j else 0
        generator[j] = candidates[best]
        products *= 1.0 + 0.3 / (j + 1) * np.roll(kernel, -best)
    bits = np.random.PCG64(points).random_raw((SHIFTS, size))
    return generator, (bits >> np.uint64(11)) * 2.0**-53
