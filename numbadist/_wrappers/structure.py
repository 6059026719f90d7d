"""How a law or a transform is put together, apart from the values of its parameters.

All that have one structure share one trace, and so its kernels.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from numbadist._core.arraymath import home
from numbadist._core.arrays import PRECISIONS, compact
from numbadist._core.distribution import Distribution
from numbadist._core.domains import F32, I64
from numbadist._core.law import Parameterization
from numbadist._core.overrides import own_methods
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import Array, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._tracing.arrays import TRACER, from_nodes
from numbadist._tracing.graph import Node
from numbadist._tracing.law_nodes import parameter
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.traced_family import TracedFamily
from numbadist.transforms._base import Transform, _InverseTransform

MOST_COMPONENTS = 16
"""Each component of a mixture is written out in its kernel."""


class Untraceable(TypeError):
    """It says which part has no formulas."""


class Number(NamedTuple):
    """One parameter, or one for each component of a mixture."""

    precision: np.dtype | None = None
    shape: Shape = ()


class Setting(NamedTuple):
    value: object


class Sequence(NamedTuple):
    items: tuple[Structure, ...]


class Family(NamedTuple):
    family: type[Univariate]
    form: Parameterization
    precision: np.dtype | None
    shapes: tuple[Shape, ...]


class Made(NamedTuple):
    """A wrapper or a transform. `facts` are attributes that spare its formulas some cases."""

    kind: type
    arguments: tuple[tuple[str, Structure], ...]
    facts: tuple[tuple[str, object], ...] = ()


Structure: TypeAlias = Number | Setting | Sequence | Family | Made
Leaf: TypeAlias = Number | Family
Values: TypeAlias = tuple[Array | float, ...]
_NOTHING = Setting(None)


def parts_of(structure: Structure) -> list[Structure]:
    if isinstance(structure, Made):
        return [part for _, part in structure.arguments]
    return list(structure.items) if isinstance(structure, Sequence) else []


def described(part: Structure) -> str:
    """A type is known by its name, so this tells all structures apart, in any process."""
    if isinstance(part, Number):
        return f"{part.precision or 'weak'}{part.shape or ''}"
    if isinstance(part, Setting):
        return repr(part.value)
    if isinstance(part, Sequence):
        return f"[{', '.join(map(described, part.items))}]"
    if isinstance(part, Family):
        return f"{part.form.name}({part.precision or 'weak'}, {part.shapes})"
    arguments = [f"{name}={described(value)}" for name, value in part.arguments]
    return f"{part.kind.__name__}({', '.join([*arguments, *map(str, part.facts)])})"


def with_leaves(structure: Made, change: Callable[[Leaf], Leaf]) -> Made:
    """The same structure with each number and family changed, and with no facts."""

    def changed(part: Structure) -> Structure:
        if isinstance(part, Sequence):
            return Sequence(tuple(map(changed, part.items)))
        if isinstance(part, Made):
            return with_leaves(part, change)
        return part if isinstance(part, Setting) else change(part)

    return Made(structure.kind, tuple((k, changed(v)) for k, v in structure.arguments))


def structure_of(value: Any) -> tuple[Structure, Values]:
    """The structure, and the parameters in its order."""
    return _structure(value, 0), values_of(value)


def _structure(value: Any, axes: int, as_weights: bool = False) -> Structure:
    """The last `axes` are those of components."""
    if value is None:
        return _NOTHING
    if isinstance(value, Distribution):
        return _of_a_law(value, axes, as_weights)
    if isinstance(value, Transform):
        return _of_a_transform(value, axes)
    if isinstance(value, list):
        return Sequence(tuple([_structure(item, axes) for item in value]))
    return Number(
        PRECISIONS[value.dtype] if hasattr(value, "dtype") else None, _ending(value, axes)
    )


def values_of(value: Any, axes: int = 0) -> Values:
    """The parameters of something that has a structure."""
    if type(value) is float:
        return (value,)
    values: Values = ()
    if isinstance(value, Univariate):
        if value._plain and value._form.real_names == value._form.names:
            return value._params
        for p, domain in zip(value._params, value._form.domains):  # noqa: B905 (it is quicker)
            is_one = type(p) is float or (not (axes or domain.row) and _holds_floats(p))
            values += (p,) if is_one else _entries(p, axes + domain.row)
    elif isinstance(value, Wrapper):
        for name, item in value._arguments.items():
            if (kind := type(item)) is float or (kind is int and -(2**53) <= item <= 2**53):
                values += (float(item),)
            elif item is not None:
                values += values_of(item, axes + (name in value._OF_COMPONENTS))
    elif isinstance(value, Transform):
        for name, item in value._given().items():
            values += () if name == "event_dim" else values_of(item, axes)
    elif isinstance(value, list):
        for item in value:
            values += values_of(item, axes)
    elif value is not None:
        return _entries(value, axes)
    return values


def _holds_floats(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype.kind == "f" and value.ndim > 0


def _ending(value: Any, axes: int) -> Shape:
    shape = () if isinstance(value, int | float) else value.shape[max(value.ndim - axes, 0) :]
    if not 0 < math.prod(shape) <= MOST_COMPONENTS:
        raise Untraceable(f"a mixture of more than {MOST_COMPONENTS} components")
    return shape


def _entries(value: Any, axes: int) -> Values:
    if not _is_exact(value):
        raise Untraceable("an integer beyond 2**53")
    if isinstance(value, int | float):
        return (float(value),)
    if value.ndim <= axes and home(value) is CPU:
        return tuple(map(float, value.ravel().tolist()))
    if not axes:
        return (value,)
    return tuple(value[(..., *index)] for index in np.ndindex(_ending(value, axes)))


def _of_arguments(
    owner: Wrapper | Transform, arguments: dict[str, Any], axes: int
) -> tuple[tuple[str, Structure], ...]:
    def one(name: str, value: Any) -> Structure:
        if name == "event_dim":
            return Setting(value)
        own = isinstance(owner, Wrapper) and name in owner._OF_COMPONENTS
        return _structure(value, axes + own, name == "mixture_distribution")

    return tuple([(name, one(name, value)) for name, value in arguments.items()])


def _of_a_law(d: Distribution, axes: int, as_weights: bool) -> Structure:
    name = type(d).__name__
    if (own := own_methods(type(d))) or not d._HAS_FORMULAS:
        raise Untraceable(f"{name}, whose own {own[0] if own else 'law'} is written for arrays")
    if d._lazy or d._event_shape or d._kind is complex:
        raise Untraceable(f"a {name} of {'Dask arrays' if d._lazy else 'more than one number'}")
    if isinstance(d, Wrapper):
        if not d._TAKES_BOTH_SIDES:
            raise Untraceable(d._owner)
        return Made(type(d), _of_arguments(d, d._arguments, axes), d._facts())
    assert isinstance(d, Univariate)
    if d._form.has_rows and not as_weights:
        raise Untraceable(f"{name}, except as the weights of a mixture")
    pairs = zip(d._params, d._form.domains, strict=True)
    shapes = tuple([_ending(p, axes + domain.row) for p, domain in pairs])
    return Family(type(d), d._form, d._precision, shapes)


def _is_exact(value: Array | float) -> bool:
    """Whether it is unchanged as a float64."""
    if isinstance(value, int | float):
        return isinstance(value, float) or abs(value) <= 2**53
    if value.dtype.kind not in "iu" or not value.size:
        return True
    with home(value).selected():
        return max(-int(compact(value).min()), int(compact(value).max())) <= 2**53


def _of_a_transform(t: Transform, axes: int) -> Structure:
    if not (t._is_ours or type(t) is _InverseTransform):
        raise Untraceable(f"{t._name}, which is written for arrays")
    if t._cache_size or t.domain.event_dim or t.codomain.event_dim or hasattr(t, "dim"):
        what = "has a cache" if t._cache_size else "takes more than one number"
        raise Untraceable(f"this {t._name}, which {what}")
    return Made(type(t), _of_arguments(t, t._given(), axes))


class Traced(NamedTuple):
    """An object whose parameters are symbols."""

    value: Any
    variables: list[Node]
    """In the order of `structure_of`'s values. Each is named by its path."""
    shapes: dict[str, Shape]
    """For the path of each parameter, the shape of its entries."""
    whole: set[str]
    """The paths of the parameters that are integers."""


def on_symbols(structure: Structure) -> Traced:
    found = Traced(None, [], {}, set())

    def numbers(path: str, shape: Shape, precision: np.dtype | None) -> Array:
        """An integer dtype sets no precision, which is what a Python number needs."""
        found.shapes[path] = shape
        indices = itertools.product(*map(range, shape))
        nodes = [parameter(".".join([path, *map(str, index)])) for index in indices]
        found.variables.extend(nodes)
        array = from_nodes(nodes, shape, I64 if precision is None else np.dtype(float))
        return array.astype(F32) if precision is F32 else array

    def build(part: Structure, path: str) -> Any:
        within = f"{path}." if path else ""
        if isinstance(part, Setting):
            return part.value
        if isinstance(part, Number):
            return numbers(path, part.shape, part.precision)
        if isinstance(part, Sequence):
            return [build(item, f"{within}{i}") for i, item in enumerate(part.items)]
        if isinstance(part, Family):
            form, params = part.form, {}
            for name, domain, shape in zip(form.names, form.domains, part.shapes, strict=True):
                params[name] = numbers(within + name, shape, None)
                found.whole.update([within + name] if domain.kind is int else [])
            return TracedFamily(part.family, form, params, part.precision)
        arguments = {name: build(item, within + name) for name, item in part.arguments}
        if not issubclass(part.kind, Wrapper):
            return part.kind(**arguments)
        d = part.kind.__new__(part.kind)
        vars(d).update(part.facts)
        d._wrap(arguments, None, TRACER.name, None, False)
        return d

    return found._replace(value=build(structure, ""))
