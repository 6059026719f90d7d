"""A generator's key and counters, and what the `rng=` argument may be."""

from __future__ import annotations

import contextlib
import itertools
import os
import pickle
import re
from collections.abc import Callable, Mapping, Sequence
from types import TracebackType
from typing import Any, Protocol, Self, TypeAlias

import numpy as np

import numbadist._stored as _stored
from numbadist._masked import refuse_masks
from numbadist._registry import built_in
from numbadist._rng.layout import BLOCK, Call

Seed: TypeAlias = "int | np.integer | Sequence[int] | np.ndarray | np.random.SeedSequence | None"

Undo: TypeAlias = Callable[[list[Call]], None]
_Parts: TypeAlias = "tuple[int, int, itertools.count[int], itertools.count[int], list[int]]"

_ALGORITHM = "xoroshiro128++"
_STATE_VERSION = 1


class Keyed(Protocol):
    """What `numbadist.Generator` is to the layers below it."""

    _key: Key


RngLike: TypeAlias = "Seed | Keyed | Key | BorrowedKey | np.random.Generator"


@built_in
class Key:
    """128 secret bits, and counts of the calls and children that have used them.

    There is no lock, which a fork could catch held: `next` on a counter is one atomic step, and
    a new state replaces the whole tuple at once. The numbers of calls that failed wait in a list
    to be claimed again, as no thread could safely wind a counter back.
    The compiled `drive_one` claims from `_parts` too.
    """

    __slots__ = ("_parts",)
    continues = False
    """Whether the calls are those of a draw that is already being made in pieces."""

    def __init__(self, seed: Seed = None) -> None:
        self.reseed(seed)

    def reseed(self, seed: Seed) -> None:
        if not isinstance(seed, np.random.SeedSequence):
            refuse_masks(seed, "a seed")
            try:
                seed = np.random.SeedSequence(seed)
            except (TypeError, ValueError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"a seed must be one or more integers ≥ 0, got {seed!r}") from None
        k0, k1 = seed.generate_state(2, np.uint64).tolist()
        self._parts: _Parts = k0, k1, itertools.count(), itertools.count(), []

    def claim(self, size: int = 0) -> Call:
        """Reserve streams that no other call will get, for any number of elements."""
        k0, k1, calls, _, returned = self._parts
        if returned:
            with contextlib.suppress(IndexError):  # another thread was quicker
                return k0, k1, returned.pop(), 0
        return k0, k1, next(calls), 0

    def mark(self) -> Undo:
        """The function that takes back calls which are claimed from now on."""
        parts = self._parts

        def undo(calls: list[Call]) -> None:
            if parts is self._parts:
                parts[-1].extend([call[2] for call in reversed(calls)])

        return undo

    def spawn(self) -> Key:
        k0, k1, _, children, _ = self._parts
        words = [k0 % 2**32, k0 >> 32, k1 % 2**32, k1 >> 32]
        return Key(np.random.SeedSequence(words, spawn_key=(next(children),)))

    @property
    def state(self) -> dict[str, Any]:
        k0, k1, calls, children, returned = self._parts
        used = _peek(calls)
        while used - 1 in returned:
            used -= 1
        return {
            "version": _STATE_VERSION,
            "bit_generator": _ALGORITHM,
            "key": f"{k0:016x}{k1:016x}",
            "calls": used,
            "children": _peek(children),
        }

    @state.setter
    def state(self, state: Mapping[str, Any]) -> None:
        if not isinstance(state, Mapping):
            raise TypeError(f"a state must be a dict, got {type(state).__name__}")
        if not isinstance(name := state.get("bit_generator"), str) or name != _ALGORITHM:
            raise ValueError(f"not a numbadist state: its bit_generator must be {_ALGORITHM!r}")
        _stored.require_version("generator state", state.get("version"), _STATE_VERSION)
        key, counts = state.get("key"), [state.get(name) for name in ("calls", "children")]
        if not (isinstance(key, str) and re.fullmatch("[0-9a-f]{32}", key)):
            raise ValueError(f"a state's key must be 32 hexadecimal digits, got {key!r}")
        calls, children = (itertools.count(_checked_count(count)) for count in counts)
        self._parts = int(key[:16], 16), int(key[16:], 16), calls, children, []

    @staticmethod
    def load(state: Mapping[str, Any] | np.random.Generator | None) -> AnyKey:
        if state is None:
            return DEFAULT_KEY
        if isinstance(state, np.random.Generator):
            return BorrowedKey(state)
        key = Key(0)
        key.state = state
        return key

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object]]:
        # A copy must follow the default generator of its own process, not freeze this one's.
        return _stored.load_key, (None if self is DEFAULT_KEY else self.state,)


def _peek(counter: itertools.count[int]) -> int:
    """A counter's next value. Its repr, "count(7)", is the only way to read it in place."""
    return int(repr(counter).removeprefix("count(").removesuffix(")"))


def _checked_count(count: object) -> int:
    if type(count) is not int or not 0 <= count < 2**63:
        raise ValueError(f"a state's calls and children must be integers ≥ 0, got {count!r}")
    return count


class BorrowedKey:
    """Takes a fresh key from a NumPy generator for each call, which advances that generator."""

    continues = False

    def __init__(self, generator: np.random.Generator) -> None:
        self.generator = generator

    def claim(self, size: int = 0) -> Call:
        k0, k1 = self.generator.integers(2**64, size=2, dtype=np.uint64).tolist()
        return k0, k1, 0, 0

    def mark(self) -> Undo:
        bits = self.generator.bit_generator
        before = bits.state

        def undo(calls: list[Call]) -> None:
            with bits.lock:
                replay = type(bits)(0)
                replay.state = before
                np.random.Generator(replay).integers(2**64, size=2 * len(calls), dtype=np.uint64)
                if pickle.dumps(replay.state) == pickle.dumps(bits.state):  # nobody else has drawn
                    bits.state = before

        return undo

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object]]:
        return _stored.load_key, (self.generator,)


AnyKey: TypeAlias = Key | BorrowedKey


class KeyTransaction(BorrowedKey):
    """Claims from another key, and remembers the calls.

    As a context, it gives them back on an error, so that a draw made in several steps either
    succeeds or leaves the generator as it was. Not so on Ctrl-C, when `out` may hold some draws.
    """

    def __init__(self, key: AnyKey) -> None:
        self.key, self.continues = key, key.continues
        self.calls: list[Call] = []

    def claim(self, size: int = 0) -> Call:
        self.calls.append(call := self.key.claim(size))
        return call

    def mark(self) -> Undo:
        undo_outer = self.key.mark()

        def undo(calls: list[Call]) -> None:
            del self.calls[len(self.calls) - len(calls) :]
            undo_outer(calls)

        return undo

    def __enter__(self) -> Self:
        self._undo = self.key.mark()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if isinstance(error, Exception) and self.calls:
            self._undo(self.calls)


class Continued(BorrowedKey):
    """For a draw that is made in pieces. Each piece's calls go on where the last one's ended."""

    continues = True

    def __init__(self, key: AnyKey) -> None:
        self.key = key
        self._calls: list[Call] = []
        self._next = 0

    def next_piece(self) -> Self:
        self._next = 0
        return self

    def claim(self, size: int = 0) -> Call:
        if self._next == len(self._calls):
            self._calls.append(self.key.claim())
        k0, k1, number, start = call = self._calls[self._next]
        self._calls[self._next] = k0, k1, number, start - (-size // BLOCK) * BLOCK
        self._next += 1
        return call

    def mark(self) -> Undo:
        return lambda calls: None  # the draw as a whole gives them back


def key_of(rng: object) -> AnyKey:
    """Resolve any `RngLike` but None."""
    key = getattr(rng, "_key", rng)
    if isinstance(key, Key | BorrowedKey):
        return key
    if isinstance(rng, np.random.Generator):
        return BorrowedKey(rng)
    if isinstance(rng, int | np.integer | list | tuple | np.ndarray | np.random.SeedSequence):
        return Key(rng)
    raise TypeError(
        "rng must be None, an int, a SeedSequence, a numbadist.Generator or a NumPy Generator, "
        f"got {type(rng).__name__}"
    )


DEFAULT_KEY = Key()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: DEFAULT_KEY.reseed(None))
