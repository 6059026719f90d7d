"""What is special to the families of tests/cases/continuous.py, and the tools under them."""

import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_allclose
from scipy import special

from numbadist._math.elementary import exp, log
from numbadist._math.jit import scalar
from numbadist._math.quadrature import gauss_legendre, trapezoid
from numbadist._math.roots import continuous_quantile
from numbadist._math.tail import hazard_tail


@scalar
def _bell(t, rate):
    return exp(-rate * t * t)


_over_interval, _over_line = gauss_legendre(_bell), trapezoid(_bell)


def test_rules_of_integration():
    both = njit(lambda r: (_over_interval(0.0, 1.0, (r,)), _over_line(-7.0, 7.0, 0.05, (r,))))
    for rate in (1.0, 40.0):
        whole = np.sqrt(np.pi / rate)
        assert_allclose(both(rate), [whole * special.erf(rate**0.5) / 2, whole], rtol=1e-15)


@scalar
def _weibull_tail(x, k):
    return hazard_tail(exp(k * log(x)), k * log(x))


@scalar
def _weibull_log_density(x, k):
    return log(k) + (k - 1.0) * log(x) - exp(k * log(x))


_weibull_quantile = continuous_quantile("test", _weibull_tail, _weibull_log_density)


@njit
def _solved(p, upper, guess, k):
    return _weibull_quantile(p, upper, guess, (0.0, np.inf), (k,))


@pytest.mark.parametrize("guess", [1.0, 1e-300, 1e300, -1.0, np.inf, np.nan])
def test_the_quantile_solver_needs_no_good_guess(guess):
    for k in (0.5, 3.0, 1e6):
        for p in (1e-100, 1e-5, 0.4, 0.9):
            got = [_solved(p, upper, guess, k) for upper in (False, True)]
            assert_allclose(got, np.array([-np.log1p(-p), -np.log(p)]) ** (1 / k), rtol=1e-13)
