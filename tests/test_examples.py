"""The examples, and every Python block in the README and the docs, run."""

import contextlib
import doctest
import io
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import numbadist as nd
from tests.processes import python

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "docs" / "examples"
BLOCK = re.compile(r"^```python\n(.*?)^```(?:\n\n```text\n(.*?)^```)?", re.M | re.S)
"""A block of Python, and its output if the page shows that."""
RUN_ELSEWHERE = "gpu.md", "bridges.md"  # by tests/cuda and tests/bridges
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if BLOCK.search(page.read_text("utf-8")) and page.name not in RUN_ELSEWHERE
]


def printed_numbers(example, *arguments):
    output = python(EXAMPLES / example, *arguments, NUMBA_NUM_THREADS=2)
    return [float(line.split(": ")[1]) for line in output.splitlines()]


def run_page(page):
    namespace = {}
    for code, shown in BLOCK.findall(page.read_text("utf-8")):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, namespace)
        assert not shown or printed.getvalue() == shown


def test_the_particle_filter_repeats_and_matches_kalman():
    one_thread, two_threads, kalman = printed_numbers("particle_filter.py")
    assert one_thread == two_threads
    assert one_thread == pytest.approx(kalman, abs=0.15)


def test_the_option_price_matches_merton():
    estimate, error, merton = printed_numbers("jump_diffusion.py")
    assert abs(estimate - merton) < 4 * error < 0.08


@pytest.mark.exhaustive
def test_hmc_matches_quadrature():
    numbers = printed_numbers("hmc.py")
    for estimate, error, exact in numbers[:3], numbers[3:]:
        assert abs(estimate - exact) < 4 * error < 0.15


def test_the_survival_regression_recovers_its_coefficients():
    example = runpy.run_path(EXAMPLES / "survival_regression.py", run_name="__main__")
    fit = example["fit"]
    for key, truth in (
        ("scale", example["COEFFICIENTS"]),
        ("concentration", example["CONCENTRATION"]),
    ):
        assert np.all(abs(fit.params[key] - truth) < 3 * fit.stderr[key])


@pytest.mark.exhaustive
def test_the_return_levels_cover_the_truth(tmp_path):
    (coverage,) = printed_numbers("return_levels.py", tmp_path / "levels.png")
    assert 0.92 < coverage < 0.97
    assert (tmp_path / "levels.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.exhaustive
def test_the_signal_s_yield_is_recovered():
    example = runpy.run_path(EXAMPLES / "signal_and_background.py", run_name="__main__")
    assert abs(example["found"] - example["SIGNAL"]) < 3 * example["error"]
    assert 1.2 < example["error"] / example["SIGNAL"] ** 0.5 < 3  # the background adds to it


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_in_the_docs(page):
    from matplotlib import pyplot  # here, as the GPU tests import this module without it

    pyplot.switch_backend("agg")
    try:
        run_page(page)
    finally:
        pyplot.close("all")


def test_every_block_is_python_that_is_run_or_a_shell_command():
    for page in ROOT / "README.md", *ROOT.glob("docs/**/*.md"):
        openings = re.findall(r"^.*(?:```|~~~).*$", page.read_text("utf-8"), re.M)[::2]
        assert set(openings) <= {"```python", "```sh", "```bash", "```text"}, page
        assert "```python" not in openings or page in PAGES or page.name in RUN_ELSEWHERE, page


@pytest.mark.parametrize(
    "name",
    [
        *("Distribution", "FitResult", "Linear", "Parameter", "fit", "from_scipy", "gradcheck"),
        *("kl_divergence", "grad_kl_divergence", "register_kl"),
    ],
)
def test_the_examples_in_a_docstring_and_in_those_of_its_members(name):
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(getattr(nd, name), globs={}):
        runner.run(example)
    failed, attempted = runner.summarize(verbose=False)
    assert attempted > failed == 0
