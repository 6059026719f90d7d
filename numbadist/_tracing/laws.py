"""Laws whose parameters are symbols, and arithmetic on them."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from numbadist._core.arithmetic import RULES
from numbadist._core.elements import origin
from numbadist._core.law import Parameterization
from numbadist._core.parametric import Parametric
from numbadist._tracing import draws, law_nodes
from numbadist._tracing.graph import Node, apply, as_node, unsupported
from numbadist._tracing.primitives import EXP, HELD, LOG, TIMES_OR_ZERO, real, where

TAILS = ("cdf", "sf", "log_cdf", "log_sf")
QUANTILES = ("icdf", "isf")
_MIRRORED = {"cdf": "sf", "log_cdf": "log_sf", "icdf": "isf"}
_MIRRORED |= {b: a for a, b in _MIRRORED.items()}
_LEAST, _MOST, _NEGLIGIBLE = sys.float_info.min, sys.float_info.max, math.log(1e-110)


class SymbolicLaw(np.lib.mixins.NDArrayOperatorsMixin):
    """What a formula gets in the place of a distribution."""

    takes_symbols = True
    discrete: bool
    ends: Sequence[Node]
    valid: Node

    def at(self, quantity: str, x: Node) -> Node:
        """A density, tail or quantile. NotImplementedError if the law lacks it."""
        raise NotImplementedError

    def summary(self, quantity: str) -> Node:
        """The mean, variance, mode or entropy. NotImplementedError if it has no closed form."""
        raise NotImplementedError(f"this law's {quantity} has no closed form")

    def sample(self) -> Node:
        """A draw that is independent of every other. NotImplementedError if it has no sampler."""
        raise NotImplementedError("this law has no sample within a formula")

    def __getattr__(self, name: str) -> Any:
        if name in ("log_prob", "prob", *TAILS, *QUANTILES):
            return lambda x: self.at(name, real(x))
        if name in ("mean", "variance", "mode", "skewness", "kurtosis"):
            return self.summary(name)
        if name == "stddev":
            return self.summary("variance") ** 0.5
        if name == "entropy":
            return functools.partial(self.summary, name)
        if name.startswith("_"):
            raise AttributeError(name)
        unsupported(f"a law's {name}")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        laws = [isinstance(operand, SymbolicLaw) for operand in inputs]
        if sum(laws) > 1:
            unsupported(f"the function {ufunc.__name__} on two laws")
        if method != "__call__" or (ufunc.__name__, laws.index(True)) not in _ARITHMETIC:
            unsupported(f"the function {ufunc.__name__} on a law")
        others = [real(operand) for operand in inputs if operand is not self]
        return _ARITHMETIC[ufunc.__name__, laws.index(True)](self, *others)

    def _affine(self, scale: Node | float, shift: Node | float) -> SymbolicLaw:
        return Affine(self, real(scale), real(shift))

    def _power(self, exponent: Node | float) -> SymbolicLaw:
        k = real(exponent)
        function = Map(
            lambda x: x**k,
            lambda y: y ** (1 / k),
            lambda y: TIMES_OR_ZERO(1 / k - 1, LOG(y)) - LOG(abs(k)),
            k > 0,
            (self.ends[0] >= 0) & (k != 0) & np.isfinite(k),
        )
        return _OfMagnitude(self, function, lambda y: EXP(k * y))

    def _magnitude(self) -> SymbolicLaw:
        unsupported("the function absolute on a law")

    def _exp(self) -> SymbolicLaw:
        return Curved(self, Map(EXP, LOG, lambda y: -LOG(y), _TRUE, _TRUE))

    def _log(self) -> SymbolicLaw:
        return _OfMagnitude(self, Map(LOG, EXP, lambda y: y, _TRUE, self.ends[0] >= 0), lambda y: y)


class KnownLaw(SymbolicLaw):
    """A family that has formulas of its own."""

    def __init__(
        self, family: type[Parametric], form: Parameterization, params: Sequence[object]
    ) -> None:
        if form.has_rows or form.law.kind is complex:
            unsupported(f"{form.owner}, as its parameters or values are not real numbers")
        self._family, self._form, self._params = family, form, [real(p) for p in params]
        self.discrete = form.law.kind is int
        self.ends = law_nodes.support_of(form, self._params)
        self.valid = law_nodes.are_valid(form, self._params)
        vars(self).update(zip(form.names, self._params, strict=True))

    def at(self, quantity: str, x: Node) -> Node:
        return law_nodes.evaluated(self._form, quantity, x, self._params)

    def summary(self, quantity: str) -> Node:
        origin(self._form, quantity)
        return law_nodes.outputs(self._form, quantity, [], self._params)[0] * 1.0

    def sample(self) -> Node:
        return draws.drawn(self._form, self._params)

    def _log(self) -> SymbolicLaw:
        if not (image := getattr(self._family, "_IMAGES", {}).get("log")):
            return super()._log()
        return KnownLaw(image, image._FORMS[self._family._FORMS.index(self._form)], self._params)


class Map(NamedTuple):
    """A strictly monotonic function."""

    forward: Callable[[Node], Node]
    inverse: Callable[[Node], Node]
    log_inverse_slope: Callable[[Node], Node]
    rises: Node
    valid: Node


def _image(function: Callable[[Node], Node], end: Node) -> Node:
    """An end that is infinite does not move, though its derivative would be NaN."""
    image = function(end)
    return where(abs(image) == math.inf, HELD(image), image) if image.args else image


class Pushforward(SymbolicLaw):
    """The law of a function of a draw."""

    def __init__(self, base: SymbolicLaw, function: Map) -> None:
        self._base, self._map, self.discrete = base, function, base.discrete
        first, last = (_image(function.forward, end) for end in base.ends)
        self.ends = where(function.rises, first, last), where(function.rises, last, first)
        self.valid = base.valid & function.valid

    def sample(self) -> Node:
        return self._map.forward(self._base.sample())

    def _sided(self, quantity: str, x: Node) -> Node:
        """A falling function swaps the tails."""
        return where(
            self._map.rises, self._base.at(quantity, x), self._base.at(_MIRRORED[quantity], x)
        )

    def at(self, quantity: str, x: Node) -> Node:
        if quantity == "prob":
            return EXP(self.at("log_prob", x))
        low, high = self.ends
        if quantity in QUANTILES:
            result = self._map.forward(self._sided(quantity, x))
        elif quantity == "log_prob":
            inner = self._base.at(quantity, self._map.inverse(x))
            nothing = (x < low) | (x > high) | (inner == -math.inf)
            result = where(nothing, -math.inf, inner + self._map.log_inverse_slope(x))
        else:
            none, whole = (-math.inf, 0.0) if "log" in quantity else (0.0, 1.0)
            below, above = (whole, none) if quantity.endswith("sf") else (none, whole)
            inside = self._sided(quantity, self._map.inverse(x))
            result = where(x < low, below, where(x > high, above, inside))
        return where(self.valid, result, math.nan)


class Affine(Pushforward):
    def __init__(self, base: SymbolicLaw, scale: Node, shift: Node) -> None:
        if base.discrete and not scale.equals(1):
            unsupported("arithmetic on a discrete law, other than adding a whole number")
        valid = np.isfinite(scale) & (scale != 0) & np.isfinite(shift)
        valid = valid & (shift == np.floor(shift)) if base.discrete else valid
        self._scale = scale
        function = Map(
            lambda x: scale * x + shift,
            lambda y: (y - shift) / scale,
            lambda y: -LOG(abs(scale)),
            scale > 0,
            valid,
        )
        super().__init__(base, function)

    def summary(self, quantity: str) -> Node:
        inner = self._base.summary(quantity)
        if quantity in ("skewness", "kurtosis"):
            return inner if quantity == "kurtosis" else apply("sign", self._scale) * inner
        if quantity == "entropy":
            return inner + LOG(abs(self._scale))
        return inner * self._scale**2 if quantity == "variance" else self._map.forward(inner)


class Curved(Pushforward):
    def __init__(self, base: SymbolicLaw, function: Map) -> None:
        if base.discrete:
            unsupported("arithmetic on a discrete law, other than adding a whole number")
        super().__init__(base, function)


class _OfMagnitude(Curved):
    """A power or the log, which may be an ordinary number where the base's is beyond the floats."""

    def __init__(self, base: SymbolicLaw, function: Map, of_log: Callable[[Node], Node]) -> None:
        super().__init__(base, function)
        self._of_log = of_log

    def sample(self) -> Node:
        """Only a law that stays in log space has draws that are sure not to have underflowed."""
        if not isinstance(logged := self._base._log(), KnownLaw):
            return SymbolicLaw.sample(self)
        return self._of_log(logged.sample())

    def at(self, quantity: str, x: Node) -> Node:
        result, (low, high) = super().at(quantity, x), self.ends
        if quantity in QUANTILES:
            point = self._sided(quantity, x)
            image = abs(self._map.forward(apply("clip", point, _LEAST, _MOST)))
            lost = ((point < _LEAST) | (point > _MOST)) & (image > _LEAST) & (image < _MOST)
            return where(lost & (x > 0) & (x < 1), math.nan, result)
        point = self._map.inverse(x)
        for edge, beyond in (_LEAST, point < _LEAST), (_MOST, point > _MOST):
            # The density of log X at the edge stands in for the mass that lies beyond it.
            matters = self._base.at("log_prob", as_node(edge)) + math.log(edge) > _NEGLIGIBLE
            none = {"log_prob": -math.inf, "prob": 0.0}.get(quantity, result)
            lost = beyond & (x > low) & (x < high) & self.valid
            result = where(lost, where(matters, math.nan, none), result)
        return result


_TRUE = as_node(True)
_ARITHMETIC = RULES | {("power", 1): lambda d, a: d._affine(LOG(a), 0)._exp()}
