"""Some rows of a draw, with the very bits that they have in the whole of it.

A `RowRange` knows the size of the whole draw, so each law chooses the same algorithm as for that.
"""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import numpy as np

from numbadist._core.arraymath import working_on
from numbadist._core.distribution import Distribution
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.law import Streams
from numbadist._core.events.pieces import pieces_to_draw
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._rng.keys import AnyKey, Key, KeyTransaction
from numbadist._rng.layout import BLOCK, Call
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.partial_draw import PartialDraw
from numbadist._wrappers.truncated import Truncated

_POOL = 2**20
"""A mixture draws its components about this many numbers at a time."""


def flat_draws(
    d: Univariate, whole: int, call: Call, first: int, size: int, dtype: np.dtype
) -> Array:
    """`size` of a univariate family's `whole` draws, from the start of a row at index `first`."""
    batch = math.prod(d.batch_shape)
    step, inputs = d._sampler((whole // batch, *d.batch_shape), dtype, CPU)
    # A block is computed from its start, so the parameters are turned back to match.
    ahead = first % BLOCK
    period = batch if ahead + size >= 8 * batch else ahead + size

    def turned(value: Any, is_row: bool) -> Any:
        row = np.shape(value)[-1:] if is_row else ()
        if np.size(value) == math.prod(row):
            return value.reshape(row) if isinstance(value, np.ndarray) else value
        flat = np.broadcast_to(value, d.batch_shape + row).reshape(batch, *row)
        if period == batch and not ahead % batch:
            return flat
        return flat.take(np.arange(-ahead, period - ahead) % batch, axis=0)

    inputs = tuple(turned(x, slot.row) for x, slot in zip(inputs, step.inputs, strict=True))
    out = np.empty((-(-(ahead + size) // period), period), dtype)
    CPU.map(step, (*inputs, out), out.shape, (*call[:3], call[3] + first - ahead))
    draws = out.ravel()[ahead : ahead + size]
    if report := getattr(d, "_report_overflow", None):
        report(draws)
    return draws


def sources_of(d: Distribution) -> list[Distribution]:
    """A distribution, those whose draws it is made from, and so on."""
    if not isinstance(d, Wrapper) or isinstance(d, Truncated):
        return [d]
    return [d, *(inner for source in d._sources for inner in sources_of(source))]


def least_rows(d: Distribution) -> int:
    """Vectors are drawn in whole pieces, which have at least this many rows."""
    vectors = [inner for inner in sources_of(d) if isinstance(inner, Multivariate)]
    # A stand-in has an empty axis besides.
    batches = [math.prod(filter(None, family.batch_shape)) for family in vectors]
    return max([BLOCK // math.gcd(BLOCK, batch) for batch in batches], default=1)


def pooled_in_parts(
    source: Distribution, cells: Array, ranks: Array, key: AnyKey, dtype: np.dtype
) -> Array | None:
    """`RowRange.pooled` for a whole draw, or None if the source's rows cannot be found apart."""
    within = sources_of(source)
    apart = [d._draws_in_order and d._divisible for d in within if isinstance(d, Wrapper)]
    if not all(apart) or any(d._overridden for d in within):
        return None
    source._draw((1, *source.batch_shape), rehearsal := KeyTransaction(Key(0)), dtype, None)
    calls, most = [key.claim() for _ in rehearsal.calls], int(ranks.max()) + 1
    tally = np.zeros(math.prod(source.batch_shape), int), most
    return RowRange(calls, (most,), 0, most, tally=tally).pooled(source, cells, ranks, dtype)


@dataclasses.dataclass
class RowRange(PartialDraw):
    calls: list[Call]
    lead: Shape
    """The sample shape of the draw, or of the piece of it that a wrapper makes at once."""
    start: int
    stop: int
    origin: int = 0
    """The row at which that piece begins."""
    continues: bool = False
    tally: tuple[Array, int] | None = None
    """How often each component of a mixture is taken before `start`, and the most in all."""
    used: int = 0
    """How many of the calls have been claimed."""

    def __post_init__(self) -> None:
        self.count = math.prod(self.lead)

    def claim(self, size: int = 0) -> Call:
        self.used += 1
        return self.calls[self.used - 1]

    def draw(self, d: Distribution, shape: Shape, dtype: np.dtype) -> Array:
        dtype, rows = d._checked_dtype(dtype), self.stop - self.start
        if isinstance(d, Wrapper):
            result = self._of_wrapper(d, dtype)
        elif isinstance(d, Multivariate):
            result = self._of_vectors(d, dtype)
        else:
            assert isinstance(d, Univariate)
            each = math.prod(shape + d.batch_shape) // rows
            first = (self.origin + self.start) * each
            result = flat_draws(d, self.count * each, self.claim(), first, rows * each, dtype)
        return result.reshape(shape + d.batch_shape + d.event_shape)

    def _of_vectors(self, d: Multivariate, dtype: np.dtype) -> Array:
        """In the whole draw's own pieces, as the last bits of a matrix product depend on them."""
        d._require_drawable(dtype, 1)
        k0, k1, number, offset = self.claim()
        call = k0, k1, number, offset + self.origin * math.prod(d.batch_shape)
        shape = (self.count, *d.batch_shape)
        pieces = pieces_to_draw(shape, d.event_shape, CPU)
        step = pieces[0][0].stop
        wanted = range(self.start // step, -(-self.stop // step))
        out = np.empty((self.stop - self.start, *d.batch_shape, *d.event_shape), dtype)
        with working_on(CPU):
            for piece in map(pieces.__getitem__, wanted if self.count > 1 else range(len(pieces))):
                rows, *rest = piece
                drawn = d._draw_piece(Streams(call, shape, piece, dtype, CPU), piece)
                low, high = max(rows.start, self.start), min(rows.stop, self.stop)
                place = slice(low - self.start, high - self.start), *rest
                out[place] = drawn[low - rows.start : high - rows.start]
        return out

    def _of_wrapper(self, d: Wrapper, dtype: np.dtype) -> Array:
        d._require_drawable()
        row_ranges = [dataclasses.replace(self)]
        if not self.continues and (starts := d._piece_starts(self.count)):
            first, last = (
                min(n // starts.step, len(starts) - 1) for n in (self.start, self.stop - 1)
            )
            row_ranges = [
                self._piece(begin, self.count if begin == starts[-1] else begin + starts.step)
                for begin in starts[first : last + 1]
            ]
        parts = [row_range._composed(d, dtype) for row_range in row_ranges]
        self.used = row_ranges[0].used
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def _piece(self, begin: int, end: int) -> RowRange:
        start, stop = max(self.start, begin) - begin, min(self.stop, end) - begin
        return RowRange(self.calls, (end - begin,), start, stop, begin, True, self.tally, self.used)

    def _composed(self, d: Wrapper, dtype: np.dtype) -> Array:
        with working_on(CPU):
            return d._finished(d._sample((self.stop - self.start,), self, dtype), dtype)

    def placed(self, each: int) -> Call:
        k0, k1, number, offset = self.claim()
        return k0, k1, number, offset + (self.origin + self.start) * each

    def pooled(self, source: Distribution, cells: Array, ranks: Array, dtype: np.dtype) -> Array:
        assert self.tally is not None
        (before, most), event = self.tally, source.event_shape
        ranks, out = ranks + before[cells], np.empty((len(ranks), *event), dtype)
        step = max(_POOL // math.prod(source.batch_shape + event), 2 * least_rows(source))
        order = np.argsort(groups := ranks // step, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            wanted = ranks[group]
            first, last = int(wanted.min()), int(wanted.max()) + 1
            row_range = RowRange(self.calls, (most,), first, last, used=self.used)
            pool = row_range.draw(source, (last - first,), dtype).reshape(last - first, -1, *event)
            out[group] = pool[wanted - first, cells[group]]
        self.used = row_range.used
        return out
