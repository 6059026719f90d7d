"""The members of one univariate law that take and give numbers, on the CPU and on CUDA."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import from_dtype, types
from numba.core.base import BaseContext
from numba.core.errors import TypingError
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._compiler.jit import is_cpu, scalar_named
from numbadist._core.arrays import wider
from numbadist._core.domains import F64, dtype_of
from numbadist._core.elements import Element, element, origin, shares_constants
from numbadist._core.elements.chosen import CHOICES
from numbadist._core.elements.sequential import idle_stream, sampler
from numbadist._core.law import Function, Parameterization
from numbadist._engine.emit import converter, is_unsettled
from numbadist._in_kernel.calls import Kinds, calling, gradient_class, listed
from numbadist._in_kernel.running_sums import has_sums, searching
from numbadist._in_kernel.value import DistributionType, precision_of
from numbadist._rng.xoroshiro import STATE, Stream, local_stream

_STATE_FIELDS: Any = STATE.fields


@intrinsic
def _fields(typing_context: TypingContext, d: types.Type) -> Typed:
    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        fields = [builder.extract_value(args[0], i) for i in range(2)]
        return context.make_tuple(builder, signature.return_type, fields)

    return types.Tuple([d.params, d.constants])(d), emit


@intrinsic
def _sums(typing_context: TypingContext, d: types.Type) -> Typed:
    return d.sums(d), lambda context, builder, signature, args: builder.extract_value(args[0], 2)


def working_precision(form: Parameterization, quantity: str, precision: np.dtype) -> np.dtype:
    """That in which a quantity is computed. One that the family lacks is a typing error."""
    try:
        return precision if origin(form, quantity)[1].float32_safe else F64
    except NotImplementedError as error:
        raise TypingError(f"{error} in compiled code") from None


def _element(
    kind: DistributionType, quantity: str, precision: np.dtype
) -> tuple[Element, np.dtype]:
    working = working_precision(kind.form, quantity, precision)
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
    known, results = _known(kind, quantity, name, working), _results(inner, precision)
    first = inner.first

    @scalar_named(name)
    def summary(d: Any) -> Any:
        return results(first(*(((), ()) + known(d))))[0]

    return summary


@functools.cache
def _sample(kind: DistributionType, on_cpu: bool) -> Function:
    precision, name = kind.precision or F64, f"{kind}.sample"
    inner, working = _element(kind, "draw", precision)
    known, results = _known(kind, "draw", name, working), _results(inner, precision)
    draw = sampler(kind.form, working)

    @scalar_named(name)
    def sample(d: Any, state: Stream) -> Any:
        return results(draw(*((state,) + known(d))))[0]

    if not (has_sums(kind.form) and on_cpu):
        return sample
    search = searching(kind.form)

    @scalar_named(name)
    def sample_by_search(d: Any, state: Stream) -> int:
        params, constants = known(d)
        if _sums(d).size and constants[0] == constants[0]:
            return search(state, params[0], constants, _sums(d))
        return sample(d, state)

    return sample_by_search


def takes_exactly(form: Parameterization, quantity: str, entry: types.Type) -> bool:
    """Whether a value reaches the formulas as an integer."""
    is_level = quantity in ("icdf", "isf")
    return form.law.exact_values and isinstance(entry, types.Integer) and not is_level


@functools.cache
def _of_a_value(kind: DistributionType, quantity: str, value: Any) -> Function:
    form, name = kind.form, f"{kind}.{quantity}.{value}"
    precision = wider(kind.precision, precision_of([value])) or F64
    is_gradient, working = quantity.startswith("grad"), working_precision(form, quantity, precision)
    source, choices = CHOICES[quantity] if is_gradient and quantity in CHOICES else (quantity, ())
    inner, exact = element(form, source, working), takes_exactly(form, quantity, value)
    values = converter(
        types.Tuple([types.int64 if exact else from_dtype(dtype_of(inner.values[0], working))])
    )
    known, results = _known(kind, source, name, working), _results(inner, precision)
    first, second = inner.first, inner.second

    @scalar_named(name)
    def one_pass(d: Any, x: Any) -> Any:
        return results(first(*(((), values((x,)) + choices) + known(d))))

    @scalar_named(name)
    def two_passes(d: Any, x: Any) -> Any:
        inputs = ((), values((x,)) + choices) + known(d)
        outputs = first(*inputs)
        if is_unsettled(outputs):
            outputs = second(*((local_stream(idle_stream()),) + inputs))  # type: ignore[misc]
        return results(outputs)

    compute = one_pass if second is None else two_passes

    @scalar_named(name)
    def single(d: Any, x: Any) -> Any:
        return compute(d, x)[0]

    if not is_gradient:
        return single
    named_tuple = gradient_class(form, True)

    @scalar_named(name)
    def gradient(d: Any, x: Any) -> Any:
        return named_tuple(*compute(d, x))

    return gradient


def require_stream(what: str, args: Kinds) -> None:
    fields = args[0].dtype.fields if len(args) == 1 and isinstance(args[0], types.Record) else {}
    if any(fields.get(field, ())[:2] != layout for field, layout in _STATE_FIELDS.items()):
        raise TypingError(
            f"{what} takes one stream, as in sample(states[i]) with states from "
            f"Generator.states(n); got {listed(args)}"
        )


def scalar_member(context: TypingContext, kind: DistributionType, name: str, args: Kinds) -> Typed:
    if name == "sample":
        function = _sample(kind, is_cpu(context))
    elif not args:
        function = _summary(kind, name)
    else:
        lone = name == "log_prob" and is_cpu(context)
        function = _of_a_value(kind, "lone_log_prob" if lone else name, args[0])
    return calling(context, function, (kind, *args))
