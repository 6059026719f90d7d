"""Standard variates for each event of a piece, from the univariate families' SIMD samplers."""

from __future__ import annotations

import math
from typing import Any

from numbadist._core.distribution import Distribution
from numbadist._core.domains import F64, LARGEST, NONNEGATIVE
from numbadist._core.events.law import Streams
from numbadist._core.law import Form
from numbadist._engine.backend import Array
from numbadist._families.continuous import gamma, gumbel, normal
from numbadist._math.elementary import log
from numbadist._math.jit import scalar
from numbadist._samplers.gamma import GammaVariate


@scalar
def log_gamma_draw(standard: GammaVariate, a: float, unit: float, is_scale: bool) -> float:
    return log(standard[0] / unit) + standard[1]


GAMMA: Form = gamma.FORMS[1]
LOG_GAMMA: Form = Form(
    gamma.LAW.drawing("LogGamma", log_gamma_draw),
    {"concentration": NONNEGATIVE, "unit": NONNEGATIVE._replace(high=LARGEST)},
    flags=(True,),
)


def _variates(
    streams: Streams, form: Form, params: tuple[Any, ...], *ending: int, quantity: str = "draw"
) -> Array:
    law, backend, shape = (
        Distribution.__new__(Distribution),
        streams.backend,
        streams.shape + ending,
    )
    law._setup(form, params, None, None, None, False)
    step, inputs = law._plan(quantity, (), shape, F64, backend)
    result = backend.empty(shape, F64)
    backend.map(step, (*inputs, result), shape, streams.next_call(math.prod(ending)))
    return result


def normals(streams: Streams, *ending: int, loc: Any = 0.0, scale: Any = 1.0) -> Array:
    return _variates(streams, normal.FORM, (loc, scale), *ending)


def gumbels(streams: Streams, length: int) -> Array:
    return _variates(streams, gumbel.FORM, (0.0, 1.0), length)


def gammas(streams: Streams, concentration: Array, boosted: bool) -> Array:
    """One for each entry of the last axis. `boosted` says that some concentration is below 1."""
    quantity, length = "draw" if boosted else "draw_by_unboosted", concentration.shape[-1]
    return _variates(streams, GAMMA, (concentration, 1.0), length, quantity=quantity)


def log_gammas(streams: Streams, concentration: Array, unit: Any) -> Array:
    """log(g/unit), which no concentration underflows. A unit near g keeps the digits of g."""
    return _variates(streams, LOG_GAMMA, (concentration, unit), concentration.shape[-1])
