"""A short tour: draw, score, differentiate, and race NumPy. Run: python -m numbadist"""

import argparse
from functools import partial

import numpy as np

import numbadist as nd
from numbadist._timing import race


def _tour(size: int) -> None:
    d = nd.Normal(1.0, 2.0)
    x = d.sample(size, rng=0)
    total, grads = d.log_likelihood_and_grad(x)
    print(f"d = {d}")
    print(f"draw           {size:,} values with mean {x.mean():.4f} and deviation {x.std():.4f}")
    print(f"score          log-likelihood {total:,.1f}; log_cdf(-149) = {d.log_cdf(-149.0):.6f}")
    print(f"differentiate  d/dloc = {grads['loc']:.3f}, d/dscale = {grads['scale']:.3f}")


def _race_numpy(size: int) -> None:
    ours, theirs = nd.default_rng(0), np.random.default_rng(0)
    laws = [
        ("uniform", (1.0, 2.0)),
        ("normal", (1.0, 2.0)),
        ("gamma", (2.5, 1.0)),
        ("poisson", (5.0,)),
    ]
    nd.set_num_threads(1)
    print(f"\n{'ns per draw, one thread':26}{'numbadist':>10}{'NumPy':>8}{'speed-up':>10}")
    for name, params in laws:
        calls = [partial(getattr(rng, name), *params, size) for rng in (ours, theirs)]
        fast, slow = (seconds / size * 1e9 for seconds in race(calls, rounds=10))
        label = f"{name}({', '.join(map(str, params))})"
        print(f"{label:26}{fast:10.2f}{slow:8.2f}{slow / fast:9.1f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m numbadist", description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="values per draw")
    parser.add_argument("--version", action="version", version=nd.__version__)
    size = parser.parse_args().size
    if size < 1:
        parser.error("--size must be at least 1")
    print(
        f"numbadist {nd.__version__}. A first run compiles its kernels, and caches them.\n",
        flush=True,
    )
    _tour(size)
    _race_numpy(size)


if __name__ == "__main__":
    main()
