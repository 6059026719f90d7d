"""A composition that is built and called again and again, as in a model's inner loop."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from numbadist._cached import cached_property
from numbadist._core.domains import F32, F64, I64
from numbadist._core.prototypes import Prototype
from numbadist._core.tabulated import FEWEST
from numbadist._engine.backend import NO_CALL, Operand, Shape
from numbadist._engine.cpu.backend import CPU
from numbadist._engine.cpu.program import REPEATED, Program, program_for
from numbadist._engine.devices import Device
from numbadist._rng.keys import DEFAULT_KEY, RngLike
from numbadist._wrappers.composition import Kernel, Setup
from numbadist._wrappers.formulas import FORMULAS
from numbadist._wrappers.fused import Fused, for_numbers, validation

_MOST_CALLS = 256


class _Call(NamedTuple):
    """The plan of a function of x, for any law of one prototype."""

    kernel: Kernel
    program: Program
    sides: tuple[Operand, ...]
    is_prepared: bool
    shape: Shape
    """That of the result, if the law has a batch."""
    dtype: np.dtype
    most: float
    """The most values for which it is right."""


class _Constructor(NamedTuple):
    """For a wrapper of Python numbers and of a family of them, which one kernel checks."""

    program: Program
    """It gives whether it has declined, whether the numbers are valid, and what `_known` would."""
    kernel: Kernel
    prototype: Prototype
    calls: dict[object, _Call | None] | None


_CONSTRUCTORS: dict[object, _Constructor] = {}


class Repeated(Fused):
    def _wrap(
        self,
        arguments: dict[str, Any],
        dtype: DTypeLike | None,
        device: Device,
        rng: RngLike,
        validate_args: bool | None,
    ) -> None:
        d, *numbers = arguments.values()
        is_usual = dtype is device is rng is None and validate_args is True
        if not (is_usual and getattr(d, "_signature", None) == () and d._key is DEFAULT_KEY):
            return super()._wrap(arguments, dtype, device, rng, validate_args)
        key = type(self), type(d), d._form, d._plain, *map(type, numbers)
        if constructor := _CONSTRUCTORS.get(key):
            program, kernel, prototype, calls = constructor
            given = [x for x in numbers if x is not None] if type(None) in key else numbers
            found = program.on_numbers((*d._params, *given))
            if found and found[0] == 0.0 and found[1]:
                self._arguments, self._kept, self._plain = arguments, {kernel: found[2:]}, True
                self._prototype, self._calls = prototype, calls
                return None
        super()._wrap(arguments, dtype, device, rng, validate_args)
        if constructor is None and self._plain and self._PREPARES_ONLY_SHAPES:
            self._remember_constructor(key)

    def _remember_constructor(self, key: object) -> None:
        """Only once the prototype has been traced, which a wrapper that just draws need not be."""
        prototype = self._prototype
        if not (prototype and prototype.keeps_arguments and prototype.compositions):
            return
        if self._composed is None:  # as with an integer that no float holds
            return
        composition = self._composed[0]
        kernel, setup = validation(composition)
        if kernel and setup:
            *constants, valid = setup.constants
            read = [composition.params[i] for i in kernel.read]
            program = for_numbers(Setup(composition.params, [valid, *read, *constants]).quick)
            _CONSTRUCTORS[key] = _Constructor(program, kernel, prototype, self._calls)

    @cached_property
    def _calls(self) -> dict[object, _Call | None] | None:
        """The plans that it shares with others of its prototype, if it can have any."""
        if self._lazy or self._invalid or self._backend is not CPU or not self._composed:
            return None
        return self._prototype.calls.setdefault(self._composed[0], {}) if self._prototype else {}

    def _evaluate(self, quantity: str, x: Any, out: object = None) -> Any:
        """A number or a NumPy array has a short way to its kernel, by a remembered plan."""
        key: object
        if (kind := type(x)) is np.ndarray:
            key, size = (quantity, x.dtype, x.shape if self._batch_shape else None), x.size
        elif kind is float or kind is np.float64:
            key, size = (quantity, kind), 1
        else:
            return super()._evaluate(quantity, x, out)
        if out is not None or (calls := self._calls) is None:
            return super()._evaluate(quantity, x, out)
        if (call := calls.get(key)) is None and key not in calls:
            if len(calls) > _MOST_CALLS:  # the shapes of some programs never repeat
                calls.clear()
            call = calls[key] = self._planned_call(quantity, x)
        if call is None or size > call.most:
            return super()._evaluate(quantity, x, out)
        kernel, program, sides, is_prepared, shape, dtype, _ = call
        known = self._kept.get(kernel) or self._known(kernel) if is_prepared else self._parameters()
        if kind is not np.ndarray:
            return program.on_numbers((x,) + sides + known)
        result = np.empty(shape := shape or x.shape, dtype)
        program.run_whole(shape, (x,) + sides + known + (result,), NO_CALL, result.size)
        return result if shape else result[()]

    def _planned_call(self, quantity: str, x: Any) -> _Call | None:
        """None if there is no such plan."""
        is_number, (formula, settings) = not isinstance(x, np.ndarray), FORMULAS[quantity]
        (given,), shape, dtype, _ = self._operands(quantity, x)
        if is_number and (self._batch_shape or dtype is not F64):
            return None
        if not is_number and (given is not x or x.dtype not in (F64, F32, I64)):
            return None
        kernel, operands = self._kernel_for(formula, (given, *settings))
        if kernel is None or not kernel.endings:
            return None
        step, inputs = self._plan(kernel, operands, shape, CPU)
        sides, is_prepared = tuple(operands[1:]), step is kernel.prepared
        numbers = (x, *sides, *(self._known(kernel) if is_prepared else self._parameters()))
        dtypes = [
            own.dtype if type(own) is np.ndarray else None if type(used) is float else REPEATED
            for own, used in zip(numbers, inputs, strict=True)
        ]
        program = program_for(step, (*dtypes, dtype))
        most = FEWEST - 1 if not self._batch_shape and self._on_integers else math.inf
        return _Call(kernel, program, sides, is_prepared, self._batch_shape and shape, dtype, most)
