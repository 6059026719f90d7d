"""Densities that quadrature gets wrong in silence. Each result is right, or else it raises."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import numbadist as nd
from numbadist import constraints as c
from tests.defined import twins
from tests.defined.examples import TwoPeaks

Z = np.linspace(-21, 21, 29)


@pytest.mark.parametrize(
    "point", [(5000, 0.02, 1), (5000, 0.02, 1e-30), (-60, 1, 3), (1e6, 1e-3, 0.5), (3, 1e-6, 1e-4)]
)
def test_a_narrow_peak_far_from_another(point):
    d, (place, width, weight) = TwoPeaks(*point), point
    x = np.r_[Z, place + width * Z, place / 2]
    z, shares = (x - place) / width, np.array([1, weight]) / (1 + weight)
    assert_allclose(d.cdf(x), shares @ special.ndtr([x, z]), 1e-10, 1e-110)
    assert_allclose(d.sf(x), shares @ special.ndtr([-x, -z]), 1e-10, 1e-110)
    # The gradient of the constant that the density lacks is an integral too.
    assert d.grad_log_prob(place / 2 - 1000 * place)["weight"] == pytest.approx(
        (width >= 1 and place > 0) / weight - 1 / (1 + weight), rel=1e-9
    )


class Shape(nd.Family):
    """One family with several densities, so that they share a compile."""

    which, a = nd.Parameter(), nd.Parameter()
    support, normalized = c.real, False

    def _log_prob(self, x):
        a = self.a
        if self.which == 0:  # a pole inside the support, far from 0
            return -0.75 * np.log(abs(x - a)) - abs(x - a)
        if self.which == 1:  # a peak that no node of the formula points to
            return np.where(x > 0, a * np.log(x / a) - (x - a), -np.inf)
        if self.which == 2:  # a jump
            return np.where(x < a, x - a, -3 - (x - a))
        if self.which == 3:  # a tail that is no power, and too heavy for the floats
            return -np.log(2 + abs(x)) - a * np.log(np.log(2 + abs(x)))
        if self.which == 5:  # two wells, far above 1 for want of a constant
            return a * x**2 - x**4
        if self.which == 6:  # jumps that have no landmarks
            return -np.floor(abs(x))
        return -a * np.log1p(x * x)


@pytest.mark.exhaustive
class TestShapes:
    def test_a_pole_within_the_support(self):
        x = 7 + np.array([2.0**-49, 1e-12, 1e-5, 1.0, 220.0])
        assert_allclose(Shape(0, 7.0).sf(x), 0.5 * special.gammaincc(0.25, x - 7), 1e-10)

    def test_a_peak_that_must_be_found(self):
        original = nd.Gamma(2e4 + 1, 1.0)
        x = original.isf([1e-100, 1e-9, 0.3, 0.999])
        assert_allclose(Shape(1, 2e4).sf(x), original.sf(x), 1e-10)

    def test_a_jump_that_moves(self):
        d, x, above = Shape(2, 40.0), np.array([-150.0, 39.0, 40.0, 41.0]), special.expit(-3)
        want = np.where(x < 40, (1 - above) * np.exp(x - 40), 1 - above * np.exp(40 - x))
        assert_allclose(d.cdf(x), want, 1e-10)
        slopes = d.grad_log_cdf(x[[0, 1, 3]])
        assert_allclose(slopes["a"], -slopes["value"], 1e-9)

    def test_two_wells(self):
        assert_allclose(Shape(5, 400.0).cdf([-1.0, 0.0, 1.0]), 0.5, 1e-10)

    def test_a_staircase(self):
        assert_allclose(Shape(6, 0.0).sf([3.0, 100.0]), 0.5 * np.exp([-3.0, -100.0]), 1e-10)

    def test_a_power_tail_beyond_where_its_formula_overflows(self):
        d, original = Shape(4, 0.55), nd.StudentT(0.1, 0.0, 0.1**-0.5)
        x = np.array([1.0, 1e100, 1e200, 1e305])
        assert_allclose(d.sf(x), original.sf(x), 1e-10)
        assert_allclose(d.isf(1e-25), original.isf(1e-25), 1e-9)

    @pytest.mark.parametrize(
        ("point", "complaint"),
        [
            ((3, 2.0), "could not be integrated"),
            ((1, 1e13), "could not be integrated"),  # its terms cancel
            ((4, 0.5), "diverges"),
        ],
    )
    def test_what_cannot_be_reached_raises(self, point, complaint):
        for call in (Shape(*point).log_prob, Shape(*point).cdf):
            with pytest.raises(ValueError, match=rf"Shape: .*{complaint}.*which={point[0]}"):
                call(1.0)
        with pytest.raises(ValueError, match=rf"which={point[0]}"):
            Shape([4, point[0]], [2.0, point[1]]).log_prob(1.0)


class YuleSimon(nd.Family):
    rho, support = nd.Parameter(c.positive), c.positive_integer

    def _log_prob(self, k):
        rho = self.rho
        return (
            np.log(rho)
            + special.gammaln(k)
            + special.gammaln(rho + 1)
            - special.gammaln(k + rho + 1)
        )


@pytest.mark.exhaustive
@pytest.mark.parametrize("rho", [0.4, 2.5, 30.0])
def test_counts_with_a_power_tail(rho):
    k = [1, 2, 50, 1000, 10**5, 10**9, 10**15, 10**30][: 5 if rho > 10 else None]
    with mpmath.workdps(60):
        want = [float(n * mpmath.beta(n, mpmath.mpf(rho) + 1)) for n in k]
    assert_allclose(YuleSimon(rho).sf(np.array(k, float)), want, 1e-10)


class EvenPoisson(nd.Family):
    rate, support, normalized = nd.Parameter(c.positive), c.nonnegative_integer, False

    def _log_prob(self, k):
        return nd.Poisson(self.rate).log_prob(k) if k % 2 == 0 else -np.inf


@pytest.mark.exhaustive
@pytest.mark.parametrize("rate", [0.5, 3e4])
def test_counts_whose_formula_is_not_smooth(rate):
    k = np.arange(50_000)
    masses = nd.Poisson(rate).prob(k) * (k % 2 == 0) * 2 / (1 + np.exp(-2 * rate))
    want = np.cumsum(masses[::-1])[-2::-1]
    k = np.flatnonzero(want > 1e-100)[:: 1 if rate < 1 else 19]
    assert_allclose(EvenPoisson(rate).sf(k), want[k], 1e-10)
    assert not (EvenPoisson(rate).sample(1000, rng=0) % 2).any()


def test_a_formula_that_cancels_raises_rather_than_guess():
    d = twins.Gamma(1e9, 1.0)
    assert np.isfinite(d.log_prob(1e9))
    for call in (lambda: d.cdf(1e9), lambda: d.icdf(0.5), d.sample):
        with pytest.raises(ValueError, match=r"Gamma: the density .* concentration=1000000000.0"):
            call()
