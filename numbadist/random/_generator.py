"""The Generator class."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import numbadist._stored as _stored
from numbadist._engine.devices import Device, backend_named
from numbadist._registry import built_in
from numbadist._rng.keys import BorrowedKey, Key, RngLike, Seed, key_of
from numbadist.random._continuous import ContinuousMethods
from numbadist.random._discrete import DiscreteMethods
from numbadist.random._multivariate import MultivariateMethods
from numbadist.random._resampling import ResamplingMethods
from numbadist.random._sequences import SequenceMethods
from numbadist.random._shaped import ShapedMethods
from numbadist.random._source import as_count
from numbadist.random._states import StreamKey, make_states

_BYTES_OF_A_GENERATOR = 400


@built_in
class Generator(
    ContinuousMethods,
    DiscreteMethods,
    MultivariateMethods,
    ShapedMethods,
    SequenceMethods,
    ResamplingMethods,
):
    """A source of random arrays, with the methods and conventions of NumPy's Generator.

    Samplers also take `dtype`, `out` and `device`. Threads may share a generator: no two calls
    ever get the same stream. The draws are not NumPy's for the same seed.
    """

    __slots__ = ()

    def __init__(self, seed: Seed = None) -> None:
        self._key = Key(seed)

    @classmethod
    def _with_key(cls, key: Key) -> Self:
        self = cls.__new__(cls)
        self._key = key
        return self

    @property
    def state(self) -> dict[str, Any]:
        """A small, versioned, JSON-safe dict. Assign one to return to it."""
        return self._key.state

    @state.setter
    def state(self, state: Mapping[str, Any]) -> None:
        self._key.state = state

    def spawn(self, n_children: int) -> list[Generator]:
        """Independent child generators. Spawning does not change this one's draws."""
        count = as_count(n_children, "n_children")
        np.empty((count, _BYTES_OF_A_GENERATOR), np.uint8)  # refuses an impossible number at once
        return [self._with_key(self._key.spawn()) for _ in range(count)]

    def states(self, n: int, *, device: Device = None) -> NDArray[np.void]:
        """Independent streams for compiled code, as in `nd.Normal(0, 1).sample(states[i])`.

        The result is an array of n xoroshiro records (`s0`, `s1`): a NumPy array, or a Numba
        device array on a GPU. Stream i does not depend on n or on the device.
        """
        return make_states(as_count(n, "n"), self._key, backend_named(device or "cpu"))

    def stream_key(self) -> StreamKey:
        """A key for `nd.stream(key, i)`, which gives the streams of `states` with no array.

        It takes one call of this generator, as `states` does, so each key has streams of its own.
        """
        return StreamKey(*map(np.uint64, self._key.claim()[:3]))

    def to_numpy(self) -> np.random.Generator:
        """A NumPy generator, for libraries that accept no other kind, such as pandas and SciPy.

        It is seeded from this generator's next call, so a seeded program gets the same one on
        every run, and each use of this method gives a new, independent one. After that the two
        are separate: drawing from one does not advance the other.

        Returns
        -------
        numpy.random.Generator
            A generator whose bit generator is `PCG64`.

        Examples
        --------
        >>> first, again = Generator(0).to_numpy(), Generator(0).to_numpy()
        >>> first.random() == again.random()
        True
        """
        return np.random.Generator(np.random.PCG64(self._key.claim()[:3]))

    def __reduce__(self) -> tuple[Callable[..., object], tuple[Key]]:
        return _stored.load_generator, (self._key,)

    def __repr__(self) -> str:
        return "Generator(xoroshiro128++)"


def default_rng(seed: RngLike = None) -> Generator:
    """A generator from a seed, or from fresh entropy if there is none.

    A `Generator` is returned as it is. A NumPy generator is advanced to seed a new one.
    """
    if isinstance(seed, Generator):
        return seed
    key = Key() if seed is None else key_of(seed)
    if isinstance(key, BorrowedKey):  # only a NumPy generator gives each call a fresh key
        key = Key(key.claim()[:2] if type(key) is BorrowedKey else key.claim(1))
    return Generator._with_key(key)
