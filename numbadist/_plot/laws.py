"""A batch as a plot sees it: a column of numbers on the host, and a label, for each law."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.distribution import Distribution
from numbadist._engine.devices import to_host
from numbadist._wrappers.base import Wrapper
from numbadist._wrappers.inner import atoms_of

_LONGEST_LABEL = 50


def on_host(value: ArrayLike) -> np.ndarray:
    """NumPy itself computes a Dask array, but refuses one on a GPU."""
    on_gpu = hasattr(value, "__cuda_array_interface__")
    return np.asarray(to_host(value) if on_gpu else value, np.float64)


class Laws:
    def __init__(self, d: Distribution) -> None:
        self._d, self.count = d, math.prod(d.batch_shape)
        self.discrete, self.whole = d.support.is_discrete, d._kind is int
        atoms = [self.row(atom) for atom in atoms_of(d)]
        self.atoms = np.reshape(atoms, (len(atoms), self.count))
        """Where laws with a density also have point masses. NaN stands for none."""
        self.name = _name(d)

    def row(self, value: ArrayLike) -> np.ndarray:
        return np.broadcast_to(on_host(value), self._d.batch_shape).ravel()

    def evaluate(self, method: str, x: np.ndarray) -> np.ndarray:
        """`x` is a vector for every law, or has a column for each."""
        batch = self._d.batch_shape
        x = x.reshape(len(x), *(batch if x.ndim == 2 else (1,) * len(batch)))
        return on_host(getattr(self._d, method)(x)).reshape(len(x), self.count)

    def on_atom(self, x: np.ndarray) -> np.ndarray:
        return (x[:, None] == self.atoms).any(axis=1)

    def labels(self) -> list[str]:
        """A lone law's parameters, or those that tell the laws of a batch apart."""
        batch = self._d.batch_shape
        columns = [
            [f"{name}={_text(np.broadcast_to(value, batch + own)[i])}" for i in np.ndindex(batch)]
            for name, value, own in _parameters(self._d, 0)
            if len(own) <= 1 and math.prod(own) <= 4
        ]
        if self.count == 1:
            terms = ", ".join(text for (text,) in columns)
            return [f"{self.name}\n{terms}" if 0 < len(terms) <= _LONGEST_LABEL else self.name]
        varying = [texts for texts in columns if len(set(texts)) > 1]
        labels = [", ".join(texts) for texts in zip(*varying, strict=True)]
        if len(set(labels)) == self.count and max(map(len, labels)) <= _LONGEST_LABEL:
            return labels
        return [str(list(index)) for index in np.ndindex(batch)]


def _name(d: Distribution) -> str:
    inner = f"({', '.join(map(_name, d._wrapped()))})" if isinstance(d, Wrapper) else ""
    return type(d).__name__ + inner


def _parameters(d: Distribution, axes: int) -> Iterator[tuple[str, np.ndarray, tuple[int, ...]]]:
    """Each number's name, its value, and the shape of its last axes that are not the batch's."""
    for name, value in d.params.items():
        own = axes + d._inner_axes(name)
        if isinstance(value, Distribution):
            yield from _parameters(value, own)
        elif hasattr(value, "shape"):
            yield name, on_host(value), value.shape[max(value.ndim - own, 0) :]


def _text(value: np.ndarray) -> str:
    return f"[{', '.join(map(_text, value))}]" if value.ndim else f"{value:.4g}"
