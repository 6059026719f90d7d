"""Check and time numbadist on a GPU that is at hand only briefly.

    python asv_bench/on_gpu.py FOLDER [smoke] [benchmarks] [tests] [--minutes 9]

By default all three parts run, in that order. Each appends to its own log in FOLDER, a line at a
time, so that being stopped loses nothing. Tests that FOLDER/passed.txt lists are not run again.
It runs from the checkout, and needs numba-cuda, CuPy, torch and the packages of the test extra.
"""

import argparse
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SMOKE = (
    "test_cuda_parity.py::test_raw_bits[4097]",
    "test_cuda_parity.py::test_draws_and_densities_on_both_sides_of_each_switch[Normal-scale]",
    "test_cuda_parity.py::test_draws_and_densities_on_both_sides_of_each_switch[Poisson-rate]",
    "test_cuda_parity.py::test_broadcasting_strides_and_sums[-2-shapes1]",
    "test_cuda_parity.py::test_parameters_are_checked_and_copied_only_when_validated",
    "test_cuda_multivariate.py::test_work_goes_where_it_is_asked",
    "test_cuda_in_kernel.py::test_states_are_the_same_on_the_device",
    "test_cuda_card.py::test_torch_and_numba_arrays_are_used_where_they_lie",
    "test_cuda_card.py::test_torchs_stream_and_cupys_do_not_race",
    "test_cuda_card.py::test_a_new_thread_can_launch",
)
PARTS = ("smoke", "benchmarks", "tests")


def describe():
    """Name the card and the packages, and fail if no kernel can run."""
    from importlib.metadata import distributions

    import numbadist as nd

    wanted = ("numba", "numpy", "llvmlite", "cupy", "cuda", "nvidia", "torch")
    found = {f"{d.name} {d.version}" for d in distributions() if d.name.lower().startswith(wanted)}
    print(f"Python {sys.version.split()[0]}, {', '.join(sorted(found))}")
    draws = nd.Normal().sample(3, rng=0, device="cuda")

    import cupy

    card = cupy.cuda.runtime.getDeviceProperties(draws.device.id)["name"].decode()
    print(f"{card}, CUDA driver {cupy.cuda.runtime.driverGetVersion()}")
    print(f"It draws {draws.get()}, and the CPU {nd.Normal().sample(3, rng=0)}")


def pytest_on(folder, *chosen, most_workers):
    """Compiling takes most of the time, so the tests run as several processes."""
    workers = min(len(os.sched_getaffinity(0)), most_workers)
    options = ["-p", "tests.cuda.resume", "-v", "--no-header", "--tb=short", "--dist", "worksteal"]
    return ["-m", "pytest", *options, "-m", "", f"-n{workers}", f"--results={folder}", *chosen]


def commands(part, folder):
    if part == "smoke":
        chosen = [f"tests/cuda/{test}" for test in SMOKE]
        return [
            ["-c", "import on_gpu; on_gpu.describe()"],
            pytest_on(folder, *chosen, most_workers=len(SMOKE)),
        ]
    if part == "benchmarks":
        return [["asv_bench/gpu_throughput.py"], ["asv_bench/gpu_overhead.py"]]
    return [pytest_on(folder, "tests/cuda", most_workers=16)]


def run(arguments, log, seconds):
    """Run Python, with its output both shown and logged. Return whether it succeeded in time."""
    paths = [str(ROOT), str(ROOT / "asv_bench"), *filter(None, [os.environ.get("PYTHONPATH")])]
    child = subprocess.Popen(
        [sys.executable, *arguments],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,  # so that pytest's workers can be stopped with it
    )
    alarm = threading.Timer(seconds, os.killpg, (child.pid, signal.SIGKILL))
    alarm.start()
    try:
        for line in child.stdout:
            for target in (log, sys.stdout):
                print(line, end="", file=target, flush=True)
    except BaseException:
        os.killpg(child.pid, signal.SIGKILL)
        raise
    finally:
        alarm.cancel()
    return child.wait() == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where the results go")
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--minutes", type=float, default=9, help="when to stop, in all")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    (folder := given.folder.resolve()).mkdir(parents=True, exist_ok=True)
    deadline, passed = time.monotonic() + 60 * given.minutes, True
    for part in given.parts:
        began = time.monotonic()
        with (folder / f"{part}.log").open("a") as log:
            results = [run(c, log, deadline - time.monotonic()) for c in commands(part, folder)]
        verdict = "ran out of time" if time.monotonic() > deadline else "failed"
        verdict = "passed" if all(results) else verdict
        print(f"\n{part}: {verdict}, {time.monotonic() - began:.0f} s", flush=True)
        passed &= all(results)
    return passed


if __name__ == "__main__":
    sys.exit(not main())
