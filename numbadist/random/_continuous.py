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
        """Uniform draws in [0, 1)."""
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
        """Uniform draws in [low, high). If the two are equal, that is the draw."""
        return self._sample(Univariate, _forms.UNIFORM, (low, high), size, dtype, out, device)

    def standard_normal(
        self, size: Size = None, dtype: DType = None, out: Out = None, *, device: Device = None
    ) -> Draws:
        """Normal draws with mean 0 and deviation 1."""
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
        """Normal draws. `scale` may be 0. A complex `loc` or dtype gives circular complex draws."""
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
        """Laplace draws. `scale` may be 0."""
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
        """Exponential draws with mean 1. Both of NumPy's methods give the same draws here."""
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
        """Exponential draws with mean `scale`, which may be 0."""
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
        """Gamma draws with scale 1."""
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
        """Gamma draws. The second parameter is a scale, where `Gamma` takes a rate."""
        return self._sample(Gamma, _forms.GAMMA, (shape, scale), size, dtype, out, device)

    def standard_cauchy(
        self, size: Size = None, *, dtype: DType = None, out: Out = None, device: Device = None
    ) -> Floats:
        """Cauchy draws with median 0 and scale 1."""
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
        """Gumbel draws. `scale` may be 0."""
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
        """Logistic draws. `scale` may be 0."""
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
        """Draws whose logs are normal, with the given mean and deviation."""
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
        """Rayleigh draws. `scale` may be 0."""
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
        """Weibull draws with scale 1. A concentration `a` of 0 gives 0."""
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
        """Lomax draws: `Pareto(1, a)`, less 1."""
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
        """Beta draws, strictly between 0 and 1."""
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
        """Chi-squared draws."""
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
        """Draws of `FisherSnedecor`."""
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
        """Noncentral chi-squared draws."""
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
        """Noncentral F draws."""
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
        """Draws of Student's t with location 0 and scale 1."""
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
