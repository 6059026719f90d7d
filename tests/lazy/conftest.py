import dask
import pytest

from numbadist._lazy import slabs


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def small_slabs(monkeypatch):
    """So that a small draw is cut as a huge one is."""
    monkeypatch.setattr(slabs, "FEWEST", 1000)
    monkeypatch.setattr(slabs, "USUAL", 3000)
