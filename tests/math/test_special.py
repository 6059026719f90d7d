"""Owen's T, Bessel's K and Voigt's profile in a user's formula, against mpmath."""

import itertools

import numpy as np
import pytest
from mpmath import mp
from scipy import special

import numbadist as nd


def owens_t(h, a):
    top = min(abs(a), 12 / max(abs(h), 1e-9))
    cuts = [0, *(top / 4**k for k in range(12, -1, -1))]
    area = mp.quad(lambda t: mp.exp(-h * h * t * t / 2) / (1 + t * t), cuts)
    return mp.sign(a) * mp.exp(-h * h / 2) * area / (2 * mp.pi)


def voigt(x, gamma):
    with mp.extradps(60):
        z = mp.mpc(x, gamma) / mp.sqrt(2)
        return (mp.exp(-z * z) * mp.erfc(-1j * z)).real / mp.sqrt(2 * mp.pi)


def ndtri_exp(y, _):
    return mp.findroot(lambda z: mp.log(mp.ncdf(z)) / y - 1, special.ndtri_exp(float(y)))


SIZES = [1e-30, 1e-3, 0.7, 2.0, 2.1, 30.0, 1e7]
CASES = {
    "owens_t": (special.owens_t, owens_t, [1e-4, -0.6, 2.4, 9.0], [1e-8, -0.3, 1.0, 4.0, 1e4]),
    "k0e": (lambda x, _: special.k0e(x), lambda x, _: mp.besselk(0, x) * mp.exp(x), SIZES, [1.0]),
    "k1e": (lambda x, _: special.k1e(x), lambda x, _: mp.besselk(1, x) * mp.exp(x), SIZES, [1.0]),
    "kve": (special.kve, lambda v, x: mp.besselk(v, x) * mp.exp(x), [1e-3, -0.4, 6.3], SIZES),
    "voigt_profile": (
        lambda x, gamma: special.voigt_profile(x, 1.0, gamma),
        voigt,
        [1e-3, -0.354, 3.0, 8.0, 1e3, 1e12],
        [1e-30, 1e-3, 1.0, 8.8, 9.0, 1e5],
    ),
    "ndtri_exp": (lambda y, _: special.ndtri_exp(y), ndtri_exp, [-1e-9, -3.0, -701.0, -1e9], [1.0]),
}


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", CASES)
def test_values_and_slopes(name):
    formula, exact, *grids = CASES[name]

    class Probe(nd.Family):
        second = nd.Parameter(nd.constraints.real)
        support = nd.constraints.real

        def _log_prob(self, x):
            return formula(x, self.second)

    first, second = np.transpose(list(itertools.product(*grids)))
    d = Probe(second)
    values, slopes = d.log_prob(first), d.grad_log_prob(first)
    with mp.workdps(30):
        for i, (a, b) in enumerate(zip(map(mp.mpf, first), map(mp.mpf, second), strict=True)):
            value, stretch = exact(a, b), 1 + mp.mpf(1e-13)
            by_a, by_b = (
                float((v / value - 1) * 1e13)
                for v in (exact(a * stretch, b), exact(a, b * stretch))
            )
            condition = 1 + abs(by_a) + abs(by_b)
            assert abs(values[i] / value - 1) < 1e-14 * condition, (a, b)
            found = slopes["value"][i] * a / value, slopes["second"][i] * b / value
            assert max(abs(found[0] - by_a), abs(found[1] - by_b)) < 1e-8 * condition, (a, b)
