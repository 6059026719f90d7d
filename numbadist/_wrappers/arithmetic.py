"""The transforms that arithmetic on a law stands for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arithmetic import RULES
from numbadist._core.arrays import as_array
from numbadist._core.deferral import is_lazy
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64
from numbadist._core.labels import labels_of
from numbadist._engine.casts import cast
from numbadist._wrappers.inner import has_masses
from numbadist._wrappers.transformed import TransformedDistribution
from numbadist.transforms import (
    AbsTransform,
    AffineTransform,
    ExpTransform,
    PowerTransform,
    Transform,
)


class Steps(NamedTuple):
    transforms: tuple[Transform, ...] = ()

    def _then(self, transform: Transform) -> Steps:
        return Steps((*self.transforms, transform))

    def _affine(self, scale: ArrayLike, shift: ArrayLike) -> Steps:
        return self._then(AffineTransform(shift, scale))

    def _power(self, exponent: ArrayLike) -> Steps:
        return self._then(PowerTransform(exponent))

    def _magnitude(self) -> Steps:
        return self._then(AbsTransform())

    def _exp(self) -> Steps:
        return self._then(ExpTransform())

    def _log(self) -> Steps:
        return self._then(ExpTransform().inv)


def _signed(value: ArrayLike, what: str) -> ArrayLike:
    """Something that can be negated and inverted, as a list or an unsigned integer cannot."""
    if type(value) in (int, float):
        return value
    if is_lazy(value) or labels_of(value, what):
        return value * 1.0  # type: ignore[operator]
    array, precision = as_array(value, what)
    return cast(array, precision or F64)


def applied(name: str, operands: Sequence[ArrayLike | Distribution]) -> Distribution:
    """The law of the ufunc of this name, of which one operand is a law."""
    laws = [(i, d) for i, d in enumerate(operands) if isinstance(d, Distribution)]
    if len(laws) > 1:
        raise TypeError(f"{name}: one operand may be a distribution, but not both")
    (place, d), what = laws[0], f"{name}: the other operand"
    if (name, place) not in RULES:
        return NotImplemented
    numbers = [_signed(v, what) for v in operands if not isinstance(v, Distribution)]
    divides_masses = (name, place) == ("divide", 0) and not d._lazy and has_masses(d)
    if divides_masses and (abs(np.frexp(numbers[0])[0]) != 0.5).any():
        raise ValueError(
            "a law with point masses can be divided only by a power of 2, as they would "
            "otherwise lie a rounding away from the quotients: multiply it by 1 / a"
        )
    steps = RULES[name, place](Steps(), *numbers).transforms
    if type(d) is not TransformedDistribution:
        return TransformedDistribution(d, steps, validate_args=d._validated)
    return d.replace(transforms=[*d.transforms, *steps])
