"""Python's time for a small call on a GPU, as a multiple of CuPy's for `x + x`.

    python asv_bench/gpu_overhead.py [--mock]

With --mock no GPU is needed: CuPy runs on a driver that does nothing, and so adds to neither time.
"""

import functools
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import numbadist as nd

ROWS, COLUMNS = 64, 32
LAWS = {
    "Normal": (0.5, 2.0),
    "Uniform": (0.0, 4.0),
    "Gamma": (2.5, 2.0),
    "Bernoulli": (0.3,),
    "Poisson": (5.0,),
    "Binomial": (20, 0.3),
    "Categorical": ([0.2, 0.3, 0.5],),
}
HEADER = ("Law", "Parameters", "Precision", "x + x, µs", "sample", "log_prob", "new law, log_prob")


def microseconds(calls, rounds=15, repeats=50):
    """The least time to queue each call, as they take turns. Each turn finds the GPU idle."""
    import cupy

    best = [np.inf] * len(calls)
    for _ in range(rounds):
        for i, call in enumerate(calls):
            cupy.cuda.runtime.deviceSynchronize()
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            best[i] = min(best[i], 1e6 * (time.perf_counter() - start) / repeats)
    return best


def compare(name, arrays, dtype, move):
    import cupy

    family, params = getattr(nd, name), LAWS[name]
    if arrays:
        params = [
            np.full((COLUMNS, *np.shape(p)), p, dtype if type(p) is not int else int)
            for p in params
        ]
    law, shape = move(family(*params)), ROWS if arrays else (ROWS, COLUMNS)
    x = cupy.asarray(np.ones((ROWS, COLUMNS), dtype))
    params = [p if np.isscalar(p) else cupy.asarray(p) for p in params]
    unit, *ours = microseconds(
        [
            lambda: x + x,
            functools.partial(law.sample, shape, dtype=dtype if law.has_rsample else None),
            lambda: law.log_prob(x),
            lambda: family(*params, validate_args=False).log_prob(x),
        ]
    )
    ratios = (f"{own / unit:.1f}×" for own in ours)
    return name, "arrays" if arrays else "numbers", dtype, f"{unit:.1f}", *ratios


def rows(move=lambda law: law.to("cuda")):
    for name in LAWS:
        for arrays in (False, True):
            for dtype in ("float32", "float64"):
                yield compare(name, arrays, dtype, move)


def markdown(header, rows):
    yield f"| {' | '.join(header)} |\n|{'---|' * len(header)}"
    for row in rows:
        yield f"| {' | '.join(row)} |"


if __name__ == "__main__":
    results = rows()
    if "--mock" in sys.argv:
        from tests.cuda import mock_driver

        mock_driver.install(for_timing=True)
        results = rows(mock_driver.moved_to_gpu)
    for line in markdown(HEADER, results):
        print(line, flush=True)
