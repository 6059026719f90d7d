"""What the groups of `Generator` methods share."""

from __future__ import annotations

import operator
from typing import Any, SupportsIndex

from numpy.typing import DTypeLike

from numbadist._core.arrays import ShapeLike, as_shape, broadcast, checked_out
from numbadist._core.distribution import Distribution, Draws
from numbadist._core.law import Parameterization
from numbadist._core.routes import plain_program
from numbadist._core.univariate import Univariate
from numbadist._engine.cpu.program import Program
from numbadist._engine.devices import Device, Out
from numbadist._masked import refuse_masks
from numbadist._rng.keys import Key

Size = ShapeLike | None
DType = DTypeLike | None
_SAMPLERS: dict[Parameterization, Program | None] = {}


class Source:
    __slots__ = ("_key",)
    _key: Key

    def _sample(
        self,
        family: type[Univariate],
        form: Parameterization,
        given: tuple[Any, ...],
        size: Size,
        dtype: DType,
        out: Out,
        device: Device,
    ) -> Draws:
        """For one draw from numbers, the kernel's own check of them is the only one."""
        if dtype is None and out is None and device is None:
            if size is None:
                program = _SAMPLERS[form] if form in _SAMPLERS else _sampler(form, family)
                if program and (drawn := program.on_numbers(given, self._key)) is not None:
                    return drawn
            is_simple = size is None or (type(size) is int and size >= 0)
            if is_simple and (law := family._of_numbers(form, given)):
                shape: Any = () if size is None else (size,)
                return law._draw(shape, self._key, None, None)
        return self._draw(family._transient(form, given, device), size, dtype, out, device)

    def _draw(self, law: Distribution, size: Size, dtype: DType, out: Out, device: Device) -> Draws:
        """NumPy's rule: `size` is the whole shape, and the parameters must broadcast to it."""
        owner, shape = law._owner, law._batch_shape
        target = None if out is None else checked_out(out, owner)
        if size is not None:
            shape = (size,) if type(size) is int and size >= 0 else as_shape(size, "size")
        elif target is not None:
            shape = target.shape
        if law._batch_shape and broadcast(law._batch_shape, shape, f"{owner}: size") != shape:
            raise ValueError(f"{owner}: parameters of shape {law._batch_shape} exceed size {shape}")
        drawn = law._draw(shape, self._key, dtype, device, target)
        return drawn if out is None else out  # type: ignore[return-value]


def _sampler(form: Parameterization, family: type[Univariate]) -> Program | None:
    """The program for any numbers, if there is one that gives no draw where they are invalid."""
    reals = form.real_names == form.names and all(kind for kind, _, _ in form.plain_domains)
    checks = reals and (form.relation is None or form.relation.compiled is not None)
    chooses = family._draw_quantity is not Univariate._draw_quantity
    is_usual = family._draw is Univariate._draw and form.law.kind is not complex
    program = plain_program(form, "draw")[0] if checks and is_usual and not chooses else None
    return _SAMPLERS.setdefault(form, program)


def require_choice(what: str, value: object, *choices: str) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"Generator.{what} must be one of {choices}, got {value!r}")


def as_count(n: SupportsIndex, what: str) -> int:
    refuse_masks(n, what)
    try:
        count = operator.index(n)
    except TypeError:
        raise TypeError(f"{what} must be an int, got {n!r}") from None
    if count < 0:
        raise ValueError(f"{what} must not be negative, got {count}")
    return count
