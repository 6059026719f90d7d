"""Time the first call of each family's operations. Run: python asv_bench/first_calls.py

Each runs in a fork of a process that has warmed Numba and has only the kernel that all calls share,
whose own cold time is added. So it needs a system with `fork`.
"""

import itertools
import multiprocessing
import statistics
import tempfile
import time

import numba
import numpy as np
from benchmarks.families import OPERATIONS
from benchmarks.laws import FAMILIES, law
from report import rewrite, table

from numbadist._compiler import native
from numbadist._engine.cpu import driver

COLD_TARGET, WARM_TARGET = 3.0, 0.1
SURVEYS = {"10 values": (10, OPERATIONS), "Tails of 100,000": (10**5, ("cdf", "icdf"))}


def timed(call):
    began = time.process_time()
    call()
    return time.process_time() - began


def in_forks(function, tasks):
    with multiprocessing.get_context("fork").Pool(maxtasksperchild=1) as pool:
        return pool.starmap(function, tasks, chunksize=1)


def draws(family):
    return law(family).sample(10, rng=0)


def first_call(family, operation, x, folder):
    """The constructor and the call, less the time that the call takes when it is repeated."""
    numba.config.CACHE_DIR = folder

    def call():
        getattr(law(family), operation)(x)

    try:
        return timed(call) - timed(call)
    except NotImplementedError:
        return None


def survey(size, operations, points):
    """(cold, warm) for each operation of each family."""
    with tempfile.TemporaryDirectory() as root:
        tasks = {}
        for (family, x), operation in itertools.product(points.items(), operations):
            given = {"sample": size, "icdf": np.linspace(0.01, 0.99, size)}
            argument = given.get(operation, np.resize(x, (size, *x.shape[1:])))
            name = f"{family}.{operation}"
            tasks[name] = family, operation, argument, f"{root}/{name}"
        passes = [in_forks(first_call, tasks.values()) for _ in ("cold", "warm")]
    return {name: times for name, *times in zip(tasks, *passes, strict=True) if None not in times}


def main():
    with tempfile.TemporaryDirectory() as numba.config.CACHE_DIR:
        numba.njit(lambda x: x + 1.0)(1.0)
        shared = timed(lambda: native.entry_of("drive", lambda: driver.drive))
    numba.config.CACHE_DIR = ""
    points = dict(zip(FAMILIES, in_forks(draws, zip(FAMILIES)), strict=True))
    rows, surveys = [], {title: survey(*what, points) for title, what in SURVEYS.items()}
    caches = ("cold", shared, COLD_TARGET), ("from the cache", 0.0, WARM_TARGET)
    for title, (i, (cache, extra, target)) in itertools.product(surveys, enumerate(caches)):
        seconds = {name: times[i] + extra for name, times in surveys[title].items()}
        slow = sorted((name for name in seconds if seconds[name] > target), key=seconds.get)
        print(title, cache, *(f"{name} {seconds[name]:.2f}" for name in slow), sep="\n  ")
        figures = statistics.median(seconds.values()), max(seconds.values()), target
        cells = *(f"{t:.2f} s" for t in figures), len(slow), f"`{max(seconds, key=seconds.get)}`"
        rows.append([f"{title}, {cache}", len(seconds), *cells])
    heads = "Call", "Cases", "Median", "Worst", "Target", "Misses", "Slowest"
    rewrite("first calls", table(heads, rows))


if __name__ == "__main__":
    main()
