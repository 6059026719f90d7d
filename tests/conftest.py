import pytest
from hypothesis import HealthCheck, settings

import numbadist as nd

# A first example may compile, so there is no deadline.
settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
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
