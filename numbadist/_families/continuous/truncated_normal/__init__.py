"""The truncated normal distribution. Importing the modules below declares its formulas."""

from __future__ import annotations

import numbadist.constraints as constraints
from numbadist._core.declaration import Between, Parameter
from numbadist._core.domains import MODERATE, POSITIVE, Domain
from numbadist._core.family import family
from numbadist._core.scipy_names import scipy_names
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.truncated_normal import density, draws, summaries, tails  # noqa: F401
from numbadist._families.continuous.truncated_normal.divergence import divergence
from numbadist._families.continuous.truncated_normal.frame import LAW, ORDER
from numbadist._fit import Method, Params, Sample, register_fit
from numbadist._fit.starts import by_moments, ends_with_room
from numbadist._kl.fused import register_fused
from numbadist._math.primitives import INF

_LOW = Domain("a number up to 1e300, or -inf", -INF, 1e300)
_HIGH = Domain("a number from -1e300, or inf", -1e300, INF)


@family(LAW, relation=ORDER)
class TruncatedNormal(Univariate):
    """The law of `Normal(loc, scale)`, given that it lies in [low, high].

    The bounds are on the data's scale, unlike SciPy's, and may be infinite. Values, moments and
    gradients stay accurate however distant or narrow the interval is. Draws invert the normal cdf
    where that is well conditioned. Elsewhere they are by rejection from an exponential, as in
    Robert (1995), and more than 9 in 10 are accepted.

    >>> float(TruncatedNormal(0.0, 1.0, low=45.0).isf(1e-30).round(9))
    46.509022789
    """

    loc: Parameter = Parameter(MODERATE, default=0.0, typical=1.0)
    scale: Parameter = Parameter(POSITIVE, default=1.0, typical=2.0)
    low: Parameter = Parameter(_LOW, default=-INF, constraint=constraints.dependent, typical=-1.0)
    high: Parameter = Parameter(_HIGH, default=INF, constraint=constraints.dependent, typical=5.0)
    support = Between("low", "high")


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    return by_moments(sample, known) | ends_with_room(sample, known)


register_fit(
    TruncatedNormal, Method(start=_fit_start, lower="low", upper="high", bounds=("low", "high"))
)


# Divergences


register_fused(TruncatedNormal, TruncatedNormal, divergence)


scipy_names(
    truncnorm=lambda a, b, loc, scale: TruncatedNormal(loc, scale, loc + a * scale, loc + b * scale)
)
