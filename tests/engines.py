"""What runs the formulas in a test.

cheaper: the interpreter, until an operation has taken as long as a compile would.
compiled: kernels alone. interpreted: the interpreter alone.
both: kernels, and for small calls the interpreter too, which must give the same bits.
"""

import collections
import contextlib
import math

import numpy as np
import pytest

from numbadist._engine.cpu import earning, program
from numbadist._engine.cpu.program import Program
from numbadist._float_mode import default_mode
from numbadist._interpreter.branches import OutOfTime, Passes
from numbadist._rng.keys import DEFAULT_KEY, Key

NAMES = "cheaper", "compiled", "interpreted", "both"
_RUN, _RUN_WHOLE, _ON_NUMBERS = Program.run, Program.run_whole, Program.on_numbers
_UNPATCHED = [
    (owner, name, vars(owner)[name])
    for owner, names in [
        (Program, "run run_whole on_numbers _plan_for_one"),
        (earning, "MOST_CALLS MOST_BESIDE_LARGE_CALLS MOST_ELEMENTS is_jit_disabled"),
        (earning.Account, "has_earned"),
    ]
    for name in names.split()
]


@contextlib.contextmanager
def using(name, every_call=True):
    """Unless `every_call`, "both" compares an operation's first 8 calls, then the 16th, 32nd, …"""
    calls = collections.Counter()

    def thinned(self, *work):
        calls[self] += 1
        is_compared = every_call or calls[self] <= 8 or calls[self].bit_count() == 1
        (_compared if is_compared else _RUN)(self, *work)

    with pytest.MonkeyPatch.context() as patch:
        for setting in _UNPATCHED:  # a test may choose an engine inside the one that the run chose
            patch.setattr(*setting)
        patch.setattr(program, "_failures", [])  # so that each test hears of its own
        if name == "cheaper":
            patch.setattr(earning, "MOST_CALLS", math.inf)
            patch.setattr(earning, "MOST_BESIDE_LARGE_CALLS", math.inf)
            patch.setattr(earning, "MOST_ELEMENTS", 2**18)
        else:
            patch.setattr(earning, "is_jit_disabled", lambda: name == "interpreted")
            patch.setattr(earning.Account, "has_earned", lambda account, size: True)
        if name in ("interpreted", "both"):
            patch.setattr(Program, "run_whole", _by_way_of_run)
            patch.setattr(Program, "run", thinned if name == "both" else _interpreted)
        if name == "interpreted":
            patch.setattr(Program, "_plan_for_one", _NEVER)
        if name == "both":
            patch.setattr(Program, "on_numbers", _compared_on_numbers)
        yield


_NEVER = property(lambda self: program.INTERPRETED, lambda self, plan: None)


def _by_way_of_run(self, shape, operands, call, size):
    if size > self._grain:
        return _RUN_WHOLE(self, shape, operands, call, size)
    return self.run(self.plan_for(size, operands), shape, operands, call, 0, size)


def _interpreted(self, plan, *work):
    _RUN(self, program.INTERPRETED, *work)


def same_bits(a, b):
    """But for the sign and the payload of a NaN, which IEEE 754 leaves open."""
    if a.dtype.kind == "c":
        return same_bits(a.real, b.real) & same_bits(a.imag, b.imag)
    if a.dtype.kind != "f":
        return a == b
    return ((a == b) & (np.signbit(a) == np.signbit(b))) | (np.isnan(a) & np.isnan(b))


def _require_same(self, interpreted, compiled, operands):
    with np.errstate(all="ignore"):
        differs = ~same_bits(interpreted, compiled)
    assert not differs.any(), (
        f"{self._operation.name} at {np.argwhere(differs)[:3].tolist()}: the interpreter gives "
        f"{interpreted[differs][:3].tolist()}, and the kernel {compiled[differs][:3].tolist()}, "
        f"from {str(operands)[:500]}"
    )


def _compared(self, plan, shape, operands, call, start, stop):
    """Any output or row may be written, so all are put back before the kernel has its turn."""
    inputs = len(self._operation.inputs)
    written = [operands[j] for j in (*self._rows, *range(inputs, len(operands)))]
    written = [array for array in written if array.flags.writeable]
    small = start == 0 and stop == math.prod(shape) <= earning.MOST_ELEMENTS
    after = []
    if small and sum(array.size for array in written) <= 2**16:
        before = [array.copy() for array in written]
        with default_mode(), contextlib.suppress(OutOfTime):
            work = shape, operands, call, range(stop), Passes(earning.MOST_SECONDS)
            program.interpret(self._operation, self._summed, *work)
            after = [array.copy() for array in written]
        for array, values in zip(written, before, strict=True):
            array[...] = values
    _RUN(self, plan, shape, operands, call, start, stop)
    for interpreted, compiled in zip(after, written, strict=False):
        _require_same(self, interpreted, compiled, operands)


def _compared_on_numbers(self, numbers, key=DEFAULT_KEY):
    """Copies of the key are compared, as another thread may draw from the key itself."""
    state = key.state
    if (result := _ON_NUMBERS(self, numbers, Key.load(state))) is not None:
        outputs = np.empty((len(self._summed), 1), self.dtype)
        self.run(self._plainly, (1,), (*numbers, *outputs), Key.load(state).claim(), 0, 1)
        _require_same(self, outputs.ravel(), np.ravel(result), numbers)
    return _ON_NUMBERS(self, numbers, key)
