"""Burr's distributions of types XII and III."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued, exponential, log_exponential
from numbadist._catalogue.logs import (
    gamma_bend,
    log1mexp,
    log_ratio,
    log_rise,
    log_softplus,
    magnitude,
    softplus,
    softplus_root,
)
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gumbel import Gumbel
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import nonnegative, positive


@catalogued(2.0, 3.0, 2.0)
class Burr(Monotone):
    r"""Burr's (1942) type XII, or Singh-Maddala, distribution of incomes, losses and lifetimes.

    With $z = x/\sigma$, the survival function is $(1 + z^c)^{-k}$ and the density is

    $$ f(x) = \frac{c k}{\sigma} \frac{z^{c - 1}}{(1 + z^c)^{k + 1}}, \quad x \ge 0 $$

    Parameters
    ----------
    scale : array_like
        The scale $\sigma > 0$.
    concentration : array_like
        The shape $c > 0$. Near 0 the cdf grows as $x^c$.
    power : array_like
        The shape $k > 0$. The survival function falls as $x^{-ck}$.

    Notes
    -----
    SciPy's `burr12(c, d, scale=scale)` is `Burr(scale, c, d)`. SciPy's `burr` is `Dagum`.

    Examples
    --------
    >>> d = Burr(scale=2.0, concentration=3.0, power=2.0)
    >>> float(d.log_sf(1000.0).round(4))
    -37.2876
    """

    scale = Parameter(positive)
    concentration = Parameter(positive)
    power = Parameter(positive)
    support = nonnegative

    def _log_prob(self, x: float) -> float:
        c, k, log_z = self.concentration, self.power, log_ratio(x, self.scale)
        slope = np.where(log_z < 0, c - 1, -c * k - 1)
        bend = (k + 1) * softplus(-c * magnitude(log_z))
        return log_ratio(c, self.scale) + np.log(k) + special.times(slope, log_z) - bend

    def _base(self) -> SymbolicLaw:
        return log_exponential()

    def _to_base(self, x: float) -> float:
        return np.log(self.power) + log_softplus(self.concentration * log_ratio(x, self.scale))

    def _from_base(self, y: float) -> float:
        return self.scale * np.exp(softplus_root(y - np.log(self.power)) / self.concentration)

    def _sample(self) -> float:
        hazard = exponential() / self.power
        return self.scale * np.exp((hazard + log1mexp(-hazard)) / self.concentration)

    def _mean(self) -> float:
        return _ratio_mean(self.scale, 1.0, self.power, 1 / self.concentration)

    def _variance(self) -> float:
        return _ratio_variance(self.scale, 1.0, self.power, 1 / self.concentration)

    def _mode(self) -> float:
        c = self.concentration
        return np.where(c > 1, self.scale * ((c - 1) / (c * self.power + 1)) ** (1 / c), 0.0)


@catalogued(2.0, 5.0, 0.7)
class Dagum(Monotone):
    r"""The Dagum distribution of incomes, which is Burr's type III.

    With $z = x/\sigma$, the cdf is $(1 + z^{-c})^{-k}$ and the density is

    $$ f(x) = \frac{c k}{\sigma} \frac{z^{ck - 1}}{(1 + z^c)^{k + 1}}, \quad x \ge 0 $$

    Parameters
    ----------
    scale : array_like
        The scale $\sigma > 0$.
    concentration : array_like
        The shape $c > 0$. The survival function falls as $x^{-c}$.
    power : array_like
        The shape $k > 0$. Near 0 the cdf grows as $x^{ck}$.

    Notes
    -----
    SciPy's `burr(c, d, scale=scale)` is `Dagum(scale, c, d)`. Its `mielke` and `kappa3` are this
    family with other parameters.

    Examples
    --------
    >>> d = Dagum(scale=2.0, concentration=5.0, power=0.7)
    >>> float(d.log_sf(1000.0).round(4))
    -31.4297
    """

    scale = Parameter(positive)
    concentration = Parameter(positive)
    power = Parameter(positive)
    support = nonnegative

    def _log_prob(self, x: float) -> float:
        c, k, log_z = self.concentration, self.power, log_ratio(x, self.scale)
        slope = np.where(log_z < 0, c * k - 1, -c - 1)
        bend = (k + 1) * softplus(-c * magnitude(log_z))
        return log_ratio(c, self.scale) + np.log(k) + special.times(slope, log_z) - bend

    def _base(self) -> SymbolicLaw:
        return Gumbel(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return -np.log(self.power) - log_softplus(-self.concentration * log_ratio(x, self.scale))

    def _from_base(self, y: float) -> float:
        return self.scale * np.exp(-softplus_root(-y - np.log(self.power)) / self.concentration)

    def _mean(self) -> float:
        return _ratio_mean(self.scale, self.power, 1.0, 1 / self.concentration)

    def _variance(self) -> float:
        return _ratio_variance(self.scale, self.power, 1.0, 1 / self.concentration)

    def _mode(self) -> float:
        c, rise = self.concentration, self.concentration * self.power - 1
        return np.where(rise > 0, self.scale * (rise / (c + 1)) ** (1 / c), 0.0)


def _ratio_mean(scale: float, a: float, b: float, t: float) -> float:
    """Both laws are scale·(G/H)ᵗ, for gamma variates of shapes a and b."""
    return np.where(t < b, scale * np.exp(log_rise(a, t) + log_rise(b, -t)), np.inf)


def _ratio_variance(scale: float, a: float, b: float, t: float) -> float:
    spread = np.expm1(gamma_bend(a, t) + gamma_bend(b, -t))
    return np.where(2 * t < b, _ratio_mean(scale, a, b, t) ** 2 * spread, np.inf)


scipy_names(
    burr12=lambda c, d, scale: Burr(scale, c, d),
    burr=lambda c, d, scale: Dagum(scale, c, d),
    mielke=lambda k, s, scale: Dagum(scale, s, k / s),
    kappa3=lambda a, scale: Dagum(scale * a ** (1 / a), a, 1 / a),
)
