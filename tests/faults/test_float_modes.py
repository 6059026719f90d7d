"""No result depends on the caller's floating-point mode, and each call leaves that as it was."""

import contextlib
import ctypes
import platform
import sys

import numpy as np
import pytest

import numbadist as nd
from numbadist._float_mode import is_default_mode
from tests.faults.subjects import over_subjects
from tests.processes import run

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="writes glibc's fenv_t"
)
FLUSH, DOWNWARD, UPWARD = 0x8040, 0x2000, 0x4000  # bits of the register MXCSR


def control(bits=None):
    """Return the thread's mode, after setting it if bits are given."""
    libm, environment = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(environment)
    if bits is not None:
        environment[7] = 0x1F80 | bits
        libm.fesetenv(environment)
    return environment[7] & 0xE040


@contextlib.contextmanager
def mode(bits):
    control(bits)
    try:
        yield
        assert control() == bits
    finally:
        control(0)


def bits_of(result):
    if isinstance(result, dict | tuple | list):
        return list(map(bits_of, result.values() if isinstance(result, dict) else result))
    return np.asarray(result).tobytes()


def assert_same_in_every_mode(call):
    expected = bits_of(call())
    for bits in FLUSH, DOWNWARD, UPWARD:
        with mode(bits):
            found = call()
        assert bits_of(found) == expected, hex(bits)


@pytest.mark.parametrize("bits", [0x8000, 0x40, DOWNWARD, UPWARD, DOWNWARD | UPWARD])
def test_each_mode_is_noticed(bits):
    with mode(bits):
        noticed = not is_default_mode()
    assert noticed
    assert is_default_mode()


@over_subjects("Gamma", "Dirichlet", "Truncated-real")
def test_every_family(subject):
    params = subject.params((3,))

    def call():
        d = subject.build(**params)
        x = d.sample(4, rng=0)
        results = [x, d.log_prob(x), d.log_likelihood_and_grad(x), d.support.check(x)]
        for name in "mean", "stddev", "probs", "logits", "covariance_matrix":
            with contextlib.suppress(AttributeError, NotImplementedError):
                results.append(getattr(d, name))
        return [r for r in results if not callable(r)]  # Normal.probs is a method

    assert_same_in_every_mode(call)


TINY, LONG, X = np.float32(1e-41), np.longdouble([1e-320, 1]) / 3, np.linspace(0.1, 3, 50)
SUBNORMAL = {
    "a number": lambda: nd.Normal().cdf(-38.0),
    "a short array": lambda: nd.Normal().cdf(np.array([-38.0])),
    "a draw": lambda: nd.Gamma(1e-3, 1.0).sample(200, rng=0),
    "a parameter": lambda: (d := nd.Normal(0, TINY), d.stddev, d.params)[1:],
    "a narrowed parameter": lambda: nd.Normal(0, [1e-41], dtype="f4").stddev,
    "a total": lambda: nd.Normal().log_likelihood(np.zeros(70_000), 1e-320),
    "a single total": lambda: nd.Normal().log_likelihood(np.float32(0), TINY),
    "a long double": lambda: nd.Normal(LONG).loc,
    "a constraint": lambda: nd.constraints.positive.check(TINY),
    "a transform": lambda: nd.ExpTransform().inv(TINY),
    "a divergence": lambda: nd.kl_divergence(nd.Normal(1e-160), nd.Normal()),
    "a fit": lambda: nd.Gamma.fit(X).params,
    "a choice": lambda: nd.default_rng(0).choice(3, 2, replace=False, p=[1.0, 0.0, 1e-320]),
}


@pytest.mark.parametrize("name", SUBNORMAL)
def test_subnormal_numbers_survive(name):
    assert_same_in_every_mode(SUBNORMAL[name])


def test_a_call_that_raises_restores_the_mode():
    with mode(FLUSH), pytest.raises(ValueError, match="scale must be"):
        nd.Normal(0, [-1.0])


def test_threads_do_not_keep_the_mode_that_they_began_in():
    def draw():
        return nd.Dirichlet([1e-3, 1.0]).sample(600_000, rng=0, dtype="f4").tobytes()

    nd.set_num_threads(1)
    expected = draw()
    nd.set_num_threads(2)
    with mode(FLUSH):
        first = draw()
    assert first == expected == draw()


@pytest.mark.exhaustive
def test_neither_an_import_nor_a_compile_keeps_the_mode(tmp_path):
    script = """
        import ctypes, hashlib
        import numpy as np

        libm, environment = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
        libm.fegetenv(environment)
        environment[7] |= {}
        libm.fesetenv(environment)
        import numbadist as nd

        d = nd.Gamma(0.01, 1.0, dtype="f4")
        x = d.sample(10_000, rng=0)
        print(hashlib.sha256(x.tobytes() + d.log_prob(x).tobytes()).hexdigest())
    """
    expected = run(script.format(0))
    for bits in FLUSH | UPWARD, 0:
        assert run(script.format(bits), NUMBA_CACHE_DIR=tmp_path) == expected
