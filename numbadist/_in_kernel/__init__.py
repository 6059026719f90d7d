"""Distributions inside users' `@njit` and `@cuda.jit` code.

All of it goes into Numba's own registries, which numba-cuda reads too. So nothing here imports
CUDA, and the order of imports does not matter.
"""

from numba.core.typing.templates import infer_global

from numbadist._core.distribution import Distribution
from numbadist._in_kernel import methods  # noqa: F401 (registers the attributes)
from numbadist._in_kernel.constructor import ConstructorType


def _descendants(base: type[Distribution]) -> set[type[Distribution]]:
    return {base}.union(*map(_descendants, base.__subclasses__()))


def teach_numba(base: type[Distribution] = Distribution) -> None:
    """Make the constructor of every family that has been defined callable from compiled code."""
    for family in _descendants(base):
        if "_FORMS" in vars(family):
            infer_global(family, ConstructorType(family))
