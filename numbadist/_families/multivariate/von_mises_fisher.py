"""The von Mises-Fisher distribution of directions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.declaration import Parameter
from numbadist._core.domains import F64, MODERATE, NONNEGATIVE
from numbadist._core.events.distribution import Multivariate
from numbadist._core.events.gradients import settled
from numbadist._core.events.kernel import LONGEST_SCAN, Kernel, Row, Scan, scan_with
from numbadist._core.events.law import EventLaw, Outer, Rule, Streams, constant
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._core.scipy_names import scipy_classes
from numbadist._engine.backend import Array, Shape
from numbadist._families import typical
from numbadist._families.continuous.logistic import Logistic
from numbadist._families.multivariate import rows, variates
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._math.bessel_any_order import likeliest_share, tilted_beta, tilted_beta_fall
from numbadist._math.elementary import EPSILON, LOG_2, PI, exp, expm1, log, log1p, maximum, minimum
from numbadist._math.gamma import log_gamma
from numbadist._math.primitives import INF, NAN, bits_of_float, copysign, sqrt, where
from numbadist._math.quadrature import gauss_legendre
from numbadist._math.rounding import SLACK, share_rounding
from numbadist._math.whole_line import hypot
from numbadist._rng.noise import exponential, normals
from numbadist._rng.sequential import MOST_ATTEMPTS
from numbadist._rng.xoroshiro import Stream, next_word
from numbadist._samplers.gamma import gamma_attempt, gamma_constants

# A direction is w·μ + √(1 - w²)·v, where v is uniform among the unit vectors across μ. In K
# dimensions, w has a density in proportion to (1 - w²)^(a - 1)·exp(κw), with a = (K - 1)/2.

SHORTEST = 1e-300


@Kernel
def sphere_moments(a: float, kappa: float) -> tuple[float, float, float, float]:
    """`tilted_beta`, whose integral is multiplied by the area of the sphere that v lies on."""
    log_integral, mean_over_kappa, shortfall, deviation = tilted_beta(a, kappa)
    log_area = LOG_2 + a * log(PI) - log_gamma(a)
    return log_integral + log_area, mean_over_kappa, shortfall, deviation


@Kernel
def draw_angle(stream: Stream, a: float, kappa: float) -> float:
    """tan²(θ/2) of the angle from μ, by Wood's rejection (1994) from a ratio of gamma variates."""
    peak, constants = likeliest_share(a, kappa), gamma_constants(a)
    for _ in range(MOST_ATTEMPTS):
        y, z = normals(next_word(stream), next_word(stream))
        over, is_first = gamma_attempt(*((stream, y, next_word(stream)) + constants))
        under, is_second = gamma_attempt(*((stream, z, next_word(stream)) + constants))
        if is_first and is_second:
            ratio = over[0] / under[0] * exp(over[1] - under[1])
            fall = tilted_beta_fall(ratio - 1.0, peak, a, kappa)[1]
            if exponential(next_word(stream)) >= fall - 2.0 * a * log1p(0.5 * (ratio - 1.0)):
                return ratio * peak / (1.0 - peak)
    return NAN


@Kernel
def _angle_in_space(log_odds: float, kappa: float) -> float:
    """The same in three dimensions, from a logistic variate. 1 - w is a truncated exponential."""
    odds, rate = exp(log_odds), maximum(2.0 * kappa, 1e-100)
    level = odds / (1.0 + odds) * -expm1(-rate)
    far = log1p(odds) - log1p(odds * exp(-rate))
    share = minimum(where(level < 0.5, -log1p(-level), far) / rate, 1.0 - EPSILON)
    return share / (1.0 - share)


@scalar
def _flow(step: float, share: float, gap: float, a: float, kappa: float) -> float:
    """At a step in log odds from a draw: t - E[t] for t = sin²(θ/2), times the relative density."""
    rise, fall = tilted_beta_fall(expm1(step), share, a, kappa)
    return (share * rise + gap) * exp(a * step - fall)


_panel = gauss_legendre(_flow)


@Scan
def _log_odds_velocity(odds: float, mean_versine: float, a: float, kappa: float) -> float:
    """∂(log odds)/∂κ at a fixed quantile: -2·E[|t - E[t]|; beyond the draw] over its density.

    Away from the mean the integrand keeps its sign, so nothing cancels.
    """
    share = odds / (1.0 + odds)
    known = share, share - 0.5 * mean_versine, a, kappa
    start, width, total = 0.0, copysign(minimum(2.0, 8.0 / sqrt(a)), known[1]), 0.0
    for _ in range(7):
        total += _panel(start, width, known)
        start, width = start + width, 2.0 * width
        if not abs(_flow(*((start,) + known)) * width) > 1e-16 * total:
            break
    return -2.0 * total


@Kernel
def turn(direction: Row, odds: float, z: Row) -> float:
    """Make normal variates, in place, into a unit vector at that angle from the direction."""
    for _ in range(2):  # where z lies nearly along μ, one pass leaves some of μ in it
        along = 0.0
        for i in range(z.size):
            along += z[i] * direction[i]
        for i in range(z.size):
            z[i] -= along * direction[i]
    cosine, across = (1.0 - odds) / (1.0 + odds), 2.0 * sqrt(odds) / (1.0 + odds) / rows.length(z)
    for i in range(z.size):
        z[i] = cosine * direction[i] + across * z[i]
    return cosine


@Kernel
def on_sphere(x: Row) -> float:
    bits = np.uint64(0)
    for i in range(x.size):
        bits |= bits_of_float(x[i])
    is_unit = abs(rows.length(x) - 1.0) < SLACK + share_rounding(x.size, bits)
    return 1.0 if is_unit else 0.0 * rows.in_space(x)


@Kernel
def versine_of(x: Row, length: float, direction: Row) -> float:
    """1 - cos θ as half the square of the chord, which keeps the digits of a small angle."""
    square = 0.0
    for i in range(x.size):
        chord = x[i] / length - direction[i]
        square += chord * chord
    return 0.5 * square


@scalar
def any_log_prob(x: Row, direction: Row, kappa: float, log_norm: float) -> float:
    return settled(-kappa * versine_of(x, rows.length(x), direction) - log_norm, on_sphere(x), -INF)


@scan_with(fallback=any_log_prob)
def _log_prob(x: Row, direction: Row, kappa: float, log_norm: float) -> float:
    """It leaves to its fallback any x whose length needs an allowance for rounding."""
    square = 0.0
    for i in range(x.size):
        square += x[i] * x[i]
    value = -kappa * versine_of(x, sqrt(square), direction) - log_norm
    return where(abs(sqrt(square) - 1.0) < SLACK, value, NAN)


@Kernel
def slope_towards(start: float, end: float, versine: float, kappa: float, length: float) -> float:
    """An entry of the gradient of κ·cos θ in a vector of this length, which points at `start`."""
    return kappa * ((end - start) + versine * start) / length


@Kernel
def entry_deviation(entry: float, across: float, mean_over_kappa: float, along: float) -> float:
    """`across` is 1 - entry² for this entry of μ. Across μ the variance is E[w]/κ."""
    return hypot(along * entry, sqrt(mean_over_kappa * across))


class _Direction(NamedTuple):
    x: Array
    length: Array
    versine: Array


class FisherLaw(EventLaw):
    loc: Array
    concentration: Array
    longest_scan = LONGEST_SCAN

    def rules(self) -> Iterator[Rule]:
        yield Rule("loc", "a direction, of length at least 1e-300", self.length >= SHORTEST)

    @constant
    def length(self) -> Array:
        return rows.length(self.loc)

    @constant
    def direction(self) -> Array:
        return self.loc / self.length[..., None]

    @constant
    def moments(self) -> tuple[Array, Array, Array, Array]:
        return sphere_moments(0.5 * (self.size - 1), self.concentration)

    @property
    def log_norm(self) -> Array:
        """Minus the log density at the mode."""
        return self.moments[0]

    @property
    def mean_versine(self) -> Array:
        return self.moments[2]

    def _variates(self, streams: Streams) -> tuple[Array, Array]:
        """Normal variates, and tan²(θ/2)."""
        z, odds = variates.normals(streams, self.size), self.backend.empty(streams.shape, F64)
        if self.size == 3:
            variates.fill(streams, odds, Logistic._FORMS[0], 0.0, 1.0)
            odds = _angle_in_space(odds, self.concentration)
        else:
            draw_angle(
                0.5 * (self.size - 1), self.concentration, out=odds, call=streams.next_call(1)
            )
        return z, odds

    def draw(self, streams: Streams) -> Array:
        z, odds = self._variates(streams)
        turn(self.direction, odds, z)
        return z

    def pullback(self, streams: Streams, upstream: Array) -> dict[str, Array | Outer]:
        """θ keeps its quantile, and the draw follows the least rotation that moves μ."""
        across, odds = self._variates(streams)
        turn(self.direction, 1.0, across)
        cosine, sine = (1.0 - odds) / (1.0 + odds), 2.0 * np.sqrt(odds) / (1.0 + odds)
        along = rows.total(upstream * self.direction)
        by_angle = cosine * rows.total(upstream * across) - sine * along
        a = 0.5 * (self.size - 1)
        velocity = _log_odds_velocity(odds, self.mean_versine, a, self.concentration)
        tangent = upstream - along[..., None] * self.direction
        by_direction = cosine[..., None] * tangent - (sine * along)[..., None] * across
        return {
            "loc": by_direction / self.length[..., None],
            "concentration": by_angle * (0.5 * sine * velocity),
        }

    def read(self, x: Array) -> tuple[Array, _Direction]:
        length = rows.length(x)
        return on_sphere(x), _Direction(x, length, versine_of(x, length, self.direction))

    def log_prob(self, point: _Direction) -> Array:
        return -self.concentration * point.versine - self.log_norm

    def scan(self, x: Array, out: Array | None) -> Array:
        return _log_prob(x, self.direction, self.concentration, self.log_norm, out=out)

    def _pull(self, start: Array, end: Array, versine: Array, length: Array) -> Array:
        each = (own[..., None] for own in (versine, self.concentration, length))
        return slope_towards(start, end, *each)

    def partials(self, point: _Direction) -> dict[str, Array | Outer]:
        unit = point.x / point.length[..., None]
        return {
            "loc": self._pull(self.direction, unit, point.versine, self.length),
            "concentration": self.mean_versine - point.versine,
        }

    def grad_x(self, point: _Direction) -> Array:
        unit = point.x / point.length[..., None]
        return self._pull(unit, self.direction, point.versine, point.length)

    def mean(self) -> Array:
        return (self.concentration * self.moments[1])[..., None] * self.direction

    def mode(self) -> Array:
        return self.direction

    def stddev(self) -> Array:
        across = rows.totals_without.rows(self.size, np.square(self.direction))
        _, mean_over_kappa, _, along = (moment[..., None] for moment in self.moments)
        return entry_deviation(self.direction, across, mean_over_kappa, along)

    def variance(self) -> Array:
        return np.square(self.stddev())

    def entropy(self) -> Array:
        return self.log_norm + self.concentration * self.mean_versine

    def grad_entropy(self) -> dict[str, Array]:
        by_concentration = -(self.concentration * self.moments[3]) * self.moments[3]
        return {"loc": np.zeros_like(self.loc), "concentration": by_concentration}


@family(Law("VonMisesFisher"))
class VonMisesFisher(Multivariate):
    r"""The law of a direction in K dimensions, which is the sphere's analogue of the normal law.

    It models unit vectors such as magnetic poles and normalised embeddings. With κ for
    `concentration`, its density with respect to the area of the sphere is

    $$
    f(x) = \frac{\kappa^{K/2 - 1}}{(2\pi)^{K/2} I_{K/2 - 1}(\kappa)} \exp(\kappa \mu^\top x).
    $$

    Parameters
    ----------
    loc : array_like
        A vector of two or more entries along the mean direction μ. It is scaled to length 1, and
        its gradient refers to it as given.
    concentration : float or array_like
        At 0 the law is uniform. When it is large, each angle from μ has variance 1/concentration.

    Notes
    -----
    A value must be in `constraints.sphere`, and is then scaled to length 1. `mean` is the expected
    vector, which is shorter than 1, and `mode` is μ. Draws are by the rejection method of Wood
    (1994), or in three dimensions by inversion.

    In the gradient of a draw, its angle from μ keeps its quantile, and it follows the smallest
    rotation that moves μ. That is unbiased, but is not the difference of two draws from one seed.

    Examples
    --------
    >>> VonMisesFisher([0.0, 0.0, 1.0], 100.0).mean.round(12)
    array([0.  , 0.  , 0.99])
    """

    loc: Parameter = Parameter(
        MODERATE._replace(row=1), constraint=constraints.sphere, typical=np.sqrt(typical.SHARES)
    )
    concentration: Parameter = Parameter(NONNEGATIVE, typical=4.0)
    support = constraints.sphere
    _LAW = FisherLaw

    def _shapes(self, shapes: dict[str, Shape]) -> tuple[Shape, Shape]:
        if shapes["loc"][-1] < 2:
            raise ValueError(
                f"VonMisesFisher: loc must have at least 2 entries, got shape {shapes['loc']}"
            )
        return super()._shapes(shapes)


scipy_classes(vonmises_fisher_frozen=lambda f: VonMisesFisher(f.mu, f.kappa))


def _fit_start(sample: Sample, known: Params) -> Params:
    """The mean direction, and the concentration of Banerjee, Dhillon, Ghosh and Sra (2005)."""
    loc = known["loc"] if "loc" in known else sample.mean(sample.x)
    loc = loc / np.linalg.norm(loc, axis=-1, keepdims=True)
    versine = np.minimum(sample.mean(0.5 * np.square(sample.x - loc).sum(-1)), 0.999)
    cosine, size = 1.0 - versine, sample.x.shape[-1]
    return {"loc": loc, "concentration": cosine * (size - cosine**2) / (versine * (1.0 + cosine))}


register_fit(VonMisesFisher, Method(start=_fit_start))
