"""Strategies for awkward arguments, each beside the plain array that it stands for."""

import contextlib
import warnings
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.testing import assert_allclose

HUGE = np.finfo(float).max
ODD_FLOATS = [np.nan, np.inf, -np.inf, 5e-324, -5e-324, 1e-310, 0.0, -0.0, -1.0, 1.0, 1e300, HUGE]
ODD_INTEGERS = [0, 1, -1, 2**31, 2**53 + 1, 2**63 - 1, -(2**63)]
REFUSALS = ValueError, TypeError, NotImplementedError, MemoryError


class Argument(NamedTuple):
    given: Any
    plain: np.ndarray | None
    """The same values in a C array of their own, or None if they must be refused."""


def rarely(one_in):
    return st.integers(1, one_in).map(lambda n: n == (one_in + 1) // 2)


def backwards(array):
    flip = (*[slice(None, None, -1)] * array.ndim, ...)
    return array[flip].copy()[flip]


def spaced(array):
    return np.stack([array, np.ones_like(array), array], axis=-1)[..., 2]


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def unaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(
        array.shape
    )


class ArrayLike:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


def masked(array):
    return np.ma.array(array, mask=np.arange(array.size).reshape(array.shape) % 2 == 0)


LAYOUTS = [
    np.copy,
    backwards,
    spaced,
    read_only,
    unaligned,
    ArrayLike,
    lambda array: array.copy(order="F"),
    lambda array: array.astype(array.dtype.newbyteorder()),
    lambda array: array[()],  # a NumPy scalar, if it has no axes
    lambda array: array.tolist() if array.size else array,
]
WRONG = [
    masked,
    lambda array: ArrayLike(masked(array)),
    lambda array: [masked(array)],
    lambda array: array.astype(str),
    lambda array: np.zeros(array.shape, "datetime64[s]"),
    lambda array: np.zeros(array.shape, "f8,f8"),
    lambda array: [1.0, [2.0, 3.0]],
    lambda array: [1.0, None],
    lambda array: {"a": 1.0},
    lambda array: "1.0",
    lambda array: b"1",
    lambda array: object(),
]


@st.composite
def spoiled(draw, array, one_in=3):
    """A copy in which a few entries may be NaN, infinite, subnormal or otherwise extreme."""
    array = np.array(array)
    if array.size and array.dtype.kind != "b" and draw(rarely(one_in)):
        odd = st.sampled_from(ODD_INTEGERS if array.dtype.kind == "i" else ODD_FLOATS)
        for _ in range(draw(st.integers(1, 2))):
            array.flat[draw(st.integers(0, array.size - 1))] = draw(odd)
    return array


@st.composite
def arguments(draw, array, spoil=3, wrong=25):
    """`spoil` and `wrong` are the odds against odd values and against a wrong type."""
    plain = draw(spoiled(array, spoil))
    if draw(rarely(wrong)):
        return Argument(draw(st.sampled_from(WRONG))(plain), None)
    with np.errstate(all="ignore"):
        return Argument(draw(st.sampled_from(LAYOUTS))(plain.copy()), plain)


GOOD_OUTS = [np.copy, backwards, spaced, unaligned, lambda array: array.copy(order="F")]
BAD_OUTS = [
    read_only,
    masked,
    lambda array: array.tolist(),
    lambda array: array.astype(str),
    lambda array: array.astype(np.promote_types(array.dtype, np.int16).newbyteorder()),
    lambda array: np.zeros([n + 2 for n in array.shape], array.dtype) if array.ndim else 1.0,
    lambda array: np.lib.stride_tricks.as_strided(
        array, [n + 2 for n in array.shape] or [2], [0] * max(array.ndim, 1)
    ),
]


def outcome(call, *args, **keywords):
    """The result, or the refusal. Any other exception, or a warning of NumPy's, is a fault."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", r"[A-Z][\w.]+(: | did not)")  # ours name who gives them
        try:
            return call(*args, **keywords)
        except REFUSALS as error:
            return error


def is_refusal(result):
    return isinstance(result, Exception)


def leaves(result):
    """The arrays in a result."""
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, list | tuple):
        return [leaf for part in result for leaf in leaves(part)]
    return [np.asarray(result)]


def assert_same(found, expected, what=""):
    if is_refusal(found) or is_refusal(expected):
        assert type(found) is type(expected), f"{what}: {found!r} against {expected!r}"
        return
    for a, b in zip(leaves(found), leaves(expected), strict=True):
        assert a.shape == b.shape, what
        with np.errstate(all="ignore"):
            assert_allclose(a, b, rtol=1e-9, atol=1e-13, err_msg=what)


def assert_agrees(call, *args, what=""):
    """Awkward arguments must give what the plain ones do. Return that, or the refusal."""
    found = outcome(call, *[argument.given for argument in args])
    if any(argument.plain is None for argument in args):
        assert is_refusal(found), f"{what} took a wrong type"
    else:
        assert_same(found, outcome(call, *[argument.plain for argument in args]), what)
    return found


@contextlib.contextmanager
def unchanged(rng, out=None):
    before = rng.state, repr(out)
    yield
    assert (rng.state, repr(out)) == before
