"""A distribution with parameters: taking them in, showing them, and copies with others."""

from __future__ import annotations

import inspect
import math
import typing
from collections.abc import Callable, Hashable
from dataclasses import InitVar, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._core import parameters
from numbadist._core.arrays import PRECISIONS, as_array
from numbadist._core.declaration import Between, parameters_of
from numbadist._core.deferral import is_lazy, lazily
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64, I64, dtype_of
from numbadist._core.intake import intake_for
from numbadist._core.labels import UNLABELLED, Labels, labels_of
from numbadist._core.law import Parameterization
from numbadist._engine.backend import Array, Shape, StandIn
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import Device, backend_named, to_host
from numbadist._float_mode import default_mode, is_default_mode
from numbadist._rng.keys import RngLike, key_of
from numbadist._stored import DISTRIBUTION_VERSION, Record, load_distribution, stored_class


def implied(name: str) -> property:
    """The attribute for a parameter of a kindred family, which is the summary of its name."""
    return property(
        lambda self: self._summary(name), doc=f"The `{name}` that the parameters imply."
    )


class _ArgConstraints:
    def __get__(self, instance: object, owner: type) -> dict[str, constraints.Constraint]:
        return {name: p.constraint for name, p in parameters_of(owner).items()}


class _UnlessLazy:
    def __get__(self, instance: Distribution | None, owner: type) -> bool:
        return instance is None or not instance._lazy


ENUMERABLE = typing.cast(bool, _UnlessLazy())
"""`has_enumerate_support` for a finite support, which with Dask may differ from chunk to chunk."""


if TYPE_CHECKING:

    @dataclass(kw_only=True, eq=False)
    class _Options:
        """Tells a type checker of the keywords that end each constructor that `family` writes."""

        dtype: InitVar[DTypeLike | None] = None
        device: InitVar[Device] = None
        rng: InitVar[RngLike] = None
        validate_args: InitVar[bool] = True
else:
    _Options = object


class Parametric(Distribution, _Options):
    """What the univariate and the multivariate families share."""

    _HAS_FORMULAS, has_rsample = True, True
    _FORMS: ClassVar[tuple[Parameterization, ...]]
    _form: Parameterization
    _params: tuple[Any, ...]
    _plain = False
    """The parameters are valid Python numbers, on the CPU."""
    _signature: Hashable | None = None
    """The parameters' dtypes and shapes, if they are on the CPU and no rows. It keys plans."""
    arg_constraints = _ArgConstraints()

    def _setup(
        self,
        form: Parameterization,
        given: tuple[Any, ...],
        dtype: DTypeLike | None,
        device: Device,
        rng: RngLike,
        validate_args: bool,
        copy: bool = True,
    ) -> None:
        self._form = form
        if not validate_args and validate_args is not None:  # None is torch's word for the default
            self._validated = False
        if rng is not None:
            self._key = key_of(rng)
        on_host = device is None or str(device) == "cpu"
        if dtype is not None:
            self._dtype = self._checked_dtype(dtype)
        elif on_host and (numbers := parameters.plain_numbers(form, given)) is not None:
            self._params, self._plain, self._signature = numbers, True, ()
            return
        elif on_host and is_default_mode():
            intake = intake_for(form)
            if taken := intake.take(intake.address, given, self._validated, copy):
                self._params, self._batch_shape, self._precision, signature = taken
                self._signature = None if form.has_rows else signature
                self._set_shapes()
                if form.relation and self._validated:
                    parameters.require_relation(form, self._params)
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
            if self._backend is CPU and not form.has_rows:
                self._signature = parameters.signature_of(self._params)
            for name, value in zip(form.names, given, strict=True):
                if type(value) not in UNLABELLED:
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

    def _inner_axes(self, name: str) -> int:
        return int(self._form.domains[self._form.names.index(name)].row)

    @classmethod
    def _transient(cls, form: Parameterization, given: tuple[Any, ...], device: Device) -> Self:
        """A distribution for one draw, which checks its parameters but need not copy them."""
        self = cls.__new__(cls)
        self._setup(form, given, None, device, None, True, copy=False)
        return self

    @property
    def _owner(self) -> str:
        return self._form.owner

    @property
    def _kind(self) -> type:
        return self._form.law.kind

    def _validate(self) -> None:
        if intake_for(self._form).admits(self._params):
            return parameters.require_relation(self._form, self._params)
        with self._backend.selected():
            parameters.validate(self._form, self._params)

    def _parameter_arrays(self) -> tuple[object, ...]:
        return self._params

    def _end_slopes(self, end: Array, upper: bool) -> dict[str, ArrayLike]:
        """The derivatives of a finite end of the support, in the parameters that move it."""
        support = inspect.getattr_static(type(self), "support")
        if self._kind is float and isinstance(support, property):
            self._lacks("gradient for the ends of its support")
        return {str(support.ends[upper]): 1.0} if isinstance(support, Between) else {}

    def _gradient_shapes(self) -> dict[str, Shape]:
        pairs, real = zip(self._form.names, self._params, strict=True), self._form.real_names
        return {name: getattr(p, "shape", ()) for name, p in pairs if name in real}

    @property
    def params(self) -> dict[str, Any]:
        with default_mode():
            return {
                name: _numpy_number(value, self._precision or F64)
                for name, value in zip(self._form.names, self._params, strict=True)
            }

    @property
    def param_shape(self) -> Shape:
        """The shape of `probs` or `logits` once it is broadcast across the batch, as in torch.

        A family with neither parameter raises `AttributeError`.
        """
        if not {"probs", "logits"} & set(self.params):
            raise AttributeError(f"{type(self).__name__} has no param_shape")
        return self._batch_shape + np.shape(self._params[-1])[-1:] * self._form.domains[-1].row

    # Copies

    def _given(self) -> dict[str, Any]:
        """Parameters that rebuild this distribution. They set a precision only if it has one."""
        if self._precision is None:
            return dict(zip(self._form.names, self._params, strict=True))
        return self.params

    @classmethod
    def _assemble(cls, params: dict[str, Any], weak: bool = False, **options: Any) -> Self:
        """`weak` says that any float arrays began as integers or numbers."""
        form = next(form for form in cls._FORMS if set(form.names) == set(params))
        self = cls.__new__(cls)
        self._setup(form, tuple(params[name] for name in form.names), **options)
        if weak:
            self._precision = None
        return self

    def replace(self, **params: ArrayLike) -> Self:
        for form in (self._form, *self._FORMS):
            if set(params) <= set(form.names):
                kept = {name: p for name, p in self._given().items() if name in form.names}
                copy = self._copy(kept | params, params, weak=False)
                if self._precision is None and not any(map(_has_precision, params.values())):
                    copy._precision = None
                return copy
        choices = " or ".join(f"({', '.join(form.names)})" for form in self._FORMS)
        raise TypeError(f"{type(self).__name__} takes {choices}, got ({', '.join(params)})")

    def _expanded(self, shape: Shape) -> dict[str, Any]:
        return {
            name: np.broadcast_to(p, shape + np.shape(p)[np.ndim(p) - self._inner_axes(name) :])
            for name, p in self.params.items()
        }

    def _stored_form(self) -> tuple[Callable[[Record], object], Record]:
        return load_distribution, {
            "version": DISTRIBUTION_VERSION,
            "family": stored_class(type(self)),
            "params": {name: to_host(p) for name, p in self._given().items()},
            "options": self._options(),
        }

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
    return value if value.ndim or is_lazy(value) else value[()]


def brief(value: Any) -> str:
    if is_lazy(value):
        return f"<Dask array of shape {value.shape}>"
    if math.prod(value.shape) > 6 or isinstance(value, StandIn):
        return f"<array of shape {value.shape}>"
    array = to_host(value)
    return " ".join(
        np.array2string(np.asarray(array), separator=", ", formatter={"all": str}).split()
    )
