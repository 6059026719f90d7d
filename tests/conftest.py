import contextlib

import pytest

import numbadist as nd

with contextlib.suppress(ImportError):  # the tests that run on a GPU need no Hypothesis
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "repeatable",
        derandomize=True,
        database=None,
        deadline=None,  # a first example may compile
        max_examples=25,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def _repeatable_defaults():
    threads = nd.get_num_threads()
    nd.seed(20240229)
    yield
    if nd.get_num_threads() != threads:
        nd.set_num_threads(threads)
