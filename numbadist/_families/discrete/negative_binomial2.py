"""The negative binomial distribution, by its mean."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from numbadist._core.distribution import parameter
from numbadist._core.domains import MEAN_COUNT, POSITIVE
from numbadist._families.discrete.negative_binomial import BY_MEAN, GammaPoisson, form_by
from numbadist._rng.keys import RngLike

FORM = form_by(BY_MEAN, {"loc": MEAN_COUNT, "concentration": POSITIVE}, "NegativeBinomial2")


class NegativeBinomial2(GammaPoisson):
    """Counts with mean μ = `loc` and variance μ + μ²/r, where r = `concentration`.

    This is `NegativeBinomial(r, probs=μ/(μ + r))`, with its sampler and its limits. Masses and
    gradients keep their digits as r grows and the law nears `Poisson(μ)`.

    >>> float(NegativeBinomial2(6.0, 2.0).variance)
    24.0
    """

    _FORMS = (FORM,)
    loc, concentration = parameter("loc"), parameter("concentration")

    def __init__(
        self,
        loc: ArrayLike,
        concentration: ArrayLike,
        *,
        dtype: DTypeLike | None = None,
        device: Any = None,
        rng: RngLike = None,
        validate_args: bool = True,
    ) -> None:
        self._setup(FORM, (loc, concentration), dtype, device, rng, validate_args)
