"""Time calls against each other on a noisy machine."""

from __future__ import annotations

import timeit
from collections.abc import Callable, Sequence

_BURST_SECONDS = 0.002
_WARMING_CALLS, _WARMING_SECONDS = 70, 0.6


def warm_up(call: Callable[[], object]) -> None:
    """Repeat a call until it has earned its kernels, as it would in a loop."""
    timer, times = timeit.Timer(call), []
    for count in range(_WARMING_CALLS):
        times.append(timer.timeit(1))
        if count * min(times) > _WARMING_SECONDS:  # the least is one that did not compile
            break


def race(calls: Sequence[Callable[[], object]], rounds: int, patience: float = 60.0) -> list[float]:
    """Each call's best time in seconds. The calls take turns, so that noise meets them alike.

    Slow calls get only the rounds that fit in `patience` seconds, after one each.
    """
    timers = [timeit.Timer(call) for call in calls]
    for call in calls:
        warm_up(call)
    first = [timer.timeit(1) for timer in timers]
    bursts = [max(int(_BURST_SECONDS / seconds), 1) for seconds in first]
    laps = [
        [min(timer.repeat(2, burst)) / burst for timer, burst in zip(timers, bursts, strict=True)]
        for _ in range(min(rounds, int(patience / (2 * sum(first)))))
    ]
    return [min(times) for times in zip(first, *laps, strict=True)]
