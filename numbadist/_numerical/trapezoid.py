"""The trapezoidal rule over the line, for an analytic integrand that changes fastest at one place.

It takes a tenth of the walk's points. They spread out from that place as a sinh does, and the step
is halved until the sum settles (Trefethen and Weideman, 2014). The integrand must fall steadily
beyond both that place and 0.
"""

from __future__ import annotations

from collections.abc import Callable

from numbadist._compiler.jit import routine_named, scalar, scalar_named
from numbadist._math.elementary import exp, log, maximum, minimum
from numbadist._math.primitives import INF, NAN
from numbadist._numerical.integrand import Numbers

_FIRST_STEP, _WIDEST, _SPREAD = 1.3, 0.5, 4.0
_NEGLIGIBLE, _TOLERANCE = 30.0, 1e-10


@scalar
def node(t: float, centre: float, width: float) -> tuple[float, float]:
    """The place for t, and its derivative in t."""
    up = exp(t / _SPREAD)
    down = 1.0 / up
    return centre + 0.5 * _SPREAD * width * (up - down), 0.5 * width * (up + down)


def trapezoidal_rule(
    name: str,
    log_integrand: Callable[[float, Numbers], float],
    switch: Callable[[float, Numbers], tuple[float, float]],
) -> Callable[[bool, Numbers], Numbers]:
    """The integrand changes fastest where the monotone `switch`, given with its slope, is 0.

    The rule returns the log of the integral, or NaN; and then its nodes: their centre and width,
    the first t, the step and their number.
    """
    named = scalar_named(name)

    @named
    def centre_and_width(known: Numbers) -> tuple[float, float]:
        """By Newton's method within a bracket."""
        place, low, high = 0.0, -INF, INF
        for _ in range(40):
            value, slope = switch(place, known)
            if abs(value) < 0.3:
                return place, minimum(1.0 / abs(slope), _WIDEST)
            step, reach = -value / slope, 2.0 + abs(place)
            if not (step == step and reach < 100.0):
                break
            low, high = (place, high) if step > 0.0 else (low, place)
            place += minimum(maximum(step, -reach), reach)
            place = place if low < place < high else 0.5 * (low + high)
        return 0.0, _WIDEST

    @named
    def extent(centre: float, width: float, known: Numbers) -> tuple[float, float, float]:
        """The steps out to where the integrand is negligible on each side, and its greatest log."""
        first, last, top = 0.0, 0.0, -INF
        for turn in range(2):
            k, side = (0.0, 1.0) if turn == 0 else (-1.0, -1.0)
            while True:
                place, weight = node(k * _FIRST_STEP, centre, width)
                if not abs(place) < 700.0:
                    return 0.0, 0.0, NAN
                found = log_integrand(place, known) + log(weight)
                top = maximum(top, found)
                if found >= top - _NEGLIGIBLE:
                    first, last = minimum(first, k - 1.0), maximum(last, k + 1.0)
                elif side * place > 0.0:
                    break
                k += side
        return first, last, top

    @routine_named(name)
    def rule(wanted: bool, known: Numbers) -> Numbers:
        if wanted:
            centre, width = centre_and_width(known)
            first, last, top = extent(centre, width, known)
            start, step, count = first * _FIRST_STEP, _FIRST_STEP, last - first
            stride, total, change = 1.0, 0.0, 1.0
            while top == top and count < 3000.0:
                before, i = total, 1.0
                while i < count:
                    place, weight = node(start + i * step, centre, width)
                    total += weight * exp(log_integrand(place, known) - top)
                    i += stride
                # Two sums may agree by chance, but hardly after two others that nearly did.
                earlier, change = change, abs(1.0 - 2.0 * before / total)
                if change < _TOLERANCE and earlier < 1e-4:
                    return top + log(step * total), centre, width, start, step, count
                step, count, stride = 0.5 * step, 2.0 * count, 2.0
        return NAN, 0.0, 0.0, 0.0, 0.0, 0.0

    return rule
