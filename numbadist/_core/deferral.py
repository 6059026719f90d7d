"""The packages above the core that its methods call on. Each is loaded when it is first wanted."""

from __future__ import annotations

import functools
import importlib
import sys
from types import ModuleType

import numpy as np

from numbadist._float_mode import default_mode


@functools.cache
def extension(name: str) -> ModuleType:
    """A part of the package, such as `_fit`, `_lazy` or `_bridges.scipy`."""
    with default_mode():  # modules compute constants as they load
        return importlib.import_module(f"numbadist.{name}")


def is_lazy(value: object) -> bool:
    """Whether it is a Dask array. Nothing is one until the caller has imported Dask."""
    return type(value) is not np.ndarray and isinstance(
        value, getattr(sys.modules.get("dask.array"), "Array", ())
    )


def lazily() -> ModuleType:
    try:
        importlib.import_module("dask.array")
    except ImportError as error:
        raise ImportError(
            "lazy arrays need Dask: install the extra `dask`, as in pip install 'numbadist[dask]'"
        ) from error
    return extension("_lazy")
