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
    # After a slow call the threads of BLAS spin on for a while, so a quick one has to outlast them.
    repeats = [int(min(max(max(first) / (2 * seconds), 2), 8)) for seconds in first]
    turns = list(
        zip(timers, repeats if max(first) > 0.2 else [2] * len(first), bursts, strict=True)
    )
    laps = [
        [min(timer.repeat(repeat, burst)) / burst for timer, repeat, burst in turns]
        for _ in range(min(rounds, int(patience / (2 * sum(first)))))
    ]
    return [min(times) for times in zip(first, *laps, strict=True)]
