"""How a multivariate family declares its mathematics."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from numbadist._core.domains import F32, F64
from numbadist._core.events.pieces import Piece, cut, shape_of
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._rng.layout import Call

_RANGES: dict[np.dtype, tuple[float, float]] = {
    dtype: (float(np.finfo(dtype).smallest_subnormal), float(np.finfo(dtype).max))
    for dtype in (F32, F64)
}


class Rule(NamedTuple):
    """What a parameter must be, beyond lying in its domain."""

    name: str
    text: str
    """Completes "must be ..."."""
    holds: Array
    """A bool for each of the parameter's numbers, or for each of its vectors or matrices."""


def holds_throughout(flags: Array) -> bool:
    """`flags.all()`, which would take microseconds for the one flag of a single law."""
    return bool(flags.item() if flags.size == 1 else flags.all())


class Outer(NamedTuple):
    """The matrix left·rightᵀ + offset for each event. Summing these never forms them."""

    left: Array
    right: Array
    offset: Array | None = None
    lower: bool = False
    """Only the lower triangle counts."""


class Streams:
    """The randomness for one piece of a draw. Its positive numbers run from `least` to `most`."""

    def __init__(
        self,
        call: Call,
        shape: Shape,
        piece: Piece,
        dtype: np.dtype,
        backend: Backend,
        out: Array | None = None,
    ) -> None:
        self.shape, self.backend = shape_of(piece), backend
        self.least, self.most = _RANGES.get(dtype, (0.0, math.inf))
        self.precision = F32 if dtype == F32 else F64
        self.events = math.prod(shape)
        """How many events the whole draw has."""
        self._first = 0
        for part, length in zip(piece, shape, strict=True):
            self._first = self._first * length + part.start
        self._call, self._stages, self._out = call, 0, out

    def result(self, event: Shape, dtype: np.dtype) -> Array:
        """Room for the finished draws, which is their last place if a kernel can write there."""
        out = self._out
        if out is not None and out.dtype == dtype and out.flags.c_contiguous:
            return out
        return self.backend.empty(self.shape + event, dtype)

    def next_call(self, width: int) -> Call:
        """Fresh streams for `width` elements of each event, far from those of any other stage."""
        k0, k1, number, start = self._call
        stage, self._stages = self._stages, self._stages + 1
        return k0, k1, number, (stage << 48) + (start + self._first) * width

    def rewind(self) -> None:
        """Let the next stage draw from the streams of the last one again."""
        self._stages -= 1


class constant:
    """A property that depends on the parameters alone, and so is computed once for all pieces."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute, self._name = compute, compute.__name__

    def __get__(self, law: Any, owner: type) -> Any:
        if law is None:
            return self
        if law._whole is None:
            with law.backend.selected(), np.errstate(all="ignore"):
                value = self._compute(law)
        else:
            value = law._own_part(getattr(law._whole, self._name))
        vars(law)[self._name] = value
        return value


class EventLaw:
    """The formulas of a family, on float64 arrays that may be on any device.

    Each parameter is an attribute. Parameters and constants have the same number of batch axes, at
    least one, and then their own event axes. Formulas may assume valid parameters and values in the
    support: any other result is discarded, so they need only end and stay within their arrays.

    A family adds those of `mean`, `variance`, `stddev`, `mode`, `entropy`, `grad_entropy` and
    `cdf(x)` that it has.
    """

    _whole: EventLaw | None = None
    longest_scan: ClassVar[int] = 0
    """Up to this size of an event's last axis, `scan` serves where only densities are wanted."""

    def __init__(self, params: dict[str, Array], axes: int, event: Shape, backend: Backend) -> None:
        self.given, self.axes, self.event, self.backend = params, axes, event, backend
        self.size = event[-1]
        self.is_single = {p.shape[:axes] for p in params.values()} == {(1,) * axes}
        vars(self).update(params)

    def on(self, piece: Piece, backend: Backend) -> Self:
        """The law of one piece of an array of events."""
        if backend is self.backend and self.is_single:
            return self
        part = object.__new__(type(self))
        part._whole, part._piece, part.axes, part.backend = self, piece, self.axes, backend
        params = {name: part._own_part(value) for name, value in self.given.items()}
        EventLaw.__init__(part, params, self.axes, self.event, backend)
        return part

    _piece: Piece

    def _own_part(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._own_part, value))
        if isinstance(value, float | int):
            return value
        return self.backend.put(cut(value, self.axes, self._piece))

    @property
    def way(self) -> str:
        """The name of the last parameter, which is the alternative that was given, if any."""
        return list(self.given)[-1]

    @property
    def positions(self) -> Array:
        """0, 1, … along an event's last axis."""
        return self.backend.put(np.arange(float(self.size)))

    @property
    def identity(self) -> Array:
        return self.backend.put(np.eye(self.size))

    def rules(self) -> Iterator[Rule]:
        return iter(())

    def draw(self, streams: Streams) -> Array:
        raise NotImplementedError

    def read(self, x: Array) -> tuple[Array, Any]:
        """For each event 1 in the support, 0 outside or NaN; and the point that formulas get."""
        raise NotImplementedError

    def log_prob(self, point: Any) -> Array:
        raise NotImplementedError

    def scan(self, x: Array, out: Array | None) -> Array:
        """`read` and `log_prob` in one kernel, which gives -inf outside the support."""
        raise NotImplementedError

    def partials(self, point: Any) -> dict[str, Array | Outer]:
        """The derivatives of `log_prob` in the real parameters."""
        return {}

    def grad_x(self, point: Any) -> Array:
        """The derivative of `log_prob` in x, for a continuous law."""
        raise NotImplementedError

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        """The derivatives of each event's upstream·draw. It uses `streams` just as `draw` does."""
        raise NotImplementedError

    def carried(self, name: str, total: Array) -> Array:
        """A last linear step of the pullback, which is cheaper after the sum over events."""
        return total
