"""The methods of `Generator` for bounded, circular and first-passage laws."""

from __future__ import annotations

from numpy.typing import ArrayLike

from numbadist._core.distribution import Floats
from numbadist._core.domains import MODERATE, NONNEGATIVE, POSITIVE
from numbadist._core.law import Law, Parameterization
from numbadist._core.univariate import Univariate
from numbadist._engine.devices import Device, Out
from numbadist._families.continuous import inverse_gaussian, triangular, von_mises
from numbadist._math.elementary import exp
from numbadist._rng.noise import EXPONENTIAL
from numbadist.random._source import DType, Size, Source

_TRIANGULAR = Parameterization(
    triangular.LAW,
    {"left": MODERATE, "mode": MODERATE, "right": MODERATE},
    relation=triangular.ORDER._replace(
        rule="the parameters must have left ≤ mode ≤ right and left < right"
    ),
    owner="Generator.triangular",
)
_VON_MISES = Parameterization(
    von_mises.LAW, {"mu": MODERATE, "kappa": NONNEGATIVE}, owner="Generator.vonmises"
)
_WALD = Parameterization(
    inverse_gaussian.LAW, {"mean": POSITIVE, "scale": POSITIVE}, owner="Generator.wald"
)
_POWER = Parameterization(Law("Power", float32_safe=True), {"a": POSITIVE}, owner="Generator.power")


@_POWER.law.formula_with(noise=(EXPONENTIAL,))
def variate(e: float, a: float) -> tuple[float, bool]:
    return e, True


@_POWER.law.formula
def draw(e: float, a: float) -> float:
    return exp(-e / a)


class ShapedMethods(Source):
    __slots__ = ()

    def triangular(
        self,
        left: ArrayLike,
        mode: ArrayLike,
        right: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Triangular draws in [left, right]."""
        return self._sample(Univariate, _TRIANGULAR, (left, mode, right), size, dtype, out, device)

    def vonmises(
        self,
        mu: ArrayLike,
        kappa: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Von Mises draws in [-π, π]. A `kappa` of 0 gives the uniform law."""
        return self._sample(Univariate, _VON_MISES, (mu, kappa), size, dtype, out, device)

    def wald(
        self,
        mean: ArrayLike,
        scale: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Inverse Gaussian draws. `scale` is the concentration of `InverseGaussian`."""
        return self._sample(Univariate, _WALD, (mean, scale), size, dtype, out, device)

    def power(
        self,
        a: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draws in [0, 1] whose cdf is xᵃ."""
        return self._sample(Univariate, _POWER, (a,), size, dtype, out, device)
