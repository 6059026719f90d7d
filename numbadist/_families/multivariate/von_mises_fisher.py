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
from numbadist._core.events.kernel import LONGEST_SCAN, Kernel, Row, scan_with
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
from numbadist._math.primitives import INF, NAN, bits_of_float, sqrt, where
from numbadist._math.rounding import SLACK, share_rounding
from numbadist._rng.noise import exponential, normals
from numbadist._rng.sequential import MOST_ATTEMPTS
from numbadist._rng.xoroshiro import Stream, next_word
from numbadist._samplers.gamma import gamma_attempt, gamma_constants

# A direction is w·μ + √(1 - w²)·v, where v is uniform among the unit vectors across μ. In K
# dimensions, w has a density in proportion to (1 - w²)^(a - 1)·exp(κw), with a = (K - 1)/2.


@Kernel
def _moments(a: float, kappa: float) -> tuple[float, float, float, float]:
    """`tilted_beta`, whose integral is multiplied by the area of the sphere that v lies on."""
    log_integral, mean_over_kappa, shortfall, deviation = tilted_beta(a, kappa)
    log_area = LOG_2 + a * log(PI) - log_gamma(a)
    return log_integral + log_area, mean_over_kappa, shortfall, deviation


@Kernel
def _angle(stream: Stream, a: float, kappa: float) -> float:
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


@Kernel
def _turn(direction: Row, odds: float, z: Row) -> float:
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
def _on_sphere(x: Row) -> float:
    bits = np.uint64(0)
    for i in range(x.size):
        bits |= bits_of_float(x[i])
    is_unit = abs(rows.length(x) - 1.0) < SLACK + share_rounding(x.size, bits)
    return 1.0 if is_unit else 0.0 * rows.in_space(x)


@Kernel
def _versine(x: Row, length: float, direction: Row) -> float:
    """1 - cos θ as half the square of the chord, which keeps the digits of a small angle."""
    square = 0.0
    for i in range(x.size):
        chord = x[i] / length - direction[i]
        square += chord * chord
    return 0.5 * square


@scalar
def _any_log_prob(x: Row, direction: Row, kappa: float, log_norm: float) -> float:
    return settled(-kappa * _versine(x, rows.length(x), direction) - log_norm, _on_sphere(x), -INF)


@scan_with(fallback=_any_log_prob)
def _log_prob(x: Row, direction: Row, kappa: float, log_norm: float) -> float:
    """It leaves to its fallback any x whose length needs an allowance for rounding."""
    square = 0.0
    for i in range(x.size):
        square += x[i] * x[i]
    value = -kappa * _versine(x, sqrt(square), direction) - log_norm
    return where(abs(sqrt(square) - 1.0) < SLACK, value, NAN)


class _Direction(NamedTuple):
    x: Array
    length: Array
    versine: Array


class FisherLaw(EventLaw):
    loc: Array
    concentration: Array
    longest_scan = LONGEST_SCAN

    def rules(self) -> Iterator[Rule]:
        yield Rule("loc", "a direction, of length at least 1e-300", self.length >= 1e-300)

    @constant
    def length(self) -> Array:
        return rows.length(self.loc)

    @constant
    def direction(self) -> Array:
        return self.loc / self.length[..., None]

    @constant
    def moments(self) -> tuple[Array, Array, Array, Array]:
        return _moments(0.5 * (self.size - 1), self.concentration)

    @property
    def log_norm(self) -> Array:
        """Minus the log density at the mode."""
        return self.moments[0]

    @property
    def mean_versine(self) -> Array:
        return self.moments[2]

    def draw(self, streams: Streams) -> Array:
        z, odds = variates.normals(streams, self.size), self.backend.empty(streams.shape, F64)
        if self.size == 3:
            variates.fill(streams, odds, Logistic._FORMS[0], 0.0, 1.0)
            odds = _angle_in_space(odds, self.concentration)
        else:
            _angle(0.5 * (self.size - 1), self.concentration, out=odds, call=streams.next_call(1))
        _turn(self.direction, odds, z)
        return z

    def read(self, x: Array) -> tuple[Array, _Direction]:
        length = rows.length(x)
        return _on_sphere(x), _Direction(x, length, _versine(x, length, self.direction))

    def log_prob(self, point: _Direction) -> Array:
        return -self.concentration * point.versine - self.log_norm

    def scan(self, x: Array, out: Array | None) -> Array:
        return _log_prob(x, self.direction, self.concentration, self.log_norm, out=out)

    def _pull(self, start: Array, end: Array, versine: Array, length: Array) -> Array:
        """The gradient of κ·cos θ in a vector of this length, whose direction is `start`."""
        tangent = (end - start) + versine[..., None] * start
        return self.concentration[..., None] * tangent / length[..., None]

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
        """The variance across μ is E[w]/κ."""
        across = rows.totals_without.rows(self.size, np.square(self.direction))
        along = self.moments[3][..., None] * self.direction
        return np.hypot(along, np.sqrt(self.moments[1][..., None] * across))

    def variance(self) -> Array:
        return np.square(self.stddev())

    def entropy(self) -> Array:
        return self.log_norm + self.concentration * self.mean_versine

    def grad_entropy(self) -> dict[str, Array]:
        by_concentration = -(self.concentration * self.moments[3]) * self.moments[3]
        return {"loc": np.zeros_like(self.loc), "concentration": by_concentration}


@family(Law("VonMisesFisher"))
class VonMisesFisher(Multivariate):
    """The law of a unit vector x with density in proportion to exp(concentration·μᵀx).

    The density is with respect to the area of the sphere. `mean` is the expected vector, which is
    shorter than 1, and `mode` is μ. Draws are by Wood's rejection (1994), or in three dimensions
    by inversion.

    Parameters
    ----------
    loc : array
        A vector of two or more entries along the mean direction μ. It is scaled to length 1, and
        its gradient refers to it as given.
    concentration : float or array
        At 0 the law is uniform. When it is large, each angle from μ has variance 1/concentration.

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
    has_rsample = False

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
