"""Kullback-Leibler divergences and their gradients. Families and wrappers register the rules."""

from numbadist._kl.mixed import register_mixed
from numbadist._kl.registry import grad_kl_divergence, kl_divergence, register_kl

__all__ = ["grad_kl_divergence", "kl_divergence", "register_kl", "register_mixed"]
