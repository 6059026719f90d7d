"""Tweedie's compound Poisson distribution."""

from __future__ import annotations

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, catalogued
from numbadist._catalogue.logs import log1mexp, log_ratio
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gamma import Gamma
from numbadist._families.discrete.poisson import Poisson
from numbadist._tracing.sums import summed
from numbadist.constraints import nonnegative, positive


def _log_count(n: float, rate: float) -> float:
    """Poisson's mass, through the gamma density, which takes any n."""
    return Gamma(n + 1, 1.0).log_prob(rate)


def _density_term(
    i: float, first: float, stride: float, top: float, rate: float, shape: float, y: float
) -> float:
    n = first + stride * i
    return np.exp(_log_count(n, rate) + np.log(Gamma(n * shape, 1.0)).log_prob(y) - top)


def _log_tail_of(n: float, rate: float, shape: float, y: float, upper: float) -> float:
    total = np.log(Gamma(n * shape, 1.0))
    above = total.log_sf(np.where(upper, y, np.inf))
    below = total.log_cdf(np.where(upper, -np.inf, y))
    return _log_count(n, rate) + np.where(upper, above, below)


def _tail_term(
    i: float,
    first: float,
    stride: float,
    top: float,
    rate: float,
    shape: float,
    y: float,
    upper: float,
) -> float:
    return np.exp(_log_tail_of(first + stride * i, rate, shape, y, upper) - top)


@catalogued(2.0, 1.2, 1.5)
class Tweedie(ByTail):
    r"""Tweedie's compound Poisson-gamma distribution, of a year's insurance claims or a day's rain.

    It is the distribution of the sum of a Poisson number of gamma variables. It has the point mass
    $P(X = 0) = e^{-\lambda}$, and for $x > 0$ the density

    $$
    f(x) = \sum_{n=1}^{\infty} \frac{\lambda^n e^{-\lambda}}{n!} \frac{x^{n\alpha - 1}
    e^{-x/\theta}}{\theta^{n\alpha}\, \Gamma(n\alpha)}
    $$

    $$
    \lambda = \frac{\mu^{2 - p}}{\phi\,(2 - p)}, \quad \alpha = \frac{2 - p}{p - 1}, \quad \theta =
    \phi\,(p - 1)\, \mu^{p - 1}
    $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu > 0$.
    dispersion : array_like
        The dispersion $\phi > 0$. The variance is $\phi\mu^p$.
    power : array_like
        The variance power, $1 < p < 2$.

    Notes
    -----
    At 0, `log_prob` is the log of the point mass, as a likelihood needs. The entropy is the mean of
    `-log_prob`, and so counts that mass too. There is no `mode`.

    Examples
    --------
    >>> d = Tweedie(loc=2.0, dispersion=1.2, power=1.5)
    >>> float(d.log_prob(1.5).round(4))
    -1.4635
    """

    loc = Parameter(positive)
    dispersion = Parameter(positive)
    power = Parameter(constraints.interval(1, 2))
    support = nonnegative
    _has_atom = True

    def _is_valid(self) -> bool:
        """Power must be strictly between 1 and 2."""
        return (self.power > 1) & (self.power < 2)

    def _rate(self) -> float:
        return self.loc ** (2 - self.power) / (self.dispersion * (2 - self.power))

    def _shape(self) -> float:
        return (2 - self.power) / (self.power - 1)

    def _unit(self) -> float:
        return self.dispersion * (self.power - 1) * self.loc ** (self.power - 1)

    def _counts(self, x: float, spread: float) -> tuple[float, float, float, float]:
        """The counts that matter at x: the first, a stride, how many, and the likeliest.

        They are near Dunn and Smyth's (2005) peak. Where it is wide, a few give the same sum.
        """
        peak = np.minimum(x ** (2 - self.power) / (self.dispersion * (2 - self.power)), 1e15)
        reach = 9 * np.sqrt(peak * spread)
        first = np.maximum(np.floor(peak - reach), 1.0)
        # To skip terms is exact only if those at both ends are negligible.
        stride = np.maximum(np.floor(0.5 * np.sqrt(peak * (self.power - 1))), 1.0)
        stride = np.where(peak > reach, stride, 1.0)
        count = np.minimum((peak + reach + 16 * spread + 3 - first) / stride, 1e5)
        return tuple(map(special.held, (first, stride, count, np.maximum(np.rint(peak), 1.0))))

    def _log_prob(self, x: float) -> float:
        known = self._rate(), self._shape(), log_ratio(x, self._unit())
        first, stride, count, peak = self._counts(x, self.power - 1)
        top = special.held(
            _log_count(peak, known[0]) + np.log(Gamma(peak * known[1], 1.0)).log_prob(known[2])
        )
        total = summed(_density_term, np.where(x > 0, count, 0.0), first, stride, top, *known)
        return np.where(
            x > 0,
            top + np.log(np.where(top > -1e15, stride * total, 1.0)) - np.log(x),
            -self._rate(),
        )

    def _tail(self, x: float) -> tuple[float, bool]:
        upper = (x > self.loc) | (self._rate() < 0.5)
        known = self._rate(), self._shape(), log_ratio(x, self._unit()), upper
        first, stride, count, peak = self._counts(np.where(upper, np.maximum(x, self.loc), x), 1.0)
        top = special.held(_log_tail_of(peak, *known))
        total = summed(_tail_term, np.where(x > 0, count, 0.0), first, stride, top, *known)
        log_tail = top + np.log(np.where(top > -1e15, stride * total, 1.0))
        with_zero = np.where(upper, log_tail, np.logaddexp(log_tail, -self._rate()))
        at_zero = np.where(upper, log1mexp(-self._rate()), -self._rate())
        return np.where(x > 0, with_zero, at_zero), upper

    def _sample(self) -> float:
        count = Poisson(self._rate()).sample()
        return np.where(
            count > 0,
            self._unit() * Gamma(np.maximum(count, 1.0) * self._shape(), 1.0).sample(),
            0.0,
        )

    def _mean(self) -> float:
        return self.loc

    def _variance(self) -> float:
        return self.dispersion * self.loc**self.power

    def _skewness(self) -> float:
        return self.power * np.sqrt(self.dispersion * self.loc ** (self.power - 2))

    def _kurtosis(self) -> float:
        return self.power * (2 * self.power - 1) * self.dispersion * self.loc ** (self.power - 2)

    @classmethod
    def _guess(cls, x: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        mean = np.average(x, weights=weights)
        return {"loc": mean, "dispersion": np.var(x) / mean**1.5, "power": 1.5}
