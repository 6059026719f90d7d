"""Families whose draws are vectors or matrices."""

from numbadist._families.multivariate.dirichlet import Dirichlet
from numbadist._families.multivariate.dirichlet_multinomial import DirichletMultinomial
from numbadist._families.multivariate.hypergeometric import MultivariateHypergeometric
from numbadist._families.multivariate.lkj_cholesky import LKJCholesky
from numbadist._families.multivariate.logistic_normal import LogisticNormal
from numbadist._families.multivariate.low_rank_normal import LowRankMultivariateNormal
from numbadist._families.multivariate.multinomial import Multinomial
from numbadist._families.multivariate.multivariate_normal import MultivariateNormal
from numbadist._families.multivariate.one_hot import (
    OneHotCategorical,
    OneHotCategoricalStraightThrough,
)
from numbadist._families.multivariate.relaxed_one_hot import RelaxedOneHotCategorical
from numbadist._families.multivariate.student_t import MultivariateStudentT
from numbadist._families.multivariate.wishart import Wishart

__all__ = [
    "Dirichlet",
    "DirichletMultinomial",
    "LKJCholesky",
    "LogisticNormal",
    "LowRankMultivariateNormal",
    "Multinomial",
    "MultivariateHypergeometric",
    "MultivariateNormal",
    "MultivariateStudentT",
    "OneHotCategorical",
    "OneHotCategoricalStraightThrough",
    "RelaxedOneHotCategorical",
    "Wishart",
]
