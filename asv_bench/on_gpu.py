"""On a GPU: run the CUDA tests, then the benchmarks. Run: python asv_bench/on_gpu.py

It needs numba-cuda, CuPy, torch and pytest, and runs from the checkout with nothing installed.
"""

import itertools
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from benchmarks import gpu  # noqa: E402

import numbadist as nd  # noqa: E402
from tests.cases import CASES  # noqa: E402

# Compiling takes most of the time, so the tests run as several processes.
BY_CASE = "(test_every_method or switch or copies_keep)"
BOTH = ("test_cuda_parity.py", "test_cuda_in_kernel.py")
SHARDS = [
    *((BOTH, f"{BY_CASE} and ({' or '.join(c.name for c in CASES[i::12])})") for i in range(12)),
    (BOTH, f"not {BY_CASE}"),
    (("test_cuda_multivariate.py",), "not compiles"),
    (("test_cuda_wrappers.py", "test_cuda_runtime.py"), ""),
]


def run_tests():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        "-m",
        "exhaustive or not exhaustive",
    ]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    shards = [
        subprocess.Popen(
            [*command, *(f"tests/cuda/{file}" for file in files), "-k", chosen],
            cwd=ROOT,
            env=environment,
        )
        for files, chosen in SHARDS
    ]
    return [shard.wait() for shard in shards] == [0] * len(shards)


def verdicts(work, times):
    ours, faster = times["numbadist"], min(times["torch"], times.get("cupy", times["torch"]))
    targets = [
        ("peer", faster / ours, {"Uniform": 1, "Normal": 1, "Gamma": 2, "Poisson": 2}.get(work, 3))
    ]
    if work in ("Uniform", "Normal"):
        targets.append(("fill", times["fill"] / ours, 0.8))
    return "; ".join(
        f"{ratio:.2f}× {name} ({'met' if ratio >= target else 'missed'}: {target}×)"
        for name, ratio, target in targets
    )


def run_benchmarks():
    import cupy

    card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(f"\n{card}, 2^28 elements, milliseconds\n")
    print(f"| Work | Precision | {' | '.join(gpu.LIBRARIES)} | Targets |\n|{'---|' * 7}")
    for work, precision in itertools.product(gpu.WORK, gpu.PRECISIONS):
        times = gpu.best_milliseconds(gpu.calls(work, precision))
        cells = [f"{times[name]:.2f}" if name in times else "" for name in gpu.LIBRARIES]
        print(
            f"| {work} | {precision} | {' | '.join(cells)} | {verdicts(work, times)} |", flush=True
        )


if __name__ == "__main__":
    try:
        nd.Normal(device="cuda")
    except RuntimeError as error:
        sys.exit(str(error))
    passed = run_tests()
    run_benchmarks()
    sys.exit(not passed)
