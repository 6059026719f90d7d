"""The stages that move elements between a tile and an array.

A move covers `rows` runs of `run` elements of an array, and the same number, packed, of a tile.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numba import from_dtype

from numbadist._compiler.jit import scalar_named
from numbadist._compiler.simd import adding, repeating
from numbadist._engine.cpu.stages import Stage
from numbadist._math.elementary import maximum
from numbadist._math.memory import array_at, stack_space
from numbadist._rng.layout import LANES


def gather_stage(stored: np.dtype, used: np.dtype) -> Stage:
    source, target, size = stored.type, used.type, stored.itemsize

    def repeater(width: int) -> Callable[..., int]:
        store, itemsize = repeating(from_dtype(used), width), used.itemsize

        @scalar_named(f"repeat.{stored}.{used}.{width}")
        def repeat(tile: int, address: int, row_stride: int, run: int, rows: int) -> int:
            """A loop over a short run is all overhead, so each run spills into the next.

            Return how many rows have room to do so.
            """
            roomy = maximum(rows - (width - 1) // run, 0)
            for row in range(roomy):
                store(tile + row * run * itemsize, array_at(address + row * row_stride, source)[0])
            return roomy

        return repeat

    by_4, by_8, by_16, by_32 = map(repeater, (4, 8, 16, 32))

    def gather(tile: int, address: int, run: int, stride: int, rows: int, row_stride: int) -> None:
        out, done = array_at(tile, target), 0
        if stride == 0 and 0 < run <= 32:
            known = tile, address, row_stride, run, rows
            if run <= 8:
                done = by_4(*known) if run <= 4 else by_8(*known)
            else:
                done = by_16(*known) if run <= 16 else by_32(*known)
        for row in range(done, rows):
            start = address + row * row_stride
            if stride == size:
                for i in range(run):
                    out[row * run + i] = array_at(start, source)[i]
            elif stride == 0:
                value = array_at(start, source)[0]
                for i in range(run):
                    out[row * run + i] = value
            else:
                for i in range(run):
                    out[row * run + i] = array_at(start + i * stride, source)[0]

    return gather


def locate_stage() -> Stage:
    def locate(tile: int, address: int, run: int, stride: int, rows: int, row_stride: int) -> None:
        for row in range(rows):
            for i in range(run):
                array_at(tile, np.int64)[row * run + i] = address + row * row_stride + i * stride

    return locate


def scatter_stage(stored: np.dtype, used: np.dtype) -> Stage:
    source, target, size = used.type, stored.type, stored.itemsize

    def scatter(tile: int, address: int, run: int, stride: int, rows: int, row_stride: int) -> None:
        values = array_at(tile, source)
        for row in range(rows):
            start = address + row * row_stride
            if stride == size:
                for i in range(run):
                    array_at(start, target)[i] = values[row * run + i]
            else:
                for i in range(run):
                    array_at(start + i * stride, target)[0] = values[row * run + i]

    return scatter


def add_stage(stored: np.dtype, used: np.dtype) -> Stage:
    """Add a tile into a C-contiguous array of totals, whose stride is 0 along summed axes."""
    source, target, scratch = used.type, stored.type, LANES * stored.itemsize
    add_lanes, size = adding(from_dtype(used), from_dtype(stored), LANES), used.itemsize

    def add(tile: int, address: int, run: int, stride: int, rows: int, row_stride: int) -> None:
        values, space = array_at(tile, source), stack_space(scratch)
        lanes = array_at(space, target)
        for row in range(rows):
            totals, start = array_at(address + row * row_stride, target), row * run
            if stride != 0:
                for i in range(run):
                    totals[i] += values[start + i]
                continue
            total, whole = target(0), run & -LANES
            if whole:  # a fixed order of additions that still fills the vectors
                for lane in range(LANES):
                    lanes[lane] = 0
                for i in range(start, start + whole, LANES):
                    add_lanes(space, tile + i * size)
                for lane in range(8):
                    total += (lanes[lane] + lanes[lane + 8]) + (lanes[lane + 16] + lanes[lane + 24])
            for i in range(whole, run):
                total += values[start + i]
            totals[0] += total

    return add
