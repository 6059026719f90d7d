"""A distribution's parameters: taking them in, showing them, and copies with others."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from numbadist._core import parameters
from numbadist._core.arg_constraints import ArgConstraints
from numbadist._core.arrays import PRECISIONS, ShapeLike, as_array, as_shape, broadcast
from numbadist._core.batch import Batch
from numbadist._core.deferral import is_lazy, lazily
from numbadist._core.domains import F64, I64, dtype_of
from numbadist._core.labels import Labels, labels_of, require_aligned
from numbadist._core.law import Form
from numbadist._engine.backend import Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import backend_named, to_host
from numbadist._float_mode import default_mode
from numbadist._rng.keys import DEFAULT_KEY, AnyKey, key_of


class Parameterized(Batch):
    _FORMS: ClassVar[tuple[Form, ...]]
    _dtype: np.dtype | None = None
    _key: AnyKey = DEFAULT_KEY
    _axis_labels: Labels = ()
    arg_constraints = ArgConstraints()

    def _setup(
        self,
        form: Form,
        given: tuple[Any, ...],
        dtype: Any,
        device: Any,
        rng: Any,
        validate_args: bool,
        copy: bool = True,
    ) -> None:
        self._form = form
        if not validate_args and validate_args is not None:  # None is torch's word for the default
            self._validated = False
        if rng is not None:
            self._key = key_of(rng)
        if dtype is not None:
            self._dtype = self._checked_dtype(dtype)
        elif device is None and (numbers := parameters.plain_numbers(form, given)) is not None:
            self._params, self._plain = numbers, True
            return
        if copy and any(map(is_lazy, given)):
            return lazily().defer(self, dict(zip(form.names, given, strict=True)), device)
        with default_mode():
            self._params, self._batch_shape, self._precision, self._backend = parameters.convert(
                form,
                given,
                None if self._dtype is None else PRECISIONS[self._dtype],
                None if device is None else backend_named(device),
                copy and self._validated,
            )
            self._set_shapes()
            for name, value in zip(form.names, given, strict=True):
                if type(value) is not np.ndarray:
                    self._add_labels(self._labels_of(name, value))
            if self._validated:
                self._validate()

    def _set_shapes(self) -> None:
        """A law of vectors or matrices finds the shape of its events here."""

    def _labels_of(self, name: str, value: object) -> Labels:
        """A parameter's own last axes count only if they are those of a vector that is drawn."""
        own, event = self._inner_axes(name), len(self.event_shape)
        labels = labels_of(value, name, own - event)
        return labels if own == event == 1 else tuple(a for a in labels if a.axis < -event)

    def _add_labels(self, labels: Labels) -> None:
        if labels:
            self._axis_labels += labels
            require_aligned(self._owner, self._axis_labels)

    def _inner_axes(self, name: str) -> int:
        """How many of an argument's last axes, or last batch axes, one batch element takes in."""
        return int(self._form.domains[self._form.names.index(name)].row)

    @classmethod
    def _transient(cls, form: Form, given: tuple[Any, ...], device: Any) -> Self:
        """A distribution for one draw, which checks its parameters but need not copy them."""
        self = cls.__new__(cls)
        self._setup(form, given, None, device, None, True, copy=False)
        return self

    @property
    def _owner(self) -> str:
        """Who an error message speaks for."""
        return self._form.owner

    def _validate(self) -> None:
        with self._backend.selected():
            parameters.validate(self._form, self._params)

    def _checked_dtype(self, requested: Any) -> np.dtype:
        dtype, kind = np.dtype(requested), self._form.law.kind
        precision = PRECISIONS.get(dtype)
        if kind is int and dtype in PRECISIONS and dtype.kind != "c":
            return dtype
        if precision is not None and (kind is complex or dtype.kind == "f"):
            return dtype_of(kind, precision)
        allowed = {int: "an integer type, bool, float32 or float64", float: "float32 or float64"}
        choices = allowed.get(kind, "complex64 or complex128")
        raise TypeError(f"{self._form.owner}: dtype must be {choices}, got {dtype}")

    # Structure

    @property
    def batch_shape(self) -> Shape:
        """The shape to which the parameters broadcast."""
        return self._batch_shape

    @property
    def event_shape(self) -> Shape:
        """The shape of one draw."""
        return ()

    @property
    def dtype(self) -> np.dtype:
        """The dtype of draws."""
        if self._dtype is None:
            return dtype_of(self._form.law.kind, self._precision or F64)
        return self._dtype

    @property
    def device(self) -> str:
        return self._backend.name

    @property
    def params(self) -> dict[str, Any]:
        """The parameters as given, in constructor order, each in its own shape."""
        with default_mode():
            return {
                name: _numpy_number(value, self._precision or F64)
                for name, value in zip(self._form.names, self._params, strict=True)
            }

    @property
    def param_shape(self) -> Shape:
        """The shape of `probs` and `logits` across the batch, for a family that has them."""
        if not {"probs", "logits"} & set(self.params):
            raise AttributeError(f"{type(self).__name__} has no param_shape")
        return self._batch_shape + np.shape(self._params[-1])[-1:] * self._form.domains[-1].row

    # Copies

    def _given(self) -> dict[str, Any]:
        """Parameters that rebuild this distribution: Python numbers stay weak only if they were."""
        if self._precision is None:
            return dict(zip(self._form.names, self._params, strict=True))
        return self.params

    def _options(self) -> dict[str, Any]:
        return {
            "dtype": None if self._dtype is None else self._dtype.name,
            "device": None if self._backend is CPU else self.device,
            "rng": self._key,
            "validate_args": self._validated,
            "weak": self._precision is None,
        }

    @classmethod
    def _assemble(cls, params: dict[str, Any], weak: bool, **options: Any) -> Self:
        """Build from names, passing by a subclass's constructor.

        `weak` says that any float arrays began as integers or numbers, so they set no precision.
        """
        form = next(form for form in cls._FORMS if set(form.names) == set(params))
        self = cls.__new__(cls)
        self._setup(form, tuple(params[name] for name in form.names), **options)
        if weak:
            self._precision = None
        return self

    def _copy(self, params: dict[str, Any], replaced: Collection[str] = (), **changes: Any) -> Self:
        """Arguments that were not `replaced` have become plain arrays, and keep their labels."""
        copy = self._assemble(params, **self._options() | changes)
        kept = params.keys() - replaced
        copy._add_labels(tuple(a for a in self._axis_labels if a.argument in kept))
        return copy

    def replace(self, **params: ArrayLike) -> Self:
        """A copy with some parameters changed. `logits` may replace `probs`, and so on."""
        for form in (self._form, *self._FORMS):
            if set(params) <= set(form.names):
                kept = {name: p for name, p in self._given().items() if name in form.names}
                copy = self._copy(kept | params, params, weak=False)
                if self._precision is None and not any(map(_has_precision, params.values())):
                    copy._precision = None
                return copy
        choices = " or ".join(f"({', '.join(form.names)})" for form in self._FORMS)
        raise TypeError(f"{type(self).__name__} takes {choices}, got ({', '.join(params)})")

    def _expandable(self, batch_shape: ShapeLike) -> Shape:
        shape, what = as_shape(batch_shape, "batch_shape"), f"{self._owner}: batch_shape"
        if broadcast(self._batch_shape, shape, what) != shape:
            raise ValueError(f"{what} {self._batch_shape} cannot be expanded to {shape}")
        return shape

    def expand(self, batch_shape: ShapeLike) -> Self:
        """A copy whose parameters are broadcast to `batch_shape`, as views."""
        shape = self._expandable(batch_shape)
        expanded = {
            name: np.broadcast_to(p, shape + (np.shape(p)[-1:] if domain.row else ()))
            for (name, p), domain in zip(self.params.items(), self._form.domains, strict=True)
        }
        return self._copy(expanded)

    def astype(self, dtype: DTypeLike) -> Self:
        """A copy with the given `dtype`."""
        return self._copy(self._given(), dtype=np.dtype(dtype), weak=False)

    def to(self, device: Any) -> Self:
        """A copy on the given device."""
        return self._copy(self._given(), device=backend_named(device).name)

    def __repr__(self) -> str:
        parts = [f"{name}={brief(value)}" for name, value in self.params.items()]
        if self.dtype != dtype_of(self._form.law.kind, F64):
            parts.append(f"dtype={self.dtype}")
        if self._backend is not CPU:
            parts.append(f"device={self.device!r}")
        return f"{type(self).__name__}({', '.join(parts)})"


def _has_precision(value: Any) -> bool:
    model = np.empty(0, value.dtype) if is_lazy(value) else value
    return as_array(model, "a parameter", complex)[1] is not None


def _numpy_number(value: Any, precision: np.dtype) -> Any:
    if type(value) is float:
        return precision.type(value)
    if type(value) is int:
        return I64.type(value) if value < 2**63 else np.uint64(value)
    return value if value.ndim else value[()]


def brief(value: Any) -> str:
    if is_lazy(value):
        return f"<Dask array of shape {value.shape}>"
    if math.prod(value.shape) > 6:
        return f"<array of shape {value.shape}>"
    array = to_host(value)
    return " ".join(
        np.array2string(np.asarray(array), separator=", ", formatter={"all": str}).split()
    )
