"""Families on the integers."""

from numbadist._families.discrete.beta_binomial import BetaBinomial
from numbadist._families.discrete.binomial import Binomial
from numbadist._families.discrete.hypergeometric import Hypergeometric
from numbadist._families.discrete.log_series import LogSeries
from numbadist._families.discrete.negative_binomial import NegativeBinomial
from numbadist._families.discrete.negative_binomial2 import NegativeBinomial2
from numbadist._families.discrete.zipf import Zipf

__all__ = [
    "BetaBinomial",
    "Binomial",
    "Hypergeometric",
    "LogSeries",
    "NegativeBinomial",
    "NegativeBinomial2",
    "Zipf",
]
