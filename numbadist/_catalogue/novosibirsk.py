"""The Novosibirsk distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import Monotone, catalogued
from numbadist._catalogue.logs import log_growth
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.normal import Normal
from numbadist._math.elementary import LOG_SQRT_2PI
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import positive, real

_HALF_WIDTH = math.sqrt(math.log(4))
"""That of the standard normal law, at half its height."""


@catalogued(0.5, 1.5, 0.3)
class Novosibirsk(Monotone):
    r"""The Novosibirsk distribution: a peak with one log-normal tail, used for calorimeters.

    With $z = (x - \mu)/\sigma$,

    $$
    f(x) = \frac{\tau}{\sigma s \sqrt{2\pi}} \exp\left(-\frac{\log^2(1 - \tau z)}{2 s^2} -
    \frac{s^2}{2}\right), \quad \tau z < 1
    $$

    where $s = \operatorname{arsinh}(\tau \sqrt{\log 4})/\sqrt{\log 4}$. At $\tau = 0$ it is the
    normal density.

    Parameters
    ----------
    loc : array_like
        The mode $\mu$.
    scale : array_like
        The width $\sigma > 0$: the standard deviation of a normal density with the same full width
        at half maximum.
    tail : array_like
        The asymmetry $\tau$. The long tail is on the left if it is positive, and on the right if it
        is negative. On the other side the support ends at $\mu + \sigma/\tau$.

    Examples
    --------
    >>> d = Novosibirsk(loc=0.5, scale=1.5, tail=0.3)
    >>> float(d.log_prob(1.5).round(4))
    -1.6356
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    tail = Parameter(real)

    def _support(self) -> tuple[float, float]:
        end = self.loc + self.scale / self.tail
        return np.where(self.tail < 0, end, -np.inf), np.where(self.tail > 0, end, np.inf)

    def _ratio(self) -> float:
        """The standard deviation of the log, over `tail`."""
        t = _HALF_WIDTH * self.tail
        return np.where(abs(t) < 1e-3, 1 - t * t / 6 + 0.075 * t**4, np.arcsinh(t) / t)

    def _from_mode(self, x: float) -> float:
        return log_growth((x - self.loc) / self.scale, -self.tail) / self._ratio()

    def _log_prob(self, x: float) -> float:
        squares = self._from_mode(x) ** 2 + (self.tail * self._ratio()) ** 2
        return -np.log(self.scale * self._ratio()) - LOG_SQRT_2PI - 0.5 * squares

    def _base(self) -> SymbolicLaw:
        return Normal(0.0, 1.0)

    def _to_base(self, x: float) -> float:
        return self._from_mode(x) + self.tail * self._ratio()

    def _from_base(self, y: float) -> float:
        spread = self.tail * self._ratio()
        growth = special.exprel(spread * (spread - y))
        return self.loc + self.scale * self._ratio() * (y - spread) * growth

    def _mean(self) -> float:
        ratio, t = self._ratio(), 1.5 * (self.tail * self._ratio()) ** 2
        return self.loc - 1.5 * self.scale * self.tail * ratio**2 * special.exprel(t)

    def _variance(self) -> float:
        t = (self.tail * self._ratio()) ** 2
        return (self.scale * self._ratio()) ** 2 * special.exprel(t) * np.exp(3 * t)

    def _mode(self) -> float:
        return self.loc
