"""Cut a draw into slabs, each a run of its flat index, from which any chunks can be made."""

from __future__ import annotations

import itertools
import math

from numbadist._engine.backend import Shape
from numbadist._lazy.graphs import Chunks

FEWEST, USUAL = 2**17, 2**20
"""A slab of fewer numbers would waste too much on its ends. None need be smaller than usual."""


def slab_chunks(shape: Shape, wanted: Chunks, least: int, most: int) -> Chunks:
    """Slabs of about `least` to `most` elements, cut where the wanted chunks are if possible."""
    if not shape:
        return ()
    most = max(most, least)
    axis = next(i for i in range(len(shape)) if math.prod(shape[i + 1 :]) <= most)
    inner = math.prod(shape[axis + 1 :])
    cuts, last = [], 0
    for end in itertools.accumulate(wanted[axis]):
        if (end - last) * inner >= least or last < end == shape[axis]:
            count = max((end - last) // (most // inner), 1)
            cuts += [(end - last + i) // count for i in range(count)]
            last = end
    return (*((1,) * n for n in shape[:axis]), tuple(cuts), *((n,) for n in shape[axis + 1 :]))


def flat_index(index: tuple[int, ...], shape: Shape) -> int:
    flat = 0
    for place, length in zip(index, shape, strict=True):
        flat = flat * length + place
    return flat
