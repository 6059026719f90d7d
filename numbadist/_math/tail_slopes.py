"""Derivatives of a log tail."""

from numbadist._compiler.jit import scalar
from numbadist._math.elementary import exp
from numbadist._math.primitives import where
from numbadist._math.tail import Tail, tail_probability


@scalar
def log_tail_slope(tail: Tail, log_ratio: float) -> float:
    """The derivative in a variable, from the log of the tail's ratio to that variable's density."""
    return where(tail[2], -1.0, 1.0) * exp(-log_ratio)


@scalar
def carried_to(tail: Tail, upper: bool) -> float:
    """What turns a derivative of this log tail into one of the upper log tail, or the lower."""
    probability = tail_probability(tail, tail[2])
    return where(tail[2] == upper, 1.0, -probability / (1.0 - probability))
