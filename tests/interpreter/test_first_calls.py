"""What a new process compiles, and when."""

import os
import time
from textwrap import dedent

import pytest

from numbadist._compiler import cache, notice
from numbadist._engine.cpu import earning
from tests.processes import COMPILING, run

PREAMBLE = """
import hashlib, numpy as np, numbadist as nd
from numbadist._compiler import native
from numbadist._engine.cpu import earning

earning.MOST_SECONDS = 1e9  # so that a slow machine makes no difference
"""
NOTEBOOK = """
d, x = nd.Gamma(2.5, 1.0), np.linspace(0, 9, 200)
results = [
    d.sample(1000, rng=0), d.prob(x), d.sf(3.0), d.icdf([0.1, 0.9]),
    nd.default_rng(0).normal(1.0, 2.0), nd.Poisson(30.0).sample(100, rng=0),
    nd.Truncated(d, 1, 4).log_prob(x), nd.Dirichlet([1, 2, 3]).sample(9, rng=0),
    *nd.Weibull.fit(x[1:]).params.values(),
]
print(hashlib.sha256(b"".join(r.tobytes() for r in results)).hexdigest(), len(native._loaded))
"""


def test_a_first_notebook_compiles_nothing(tmp_path):
    assert run(PREAMBLE + NOTEBOOK, NUMBA_CACHE_DIR=tmp_path).endswith(" 0")


@pytest.mark.exhaustive
def test_a_notebook_gives_the_same_bits_once_it_is_compiled_or_cached():
    plain, _ = run(PREAMBLE + NOTEBOOK, NUMBA_DISABLE_JIT=1).split()
    compiled = run(PREAMBLE + COMPILING + NOTEBOOK).split()
    assert compiled[0] == plain
    assert int(compiled[1]) > 20
    cached = run(PREAMBLE + NOTEBOOK).split()
    assert cached[0] == plain
    assert int(cached[1]) > 20


def test_nothing_is_compiled_with_the_jit_disabled():
    script = """
        d = nd.Normal(np.zeros(3), 1.0)
        for _ in range(100):
            nd.Normal(d.loc, 2.0).log_prob(0.5)
        print(d.log_likelihood(d.sample(30_000, rng=0)).hex(), len(native._loaded))
    """
    total, loaded = run(PREAMBLE + dedent(script), NUMBA_DISABLE_JIT=1).split()
    assert loaded == "0"
    assert run(PREAMBLE + dedent(script)).split()[0] == total


class TestEarning:
    @pytest.fixture(autouse=True)
    def _engine(self):
        """The library's own rules, in place of the tests'."""

    @pytest.mark.parametrize(("is_running", "calls"), [(False, 64), (True, 16)])
    def test_a_loop_earns_a_kernel(self, is_running, calls, monkeypatch):
        monkeypatch.setattr(earning, "is_running", lambda: is_running)
        account = earning.Account()
        earned = [account.has_earned(10) for _ in range(100)]
        assert earned == [False] * calls + [True] * (100 - calls)

    def test_so_does_a_large_call_or_a_slow_one(self):
        assert earning.Account().has_earned(earning.MOST_ELEMENTS + 1)
        slow = earning.Account()
        slow.seconds = earning.MOST_SECONDS
        assert slow.has_earned(1)

    def test_so_does_a_step_of_large_calls(self):
        account, earned = earning.Account(), []
        for _ in range(4):
            earned.append(account.has_earned(8))
            earning.Account.large_calls += 1
        assert earned == [False, False, False, True]


@pytest.mark.parametrize(("interactive", "told"), [(True, 1), (False, 0)])
def test_a_long_wait_is_explained_once_and_only_to_a_person(interactive, told, monkeypatch, capsys):
    monkeypatch.setattr(notice, "_told", notice.threading.Event())
    monkeypatch.setattr(notice, "_ended", -float("inf"))
    if interactive:
        monkeypatch.setattr("sys.ps1", ">>> ", raising=False)
    monkeypatch.setattr(notice, "PATIENCE", 1e6)
    with notice.announced_if_long():
        pass
    assert not capsys.readouterr().err
    monkeypatch.setattr(notice, "PATIENCE", 0)
    for _ in range(2):
        with notice.announced_if_long():
            for thread in notice.threading.enumerate():
                if isinstance(thread, notice.threading.Timer):
                    thread.join()
    assert capsys.readouterr().err.count("numbadist is compiling") == told


def test_the_folders_of_idle_releases_are_removed(tmp_path, monkeypatch):
    def folder(name, written, read):
        (path := tmp_path / name).mkdir()
        (path / "kernel").touch()
        written, read = (time.time() - days * 86400 for days in (written, read))
        os.utime(path / "kernel", (read, written))
        os.utime(path, (read, written))
        return path

    own, _ = folder("a" * 20, 40, 40), folder("b" * 20, 31, 31)
    kept = [own, folder("c" * 20, 29, 29), folder("d" * 20, 90, 1), folder("notes", 90, 90)]
    monkeypatch.setattr(cache, "_folder", lambda: own)
    assert cache.load("anything") is None
    assert sorted(tmp_path.iterdir()) == kept
    assert own.stat().st_mtime > time.time() - 86400
