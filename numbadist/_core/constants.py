"""When a formula's constants are computed ahead of its kernel, and from which parameters."""

from __future__ import annotations

import dis
import functools
import inspect
import math

from numbadist._core.arrays import broadcast
from numbadist._core.elements import origin
from numbadist._core.law import Function, Parameterization
from numbadist._engine.backend import Operand, Shape

_REUSE, _MOST_PREPARED = 4, 2**16
WORTH_A_LAUNCH = 2**20
"""With fewer elements, a GPU finishes sooner than Python can queue a second kernel."""


def repays(batch: Shape, shape: Shape) -> bool:
    """Whether each constant would be used often enough, and all would stay in cache."""
    return bool(batch) and math.prod(batch) <= min(math.prod(shape) // _REUSE, _MOST_PREPARED)


def _positions_read(function: Function) -> set[int]:
    code = inspect.unwrap(function).__code__
    names = set(code.co_cellvars)
    for step in dis.get_instructions(code):
        if "FAST" in step.opname:  # from Python 3.13, one instruction may load two names
            names.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    return {i for i, name in enumerate(code.co_varnames[: code.co_argcount]) if name in names}


@functools.cache
def reads(form: Parameterization, quantity: str) -> tuple[bool, ...]:
    """For each parameter, whether it is read by a quantity's `prepare` or by that of `log_prob`."""
    names = {quantity} | {"log_prob"} & form.law.formulas.keys()  # some laws only draw
    functions = {origin(form, name)[1].prepare for name in names}
    read = set().union(*(_positions_read(function) for function in functions if function))
    return tuple(i in read for i in range(len(form.names)))


def needed(
    form: Parameterization, quantity: str, params: tuple[Operand, ...]
) -> tuple[tuple[Operand, ...], Shape]:
    """The parameters with 0 for each that the constants ignore, and the shape of the others.

    A Normal's constant depends on its scale alone, which often has far fewer entries than its loc.
    """
    own = tuple([p if read else 0 for p, read in zip(params, reads(form, quantity), strict=True)])
    shape: Shape = ()
    for value in own:
        shape = broadcast(shape, getattr(value, "shape", ()), form.owner)
    return own, shape
