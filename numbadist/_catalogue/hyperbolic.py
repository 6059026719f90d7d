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
        """r = √(1 + z²), and a·r - b·z - γ with no cancellation near its least value of 0.

        The r that is returned stops short of overflow, where the fall is all that matters.
        """
        z = (x - self.loc) / self.scale
        a, b, radius = self.tailweight, self.asymmetry, np.hypot(1.0, z)
        sine = np.where(radius < np.inf, z / radius, np.sign(z))
        gap = a * sine - b
        fall = radius * (gap * (gap / (a - b * sine + self._gamma() / radius)))
        return np.minimum(radius, 1e300 / np.maximum(a, 1.0)), fall

    def _mixed(self, variance: float) -> float:
        return self.loc + self.scale * (self.asymmetry * variance + np.sqrt(variance) * normal())


@catalogued(0.5, 1.5, 2.0, 0.7)
class NormalInverseGaussian(_NormalMixture):
    r"""The normal inverse Gaussian distribution, of asset returns with a sharp peak and long tails.

    With $z = (x - \mu)/\sigma$, $r = \sqrt{1 + z^2}$ and the modified Bessel function $K_1$ of the
    second kind,

    $$ f(x) = \frac{a\, K_1(a r)}{\pi \sigma r} \exp\left(\sqrt{a^2 - b^2} + b z\right) $$

    Parameters
    ----------
    loc : array_like
        The location $\mu$.
    scale : array_like
        The scale $\sigma > 0$.
    tailweight : array_like
        The shape $a > 0$. The smaller it is, the heavier are the tails.
    asymmetry : array_like
        The asymmetry $b$, with $|b| < a$. In $z$, the right tail decays at the rate $a - b$ and the
        left tail at $a + b$.

    Notes
    -----
    The cdf and the quantiles are computed by numerical integration.

    SciPy's `norminvgauss(a, b, loc, scale)` is `NormalInverseGaussian(loc, scale, a, b)`. In the
    usual notation $(\alpha, \beta, \mu, \delta)$, the scale is $\delta$, $a = \alpha\delta$ and
    $b = \beta\delta$.

    Examples
    --------
    >>> d = NormalInverseGaussian(loc=0.5, scale=1.5, tailweight=2.0, asymmetry=0.7)
    >>> float(d.log_prob(1.5).round(4))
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
    r"""The generalized hyperbolic distribution of Barndorff-Nielsen (1977), used for asset returns.

    It is a mixture of normal distributions whose variance is `GeneralizedInverseGaussian`. With
    $z = (x - \mu)/\sigma$, $r = \sqrt{1 + z^2}$, $\gamma = \sqrt{a^2 - b^2}$ and the modified
    Bessel function $K$ of the second kind,

    $$
    f(x) = \frac{\gamma^p}{\sigma \sqrt{2\pi}\, K_p(\gamma)} \left(\frac{r}{a}\right)^{p - 1/2} K_{p
    - 1/2}(a r)\, e^{b z}
    $$

    Parameters
    ----------
    loc : array_like
        The location $\mu$.
    scale : array_like
        The scale $\sigma > 0$.
    tailweight : array_like
        The shape $a > 0$. The smaller it is, the heavier are the tails.
    asymmetry : array_like
        The asymmetry $b$, with $|b| < a$. In $z$, the right tail decays at the rate $a - b$ and the
        left tail at $a + b$.
    index : array_like
        The index $p$. The distribution is hyperbolic at 1, and `NormalInverseGaussian` at $-1/2$.

    Notes
    -----
    The cdf and the quantiles are computed by numerical integration.

    SciPy's `genhyperbolic(p, a, b, loc, scale)` is `GeneralizedHyperbolic(loc, scale, a, b, p)`.

    Examples
    --------
    >>> d = GeneralizedHyperbolic(loc=0.5, scale=1.5, tailweight=2.0, asymmetry=0.7, index=1.0)
    >>> float(d.log_prob(1.5).round(4))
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
        ratio = bessel_ratio(self.index, 1, self._gamma())
        return self.loc + self.scale * self.asymmetry / self._gamma() * ratio


scipy_names(
    norminvgauss=lambda a, b, loc, scale: NormalInverseGaussian(loc, scale, a, b),
    genhyperbolic=lambda p, a, b, loc, scale: GeneralizedHyperbolic(loc, scale, a, b, p),
)
