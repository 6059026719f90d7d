"""Let a formula's surroundings take symbols: `math`, other laws, and the helpers that use them.

NumPy's functions hand a symbol back to us, but `math` and the constructors do not. So a formula
runs as a copy, in which each name that it reads from outside is replaced by one that does.
"""

from __future__ import annotations

import builtins
import dis
import functools
import inspect
import math
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from numbadist._core.distribution import Distribution
from numbadist._core.law import Parameterization
from numbadist._core.overrides import DRAWS
from numbadist._core.univariate import Univariate
from numbadist._tracing.graph import Node, apply, unsupported
from numbadist._tracing.laws import KnownLaw

_LIBRARIES = {"numpy", "scipy", "numba", *sys.stdlib_module_names} - {"math"}
_OURS = "numbadist._tracing", "numbadist._defined"
_MISSING = object()
STAND_INS: dict[type, Callable[..., object]] = {}
"""What a formula calls in the place of a wrapper's or a transform's constructor."""


def _with_symbols(function: Callable[..., Any], *operands: Any, **options: Any) -> Any:
    """One of `math`'s functions."""
    name = function.__name__
    if name in ("fsum", "prod"):
        return (sum if name == "fsum" else math.prod)(*operands, **options)
    if not any(isinstance(operand, Node) for operand in operands):
        return function(*operands, **options)
    if name == "log" and len(operands) == 2:
        return apply(name, operands[0]) / apply(name, operands[1])
    if name == "remainder":  # NumPy's is another function
        unsupported("math.remainder")
    return apply(name, *operands)


def law_of(family: type[Distribution], *arguments: Any, **options: Any) -> KnownLaw:
    """Run a constructor as far as the point where it has chosen its form."""
    if not issubclass(family, Univariate) or any(form.has_rows for form in family._FORMS):
        unsupported(f"{family.__name__}, which is not a univariate family of real parameters")
    _require_no_override(family)
    found: list[KnownLaw] = []

    def record(form: Parameterization, given: tuple[object, ...], *rest: object) -> None:
        found.append(KnownLaw(family, form, given))

    blank = family.__new__(family)
    vars(blank)["_setup"] = record
    family.__init__(blank, *arguments, **options)
    return found[0]


def _require_no_override(family: type[Distribution]) -> None:
    if own := sorted(family._overridden - DRAWS):
        unsupported(f"{family.__name__}, whose own {own[0]} is written for arrays")


def _names(code: types.CodeType) -> Iterator[str]:
    """The globals that some code reads."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _names(inner)


def _contents(value: object) -> object:
    """Whatever would show that a container has been changed in place."""
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return repr(value) if type(value) in (list, dict) else None


def _in_cell(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return _MISSING


class Surroundings:
    """All that some formulas have read from outside."""

    def __init__(self) -> None:
        self._copies: dict[object, types.FunctionType] = {}
        self._reads: dict[object, tuple[Callable[[], object], object, object]] = {}
        self._builtins = vars(builtins) | {"__import__": self._import, "super": self._super}

    def have_changed(self) -> bool:
        for read, value, contents in self._reads.values():
            if read() is not value or (contents is not None and _contents(value) != contents):
                return True
        return False

    def watch(self, place: object, read: Callable[[], object]) -> Any:
        """Read a value, and remember it."""
        value = read()
        if read() is value:  # unlike a bound method, which is new each time
            self._reads[place] = read, value, _contents(value)
        return value

    def attribute(self, owner: object, name: str) -> Any:
        value = getattr(owner, name)
        self.watch((id(owner), name), functools.partial(getattr, owner, name, _MISSING))
        return self.traceable(value)

    def traceable(self, value: Any) -> Any:
        """What stands for `value` within a formula."""
        if isinstance(value, types.ModuleType):
            return value if value.__name__.split(".")[0] in _LIBRARIES else _View(value, self)
        if isinstance(value, types.BuiltinFunctionType) and value.__self__ is math:
            return functools.partial(_with_symbols, value)
        if isinstance(value, types.MethodType):
            return types.MethodType(self.traceable(value.__func__), value.__self__)
        if isinstance(value, functools.partial):
            arguments, options = map(self.traceable, value.args), value.keywords
            return functools.partial(self.traceable(value.func), *arguments, **options)
        if isinstance(value, type) and value in STAND_INS:
            return STAND_INS[value]
        if isinstance(value, type) and issubclass(value, Distribution):
            return _View(value, self)
        if isinstance(value, Distribution):
            if value.batch_shape or not isinstance(value, Univariate) or value._form.has_rows:
                return value  # which says, if it meets a symbol, that it needs arrays
            _require_no_override(type(value))
            return KnownLaw(type(value), value._form, value._params)
        if type(value).__module__.startswith("numba.") and hasattr(value, "py_func"):
            value = value.py_func
        if isinstance(value, types.FunctionType):
            module = value.__module__ or ""
            takes_symbols = module.split(".")[0] in _LIBRARIES or module.startswith(_OURS)
            return value if takes_symbols else self._copy(value)
        return value

    def _copy(self, function: types.FunctionType) -> types.FunctionType:
        if function in self._copies:
            return self._copies[function]
        code, outside = function.__code__, function.__globals__
        namespace = outside | {"__builtins__": self._builtins}
        cells = tuple(types.CellType() for _ in code.co_freevars)
        copy = types.FunctionType(code, namespace, None, function.__defaults__, cells)
        self._copies[function] = copy  # before its names are followed, as they may lead back here
        copy.__kwdefaults__ = function.__kwdefaults__
        if function.__defaults__:
            copy.__defaults__ = tuple(map(self.traceable, function.__defaults__))
        for name in outside.keys() & _names(code):
            read = functools.partial(outside.get, name)
            namespace[name] = self.traceable(self.watch((id(outside), name), read))
        for name, cell, own in zip(
            code.co_freevars, function.__closure__ or (), cells, strict=True
        ):
            value = self.watch(id(cell), functools.partial(_in_cell, cell))
            if value is not _MISSING:
                own.cell_contents = value if name == "__class__" else self.traceable(value)
        return copy

    def _import(self, *arguments: Any, **options: Any) -> Any:
        return self.traceable(__import__(*arguments, **options))

    def _super(self, *arguments: Any) -> _View:
        if not arguments:
            frame = sys._getframe(1)
            arguments = frame.f_locals["__class__"], frame.f_locals[frame.f_code.co_varnames[0]]
        kind = arguments[0]._viewed if isinstance(arguments[0], _View) else arguments[0]
        return _View(super(kind, arguments[1]), self)


class _View:
    """A module or a family, whose attributes are traceable."""

    def __init__(self, viewed: Any, surroundings: Surroundings) -> None:
        self._viewed, self._surroundings = viewed, surroundings

    def __getattr__(self, name: str) -> Any:
        return self._surroundings.attribute(self._viewed, name)

    def __call__(self, *arguments: object, **options: object) -> KnownLaw:
        if hasattr(self._viewed, "_FORMS"):  # a user's family may itself be traced again
            self._surroundings.attribute(self._viewed, "_FORMS")
        return law_of(self._viewed, *arguments, **options)


class Instance:
    """The `self` of a formula: its parameters are symbols, and the rest is its class's."""

    def __init__(self, family: type, params: dict[str, Node], surroundings: Surroundings) -> None:
        vars(self).update(params, _family=family, _surroundings=surroundings)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `super`."""
        return self._family

    def __getattr__(self, name: str) -> Any:
        if (member := inspect.getattr_static(self._family, name, _MISSING)) is _MISSING:
            fault = f"self.{name}, which is neither a parameter nor an attribute of the class"
            raise AttributeError(fault, name=name, obj=self)
        getter = getattr(member, "fget", None) or getattr(member, "func", None)
        is_method = isinstance(member, types.FunctionType)
        if not name.startswith("_") and hasattr(Distribution, name):
            unsupported(f"self.{name}, which is made from the formulas")
        if isinstance(member, property | functools.cached_property):
            return self._surroundings.traceable(getter)(self)
        value = self._surroundings.attribute(self._family, name)
        return types.MethodType(value, self) if is_method else value
