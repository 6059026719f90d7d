"""The rules for divergences that several families share. Each module registers its own."""

from numbadist._families.divergences import (  # noqa: F401
    categorical,
    counts,
    exponential_family,
    gamma_based,
    matrices,
    simplex,
)
