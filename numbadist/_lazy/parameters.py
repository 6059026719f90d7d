"""A distribution that has Dask arrays among its parameters."""

from __future__ import annotations

from typing import Any

import numpy as np

from numbadist._core.arrays import as_array
from numbadist._core.deferral import is_lazy
from numbadist._core.distribution import Distribution
from numbadist._core.domains import Domain
from numbadist._engine.backend import Shape
from numbadist._engine.devices import Device
from numbadist._lazy.flattening import Flattener, refuse_gpu, unknown_sizes
from numbadist._wrappers.base import Wrapper


def defer(d: Any, given: dict[str, Any], device: Device) -> None:
    """Finish a constructor, which has set the options. The stand-in checks all but the values."""
    refuse_gpu(d._owner, device)
    if not isinstance(d, Wrapper):
        given = {name: _parameter(d, name, value) for name, value in given.items()}
    for name, value in given.items():
        if isinstance(value, Distribution) and d._inner_axes(name) > len(value.batch_shape):
            raise ValueError(f"{d._owner}: {name} has too few batch axes, {value.batch_shape}")
    flattener = Flattener(d._owner)
    d._precision = np.dtype(float)  # any precision says that arrays are not weak
    plan = flattener.add_distribution(d, given)
    if np.isnan(shape := flattener.shape).any():
        raise unknown_sizes(f"{d._owner}: a parameter")
    model = flattener.stand_in(plan, len(shape))
    d._batch_shape, d._precision = model.batch_shape[1:], model._precision
    d._event_shape = model._event_shape
    if not isinstance(d, Wrapper):
        d._params = tuple(map(_converted, given.values(), model._params, d._form.domains))
    d._lazy = True


def _parameter(d: Distribution, name: str, value: Any) -> Any:
    if is_lazy(value):
        return value.compute() if name == "dim" else value.copy()  # a dim sets the event's shape
    if type(value) in (bool, int, float, complex):
        return value
    array = as_array(value, f"{d._owner}: {name}", complex)[0]
    return array.copy() if d._validated else array


def _converted(value: Any, model: Any, domain: Domain) -> Any:
    """As the stand-in keeps it. Integers stay as given, as a cast would hide their faults."""
    if not (is_lazy(value) or np.size(model) == 0):
        return model
    with np.errstate(over="ignore"):
        value = value if domain.kind is int else value.astype(model.dtype, copy=False)
    return value if is_lazy(value) else np.broadcast_to(value, value.shape)  # which is read-only


def expanded(d: Distribution, shape: Shape) -> dict[str, object]:
    """The arguments that change when the batch is broadcast to a shape."""
    given, changes = d.params, dict[str, object]()
    for name in d._LAWS if isinstance(d, Wrapper) else given.keys() - {"dim"}:
        value, axes = given[name], d._inner_axes(name)
        if isinstance(value, list):
            changes[name] = [component.expand(shape) for component in value]
            continue
        is_law = isinstance(value, Distribution)
        own = value.batch_shape if is_law else value.shape
        whole = shape + (1,) * (axes - len(own)) + own[max(len(own) - axes, 0) :]
        changes[name] = value.expand(whole) if is_law else np.broadcast_to(value, whole)
    return changes
