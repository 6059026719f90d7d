"""A few hundred weighted points that give nearly the same sum as many, for any smooth term."""

from __future__ import annotations

import numpy as np

_NODES = np.polynomial.legendre.leggauss(10)[0]
_WEIGHTS_FROM_MOMENTS = np.linalg.inv(np.vander(_NODES, increasing=True))
_KEPT, _GROWTH = 16, 1.5
WORTHWHILE = 2000
"""Fewer points than this are as quick to sum as they stand."""


def condensed(
    x: np.ndarray, weights: np.ndarray | None, longest: int
) -> tuple[np.ndarray, np.ndarray]:
    """The points and weights of a rule that sums a piecewise polynomial as the data does.

    Terms change fastest toward the extremes, so those rows are kept, and the pieces grow
    geometrically in rank from either end, up to `longest` rows. Some of the rule's weights may be
    negative.
    """
    if weights is None:
        x, power = np.sort(x), np.ones(len(x))
    else:
        order = np.argsort(x)
        x, power = x[order], weights[order]
    extremes = np.r_[:_KEPT, -_KEPT:0]
    kept = x[extremes], power[extremes]
    count = int(np.log(len(x) / (2 * _KEPT)) / np.log(_GROWTH)) + 2
    ranks = np.geomspace(_KEPT, len(x) // 2, count).astype(np.intp)
    if longest:
        ranks = np.union1d(ranks, np.arange(_KEPT, len(x) // 2, longest))
    edges = np.r_[ranks, len(x) - ranks[-2::-1]]
    first, last = x[edges[:-1]] / 2, x[edges[1:] - 1] / 2
    centres, radii = first + last, last - first
    t = x[_KEPT:-_KEPT]  # from -1 to 1 across each piece
    for piece, centre, radius in zip(np.split(t, edges[1:-1] - _KEPT), centres, radii, strict=True):
        piece -= centre
        piece /= radius or 1.0
    power, moments = power[_KEPT:-_KEPT], []
    for _ in _NODES:
        moments.append(np.add.reduceat(power, edges[:-1] - _KEPT))
        power *= t
    points = centres[:, None] + radii[:, None] * _NODES
    shares = np.transpose(moments) @ _WEIGHTS_FROM_MOMENTS
    return np.append(kept[0], points), np.append(kept[1], shares)
