"""The negative binomial distribution, by its mean."""

from __future__ import annotations

from numbadist._core.declaration import Parameter
from numbadist._core.domains import MEAN_COUNT, POSITIVE
from numbadist._core.family import family
from numbadist._core.law import Law
from numbadist._families.discrete.negative_binomial import GammaPoisson, formulas, mean_and_count
from numbadist._families.discrete.negative_binomial.formulas import BY_MEAN
from numbadist._fit import Method, Params, Sample, register_fit

# Compiled code finds a class by the name of its law, so the same formulas go under a second name.
LAW: Law = Law("NegativeBinomial2", int)
LAW.formulas = formulas.LAW.formulas


@family(LAW, flags=(BY_MEAN,))
class NegativeBinomial2(GammaPoisson):
    """Counts with mean μ = `loc` and variance μ + μ²/r, where r = `concentration`.

    This is `NegativeBinomial(r, probs=μ/(μ + r))`, with its sampler and its limits. Masses and
    gradients keep their digits as r grows and the law nears `Poisson(μ)`.

    >>> float(NegativeBinomial2(6.0, 2.0).variance)
    24.0
    """

    loc: Parameter = Parameter(MEAN_COUNT, typical=12.0)
    concentration: Parameter = Parameter(POSITIVE, typical=3.5)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    return dict(zip(("loc", "concentration"), mean_and_count(sample), strict=True))


register_fit(NegativeBinomial2, Method(start=_fit_start))
