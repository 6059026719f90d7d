"""The stable distributions."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

import numbadist.constraints as constraints
from numbadist._catalogue import special
from numbadist._catalogue.bases import ByTail, both_tails, catalogued, exponential, uniform
from numbadist._catalogue.logs import magnitude
from numbadist._core.scipy_names import scipy_names
from numbadist._defined.line_integrals import smooth_log_integral
from numbadist._defined.parameter import Parameter
from numbadist._families.continuous.cauchy import Cauchy
from numbadist._tracing.sums import summed
from numbadist.constraints import positive, real

_DENSITY, _FALLING, _RISING = 0.0, 1.0, 2.0
"""The integrands g·exp(-g), exp(-g) and 1 - exp(-g)."""
_TERMS = 4


class _Angles(NamedTuple):
    """Zolotarev's integral runs over an angle from 0 to `span`. Each of these may be near 0."""

    span: float
    short: float
    """π - span."""
    wide: float
    """π - α·span."""
    log_cosine: float
    """Of the angle whose tangent is β·tan(πα/2)."""


def _angles(alpha: float, beta: float) -> _Angles:
    edge, middle = math.pi / 2 * np.minimum(alpha, 2 - alpha), math.pi / 2 * abs(1 - alpha)
    t = np.sin(edge) / np.sin(middle)
    first = np.arctan2((1 + beta) * t, 1 - beta * t * t)
    second = np.where(t > 0, np.arctan2((1 + beta) * t, beta * t * t - 1), math.pi - first)
    span = np.where(alpha < 1, first, second) / alpha
    short = np.where(
        alpha < 1, np.arctan2((1 - beta) * t, 1 + beta * t * t) / alpha, math.pi - span
    )
    wide = np.where(alpha < 1, second, first)
    # An angle that is 0 stays so as α moves, and the integral has no derivative in it.
    short, wide = (np.where(angle > 0, angle, 0.0) for angle in (short, wide))
    angles = span, short, wide, -np.log(np.hypot(1.0, beta * t))
    return _Angles(
        *(np.where(alpha == 1, *pair) for pair in zip((math.pi, 0, 0, 0), angles, strict=True))
    )


def _no_slope_where_zero(room: float) -> float:
    """0. Its derivative is NaN where `room` is 0, as a heavy tail appears there at once."""
    return np.sqrt(room) - np.sqrt(room)


def _sin(angle: float) -> float:
    return special.sin_pi(angle / math.pi)


def _log_sine(angle: float, supplement: float) -> float:
    return np.log(_sin(np.minimum(angle, supplement)))


def _log_g(
    s: float,
    kind: float,
    level: float,
    alpha: float,
    beta: float,
    span: float,
    short: float,
    wide: float,
) -> float:
    """In the logit s of the angle's share of its span. `level` is x's part of it."""
    phi, psi = span * special.expit(np.maximum(s, -700)), span * special.expit(-np.minimum(s, 700))
    cosine = _log_sine(psi, short + phi)
    sine = _log_sine(alpha * phi, wide + alpha * psi)
    third = _log_sine(
        psi + alpha * phi, np.where(alpha < 1, short + (1 - alpha) * phi, wide + (alpha - 1) * psi)
    )
    lean = math.pi / 2 * (1 - beta) + beta * phi
    cotangent = special.cos_pi(phi / math.pi) * np.exp(-cosine)
    at_one = np.log(2 / math.pi * lean) - lean / beta * cotangent
    elsewhere = alpha / (alpha - 1) * (cosine - sine) + third
    return level + np.where(alpha == 1, at_one, elsewhere) - cosine


def _log_integrand(s: float, kind: float, *arguments: float) -> float:
    log_g = np.minimum(_log_g(s, kind, *arguments), 700)
    rising = log_g + np.log(special.exprel(-np.exp(log_g)))
    shape = np.where(
        kind == _RISING, rising, np.where(kind == _DENSITY, log_g, 0.0) - np.exp(log_g)
    )
    return shape + special.log_expit(s) + special.log_expit(-s)


def _landau_term(i: float, order: float, z: float, beta: float) -> float:
    """Of the trapezoidal rule in log u."""
    log_u = 0.2 * i - 40
    t = np.exp(log_u) / z
    sinc = np.where((angle := (1 + beta) * t) < 1e-9, 1.0, np.sin(angle) / angle)
    exponent = (1 + order) * log_u - np.exp(log_u) - 2 / math.pi * beta * t * (log_u - np.log(z))
    return 0.2 * sinc * np.exp(exponent)


@catalogued(0.5, 1.5, 1.6, 0.4)
class LevyStable(ByTail):
    r"""The stable distribution, which is the limit of sums of heavy-tailed variables.

    Its density has no closed form. Its characteristic function is

    $$
    E\, e^{itX} = \exp\left(i \mu t - |\sigma t|^\alpha \left(1 - i \beta\, \omega
    \operatorname{sign} t\right)\right)
    $$

    where $\omega = \tan(\pi\alpha/2)$ if $\alpha \ne 1$, and $\omega = -(2/\pi) \log|t|$ if
    $\alpha = 1$. The support is a half-line that ends at $\mu$ if $\alpha < 1$ and $\beta = \pm 1$,
    and otherwise the whole line.

    Parameters
    ----------
    loc : array_like
        The location $\mu$. If $\alpha > 1$ it is the mean.
    scale : array_like
        The scale $\sigma > 0$.
    alpha : array_like
        The index of stability, $0 < \alpha \le 2$. Below 2 the tail probabilities fall as
        $|x|^{-\alpha}$. At 2 the distribution is normal, with variance $2\sigma^2$.
    beta : array_like
        The skewness parameter, $-1 \le \beta \le 1$. At 0 the distribution is symmetric.

    Notes
    -----
    Each value of the density or of the cdf is a numerical integral, and takes tens of microseconds.
    It may be NaN if $\alpha$ is within about 1e-6 of 1 but is not exactly 1. The gradient in
    $\beta$ is NaN at $\pm 1$, and so is the gradient in $\alpha$ at 2.

    This is Nolan's parameterization S1, the default of SciPy's
    `levy_stable(alpha, beta, loc, scale)`.

    Examples
    --------
    >>> d = LevyStable(loc=0.5, scale=1.5, alpha=1.6, beta=0.4)
    >>> float(d.log_prob(1.5).round(4))
    -1.9679
    """

    loc = Parameter(real)
    scale = Parameter(positive)
    alpha = Parameter(constraints.interval(0, 2))
    beta = Parameter(constraints.interval(-1, 1))
    _LEANS = "beta"

    def _is_valid(self) -> bool:
        """Alpha must be above 0."""
        return self.alpha > 0

    def _support(self) -> tuple[float, float]:
        low = np.where((self.alpha < 1) & (self.beta == 1), self.loc, -np.inf)
        return low, np.where((self.alpha < 1) & (self.beta == -1), self.loc, np.inf)

    def _origin(self) -> float:
        drift = 2 / math.pi * self.beta * self.scale * np.log(self.scale)
        return self.loc + np.where(self.alpha == 1, drift, 0.0)

    def _mirrored(self, x: float) -> tuple[float, float, bool]:
        """z and β, turned so that z ≥ 0, or so that β ≥ 0 if α = 1; and whether they were."""
        z = (x - self._origin()) / self.scale
        z += _no_slope_where_zero(1 - abs(self.beta)) + _no_slope_where_zero(2 - self.alpha)
        turned = np.where(self.alpha == 1, self.beta < 0, z < 0)
        return np.where(turned, -z, z), np.where(turned, -self.beta, self.beta), turned

    def _log_integral(self, kind: float, wanted: bool, z: float, beta: float) -> float:
        alpha, (span, short, wide, log_cosine) = self.alpha, _angles(self.alpha, beta)
        level = np.where(
            alpha == 1, -math.pi / 2 * z / beta, (alpha * np.log(z) + log_cosine) / (alpha - 1)
        )
        arguments = kind, level, alpha, beta, span, short, wide
        # In a light tail g is least at an end, and if it is large there Laplace's method serves.
        is_light = np.where(alpha == 1, beta == 1, np.where(alpha < 1, short, wide) == 0)
        at_end = np.log(abs(alpha - 1)) - alpha / (alpha - 1) * np.log(alpha)
        log_g = np.minimum(level + np.where(alpha == 1, math.log(2 / math.pi) - 1, at_end), 1e3)
        is_steep = is_light & (log_g > math.log(3e5)) & (kind != _RISING)
        power = np.where(kind == _DENSITY, 0.5, -0.5)
        steep = power * log_g - np.exp(log_g) - 0.5 * np.log(2 * math.pi * alpha)
        wanted = wanted & (span > 0) & ~is_steep
        mean = smooth_log_integral(_log_integrand, _log_g, wanted, *arguments)
        return np.where(is_steep & (span > 0), steep, mean + np.log(span / math.pi))

    def _near_origin(self, z: float, beta: float) -> tuple[bool, float, float]:
        """Where Bergström's (1952) series serves, the density, and the mass from 0 to z."""
        alpha, angles = self.alpha, _angles(self.alpha, beta)
        unit, gammas = (
            np.exp(angles.log_cosine / alpha),
            [special.gammaln(k / alpha) for k in range(1, _TERMS + 2)],
        )
        terms = [
            np.exp(gammas[k] - gammas[0])
            * np.sin((k + 1) * angles.span)
            * (-unit * z) ** k
            / math.factorial(k)
            for k in range(_TERMS)
        ]
        height = unit * np.exp(gammas[0]) / (math.pi * alpha)
        ratio = unit * z * np.exp((gammas[-1] - gammas[0]) / _TERMS)
        serves = (alpha != 1) & ((z == 0) | ((ratio < 1e-3) & (np.sin(angles.span) > 1e-6)))
        mass = z * sum(term / (k + 1) for k, term in enumerate(terms))
        return serves, height * np.where(angles.short == 0, 0.0, sum(terms)), height * mass

    def _far_out(self, z: float, beta: float, order: float) -> tuple[bool, float]:
        """Where the tail beyond |z| (order 0), or the density (order 1), has a simpler form.

        That is its leading power, to rounding. If α = 1, Zolotarev's peak is soon too narrow for
        the floats, and Landau's integral corrects the power.
        """
        alpha, lean = self.alpha, np.sign(z) * beta
        weight = (1 + lean) * np.sin(math.pi / 2 * np.minimum(alpha, 2 - alpha)) / math.pi
        fall = alpha * np.log(abs(z)) + _angles(alpha, beta).log_cosine + np.log(weight)
        serves = (weight > 0) & np.where(alpha == 1, abs(z) > 100, fall > 30)
        corrected = serves & (alpha == 1)
        mean = summed(_landau_term, np.where(corrected, 220, 0), order, abs(z), lean)
        power = special.gammaln(alpha + order) - (alpha + order) * np.log(abs(z))
        return serves, np.log(weight) + power + np.where(corrected, np.log(mean), 0.0)

    def _log_prob(self, x: float) -> float:
        (z, beta, _), alpha = self._mirrored(x), self.alpha
        (is_near, near, _), (is_far, far) = self._near_origin(z, beta), self._far_out(z, beta, 1.0)
        is_cauchy = (alpha == 1) & (beta == 0)
        integral = self._log_integral(_DENSITY, ~(is_near | is_far | is_cauchy), z, beta)
        factor = np.where(
            alpha == 1, np.log(math.pi / 2 / beta), np.log(alpha / abs(alpha - 1)) - np.log(z)
        )
        others = [Cauchy(0.0, 1.0).log_prob(z), np.log(near), far]
        standard = np.select([is_cauchy, is_near, is_far], others, integral + factor)
        return standard - np.log(self.scale)

    def _tail(self, x: float) -> tuple[float, bool]:
        (z, beta, turned), alpha = self._mirrored(x), self.alpha
        (is_near, _, mass), (is_far, far) = self._near_origin(z, beta), self._far_out(z, beta, 0.0)
        angles, is_cauchy = _angles(alpha, beta), (alpha == 1) & (beta == 0)
        wanted = ~(is_near | is_far | is_cauchy)
        above = self._log_integral(np.where(alpha > 1, _FALLING, _RISING), wanted, z, beta)
        above = np.where(is_near, np.log(angles.span / math.pi - mass), above)
        is_low = above > math.log(0.9)
        between = self._log_integral(
            np.where(alpha > 1, _RISING, _FALLING), wanted & is_low, z, beta
        )
        below = np.log(angles.short / math.pi + np.where(is_near, mass, np.exp(between)))
        below = np.where(angles.short == 0, between, below)
        cases, cauchy = [is_cauchy, is_far, is_low], Cauchy(0.0, 1.0).log_sf(magnitude(z))
        upper = np.where(is_cauchy | is_far, z >= 0, ~is_low)
        return np.select(cases, [cauchy, far, below], above), upper ^ turned

    def _sample(self) -> float:
        """By Chambers, Mallows and Stuck (1976)."""
        alpha, beta, angles = self.alpha, self.beta, _angles(self.alpha, self.beta)
        u, wait = uniform(), exponential()
        angle, rest = (math.pi * share for share in both_tails(u))
        cosine, phi = _sin(np.minimum(angle, rest)), angle - angles.short
        third = _sin(np.minimum(rest + alpha * phi, angle - alpha * phi))
        log_size = ((1 - alpha) * np.log(third / wait) - np.log(cosine) - angles.log_cosine) / alpha
        lean = math.pi / 2 * (1 - beta) + beta * angle
        log_term = beta * np.log(2 / math.pi * lean / (wait * cosine))
        at_one = 2 / math.pi * (log_term - lean * special.cos_pi(u) / cosine)
        elsewhere = _sin(alpha * phi) * np.exp(log_size)
        return self._origin() + self.scale * np.where(alpha == 1, at_one, elsewhere)

    def _mean(self) -> float:
        return np.where(
            self.alpha > 1, self.loc, np.where(abs(self.beta) == 1, self.beta * np.inf, np.nan)
        )

    def _variance(self) -> float:
        return np.where(self.alpha == 2, 2 * self.scale**2, np.inf)

    def _skewness(self) -> float:
        return np.where(self.alpha == 2, 0.0, np.nan)

    def _kurtosis(self) -> float:
        return np.where(self.alpha == 2, 0.0, np.nan)


scipy_names(levy_stable=lambda alpha, beta, loc, scale: LevyStable(loc, scale, alpha, beta))
