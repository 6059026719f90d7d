"""The Hypatia distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import Catalogued, catalogued
from numbadist._defined.parameter import Parameter
from numbadist.constraints import nonnegative, positive, real


@catalogued(0.5, 1.5, -2.0, 0.5, 0.05, 2.0, 6.0, 2.5, 7.0)
class Hypatia(Catalogued):
    r"""The Hypatia distribution: a generalized hyperbolic peak with two power-law tails.

    Martínez Santos and Dupertuis (2014) proposed it for a mass peak whose resolution varies from
    event to event. With $z = (x - \mu)/\sigma$, the core is

    $$
    g(z) = r^{\lambda - 1/2} K_{\lambda - 1/2}(\zeta r)\, e^{\beta \sigma z}, \quad r^2 = 1 +
    \frac{z^2 K_{\lambda + 1}(\zeta)}{\zeta K_\lambda(\zeta)}
    $$

    where $K$ is the modified Bessel function of the second kind. If $\zeta = 0$, the core is
    instead $g(z) = (1 + z^2)^{\lambda - 1/2} e^{\beta \sigma z}$. From $-a_L$ to $a_R$ the density
    is proportional to $g(z)$. Beyond either of those points $z_0$, a power continues it with the
    same value and slope:

    $$ f(x) \propto g(z_0) \left(1 - \frac{g'(z_0)}{g(z_0)} \frac{z - z_0}{n}\right)^{-n} $$

    Parameters
    ----------
    loc : array_like
        The location $\mu$ of the core.
    scale : array_like
        The width $\sigma > 0$ of the core.
    index : array_like
        The shape $\lambda$ of the core. It must be negative if `zeta` is 0.
    zeta : array_like
        The shape $\zeta \ge 0$ of the core. The larger it is, the closer is the core to a normal
        one.
    beta : array_like
        The asymmetry $\beta$ of the core, in units of $1/x$.
    a_left, a_right : array_like
        The distances $a_L, a_R > 0$ from `loc` at which the tails begin, in units of `scale`. The
        core must be falling away from the peak at both points.
    n_left, n_right : array_like
        The power $n > 1$ of each tail.

    Notes
    -----
    The normalizing constant, the cdf and the quantiles are computed by numerical integration. With
    array parameters each value and each draw takes an integral of its own, which is slow.

    Examples
    --------
    >>> d = Hypatia(0.5, 1.5, -2.0, 0.5, 0.05, 2.0, 6.0, 2.5, 7.0)
    >>> float(d.log_prob(1.5).round(4))
    -1.4956
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    index = Parameter(real)
    zeta = Parameter(nonnegative)
    beta = Parameter(real)
    a_left = Parameter(positive)
    n_left = Parameter(constraints.greater_than(1))
    a_right = Parameter(positive)
    n_right = Parameter(constraints.greater_than(1))
    support = real
    normalized = False

    def _is_valid(self) -> bool:
        """The core must fall where each tail begins, and index must be negative if zeta is 0."""
        falls = (self._core(-self.a_left)[1] > 0) & (self._core(self.a_right)[1] < 0)
        return falls & ((self.zeta > 0) | (self.index < 0))

    def _core(self, z: float) -> tuple[float, float]:
        """The log of its density, less a constant, and the slope of that in z."""
        zeta, order = np.where(self.zeta > 0, self.zeta, 1.0), self.index - 0.5
        ratio = special.kve(self.index, zeta) / special.kve(self.index + 1, zeta)
        delta = np.where(self.zeta > 0, np.sqrt(zeta * ratio), 1.0)
        radius, tilt = np.hypot(1.0, z / delta), self.beta * self.scale
        log_bessel = np.log(special.kve(order, zeta * radius))
        fall = zeta * np.exp(np.log(special.kve(order - 1, zeta * radius)) - log_bessel)
        shape = np.where(self.zeta > 0, log_bessel - zeta * (radius - 1), order * np.log(radius))
        slope = np.where(self.zeta > 0, -fall, 2 * order / radius) * z / (delta * delta * radius)
        return tilt * z + order * np.log(radius) + shape, tilt + slope

    def _log_prob(self, x: float) -> float:
        z = (x - self.loc) / self.scale
        inner = np.clip(z, -self.a_left, self.a_right)
        slope = np.where(z < 0, self._core(-self.a_left)[1], self._core(self.a_right)[1])
        power = np.where(z < 0, self.n_left, self.n_right)
        return self._core(inner)[0] - power * np.log1p(slope * (inner - z) / power)

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        return super()._guess(x, weights) | {"beta": 0.0}
