"""Quantiles of a positive variable r, by a safeguarded Newton's method in log r.

r travels with its log, so that it keeps all its digits in range and may also leave the range.
"""

from __future__ import annotations

from collections.abc import Callable

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._math.elementary import EPSILON, exp, expm1, log, maximum, minimum
from numbadist._math.primitives import INF
from numbadist._math.tail import Tail, chosen_tail

Root = tuple[float, float]
"""(r, log r)."""

REACH = 4000.0
"""Beyond this log r, no scaling by valid parameters brings r back among the floats."""
_IN_RANGE = 700.0


@scalar
def moved(root: Root, step: float) -> Root:
    r, log_r = root
    if abs(log_r) < _IN_RANGE and abs(step) < 1.0:
        r += r * expm1(step)
        return r, log(r)
    return exp(log_r + step), log_r + step


def log_newton(name: str, probe: Callable[..., tuple[Tail, float, float]]) -> Callable[..., Root]:
    """The search for the r whose cdf, or sf if `upper`, is p ≤ ½. Its log is from `low` to `high`.

    `probe(root, known)` gives the `Tail` at r, the log of its ratio to the density of log r, and
    the slope of that density's log.
    """

    @scalar_named(name)
    def search(p: float, upper: bool, root: Root, low: float, high: float, known: object) -> Root:
        log_p, sign, last, stride = log(p), -1.0 if upper else 1.0, INF, 0.0
        # The bracket is kept as offsets, which can be finer than the floats near log r.
        below, above = low - root[1], high - root[1]
        for _ in range(200):
            tail, log_ratio, slope = probe(root, known)
            log_tail, log_ratio = chosen_tail(tail, log_ratio, upper)
            shortfall, ratio = sign * (log_p - log_tail), exp(log_ratio)
            below, above = (0.0, above) if shortfall > 0.0 else (below, 0.0)
            step = shortfall * ratio
            bend = step * slope - sign * shortfall
            if abs(bend) < 1.0:
                step /= 1.0 + 0.5 * bend  # Halley's correction
            if abs(bend) + abs(step) < 1e-6 or (abs(step) < EPSILON and abs(shortfall) < 1.0):
                return moved(root, step)
            if not (below < step < above and EPSILON < abs(step) < 0.6 * last):
                stride = 4.0 * maximum(stride, last if last < INF else 1.0)
                step = minimum(maximum(0.5 * (below + above), -stride), stride)
            if shortfall == 0.0 or above - below < 4.0 * EPSILON:
                break
            root, last = moved(root, step), abs(step)
            below, above = below - step, above - step
        return root

    return search
