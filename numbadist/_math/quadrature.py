"""Fixed rules of integration. An integrand is a scalar function of (t, *known)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from numbadist._compiler.jit import Known, scalar_named
from numbadist._math import tables

NODES, WEIGHTS = np.array(tables.LEGENDRE_NODES), np.array(tables.LEGENDRE_WEIGHTS)
"""The 32-point Gauss-Legendre rule on [0, 1]. The nodes rise, and the weights sum to 1."""
_POINTS = NODES.size


def gauss_legendre(integrand: Callable[..., float]) -> Callable[[float, float, Known], float]:
    """The function (start, width, known) → the integral from start to start + width.

    It is right to rounding for exp(-40t) or exp(-40t²) on [0, 1], and for anything as smooth.
    """

    @scalar_named(f"gauss_legendre.{_name(integrand)}")
    def integral(start: float, width: float, known: Known) -> float:
        total = 0.0
        for i in range(_POINTS):
            total += WEIGHTS[i] * integrand(*((start + width * NODES[i],) + known))
        return width * total

    return integral


def trapezoid(integrand: Callable[..., float]) -> Callable[[float, float, float, Known], float]:
    """The function (low, high, step, known) → the integral over the real line.

    The integrand must be negligible outside [low, high]. If it is analytic within d of the line,
    the relative error is about exp(-2πd/step) (Trefethen and Weideman, 2014).
    """

    @scalar_named(f"trapezoid.{_name(integrand)}")
    def integral(low: float, high: float, step: float, known: Known) -> float:
        total = lost = count = 0.0
        while low + count * step < high:
            term = integrand(*((low + count * step,) + known)) + lost
            grown = total + term
            total, lost = grown, term - (grown - total)  # Kahan's sum, as terms may be thousands
            count += 1.0
        return step * total

    return integral


def _name(function: Any) -> str:
    return f"{function.__wrapped__.__module__}.{function}"
