"""What a formula may be written with, and what it is told when it uses something else."""

import functools
import inspect
import math
from math import lgamma

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import numbadist as nd
from numbadist import constraints as c
from tests.defined import twins
from tests.defined.examples import Lindley, SkewNormal

X = np.array([-3.0, -0.5, 0.0, 0.4, 2.0, 9.0])
STANDARD = nd.Logistic(0.0, 1.0)


def family(log_prob, **members):
    declared = {"a": nd.Parameter(c.positive, default=1.5), "support": c.real}
    return type("Mine", (nd.Family,), declared | members | {"_log_prob": log_prob})


def helper(x, a):
    return math.log(1 + x * x, 2) + lgamma(a)


@numba.njit
def compiled_helper(x):
    return math.atan(x)


class Base(nd.Family):
    a, support = nd.Parameter(c.positive), c.real
    SHIFT = 0.25

    @property
    def twice(self):
        return 2 * self.a

    @functools.cached_property
    def root(self):
        return math.sqrt(self.a)

    @staticmethod
    def _huber(z):
        if abs(z) <= 1:
            return 0.5 * z * z
        return abs(z) - 0.5

    def _log_prob(self, x):
        return -self._huber(x / self.root - self.SHIFT) + math.exp(-self.twice)


class Everything(Base):
    b = nd.Parameter(default=0.5)

    def _log_prob(self, x):
        import math as local

        total = super()._log_prob(x) + helper(x, self.a) + compiled_helper(x * self.b)
        total += max(x, self.b, 0.1) + STANDARD.log_sf(x) + local.erf(x)
        for k in range(3):
            total -= (x > k and self.a > 1) * self.b
        return total + np.where(x > 0, np.sqrt(self.a * x), 0.0)


def everything(x, a, b):
    z = x / np.sqrt(a) - 0.25
    total = -np.where(abs(z) <= 1, 0.5 * z * z, abs(z) - 0.5) + np.exp(-2 * a)
    total += np.log2(1 + x * x) + special.gammaln(a) + np.arctan(x * b)
    total += np.maximum(x, max(b, 0.1)) + special.log_expit(-x) + special.erf(x)
    return total - sum(x > k for k in range(3)) * (a > 1) * b + np.sqrt(a * np.maximum(x, 0))


def test_python_s_own_ways_of_writing_a_formula():
    d = Everything(1.5)
    assert_allclose(d.log_prob(X), everything(X, 1.5, 0.5), rtol=1e-13)
    gradient, h = d.grad_log_prob(X), 1e-6
    assert list(gradient) == ["a", "b", "value"]
    by_a = (everything(X, 1.5 + h, 0.5) - everything(X, 1.5 - h, 0.5)) / (2 * h)
    by_b = (everything(X, 1.5, 0.5 + h) - everything(X, 1.5, 0.5 - h)) / (2 * h)
    # On the left, the side of the `where` that is not chosen is NaN.
    assert_allclose([gradient["a"], gradient["b"]], [by_a, by_b], rtol=1e-7, atol=1e-9)


def test_another_law_s_tail_is_right_far_out_and_so_is_its_slope():
    d, x = SkewNormal(0.0, 1.0, 30.0), np.array([-200.0, -3.0, 0.01, 5.0])
    assert_allclose(d.log_prob(x), stats.skewnorm.logpdf(x, 30), rtol=1e-13)
    hazard = np.sqrt(2 / np.pi) / special.erfcx(-30 * x[:3] / np.sqrt(2))
    assert_allclose(d.grad_log_prob(x)["alpha"][:3], x[:3] * hazard, rtol=1e-12)


def test_a_law_s_second_pass_and_its_invalid_parameters_reach_the_formula():
    mine = family(lambda self, x: np.maximum(nd.Gamma(self.a - 1, 1e-20).log_prob(x), -1e9))
    x = np.array([1e-300, 1.0])  # the first is beyond Gamma's first pass
    assert_allclose(mine(3.0).log_prob(x), nd.Gamma(2.0, 1e-20).log_prob(x), rtol=1e-15)
    assert np.isnan(mine(0.5).log_prob(x)).all()


def test_the_log_of_exponentials_does_not_underflow():
    mine = family(lambda self, x: np.log(2 * np.exp(-self.a * x) - np.exp(-2 * self.a * x) / 3))
    assert mine().log_prob(1e4) == pytest.approx(np.log(2) - 1.5e4, rel=1e-15)


def _loops(self, x):
    while x > 1:
        x = x / 2
    return x


def _raises(self, x):
    if x < 0:
        raise ValueError("negative")
    return x


def _converts(self, x):
    return float(x)


@pytest.mark.parametrize(
    ("log_prob", "named"),
    [
        (lambda self, x: special.jv(1, x), "the function jv"),
        (lambda self, x: np.sum(x), "the function sum"),
        (lambda self, x: np.add.reduce(x), "add.reduce"),
        (lambda self, x: math.frexp(x), "the function frexp"),
        (lambda self, x: stats.norm.logpdf(x), r"an array of x.*\n.*stats.norm.logpdf"),
        (lambda self, x: x.sum(), "the attribute sum"),
        (lambda self, x: x[0], "an index"),
        (lambda self, x: x * np.ones(3), r"an array of shape \(3,\)"),
        (lambda self, x: x * 1j, "a complex"),
        (lambda self, x: sum(range(self.a)), "the length of a loop"),
        (lambda self, x: nd.Normal().sample() + x, "a law's sample"),
        (lambda self, x: nd.Categorical([self.a, 1]).log_prob(x), "Categorical"),
        (lambda self, x: nd.Censored(nd.Normal(), 0, self.a).log_prob(x), "Censored"),
        (lambda self, x: nd.Truncated(nd.Normal(), 0, self.a).cdf(x), "a wrapper has no cdf"),
        (lambda self, x: self.missing, "self.missing, which is neither"),
        (lambda self, x: (2 * nd.Poisson(1.0)).log_prob(x), "a discrete law"),
        (lambda self, x: (nd.Normal() + nd.Normal()).log_prob(x), "two laws"),
        (lambda self, x: self.cdf(x), "self.cdf"),
        (_loops, "a loop whose length depends"),
        (_raises, "cannot raise"),
        (_converts, r"a Python number.*\n.*float\(x\)"),
    ],
)
def test_what_is_not_supported_is_named_with_its_line(log_prob, named):
    with pytest.raises(TypeError, match=rf"Mine._log_prob: .*{named}") as caught:
        family(log_prob)()
    lines, first = inspect.getsourcelines(log_prob)
    assert any(f"line {first + i} of {__file__}" in str(caught.value) for i in range(len(lines)))


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"support": c.real}, "must define _log_prob or _as_distribution"),
        ({"_log_prob": lambda self, x: -x}, "must set support"),
        ({"_log_prob": lambda self, x: -x, "support": c.simplex}, "must be an interval"),
        ({"_log_prob": lambda self, x: None, "support": c.real}, "a NoneType where a real"),
        ({"_log_prob": lambda self, x: -x, "_support": lambda self: 0.0}, r"return \(low, high\)"),
        ({"_as_distribution": lambda self: 3.0}, "must return a univariate family's law"),
        ({"cdf": nd.Parameter()}, "cannot be called cdf"),
    ],
)
def test_a_faulty_class_says_what_it_lacks(members, complaint):
    with pytest.raises(TypeError, match=complaint):
        type("Mine", (nd.Family,), members)()


def test_a_faulty_declaration():
    with pytest.raises(TypeError, match="must be an interval"):
        nd.Parameter(c.simplex)
    with pytest.raises(ValueError, match="default must be positive"):
        nd.Parameter(c.positive, default=0.0)


def test_the_constructor_takes_the_parameters_in_order():
    assert list(inspect.signature(Everything).parameters)[:3] == ["a", "b", "dtype"]
    assert Everything(b=2.0, a=1.0).params == Everything(1, 2).params == {"a": 1.0, "b": 2.0}
    assert repr(Lindley()) == "Lindley(rate=1.0)"
    assert Lindley(2.0).replace(rate=[3.0]).rate.tolist() == [3.0]
    for arguments, options in ((), {}), ((1, 2, 3), {}), ((1,), {"c": 1}), ((1,), {"a": 1}):
        with pytest.raises(TypeError, match="Everything: "):
            Everything(*arguments, **options)
    with pytest.raises(AttributeError, match="use replace"):
        Lindley().rate = 2.0


@pytest.mark.parametrize(
    ("constraint", "good", "bad"),
    [
        (c.positive, 1e-300, 0.0),
        (c.real, -1e308, np.inf),
        (c.nonnegative, 0.0, -1e-300),
        (c.greater_than(2.5), 2.500001, 2.5),
        (c.less_than(-1), -1.000001, -1.0),
        (c.interval(-1, 0.5), 0.5, 0.500001),
        (c.half_open_interval(0, 1), 0.0, 1.0),
        (c.positive_integer, 1, 0),
        (c.integer_interval(-2, 2), -2.0, 0.5),
    ],
)
def test_a_parameter_is_held_to_its_constraint(constraint, good, bad):
    mine = family(lambda self, x: -abs(x), a=nd.Parameter(constraint))
    assert mine(good).a == good
    for value in (bad, np.nan, [good, bad]):
        with pytest.raises(ValueError, match="Mine: a must be"):
            mine(value)


def test_a_support_that_moves_is_checked_and_shown():
    d = twins.Triangular([0.0, 1.0], 2.0, 3.0)
    assert (d.support.lower_bound.tolist(), d.support.upper_bound.tolist()) == ([0, 1], [3, 3])
    with pytest.raises(ValueError, match=r"must not be empty, got low=4.0.* at index 1"):
        twins.Triangular([0.0, 4.0], 2.0, 3.0)
    with pytest.raises(ValueError, match="must not be empty"):
        twins.Triangular(3.0, 3.0, 3.0)
