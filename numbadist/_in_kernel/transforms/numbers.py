"""An elementwise transform of one number. These functions compile for CUDA too."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from numbadist._compiler.jit import scalar_named
from numbadist._core.law import Function, Numbers
from numbadist._in_kernel.transforms.formulas import formula
from numbadist._in_kernel.transforms.operands import weighted
from numbadist._in_kernel.transforms.value import ElementwiseType, transform_params


class Steps(NamedTuple):
    """The functions for one type of transform, and one type of x."""

    call: Function
    """(t, x) → y"""
    linearize: Function | None
    """(t, x) → y, the log-Jacobian, and what `pull` needs, which shares no memory with x or y"""
    pull: Function | None
    """(t, what was saved, dy, dlog_det) → dx"""


@functools.cache
def of_a_number(kind: ElementwiseType, precision: np.dtype) -> Steps:
    named, real = scalar_named(f"{kind}.{precision}"), precision.type
    forward, linearized = (formula(kind, name, precision) for name in ("call", "linearized"))

    @named
    def call(t: object, x: float) -> float:
        return real(forward(transform_params(t), np.float64(real(x)))[0])

    @named
    def linearize(t: object, x: float) -> tuple[float, float, Numbers]:
        y, log_det, slope, bend = linearized(transform_params(t), np.float64(real(x)))
        return real(y), real(log_det), (slope, bend)

    @named
    def pull(t: object, saved: Numbers, dy: float, dlog_det: float) -> float:
        return real(weighted(np.float64(dy), saved[0]) + weighted(np.float64(dlog_det), saved[1]))

    return Steps(call, linearize, pull)


@functools.cache
def log_det_of_a_number(kind: ElementwiseType, precision: np.dtype) -> Function:
    of_both, real = formula(kind, "log_det", precision), precision.type

    @scalar_named(f"{kind}.{precision}")
    def log_det(t: object, x: float, y: float) -> float:
        return real(of_both(transform_params(t), np.float64(real(x)), np.float64(real(y)))[0])

    return log_det
