"""A family as a `torch.distributions.Distribution`."""

from __future__ import annotations

import contextlib
import copyreg
import math
from collections.abc import Callable, Iterable, Sequence
from types import SimpleNamespace
from typing import Any, NoReturn, Self

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Distribution, biject_to, constraints, register_kl, transform_to

import numbadist.constraints as ours
from numbadist._bridges.bridged import Bridged, divergence, stored_form
from numbadist._bridges.layout import Layout
from numbadist._bridges.quantities import SECOND_DERIVATIVE, Draw, Quantity
from numbadist._core.arrays import as_array, as_shape
from numbadist._core.domains import F32, F64, dtype_of
from numbadist._engine.backend import Array, Shape
from numbadist._engine.devices import backend_named
from numbadist._families.discrete.categorical import Categorical

_NUMBERS = float, int, bool, complex
_PRECISIONS: dict[torch.dtype, np.dtype] = {torch.float32: F32, torch.float64: F64}
_HALVES = torch.float16, torch.bfloat16
_ON_THE_CPU = contextlib.nullcontext()
_uncompiled = torch.compiler.disable
"""`torch.compile` would try to rewrite our NumPy code in torch."""


# Tensors and our arrays


def _as_tensor(value: Any, what: str) -> Any:
    """A tensor that kernels can read. A Python number stays one, and so keeps all its digits."""
    if isinstance(value, list | tuple) and any(isinstance(item, Tensor) for item in value):
        value = torch.stack(list(map(torch.as_tensor, value)))
    if isinstance(value, Tensor):
        if torch.func.debug_unwrap(value) is not value:
            raise NotImplementedError(f"{what} is under a transform of torch.func: use autograd")
        return value.float() if value.dtype in _HALVES else value
    if type(value) in _NUMBERS:
        return value
    array = as_array(value, what, complex)[0]
    return torch.tensor(array.copy() if hasattr(value, "dtype") else array.tolist())


def _precision_of(inputs: Iterable[Any]) -> torch.dtype:
    """As in torch's arithmetic, a tensor with no axes yields to one that has some."""
    found, rank = None, -1
    for x in inputs:
        if isinstance(x, Tensor) and (x.is_floating_point() or x.is_complex()):
            own = 2 * bool(x.ndim) + (x.dtype.to_real() is torch.float64)
            found, rank = (x.dtype.to_real(), own) if own > rank else (found, rank)
    return found or (torch.float64 if torch.get_default_dtype() is torch.float64 else torch.float32)


def _device_of(inputs: Iterable[Any]) -> str | None:
    """None for the CPU."""
    for x in inputs:
        if isinstance(x, Tensor) and not x.is_cpu:
            return str(x.device)
    return None


def _selected(device: str | None) -> contextlib.AbstractContextManager[object]:
    """On a GPU this makes torch's stream CuPy's too. DLPack orders the two if they still differ."""
    return _ON_THE_CPU if device is None else backend_named(device).selected()


def _ours(x: Any) -> Any:
    """A view of a tensor's memory, or a Python number, which our kernels take soonest."""
    if not isinstance(x, Tensor):
        return x
    if x.is_cpu:
        return x.numpy(force=True) if x.ndim else x.item()
    import cupy

    return cupy.from_dlpack(x.detach().resolve_conj().resolve_neg())


def _theirs(array: Array, dtype: torch.dtype, device: str | torch.device | None) -> Tensor:
    if isinstance(array, np.ndarray | np.generic):
        array = np.asarray(array)
        tensor = torch.from_numpy(array if array.flags.writeable else array.copy())
    else:
        tensor = torch.from_dlpack(array)
    dtype = dtype.to_complex() if tensor.is_complex() else dtype
    return tensor if tensor.dtype is dtype and device is None else tensor.to(device, dtype)


# Autograd


class _Final(torch.autograd.Function):
    """Ties a gradient to what it depends on, so that to differentiate it is an error and not 0."""

    @staticmethod
    def forward(ctx: Any, gradient: Tensor, *sources: Tensor | None) -> Tensor:
        return gradient.clone()

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> NoReturn:
        raise NotImplementedError(SECOND_DERIVATIVE)


def _save(ctx: Any, inputs: Sequence[Any]) -> None:
    """Autograd then notices if one of them is changed in place before the backward pass."""
    ctx.numbers = [None if isinstance(x, Tensor) else x for x in inputs]
    ctx.save_for_backward(*[x if isinstance(x, Tensor) else None for x in inputs])


@_uncompiled
def _gradients(
    ctx: Any, upstream: Tensor, pull_back: Callable[[list[Any], Any, Sequence[bool]], list[Array]]
) -> tuple[Tensor | None, ...]:
    tensors, wanted = ctx.saved_tensors, ctx.needs_input_grad[1:]
    gradients: list[Tensor | None] = [None]
    with _selected(ctx.device):
        arrays = [n if t is None else _ours(t) for t, n in zip(tensors, ctx.numbers, strict=True)]
        found = iter(pull_back(arrays, _ours(upstream), wanted))
        for x, is_wanted in zip(tensors, wanted, strict=True):
            if not is_wanted:
                gradients.append(None)
                continue
            array = next(found)
            array = array if x.is_complex() else array.real
            gradients.append(_theirs(array, x.dtype, ctx.device and x.device))
    if torch.is_grad_enabled():  # the caller asked for create_graph
        return tuple([g if g is None else _Final.apply(g, upstream, *tensors) for g in gradients])
    return tuple(gradients)


class _Member(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, quantity: Quantity, *inputs: Any) -> Tensor:
        ctx.quantity, ctx.device = quantity, quantity.device
        _save(ctx, inputs)
        with _selected(quantity.device):
            result = quantity.value(quantity.arguments(list(map(_ours, inputs))))
            return _theirs(result, _precision_of(inputs), quantity.device)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        return _gradients(ctx, upstream, ctx.quantity.pull_back)


class _Reparameterized(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, draw: Draw, *inputs: Any) -> Tensor:
        ctx.device = draw.device
        _save(ctx, inputs)
        with _selected(draw.device):
            z, ctx.pull_back = draw.with_pullback(list(map(_ours, inputs)), _seed())
            return _theirs(z, _precision_of(inputs), draw.device)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        return _gradients(ctx, upstream, lambda arrays, *rest: ctx.pull_back(*rest))


def _seed() -> list[int]:
    """From the CPU's generator, which `manual_seed` sets too, so that a GPU is not waited for."""
    return torch.randint(2**63 - 1, (2,), device="cpu").tolist()


# The constraints that torch lacks


class _Ours(constraints.Constraint):
    def __init__(self, constraint: ours.Constraint) -> None:
        self._constraint, self.event_dim = constraint, constraint.event_dim

    def check(self, value: Tensor) -> Tensor:
        return torch.as_tensor(self._constraint.check(value.numpy(force=True)), device=value.device)

    def __repr__(self) -> str:
        return repr(self._constraint)


class _LessThanEq(constraints.less_than):
    def check(self, value: Tensor) -> Tensor:
        return value <= self.upper_bound


class _Points(constraints.interval):
    is_discrete = True


for _registry in biject_to, transform_to:
    _registry.register(_LessThanEq, lambda c: biject_to(constraints.less_than(c.upper_bound)))


class _Class(type):
    """Lets pickle find a class that no module holds."""


copyreg.pickle(_Class, stored_form)  # type: ignore[arg-type]


class Law(Bridged, Distribution, metaclass=_Class):
    _LIBRARY = "torch"
    _CONSTRAINTS = SimpleNamespace(
        **{name: getattr(constraints, name) for name in constraints.__all__},
        complex=_Ours(ours._complex),
        corr_matrix=_Ours(ours.corr_matrix),
        extended_interval=constraints.interval,
        less_than_eq=_LessThanEq,
        points=_Points,
        sphere=_Ours(ours.sphere),
    )

    @_uncompiled
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        validate_args, owner = self._bind(args, kwargs), self._family.__name__
        for name, value in self._arguments.items():
            self._arguments[name] = _as_tensor(value, f"{owner}: {name}")
        layout = self._find_layout()
        self._batch_shape = torch.Size(layout.batch_shape)
        self._event_shape = torch.Size(layout.event_shape)
        if validate_args is not None:
            self._validate_args = validate_args
        if self._validate_args:
            self._with_our_law(lambda law: None, check=True)

    def _with_our_law(self, function: Callable[[Any], Any], check: bool = False) -> Any:
        inputs = self._arrays(layout := self._layout)
        with _selected(device := _device_of(inputs)):
            return function(layout.law(list(map(_ours, inputs)), device, check))

    @staticmethod
    def _compute(quantity: Quantity, arrays: Sequence[Any]) -> Tensor:
        if quantity.takes_value:
            what = f"{quantity.layouts[0].family.__name__}.{quantity.name}: value"
            arrays = [*arrays[:-1], _as_tensor(arrays[-1], what)]
        if device := _device_of(arrays):
            quantity = quantity._replace(device=device)
        return _Member.apply(quantity, *arrays)

    _member = _uncompiled(Bridged._member)
    _moving_support = _uncompiled(Bridged._moving_support)
    _broadcast: Any = staticmethod(torch.broadcast_to)
    _from_numpy: Any = staticmethod(torch.from_numpy)

    @_uncompiled
    def _as_array(self, name: str) -> Tensor:
        """Broadcast to the batch, as torch's own parameters are."""
        inputs, value = self._arguments.values(), self._arguments[name]
        _, kind, axes = next(p for p in self._layout.parameters if p.name == name)
        if not isinstance(value, Tensor):
            dtype = _precision_of(inputs)
            dtype = {int: torch.int64, float: dtype, complex: dtype.to_complex()}[kind]
            value = torch.tensor(value, dtype=dtype, device=_device_of(inputs))
        own = value.shape[max(value.ndim - axes, 0) :]
        return value.expand(self._batch_shape + (1,) * (axes - len(own)) + own)

    @staticmethod
    def _is_finite(end: Tensor) -> bool | None:
        finite = end.isfinite()
        return True if finite.all() else None if finite.any() else False

    def expand(self, batch_shape: Sequence[int], _instance: object = None) -> Self:
        """The same law, with its batch broadcast to `batch_shape`."""
        return self._expanded(batch_shape)

    @_uncompiled
    def log_prob(self, value: Any) -> Tensor:
        """The log density or log mass. Outside the support it is -inf, or an error if validated."""
        result = self._member("log_prob", value)
        # Only a value with no density can be outside the support, and one pass finds any such.
        if self._validate_args and result.numel() and not result.detach().min().item() > -math.inf:
            self._validate_sample(torch.as_tensor(value, device=result.device))
        return result

    def _draw_of(self, layout: Layout, sample_shape: Shape) -> Draw:
        inputs = self._arguments.values()
        shape = as_shape(sample_shape, "sample_shape") + tuple(self._batch_shape)
        kind = complex if layout.value.kind is complex else float
        return Draw(
            layout, shape, dtype_of(kind, _PRECISIONS[_precision_of(inputs)]), _device_of(inputs)
        )

    def _dtype_of_draws(self, layout: Layout) -> torch.dtype:
        """torch draws counts as floats, and indices as integers."""
        is_whole = layout.value.kind is int and all(p.kind is int for p in layout.parameters)
        if is_whole or issubclass(self._family, Categorical):
            return torch.int64
        return _precision_of(self._arguments.values())

    @_uncompiled
    def sample(self, sample_shape: Shape = ()) -> Tensor:
        """Draws that carry no gradient."""
        draw = self._draw_of(layout := self._layout, sample_shape)
        with _selected(draw.device):
            z = draw.value(list(map(_ours, self._arrays(layout))), _seed())
            return _theirs(z, self._dtype_of_draws(layout), draw.device)

    @_uncompiled
    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        """The same draws as `sample` gives, with their pathwise gradient."""
        layout = self._layout
        return _Reparameterized.apply(self._draw_of(layout, sample_shape), *self._arrays(layout))

    @_uncompiled
    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every value of a finite support, along a new first axis."""
        dtype, device = self._dtype_of_draws(self._layout), _device_of(self._arguments.values())
        values = self._with_our_law(
            lambda law: _theirs(law.enumerate_support(False), dtype, device)
        )
        return self._enumerated(values, expand)

    def __repr__(self) -> str:
        shown = [f"{name}: {size}" for name, size in self._dimensions]
        for name, value in self._arguments.items():
            shown.append(f"{name}: {value.shape if getattr(value, 'ndim', 0) else value}")
        return f"{type(self).__name__}({', '.join(shown)})"


register_kl(Law, Law)(_uncompiled(divergence))
