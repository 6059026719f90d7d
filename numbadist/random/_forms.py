"""The families' laws under NumPy's names and rules, which allow a scale or a shape of 0."""

from typing import Any

from numbadist._compiler.jit import scalar
from numbadist._core.domains import (
    COMPLEX,
    INTEGER,
    MEAN_COUNT,
    MODERATE,
    NONNEGATIVE,
    POSITIVE,
    PROBABILITY,
    REAL,
    Domain,
    Relation,
)
from numbadist._core.law import Parameterization
from numbadist._families.continuous import (
    beta,
    cauchy,
    chi2,
    complex_normal,
    exponential,
    fisher_snedecor,
    gamma,
    gumbel,
    laplace,
    log_normal,
    logistic,
    noncentral_chi2,
    noncentral_f,
    normal,
    pareto,
    rayleigh,
    student_t,
    uniform,
    weibull,
)
from numbadist._families.discrete import (
    bernoulli,
    binomial,
    categorical,
    discrete_uniform,
    geometric,
    hypergeometric,
    log_series,
    poisson,
    zipf,
)
from numbadist._families.discrete.counts import BELOW_ONE, COUNT
from numbadist._families.discrete.negative_binomial import formulas as negative_binomial
from numbadist._math.elementary import expm1


def _ordered(low: Any, high: Any) -> Any:
    return low <= high


UNIFORM = Parameterization(
    uniform.LAW,
    {"low": MODERATE, "high": MODERATE},
    relation=Relation("low must not exceed high", _ordered, scalar(_ordered)),
    owner="Generator.uniform",
)
NORMAL = Parameterization(normal.LAW, {"loc": REAL, "scale": NONNEGATIVE}, owner="Generator.normal")
COMPLEX_NORMAL = Parameterization(
    complex_normal.LAW, {"loc": COMPLEX, "scale": NONNEGATIVE}, owner="Generator.normal"
)
LAPLACE = Parameterization(
    laplace.LAW, {"loc": REAL, "scale": NONNEGATIVE}, owner="Generator.laplace"
)
EXPONENTIAL = Parameterization(
    exponential.LAW, {"scale": NONNEGATIVE}, flags=(True,), owner="Generator.exponential"
)
GAMMA = Parameterization(
    gamma.LAW, {"shape": NONNEGATIVE, "scale": NONNEGATIVE}, flags=(True,), owner="Generator.gamma"
)
POISSON = Parameterization(poisson.LAW, {"lam": MEAN_COUNT}, owner="Generator.poisson")
BINOMIAL = Parameterization(
    binomial.LAW, {"n": COUNT, "p": PROBABILITY}, flags=(False,), owner="Generator.binomial"
)
NEGATIVE_BINOMIAL = Parameterization(
    negative_binomial.LAW,
    {"n": POSITIVE, "p": Domain("from 1e-300 to 1", 1e-300, 1.0)},
    flags=(negative_binomial.BY_COMPLEMENT,),
    relation=negative_binomial.mean_rule(negative_binomial.BY_COMPLEMENT, "n"),
    owner="Generator.negative_binomial",
)
HYPERGEOMETRIC = Parameterization(
    hypergeometric.LAW,
    {"ngood": COUNT, "nbad": COUNT, "nsample": COUNT},
    relation=hypergeometric.urn_rule("ngood", "nbad", "nsample"),
    owner="Generator.hypergeometric",
)
ZIPF = Parameterization(zipf.LAW, {"a": zipf.POWER}, flags=(True,), owner="Generator.zipf")
LOGSERIES = Parameterization(log_series.LAW, {"p": BELOW_ONE}, owner="Generator.logseries")
# The bounds are taken modulo 2⁶⁴, which serves uint64 too. `integer_range` checks them.
INTEGERS = Parameterization(
    discrete_uniform.LAW, {"low": INTEGER, "high": INTEGER}, owner="Generator.integers"
)
CATEGORICAL = categorical.Categorical._FORMS[1]
DROPOUT = Parameterization(
    bernoulli.LAW, {"keep_prob": PROBABILITY}, flags=(False,), owner="Generator.dropout_mask"
)
BETA = Parameterization(beta.LAW, {"a": POSITIVE, "b": POSITIVE}, owner="Generator.beta")
CHISQUARE = Parameterization(chi2.LAW, {"df": POSITIVE}, owner="Generator.chisquare")
F = Parameterization(
    fisher_snedecor.LAW, {"dfnum": POSITIVE, "dfden": POSITIVE}, owner="Generator.f"
)
NONCENTRAL_CHISQUARE = Parameterization(
    noncentral_chi2.LAW,
    {"df": POSITIVE, "nonc": NONNEGATIVE},
    owner="Generator.noncentral_chisquare",
)
NONCENTRAL_F = Parameterization(
    noncentral_f.LAW,
    {"dfnum": POSITIVE, "dfden": POSITIVE, "nonc": NONNEGATIVE},
    owner="Generator.noncentral_f",
)
STANDARD_T = Parameterization(
    student_t.LAW, {"df": POSITIVE, "loc": REAL, "scale": POSITIVE}, owner="Generator.standard_t"
)
CAUCHY = cauchy.Cauchy._FORMS[0]
GUMBEL = Parameterization(gumbel.LAW, {"loc": REAL, "scale": NONNEGATIVE}, owner="Generator.gumbel")
LOGISTIC = Parameterization(
    logistic.LAW, {"loc": REAL, "scale": NONNEGATIVE}, owner="Generator.logistic"
)
LOGNORMAL = Parameterization(
    log_normal.LAW, {"mean": REAL, "sigma": NONNEGATIVE}, owner="Generator.lognormal"
)
RAYLEIGH = Parameterization(rayleigh.LAW, {"scale": NONNEGATIVE}, owner="Generator.rayleigh")
WEIBULL = Parameterization(
    weibull.LAW, {"scale": POSITIVE, "a": NONNEGATIVE}, owner="Generator.weibull"
)


@scalar
def _excess(hazard: float, scale: float, a: float) -> float:
    return scale * expm1(hazard / a)


@scalar
def _trials(failures: int, p: float, is_logit: bool) -> int:
    return failures + 1


PARETO = Parameterization(
    pareto.LAW.drawing("Lomax", _excess),
    {"scale": POSITIVE, "a": POSITIVE},
    owner="Generator.pareto",
)
GEOMETRIC = Parameterization(
    geometric.LAW.drawing("Trials", _trials),
    {"p": geometric.PROBS},
    flags=(False,),
    owner="Generator.geometric",
)
