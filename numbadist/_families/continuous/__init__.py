"""Families with a density."""

from numbadist._families.continuous.continuous_bernoulli import ContinuousBernoulli
from numbadist._families.continuous.generalized_extreme_value import GeneralizedExtremeValue
from numbadist._families.continuous.generalized_pareto import GeneralizedPareto
from numbadist._families.continuous.inverse_gaussian import InverseGaussian
from numbadist._families.continuous.kumaraswamy import Kumaraswamy
from numbadist._families.continuous.relaxed_bernoulli import RelaxedBernoulli
from numbadist._families.continuous.triangular import Triangular
from numbadist._families.continuous.truncated_normal import TruncatedNormal
from numbadist._families.continuous.von_mises import VonMises

__all__ = [
    "ContinuousBernoulli",
    "GeneralizedExtremeValue",
    "GeneralizedPareto",
    "InverseGaussian",
    "Kumaraswamy",
    "RelaxedBernoulli",
    "Triangular",
    "TruncatedNormal",
    "VonMises",
]
