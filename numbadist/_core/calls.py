"""The way from a public method to a law's mathematics: arguments, `out`, devices and Dask.

Each step is written once here, for every kind of distribution. A kind writes the last few methods.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import ClassVar, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from numbadist._core.arrays import (
    PRECISIONS,
    as_array,
    broadcast,
    checked_out,
    overlaps,
    require_exact,
    require_room,
    wider,
)
from numbadist._core.deferral import is_lazy, lazily
from numbadist._core.domains import F64, dtype_of
from numbadist._core.labels import Labels, labels_of, require_aligned
from numbadist._core.operands import Operands, require_on
from numbadist._core.overrides import ADVICE
from numbadist._engine.backend import Array, Backend, Shape
from numbadist._engine.casts import assign
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import Device, backend_named, backend_of
from numbadist._rng.keys import DEFAULT_KEY, AnyKey

Gradient: TypeAlias = dict[str, Array]
"""Derivatives, by the name of each parameter."""
Pullback: TypeAlias = Callable[[Array], Gradient]


class Calls:
    _batch_shape: Shape = ()
    _event_shape: Shape = ()
    _dtype: np.dtype | None = None
    """That of the draws, if the caller chose one."""
    _precision: np.dtype | None = None
    """None while the parameters are Python numbers or integers, which take that of a value."""
    _backend: Backend = CPU
    _key: AnyKey = DEFAULT_KEY
    _validated = True
    _lazy = False
    """Some parameter is a Dask array."""
    _axis_labels: Labels = ()
    _overridden: ClassVar[frozenset[str]] = frozenset()
    """The members that a user's subclass defines over arrays."""

    @property
    def _owner(self) -> str:
        """Who an error message speaks for."""
        return type(self).__name__

    @property
    def _kind(self) -> type:
        """`int`, `float` or `complex`: what a value is."""
        return float

    def _lacks(self, quantity: str, reason: str = "") -> NoReturn:
        raise NotImplementedError(f"{self._owner} has no {quantity}{reason and ': '}{reason}")

    def _require_values(self, what: str) -> None:
        if self._lazy:
            self._lacks(f"{what} while its parameters are Dask arrays", "compute them first")

    def _require_univariate(self, quantity: str) -> None:
        if self._event_shape:
            raise NotImplementedError(
                f"{self._owner} is multivariate: it has no {quantity}, as univariate laws do"
            )

    def _inner_axes(self, name: str) -> int:
        """How many of an argument's last axes, or last batch axes, one batch element takes in."""
        return 0

    def _add_labels(self, labels: Labels) -> None:
        if labels:
            self._axis_labels += labels
            require_aligned(self._owner, self._axis_labels)

    # Draws

    def _checked_dtype(self, requested: DTypeLike | None) -> np.dtype:
        """The dtype of a draw."""
        if requested is None:
            return self._default_dtype() if self._dtype is None else self._dtype
        dtype, kind = np.dtype(requested), self._kind
        precision = PRECISIONS.get(dtype)
        if kind is int and dtype in PRECISIONS and dtype.kind != "c":
            return dtype
        if precision is not None and (kind is complex or dtype.kind == "f"):
            return dtype_of(kind, precision)
        allowed = {int: "an integer type, bool, float32 or float64", float: "float32 or float64"}
        choices = allowed.get(kind, "complex64 or complex128")
        raise TypeError(f"{self._owner}: dtype must be {choices}, got {dtype}")

    def _default_dtype(self) -> np.dtype:
        return dtype_of(self._kind, self._precision or F64)

    def _shape_and_target(self, lead: Shape, out: object, what: str) -> tuple[Shape, Array | None]:
        """The shape of an array of events, and the caller's `out` as one that can be written."""
        if out is None:
            return lead + self._batch_shape, None
        target, own = checked_out(out, what), len(self._batch_shape + self._event_shape)
        return (lead or target.shape[: max(target.ndim - own, 0)]) + self._batch_shape, target

    def _placed(
        self, shape: Shape, dtype: DTypeLike | None, device: Device, out: Array | None
    ) -> tuple[np.dtype, Backend]:
        """The dtype and the device of a draw, once any `out` has passed its checks."""
        backend = self._backend if device is None else backend_named(device)
        if out is None:
            return self._checked_dtype(dtype), backend
        wanted = self._checked_dtype(out.dtype if dtype is None else dtype)
        require_exact(out, shape + self._event_shape, wanted, self._owner)
        backend = backend_of(out) if backend is CPU and device is None else backend
        require_on(backend, out)
        return wanted, backend

    def _draw(
        self,
        shape: Shape,
        key: AnyKey,
        dtype: DTypeLike | None,
        device: Device,
        out: Array | None = None,
    ) -> Array:
        """Events in an array of this shape, which ends in the batch's."""
        if self._lazy:
            lead = shape[: len(shape) - len(self._batch_shape)]
            return lazily().sample(self, lead, key, None, dtype, device, out)
        dtype, backend = self._placed(shape, dtype, device, out)
        direct = out is None or not overlaps(out, self._parameter_arrays())
        result = self._new_draws(shape, key, dtype, backend, out if direct else None)
        return _delivered(result, out, backend)

    def _draw_and_pullback(
        self, shape: Shape, key: AnyKey, dtype: DTypeLike | None, device: Device, out: Array | None
    ) -> tuple[Array, Callable[[ArrayLike], Gradient]]:
        dtype, backend = self._placed(shape, dtype, device, out)
        direct = out is None or not overlaps(out, self._parameter_arrays())
        z, pull = self._differentiable_draws(shape, key, dtype, backend, out if direct else None)
        full, what = shape + self._event_shape, f"{self._owner}: upstream"

        def pullback(upstream: ArrayLike) -> Gradient:
            array, _ = as_array(upstream, what, self._kind)
            require_aligned(self._owner, self._axis_labels + labels_of(upstream, "upstream"))
            if broadcast(full, array.shape, what) != full:
                raise ValueError(f"{what} has shape {array.shape}, but the draw has {full}")
            return pull(backend.put(array))

        return _delivered(z, out, backend), pullback

    # Methods of a value

    def _operands(
        self, method: str, x: object, weights: object = None, out: Array | None = None
    ) -> Operands:
        what, event, backend = f"{self._owner}.{method}: ", self._event_shape, self._backend
        array, own = as_array(x, what + "x", self._kind)
        batch = array.shape[: -len(event)] if event else array.shape
        if batch + event != array.shape:
            raise ValueError(
                f"{what}x must end in {event}, but its shape {array.shape} does not end in that"
            )
        shape = broadcast(self._batch_shape, batch, what + ("the batch of x" if event else "x"))
        values: tuple[Array, ...] = (array,)
        precision, labels = wider(self._precision, own), labels_of(x, "x")
        if weights is not None:
            array, own = as_array(weights, what + "weights")
            shape = broadcast(shape, array.shape, what + "weights")
            precision = wider(precision, own)
            values += (array,)
            labels += labels_of(weights, "weights", -len(event))
        if labels:
            require_aligned(self._owner, self._axis_labels + labels)
        for array in values if out is None else (*values, out):
            if backend is CPU and type(array) is not np.ndarray:
                backend = backend_of(array)
        if backend is not CPU:
            values = tuple(map(backend.put, values))
        return Operands(values, shape, precision or F64, backend)

    def _evaluate(self, quantity: str, x: object, out: object = None) -> Array:
        """A density, a tail or a quantile."""
        if "prob" not in quantity:
            self._require_univariate(quantity)
        if self._lazy or is_lazy(x):
            return lazily().evaluate(self, quantity, x, out)
        if out is None:
            result = self._compute_values(quantity, self._operands(quantity, x), None)
            return result if result.ndim else result[()]
        what = f"{self._owner}.{quantity}"
        target = checked_out(out, what)
        values, shape, precision, backend = self._operands(quantity, x, out=target)
        require_room(target, shape, what)
        require_on(backend, target)
        # A kernel's second pass rereads its inputs, so they must outlive the first pass's results.
        apart = overlaps(target, (*values, *self._parameter_arrays()))
        room = backend.empty(target.shape, target.dtype) if apart else target
        operands = Operands(values, target.shape, precision, backend)
        _delivered(self._compute_values(quantity, operands, room), target, backend)
        return out  # type: ignore[return-value]

    def _differentiate(self, quantity: str, x: object) -> Gradient:
        """The partial derivatives of a log density or a log tail."""
        if "prob" not in quantity:
            self._require_univariate(quantity)
        if self._lazy or is_lazy(x):
            return lazily().partials(self, quantity, x)
        return self._compute_partials(quantity, self._operands(quantity, x))

    def _likelihood(self, method: str, x: object, weights: object) -> tuple[Array, Gradient]:
        """The gradient is empty unless the method is "log_likelihood_and_grad"."""
        if self._lazy or is_lazy(x) or (weights is not None and is_lazy(weights)):
            return lazily().totals(self, method, x, weights)
        return self._compute_totals(self._operands(method, x, weights), method != "log_likelihood")

    # Methods of the batch

    def _summary(self, quantity: str) -> Array:
        """A moment, the entropy, the information, or a parameter that is implied by the others."""
        if self._lazy:
            function = functools.partial(Calls._summary, quantity=quantity)
            return lazily().over_batches(quantity, function, self)
        return self._compute_summary(quantity)

    def _entropy_gradient(self) -> Gradient:
        if self._lazy:
            return lazily().over_batches("grad_entropy", Calls._entropy_gradient, self)
        return self._entropy_partials()

    # What a kind of distribution writes. A result is `out` if it was written there.

    def _parameter_arrays(self) -> tuple[object, ...]:
        """The parameters that may be the caller's own arrays, which an `out` might overlap."""
        return ()

    def _new_draws(
        self, shape: Shape, key: AnyKey, dtype: np.dtype, backend: Backend, out: Array | None
    ) -> Array:
        """A call that fails must leave the generator as it was."""
        self._lacks("sample")

    def _differentiable_draws(
        self, shape: Shape, key: AnyKey, dtype: np.dtype, backend: Backend, out: Array | None
    ) -> tuple[Array, Pullback]:
        self._lacks("rsample_vjp", ADVICE)

    def _compute_values(self, quantity: str, operands: Operands, out: Array | None) -> Array:
        self._lacks(quantity)

    def _compute_partials(self, quantity: str, operands: Operands) -> Gradient:
        self._lacks(quantity, ADVICE)

    def _compute_totals(self, operands: Operands, with_gradient: bool) -> tuple[Array, Gradient]:
        self._lacks("log_likelihood_and_grad" if with_gradient else "log_likelihood", ADVICE)

    def _compute_summary(self, quantity: str) -> Array:
        self._lacks(quantity, ADVICE)

    def _entropy_partials(self) -> Gradient:
        self._lacks("grad_entropy", ADVICE)


def _delivered(result: Array, out: Array | None, backend: Backend) -> Array:
    """The result in `out`, or else as the caller gets it: a NumPy scalar if it has no axes."""
    if out is None:
        return result if result.ndim else result[()]
    if result is not out:
        with backend.selected():
            assign(out, result)
    return out
