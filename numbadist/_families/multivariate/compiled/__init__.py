"""The multivariate families that work under `@njit`, from the kernels that their arrays use."""

from numbadist._families.multivariate.compiled import dirichlet, lkj_cholesky, multinomial, normal

__all__ = ["dirichlet", "lkj_cholesky", "multinomial", "normal"]
