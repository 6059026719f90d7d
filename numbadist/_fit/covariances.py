"""Covariances that may be too large to keep, and so are built when they are asked for.

Stored results name a formula by its key, and hold its arguments. Neither may change.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np


def _diagonal_plus_outer(diagonal: np.ndarray, factor: float, vector: np.ndarray) -> np.ndarray:
    outer = np.asarray(factor)[..., None, None] * (vector[..., None] * vector[..., None, :])
    return np.where(np.eye(diagonal.shape[-1], dtype=bool), diagonal[..., None], 0.0) + outer


def _normal(spread: np.ndarray, total: float, of_loc: bool) -> np.ndarray:
    """That of a normal sample's covariance matrix, after its mean if `of_loc`."""
    size = len(spread)
    lead = size * of_loc
    matrix = np.zeros((lead + size**2,) * 2)
    matrix[:lead, :lead] = spread[:lead, :lead]
    pairs = np.einsum("ik,jl->ijkl", spread, spread)
    matrix[lead:, lead:] = (pairs + pairs.transpose(0, 1, 3, 2)).reshape(size**2, -1)
    return matrix / total


_FORMULAS: dict[str, Any] = {"diagonal plus outer": _diagonal_plus_outer, "normal": _normal}


class StructuredCovariance(NamedTuple):
    formula: str
    arguments: tuple[Any, ...]

    def matrix(self) -> np.ndarray:
        return _FORMULAS[self.formula](*self.arguments)
