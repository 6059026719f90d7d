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
        """Draw from a `Triangular` distribution.

        Parameters
        ----------
        left, right : array_like
            The ends of the support.
        mode : array_like
            The position of the peak.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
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
        """Draw angles from -π to π from a `VonMises` distribution.

        Parameters
        ----------
        mu : array_like
            The mean direction, in radians.
        kappa : array_like
            The concentration. At 0 the angle is uniform.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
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
        """Draw from a Wald, or `InverseGaussian`, distribution.

        Parameters
        ----------
        mean : array_like
            The mean.
        scale : array_like
            The shape, which `InverseGaussian` calls `concentration`.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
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
        """Draw from the distribution on [0, 1] whose cdf is $x^a$, which is `Beta(a, 1)`.

        Parameters
        ----------
        a : array_like
            The exponent, which is positive.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _POWER, (a,), size, dtype, out, device)
