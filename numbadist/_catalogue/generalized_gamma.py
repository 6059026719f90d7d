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

    def _mode(self) -> float:
        a, rate, power, unit = self._parts()
        return unit * (np.maximum(a - 1 / power, 0.0) / rate) ** (1 / power)


@catalogued(2.0, 2.5, 1.3)
class GeneralizedGamma(_PowerOfGamma):
    """Stacy's (1962) law, for which (x/scale)ᵖ has the standard gamma law.

    Parameters
    ----------
    scale : array_like
        The unit of x.
    concentration : array_like
        That of the gamma law.
    power : array_like
        The power p. It may be negative, but not 0.

    >>> float(GeneralizedGamma(2.0, 2.5, 1.3).log_sf(1000.0).round(4))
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
    """The length of a normal vector: scale times the root of a χ² variate.

    Parameters
    ----------
    df : array_like
        The degrees of freedom.
    scale : array_like
        The standard deviation of each coordinate.

    >>> float(Chi(3.5, 1.5).log_sf(1000.0).round(4))
    -222212.9042
    """

    df = Parameter(positive)
    scale = Parameter(positive, default=1.0)

    def _parts(self) -> tuple[float, float, float, float]:
        return 0.5 * self.df, 0.5, 2.0, self.scale


@catalogued(2.5, 3.0)
class Nakagami(_PowerOfGamma):
    """The amplitude of a fading signal, whose square has a gamma law.

    Parameters
    ----------
    concentration : array_like
        Nakagami's m, which is that of the gamma law.
    spread : array_like
        The mean of x², or Ω.

    >>> float(Nakagami(2.5, 3.0).log_sf(1000.0).round(4))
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
