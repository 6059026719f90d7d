"""The noncentral t distribution."""

from __future__ import annotations

import math

import numpy as np

from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, catalogued, normal
from numbadist._catalogue.logs import gamma_bend, log1mexp, log_rise, magnitude
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.gamma import Gamma
from numbadist._families.continuous.noncentral_f import NoncentralF
from numbadist._math.elementary import LOG_2, LOG_SQRT_2PI
from numbadist._tracing.sums import summed
from numbadist.constraints import positive, real

_EVEN_STEPS, _GROWTH = 12, 4
"""Left of a peak, so many steps are even. Then they grow by a factor of e in every so many."""
_FARTHEST = 1e140
"""Beyond this the tails are powers."""


def _place(i: float, first: float, step: float) -> tuple[float, float]:
    """Node i's log distance from the peak, and its weight."""
    growth = np.exp(-(i + first + _EVEN_STEPS) / _GROWTH)
    return step * (i + first - _GROWTH * growth), step * (1 + growth)


def _fall(u: float, df: float) -> float:
    """That of the log density of u = log S, from its peak at 0."""
    return 0.5 * df * (np.expm1(2 * u) - 2 * u)


def _density_term(
    i: float, first: float, step: float, peak: float, top: float, df: float, t: float, delta: float
) -> float:
    offset, weight = _place(i, first, step)
    u = peak + offset
    return weight * np.exp(u - _fall(u, df) - 0.5 * (t * np.exp(u) - delta) ** 2 - top)


def _tail_term(
    i: float, first: float, step: float, peak: float, top: float, df: float, t: float, delta: float
) -> float:
    offset, weight = _place(i, first, step)
    y = t * np.exp(peak + offset) + delta
    return (
        weight
        * special.erfcx(y / math.sqrt(2))
        * np.exp(-_fall(peak + offset, df) - 0.5 * y * y - top)
    )


def _peak(df: float, t: float, pull: float, rise: float) -> tuple[float, float, float, float]:
    """Of rise·u - (df + t²)·s²/2 + pull·t·s, with s = exp u: the first node, step, u and count."""
    radius = np.hypot(np.sqrt(df), t)
    lean = 0.5 * pull * (t / radius)
    root = np.hypot(lean, np.sqrt(rise))
    scaled = np.where(lean > 0, lean + root, rise / (root - lean))
    curvature = scaled * scaled + rise
    step = 0.55 / np.sqrt(curvature + 22)
    before = np.ceil(_EVEN_STEPS + _GROWTH * np.log(3 + 12 / (rise * step)))
    slow = np.maximum(rise, 0.5 * curvature)
    after = np.log1p(np.sqrt(80 / slow) + 40 / slow) / step
    parts = -before, step, np.log(scaled) - np.log(radius), np.minimum(before + after + 2, 4000)
    return tuple(map(special.held, parts))


@catalogued(7.0, 1.2, 0.0, 1.0)
class NoncentralT(ByTail):
    r"""The noncentral t distribution, which gives the power of a t test.

    It is the distribution of $\mu + \sigma (Z + \delta)/S$, where $Z$ is standard normal and
    $\nu S^2$ is an independent chi-squared variable with $\nu$ degrees of freedom. With
    $z = (x - \mu)/\sigma$ and the standard normal density $\phi$,

    $$
    f(x) = \frac{2\,(\nu/2)^{\nu/2}}{\sigma\, \Gamma(\nu/2)} \int_0^\infty s^\nu e^{-\nu s^2/2}\,
    \phi(z s - \delta)\, ds
    $$

    Parameters
    ----------
    df : array_like
        The degrees of freedom $\nu > 0$.
    noncentrality : array_like
        The noncentrality $\delta$, which may be negative. At 0 the distribution is `StudentT`.
    loc : array_like
        The location $\mu$.
    scale : array_like
        The scale $\sigma > 0$.

    Notes
    -----
    SciPy's `nct(df, nc, loc, scale)` is `NoncentralT(df, nc, loc, scale)`.

    Examples
    --------
    >>> d = NoncentralT(df=7.0, noncentrality=1.2, loc=0.0, scale=1.0)
    >>> float(d.log_prob(1.5).round(4))
    -1.079
    """

    df = Parameter(positive)
    noncentrality = Parameter(real)
    loc = Parameter(real, default=0.0)
    scale = Parameter(positive, default=1.0)
    support = real

    def _log_norm(self) -> float:
        return LOG_2 + Gamma(0.5 * self.df, 0.5 * self.df).log_prob(1.0)

    def _log_prob(self, x: float) -> float:
        """The mean over S of a normal density, by the trapezoidal rule in log S."""
        t, df, delta = (x - self.loc) / self.scale, self.df, self.noncentrality
        first, step, u, count = _peak(df, t, delta, df + 1)
        top = special.held(u - _fall(u, df) - 0.5 * (t * np.exp(u) - delta) ** 2)
        total = summed(_density_term, count, first, step, u, top, df, t, delta)
        return self._log_norm() - LOG_SQRT_2PI - np.log(self.scale) + top + np.log(total)

    def _log_wrong_side(self, t: float, delta: float) -> float:
        """log P(T ≤ -t) for t, δ ≥ 0, likewise."""
        first, step, u, count = _peak(self.df, t, -0.5 * (delta + np.hypot(delta, 1.6)), self.df)
        top = special.held(-_fall(u, self.df) - 0.5 * (t * np.exp(u) + delta) ** 2)
        total = summed(_tail_term, count, first, step, u, top, self.df, t, delta)
        return self._log_norm() - LOG_2 + top + np.log(total)

    def _tail(self, x: float) -> tuple[float, bool]:
        """Mirrored so that δ ≥ 0. For t > 0, T² has a noncentral F law, which tells the rest."""
        mirrored, delta = self.noncentrality < 0, magnitude(self.noncentrality)
        signed = np.where(mirrored, self.loc - x, x - self.loc) / self.scale
        t = np.minimum(magnitude(signed), _FARTHEST)
        beyond = -self.df * np.log(np.maximum(magnitude(signed) / _FARTHEST, 1.0))
        wrong, square = self._log_wrong_side(t, delta), NoncentralF(1.0, self.df, delta * delta)
        is_high = signed > delta + 0.3
        is_middle = (signed > 0) & ~is_high
        outside = square.log_sf(np.where(is_high, t * t, 0.0))
        inside = square.log_cdf(np.where(is_middle & (t > 1e-100), t * t, 0.0))
        low = np.where(is_middle & (t > 1e-100), np.logaddexp(wrong, inside), wrong)
        high = outside + log1mexp(wrong - outside)
        return np.where(is_high, high, low) + beyond, is_high ^ mirrored

    def _sample(self) -> float:
        log_variance = np.log(Gamma(0.5 * self.df, 0.5 * self.df)).sample()
        return self.loc + self.scale * (normal() + self.noncentrality) * np.exp(-0.5 * log_variance)

    def _inverse_mean(self) -> float:
        return np.sqrt(0.5 * self.df) * np.exp(log_rise(0.5 * self.df, -0.5))

    def _mean(self) -> float:
        return np.where(
            self.df > 1, self.loc + self.scale * self.noncentrality * self._inverse_mean(), np.nan
        )

    def _variance(self) -> float:
        shift = self.noncentrality * self._inverse_mean()
        spread = shift**2 * np.expm1(gamma_bend(0.5 * self.df, -0.5))
        return np.where(self.df > 2, self.scale**2 * (self.df / (self.df - 2) + spread), np.inf)


scipy_names(nct=lambda df, nc, loc, scale: NoncentralT(df, nc, loc, scale))
