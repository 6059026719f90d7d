"""Barndorff-Nielsen's (1977) normal mixtures, with an inverse Gaussian law of variances."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Catalogued, catalogued, normal
from numbadist._catalogue.generalized_inverse_gaussian import bessel_ratio, standard_draw
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.inverse_gaussian import InverseGaussian
from numbadist._math.elementary import LOG_SQRT_2PI
from numbadist.constraints import positive, real


class _NormalMixture(Catalogued):
    """The law of loc + scale·(b·V + √V·Z), for a variance V and a standard normal Z."""

    loc = Parameter(real)
    scale = Parameter(positive)
    tailweight = Parameter(positive)
    asymmetry = Parameter(real)
    support = real
    _LEANS = "asymmetry"

    def _is_valid(self) -> bool:
        """|asymmetry| must be below tailweight."""
        return abs(self.asymmetry) < self.tailweight

    def _gamma(self) -> float:
        return np.sqrt(self.tailweight - self.asymmetry) * np.sqrt(self.tailweight + self.asymmetry)

    def _radius_and_fall(self, x: float) -> tuple[float, float]:
        """r = √(1 + z²), and a·r - b·z - γ with no cancellation near its least value of 0."""
        z = (x - self.loc) / self.scale
        radius = np.hypot(1.0, z)
        gap = self.tailweight * z - self.asymmetry * radius
        return radius, gap * (gap / (self.tailweight * radius - self.asymmetry * z + self._gamma()))

    def _mixed(self, variance: float) -> float:
        return self.loc + self.scale * (self.asymmetry * variance + np.sqrt(variance) * normal())


@catalogued(0.5, 1.5, 2.0, 0.7)
class NormalInverseGaussian(_NormalMixture):
    """A law of returns, with a sharp peak and exponential tails. It is closed under sums.

    Parameters
    ----------
    loc, scale : array_like
        The origin and the unit of x.
    tailweight : array_like
        The shape a. The smaller it is, the heavier are the tails.
    asymmetry : array_like
        The shape b, with |b| < a. The tails fall at the rates a - b and a + b.

    >>> float(NormalInverseGaussian(0.5, 1.5, 2.0, 0.7).log_prob(1.5).round(4))
    -1.1856
    """

    def _log_prob(self, x: float) -> float:
        (radius, fall), a = self._radius_and_fall(x), self.tailweight
        return (
            np.log(a / math.pi / self.scale)
            + np.log(special.k1e(a * radius))
            - np.log(radius)
            - fall
        )

    def _sample(self) -> float:
        return self._mixed(InverseGaussian(1 / self._gamma(), 1.0).sample())

    def _mean(self) -> float:
        return self.loc + self.scale * self.asymmetry / self._gamma()

    def _variance(self) -> float:
        return (self.scale * self.tailweight / self._gamma()) ** 2 / self._gamma()

    def _skewness(self) -> float:
        return 3 * self.asymmetry / self.tailweight / np.sqrt(self._gamma())

    def _kurtosis(self) -> float:
        return 3 * (1 + 4 * (self.asymmetry / self.tailweight) ** 2) / self._gamma()


@catalogued(0.5, 1.5, 2.0, 0.7, 1.0)
class GeneralizedHyperbolic(_NormalMixture):
    """The normal mixture whose variance has a generalized inverse Gaussian law.

    Parameters
    ----------
    loc, scale : array_like
        The origin and the unit of x.
    tailweight : array_like
        The shape a. The smaller it is, the heavier are the tails.
    asymmetry : array_like
        The shape b, with |b| < a. The tails fall at the rates a - b and a + b.
    index : array_like
        That of the variance. The law is hyperbolic at 1, and normal inverse Gaussian at -½.

    >>> float(GeneralizedHyperbolic(0.5, 1.5, 2.0, 0.7, 1.0).log_prob(1.5).round(4))
    -1.3017
    """

    index = Parameter(real)

    def _log_prob(self, x: float) -> float:
        (radius, fall), a, p = self._radius_and_fall(x), self.tailweight, self.index
        log_norm = (
            p * np.log(self._gamma() / a) + 0.5 * np.log(a) - np.log(special.kve(p, self._gamma()))
        )
        shape = np.log(special.kve(p - 0.5, a * radius)) + (p - 0.5) * np.log(radius)
        return log_norm - LOG_SQRT_2PI - np.log(self.scale) + shape - fall

    def _sample(self) -> float:
        return self._mixed(standard_draw(self.index, self._gamma()) / self._gamma())

    def _mean(self) -> float:
        return self.loc + self.scale * self.asymmetry / self._gamma() * bessel_ratio(
            self.index, 1, self._gamma()
        )


scipy_names(
    norminvgauss=lambda a, b, loc, scale: NormalInverseGaussian(loc, scale, a, b),
    genhyperbolic=lambda p, a, b, loc, scale: GeneralizedHyperbolic(loc, scale, a, b, p),
)
