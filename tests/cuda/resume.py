"""A pytest plugin for asv_bench/on_gpu.py: run only what uses the GPU and has not passed yet.

Each result is written as it comes, since the run may be stopped before pytest's own summary.
"""

from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--results", type=Path, help="the folder of passed.txt and failures.log")


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Recorder(config.getoption("results")))


def pytest_sessionstart(session):
    from numbadist._engine import devices

    try:
        devices.runtime()
    except RuntimeError as error:  # the tests would pass on the stand-in instead
        raise pytest.UsageError(error) from None


def pytest_collection_modifyitems(config, items):
    done = set(getattr(config, "workerinput", {}).get("passed", ()))
    items[:] = [
        item
        for item in items
        if "gpu" in item.fixturenames
        and "stand_in" not in item.fixturenames
        and item.nodeid not in done
    ]
    items.sort(key=lambda item: bool(item.get_closest_marker("exhaustive")))


class Recorder:
    def __init__(self, folder):
        self.passed, self.failures = folder / "passed.txt", folder / "failures.log"
        self.passed.touch()
        self.done = self.passed.read_text().splitlines()

    def pytest_configure_node(self, node):
        """Every worker must collect the same tests, even one that replaces another later."""
        node.workerinput["passed"] = self.done

    def pytest_runtest_logreport(self, report):
        if report.failed:
            with self.failures.open("a") as file:
                print(report.nodeid, report.longreprtext, "", sep="\n", file=file)
        elif report.passed and report.when == "call":
            with self.passed.open("a") as file:
                print(report.nodeid, file=file)

    def pytest_sessionfinish(self, session):
        if self.done and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
