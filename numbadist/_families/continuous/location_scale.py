"""What families with a `scale`, and perhaps a `loc`, share."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._compiler.jit import scalar
from numbadist._core.distribution import parameter
from numbadist._core.domains import POSITIVE, REAL
from numbadist._core.law import Law, Parameterization
from numbadist._core.univariate import Univariate
from numbadist._math.elementary import log, times_or_zero
from numbadist._math.primitives import INF, muladd
from numbadist._rng.keys import RngLike


class LocationScale(Univariate):
    loc, scale = parameter("loc"), parameter("scale")

    def __init__(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        self._setup(self._FORMS[0], (loc, scale), dtype, device, rng, validate_args)

    @property
    def support(self) -> constraints.Constraint:
        return constraints.real


class HalfLine(Univariate):
    """The families on x ≥ 0 whose one parameter is a scale."""

    scale = parameter("scale")

    def __init__(
        self,
        scale: ArrayLike = 1.0,
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        self._setup(self._FORMS[0], (scale,), dtype, device, rng, validate_args)

    @property
    def support(self) -> constraints.Constraint:
        return constraints.nonnegative


@scalar
def log_of_scale(loc: float, scale: float) -> tuple[float]:
    return (log(scale),)


@scalar
def through_standard(by_z: float, z: float, scale: float) -> tuple[float, float, float]:
    """Turn a derivative in z = (x - loc)/scale into those in loc, scale and x."""
    by_x = by_z / scale
    return -by_x, -times_or_zero(by_x, z), by_x


@scalar
def through_ratio(by_log_z: float, x: float, scale: float) -> tuple[float, float]:
    """Turn a derivative in log(x/scale) into those in scale and x."""
    return -by_log_z / scale, by_log_z / x


def location_scale_form(law: Law) -> Parameterization:
    """Make a law that of loc + scale·z on the real line, for a variate z whose mode is 0."""

    @law.formula
    def support(loc: float, scale: float) -> tuple[float, float]:
        return -INF, INF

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

    return Parameterization(law, {"loc": REAL, "scale": POSITIVE})


def half_line_form(law: Law) -> Parameterization:
    """Make a law that of scale·z, for a variate z ≥ 0."""

    @law.formula
    def support(scale: float) -> tuple[float, float]:
        return 0.0, INF

    @law.formula
    def draw(z: float, scale: float) -> float:
        return scale * z

    @law.formula
    def pullback(upstream: float, z: float, scale: float) -> tuple[float]:
        return (upstream * z,)

    @law.formula
    def grad_entropy(scale: float) -> tuple[float]:
        return (1.0 / scale,)

    return Parameterization(law, {"scale": POSITIVE})
