"""A descent for a loss that has kinks, as a regression of Laplace's `loc` needs.

It is Wolfe's (1975) method. The gradients from points within a radius stand for the subgradients,
and the shortest of their weighted means is the way down. Where that is 0, the radius shrinks.
"""

from __future__ import annotations

import numpy as np

from numbadist._fit.search import Point, Surface

_RADII = 10.0 ** -np.arange(2, 11)


def _shortest_mean(vectors: np.ndarray) -> np.ndarray:
    """The point of their convex hull that is nearest to 0."""
    from scipy import optimize

    size = abs(vectors).max() or 1.0
    system = np.vstack([vectors.T / size, np.ones(len(vectors))])
    weights = optimize.nnls(system, np.eye(len(system))[-1], maxiter=100 * len(vectors))[0]
    return weights @ vectors / weights.sum()


def descend(surface: Surface, point: Point) -> bool:
    """Lower the loss of one series, and say whether it then falls in no direction."""
    basis, floor = point.basis[0], 4 * surface.scales(point).resolution[0]

    def moved(z: np.ndarray) -> Point:
        entries = surface.axes.moved(point.entries, basis @ z)
        return Point(entries, *surface.at(entries), point.basis)

    for radius in _RADII[floor < _RADII]:
        # Each gradient is kept with its distance, for as long as that is within the radius.
        bundle = [(point.gradient[0] @ basis, np.zeros(len(basis)))]
        for _ in range(100 + 50 * len(basis)):
            slope = _shortest_mean(np.array([gradient for gradient, _ in bundle]))
            if (length := np.linalg.norm(slope)) < max(3 * radius, 1e-7):
                break
            z = -radius * slope / length
            if not np.isfinite((ahead := moved(z)).loss[0]):
                return False  # a cliff, which is no kink
            bundle.append((ahead.gradient[0] @ basis, z))
            if ahead.loss[0] < point.loss[0] and bundle[-1][0] @ slope > 0.5 * length**2:
                while (further := moved(2 * z)).loss[0] < ahead.loss[0] and abs(z).max() < 1:
                    ahead, z = further, 2 * z
                point.put(np.arange(1), ahead)
                bundle = [(g, at - z) for g, at in bundle if np.linalg.norm(at - z) <= 2 * radius]
                bundle.append((point.gradient[0] @ basis, 0 * z))
        else:
            return bool(radius < 1e-7)  # the loss has too few digits to go on
    return bool(floor < 1e-5)
