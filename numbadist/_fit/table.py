"""How the caller's arrays lie: which axis of x has the rows, and which have the series.

Within a fit the rows come first, and the series of a batch follow along one axis.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from numbadist._engine.backend import Shape


class Table(NamedTuple):
    owner: str
    shape: Shape
    """That of x, without the axes of a vector or a matrix."""
    axis: int

    @classmethod
    def of(cls, owner: str, shape: Shape, event_axes: int, axis: int | None) -> Table:
        lead = shape[: max(len(shape) - event_axes, 0)]
        if axis is None and len(lead) != 1 and 0 not in shape:
            wanted = f"({', '.join(['rows'] + ['size'] * event_axes)}{',' * (not event_axes)})"
            hint = "; give axis= to fit each slice" if len(lead) > 1 else ""
            raise ValueError(f"{owner}: x must have shape {wanted}, got {shape}{hint}")
        place = (
            0 if axis is None else np.lib.array_utils.normalize_axis_index(axis, len(shape), owner)
        )
        if 0 in shape[len(lead) :] or (0 in shape and (axis is None or len(lead) == 1)):
            raise ValueError(f"{owner}: x is empty")
        if place >= len(lead):
            raise ValueError(f"{owner}: axis {axis} of x, of shape {shape}, lies within one value")
        return cls(owner, lead, place)

    @property
    def rows(self) -> int:
        return self.shape[self.axis]

    @property
    def slices(self) -> Shape:
        """The shape of the batch, as the caller sees it."""
        return self.shape[: self.axis] + self.shape[self.axis + 1 :]

    @property
    def batch(self) -> Shape:
        return (math.prod(self.slices),) if self.slices else ()

    def placed(self, value: Any, name: str, own: int = 0, is_parameter: bool = False) -> Any:
        """An array with an axis for each of x's, unless it has none but its `own` last ones.

        It may broadcast against x, lie along the rows, or have the shape of the batch. The last is
        the likelier for a parameter, and the one before it for anything else.
        """
        shape = np.shape(value)
        lead, ending = shape[: max(len(shape) - own, 0)], shape[max(len(shape) - own, 0) :]
        if not lead:
            return value
        count, axis = len(self.shape), self.axis
        if count == 1 and lead != self.shape:
            wanted = f"have shape {ending} or {self.shape + ending}, got {shape}"
            told = (
                f"must {wanted}"
                if is_parameter
                else f"has shape {shape}, but x has {self.rows} rows"
            )
            raise ValueError(f"{self.owner}: {name} {told}")
        padded = (1,) * (count - 1 - len(lead)) + lead
        by_slice = padded[:axis] + (1,) + padded[axis:]
        by_row = (1,) * axis + lead + (1,) * (count - 1 - axis)
        likelier, other = (by_slice, by_row) if is_parameter else (by_row, by_slice)
        readings = set(filter(self._fits, [(1,) * (count - len(lead)) + lead, likelier]))
        readings = readings or set(filter(self._fits, [other]))
        if len(readings) != 1:
            fault = "could lie along more than one axis of" if readings else "does not match"
            raise ValueError(
                f"{self.owner}: {name} has shape {shape}, which {fault} x's {self.shape}: give it "
                "an axis for each of x's, of that length or of 1"
            )
        return value.reshape(readings.pop() + ending)

    def _fits(self, shape: Shape) -> bool:
        pairs = zip(shape, self.shape, strict=False)
        return len(shape) == len(self.shape) and all(own in (1, full) for own, full in pairs)

    def varies_by_row(self, placed: Any, own: int) -> bool:
        return np.ndim(placed) > own and (not self.slices or placed.shape[self.axis] > 1)

    def without_rows(self, placed: Any, own: int) -> Any:
        """A parameter without the axis of the rows, unless it varies along that."""
        is_kept = np.ndim(placed) <= own or self.varies_by_row(placed, own)
        return placed if is_kept else placed.squeeze(self.axis)

    def flattened(self, placed: Any, own: int = 0) -> np.ndarray:
        """Of shape (rows, *batch, *own axes)."""
        ending = np.shape(placed)[np.ndim(placed) - own :]
        whole = np.broadcast_to(placed, self.shape + ending)
        return np.moveaxis(whole, self.axis, 0).reshape(self.rows, *self.batch, *ending)

    def by_series(self, placed: Any, own: int) -> Any:
        """For a parameter that does not vary by row. A shared one is left as it is."""
        if np.ndim(placed) <= own:
            return placed
        ending = placed.shape[placed.ndim - own :]
        return np.broadcast_to(placed.squeeze(self.axis), self.slices + ending).reshape(
            self.batch + ending
        )

    def indices(self, series: np.ndarray) -> np.ndarray:
        """Where some series lie in the caller's batch, with a column for each of its axes."""
        return np.transpose(np.unravel_index(series, self.slices))

    def unflattened(self, by_series: Any) -> Any:
        """A result for each series, in the shape of the caller's batch."""
        if not self.slices:
            return by_series
        return by_series.reshape(self.slices + by_series.shape[1:])
