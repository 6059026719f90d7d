"""The real part of Faddeeva's function w(x + iy), which is Voigt's profile, for y ≥ 0.

It is the trapezoidal rule with a correction for the pole (Matta and Reichel, 1971). The nodes lie
evenly about x, so no term is large, and all are positive: the result has relative accuracy.
"""

import numpy as np

from numbadist._compiler.jit import routine, scalar
from numbadist._math.elementary import PI, exp, minimum
from numbadist._math.primitives import floor, where
from numbadist._math.whole_line import cos, sin

_STEP, _EACH_SIDE = 0.5, 13
_BELL = np.exp(-np.square(_STEP * np.arange(_EACH_SIDE + 1)))


@scalar
def _terms(weight: float, gap: float, y: float) -> tuple[float, float, float]:
    inverse = 1.0 / (gap * gap + y * y)
    term = weight * inverse
    return term, term * inverse * gap, term * inverse * (gap - y) * (gap + y)


@routine
def voigt(x: float, y: float) -> tuple[float, float, float]:
    """Re w, and its derivatives in x and in y. Both must be below 1e150."""
    gap = _STEP * (floor(x / _STEP) + 0.5)
    offset = x - gap
    ratio, inverse = exp(-2.0 * _STEP * offset), exp(2.0 * _STEP * offset)
    total, by_x, by_y = _terms(1.0, gap, y)
    up = down = 1.0
    for k in range(1, _EACH_SIDE + 1):
        up, down = up * ratio, down * inverse
        above = _terms(up * _BELL[k], gap - _STEP * k, y)
        below = _terms(down * _BELL[k], gap + _STEP * k, y)
        total += above[0] + below[0]
        by_x += above[1] + below[1]
        by_y += above[2] + below[2]
    factor = exp(-offset * offset) * (_STEP / PI)
    near = y < PI / _STEP
    damping = exp(-2.0 * PI / _STEP * y)
    pole = where(near, 2.0 * exp(y * (y - 2.0 * PI / _STEP) - x * x) / (1.0 + damping), 0.0)
    angle = where(near, 2.0 * y, 0.0) * minimum(abs(x), 30.0) * where(x < 0.0, -1.0, 1.0)
    real, imaginary = pole * cos(angle), -pole * sin(angle)
    turn = 2.0 * PI / _STEP / (1.0 + damping) - 2.0 * y
    return (
        factor * y * total + real,
        -2.0 * (factor * y * by_x + x * real) - turn * imaginary,
        factor * by_y + 2.0 * x * imaginary - turn * real,
    )
