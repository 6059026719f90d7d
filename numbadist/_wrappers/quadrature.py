"""Adaptive quadrature for a whole batch at once."""

from __future__ import annotations

import numpy as np


def clenshaw_curtis(order: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Nodes on [0, 1], their weights, and the weights of the rule that skips every other node.

    The rule includes both ends, so a jump cannot hide between one panel and the next.
    """

    def weights(n: int) -> np.ndarray:
        angles, k = np.pi * np.arange(n + 1) / n, np.arange(1, n // 2 + 1)
        series = np.cos(2 * np.outer(angles, k)) @ (np.where(2 * k == n, 1, 2) / (4 * k * k - 1))
        return (1 - series) * np.r_[0.5, np.ones(n - 1), 0.5] / n

    coarse = np.zeros(order + 1)
    coarse[::2] = weights(order // 2)
    return np.sin(0.5 * np.pi * np.arange(order + 1) / order) ** 2, weights(order), coarse
