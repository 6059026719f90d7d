"""`Generator.resample`: indices in proportion to weights, as a particle filter needs them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numbadist._compiler.jit import Known, scalar, scalar_named
from numbadist._core.arraymath import home, working_on
from numbadist._core.arrays import as_array
from numbadist._core.domains import F64, I64
from numbadist._core.nested import fault
from numbadist._engine.backend import Array
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import to_host
from numbadist._engine.operation import Noise, Operation, Slot, defer
from numbadist._math.primitives import int64
from numbadist._rng.xoroshiro import Stream
from numbadist._samplers.resampling import (
    pick_by_residuals,
    pick_independently,
    pick_stratified,
    pick_systematically,
)
from numbadist.random._source import Source, as_count, require_choice

Method: TypeAlias = Literal["systematic", "stratified", "residual", "multinomial"]
_OWNER = "Generator.resample"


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
        """Draw indices in proportion to weights, as a particle filter does.

        Parameters
        ----------
        weights : array_like
            A vector of any real dtype, which need not sum to 1. A weight of 0 is never picked.
        size : int, optional
            The number of indices. The default is one for each weight.
        method : {"systematic", "stratified", "residual", "multinomial"}, default "systematic"
            The resampling scheme. See the Notes.
        log : bool, default False
            Whether the weights are logarithms, which may have any magnitude.

        Returns
        -------
        array of int64
            The indices.

        Raises
        ------
        ValueError
            If a weight is negative, infinite or NaN, or all are 0. The generator is then unchanged.

        Notes
        -----
        Douc, Cappé and Moulines (2005) compare the schemes. If an item is expected e times, then:

        - "systematic" picks it e times, rounded up or down.
        - "stratified" picks it within 2 of e times.
        - "residual" picks it at least e times, rounded down.
        - "multinomial" makes independent draws, so the count is binomial.

        The first three give indices in increasing order. Each is unbiased, apart from the rounding
        of a running sum, which is about 1e-16 of the total for each item. The work is done by one
        CPU thread, so weights on a GPU are copied over and the indices are copied back.

        Examples
        --------
        >>> from numbadist import default_rng
        >>> default_rng(0).resample([1.0, 0.0, 3.0], 8)
        array([0, 0, 2, 2, 2, 2, 2, 2])
        """
        require_choice("resample: method", method, *_METHODS)
        if not isinstance(log, bool | np.bool_):
            raise TypeError(f"{_OWNER}: log must be True or False, got {log!r}")
        given = as_array(weights, f"{_OWNER}: weights")[0]
        count = given.size if size is None else as_count(size, "size")
        on_host = to_host(given)
        with working_on(CPU):
            (plain, greatest), out = _checked(on_host, bool(log)), np.empty(count, I64)
            job, inputs = _METHODS[method](plain, greatest, count)
            CPU.map(job, (*inputs, out, np.empty((), I64)), (), self._key.claim())
        return home(given).put(out)


def _checked(given: Array, log: bool) -> tuple[Array, float]:
    """Valid weights, as contiguous doubles, and the greatest of them."""
    if given.ndim != 1 or not given.size:
        raise ValueError(
            f"{_OWNER}: weights must be a vector with entries, got shape {given.shape}"
        )
    weights, zero = np.require(given, F64, ("C", "A")), -np.inf if log else 0.0
    greatest = weights.max()
    if not (greatest < np.inf and (log or weights.min() >= 0)):
        rule = "log weights must be below inf" if log else "weights must be finite and at least 0"
        good = (weights >= zero) & (weights < np.inf)
        raise ValueError(fault(f"{_OWNER}: {rule}", good, weights=weights))
    if greatest == zero:
        raise ValueError(f"{_OWNER}: some weight must be positive")
    if not log:
        return weights, greatest
    relative = weights - greatest
    return np.exp(relative, out=relative), 1.0


def _job(name: str, function: Callable[..., object], *dtypes: np.dtype) -> Operation:
    """One serial job on whole vectors, which only a second pass may be."""

    @scalar_named(f"resample.{name}")
    def run(stream: Stream, noise: Noise, inputs: Known) -> tuple[int]:
        function(*((stream,) + inputs))
        return (int64(0),)

    slots = tuple(Slot(dtype, True) for dtype in dtypes)
    return Operation(f"resample.{name}", (slots,), (I64,), defer, run)


@scalar
def _fill_independently(stream: Stream, weights: Array, guide: Array, out: Array) -> None:
    pick_independently(stream, weights, guide, out, out.size)


_SYSTEMATIC = _job("systematic", pick_systematically, F64, I64)
_STRATIFIED = _job("stratified", pick_stratified, F64, F64, I64)
_RESIDUAL = _job("residual", pick_by_residuals, F64, F64, I64, I64)
_MULTINOMIAL = _job("multinomial", _fill_independently, F64, I64, I64)

Plan: TypeAlias = tuple[Operation, tuple[Array, ...]]
"""A job, with its weights and its work space."""


def _systematic(weights: Array, greatest: float, count: int) -> Plan:
    return _SYSTEMATIC, (weights,)


def _stratified(weights: Array, greatest: float, count: int) -> Plan:
    return _STRATIFIED, (weights, np.empty(max(count, 1)))


def _residual(weights: Array, greatest: float, count: int) -> Plan:
    expected = weights / greatest
    expected *= count / expected.sum()  # NumPy's pairwise sum is accurate enough to take floors
    return _RESIDUAL, (expected, np.empty(weights.size), np.empty(weights.size + 2, I64))


def _multinomial(weights: Array, greatest: float, count: int) -> Plan:
    return _MULTINOMIAL, (weights / greatest, np.empty(weights.size + 2, I64))


_METHODS = {
    "systematic": _systematic,
    "stratified": _stratified,
    "residual": _residual,
    "multinomial": _multinomial,
}
