"""What an engine is asked to compute: a scalar function, and the types of its operands."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from numbadist._compiler.jit import scalar
from numbadist._math.primitives import int64
from numbadist._rng.noise import Source

Numbers = tuple[float, ...]
"""What a scalar function takes or gives for one element."""
Noise = tuple[float, ...]
"""One variate from each of an operation's sources."""

NO_DRAW = -(2**63)
"""NaN for integers."""


@scalar
def defer(noise: Noise, inputs: Numbers) -> tuple[int]:
    """The first pass of a serial job. Only the second may loop, and only it has a stream."""
    return (int64(NO_DRAW),)


class Slot(NamedTuple):
    """One input of a scalar function. A row is the operand's whole last axis, as a 1-D array."""

    dtype: np.dtype
    row: bool = False
    shared: bool = False
    """Long runs of elements have the same row, which a vector then reads only once."""


@dataclass(frozen=True, eq=False)
class Operation:
    """A function of one element, which engines apply across broadcast operands.

    `first(noise, *groups)` gets one tuple of variates and one tuple per group of inputs, and
    returns a tuple of outputs. It should be free of loops and calls, so that it vectorises. If
    there is a `second(stream, noise, *groups)`, it redoes each element whose first output is NaN
    or NO_DRAW, with that element's side stream.

    An operand is an array of any numeric dtype and layout, or a Python number. A number gets a
    kernel of its own, in which all that depends on numbers alone is hoisted out of the loop.
    A row operand must have its slot's dtype and a contiguous last axis.
    """

    name: str
    """Names the kernel in the disk cache, so it must tell apart all operations that differ."""
    groups: tuple[tuple[Slot, ...], ...]
    outputs: tuple[np.dtype, ...]
    first: Callable[..., tuple[complex, ...]]
    second: Callable[..., tuple[complex, ...]] | None = None
    noise: tuple[Source, ...] = ()
    attempt: Callable[..., tuple[tuple[complex, ...], bool]] | None = None
    """One turn of a `second` that is a loop of attempts, for an engine that takes them in vectors.

    `attempt(stream, turn, noise, *groups)` returns the one output, and whether that is final.
    """
    loops: bool = False
    """A pass has loops that write only to an element's own rows, so it can run in lockstep."""
    long: bool = False
    """`first` fills the core with one vector in flight, and more would only be slow to compile."""

    @property
    def inputs(self) -> tuple[Slot, ...]:
        return sum(self.groups, ())


@scalar
def _same(noise: Noise, inputs: Numbers) -> Numbers:
    return inputs


@functools.cache
def identity(dtype: np.dtype) -> Operation:
    """It returns its input, so an engine only casts or sums the operand."""
    return Operation(f"identity.{dtype}", ((Slot(dtype),),), (dtype,), _same)
