"""The families' laws under NumPy's names and rules, which allow a scale or a shape of 0."""

from typing import Any

from numbadist._core.domains import (
    COMPLEX,
    INTEGER,
    MEAN_COUNT,
    MODERATE,
    NONNEGATIVE,
    PROBABILITY,
    REAL,
    Relation,
)
from numbadist._core.law import Form
from numbadist._families.continuous import (
    complex_normal,
    exponential,
    gamma,
    laplace,
    normal,
    uniform,
)
from numbadist._families.discrete import bernoulli, categorical, discrete_uniform, poisson
from numbadist._math.jit import scalar


def _ordered(low: Any, high: Any) -> Any:
    return low <= high


UNIFORM = Form(
    uniform.LAW,
    {"low": MODERATE, "high": MODERATE},
    relation=Relation("low must not exceed high", _ordered, scalar(_ordered)),
    owner="Generator.uniform",
)
NORMAL = Form(normal.LAW, {"loc": REAL, "scale": NONNEGATIVE}, owner="Generator.normal")
COMPLEX_NORMAL = Form(
    complex_normal.LAW, {"loc": COMPLEX, "scale": NONNEGATIVE}, owner="Generator.normal"
)
LAPLACE = Form(laplace.LAW, {"loc": REAL, "scale": NONNEGATIVE}, owner="Generator.laplace")
EXPONENTIAL = Form(
    exponential.LAW, {"scale": NONNEGATIVE}, flags=(True,), owner="Generator.exponential"
)
GAMMA = Form(
    gamma.LAW, {"shape": NONNEGATIVE, "scale": NONNEGATIVE}, flags=(True,), owner="Generator.gamma"
)
POISSON = Form(poisson.LAW, {"lam": MEAN_COUNT}, owner="Generator.poisson")
# The bounds are taken modulo 2⁶⁴, which serves uint64 too. `integer_range` checks them.
INTEGERS = Form(discrete_uniform.LAW, {"low": INTEGER, "high": INTEGER}, owner="Generator.integers")
CATEGORICAL = categorical.FORMS[1]
DROPOUT = Form(
    bernoulli.LAW, {"keep_prob": PROBABILITY}, flags=(False,), owner="Generator.dropout_mask"
)
