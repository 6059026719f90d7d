"""The Voigt distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, catalogued, normal
from numbadist._catalogue.logs import magnitude
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.cauchy import Cauchy
from numbadist._math.elementary import SQRT_2PI
from numbadist._tracing.sums import averaged, summed
from numbadist.constraints import positive, real

_REACH, _STEP = 9.0, 0.5
"""Past so many standard deviations, the normal law only blurs Cauchy's tail and adds its own."""


def _blurred_tail(i: float, z: float, gamma: float) -> float:
    """A term of the trapezoidal rule over the normal variate."""
    shift = _STEP * (i + 1) - _REACH
    return _STEP / SQRT_2PI * np.exp(-0.5 * shift * shift) * np.arctan(gamma / (z - shift))


def _profile_within(t: float, z: float, gamma: float) -> float:
    return special.voigt_profile(z + t * (_REACH - z), 1.0, gamma)


@catalogued(0.5, 1.5, 0.7)
class Voigt(ByTail):
    r"""The Voigt distribution, of a spectral line or a resonance that is measured with noise.

    It is the distribution of the sum of a normal and an independent Cauchy variable. With the
    Faddeeva function $w$,

    $$
    f(x) = \frac{1}{\sigma\sqrt{2\pi}} \operatorname{Re} w\left(\frac{x - \mu +
    i\gamma}{\sigma\sqrt{2}}\right)
    $$

    Parameters
    ----------
    loc : array_like
        The centre $\mu$.
    scale : array_like
        The standard deviation $\sigma > 0$ of the normal variable.
    gamma : array_like
        The scale $\gamma > 0$ of the Cauchy variable, which is its half-width at half maximum.

    Notes
    -----
    The mean is undefined (NaN), and the variance is infinite. The density is
    `scipy.special.voigt_profile(x - loc, scale, gamma)`.

    Examples
    --------
    >>> d = Voigt(loc=0.5, scale=1.5, gamma=0.7)
    >>> float(d.log_prob(1.5).round(4))
    -1.814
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

    def _tail(self, x: float) -> tuple[float, bool]:
        z, gamma = magnitude(x - self.loc) / self.scale, self.gamma / self.scale
        far = np.maximum(z, _REACH)
        beyond = summed(_blurred_tail, 2 * _REACH / _STEP - 1, far, gamma) / math.pi
        between = (far - z) * averaged(_profile_within, z < _REACH, z, gamma)
        log_tail = np.log(beyond + special.ndtr(-far) + np.where(z < _REACH, between, 0.0))
        cauchy = Cauchy(0.0, self.gamma).log_sf(magnitude(x - self.loc))
        return np.where(z > 1e9, cauchy, log_tail), x >= self.loc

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
