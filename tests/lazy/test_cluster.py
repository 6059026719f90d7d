"""Worker processes on loopback give what one process does, even if one of them is killed."""

import functools
import logging
import os
import re
import signal
from pathlib import Path
from unittest import mock

import dask
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster

import numbadist as nd
from tests.lazy.checks import deferred
from tests.processes import posix, python
from tests.wrapper_cases import mixture

pytestmark = posix
EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "ten_billion_draws.py"


@pytest.fixture(scope="module")
def client():
    with (
        mock.patch.dict(os.environ),  # Dask sets its workers' variables in this process too
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def _on_the_cluster(client, _one_thread):
    with dask.config.set(scheduler="dask.distributed"):
        yield


def _die_once(note, chunk, block_id):
    """The worker that first takes the middle chunk kills itself, and all that it holds is lost."""
    if block_id == (8,) and not note.exists():
        note.write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)
    return chunk


@pytest.mark.parametrize("fits", [False, pytest.param(True, marks=pytest.mark.exhaustive)])
def test_a_worker_is_killed_in_mid_run(client, tmp_path, fits):
    d, note = nd.Gamma(2.5, 4.0), tmp_path / "killed"
    x, safe = d.sample(2_200_000, rng=0), d.sample(2_200_000, rng=0, chunks=135_001)
    doomed = safe.map_blocks(functools.partial(_die_once, note), meta=x[:0])
    workers = set(client.run(os.getpid).values())
    if fits:
        fit = nd.Gamma.fit(doomed)
        assert fit.params == nd.Gamma.fit(safe).params
        assert fit.params == pytest.approx(nd.Gamma.fit(x).params, rel=1e-9)
    else:
        drawn, sums = dask.compute(doomed, d.log_likelihood_and_grad(doomed))
        assert drawn.tobytes() == x.tobytes()
        with dask.config.set(scheduler="synchronous"):
            assert (sums,) == dask.compute(d.log_likelihood_and_grad(safe))
        assert sums[0] == pytest.approx(d.log_likelihood(x), rel=1e-13)
    client.wait_for_workers(2, timeout=120)  # another takes its place
    assert int(note.read_text()) in workers - {os.getpid(), *client.run(os.getpid).values()}


@pytest.mark.exhaustive
@pytest.mark.usefixtures("small_slabs")
def test_each_kind_of_task_travels():
    ranked = mixture(nd.Normal(np.arange(5.0)) + 0, np.ones(5))
    shifted = nd.TransformedDistribution(nd.Normal(), nd.transforms.AffineTransform([0.0, 1.0], 2))
    vectors, large = nd.Dirichlet([[1.0, 2.0, 3.0]] * 2), nd.Poisson(np.linspace(1, 99, 20_011))
    for d, rows in (ranked, 9001), (shifted, 9001), (vectors, 9001), (large, 2):
        x = (lazy := deferred(d, 9001)).sample(rows, rng=0, chunks=4001)
        assert x.compute().tobytes() == d.sample(rows, rng=0).tobytes()
        assert lazy.log_likelihood(x).compute() == pytest.approx(d.log_likelihood(x.compute()))


@pytest.mark.exhaustive
@pytest.mark.usefixtures("small_slabs")
def test_thin_columns():
    x = nd.Normal().sample((9001, 7), rng=0, chunks=(-1, 1))
    assert (x.compute() == nd.Normal().sample((9001, 7), rng=0)).all()


@pytest.mark.exhaustive
def test_a_fit_and_its_errors_travel():
    x = nd.Normal(1.0, 2.0).sample(3000, rng=0, chunks=1100)
    fit = nd.Normal.fit(x, censoring=x > 3)
    assert fit.params == pytest.approx(nd.Normal.fit(x.compute(), censoring=x.compute() > 3).params)
    with pytest.raises(ValueError, match="x is outside the support"):
        nd.Gamma.fit(x)


@pytest.mark.exhaustive
def test_the_example():
    printed = python(EXAMPLE, "2e7")
    surprise, score, far, _, peak = map(float, re.findall(r"^[a-z].*: (\S+)", printed, re.M))
    x = nd.Normal().sample(20_000_000, rng=0)
    assert surprise == pytest.approx(-nd.Normal().log_likelihood(x) / x.size, abs=1e-7)
    assert score == pytest.approx(x.mean(), abs=1e-7)
    assert far == (x > 5).sum()
    assert peak < 1000
    assert "% Completed" in printed
