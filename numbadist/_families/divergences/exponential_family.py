"""Exponential families whose log norm is not elementary.

The divergence is how far the log norm at q is above its tangent at p. Where that would cancel, it
is taken as Taylor's remainder: an integral of the curvature, which is a variance.
"""

from __future__ import annotations

from numbadist._compiler.jit import routine, routine_named, scalar, scalar_named
from numbadist._core.law import Function
from numbadist._families.continuous.continuous_bernoulli import ContinuousBernoulli
from numbadist._families.continuous.von_mises import VonMises
from numbadist._kl.fused import Arguments, Divergence, fused
from numbadist._kl.odds import compare_trials
from numbadist._math.bessel import bessel_ratio, ratio_shortfall, ratio_slope, scaled_i0
from numbadist._math.elementary import log, maximum
from numbadist._math.odds import by_odds, log_odds
from numbadist._math.primitives import NAN, where
from numbadist._math.quadrature import gauss_legendre
from numbadist._math.tilted import pivot_of, tilted_log_norm, tilted_offset, tilted_variance
from numbadist._math.trigonometry import angle_between, half_sine, modest, to_half_turn


@scalar
def _is_near(start: float, shift: float) -> bool:
    return 8.0 * abs(shift) < maximum(abs(start), 2.0)


def _remainder_of(curvature: Function) -> Function:
    """`curvature(x, factor)` is multiplied by a factor that saves it from underflow."""

    @scalar_named(f"kl.{curvature}")
    def integrand(t: float, start: float, shift: float, fall: float) -> float:
        return (1.0 - fall * t) * curvature(start + t * shift, shift)

    integral = gauss_legendre(integrand)

    @routine_named(f"kl.{curvature}")
    def remainder(start: float, shift: float) -> tuple[float, float]:
        """The height above the tangent at start + shift, and its slope there."""
        height = shift * integral(0.0, 1.0, (start, shift, 1.0))
        return height, integral(0.0, 1.0, (start, shift, 0.0))

    return remainder


@scalar
def _tilted_curvature(tilt: float, factor: float) -> float:
    scaled, divisor = tilted_variance(tilt)
    return factor / divisor * scaled / divisor


_tilted_remainder, _bessel_remainder = _remainder_of(_tilted_curvature), _remainder_of(ratio_slope)


@scalar
def _tilts(p: Arguments, q: Arguments) -> tuple[float, float, float, float]:
    """Both tilts, their difference, and the derivative of the divergence in p's parameter."""
    start, end = log_odds(p[0], p[1]), log_odds(q[0], q[1])
    trial = compare_trials(p[0], p[1], q[0], q[1])
    shift = where(p[1] | q[1], end - start, trial.log_success - trial.log_failure)
    return start, end, shift, by_odds(_tilted_curvature(start, -shift), p[0], p[1])


@routine
def _near_tilts(p: Arguments, q: Arguments) -> Divergence:
    start, _, shift, by_p = _tilts(p, q)
    value, by_tilt = _tilted_remainder(start, shift)
    return value, (by_p,), (by_odds(by_tilt, q[0], q[1]),)


@fused((ContinuousBernoulli, ContinuousBernoulli), fallback=_near_tilts)
def continuous_bernoulli(p: Arguments, q: Arguments) -> Divergence:
    start, end, shift, by_p = _tilts(p, q)
    pivots, offset = pivot_of(end) - pivot_of(start), tilted_offset(start)
    value = (tilted_log_norm(end) - tilted_log_norm(start)) + (pivots * end - shift * offset)
    by_q = by_odds(pivots + (tilted_offset(end) - offset), q[0], q[1])
    return where(_is_near(start, shift), NAN, value), (by_p,), (by_q,)


@fused((VonMises, VonMises))
def von_mises(p: Arguments, q: Arguments) -> Divergence:
    shift, length, shortfall = q[1] - p[1], bessel_ratio(p[1]), ratio_shortfall(p[1])
    if _is_near(p[1], shift):
        value, by_q = _bessel_remainder(p[1], shift)
    else:
        value = log(scaled_i0(q[1]) / scaled_i0(p[1])) + shift * shortfall
        by_q = shortfall - ratio_shortfall(q[1])
    angle = angle_between(modest(p[0]), modest(q[0]))
    sine, cosine = half_sine(angle), half_sine(to_half_turn(abs(angle)))
    turn, by_loc = 2.0 * sine * sine, 2.0 * q[1] * length * sine * cosine
    by_p = by_loc, ratio_slope(p[1], q[1] * turn - shift)
    return value + q[1] * length * turn, by_p, (-by_loc, by_q + length * turn)
