"""Unconstrained coordinates, in which a step of 1 is a large change whatever the data's units."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from numbadist._core.domains import Domain

_NO_BOUND = 1e15


class Axis(NamedTuple):
    """A parameter's open interval.

    Its coordinate is the log of the distance to a finite end, the logit if there are two, and the
    value in multiples of `unit` if there is none.
    """

    low: float = -math.inf
    high: float = math.inf
    unit: float = 1.0

    @classmethod
    def of(cls, domain: Domain) -> Axis:
        """The interval that a domain approximates: (0, inf) for 1e-300 to 1e300."""
        low, high = (
            math.copysign(math.inf, end) if abs(end) > _NO_BOUND else float(round(end))
            for end in (domain.low, domain.high)
        )
        return cls(low, high)

    def moved(self, value: float, step: float) -> float:
        low, high, unit = self
        if step == 0:
            return value
        if low == -math.inf:
            return value + unit * step if high == math.inf else high - (high - value) / np.exp(step)
        below = (value - low) * np.exp(step)
        return low + (
            below if high == math.inf else (high - low) * below / (below + (high - value))
        )

    def step(self, start: float, end: float) -> float:
        """The inverse of `moved`."""
        low, high, unit = self
        if low == -math.inf and high == math.inf:
            return (end - start) / unit
        rise = 0.0 if low == -math.inf else _log_ratio(end - low, start - low, end - start)
        fall = 0.0 if high == math.inf else _log_ratio(high - end, high - start, start - end)
        return rise - fall

    def slope(self, value: float) -> float:
        """The derivative of the parameter in its coordinate."""
        low, high, unit = self
        if low == -math.inf:
            return unit if high == math.inf else high - value
        return (value - low) * (1.0 if high == math.inf else (high - value) / (high - low))


def _log_ratio(new: float, old: float, change: float) -> float:
    return np.log1p(change / old) if abs(change) < 0.5 * old else np.log(new) - np.log(old)
