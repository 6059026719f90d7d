"""Time 2^28 elements on a GPU beside torch and CuPy. Run: python asv_bench/gpu_throughput.py"""

import itertools
import sys
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks import gpu
from gpu_overhead import markdown

HEADER = ("Work", "Precision", *(f"{name}, ms" for name in gpu.LIBRARIES), "Python, µs", "Targets")
OVER_PEERS = {"Uniform": 1, "Normal": 1, "Gamma": 2, "Poisson": 2}
OVER_TORCH_DISTRIBUTIONS, SHARE_OF_FILL = 3, 0.8


def verdicts(work, times):
    targets = []
    if peers := [times[name] for name in ("torch", "cupy") if name in times]:
        targets.append(("peer", min(peers), OVER_PEERS.get(work, OVER_TORCH_DISTRIBUTIONS)))
    if work in ("Uniform", "Normal") and "fill" in times:
        targets.append(("fill", times["fill"], SHARE_OF_FILL))
    for name, theirs, target in targets:
        ratio = theirs / times["numbadist"]
        yield f"{ratio:.2f}× {name} ({'met' if ratio >= target else 'missed'}: {target}×)"


def compare(work, precision, size=gpu.N):
    contenders = {"numbadist": gpu.prepared("numbadist", work, precision, size)}
    for peer in gpu.libraries_for(work)[1:]:
        try:
            contenders[peer] = gpu.prepared(peer, work, precision, size)
        except Exception:  # a peer's failure should not cost the other figures
            traceback.print_exc()
    timings = gpu.best_timings(contenders)
    times = {name: timing.milliseconds for name, timing in timings.items()}
    cells = [f"{times[name]:.3f}" if name in times else "" for name in gpu.LIBRARIES]
    python = f"{timings['numbadist'].python_microseconds:.0f}"
    return work, precision, *cells, python, "; ".join(verdicts(work, times))


if __name__ == "__main__":
    rows = itertools.starmap(compare, itertools.product(gpu.WORK, gpu.PRECISIONS))
    for line in markdown(HEADER, rows):
        print(line, flush=True)
