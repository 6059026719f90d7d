"""Draws and masses for each event of a piece, from the univariate families' SIMD kernels."""

from __future__ import annotations

import math
from typing import Any

from numbadist._compiler.jit import scalar
from numbadist._core.arrays import broadcast
from numbadist._core.domains import F64, LARGEST, NONNEGATIVE
from numbadist._core.events.law import Streams
from numbadist._core.law import Parameterization
from numbadist._core.univariate import Univariate
from numbadist._engine.backend import NO_CALL, Array, Backend
from numbadist._engine.devices import backend_of
from numbadist._families.continuous import gamma, gumbel, normal
from numbadist._math.elementary import log
from numbadist._rng.layout import Call
from numbadist._samplers.gamma import GammaVariate


@scalar
def log_gamma_draw(standard: GammaVariate, a: float, unit: float, is_scale: bool) -> float:
    return log(standard[0] / unit) + standard[1]


GAMMA: Parameterization = gamma.Gamma._FORMS[1]
LOG_GAMMA: Parameterization = Parameterization(
    gamma.LAW.drawing("LogGamma", log_gamma_draw),
    {"concentration": NONNEGATIVE, "unit": NONNEGATIVE._replace(high=LARGEST)},
    flags=(True,),
)


class _Unchecked(Univariate):
    """A univariate law whose parameters are already on the device, and need no checks."""

    def __init__(self, form: Parameterization, params: tuple[Any, ...], backend: Backend) -> None:
        self._form, self._params, self._backend = form, params, backend
        for value in params:
            self._batch_shape = broadcast(
                self._batch_shape, getattr(value, "shape", ()), form.owner
            )

    def apply(self, quantity: str, values: tuple[Array, ...], out: Array, call: Call) -> Array:
        step, inputs = self._plan(quantity, values, out.shape, F64, self._backend)
        self._backend.map(step, (*inputs, out), out.shape, call)
        return out


def log_masses(form: Parameterization, x: Array, *params: Array) -> Array:
    law = _Unchecked(form, params, backend := backend_of(x))
    out = backend.empty(broadcast(law._batch_shape, x.shape, form.owner), F64)
    return law.apply("log_prob", (x,), out, NO_CALL)


def fill(
    streams: Streams, out: Array, form: Parameterization, *params: Any, quantity: str = "draw"
) -> Array:
    """Draw into `out`, whose shape is the piece's and then any other axes."""
    call = streams.next_call(math.prod(out.shape[len(streams.shape) :]))
    return _Unchecked(form, params, streams.backend).apply(quantity, (), out, call)


def _space(streams: Streams, *ending: int) -> Array:
    return streams.backend.empty(streams.shape + ending, F64)


def normals(streams: Streams, *ending: int, loc: Any = 0.0, scale: Any = 1.0) -> Array:
    return fill(streams, _space(streams, *ending), normal.Normal._FORMS[0], loc, scale)


def gumbels(streams: Streams, length: int) -> Array:
    return fill(streams, _space(streams, length), gumbel.Gumbel._FORMS[0], 0.0, 1.0)


def gammas(streams: Streams, concentration: Array, boosted: bool) -> Array:
    """One for each entry of the last axis. `boosted` says that some concentration is below 1."""
    out, quantity = (
        _space(streams, concentration.shape[-1]),
        "draw" if boosted else "draw_by_unboosted",
    )
    return fill(streams, out, GAMMA, concentration, 1.0, quantity=quantity)


def log_gammas(streams: Streams, concentration: Array, unit: Any) -> Array:
    """log(g/unit), which no concentration underflows. A unit near g keeps the digits of g."""
    return fill(streams, _space(streams, concentration.shape[-1]), LOG_GAMMA, concentration, unit)
