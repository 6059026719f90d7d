"""CUDA kernels beside torch, CuPy and the card's fill rate, timed with device events."""

import functools
import time
from typing import NamedTuple

import numpy as np

import numbadist as nd

N = 2**28
COLUMNS = 1024
DRAWS = ("Uniform", "Normal", "Gamma", "Poisson")
WORK = (*DRAWS, "Normal.log_prob", "Normal.log_prob_by_column", "Gamma.log_prob")
PRECISIONS = ("float32", "float64")
LIBRARIES = ("numbadist", "torch", "cupy", "fill")
PARAMETERS = {"Uniform": (0.0, 1.0), "Normal": (0.0, 1.0), "Gamma": (2.5, 1.0), "Poisson": (5.0,)}


class Timing(NamedTuple):
    milliseconds: float
    """The device's time for one call."""
    python_microseconds: float
    """The host's time to queue it."""


def _parameters(work, precision):
    name, _, method = work.partition(".")
    shape = (COLUMNS,) if method.endswith("by_column") else ()
    return name, [np.full(shape, p, precision) for p in PARAMETERS[name]]


def _values(precision, size):
    import cupy

    return cupy.full((size // COLUMNS, COLUMNS), 0.7, precision)


def _numbadist(work, precision, size):
    name, params = _parameters(work, precision)
    d = getattr(nd, name)(*params).to("cuda")
    if work in DRAWS:
        return functools.partial(d.sample, size, dtype=precision)
    return functools.partial(d.log_prob, _values(precision, size))


def _torch(work, precision, size):
    import torch

    name, params = _parameters(work, precision)
    params = [torch.as_tensor(p, device="cuda") for p in params]
    if work not in DRAWS:
        d = getattr(torch.distributions, name)(*params, validate_args=False)
        return functools.partial(d.log_prob, torch.from_dlpack(_values(precision, size)))
    first, like = params[0].expand(size), {"dtype": params[0].dtype, "device": params[0].device}
    return {
        "Uniform": lambda: torch.rand(size, **like),
        "Normal": lambda: torch.randn(size, **like),
        "Gamma": lambda: torch._standard_gamma(first),
        "Poisson": lambda: torch.poisson(first),
    }[work]


def _cupy(work, precision, size):
    import cupy

    rng, first = cupy.random.default_rng(0), PARAMETERS[work][0]
    return {
        "Uniform": lambda: rng.random(size, precision),
        "Normal": lambda: rng.standard_normal(size, precision),
        "Gamma": lambda: rng.standard_gamma(first, size, precision),
        "Poisson": lambda: rng.poisson(first, size),
    }[work]


def _fill(work, precision, size):
    import torch

    return lambda: torch.ones(size, dtype=getattr(torch, precision), device="cuda")


def libraries_for(work):
    return LIBRARIES if work in DRAWS else LIBRARIES[:2]


def prepared(library, work, precision, size=N):
    """A library's way to do the work, allocation included. It has been run once, to compile."""
    makers = {"numbadist": _numbadist, "torch": _torch, "cupy": _cupy, "fill": _fill}
    (call := makers[library](work, precision, size))()
    return call


def _lap(call, queued):
    import cupy

    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    call()  # the device is busy with this while the others are queued, so it never waits for Python
    start.record()
    began = time.perf_counter()
    for _ in range(queued):
        call()
    seconds = time.perf_counter() - began
    end.record()
    end.synchronize()
    return cupy.cuda.get_elapsed_time(start, end) / queued, 1e6 * seconds / queued


def best_timings(contenders, rounds=3, queued=5):
    """The calls take turns on the default stream, with several queued between two events."""
    laps = [[_lap(call, queued) for call in contenders.values()] for _ in range(rounds)]
    best = np.min(laps, axis=0).tolist()
    return {name: Timing(*times) for name, times in zip(contenders, best, strict=True)}


class Gpu:
    params = (WORK, PRECISIONS, LIBRARIES)
    param_names = ("work", "precision", "library")
    unit = "ms"

    def setup(self, work, precision, library):
        if library not in libraries_for(work):
            raise NotImplementedError  # asv's word for "skip"
        try:
            nd.Normal(device="cuda")
            self.call = prepared(library, work, precision)
        except (RuntimeError, ImportError) as reason:
            raise NotImplementedError from reason

    def track_kernel(self, work, precision, library):
        return best_timings({library: self.call})[library].milliseconds
