"""Unconstrained coordinates for numbers that each lie in an open interval."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

Formula = Callable[[], np.ndarray]


class Axes:
    """An interval for each entry along the last axis of an array.

    An entry's coordinate is the log of its distance to a finite end, its logit if there are two,
    and the entry itself if there is none.
    """

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        self.low, self.high = np.asarray(low, float), np.asarray(high, float)
        has_low, has_high = self.low > -np.inf, self.high < np.inf
        self.bounded = has_low | has_high
        self._end = np.where(has_low, self.low, self.high)
        self._side = np.where(has_low, 1.0, -1.0)
        kinds = ~self.bounded, has_low ^ has_high, has_low & has_high
        self._kinds = [(place, mask) for place, mask in enumerate(kinds) if mask.any()]

    def __getitem__(self, entries: np.ndarray) -> Axes:
        return Axes(self.low[entries], self.high[entries])

    def _chosen(self, *formulas: Formula) -> np.ndarray:
        """The formula of each entry's kind of interval: a line, a ray or a segment."""
        (first, _), *others = self._kinds or [(0, self.bounded)]
        result = formulas[first]()
        for place, mask in others:
            result = np.where(mask, formulas[place](), result)
        return result

    def at(self, coordinates: np.ndarray) -> np.ndarray:
        """The entries that have these coordinates."""
        u, low, high, side = coordinates, self.low, self.high, self._side
        return self._chosen(
            lambda: u,
            lambda: self._end + side * np.exp(side * u),
            lambda: low + (high - low) / (1 + np.exp(-u)),
        )

    def coordinates(self, x: np.ndarray) -> np.ndarray:
        """The inverse of `at`."""
        return self._chosen(
            lambda: x,
            lambda: self._side * np.log(self._side * (x - self._end)),
            lambda: np.log((x - self.low) / (self.high - x)),
        )

    def slopes(self, x: np.ndarray) -> np.ndarray:
        """The derivative of each entry in its coordinate."""
        return self._chosen(
            lambda: np.ones_like(x),
            lambda: abs(x - self._end),
            lambda: (x - self.low) * ((self.high - x) / (self.high - self.low)),
        )

    def moved(self, x: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """`at(coordinates(x) + steps)`, with no digit of x lost on the way."""

        def on_a_segment() -> np.ndarray:
            gain = (x - self.low) * np.expm1(steps)
            return x + gain * ((self.high - x) / (self.high - self.low + gain))

        return self._chosen(
            lambda: x + steps,
            lambda: x + (x - self._end) * np.expm1(self._side * steps),
            on_a_segment,
        )

    def steps(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The inverse of `moved`."""
        change = end - start
        return self._chosen(
            lambda: change,
            lambda: self._side * np.log1p(change / (start - self._end)),
            lambda: np.log1p(change / (start - self.low)) - np.log1p(change / (start - self.high)),
        )

    def at_an_end(self, x: np.ndarray) -> np.ndarray:
        return (x == self.low) | (x == self.high)

    def inside(self, x: np.ndarray) -> np.ndarray:
        """x, with any entry at an end moved a little way in, from where a search can leave."""
        if not self.at_an_end(x).any():
            return x
        near = self.at(np.where(x == self.low, -4.0, 4.0))
        return np.where(self.at_an_end(x), near, x)
