"""The negative binomial distribution, by its mean."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from numbadist._core.distribution import parameter
from numbadist._core.domains import MEAN_COUNT, POSITIVE
from numbadist._core.law import Law, Parameterization
from numbadist._families.discrete import negative_binomial
from numbadist._families.discrete.negative_binomial import BY_MEAN, GammaPoisson
from numbadist._registry import built_in
from numbadist._rng.keys import RngLike

# Compiled code finds a class by the name of its law, so the same formulas go under a second name.
LAW: Law = Law("NegativeBinomial2", int)
LAW.formulas = negative_binomial.LAW.formulas
FORM = Parameterization(LAW, {"loc": MEAN_COUNT, "concentration": POSITIVE}, flags=(BY_MEAN,))


@built_in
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
