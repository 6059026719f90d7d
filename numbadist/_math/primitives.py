"""Operations written in LLVM IR, because Numba lacks them or they differ between targets.

Each works in the precision of its float arguments, and says what the interpreter is to compute.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from operator import mul, sub
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._interpreter import fused
from numbadist._interpreter.functions import interpreted_as
from numbadist._interpreter.numbers import (
    Number,
    cast,
    elementwise,
    number,
    reinterpreted,
    select,
    unified,
)


class _Format(NamedTuple):
    integer: ir.IntType
    mantissa_bits: int
    bias: int
    sqrt_half: int

    @property
    def one(self) -> int:
        return self.bias << self.mantissa_bits


_FORMATS = {
    types.float32: _Format(ir.IntType(32), 23, 127, int(np.float32(0.5**0.5).view(np.uint32))),
    types.float64: _Format(ir.IntType(64), 52, 1023, int(np.float64(0.5**0.5).view(np.uint64))),
}


def _call_llvm(builder: ir.IRBuilder, name: str, args: Values) -> ir.Value:
    kind = args[0].type
    function = builder.module.declare_intrinsic(
        f"llvm.{name}", [kind], ir.FunctionType(kind, [kind] * len(args))
    )
    return builder.call(function, args)


def _llvm(name: str, *operands: types.Float) -> Typed:
    widest = max(operands, key=lambda operand: operand.bitwidth)
    signature = widest(*[widest] * len(operands))
    return signature, lambda context, builder, signature, args: _call_llvm(builder, name, args)


@interpreted_as(elementwise(lambda *terms: fused.ufunc("fma")(*terms)))
@intrinsic
def fma(typing_context: TypingContext, a: types.Type, b: types.Type, c: types.Type) -> Typed:
    """a·b + c with one rounding, even on a CPU that has to emulate it."""
    return _llvm("fma", a, b, c)


@interpreted_as(elementwise(lambda *terms: fused.ufunc("fmuladd")(*terms)))
@intrinsic
def muladd(typing_context: TypingContext, a: types.Type, b: types.Type, c: types.Type) -> Typed:
    """a·b + c, fused only where the hardware makes that faster."""
    return _llvm("fmuladd", a, b, c)


@interpreted_as(elementwise(np.sqrt))
@intrinsic
def sqrt(typing_context: TypingContext, x: types.Type) -> Typed:
    return _llvm("sqrt", x)


@interpreted_as(elementwise(np.floor))
@intrinsic
def floor(typing_context: TypingContext, x: types.Type) -> Typed:
    """The floor as a float. `math.floor` gives an integer on the CPU and a float on CUDA."""
    return _llvm("floor", x)


@interpreted_as(lambda size, sign: cast(elementwise(np.copysign)(size, sign), size.kind))
@intrinsic
def copysign(typing_context: TypingContext, magnitude: types.Type, sign: types.Type) -> Typed:
    """By masks, as NVVM has no such intrinsic."""
    integer = _FORMATS[magnitude].integer

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        size, side = (builder.bitcast(arg, integer) for arg in args)
        top = integer(1 << integer.width - 1)
        bits = builder.or_(builder.and_(size, builder.not_(top)), builder.and_(side, top))
        return builder.bitcast(bits, args[0].type)

    return magnitude(magnitude, magnitude), emit


def _select(builder: ir.IRBuilder, condition: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    """A tuple is chosen a member at a time, as there are no vectors of tuples."""
    if not isinstance(a.type, ir.Aggregate):
        return builder.select(condition, a, b)
    for i in range(len(a.type)):
        members = builder.extract_value(a, i), builder.extract_value(b, i)
        a = builder.insert_value(a, _select(builder, condition, *members), i)
    return a


@interpreted_as(select)
@intrinsic
def where(
    typing_context: TypingContext, condition: types.Type, a: types.Type, b: types.Type
) -> Typed:
    """Choose with no branch. LLVM hoists this out of a loop, which it cannot do for an `if`."""
    kind = typing_context.unify_types(types.unliteral(a), types.unliteral(b))
    return kind(types.boolean, kind, kind), lambda context, builder, _, args: _select(
        builder, *args
    )


@interpreted_as(lambda value, model: cast(value, number(model).kind))
@intrinsic
def like(typing_context: TypingContext, value: types.Type, model: types.Type) -> Typed:
    """Convert `value` to the type of `model`."""
    return model(model, model), lambda context, builder, signature, args: args[0]


def _join_complex(real: Number, imag: Number) -> Number:
    joined = np.empty(np.broadcast(real.data, imag.data).shape, unified(real.kind, np.complex64))
    joined.real, joined.imag = real.data, imag.data
    return number(joined[()])


@interpreted_as(_join_complex)
@intrinsic
def join_complex(typing_context: TypingContext, real: types.Type, imag: types.Type) -> Typed:
    """`complex(real, imag)` in the precision of its parts."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        number = context.make_complex(builder, signature.return_type)
        number.real, number.imag = args
        return number._getvalue()

    return (types.complex64 if real == types.float32 else types.complex128)(real, real), emit


@interpreted_as(lambda bits: reinterpreted(cast(bits, np.uint64), np.float64))
@intrinsic
def float_from_bits(typing_context: TypingContext, bits: types.Type) -> Typed:
    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        return builder.bitcast(args[0], ir.DoubleType())

    return types.float64(types.uint64), emit


@interpreted_as(lambda x: reinterpreted(cast(x, np.float64), np.uint64))
@intrinsic
def bits_of_float(typing_context: TypingContext, x: types.Type) -> Typed:
    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        return builder.bitcast(args[0], ir.IntType(64))

    return types.uint64(types.float64), emit


_WORDS = {np.float32: (np.uint32, types.float32), np.float64: (np.uint64, types.float64)}


def _split_exponent(x: Number) -> tuple[Number, Number]:
    word, kind = _WORDS[x.kind]
    _, mantissa_bits, bias, sqrt_half = layout = _FORMATS[kind]
    bits = x.data.view(word) + (layout.one - sqrt_half)
    mantissa = (bits & (2**mantissa_bits - 1)) + sqrt_half
    return number((bits >> mantissa_bits).astype(x.kind) - bias), number(mantissa.view(x.kind))


@interpreted_as(_split_exponent)
@intrinsic
def split_exponent(typing_context: TypingContext, x: types.Type) -> Typed:
    """Write a positive normal x as 2ᵉ·m with m in [√½, √2), and return the floats (e, m)."""
    integer, mantissa_bits, bias, sqrt_half = layout = _FORMATS[x]

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        real = args[0].type
        bits = builder.add(builder.bitcast(args[0], integer), integer(layout.one - sqrt_half))
        fraction = builder.and_(bits, integer(2**mantissa_bits - 1))
        mantissa = builder.bitcast(builder.add(fraction, integer(sqrt_half)), real)
        # AVX2 cannot convert 64-bit integers, so the exponent rides in the low bits of 2⁵².
        carrier = integer((bias + mantissa_bits) << mantissa_bits)
        biased = builder.or_(builder.lshr(bits, integer(mantissa_bits)), carrier)
        exponent = builder.fsub(builder.bitcast(biased, real), real(2.0**mantissa_bits + bias))
        return context.make_tuple(builder, signature.return_type, [exponent, mantissa])

    return types.UniTuple(x, 2)(x), emit


def _power_of_two(n: Number) -> Number:
    word, kind = _WORDS[n.kind]
    _, mantissa_bits, bias, _ = _FORMATS[kind]
    return number(((n.data + (2.0**mantissa_bits + bias)).view(word) << mantissa_bits).view(n.kind))


@interpreted_as(_power_of_two)
@intrinsic
def power_of_two(typing_context: TypingContext, n: types.Type) -> Typed:
    """2ⁿ, for a whole float n within the range of normal exponents."""
    integer, mantissa_bits, bias, _ = _FORMATS[n]

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        real = args[0].type
        biased = builder.bitcast(builder.fadd(args[0], real(2.0**mantissa_bits + bias)), integer)
        return builder.bitcast(builder.shl(biased, integer(mantissa_bits)), real)

    return n(n), emit


class Table(NamedTuple):
    """The coefficients of a polynomial in x - centre, lowest power first, for each precision."""

    centre: float
    double: tuple[float, ...]
    single: tuple[float, ...] = ()


class _Arithmetic(NamedTuple):
    """The steps of a polynomial in one precision, as LLVM's instructions or on NumPy's arrays."""

    single: bool
    constant: Callable[[float], Any]
    subtract: Callable[[Any, Any], Any]
    multiply: Callable[[Any, Any], Any]
    muladd: Callable[[Any, Any, Any], Any]


def _in_arithmetic(formula: Callable[..., Any]) -> Any:
    """The primitive for `formula(arithmetic, x, ...)`, which works in the precision of x."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        def muladd(*terms: ir.Value) -> ir.Value:
            return _call_llvm(builder, "fmuladd", terms)

        real = args[0].type
        steps = _Arithmetic(real == ir.FloatType(), real, builder.fsub, builder.fmul, muladd)
        return formula(steps, *args)

    def compute(*values: Number) -> Number:
        real = values[0].kind
        steps = _Arithmetic(real is np.float32, real, sub, mul, fused.ufunc("fmuladd"))
        return number(formula(steps, *[cast(value, real).data for value in values]))

    def of_one(typing_context: TypingContext, x: types.Type) -> Typed:
        return x(x), emit

    def of_two(typing_context: TypingContext, x: types.Type, y: types.Type) -> Typed:
        return x(x, x), emit

    typer = of_one if formula.__code__.co_argcount == 2 else of_two
    return interpreted_as(compute)(intrinsic(typer))


def _horner(steps: _Arithmetic, x: Any, coefficients: list[Any]) -> Any:
    """Horner's rule, on the even and odd powers apart when that shortens a long chain."""

    def chain(variable: Any, terms: list[Any]) -> Any:
        total = terms[-1]
        for term in reversed(terms[:-1]):
            total = steps.muladd(total, variable, term)
        return total

    if len(coefficients) < 6:
        return chain(x, coefficients)
    square = steps.multiply(x, x)
    even, odd = chain(square, coefficients[2::2]), chain(square, coefficients[1::2])
    return chain(x, [coefficients[0], odd, even])


def _of_table(steps: _Arithmetic, x: Any, table: Table) -> Any:
    terms = (table.single if steps.single else table.double) or table.double
    shifted = steps.subtract(x, steps.constant(table.centre))
    return _horner(steps, shifted, list(map(steps.constant, terms)))


def polynomial(table: Table) -> Callable[[float], float]:
    return _in_arithmetic(lambda steps, x: _of_table(steps, x, table))


def divided_difference(table: Table) -> Callable[[float, float], float]:
    """The function (x, y) → (P(x) - P(y))/(x - y), which does not cancel and is P' at x = y."""

    def evaluate(steps: _Arithmetic, x: Any, y: Any) -> Any:
        x, y = (steps.subtract(end, steps.constant(table.centre)) for end in (x, y))
        value = slope = steps.constant(table.double[-1])
        for term in reversed(table.double[1:-1]):
            value = steps.muladd(value, x, steps.constant(term))
            slope = steps.muladd(slope, y, value)
        return slope

    return _in_arithmetic(evaluate)


def double_polynomial(tables: tuple[Table, ...]) -> Callable[[float, float], float]:
    """The function (x, y) → Σₖ tables[k](x)·yᵏ."""
    return _in_arithmetic(
        lambda steps, x, y: _horner(steps, y, [_of_table(steps, x, table) for table in tables])
    )


# Globals, unlike the attributes of `math`, take the precision of the function that reads them.
INF, NAN = math.inf, math.nan

int64: Any = np.int64
