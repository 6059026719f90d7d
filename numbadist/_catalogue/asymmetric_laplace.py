"""The asymmetric Laplace distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, catalogued, exponential
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5, 0.6)
class AsymmetricLaplace(ByTail):
    r"""The asymmetric Laplace distribution, which is the likelihood of quantile regression.

    Two exponential tails meet at the mode. With $z = (x - \mu)/\sigma$,

    $$
    f(x) = \frac{1}{\sigma(\kappa + 1/\kappa)} \begin{cases} e^{z/\kappa} & z < 0 \\ e^{-\kappa z} &
    z \ge 0 \end{cases}
    $$

    Parameters
    ----------
    loc : array_like
        The mode $\mu$. The probability below it is $\kappa^2/(1 + \kappa^2)$.
    scale : array_like
        The scale $\sigma > 0$.
    asymmetry : array_like
        The asymmetry $\kappa > 0$. The left tail has scale $\sigma\kappa$, and the right tail
        $\sigma/\kappa$.

    Notes
    -----
    SciPy's `laplace_asymmetric(kappa, loc, scale)` is `AsymmetricLaplace(loc, scale, kappa)`.

    Examples
    --------
    >>> d = AsymmetricLaplace(loc=0.5, scale=1.5, asymmetry=0.6)
    >>> float(d.log_sf(1000.0).round(4))
    -400.1075
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    asymmetry = Parameter(positive)
    support = real

    def _fall(self, x: float) -> float:
        z = (x - self.loc) / self.scale
        return z * np.where(z < 0, -1 / self.asymmetry, self.asymmetry)

    def _log_prob(self, x: float) -> float:
        return -np.log(self.scale) - np.log(self.asymmetry + 1 / self.asymmetry) - self._fall(x)

    def _tail(self, x: float) -> tuple[float, bool]:
        odds, right = 2 * np.log(self.asymmetry), x >= self.loc
        log_side = np.where(right, special.log_expit(-odds), special.log_expit(odds))
        return log_side - self._fall(x), right

    def _offset(self, p: float, kappa: float) -> float:
        odds = 2 * np.log(kappa)
        left, right = np.log(p) - special.log_expit(odds), special.log_expit(-odds) - np.log1p(-p)
        return self.scale * np.where(left < 0, kappa * left, right / kappa)

    def _icdf(self, p: float) -> float:
        return self.loc + self._offset(p, self.asymmetry)

    def _isf(self, p: float) -> float:
        return self.loc - self._offset(p, 1 / self.asymmetry)

    def _sample(self) -> float:
        return self.loc + self.scale * (
            exponential() / self.asymmetry - exponential() * self.asymmetry
        )

    def _mean(self) -> float:
        return self.loc + self.scale * (1 - self.asymmetry) * (1 + 1 / self.asymmetry)

    def _variance(self) -> float:
        return self.scale**2 * (self.asymmetry**2 + self.asymmetry**-2)

    def _mode(self) -> float:
        return self.loc

    def _skewness(self) -> float:
        return 2 * (1 - self.asymmetry**6) / (1 + self.asymmetry**4) ** 1.5

    def _kurtosis(self) -> float:
        return 6 - 12 / (self.asymmetry**2 + self.asymmetry**-2) ** 2

    def _entropy(self) -> float:
        return 1 + np.log(self.scale) + np.log(self.asymmetry + 1 / self.asymmetry)


scipy_names(laplace_asymmetric=lambda kappa, loc, scale: AsymmetricLaplace(loc, scale, kappa))
