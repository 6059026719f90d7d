"""The multivariate families that work under `@njit`, from the kernels that their arrays use."""

from numbadist._families.multivariate.compiled import (
    dirichlet,
    lkj,
    matrix_normal,
    multinomial,
    normal,
    relaxed,
    von_mises_fisher,
    wishart,
)

__all__ = [
    "dirichlet",
    "lkj",
    "matrix_normal",
    "multinomial",
    "normal",
    "relaxed",
    "von_mises_fisher",
    "wishart",
]
