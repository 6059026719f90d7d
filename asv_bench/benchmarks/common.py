"""A piece of work beside its peer, and the asv benchmark that times a set of them."""

from collections.abc import Callable
from typing import NamedTuple

import numbadist as nd

N = 1_000_000


class Race(NamedTuple):
    ours: Callable[[], object]
    peer: Callable[[], object]
    target: float | None = None
    """The least acceptable ratio of the peer's time to ours."""
    size: int = N


def on_threads(count, call):
    def run():
        if nd.get_num_threads() != count:
            nd.set_num_threads(count)
        return call()

    return run


def suite(name, races):
    """`races()` returns a dict of Race."""

    class Suite:
        params = (list(races()), ["numbadist", "peer"])
        param_names = ("work", "library")

        def setup(self, work, library):
            nd.set_num_threads(1)
            race = races()[work]
            self.call = race.ours if library == "numbadist" else race.peer
            self.call()

        def time_call(self, work, library):
            self.call()

    Suite.__name__ = name
    return Suite
