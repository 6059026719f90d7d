"""`stream(key, i)` in compiled code, and the methods of a stream."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import from_dtype, types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager, models
from numba.core.errors import TypingError
from numba.core.imputils import lower_builtin
from numba.core.typing import Signature
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
)
from numba.extending import register_model

from numbadist._compiler.intrinsics import TypingContext, Values
from numbadist._compiler.jit import scalar, scalar_named
from numbadist._compiler.slots import fresh_record
from numbadist._core.law import Function
from numbadist._engine.operation import NO_DRAW
from numbadist._in_kernel.calls import REAL_TYPES, emit_call, listed, signature_of
from numbadist._math.primitives import int64, where
from numbadist._rng.noise import uniform
from numbadist._rng.xoroshiro import STATE, U64, Stream, next_word
from numbadist._samplers.integers import offset_below, shuffle_steps
from numbadist._samplers.resampling import pick_systematically
from numbadist.random._states import StreamKey, state_at, stream

_RECORD = from_dtype(STATE)
_KEY = types.NamedUniTuple(types.uint64, len(StreamKey._fields), StreamKey)
_OUTLIVES = (
    "a stream from numbadist.stream lasts until the function that made it returns, so that "
    "function can neither return a stream nor be a generator: make the stream in the caller and "
    "pass it down, store it with states[j] = state, or compile the function with inline='always'"
)


def _bound(
    what: str, names: Sequence[str], args: Sequence[types.Type], kwargs: dict[str, types.Type]
) -> tuple[tuple[types.Type, ...], inspect.Signature]:
    """The types of a call's arguments in order, and the signature by which Numba orders them."""
    signature = signature_of(names)
    try:
        bound = signature.bind(*args, **dict(kwargs))
    except TypeError as error:
        raise TypingError(f"{what}{signature} in compiled code: {error}") from None
    return tuple(map(types.unliteral, bound.args)), signature


# Making a stream


@infer_global(stream)
class _MakeStream(AbstractTemplate):
    def generic(self, args: Sequence[types.Type], kwargs: dict[str, types.Type]) -> Signature:
        (key, i), signature = _bound("numbadist.stream", ("key", "i"), args, kwargs)
        if key != _KEY or not isinstance(i, types.Integer):
            raise TypingError(
                "numbadist.stream takes a key from Generator.stream_key() and an integer, "
                f"got {listed((key, i))}"
            )
        return _RECORD(key, types.int64).replace(pysig=signature)


@lower_builtin(stream, types.NamedUniTuple, types.int64)
def _make_stream(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Values
) -> Value:
    words = emit_call(context, builder, state_at, signature.args, args)
    record = fresh_record(builder, _RECORD, _OUTLIVES)
    builder.store(words, builder.bitcast(record, words.type.as_pointer()))
    return record


# Its methods


@scalar
def _random(state: Stream) -> float:
    return uniform(next_word(state))


@scalar
def _integers(state: Stream, low: int, high: int) -> int:
    start, stop = int64(low), int64(high)
    wrapped = ((start < 0) != (low < 0)) | ((stop < 0) != (high < 0))  # a uint64 past int64
    if wrapped or start >= stop:
        return int64(NO_DRAW)
    offset, accepted = offset_below(state, U64(stop) - U64(start))
    return where(accepted, int64(U64(start) + offset), int64(NO_DRAW))


@scalar
def _shuffle(state: Stream, a: np.ndarray) -> None:
    shuffle_steps(state, a, 0, a.size)


@functools.cache
def _resampler(bits: int) -> Function:
    least, most = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1

    @scalar_named(f"int{bits}")
    def resample(state: Stream, weights: np.ndarray, out: np.ndarray) -> None:
        if weights.size > most or not pick_systematically(state, weights, out):
            for i in range(out.size):
                out[i] = least

    return resample


def _is_vector(kind: types.Type, items: type | tuple[type, ...], written: bool = False) -> bool:
    vector = isinstance(kind, types.Array) and kind.ndim == 1 and isinstance(kind.dtype, items)
    return vector and (kind.mutable or not written)


class _Method(NamedTuple):
    arguments: tuple[str, ...]
    takes: str
    accepts: Callable[..., bool]
    function: Callable[..., Function]


_METHODS = {
    "random": _Method((), "no arguments", lambda: True, lambda: _random),
    "integers": _Method(
        ("low", "high"),
        "two integers",
        lambda *ends: all(isinstance(end, types.Integer) for end in ends),
        lambda low, high: _integers,
    ),
    "shuffle": _Method(
        ("a",),
        "a writable 1-D array of numbers",
        lambda a: _is_vector(a, (types.Number, types.Boolean), written=True),
        lambda a: _shuffle,
    ),
    "resample": _Method(
        ("weights", "out"),
        "a 1-D array of real weights, and a writable 1-D array of int32 or int64",
        lambda weights, out: (
            _is_vector(weights, REAL_TYPES)
            and _is_vector(out, types.Integer, written=True)
            and out.dtype in (types.int32, types.int64)
        ),
        lambda weights, out: _resampler(out.dtype.bitwidth),
    ),
}


class _BoundMethod(types.BoundFunction):
    """Unlike Numba's own, this lets a typing error through as it was written."""

    def get_call_type(
        self, context: TypingContext, args: Sequence[types.Type], kwargs: dict[str, types.Type]
    ) -> Signature:
        what, method = f"state.{self.typing_key}", _METHODS[self.typing_key]
        args, signature = _bound(what, method.arguments, args, kwargs)
        if not method.accepts(*args):
            raise TypingError(f"{what} in compiled code takes {method.takes}, got {listed(args)}")
        compiled = method.function(*args).compile(context, (self.this, *args))  # type: ignore[attr-defined]
        return compiled.signature.return_type(*args).replace(recvr=self.this, pysig=signature)

    def get_impl_key(self, signature: Signature) -> Hashable:
        args = tuple(signature.args)
        return _METHODS[self.typing_key].function(*args[1:]), args


@register_model(_BoundMethod)
def _model(manager: DataModelManager, method: _BoundMethod) -> models.DataModel:
    return manager[method.this]


class _StreamRecord:
    """Stands for the one record type of streams in Numba's table of attributes.

    Every other record keeps Numba's own rules. The type itself would not do as the key, since
    numba-cuda skips the attributes of any type that Numba defines.
    """

    def __hash__(self) -> int:
        return hash(_RECORD)

    def __eq__(self, other: object) -> bool:
        return other is self or other == _RECORD


_TEMPLATES = {name: type(name, (AbstractTemplate,), {"key": name}) for name in _METHODS}


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _StreamRecord()

    def generic_resolve(self, record: types.Record, name: str) -> types.Type:
        if name in record.fields:
            return record.typeof(name)
        if name in _METHODS:
            return _BoundMethod(_TEMPLATES[name], record)
        raise TypingError(
            f"a stream has no {name} in compiled code, where it has {', '.join(_METHODS)}. "
            "For other draws pass it to a law, as in Normal().sample(state)"
        )
