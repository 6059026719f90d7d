"""Reduce 80 GB of normal draws on two workers of 1 GB each.

The draws are never stored: each chunk is made, reduced and dropped. Needs the extra `dask`, and a
POSIX system for the memory figure. An argument sets another number of draws.
"""

import resource
import sys
import time

import dask
from dask.distributed import Client, LocalCluster, progress

import numbadist as nd

CHUNK, SIGMAS = 5_000_000, 5.0


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main(draws):
    d = nd.Normal(0.0, 1.0)
    x = d.sample(draws, rng=0, chunks=CHUNK)
    total, grads = d.log_likelihood_and_grad(x)
    lazy = -total / draws, grads["loc"] / draws, (x > SIGMAS).sum()

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="1 GB",
        env={"NUMBA_NUM_THREADS": "1"},  # Dask shares out the cores
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its status pages take any port
    )
    with cluster, Client(cluster) as client:
        start = time.perf_counter()
        running = client.persist(lazy)
        progress(running)
        surprise, score, far = dask.compute(*running)
        seconds, peaks = time.perf_counter() - start, client.run(peak_megabytes)

    print(f"\nmean of -log_prob: {surprise:.7f} (the entropy is {d.entropy():.7f})")
    print(f"mean score in loc: {score:.7f} (its standard error is {draws**-0.5:.7f})")
    print(f"draws above {SIGMAS:g}: {far} ({draws * d.sf(SIGMAS):.1f} expected)")
    print(f"seconds: {seconds:.1f}")
    print(f"peak MB of a worker: {max(peaks.values()):.0f}")


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if len(sys.argv) > 1 else 10**10)
