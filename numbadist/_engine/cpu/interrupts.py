"""Let Ctrl-C stop work that is in compiled code, or on another thread."""

from __future__ import annotations

import sys
import threading

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from numbadist._compiler.intrinsics import Typed, TypingContext, Values
from numbadist._compiler.jit import routine
from numbadist._math.memory import array_at, stack_space


class Job:
    """Work that threads share. Once it has failed, they drop it and all that it has started."""

    def __init__(self) -> None:
        self.errors: list[BaseException] = []
        self.outer = running.job


class _Running(threading.local):
    job: Job | None = None


running = _Running()


class Abandoned(BaseException):
    """Unwinds a thread whose job has failed elsewhere. The caller sees that first failure."""


def checkpoint() -> None:
    """Raise if the work is no longer wanted. Merely running this lets Python handle signals."""
    job = running.job
    while job is not None:
        if job.errors:
            raise Abandoned
        job = job.outer


# Python's monotonic clock, in nanoseconds. It needs no GIL.
if sys.version_info >= (3, 13):
    _read_clock = types.ExternalFunction("PyTime_MonotonicRaw", types.intc(types.int64))

    @routine
    def nanoseconds() -> int:
        place = stack_space(8)
        _read_clock(place)
        return array_at(place, np.int64)[0]

else:
    nanoseconds = types.ExternalFunction("_PyTime_GetMonotonicClock", types.int64())


@intrinsic
def propagate_if(typing_context: TypingContext, failed: types.Type) -> Typed:
    """Return to Python with the exception that a call into it has left set."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> None:
        with builder.if_then(args[0], likely=False):
            context.call_conv.return_exc(builder)

    return types.none(types.boolean), emit
