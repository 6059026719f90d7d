"""CUDA kernels beside torch, CuPy and the card's fill rate, timed with device events."""

import itertools

import numbadist as nd

N = 2**28
WORK = ("Uniform", "Normal", "Gamma", "Poisson", "Normal.log_prob", "Gamma.log_prob")
PRECISIONS = ("float32", "float64")
LIBRARIES = ("numbadist", "torch", "cupy", "fill")


def calls(work, precision):
    """Each library's way to do the work, allocation included. Importing a peer may fail."""
    import cupy
    import torch

    dtype, rng = getattr(torch, precision), cupy.random.default_rng(0)
    ours = {
        "Uniform": nd.Uniform(0, 1),
        "Normal": nd.Normal(),
        "Gamma": nd.Gamma(2.5, 1),
        "Poisson": nd.Poisson(5),
    }

    def tensor(value):
        return torch.tensor(value, dtype=dtype, device="cuda")

    if work.endswith("log_prob"):
        d, x = ours[work.split(".")[0]], cupy.full(N, 0.7, precision)
        family = getattr(torch.distributions, type(d).__name__)
        peer, values = (
            family(*(tensor(float(p)) for p in d.params.values()), validate_args=False),
            torch.as_tensor(x, device="cuda"),
        )
        return {"numbadist": lambda: d.log_prob(x), "torch": lambda: peer.log_prob(values)}

    shapes, rates = tensor(2.5).expand(N), tensor(5.0).expand(N)
    by_torch, by_cupy = {
        "Uniform": (
            lambda: torch.rand(N, dtype=dtype, device="cuda"),
            lambda: rng.random(N, precision),
        ),
        "Normal": (
            lambda: torch.randn(N, dtype=dtype, device="cuda"),
            lambda: rng.standard_normal(N, precision),
        ),
        "Gamma": (
            lambda: torch._standard_gamma(shapes),
            lambda: rng.standard_gamma(2.5, N, precision),
        ),
        "Poisson": (lambda: torch.poisson(rates), lambda: rng.poisson(5.0, N)),
    }[work]
    return {
        "numbadist": lambda: ours[work].sample(N, dtype=precision, device="cuda"),
        "torch": by_torch,
        "cupy": by_cupy,
        "fill": lambda: torch.ones(N, dtype=dtype, device="cuda"),
    }


def best_milliseconds(contenders, rounds=5):
    """The calls take turns, on the default stream. The first round compiles, and is dropped."""
    import cupy

    times = {name: [] for name in contenders}
    for _, (name, call) in itertools.product(range(1 + rounds), contenders.items()):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        call()
        end.record()
        end.synchronize()
        times[name].append(cupy.cuda.get_elapsed_time(start, end))
    return {name: min(laps[1:]) for name, laps in times.items()}


class Gpu:
    params = (WORK, PRECISIONS, LIBRARIES)
    param_names = ("work", "precision", "library")
    unit = "ms"

    def setup(self, work, precision, library):
        try:
            nd.Normal(device="cuda")
            self.call = calls(work, precision)[library]
        except (RuntimeError, ImportError, KeyError) as reason:
            raise NotImplementedError from reason  # asv's word for "skip"

    def track_kernel(self, work, precision, library):
        return best_milliseconds({library: self.call})[library]
