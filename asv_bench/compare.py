"""Race numbadist against its peers. Run: python asv_bench/compare.py [GROUP ...] [--only WORD]

The groups from `peers` need the `bench` extra. `report.py` puts the results into the manual.
"""

import argparse
import importlib
import json

from benchmarks.common import Race
from benchmarks.startup import SCRIPTS, cold_and_warm_seconds
from report import RESULTS, Result, saved

import numbadist as nd
from numbadist._timing import race

GROUPS = {
    **dict.fromkeys(("models", "layouts", "calls"), "peers"),
    **dict.fromkeys(("catalogue", "shapes", "bridges"), "benchmarks"),
    **dict.fromkeys(("samplers", "regimes", "densities", "tails"), "peers"),
    **dict.fromkeys(
        ("arrays", "multivariate", "wrappers", "compositions", "in_kernel"), "benchmarks"
    ),
    **dict.fromkeys(
        ("gradients", "divergences", "fits", "fitted_models", "defined", "startup"), "benchmarks"
    ),
}


def run(key, entry, rounds):
    work = entry if isinstance(entry, Race) else entry()
    peers = work.peer if isinstance(work.peer, dict) else {"": work.peer}
    nd.set_num_threads(work.threads)
    ours, *theirs = race([work.ours, *peers.values()], rounds, work.patience)
    best, peer = min(zip(theirs, peers, strict=True))
    row, column = (key, "") if isinstance(key, str) else key
    times = ours / work.size, best / (work.peer_size or work.size)
    result = Result(row, column, *times, peer)
    if work.target and result.ratio < work.target:
        print(f"The next row misses its target of {work.target:.3g}×.")
    return result


def start_ups():
    runs = [[cold_and_warm_seconds(script) for script in SCRIPTS.values()] for _ in range(3)]
    for i, cache in enumerate(["on an empty cache", "run again"]):
        times = [min(run[who][i] for run in runs) for who in range(2)]
        yield Result(f"A notebook of 19 small calls, {cache}", "", *times, "SciPy")


def results_of(module, only, rounds):
    if not hasattr(module, "races"):
        return start_ups()
    return (run(key, entry, rounds) for key, entry in module.races().items() if only in str(key))


def main(groups, only, rounds):
    for group in groups or GROUPS:
        module, results = importlib.import_module(f"{GROUPS[group]}.{group}"), []
        for result in results_of(module, only, rounds):
            print(f"{group}: {result}", flush=True)
            results.append(result)
        if not only:
            RESULTS.parent.mkdir(exist_ok=True)
            RESULTS.write_text(json.dumps(saved() | {group: results}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=", ".join(GROUPS))
    parser.add_argument("--only", default="", help="just the rows with this word, and save nothing")
    parser.add_argument("--rounds", type=int, default=15, help="the most turns that a side takes")
    main(**vars(parser.parse_args()))
