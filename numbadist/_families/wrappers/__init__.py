"""Distributions made of other distributions."""

from numbadist import transforms
from numbadist.transforms._registry import biject_to, transform_to

__all__ = ["biject_to", "transform_to", "transforms"]
