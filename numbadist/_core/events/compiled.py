"""How a multivariate family offers itself to users' compiled code, for one event at a time.

Each function takes the family's fields last. Invalid parameters make all of those NaN.
"""

from __future__ import annotations

from typing import NamedTuple

from numba import types
from numba.extending import register_jitable

from numbadist._core.law import Function

VECTOR_TYPE, MATRIX_TYPE = types.float64[::1], types.float64[:, ::1]
allocating = register_jitable(error_model="numpy")
first_field = allocating(lambda *fields: fields[0])


class Compiled(NamedTuple):
    names: tuple[str, ...]
    """The attributes of the family's `EventLaw` that its fields mirror."""
    fields: types.Tuple
    builders: dict[str, Function]
    """From the parameters to the fields, by the name of the last parameter."""
    sample: Function
    log_prob: Function
    entropy: Function
    arrays: dict[str, Function]


COMPILED: dict[str, Compiled] = {}
"""By the name of the law."""
