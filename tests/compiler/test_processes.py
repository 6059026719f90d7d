"""Start-up, the disk cache, forks and signals, each in real processes."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest

import numbadist as nd
from tests.processes import COMPILING, posix, python, run

DRAW = f"""
    import numbadist as nd
    from numbadist._compiler import native
    {COMPILING}

    compiled, compile_function = [], native.compile_function
    native.compile_function = lambda *args: compiled.append(args) or compile_function(*args)
    print(nd.Uniform(0, 1).sample(rng=0), len(compiled))
"""


def draw(cache, first="", **options):
    """The value drawn, and how many functions had to be compiled."""
    value, compiled = run(dedent(first) + dedent(DRAW), NUMBA_CACHE_DIR=cache, **options).split()
    return float(value), int(compiled)


def test_the_tour_runs_outside_the_checkout(tmp_path):
    output = python("-m", "numbadist", "--size", "5000", cwd=tmp_path)
    assert "log_cdf(-149) = -2817.736604" in output
    assert output.splitlines()[-1].startswith("poisson(5.0)")


def test_import_loads_neither_scipy_modules_nor_cuda():
    loaded = run("import sys, numbadist as nd; nd.Gamma(2, 1).cdf(1); print(*sys.modules)").split()
    unwanted = (
        "scipy.stats",
        "scipy.special",
        "scipy.optimize",
        "numba.cuda",
        "cupy",
        "cuda.bindings",
    )
    assert not [name for name in loaded if name.startswith(unwanted)]


@pytest.mark.parametrize("processes", [2, pytest.param(8, marks=pytest.mark.exhaustive)])
def test_the_cache_is_shared_and_survives_damage(tmp_path, processes):
    expected = nd.Uniform(0, 1).sample(rng=0)
    with ThreadPoolExecutor(processes) as pool:
        cold = list(pool.map(draw, [tmp_path] * processes))
    assert {value for value, _ in cold} == {expected}
    assert max(compiled for _, compiled in cold) > 0
    assert draw(tmp_path) == (expected, 0)
    first, second, third, *_ = [path for path in sorted(tmp_path.rglob("*")) if path.is_file()]
    first.write_bytes(first.read_bytes()[:500])
    second.write_bytes(third.read_bytes())  # whole, but another kernel
    assert draw(tmp_path) == (expected, 2)
    assert draw(tmp_path) == (expected, 0)


def test_an_unusable_cache_costs_only_a_compile(tmp_path):
    (tmp_path / "file").touch()
    assert draw(tmp_path / "file" / "cache")[0] == nd.Uniform(0, 1).sample(rng=0)


@posix
@pytest.mark.exhaustive
def test_a_full_disk_costs_only_a_compile_and_leaves_no_stub(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"
    value, compiled = draw(tmp_path, limit, PYTHONDONTWRITEBYTECODE=1)
    assert (value, compiled > 0) == (nd.Uniform(0, 1).sample(rng=0), True)
    assert [len(list(folder.iterdir())) for folder in tmp_path.glob("*/*")] == [0]


@posix
@pytest.mark.exhaustive
@pytest.mark.parametrize("home", ["read-only", "none"])
def test_a_read_only_install_with_no_writable_home_works(tmp_path, home):
    """Permissions do not bind root, so an audit hook refuses each write as the system would."""
    sealed = f"""
        import os, pwd, sys

        def refuse_writes(event, args):
            if event == "os.mkdir" or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
                raise PermissionError(args[0])

        os.environ.pop("XDG_CACHE_HOME", None)
        if {home == "none"}:
            del os.environ["HOME"]
            pwd.getpwuid = {{}}.__getitem__
        else:
            sys.addaudithook(refuse_writes)
    """
    value, compiled = draw("", sealed, cwd=tmp_path, HOME=tmp_path)
    assert (value, compiled > 0) == (nd.Uniform(0, 1).sample(rng=0), True)
    assert not list(tmp_path.iterdir())


@pytest.mark.exhaustive
def test_a_process_that_outlives_an_upgrade_does_not_poison_the_cache(tmp_path):
    shutil.copytree(Path(nd.__file__).parent, tmp_path / "numbadist")
    upgrade = """
        import pathlib, numbadist
        callee = pathlib.Path("numbadist/_rng/xoroshiro.py")
        callee.write_text(callee.read_text("utf-8").replace("s1, 17)", "s1, 18)"), "utf-8")
    """
    old, _ = draw(tmp_path / "cache", upgrade, cwd=tmp_path)
    assert old == nd.Uniform(0, 1).sample(rng=0) != draw(tmp_path / "cache", cwd=tmp_path)[0]


@pytest.mark.exhaustive
def test_an_edit_to_any_source_file_invalidates_the_cache(tmp_path):
    package = shutil.copytree(Path(nd.__file__).parent, tmp_path / "numbadist")
    before, _ = draw(tmp_path / "cache", cwd=tmp_path)
    callee = package / "_rng" / "xoroshiro.py"
    callee.write_text(callee.read_text("utf-8").replace("s1, 17)", "s1, 18)"), "utf-8")
    assert draw(tmp_path / "cache", cwd=tmp_path)[0] != before


@pytest.mark.exhaustive
def test_a_cpu_without_simd_or_fma_agrees_even_with_bounds_checks():
    work = (
        "[nd.Gamma(0.7, 2).sample(99, rng=0)[-1], nd.Normal().cdf(-30),"
        " nd.Categorical([1, 3]).sample(9999, rng=0).sum()]"
    )
    script, generic = f"import numbadist as nd; print(*{work})", {"NUMBA_CPU_NAME": "generic"}
    printed = run(f"{COMPILING}; {script}", **generic, NUMBA_BOUNDSCHECK=1)
    assert run(script, **generic, NUMBA_DISABLE_JIT=1) == printed
    np.testing.assert_allclose(list(map(float, printed.split())), eval(work), rtol=1e-14)


def test_threads_follow_the_environment():
    assert run("import numbadist as nd; print(nd.get_num_threads())", NUMBA_NUM_THREADS=5) == "5"


@posix
def test_forked_children_neither_hang_nor_repeat_the_default_stream():
    script = """
        import multiprocessing, warnings
        import numbadist as nd

        def work(_):
            return nd.Gamma(2, 1).sample(2_000_000)[0]

        warnings.simplefilter("ignore", DeprecationWarning)  # Python's own, on forking threads
        nd.seed(0)
        nd.set_num_threads(2)
        work(0)
        with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
            print(len({*pool.map(work, range(4), chunksize=1), work(0)}))
    """
    assert run(script) == "5"


@posix
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_call_that_would_run_for_days(threads):
    script = f"""
        import os, signal, threading
        import numpy as np
        import numbadist as nd

        nd.set_num_threads({threads})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        d, ones = nd.Normal(), np.ones(10**6)
        before = d.log_likelihood(ones)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            d.log_likelihood(np.broadcast_to(1.0, 10**15))
        except KeyboardInterrupt:
            print(d.log_likelihood(ones) == before)
    """
    assert run(script) == "True"


@pytest.mark.parametrize(
    "program",
    [
        "import plugin",
        pytest.param(  # one thread compiles, and so imports the plugin that the other is still in
            f"import threading, time, numbadist as nd; {COMPILING}\n"
            "threading.Thread(target=__import__, args=['plugin']).start(); time.sleep(0.2)\n"
            "nd.Uniform(0, 1).sample()",
            marks=pytest.mark.exhaustive,
        ),
    ],
)
def test_a_numba_extension_may_call_us_while_it_is_imported(tmp_path, program):
    (tmp_path / "plugin-1.dist-info").mkdir()
    files = {
        "plugin-1.dist-info/METADATA": "Name: plugin\nVersion: 1",
        "plugin-1.dist-info/entry_points.txt": "[numba_extensions]\ninit = plugin:init",
        "plugin.py": f"import time, numbadist as nd; {COMPILING}\ninit = lambda: None\n"
        "time.sleep(1)\nprint(nd.Uniform(0, 1).sample(rng=0))",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    watchdog = "import faulthandler; faulthandler.dump_traceback_later(120, exit=True)\n"
    printed = run(watchdog + program, cwd=tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache")
    assert float(printed) == nd.Uniform(0, 1).sample(rng=0)


@pytest.mark.parametrize(
    "fault",
    ["1 / 0", pytest.param("'not IR'", marks=pytest.mark.exhaustive)],
)
def test_a_failed_lockstep_rewrite_costs_only_speed_and_one_warning(fault):
    script = f"""
        import warnings
        import numpy as np
        import numbadist as nd
        from numbadist._compiler import cache
        from numbadist._compiler import lanes

        load, cache.save = cache.load, lambda key, value: None
        cache.load = lambda key: None if "lockstep" in key else load(key)
        lanes.widened = lambda *arguments: {fault}
        d, x = nd.Gamma(2.5, 1.0), np.linspace(0.1, 9, 40_000)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            print(max(d.cdf(x)[-1], d.cdf(x)[-1]), end=" ")
            nd.Categorical(np.ones((40_000, 2))).entropy()
        print(*(w.category.__name__ for w in caught))
    """
    assert run(script) == f"{nd.Gamma(2.5, 1.0).cdf(9.0)} RuntimeWarning"
