"""The Landau distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, both_tails, catalogued, exponential, uniform
from numbadist._catalogue.logs import magnitude
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5)
class Landau(ByTail):
    r"""The Landau distribution, of the energy that a charged particle loses in a thin layer.

    With $z = (x - \mu)/\sigma$,

    $$
    f(x) = \frac{1}{\pi\sigma} \int_0^\infty \exp\left(-z t - \frac{2}{\pi}\, t \log t\right)
    \sin(2t)\, dt
    $$

    Parameters
    ----------
    loc : array_like
        The location $\mu$. The mode is at $\mu - 0.4293\,\sigma$.
    scale : array_like
        The scale $\sigma > 0$.

    Notes
    -----
    The mean and the variance are infinite. The parameters are those of SciPy's
    `landau(loc, scale)`, so `Landau()` is the standard `LevyStable` with $\alpha = \beta = 1$.
    Landau's own variable $\lambda$ has $\mu = \log(\pi/2)$ and $\sigma = \pi/2$.

    Examples
    --------
    >>> d = Landau(loc=0.5, scale=1.5)
    >>> float(d.log_sf(1000.0).round(4))
    -6.9476
    """

    loc = Parameter(real, default=0.0)
    scale = Parameter(positive, default=1.0)
    support = real

    def _terms(self, x: float) -> tuple[bool, float, float, float]:
        """Whether z is negative, log(1 + |z|), the log of the left tail's exponent, and a place."""
        z = (x - self.loc) / self.scale
        w = np.log1p(magnitude(z))
        place = np.where(z < 0, -w - 1e-300, w) / (4 + w)
        return z < 0, w, math.log(2 / math.pi) - 1 - math.pi / 2 * z, place

    def _log_prob(self, x: float) -> float:
        left, w, log_sigma, place = self._terms(x)
        lead = np.where(left, 0.5 * np.minimum(log_sigma, 1e3) - np.exp(log_sigma), -2 * w)
        return lead + special.landau_remainder(place, 0.0) - np.log(self.scale)

    def _tail(self, x: float) -> tuple[float, bool]:
        left, w, log_sigma, place = self._terms(x)
        lead = np.where(left, -0.5 * log_sigma - np.exp(log_sigma), -w)
        return lead + special.landau_remainder(place, 1.0), ~left

    def _sample(self) -> float:
        """By Chambers, Mallows and Stuck (1976)."""
        share, rest = both_tails(uniform())
        ratio = 2 * share / special.sin_pi(np.minimum(share, rest))
        z = 2 / math.pi * np.log(ratio / exponential()) - ratio * special.cos_pi(share)
        return self.loc + self.scale * z

    def _mean(self) -> float:
        return np.inf

    def _variance(self) -> float:
        return np.inf


scipy_names(landau=lambda loc, scale: Landau(loc, scale))
