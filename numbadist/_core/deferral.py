"""Where a call leaves for `_lazy/`, which is not loaded until Dask is wanted."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from numbadist._float_mode import default_mode

F = TypeVar("F", bound=Callable[..., Any])


def is_lazy(value: Any) -> bool:
    """Whether it is a Dask array. Nothing is one until the caller has imported Dask."""
    return type(value) is not np.ndarray and isinstance(
        value, getattr(sys.modules.get("dask.array"), "Array", ())
    )


def lazily() -> Any:
    """The package `_lazy`."""
    try:
        importlib.import_module("dask.array")
    except ImportError as error:
        raise ImportError(
            "lazy arrays need Dask: install the extra `dask`, as in pip install 'numbadist[dask]'"
        ) from error
    with default_mode():
        return importlib.import_module("numbadist._lazy")


def maps_chunks(method: F) -> F:
    """For a method of x, whose results are elementwise."""

    @functools.wraps(method)
    def either(self: Any, x: Any) -> Any:
        if self._lazy or is_lazy(x):
            return lazily().partials(self, either, x)
        return method(self, x)

    return cast(F, either)


def sums_chunks(method: F) -> F:
    """For a method of x and weights, whose results are sums."""

    @functools.wraps(method)
    def either(self: Any, x: Any, weights: Any = None) -> Any:
        if self._lazy or is_lazy(x) or (weights is not None and is_lazy(weights)):
            return lazily().totals(self, either, x, weights)
        return method(self, x, weights)

    return cast(F, either)


_DECORATORS = {
    **dict.fromkeys(("grad_log_prob", "grad_log_cdf", "grad_log_sf"), maps_chunks),
    **dict.fromkeys(("log_likelihood", "log_likelihood_and_grad"), sums_chunks),
}


class TakesDask:
    """Lets the gradients and likelihoods of each of our classes take Dask arrays."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("numbadist."):  # a user's may have another signature
            for name in _DECORATORS.keys() & vars(cls).keys():
                setattr(cls, name, _DECORATORS[name](vars(cls)[name]))
