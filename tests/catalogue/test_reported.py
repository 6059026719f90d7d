"""Inputs at which other libraries are reported to have got the catalogue's laws wrong.

A bare number is that of an issue or a pull request at github.com/scipy/scipy. The others are from
the trackers of scikit-hep/numba-stats and statsmodels/statsmodels. A law is one of SciPy's, which
is converted, or one of ours. The right values are from mpmath.
"""

import numpy as np
import pytest
from mpmath import mp, mpf
from numpy import inf
from numpy.testing import assert_allclose, assert_equal
from scipy import stats

import numbadist as nd
from scripts.tabulate_catalogue import unscaled_tail
from tests.catalogue.cases import INTEGRATED
from tests.catalogue.exact import LAWS, Exact, beta_cdf, gamma_cdf
from tests.catalogue.test_accuracy import CLOSED, NUMERICAL
from tests.exact import vectors

# Each row has the report, the law, its parameters, a method and the values that it is called with.
# These inputs are in the report, in a range that it plots, or in the test that came with its fix.
GIVEN = [
    (1285, "rdist", (541,), "icdf", [0.001, 0.999]),
    (2158, "rice", (110,), "icdf", [0.5]),
    (2164, "rice", (0,), "cdf", [0.2, 1, 5]),
    (2402, "nct", (5, -1), "cdf", [0]),
    (3508, "exponweib", (1, 100), "prob", [0.1]),
    (3508, "exponweib", (1, 100), "log_prob", [1e-4]),
    (4030, "betaprime", (267, 1472), "cdf", [0.2, 0.5, 0.6]),
    (4031, "gompertz", (1,), "cdf", [1e-100]),
    (4031, "gompertz", (1,), "icdf", [1e-100]),
    (4035, "truncexpon", (1,), "cdf", [1e-100]),
    (4035, "truncexpon", (1,), "icdf", [1e-100]),
    (6216, "bradford", (0.1,), "cdf", [1e-20, 1e-4]),
    (6216, "bradford", (0.1,), "icdf", [1e-20, 1e-4]),
    (7104, "nct", (8, 8.26915191978), "cdf", [-10]),
    (7104, "nct", (8, 8.26915191978), "prob", [-10]),
    (8344, "nct", (3000, 3), "cdf", [-0.1, 0.1]),
    (8718, "norminvgauss", (1, 0), "isf", [1.9851408e-10]),
    (8760, "boltzmann", (0.5, 3), "prob", [0, 2]),
    (9836, "rice", (150,), "cdf", [150]),
    (9836, "rice", (125, 0, 4), "icdf", [0.1, 0.9]),
    (10003, "exponnorm", (0.01,), "prob", [1]),
    (10170, "cosine", (), "cdf", [-3.141592]),
    (11186, "pearson3", (-0.5,), "cdf", [-2, 1.5]),
    (11474, "skellam", (6000, 6000), "cdf", [0]),
    (11699, "argus", (1e-6,), "cdf", [0.5]),
    (12326, "exponnorm", (1 / 40,), "prob", [-10, 0, 10]),
    (12658, "levy_stable", (1.01, 0), "prob", [-20]),
    (12658, "levy_stable", (1.025, 0), "prob", [-20, -0.015]),
    (12835, "vonmises_line", (800,), "prob", [0.1]),
    (13330, "nchypergeom_wallenius", (50, 30, 20, 2.25), "prob", [0, 1, 2]),
    (13428, "exponnorm", (0.1, 0, 100), "log_cdf", [-1e4]),
    (13739, "chi", (4,), "sf", [10]),
    (13739, "chi", (4,), "isf", [1e-22]),
    (15194, "recipinvgauss", (0.5,), "cdf", [0.05]),
    (15194, "recipinvgauss", (0.5,), "sf", [80]),
    (16559, "vonmises_line", (800,), "log_prob", [np.pi]),
    (17050, "pearson3", (-1,), "icdf", [0.25, 0.75]),
    (17304, "invweibull", (1.5,), "sf", [1e15]),
    (17304, "invweibull", (5,), "isf", [3e-18]),
    (17562, "betaprime", (0.25, 7), "icdf", [1e-17]),
    (17631, "betaprime", (0.05, 0.1), "cdf", [1e22]),
    (17631, "betaprime", (0.05, 0.1), "icdf", [0.9978811466052919]),
    (17805, "dgamma", (1,), "sf", [25, 250]),
    (17805, "dgamma", (1,), "cdf", [-25, -250]),
    (17848, "powernorm", (1,), "sf", [9]),
    (17848, "powernorm", (5,), "isf", [1e-50]),
    (17908, "powerlognorm", (0.02, 1), "cdf", [1e-10, 1e20]),
    (18002, "halflogistic", (), "sf", [38, 400]),
    (18002, "halflogistic", (), "isf", [1e-40]),
    (18059, "johnsonsu", (1, 1), "sf", [2000]),
    (18117, "genhyperbolic", (1, 3, 2), "sf", [85]),
    (18138, "genlogistic", (0.2,), "icdf", [1e-30, 0.9999999999]),
    (18207, "foldnorm", (1e-8,), "cdf", [1e-50, 1e-8]),
    (18232, "dweibull", (0.1,), "sf", [1e20]),
    (18382, "cosine", (), "prob", [3.141592]),
    (18441, "betaprime", (0.05, 0.1), "sf", [1e-100, 1e-22]),
    (18449, "truncexpon", (100,), "sf", [50, 99.9]),
    (18616, "loglaplace", (5,), "sf", [1e15]),
    (18625, "pearson3", (-2,), "icdf", [0.001, 0.999]),
    (18755, "burr", (5, 3), "isf", [1e-40]),
    (18815, "loglaplace", (3.25,), "isf", [1e-40]),
    (18822, "kappa3", (1e5,), "sf", [0.5]),
    (19348, "nct", (24, 8.45316107575123 + stats.t.isf(5e-5, 24)), "prob", [8.45316107575123]),
    (19616, "norminvgauss", (2**0.5 * 1e6, 1e6), "prob", [1]),
    (20124, "skewnorm", (500,), "icdf", [0.01]),
    (20636, "levy_stable", (1.6, 1), "log_prob", [-15]),
    (20693, "nct", (8, 16), "prob", [-10]),
    (20693, "nct", (10, 16), "prob", [1e4]),
    (20702, "zipfian", (111, 22), "prob", np.int32([2, 22])),
    (23196, "norminvgauss", (1, 0), "cdf", [10]),
    (23537, "zipfian", (1 + 1e-12, 10), "prob", [3]),
    (23537, "zipfian", (6, 100), "sf", [95]),
    (23648, "truncpareto", (-4, 5 / 3), "prob", [1.2]),
    (24439, "skewnorm", (5,), "sf", [30]),
    (24551, "exponnorm", (1e-11,), "cdf", [-4, 4]),
    (24567, "norminvgauss", (0.1, 0.09), "cdf", [1500]),
    (24574, "gengamma", (1, -1), "log_prob", [1]),
    (25106, "nct", (36949.546033616614, 38.560852472445234), "cdf", [1.9600281895946416]),
    (25470, "nct", (1000, 23), "cdf", [-1]),  # as passed on in boostorg/math 1430
]
# These are derived: the report names the method or the region, and the numbers are our choice.
DERIVED = [
    (2878, "dweibull", (2,), "icdf", [0.1, 0.9]),
    (5090, "gengamma", (2, 3), "sf", [6]),
    (5090, "gengamma", (2, -3), "isf", [1e-50]),
    (7492, "kstwobign", (), "cdf", [0.1, 0.18]),
    (7492, "kstwobign", (), "isf", [1 - 1e-12]),
    (12490, "genlogistic", (0.5,), "log_prob", [-800, 800]),
    (12757, "levy_l", (), "sf", [-0.001, -0.015]),
    (12757, "levy_l", (), "isf", [1e-30]),
    (12871, "levy_stable", (1, -0.5, 1000, 100), "prob", [1000]),
    (12958, "nakagami", (200,), "prob", [1]),
    (12958, "nakagami", (2.5,), "isf", [1e-25]),
    (13333, "fatiguelife", (2,), "sf", [800]),
    (13333, "fatiguelife", (2,), "isf", [1e-40]),
    (13333, "genexpon", (1, 2, 1.5), "sf", [40]),
    (13355, "loggamma", (2,), "sf", [5]),
    (17194, "levy_stable", (0.93, 1), "sf", [1e4, 1e5]),
    (17480, "gompertz", (2.5,), "sf", [5]),
    (17480, "gompertz", (2.5,), "isf", [1e-100]),
    (17505, "rel_breitwigner", (5,), "log_prob", [5.001, 1e80]),
    (17587, "loggamma", (0.001,), "cdf", [-800]),
    (17587, "loggamma", (0.001,), "icdf", [0.1]),
    (17668, "loguniform", (1e-200, 1e200), "cdf", [1e100]),
    (17668, "reciprocal", (1e-200, 1e200), "icdf", [0.9]),
    (17685, "foldnorm", (2,), "sf", [30]),
    (17694, "foldcauchy", (2,), "sf", [1e18]),
    (18059, "johnsonsb", (1, 1), "sf", [0.9999]),
    (18178, "anglit", (), "sf", [0.785398]),
    (18269, "exponweib", (2, 1.5), "sf", [30]),
    (18269, "exponweib", (2, 1.5), "isf", [1e-50]),
    (18606, "pearson3", (0.5,), "sf", [20]),
    (18783, "hypsecant", (), "sf", [100]),
    (18783, "hypsecant", (), "isf", [1e-50]),
    (18822, "kappa3", (2.5,), "isf", [1e-300]),
    (19327, "skewnorm", (1e7,), "log_prob", [-4, 40]),
    (19347, "truncpareto", (2, 5), "sf", [3]),
    (19450, "nct", (14, -6.7), "prob", [-9]),
    (20615, "burr12", (2, 3), "isf", [1e-50]),
    (21358, "crystalball", (2, 3), "sf", [12, 30]),
    (24716, "levy_stable", (1.05, 1), "log_prob", [-16, 50]),
    (25756, "norminvgauss", (1e5 * np.hypot(1, 0.005), 500, 0, 10), "log_cdf", [0.14487]),
    (26194, "gennorm", (3,), "log_cdf", [-9.5]),
    ("numba-stats 27", "Voigt", (0, 1, 3), "prob", [2]),
    ("numba-stats 38", "CrystalBall", (0, 1.5, 1, 2), "cdf", [-5, 1]),
    ("statsmodels 9234", "Tweedie", (1e4, 0.5, 1.5), "log_prob", [1e4, 2e4]),
]
# Here the right value is known outright. Derived inputs are marked.
KNOWN = [
    (2399, "foldnorm", (0,), "cdf", 0, 0),
    (3982, "exponpow", (1,), "log_prob", 0, 0),
    (3982, "exponpow", (0.25,), "prob", 0, inf),
    (3982, "exponpow", (1.5,), "prob", 0, 0),
    (3985, "gengamma", (1, 1), "prob", 0, 1),
    (4030, "betaprime", (0.2, 0.3), "cdf", 0, 0),
    (6235, "alpha", (2,), "log_prob", 0, -inf),
    (6235, "fatiguelife", (29,), "log_prob", 0, -inf),  # derived
    (6235, "invweibull", (10.58,), "log_prob", 0, -inf),  # derived
    (6235, "johnsonsb", (4.3, 3.2), "log_prob", [0, 1], -inf),  # derived
    (6235, "levy_l", (), "log_prob", 0, -inf),
    (6235, "powerlognorm", (2.1, 0.45), "log_prob", 0, -inf),  # derived
    (7491, "burr", (0.5, 2), "prob", 0, 1),
    (7491, "burr12", (1, 2), "prob", 0, 2),
    (7491, "fisk", (1,), "prob", 0, 1),
    (7746, "skewnorm", (-1,), "cdf", [10, 30, 50], 1),
    (7769, "planck", (1000,), "log_sf", 1000, -1001000),
    (8201, "trapezoid", (0, 0), "prob", 0, 2),
    (8201, "trapezoid", (1, 1), "prob", 1, 2),
    (8760, "boltzmann", (0.5, 3), "prob", [3, 4], 0),
    (10118, "rdist", (0.9,), "cdf", 0, 0.5),
    (11598, "Voigt", (0, 1e-300, 1), "prob", 1, 0.5 / np.pi),  # derived: a scale of 0 is refused
    (12640, "pearson3", (2,), "prob", -3, 0),  # derived
    (12640, "pearson3", (-2,), "cdf", 3, 1),  # derived
    (15194, "recipinvgauss", (0.5,), "prob", 0, 0),  # derived
    (16038, "skewnorm", (0,), "prob", [-inf, inf], 0),
    (17916, "nct", (2, 2**16), "cdf", 2, 0),
    (18117, "genhyperbolic", (1, 3, 2), "cdf", [80, 85], 1),
    (19883, "skellam", (0.1, 1e10), "cdf", 0, 1),
    (21900, "dpareto_lognorm", (3, 1.2, 1.5, 2), "cdf", 0, 0),  # derived
    (23196, "norminvgauss", (1, 0), "cdf", 100, 1),
    (23200, "norminvgauss", (1, 0), "sf", -100, 1),
    (23678, "zipfian", (0.75, 15), "cdf", 15, 1),
    (24574, "gengamma", (1, -1), "log_prob", 0, -inf),
    (24597, "exponnorm", (1e-300,), "log_prob", -1e150, -5e299),
    (24597, "exponnorm", (1e-300,), "log_cdf", -35, float(mp.log(mp.ncdf(-35)))),
    ("numba-stats 87", "TruncatedExponential", (1 / 3, 10, 25), "prob", -15, 0),  # derived
    ("statsmodels 8136", "Tweedie", (4, 2, 1.5), "log_prob", 0, -2),  # derived
]


def chi_entropy(df):
    return mp.loggamma(df / 2) + (df - mp.log(2) - (df - 1) * mp.digamma(df / 2)) / 2


def argus_mean(chi):
    bessel = mp.exp(-(chi**2) / 4) * mp.besseli(1, chi**2 / 4)
    return mp.sqrt(mp.pi / 2) * chi * bessel / gamma_cdf(mpf(1.5), chi**2 / 2)


def bessel_ratio(p, b):
    return mp.besselk(p + 1, b) / mp.besselk(p, b)


def crystal_ball_entropy(beta, m):
    core, edge = mp.sqrt(2 * mp.pi) * mp.ncdf(beta), mp.exp(-(beta**2) / 2)
    tail = edge * m / beta / (m - 1)
    energy = (core - beta * edge) / 2 + tail * (beta**2 / 2 + m / (m - 1))
    return mp.log(core + tail) + energy / (core + tail)


def johnson_su_variance(gamma, delta, loc, scale):
    w = mp.exp(delta**-2)
    return scale**2 * (w - 1) * (w * mp.cosh(2 * gamma / delta) + 1) / 2


def noncentral_t_mean(df, delta):
    return delta * mp.sqrt(df / 2) * mp.rf(df / 2, -0.5)


def zipfian_mean(a, n):
    ranks = range(1, int(n) + 1)
    return mp.fsum(k ** (1 - a) for k in ranks) / mp.fsum(k**-a for k in ranks)


# The last column is the right value, or gives it from the parameters. Derived inputs are marked.
SUMMARIES = [
    (2401, "nct", (4, 0), "variance", 2),
    (2562, "dlaplace", (0.8,), "kurtosis", lambda a: mp.cosh(a) + 2),  # derived
    (2878, "dweibull", (2,), "kurtosis", -1),  # derived
    (4724, "gengamma", (200, -2), "mean", lambda a, c: mp.rf(a, 1 / c)),
    (6077, "fatiguelife", (2,), "skewness", 400 / 24**1.5),  # derived
    (8681, "geninvgauss", (2.5, 1000), "mean", bessel_ratio),
    (9544, "burr", (0.94839, 4.382028), "mean", inf),
    (9544, "burr", (5, 3), "mean", lambda c, d: d * mp.beta(d + 1 / c, 1 - 1 / c)),
    (9833, "mielke", (10.4, 3.6), "kurtosis", inf),
    (12919, "nct", (1000, 2), "mean", noncentral_t_mean),
    (13234, "fisk", (8,), "mean", lambda c: 1 / mp.sinc(mp.pi / c)),
    (13582, "kappa3", (1.5,), "variance", inf),
    (15103, "chi", (1000,), "mean", lambda df: mp.sqrt(2) * mp.rf(df / 2, 0.5)),
    (17868, "nakagami", (1e100,), "entropy", lambda m: chi_entropy(2 * m) - mp.log(2 * m) / 2),
    (18094, "chi", (1e10,), "entropy", chi_entropy),  # derived
    (18131, "gengamma", (1e30, 2), "entropy", lambda a, _: chi_entropy(2 * a) - mp.log(2) / 2),
    (18071, "johnsonsu", (-0.01, 1.1, 0.02, 1e-4), "variance", johnson_su_variance),
    (18838, "burr12", (2, 0.25), "mean", inf),
    (18838, "burr12", (2, 2), "kurtosis", inf),
    (19635, "nakagami", (1e12,), "variance", lambda m: 1 - mp.rf(m, 0.5) ** 2 / m),
    (19648, "chi", (1e20,), "variance", lambda df: df - 2 * mp.rf(df / 2, 0.5) ** 2),
    (20001, "loglaplace", (0.5,), "mean", inf),
]
# The same, for those that we integrate or sum.
INTEGRALS = [
    (2622, "genhalflogistic", (0.5,), "mean", 4 - np.pi),  # derived
    (6163, "kappa4", (0, 0), "mean", np.euler_gamma),
    (11699, "argus", (1e-6,), "mean", argus_mean),
    (11795, "trapezoid", (1 / 3, 5 / 6, -3, 6), "mean", 2 / 9),
    (12786, "argus", (60,), "mean", argus_mean),
    (13602, "crystalball", (2, 3), "entropy", crystal_ball_entropy),
    (17857, "genlogistic", (1e-8,), "entropy", lambda c: 1 - mp.log(c) + mp.harmonic(c)),
    (18098, "gompertz", (1e10,), "entropy", lambda c: 1 - mp.log(c) - mp.exp(c) * mp.e1(c)),
    (18098, "gompertz", (0.3,), "entropy", lambda c: 1 - mp.log(c) - mp.exp(c) * mp.e1(c)),
    (20648, "yulesimon", (5,), "kurtosis", 118.8),
    (23537, "zipfian", (1 + 1e-9, 100), "mean", zipfian_mean),
]
# Draws that were infinite, never came, or followed another law.
DRAWS = [
    (8681, "geninvgauss", (0.75, 1e-8)),
    (8681, "geninvgauss", (1.5, 1e-8)),
    (8681, "geninvgauss", (250, 1.8)),
    (8681, "geninvgauss", (2.5, 1000)),
    (11094, "loggamma", (0.001,)),
    (11188, "argus", (60,)),  # derived
    (11699, "argus", (1e-9,)),
    (12870, "levy_stable", (1, -0.5, 1000, 100)),
    (17668, "loguniform", (1e-200, 1e200)),  # derived
]


def two_sided(cdf):
    return Exact(lambda x: (1 + mp.sign(x) * cdf(abs(x))) / 2)


def folded(cdf, centre):
    return Exact(lambda x: cdf(x - centre) - cdf(-x - centre))


def reciprocal_inverse_gaussian(mu):
    def cdf(x):
        root = mp.sqrt(x)
        return mp.ncdf((x - 1 / mu) / root) - mp.exp(2 / mu) * mp.ncdf(-(x + 1 / mu) / root)

    return Exact(cdf)


def von_mises(kappa):
    return Exact(density=lambda x: mp.exp(kappa * mp.cos(x)) / (2 * mp.pi * mp.besseli(0, kappa)))


# SciPy's laws that are converted by composition, and so have no entry in `LAWS`.
COMPOSED = {
    "boltzmann": lambda rate, n: Exact(lambda k: mp.expm1(-rate * (k + 1)) / mp.expm1(-rate * n)),
    "dgamma": lambda a: two_sided(lambda x: gamma_cdf(a, x)),
    "dweibull": lambda c: two_sided(lambda x: -mp.expm1(-(x**c))),
    "foldcauchy": lambda c: folded(lambda x: mp.atan(x) / mp.pi, c),
    "foldnorm": lambda c: folded(mp.ncdf, c),
    "halflogistic": lambda: Exact(lambda x: mp.tanh(x / 2)),
    "levy_l": lambda: Exact(lambda x: mp.erf(1 / mp.sqrt(-2 * x))),
    "loggamma": lambda c: Exact(lambda x: gamma_cdf(c, mp.exp(x))),
    "loglaplace": lambda c: Exact(lambda x: x**c / 2 if x < 1 else 1 - x**-c / 2),
    "powerlognorm": lambda c, s: Exact(lambda x: 1 - mp.ncdf(-mp.log(x) / s) ** c),
    "rdist": lambda c: Exact(lambda x: beta_cdf(c / 2, c / 2, (1 + x) / (1 - x))),
    "recipinvgauss": reciprocal_inverse_gaussian,
    "truncpareto": lambda b, c: Exact(lambda x: (1 - x**-b) / (1 - c**-b)),
    "vonmises_line": von_mises,
}
# Either we or mpmath must integrate, or sum a long series.
SLOW = {
    *("genhyperbolic", "geninvgauss", "levy_stable", "nchypergeom_wallenius", "nct"),
    *("norminvgauss", "rel_breitwigner", "rice", "skellam", "zipfian"),
}


def cases(rows, *more, slow=False):
    return [
        pytest.param(
            name,
            params,
            *rest,
            *more,
            id="-".join(map(str, [report, name, *rest[:1]])),
            marks=pytest.mark.matrix if slow or name in SLOW else pytest.mark.exhaustive,
        )
        for report, name, params, *rest in rows
    ]


def build(name, params):
    if name in nd.__all__:
        return getattr(nd, name)(*map(float, params))
    if not hasattr(stats, name) or np.isnan(getattr(stats, name).support(*params)).any():
        pytest.skip("this SciPy lacks the law")
    return nd.from_scipy(getattr(stats, name)(*params))


def in_mpmath(name, params, d):
    """What makes the exact law, and from which parameters."""
    if name in COMPOSED:
        return COMPOSED[name], params
    return LAWS[type(d).__name__], [value.item() for value in map(np.asarray, d.params.values())]


def exact_value(law, method, x, discrete):
    """The density, a tail, or the log of one."""
    if method.startswith("log_"):
        return mp.log(exact_value(law, method.removeprefix("log_"), x, discrete))
    upper = method == "sf"
    if law.cdf:
        if method != "prob":
            return abs(upper - law.cdf(x))
        return law.cdf(x) - law.cdf(x - 1) if discrete else mp.diff(law.cdf, x, h=mpf(10) ** -150)
    if method == "prob":
        value = law.density(x)
    else:
        value = law.tail(x, upper) if law.tail else unscaled_tail(law, x, upper, discrete)
    if law.unscaled:
        middle = mpf((law.marks or law.ends)[0])
        value /= sum(unscaled_tail(law, middle, side, discrete) for side in (False, True))
    return value


def exact_quantile(law, method, level, near):
    """One step of Newton's method, which doubles the digits that are right."""
    tail, sign = ("cdf", 1) if method == "icdf" else ("sf", -1)
    excess = exact_value(law, tail, near, False) - level
    return near - sign * excess / exact_value(law, "prob", near, False)


def assert_right(found, function, inputs, bound, whole=()):
    """To within the bound times the condition number, which is computed only if it is needed."""
    inputs, step = [mpf(float(value)) for value in inputs], mpf(10) ** -15
    right = function(*inputs)
    if not abs(found - right) <= bound * abs(right):
        moves = [
            function(*inputs[:i], value * (1 - step), *inputs[i + 1 :]) - right
            for i, value in enumerate(inputs)
            if i not in whole
        ]
        allowed = bound * mp.fsum(moves, absolute=True) / step
        assert abs(found - right) <= allowed, f"found {found!r}, not {mp.nstr(right, 17)}"


@pytest.mark.parametrize(("name", "params", "method", "values"), cases(GIVEN + DERIVED))
def test_densities_tails_and_quantiles(name, params, method, values):
    d = build(name, params)
    make, params = in_mpmath(name, params, d)
    discrete, bound = d.support.is_discrete, NUMERICAL if type(d).__name__ in INTEGRATED else CLOSED
    whole = [i for i, value in enumerate([*params, 0]) if discrete and isinstance(value, int)]
    # The digits let a tail be 1 less the other, where there is a formula for that.
    with mp.workdps(700 if make(*map(mpf, params)).cdf else 30):
        for x, found in zip(values, getattr(d, method)(values), strict=True):

            def right(*inputs, found=found):
                law = make(*inputs[:-1])
                if method in ("icdf", "isf"):
                    return exact_quantile(law, method, inputs[-1], mpf(found))
                return exact_value(law, method, inputs[-1], discrete)

            assert_right(found, right, [*params, x], bound, whole)


@pytest.mark.parametrize(("name", "params", "method", "x", "right"), cases(KNOWN))
def test_values_that_are_known_outright(name, params, method, x, right):
    assert_allclose(getattr(build(name, params), method)(x), right, rtol=CLOSED)


@pytest.mark.parametrize(
    ("name", "params", "member", "right", "bound"),
    cases(SUMMARIES, CLOSED) + cases(INTEGRALS, NUMERICAL, slow=True),
)
def test_moments_and_entropies(name, params, member, right, bound):
    d = build(name, params)
    found = d.entropy() if member == "entropy" else getattr(d, member)
    with mp.workdps(200):
        right = float(right(*map(mpf, params))) if callable(right) else right
    assert_allclose(found, right, rtol=bound)


@pytest.mark.parametrize(("name", "params"), cases(DRAWS))
def test_draws(name, params):
    """The exact cdf at an order statistic has a beta law."""
    d = build(name, params)
    make, params = in_mpmath(name, params, d)
    draws = np.sort(d.sample(20_000, rng=0))
    assert np.isfinite(draws).all()
    for rank in 200, 4000, 10_000, 16_000, 19_800:
        with mp.workdps(30):
            level = exact_value(make(*map(mpf, params)), "cdf", mpf(draws[rank - 1]), False)
        low, high = stats.beta(rank, draws.size + 1 - rank).interval(1 - 1e-5)
        assert low < level < high, rank


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("name", "params"),
    [
        pytest.param("planck", (-1,), id="9359"),
        pytest.param("gausshyper", (1, 1, -1, -5), id="10134"),
        pytest.param("nhypergeom", (5, 2, 8), id="13280"),
    ],
)
def test_parameters_that_give_no_law_are_refused(name, params):
    with pytest.raises(ValueError, match=name):
        nd.from_scipy(getattr(stats, name)(*params))


@pytest.mark.exhaustive
def test_an_entropy_that_the_floats_cannot_resolve_is_refused_17873():
    with pytest.raises(NotImplementedError, match="too narrow"):
        nd.from_scipy(stats.dgamma(1e100)).entropy()


@pytest.mark.exhaustive
def test_each_wrapped_cauchy_law_of_a_batch_has_its_own_cdf_13791():
    shapes = [0.03, 0.25, 0.5]
    right = [float(LAWS["_WrappedCauchy"](mpf(c)).cdf(mpf(2))) for c in shapes]
    assert_allclose(nd.from_scipy(stats.wrapcauchy(shapes)).cdf(2.0), right, rtol=CLOSED)


@pytest.mark.exhaustive
def test_a_histogram_with_unequal_bins_15381():
    d = nd.from_scipy(stats.rv_histogram(([1, 1], [0, 1, 1001]), density=False))
    assert_allclose([*d.prob([0.5, 200]), d.median], [0.5, 0.0005, 1], rtol=CLOSED)


@pytest.mark.matrix
def test_a_poisson_binomial_law_of_more_than_64_trials_24860():
    """With equal chances, which are our choice, it is binomial."""
    d = nd.PoissonBinomial(np.full(100, 0.25))
    masses = [mp.binomial(100, k) * mpf(3) ** (100 - k) / 4**100 for k in range(101)]
    assert_equal(d.interval(0.95), (17, 34))
    assert_allclose(d.entropy(), float(-mp.fsum(p * mp.log(p) for p in masses)), rtol=CLOSED)
    assert_allclose(d.skewness, 0.5 / 18.75**0.5, rtol=CLOSED)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("df", "scale", "values"),
    [
        pytest.param(
            10,
            np.eye(2),
            [[[1.30114637, -3.38878797], [-3.38878797, 10.48343641]], np.eye(2)],
            id="6474",
        ),
        # Derived: the report draws a scale that is not diagonal.
        pytest.param(7, 3 * np.eye(4) + 2, [np.eye(4) + 0.25, 2 * np.eye(4) - 0.25], id="8844"),
    ],
)
def test_the_inverse_wishart_density(df, scale, values):
    with mp.workdps(30):
        law = vectors.InverseWishart(mpf(df), covariance_matrix=scale.tolist())
        right = [float(law.log_prob(x.tolist())) for x in np.array(values)]
    assert_allclose(nd.from_scipy(stats.invwishart(df, scale)).log_prob(values), right, rtol=CLOSED)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("correlation", "x", "right"),
    [
        pytest.param(0, [0.25, 1], mp.ncdf(0.25) * mp.ncdf(1), id="7669"),
        # Derived: the report is of noise in the bivariate cdf. This is Sheppard's formula.
        pytest.param(0.95, [0, 0], 0.25 + mp.asin(0.95) / (2 * mp.pi), id="23469"),
    ],
)
def test_the_bivariate_normal_cdf(correlation, x, right):
    d = nd.MultivariateNormal([0.0, 0.0], [[1.0, correlation], [correlation, 1.0]])
    assert_allclose(d.cdf(x), float(right), rtol=CLOSED)


@pytest.mark.exhaustive
def test_a_multivariate_t_law_with_infinite_df_19930():
    d = nd.from_scipy(stats.multivariate_t(1, 1, df=inf))
    assert_allclose(d.log_prob([1.0]), -np.log(2 * np.pi) / 2, rtol=CLOSED)
