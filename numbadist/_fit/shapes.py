"""The free numbers of a parameter: all of its entries, or fewer if it is a simplex or a matrix.

Each kind maps a parameter to a vector of `entries` and back, and pulls a gradient back to them.
Any leading axes, for rows or for series, pass through.
"""

from __future__ import annotations

import math

import numpy as np

from numbadist._engine.backend import Shape
from numbadist._fit.coordinates import Axes

Interval = tuple[float, float]
LINE: Interval = (-math.inf, math.inf)


class Elementwise:
    """Each entry is free within one interval."""

    def __init__(self, shape: Shape, interval: Interval = LINE) -> None:
        self.shape, self.size = shape, math.prod(shape)
        self.axes = Axes(*(np.full(self.size, end) for end in interval))
        self.places = np.arange(self.size)
        """Where each entry lies in the raveled parameter."""

    def _lead(self, value: np.ndarray) -> Shape:
        return value.shape[: value.ndim - len(self.shape)]

    def entries(self, value: np.ndarray) -> np.ndarray:
        return value.reshape(*self._lead(value), self.size)

    def value(self, entries: np.ndarray) -> np.ndarray:
        return entries.reshape(entries.shape[:-1] + self.shape)

    def pulled(self, entries: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        return gradient.reshape(*self._lead(gradient), self.size)

    def name(self, key: str, entry: int) -> str:
        return entry_name(key, self.shape, int(self.places[entry]))


class _Partial(Elementwise):
    """Only some of the parameter's places have an entry."""

    def __init__(self, shape: Shape, free: np.ndarray, positive: np.ndarray) -> None:
        self.shape, self.places = shape, np.flatnonzero(np.broadcast_to(free, shape))
        self.size = len(self.places)
        low = np.where(np.broadcast_to(positive, shape).ravel()[self.places], 0.0, -np.inf)
        self.axes = Axes(low, np.full(self.size, np.inf))

    def _picked(self, value: np.ndarray) -> np.ndarray:
        return value.reshape(*self._lead(value), math.prod(self.shape))[..., self.places]

    def _filled(self, entries: np.ndarray, rest: float) -> np.ndarray:
        whole = np.full((*entries.shape[:-1], math.prod(self.shape)), rest)
        whole[..., self.places] = entries
        return whole.reshape(entries.shape[:-1] + self.shape)


class Simplex(_Partial):
    """Weights that sum to 1 along the last axis, by their ratios to the one at `reference`."""

    def __init__(self, shape: Shape, reference: int) -> None:
        super().__init__(shape, np.arange(shape[-1]) != reference, np.array(True))
        self._reference = [reference]

    def entries(self, value: np.ndarray) -> np.ndarray:
        return self._picked(value / value[..., self._reference])

    def value(self, entries: np.ndarray) -> np.ndarray:
        ratios = self._filled(entries, 1.0)
        return ratios / ratios.sum(-1, keepdims=True)

    def pulled(self, entries: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        weights = Simplex.value(self, entries)
        mean = np.where(weights > 0, weights * gradient, 0.0).sum(-1, keepdims=True)
        return self._picked((gradient - mean) * weights[..., self._reference])


class LogSimplex(Simplex):
    """The logs of such weights."""

    def entries(self, value: np.ndarray) -> np.ndarray:
        return self._picked(np.exp(value - value[..., self._reference]))

    def value(self, entries: np.ndarray) -> np.ndarray:
        return np.log(super().value(entries))

    def pulled(self, entries: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        return super().pulled(entries, gradient / Simplex.value(self, entries))


class Triangle(_Partial):
    """A matrix that is 0 above its diagonal. A Cholesky factor's diagonal is `positive` too."""

    def __init__(self, shape: Shape, positive: bool) -> None:
        row, column = np.indices(shape[-2:])
        super().__init__(shape, row >= column, (row == column) & positive)

    def entries(self, value: np.ndarray) -> np.ndarray:
        return self._picked(value)

    def value(self, entries: np.ndarray) -> np.ndarray:
        return self._filled(entries, 0.0)

    def pulled(self, entries: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        return self._picked(gradient)


class Factor(Triangle):
    """A matrix F that matters only through F·Fᵀ, and so is rotated to a triangle."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, positive=False)

    def entries(self, value: np.ndarray) -> np.ndarray:
        if not np.triu(value, 1).any():
            return self._picked(value)
        return self._picked(np.linalg.qr(np.nan_to_num(value).mT).R.mT)


class PositiveDefinite(Triangle):
    """By its Cholesky factor."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, positive=True)

    def entries(self, value: np.ndarray) -> np.ndarray:
        return self._picked(cholesky(value))

    def value(self, entries: np.ndarray) -> np.ndarray:
        factor = super().value(entries)
        return factor @ factor.mT

    def pulled(self, entries: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        return self._picked((gradient + gradient.mT) @ super().value(entries))


class UnitCorner(PositiveDefinite):
    """A positive definite matrix that matters only up to a factor, and so begins with a 1."""

    def __init__(self, shape: Shape) -> None:
        row, column = np.indices(shape[-2:])
        _Partial.__init__(self, shape, (row >= column) & (row > 0), row == column)
        self._corner = (row + column == 0) * 1.0

    def entries(self, value: np.ndarray) -> np.ndarray:
        return super().entries(value / value[..., :1, :1])

    def _filled(self, entries: np.ndarray, rest: float) -> np.ndarray:
        return super()._filled(entries, rest) + self._corner


class Direction(_Partial):
    """Unit vectors, by their stereographic projection from a pole that is far from all of them."""

    def __init__(self, shape: Shape, values: np.ndarray) -> None:
        vectors, size = _unit(values.reshape(-1, shape[-1])), shape[-1]
        best = int(np.fmin.reduce(np.concatenate([vectors, -vectors], -1)).argmax())
        self._centre = np.eye(size)[best % size] * (1.0 if best < size else -1.0)
        super().__init__(shape, self._centre == 0, np.array(False))

    def entries(self, value: np.ndarray) -> np.ndarray:
        unit = _unit(value)
        return self._picked(unit / (1.0 + unit @ self._centre)[..., None])

    def _ray(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the pole to the point on the plane, and the multiple of it that meets the sphere."""
        ray = self._filled(entries, 0.0) + self._centre
        return ray, 2.0 / np.square(ray).sum(-1, keepdims=True)

    def value(self, entries: np.ndarray) -> np.ndarray:
        ray, reach = self._ray(entries)
        return reach * ray - self._centre

    def pulled(self, entries: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        ray, reach = self._ray(entries)
        along = (gradient * ray).sum(-1, keepdims=True)
        return self._picked(reach * (gradient - reach * along * ray))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


class Correlation(_Partial):
    """By the entries below the diagonal of its Cholesky factor, each over its row's diagonal."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, np.tri(shape[-1], k=-1, dtype=bool), np.array(False))
        self._identity = np.eye(shape[-1])

    def _factor(self, entries: np.ndarray) -> np.ndarray:
        return _unit(self._filled(entries, 0.0) + self._identity)

    def entries(self, value: np.ndarray) -> np.ndarray:
        factor = cholesky(value)
        return self._picked(factor / factor.diagonal(0, -2, -1)[..., None])

    def value(self, entries: np.ndarray) -> np.ndarray:
        factor = self._factor(entries)
        return np.where(self._identity == 1.0, 1.0, factor @ factor.mT)

    def pulled(self, entries: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        factor = self._factor(entries)
        by_factor = (gradient + gradient.mT) @ factor
        across = by_factor - factor * (by_factor * factor).sum(-1, keepdims=True)
        return self._picked(across * factor.diagonal(0, -2, -1)[..., None])


def cholesky(matrices: np.ndarray) -> np.ndarray:
    """NumPy's, but a matrix that has no factor gets NaN, and so stops no other."""
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        if matrices.ndim == 2:
            return np.full_like(matrices, np.nan)
        return np.array([cholesky(part) for part in matrices])


def entry_name(key: str, shape: Shape, place: int) -> str:
    return f"{key}{list(map(int, np.unravel_index(place, shape)))}" if shape else key
