"""Time the first call of each family's operations. Run: python asv_bench/first_calls.py

Each runs in a fork of a process that has warmed Numba and has only the kernel that all calls share.
That kernel's own cold time is added to a call that compiles. It needs a system with `fork`.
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
from report import rewrite, shown_time, table

from numbadist._compiler import native
from numbadist._engine.cpu import driver, earning

SURVEYS = {"10 values": 10, "10,000 values": 10**4}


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
    """The constructor and the call."""
    numba.config.CACHE_DIR = folder

    def call():
        getattr(law(family), operation)(x)

    try:
        return timed(call)
    except NotImplementedError:
        return None


def survey(size, points):
    """(cold, warm) for each operation of each family."""
    with tempfile.TemporaryDirectory() as root:
        tasks = {}
        for (family, x), operation in itertools.product(points.items(), OPERATIONS):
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
    rows, surveys = [], {title: survey(size, points) for title, size in SURVEYS.items()}
    for title, (i, cache) in itertools.product(surveys, enumerate(["first run", "later runs"])):
        extra = shared if i == 0 and SURVEYS[title] > earning.MOST_ELEMENTS else 0.0
        seconds = {name: times[i] + extra for name, times in surveys[title].items()}
        figures = statistics.median(seconds.values()), max(seconds.values())
        cells = *map(shown_time, figures), f"`{max(seconds, key=seconds.get)}`"
        rows.append([f"{title}, {cache}", len(seconds), *cells])
    rewrite("first calls", table(["Call", "Cases", "Median", "Worst", "Slowest"], rows))


if __name__ == "__main__":
    main()
