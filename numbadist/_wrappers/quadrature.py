"""Adaptive quadrature for a whole batch at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from numbadist._core.arraymath import aligned, beside
from numbadist._engine.backend import Array
from numbadist._wrappers.rows import postponed

Function = Callable[[Array], Array]

TOLERANCE = 1e-12
_NUMBERS_AT_ONCE, _MOST_ROUNDS = 2**18, 300


class NoConvergence(ArithmeticError):
    pass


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


def _differentiation(nodes: np.ndarray) -> np.ndarray:
    """From values at Chebyshev points to slopes there (Berrut and Trefethen, 2004)."""
    signs = (-1.0) ** np.arange(len(nodes)) * np.r_[0.5, np.ones(len(nodes) - 2), 0.5]
    matrix = signs / signs[:, None] / (nodes[:, None] - nodes + np.eye(len(nodes)))
    return matrix - np.diag(matrix.sum(1))


NODES, _FINE, _COARSE = clenshaw_curtis(32)
_SLOPES, _QUARTERS = _differentiation(NODES), np.linspace(0, 1, 5)


class Samples(NamedTuple):
    """What is known at each node. The axes are of nodes, panels, integrands and then the batch."""

    values: Array
    noise: Array
    """The rounding in the values."""
    measure: Array
    """The probability for each unit of a panel's own coordinate, which runs from 0 to 1."""
    shift: Array | None = None
    """How far along that coordinate each node was moved, to make it a float."""
    doubtful: Array | None = None
    """The nodes at which floats are giving out."""


class Sums(NamedTuple):
    value: Array
    size: Array
    """The integral of the magnitude."""
    error: Array
    noise: Array
    doubtful: Array
    """The part of `size` that came from doubtful nodes."""


def _sums(samples: Samples) -> Array:
    """The `Sums` of each panel, along a first axis."""
    values, noise, measure, shift, doubtful = samples
    fine, check = (aligned(beside(measure, w), measure.ndim) for w in (_FINE, _FINE - _COARSE))
    weights, excused = fine * measure, (fine * measure * noise).sum(0)
    if shift is not None:  # to first order, this takes each term back to where its node belongs
        slopes = beside(measure, _SLOPES)
        fine, check = (w - np.tensordot(slopes, w * shift, (0, 0)) for w in (fine, check))

    def total(by: Array, terms: Array) -> Array:
        return np.einsum("i...,i...->...", by, terms)

    sizes = abs(values)
    value, error = total(fine * measure, values), abs(total(check * measure, values))
    doubt = np.zeros_like(value) if doubtful is None else total(weights * doubtful, sizes)
    return np.stack(np.broadcast_arrays(value, total(weights, sizes), error, excused, doubt))


class Rule:
    """A subclass says how to sample a panel, and may lay out its coordinate unevenly."""

    breadth = 1
    """About how many numbers are worked on at each node."""
    pools_noise = True
    """Whether the rounding in one panel excuses an error in another."""

    def place(self, start: Array, stop: Array, fractions: Array) -> Array:
        return start + (stop - start) * fractions

    def sample(self, start: Array, stop: Array, nodes: Array) -> Samples:
        raise NotImplementedError

    def _panels(self, start: Array, stop: Array) -> Array:
        nodes = aligned(beside(start, NODES), start.ndim + 1)
        step = max(_NUMBERS_AT_ONCE // max(len(NODES) * start[0].size * self.breadth, 1), 1)
        parts = (slice(first, first + step) for first in range(0, len(start), step))
        return np.concatenate([_sums(self.sample(start[i], stop[i], nodes)) for i in parts], 1)

    def integrate(
        self, cuts: Array, most: int, wanted: Callable[[Sums], Array]
    ) -> tuple[Sums, Array]:
        """The integrals from the first cut to the last, and which of them are still too rough.

        `cuts` has an axis of length 1 for the integrands, before those of the batch. Each round
        quarters every panel that has more than its share of the error, up to `most` panels in
        all. A row that needs many more than the others may be postponed, and its value is then NaN.
        """
        start, stop = cuts[:-1], cuts[1:]
        panels = self._panels(start, stop)
        quarters = aligned(beside(cuts, _QUARTERS), cuts.ndim + 1)
        needed = np.zeros_like(cuts[0, 0]) + len(start)
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            sums = Sums(*panels.sum(1))
            excess = (panels[2] - panels[3]) / sums.size
            unexcused = excess if self.pools_noise else np.maximum(excess, 0)
            rough = wanted(sums) & (unexcused.sum(0) > TOLERANCE)
            excess = np.where(rough, excess, -np.inf).max(1, keepdims=True)
            counts = (excess > TOLERANCE / (2 * len(start))).sum((0, 1))
            needed = needed + 4 * counts
            later = postponed(needed * len(NODES) * self.breadth)
            count = int(np.where(later, 0, counts).max())
            if not (count and rounds_left) or len(start) + 3 * count > most:
                break
            order = np.argsort(-excess, axis=0)
            worst, rest = order[:count], order[count:]
            first, last = (np.take_along_axis(end, worst, 0) for end in (start, stop))
            cuts = np.where(quarters == 1, last, self.place(first, last, quarters))
            new = [ends.reshape(-1, *start.shape[1:]) for ends in (cuts[:-1], cuts[1:])]
            kept = np.take_along_axis(panels, rest[None], 1)
            panels = np.concatenate([kept, self._panels(*new)], 1)
            start, stop = (
                np.concatenate([np.take_along_axis(old, rest, 0), more])
                for old, more in zip((start, stop), new, strict=True)
            )
        return sums._replace(value=np.where(later, np.nan, sums.value)), rough & ~later
