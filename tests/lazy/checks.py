"""What the tests of lazy arrays share."""

import contextlib

import dask
import dask.array as da
import numpy as np

import numbadist as nd
from numbadist._core import nested


def _refuse_to_compute(*arguments, **options):
    raise AssertionError("something was computed")


def nothing_computed():
    return dask.config.set(scheduler=_refuse_to_compute)


def deferred(d, chunks=2):
    """The same law with its arrays, to any depth, as Dask arrays."""

    def lazy(value):
        if isinstance(value, nd.Distribution | nested.Node):
            given = value._given()
            return value._copy({k: lazy(v) for k, v in given.items()}) if given else value
        if isinstance(value, list):
            return [lazy(item) for item in value]
        return da.from_array(value, chunks) if isinstance(value, np.ndarray) else value

    return lazy(d)


def assert_same_draws(d, shape, chunks, lazy=None, **options):
    """Bit for bit, in the chunks that were asked for, and with the generator in the same state."""
    first, second = nd.default_rng(5), nd.default_rng(5)
    expected = np.asarray(d.sample(shape, rng=first, **options))
    with nothing_computed():
        drawn = (lazy or d).sample(shape, rng=second, chunks=chunks, **options)
    assert first.state == second.state
    assert (drawn.shape, drawn.dtype) == (expected.shape, expected.dtype)
    if chunks is not None:
        assert drawn.chunks == da.empty(drawn.shape, dtype=drawn.dtype, chunks=chunks).chunks
    assert np.asarray(drawn.compute()).tobytes() == expected.tobytes()


def assert_agrees(function, eager, lazy, rtol=1e-12):
    """A function of lazy arguments gives lazy arrays of the same values, or the same refusal."""
    try:
        expected = function(*eager)
    except NotImplementedError:
        with contextlib.suppress(NotImplementedError):
            dask.compute(function(*lazy))
            raise AssertionError("the lazy call was not refused") from None
        return
    with nothing_computed():
        result = function(*lazy)
    _compare(result, dask.compute(result)[0], expected, rtol)


def _compare(lazy, computed, expected, rtol):
    if isinstance(expected, dict):
        assert list(lazy) == list(expected)
        lazy, computed, expected = (tuple(each.values()) for each in (lazy, computed, expected))
    if isinstance(expected, tuple):
        for parts in zip(lazy, computed, expected, strict=True):
            _compare(*parts, rtol)
        return
    assert isinstance(lazy, da.Array)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(computed, expected, rtol, rtol, strict=True)
