"""A generator's key and counters, and what the `rng=` argument may be."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from numbadist import _stored
from numbadist._rng.layout import Call

Seed: TypeAlias = "int | np.integer | Sequence[int] | np.ndarray | np.random.SeedSequence | None"

_ALGORITHM = "xoroshiro128++"
_STATE_VERSION = 1


class Keyed(Protocol):
    """What `numbadist.Generator` is to the layers below it."""

    _key: Key


RngLike: TypeAlias = "Seed | Keyed | Key | BorrowedKey | np.random.Generator"


class Key:
    """128 secret bits, and counts of the calls and children that have used them.

    There is no lock, which a fork could catch held: `next` on a counter is one atomic step, and
    a new state replaces the whole tuple at once.
    """

    __slots__ = ("_parts",)

    def __init__(self, seed: Seed = None) -> None:
        self.reseed(seed)

    def reseed(self, seed: Seed) -> None:
        if not isinstance(seed, np.random.SeedSequence):
            try:
                seed = np.random.SeedSequence(seed)
            except (TypeError, ValueError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"a seed must be one or more integers ≥ 0, got {seed!r}") from None
        k0, k1 = seed.generate_state(2, np.uint64).tolist()
        self._parts = k0, k1, itertools.count(), itertools.count()

    def claim(self) -> Call:
        """Reserve streams that no other call will get."""
        k0, k1, calls, _ = self._parts
        return k0, k1, next(calls), 0

    def spawn(self) -> Key:
        k0, k1, _, children = self._parts
        words = [k0 % 2**32, k0 >> 32, k1 % 2**32, k1 >> 32]
        return Key(np.random.SeedSequence(words, spawn_key=(next(children),)))

    @property
    def state(self) -> dict[str, Any]:
        k0, k1, calls, children = self._parts
        return {
            "version": _STATE_VERSION,
            "bit_generator": _ALGORITHM,
            "key": f"{k0:016x}{k1:016x}",
            "calls": _peek(calls),
            "children": _peek(children),
        }

    @state.setter
    def state(self, state: Mapping[str, Any]) -> None:
        if not isinstance(state, Mapping):
            raise TypeError(f"a state must be a dict, got {type(state).__name__}")
        if state.get("bit_generator") != _ALGORITHM:
            raise ValueError(f"not a numbadist state: its bit_generator must be {_ALGORITHM!r}")
        _stored.require_version("generator state", state.get("version"), _STATE_VERSION)
        key, counts = state.get("key"), [state.get(name) for name in ("calls", "children")]
        if not (isinstance(key, str) and re.fullmatch("[0-9a-f]{32}", key)):
            raise ValueError(f"a state's key must be 32 hexadecimal digits, got {key!r}")
        calls, children = (itertools.count(_checked_count(count)) for count in counts)
        self._parts = int(key[:16], 16), int(key[16:], 16), calls, children

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy must follow the default generator of its own process, not freeze this one's.
        return _stored.load_key, (None if self is DEFAULT_KEY else self.state,)


def _peek(counter: itertools.count[int]) -> int:
    """A counter's next value. Its repr, "count(7)", is the only way to read it in place."""
    return int(repr(counter).removeprefix("count(").removesuffix(")"))


def _checked_count(count: Any) -> int:
    if type(count) is not int or not 0 <= count < 2**63:
        raise ValueError(f"a state's calls and children must be integers ≥ 0, got {count!r}")
    return count


class BorrowedKey:
    """Takes a fresh key from a NumPy generator for each call, which advances that generator."""

    def __init__(self, generator: np.random.Generator) -> None:
        self.generator = generator

    def claim(self) -> Call:
        k0, k1 = self.generator.integers(2**64, size=2, dtype=np.uint64).tolist()
        return k0, k1, 0, 0

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.load_key, (self.generator,)


AnyKey: TypeAlias = Key | BorrowedKey


def key_of(rng: Any) -> AnyKey:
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
