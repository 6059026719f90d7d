"""Distributions taken apart into arrays and plans, so that a task can rebuild a chunk of one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from numbadist._core import nested
from numbadist._core.arrays import broadcast
from numbadist._core.deferral import is_lazy
from numbadist._core.distribution import Distribution
from numbadist._core.parametric import Parametric
from numbadist._core.pickling import extra_attributes
from numbadist._engine.backend import Shape
from numbadist._engine.devices import Device
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.pushforward import Pushforward
from numbadist.transforms import Transform
from numbadist.transforms._base import _InverseTransform


class Leaf(NamedTuple):
    path: str
    """Its dotted name, as in a gradient."""
    array: Any
    own: int
    """How many last axes belong to one element of the outermost batch, and are never cut."""
    needs: int = 0
    """How many of those it must have, rather than get by broadcasting."""

    @property
    def batch(self) -> Shape:
        return self.array.shape[: max(self.array.ndim - self.own, 0)]

    @property
    def ending(self) -> Shape:
        return self.array.shape[len(self.batch) :]


class _Slot(NamedTuple):
    leaf: int


class _Plan(NamedTuple):
    make: Callable[[dict[str, Any]], object]
    arguments: dict[str, Plan]


Plan = object
"""A `_Slot`, a `_Plan`, a list of plans, or a value that holds no array and stands for itself."""
Rebuild = Callable[[Sequence[np.ndarray]], Distribution]
"""It makes a distribution from a block of each leaf."""


def build(plan: Plan, arrays: Sequence[np.ndarray]) -> Any:
    """What a plan stands for, with these arrays in the places of the leaves."""
    if isinstance(plan, _Slot):
        return arrays[plan.leaf]
    if isinstance(plan, _Plan):
        return plan.make({name: build(part, arrays) for name, part in plan.arguments.items()})
    return [build(part, arrays) for part in plan] if isinstance(plan, list) else plan


def refuse_gpu(owner: str, device: Device) -> None:
    if device is not None and str(device) != "cpu":
        raise ValueError(
            f"{owner}: Dask arrays are computed on the CPU, so nothing may be on a GPU"
        )


class Flattener:
    """Collects the leaves of a call's arguments. Each `add` gives the plan of one argument."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.leaves: list[Leaf] = []
        self.whole = 0
        """How many last batch axes cannot be cut, as a transform may know their lengths."""
        self._opaque = False

    def add(self, value: object, path: str = "", own: int = 0, needs: int = 0) -> Plan:
        if isinstance(value, Distribution) and not value._HAS_FORMULAS:
            self._opaque = True
            return value
        if isinstance(value, Distribution):
            plan = self.add_distribution(value, value._given(), path, own)
            if self._opaque and not path:
                self.whole = max(self.whole, len(value.batch_shape))
            return plan
        if isinstance(value, list):
            return self._add_chain(value, path, own)
        if isinstance(value, Transform):
            return self._add_transform(value, path, own)
        if hasattr(value, "__cuda_array_interface__"):
            refuse_gpu(self.owner, "cuda")
        if not (is_lazy(value) or (isinstance(value, np.ndarray) and value.ndim)):
            return value
        self.leaves.append(Leaf(path, value, own, needs))
        return _Slot(len(self.leaves) - 1)

    def add_distribution(
        self, d: Distribution, given: dict[str, object], path: str = "", own: int = 0
    ) -> _Plan:
        refuse_gpu(self.owner, d.device)
        arguments = {
            name: self.add(
                value,
                _joined(path, name),
                own + d._inner_axes(name),
                Parametric._inner_axes(d, name) if isinstance(d, Parametric) else 0,
            )
            for name, value in given.items()
        }
        return _Plan(assembler(d, rng=None), arguments)

    def _add_chain(self, parts: list[Transform | Distribution], path: str, own: int) -> list[Plan]:
        plans = []
        for i, part in enumerate(parts):
            plans.append(self.add(part, _joined(path, str(i)), own))
            if isinstance(part, Transform):
                own += part.codomain.event_dim - part.domain.event_dim
        return plans

    def _add_transform(self, transform: Transform, path: str, own: int) -> Plan:
        if hasattr(transform, "dim") or not type(transform).__module__.startswith("numbadist."):
            if nested.holds_lazy(transform):
                raise TypeError(f"{self.owner}: {transform._name} cannot hold Dask arrays")
            self._opaque = True
            return transform
        count, given = len(self.leaves), transform._given()
        arguments = {name: self.add(v, _joined(path, name), own) for name, v in given.items()}
        if len(self.leaves) == count:
            return transform
        if isinstance(transform, _InverseTransform):
            return _Plan(_inverse, arguments)
        return _Plan(functools.partial(_called, type(transform)), arguments)

    @property
    def shape(self) -> Shape:
        """That to which the leaves' batch axes broadcast."""
        shape: Shape = ()
        for leaf in self.leaves:
            what = f"{self.owner}: {leaf.path}"
            if np.isnan(leaf.ending).any() or (
                shape and leaf.batch and _unknown(shape + leaf.batch)
            ):
                raise unknown_sizes(what)
            shape = broadcast(shape, leaf.batch, what)
        return shape

    def stand_in(self, plan: Plan, ndim: int) -> Any:
        """What the plan builds, with a new batch axis of length 0 before `ndim` others.

        So its methods say what shapes and dtypes results have, or raise, and compute nothing.
        """
        return build(plan, [_emptied(leaf, ndim) for leaf in self.leaves])


def _unknown(shape: Shape) -> bool:
    return bool(np.isnan(shape).any())


def unknown_sizes(what: str) -> ValueError:
    return ValueError(f"{what} needs chunks of known sizes: call compute_chunk_sizes() first")


def _emptied(leaf: Leaf, ndim: int) -> np.ndarray:
    array = leaf.array
    if not (leaf.batch or is_lazy(array)):
        return array
    if array.ndim < leaf.needs:  # for the family's own complaint
        return np.ones(array.shape, array.dtype)
    shape = (1,) * array.ndim if _unknown(leaf.batch) else leaf.batch
    shape = shape[: len(leaf.batch)] + leaf.ending
    return np.empty((0,) + (1,) * (ndim + leaf.own - array.ndim) + shape, array.dtype)


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def assembler(d: Distribution, **changes: object) -> Callable[[dict[str, Any]], Distribution]:
    """What makes a distribution like this one from its arguments, in any process."""
    return functools.partial(_assembled, type(d), d._options() | changes, extra_attributes(d))


def _assembled(
    family: type[Distribution], options: Any, extra: dict[str, object], given: dict[str, object]
) -> Distribution:
    vars(d := family._assemble(given, **options)).update(extra)
    return d


def _called(kind: type, arguments: dict[str, object]) -> object:
    return kind(**arguments)


def _inverse(arguments: dict[str, Transform]) -> Transform:
    return arguments["inv"].inv


def require_rows_apart(d: Distribution) -> None:
    """Refuse a transform that acts along the axes of the draws, where chunks would change it."""
    if isinstance(d, Pushforward):
        axes = len(d.batch_shape + d.event_shape)
        for _, part in (s for t in d.transforms for s in t._stages("")):
            if hasattr(part, "dim") and not -axes <= part.dim < 0:
                raise ValueError(
                    f"{d._owner}: with Dask, the dim of {part._name} must be negative, and an "
                    f"axis of the batch or the event, got {part.dim}"
                )
    for inner in d._wrapped() if isinstance(d, Wrapper) else ():
        require_rows_apart(inner)
