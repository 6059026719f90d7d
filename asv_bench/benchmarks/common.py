"""A piece of work beside its peers, and the asv benchmark that times a set of them."""

from collections.abc import Callable
from typing import NamedTuple

import numbadist as nd
from numbadist._timing import warm_up

N = 1_000_000
ALL_THREADS = nd.get_num_threads()

Call = Callable[[], object]


class Race(NamedTuple):
    ours: Call
    peer: Call | dict[str, Call]
    """Of several, by name, the fastest counts."""
    target: float | None = None
    """The least acceptable ratio of the peer's time to ours. `compare.py` says if it is missed."""
    size: int = N
    peer_size: int | None = None
    """A peer that is too slow for the whole work does a part of it."""
    threads: int = 1
    patience: float = 1.0
    """Seconds for all of its rounds."""


def on_threads(count, call):
    def run():
        if nd.get_num_threads() != count:
            nd.set_num_threads(count)
        return call()

    return run


def suite(name, races):
    """`races()` returns a dict of Race or of their makers, which is empty without the peers."""

    titles = {key if isinstance(key, str) else ": ".join(key): key for key in races()}
    if not titles:
        return None  # asv refuses a benchmark with no cases

    class Suite:
        params = (list(titles), ["numbadist", "peer"])
        param_names = ("work", "library")

        def setup(self, work, library):
            race = races()[titles[work]]
            race = race if isinstance(race, Race) else race()
            nd.set_num_threads(race.threads)
            self.call = race.ours if library == "numbadist" else race.peer
            warm_up(self.call)

        def time_call(self, work, library):
            self.call()

    Suite.__name__ = name
    return Suite
