"""Invertible maps with log-Jacobians, as in torch.distributions.transforms.

They take and return NumPy or CuPy arrays, and follow the library's rule for dtypes. Each is also
an attribute of `numbadist`. `identity_transform` is a transform that changes nothing.

Notes
-----
Inside `@njit` and `@cuda.jit`, a transform has `t(x)`, `t.inv`, `t.log_abs_det_jacobian(x, y)` and
`t.vjp(x)`. It may be a global, or an argument of an `@njit` function. These work there, and they
include all that `biject_to` gives, except for `constraints.corr_matrix`:

- `AbsTransform`, `AffineTransform`, `ExpTransform`, `PowerTransform`, `SigmoidTransform`,
  `SoftplusTransform` and `TanhTransform` take numbers, and arrays under `@njit`. They can be built
  in compiled code from scalars, and so can a `ComposeTransform` from a tuple of them.
- `CumulativeDistributionTransform`, and those above with array parameters, take the same but must
  be built in Python. Parameters broadcast to the shape of x, but x does not broadcast to theirs.
  A shape that does not fit raises `ValueError`.
- `CorrCholeskyTransform` and `StickBreakingTransform` take arrays under `@njit`, and can be built
  there. Their inverses have no `vjp`.
- `CatTransform`, `IndependentTransform` and `StackTransform` of any of these take arrays under
  `@njit`, and must be built in Python.

Any other transform, a subclass of your own, or one with a cache raises a `TypingError` that names
it. One that is built in compiled code from invalid parameters gives NaN. A transform or a pullback
cannot be returned to Python. On numbers, `vjp` allocates nothing. On an array it allocates y and
one buffer, and the pullback allocates its result.
"""

from numbadist.transforms._base import Transform
from numbadist.transforms._combined import (
    CatTransform,
    ComposeTransform,
    IndependentTransform,
    StackTransform,
    identity_transform,
)
from numbadist.transforms._elementwise import (
    AbsTransform,
    AffineTransform,
    CumulativeDistributionTransform,
    ExpTransform,
    PowerTransform,
    SigmoidTransform,
    SoftplusTransform,
    TanhTransform,
)
from numbadist.transforms._structured import (
    CorrCholeskyTransform,
    LowerCholeskyTransform,
    PositiveDefiniteTransform,
    ReshapeTransform,
    SoftmaxTransform,
    StickBreakingTransform,
)

__all__ = [
    "AbsTransform",
    "AffineTransform",
    "CatTransform",
    "ComposeTransform",
    "CorrCholeskyTransform",
    "CumulativeDistributionTransform",
    "ExpTransform",
    "IndependentTransform",
    "LowerCholeskyTransform",
    "PositiveDefiniteTransform",
    "PowerTransform",
    "ReshapeTransform",
    "SigmoidTransform",
    "SoftmaxTransform",
    "SoftplusTransform",
    "StackTransform",
    "StickBreakingTransform",
    "TanhTransform",
    "Transform",
    "identity_transform",
]
