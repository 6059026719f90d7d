"""Threads, forks, spawned workers and interpreter exit."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import numbadist as nd
from numbadist._engine.cpu import threads
from tests.processes import COMPILING, posix, python, run


class Refusing(nd.Transform):
    domain = codomain = nd.constraints.real

    def _call(self, x):
        raise ArithmeticError


@pytest.fixture
def eager_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("eager_switches")
@pytest.mark.parametrize("make", [nd.default_rng, np.random.default_rng])
def test_eight_threads_never_share_a_draw_though_some_calls_fail(make):
    rng, start = make(0), threading.Barrier(8)
    d = nd.Uniform(0.0, 1.0)
    failing = nd.TransformedDistribution(d, Refusing())

    def work(_):
        start.wait()
        for _ in range(200):
            with pytest.raises(ArithmeticError):
                failing.sample(rng=rng)
            yield d.sample(rng=rng)

    with ThreadPoolExecutor(8) as pool:
        draws = [x for part in pool.map(lambda i: list(work(i)), range(8)) for x in part]
    assert len({*draws, *(d.sample(rng=rng) for _ in range(100))}) == 1700


@pytest.mark.parametrize("make", [nd.default_rng, np.random.default_rng])
@pytest.mark.parametrize("method", ["sample", "rsample_vjp"])
def test_a_transform_that_raises_leaves_the_generator_as_it_was(make, method):
    class Differentiable(Refusing):
        def _vjp(self, x, y, upstream):
            return upstream

    inner = nd.Independent(nd.TransformedDistribution(nd.Normal([0, 1]), Differentiable()), 1)
    rng, twin = make(0), make(0)
    with pytest.raises(ArithmeticError):
        getattr(inner, method)(3, rng=rng)
    assert getattr(rng, "state", None) == getattr(twin, "state", None)
    assert [nd.Normal().sample(rng=rng) for _ in "ab"] == [
        nd.Normal().sample(rng=twin) for _ in "ab"
    ]


def test_an_error_on_a_helper_thread_stops_the_call(monkeypatch):
    monkeypatch.setattr(threads, "_WORTH_A_THREAD_SECONDS", 1e-12)
    nd.set_num_threads(2)

    def work(piece, start, stop):
        if threading.current_thread().name.startswith("numbadist"):
            raise ArithmeticError

    with pytest.raises(ArithmeticError):  # the caller's own piece would take years
        threads.share(work, [0, 2**61, 2**62, 2**63], grain=1)


@posix
def test_a_fork_while_another_thread_compiles_does_not_hang():
    script = f"""
        import os, signal, threading, time, warnings
        import numpy as np
        import numbadist as nd
        from numbadist._compiler import cache
        {COMPILING}

        warnings.simplefilter("ignore", DeprecationWarning)  # Python's own, on forking threads
        load, inside = cache.load, threading.Event()
        cache.load = lambda key: inside.set() or time.sleep(0.2) or load(key)
        draw = lambda: nd.Censored(nd.Normal(), 0.0).log_prob(0.0)
        threading.Thread(target=draw).start()
        inside.wait()
        cache.load = load
        if os.fork() == 0:
            signal.alarm(300)
            os._exit(int(not np.isclose(draw(), np.log(0.5))))
        print(os.wait()[1])
    """
    assert run(script) == "0"


@pytest.mark.exhaustive
def test_spawned_workers_have_streams_of_their_own_and_exit_cleanly(tmp_path):
    (script := tmp_path / "main.py").write_text(
        "import multiprocessing, operator\n"
        "import numbadist as nd\n"
        "if __name__ == '__main__':\n"
        "    nd.seed(0)\n"
        "    laws = [nd.Normal(), nd.Normal(), *[nd.Normal(rng=7)] * 2]\n"
        "    draw = operator.methodcaller('sample', 10**6)\n"
        "    with multiprocessing.get_context('spawn').Pool(2, maxtasksperchild=1) as pool:\n"
        "        print(*[x[0] for x in pool.map(draw, laws, 1)], draw(laws[0])[0])\n"
        "        pool.close()\n"
        "        pool.join()\n"
    )
    first, second, seeded, again, parents = map(float, python(script).split())
    assert len({first, second, parents}) == 3
    assert seeded == again == nd.Normal(rng=7).sample(10**6)[0]


def test_exit_is_clean_with_a_draw_in_a_handler_and_a_daemon_at_work():
    script = """
        import atexit, os, threading, time
        import numpy as np
        import numbadist as nd

        nd.set_num_threads(2)
        atexit.register(lambda: print(nd.Uniform(0.0, 1.0).sample(10**6, rng=0).size))
        d = nd.Normal()
        d.log_likelihood(np.ones(9000))
        watchdog = threading.Timer(200, os._exit, [1])
        watchdog.daemon = True
        watchdog.start()
        endless = np.broadcast_to(1.0, 10**15)
        threading.Thread(target=d.log_likelihood, args=[endless], daemon=True).start()
        time.sleep(0.2)
    """
    assert run(script) == "1000000"
