"""What the layers above may ask of a device."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from numbadist._engine.operation import Operation
from numbadist._rng.layout import Call

Shape = tuple[int, ...]
Array: TypeAlias = NDArray[Any]
"""A NumPy array on the CPU, a CuPy array on a GPU."""
Operand: TypeAlias = Array | complex | np.number
"""An array, or one number that stands for every element."""

NO_CALL: Call = (0, 0, 0, 0)


class CudaArray(Protocol):
    """An array on a GPU, from CuPy, Numba, torch or any other library."""

    @property
    def __cuda_array_interface__(self) -> Mapping[str, object]: ...


class StandIn:
    """What takes an array's place, with a device of its own but no values."""

    backend: Backend


class Backend(Protocol):
    name: str

    def empty(self, shape: Shape, dtype: np.dtype) -> Array: ...

    def put(self, array: Array | CudaArray) -> Array:
        """Bring an array to this device. One that is here already is not copied."""

    def records(self, words: Array, dtype: np.dtype) -> Array:
        """View a flat array as one of a structured dtype, for users' own kernels."""

    def selected(self) -> AbstractContextManager[int | None]:
        """While this lasts, array arithmetic runs on this device. Selections may nest.

        It gives the handle of the stream on which that work is queued, if the device has streams.
        """

    def map(
        self,
        operation: Operation,
        operands: tuple[Operand, ...],
        shape: Shape,
        call: Call = NO_CALL,
    ) -> None:
        """Apply an operation. The operands are its inputs, then outputs of the given shape."""

    def sum(
        self,
        operation: Operation,
        inputs: tuple[Operand, ...],
        shape: Shape,
        targets: list[Shape],
        call: Call = NO_CALL,
    ) -> list[Array]:
        """Apply an operation, and sum each output down to its own target shape.

        Sums are kept in double precision, and their order never depends on timing or threads.
        """

    def tally(self, labels: Array, weights: Array, target: Shape) -> Array:
        """Total the weights by label, along the last axis of `target`, skipping other labels.

        Labels and weights are broadcast, and are summed down to the other axes of `target`.
        A label of NaN makes a total of its row NaN, unless its weight is 0.
        """


def total_dtype(dtype: np.dtype) -> np.dtype:
    return np.promote_types(dtype, np.float64)


def wrap_to_int64(whole: Any) -> Any:
    """Python integers modulo 2⁶⁴, as the signed words that kernels take."""
    return (whole + 2**63) % 2**64 - 2**63
