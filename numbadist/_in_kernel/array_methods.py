"""The members of a univariate law that take or give arrays, under `@njit`."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import from_dtype, types
from numba.core.base import BaseContext
from numba.core.typing import Signature

from numbadist._compiler.intrinsics import Typed, Values
from numbadist._core.arrays import wider
from numbadist._core.domains import F64, dtype_of
from numbadist._core.elements import element
from numbadist._core.routes import route_of
from numbadist._in_kernel import weight_gradients
from numbadist._in_kernel.batch import BatchType, UnivariateType, fields_of, parameters_of
from numbadist._in_kernel.calls import Kinds, gradient_class
from numbadist._in_kernel.loops import converted, rounded
from numbadist._in_kernel.methods import working_precision
from numbadist._in_kernel.operands import WORD, Call, Operand, axes_of, result_type
from numbadist._in_kernel.plans import BoundLaw
from numbadist._in_kernel.value import precision_of

LIKELIHOODS = "log_likelihood", "log_likelihood_and_grad"


def _batch_axes(kind: UnivariateType) -> int:
    return kind.batch_axes if isinstance(kind, BatchType) else 0


def _real_parameters(kind: UnivariateType) -> list[int]:
    return [kind.names.index(name) for name in kind.form.real_names]


def _result_type(kind: UnivariateType, name: str, args: Kinds, precision: np.dtype) -> types.Type:
    form, axes = kind.form, max([_batch_axes(kind), *map(axes_of, args)])

    def result(entry: type, axes: int) -> types.Type:
        return result_type(from_dtype(dtype_of(entry, precision)), axes)

    if name == "log_likelihood":
        return result(float, 0)
    if name == "log_likelihood_and_grad":
        real = _real_parameters(kind)
        if real and not form.has_rows:
            working_precision(form, "grad_log_prob", precision)
        totals = [result(form.domains[i].kind, _own_axes(kind, i)) for i in real]
        gradient = types.BaseTuple.from_types(totals, gradient_class(form, False))
        return types.Tuple([result(float, 0), gradient])
    if weight_gradients.is_by_category(form, name):
        results = [
            result(float, axes + (key != "value")) for key in weight_gradients.keys(form, name)
        ]
    else:
        quantity = "draw" if name == "sample" else name
        working = working_precision(form, quantity, precision)
        outputs = element(form, route_of(form, quantity).quantity, working).outputs
        # As in Python, only draws are integers.
        results = [
            result(float if own is int and name != "sample" else own, axes) for own in outputs
        ]
    if name.startswith("grad"):
        return types.BaseTuple.from_types(results, gradient_class(form, True))
    return results[0]


def _own_axes(kind: UnivariateType, i: int) -> int:
    return kind.axes[i] if isinstance(kind, BatchType) else int(kind.form.domains[i].row)


def _leaves(kind: types.Type) -> list[types.Type]:
    if isinstance(kind, types.BaseTuple):
        return [leaf for part in kind for leaf in _leaves(part)]
    return [kind.dtype if isinstance(kind, types.Array) else kind]


def _packed(call: Call, kind: types.Type, results: list[Operand]) -> Value:
    """Take results from the front of the list, to fill a type that may be a tuple of tuples."""
    if not isinstance(kind, types.BaseTuple):
        return call.result(rounded(call, results.pop(0), _leaves(kind)[0]))
    parts = [_packed(call, part, results) for part in kind]
    return call.context.make_tuple(call.builder, kind, parts)


def _likelihood(law: BoundLaw, values: Sequence[Operand], with_gradient: bool) -> list[Operand]:
    real = [law.params[i] for i in _real_parameters(law.kind)] if with_gradient else []
    if real and law.form.has_rows:
        return [*_likelihood(law, values, False), *weight_gradients.of_likelihood(law, values)]
    quantity = "weighted_" * (len(values) > 1) + ("likelihood" if real else "log_prob")
    return law.totals(quantity, values, [(), *(param.shape for param in real)])


def array_member(kind: UnivariateType, name: str, args: Kinds) -> Typed:
    precision = wider(kind.precision, None if name == "sample" else precision_of(args)) or F64
    result = _result_type(kind, name, args, precision)

    def emit(
        context: BaseContext, builder: IRBuilder, signature: Signature, given: Values
    ) -> Value:
        call = Call(context, builder, f"{kind.family}.{name}")
        if name == "sample":
            values = [Operand(types.int64, builder.ptrtoint(given[1], WORD))]
        else:
            values = list(map(call.operand, args, given[1:]))
        law = BoundLaw(call, kind, given[0], values, precision)
        if name == "sample":
            results = law.draws(values[0], _leaves(result))
        elif name in LIKELIHOODS:
            results = _likelihood(law, values, name == "log_likelihood_and_grad")
        elif weight_gradients.is_by_category(kind.form, name):
            results = weight_gradients.by_category(law, name, values)
        else:
            results = law.values(name, values, _leaves(result))
        value = _packed(call, result, results)
        call.finish()
        return value

    return result(kind, *args), emit


def _parameter(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Values, *, position: int
) -> Value:
    (kind,), result = signature.args, signature.return_type
    own, value = kind.params[position], fields_of(builder, kind, args[0])[position]
    if own != result:
        call = Call(context, builder, kind.family)
        return call.result(converted(call, call.operand(own, value), _leaves(result)[0]))
    if axes_of(own):
        context.nrt.incref(builder, own, value)
    return value


def parameter_member(kind: UnivariateType, name: str) -> Typed:
    """A parameter as it was given, but in the law's precision."""
    position = kind.names.index(name)
    own = kind.params[position]
    entry = from_dtype(dtype_of(kind.form.domains[position].kind, kind.precision or F64))
    result = own if _leaves(own) == [entry] else result_type(entry, axes_of(own))
    return result(kind), functools.partial(_parameter, position=position)


def shape_member(kind: UnivariateType) -> Typed:
    def emit(context: BaseContext, builder: IRBuilder, signature: Signature, args: Values) -> Value:
        call, batch = Call(context, builder, kind.family), isinstance(kind, BatchType)
        shape = (
            call.broadcast(parameters_of(call, kind, args[0]), "the parameters") if batch else ()
        )
        return context.make_tuple(builder, signature.return_type, shape)

    return types.Tuple([types.int64] * _batch_axes(kind))(kind), emit
