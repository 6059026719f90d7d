"""Tell a kernel where its operands lie: some of it when it is compiled, the rest at each launch.

A launch passes one frame of 64-bit words:

- the number of elements, the number of threads, and the four words of the call;
- a word for each operand, which is an array's address or a number's bits;
- for each axis but the outermost, innermost first, minus its length, then the length's
  `reciprocal`;
- for each array, its stride along each axis on which it moves, in the layout's `unit`;
- the length of each row.
"""

from __future__ import annotations

import ctypes
import functools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from numbadist._engine.backend import Shape
from numbadist._engine.operation import Slot

HEADER_WORDS, WORDS_PER_DIVISION = 6, 3

Geometry = tuple[np.dtype, Shape, Shape] | None
"""An array's dtype, shape and strides, or None for a number."""


class Access(NamedTuple):
    dtype: str | None
    """None for a number."""
    axes: tuple[int, ...] | None = None
    """The axes on which it moves. None if it runs straight through the flat index."""
    row: bool = False

    def __str__(self) -> str:
        if self.axes is None:
            return self.dtype or "n"
        return "_".join([f"{self.dtype}_on", *map(str, self.axes)])


class Layout(NamedTuple):
    """What a kernel knows of its operands when it is compiled."""

    accesses: tuple[Access, ...]
    divisions: int = 0
    """How many it takes to split the flat index into positions, which all operands share."""
    bits: int = 64
    """The width of that arithmetic, and of offsets."""

    def unit(self, itemsize: int) -> int:
        """The bytes in one step of an offset. In 32 bits it counts entries, to reach further."""
        return itemsize if self.bits == 32 else 1

    def __str__(self) -> str:
        return ".".join([*map(str, self.accesses), f"{self.divisions}x{self.bits}"])


def reciprocal(divisor: int, bits: int) -> tuple[int, int]:
    """The (m, s) with n // divisor = n·m >> (bits + s) for all n < 2^(bits - 1).

    The divisor is at least 2, and m fits in `bits` bits (Granlund and Montgomery, 1994).
    """
    shift = (divisor - 1).bit_length() - 1
    return -(-(2 ** (bits + shift)) // divisor), shift


def lay_out(
    geometries: Sequence[Geometry], slots: Sequence[Slot], shape: Shape, order: Sequence[int]
) -> tuple[Layout, tuple[int, ...]]:
    """The layout of operands broadcast to `shape`, and the words that end their frame.

    The flat index runs over the axes in `order`, outermost first.
    """
    pairs = list(zip(geometries, slots, strict=True))
    lengths, strides = _merged([_strides(*pair, shape) for pair in pairs], shape, order)
    spans = [math.prod(lengths[:axis]) for axis in range(len(lengths))]
    accesses, steps, narrow = [], [], math.prod(shape) <= 2**30
    row_words: list[int] = []
    for (geometry, slot), own in zip(pairs, strides, strict=True):
        if geometry is None:
            accesses.append(Access(None))
            continue
        dtype, own_shape, _ = geometry
        name = "uint8" if dtype.kind == "b" else dtype.name
        if not slot.row and own == [span * dtype.itemsize for span in spans]:
            accesses.append(Access(name))
            continue
        accesses.append(Access(name, tuple(a for a, stride in enumerate(own) if stride), slot.row))
        steps += [(stride, dtype.itemsize) for stride in own if stride]
        reach = sum(abs(stride) * length for stride, length in zip(own, lengths, strict=True))
        narrow &= reach < 2**31 * dtype.itemsize and not any(s % dtype.itemsize for s in own)
        row_words += own_shape[-1:] * slot.row
    if not steps:
        return Layout(tuple(accesses)), tuple(row_words)
    layout = Layout(tuple(accesses), len(lengths) - 1, 32 if narrow else 64)
    words = [word for n in lengths[:-1] for word in (-n, *reciprocal(n, layout.bits))]
    words += [stride // layout.unit(itemsize) for stride, itemsize in steps]
    return layout, (*map(_wrapped, words), *row_words)


def _strides(geometry: Geometry, slot: Slot, shape: Shape) -> list[int]:
    """An operand's strides along the axes of `shape`."""
    if geometry is None:
        return [0] * len(shape)
    _, lengths, strides = geometry
    own = list(zip(lengths, strides, strict=True))[: len(lengths) - slot.row]
    return [0] * (len(shape) - len(own)) + [0 if n == 1 else stride for n, stride in own]


def _merged(
    strides: list[list[int]], shape: Shape, order: Sequence[int]
) -> tuple[list[int], list[list[int]]]:
    """The fewest axes that serve every operand, innermost first: their lengths, and its strides."""
    lengths: list[int] = []
    merged: list[list[int]] = [[] for _ in strides]
    pairs = list(zip(merged, strides, strict=True))
    for axis in (axis for axis in reversed(order) if shape[axis] > 1 and 0 not in shape):
        if lengths and all(own[axis] == kept[-1] * lengths[-1] for kept, own in pairs):
            lengths[-1] *= shape[axis]
        else:
            lengths.append(shape[axis])
            for kept, own in pairs:
                kept.append(own[axis])
    return lengths, merged


def _wrapped(whole: int) -> int:
    return whole % 2**64


def _bits(kind: type[ctypes.c_float | ctypes.c_double], number: float) -> int:
    return int.from_bytes(kind(number), sys.byteorder)


def _address(array: Any) -> int:
    try:
        return array.data.ptr  # CuPy's own, which is many times quicker than the protocol
    except AttributeError:
        return array.__cuda_array_interface__["data"][0]


def word_maker(geometry: Geometry, slot: Slot) -> Callable[[Any], int]:
    """The function from an operand to its own word of the frame."""
    if geometry is not None:
        return _address
    if slot.dtype.kind in "iu":
        return _wrapped
    return functools.partial(_bits, ctypes.c_float if slot.dtype.itemsize == 4 else ctypes.c_double)
