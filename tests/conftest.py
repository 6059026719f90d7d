import contextlib
import gc
import re

import pytest

import numbadist as nd
from tests import engines

# Numba makes millions of long-lived objects, and the default thresholds keep rescanning them.
gc.set_threshold(100_000, 50, 100)

with contextlib.suppress(ImportError):  # the tests that run on a GPU need no Hypothesis
    from hypothesis import HealthCheck, settings
    from hypothesis.internal.conjecture import providers

    # Hypothesis would also try the literals of whichever modules a worker happens to have imported.
    providers._get_local_constants = lambda: providers._local_constants
    settings.register_profile(
        "repeatable",
        derandomize=True,
        database=None,
        deadline=None,  # a first example may compile
        max_examples=25,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption("--engine", choices=engines.NAMES, default="cheaper", help=engines.__doc__)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under `--dist loadgroup` a family's tests share a worker, which compiles it just once."""
    for item in items:
        families = [word for word in re.findall(r"[A-Z]\w+", item.name) if word in nd.__all__]
        item.add_marker(pytest.mark.xdist_group(families[0] if families else item.path.stem))


@pytest.fixture(autouse=True)
def _repeatable_defaults():
    threads = nd.get_num_threads()
    nd.seed(20240229)
    yield
    if nd.get_num_threads() != threads:
        nd.set_num_threads(threads)


@pytest.fixture(autouse=True)
def _engine(request):
    marker = request.node.get_closest_marker("engine")
    name = marker.args[0] if marker else request.config.getoption("engine")
    # Some tests make thousands of small calls, and to interpret them all would take hours.
    with engines.using(name, every_call=bool(marker)):
        yield
