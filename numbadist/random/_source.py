"""What the groups of `Generator` methods share."""

from __future__ import annotations

import operator
from typing import SupportsIndex

from numpy.typing import DTypeLike

from numbadist._core.arrays import ShapeLike, as_shape, broadcast, checked_out
from numbadist._core.distribution import Distribution, Draws
from numbadist._engine.devices import Device, Out
from numbadist._masked import refuse_masks
from numbadist._rng.keys import Key

Size = ShapeLike | None
DType = DTypeLike | None


class Source:
    __slots__ = ("_key",)
    _key: Key

    def _draw(self, law: Distribution, size: Size, dtype: DType, out: Out, device: Device) -> Draws:
        """NumPy's rule: `size` is the whole shape, and the parameters must broadcast to it."""
        owner, shape = law._owner, law._batch_shape
        target = None if out is None else checked_out(out, owner)
        if size is not None:
            shape = (size,) if type(size) is int and size >= 0 else as_shape(size, "size")
        elif target is not None:
            shape = target.shape
        if broadcast(law._batch_shape, shape, f"{owner}: size") != shape:
            raise ValueError(f"{owner}: parameters of shape {law._batch_shape} exceed size {shape}")
        drawn = law._draw(shape, self._key, dtype, device, target)
        return drawn if out is None else out  # type: ignore[return-value]


def as_count(n: SupportsIndex, what: str) -> int:
    refuse_masks(n, what)
    try:
        count = operator.index(n)
    except TypeError:
        raise TypeError(f"{what} must be an int, got {n!r}") from None
    if count < 0:
        raise ValueError(f"{what} must not be negative, got {count}")
    return count
