"""A distribution's methods and properties in compiled code, from the elements that engines use."""

from __future__ import annotations

import collections
import functools
import inspect
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import from_dtype, types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.errors import TypingError
from numba.core.imputils import lower_getattr_generic
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import intrinsic, register_model

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._compiler.jit import is_cpu, scalar, scalar_named
from numbadist._core.arrays import wider
from numbadist._core.domains import F64, dtype_of
from numbadist._core.elements import Element, element, origin, shares_constants
from numbadist._core.law import Function
from numbadist._engine.emit import converter, is_unsettled
from numbadist._in_kernel.value import DistributionType, precision_of
from numbadist._rng.sequential import noise_reader
from numbadist._rng.xoroshiro import STATE, U64, Stream, local_stream

_STATE_FIELDS: Any = STATE.fields
_PROPERTIES = ("mean", "variance", "stddev", "mode")
_OF_A_VALUE = ("log_prob", "prob", "cdf", "log_cdf", "sf", "log_sf", "icdf", "isf", "grad_log_prob")
_ARGUMENTS = {"sample": ("state",), "entropy": (), **dict.fromkeys(_OF_A_VALUE, ("x",))}


@intrinsic
def _fields(typing_context: TypingContext, d: types.Type) -> Typed:
    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        fields = [builder.extract_value(args[0], i) for i in range(2)]
        return context.make_tuple(builder, signature.return_type, fields)

    return types.Tuple([d.params, d.constants])(d), emit


@scalar
def _idle_stream() -> tuple[Any, Any]:
    """The state of a stream that nothing will read."""
    return U64(0), U64(0)


def _element(
    kind: DistributionType, quantity: str, precision: np.dtype
) -> tuple[Element, np.dtype]:
    """A quantity's element, and the precision in which it computes."""
    try:
        working = precision if origin(kind.form, quantity)[1].float32_safe else F64
    except NotImplementedError as error:
        raise TypingError(
            f"{error}" + " in compiled code" * (quantity == "grad_log_prob")
        ) from None
    return element(kind.form, quantity, working), working


def _known(kind: DistributionType, quantity: str, name: str, working: np.dtype) -> Function:
    """d → (params, constants), in the working precision."""
    params = [
        own if domain.row else from_dtype(dtype_of(domain.kind, working))
        for own, domain in zip(kind.params, kind.form.domains, strict=True)
    ]
    convert, prepare = converter(types.Tuple(params)), element(kind.form, quantity, working).prepare

    @scalar_named(name)
    def stored(d: Any) -> Any:
        params, constants = _fields(d)
        return convert(params), constants

    @scalar_named(name)
    def computed(d: Any) -> Any:
        params = convert(_fields(d)[0])
        return params, prepare(params)

    return stored if shares_constants(kind.form, quantity) else computed


def _results(inner: Element, precision: np.dtype) -> Function:
    return converter(types.Tuple([from_dtype(dtype_of(k, precision)) for k in inner.outputs]))


@functools.cache
def _summary(kind: DistributionType, quantity: str) -> Function:
    precision, name = kind.precision or F64, f"{kind}.{quantity}"
    inner, working = _element(kind, quantity, precision)
    known, first, results = (
        _known(kind, quantity, name, working),
        inner.first,
        _results(inner, precision),
    )

    @scalar_named(name)
    def summary(d: Any) -> Any:
        return results(first(*(((), ()) + known(d))))[0]

    return summary


@functools.cache
def _sample(kind: DistributionType) -> Function:
    precision, name = kind.precision or F64, f"{kind}.sample"
    inner, working = _element(kind, "draw", precision)
    known, results = _known(kind, "draw", name, working), _results(inner, precision)
    first, second, read, rejects = (
        inner.first,
        inner.second,
        noise_reader(inner.noise),
        inner.rejects,
    )

    @scalar_named(name)
    def directly(d: Any, state: Stream) -> Any:
        return results(first(*((read(state), ()) + known(d))))[0]

    @scalar_named(name)
    def by_rejection(d: Any, state: Stream) -> Any:
        noise = read(local_stream(_idle_stream())) if rejects else read(state)
        return results(second(*((state, noise, ()) + known(d))))[0]  # type: ignore[misc]

    return directly if second is None else by_rejection


@functools.cache
def _gradient_class(names: tuple[str, ...]) -> Any:
    return collections.namedtuple("Gradient", names)


@functools.cache
def _of_a_value(kind: DistributionType, quantity: str, value: Any) -> Function:
    form, name = kind.form, f"{kind}.{quantity}.{value}"
    precision = wider(kind.precision, precision_of([value])) or F64
    inner, working = _element(kind, quantity, precision)
    exact = form.law.exact_values and isinstance(value, types.Integer) and quantity[0] != "i"
    values = converter(
        types.Tuple([types.int64 if exact else from_dtype(dtype_of(inner.values[0], working))])
    )
    known, results = _known(kind, quantity, name, working), _results(inner, precision)
    first, second = inner.first, inner.second

    @scalar_named(name)
    def one_pass(d: Any, x: Any) -> Any:
        return results(first(*(((), values((x,))) + known(d))))

    @scalar_named(name)
    def two_passes(d: Any, x: Any) -> Any:
        inputs = ((), values((x,))) + known(d)
        outputs = first(*inputs)
        if is_unsettled(outputs):
            outputs = second(*((local_stream(_idle_stream()),) + inputs))  # type: ignore[misc]
        return results(outputs)

    compute = one_pass if second is None else two_passes

    @scalar_named(name)
    def single(d: Any, x: Any) -> Any:
        return compute(d, x)[0]

    if quantity != "grad_log_prob":
        return single

    names = [
        n for n, domain in zip(form.names, form.domains, strict=True) if domain.kind is not int
    ]
    gradient_class = _gradient_class((*names, "value")[: len(inner.outputs)])

    @scalar_named(name)
    def gradient(d: Any, x: Any) -> Any:
        return gradient_class(*compute(d, x))

    return gradient


def require_stream(what: str, args: tuple[types.Type, ...]) -> None:
    fields = args[0].dtype.fields if len(args) == 1 and isinstance(args[0], types.Record) else {}
    if any(fields.get(field, ())[:2] != layout for field, layout in _STATE_FIELDS.items()):
        raise TypingError(
            f"{what} takes one stream, as in sample(states[i]) with states from "
            f"Generator.states(n); got ({', '.join(map(str, args))})"
        )


def _method(kind: DistributionType, name: str, on_cpu: bool, args: tuple[types.Type, ...]) -> Any:
    what = f"{kind.family}.{name} in compiled code"
    if name == "sample":
        require_stream(what, args)
        return _sample(kind)
    if name == "entropy":
        if args:
            raise TypingError(f"{what} takes no arguments")
        return _summary(kind, name)
    numbers = types.Number if kind.form.law.kind is complex else (types.Integer, types.Float)
    if len(args) != 1 or not isinstance(args[0], (numbers, types.Boolean)):
        raise TypingError(f"{what} takes one scalar, got ({', '.join(map(str, args))})")
    return _of_a_value(kind, "lone_log_prob" if on_cpu and name == "log_prob" else name, args[0])


class _BoundMethod(types.BoundFunction):
    """Unlike Numba's own, this lets a typing error through as it was written."""

    def get_call_type(
        self, context: TypingContext, args: Sequence[types.Type], kwargs: dict[str, types.Type]
    ) -> Signature:
        name, on_cpu = self.typing_key
        if set(kwargs) - set(_ARGUMENTS[name]):
            raise TypingError(
                f"{self.this.family}.{name} in compiled code has no keyword {', '.join(kwargs)}"
            )
        args = tuple(map(types.unliteral, (*args, *kwargs.values())))
        signature = (
            _method(self.this, name, on_cpu, args).compile(context, (self.this, *args)).signature
        )
        order = [
            inspect.Parameter(p, inspect.Parameter.POSITIONAL_OR_KEYWORD) for p in _ARGUMENTS[name]
        ]
        return signature.return_type(*args).replace(recvr=self.this, pysig=inspect.Signature(order))

    def get_impl_key(self, signature: Signature) -> Hashable:
        args = tuple(signature.args)
        name, on_cpu = self.typing_key
        return _method(self.this, name, on_cpu, args[1:]), args


@register_model(_BoundMethod)
def _model(manager: DataModelManager, method: _BoundMethod) -> Any:
    return manager[method.this]


def _is_summary(kind: DistributionType, name: str) -> bool:
    """A property, or the parameter that was not given, such as `logits` beside `probs`."""
    others = {other for form in kind.forms for other in form.names}
    return name in _PROPERTIES or (name in others and name in kind.form.law.formulas)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = DistributionType

    def generic_resolve(self, kind: DistributionType, name: str) -> Any:
        if name in kind.names and not kind.form.has_rows:
            return kind.params[kind.names.index(name)]
        if name in _ARGUMENTS:
            return _BoundMethod(_template(name, is_cpu(self.context)), kind)
        if _is_summary(kind, name):
            return _summary(kind, name).compile(self.context, (kind,)).signature.return_type  # type: ignore[attr-defined]
        offered = ", ".join([*_ARGUMENTS, *_PROPERTIES])
        raise TypingError(f"{kind.family} has no {name} in compiled code, where it has: {offered}")


@functools.cache
def _template(name: str, on_cpu: bool) -> type:
    return type(name, (AbstractTemplate,), {"key": (name, on_cpu)})


@lower_getattr_generic(DistributionType)
def _get_attribute(
    context: BaseContext, builder: IRBuilder, kind: DistributionType, d: Any, name: str
) -> Value:
    if name in kind.names:
        return builder.extract_value(d, [0, kind.names.index(name)])
    summary = _summary(kind, name)._numba_type_  # type: ignore[attr-defined]
    call = summary.get_call_type(context.typing_context, (kind,), {})
    return context.get_function(summary, call)(builder, [d])
