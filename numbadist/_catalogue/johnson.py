"""Johnson's (1949) transformations of the normal law."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued
from numbadist._catalogue.logs import log_ratio, magnitude
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.normal import Normal
from numbadist._math.elementary import LOG_SQRT_2PI
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive, real


@catalogued(0.5, 1.5, -0.7, 1.8)
class JohnsonSU(Monotone):
    r"""Johnson's (1949) unbounded distribution, for skewed data with heavier tails than the normal.

    With $z = (x - \mu)/\sigma$, the variable $\gamma + \delta \operatorname{arsinh} z$ is standard
    normal, with density $\phi$.

    $$
    f(x) = \frac{\delta}{\sigma \sqrt{1 + z^2}}\, \phi(\gamma + \delta \operatorname{arsinh} z)
    $$

    Parameters
    ----------
    loc : array_like
        The location $\mu$.
    scale : array_like
        The scale $\sigma > 0$.
    gamma : array_like
        The shape $\gamma$. Below 0 the skewness is positive.
    delta : array_like
        The shape $\delta > 0$. The smaller it is, the heavier are the tails.

    Notes
    -----
    SciPy's `johnsonsu(a, b, loc, scale)` is `JohnsonSU(loc, scale, a, b)`.

    Examples
    --------
    >>> d = JohnsonSU(loc=0.5, scale=1.5, gamma=-0.7, delta=1.8)
    >>> float(d.log_sf(1000.0).round(4))
    -78.4732
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    gamma = Parameter(real)
    delta = Parameter(positive)
    support = real

    def _log_prob(self, x: float) -> float:
        y, root = self._to_base(x), np.hypot(1.0, (x - self.loc) / self.scale)
        return log_ratio(self.delta, self.scale) - LOG_SQRT_2PI - np.log(root) - 0.5 * y * y

    def _base(self) -> SymbolicLaw:
        return Normal(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return self.gamma + self.delta * np.arcsinh((x - self.loc) / self.scale)

    def _from_base(self, y: float) -> float:
        return self.loc + self.scale * np.sinh((y - self.gamma) / self.delta)

    def _mean(self) -> float:
        shift = special.times(np.exp(0.5 / self.delta**2), np.sinh(self.gamma / self.delta))
        return self.loc - self.scale * shift

    def _variance(self) -> float:
        t, lean = self.delta**-2, np.cosh(2 * self.gamma / self.delta)
        return 0.5 * self.scale**2 * np.expm1(t) * (np.exp(t) * lean + 1)


@catalogued(0.0, 3.0, 0.7, 1.2)
class JohnsonSB(Monotone):
    r"""Johnson's (1949) bounded distribution, a logit-normal distribution on any interval.

    With the standard normal density $\phi$,

    $$
    f(x) = \frac{\delta\,(b - a)}{(x - a)(b - x)}\, \phi\left(\gamma + \delta \log\frac{x - a}{b -
    x}\right), \quad a < x < b
    $$

    Parameters
    ----------
    low, high : array_like
        The ends $a < b$ of the support.
    gamma : array_like
        The shape $\gamma$. Above 0 the mass moves toward `low`.
    delta : array_like
        The shape $\delta > 0$. The larger it is, the narrower is the distribution.

    Notes
    -----
    SciPy's `johnsonsb(a, b, loc, scale)` is `JohnsonSB(loc, loc + scale, a, b)`.

    Examples
    --------
    >>> d = JohnsonSB(low=0.0, high=3.0, gamma=0.7, delta=1.2)
    >>> float(d.log_prob(1.5).round(4))
    -0.6939
    """

    low = Parameter(real)
    high = Parameter(real)
    gamma = Parameter(real)
    delta = Parameter(positive)

    def _support(self) -> tuple[float, float]:
        return self.low, self.high

    def _log_prob(self, x: float) -> float:
        y, near = self._to_base(x), np.minimum(x - self.low, self.high - x)
        log_slope = -np.log(near) - np.log1p(-near / (self.high - self.low))
        return np.where(
            near > 0, np.log(self.delta) - LOG_SQRT_2PI + log_slope - 0.5 * y * y, -np.inf
        )

    def _base(self) -> SymbolicLaw:
        return Normal(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return self.gamma + self.delta * log_ratio(x - self.low, self.high - x)

    def _from_base(self, y: float) -> float:
        logit = (y - self.gamma) / self.delta
        gap = (self.high - self.low) * special.expit(-magnitude(logit))
        return np.where(logit < 0, self.low + gap, self.high - gap)


scipy_names(
    johnsonsu=lambda a, b, loc, scale: JohnsonSU(loc, scale, a, b),
    johnsonsb=lambda a, b, loc, scale: JohnsonSB(loc, loc + scale, a, b),
)
