"""Powers of a gamma variate: Stacy's family, and the chi laws within it."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued
from numbadist._catalogue.logs import gamma_bend, log_ratio, log_rise
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gamma import Gamma
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import nonnegative, positive, real


class _PowerOfGamma(Monotone):
    """The law of unit·Gᵗ, for a gamma variate G. It stays in log space, so G may underflow."""

    support = nonnegative

    def _parts(self) -> tuple[float, float, float, float]:
        """G's concentration and rate, the power 1/t, and the unit."""
        raise NotImplementedError

    def _base(self) -> SymbolicLaw:
        a, rate, power, _ = self._parts()
        return np.log(Gamma(a, rate)) / power

    def _to_base(self, x: float) -> float:
        return log_ratio(x, self._parts()[-1])

    def _from_base(self, y: float) -> float:
        return self._parts()[-1] * np.exp(y)

    def _log_prob(self, x: float) -> float:
        (a, rate, power, unit), y = self._parts(), self._to_base(x)
        limit = (
            np.log(power)
            + a * np.log(rate)
            - special.gammaln(a)
            + special.times(a * power - 1, -np.inf)
        )
        at_zero = np.where(power > 0, limit, -np.inf)
        return np.where(x > 0, self._base().log_prob(y) - y, at_zero) - np.log(unit)

    def _mean(self) -> float:
        a, rate, power, unit = self._parts()
        return np.where(
            a + 1 / power > 0, unit * np.exp(log_rise(a, 1 / power) - np.log(rate) / power), np.inf
        )

    def _variance(self) -> float:
        a, _, power, _ = self._parts()
        return np.where(
            a + 2 / power > 0, self._mean() ** 2 * np.expm1(gamma_bend(a, 1 / power)), np.inf
        )

    def _entropy(self) -> float:
        return self._base().entropy() + self._base().mean + np.log(self._parts()[-1])

    def _mode(self) -> float:
        a, rate, power, unit = self._parts()
        return unit * (np.maximum(a - 1 / power, 0.0) / rate) ** (1 / power)


@catalogued(2.0, 2.5, 1.3)
class GeneralizedGamma(_PowerOfGamma):
    r"""Stacy's (1962) generalized gamma distribution, a flexible model of lifetimes.

    With $z = x/\sigma$, the power $z^p$ has a gamma distribution with shape $a$ and rate 1.

    $$ f(x) = \frac{|p|}{\sigma\, \Gamma(a)}\, z^{ap - 1} e^{-z^p}, \quad x \ge 0 $$

    Parameters
    ----------
    scale : array_like
        The scale $\sigma > 0$.
    concentration : array_like
        The shape $a > 0$ of the gamma distribution.
    power : array_like
        The power $p$. It may be negative, but not 0.

    Notes
    -----
    It is `Gamma` at $p = 1$ and `Weibull` at $a = 1$. SciPy's `gengamma(a, c, scale=scale)` is
    `GeneralizedGamma(scale, a, c)`.

    Examples
    --------
    >>> d = GeneralizedGamma(scale=2.0, concentration=2.5, power=1.3)
    >>> float(d.log_sf(1000.0).round(4))
    -3214.1408
    """

    scale = Parameter(positive)
    concentration = Parameter(positive)
    power = Parameter(real)

    def _is_valid(self) -> bool:
        """Power must not be 0."""
        return self.power != 0

    def _parts(self) -> tuple[float, float, float, float]:
        return self.concentration, 1.0, self.power, self.scale


@catalogued(3.5, 1.5)
class Chi(_PowerOfGamma):
    r"""The chi distribution, of the length of a vector of independent centred normal variables.

    With $z = x/\sigma$,

    $$
    f(x) = \frac{z^{\nu - 1} e^{-z^2/2}}{\sigma\, 2^{\nu/2 - 1}\, \Gamma(\nu/2)}, \quad x \ge 0
    $$

    Parameters
    ----------
    df : array_like
        The degrees of freedom $\nu > 0$, or the number of coordinates. It need not be an integer.
    scale : array_like
        The standard deviation $\sigma > 0$ of each coordinate.

    Notes
    -----
    It is `Rayleigh` at $\nu = 2$ and `Maxwell` at $\nu = 3$. SciPy's `chi(df, scale=scale)` is
    `Chi(df, scale)`.

    Examples
    --------
    >>> d = Chi(df=3.5, scale=1.5)
    >>> float(d.log_sf(1000.0).round(4))
    -222212.9042
    """

    df = Parameter(positive)
    scale = Parameter(positive, default=1.0)

    def _parts(self) -> tuple[float, float, float, float]:
        return 0.5 * self.df, 0.5, 2.0, self.scale


@catalogued(2.5, 3.0)
class Nakagami(_PowerOfGamma):
    r"""The Nakagami distribution, of the amplitude of a fading radio signal.

    $$ f(x) = \frac{2\, m^m}{\Gamma(m)\, \Omega^m}\, x^{2m - 1} e^{-m x^2/\Omega}, \quad x \ge 0 $$

    Parameters
    ----------
    concentration : array_like
        The shape $m > 0$. The square of the variable has a gamma distribution of this shape.
    spread : array_like
        The mean $\Omega > 0$ of the square of the variable.

    Notes
    -----
    SciPy's `nakagami(nu, scale=scale)` is `Nakagami(nu, scale**2)`.

    Examples
    --------
    >>> d = Nakagami(concentration=2.5, spread=3.0)
    >>> float(d.log_sf(1000.0).round(4))
    -833313.1682
    """

    concentration = Parameter(positive)
    spread = Parameter(positive, default=1.0)

    def _parts(self) -> tuple[float, float, float, float]:
        return self.concentration, self.concentration, 2.0, np.sqrt(self.spread)

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        return {
            "concentration": 1.0,
            "spread": np.average(np.square(x, dtype=float), weights=weights),
        }


scipy_names(
    gengamma=lambda a, c, scale: GeneralizedGamma(scale, a, c),
    halfgennorm=lambda beta, scale: GeneralizedGamma(scale, 1 / beta, beta),
    chi=lambda df, scale: Chi(df, scale),
    nakagami=lambda nu, scale: Nakagami(nu, scale * 1.0 * scale),
)
