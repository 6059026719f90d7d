"""The methods of a transform in compiled code, and the pullback that `vjp` returns."""

from __future__ import annotations

import collections
import functools
from collections.abc import Hashable, Sequence

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.errors import TypingError
from numba.core.imputils import impl_ret_borrowed, lower_builtin, lower_getattr_generic
from numba.core.typing import Signature
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, register_model

from numbadist._compiler.intrinsics import Intrinsic, Typed, TypingContext, Values
from numbadist._compiler.jit import is_cpu, scalar_named
from numbadist._core.arrays import wider
from numbadist._core.domains import F64
from numbadist._core.law import Function
from numbadist._in_kernel.calls import REAL_TYPES, calling, emit_call, signature_of
from numbadist._in_kernel.operands import axes_of
from numbadist._in_kernel.transforms import arrays, numbers
from numbadist._in_kernel.transforms.numbers import Steps
from numbadist._in_kernel.transforms.operands import compiled, shape_of, spread
from numbadist._in_kernel.transforms.pieces import of_pieces
from numbadist._in_kernel.transforms.value import (
    ElementwiseType,
    PiecewiseType,
    TransformType,
    VectorType,
    emit_rearranged,
    emit_same,
    rearranged,
)
from numbadist._in_kernel.value import precision_of

Gradient = collections.namedtuple("Gradient", "value")
_METHODS = {"__call__": ("x",), "log_abs_det_jacobian": ("x", "y"), "vjp": ("x",)}
_ARGUMENTS = _METHODS | {"pullback": ("dy", "dlog_det")}


@functools.cache
def _steps(kind: TransformType, ndim: int, precision: np.dtype) -> Steps:
    own = [axes_of(param) for param in kind.params if isinstance(kind, ElementwiseType)]
    if ndim < (least := max([kind.event_dim, *own])):
        raise TypingError(f"this {kind.title} needs an array with {least} or more axes")
    if isinstance(kind, PiecewiseType):
        return of_pieces(kind, ndim, precision, _steps)
    if isinstance(kind, VectorType):
        return arrays.of_vectors(kind, ndim, precision)
    assert isinstance(kind, ElementwiseType)
    if ndim:
        return arrays.of_elements(kind, ndim, precision)
    return numbers.of_a_number(kind, precision)


def _differentiable(kind: TransformType, ndim: int, precision: np.dtype) -> tuple[Function, ...]:
    _, linearize, pull = _steps(kind, ndim, precision)
    if linearize is None or pull is None:
        raise TypingError(f"{kind.title} has no vjp in compiled code, though its inverse has")
    return linearize, pull


@functools.cache
def _log_det(kind: TransformType, ndim: int, y_ndim: int, precision: np.dtype) -> Function:
    linearize = _steps(kind, ndim, precision).linearize
    if isinstance(kind, ElementwiseType):
        if y_ndim > ndim:
            raise TypingError(f"{kind.title}.log_abs_det_jacobian: y has more axes than x")
        try:
            if ndim:
                return arrays.log_det_of_elements(kind, ndim, precision)
            return numbers.log_det_of_a_number(kind, precision)
        except NotImplementedError as error:
            raise TypingError(str(error)) from None
    named = compiled(kind, ndim, y_ndim, precision, "log_det")
    if linearize is not None:
        return named(lambda t, x, y: linearize(t, x)[1])
    inverse, order = kind.inverse()
    invert, back = rearranged(inverse, order), _differentiable(inverse, y_ndim, precision)[0]
    return named(lambda t, x, y: -back(invert(t), y)[1])


@functools.cache
def _vjp(kind: TransformType, ndim: int, precision: np.dtype) -> Function:
    linearize, bind = _differentiable(kind, ndim, precision)[0], _binder(ndim, precision)

    def of_a_number(t: object, x: float) -> tuple[float, float, object]:
        y, log_det, saved = linearize(t, x)
        return y, log_det, bind((t, saved, (), ()))

    def of_an_array(t: object, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, object]:
        y, log_det, saved = linearize(t, x)
        return y, log_det, bind((t, saved, y.shape, shape_of(log_det)))

    if ndim:
        return compiled(kind, ndim, precision)(of_an_array)
    return scalar_named(f"{kind}.{precision}.vjp")(of_a_number)


@functools.cache
def _pullback(kind: TransformType, ndim: int, precision: np.dtype) -> Function:
    pull = _differentiable(kind, ndim, precision)[1]

    def of_a_number(held: tuple, dy: float, dlog_det: float) -> Gradient:
        return Gradient(pull(held[0], held[1], dy, dlog_det))

    def of_an_array(held: tuple, dy: np.ndarray, dlog_det: np.ndarray) -> Gradient:
        return Gradient(pull(held[0], held[1], spread(dy, held[2]), spread(dlog_det, held[3])))

    if ndim:
        return compiled(kind, ndim, precision)(of_an_array)
    return scalar_named(f"{kind}.{precision}.pullback")(of_a_number)


class Bound(types.Callable):
    """A method with its transform, or a pullback with all that it keeps. Its value is `this`.

    A pullback keeps the transform, what was saved, and the shapes of y and of the log-Jacobian.
    Its type also knows the number of axes of x, and the precision.
    """

    def __init__(self, method: str, this: types.Type, ndim: int = 0, precision: str = "") -> None:
        self.method, self.this, self.ndim, self.precision = method, this, ndim, precision
        super().__init__(
            f"{method}[{this}, {ndim}, {precision}]" if precision else f"{this}.{method}"
        )

    def function(self, context: TypingContext, args: Sequence[types.Type]) -> Function:
        """The function of `this` and these arguments."""
        kind = self.this[0] if self.method == "pullback" else self.this
        what = f"{kind.title}{f'.{self.method}'.removesuffix('.__call__')} in compiled code"
        for arg in args:
            if not isinstance(arg.dtype if axes_of(arg) else arg, REAL_TYPES):
                raise TypingError(f"{what} takes real numbers or arrays of them, got {arg}")
            if axes_of(arg) and not is_cpu(context):
                raise TypingError(f"{what} takes arrays under @njit, but only numbers on CUDA")
        ndims = list(map(axes_of, args))
        precision = wider(kind.precision, precision_of(args)) or F64
        if self.method == "pullback":
            for name, ndim, shape in zip(("y", "log_det"), ndims, self.this[2:], strict=True):
                if ndim > len(shape):
                    raise TypingError(f"{what}: d{name} has more axes than {name}")
            function = _pullback(kind, self.ndim, np.dtype(self.precision))
        elif self.method == "__call__":
            function = _steps(kind, *ndims, precision).call
        else:
            function = (_vjp if self.method == "vjp" else _log_det)(kind, *ndims, precision)
        return function

    def get_call_type(
        self, context: TypingContext, args: Sequence[types.Type], kwargs: dict[str, types.Type]
    ) -> Signature:
        order = signature_of(_ARGUMENTS[self.method])
        try:
            given = tuple(map(types.unliteral, order.bind(*args, **kwargs).args))
        except TypeError as error:
            raise TypingError(f"a transform's {self.method} in compiled code: {error}") from None
        call = calling(context, self.function(context, given), (self.this, *given))[0]
        return call.return_type(*given).replace(recvr=self, pysig=order)

    def get_call_signatures(self) -> tuple[list[Signature], bool]:
        return [], True

    def get_impl_key(self, signature: Signature) -> Hashable:
        return Bound


@register_model(Bound)
def _model(manager: DataModelManager, bound: Bound) -> models.DataModel:
    return manager[bound.this]


@functools.cache
def _binder(ndim: int, precision: np.dtype) -> Intrinsic:
    @intrinsic
    def bind(typing_context: TypingContext, held: types.Type) -> Typed:
        return Bound("pullback", held, ndim, precision.name)(held), emit_same

    return bind


def _emit_call(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Values
) -> Value:
    bound, *given = signature.args
    function = bound.function(context.typing_context, given)
    return emit_call(context, builder, function, (bound.this, *given), args)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = TransformType

    def generic_resolve(self, kind: TransformType, name: str) -> types.Type:
        if name == "inv":
            return kind.inverse()[0]
        if name in _METHODS:
            return Bound(name, kind)
        raise TypingError(
            f"{kind.title} has no {name} in compiled code, where it can be called, and has: "
            "inv, log_abs_det_jacobian, vjp"
        )


@lower_getattr_generic(TransformType)
def _get_attribute(
    context: BaseContext, builder: IRBuilder, kind: TransformType, t: Value, name: str
) -> Value:
    if name == "inv":
        return emit_rearranged(context, builder, *kind.inverse(), t)
    return impl_ret_borrowed(context, builder, kind, t)


# Numba types the call of a transform as that of its `__call__`, but lowers it by its class.
for _key in (Bound, ElementwiseType, VectorType, PiecewiseType):
    lower_builtin(_key, types.VarArg(types.Any))(_emit_call)
