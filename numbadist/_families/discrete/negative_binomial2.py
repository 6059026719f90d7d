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
    r"""The negative binomial distribution by its mean, as in a regression for overdispersed counts.

    $$
    P(X = k) = \frac{\Gamma(k + r)}{k!\, \Gamma(r)} \left(\frac{\mu}{\mu + r}\right)^k
    \left(\frac{r}{\mu + r}\right)^r, \quad k = 0, 1, \ldots
    $$

    Parameters
    ----------
    loc : array_like
        The mean $\mu \ge 0$.
    concentration : array_like
        The inverse dispersion $r > 0$. The variance is $\mu + \mu^2/r$.

    Notes
    -----
    It is `NegativeBinomial` with `total_count` $r$ and `probs` $\mu/(\mu + r)$, and has the same
    sampler and limits. Probabilities and gradients stay accurate as $r$ grows and the distribution
    approaches `Poisson`.

    Examples
    --------
    >>> float(NegativeBinomial2(6.0, 2.0).variance)
    24.0
    """

    loc: Parameter = Parameter(MEAN_COUNT, typical=12.0)
    concentration: Parameter = Parameter(POSITIVE, typical=3.5)


# Fitting


def _fit_start(sample: Sample, known: Params) -> Params:
    return dict(zip(("loc", "concentration"), mean_and_count(sample), strict=True))


register_fit(NegativeBinomial2, Method(start=_fit_start))
