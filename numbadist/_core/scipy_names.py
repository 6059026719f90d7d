"""How a family says which of SciPy's laws it stands for. `from_scipy` reads these tables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.distribution import Distribution


class Moved(NamedTuple):
    """The law of loc + scale·x."""

    d: Distribution
    loc: ArrayLike = 0
    scale: ArrayLike = 1


BY_NAME: dict[str, Callable[..., Distribution | Moved]] = {}
BY_CLASS: dict[str, Callable[[Any], Distribution]] = {}


def scipy_names(**builders: Callable[..., Distribution | Moved]) -> None:
    """For univariate families of `scipy.stats`. A builder's arguments have SciPy's names.

    A `loc` or `scale` that is not among them is applied afterwards.
    """
    BY_NAME.update(builders)


def scipy_classes(**builders: Callable[[Any], Distribution]) -> None:
    """For frozen multivariate laws and random variables, by their class. A builder takes one."""
    BY_CLASS.update(builders)


def refuse(law: str) -> NoReturn:
    raise NotImplementedError(f"from_scipy: numbadist has no counterpart of {law}")


def number(value: ArrayLike) -> Any:
    """In 64 bits, as SciPy computes. A Python number keeps our fast path for scalars."""
    array = np.asarray(value)
    array = array.astype(np.int64 if array.dtype.kind in "biu" else np.float64)
    return array if array.ndim else array.item()
