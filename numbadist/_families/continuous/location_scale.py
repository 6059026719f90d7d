"""What families with a `scale`, and perhaps a `loc`, share."""

from __future__ import annotations

from numbadist._compiler.jit import scalar
from numbadist._core.law import Law
from numbadist._math.elementary import log, times_or_zero
from numbadist._math.primitives import muladd
from numbadist._math.single import place_of


@scalar
def log_of_scale(loc: float, scale: float) -> tuple[float]:
    return (log(scale),)


@scalar
def single_constants(loc: float, scale: float) -> tuple[float, float, float, float]:
    return place_of(loc, scale) + (log(scale),)


@scalar
def through_standard(by_z: float, z: float, scale: float) -> tuple[float, float, float]:
    """Turn a derivative in z = (x - loc)/scale into those in loc, scale and x."""
    by_x = by_z / scale
    return -by_x, -times_or_zero(by_x, z), by_x


@scalar
def through_ratio(by_log_z: float, x: float, scale: float) -> tuple[float, float]:
    """Turn a derivative in log(x/scale) into those in scale and x."""
    return -by_log_z / scale, by_log_z / x


def declare_location_scale(law: Law) -> None:
    """Make a law that of loc + scale·z on the real line, for a variate z whose mode is 0."""

    @law.formula
    def draw(z: float, loc: float, scale: float) -> float:
        return muladd(scale, z, loc)

    @law.formula
    def pullback(upstream: float, z: float, loc: float, scale: float) -> tuple[float, float]:
        return upstream, upstream * z

    @law.formula
    def mode(loc: float, scale: float) -> float:
        return loc

    @law.formula
    def grad_entropy(loc: float, scale: float) -> tuple[float, float]:
        return 0.0, 1.0 / scale


def declare_half_line(law: Law) -> None:
    """Make a law that of scale·z, for a variate z ≥ 0."""

    @law.formula
    def draw(z: float, scale: float) -> float:
        return scale * z

    @law.formula
    def pullback(upstream: float, z: float, scale: float) -> tuple[float]:
        return (upstream * z,)

    @law.formula
    def grad_entropy(scale: float) -> tuple[float]:
        return (1.0 / scale,)
