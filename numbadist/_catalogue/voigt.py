"""The Voigt distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Catalogued, catalogued, normal
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.cauchy import Cauchy
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5, 0.7)
class Voigt(Catalogued):
    """A spectral line or a resonance with noise: the sum of a normal and a Cauchy variate.

    Parameters
    ----------
    loc : array_like
        The centre.
    scale : array_like
        The standard deviation of the normal variate.
    gamma : array_like
        The scale of the Cauchy variate, which is its half-width at half its height.

    >>> EXAMPLE
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    gamma = Parameter(positive)
    support = real

    def _log_prob(self, x: float) -> float:
        radius = np.hypot(x - self.loc, self.gamma)
        is_far = radius > 1e9 * self.scale  # where the profile itself may underflow
        profile = special.voigt_profile(x - self.loc, self.scale, self.gamma)
        log = np.log(np.where(is_far, radius, profile))
        return np.where(is_far, np.log(self.gamma / math.pi) - 2 * log, log)

    def _sample(self) -> float:
        return Cauchy(self.loc, self.gamma).sample() + self.scale * normal()

    def _mean(self) -> float:
        return np.nan

    def _variance(self) -> float:
        return np.inf

    def _mode(self) -> float:
        return self.loc

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        guess = super()._guess(x, weights)
        return guess | {"gamma": guess["scale"] / 2}
