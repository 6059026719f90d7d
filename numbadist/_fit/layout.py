"""The free parameters of each series as one vector of entries."""

from __future__ import annotations

import itertools
import math

import numpy as np

from numbadist._fit.coordinates import Axes
from numbadist._fit.problem import Problem
from numbadist._fit.sample import Params
from numbadist._fit.shapes import Elementwise


class Layout:
    """Entries have the shape (series, size), where one series is a batch of one."""

    def __init__(self, problem: Problem, params: Params) -> None:
        self.is_batch = bool(problem.batch)
        self.freedoms = {key: _freedom(problem, key, params[key]) for key in problem.free}
        bounds = [0, *itertools.accumulate(own.size for own in self.freedoms.values())]
        self.size = bounds[-1]
        self.spans = dict(zip(self.freedoms, map(slice, bounds, bounds[1:]), strict=True))
        self.axes = Axes(
            np.concatenate([[], *(own.axes.low for own in self.freedoms.values())]),
            np.concatenate([[], *(own.axes.high for own in self.freedoms.values())]),
        )
        self.keys = [key for key, own in self.freedoms.items() for _ in range(own.size)]
        """That of each entry."""
        self._numbers = not (self.is_batch or any(own.shape for own in self.freedoms.values()))
        """Python's numbers have the shortest way to a kernel."""

    def entries(self, params: Params) -> np.ndarray:
        parts = [own.entries(np.asarray(params[key], float)) for key, own in self.freedoms.items()]
        return np.atleast_2d(np.concatenate(parts, -1))

    def params(self, entries: np.ndarray) -> Params:
        if self._numbers:
            return dict(zip(self.keys, entries[0].tolist(), strict=True))
        own = entries if self.is_batch else entries[0]
        found = {
            key: self.freedoms[key].value(own[..., at].copy()) for key, at in self.spans.items()
        }
        return {key: value if value.ndim else float(value) for key, value in found.items()}

    def pulled(self, entries: np.ndarray, gradient: Params) -> np.ndarray:
        """A gradient in the entries. It may have a first axis for rows."""
        if self._numbers:
            return np.array([gradient[key] for key in self.keys]).T[..., None, :]
        own = entries if self.is_batch else entries[0]
        parts = [
            self.freedoms[key].pulled(own[..., at], np.asarray(gradient[key]))
            for key, at in self.spans.items()
        ]
        whole = np.concatenate(parts, -1)
        return whole if self.is_batch else whole[..., None, :]

    def pushed(self, entries: np.ndarray, moves: np.ndarray) -> dict[str, np.ndarray]:
        """How each raveled parameter changes, to first order, with each column of `moves`."""
        changes = {}
        for key, at in self.spans.items():
            own = self.freedoms[key]
            if type(own) is Elementwise:
                changes[key] = moves[:, at]
                continue
            count = math.prod(own.shape)
            picks = np.eye(count).reshape(count, 1, *own.shape)
            picks = np.broadcast_to(picks, (count, len(entries), *own.shape))
            jacobian = np.nan_to_num(own.pulled(entries[:, at], picks), posinf=0.0, neginf=0.0)
            changes[key] = np.moveaxis(jacobian, 0, 1) @ moves[:, at]
        return changes

    def name(self, entry: int) -> str:
        key = self.keys[entry]
        return self.freedoms[key].name(key, entry - self.spans[key].start)


def _freedom(problem: Problem, key: str, value: np.ndarray) -> Elementwise:
    if key in problem.regressions:
        return Elementwise(value.shape[-2:])
    return problem.leaf(key).freedom(value)
