"""Copy a scalar function, with all that it names put into the interpreter's terms."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from numbadist._compiler.jit import Compilable, with_precision
from numbadist._interpreter.numbers import Number, cast, number, rebuilt
from numbadist._interpreter.rows import Row

T = TypeVar("T")
_SINGLES, _DOUBLES = (np.float32, np.complex64), (np.float64, np.complex128, float)


def interpreted_as(body: Callable[..., Any]) -> Callable[[T], T]:
    """Say what an intrinsic computes."""

    def declare(intrinsic: T) -> T:
        vars(intrinsic)["interpreted"] = body
        return intrinsic

    return declare


def translated(value: Any) -> Any:
    """The interpreter's counterpart of a function or a constant."""
    if isinstance(value, Compilable):
        return _function(value)
    if isinstance(value, float | complex | np.generic):
        return number(value if isinstance(value, np.generic | complex) else float(value))
    if isinstance(value, tuple):
        return rebuilt(value, list(map(translated, value)))
    if isinstance(value, np.ndarray):
        return Row(value)
    if isinstance(value, ModuleType):
        return _Module(value)
    if isinstance(value, type):
        return functools.partial(cast, kind=value) if issubclass(value, np.generic) else value
    if hasattr(value, "interpreted"):
        return value.interpreted
    return _function(value._numba_type_.typing_key) if hasattr(value, "_numba_type_") else value


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, translated(getattr(self._module, name)))


def _whole(x: Any) -> Number:
    return x if issubclass((x := number(x)).kind, np.integer) else cast(x, np.int64)


def _real(x: Any) -> Number:
    return x if issubclass((x := number(x)).kind, np.floating) else cast(x, np.float64)


def _precision(values: tuple[Any, ...]) -> int:
    """64 if any float is a double, or else 32 if there is a float, or else 0."""
    found = 0
    for value in values:
        kind = value.kind if type(value) is Number else type(value)
        if kind in _DOUBLES:
            return 64
        if kind in _SINGLES:
            found = 32
        elif isinstance(value, tuple) and (found := max(found, _precision(value))) == 64:
            break
    return found


@functools.cache
def _function(compilable: Compilable) -> Callable[..., Any]:
    copies: dict[bool, Callable[..., Any]] = {}

    def call(*arguments: Any) -> Any:
        single = _precision(arguments) == 32
        if single not in copies:
            copies[single] = _copy(compilable.__wrapped__, single)
        return copies[single](*arguments)

    return call


def _copy(function: Callable[..., object], single: bool) -> Callable[..., Any]:
    function = with_precision(function, single)
    code, known = function.__code__, function.__globals__
    names = {name: translated(known[name]) for name in code.co_names if name in known}
    cells = tuple(CellType(translated(cell.cell_contents)) for cell in function.__closure__ or ())
    code = code.replace(co_consts=translated(code.co_consts))
    return FunctionType(code, {"int": _whole, "float": _real} | names, closure=cells)
