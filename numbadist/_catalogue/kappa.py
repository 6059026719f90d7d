"""The four-parameter kappa distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued
from numbadist._catalogue.logs import log_exprel, log_growth, log_softplus, logrel
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gumbel import Gumbel
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5, 0.1, 0.3)
class Kappa(Monotone):
    r"""Hosking's (1994) four-parameter kappa distribution, of floods and extreme rainfall.

    With $z = (x - \mu)/\sigma$, the cdf and the density are

    $$
    F(x) = \left(1 - h\,(1 - k z)^{1/k}\right)^{1/h}, \quad f(x) = \frac{1}{\sigma} (1 - k z)^{1/k -
    1} F(x)^{1 - h}
    $$

    and their limits where $k$ or $h$ is 0.

    Parameters
    ----------
    loc : array_like
        The location $\mu$.
    scale : array_like
        The scale $\sigma > 0$.
    k : array_like
        The shape $k$ of the upper tail. The support ends at $z = 1/k$ if $k > 0$, and the tail is
        heavy if $k < 0$.
    h : array_like
        The shape $h$ of the lower tail. If $h > 0$ the support starts at $z = (1 - h^{-k})/k$.
        Otherwise it starts at $z = 1/k$ if $k < 0$, and has no lower end if $k \ge 0$.

    Notes
    -----
    At $h = -1$, 0 and 1 it is Hosking's generalized logistic, `GeneralizedExtremeValue` and
    `GeneralizedPareto`. The last two have `concentration = -k`.

    SciPy's `kappa4(h, k, loc, scale)` is `Kappa(loc, scale, k, h)`.

    Examples
    --------
    >>> d = Kappa(loc=0.5, scale=1.5, k=0.1, h=0.3)
    >>> float(d.log_prob(1.5).round(4))
    -1.4069
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    k = Parameter(real)
    h = Parameter(real)

    def _support(self) -> tuple[float, float]:
        end = self.loc + self.scale / self.k
        low = np.where(self.h > 0, self._at(-np.log(self.h)), np.where(self.k < 0, end, -np.inf))
        return low, np.where(self.k > 0, end, np.inf)

    def _at(self, w: float) -> float:
        """The x at which log(1 - k·z)/k is w."""
        return self.loc - self.scale * w * special.exprel(self.k * w)

    def _log_rate(self, x: float) -> float:
        return -log_growth((x - self.loc) / self.scale, -self.k)

    def _to_base(self, x: float) -> float:
        w, h = self._log_rate(x), self.h
        plain = w + np.log(logrel(np.maximum(-h * np.exp(w), -1.0)))
        return -np.where(
            (h < 0) & (w > 30),
            log_softplus(w + np.log(-h)) - np.log(-h),
            np.where(w > 700, w, plain),
        )

    def _log_prob(self, x: float) -> float:
        w, minus_log_cdf = self._log_rate(x), np.exp(-self._to_base(x))
        inside = special.times(1 - self.k, w) - special.times(1 - self.h, minus_log_cdf)
        at_the_end = np.where(special.times(self.k, self.h) > 1, np.inf, -np.inf)
        return np.where(w < np.inf, inside, at_the_end) - np.log(self.scale)

    def _base(self) -> SymbolicLaw:
        return Gumbel(0.0, 1.0)

    def _from_base(self, y: float) -> float:
        return self._at(log_exprel(-self.h * np.exp(-y)) - y)

    def _entropy(self) -> float:
        h = self.h
        closed = special.digamma(1 + 1 / abs(h)) + np.log(abs(h)) + np.minimum(h, 0.0)
        series = h / 2 - h**2 / 12 + h**4 / 120 - h**6 / 252 + h**8 / 240
        mean_log_rate = -np.euler_gamma - np.where(abs(h) < 0.05, series, closed)
        return np.log(self.scale) + (1 - h) - (1 - self.k) * mean_log_rate


scipy_names(kappa4=lambda h, k, loc, scale: Kappa(loc, scale, k, h))
