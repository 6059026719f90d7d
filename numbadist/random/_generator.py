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
    """A source of random arrays, with the methods and conventions of NumPy's `Generator`.

    Its draws differ from NumPy's for the same seed. Threads may share a generator, as no two calls
    ever use the same random bits. The samplers take three more keywords than NumPy's:

    - `dtype` is the type of the draws. By default, real draws have the precision of their
      parameters, and counts are int64.
    - `out` is an array to write the draws into. Its shape serves as `size` if that is not given.
    - `device` says where to make the draws, such as "cpu" or "cuda". The default is where the
      parameters are.

    Parameters
    ----------
    seed : int, sequence of int or SeedSequence, optional
        The seed. The default is fresh entropy from the operating system.

    Notes
    -----
    The raw bit stream never changes between releases, and
    `integers(2**64, size=n, dtype=np.uint64)` returns its words. It is defined as follows.

    A generator is a 128-bit key, `SeedSequence(seed).generate_state(2, uint64)`, and a count of its
    calls. The flat output of a call is cut into blocks of 4,096 elements, each with 32 lanes, and
    element i of a block belongs to lane i mod 32. Each lane is a xoroshiro128++ stream (Blackman
    and Vigna, 2021). Its initial state is the cipher Threefry-2x64-13 (Salmon et al., 2011) of the
    pair (call number, position) under the key. The position is one of these:

    - For a sampler's first, second or later source of noise, its top byte is 0, 1 and so on, and
      the rest is 32·block + lane.
    - For the stream on which a rejected draw is retried, its top byte is 255, and the rest is the
      index of the element. These are also the streams of `states` and `stream_key`.

    The cipher is a bijection, so no two streams of a generator start in the same state, and any
    block can be computed alone.

    Examples
    --------
    >>> import numbadist as nd
    >>> rng = nd.default_rng(0)
    >>> rng.normal(10.0, 2.0, size=(3, 4), dtype="float32").shape
    (3, 4)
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
        """The generator's state, as a small dict that can be written as JSON.

        Assign a saved state to repeat the draws that followed it. Every later release accepts it.
        """
        return self._key.state

    @state.setter
    def state(self, state: Mapping[str, Any]) -> None:
        self._key.state = state

    def spawn(self, n_children: int) -> list[Generator]:
        """Make independent child generators, such as one for each worker process.

        Parameters
        ----------
        n_children : int
            The number of children.

        Returns
        -------
        list of Generator
            The children. Making them does not change this generator's draws.
        """
        count = as_count(n_children, "n_children")
        np.empty((count, _BYTES_OF_A_GENERATOR), np.uint8)  # refuses an impossible number at once
        return [self._with_key(self._key.spawn()) for _ in range(count)]

    def states(self, n: int, *, device: Device = None) -> NDArray[np.void]:
        """Make independent random streams for compiled code, as in `d.sample(states[i])`.

        Parameters
        ----------
        n : int
            The number of streams.
        device : str, optional
            Where to put them. The default is the CPU.

        Returns
        -------
        array
            A NumPy array, or a Numba device array on a GPU, of n xoroshiro records with the fields
            `s0` and `s1`. Stream i depends on neither n nor the device, and it keeps its place from
            one kernel to the next.

        Notes
        -----
        In compiled code a stream also has these methods:

        - `state.random()` gives a float64 in [0, 1).
        - `state.integers(low, high)` gives an int64 from low to high - 1, with no bias. If that
          range is empty, or an end does not fit in int64, it gives the least int64.
        - `state.shuffle(a)` shuffles a 1-D array of numbers in place.
        - `state.resample(weights, out)` does systematic resampling into `out`, a separate 1-D array
          of int32 or int64. Invalid weights fill `out` with the least value of its type.
        """
        return make_states(as_count(n, "n"), self._key, backend_named(device or "cpu"))

    def stream_key(self) -> StreamKey:
        """Make a key from which `nd.stream` derives streams inside a kernel, with no array.

        Returns
        -------
        tuple
            A key that stands for the streams that `states` would have given in place of this call.
            So each key has streams of its own.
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
    """Make a `Generator`.

    Parameters
    ----------
    seed : int, sequence of int, SeedSequence or generator, optional
        The seed. The default is fresh entropy from the operating system. One of our generators is
        returned as it is, and a NumPy generator is advanced to seed a new one.

    Returns
    -------
    Generator
        The generator.
    """
    if isinstance(seed, Generator):
        return seed
    key = Key() if seed is None else key_of(seed)
    if isinstance(key, BorrowedKey):  # only a NumPy generator gives each call a fresh key
        key = Key(key.claim()[:2] if type(key) is BorrowedKey else key.claim(1))
    return Generator._with_key(key)
