"""How a multivariate family offers itself to users' compiled code, as one law with no batch.

Each function takes the family's fields last. Invalid parameters make all of those NaN. A function
of a value gets a contiguous float64 array of the right shape.
"""

from __future__ import annotations

from typing import NamedTuple

from numba import types

from numbadist._compiler.jit import scalar
from numbadist._core.law import Function
from numbadist._math.primitives import NAN, where

VECTOR_TYPE, MATRIX_TYPE = types.float64[::1], types.float64[:, ::1]


@scalar
def known(inside: float, witness: float) -> float:
    """Whether a value is in the support, or NaN if a field shows that the law is invalid."""
    return where(witness == witness, inside, NAN)


class Compiled(NamedTuple):
    fields: dict[str, types.Type]
    """By the attributes of the family's `EventLaw` that they mirror. The first has an event's
    shape, or is a vector as long as each side of a square one."""
    event_axes: int
    builders: dict[str, Function]
    """From the parameters to the fields, by the name of the last parameter."""
    sample: Function
    """Takes a stream, and the least positive number of the draw's dtype."""
    log_prob: Function
    likelihoods: dict[str, Function]
    """From a stack of events and a weight for each to the log-likelihood and a tuple of its
    gradients, by the name of the last parameter."""
    grad_x: Function | None
    entropy: Function | None
    properties: dict[str, Function | int]
    """Each is a function, or the position of a field."""


COMPILED: dict[str, Compiled] = {}
"""By the name of the law."""
