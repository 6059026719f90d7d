"""Any law as a model to fit: its parameters at every depth, by the keys of its gradients."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import numbadist.constraints as constraints
from numbadist._core import nested
from numbadist._core.arraymath import aligned
from numbadist._core.distribution import Distribution
from numbadist._core.domains import EXTENDED_REAL, F64, NONNEGATIVE, PROBABILITY, REAL
from numbadist._core.overrides import DENSITY, TAILS, cannot_honour
from numbadist._core.parametric import Parametric
from numbadist._engine.backend import Shape
from numbadist._engine.devices import to_host
from numbadist._fit import Method, Params
from numbadist._fit.method import method_of
from numbadist._fit.model import LOGITS, FamilyModel, Leaf, Model, leaves_of
from numbadist._registry import is_ours
from numbadist._wrappers import fit_starts
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.copulas import DF
from numbadist._wrappers.inner import has_masses
from numbadist.transforms import Transform

_OF_WRAPPERS = {
    "gate": Leaf(PROBABILITY, constraints.unit_interval),
    "weights": Leaf(NONNEGATIVE, constraints.simplex),
    "logits": Leaf(EXTENDED_REAL, LOGITS),
    "correlation_matrix": Leaf(REAL, constraints.corr_matrix),
    "df": Leaf(DF, constraints.greater_than(DF.low)),
}
_BOUND = Leaf(EXTENDED_REAL, constraints.real, is_held=True)
_SKETCH_PIECES = 256
"""A mixture's log density bends sharply between its modes, where a family's is smooth."""


def model_of(d: Distribution, owner: str) -> tuple[Model, Params, list[str]]:
    """A law's model, its parameters, and the keys of those that are held unless they are freed."""
    model = LawModel(d, owner)
    if isinstance(d, Parametric) and not model.pads:
        return FamilyModel(type(d), d._form, owner), model.params, model.held
    return model, model.params, model.held


class LawModel(Model):
    def __init__(self, d: Distribution, owner: str) -> None:
        d._require_values("fit")
        self.owner, self.template = owner, d
        self.leaves: dict[str, Leaf] = {}
        self.params: Params = {}
        self.held: list[str] = []
        self._padding: dict[str, int] = {}
        """The axes of length 1 that a parameter needs, to come after any axes of rows or series."""
        self._of_transforms: set[str] = set()
        self._build = self._of_law(d, "", 0)
        self.kind, self.event_axes = d._kind, len(d.event_shape)
        self.has_masses = not d.event_shape and has_masses(d)
        self.pads, self.pieces = any(self._padding.values()), _SKETCH_PIECES
        self.method = Method(
            guesses=(fit_starts.from_the_data,),
            refine=fit_starts.by_em,
            finish=fit_starts.noting_collapse,
            censors=not d.event_shape and d._kind is not complex,
        )

    def __reduce__(self) -> tuple[Callable[..., Model], tuple[object, ...]]:
        return LawModel, (self.template, self.owner)

    # Each of these notes the leaves within a part, and returns the function that rebuilds it.

    def _of(self, value: Any, path: str, axes: int) -> Callable[..., Any]:
        if isinstance(value, Distribution):
            return self._of_law(value, path, axes)
        if isinstance(value, Transform):
            return self._of_transform(value, path, axes)
        if not isinstance(value, list):
            return lambda params, validate: value
        parts = []
        for i, item in enumerate(value):
            parts.append(self._of(item, f"{path}{i}.", axes))
            if isinstance(item, Transform):
                axes += item.codomain.event_dim - item.domain.event_dim
        return lambda *given: [part(*given) for part in parts]

    def _of_law(self, d: Distribution, path: str, axes: int) -> Callable[..., Any]:
        if (changed := d._overridden & (DENSITY | TAILS)) or not d._HAS_FORMULAS:
            raise NotImplementedError(cannot_honour(type(d), "fit", changed))
        given, parts = d._given(), {}
        if isinstance(d, Parametric):
            leaves, bounds = leaves_of(type(d), d._form), method_of(type(d)).bounds
        else:
            assert isinstance(d, Wrapper)
            numbers = (name for name in d._NUMBERS if given[name] is not None)
            leaves, bounds = {name: _OF_WRAPPERS.get(name, _BOUND) for name in numbers}, ()
        for name, value in given.items():
            own = axes + d._inner_axes(name)
            if (leaf := leaves.get(name)) is None:
                parts[name] = self._of(value, f"{path}{name}.", own)
            else:
                held = leaf.is_held or leaf.domain.kind is int or name in bounds
                parts[name] = self._of_leaf(value, path + name, own, leaf, held)
        assemble, key = type(d)._assemble, d._options()["rng"]

        def build(params: Params, validate: bool) -> Distribution:
            arguments = {name: part(params, validate) for name, part in parts.items()}
            rng = key if validate else None
            return assemble(
                arguments, True, dtype=None, device=None, rng=rng, validate_args=validate
            )

        return build

    def _of_transform(self, transform: Transform, path: str, axes: int) -> Callable[..., Any]:
        given, parts, count = transform._given(), {}, len(self.leaves)
        if not is_ours(type(transform)) or "dim" in given:
            return lambda params, validate: transform
        # Where there are point masses, a transform's parameter would move them off the data.
        is_stuck = not self.template.event_shape and has_masses(self.template)  # type: ignore[union-attr, arg-type]
        for name, value in given.items():
            if name not in ("loc", "scale", "exponent"):
                parts[name] = self._of(value, f"{path}{name}.", axes)
                continue
            sign = np.unique(np.sign(to_host(value))).tolist() if name != "loc" else []
            rule = {(1,): constraints.positive, (-1,): constraints.less_than(0.0)}.get(tuple(sign))
            leaf = Leaf(REAL, rule or constraints.real, is_held=is_stuck)
            held = is_stuck or name in _implied(given)
            parts[name] = self._of_leaf(value, path + name, axes, leaf, held)
            self._of_transforms.add(path + name)
        if len(self.leaves) == count:
            return lambda params, validate: transform
        return lambda *given: transform._copy({name: part(*given) for name, part in parts.items()})

    def _of_leaf(
        self, value: Any, key: str, axes: int, leaf: Leaf, held: bool
    ) -> Callable[..., Any]:
        own = min(np.ndim(value), axes)
        self.leaves[key], self._padding[key] = leaf._replace(own=own), axes - own
        self.params[key] = value if type(value) is int and held else _widened(value, leaf)
        self.held += [key] * held

        def read(params: Params, validate: bool) -> Any:
            found = params[key]
            return (
                found.reshape(self.padded(key, found.shape))
                if axes > own < np.ndim(found)
                else found
            )

        return read

    def padded(self, key: str, shape: Shape) -> Shape:
        lead = len(shape) - self.leaves[key].own
        return shape[:lead] + (1,) * self._padding[key] + shape[lead:] if lead else shape

    def law(
        self, params: Params, validate: bool = False, device: str | None = None
    ) -> Distribution:
        d = self._build(params, validate)
        return d if device is None else d.to(device)

    def unchecked(self, params: Params, device: str | None) -> Distribution:
        """A transform refuses NaN, so a parameter of a law carries that in its place."""
        for key in self._of_transforms:
            if (gaps := np.isnan(params[key])).any():
                real = (k for k, leaf in self.leaves.items() if leaf.domain.kind is float)
                carrier = next(k for k in real if k not in self._of_transforms)
                lost = gaps.any(tuple(range(-self.leaves[key].own, 0)))
                lost = aligned(lost, lost.ndim + self.leaves[carrier].own)
                changes = {
                    key: np.where(gaps, 1.0, params[key]),
                    carrier: np.where(lost, np.nan, params[carrier]),
                }
                params = params | changes
        return self.law(params, False, device)

    def checked(self, fixed: Params) -> Params:
        wide = {
            k: v if type(v) is int and k in self.held else _widened(v, self.leaves[k])
            for k, v in fixed.items()
        }
        for key, value in wide.items():
            law, _, name = key.rpartition(".")
            owner = nested.look_up(self.template, law) if law else self.template
            domain = self.leaves[key].domain
            if isinstance(owner, Parametric):
                FamilyModel(type(owner), owner._form, f"{self.owner}: {law}").checked({name: value})
            elif message := nested.fault(
                f"{self.owner}: {key} must be {domain.rule}",
                ~np.less(value, domain.low) & np.less_equal(value, domain.high),
                **{name: value},
            ):
                raise ValueError(message)
        return wide


def _implied(given: dict[str, object]) -> list[str]:
    """What arithmetic implies: the scale of `d + b`, the shift of `a * d`, a whole power."""
    neutral = {"loc": (0,), "scale": (-1, 1)}
    names = [k for k, v in given.items() if type(v) is int and v in neutral.get(k, (v,))]
    is_identity = {"loc", "scale"} <= set(names) and given["scale"] == 1  # which is only a start
    return [] if is_identity else names


def _widened(value: Any, leaf: Leaf) -> Any:
    """On the host and in double precision."""
    array, kind = np.asarray(to_host(value)), leaf.domain.kind
    if kind is not int:
        array = array.astype(np.result_type(F64, kind))
    return array if array.ndim else array.item()
