"""What follows from the names and shapes of a law's arguments, before their values are known."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numbadist._core.distribution import Distribution
from numbadist._core.domains import Domain
from numbadist._core.parametric import Parametric
from numbadist._engine.backend import Shape

Dimensions = tuple[tuple[str, int], ...]
"""The arguments that set a shape, such as LKJ's `dim`, which are never arrays."""


class Operand(NamedTuple):
    """A parameter, or the value at which a density or a tail is taken."""

    name: str
    kind: type
    axes: int
    """How many of its last axes belong to one element of the batch."""


class Layout(NamedTuple):
    family: type[Parametric]
    dimensions: Dimensions
    parameters: tuple[Operand, ...]
    value: Operand
    batch_shape: Shape
    event_shape: Shape

    def law(self, arrays: Sequence[Any], device: str | None = None, check: bool = False) -> Any:
        """Our law on these arrays, with no copy of them. They may have any batch's shape."""
        params = dict(self.dimensions)
        for parameter, array in zip(self.parameters, arrays, strict=True):
            params[parameter.name] = array
        options = {"dtype": None, "device": device, "rng": None, "copy": False}
        return self.family._assemble(params, validate_args=check, **options)  # type: ignore[arg-type]


@functools.lru_cache(1024)
def layout_of(
    family: type[Parametric], dimensions: Dimensions, shapes: tuple[tuple[str, Shape], ...]
) -> Layout:
    """The family's own constructor refuses a wrong choice of parameters, or shapes that clash."""
    ones = {name: np.broadcast_to(1, shape) for name, shape in shapes}
    law: Any = family(**dict(dimensions), **ones, validate_args=False)
    domains = domains_of(family)
    parameters = tuple(
        Operand(name, domains[name].kind, law._inner_axes(name))
        for name in law._form.names
        if name not in dict(dimensions)
    )
    value = Operand("value", law._kind, len(law.event_shape))
    return Layout(family, dimensions, parameters, value, law.batch_shape, law.event_shape)


def domains_of(family: type[Parametric]) -> dict[str, Domain]:
    return {n: d for form in family._FORMS for n, d in zip(form.names, form.domains, strict=True)}


def covering(law: Distribution, shape: Shape) -> tuple[Distribution, Shape]:
    """A law and a sample's shape, which together give one draw for each element of `shape`."""
    lead = max(len(shape) - len(law.batch_shape), 0)
    return law if shape[lead:] == law.batch_shape else law.expand(shape[lead:]), shape[:lead]
