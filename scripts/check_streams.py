"""Long statistical checks, which stay out of CI. docs/reliability.md has the results.

python scripts/check_streams.py STREAM [--all]   feeds one arrangement of raw words to dieharder
python scripts/check_streams.py tails            counts far draws among a billion
"""

import argparse
import collections
import contextlib
import itertools
import subprocess

import numba
import numpy as np
from scipy import stats

import numbadist as nd
from numbadist._rng.layout import LANES
from numbadist._rng.xoroshiro import step

# Marsaglia's Diehard tests, less the one that dieharder marks "do not use", and those from NIST.
QUICK_TESTS = [*range(14), 15, 16, 100, 101, 102]
LEVELS = 10.0 ** -np.arange(1, 10)


def raw(rng, size):
    return rng.integers(2**64, size=size, dtype=np.uint64)


def output():
    """Long calls, in the order in which users get the words."""
    rng = nd.default_rng(0)
    while True:
        yield raw(rng, 2**16)


def calls():
    """The first word of each lane, from one small call after another."""
    rng = nd.default_rng(0)
    while True:
        yield raw(rng, LANES)


def seeds():
    """The same words of the first call of seeds 0, 1, 2, …"""
    for seed in itertools.count():
        yield raw(nd.default_rng(seed), LANES)


def children():
    """The same words of the first call of each spawned child."""
    parent = nd.default_rng(0)
    while True:
        yield from (raw(child, LANES) for child in parent.spawn(256))


@numba.njit
def _first_words(records):
    words = np.empty((2, records.size), np.uint64)
    for i in range(records.size):
        words[0, i], s0, s1 = step(records[i].s0, records[i].s1)
        words[1, i] = step(s0, s1)[0]
    return words


def states():
    """The first word of each stream of `states(n)`, and then the second of each."""
    rng = nd.default_rng(0)
    while True:
        yield _first_words(rng.states(4096))


def dieharder(words, options):
    """The lines of results from one run, which takes what it needs of `words`."""
    command = ["dieharder", "-g", "200", "-k", "2", "-Y", "1", *options]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=2**16
    ) as run:
        with contextlib.suppress(BrokenPipeError), run.stdin:
            for chunk in words:
                run.stdin.write(chunk)
        lines = run.stdout.read().decode().splitlines()
    return [[cell.strip() for cell in line.split("|")] for line in lines if line.count("|") == 5][
        1:
    ]


def check_words(words, everything):
    """A weak result is retried with more samples, and the last round of each test counts."""
    verdicts = collections.Counter()
    for options in [["-a"]] if everything else [["-d", str(test)] for test in QUICK_TESTS]:
        for _, rows in itertools.groupby(dieharder(words, options), lambda row: row[0]):
            rows = list(rows)
            most = {row[1]: row[3] for row in rows}
            for row in (row for row in rows if row[3] == most[row[1]]):
                print(*row, sep="\t", flush=True)
                verdicts[row[-1]] += 1
    print(dict(verdicts))


def check_tails(rounds=100, size=10**7):
    """Counts between far quantiles, which are SciPy's, against the multinomial law."""
    laws = {"Normal": (nd.Normal(), stats.norm())}
    laws |= {f"Gamma({a})": (nd.Gamma(a, 1.0), stats.gamma(a)) for a in (0.5, 2.5, 100.0)}
    for (name, (d, law)), dtype in itertools.product(laws.items(), (np.float64, np.float32)):
        rng, x = nd.default_rng(0), np.empty(size, dtype)
        edges, counts = np.concatenate([law.ppf(LEVELS[:1:-1]), law.isf(LEVELS[2:])]), 0
        for _ in range(rounds):
            d.sample(rng=rng, out=x)
            far = x[(x < law.ppf(0.002)) | (x > law.isf(0.002))]
            counts += np.histogram(far, [-np.inf, *edges, np.inf])[0]
        shares = -np.diff(LEVELS[2:], append=0)
        counts, shares = np.delete(counts, shares.size), np.concatenate([shares[::-1], shares])
        least = min(
            stats.binomtest(k, rounds * size, p).pvalue for k, p in zip(counts, shares, strict=True)
        )
        print(
            name,
            dtype.__name__,
            counts.tolist(),
            f"least of {counts.size} p-values: {least:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    streams = {stream.__name__: stream for stream in (output, calls, seeds, children, states)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=[*streams, "tails"])
    parser.add_argument("--all", action="store_true", help="run dieharder's whole battery")
    given = parser.parse_args()
    nd.set_num_threads(1)
    if given.what == "tails":
        check_tails()
    else:
        check_words(streams[given.what](), given.all)
