"""Quantiles of a discrete law, by search."""

from __future__ import annotations

from collections.abc import Callable

from numbadist._compiler.jit import scalar_named
from numbadist._math.elementary import EPSILON, HUGE, maximum, minimum
from numbadist._math.primitives import INF, floor


def discrete_quantile(name: str, rising: Callable[..., float]) -> Callable[..., float]:
    """The search for the least k at which `rising(k, known)` is at least p.

    It compares with that as computed, so the quantile of a tail returns its k.
    """

    @scalar_named(name)
    def search(p: float, guess: float, support: tuple[float, float], known: object) -> float:
        low, high = support
        short, enough = -INF, INF
        last = minimum(high, HUGE)
        k = floor(minimum(maximum(low, guess), last))
        stride = maximum(floor(2.0 * EPSILON * k), 1.0)
        # Strides double until the answer is bracketed, then the bracket halves.
        for _ in range(2200):
            if (k >= high) | (rising(k, known) >= p):
                enough = k
            else:
                short = k
            if enough == low or short == HUGE:
                break
            if enough == INF:
                k = minimum(short + stride, last)
            elif short == -INF:
                k = maximum(enough - stride, low)
            else:
                k = floor(short + 0.5 * (enough - short))
                if not short < k < enough:
                    break
            stride *= 2.0
        return enough

    return search
