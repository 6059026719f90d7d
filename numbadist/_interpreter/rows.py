"""The arrays that a scalar function indexes: an operand's rows, and tables of constants."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from numbadist._interpreter.branches import running
from numbadist._interpreter.numbers import Number, cast


class Row:
    """What is left of an array once each element has taken its `place` on the first axes."""

    def __init__(self, array: np.ndarray, place: tuple[Any, ...] = ()) -> None:
        self._array, self._place, self.shape = array, place, array.shape[len(place) :]
        self.size = math.prod(self.shape)

    def _index(self, index: Any) -> tuple[Any, ...]:
        if type(index) is int:
            return (*self._place, index)
        parts = zip(index if type(index) is tuple else (index,), self.shape, strict=False)
        return (*self._place, *[_position(part, length) for part, length in parts])

    def __getitem__(self, index: Any) -> Number | Row:
        running.current.check_the_time()
        if type(index) is slice:
            return Row(self._array[(*[slice(None)] * len(self._place), index)], self._place)
        if len(place := self._index(index)) < self._array.ndim:
            return Row(self._array, place)
        return Number(self._array[place], self._array.dtype.type)

    def __setitem__(self, index: Any, value: Any) -> None:
        array = self._array
        running.current.write(array, self._index(index), cast(value, array.dtype.type).data)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Number | Row]:
        return map(self.__getitem__, range(len(self)))


def _position(index: Number | int, length: int) -> Any:
    if isinstance(index, int):
        return index
    data = cast(index, np.int64).data
    return data % length if data.ndim else data  # that of a dropped element may be anything
