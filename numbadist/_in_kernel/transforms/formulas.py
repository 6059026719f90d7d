"""An elementwise transform's scalar functions, traced from its own array code.

Each takes a tuple of parameters and then float64 numbers, and gives a tuple of float64 numbers.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable

import numpy as np

from numbadist._core.law import Function
from numbadist._engine.backend import Array
from numbadist._in_kernel.transforms.value import ElementwiseType
from numbadist._tracing.arrays import TRACER, nodes_of, symbols
from numbadist._tracing.graph import as_node, digest, variable
from numbadist._tracing.primitives import where
from numbadist._tracing.printing import printed
from numbadist._wrappers.structure import Made, on_symbols
from numbadist.transforms import Transform


def _call(t: Transform, x: Array) -> list[Array | float]:
    return [t(x)]


def _log_det(t: Transform, x: Array, y: Array) -> list[Array | float]:
    return [t.log_abs_det_jacobian(x, y)]


def _linearized(t: Transform, x: Array) -> list[Array | float]:
    """y and the log-Jacobian, and then the derivative of each."""
    y, zero, one = t(x), *(TRACER.put(np.array(value, x.dtype)) for value in (0, 1))
    slope = t._pull(x, y, one, None)[0]
    try:
        return [y, t.log_abs_det_jacobian(x, y), slope, t._pull(x, y, zero, one)[0]]
    except NotImplementedError:
        return [y, math.nan, slope, math.nan]


_QUANTITIES: dict[str, tuple[Callable[..., list[Array | float]], str]] = {
    "call": (_call, "x"),
    "log_det": (_log_det, "xy"),
    "linearized": (_linearized, "x"),
}


def formula(kind: ElementwiseType, quantity: str, precision: np.dtype) -> Function:
    return _formula(kind.structure, quantity, precision)


@functools.cache
def _formula(structure: Made, quantity: str, precision: np.dtype) -> Function:
    (compute, names), traced = _QUANTITIES[quantity], on_symbols(structure)
    values = list(map(variable, names))
    results = compute(traced.value, *(symbols(value, precision) for value in values))
    # Invalid parameters are all NaN, which a result might not read.
    known = functools.reduce(operator.and_, [p == p for p in traced.variables], as_node(True))
    outputs = [where(known, nodes_of(result)[0], math.nan) for result in results]
    name = f"transform.{quantity}.{digest(*traced.variables, *outputs)}"
    return printed(name, [traced.variables, *values], outputs)


@functools.cache
def validated(structure: Made) -> Function:
    """From a transform's parameters to the same, or to NaNs if Python would have refused them."""
    traced = on_symbols(structure)
    (valid,) = nodes_of(traced.value._meets_rules)
    outputs = [where(valid, p, math.nan) for p in traced.variables]
    return printed(f"transform.validated.{digest(*outputs)}", [traced.variables], outputs)
