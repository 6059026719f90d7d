"""Numbers that compute as they do in compiled code, where NumPy's rules differ from Numba's."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from numbadist._interpreter.branches import running

Kind = type[np.generic]
Rule = Callable[[Kind, Kind], Kind]
_FROM_PYTHON: dict[type, Kind] = {
    float: np.float64,
    int: np.int64,
    bool: np.bool_,
    complex: np.complex128,
}


def _cached(rule: Rule) -> Rule:
    return functools.cache(rule)  # type: ignore[return-value]


@_cached
def unified(a: Kind, b: Kind) -> Kind:
    """The type of a value that may be either."""
    return np.promote_types(a, b).type


@_cached
def _arithmetic(a: Kind, b: Kind) -> Kind:
    """Integers compute in 64 bits, and are unsigned only if both are."""
    if issubclass(a, np.inexact) or issubclass(b, np.inexact):
        return unified(a, b)
    unsigned = issubclass(a, np.unsignedinteger) and issubclass(b, np.unsignedinteger)
    return np.uint64 if unsigned else np.int64


@_cached
def _quotient(a: Kind, b: Kind) -> Kind:
    return kind if issubclass(kind := _arithmetic(a, b), np.inexact) else np.float64


@_cached
def _bitwise(a: Kind, b: Kind) -> Kind:
    return np.bool_ if a is b is np.bool_ else _arithmetic(a, b)


@_cached
def _shifted(a: Kind, b: Kind) -> Kind:
    return _arithmetic(a, a)


def _operator(
    function: Callable[[Any, Any], Any], rule: Rule, compares: bool = False
) -> Callable[[Any, Any], Number]:
    def apply(a: Any, b: Any) -> Number:
        if type(b) is not Number:
            b = number(b)
        kind = rule(a.kind, b.kind)
        x = a.data if a.kind is kind else a.data.astype(kind)
        y = b.data if b.kind is kind else b.data.astype(kind)
        return Number(function(x, y), np.bool_ if compares else kind)

    return apply


def _both_ways(function: Callable[[Any, Any], Any], rule: Rule) -> tuple[Any, Any]:
    apply = _operator(function, rule)
    return apply, lambda self, other: apply(number(other), self)


class Number:
    """A NumPy scalar that all the elements share, or an array with an entry for each."""

    __slots__ = "data", "kind"
    __array_ufunc__ = None

    def __init__(self, data: Any, kind: Kind) -> None:
        self.data, self.kind = data, kind

    __add__, __radd__ = _both_ways(operator.add, _arithmetic)
    __sub__, __rsub__ = _both_ways(operator.sub, _arithmetic)
    __mul__, __rmul__ = _both_ways(operator.mul, _arithmetic)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv, _quotient)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv, _arithmetic)
    __mod__, __rmod__ = _both_ways(operator.mod, _arithmetic)
    # Unlike `power`, this always calls the C library's function, as a kernel does.
    __pow__, __rpow__ = _both_ways(np.float_power, lambda a, b: np.float64)
    __and__, __rand__ = _both_ways(operator.and_, _bitwise)
    __or__, __ror__ = _both_ways(operator.or_, _bitwise)
    __xor__, __rxor__ = _both_ways(operator.xor, _bitwise)
    __lshift__, __rlshift__ = _both_ways(operator.lshift, _shifted)
    __rshift__, __rrshift__ = _both_ways(operator.rshift, _shifted)
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = (  # type: ignore[assignment]
        _operator(getattr(operator, name), unified, compares=True)
        for name in ("lt", "le", "gt", "ge", "eq", "ne")
    )

    def __neg__(self) -> Number:
        kind = _arithmetic(self.kind, self.kind)
        return Number(-cast(self, kind).data, kind)

    def __invert__(self) -> Number:
        return Number(~self.data, self.kind)

    def __abs__(self) -> Number:
        return Number(abs(self.data), self.kind)

    @property
    def real(self) -> Number:
        return number(self.data.real)

    @property
    def imag(self) -> Number:
        return number(self.data.imag)

    def __bool__(self) -> bool:
        return bool(running.current.agreed(cast(self, np.bool_).data))

    def __index__(self) -> int:
        return operator.index(running.current.agreed(self.data))

    def __repr__(self) -> str:
        return repr(self.data)


def number(value: Any) -> Number:
    """From a Python number, a NumPy scalar or an array with an entry for each element."""
    if type(value) is Number:
        return value
    if (kind := _FROM_PYTHON.get(type(value))) is None:
        return Number(value, value.dtype.type)
    if kind is np.int64 and value >= 2**63:
        kind = np.uint64
    return Number(kind(value), kind)


def cast(value: Any, kind: Kind) -> Number:
    value = number(value)
    return value if value.kind is kind else Number(value.data.astype(kind), kind)


def reinterpreted(value: Any, kind: Kind) -> Number:
    """The same bits in another type."""
    return Number(number(value).data.view(kind), kind)


def elementwise(ufunc: Callable[..., Any]) -> Callable[..., Number]:
    """A NumPy function of floats, which computes in the widest of their precisions."""

    def apply(*values: Any) -> Number:
        return number(ufunc(*[number(value).data for value in values]))

    return apply


def select(condition: Any, a: Any, b: Any) -> Any:
    """`np.where`, on numbers or tuples of them. Of anything else, one is chosen for all."""
    if isinstance(a, tuple):
        return rebuilt(a, [select(condition, *pair) for pair in zip(a, b, strict=True)])
    if type(a) is not Number and type(a) not in _FROM_PYTHON:
        return a if condition else b
    a, b, condition = number(a), number(b), number(condition).data
    kind = unified(a.kind, b.kind)
    if not condition.ndim:
        return cast(a if condition else b, kind)
    return Number(np.where(condition, a.data, b.data), kind)


def rebuilt(model: tuple[Any, ...], items: list[Any]) -> tuple[Any, ...]:
    """A tuple, or a named tuple, of the model's class."""
    return tuple.__new__(type(model), items)
