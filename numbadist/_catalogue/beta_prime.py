"""Laws of the odds of a beta variate."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued
from numbadist._catalogue.logs import log_ratio
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.beta import Beta
from numbadist._math.elementary import LOG_2
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import nonnegative, positive, real

LogitOfBeta = Beta._IMAGES["logit"]


@catalogued(2.5, 6.0, 1.5)
class BetaPrime(Monotone):
    r"""The beta prime distribution, or beta distribution of the second kind.

    It is the distribution of the odds $Y/(1 - Y)$ of a beta variable, times a scale. With
    $z = x/\sigma$,

    $$
    f(x) = \frac{z^{\alpha - 1} (1 + z)^{-\alpha - \beta}}{\sigma\, B(\alpha, \beta)}, \quad x \ge 0
    $$

    Parameters
    ----------
    concentration1 : array_like
        The shape $\alpha > 0$. Near 0 the cdf grows as $x^\alpha$.
    concentration0 : array_like
        The shape $\beta > 0$. The survival function falls as $x^{-\beta}$.
    scale : array_like
        The scale $\sigma > 0$.

    Notes
    -----
    SciPy's `betaprime(a, b, scale=scale)` is `BetaPrime(a, b, scale)`.

    Examples
    --------
    >>> d = BetaPrime(concentration1=2.5, concentration0=6.0, scale=1.5)
    >>> float(d.log_sf(1000.0).round(4))
    -36.3393
    """

    concentration1 = Parameter(positive)
    concentration0 = Parameter(positive)
    scale = Parameter(positive, default=1.0)
    support = nonnegative

    def _log_prob(self, x: float) -> float:
        a, y = self.concentration1, self._to_base(x)
        at_zero = special.times(a - 1, -np.inf) - special.betaln(a, self.concentration0)
        return np.where(x > 0, self._base().log_prob(y) - y, at_zero) - np.log(self.scale)

    def _base(self) -> SymbolicLaw:
        return LogitOfBeta(self.concentration1, self.concentration0)

    def _to_base(self, x: float) -> float:
        return log_ratio(x, self.scale)

    def _from_base(self, y: float) -> float:
        return self.scale * np.exp(y)

    def _mean(self) -> float:
        a, b = self.concentration1, self.concentration0
        return np.where(b > 1, self.scale * a / (b - 1), np.inf)

    def _variance(self) -> float:
        mean, b = self._mean(), self.concentration0
        return np.where(b > 2, mean * (mean + self.scale) / (b - 2), np.inf)

    def _mode(self) -> float:
        return self.scale * np.maximum(self.concentration1 - 1, 0.0) / (self.concentration0 + 1)


@catalogued(0.5, 1.5, 4.0, 2.5)
class JonesFaddyT(Monotone):
    r"""The skew t distribution of Jones and Faddy (2003), whose two tails have different weights.

    With $z = (x - \mu)/\sigma$ and $u = z/\sqrt{a + b + z^2}$,

    $$
    f(x) = \frac{(1 + u)^{a + 1/2} (1 - u)^{b + 1/2}}{\sigma\, 2^{a + b - 1} B(a, b) \sqrt{a + b}}
    $$

    Parameters
    ----------
    loc : array_like
        The location $\mu$.
    scale : array_like
        The scale $\sigma > 0$.
    a : array_like
        The shape $a > 0$ of the left tail, whose probability falls as $|x|^{-2a}$.
    b : array_like
        The shape $b > 0$ of the right tail, whose probability falls as $x^{-2b}$.

    Notes
    -----
    If $a = b$ it is `StudentT` with $2a$ degrees of freedom. SciPy's `jf_skew_t(a, b, loc, scale)`
    is `JonesFaddyT(loc, scale, a, b)`.

    Examples
    --------
    >>> d = JonesFaddyT(loc=0.5, scale=1.5, a=4.0, b=2.5)
    >>> float(d.log_sf(1000.0).round(4))
    -28.6254
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    a = Parameter(positive)
    b = Parameter(positive)
    support = real

    def _unit(self) -> float:
        return self.scale * np.sqrt(self.a + self.b)

    def _log_prob(self, x: float) -> float:
        return (
            self._base().log_prob(self._to_base(x))
            + LOG_2
            - np.log(np.hypot(self._unit(), x - self.loc))
        )

    def _base(self) -> SymbolicLaw:
        return LogitOfBeta(self.a, self.b)

    def _to_base(self, x: float) -> float:
        return 2 * np.arcsinh((x - self.loc) / self._unit())

    def _from_base(self, y: float) -> float:
        return self.loc + self._unit() * np.sinh(0.5 * y)

    def _mode(self) -> float:
        a, b = self.a, self.b
        return self.loc + self._unit() * (a - b) / np.sqrt((2 * a + 1) * (2 * b + 1))


scipy_names(
    betaprime=lambda a, b, scale: BetaPrime(a, b, scale),
    jf_skew_t=lambda a, b, loc, scale: JonesFaddyT(loc, scale, a, b),
)
