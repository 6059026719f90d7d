"""The methods of `Generator` that draw real numbers."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from numbadist._core.arrays import as_array, checked_out
from numbadist._core.distribution import Draws, Floats
from numbadist._core.univariate import Univariate
from numbadist._engine.devices import Device, Out
from numbadist._families.continuous.beta import Beta
from numbadist._families.continuous.chi2 import Chi2
from numbadist._families.continuous.fisher_snedecor import FisherSnedecor
from numbadist._families.continuous.gamma import Gamma
from numbadist._families.continuous.noncentral_chi2 import NoncentralChi2
from numbadist._families.continuous.noncentral_f import NoncentralF
from numbadist._families.continuous.student_t import StudentT
from numbadist.random import _forms
from numbadist.random._source import DType, Size, Source

_REAL = float, int, np.float64


class ContinuousMethods(Source):
    __slots__ = ()

    def random(
        self, size: Size = None, dtype: DType = None, out: Out = None, *, device: Device = None
    ) -> Floats:
        """Draw from the uniform distribution on [0, 1).

        Parameters
        ----------
        size : int or tuple of int, optional
            The shape of the result. The default is a single draw.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _forms.UNIFORM, (0.0, 1.0), size, dtype, out, device)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `Uniform` distribution.

        Parameters
        ----------
        low : array_like
            The lower end, which is included.
        high : array_like
            The upper end, which is not. If it equals `low`, that is the draw.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _forms.UNIFORM, (low, high), size, dtype, out, device)

    def standard_normal(
        self, size: Size = None, dtype: DType = None, out: Out = None, *, device: Device = None
    ) -> Draws:
        """Draw from the normal distribution with mean 0 and standard deviation 1.

        Parameters
        ----------
        size : int or tuple of int, optional
            The shape of the result. The default is a single draw.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self.normal(0.0, 1.0, size, dtype=dtype, out=out, device=device)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Draws:
        """Draw from a `Normal` distribution.

        Parameters
        ----------
        loc : array_like
            The mean. If it or `dtype` is complex, the draws are from `ComplexNormal`.
        scale : array_like
            The standard deviation. It may be 0.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        is_real = (type(loc) in _REAL and dtype is out is None) or not _is_complex(loc, dtype, out)
        form = _forms.NORMAL if is_real else _forms.COMPLEX_NORMAL
        return self._sample(Univariate, form, (loc, scale), size, dtype, out, device)

    def laplace(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `Laplace` distribution.

        Parameters
        ----------
        loc : array_like
            The mean.
        scale : array_like
            The mean absolute deviation. It may be 0.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _forms.LAPLACE, (loc, scale), size, dtype, out, device)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DType = None,
        method: str = "zig",
        out: Out = None,
        *,
        device: Device = None,
    ) -> Floats:
        """Draw from the exponential distribution with mean 1.

        Parameters
        ----------
        method : {"zig", "inv"}, default "zig"
            NumPy's choice of algorithm. Both give the same draws here.
        size : int or tuple of int, optional
            The shape of the result. The default is a single draw.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        if method not in ("zig", "inv"):
            raise ValueError(f"method must be 'zig' or 'inv', got {method!r}")
        return self.exponential(1.0, size, dtype=dtype, out=out, device=device)

    def exponential(
        self,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from an `Exponential` distribution.

        Parameters
        ----------
        scale : array_like
            The mean, which is the reciprocal of the rate. It may be 0.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _forms.EXPONENTIAL, (scale,), size, dtype, out, device)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Size = None,
        dtype: DType = None,
        out: Out = None,
        *,
        device: Device = None,
    ) -> Floats:
        """Draw from a `Gamma` distribution with scale 1.

        Parameters
        ----------
        shape : array_like
            The shape, which is also the mean.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self.gamma(shape, 1.0, size, dtype=dtype, out=out, device=device)

    def gamma(
        self,
        shape: ArrayLike,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `Gamma` distribution.

        Parameters
        ----------
        shape : array_like
            The shape, which `Gamma` calls `concentration`.
        scale : array_like
            The scale. It is the reciprocal of the rate, which `Gamma` takes in this position.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Gamma, _forms.GAMMA, (shape, scale), size, dtype, out, device)

    def standard_cauchy(
        self, size: Size = None, *, dtype: DType = None, out: Out = None, device: Device = None
    ) -> Floats:
        """Draw from the `Cauchy` distribution with median 0 and scale 1.

        Parameters
        ----------
        size : int or tuple of int, optional
            The shape of the result. The default is a single draw.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _forms.CAUCHY, (0.0, 1.0), size, dtype, out, device)

    def gumbel(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `Gumbel` distribution.

        Parameters
        ----------
        loc : array_like
            The mode.
        scale : array_like
            The scale. It may be 0.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _forms.GUMBEL, (loc, scale), size, dtype, out, device)

    def logistic(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `Logistic` distribution.

        Parameters
        ----------
        loc : array_like
            The mean.
        scale : array_like
            The scale. It may be 0.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _forms.LOGISTIC, (loc, scale), size, dtype, out, device)

    def lognormal(
        self,
        mean: ArrayLike = 0.0,
        sigma: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `LogNormal` distribution.

        Parameters
        ----------
        mean : array_like
            The mean of the logarithm of a draw.
        sigma : array_like
            The standard deviation of that logarithm.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _forms.LOGNORMAL, (mean, sigma), size, dtype, out, device)

    def rayleigh(
        self,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `Rayleigh` distribution.

        Parameters
        ----------
        scale : array_like
            The mode. It may be 0.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _forms.RAYLEIGH, (scale,), size, dtype, out, device)

    def weibull(
        self,
        a: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `Weibull` distribution with scale 1.

        Parameters
        ----------
        a : array_like
            The shape. If it is 0, so is the draw.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _forms.WEIBULL, (1.0, a), size, dtype, out, device)

    def pareto(
        self,
        a: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a Lomax distribution, which is `Pareto(1, a)` shifted to start at 0.

        Parameters
        ----------
        a : array_like
            The tail index.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Univariate, _forms.PARETO, (1.0, a), size, dtype, out, device)

    def beta(
        self,
        a: ArrayLike,
        b: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `Beta` distribution. The draws are strictly between 0 and 1.

        Parameters
        ----------
        a, b : array_like
            The two shapes. The mean is a/(a + b).
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Beta, _forms.BETA, (a, b), size, dtype, out, device)

    def chisquare(
        self,
        df: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `Chi2` distribution.

        Parameters
        ----------
        df : array_like
            The degrees of freedom.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(Chi2, _forms.CHISQUARE, (df,), size, dtype, out, device)

    def f(
        self,
        dfnum: ArrayLike,
        dfden: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from an F distribution, `FisherSnedecor`.

        Parameters
        ----------
        dfnum, dfden : array_like
            The degrees of freedom of the numerator and of the denominator.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(FisherSnedecor, _forms.F, (dfnum, dfden), size, dtype, out, device)

    def noncentral_chisquare(
        self,
        df: ArrayLike,
        nonc: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `NoncentralChi2` distribution.

        Parameters
        ----------
        df : array_like
            The degrees of freedom.
        nonc : array_like
            The noncentrality.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(
            NoncentralChi2, _forms.NONCENTRAL_CHISQUARE, (df, nonc), size, dtype, out, device
        )

    def noncentral_f(
        self,
        dfnum: ArrayLike,
        dfden: ArrayLike,
        nonc: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `NoncentralF` distribution.

        Parameters
        ----------
        dfnum, dfden : array_like
            The degrees of freedom of the numerator and of the denominator.
        nonc : array_like
            The noncentrality of the numerator.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(
            NoncentralF, _forms.NONCENTRAL_F, (dfnum, dfden, nonc), size, dtype, out, device
        )

    def standard_t(
        self,
        df: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
        device: Device = None,
    ) -> Floats:
        """Draw from a `StudentT` distribution with location 0 and scale 1.

        Parameters
        ----------
        df : array_like
            The degrees of freedom.
        size : int or tuple of int, optional
            The shape of the result. The default is the shape to which the parameters broadcast.
        dtype, out, device : optional
            The type of the draws, an array to hold them, and where to make them. See `Generator`.
        """
        return self._sample(StudentT, _forms.STANDARD_T, (df, 0.0, 1.0), size, dtype, out, device)


def _is_complex(loc: ArrayLike, dtype: DType, out: Out) -> bool:
    if (
        type(loc) is not float
        and as_array(loc, "Generator.normal: loc", complex)[0].dtype.kind == "c"
    ):
        return True
    if dtype is None and out is not None:
        dtype = checked_out(out, "Generator.normal").dtype
    return dtype is not None and np.dtype(dtype).kind == "c"
