"""The trapezoidal distribution."""

from __future__ import annotations

import numpy as np

from numbadist._catalogue.bases import ByTail, catalogued, uniform
from numbadist._catalogue.logs import log_ratio
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist.constraints import real


@catalogued(0.0, 1.0, 2.5, 4.0)
class Trapezoidal(ByTail):
    r"""The trapezoidal distribution, for a bounded quantity with a range of equally likely values.

    $$
    f(x) = \frac{2}{(d - a) + (c - b)} \begin{cases} (x - a)/(b - a) & a \le x < b \\ 1 & b \le x
    \le c \\ (d - x)/(d - c) & c < x \le d \end{cases}
    $$

    Parameters
    ----------
    low, high : array_like
        The ends $a < d$ of the support.
    left, right : array_like
        The ends $b$ and $c$ of the flat top, with $a \le b \le c \le d$.

    Notes
    -----
    SciPy's `trapezoid(c, d, loc, scale)` is
    `Trapezoidal(loc, loc + c*scale, loc + d*scale, loc + scale)`.

    Examples
    --------
    >>> d = Trapezoidal(low=0.0, left=1.0, right=2.5, high=4.0)
    >>> float(d.log_prob(1.5).round(4))
    -1.0116
    """

    low = Parameter(real)
    left = Parameter(real)
    right = Parameter(real)
    high = Parameter(real)

    def _support(self) -> tuple[float, float]:
        return self.low, self.high

    def _is_valid(self) -> bool:
        """The corners must have low <= left <= right <= high, and low < high."""
        return (self.low <= self.left) & (self.left <= self.right) & (self.right <= self.high)

    def _area(self) -> float:
        return 0.5 * ((self.high - self.low) + (self.right - self.left))

    def _log_prob(self, x: float) -> float:
        rising = (x - self.low) / (self.left - self.low)
        falling = (self.high - x) / (self.high - self.right)
        height = np.select([x < self.left, x > self.right], [rising, falling], 1.0)
        return np.log(height) - np.log(self._area())

    def _tail(self, x: float) -> tuple[float, bool]:
        upper = x > 0.5 * self.left + 0.5 * self.right
        distance = np.where(upper, self.high - x, x - self.low)
        ramp = np.where(upper, self.high - self.right, self.left - self.low)
        inner = np.where(upper, self.left - self.low, self.high - self.right)
        area = np.where(distance < ramp, 0.5 * distance / ramp, 1 - 0.5 * ramp / distance)
        # On a long ramp the tail nears 1, and the other one is taken directly.
        rest = 0.5 * (inner + (ramp - distance) * (1 + distance / ramp)) + (self.right - self.left)
        flips = (distance < ramp) & (rest < 0.5 * self._area())
        near = np.log(area) + log_ratio(distance, self._area())
        return np.where(flips, np.log(rest / self._area()), near), upper ^ flips

    def _inward(self, p: float, ramp: float, other: float) -> float:
        """The distance from the end whose ramp has the first width."""
        area, width = p * self._area(), self.high - self.low
        far = width - np.sqrt(2 * other * (1 - p) * self._area())
        middle = np.where(area + 0.5 * ramp <= width - other, area + 0.5 * ramp, far)
        return np.where(area < 0.5 * ramp, np.sqrt(2 * ramp * area), middle)

    def _icdf(self, p: float) -> float:
        return self.low + self._inward(p, self.left - self.low, self.high - self.right)

    def _isf(self, p: float) -> float:
        return self.high - self._inward(p, self.high - self.right, self.left - self.low)

    def _sample(self) -> float:
        return self._icdf(uniform())

    def _mode(self) -> float:
        return 0.5 * self.left + 0.5 * self.right

    def _entropy(self) -> float:
        return np.log(self._area()) + 0.5 * (1 - (self.right - self.left) / self._area())


scipy_names(
    trapezoid=lambda c, d, loc, scale: Trapezoidal(
        loc, loc + c * scale, loc + d * scale, loc + scale
    )
)
