"""Refuse the values of torch and JAX whose gradients a conversion to NumPy would lose."""

from __future__ import annotations

import sys


def refuse_autodiff(value: object, what: str) -> None:
    """For a value that would not become an array: name the bridge, if it is one that needs it."""
    if isinstance(value, list | tuple):
        for item in value:
            refuse_autodiff(item, what)
    elif isinstance(value, getattr(sys.modules.get("jax.core"), "Tracer", ())):
        raise TypeError(
            f"{what} is traced by JAX, which cannot see into a plain numbadist call: under jit, "
            "grad or vmap, use the class that nd.to_numpyro(Family) returns"
        ) from None
    elif getattr(value, "requires_grad", False):
        raise TypeError(
            f"{what} is a tensor that requires grad, which a plain numbadist call would lose: "
            "use the class that nd.to_torch(Family) returns, or detach() the tensor"
        ) from None
