"""`Generator.resample`: indices in proportion to weights, as a particle filter needs them."""

from __future__ import annotations

from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numbadist._compiler.jit import Known, scalar
from numbadist._core.arraymath import home, working_on
from numbadist._core.arrays import as_array
from numbadist._core.domains import F64, I64
from numbadist._core.nested import fault
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import to_host
from numbadist._engine.operation import NO_DRAW, Noise, Operation, Slot
from numbadist._families.discrete.categorical import Categorical
from numbadist._math.primitives import int64
from numbadist._rng.keys import Key
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.resampling import pick_by_strata, pick_systematically
from numbadist.random import _forms
from numbadist.random._source import Source, as_count

Method: TypeAlias = Literal["systematic", "stratified", "residual", "multinomial"]
_OWNER = "Generator.resample"
_ROUNDING = 2.0**-47
"""An expected count within this fraction below a whole number is that number, as n·(1/n) is 1."""


class ResamplingMethods(Source):
    __slots__ = ()

    def resample(
        self,
        weights: ArrayLike,
        size: int | None = None,
        *,
        method: Method = "systematic",
        log: bool = False,
    ) -> NDArray[np.int64]:
        """`size` indices, by default one for each weight, in proportion to `weights`.

        The weights need not sum to 1, and with `log` they are logarithms. A weight of 0 is never
        picked. "multinomial" gives independent draws. The other methods, which Douc, Cappé and
        Moulines (2005) compare, give rising indices whose counts vary less.

        >>> from numbadist import default_rng
        >>> default_rng(0).resample([1.0, 0.0, 3.0], 8)
        array([0, 0, 2, 2, 2, 2, 2, 2])
        """
        if not (isinstance(method, str) and method in get_args(Method)):
            raise ValueError(f"{_OWNER}: method must be one of {get_args(Method)}, got {method!r}")
        if not isinstance(log, bool | np.bool_):
            raise TypeError(f"{_OWNER}: log must be True or False, got {log!r}")
        given = as_array(weights, f"{_OWNER}: weights")[0]
        with working_on(CPU):
            plain = _checked(to_host(given), bool(log))
            out = np.empty(plain.size if size is None else as_count(size, "size"), I64)
            _METHODS[method](plain, self._key, out)
        return home(given).put(out)


def _checked(given: Array, log: bool) -> Array:
    """Valid weights, as contiguous doubles."""
    if given.ndim != 1 or not given.size:
        raise ValueError(f"{_OWNER}: weights must be a vector with entries, got shape {given.shape}")
    weights, zero = np.require(given, F64, "CA"), -np.inf if log else 0.0
    greatest = weights.max()
    if not (greatest < np.inf and (log or weights.min() >= 0)):
        rule = "log weights must be below inf" if log else "weights must be finite and at least 0"
        good = (weights >= zero) & (weights < np.inf)
        raise ValueError(fault(f"{_OWNER}: {rule}", good, weights=weights))
    if greatest == zero:
        raise ValueError(f"{_OWNER}: some weight must be positive")
    if not log:
        return weights
    relative = weights - greatest
    return np.exp(relative, out=relative)


@scalar
def _defer(noise: Noise, inputs: Known) -> tuple[int]:
    return (int64(NO_DRAW),)


@scalar
def _with_one_offset(stream: Stream, noise: Noise, inputs: tuple[Array, Array]) -> tuple[int]:
    return (int64(pick_systematically(stream, inputs[0], inputs[1])),)


@scalar
def _with_offsets(stream: Stream, noise: Noise, inputs: tuple[Array, Array, Array]) -> tuple[int]:
    return (int64(pick_by_strata(inputs[0], inputs[1], inputs[2])),)


# Each is one serial job, which only a second pass may be.
_REALS, _INDICES = Slot(F64, True), Slot(I64, True)
_SYSTEMATIC = Operation("systematic", ((_REALS, _INDICES),), (I64,), _defer, _with_one_offset)
_STRATIFIED = Operation("stratified", ((_REALS, _REALS, _INDICES),), (I64,), _defer, _with_offsets)


def _systematic(weights: Array, key: Key, out: Array) -> None:
    CPU.map(_SYSTEMATIC, (weights, out, np.empty((), I64)), (), key.claim())


def _stratified(weights: Array, key: Key, out: Array) -> None:
    uniform = Univariate._transient(_forms.UNIFORM, (0.0, 1.0), None)
    offsets = uniform._draw((max(out.size, 1),), key, None, None)
    CPU.map(_STRATIFIED, (weights, offsets, out, np.empty((), I64)), ())


def _multinomial(weights: Array, key: Key, out: Array) -> None:
    Categorical(weights / weights.max())._draw(out.shape, key, None, None, out)


def _residual(weights: Array, key: Key, out: Array) -> None:
    """Each item gets the whole part of its expected count, and the rest are drawn (Liu and Chen)."""
    expected = weights / weights.max()
    expected *= out.size / expected.sum()
    counts = np.floor(expected * (1.0 + _ROUNDING))
    if rest := out.size - int(counts.sum()):
        _multinomial(np.maximum(expected - counts, 0.0), key, out[:rest])
        counts += np.bincount(out[:rest], minlength=counts.size)
    # Whole counts end where strata do, so each item gets its own count of midpoints.
    CPU.map(_STRATIFIED, (counts, np.full(1, 0.5), out, np.empty((), I64)), ())


_METHODS = {
    "systematic": _systematic,
    "stratified": _stratified,
    "residual": _residual,
    "multinomial": _multinomial,
}
