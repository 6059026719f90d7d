"""Packed dropout masks, and choice among the true entries of a mask."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arrays import as_array, broadcast, checked_out
from numbadist._core.domains import I64
from numbadist._core.operands import require_on
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import Device, Out, backend_named, backend_of
from numbadist._rng.keys import Key
from numbadist._rng.layout import BLOCK
from numbadist.random._orders import shuffle_rows

_BOOL, _BYTE = np.dtype(np.bool_), np.dtype(np.uint8)
_PIECE = 1024 * BLOCK


def packed_mask(law: Univariate, shape: Shape, key: Key, out: Out) -> Array:
    """With one probability the mask is drawn in pieces, so it is never whole and unpacked."""
    owner, size, backend = law._form.owner, math.prod(shape), law._backend
    if broadcast(law._batch_shape, shape, f"{owner}: shape") != shape:
        raise ValueError(f"{owner}: keep_prob of shape {law._batch_shape} exceeds shape {shape}")
    length = -(-size // 8)
    packed = backend.empty((length,), _BYTE) if out is None else checked_out(out, owner)
    if packed.shape != (length,) or packed.dtype != _BYTE:
        raise ValueError(f"{owner}: out must be {length} values of uint8")
    backend = backend_of(packed) if backend is CPU else backend
    require_on(backend, packed)
    piece = size if law._batch_shape else min(size, _PIECE)
    bits = backend.empty((piece,), _BOOL)
    step, inputs = law._sampler(shape, _BOOL, backend)
    k0, k1, number, _ = key.claim()
    for start in range(0, size, piece or 1):
        part = bits.reshape(shape) if law._batch_shape else bits[: size - start]
        backend.map(step, (*inputs, part), part.shape, (k0, k1, number, start))
        with backend.selected():
            packed[start // 8 : (start + piece + 7) // 8] = np.packbits(part)
    return packed if out is None else out  # type: ignore[return-value]


def choose(mask: ArrayLike, count: int, key: Key, device: Device) -> tuple[Array, Array]:
    """The first `count` steps of a Fisher-Yates shuffle of the true entries."""
    array, _ = as_array(mask, "Generator.choice_with_mask: mask")
    if array.dtype.kind != "b":
        raise TypeError(f"Generator.choice_with_mask: mask must be bool, got {array.dtype}")
    backend = backend_of(array) if device is None else backend_named(device)
    index, valid = backend.empty((count, array.ndim), I64), backend.empty((count,), _BOOL)
    with backend.selected():
        entries = np.flatnonzero(backend.put(array)).astype(I64, copy=False)
        found = min(count, entries.size)
        shuffle_rows(entries, key, backend, found)
        index[found:], valid[:found], valid[found:] = 0, True, False
        chosen = entries[:found]
        for axis in reversed(range(array.ndim if found else 0)):
            chosen, index[:found, axis] = chosen // array.shape[axis], chosen % array.shape[axis]
    return index, valid
