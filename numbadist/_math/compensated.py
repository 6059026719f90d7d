"""Long sums that keep what each rounding loses."""

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import exact_difference
from numbadist._math.primitives import where

Running = tuple[float, float]
"""A sum, and what its roundings have lost."""


@scalar
def plus(running: Running, term: float) -> Running:
    rounded, lost = exact_difference(running[0], -np.float64(term))
    return rounded, running[1] + lost


@scalar
def settled(running: Running) -> float:
    """The corrected sum. The correction of an infinite sum is NaN, and is left out."""
    return running[0] + where(running[1] == running[1], running[1], 0.0)
