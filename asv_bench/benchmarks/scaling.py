"""Time and memory from 1e7 to 1e8 elements, and how long Ctrl-C takes to stop a call.

`python -m benchmarks.scaling`, in asv_bench, prints both tables.
"""

import signal
import time
import tracemalloc

import numpy as np

import numbadist as nd

SIZES = [10**7, 10**8]


def ones(*shape):
    return np.broadcast_to(1.0, shape)


# Each takes a number of elements.
WORK = {
    "Normal.sample": lambda n: nd.Normal(1.0, 2.0).sample(n),
    "Gamma.sample": lambda n: nd.Gamma(2.5, 1.0).sample(n),
    "Poisson.sample": lambda n: nd.Poisson(5.0).sample(n),
    "Normal.log_prob": lambda n: nd.Normal(1.0, 2.0).log_prob(ones(n)),
    "Normal.log_likelihood": lambda n: nd.Normal(1.0, 2.0).log_likelihood(ones(n)),
    "Dirichlet.sample": lambda n: nd.Dirichlet([1.0, 2.0, 3.0, 4.0]).sample(n // 4),
    "Censored.sample": lambda n: nd.Censored(nd.Normal(1.0, 2.0), 0.0).sample(n),
}
# Each runs for many seconds when `long` is 1, and only compiles when it is 0.
SLOW = {
    "Normal.log_likelihood": lambda long: nd.Normal(1.0, 2.0).log_likelihood(ones(10**15 * long)),
    "Gamma.sample": lambda long: nd.Gamma(2.5, 1.0).sample(10 ** (9 * long), dtype=np.float32),
    "permutation": lambda long: nd.random.permutation(10 ** (8 * long)),
    "Categorical.entropy": lambda long: nd.Categorical(
        logits=np.broadcast_to(np.zeros(10**6), (4000 * long, 10**6)), validate_args=False
    ).entropy(),
    "NoncentralChi2.icdf": lambda long: nd.NoncentralChi2(3.0, 1e5).icdf(
        np.full(10**6 * long, 1e-200)
    ),
    "BetaBinomial.icdf": lambda long: nd.BetaBinomial(0.3, 7.0, 10**12).icdf(
        np.full(10**6 * long, 0.3)
    ),
}


class Scaling:
    params = (list(WORK), SIZES)
    param_names = ("work", "size")
    timeout = 300

    def setup(self, work, size):
        nd.set_num_threads(1)
        WORK[work](10**5)

    def track_nanoseconds_each(self, work, size):
        times = []
        for _ in range(2):
            began = time.process_time()
            WORK[work](size)
            times.append(time.process_time() - began)
        return 1e9 * min(times) / size

    def track_spare_megabytes(self, work, size):
        tracemalloc.start()
        result = WORK[work](size)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return (peak - result.nbytes) / 1e6

    track_nanoseconds_each.unit = "ns"
    track_spare_megabytes.unit = "MB"


class Interrupt:
    params = (list(SLOW),)
    param_names = ("work",)
    unit = "seconds"

    def setup(self, work):
        if not hasattr(signal, "setitimer"):
            raise NotImplementedError
        nd.set_num_threads(1)
        SLOW[work](0)

    def track_time_to_stop(self, work):
        """The worst of three tries, in CPU time."""
        before, waits = signal.signal(signal.SIGPROF, signal.default_int_handler), []
        for after in (0.11, 0.37, 0.83):
            due = time.process_time() + after
            signal.setitimer(signal.ITIMER_PROF, after)
            try:
                SLOW[work](1)
            except KeyboardInterrupt:
                waits.append(time.process_time() - due)
            else:
                raise RuntimeError(f"{work} ended before the signal")
        signal.signal(signal.SIGPROF, before)
        return max(waits)


if __name__ == "__main__":
    scaling, interrupt = Scaling(), Interrupt()
    for work in WORK:
        scaling.setup(work, None)
        times = [f"{scaling.track_nanoseconds_each(work, size):.1f} ns" for size in SIZES]
        spare = [f"{scaling.track_spare_megabytes(work, size):.2f} MB" for size in SIZES]
        print(f"| `{work}` |", " | ".join(times + spare), "|", flush=True)
    for work in SLOW:
        interrupt.setup(work)
        print(f"| `{work}` | {interrupt.track_time_to_stop(work):.2f} s |", flush=True)
