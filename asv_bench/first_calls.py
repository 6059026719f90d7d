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

from numbadist._engine.cpu import driver, native

COLD_TARGET, WARM_TARGET = 3.0, 0.1
SIZES = {"10 values": 10, "100,000 values": 10**5}


def timed(call):
    began = time.process_time()
    call()
    return time.process_time() - began


def in_a_fork(function, *args):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(function, args)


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


def survey(size):
    """(cold, warm) for each family and operation. Only series differ between the sizes."""
    found = {}
    for family in FAMILIES:
        x = in_a_fork(draws, family)
        for operation in OPERATIONS if size == 10 else ("cdf", "icdf"):
            given = {"sample": size, "icdf": np.linspace(0.01, 0.99, size)}
            argument = given.get(operation, np.resize(x, (size, *x.shape[1:])))
            with tempfile.TemporaryDirectory() as folder:
                times = [in_a_fork(first_call, family, operation, argument, folder) for _ in "cw"]
            if None not in times:
                found[f"{family}.{operation}"] = times
                print(family, operation, size, *(f"{t:.2f}" for t in times), flush=True)
    return found


def main():
    with tempfile.TemporaryDirectory() as numba.config.CACHE_DIR:
        numba.njit(lambda x: x + 1.0)(1.0)
        shared = timed(lambda: native.entry_of("drive", lambda: driver.drive))
    numba.config.CACHE_DIR = ""
    rows, surveys = [], {title: survey(size) for title, size in SIZES.items()}
    caches = ("cold", shared, COLD_TARGET), ("from the cache", 0.0, WARM_TARGET)
    for title, (i, (cache, extra, target)) in itertools.product(surveys, enumerate(caches)):
        seconds = {name: times[i] + extra for name, times in surveys[title].items()}
        slow = sorted((name for name in seconds if seconds[name] > target), key=seconds.get)
        figures = statistics.median(seconds.values()), max(seconds.values()), target
        misses = ", ".join(f"`{name}`" for name in reversed(slow))
        rows.append([f"{title}, {cache}", len(seconds), *(f"{t:.2f} s" for t in figures), misses])
    rewrite("first calls", table(["Call", "Cases", "Median", "Worst", "Target", "Missed by"], rows))


if __name__ == "__main__":
    main()
