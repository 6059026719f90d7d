"""The Crystal Ball distributions: a normal core with one or two power tails."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, both_tails, catalogued, uniform
from numbadist._catalogue.logs import magnitude, mills_ratio
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._math.elementary import SQRT_2PI
from numbadist.constraints import positive, real


class _Side(NamedTuple):
    """Beyond beta scales from the mode, the density falls as a power m. It is 1 at the mode."""

    scale: float
    beta: float
    m: float
    log_tail: float
    """Of the area beyond beta."""
    surplus: float
    """That area less a normal tail's, over the density at beta."""
    area: float


def _side(scale: float, beta: float, m: float) -> _Side:
    ratio, log_height = m / (beta * (m - 1)), -0.5 * beta * beta
    surplus = ratio - mills_ratio(beta)
    area = SQRT_2PI / 2 + surplus * np.exp(log_height)
    return _Side(scale, beta, m, np.log(ratio) + log_height, surplus, area)


class _TwoSided(ByTail):
    loc: float
    support = real

    def _sides(self) -> tuple[_Side, _Side]:
        raise NotImplementedError

    def _chosen(self, right: bool) -> tuple[_Side, float]:
        """One side, and the area under both."""
        below, above = self._sides()
        side = _Side(*(np.where(right, a, b) for a, b in zip(above, below, strict=True)))
        return side, below.scale * below.area + above.scale * above.area

    def _distance(self, x: float, side: _Side) -> tuple[float, float]:
        """In scales from the mode; and the log by whose power the density has fallen since beta."""
        z = magnitude(x - self.loc) / side.scale
        return z, np.log1p(side.beta / side.m * (z - side.beta))

    def _log_prob(self, x: float) -> float:
        side, total = self._chosen(x >= self.loc)
        z, stretch = self._distance(x, side)
        log_height = np.where(z > side.beta, -0.5 * side.beta**2 - side.m * stretch, -0.5 * z * z)
        return log_height - np.log(total)

    def _tail(self, x: float) -> tuple[float, bool]:
        side, total = self._chosen(right := x >= self.loc)
        z, stretch = self._distance(x, side)
        surplus = side.surplus * np.exp(0.5 * (z - side.beta) * (z + side.beta))
        core = np.log(mills_ratio(z) + surplus)
        log_area = np.where(
            z > side.beta, side.log_tail + (1 - side.m) * stretch, core - 0.5 * z * z
        )
        log_left, log_right = (np.log(own.scale / total) for own in self._sides())
        return log_area + np.where(right, log_right, log_left), right

    def _between(self, below: float, above: float) -> float:
        """The x that has these two tails."""
        left, total = self._chosen(False)
        side, _ = self._chosen(right := below * total > left.scale * left.area)
        area = np.where(right, above, below) * total / side.scale
        fall = np.log(area) - side.log_tail
        far = side.beta + side.m / side.beta * np.expm1(fall / (1 - side.m))
        normal_tail = (area - side.surplus * np.exp(-0.5 * side.beta**2)) / SQRT_2PI
        z = np.where(fall < 0, far, -special.ndtri(np.where(fall < 0, 0.5, normal_tail)))
        return self.loc + side.scale * np.where(right, z, -z)

    def _icdf(self, p: float) -> float:
        return self._between(p, 1 - p)

    def _isf(self, p: float) -> float:
        return self._between(1 - p, p)

    def _sample(self) -> float:
        return self._between(*both_tails(uniform()))

    def _mode(self) -> float:
        return self.loc


@catalogued(0.5, 1.5, 1.2, 6.0)
class CrystalBall(_TwoSided):
    r"""The Crystal Ball distribution: a normal peak with a power-law tail on the left.

    It describes a mass or an energy that is measured with losses. With $z = (x - \mu)/\sigma$,

    $$
    f(x) = \frac{1}{\sigma N} \begin{cases} e^{-z^2/2} & z \ge -\beta \\ e^{-\beta^2/2} \left(1 -
    \frac{\beta}{m} (z + \beta)\right)^{-m} & z < -\beta \end{cases}
    $$

    $$ N = \sqrt{2\pi}\, \Phi(\beta) + \frac{m\, e^{-\beta^2/2}}{\beta (m - 1)} $$

    where $\Phi$ is the standard normal cdf.

    Parameters
    ----------
    loc : array_like
        The mode $\mu$.
    scale : array_like
        The standard deviation $\sigma > 0$ of the normal core.
    beta : array_like
        The distance $\beta > 0$ from the mode at which the tail begins, in units of `scale`.
    m : array_like
        The power $m > 1$ of the tail.

    Notes
    -----
    SciPy's `crystalball(beta, m, loc, scale)` is `CrystalBall(loc, scale, beta, m)`.

    Examples
    --------
    >>> d = CrystalBall(loc=0.5, scale=1.5, beta=1.2, m=6.0)
    >>> float(d.log_sf(1000.0).round(4))
    -222007.5524
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    beta = Parameter(positive)
    m = Parameter(constraints.greater_than(1))

    def _sides(self) -> tuple[_Side, _Side]:
        wholly_normal = _Side(self.scale, 1e154, 2.0, -np.inf, 0.0, SQRT_2PI / 2)
        return _side(self.scale, self.beta, self.m), wholly_normal


@catalogued(0.5, 1.5, 1.2, 6.0, 1.0, 1.6, 7.0)
class DoubleCrystalBall(_TwoSided):
    r"""The double-sided Crystal Ball distribution: a normal peak with two power-law tails.

    With $z = |x - \mu|/\sigma$,

    $$
    f(x) \propto \begin{cases} e^{-z^2/2} & z \le \beta \\ e^{-\beta^2/2} \left(1 + \frac{\beta}{m}
    (z - \beta)\right)^{-m} & z > \beta \end{cases}
    $$

    where $\sigma$, $\beta$ and $m$ take their left values below $\mu$, and their right values above
    it. The density is continuous at $\mu$.

    Parameters
    ----------
    loc : array_like
        The mode $\mu$.
    scale_left, scale_right : array_like
        The standard deviation $\sigma > 0$ of each half of the normal core.
    beta_left, beta_right : array_like
        The distance $\beta > 0$ from the mode at which each tail begins, in units of that side's
        scale.
    m_left, m_right : array_like
        The power $m > 1$ of each tail.

    Notes
    -----
    `CrystalBall` has one tail only.

    Examples
    --------
    >>> d = DoubleCrystalBall(0.5, 1.5, 1.2, 6.0, 1.0, 1.6, 7.0)
    >>> float(d.log_sf(1000.0).round(4))
    -35.4522
    """

    loc = Parameter(real)
    scale_left = Parameter(positive)
    beta_left = Parameter(positive)
    m_left = Parameter(constraints.greater_than(1))
    scale_right = Parameter(positive)
    beta_right = Parameter(positive)
    m_right = Parameter(constraints.greater_than(1))

    def _sides(self) -> tuple[_Side, _Side]:
        left = _side(self.scale_left, self.beta_left, self.m_left)
        return left, _side(self.scale_right, self.beta_right, self.m_right)


scipy_names(crystalball=lambda beta, m, loc, scale: CrystalBall(loc, scale, beta, m))
