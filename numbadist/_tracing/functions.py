"""NumPy's and `scipy.special`'s functions, in terms of the primitives."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from numbadist._tracing import primitives as p
from numbadist._tracing.graph import CONSTANT, FUNCTIONS, Node, as_node
from numbadist._tracing.primitives import real, truth, where

F = TypeVar("F", bound=Callable[..., Node])
_LOG_2, _LOG_10, _ROOT_2 = math.log(2), math.log(10), math.sqrt(2)
_MOST_FACTORS = 16


def define(names: str, function: F, convert: Callable[[object], Node] = real) -> F:
    """Give symbols a function, under each of the names that NumPy or SciPy has for it."""
    for name in names.split():
        FUNCTIONS[name] = lambda *operands: function(*map(convert, operands))
    return function


def _named(names: str) -> Callable[[F], F]:
    return functools.partial(define, names)


# Arithmetic. Only what changes no value is simplified.


@_named("add")
def _add(a: Node, b: Node) -> Node:
    return b if a.equals(0) else a if b.equals(0) else p.ADD(a, b)


@_named("negative")
def _negative(a: Node) -> Node:
    return a.args[0] if a.op is p.NEGATIVE else p.NEGATIVE(a)


@_named("subtract")
def _subtract(a: Node, b: Node) -> Node:
    return a if b.equals(0) else -b if a.equals(0) else p.SUBTRACT(a, b)


@_named("multiply")
def _multiply(a: Node, b: Node) -> Node:
    for factor, other in (a, b), (b, a):
        if factor.equals(1) or factor.equals(-1):
            return other if factor.value > 0 else -other
    return p.MULTIPLY(a, b)


@_named("divide true_divide")
def _divide(a: Node, b: Node) -> Node:
    return a if b.equals(1) else p.DIVIDE(a, b)


@_named("power float_power pow")
def _power(base: Node, exponent: Node) -> Node:
    n = exponent.value if exponent.op is CONSTANT else math.nan
    if not (abs(n) <= _MOST_FACTORS and (2 * n).is_integer()):
        return p.POWER(base, exponent)
    if n < 0:
        return 1 / base**-n
    if n in (0, 0.5, 1):
        return as_node(1.0) if n == 0 else base if n == 1 else p.SQRT(base)
    root = base ** (n // 2)
    return root * root * base ** (n % 2) if n >= 2 else base * p.SQRT(base)


@_named("maximum")
def _maximum(a: Node, b: Node) -> Node:
    return a if b.equals(-math.inf) else where(p.CROSSES(a, b) | (b != b), b, a)


@_named("minimum")
def _minimum(a: Node, b: Node) -> Node:
    return a if b.equals(math.inf) else where(p.CROSSES(b, a) | (b != b), b, a)


@_named("sign")
def _sign(a: Node) -> Node:
    return where(a > 0, 1.0, where(a < 0, -1.0, p.HELD(a)))


@_named("trunc")
def _trunc(a: Node) -> Node:
    return where(a < 0, -p.FLOOR(-a), p.FLOOR(a))


def _clip(a: object, low: object, high: object) -> Node:
    raised = real(a) if low is None else _maximum(real(a), real(low))
    return raised if high is None else _minimum(raised, real(high))


def _select(conditions: Sequence[object], choices: Sequence[object], default: object = 0.0) -> Node:
    result = as_node(default)
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        result = where(condition, choice, result)
    return result


def _polyval(coefficients: Sequence[object], x: Node) -> Node:
    return functools.reduce(lambda total, term: total * x + term, map(real, coefficients))


FUNCTIONS.update(where=where, clip=_clip, select=_select, polyval=_polyval)
define("positive", lambda a: a)
define("absolute fabs", p.ABS)
define("square", lambda a: a * a)
define("reciprocal", lambda a: 1 / a)
define("sqrt", p.SQRT)
define("hypot", p.HYPOT)
define("cbrt", lambda a: p.COPYSIGN(abs(a) ** (1 / 3), a))
define("copysign", p.COPYSIGN)
define("fmax", lambda a, b: where(p.CROSSES(a, b) | (a != a), b, a))
define("fmin", lambda a, b: where(p.CROSSES(b, a) | (a != a), b, a))
define("heaviside", lambda a, at_zero: where(a == 0, at_zero, 0.5 + 0.5 * _sign(a)))
define("floor", p.FLOOR)
define("ceil", lambda a: p.SUBTRACT(0.0, p.FLOOR(-a)))
define("rint round", p.RINT)
define("floor_divide", lambda a, b: p.FLOOR(a / b))
define("remainder", lambda a, b: p.FMA(-b, p.FLOOR(a / b), a))
define("fmod", lambda a, b: p.FMA(-b, _trunc(a / b), a))
define("zeros_like", lambda a: as_node(0.0))
define("ones_like", lambda a: as_node(1.0))
define("full_like", lambda a, value: value)

# Tests


@_named("less")
def _less(a: Node, b: Node) -> Node:
    return as_node(False) if a.equals(math.inf) or b.equals(-math.inf) else p.LESS(a, b)


define("less_equal", p.AT_MOST)
define("greater", lambda a, b: _less(b, a))
define("greater_equal", lambda a, b: p.AT_MOST(b, a))
define("equal", p.EQUAL)
define("not_equal", lambda a, b: p.NOT(p.EQUAL(a, b)))
define("isnan", lambda a: a != a)
define("isinf", lambda a: abs(a) == math.inf)
define("isfinite", lambda a: abs(a) < math.inf)


def _condition(value: object) -> Node:
    if not (node := as_node(value)).boolean:
        raise TypeError("a formula cannot use &, |, ^ or ~ on numbers, but only on comparisons")
    return node


def _both(a: Node, b: Node) -> Node:
    if a.equals(True) or b.equals(False):
        return b
    return a if b.equals(True) or a.equals(False) else p.BOTH(a, b)


def _either(a: Node, b: Node) -> Node:
    if a.equals(False) or b.equals(True):
        return b
    return a if b.equals(False) or a.equals(True) else p.EITHER(a, b)


for _logical, _bitwise, _function in (
    ("logical_and", "bitwise_and", _both),
    ("logical_or", "bitwise_or", _either),
    ("logical_xor", "bitwise_xor", lambda a, b: p.NOT(p.EQUAL(a, b))),
    ("logical_not", "invert", p.NOT),
):
    define(_logical, _function, truth)
    define(_bitwise, _function, _condition)

# Exponentials and logarithms. The log of exponentials is taken before they can underflow.


def _exponentials(a: Node) -> list[tuple[Node, Node]]:
    """The pairs (c, u) of a sum of terms c·exp u, or none if it is not such a sum."""
    if a.op is p.EXP:
        return [(as_node(1.0), a.args[0])]
    if a.op not in (p.ADD, p.SUBTRACT, p.MULTIPLY, p.DIVIDE):
        return []
    (first, second), (left, right) = a.args, map(_exponentials, a.args)
    if a.op is p.ADD or a.op is p.SUBTRACT:
        signed = right if a.op is p.ADD else [(-c, u) for c, u in right]
        return left + signed if left and right else []
    if a.op is p.DIVIDE and len(right) == 1:
        return [(c / right[0][0], u - right[0][1]) for c, u in left or [(first, as_node(0.0))]]
    if a.op is p.DIVIDE:
        return [(c / second, u) for c, u in left]
    if len(left) == len(right) == 1:
        return [(left[0][0] * right[0][0], left[0][1] + right[0][1])]
    return [(c * second, u) for c, u in left] or [(first * c, u) for c, u in right]


@_named("log")
def _log(a: Node) -> Node:
    if len(terms := _exponentials(a)) == 1:
        ((c, u),) = terms
        return u if c.equals(1) else p.LOG(c) + u
    if terms:
        level = functools.reduce(p.LEVEL, [u for _, u in terms])
        return level + p.LOG(functools.reduce(_add, [c * p.EXP(u - level) for c, u in terms]))
    if a.op is p.NEGATIVE and a.args[0].op is p.EXPM1:
        return p.LOG1MEXP(*a.args[0].args)
    if a.op is p.NDTR:
        return p.LOG_NDTR(*a.args)
    if a.op is p.ADD and any(ones := [term.equals(1) for term in a.args]):
        return _log1p(a.args[ones[0]])
    return p.LOG(a)


@_named("log1p")
def _log1p(a: Node) -> Node:
    if a.op is p.NEGATIVE and a.args[0].op is p.EXP:
        return p.LOG1MEXP(*a.args[0].args)
    return p.LOG_ADD_EXP(0.0, *a.args) if a.op is p.EXP else p.LOG1P(a)


define("exp", p.EXP)
define("expm1", p.EXPM1)
define("exp2", lambda a: p.EXP(_LOG_2 * a))
define("exp10", lambda a: p.EXP(_LOG_10 * a))
define("exprel", p.EXPREL)
define("log2", lambda a: _log(a) / _LOG_2)
define("log10", lambda a: _log(a) / _LOG_10)
define("logaddexp", p.LOG_ADD_EXP)
define("logaddexp2", lambda a, b: p.LOG_ADD_EXP(_LOG_2 * a, _LOG_2 * b) / _LOG_2)
define("expit", p.EXPIT)
define("log_expit", lambda a: -p.LOG_ADD_EXP(0.0, -a))
define("logit", p.LOGIT)
define("xlogy", lambda a, b: p.TIMES_OR_ZERO(a, _log(b)))
define("xlog1py", lambda a, b: p.TIMES_OR_ZERO(a, _log1p(b)))
define("entr", lambda a: where(a < 0, -math.inf, -p.TIMES_OR_ZERO(a, _log(a))))
define("boxcox", lambda a, power: _log(a) * p.EXPREL(power * _log(a)))
define("boxcox1p", lambda a, power: _log1p(a) * p.EXPREL(power * _log1p(a)))

# Circular and hyperbolic functions


@_named("arctan2 atan2")
def _arctan2(y: Node, x: Node) -> Node:
    level = p.ARCTAN(y / x) + where(x < 0, p.COPYSIGN(math.pi, y), 0.0)
    upright = p.COPYSIGN(math.pi / 2, y) - p.ARCTAN(x / y)
    return where(p.CROSSES(abs(x), abs(y)), upright, where(x == 0, y, level))


define("sin", p.SIN)
define("cos", p.COS)
define("tan", lambda a: p.SIN(a) / p.COS(a))
define("arctan atan", p.ARCTAN)
define("arcsin asin", lambda a: p.ARCTAN(a / p.SQRT((1 - a) * (1 + a))))
define("arccos acos", lambda a: 2 * p.ARCTAN(p.SQRT((1 - a) / (1 + a))))
define("deg2rad radians", lambda a: a * (math.pi / 180))
define("rad2deg degrees", lambda a: a * (180 / math.pi))
define("sinh", lambda a: 0.5 * (p.EXPM1(a) - p.EXPM1(-a)))
define("cosh", lambda a: 0.5 * (p.EXP(a) + p.EXP(-a)))
define("arcsinh asinh", p.ARCSINH)
define("tanh", lambda a: p.HALF_TANH(2 * a))
define("arccosh acosh", lambda a: p.LOG1P((a - 1) + p.SQRT(a - 1) * p.SQRT(a + 1)))
define("arctanh atanh", lambda a: 0.5 * (p.LOG1P(a) - p.LOG1P(-a)))

# Special functions


@_named("gamma")
def _gamma(a: Node) -> Node:
    return p.GAMMA_SIGN(a) * p.EXP(p.LOG_GAMMA(a))


@_named("betaln")
def _log_beta(a: Node, b: Node) -> Node:
    return where((a > 0) & (b > 0), p.LOG_BETA(a, b), math.nan)


@_named("binom comb")
def _binom(n: Node, k: Node) -> Node:
    inside = p.EXP(-_log_beta(n - k + 1, k + 1)) / (n + 1)
    return where((k == p.FLOOR(k)) & (n == p.FLOOR(n)) & (n >= 0) & ((k < 0) | (k > n)), 0, inside)


@_named("i0e")
def _i0e(a: Node) -> Node:
    return p.SCALED_I0(abs(a))


@_named("i1e")
def _i1e(a: Node) -> Node:
    sign = p.HELD(p.COPYSIGN(1.0, a))
    return sign * p.BESSEL_RATIO(sign * a) * p.SCALED_I0(sign * a)


define("gammaln lgamma", p.LOG_GAMMA)
define("loggamma", lambda a: where(a < 0, math.nan, p.LOG_GAMMA(a)))
define("factorial", lambda a: _gamma(a + 1))
define("psi digamma", p.DIGAMMA)
define("beta", lambda a, b: p.EXP(_log_beta(a, b)))
define("erf", p.ERF)
define("erfc", lambda a: 2 * p.NDTR(-_ROOT_2 * a))
define("erfcx", p.ERFCX)
define("erfcinv", lambda a: -p.NDTRI(0.5 * a) / _ROOT_2)
define("ndtr", p.NDTR)
define("log_ndtr", p.LOG_NDTR)
define("ndtri", p.NDTRI)
define("i0", lambda a: _i0e(a) * p.EXP(abs(a)))
define("i1", lambda a: _i1e(a) * p.EXP(abs(a)))
