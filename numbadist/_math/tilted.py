"""The law on [0, 1] whose density is in proportion to exp(tilt·x)."""

from numbadist._compiler.jit import scalar
from numbadist._math import tables
from numbadist._math.elementary import exp, expm1, log, log1p, maximum, minimum
from numbadist._math.primitives import polynomial, where
from numbadist._math.removable import exprel, logrel

GENTLE = 2.0
"""Below this tilt the law is described from its middle, and above it from its heavy end."""

_log_sinhc, _langevin = polynomial(tables.LOG_SINHC), polynomial(tables.LANGEVIN)


@scalar
def pivot_of(tilt: float) -> float:
    return where(abs(tilt) < GENTLE, 0.5, where(tilt > 0.0, 1.0, 0.0))


@scalar
def tilted_log_norm(tilt: float) -> float:
    """log ∫ exp(tilt·(x - pivot)) dx."""
    square = 0.25 * tilt * tilt
    return where(abs(tilt) < GENTLE, square * _log_sinhc(square), log(exprel(-abs(tilt))))


@scalar
def tilted_offset(tilt: float) -> float:
    """The mean, less the pivot."""
    steep = 1.0 / expm1(abs(tilt)) - 1.0 / abs(tilt)
    gentle = 0.25 * tilt * _langevin(0.25 * tilt * tilt)
    return where(abs(tilt) < GENTLE, gentle, where(tilt > 0.0, steep, -steep))


@scalar
def tilted_mean(tilt: float) -> float:
    return pivot_of(tilt) + tilted_offset(tilt)


@scalar
def tilted_variance(tilt: float) -> tuple[float, float]:
    """(v, s): the variance is v/s², which may underflow where its root does not."""
    k, square = abs(tilt), 0.25 * tilt * tilt
    pull, edge = _langevin(square), k * exp(-0.5 * k) / expm1(-k)
    gentle = 1.0 - pull * (2.0 + square * pull)
    return where(k < GENTLE, gentle, 1.0 - edge * edge), maximum(k, GENTLE)


@scalar
def tilted_quantile(below: float, above: float, tilt: float) -> float:
    """The x with cdf `below` and sf `above`: exp(tilt·x) = above + below·exp(tilt)."""
    growth = below * expm1(tilt)
    if tilt > 700.0:
        power = log(below) + tilt
        x = (maximum(power, 0.0) + log1p(exp(-abs(power)))) / tilt
    elif growth < -0.5:
        x = log(above + below * exp(tilt)) / tilt
    else:
        x = below * exprel(tilt) * logrel(growth)
    return minimum(x, 1.0)
