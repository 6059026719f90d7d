"""The Hypatia distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import Catalogued, catalogued
from numbadist._defined.parameter import Parameter
from numbadist.constraints import nonnegative, positive, real


@catalogued(0.5, 1.5, -2.0, 0.5, 0.05, 2.0, 6.0, 2.5, 7.0)
class Hypatia(Catalogued):
    """A generalized hyperbolic peak with power tails (Martínez Santos and Dupertuis, 2014).

    Parameters
    ----------
    loc, scale : array_like
        The centre and the width of the core.
    index, zeta : array_like
        The core's shapes λ and ζ. If ζ is 0, λ must be negative.
    beta : array_like
        The asymmetry β of the core, which has the factor exp(β·(x - loc)).
    a_left, a_right : array_like
        The number of scales from `loc` at which each tail begins.
    n_left, n_right : array_like
        The power at which the density falls there. It is above 1.

    >>> float(Hypatia(0.5, 1.5, -2.0, 0.5, 0.05, 2.0, 6.0, 2.5, 7.0).log_prob(1.5).round(4))
    -1.4956
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    index = Parameter(real)
    zeta = Parameter(nonnegative)
    beta = Parameter(real)
    a_left = Parameter(positive)
    n_left = Parameter(constraints.greater_than(1))
    a_right = Parameter(positive)
    n_right = Parameter(constraints.greater_than(1))
    support = real
    normalized = False

    def _is_valid(self) -> bool:
        """The core must fall where each tail begins, and index must be negative if zeta is 0."""
        falls = (self._core(-self.a_left)[1] > 0) & (self._core(self.a_right)[1] < 0)
        return falls & ((self.zeta > 0) | (self.index < 0))

    def _core(self, z: float) -> tuple[float, float]:
        """The log of its density, less a constant, and the slope of that in z."""
        zeta, order = np.where(self.zeta > 0, self.zeta, 1.0), self.index - 0.5
        ratio = special.kve(self.index, zeta) / special.kve(self.index + 1, zeta)
        delta = np.where(self.zeta > 0, np.sqrt(zeta * ratio), 1.0)
        radius, tilt = np.hypot(1.0, z / delta), self.beta * self.scale
        log_bessel = np.log(special.kve(order, zeta * radius))
        fall = zeta * np.exp(np.log(special.kve(order - 1, zeta * radius)) - log_bessel)
        shape = np.where(self.zeta > 0, log_bessel - zeta * (radius - 1), order * np.log(radius))
        slope = np.where(self.zeta > 0, -fall, 2 * order / radius) * z / (delta * delta * radius)
        return tilt * z + order * np.log(radius) + shape, tilt + slope

    def _log_prob(self, x: float) -> float:
        z = (x - self.loc) / self.scale
        inner = np.clip(z, -self.a_left, self.a_right)
        slope = np.where(z < 0, self._core(-self.a_left)[1], self._core(self.a_right)[1])
        power = np.where(z < 0, self.n_left, self.n_right)
        return self._core(inner)[0] - power * np.log1p(slope * (inner - z) / power)

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        return super()._guess(x, weights) | {"beta": 0.0}
