"""The primitives of arithmetic and of `_math`, each with its code and its derivative."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable

import numpy as np

from numbadist._math import bessel, beta, elementary, normal, odds, removable, whole_line
from numbadist._math import primitives as intrinsics
from numbadist._math.trigonometry import arctangent
from numbadist._tracing.graph import CONSTANT, Node, Primitive, apply, as_node

NONE = slice(0)
"""No argument is active."""


def _test(name: str, code: str, fold: Callable[..., bool]) -> Primitive:
    return Primitive(name, code, active=NONE, fold=fold, boolean=True)


LESS = _test("less", "{} < {}", operator.lt)
CROSSES = _test("crosses", "{} < {}", operator.lt)
"""`LESS`, where it chooses between two values that meet as it changes."""
AT_MOST = _test("at_most", "{} <= {}", operator.le)
EQUAL = _test("equal", "{} == {}", operator.eq)
BOTH = _test("both", "{} & {}", operator.and_)
EITHER = _test("either", "{} | {}", operator.or_)
NOT = _test("not", "not {}", operator.not_)
WHERE = Primitive("where", intrinsics.where, active=slice(1, None))


def truth(value: object) -> Node:
    node = as_node(value)
    return node if node.boolean else NOT(EQUAL(node, 0.0))


def real(value: object) -> Node:
    """A truth value counts as 1 or 0."""
    node = as_node(value)
    return where(node, 1.0, 0.0) if node.boolean else node


def where(condition: object, if_true: object, if_false: object) -> Node:
    test, a, b = truth(condition), as_node(if_true), as_node(if_false)
    if a.boolean and b.boolean:
        return a if a.key == b.key else (test & a) | (~test & b)
    if test.op is CONSTANT:
        return real(a if test.value else b)
    return a if a.key == b.key else WHERE(test, real(a), real(b))


@functools.cache
def _item(index: int) -> Primitive:
    return Primitive(f"item{index}", f"{{}}[{index}]")


def items(group: Node, count: int) -> list[Node]:
    """The entries of a primitive's result, where that is a tuple."""
    return [_item(index)(group) for index in range(count)]


def _sign(a: Node) -> Node:
    return apply("sign", a)


def _power_slopes(y: Node, base: Node, exponent: Node) -> tuple[Node, Node]:
    at_zero = where(exponent > 1, 0.0, where(exponent == 1, 1.0, exponent * math.inf))
    return where(base == 0, at_zero, exponent * y / base), TIMES_OR_ZERO(y, LOG(base))


def _log_add_exp_slopes(y: Node, a: Node, b: Node) -> tuple[Node, Node]:
    gap = where(a == b, 0.0, a - b)
    return EXPIT(gap), EXPIT(-gap)


def _erfcx_slope(y: Node, a: Node) -> tuple[Node]:
    # 2ay - 2/√π cancels for large a, where its asymptotic series serves.
    t, series = 0.5 / (a * a), as_node(1.0)
    for n in range(15, 1, -2):
        series = 1 - n * t * series
    return (where(a > 16, -t * series, math.sqrt(math.pi) * a * y - 1) * (2 / math.sqrt(math.pi)),)


def _log_beta_slopes(y: Node, a: Node, b: Node) -> tuple[Node, Node]:
    return -DIGAMMA_GAP(a, b), -DIGAMMA_GAP(b, a)


def _bell(a: Node) -> Node:
    return EXP(-0.5 * a * a) / elementary.SQRT_2PI


ADD = Primitive("add", "{} + {}", lambda y, a, b: (1.0, 1.0), fold=operator.add)
SUBTRACT = Primitive("subtract", "{} - {}", lambda y, a, b: (1.0, -1.0), fold=operator.sub)
MULTIPLY = Primitive("multiply", "{} * {}", lambda y, a, b: (b, a), fold=operator.mul)
DIVIDE = Primitive("divide", "{} / {}", lambda y, a, b: (1 / b, -y * (1 / b)), fold=np.divide)
NEGATIVE = Primitive("negative", "-{}", lambda y, a: (-1.0,), fold=operator.neg)
FMA = Primitive("fma", intrinsics.fma, lambda y, a, b, c: (b, a, 1.0))
TIMES_OR_ZERO = Primitive("times_or_zero", elementary.times_or_zero, lambda y, a, b: (b, a))
ABS = Primitive("abs", "abs({})", lambda y, a: (_sign(a),), fold=abs)
HELD = Primitive("held", "{}", active=NONE)
"""The same value, with no derivative."""
WITH_SLOPES_OF = Primitive(
    "with_slopes_of", "{}", lambda y, a, b: (1.0,), active=slice(1, 2), unread=slice(1, 2)
)
"""The first of two formulas for one value, with the derivatives of the second."""
LEVEL = Primitive("level", whole_line.finite_maximum, active=NONE)
"""The larger of two exponents, to be taken out of both. It has no derivative, as it cancels."""
FLOOR = Primitive("floor", intrinsics.floor, active=NONE, fold=np.floor, stepwise=True)
RINT = Primitive("rint", whole_line.nearest_whole, active=NONE, stepwise=True)
COPYSIGN = Primitive(
    "copysign", intrinsics.copysign, lambda y, a, b: (_sign(a) * _sign(y),), active=slice(1)
)

SQRT = Primitive("sqrt", intrinsics.sqrt, lambda y, a: (0.5 / y,), fold=np.sqrt, steep=True)
HYPOT = Primitive("hypot", whole_line.hypot, lambda y, a, b: (a / y, b / y))
ARCSINH = Primitive("arcsinh", whole_line.arcsinh, lambda y, a: (1 / HYPOT(1.0, a),))
POWER = Primitive("power", whole_line.power, _power_slopes, steep=True)
EXP: Primitive = Primitive("exp", elementary.exp, lambda y, a: (y,))
EXPM1 = Primitive("expm1", elementary.expm1, lambda y, a: (EXP(a),))
LOG: Primitive = Primitive("log", elementary.log, lambda y, a: (1 / a,))
LOG1P = Primitive("log1p", elementary.log1p, lambda y, a: (1 / (1 + a),))
LOG1MEXP = Primitive("log1mexp", elementary.log1mexp, lambda y, a: (-1 / EXPM1(-a),))
LOG_ADD_EXP = Primitive("log_add_exp", whole_line.log_add_exp, _log_add_exp_slopes, steep=True)
EXPIT: Primitive = Primitive("expit", odds.logistic, lambda y, a: (y * EXPIT(-a),))
LOGIT = Primitive("logit", odds.logit, lambda y, a: (1 / (a * (1 - a)),))
_EXPREL_SECANT = Primitive("exprel_secant", removable.exprel_secant)
EXPREL = Primitive(
    "exprel",
    removable.exprel,
    lambda y, a: (where(a < -1, (EXP(a) - y) / a, y - _EXPREL_SECANT(a)),),
)
HALF_TANH = Primitive("half_tanh", odds.half_tanh, lambda y, a: (2 * EXPIT(a) * EXPIT(-a),))

SIN: Primitive = Primitive("sin", whole_line.sin, lambda y, a: (COS(a),), stepwise=True)
COS: Primitive = Primitive("cos", whole_line.cos, lambda y, a: (-SIN(a),), stepwise=True)
ARCTAN = Primitive("arctan", arctangent, lambda y, a: (1 / (1 + a * a),))

_TRIGAMMA = Primitive("trigamma", whole_line.any_trigamma)
DIGAMMA_GAP = Primitive("digamma_gap", beta.digamma_gap)
DIGAMMA = Primitive("digamma", whole_line.any_digamma, lambda y, a: (_TRIGAMMA(a),))
LOG_GAMMA = Primitive("log_gamma", whole_line.log_abs_gamma, lambda y, a: (DIGAMMA(a),))
GAMMA_SIGN = Primitive("gamma_sign", whole_line.gamma_sign, active=NONE)
LOG_BETA = Primitive("log_beta", beta.log_beta, _log_beta_slopes)
"""For positive arguments."""

ERF = Primitive("erf", whole_line.erf, lambda y, a: (EXP(-a * a) * (2 / math.sqrt(math.pi)),))
ERFCX = Primitive("erfcx", whole_line.erfcx, _erfcx_slope)
NDTR = Primitive("ndtr", normal.normal_cdf, lambda y, a: (_bell(a),))
_LOG_NDTR_SLOPE = Primitive("log_ndtr_slope", whole_line.log_ndtr_slope)
LOG_NDTR = Primitive("log_ndtr", whole_line.log_ndtr, lambda y, a: (_LOG_NDTR_SLOPE(a),))
NDTRI = Primitive("ndtri", whole_line.ndtri, lambda y, a: (1 / _bell(y),))

# These take arguments from 0 up.
_SHORTFALL = Primitive("bessel_shortfall", bessel.ratio_shortfall)
_RATIO_SLOPE = Primitive("bessel_ratio_slope", bessel.ratio_slope)
SCALED_I0 = Primitive("scaled_i0", bessel.scaled_i0, lambda y, a: (-y * _SHORTFALL(a),))
BESSEL_RATIO = Primitive("bessel_ratio", bessel.bessel_ratio, lambda y, a: (_RATIO_SLOPE(a, 1.0),))
