"""Kullback-Leibler divergences and their gradients. Each module of rules registers its own."""

from numbadist._kl import (  # noqa: F401
    categorical,
    continuous,
    counts,
    exponential_family,
    gamma_based,
    logistic_normal,
    matrices,
    mixed,
    simplex,
    wrappers,
)
from numbadist._kl.registry import grad_kl_divergence, kl_divergence, register_kl

__all__ = ["grad_kl_divergence", "kl_divergence", "register_kl"]

mixed.register()
