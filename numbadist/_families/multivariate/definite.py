"""Keep a drawn matrix positive definite after it is rounded."""

from __future__ import annotations

import numpy as np

from numbadist._core.domains import F32, F64
from numbadist._core.events.kernel import Kernel, Row
from numbadist._engine.backend import Array
from numbadist._engine.casts import cast
from numbadist._families.multivariate.linear import diagonal, flat, is_definite
from numbadist._math.elementary import ULP, maximum, minimum


def rounding(size: int, is_single: bool) -> tuple[float, float, float]:
    """The error of a factorisation; then all that can move an eigenvalue, relative and absolute."""
    step, least = (2.0**-23, 2.0**-149) if is_single else (ULP, 5e-324)
    margin = 2.0 * size * size * ULP
    return margin, size * step + 2.0 * margin, size * least


@Kernel
def is_doubtful(root: Row, x: Row, size: int, relative: float, absolute: float) -> float:
    """The least eigenvalue of a correlation matrix is at least its determinant over e."""
    determinant, least = 1.0, x[0]
    for i in range(0, x.size, size + 1):
        determinant *= root[i] * (root[i] / x[i])
        least = minimum(least, x[i])
    # Arithmetic on a subnormal number is slow, and only a tiny diagonal needs it.
    noise = maximum(relative, absolute / least) if least < 1e-20 else relative
    return 1.0 * (determinant < 8.0 * noise)


def keep_definite(x: Array, root: Array, dtype: np.dtype) -> None:
    """Where rounding leaves a draw singular, raise its diagonal by as much as rounding can take."""
    size = x.shape[-1]
    margin, relative, absolute = rounding(size, dtype == F32)
    doubtful = is_doubtful(flat(root), flat(x), size, relative, absolute) == 1.0
    if not doubtful.any():
        return
    stored = cast(cast(x[doubtful], dtype), F64)
    flat(stored)[..., :: size + 1] *= 1.0 - margin
    singular = ~is_definite(stored)
    if singular.any():
        chosen = x[doubtful]
        lift = relative * diagonal(chosen) + absolute
        flat(chosen)[..., :: size + 1] += np.where(singular[..., None], lift, 0.0)
        x[doubtful] = chosen
