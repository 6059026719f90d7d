"""Ctrl-C, in real processes. A timer counts CPU time, so that a busy machine changes nothing."""

import pytest

from tests.processes import COMPILING, posix, run

pytestmark = posix

# Each is a function of a size, and the size at which it would run for far longer than is allowed.
SLOW_CALLS = {
    "Categorical": (  # a few long rows, each scanned for each draw
        "nd.Categorical(logits=np.broadcast_to(np.zeros(10**6), (n, 10**6)), validate_args=False)"
        ".entropy()",
        4000,
    ),
    "shuffle": ("nd.default_rng(0).permutation(n)", 10**8),
    "NoncentralChi2": ("nd.NoncentralChi2(3.0, 1e5).icdf(np.full(n, 1e-200))", 10**6),
    "BetaBinomial": (  # quick elements first, which must not set the pace of the rest
        "nd.BetaBinomial(0.3, 7.0, 10**12).icdf(np.where(np.arange(n) < n // 2, np.nan, 0.3))",
        10**6,
    ),
    "Dirichlet": ("nd.Dirichlet([1.0, 2.0]).log_likelihood(np.broadcast_to(0.5, (n, 2)))", 10**15),
    "Truncated": (
        "nd.Truncated(nd.Normal(), 0.0).log_likelihood(np.broadcast_to(0.5, n))",
        10**15,
    ),
}
INTERRUPT = f"""
        import signal, time
        import numpy as np
        import numbadist as nd
        {COMPILING}

        def seconds_to_stop(call, after):
            signal.signal(signal.SIGPROF, signal.default_int_handler)
            due = time.process_time() + after
            signal.setitimer(signal.ITIMER_PROF, after)
            try:
                call()
            except KeyboardInterrupt:
                return time.process_time() - due
"""


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[pytest.mark.exhaustive] * (n != "Categorical")) for n in SLOW_CALLS],
)
def test_ctrl_c_stops_slow_work_and_the_library_works_afterwards(name):
    call, size = SLOW_CALLS[name]
    script = f"""{INTERRUPT}
        call = lambda n: {call}
        before = call(2)
        for threads in (1, 2):
            nd.set_num_threads(threads)
            print(seconds_to_stop(lambda: call({size}), 0.7) / threads)
            np.testing.assert_array_equal(call(2), before)
    """
    assert max(map(float, run(script).split())) < 1.0


@pytest.mark.exhaustive
def test_ctrl_c_at_any_stage_of_a_first_compile_does_no_harm(tmp_path):
    script = f"""{INTERRUPT}
        call = lambda: nd.Gamma(2.0, 1.0).sample(rng=0)
        waits = list(iter(lambda: seconds_to_stop(call, 0.03), None))
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(len(waits), max(waits), call())
    """
    count, longest, value = run(script, NUMBA_CACHE_DIR=tmp_path).split()
    assert int(count) > 3
    assert float(longest) < 1.0
    assert value == run("import numbadist as nd; print(nd.Gamma(2.0, 1.0).sample(rng=0))")
