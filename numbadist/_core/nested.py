"""Arguments that hold other objects: distributions, transforms and lists of them.

A dotted name such as "transforms.0.loc" is a path through them, and is the key of a gradient.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arraymath import home
from numbadist._core.arrays import PRECISIONS, as_array, wider
from numbadist._core.calls import Gradient
from numbadist._core.deferral import is_lazy
from numbadist._core.distribution import Distribution
from numbadist._core.labels import Labels, labels_of
from numbadist._core.parameters import at_index, first_false
from numbadist._core.parametric import brief
from numbadist._engine.backend import Backend, StandIn
from numbadist._engine.casts import cast
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.devices import to_host


class Node:
    """An object, other than a distribution, that can be rebuilt from its arguments."""

    _axis_labels: Labels = ()

    def _given(self) -> dict[str, object]:
        return {}

    def _copy(self, arguments: dict[str, Any]) -> Node:
        raise NotImplementedError


def _is_array(value: object) -> bool:
    return hasattr(value, "dtype") and not isinstance(value, Distribution)


def real_argument(value: Any, what: str, copy: bool = True) -> Any:
    """A Python number as it is, and anything else as an array that the caller cannot change."""
    if is_lazy(value):
        return value.copy()
    array, _ = as_array(value, what)
    if type(value) in (int, float):
        return value
    if copy:
        with home(array).selected():
            array = array.copy()
        if home(array) is CPU:
            array.setflags(write=False)
    return array


def holds_lazy(value: object) -> bool:
    """Whether there is a Dask array anywhere within an argument."""
    if isinstance(value, Distribution):
        return value._lazy
    if isinstance(value, Node | list):
        return any(map(holds_lazy, _children(value).values()))
    return is_lazy(value)


def labels_within(value: object, path: str) -> Labels:
    """The named axes of an array, or of the arrays that a distribution or a transform was given."""
    if isinstance(value, Distribution | Node):
        own = tuple(a._replace(argument=f"{path}.{a.argument}") for a in value._axis_labels)
        if isinstance(value, Distribution):
            return own
    else:
        own = labels_of(value, path)
    children = _children(value) if isinstance(value, Node | list) else {}
    return sum((labels_within(child, f"{path}.{name}") for name, child in children.items()), own)


def fault(rule: str, good: ArrayLike, **values: ArrayLike) -> str | None:
    """A message with the rule and the first values that break it, or None if none are known to."""
    if good is np.True_ or isinstance(good, StandIn) or np.all(good):
        return None
    good = np.asarray(to_host(good))
    index = first_false(good)
    found = [f"{k}={np.broadcast_to(to_host(v), good.shape)[index]}" for k, v in values.items()]
    return f"{rule}, got {', '.join(found)}{at_index(index)}"


def context(values: Iterable[Any]) -> tuple[np.dtype | None, Backend]:
    """The widest precision among some arguments, and the first device that is not the CPU."""
    precision, backend = None, CPU
    for value in values:
        if isinstance(value, Distribution):
            own, place = value._precision, value._backend
        elif isinstance(value, Node | list):
            own, place = context(value if isinstance(value, list) else value._given().values())
        elif is_lazy(value):
            own, place = PRECISIONS.get(value.dtype), CPU
        elif _is_array(value):
            own, place = PRECISIONS[value.dtype], home(value)
        else:
            continue
        precision, backend = wider(precision, own), place if backend is CPU else backend
    return precision, backend


def moved(value: Any, backend: Backend, precision: np.dtype | None = None) -> Any:
    """An argument on a device, and perhaps in a precision. One that is so already is returned."""
    if isinstance(value, Distribution):
        return value._moved(backend, precision)
    if isinstance(value, list):
        return [moved(item, backend, precision) for item in value]
    if isinstance(value, Node):
        own, place = context([value])
        if place is backend and (precision is None or own is None or own is precision):
            return value
        given = {k: moved(v, backend, precision) for k, v in value._given().items()}
        return value._copy(given) if given else value
    if not _is_array(value):
        return value
    array = backend.put(np.asarray(value) if np.isscalar(value) else value)
    with backend.selected(), np.errstate(over="ignore"):
        return array if precision is None or array.dtype.kind != "f" else cast(array, precision)


def on_host(arguments: dict[str, Any]) -> dict[str, Any]:
    """For a pickle. Distributions and transforms store their own arrays."""
    return {k: to_host(v) if _is_array(v) and not is_lazy(v) else v for k, v in arguments.items()}


def _children(value: Distribution | Node | list) -> dict[str, object]:
    if isinstance(value, list):
        return {str(i): item for i, item in enumerate(value)}
    return value.params if isinstance(value, Distribution) else value._given()


def look_up(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = _children(value)[name]
    return value


def changed(owner: str, arguments: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Arguments after some changes, whose names may be dotted."""
    if unknown := [path for path in changes if path.split(".")[0] not in arguments]:
        raise TypeError(f"{owner} takes ({', '.join(arguments)}), got ({', '.join(unknown)})")
    result = {}
    for name, old in arguments.items():
        value = changes.get(name, old)
        inner = {k.partition(".")[2]: v for k, v in changes.items() if k.startswith(f"{name}.")}
        if not inner:
            result[name] = value
        elif isinstance(value, Distribution):
            result[name] = value.replace(**inner)
        elif isinstance(value, Node | list):
            parts = changed(f"{owner}: {name}", _children(value), inner)
            result[name] = list(parts.values()) if isinstance(value, list) else value._copy(parts)
        else:
            raise TypeError(f"{owner}: {name} has no parameters of its own")
    return result


def prefixed(prefix: str, gradient: Gradient) -> Gradient:
    """An inner gradient under an outer name. The derivative in the value keeps its key."""
    return {key if key == "value" else f"{prefix}.{key}": g for key, g in gradient.items()}


def described(owner: str, arguments: dict[str, object]) -> str:
    parts = [f"{k}={brief(v) if _is_array(v) else repr(v)}" for k, v in arguments.items()]
    return f"{owner}({', '.join(parts)})"
