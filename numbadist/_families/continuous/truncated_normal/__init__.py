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
    r"""The normal distribution restricted to an interval.

    With the standard normal density $\phi$ and cdf $\Phi$,

    $$
    f(x) = \frac{1}{\sigma} \frac{\phi((x - \mu)/\sigma)}{\Phi((b - \mu)/\sigma) - \Phi((a -
    \mu)/\sigma)}, \quad a \le x \le b
    $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu$ before truncation.
    scale : array_like
        The standard deviation $\sigma > 0$ before truncation.
    low, high : array_like
        The bounds $a < b$, in the units of $x$. Either may be infinite.

    Notes
    -----
    Values, moments and gradients stay accurate however distant or narrow the interval is. Draws
    invert the normal cdf where that is well conditioned. Elsewhere they use rejection from an
    exponential distribution, as in Robert (1995), which accepts more than 9 proposals in 10.

    SciPy's bounds are in standard units: `truncnorm(a, b, loc, scale)` is
    `TruncatedNormal(loc, scale, loc + a * scale, loc + b * scale)`.

    Examples
    --------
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
