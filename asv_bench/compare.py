"""Print numbadist's speed beside its peers. Run: python asv_bench/compare.py [WORD ...]

With words, only the rows whose name or file contains one are run.
"""

import argparse
import statistics

from benchmarks import (
    arrays,
    continuous,
    counts,
    divergences,
    fits,
    gradients,
    in_kernel,
    multivariate,
    ratios,
    wrappers,
)
from benchmarks.startup import cold_and_warm_seconds

import numbadist as nd
from numbadist._timing import race

GROUPS = [arrays, continuous, ratios, counts, multivariate, wrappers]
GROUPS += [gradients, divergences, fits, in_kernel]


def verdict(ratio, target):
    return "" if target is None else f"{target:.2f}×" + ("" if ratio >= target else ", missed")


def print_row(name, ours, peer, unit, target):
    times, ratio = f"{ours:,.2f} {unit} | {peer:,.2f} {unit}", peer / ours
    print(f"| {name} | {times} | {ratio:.2f}× | {verdict(ratio, target)} |", flush=True)


def main(words, rounds):
    def wanted(name):
        return not words or any(word in name for word in words)

    print("| Work | numbadist | Peer | Speed-up | Target |\n|---|--:|--:|--:|--:|")
    for group in GROUPS:
        speedups = {}
        for name, (ours, peer, target, size) in group.races().items():
            if wanted(f"{group.__name__} {name}"):
                nd.set_num_threads(1)
                times = [seconds / size * 1e9 for seconds in race([ours, peer], rounds)]
                print_row(name, *times, "ns", target)
                speedups[name] = times[1] / times[0]
        for ending, target in getattr(group, "MEAN_TARGETS", {}).items():
            if rows := [ratio for name, ratio in speedups.items() if name.endswith(ending)]:
                mean = statistics.geometric_mean(rows)
                print(f"| Geometric mean of {ending} | | | {mean:.2f}× | {verdict(mean, target)} |")
    if wanted("Import and first draw"):
        runs = [[cold_and_warm_seconds(who) for who in ("numbadist", "peer")] for _ in range(3)]
        for i, (cache, target) in enumerate([("cold", 1 / 5), ("warm", 1 / 1.5)]):
            times = [min(run[who][i] for run in runs) for who in range(2)]
            print_row(f"Import and first draw, {cache}", *times, "s", target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--rounds", type=int, default=25, help="turns that each side takes")
    main(**vars(parser.parse_args()))
