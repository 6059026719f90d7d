"""Distributions made of other distributions."""

from numbadist import transforms
from numbadist._families.wrappers.censored import Censored
from numbadist._families.wrappers.independent import Independent
from numbadist._families.wrappers.mixture import MixtureSameFamily
from numbadist._families.wrappers.transformed import TransformedDistribution
from numbadist._families.wrappers.truncated import Truncated
from numbadist._families.wrappers.zero_inflated import ZeroInflated
from numbadist.transforms._registry import biject_to, transform_to

__all__ = [
    "Censored",
    "Independent",
    "MixtureSameFamily",
    "TransformedDistribution",
    "Truncated",
    "ZeroInflated",
    "biject_to",
    "transform_to",
    "transforms",
]
