"""The truncated normal distribution. Importing the modules below declares its formulas."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

import numbadist.constraints as constraints
from numbadist._core.distribution import parameter
from numbadist._core.univariate import Univariate
from numbadist._families.continuous.truncated_normal import density, draws, summaries, tails  # noqa: F401
from numbadist._families.continuous.truncated_normal.frame import FORM
from numbadist._math.primitives import INF
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike


@built_in
class TruncatedNormal(Univariate):
    """The law of `Normal(loc, scale)`, given that it lies in [low, high].

    The bounds are on the data's scale, unlike SciPy's, and may be infinite. Values, moments and
    gradients stay accurate however distant or narrow the interval is. Draws invert the normal cdf
    where that is well conditioned. Elsewhere they are by rejection from an exponential, as in
    Robert (1995), and more than 9 in 10 are accepted.

    >>> float(TruncatedNormal(0.0, 1.0, low=45.0).isf(1e-30).round(9))
    46.509022789
    """

    _FORMS = (FORM,)
    loc, scale = parameter("loc"), parameter("scale")
    low, high = parameter("low"), parameter("high")

    def __init__(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        low: ArrayLike = -INF,
        high: ArrayLike = INF,
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        self._setup(FORM, (loc, scale, low, high), dtype, device, rng, validate_args)

    @property
    def support(self) -> constraints.Constraint:
        return constraints.interval(self.low, self.high)
