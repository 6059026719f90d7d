"""Print numbadist's speed beside its peers. Run: python asv_bench/compare.py [WORD ...]

With words, only the rows whose names contain one are run.
"""

import sys

from benchmarks import arrays, in_kernel
from benchmarks.startup import cold_and_warm_seconds

import numbadist as nd
from numbadist._timing import race

ROUNDS = 25


def print_row(name, ours, peer, unit, target):
    verdict = (
        "" if target is None else f"{target:.2f}×" + ("" if peer / ours >= target else ", missed")
    )
    print(
        f"| {name} | {ours:,.2f} {unit} | {peer:,.2f} {unit} | {peer / ours:.2f}× | {verdict} |",
        flush=True,
    )


def main(words):
    def wanted(name):
        return not words or any(word in name for word in words)

    print("| Work | numbadist | Peer | Speed-up | Target |\n|---|--:|--:|--:|--:|")
    for name, (ours, peer, target, size) in (arrays.races() | in_kernel.races()).items():
        if wanted(name):
            nd.set_num_threads(1)
            times = [seconds / size * 1e9 for seconds in race([ours, peer], ROUNDS)]
            print_row(name, *times, "ns", target)
    if wanted("Import and first draw"):
        runs = [[cold_and_warm_seconds(who) for who in ("numbadist", "peer")] for _ in range(3)]
        for i, (cache, target) in enumerate([("cold", 1 / 5), ("warm", 1 / 1.5)]):
            times = [min(run[who][i] for run in runs) for who in range(2)]
            print_row(f"Import and first draw, {cache}", *times, "s", target)


if __name__ == "__main__":
    main(sys.argv[1:])
