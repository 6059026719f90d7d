"""Laws from Tsallis's entropy."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import Catalogued, catalogued, exponential, uniform
from numbadist._catalogue.logs import log1mexp
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.student_t import StudentT
from numbadist._math.elementary import LOG_2
from numbadist._tracing.laws import SymbolicLaw
from numbadist.constraints import nonnegative, positive, real


def _log1p_gap(t: float, log1p: float) -> float:
    """log(1 + t) - t, given that log."""
    return np.where(abs(t) < 0.25, special.log1pmx(t), log1p - t)


@catalogued(0.5, 0.3, 9.0)
class Tsallis(Catalogued):
    r"""The Tsallis-Hagedorn distribution, of the transverse momentum of particles from a collision.

    $$
    f(x) = \frac{(n - 1)(n - 2)\, x}{n T\, (n T + (n - 2)\, m)} \left(1 + \frac{\sqrt{m^2 + x^2} -
    m}{n T}\right)^{-n}, \quad x \ge 0
    $$

    Parameters
    ----------
    mass : array_like
        The mass $m \ge 0$ of the particle.
    temperature : array_like
        The temperature $T > 0$, in the units of $x$.
    n : array_like
        The power $n > 2$. The survival function falls as $x^{2 - n}$.

    Examples
    --------
    >>> d = Tsallis(mass=0.5, temperature=0.3, n=9.0)
    >>> float(d.log_sf(1000.0).round(4))
    -40.1707
    """

    mass = Parameter(nonnegative)
    temperature = Parameter(positive)
    n = Parameter(constraints.greater_than(2))
    support = nonnegative

    def _unit(self) -> float:
        return self.n * self.temperature

    def _energy(self, x: float) -> float:
        """The kinetic energy. Its law is a mixture of two beta prime laws."""
        return special.times(x, x / (np.hypot(x, self.mass) + self.mass)) / self._unit()

    def _stretch(self, x: float) -> float:
        """log(1 + `_energy`), which may have overflowed."""
        return np.where(
            self._energy(x) < 1e300, np.log1p(self._energy(x)), np.log(x) - np.log(self._unit())
        )

    def _share(self) -> float:
        return self._unit() / (self._unit() + (self.n - 2) * self.mass)

    def _log_norm(self) -> float:
        return np.log((self.n - 1) * (self.n - 2) * self._share()) - 2 * np.log(self._unit())

    def _log_prob(self, x: float) -> float:
        return self._log_norm() + np.log(x) - self.n * self._stretch(x)

    def _log_sf(self, x: float) -> float:
        """The sf is (1 - v)ⁿ⁻²·(1 + c·v). Its log is written as three terms of one sign."""
        n, share, remainder = self.n, self._share(), 1 / (1 + self._energy(x))
        v = np.where(remainder > 0.5, self._energy(x) * remainder, 1 - remainder)
        c = share * (n - 1) - 1
        first = _log1p_gap(-v, -self._stretch(x))
        second = _log1p_gap(c * v, np.log(remainder + share * (n - 1) * v))
        return (n - 2) * (first - (n - 1) * share * self.mass / self._unit() * v) + second

    def _log_cdf(self, x: float) -> float:
        tiny = self._log_norm() + 2 * np.log(x) - LOG_2
        return np.where(self._energy(x) < 1e-100, tiny, log1mexp(self._log_sf(x)))

    def _sf(self, x: float) -> float:
        return np.exp(self._log_sf(x))

    def _cdf(self, x: float) -> float:
        return -np.expm1(self._log_sf(x))

    def _sample(self) -> float:
        """1 + a beta prime variate of shapes (2, b) is the product of two Pareto variates."""
        second = np.where(uniform() < self._share(), exponential() / (self.n - 2), 0.0)
        energy = self._unit() * np.expm1(exponential() / (self.n - 1) + second)
        return np.sqrt(energy) * np.sqrt(energy + 2 * self.mass)

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        middle = np.median(x)
        return {"mass": 0.5 * middle, "temperature": 0.3 * middle, "n": 9.0}


@catalogued(0.5, 1.5, 1.25)
class QGaussian(Catalogued):
    r"""The q-Gaussian distribution of Tsallis statistics, a symmetric peak with power-law tails.

    $$
    f(x) \propto \left(1 + \frac{q - 1}{2} \left(\frac{x - \mu}{\sigma}\right)^2\right)^{-1/(q - 1)}
    $$

    Parameters
    ----------
    loc : array_like
        The centre $\mu$.
    scale : array_like
        The scale $\sigma > 0$.
    q : array_like
        The shape, $1 \le q < 3$. At 1 the distribution is normal, and the tails grow heavier with
        $q$.

    Notes
    -----
    It is `StudentT` with $(3 - q)/(q - 1)$ degrees of freedom and scale $\sigma\sqrt{2/(3 - q)}$.

    Examples
    --------
    >>> d = QGaussian(loc=0.5, scale=1.5, q=1.25)
    >>> float(d.log_sf(1000.0).round(4))
    -40.162
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    q = Parameter(constraints.half_open_interval(1, 3))

    def _as_distribution(self) -> SymbolicLaw:
        df = (3 - self.q) / np.maximum(self.q - 1, 1e-30)
        return StudentT(df, self.loc, self.scale * np.sqrt(2 / (3 - self.q)))
