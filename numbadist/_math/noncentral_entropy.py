"""The entropy of a Poisson mixture of `noncentral`, and its gradient, by quadrature in log r."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numbadist._compiler.jit import scalar, scalar_named
from numbadist._math.elementary import LOG_SQRT_2PI, exp, log, maximum, minimum
from numbadist._math.log_newton import Root, moved
from numbadist._math.primitives import INF, sqrt, where

Shapes = tuple[float, float, float]
"""(a, b, m). The gamma law is the limit of b·odds as b grows, so its b is infinite."""
Function = Callable[..., Any]
Values = tuple[float, float, float, float]
NO_VALUES = (0.0, 0.0, 0.0, 0.0)

# From these sizes Edgeworth's series is exact to rounding, and its gradient beats the quadrature's.
_NORMAL_FROM, _NORMAL_SLOPES_FROM = 1e7, 3e5


@scalar
def added(sums: Values, weight: float, values: Values) -> Values:
    (a, b, c, d), (w, x, y, z) = sums, values
    return a + weight * w, b + weight * x, c + weight * y, d + weight * z


@scalar
def bulk(shapes: Shapes) -> tuple[Root, float]:
    """Roughly where log r lies, and how widely."""
    a, b, m = shapes
    mean = maximum(a + m, 1.0)
    centre = mean / where(b < INF, maximum(b, 1.0), 1.0)
    return (centre, log(centre)), minimum(sqrt((1.0 + m / mean) / mean + 1.0 / b), 1.0)


@scalar
def _edgeworth(shapes: Shapes, along: Shapes) -> tuple[float, float]:
    """Edgeworth's series for log r less log(a + m), and its derivative in a direction.

    The error is of the order of 1/(a + m)² + 1/b².
    """
    (a, b, m), (da, db, dm) = shapes, along
    n, inverse = a + m, 1.0 / b
    share = m / n
    growth, spread = (da + dm) / n, db * inverse  # the derivatives of log n and log b
    dshare = (dm * (a / n) - da * share) / n
    second, third = 1.0 + share, 2.0 + 4.0 * share  # the cumulants of the mixture, over n
    bend, lean = 2.5 * second * second - third, third - 3.0 * second * second
    variance = (second + bend / n) / n + (1.0 + 0.5 * inverse) * inverse
    u, v = 1.0 / (n * variance), inverse / variance
    widening = u * (dshare * (1.0 + (5.0 * second - 4.0) / n) - growth * (second + 2.0 * bend / n))
    widening -= v * spread * (1.0 + inverse)
    skew = lean * u * u + v * v
    dskew = u * u * (dshare * (4.0 - 6.0 * second) - 2.0 * growth * lean) - 2.0 * spread * v * v
    entropy = 0.5 * (log(variance) - second / n + inverse) - skew * skew * variance / 12.0
    slope = 0.5 * (widening - (dshare - second * growth) / n - spread * inverse)
    slope -= skew * variance * (2.0 * dskew - 3.0 * skew * widening) / 12.0
    return entropy + (LOG_SQRT_2PI + 0.5), slope


def _quadrature(name: str, integrand: Function) -> Function:
    """shapes → the means of values·(log r - log density of log r), less those of the centre.

    `integrand(root, shapes)` gives that log density and the values. The trapezoid rule in t, where
    log r moves as sinh t, reaches tails of any length.
    """

    @scalar_named(name)
    def integral(shapes: Shapes) -> Values:
        (a, b, _), (centre, width), totals = shapes, bulk(shapes), NO_VALUES
        left, right = log(180.0 + 180.0 / a) - log(width), log(180.0 + 180.0 / b) - log(width)
        for n in range(-int(16.0 * left), int(16.0 * right)):
            growing = exp(n / 16.0)
            offset = 0.5 * width * (growing - 1.0 / growing)
            log_density, values = integrand(moved(centre, offset), shapes)
            mass = exp(log_density) * width * (growing + 1.0 / growing) / 32.0
            if mass > 0.0:
                totals = added(totals, mass * (offset - log_density), values)
        return totals

    return integral


def entropy_of(name: str, density: Function, scores: Function) -> tuple[Function, Function]:
    """A `Mixture`'s `entropy` and `entropy_gradient`, from its `density` and `scores`."""

    @scalar_named(name)
    def unweighted(root: Root, shapes: Shapes) -> tuple[float, Values]:
        return density(root, shapes)[0], (1.0, 0.0, 0.0, 0.0)

    @scalar_named(name)
    def tamed(root: Root, shapes: Shapes) -> tuple[float, Values]:
        """The score of a small shape is taken in its log, or terms of both signs would overflow."""
        log_density, (by_a, by_b, by_m, _) = scores(root, shapes)
        return log_density, (
            by_a * minimum(shapes[0], 1.0),
            by_b * minimum(shapes[1], 1.0),
            by_m,
            0.0,
        )

    plain, scored = _quadrature(f"{name}.plain", unweighted), _quadrature(f"{name}.scored", tamed)

    @scalar_named(name)
    def entropy(shapes: Shapes) -> float:
        a, b, m = shapes
        if minimum(a + m, b) >= _NORMAL_FROM:
            return _edgeworth(shapes, (0.0, 0.0, 0.0))[0] + log(a + m)
        return plain(shapes)[0] + bulk(shapes)[0][1] + where(b < INF, log(b), 0.0)

    @scalar_named(name)
    def entropy_gradient(shapes: Shapes) -> Shapes:
        a, b, m = shapes
        if minimum(a + m, b) < _NORMAL_SLOPES_FROM:
            by_a, by_b, by_m, _ = scored(shapes)
            return by_a / minimum(a, 1.0), by_b / minimum(b, 1.0), by_m
        by_a = _edgeworth(shapes, (1.0, 0.0, 0.0))[1] + where(b < INF, -m / a, 1.0) / (a + m)
        by_m = _edgeworth(shapes, (0.0, 0.0, 1.0))[1] + 1.0 / (a + m)
        return by_a, _edgeworth(shapes, (0.0, 1.0, 0.0))[1], by_m

    return entropy, entropy_gradient
