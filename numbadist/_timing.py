"""Time calls against each other on a noisy machine."""

from __future__ import annotations

import timeit
from collections.abc import Callable, Sequence

_BURST_SECONDS = 0.002


def race(calls: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Each call's best time in seconds. The calls take turns, so that noise meets them alike."""
    timers = [timeit.Timer(call) for call in calls]
    for timer in timers:
        timer.timeit(1)  # compiles
    bursts = [max(int(_BURST_SECONDS / timer.timeit(1)), 1) for timer in timers]
    laps = [
        [min(timer.repeat(2, burst)) / burst for timer, burst in zip(timers, bursts, strict=True)]
        for _ in range(rounds)
    ]
    return [min(times) for times in zip(*laps, strict=True)]
