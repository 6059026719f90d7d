"""The members of a multivariate law under `@njit`: all that no family need write for itself."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.errors import TypingError
from numba.core.typing import Signature

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._compiler.jit import allocating_named
from numbadist._core.arrays import wider
from numbadist._core.domains import F64
from numbadist._core.events.compiled import COMPILED
from numbadist._core.events.gradients import weighted
from numbadist._core.law import Function
from numbadist._engine.backend import Array
from numbadist._in_kernel.batch import emit_field
from numbadist._in_kernel.calls import Kinds, calling, emit_call, gradient_class
from numbadist._in_kernel.events import EventType
from numbadist._in_kernel.loops import broadcast_copy, converted
from numbadist._in_kernel.operands import Call, Operand, axes_of, result_type
from numbadist._in_kernel.value import precision_of
from numbadist._math.elementary import exp
from numbadist._math.primitives import NAN
from numbadist._rng.xoroshiro import Stream

_METHODS = (
    *("sample", "log_prob", "prob"),
    *("grad_log_prob", "log_likelihood", "log_likelihood_and_grad"),
)
Fields = tuple[Array, ...]


def offered(kind: EventType) -> list[str]:
    family = COMPILED[kind.law]
    return [*_METHODS, *["entropy"] * bool(family.entropy), *family.properties]


# Each of these takes a stack of events, a weight for each, and the fields.


@functools.cache
def _of_a_stack(law: str, way: str, name: str) -> Function:
    family = COMPILED[law]
    log_prob, likelihood, grad_x = family.log_prob, family.likelihoods[way], family.grad_x
    is_log = name == "log_prob"

    def densities(events: Array, weights: Array, fields: Fields) -> Array:
        out = np.empty(len(events))
        for i in range(len(events)):
            own = log_prob(events[i], *fields)
            out[i] = own if is_log else exp(own)
        return out

    def total(events: Array, weights: Array, fields: Fields) -> float:
        result = 0.0
        for i in range(len(events)):
            result += weighted(log_prob(events[i], *fields), 1.0, 0.0, weights[i])
        return result

    def total_and_gradient(events: Array, weights: Array, fields: Fields) -> tuple[float, Fields]:
        return likelihood(events, weights, *fields)

    def partials(events: Array, weights: Array, fields: Fields) -> Fields:
        return likelihood(events, weights, *fields)[1]

    def partials_and_slope(events: Array, weights: Array, fields: Fields) -> Fields:
        return likelihood(events, weights, *fields)[1] + (grad_x(events[0], *fields),)  # type: ignore[misc]

    functions: dict[str, Function] = {
        "log_likelihood": total,
        "log_likelihood_and_grad": total_and_gradient,
        "grad_log_prob": partials_and_slope if grad_x else partials,
    }
    return allocating_named(f"{law}.{way}.{name}")(functions.get(name, densities))


@functools.cache
def _of_one_event(law: str, is_log: bool) -> Function:
    """It allocates nothing for a stack, and gives NaN for an event of the wrong shape."""
    log_prob = COMPILED[law].log_prob

    @allocating_named(f"{law}.{is_log}")
    def density(x: Array, fields: Fields) -> float:
        if x.shape[0] != fields[0].shape[0] or x.shape[-1] != fields[0].shape[-1]:
            return NAN
        own = log_prob(x, *fields)
        return own if is_log else exp(own)

    return density


@functools.cache
def _of_the_law(law: str, name: str, precision: np.dtype) -> Function:
    family, least = COMPILED[law], float(np.finfo(precision).smallest_subnormal)
    function: Any = ({"sample": family.sample, "entropy": family.entropy} | family.properties)[name]
    named = allocating_named(f"{law}.{name}.{precision}")
    if isinstance(function, int):
        return named(lambda fields: fields[function])

    def sample(state: Stream, fields: Fields) -> Array:
        return function(state, least, *fields)

    def summary(fields: Fields) -> Array:
        return function(*fields)

    return named(sample if name == "sample" else summary)


def _in_precision(kind: types.Type, real: types.Float) -> types.Type:
    if isinstance(kind, types.BaseTuple):
        return types.Tuple([_in_precision(part, real) for part in kind])
    entry = kind.dtype if axes_of(kind) else kind
    return result_type(real if entry == types.float64 else entry, axes_of(kind))


def _delivered(call: Call, own: types.Type, value: Value, kind: types.Type, copy: bool) -> Value:
    """A new reference to a float64 result in its final type, which may be a named tuple."""
    if isinstance(kind, types.BaseTuple):
        parts = zip(own, cgutils.unpack_tuple(call.builder, value, len(own)), kind, strict=True)
        values = [_delivered(call, *part, copy) for part in parts]
        return call.context.make_tuple(call.builder, kind, values)
    if copy and axes_of(kind):
        return call.result(converted(call, call.operand(own, value), kind.dtype))
    return emit_field(call, kind, own, value)


def _checked_values(kind: EventType, name: str, args: Kinds) -> int:
    """How many axes x has ahead of the event's."""
    what, axes = f"{kind.family}.{name} in compiled code", COMPILED[kind.law].event_axes
    lead = axes_of(args[0]) - axes
    if lead < 0 or (lead and name == "grad_log_prob"):
        stack = "" if name == "grad_log_prob" else ", or a stack of them"
        raise TypingError(f"{what} takes a {axes}-D real array{stack}, got {args[0]}")
    if args[1:] and axes_of(args[1]) > lead:
        raise TypingError(f"{what} takes one weight for each event, got {args[1]} for {args[0]}")
    if kind.mixed and "grad" in name:
        raise TypingError(f"{what} needs to know which parameters were given, and here that varies")
    return lead


def _stacked(
    call: Call, kind: EventType, d: Value, args: Kinds, given: Values, lead: int
) -> list[Value]:
    """x with just one axis ahead of the event's, and a weight for each event."""
    builder, x = call.builder, call.operand(args[0], given[0])
    event = call.operand(kind.fields[0], builder.extract_value(d, 0)).shape
    for length, size in zip(x.shape[lead:], (event[0], event[-1]), strict=False):
        wrong = builder.not_(call.equals(length, size))
        call.raise_if(wrong, ValueError, "x must end in the shape of an event")
    weights = call.operand(args[1], given[1]) if args[1:] else Operand(types.int64, size.type(1))
    for own, length in zip(weights.shape[::-1], x.shape[:lead][::-1], strict=False):
        wrong = builder.not_(builder.or_(call.equals(own, 1), call.equals(own, length)))
        call.raise_if(wrong, ValueError, "the weights must broadcast to one for each event")
    if (x.entry, args[0].layout) != (types.float64, "C"):
        x = converted(call, x, types.float64)
    count = call.size(x.shape[:lead])
    weights = broadcast_copy(call, weights, types.float64, x.shape[:lead] or (count,))
    stacks = [call.reshaped(x, (count, *x.shape[lead:])), call.reshaped(weights, (count,))]
    return [call.view(result_type(types.float64, len(s.shape)), s, None) for s in stacks]


def event_member(context: TypingContext, kind: EventType, name: str, args: Kinds) -> Typed:
    of_values = bool(args) and name != "sample"
    lead = _checked_values(kind, name, args) if of_values else 0
    precision = wider(kind.precision, precision_of(args) if of_values else None) or F64
    axes, is_density = COMPILED[kind.law].event_axes, name in ("log_prob", "prob")
    stacks = of_values and (bool(lead) or not is_density)
    if stacks:
        function = _of_a_stack(kind.law, kind.names[-1], name)
        taken = [result_type(types.float64, axes + 1), result_type(types.float64, 1)]
    elif of_values:
        function = _of_one_event(kind.law, name == "log_prob")
        taken = [result_type(types.float64, axes)]
    else:
        function, taken = _of_the_law(kind.law, name, precision), list(args)
    taken.append(kind.fields)
    own = calling(context, function, taken)[0].return_type
    result = _in_precision(own, from_dtype(precision))
    if name == "grad_log_prob":
        result = types.BaseTuple.from_types(list(result), gradient_class(kind.form, True))
    elif name == "log_likelihood_and_grad":
        gradient = types.BaseTuple.from_types(list(result[1]), gradient_class(kind.form, False))
        result = types.Tuple([result[0], gradient])
    elif is_density:
        result = result_type(from_dtype(precision), lead)

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, given: Values
    ) -> Value:
        call, (d, *values) = Call(context, builder, f"{kind.family}.{name}"), given
        if stacks:
            values = _stacked(call, kind, d, args, values, lead)
        elif of_values and (args[0].dtype, args[0].layout) != (types.float64, "C"):
            copy = converted(call, call.operand(args[0], values[0]), types.float64)
            values = [call.view(taken[0], copy, None)]
        value = emit_call(context, builder, function, taken, [*values, d])
        if is_density and lead > 1:
            flat = call.reshaped(
                call.operand(own, value), call.operand(args[0], given[1]).shape[:lead]
            )
            final = call.result(converted(call, flat, result.dtype))
        else:  # a property may be a field, which the caller must not be able to change
            final = _delivered(call, own, value, result, copy=not args)
        context.nrt.decref(builder, own, value)
        call.finish()
        return final

    return result(kind, *args), emit
