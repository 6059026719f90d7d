"""Distributions inside users' `@njit` and `@cuda.jit` code.

All of it goes into Numba's own registries, which numba-cuda reads too. So nothing here imports
CUDA, and the order of imports does not matter. Each module registers its types as it is imported.
"""

from numba.core.typing.templates import infer_global

from numbadist._core.parametric import Parametric
from numbadist._in_kernel import arithmetic, members, streams, transforms, wrappers  # noqa: F401
from numbadist._in_kernel.constructor import ConstructorType
from numbadist._registry import built_ins
from numbadist._wrappers.base import Wrapper


def teach_family(family: type[Parametric]) -> None:
    """Make one family's constructor callable from compiled code."""
    infer_global(family, ConstructorType(family))


def teach_numba() -> None:
    """Make the constructor of every built-in family and wrapper callable from compiled code."""
    for family in built_ins(Parametric).values():
        if not hasattr(family, "_fit_method"):  # a `Family` is taught when it is defined
            teach_family(family)
    for wrapper in built_ins(Wrapper).values():
        infer_global(wrapper, wrappers.WrapperConstructorType(wrapper))
